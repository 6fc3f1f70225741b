"""How both searches fit."""

import time
import warnings
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.callback import CallbackSupportMixin, with_callbacks
from sklearn.exceptions import FitFailedWarning

from .._checks import draw_seed
from .._criteria import Criterion
from .._evolution import pareto
from .._evolution.ranking import STRATEGIES
from .checkpoint import Checkpoint
from .evaluation import Evaluator, Space
from .fingerprint import fingerprint
from .fitted import FittedSearch
from .metrics import check_scoring
from .progress import open_progress
from .run import Run
from .settings import Settings, check_settings
from .tasks import (
    Split,
    Task,
    check_folds,
    is_collection,
    make_splits,
    naming,
    read_task,
    read_tasks,
)
from .template import Template, final_step, make_template
from .workers import open_workers
from .workload import SCORE, Workload

# Settings that do not change which candidates are met, or how they score.
_NOT_IN_RUN_KEY = (
    "checkpoint", "cv", "max_cache_bytes", "max_time", "n_generations", "n_jobs", "random_state",
    "refit", "selection", "verbose",
)  # fmt: skip


class BaseSearch(CallbackSupportMixin, FittedSearch):
    _strategies: ClassVar[tuple[str, ...]] = STRATEGIES
    _classifiers: ClassVar[tuple[type, ...]]  # the first is the default

    estimator: Any
    n_generations: int
    selection: str
    cv: Any
    error_score: Any
    n_jobs: int | None
    verbose: int
    max_time: float | None
    max_cache_bytes: int
    checkpoint: Any
    random_state: Any

    def _space(self, template: Template) -> Space:
        raise NotImplementedError

    @classmethod
    def _published(cls) -> dict[str, Any]:
        return {
            "estimator": cls._classifiers[0](thresholds="j48"),
            "initialization": "random",
            "tolerances": {"score": 0.02, "n_nodes": 2},
            "selection": "last_generation",
            "cv": 0.3,
        }

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments, given its ``locals()``."""
        self.__dict__.update({k: v for k, v in arguments.items() if k not in ("self", "__class__")})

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
        started = time.monotonic()
        settings = check_settings(self)
        is_general = is_collection(X, y)
        tasks = self._tasks(X, y, groups, sample_weight)
        seed = self._seed(tasks)
        template = make_template(self._estimator(), self._classifiers, seed)
        space = self._space(template)
        splits = self._splits(tasks, seed)
        workload = Workload(
            template, tasks, splits, settings.scoring, space.varies_input, self.max_cache_bytes
        )
        space.drop_idle(workload.idle_parameters)
        checkpoint = self._open_checkpoint(tasks, splits, seed)
        with open_workers(workload, self.n_jobs) as run_jobs:
            evaluator = Evaluator(workload, run_jobs, checkpoint, self.error_score == "raise")
            run = Run(space, evaluator, settings, self.n_generations, seed)
            context = self._init_callback_context(max_subtasks=run.n_steps)
            data = {} if is_general else {"X": X, "y": y}
            context.call_on_fit_task_begin(estimator=self, **data)
            history = self._follow(run, context, data, started)
            found = self._conclude(run, settings, template, is_general)

        found |= {"_history": history, "n_generations_": len(history["generation"])}
        found |= {"splits_": splits if is_general else splits[0], "_seed_used": seed}
        found |= {"n_splits_": len(splits if is_general else splits[0]), "_is_general": is_general}
        found |= self._space_facts(space)
        if self.refit:
            found |= _refit(template, found["best_params_"], tasks, is_general)
        # Only now, so that a fit that fails leaves an earlier one whole.
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self.__dict__.update(found)
        context.call_on_fit_task_end(estimator=self, reconstruction_attributes={}, **data)
        return self

    def _space_facts(self, space: Any) -> dict[str, Any]:
        return {}

    def _estimator(self) -> Any:
        return self._classifiers[0]() if self.estimator is None else self.estimator

    def _tasks(self, X: Any, y: Any, groups: Any, sample_weight: Any) -> list[Task]:
        is_raw = bool(final_step(self.estimator)[1])
        if not is_collection(X, y):
            return [read_task(None, X, y, sample_weight, groups, is_raw)]
        if groups is not None or sample_weight is not None:
            raise ValueError("With a list of datasets, put groups and sample_weight in each Bunch.")
        return read_tasks(X, is_raw)

    def _seed(self, tasks: list[Task]) -> int:
        if self.random_state is None and self.checkpoint is not None:
            return int(fingerprint(tasks)[:7], 16)  # or a rerun could not resume
        return draw_seed(self.random_state)

    def _splits(self, tasks: list[Task], seed: int) -> list[list[Split]]:
        cv = check_folds(self.cv, len(tasks))
        return [make_splits(task, cv, seed) for task in tasks]

    def _open_checkpoint(self, tasks: list[Task], splits: Any, seed: int) -> Checkpoint:
        if self.checkpoint is None:
            return Checkpoint()
        params = self.get_params(deep=False).items()
        settings = {name: value for name, value in params if name not in _NOT_IN_RUN_KEY}
        key = fingerprint([tasks, splits, seed, settings])[:32]
        return Checkpoint(self.checkpoint, f"{type(self).__name__}-{key}")

    def _follow(
        self, run: Run, context: Any, data: dict[str, Any], started: float
    ) -> dict[str, Any]:
        """Step through a run until it ends, time is up or a callback says stop."""
        rows, steps = [], run.steps()
        run.announce(self.verbose)
        with open_progress(self.verbose, run.n_steps, self.max_time) as report:
            for generation in range(1, run.n_steps + 1):
                task = context.subcontext(task_name="generation")
                task.call_on_fit_task_begin(estimator=self, **data)
                row = {"generation": generation, **next(steps)}
                rows.append(row | {"elapsed_time": time.monotonic() - started})
                report(rows[-1])
                stop = task.call_on_fit_task_end(
                    estimator=self,
                    reconstruction_attributes=lambda: self._so_far(run, rows),
                    **data,
                )
                if stop or (
                    self.max_time is not None and rows[-1]["elapsed_time"] >= self.max_time
                ):
                    break
        return _by_column(rows)

    def _so_far(self, run: Run, rows: list[dict[str, Any]]) -> dict[str, Any]:
        """The attributes of a search that ended here, for a callback that asks for them."""
        workload = run.workload
        is_general = workload.tasks[0].name is not None
        found = self._conclude(run, check_settings(self), workload.template, is_general, warn=False)
        found |= {"_history": _by_column(rows), "_is_general": is_general}
        return found | _refit(workload.template, found["best_params_"], workload.tasks, is_general)

    def _conclude(
        self, run: Run, settings: Settings, template: Template, is_general: bool, warn: bool = True
    ) -> dict[str, Any]:
        best, eligible = run.finish(self.selection)
        error_score = np.nan if self.error_score == "raise" else self.error_score
        table = run.archive.table(is_general, error_score)
        if warn:
            _warn_of_failures(table["error"])
        if callable(self.refit):
            best = self.refit(table)
            if not isinstance(best, Integral) or not 0 <= int(best) < len(table["params"]):
                raise ValueError(f"refit must return a row of cv_results_; got {best!r}.")
        objectives = run.archive.objectives[eligible]
        return {
            "cv_results_": table,
            "best_index_": int(best),
            "best_params_": dict(table["params"][best]),
            "best_score_": float(table["mean_test_score"][best]),
            "best_criterion_": Criterion(run.archive.params[best]["criterion"]),
            "_front": eligible[pareto.front(objectives[:, sorted({1, *settings.columns})])],
        }

    def _score_datasets(self, datasets: Any) -> float:
        winner = clone(self._estimator()).set_params(**self.best_params_)
        template = make_template(winner, self._classifiers, self._seed_used)
        tasks = self._tasks(datasets, None, None, None)
        splits, scoring = self._splits(tasks, self._seed_used), check_scoring(self.scoring)
        workload = Workload(template, tasks, splits, scoring, False, self.max_cache_bytes)
        with open_workers(workload, self.n_jobs) as run_jobs:
            evaluator = Evaluator(workload, run_jobs, Checkpoint(), raises=True)
            measures = evaluator.results([{}])[0].measures
        return float(evaluator.by_task(measures[None])[0, :, SCORE].mean())


def _by_column(rows: list[dict[str, Any]]) -> dict[str, np.ndarray]:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def _refit(
    template: Template, params: dict[str, Any], tasks: list[Task], is_general: bool
) -> dict[str, Any]:
    winner, fitted = clone(template.estimator).set_params(**params), []
    for task in tasks:
        with naming(task.name):
            fitted.append(template.fit(clone(winner), task.X, task.y, task.weights))
    if is_general:
        return {"best_estimator_": winner, "estimators_": fitted}
    return {"best_estimator_": fitted[0]}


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
