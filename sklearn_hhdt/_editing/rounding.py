"""Giving each threshold the fewest digits that cost next to nothing."""

import math
from collections.abc import Iterator

import numpy as np

from .._data.columns import NUMERIC
from .._induction.builds import choose_builds
from .._induction.finishing.losses import total_loss
from .._kernels.short_numbers import with_digits
from .._model.running import ends_of
from .._model.terms import total_of
from .._model.tree import Tree, changed, terms_at
from .bench import Bench, branches_below

# Of the loss that the tree saves, for all thresholds together; and of a node's rows.
_MAX_LOSS, _MAX_MOVED = 0.01, 0.05
_MAX_MOVED_UNDER_FORMULAS = 0.002  # whose loss the leaves' means do not show


def rounded_tree(bench: Bench, tree: Tree) -> Tree:
    """From the root down. Only its tests are of use."""
    rounder, kinds = _Rounder(bench, tree), bench.encoded.schema.kinds
    cuts = [
        node
        for node in np.flatnonzero(np.isfinite(tree.threshold)).tolist()
        if tree.n_terms[node] or kinds[tree.feature[node]] == NUMERIC
    ]
    allowances = dict(zip(cuts, np.linspace(0, _MAX_LOSS, len(cuts) + 1)[1:], strict=True))
    pending = [(0, np.arange(len(bench.training.table.y)))] * bool(cuts)
    for node, rows in pending:
        if node in allowances:
            rounder.round(node, rows, allowances[node])
        branches = branches_below(tree, node)[rounder.ends[rows]]
        children = range(tree.first_child[node], tree.first_child[node] + tree.n_children[node])
        pending += [
            (c, rows[branches == at]) for at, c in enumerate(children) if tree.n_children[c]
        ]
    return rounder.tree


class _Rounder:
    def __init__(self, bench: Bench, tree: Tree) -> None:
        self.tree, self._data, self._loss = tree, bench.training, bench.plan.finish.pruning.loss
        table, growth = self._data.table, bench.plan.growth
        self._has_formulas = growth.leaf_terms > 0
        self.ends, n_real = ends_of(tree, table.X), len(self._data.real.y)
        self._totals = self._tally(np.arange(len(table.y)), self.ends)
        floor = max(1, growth.min_branch, growth.least_rows(n_real))
        self._floors = np.minimum(self._totals[:, -1], floor)
        self._start = self._loss_of(self._totals)
        self._saved = max(0.0, self._loss_of(self._totals.sum(axis=0, keepdims=True)) - self._start)

    def _tally(self, rows: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """By node: the statistics of the rows that end there, and last how many are real."""
        table, totals = self._data.table, np.zeros((self.tree.node_count, self._data.n_classes + 1))
        if len(table.soft):
            np.add.at(totals[:, :-1], ends, table.soft[rows] * table.weights[rows, None])
        else:
            np.add.at(totals, (ends, table.y[rows]), table.weights[rows])
        totals[:, -1] = np.bincount(ends, rows < len(self._data.real.y), len(totals))
        return totals

    def _loss_of(self, totals: np.ndarray) -> float:
        build = choose_builds(self._data)[1]
        power = self._data.scale.loss.power if self._data.scale else 0.0
        return total_loss(totals[:, :-1].copy(), self._loss, self._data.costs.copy(), power, build)

    def round(self, node: int, rows: np.ndarray, allowance: float) -> None:
        X, old = self._data.table.X, float(self.tree.threshold[node])
        values = total_of(terms_at(self.tree, node), X, rows)
        share, least = (_MAX_MOVED_UNDER_FORMULAS, 0) if self._has_formulas else (_MAX_MOVED, 1)
        for new in _shorter_numbers(old):
            moved = rows[(values > old) != (values > new)]
            if len(moved) > max(least, share * len(rows)):
                continue
            thresholds = self.tree.threshold.copy()
            thresholds[node] = new
            tree = changed(self.tree, threshold=thresholds)
            ends = ends_of(tree, X[moved])
            totals = self._totals + self._tally(moved, ends) - self._tally(moved, self.ends[moved])
            is_cheap = self._loss_of(totals) <= self._start + allowance * self._saved + 1e-12
            if is_cheap and (totals[:, -1] >= self._floors).all():
                self.tree, self._totals, self.ends[moved] = tree, totals, ends
                return


def _shorter_numbers(number: float) -> Iterator[float]:
    """Its neighbours of no digits, of one, of two and so on, the nearer first."""
    yield 0.0
    for digits in range(1, 17):
        if (nearer := with_digits(number, digits)) == number:
            return
        step = 10.0 ** (math.floor(math.log10(abs(number))) + 1 - digits)
        yield from (nearer, with_digits(nearer + math.copysign(step, number - nearer), digits))
