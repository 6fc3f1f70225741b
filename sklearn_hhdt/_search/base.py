"""How both searches fit."""

import contextlib
import time
import warnings
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.callback import CallbackSupportMixin, with_callbacks
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning

from .._criteria import Criterion
from .._data.encoding import encode_sample
from .._data.inputs import read_sample
from .._evolution import pareto
from .._evolution.ranking import STRATEGIES
from .._meta import final_step, target_of, weight_kind_of
from .._storage.checkpoint import Checkpoint
from .data.counts import with_counts_dealt
from .data.dataset import Dataset, Split, is_collection, naming, read_dataset, read_datasets
from .data.splits import check_folds, make_splits
from .data.template import Template, make_template
from .execution.cards import CardEvaluator, CardWorkload
from .execution.evaluation import Evaluator
from .execution.logs import choose_seed, open_checkpoint
from .execution.objectives import SCORE
from .execution.progress import Progress, open_progress
from .execution.workers import open_workers
from .execution.workload import Workload
from .fitted import FittedSearch
from .run import Run
from .scoring.routing import ask_for_parts
from .scoring.scorers import ERROR_COST, counts_plain_errors
from .settings import Settings, check_settings
from .shapes import ESTIMATOR, JointEvaluator, JointSpace, own_part
from .spaces.design_space import Space


