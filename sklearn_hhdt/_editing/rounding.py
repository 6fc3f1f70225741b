"""Giving each threshold the fewest digits that cost next to nothing."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._data.columns import NUMERIC
from .._induction.builds import choose_builds
from .._induction.finishing.losses import total_loss
from .._kernels.arithmetic import EPSILON
from .._kernels.short_numbers import with_digits
from .._model.running import ends_of, route_by
from .._model.terms import total_of
from .._model.tree import Tree, changed, children_at, terms_at
from .bench import Bench, branches_at, reading_order

# Of the loss that the tree saves, for all thresholds together; and of a node's rows.
_MAX_LOSS, _MAX_MOVED = 0.01, 0.05
_MAX_MOVED_UNDER_FORMULAS = 0.002  # whose loss the leaves' means do not show


def rounded_tree(bench: Bench, tree: Tree, kept: list[list[Any]]) -> Tree:
    """From the root down, but for some features' thresholds. Only its tests are of use."""
    rounder, kinds, order = _Rounder(bench, tree), bench.encoded.schema.kinds, reading_order(tree)
    cuts = [
        node
        for node in np.flatnonzero(np.isfinite(tree.threshold)).tolist()
        if tree.n_terms[node] or kinds[tree.feature[node]] == NUMERIC
        if [tree.feature[node], tree.threshold[node]] not in kept
    ]
    allowances = dict(zip(cuts, np.linspace(0, _MAX_LOSS, len(cuts) + 1)[1:], strict=True))
    pending = [(0, np.arange(len(bench.training.table.y)))] if cuts else []
    for node, rows in pending:
        if node in allowances:
            rounder.round(node, rows, allowances[node])
        branches = branches_at(tree, order, node, rounder.ends[rows])
        children = enumerate(children_at(tree, node))
        pending += [(c, rows[branches == at]) for at, c in children if tree.n_children[c]]
    return changed(tree, threshold=rounder.thresholds)


class _Rounder:
    def __init__(self, bench: Bench, tree: Tree) -> None:
        self._tree, self.thresholds = changed(tree), tree.threshold.copy()
        self._data, self._loss = bench.training, bench.plan.finish.pruning.loss
        self._build, growth = choose_builds(self._data)[1], bench.plan.growth
        self._has_formulas = growth.leaf_terms > 0
        self.ends, n_real = ends_of(tree, self._data.table.X), len(self._data.real.y)
        self._totals = self._tally(np.arange(len(self.ends)), self.ends, tree.node_count)
        floors = growth.min_branch, max(1, growth.min_branch, growth.least_rows(n_real))
        self._floors, self._lost = np.minimum(_sizes(self._totals), floors) - EPSILON, 0.0
        at_root = self._loss_of(self._totals.sum(axis=0, keepdims=True))
        self._saved = max(0.0, at_root - self._loss_of(self._totals))

    def _tally(self, rows: np.ndarray, places: np.ndarray, n_places: int) -> np.ndarray:
        """By place: the statistics of the rows that are there, and last how many are real."""
        table, totals = self._data.table, np.zeros((n_places, self._data.n_classes + 1))
        if len(table.soft):
            np.add.at(totals[:, :-1], places, table.soft[rows] * table.weights[rows, None])
        else:
            np.add.at(totals, (places, table.y[rows]), table.weights[rows])
        totals[:, -1] = np.bincount(places, rows < len(self._data.real.y), n_places)
        return totals

    def _loss_of(self, totals: np.ndarray) -> float:
        power, costs = self._data.scale.loss.power if self._data.scale else 0.0, self._data.costs
        return total_loss(totals[:, :-1].copy(), self._loss, costs.copy(), power, self._build)

    def round(self, node: int, rows: np.ndarray, allowance: float) -> None:
        X, old = self._data.table.X, float(self.thresholds[node])
        values = total_of(terms_at(self._tree, node), X, rows)
        share, least = (_MAX_MOVED_UNDER_FORMULAS, 0) if self._has_formulas else (_MAX_MOVED, 1)
        below, above = self._tree.value_below[node], self._tree.value_above[node]
        for new in _shorter_numbers(old):
            moved = rows[(values > old) != (values > new)]
            # Rows that a gap higher up sent here in part are not among them, and must not move.
            is_seen = len(moved) > 0 or not (new < below or new >= above)
            if is_seen and len(moved) <= max(least, share * len(rows)):
                route_by(self._tree, node, new)
                if not len(moved) or self._moves(moved, ends_of(self._tree, X[moved]), allowance):
                    self.thresholds[node] = new
                    return
        route_by(self._tree, node, old)

    def _moves(self, rows: np.ndarray, ends: np.ndarray, allowance: float) -> bool:
        """Move some rows to other leaves, if that is cheap."""
        leaves, places = np.unique([ends, self.ends[rows]], return_inverse=True)
        gained, left = (self._tally(rows, each, len(leaves)) for each in places.reshape(2, -1))
        totals = self._totals[leaves] + gained - left
        lost = self._lost + self._loss_of(totals) - self._loss_of(self._totals[leaves])
        if lost > allowance * self._saved + 1e-12 or (_sizes(totals) < self._floors[leaves]).any():
            return False
        self._lost, self._totals[leaves], self.ends[rows] = lost, totals, ends
        return True


def _sizes(totals: np.ndarray) -> np.ndarray:
    """By place of a tally: its weight, and its real rows."""
    return np.column_stack([totals[:, :-1].sum(axis=1), totals[:, -1]])


def _shorter_numbers(number: float) -> Iterator[float]:
    """Its neighbours of no digits, of one, of two and so on, the nearer first."""
    yield 0.0
    for digits in range(1, 17):
        if (nearer := with_digits(number, digits)) == number:
            return
        step = 10.0 ** (math.floor(math.log10(abs(number))) + 1 - digits)
        yield from (nearer, with_digits(nearer + math.copysign(step, number - nearer), digits))
