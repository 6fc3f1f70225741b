"""Scoring every design of a space, each distinct behaviour once."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._evolution import pareto
from .._induction.design import FINISH, Finish, Growth
from .design_space import DesignSpace, Key
from .evaluation import OBJECTIVES, Evaluator

N_BEST_KEPT = 1000

# Parameters that decide growth, and that no stop rule or pruner setting touches.
_OUTER = {"criterion", "binary_splits", "missing_split", "missing_distribute", "thresholds"}
# A step is what `max_time` cannot interrupt, so it is smaller on larger data.
_CELLS_PER_STEP = 4e7
_STEP_LIMITS = (64, 20_000)
_FITS_PER_STEP = 64


class _Batch(NamedTuple):
    """Finishes of one growth, with the key of a design that has each."""

    growth: Growth
    finishes: np.ndarray
    keys: np.ndarray


class Sweep:
    """Walks through a space in steps, keeping the Pareto front and the best by score."""

    def __init__(self, space: DesignSpace, evaluator: Evaluator, columns: list[int]) -> None:
        self._space, self._evaluator = space, evaluator
        self._front_columns = {tuple(columns), (0, 1)}
        self._keys = np.empty((0, len(space.axes)), np.intp)
        self.objectives = np.empty((0, len(OBJECTIVES)))
        self._sizes = [len(axis.settings) for axis in space.axes]
        self.n_behaviours = self.n_trees = math.prod(self._sizes)
        self._by_tree = evaluator.workload.shares_trees and self.n_behaviours > N_BEST_KEPT
        self.n_steps = math.ceil(self.n_behaviours / _FITS_PER_STEP)
        if self._by_tree:
            self._plan()

    @property
    def kept(self) -> list[Key]:
        return sorted(map(tuple, self._keys.tolist()))

    def _plan(self) -> None:
        """Split the space into outer growth choices and inner blocks, without repeats in either."""
        is_outer = [bool(_OUTER & axis.settings[0].keys()) for axis in self._space.axes]
        self._outer: dict[Any, np.ndarray] = {}
        for key in self._keys_varying(is_outer):
            params = self._space.params(key)
            growth = self._evaluator.behaviour(params).growth
            self._outer.setdefault((growth, self._evaluator.length(params)), np.array(key))

        inner: dict[Any, dict[Finish, Key]] = {}
        for key in self._keys_varying([not outer for outer in is_outer]):
            growth, finish = self._evaluator.behaviour(self._space.params(key))
            block = inner.setdefault((growth.min_branch, growth.holdout_fraction, growth.seed), {})
            block.setdefault(finish, key)

        step_size = int(np.clip(_CELLS_PER_STEP / self._evaluator.workload.n_cells, *_STEP_LIMITS))
        self._inner_steps: list[list[tuple[Any, np.ndarray, np.ndarray]]] = []
        room = 0
        for changes, block in inner.items():
            finishes = sorted(block)
            while finishes:
                if not room:
                    self._inner_steps.append([])
                    room = step_size
                piece, finishes = finishes[:room], finishes[room:]
                keys = np.array([block[finish] for finish in piece])
                self._inner_steps[-1].append((changes, np.array(piece, FINISH), keys))
                room -= len(piece)
        self.n_trees = len(self._outer) * len(inner)
        self.n_behaviours = len(self._outer) * sum(map(len, inner.values()))
        self.n_steps = len(self._outer) * len(self._inner_steps)

    def _keys_varying(self, varies: list[bool]) -> Iterator[Key]:
        pairs = zip(self._sizes, varies, strict=True)
        return itertools.product(*(range(size if free else 1) for size, free in pairs))

    def steps(self) -> Iterator[np.ndarray]:
        """Yield the mean objectives of each step, once it is done."""
        checkpoint = self._evaluator.checkpoint
        for index in range(self.n_steps):
            name = f"step {index} of {self.n_steps}"
            if name in checkpoint.known:
                keys, objectives, means = map(np.array, checkpoint.known[name])
                if len(keys):
                    self._merge(keys, objectives)
            else:
                keys, objectives = self._derive(index) if self._by_tree else self._fit(index)
                sound = objectives[~np.isnan(objectives[:, 0])]
                means = sound.mean(axis=0) if len(sound) else objectives[0]
                entered = self._merge(keys, objectives)
                log = [keys[entered].tolist(), objectives[entered].tolist(), means.tolist()]
                checkpoint.record({name: log})
            yield means

    def _derive(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        # Every outer choice comes up early, in case the time runs out.
        inner, outer = divmod(index, len(self._outer))
        (growth, length), outer_key = list(self._outer.items())[outer]
        batches = [
            _Batch(growth._replace(min_branch=m, holdout_fraction=h, seed=seed), finishes, keys)
            for (m, h, seed), finishes, keys in self._inner_steps[inner]
        ]
        measures, _ = self._evaluator.derive([batch[:2] for batch in batches])
        keys = outer_key + np.concatenate([batch.keys for batch in batches])
        return keys, self._evaluator.objectives(measures, length)

    def _fit(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        numbers = range(self.n_behaviours)[index * _FITS_PER_STEP :][:_FITS_PER_STEP]
        keys = np.column_stack(np.unravel_index(numbers, self._sizes))
        params = [self._space.params(key) for key in map(tuple, keys.tolist())]
        results = self._evaluator.results(params, log=self.n_behaviours <= N_BEST_KEPT)
        lengths = [self._evaluator.length(each) for each in params]
        return keys, self._evaluator.objectives(np.array([r.measures for r in results]), lengths)

    def _merge(self, keys: np.ndarray, objectives: np.ndarray) -> np.ndarray:
        """Keep what deserves it; return which of the newcomers do."""
        n_old = len(self._keys)
        keys = np.concatenate([self._keys, keys])
        objectives = np.concatenate([self.objectives, objectives])
        losses = np.nan_to_num(objectives[:, 0], nan=np.inf)
        bar = np.partition(losses, min(N_BEST_KEPT, len(losses)) - 1)[:N_BEST_KEPT].max()
        near = np.flatnonzero(losses <= bar)
        best = near[np.lexsort((objectives[near, 1], losses[near]))[:N_BEST_KEPT]]
        fronts = [pareto.front(objectives[:, list(columns)]) for columns in self._front_columns]
        kept = np.unique(np.concatenate([best, *fronts]))
        self._keys, self.objectives = keys[kept], objectives[kept]
        return kept[kept >= n_old] - n_old
