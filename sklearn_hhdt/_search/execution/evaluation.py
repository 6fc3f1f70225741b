"""From candidates to their measures on every fold, scoring each distinct plan once."""

import itertools
import json
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ..._design.components import DEFAULTS, as_criterion
from ..._design.growers import refuse_unsupported
from ..._design.parameters import PREPARING_PARAMETERS, is_default, to_plan
from ..._induction.equivalence import essential_growth
from ..._induction.plan import Finish, Growth, Plan, Stops, as_records, loosest
from ..._kernels.predict import EXPLORE
from ..._model.losses import LOSSES
from ..._storage.checkpoint import Checkpoint, padded
from ..._storage.fingerprint import fingerprint
from ..data.template import Preparation
from .jobs import Failure, FitJob, Outcome, TreeJob
from .objectives import Means
from .workers import RunJobs
from .workload import Workload

_SHAPING = frozenset(PREPARING_PARAMETERS)


class Result(NamedTuple):
    measures: np.ndarray  # (n_folds, n_measures)
    error: str  # of the first fold that failed


class Batch(NamedTuple):
    """Finishes of one grown tree."""

    preparation: Preparation
    growth: Growth
    finishes: np.ndarray


class Evaluator:
    def __init__(
        self, workload: Workload, run: RunJobs, checkpoint: Checkpoint, raises: bool
    ) -> None:
        self.workload, self.checkpoint = workload, checkpoint
        self.deadline: float | None = None  # by the clock that every worker has
        self.first_error: Exception | None = None
        self._run, self._raises = run, raises
        own = workload.template.own_params.items()
        self._own = {name: x for name, x in own if name in DEFAULTS and not is_default(name, x)}
        self._by_plan: dict[tuple[Hashable, Plan], Result] = {}
        self._preparations: dict[Hashable, Preparation] = {}
        self._numbers: dict[Hashable, int] = {}
        self._folds = list(range(len(workload.folds.all)))
        self.means = Means([fold.dataset for fold in workload.folds.all])

    def plan(self, params: dict[str, Any]) -> Plan:
        growth, finish = to_plan(self._own, params)
        if not self.workload.predicts_gaps and finish.answering.missing_predict != EXPLORE:
            finish = finish._replace(answering=finish.answering._replace(missing_predict=EXPLORE))
        return Plan(essential_growth(growth, self.workload.traits), finish)

    def preparation(self, params: dict[str, Any]) -> Preparation:
        # The space keeps its values alive, so their identities name them.
        key = tuple([(name, id(params[name])) for name in _SHAPING.intersection(params)])
        if key not in self._preparations:
            preparation = self.workload.template.preparation(params)
            # A number is far quicker to look up, job after job, than the parameters.
            number = self._numbers.setdefault(preparation.key, len(self._numbers))
            self._preparations[key] = preparation._replace(key=number)
        return self._preparations[key]

    def full_params(self, params: dict[str, Any]) -> dict[str, Any]:
        return self.workload.template.full_params(params)

    def length(self, params: dict[str, Any]) -> int:
        return as_criterion(params["criterion"]).length if "criterion" in params else 0

    def results(self, candidates: list[dict[str, Any]], log: bool = True) -> list[Result]:
        """Score candidates, or find them in the checkpoint."""
        if not (log and self.checkpoint.is_on):
            return self._score(candidates)
        names = [json.dumps(params, default=_as_text, sort_keys=True) for params in candidates]
        known = self.checkpoint.known
        for name, params in zip(names, candidates, strict=True):
            if name in self.checkpoint.older and self._has_changed(params):
                known.pop(name, None)
        fresh = {name: p for name, p in zip(names, candidates, strict=True) if name not in known}
        scored = dict(zip(fresh, self._score(list(fresh.values())), strict=True))
        self.checkpoint.record({name: [r.measures.tolist(), r.error] for name, r in scored.items()})
        return [
            scored.get(name)
            or Result(padded(known[name][0], self.workload.n_measures), known[name][1])
            for name in names
        ]

    def _has_changed(self, params: dict[str, Any]) -> bool:
        """Whether releases up to 0.3 fitted this design otherwise, so that its score is stale."""
        design, datasets = self.workload.template.own_params | params, self.workload.datasets
        if design["teacher"] == "auto":
            return True
        is_weighted = any(each.weights is not None for each in datasets)
        is_other = is_weighted or design["loss"] == "poisson" or design["leaf_penalty"] == "auto"
        return design["loss"] in LOSSES and (is_other or design["teacher"] is not None)

    def _score(self, candidates: list[dict[str, Any]]) -> list[Result]:
        refusals = list(map(self._refusal, candidates))
        scored = iter(
            self._score_sound([x for x, no in zip(candidates, refusals, strict=True) if not no])
        )
        return [refusal or next(scored) for refusal in refusals]

    def _refusal(self, params: dict[str, Any]) -> Result | None:
        try:
            refuse_unsupported(self._own | params, self.workload.has_groups)
        except ValueError as error:
            if self._raises:
                raise
            measures = np.full((len(self._folds), self.workload.n_measures), np.nan)
            return Result(measures, Failure(error).text)
        return None

    def _score_sound(self, candidates: list[dict[str, Any]]) -> list[Result]:
        if not candidates:
            return []
        preparations = [self.preparation(params) for params in candidates]
        plans = [self.plan(params) for params in candidates]
        stops = loosest(*{plan.finish.stops for plan in plans})
        in_bulk = list(map(self.workload.suits_bulk, plans))
        order = [at for at in grouped([each.key for each in preparations]) if not in_bulk[at]]
        jobs = [FitJob(-1, preparations[place], candidates[place], stops) for place in order]
        alone = dict(zip(order, self._as_results(*self._gather(jobs)), strict=True))
        pairs = list(zip(preparations, plans, strict=True))
        self._score_in_bulk(list(itertools.compress(pairs, in_bulk)), stops)
        return [alone.get(at) or self._by_plan[s.key, plan] for at, (s, plan) in enumerate(pairs)]

    def _score_in_bulk(self, pairs: list[tuple[Preparation, Plan]], stops: Stops) -> None:
        groups: dict[Hashable, tuple[Preparation, dict[Growth, set[Finish]]]] = {}
        for preparation, plan in pairs:
            if (preparation.key, plan) not in self._by_plan:
                by_growth = groups.setdefault(preparation.key, (preparation, {}))[1]
                by_growth.setdefault(plan.growth, set()).add(plan.finish)
        batches, fresh = [], []
        for preparation, by_growth in groups.values():
            for growth, alike in by_growth.items():
                finishes = sorted(alike)
                batches.append(Batch(preparation, growth, as_records(finishes)))
                fresh += [(preparation.key, Plan(growth, finish)) for finish in finishes]
        results = self._as_results(*self.derive(batches, stops))
        self._by_plan.update(zip(fresh, results, strict=True))

    def derive(self, batches: list[Batch], stops: Stops) -> tuple[np.ndarray, dict[int, str]]:
        """The measures of all finishes of all batches, by fold; and the errors, by finish."""
        jobs = [TreeJob(-1, b.preparation, b.growth, stops, b.finishes) for b in batches]
        return self._gather(jobs)

    def _gather(self, jobs: list[Any]) -> tuple[np.ndarray, dict[int, str]]:
        """Do each job on every fold."""
        folds = self._folds
        if not jobs:
            return np.empty((0, len(folds), self.workload.n_measures)), {}
        # The next pass starts with the folds that this one leaves in the cache.
        self._folds = folds[::-1]
        on_folds = [type(job)(fold, *job[1:]) for fold in folds for job in jobs]
        done: list[Outcome] = self._run(on_folds, self.deadline)
        by_fold = {fold: done[at * len(jobs) :][: len(jobs)] for at, fold in enumerate(folds)}
        outcomes = [outcome for fold in sorted(folds) for outcome in by_fold[fold]]
        measures = np.concatenate([outcome.measures for outcome in outcomes])
        measures = measures.reshape(len(folds), -1, self.workload.n_measures)
        errors: dict[int, str] = {}
        start = 0
        for outcome in outcomes:
            for line, failure in outcome.failures.items():
                if self._raises:
                    raise failure.error
                self.first_error = self.first_error or failure.error
                errors.setdefault((start + line) % measures.shape[1], failure.text)
            start += len(outcome.measures)
        return np.ascontiguousarray(measures.swapaxes(0, 1)), errors

    @staticmethod
    def _as_results(measures: np.ndarray, errors: dict[int, str]) -> list[Result]:
        return [Result(each, errors.get(line, "")) for line, each in enumerate(measures)]


def _as_text(value: Any) -> str:
    return fingerprint(value) if hasattr(value, "get_params") else repr(value)


def grouped(keys: list[Hashable]) -> list[int]:
    """The places of some keys, with those of equal keys together."""
    firsts = {key: place for place, key in reversed(list(enumerate(keys)))}
    return sorted(range(len(keys)), key=lambda place: firsts[keys[place]])
