"""Scoring scorecards on folds. Those that differ only in size share one run of selection."""

import functools
from collections.abc import Hashable
from typing import Any

import numpy as np

from ..._cards.design import read_design
from ..._cards.lesson import Lesson, make_lesson
from ..._cards.selection import Selection
from ..._design.parameters import as_key
from ..._estimators.cards import best_card, is_taught
from ..._induction.plan import Stops
from ..._model.card_predictor import CardPredictor
from .evaluation import Evaluator, Result, grouped
from .jobs import FitJob, Outcome
from .objectives import BRIER
from .workload import Workload, measures_of

_SIZES = ("max_rules", "rule_penalty")


def _run_of(params: dict[str, Any]) -> Hashable:
    return as_key({name: value for name, value in params.items() if name not in _SIZES})


class CardWorkload(Workload):
    def _run_alike(self, jobs: list[Any], deadline: float | None) -> list[Outcome]:
        if not self.template.is_stock:
            return super()._run_alike(jobs, deadline)
        return self._each(jobs, deadline, functools.partial(self._measure, {}))

    @property
    def n_given_rules(self) -> int:
        """The most that the skeleton needs in any fold."""
        if not (params := self.template.own_params)["skeleton"]:
            return 0
        folds = (
            self.folds.encoded(at, self.template.preparation({}))[0]
            for at in range(len(self.folds.all))
        )
        return max(
            len(Selection(make_lesson(x, None), read_design(params, x, False)).first.rules)
            for x in folds
        )

    def _lesson(self, job: FitJob, encoded: Any) -> Lesson:
        def make() -> tuple[Lesson, int]:
            has_teacher = is_taught(job.preparation.params, encoded)
            taught = self.folds.taught(job.fold, job.preparation, encoded) if has_teacher else None
            return (lesson := make_lesson(encoded, taught)), lesson.nbytes

        return self.cache.find(("lesson", job.fold, job.preparation.key), make)

    def _measure(self, last: dict[Hashable, Selection], job: FitJob) -> list[float]:
        """``last`` holds the run of the job before, which no other thread has."""
        (encoded, test), params = (
            self.folds.encoded(job.fold, job.preparation),
            self.template.own_params | job.params,
        )
        if (key := _run_of(job.params)) not in last:
            last.clear()
            last[key] = Selection(
                self._lesson(job, encoded), read_design(params, encoded, warn=False)
            )
        predictor = CardPredictor(encoded.target, card := best_card(last[key], params))
        scores = self._scores(job, encoded, answers := predictor.answers(test.X), card)
        measures = measures_of(scores, predictor, 0, encoded.features["cost"])
        if encoded.target.decides:
            is_true = self._truth(job.fold)[0][:, None] == encoded.classes
            errors = np.sum((answers - is_true) ** 2, axis=1) + ~is_true.any(axis=1)
            measures[BRIER] = float(np.average(errors, weights=test.weights))
        return measures


class CardEvaluator(Evaluator):
    def _score(self, candidates: list[dict[str, Any]]) -> list[Result]:
        preparations = [self.preparation(params) for params in candidates]
        by_run = grouped(list(map(_run_of, candidates)))
        order = [by_run[at] for at in grouped([preparations[place].key for place in by_run])]
        jobs = [FitJob(-1, preparations[place], candidates[place], Stops()) for place in order]
        by_place = dict(zip(order, self._as_results(*self._gather(jobs)), strict=True))
        return [by_place[place] for place in range(len(candidates))]
