"""The scoring of candidates on folds. This is what workers hold."""

import functools
import itertools
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ..._compat.libraries import take_rows
from ..._data.encoding import Encoded, costs_of_columns
from ..._design.parameters import to_plan
from ..._induction.data.table import Table, Traits, find_traits
from ..._induction.designing import Designer
from ..._induction.induce import fitted_tree
from ..._induction.plan import AUTO_PENALTY, Plan
from ..._induction.workspace import new_results
from ..._model.predictor import Predictor
from ..data.cache import Cache
from ..data.dataset import Dataset, Split, naming
from ..data.folds import Folds
from ..data.template import Template
from ..scoring.metrics import find_metric, score_amounts, score_decisions, score_results
from ..scoring.scorers import apply_scorer, metric_of, score_answers
from .jobs import Failure, FitJob, Outcome, OutOfTime, TreeJob, failed
from .objectives import BRIER, MEASURES, OBJECTIVES
from .shared_trees import SharedTrees


class Workload:
    def __init__(
        self,
        template: Template,
        datasets: list[Dataset],
        splits: list[list[Split]],
        scorings: list[Any],
        varies_input: bool,
        max_cache_bytes: int,
    ) -> None:
        self.template, self.datasets, self.scorings = template, datasets, scorings
        self.n_measures = len(MEASURES) + len(scorings) - 1
        self.n_objectives = len(OBJECTIVES) + len(scorings) - 1
        self.cache = Cache(max_cache_bytes)
        self.folds = Folds(template, datasets, splits, self.cache)
        self.trees, self.n_cells = SharedTrees(self.cache), 0
        traits, has_test_gaps, is_complete = [], False, [True] * len(datasets)
        # Backwards, so that the folds that are needed first are the ones left in the cache.
        for index, fold in reversed(list(enumerate(self.folds.all))):
            with naming(datasets[fold.dataset].name):
                encoded, test = self.folds.encoded(index, template.preparation({}))
                if not test.weights.any():
                    raise ValueError("sample_weight is zero for all the test rows of a fold of cv.")
            self.n_cells += encoded.table.X.size
            self.column_costs = encoded.features["cost"]
            gaps = np.isnan(encoded.table.X).any(axis=0)
            n_values = encoded.features["n_values"]
            traits.append(find_traits(n_values, gaps, len(encoded.class_places)))
            has_test_gaps |= bool(np.isnan(test.X).any())
            is_complete[fold.dataset] &= _is_complete(datasets[fold.dataset], encoded, test)
        self.traits = Traits(*map(any, zip(*traits, strict=True)))
        self.has_groups = self.traits.has_multiway
        self.predicts_gaps = self.traits.has_gaps or has_test_gaps
        if not template.is_stock or varies_input:  # then nothing is known not to matter
            self.traits, self.predicts_gaps = Traits(*[True] * len(self.traits)), True
        self._metrics = [
            [find_metric(scoring, each, is_whole) for scoring in scorings]
            for each, is_whole in zip(datasets, is_complete, strict=True)
        ]
        self._parts = [metric_of(scoring, datasets[0].target) for scoring in scorings]
        is_tree = template.is_stock and not template.is_card
        self._has_metrics = is_tree and all(map(all, self._metrics))
        self.scores_in_bulk = self._has_metrics and datasets[0].target.decides  # every plan

    def suits_bulk(self, plan: Plan) -> bool:
        """Whether the kernels can score it alone. Formulas and automatic sizes need Python."""
        is_sized = plan.finish.pruning.leaf_penalty != AUTO_PENALTY
        return self.scores_in_bulk or (
            self._has_metrics and is_sized and not plan.growth.leaf_terms
        )

    @property
    def idle_parameters(self) -> list[str]:
        """Those that this data cannot judge."""
        applies = {
            "binary_splits": self.traits.has_multiway or self.traits.has_nominal_gaps,
            "missing_split": self.traits.has_gaps,
            "missing_distribute": self.traits.has_gaps,
            "missing_predict": self.predicts_gaps,
        }
        return [name for name in applies if not applies[name]]

    def run(self, jobs: list[Any], deadline: float | None = None) -> list[Outcome]:
        """Do jobs of one kind. Those of one fold and preparation should stand together."""
        outcomes: list[Outcome] = []
        try:
            for _, group in itertools.groupby(jobs, lambda job: (job.fold, job.preparation.key)):
                outcomes += self._run_alike(list(group), deadline)
        except CancelledError:
            raise OutOfTime from None
        return outcomes

    def _run_alike(self, jobs: list[Any], deadline: float | None) -> list[Outcome]:
        fold, preparation = jobs[0].fold, jobs[0].preparation
        in_bulk = isinstance(jobs[0], TreeJob)
        if not self.template.is_stock:
            return self._each(jobs, deadline, self._fit_alone)
        self.trees.check_time(deadline)
        try:
            encoded, test = self.folds.encoded(fold, preparation)
            training = self.folds.training(fold, preparation, encoded)
        except ValueError as error:  # such as a teacher's
            sizes = (len(job.finishes) if in_bulk else 1 for job in jobs)
            return [failed(size, self.n_measures, error) for size in sizes]
        with self.trees.designer(jobs[0], training, deadline) as designer:
            if in_bulk:
                return self._score_in_bulk(jobs, designer, encoded, test)
            derive = functools.partial(self._derive, designer, encoded, test, {})
            return self._each(jobs, deadline, derive)

    def _score_in_bulk(
        self, jobs: list[TreeJob], designer: Designer, encoded: Encoded, test: Table
    ) -> list[Outcome]:
        dataset, decides = self.folds.all[jobs[0].fold].dataset, encoded.target.decides
        classes = self.datasets[dataset].labels.classes
        metrics = list(filter(None, self._metrics[dataset]))
        bounds = np.cumsum([0, *(len(job.finishes) for job in jobs)]).tolist()
        test_classes = (len(classes), classes.searchsorted(encoded.classes)) if decides else None
        designer.engine.results = new_results(bounds[-1], designer.data, test_classes)
        designer.engine.results.usage["keeps_groups"] = any(each.needs_groups for each in metrics)
        pairs = zip(jobs, bounds, strict=False)
        errors = [self.trees.derive(designer, job, test, start) for job, start in pairs]
        results, lines = designer.engine.results, designer.engine.results.lines
        del designer.engine.results  # the cache does not count them
        if decides:
            actual = np.bincount(test.y, test.weights, len(classes))
            scores = [score_results(each, results, actual, encoded.costs) for each in metrics]
            brier = lines["squared_error"] / actual.sum()
        else:
            scores = [score_amounts(each, results, test) for each in metrics]
            brier = np.full(len(lines), np.nan)
        sizes = (lines[name] for name in MEASURES[1:BRIER])
        measures = np.column_stack([scores[0], *sizes, brier, lines["column_cost"], *scores[1:]])
        outcomes = []
        for start, stop, by_line in zip(bounds, bounds[1:], errors, strict=False):
            for line in by_line:
                measures[start + line] = np.nan
            failures = {line: Failure(error) for line, error in by_line.items()}
            outcomes.append(Outcome(measures[start:stop], failures))
        return outcomes

    def _each(
        self, jobs: list[FitJob], deadline: float | None, measure: Callable[[FitJob], list[float]]
    ) -> list[Outcome]:
        outcomes = []
        for job in jobs:
            self.trees.check_time(deadline)
            try:
                outcomes.append(Outcome(np.array([measure(job)]), {}))
            except CancelledError:
                raise
            except Exception as error:
                outcomes.append(failed(1, self.n_measures, error))
        return outcomes

    def _fit_alone(self, job: FitJob) -> list[float]:
        model = self.fit(job.fold, job.params)
        scores = [self.score(job.fold, model, each) for each in self.scorings]
        prices = costs_of_columns(model.column_costs, model._schema)
        return measures_of(scores, model._predictor, getattr(model, "_cost", 0), prices)

    def _derive(
        self, designer: Designer, encoded: Encoded, test: Table, known: dict[Any, Any], job: FitJob
    ) -> list[float]:
        """From a shared tree. Many penalties leave the same formulas, which are then ``known``."""
        plan = to_plan(self.template.own_params, job.params)
        cost, needs_estimator = self.trees.finish(designer, job, plan), not all(self._parts)

        def scored() -> tuple[list[float], Predictor]:
            tree = fitted_tree(designer, plan, counts_rows=needs_estimator)
            predictor = Predictor(encoded.target, tree, plan.finish.answering.missing_predict)
            return self._scores(job, encoded, predictor.answers(test.X), tree, cost), predictor

        if needs_estimator or not plan.growth.leaf_terms:
            return measures_of(*scored(), cost, encoded.features["cost"])
        arena, order = designer.engine.finished()
        key = plan.growth, plan.finish.answering, arena.summaries["line"][order].tobytes()
        scores, predictor = known[key] = known.get(key) or scored()
        return measures_of(scores, predictor, cost, encoded.features["cost"])

    def _scores(
        self, job: FitJob, encoded: Encoded, answers: np.ndarray, *fitted: Any
    ) -> list[float]:
        """Only a scorer that is no plain metric gets an estimator, which adopts what was fitted."""
        dataset, target = self.folds.all[job.fold].dataset, encoded.target
        if all(each and each.counts_labels for each in self._metrics[dataset]):
            # scikit-learn's checks of the labels would take a fifth of a search over cards.
            classes = self.datasets[dataset].labels.classes
            test = self.folds.encoded(job.fold, job.preparation)[1]
            decided = classes.searchsorted(target.predict(answers))
            metrics = filter(None, self._metrics[dataset])
            return [score_decisions(each, decided, test, len(classes)) for each in metrics]
        if all(self._parts):
            truth = self._truth(job.fold)
            return [score_answers(x, target, answers, *truth) for x in self._parts if x]
        model = self._unfitted(job.fold, job.params)
        model._adopt_fit(encoded, *fitted)
        return [self.score(job.fold, model, each) for each in self.scorings]

    def _truth(self, fold: int) -> tuple[np.ndarray, np.ndarray | None]:
        """The test rows' ``y`` and weights."""
        dataset, rows = self.folds.dataset(fold), self.folds.all[fold].test
        weights = None if dataset.test_weights is None else dataset.test_weights[rows]
        return dataset.labels.classes[dataset.labels.codes[rows]], weights

    def _unfitted(self, fold: int, params: dict[str, Any]) -> Any:
        changes = self.folds.for_fold(fold, self.template.own_params | params)
        return clone(self.template.tree).set_params(**params | changes)

    def fit(self, fold: int, params: dict[str, Any]) -> Any:
        """A classifier that has shared no work with the others."""
        parts = self.folds.parts(fold)
        extra = {} if parts.weights is None else {"sample_weight": parts.weights}
        return self._unfitted(fold, params).fit(parts.X, parts.y, **extra)

    def score(self, fold: int, classifier: Any, scoring: Any) -> float:
        dataset, rows = self.folds.dataset(fold), self.folds.all[fold].test
        parts = self.folds.parts(fold)
        model, X = classifier, parts.X_test
        if self.template.has_transformers and not isinstance(scoring, str):
            # A user's scorer may look into the pipeline.
            name = self.template.prefix.removesuffix("__").rpartition("__")[2]
            model, X = Pipeline([*parts.steps, (name, classifier)]), take_rows(dataset.X, rows)
        return apply_scorer(scoring, model, X, *self._truth(fold))


def _is_complete(dataset: Dataset, encoded: Encoded, test: Table) -> bool:
    if not dataset.target.decides:
        return len(test.amounts) > 0 and 1e-100 < np.ptp(test.amounts[test.weights > 0]) < 1e100
    n_tested = np.count_nonzero(np.bincount(test.y, test.weights))
    return len(encoded.classes) == n_tested == len(dataset.labels.classes)


def measures_of(
    scores: list[float], model: Predictor, cost: int, prices: np.ndarray
) -> list[float]:
    n_nodes, n_leaves, n_terms = model.sizes
    price = prices[model.features].sum()
    return [scores[0], n_nodes, cost, n_leaves, n_terms, np.nan, price, *scores[1:]]
