"""A slow, obvious, recursive tree learner, written from docs/components.md.

It shares nothing with the engine but the NumPy `Criterion.score` and the draw of the holdout.
A set of rows is a dict from row number to weight.
"""

import copy
import itertools
import math
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import norm

from sklearn_hhdt import Criterion, HeadDTClassifier
from sklearn_hhdt._criteria.named import NAMED
from sklearn_hhdt._induction.data.table import draw_holdout

EPS = 1e-6


def first_best(values, tolerance=EPS):
    best = 0
    for place, value in enumerate(values):
        if value > values[best] + tolerance:
            best = place
    return best


def phi(x):
    return sum(v * math.log2(v) for v in np.ravel(x) if v >= EPS)


@dataclass
class Split:
    feature: int
    table: np.ndarray
    n_branches: int = 2
    threshold: float | None = None
    first_group: set | None = None
    single: float | None = None
    gaps_to: int | None = None  # the branch of a missing value, if it is learned
    merit: float = 0.0
    values: dict = field(default_factory=dict)

    def lacks(self, x):
        return np.isnan(x[self.feature]) and self.single is None and self.gaps_to is None


@dataclass(eq=False)
class Node:
    counts: np.ndarray
    split: Split | None = None
    children: list = field(default_factory=list)
    answer: np.ndarray | None = None
    bounds: tuple = (-math.inf, math.inf)

    weight = property(lambda self: self.counts.sum())
    label = property(lambda self: first_best(self.counts, 1e-9))
    errors = property(lambda self: self.weight - self.counts.max())

    def walk(self):
        return [self, *(node for child in self.children for node in child.walk())]

    def leaves(self):
        return [node for node in self.walk() if not node.children]

    def leaf_errors(self):
        return sum(leaf.errors for leaf in self.leaves())


