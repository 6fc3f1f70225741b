"""A fitted tree as plain arrays."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import entr

from .._public import public, stamp, unstamp
from .arithmetic import TIE
from .data import TrainingData
from .design import EXPLORE, FINISH, FOLLOW_HEAVIEST, Design, essential_growth
from .engine import Engine
from .nodes import GROUPED, MULTIWAY, NODE, NUMERIC, SINGLED, USAGE, Arena
from .predict import ROWS_PER_GROUP, SIGNPOST, find_ends, measure_gaps, mix_rows
from .records import frozen, new_record

# The stored form: each array's type. docs/formats.md describes them.
ARRAYS = {
    "feature": np.int32,
    "threshold": np.float64,
    "n_children": np.int32,
    "class_weights": np.float64,
    "n_listed": np.int32,
    "listed_values": np.int32,
    "listed_branch": np.int8,
    "missing_branch": np.int8,
    "value_below": np.float64,
    "value_above": np.float64,
}
_CELLS_PER_CALL = 2**21


@public
class Tree:
    """The structure of a fitted tree, as read-only arrays with an entry for each node.

    Nodes are numbered breadth first from the root, 0. The children of node ``i`` are
    ``first_child[i]`` to ``first_child[i] + n_children[i] - 1``. Trees come from ``fit``; there
    is no need to construct one.

    Attributes
    ----------
    node_count : int
        All nodes, including leaves that no training row reached.
    feature : ndarray
        The column that a node tests; -1 at a leaf.
    threshold : ndarray
        At a numeric test, a value takes the second branch if ``value - threshold > slack``.
        NaN at other nodes.
    slack : float
        0, or about 1e-6 under ``thresholds="j48"``.
    n_children, first_child, parent, depth : ndarray
        The shape of the tree. The parent of the root is -1.
    class_weights : ndarray of shape (node_count, n_classes)
        The training weight of each class.
    n_listed, listed_values, listed_branch : ndarray
        A binary nominal test lists ``n_listed`` category codes, which take the branch
        ``listed_branch``; the lists are joined in ``listed_values``. A nominal test that lists
        none has a branch for each category.
    missing_branch : ndarray
        The branch of a missing value at a one-against-the-rest test. Elsewhere it is -1, and
        ``missing_predict`` decides.
    value_below, value_above : ndarray
        The training values nearest to a numeric threshold, on either side.
    """

    feature: np.ndarray
    threshold: np.ndarray
    n_children: np.ndarray
    class_weights: np.ndarray
    n_listed: np.ndarray
    listed_values: np.ndarray
    listed_branch: np.ndarray
    missing_branch: np.ndarray
    value_below: np.ndarray
    value_above: np.ndarray
    slack: float

    def __init__(self, **state: Any) -> None:
        vars(self).update({name: frozen(state[name], dtype) for name, dtype in ARRAYS.items()})
        self.slack = float(state["slack"])

    @property
    def node_count(self) -> int:
        return len(self.feature)

    @cached_property
    def first_child(self) -> np.ndarray:
        return frozen(1 + np.cumsum(self.n_children) - self.n_children, np.intp)

    @cached_property
    def parent(self) -> np.ndarray:
        parents = np.repeat(np.arange(self.node_count), self.n_children)
        return frozen(np.concatenate([[-1], parents]), np.intp)

    @cached_property
    def depth(self) -> np.ndarray:
        depth, start = np.zeros(self.node_count, np.intp), 0
        while (start := self.first_child[start]) < self.node_count:
            depth[start] = 1
        return frozen(depth.cumsum(), np.intp)

    def _listed(self, node: int) -> np.ndarray:
        start = self._nodes["group_start"][node]
        return self.listed_values[start : start + self.n_listed[node]]

    @cached_property
    def _weight(self) -> np.ndarray:
        return self.class_weights.sum(axis=1)

    @cached_property
    def _answering(self) -> np.ndarray:
        """The node whose class weights answer for each node: an empty leaf takes its parent's."""
        return np.where(self._weight > 0, np.arange(self.node_count), self.parent)

    @cached_property
    def _shares(self) -> np.ndarray:
        shares = self.class_weights[self._answering] / self._weight[self._answering, None]
        lead = shares.max(axis=1, keepdims=True)
        return np.where(shares * (1 + TIE) >= lead, lead, shares)

    @cached_property
    def _labels(self) -> np.ndarray:
        return self._shares.argmax(axis=1)

    @cached_property
    def _nodes(self) -> np.ndarray:
        nodes = np.zeros(self.node_count, NODE)
        nodes["feature"], nodes["threshold"] = self.feature, self.threshold
        nodes["first_child"] = self.first_child
        nodes["n_children"] = nodes["n_branches"] = self.n_children
        nominal = np.where(self.n_listed > 0, GROUPED, MULTIWAY)
        nodes["kind"] = np.where(np.isnan(self.threshold), nominal, NUMERIC)
        nodes["kind"][self.missing_branch >= 0] = SINGLED
        nodes["group_start"] = np.cumsum(self.n_listed) - self.n_listed
        nodes["group_size"], nodes["listed_branch"] = self.n_listed, self.listed_branch
        nodes["weight"], nodes["counts"] = self._weight, self._answering
        return nodes

    @cached_property
    def _signposts(self) -> np.ndarray:
        posts = np.zeros(self.node_count, SIGNPOST)
        posts["threshold"], posts["feature"] = self.threshold, np.maximum(self.feature, 0)
        posts["first_child"] = np.where(self.n_children > 0, self.first_child, 0)
        return posts

    def _arena(self) -> Arena:
        """Fresh working space around the shared arrays, so that threads can predict at once."""
        usage, room = new_record(USAGE), self.node_count + ROWS_PER_GROUP
        usage.slack = self.slack
        counts, groups = self.class_weights, self.listed_values
        return Arena(self._nodes, counts, groups, np.empty(room, np.int32), np.empty(room), usage)

    def _ends(self, X: np.ndarray, strategy: int = FOLLOW_HEAVIEST) -> np.ndarray:
        X, arena, ends = frozen(X, np.float64), self._arena(), np.empty(len(X), np.int64)
        for rows in _batches(len(X), 16):
            find_ends(X[rows], self._signposts, arena, strategy, ends[rows])
        return ends

    def _answers(self, X: np.ndarray, strategy: int, as_labels: bool) -> np.ndarray:
        """Class probabilities, or the place of the largest."""
        ends = self._ends(X, strategy)
        answers = (self._labels if as_labels else self._shares).take(ends, axis=0)
        if strategy != EXPLORE:
            return answers
        X, arena = frozen(X, np.float64), self._arena()
        exploring = np.flatnonzero(self.n_children.take(ends))
        n_classes = self.class_weights.shape[1]
        for batch in _batches(len(exploring), n_classes + self.node_count // 64):
            rows = exploring[batch]
            mixed = np.empty((len(rows), n_classes))
            mix_rows(X, rows, ends[rows], arena, mixed)
            answers[rows] = mixed.argmax(axis=1) if as_labels else mixed
        return answers

    def _importances(self, n_features: int) -> np.ndarray:
        """Each feature's share of the weighted decrease in entropy."""
        impurity = self._weight * entr(self._shares).sum(axis=1)
        children = np.bincount(self.parent[1:], impurity[1:], self.node_count)
        carried = np.bincount(self.parent[1:], self._weight[1:], self.node_count)
        inner = self.n_children > 0
        # Children can weigh more or less than their parent, if rows were copied or dropped.
        decrease = impurity[inner] - children[inner] * self._weight[inner] / carried[inner]
        totals = np.bincount(self.feature[inner], np.maximum(decrease, 0), n_features).astype(float)
        return totals / totals.sum() if totals.any() else totals

    def _state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*ARRAYS, "slack")}

    def __getstate__(self) -> dict[str, Any]:
        return stamp(self._state())

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Tree(**unstamp(state))))

    def __repr__(self) -> str:
        return f"<Tree of {self.node_count} nodes>"


