"""From candidates to their measures on every fold, scoring each distinct behaviour once."""

import json
from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._classifiers.parameters import as_criterion, to_design
from .._evolution.loop import Species
from .._evolution.ranking import leveled
from .._induction.design import EXPLORE, FINISH, Design, Finish, Growth, essential_growth
from .checkpoint import Checkpoint
from .workers import RunJobs
from .workload import FitJob, Outcome, TreeJob, Workload

OBJECTIVES = ("score", "n_nodes", "cost", "length")


class Space(Protocol):
    """The candidates of a search. A key names one; None stands for an invalid genome."""

    species: Species
    founders: np.ndarray  # genomes for the first generation
    baseline: Hashable  # the estimator's own design
    varies_input: bool  # candidates differ in how rows are weighted or encoded

    def drop_idle(self, idle: Collection[str]) -> None: ...

    def decode(self, genomes: np.ndarray) -> Sequence[Hashable]: ...

    def params(self, key: Any) -> dict[str, Any]: ...


class Result(NamedTuple):
    measures: np.ndarray  # (n_folds, 3)
    error: str  # of the first fold that failed


class Evaluator:
    def __init__(
        self, workload: Workload, run: RunJobs, checkpoint: Checkpoint, raises: bool
    ) -> None:
        self.workload, self.checkpoint = workload, checkpoint
        self.own_params = workload.template.classifier._tree_params()
        self.first_error: Exception | None = None
        self._run, self._raises = run, raises
        self._by_behaviour: dict[Design, Result] = {}
        tasks = np.array([fold.task for fold in workload.folds])
        self._task_starts = np.flatnonzero(np.diff(tasks, prepend=-1))
        self._task_sizes = np.bincount(tasks)

    def behaviour(self, params: dict[str, Any]) -> Design:
        growth, finish = to_design(self.own_params | params)
        if not self.workload.predicts_gaps:
            finish = Finish(*finish[:-1], EXPLORE)
        return Design(essential_growth(growth, self.workload.traits), finish)

    def length(self, params: dict[str, Any]) -> int:
        return as_criterion(params["criterion"]).length

    def results(self, candidates: list[dict[str, Any]], log: bool = True) -> list[Result]:
        """Score candidates, or find them in the checkpoint."""
        if not (log and self.checkpoint.is_on):
            return self._score(candidates)
        names = [json.dumps(params, default=repr, sort_keys=True) for params in candidates]
        known = self.checkpoint.known
        fresh = {name: p for name, p in zip(names, candidates, strict=True) if name not in known}
        scored = dict(zip(fresh, self._score(list(fresh.values())), strict=True))
        self.checkpoint.record({name: [r.measures.tolist(), r.error] for name, r in scored.items()})
        return [
            scored.get(name) or Result(np.array(known[name][0]), known[name][1]) for name in names
        ]

    def _score(self, candidates: list[dict[str, Any]]) -> list[Result]:
        n_folds = len(self.workload.folds)
        if not self.workload.shares_trees:
            jobs = [FitJob(fold, params) for fold in range(n_folds) for params in candidates]
            return self._as_results(*self._gather(jobs))
        designs = [self.behaviour(params) for params in candidates]
        groups: dict[Growth, dict[Finish, None]] = {}
        for design in designs:
            if design not in self._by_behaviour:
                groups.setdefault(design.growth, {})[design.finish] = None
        # Sorted, neighbours share a stop rule or a pruned tree.
        batches = [(growth, sorted(finishes)) for growth, finishes in groups.items()]
        fresh = [Design(growth, finish) for growth, finishes in batches for finish in finishes]
        scored = self.derive([(growth, np.array(each, FINISH)) for growth, each in batches])
        self._by_behaviour.update(zip(fresh, self._as_results(*scored), strict=True))
        return [self._by_behaviour[design] for design in designs]

    def derive(self, batches: list[tuple[Growth, np.ndarray]]) -> tuple[np.ndarray, dict[int, str]]:
        """The measures of all finishes of all batches, by fold; and the errors, by finish."""
        folds = range(len(self.workload.folds))
        return self._gather([TreeJob(fold, *batch) for fold in folds for batch in batches])

    def _gather(self, jobs: list[Any]) -> tuple[np.ndarray, dict[int, str]]:
        n_folds = len(self.workload.folds)
        if not jobs:
            return np.empty((0, n_folds, 3)), {}
        outcomes: list[Outcome] = self._run(jobs)
        measures = np.concatenate([outcome.measures for outcome in outcomes]).reshape(
            n_folds, -1, 3
        )
        errors: dict[int, str] = {}
        start = 0
        for outcome in outcomes:
            for line, error in outcome.errors.items():
                if self._raises:
                    raise error
                self.first_error = self.first_error or error
                text = f"{type(error).__name__}: {error}"
                errors.setdefault((start + line) % measures.shape[1], text)
            start += len(outcome.measures)
        return np.ascontiguousarray(measures.swapaxes(0, 1)), errors

    @staticmethod
    def _as_results(measures: np.ndarray, errors: dict[int, str]) -> list[Result]:
        return [Result(each, errors.get(line, "")) for line, each in enumerate(measures)]

    def by_task(self, measures: np.ndarray) -> np.ndarray:
        """Average the second axis, of folds, within each dataset."""
        totals = np.add.reduceat(measures, self._task_starts, axis=1)
        return totals / self._task_sizes[:, None]

    def objectives(self, measures: np.ndarray, lengths: Any) -> np.ndarray:
        """All of OBJECTIVES, to be minimised. Datasets count equally."""
        means = self.by_task(measures).mean(axis=1)
        result = np.column_stack(
            [leveled(means * [-1, 1, 1]), np.broadcast_to(lengths, len(means))]
        )
        result[~np.isfinite(means[:, 0])] = np.nan
        return result