class Twin:
    def __init__(self, **params):
        vars(self).update(HeadDTClassifier(**params).get_params())
        self.scorer = Criterion(self.criterion)
        self.c45 = self.criterion in ("gain_ratio", "info_gain")
        binary_only = self.criterion in NAMED and NAMED[self.criterion].binary_only
        self.binary_splits = self.binary_splits or binary_only
        self.j48, self.learns = self.thresholds == "j48", self.missing_distribute == "learned"
        self.missing_split = "weight" if self.learns else self.missing_split

    @staticmethod
    def encode(X):
        columns = [
            c.cat.codes.replace(-1, np.nan) if c.dtype == "category" else c for _, c in X.items()
        ]
        return np.array(columns, float).T

    def fit(self, X, y, weights=None, soft=None):
        """``soft`` has a teacher's probabilities for the rows."""
        self.sizes = [
            len(c.cat.categories)
            if c.dtype == "category" and not (self.ordered_categories and c.cat.ordered)
            else None
            for _, c in X.items()
        ]
        self.directions = [(self.monotonic_cst or {}).get(name, 0) for name in X]
        self.labels = np.eye(y.max() + 1)[y] if soft is None else soft
        self.X, self.y, self.k = self.encode(X), self.labels.argmax(axis=1), y.max() + 1
        rows = dict(enumerate(np.ones(len(y)) if weights is None else weights))
        held = {}
        if self.pruning in ("cost_complexity", "reduced_error"):
            mask = draw_holdout(self.y, self.holdout_fraction, self.random_state)
            held = {row: rows.pop(row) for row in np.flatnonzero(mask)}
        self.rows, self.total = rows, sum(rows.values())
        self.root = self.grow(rows, 0, (-math.inf, math.inf))
        self.collapse(self.root)
        if self.pruning in ("error_based", "minimum_error", "pessimistic") or held:
            getattr(self, self.pruning)(self.root, held or rows)
        if self.pruning == "leaf_penalty" or self.max_leaf_nodes:
            self.root = self.best_subtree(self.root)
        self.give_answers(self.root, self.root.counts / self.root.weight, (-math.inf, math.inf))
        return self

    def counts(self, rows):
        return np.array(list(rows.values()), float) @ self.labels[list(rows)]

    def grow(self, rows, depth, bounds):
        node = Node(self.counts(rows), bounds=bounds)
        W = node.weight
        if (
            2 * self.min_samples_branch - EPS > W
            or node.errors < EPS
            or depth >= (self.max_depth or math.inf)
            or (self.min_fraction_split or 0) * self.total + EPS >= W
            or W - node.errors >= (self.max_node_accuracy or 2) * W - EPS
        ):
            return node
        node.split = self.choose(rows, W, bounds)
        if node.split:
            parts = self.divide(node.split, rows)
            counts = np.array([self.counts(part) for part in parts])
            if self.learns and node.split.gaps_to is None:
                node.split.gaps_to = len(parts) - 1 - first_best(counts.sum(1)[::-1])
            ranges = self.ranges(node.split, list(map(self.level, counts)), bounds)
            node.children = [self.grow(p, depth + 1, r) for p, r in zip(parts, ranges, strict=True)]
        return node

    def level(self, counts):
        """What a monotone constraint speaks of."""
        return counts[-1] / max(counts.sum(), EPS)

    def direction(self, split):
        return self.directions[split.feature] * (split.threshold != math.inf)

    def ranges(self, split, shares, bounds):
        """What is left to each child of the range of the second class's probability."""
        if not self.direction(split):
            return [bounds] * len(shares)
        middle = np.clip(np.mean(shares), *bounds)
        return [(bounds[0], middle), (middle, bounds[1])][:: self.direction(split)]

    def is_allowed(self, split, bounds):
        if not any(self.directions):
            return True
        table = split.table[split.table.sum(1) > 0]
        shares = np.array(list(map(self.level, table)))
        is_inside = bounds[0] - 1e-9 <= shares.min() and shares.max() <= bounds[1] + 1e-9
        return is_inside and self.direction(split) * (shares[-1] - shares[0]) >= -1e-9

    def give_answers(self, node, answer, bounds):
        node.answer, answers = answer, []
        for child in node.children:
            step = child.counts / child.weight - node.counts / node.weight if child.weight else 0
            shrunk = np.clip(answer + step / (1 + self.smoothing / node.weight), 0, 1)
            answers.append(
                shrunk if self.smoothing or not child.weight else child.counts / child.weight
            )
        ranges = self.ranges(node.split, [a[-1] for a in answers], bounds) if answers else []
        for child, own, limits in zip(node.children, answers, ranges, strict=True):
            if any(self.directions):
                own = np.array([1, 0]) + np.array([-1, 1]) * np.clip(own[1], *limits)
            self.give_answers(child, own, limits)

    def loss_of(self, node):
        if self.loss == "log_loss":
            return (phi(node.weight) - phi(node.counts)) * math.log(2)
        return node.errors if self.cost_matrix is None else min(node.counts @ self.cost_matrix)

    def subtrees(self, node):
        """For each number of leaves: the least loss, and a subtree that has it."""
        best, joint = {1: (self.loss_of(node), Node(node.counts))}, {0: (0, [])}
        for child in node.children:
            options, joint = (
                list(itertools.product(joint.items(), self.subtrees(child).items())),
                {},
            )
            for (n, (loss, trees)), (m, (more, tree)) in options:
                if loss + more < joint.get(n + m, [math.inf])[0] - 1e-12:
                    joint[n + m] = loss + more, [*trees, tree]
        return best | {
            n: (loss, Node(node.counts, node.split, t)) for n, (loss, t) in joint.items() if n
        }

    def best_subtree(self, root):
        penalty = self.leaf_penalty * (self.pruning == "leaf_penalty")
        fitting = [
            x for x in sorted(self.subtrees(root).items()) if x[0] <= (self.max_leaf_nodes or x[0])
        ]
        return fitting[first_best([-loss - penalty * n for n, (loss, _) in fitting])][1][1]

    def fill(self, rows, feature, label=None):
        known = {r: w for r, w in rows.items() if not np.isnan(self.X[r, feature])}
        known = {r: w for r, w in known.items() if self.y[r] == label} or known
        values, weights = self.X[list(known), feature], list(known.values())
        if self.sizes[feature] is None:
            return np.clip(round(np.average(values, weights=weights), 9), min(values), max(values))
        return first_best(np.bincount(values.astype(int), weights))

    def candidates(self, rows, feature):
        if self.learns and np.isnan(self.X[list(rows), feature]).any():
            return self.with_learned_gaps(rows, feature)
        if self.binary_splits == "one_vs_rest" and self.sizes[feature] is not None:
            return self.singles(rows, feature)
        values = {r: self.X[r, feature] for r in rows if not np.isnan(self.X[r, feature])}
        if values and self.missing_split.startswith("impute"):
            for row in rows.keys() - values.keys():
                label = self.y[row] if self.missing_split == "impute_by_class" else None
                values[row] = self.fill(rows, feature, label)
        present = sorted(set(values.values()))
        lines = np.array(
            [self.counts({r: rows[r] for r in values if values[r] == v}) for v in present]
        )
        if len(present) < 2:
            return []
        M = self.min_samples_branch
        if self.sizes[feature] is None:
            return self.cuts(feature, present, lines)
        if self.binary_splits:
            return self.groupings(feature, present, lines)
        table = np.zeros((self.sizes[feature], self.k))
        table[np.array(present, int)] = lines
        return [Split(feature, table, len(table))] * int((table.sum(1) >= M - EPS).sum() >= 2)

    def with_learned_gaps(self, rows, feature):
        column, M = self.X[:, feature], self.min_samples_branch
        present = sorted({column[r] for r in rows if not np.isnan(column[r])})
        if not present:
            return []
        lines = np.array(
            [self.counts({r: rows[r] for r in rows if column[r] == v}) for v in present]
        )
        gaps = self.counts({r: rows[r] for r in rows if np.isnan(column[r])})
        apart = Split(feature, np.array([lines.sum(0), gaps]), threshold=math.inf, gaps_to=1)
        if self.sizes[feature] is None:
            after, before = (self.cuts(feature, present, lines, gaps, side) for side in (1, 0))
            fits = apart.table.sum(1).min() >= self.least_side(apart.table.sum()) - EPS
            return [*after, *[apart] * int(fits), *before]
        if self.binary_splits is True:  # the gaps are one more value, the last
            found = self.groupings(feature, [*present, math.nan], np.array([*lines, gaps]))
            for split in found:
                split.gaps_to = int(not any(np.isnan(value) for value in split.first_group))
            # If all the known values are on one side, unseen ones are too.
            is_light = gaps.sum() < lines.sum() + EPS
            return [
                apart if is_light and np.allclose(s.table[s.gaps_to], gaps) else s for s in found
            ]
        if self.binary_splits:
            pairs = list(zip(present, lines, strict=True))
            total = lines.sum(0) + gaps
            alone = [
                Split(feature, np.array([a, total - a]), single=v, gaps_to=1) for v, a in pairs
            ]
            joined = [
                Split(feature, np.array([a + gaps, total - a - gaps]), single=v, gaps_to=0)
                for v, a in pairs
            ]
            found = [*alone, apart, *joined * (len(present) > 2)]
            found = [found[first_best([-lines.sum(), -gaps.sum()])]] if len(present) == 1 else found
            return [s for s in found if s.table.sum(1).min() >= M - EPS]
        found = []
        for value in map(int, present):
            table = np.zeros((self.sizes[feature], self.k))
            table[np.array(present, int)] = lines
            is_tried = table[value].sum() >= 0.01 * (lines.sum() + gaps.sum())
            table[value] += gaps
            if is_tried and (table.sum(1) >= M - EPS).sum() >= 2:
                found.append(Split(feature, table, len(table), gaps_to=value))
        return found + [apart] * int(apart.table.sum(1).min() >= M - EPS)

    def least_side(self, known):
        side = 0.1 * known / self.k
        return self.min_samples_branch if side <= self.min_samples_branch + EPS else min(side, 25)

    def singles(self, rows, feature):
        values, totals = self.X[list(rows), feature], self.counts(rows)
        present = np.unique(values[~np.isnan(values)])
        lines = [
            self.counts({r: rows[r] for r in rows if self.X[r, feature] == v}) for v in present
        ]
        found = [
            Split(feature, np.array([line, totals - line]), single=value)
            for value, line in zip(present, lines, strict=True)
        ]
        if len(present) == 2 and sum(lines).sum() > totals.sum() - EPS:
            found = [found[first_best([-line.sum() for line in lines])]]
        return [s for s in found if s.table.sum(1).min() >= self.min_samples_branch - EPS]

    def cuts(self, feature, present, lines, gaps=0, gaps_to=None):
        if len(present) < 2:
            return []
        side = self.least_side(lines.sum() + np.sum(gaps))
        mean = np.average(present, weights=lines.sum(1))
        between = sum(
            c.sum() * (np.average(present, weights=c) - mean) ** 2 for c in lines.T if c.any()
        )
        separation = between / (lines.sum(1) @ (np.array(present) - mean) ** 2)
        found = []
        for place, (u, v) in enumerate(itertools.pairwise(present), 1):
            table = np.array([lines[:place].sum(0), lines[place:].sum(0)])
            table[gaps_to or 0] += gaps
            if table.sum(1).min() >= side - EPS and u + 1e-5 * self.j48 < v:
                threshold = (u + v) / 2
                if self.j48:
                    column = self.X[list(self.rows), feature]
                    threshold = max(u, column[column - threshold < EPS].max())
                values = {"margin": (v - u) / (present[-1] - present[0]), "separation": separation}
                found.append(
                    Split(feature, table, threshold=threshold, values=values, gaps_to=gaps_to)
                )
        return found

    def groupings(self, feature, present, lines):
        v = len(present)
        groups = [
            [a for a in range(v) if mask >> a & 1] for mask in range(1, 2 ** (min(v, 10) - 1))
        ]
        if v > 10:
            shares = lines / lines.sum(1, keepdims=True)
            centred = shares - lines.sum(0) / lines.sum()
            axis = np.linalg.eigh(centred.T * lines.sum(1) @ centred)[1][:, -1]
            axis *= np.sign(axis[abs(axis) > 1e-9][0])
            order = np.argsort((shares @ axis).round(8), kind="stable")
            groups = [order[:length] for length in range(1, v)]
        found = []
        for group in groups:
            table = np.array([lines[group].sum(0), np.delete(lines, group, 0).sum(0)])
            first = {present[a] for a in group}
            if first_best(table.sum(1)) == 0:
                first |= set(range(self.sizes[feature])) - set(present)
            if table.sum(1).min() >= self.min_samples_branch - EPS:
                found.append(Split(feature, table, first_group=first))
        return found

    def choose(self, rows, W, bounds):
        by_feature = [self.candidates(rows, feature) for feature in range(len(self.sizes))]
        by_feature = [[s for s in splits if self.is_allowed(s, bounds)] for splits in by_feature]
        if self.c45:
            return self.choose_c45(by_feature, W)
        best, bar = None, -math.inf
        for split in itertools.chain(*by_feature):
            merit = self.scorer.score(split.table.clip(0), **split.values)
            merit *= split.table.sum() / W if self.missing_split == "weight" else 1
            if merit > bar:
                best, bar = split, merit + 1e-9 * max(abs(merit), self.criterion in NAMED)
        return best

    def choose_c45(self, by_feature, W):
        finalists = []
        for splits in filter(None, by_feature):
            basis = W if self.missing_split == "weight" else splits[0].table.sum()
            tables = [split.table for split in splits]
            gains = [
                (phi(t.sum()) - phi(t.sum(0)) - phi(t.sum(1)) + phi(t)) / basis for t in tables
            ]
            best, gain = splits[first_best(gains)], gains[first_best(gains)]
            is_nominal = self.sizes[best.feature] is not None
            gain -= 0 if is_nominal else math.log2(len(splits)) / basis
            bits = phi(basis) - phi(best.table.sum(1)) - phi(basis - best.table.sum())
            if is_nominal or gain > EPS:
                finalists.append((best, gain, gain * basis / bits))
        if self.criterion == "info_gain":
            merits = [gain for _, gain, _ in finalists]
        else:
            many = [size is not None and size >= 0.3 * self.total - EPS for size in self.sizes]
            counted = [gain for split, gain, _ in finalists if all(many) or not many[split.feature]]
            least = np.mean(counted) - 1e-3 if counted else math.inf
            merits = [ratio if gain >= least else 0 for _, gain, ratio in finalists]
        return [None, *(split for split, _, _ in finalists)][first_best([0, *merits])]

    def branch(self, split, value):
        if np.isnan(value) and split.gaps_to is not None:
            return split.gaps_to
        if split.single is not None:
            return int(value != split.single)
        if split.threshold is not None:
            return int(value > split.threshold and value - split.threshold >= EPS * self.j48)
        return int(value) if split.first_group is None else int(value not in split.first_group)

    def divide(self, split, rows):
        parts = [{} for _ in range(split.n_branches)]
        missing = {r: w for r, w in rows.items() if split.lacks(self.X[r])}
        for row in (row for row in rows if row not in missing):
            parts[self.branch(split, self.X[row, split.feature])][row] = rows[row]
        table = np.array([self.counts(part) for part in parts])
        sides, strategy = table.sum(1), self.missing_distribute
        for row, weight in missing.items() if sides.any() else ():
            label, target = self.y[row], first_best(sides)
            if strategy.startswith("impute"):
                fill = self.fill(rows, split.feature, label if strategy != "impute" else None)
                target = self.branch(split, fill)
            elif strategy == "largest_for_class" and table[:, label].any():
                target = first_best(table[:, label])
            for place in np.flatnonzero(sides):
                if strategy == "fractional":
                    parts[place][row] = weight * sides[place] / sides.sum()
                elif strategy == "all_branches" or (strategy != "drop" and place == target):
                    parts[place][row] = weight
        return parts

    def collapse(self, node):
        if sum(map(self.loss_of, node.leaves())) >= self.loss_of(node) - 1e-3:
            node.children = []
        for child in node.children:
            self.collapse(child)

    def estimate(self, W, e):
        CF = self.confidence_factor
        if W < EPS:
            return 0
        if e < 1:
            return (1 - e) * W * (1 - CF ** (1 / W)) + e * self.estimate(W, 1)
        if e + 0.5 >= W:
            return max(W, e)
        z, f = norm.isf(CF), (e + 0.5) / W
        root = math.sqrt(f * (1 - f) / W + z * z / (4 * W * W))
        return W * (f + z * z / (2 * W) + z * root) / (1 + z * z / W)

    def resend(self, node, rows):
        parts = self.divide(node.split, rows) if node.children else []
        pairs = zip(node.children, parts, strict=True) if any(parts) else []
        return Node(self.counts(rows), node.split, [self.resend(*pair) for pair in pairs])

    def error_based(self, node, rows):
        if not node.children:
            return
        for child, part in zip(node.children, self.divide(node.split, rows), strict=True):
            self.error_based(child, part)
        heaviest = node.children[::-1][first_best([c.weight for c in node.children[::-1]])]
        raised = self.resend(heaviest, rows)
        A = self.estimate(node.weight, node.errors)
        T, B = (sum(self.estimate(x.weight, x.errors) for x in t.leaves()) for t in (node, raised))
        B = B if self.subtree_raising else math.inf
        if min(T, B) + 0.1 + EPS >= A:
            node.children = []
        elif B <= T + 0.1 + EPS:
            node.split, node.children = raised.split, raised.children
            self.error_based(node, rows)

    def minimum_error(self, node, _=None):
        m, priors = self.m_estimate, self.root.counts / self.root.weight
        static = 1 - ((node.counts + m * priors) / (node.weight + m)).max()
        children = [child for child in node.children if child.weight]
        if children:
            errors = [self.minimum_error(child) for child in children]
            mean = np.average(errors, weights=[child.weight for child in children])
            if static > mean + EPS:
                return mean
        node.children = []
        return static

    def pessimistic(self, node, _=None):
        if not node.children:
            return
        E, W = node.leaf_errors() + len(node.leaves()) / 2, node.weight
        if node.errors + 0.5 <= E + self.n_std_errors * math.sqrt(max(0, E * (W - E) / W)) + EPS:
            node.children = []
        for child in node.children:
            self.pessimistic(child)

    def step(self, node, x):
        """Where a row goes next: pairs of a non-empty child and a share, if any."""
        if not node.children:
            return []
        weights = np.array([child.weight for child in node.children])
        if not node.split.lacks(x):
            shares = np.arange(len(weights)) == self.branch(node.split, x[node.split.feature])
        elif self.missing_predict == "all_branches":
            shares = weights / weights.sum()
        else:
            shares = (np.arange(len(weights)) == first_best(weights)) * (
                self.missing_predict != "halt"
            )
        return [(c, s) for c, s in zip(node.children, shares, strict=True) if s and c.weight]

    def ends(self, node, x, weight=1.0):
        onward = self.step(node, x)
        return [end for c, s in onward for end in self.ends(c, x, weight * s)] or [(node, weight)]

    def wrong(self, node, rows):
        ends = [(row, *end) for row in rows for end in self.ends(node, self.X[row], rows[row])]
        return sum(weight * (1 - self.labels[row, end.label]) for row, end, weight in ends)

    def reduced_error(self, node, rows):
        for child in node.children:
            steps = ((r, c, s) for r in rows for c, s in self.step(node, self.X[r]))
            self.reduced_error(child, {r: rows[r] * s for r, c, s in steps if c is child})
        if self.wrong(Node(node.counts), rows) <= self.wrong(node, rows) + EPS:
            node.children = []

    def weakest_links(self, root):
        trees = [copy.deepcopy(root)]
        while root.children:
            inner = [node for node in root.walk() if node.children]
            alphas = [(t.errors - t.leaf_errors()) / (len(t.leaves()) - 1) for t in inner]
            for node, alpha in zip(inner, alphas, strict=True):
                if alpha <= min(alphas) + EPS:
                    node.children = []
            trees.append(copy.deepcopy(root))
        return trees

    def cost_complexity(self, root, rows):
        trees, total = self.weakest_links(root), sum(rows.values())
        rates = [self.wrong(tree, rows) / total for tree in trees]
        limit = min(rates) + self.n_std_errors * math.sqrt(
            abs(min(rates) * (1 - min(rates))) / total
        )
        self.root = [tree for tree, rate in zip(trees, rates, strict=True) if rate <= limit + 1e-9][
            -1
        ]

    def predict_proba(self, X):
        ends = [self.ends(self.root, x) for x in self.encode(X)]
        return np.array([sum(w * node.answer for node, w in each) for each in ends])


