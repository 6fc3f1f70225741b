"""Growing a tree for the formulas in its leaves, best first. The engine then prunes it."""

import heapq
import itertools
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..._kernels.nodes import BEST_CUT, FIXED, FREE, LEAF, LOOSE, NO_BRANCH
from ..._model.running import ends_of
from ..._model.tests import Test, build_tree
from ..._model.tree import features_read, narrowed
from ..data.columns import TrainingData
from ..growing.arena import Arena
from ..plan import UNLIMITED, Growth, Rules
from .fitting import Fit, Fitter
from .splits import SplitFinder

MAX_FREE_LEAVES = 48  # without a budget
_LEAST_GAIN = 4  # times the loss of one row
_NOISE = 1e-12


@dataclass
class Shoot:
    rows: np.ndarray
    depth: int
    fit: Fit
    test: Test | None = None
    children: list["Shoot | None"] = field(default_factory=list)  # None for an empty branch

    def tests(self) -> Test | int:
        if self.test is None:
            return LEAF
        return self.test._replace(branches=tuple(x.tests() if x else LEAF for x in self.children))

    def places_in(self, arena: Arena) -> Iterator[tuple[int, Fit]]:
        """Each node of the tree that the engine has grown from `tests`, with its fit."""
        nodes, pending = arena.model.nodes, [(0, self)]
        for index, shoot in pending:
            yield index, shoot.fit
            first = nodes["first_child"][index]
            for child in range(first, first + nodes["n_children"][index]):
                if below := shoot.children[nodes["branch"][child]]:
                    pending.append((child, below))


class FormulaGrower:
    def __init__(self, data: TrainingData, growth: Growth, features: list[int], rules: Rules):
        self._data, self._growth, self._features, self._rules = data, growth, features, rules
        self._fitter, self._turns = Fitter(data, growth, features), itertools.count()
        self._floors = growth.min_branch, max(1, growth.least_rows(len(data.real.y)))
        self._queue: list[tuple[float, int, Shoot, Test, list[Any]]] = []

    def grow(self) -> Shoot:
        rows, budget = np.flatnonzero(self._data.table.weights), self._growth.limits.max_path_leaves
        root = Shoot(rows, 0, self._fitter.fit(rows))
        pending = [(root, self._data.skeleton)]
        for shoot, given in pending:
            if given == FREE:
                self._offer(shoot)
            elif isinstance(given, Test) and (test := self._settled(shoot, given)):
                shoot.test, shoot.children = test, self._children(shoot, test)
                pairs = zip(shoot.children, given.branches, strict=False)
                pending += [(child, below) for child, below in pairs if child]
        # Some more than the budget, as a weak split may lead to strong ones.
        n_splits = MAX_FREE_LEAVES - 1 if budget == UNLIMITED else budget + budget // 2
        for n_left in reversed(range(n_splits)):
            if not self._queue:
                break
            _, _, shoot, shoot.test, shoot.children = heapq.heappop(self._queue)
            for child in filter(None, shoot.children if n_left else ()):
                self._offer(child)
        return root

    def _settled(self, shoot: Shoot, given: Test) -> Test | None:
        """A given test, with its cut and its branch for gaps."""
        features = [term.feature for term in given.terms]
        if given.role == BEST_CUT:
            test = SplitFinder(self._fitter, shoot.rows, shoot.fit, self._floors).best(features)
            return test and test._replace(role=FIXED)
        is_gap = np.isnan(self._data.table.X[shoot.rows[:, None], features]).any(axis=1)
        if given.missing_branch != NO_BRANCH or not is_gap.any():
            return given
        sizes = np.bincount(self._branches(given, shoot.rows[~is_gap]), minlength=1)
        return given._replace(missing_branch=int(sizes.argmax()))

    def _branches(self, test: Test, rows: np.ndarray) -> np.ndarray:
        if test.role == LOOSE:  # one that we found; making a tree of it would take far longer
            values = self._data.table.X[rows, test.terms[0].feature]
            is_second = values > test.threshold
            if test.listed:
                is_second = np.isin(values, test.listed) == test.listed_branch
            return np.where(np.isnan(values), test.missing_branch, is_second)
        stump = build_tree(test._replace(branches=(LEAF,) * len(test.branches)))
        read = features_read(stump)
        return ends_of(narrowed(stump, read), self._data.table.X[rows[:, None], read]) - 1

    def _children(self, shoot: Shoot, test: Test) -> list[Any]:
        if self._rules["cancelled"]:
            raise CancelledError
        branches = self._branches(test, shoot.rows)
        parts = (shoot.rows[branches == branch] for branch in range(len(test.branches)))
        return [Shoot(x, shoot.depth + 1, self._fitter.fit(x)) if len(x) else None for x in parts]

    def _offer(self, shoot: Shoot) -> None:
        limits, weights = self._growth.limits, self._data.table.weights
        is_small = weights[shoot.rows].sum() <= limits.min_fraction * weights.sum()
        if shoot.depth >= limits.max_depth or is_small or len(shoot.rows) < 2 or not self._features:
            return
        finder = SplitFinder(self._fitter, shoot.rows, shoot.fit, self._floors)
        if test := finder.best(self._features):
            children = self._children(shoot, test)
            if all(child and self._is_sound(child.rows) for child in children):
                gain = shoot.fit.loss - sum(child.fit.loss for child in children)
                if gain > _LEAST_GAIN * shoot.fit.noise + _NOISE * shoot.fit.plain_loss:
                    heapq.heappush(self._queue, (-gain, next(self._turns), shoot, test, children))

    def _is_sound(self, rows: np.ndarray) -> bool:
        weight, n_real = (
            self._data.table.weights[rows].sum(),
            rows.searchsorted(len(self._data.real.y)),
        )
        return bool(weight + 1e-6 >= self._floors[0] and n_real >= self._floors[1])
