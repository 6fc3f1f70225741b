"""The folds of a search, and the scoring of candidates on them. This is what workers hold."""

import threading
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from .._classifiers.frames import Frame, read_frame
from .._classifiers.inputs import Sample, training_set
from .._classifiers.schema import encode
from .._induction.data import Table, TrainingData, make_table
from .._induction.design import Finish, Growth, Traits, essential_growth
from .._induction.engine import Engine, SizeLimitError
from .._induction.finish import Results
from .._limits import MAX_CLASSES
from .cache import Cache
from .metrics import Confusion, apply_scorer, has_shortcut, score_totals
from .tasks import Split, Task, naming
from .template import Template, transformer_steps

SCORE, N_NODES, COST = range(3)


class Fold(NamedTuple):
    task: int
    train: np.ndarray
    test: np.ndarray
    steps: list[tuple[str, Any]]  # the transformers, fitted on the training rows
    transformed: tuple[Any, Any] | None  # what they made of the training and test rows


class TreeJob(NamedTuple):
    """Grow one tree, and finish it in several ways."""

    fold: int
    growth: Growth
    finishes: np.ndarray


class FitJob(NamedTuple):
    """Fit the classifier and call the scorer, as GridSearchCV does."""

    fold: int
    params: dict[str, Any]


class Outcome(NamedTuple):
    measures: np.ndarray  # (n, 3): score, nodes and cost; NaN for a failure
    errors: dict[int, Exception]  # by line


class _Encoded(NamedTuple):
    data: TrainingData
    test: Table
    places: np.ndarray  # of the engine's classes among the task's
    actual: np.ndarray  # the test weight of each of the task's classes