class AmountTwin(Twin):
    """For regression. Each row is a class of its own, so a node's counts are its rows' weights.

    Means and losses come from the amounts themselves, by their definitions.
    """

    def __init__(self, loss="squared_error", power=1.5, **params):
        super().__init__(**params)
        self.power = {"squared_error": 0, "poisson": 1, "gamma": 2, "tweedie": power}[loss]
        self.c45 = False

    def fit(self, X, y, weights):
        self.amounts, self.scale = y, 1
        self.scale = weights.sum() / self.loss_of(Node(weights))
        return super().fit(X, np.arange(len(y)), weights)

    def level(self, counts):
        return np.average(self.amounts, weights=counts) if counts.any() else 0.0

    def loss_of(self, node):
        y, mean, p = self.amounts, np.clip(self.level(node.counts) or 1.0, *node.bounds), self.power
        if p in (0, 1):
            halves = y * np.log(y / mean) - y + mean if p else (y - mean) ** 2 / 2
        elif p == 2:
            halves = np.log(mean / y) + y / mean - 1
        else:
            halves = (y ** (2 - p) / (2 - p) - y * mean ** (1 - p)) / (1 - p) + mean ** (2 - p) / (
                2 - p
            )
        return self.scale * (node.counts @ halves)

    def give_answers(self, node, _, bounds, answer=None):
        node.answer = answer = self.level(node.counts) if answer is None else answer
        damping = 1 + self.smoothing / node.weight if node.weight else 1
        steps = [
            (self.level(c.counts) - self.level(node.counts)) * bool(c.weight) for c in node.children
        ]
        answers = [
            answer + step / damping if self.smoothing or not c.weight else self.level(c.counts)
            for step, c in zip(steps, node.children, strict=True)
        ]
        ranges = self.ranges(node.split, answers, bounds) if answers else []
        for child, own, limits in zip(node.children, answers, ranges, strict=True):
            self.give_answers(child, None, limits, np.clip(own, *limits))

    def least_side(self, known):
        return self.min_samples_branch

    def choose(self, rows, W, bounds):
        def saved(split):
            sides = sum(self.loss_of(Node(line, bounds=bounds)) for line in split.table)
            return self.loss_of(Node(split.table.sum(0), bounds=bounds)) - sides

        found = (s for f in range(len(self.sizes)) for s in self.candidates(rows, f))
        found = [s for s in found if self.is_allowed(s, (-math.inf, math.inf)) and saved(s) > 1e-9]
        return found[first_best(list(map(saved, found)), 1e-9)] if found else None

    def predict(self, X):
        return self.predict_proba(X)
