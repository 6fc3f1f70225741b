"""Scoring every design of a space, each distinct plan once."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._design.components import options_of
from .._design.parameters import fields_set_by
from .._evolution import pareto
from .._induction.plan import Finish, Growth, as_records, loosest
from .._storage.checkpoint import padded
from .execution.evaluation import Batch, Evaluator
from .spaces.design_space import DesignSpace, Key

N_BEST_KEPT = 1000

# A step is what an interruption loses, so it is smaller on larger data.
_CELLS_PER_STEP = 4e7
_STEP_LIMITS = (64, 20_000)
_FITS_PER_STEP = 64
# The fields of a growth that stop rules and pruners set.
_INNER_GROWTH = ("min_branch", "holdout_fraction", "holdout_seed")


def _decides_growth_alone(design: dict[str, Any]) -> bool:
    """Whether an axis changes the grown tree, and nothing that the inner axes do."""
    outer = set(Growth._fields) - set(_INNER_GROWTH)
    return all(name != "random_state" and fields_set_by(name) <= outer for name in design)


def _can_be_crossed(space: DesignSpace, own: dict[str, Any]) -> bool:
    """Whether the outer and the inner axes act apart from each other."""
    designs = [each for axis in space.axes if len(axis.designs) > 1 for each in axis.designs]
    varied = {name for each in designs for name in each}
    chosen = [options_of(n)[x] for each in designs for n, x in each.items() if options_of(n)]
    is_taught = "teacher" in varied or (own | space.params(space.baseline))["teacher"] is not None
    return not (
        "cost_matrix" in varied  # it decides how early growth may stop
        or "growth" in varied
        or (own | space.params(space.baseline))["growth"] == "evolved"
        or any(option.overrides for option in chosen)
        or (is_taught and varied & {"random_state", "loss"})
    )


class Enumeration:
    """Walks through a space in steps, keeping the Pareto front and the best by score."""

    def __init__(self, space: DesignSpace, evaluator: Evaluator, columns: list[int]) -> None:
        self._space, self._evaluator = space, evaluator
        self._front_columns = {tuple(columns), (0, 1)}
        self._keys = np.empty((0, len(space.axes)), np.intp)
        self.objectives = np.empty((0, evaluator.workload.n_objectives))
        self._sizes = [len(axis.designs) for axis in space.axes]
        self.n_plans = self.n_trees = math.prod(self._sizes)
        self._by_tree = evaluator.workload.scores_in_bulk and self.n_plans > N_BEST_KEPT
        self._by_tree &= _can_be_crossed(space, evaluator.workload.template.own_params)
        self.n_steps = math.ceil(self.n_plans / _FITS_PER_STEP)
        if self._by_tree:
            self._plan()

    @property
    def kept(self) -> list[Key]:
        return sorted(map(tuple, self._keys.tolist()))

    def _plan(self) -> None:
        """Split the space into outer growth choices and inner blocks, without repeats in either."""
        space, evaluator = self._space, self._evaluator
        is_outer = [_decides_growth_alone(axis.designs[0]) for axis in space.axes]
        outer: dict[Any, Any] = {}
        for key in self._keys_varying(is_outer):
            params = space.params(key)
            preparation, growth = evaluator.preparation(params), evaluator.plan(params).growth
            length = evaluator.length(params)
            identity = preparation.key, growth, length
            outer.setdefault(identity, (preparation, growth, length, np.array(key)))
        self._outer = list(outer.values())

        inner: dict[Any, dict[Finish, Key]] = {}
        for key in self._keys_varying([not each for each in is_outer]):
            growth, finish = evaluator.plan(space.params(key))
            changes = tuple((field, getattr(growth, field)) for field in _INNER_GROWTH)
            inner.setdefault(changes, {}).setdefault(finish, key)
        self._stops = loosest(*{finish.stops for block in inner.values() for finish in block})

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
                self._inner_steps[-1].append((changes, as_records(piece), keys))
                room -= len(piece)
        self.n_trees = len(self._outer) * len(inner)
        self.n_plans = len(self._outer) * sum(map(len, inner.values()))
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
                    self._merge(keys, padded(objectives, self.objectives.shape[1]))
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
        (preparation, growth, length, outer_key) = self._outer[outer]
        step = self._inner_steps[inner]
        batches = [
            Batch(preparation, growth._replace(**dict(changes)), each) for changes, each, _ in step
        ]
        measures, _ = self._evaluator.derive(batches, self._stops)
        keys = outer_key + np.concatenate([keys for *_, keys in step])
        return keys, self._evaluator.means.objectives(measures, length)

    def _fit(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        numbers = range(self.n_plans)[index * _FITS_PER_STEP :][:_FITS_PER_STEP]
        keys = np.column_stack(np.unravel_index(numbers, self._sizes))
        params = [self._space.params(key) for key in map(tuple, keys.tolist())]
        results = self._evaluator.results(params, log=self.n_plans <= N_BEST_KEPT)
        lengths = [self._evaluator.length(each) for each in params]
        measures = np.array([result.measures for result in results])
        return keys, self._evaluator.means.objectives(measures, lengths)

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