class BaseSearch(CallbackSupportMixin, FittedSearch):
    _strategies: ClassVar[tuple[str, ...]] = STRATEGIES
    _trees: ClassVar[tuple[type, ...]]  # the first is the default

    estimator: Any
    n_generations: int
    selection: str
    cv: Any
    error_score: Any
    n_jobs: int | None
    verbose: int
    max_time: float | None
    n_iter_no_change: int | None
    max_cache_bytes: int
    checkpoint: Any
    random_state: Any

    def _varies_input(self, template: Template) -> bool:
        return False

    def _space(self, workload: Workload, checkpoint: Checkpoint, settings: Settings) -> Space:
        raise NotImplementedError

    def _adapt(self, settings: Settings, space: Any, datasets: list[Dataset]) -> Settings:
        """Fill in the settings that depend on the space or the data."""
        return settings

    def _steady_winner(self, run: Run, winner: int) -> int:
        """The row for ``selection="auto"``, given that for ``"all"``."""
        raise NotImplementedError

    @classmethod
    def _published(cls) -> dict[str, Any]:
        return {
            "estimator": cls._trees[0](thresholds="j48"),
            "initialization": "random",
            "tolerances": {"score": 0.02, "n_nodes": 2},
            "selection": "last_generation",
            "scoring": "f1_weighted",
            "cv": 0.3,
        }

    def set_params(self, **params: Any) -> Self:
        """Set parameters. ``estimator__...`` works without an estimator too, on the default one."""
        is_nested = any(name.startswith("estimator__") for name in params)
        if is_nested and params.get("estimator", self.estimator) is None:
            params["estimator"] = self._trees[0]()
        return super().set_params(**params)

    @with_callbacks
    def fit(self, X: Any, y: Any = None, *, groups: Any = None, sample_weight: Any = None) -> Self:
        """Search, and fit the winner.

        Parameters
        ----------
        X : table of shape (n_samples, n_features), or list of datasets
            One table, in any form that the classifiers take. Or, without ``y``, a list of
            ``(X, y)`` pairs or of Bunches (``data``, ``target``, and perhaps ``name``,
            ``sample_weight`` and ``groups``), which count equally.
        y : array-like of shape (n_samples,), default=None
        groups : array-like of shape (n_samples,), default=None
            For the splitter. The default ``cv`` and a holdout keep each group on one side.
        sample_weight : array-like of shape (n_samples,), default=None
            For the classifier and the scorer.

        Returns
        -------
        self
        """
        started, settings = time.monotonic(), check_settings(self)
        deadline = None if self.max_time is None else time.time() + self.max_time
        is_general, datasets = is_collection(X, y), self._datasets(X, y, groups, sample_weight)
        seed = choose_seed(self, datasets)
        templates = self._templates(seed)
        _warn_if_costs_ignored(templates[0], settings.scoring)
        datasets, splits = self._splits(datasets, seed)
        logs = [open_checkpoint(self, each, datasets, splits, seed) for each in templates]
        with open_progress(self.verbose, self.max_time) as progress:
            scorings, room = (
                list(settings.scorings.values()),
                self.max_cache_bytes // len(templates),
            )
            workloads = [
                _kinds(x)[0](x, datasets, splits, scorings, self._varies_input(x), room)
                for x in templates
            ]
            spaces: Any = [
                self._space(*each, settings) for each in zip(workloads, logs, strict=True)
            ]
            is_joint = isinstance(self.estimator, list | tuple)
            space: Any = JointSpace(spaces) if is_joint else spaces[0]
            settings = self._adapt(settings, space, datasets)
            with contextlib.ExitStack() as stack:
                evaluators = [
                    _kinds(x.template)[1](
                        x,
                        stack.enter_context(open_workers(x, self.n_jobs)),
                        log,
                        self.error_score == "raise",
                    )
                    for x, log in zip(workloads, logs, strict=True)
                ]
                evaluator: Any = JointEvaluator(evaluators) if is_joint else evaluators[0]
                run = Run(space, evaluator, settings, self.n_generations, seed)
                context = self._init_callback_context(max_subtasks=run.n_steps)
                data = {} if is_general else {"X": X, "y": y}
                context.call_on_fit_task_begin(estimator=self, **data)
                history = self._follow(run, context, data, progress, started, deadline)
                found = self._conclude(run, is_general)
        for workload in workloads:
            workload.cache.clear()  # to make room for the refit

        found |= {"_history": history, "n_generations_": len(history["generation"])}
        found |= {"splits_": splits if is_general else splits[0], "_seed_used": seed}
        found |= {"n_splits_": len(splits if is_general else splits[0]), "_is_general": is_general}
        found |= self._space_facts(space)
        if self.refit:
            found |= self._refit(templates[0], found["best_params_"], datasets, is_general)
        elif not templates[0].has_transformers:
            _warn_of_data(templates[0], datasets)
        _warn_if_single_leaf(found, datasets)
        # Only now, so that a fit that fails leaves an earlier one whole.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.__dict__.update(found)
        so_far = dict if self.refit else lambda: self._so_far(run, history)
        context.call_on_fit_task_end(estimator=self, reconstruction_attributes=so_far, **data)
        return self

    def _space_facts(self, space: Any) -> dict[str, Any]:
        return {}

    def _estimators(self) -> list[Any]:
        if isinstance(self.estimator, list | tuple) and len(self.estimator):
            return list(self.estimator)
        return [self._trees[0]() if self.estimator is None else self.estimator]

    def _templates(self, seed: int) -> list[Template]:
        if isinstance(self.estimator, list | tuple) and not hasattr(self, "search_space"):
            raise ValueError("Only MOHeadDTSearch takes a list of estimators.")
        templates = [make_template(each, self._trees, seed) for each in self._estimators()]
        for kind in (lambda x: type(target_of(x)).__name__.lower(), weight_kind_of):
            if len(found := sorted(set(map(kind, self._estimators())))) > 1:
                raise ValueError(
                    f"The estimators must agree on their target and weights, but have {found}."
                )
        return templates

    def _refit(
        self, template: Template, params: dict[str, Any], datasets: list[Dataset], is_general: bool
    ) -> dict[str, Any]:
        if ESTIMATOR in params:
            template = make_template(params[ESTIMATOR], self._trees, 0)
        return _refit(template, own_part(params), datasets, is_general)

    def _datasets(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> list[Dataset]:
        is_raw = any(final_step(each)[1] for each in self._estimators())
        if not is_collection(X, y):
            datasets = [read_dataset(None, X, y, sample_weight, groups, is_raw, self._target)]
        elif groups is None and sample_weight is None:
            datasets = read_datasets(X, is_raw, self._target)
        else:
            raise ValueError("With a list of datasets, put groups and sample_weight in each Bunch.")
        is_weighted = any(dataset.weights is not None for dataset in datasets)
        if is_weighted and not all(map(self._takes_weights, self._scorings().values())):
            return [dataset._replace(test_weights=None) for dataset in datasets]
        return datasets

    def _splits(
        self, datasets: list[Dataset], seed: int
    ) -> tuple[list[Dataset], list[list[Split]]]:
        cv, scorings = check_folds(self.cv, len(datasets)), list(self._scorings().values())
        declared = weight_kind_of(self._estimator())
        datasets = [with_counts_dealt(dataset, cv, declared) for dataset in datasets]
        return datasets, [make_splits(dataset, cv, seed, scorings) for dataset in datasets]

    def get_metadata_routing(self) -> Any:
        """Return the search's requests, which by default are those of its parts."""
        classifier = final_step(self._estimator())[0]
        return ask_for_parts(super().get_metadata_routing(), classifier, self.scoring, self.cv)

    def _follow(
        self,
        run: Run,
        context: Any,
        data: dict[str, Any],
        progress: Progress,
        started: float,
        deadline: float | None,
    ) -> dict[str, np.ndarray]:
        """Step through a run until it ends or stalls, time is up, or a callback says stop."""
        rows, steps = [], run.steps(deadline)
        run.announce(self.verbose)
        progress.n_generations, progress.detail = run.n_steps, run.describe_work
        for generation in range(1, run.n_steps + 1):
            step = context.subcontext(task_name="generation")
            step.call_on_fit_task_begin(estimator=self, **data)
            row = {"generation": generation, **next(steps)}
            rows.append(row | {"elapsed_time": time.monotonic() - started})
            # The last generation can differ from the best so far, so then all must be bred.
            is_done = run.is_used_up and self.selection != "last_generation"
            if self.verbose:
                progress.report(rows[-1], run.size_of_the_best(), is_done)
            stop = step.call_on_fit_task_end(
                estimator=self,
                reconstruction_attributes=lambda: self._so_far(run, _by_column(rows)),
                **data,
            )
            is_late = run.is_out_of_time or (deadline is not None and time.time() >= deadline)
            is_whole = generation - run.is_out_of_time >= run.n_steps_needed
            if is_late and not is_whole:
                warnings.warn(
                    f"max_time={self.max_time} ended the search before it had tried the designs "
                    f"that it starts with, so the winner is the best of {row['n_candidates']:,}. "
                    "Allow more time.",
                    ConvergenceWarning,
                    stacklevel=4,
                )
            if stop or is_done or is_late or self._has_stalled(rows):
                break
        return _by_column(rows)

    def _has_stalled(self, rows: list[dict[str, Any]]) -> bool:
        if self.n_iter_no_change is None or len(rows) <= self.n_iter_no_change:
            return False
        then, now = rows[-1 - self.n_iter_no_change], rows[-1]
        return all(then[name] == now[name] for name in ("best_score", "best_n_nodes"))

    def _so_far(self, run: Run, history: dict[str, np.ndarray]) -> dict[str, Any]:
        """The attributes of a search that ended here, for a callback that asks for them."""
        workload = run.workload
        is_general = workload.datasets[0].name is not None
        found = self._conclude(run, is_general, warn=False)
        found |= {"_history": history, "_is_general": is_general}
        refitted = self._refit(
            workload.template, found["best_params_"], workload.datasets, is_general
        )
        return found | refitted

    def _conclude(self, run: Run, is_general: bool, warn: bool = True) -> dict[str, Any]:
        best, eligible = run.finish(self.selection)
        if self.selection == "auto":
            best = self._steady_winner(run, best)
        error_score = np.nan if self.error_score == "raise" else self.error_score
        table = run.archive.table(is_general, error_score, list(run.settings.scorings))
        if warn:
            _warn_of_failures(table["error"])
        if callable(self.refit):
            best = self.refit(table)
            if not isinstance(best, Integral) or not 0 <= int(best) < len(table["params"]):
                raise ValueError(f"refit must return a row of cv_results_; got {best!r}.")
        objectives = run.archive.objectives[eligible]
        criterion = run.archive.params[best].get("criterion")
        return {
            "cv_results_": table,
            "best_index_": int(best),
            "best_params_": dict(table["params"][best]),
            "best_score_": float(table[f"mean_test_{self._score_name()}"][best]),
            "best_criterion_": Criterion(criterion) if criterion else None,
            "_front": eligible[pareto.front(objectives[:, run.settings.front_columns])],
        }

    def _score_datasets(self, datasets: Any) -> float:
        winner = self._unfitted(self.best_params_)
        template = make_template(winner, self._trees, self._seed_used)
        datasets, splits = self._splits(self._datasets(datasets, None, None, None), self._seed_used)
        scoring = [self._scorings()[self._score_name()]]
        workload = _kinds(template)[0](
            template, datasets, splits, scoring, False, self.max_cache_bytes
        )
        with open_workers(workload, self.n_jobs) as run_jobs:
            evaluator = _kinds(template)[1](workload, run_jobs, Checkpoint(), raises=True)
            measures = evaluator.results([{}])[0].measures
        return float(evaluator.means.by_dataset(measures[None])[0, :, SCORE].mean())


def _kinds(template: Template) -> tuple[type[Workload], type[Evaluator]]:
    return (CardWorkload, CardEvaluator) if template.is_card else (Workload, Evaluator)


def _by_column(rows: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _refit(
    template: Template, params: dict[str, Any], datasets: list[Dataset], is_general: bool
) -> dict[str, Any]:
    winner, fitted = clone(template.estimator).set_params(**clone(params, safe=False)), []
    started = time.perf_counter()
    for dataset in (each.original or each for each in datasets):
        with naming(dataset.name):
            fitted.append(template.fit(clone(winner), dataset.X, dataset.y, dataset.weights))
    found = {"best_estimator_": fitted[0], "refit_time_": time.perf_counter() - started}
    return found | {"best_estimator_": winner, "estimators_": fitted} if is_general else found


def _warn_of_data(template: Template, datasets: list[Dataset]) -> None:
    """As a refit would."""
    for dataset in (each.original or each for each in datasets):
        sample = read_sample(dataset.X, dataset.y, dataset.weights, dataset.target)
        encode_sample(sample, template.preparation({}).params)


def _warn_if_costs_ignored(template: Template, scoring: Any) -> None:
    advice = {"cost_matrix": ERROR_COST, "class_weight": "balanced_accuracy"}
    given = [name for name in advice if template.own_params[name] is not None]
    if given and counts_plain_errors(scoring):
        warnings.warn(
            f"The estimator has a {given[0]}, but this scorer counts every error alike, so the "
            f"search will choose a tree that undoes it. Pass scoring={advice[given[0]]!r}.",
            stacklevel=4,
        )


def _warn_if_single_leaf(found: dict[str, Any], datasets: list[Dataset]) -> None:
    tree = getattr(final_step(found.get("best_estimator_"))[0], "tree_", None)
    size = tree.node_count if tree else found["cv_results_"]["mean_n_nodes"][found["best_index_"]]
    if size == 1 and datasets[0].target.decides and datasets[0].strata.any():
        warnings.warn(
            "The winner is a single leaf, which gives every row the same answer. If a class "
            "is rare, try scoring='roc_auc', 'neg_log_loss' or 'balanced_accuracy', or an "
            "estimator with a cost_matrix. If a size tolerance chose it, try "
            "strategy='single'. If the weights count rows, say weight_kind='counts'.",
            stacklevel=4,
        )


def _warn_of_failures(errors: list[str]) -> None:
    # A search of the whole space is bound to meet the size limit now and then.
    unexpected = [error for error in errors if error and not error.startswith("SizeLimitError")]
    if unexpected:
        warnings.warn(
            f"{len(unexpected)} of {len(errors)} candidates failed; see cv_results_['error']. The "
            f"first cause: {unexpected[0]}",
            FitFailedWarning,
            stacklevel=2,
        )