class Workload:
    def __init__(
        self,
        template: Template,
        tasks: list[Task],
        splits: list[list[Split]],
        scoring: Any,
        varies_input: bool,
        max_cache_bytes: int,
    ) -> None:
        self.template, self.tasks, self.scoring = template, tasks, scoring
        self.cache = Cache(max_cache_bytes)
        self._is_cancelled = False
        self._busy: set[Engine] = set()
        self.folds: list[Fold] = []
        self.n_cells = 0
        traits, test_gaps, zero_weights = [], [], []
        for index, task in enumerate(tasks):
            with naming(task.name):
                for split in splits[index]:
                    self.folds.append(self._make_fold(index, split))
                    data, test, *_ = self._encoded(len(self.folds) - 1)
                    self.n_cells += data.table.X.size
                    traits.append(data.traits)
                    test_gaps.append(np.isnan(test.X).any())
                    zero_weights.append(not test.weights.all())
        self.traits = Traits(*map(any, zip(*traits, strict=True)))
        self.predicts_gaps = self.traits.has_gaps or any(test_gaps)
        self.shares_trees = (
            template.is_stock
            and not varies_input
            and all(has_shortcut(scoring, t.labels.classes, any(zero_weights)) for t in tasks)
        )
        applies = {
            "binary_splits": self.traits.has_multiway or self.traits.has_nominal_gaps,
            "missing_split": self.traits.has_gaps,
            "missing_distribute": self.traits.has_gaps,
            "missing_predict": self.predicts_gaps,
        }
        is_known = template.is_stock and not varies_input
        self.idle_parameters = [name for name in applies if is_known and not applies[name]]

    def run(self, jobs: list[Any]) -> list[Outcome]:
        """Do jobs of one kind. Those of one fold should stand together."""
        if not self.shares_trees:
            return [self._fit(job) for job in jobs if not self._is_cancelled]
        outcomes: list[Outcome] = []
        while len(outcomes) < len(jobs) and not self._is_cancelled:
            start = stop = len(outcomes)
            while stop < len(jobs) and jobs[stop].fold == jobs[start].fold:
                stop += 1
            outcomes += self._derive_all(jobs[start:stop])
        return outcomes

    def cancel(self) -> None:
        self._is_cancelled = True
        for engine in list(self._busy):
            engine.cancel()

    def _make_fold(self, index: int, split: Split) -> Fold:
        task, (train, test) = self.tasks[index], split
        if task.weights is not None and not task.weights[test].any():
            raise ValueError("sample_weight is zero for all the test rows of a fold of cv.")
        if not self.template.has_transformers:
            return Fold(index, train, test, [], None)
        (X_train, y, _), X_test, steps = task.rows(train), task.rows(test)[0], []
        with config_context(enable_metadata_routing=False):
            for name, step in transformer_steps(self.template.estimator):
                if step is not None and step != "passthrough":
                    head = Pipeline([("step", clone(step))])
                    X_train, X_test = head.fit_transform(X_train, y), head.transform(X_test)
                    step = head[0]
                steps.append((name, step))
        return Fold(index, train, test, steps, (X_train, X_test))

    def _frames(self, fold: Fold) -> tuple[Frame, Frame]:
        if fold.transformed is not None:
            return read_frame(fold.transformed[0]), read_frame(fold.transformed[1])
        frame = read_frame(self.tasks[fold.task].X)
        return frame.take(fold.train), frame.take(fold.test)

    def _encoded(self, index: int) -> _Encoded:
        if (encoded := self.cache.get(("fold", index))) is not None:
            return encoded
        fold, classifier = self.folds[index], self.template.classifier
        task, (train, test) = self.tasks[fold.task], self._frames(fold)
        weights = np.ones(len(task.labels.codes)) if task.weights is None else task.weights
        sample = Sample(train, task.labels.take(fold.train), weights[fold.train])
        data, schema, classes, places = training_set(
            sample, classifier.categorical_features, classifier.class_weight, warn=False
        )
        places = np.searchsorted(task.labels.classes, classes[places])
        engine_class = np.full(len(task.labels.classes), MAX_CLASSES)  # never predicted
        engine_class[places] = np.arange(len(places))
        X, codes = encode(test, schema, type(classifier).__name__), task.labels.codes[fold.test]
        table = make_table(X, engine_class[codes], weights[fold.test])
        encoded = _Encoded(
            data, table, places, np.bincount(codes, table.weights, len(engine_class))
        )
        self.cache.put(("fold", index), encoded, data.nbytes + table.nbytes)
        return encoded

    def _derive_all(self, jobs: list[TreeJob]) -> list[Outcome]:
        data, test, places, actual = self._encoded(jobs[0].fold)
        key = ("engine", jobs[0].fold, threading.get_ident())
        engine = self.cache.take(key) or Engine(data)
        bounds = np.cumsum([0, *(len(job.finishes) for job in jobs)]).tolist()
        results = engine.new_results(bounds[-1])
        self._busy.add(engine)
        errors = [
            self._derive(engine, job, data.traits, test, results, start)
            for job, start in zip(jobs, bounds, strict=False)
            if not self._is_cancelled
        ]
        self._busy.discard(engine)
        self.cache.put(key, engine, engine.nbytes + data.nbytes)

        hits, predicted = np.zeros((2, bounds[-1], len(actual)))
        hits[:, places], predicted[:, places] = results.hits, results.predicted
        scores = score_totals(self.scoring, Confusion(hits, predicted, actual))
        measures = np.column_stack([scores, results.n_nodes, results.cost])
        outcomes = [
            Outcome(measures[a:b], e) for a, b, e in zip(bounds, bounds[1:], errors, strict=False)
        ]
        for outcome in outcomes:
            for line in outcome.errors:
                outcome.measures[line] = np.nan
        return outcomes

    def _derive(
        self,
        engine: Engine,
        job: TreeJob,
        traits: Traits,
        test: Table,
        results: Results,
        start: int,
    ) -> dict[int, Exception]:
        growth = essential_growth(job.growth, traits)
        key = ("tree", job.fold, growth)
        if (tree := self.cache.get(key)) is None:
            try:
                engine.grow(growth)
                tree = engine.save()
            except SizeLimitError:
                tree = False
            self.cache.put(key, tree, tree.nbytes if tree else 0)
        elif tree:
            engine.load(growth, tree)
        if tree:
            return engine.finish(job.finishes, test, results, start)

        # The whole tree is past a limit, but a stop rule may keep a candidate's own within it.
        errors: dict[int, Exception] = {}
        stops = job.finishes[["min_fraction", "max_accuracy", "max_depth"]].tolist()
        first = 0
        for end in range(1, len(stops) + 1):
            if end == len(stops) or stops[end] != stops[first]:
                try:
                    engine.grow(growth, Finish(*stops[first]))
                    failed = engine.finish(job.finishes[first:end], test, results, start + first)
                except SizeLimitError as error:
                    failed = dict.fromkeys(range(end - first), error.with_traceback(None))
                errors |= {first + line: cause for line, cause in failed.items()}
                first = end
        return errors

    def _fit(self, job: FitJob) -> Outcome:
        fold = self.folds[job.fold]
        task = self.tasks[fold.task]
        (X, y, weights), (X_test, y_test, test_weights) = (
            task.rows(fold.train),
            task.rows(fold.test),
        )
        try:
            model = classifier = clone(self.template.classifier).set_params(**job.params)
            extra = {} if weights is None else {"sample_weight": weights}
            classifier.fit(X if fold.transformed is None else fold.transformed[0], y, **extra)
            if fold.transformed is not None and isinstance(self.scoring, str):
                X_test = fold.transformed[1]
            elif fold.transformed is not None:  # a user's scorer may look into the pipeline
                name = self.template.prefix.removesuffix("__").rpartition("__")[2]
                model = Pipeline([*fold.steps, (name, classifier)])
            score = apply_scorer(self.scoring, model, X_test, y_test, test_weights)
        except Exception as error:
            return Outcome(np.full((1, 3), np.nan), {0: error})
        return Outcome(np.array([[score, classifier.tree_.node_count, classifier._cost]]), {})