def _batches(n_rows: int, cells_per_row: int) -> list[slice]:
    """Slices short enough that Ctrl-C is noticed between them."""
    step = max(1, _CELLS_PER_CALL // cells_per_row)
    return [slice(start, start + step) for start in range(0, n_rows, step)]


def induce(
    data: TrainingData, design: Design, class_places: np.ndarray, n_classes: int
) -> tuple[Tree, int]:
    """Fit one tree, using up ``data``; return it and its counted cost.

    The data's classes become the columns ``class_places`` of ``n_classes``.
    """
    design = design._replace(growth=essential_growth(design.growth, data.traits))
    engine = Engine(data, only_for=design)
    engine.grow(design.growth, design.finish)
    results = engine.new_results(1)
    if errors := engine.finish(np.array([design.finish], FINISH), engine.no_rows, results):
        raise errors[0]
    arena, order = engine.finished()
    state = _write_out(arena, order, class_places, n_classes)

    below, above = state["value_below"], state["value_above"]
    tree = Tree(**state)  # it views these two arrays, which the kernel now fills
    X, arena = data.table.X, tree._arena()
    for rows in _batches(len(X), 16 + tree.node_count // 64 * data.traits.has_gaps):
        measure_gaps(X[rows], arena, below, above)
    below[np.isnan(tree.threshold)] = above[np.isnan(tree.threshold)] = np.nan
    return tree, int(results.cost[0])


def _write_out(
    arena: Arena, order: np.ndarray, class_places: np.ndarray, n_classes: int
) -> dict[str, Any]:
    """The arrays of a Tree, with the empty leaves put in."""
    nodes = arena.nodes.take(order)
    inner = nodes["n_children"] > 0
    widths = np.where(inner, nodes["n_branches"], 0)
    firsts = np.repeat(1 + np.cumsum(widths) - widths, nodes["n_children"])
    places = np.concatenate([[0], firsts + nodes["branch"][1:]])
    size = 1 + int(widths.sum())

    def spread(values: np.ndarray, where: np.ndarray, default: float) -> np.ndarray:
        result = np.full(size, default, values.dtype)
        result[places[where]] = values[where]
        return result

    class_weights = np.zeros((size, n_classes))
    class_weights[places[:, None], class_places] = arena.counts[nodes["counts"]]
    grouped = inner & (nodes["kind"] >= GROUPED)
    spans = zip(nodes["group_start"][grouped], nodes["group_size"][grouped], strict=True)
    lists = [arena.groups[start : start + length] for start, length in spans]
    return {
        "feature": spread(nodes["feature"], inner, -1),
        "threshold": spread(nodes["threshold"], inner, np.nan),
        "n_children": spread(widths, inner, 0),
        "class_weights": class_weights,
        "n_listed": spread(nodes["group_size"], grouped, 0),
        "listed_values": np.concatenate([arena.groups[:0], *lists]),
        "listed_branch": spread(nodes["listed_branch"], grouped, 0),
        "missing_branch": spread(
            1 - nodes["listed_branch"], inner & (nodes["kind"] == SINGLED), -1
        ),
        "value_below": np.full(size, -np.inf),
        "value_above": np.full(size, np.inf),
        "slack": arena.usage.slack,
    }
