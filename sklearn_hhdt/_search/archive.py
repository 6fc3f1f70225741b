"""Everything that a search has scored, and the tables made from it."""

import time
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata

from .execution.evaluation import Evaluator, Result
from .execution.objectives import MEASURES, N_NODES, OBJECTIVES, SCORE
from .spaces.design_space import Space

INVALID = -1
_FIRST_SLICE = 16


class Archive:
    """A row for each distinct candidate, in the order of their first appearance."""

    def __init__(self, space: Space, evaluator: Evaluator) -> None:
        self._space, self._evaluator = space, evaluator
        self._rows: dict[Hashable, int] = {None: INVALID}
        self.params: list[dict[str, Any]] = []
        self.results: list[Result] = []
        self.by_dataset = evaluator.means.by_dataset
        self._seconds_each: float | None = None
        self._early: dict[Hashable, Result] = {}
        # The last line stays NaN, so that INVALID indexes a failure.
        self._objectives = np.full((256, evaluator.workload.n_objectives), np.nan)

    @property
    def objectives(self) -> np.ndarray:
        return self._objectives[: len(self.params)]

    @property
    def measures(self) -> np.ndarray:
        """By row and fold."""
        return np.array([result.measures for result in self.results])

    def add(self, keys: Sequence[Hashable]) -> tuple[np.ndarray, np.ndarray]:
        """Score those that are new; return the row and the objectives of each."""
        fresh = [key for key in dict.fromkeys(keys) if key not in self._rows]
        while fresh:
            started, count = time.monotonic(), self._slice_size(len(fresh))
            self._append(fresh[:count])
            if count > 1:  # the lone first candidate also pays for preparing the folds
                self._seconds_each = (time.monotonic() - started) / count
            fresh = fresh[count:]
        rows = np.array([self._rows[key] for key in keys], np.intp)
        return rows, self._objectives[rows]

    def score_early(self, key: Hashable) -> None:
        """Score a candidate now, but give it a row only when it is added."""
        self._early[key] = self._evaluator.results([self._space.params(key)])[0]

    def _slice_size(self, n_fresh: int) -> int:
        """The deadline loses the slice that is under way, so slices shrink as it nears."""
        if (deadline := self._evaluator.deadline) is None:
            return n_fresh
        affordable = (deadline - time.time()) / 2 / (self._seconds_each or np.inf)
        return int(min(n_fresh, max(_FIRST_SLICE, min(affordable, 4 * len(self.params)))))

    def _append(self, keys: list[Hashable]) -> None:
        params = [self._space.params(key) for key in keys]
        fresh = [each for key, each in zip(keys, params, strict=True) if key not in self._early]
        scored = iter(self._evaluator.results(fresh))
        results = [self._early.get(key) or next(scored) for key in keys]
        start, stop = len(self.params), len(self.params) + len(keys)
        if stop >= len(self._objectives):
            room = np.full((stop, self._objectives.shape[1]), np.nan)
            self._objectives = np.concatenate([self._objectives, room])
        self._objectives[start:stop] = self._evaluator.means.objectives(
            np.array([result.measures for result in results]),
            [self._evaluator.length(each) for each in params],
        )
        self._rows.update(zip(keys, range(start, stop), strict=True))
        self.params += params
        self.results += results

    def table(self, is_general: bool, error_score: float, scores: list[str]) -> dict[str, Any]:
        """The ``cv_results_`` of a search."""
        evaluator = self._evaluator
        measures = self.measures
        # For each score: its place among the measures, and among the objectives.
        places = {
            name: (len(MEASURES) + at, len(OBJECTIVES) + at) for at, name in enumerate(scores[1:])
        }
        places = dict.fromkeys(("score", scores[0]), (SCORE, 0)) | places
        for measure, _ in places.values():
            measures[np.isnan(measures[:, :, N_NODES]), measure] = error_score
        splits = evaluator.means.by_dataset(measures) if is_general else measures
        params = [evaluator.full_params(each) for each in self.params]

        table: dict[str, Any] = {"params": params}
        for name in dict.fromkeys(name for each in params for name in each):
            table[f"param_{name}"] = _column([each.get(name) for each in params])
            table[f"param_{name}"].mask = [name not in each for each in params]
        for name, (measure, objective) in places.items():
            for index, column in enumerate(splits[:, :, measure].T):
                table[f"split{index}_test_{name}"] = column.copy()
            with np.errstate(invalid="ignore"):
                table[f"mean_test_{name}"] = splits[:, :, measure].mean(axis=1)
                table[f"std_test_{name}"] = splits[:, :, measure].std(axis=1)
            losses = np.nan_to_num(self.objectives[:, objective], nan=np.inf)
            table[f"rank_test_{name}"] = rankdata(losses, method="min").astype(np.int32)
        for name in ("n_nodes", "n_leaves", "n_terms", "cost", "column_cost"):
            table[f"mean_{name}"] = splits[:, :, MEASURES.index(name)].mean(axis=1)
        table["mean_n_rules"] = table["mean_n_terms"].copy()
        table["length"] = np.array([evaluator.length(each) for each in self.params])
        table["error"] = [result.error for result in self.results]
        return table


def _column(values: list[Any]) -> np.ndarray:
    is_numeric = set(map(type, values)) <= {bool, int, float}
    return np.ma.MaskedArray(np.array(values) if is_numeric else np.fromiter(values, object))
