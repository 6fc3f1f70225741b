"""The rows of each fold, made ready in stages: transformed, encoded, taught and sorted.

Every stage sees only the training part, and is kept in the cache for all candidates to share.
"""

import sys
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from ..._compat.libraries import take_rows
from ..._data.encoding import Encoded, encode_sample, for_any_part, make_training
from ..._data.frames import Frame, read_frame
from ..._data.inputs import Sample
from ..._data.schema import encode, settle_kinds
from ..._induction.data.columns import TrainingData
from ..._induction.data.table import Table, make_table
from ..._meta import leading_steps
from ..._model.targets import Amounts
from ..._teaching.teacher import Teacher, taught_table, teach
from .cache import Cache
from .dataset import Dataset, Split
from .template import Preparation, Template


class Fold(NamedTuple):
    dataset: int
    train: np.ndarray
    test: np.ndarray


class Parts(NamedTuple):
    """A fold as the classifier gets it."""

    steps: list[tuple[str, Any]]  # the fitted transformers
    X: Any
    y: np.ndarray
    weights: np.ndarray | None
    X_test: Any


class Folds:
    def __init__(
        self, template: Template, datasets: list[Dataset], splits: list[list[Split]], cache: Cache
    ) -> None:
        self._template, self._datasets, self._cache = template, datasets, cache
        self.all = [Fold(dataset, *split) for dataset, each in enumerate(splits) for split in each]

    def dataset(self, index: int) -> Dataset:
        return self._datasets[self.all[index].dataset]

    def for_fold(self, index: int, params: dict[str, Any]) -> dict[str, Any]:
        """The changes that let parameters about classes apply to a fold that lacks one."""
        labels = self.dataset(index).labels
        if params["class_weight"] is params["cost_matrix"] is None:
            return {}
        is_whole = np.bincount(labels.codes[self.all[index].train], None, len(labels.classes)).all()
        return {} if is_whole else for_any_part(params, labels.classes.tolist())

    def parts(self, index: int) -> Parts:
        def make() -> tuple[Parts, int]:
            parts = self._transform(index)
            return parts, _bytes_of(parts.X) + _bytes_of(parts.X_test)

        return self._cache.find(("parts", index), make)

    def _transform(self, index: int) -> Parts:
        fold, dataset, template = self.all[index], self.dataset(index), self._template
        (X, y, weights) = dataset.rows(fold.train)
        X_test = take_rows(dataset.X, fold.test)
        steps = []
        with config_context(enable_metadata_routing=False):
            for name, step in leading_steps(template.estimator):
                if hasattr(step, "fit_resample"):  # a sampler leaves the test rows alone
                    X, y = clone(step).fit_resample(X, y)
                    continue
                head = Pipeline([("step", clone(step))])
                is_weighted = f"{name}__" in template.weighted and weights is not None
                extra = {"step__sample_weight": weights} if is_weighted else {}
                X, X_test = head.fit_transform(X, y, **extra), head.transform(X_test)
                steps.append((name.rpartition("__")[2], head[0]))
        if template.prefix not in template.weighted:
            weights = None
        elif weights is not None and len(weights) != len(y):
            raise ValueError("sample_weight cannot follow the rows through the pipeline's sampler.")
        return Parts(steps, X, y, weights, X_test)

    def _sample(self, index: int) -> tuple[Sample, Frame]:
        """The training rows, and the frame of the test rows."""
        fold, dataset = self.all[index], self.dataset(index)
        if self._template.has_transformers:
            parts = self.parts(index)
            frame = read_frame(parts.X)
            labels = dataset.target.read(parts.y, frame.n_rows)
            return Sample(frame, labels, parts.weights), read_frame(parts.X_test)

        def make() -> tuple[Frame, int]:
            frame = settle_kinds(read_frame(dataset.X))
            return frame, 8 * frame.n_rows * frame.n_columns

        frame = self._cache.find(("frame", fold.dataset), make)
        whole = Sample(frame, dataset.labels, dataset.weights if self._template.weighted else None)
        return whole.take(fold.train), frame.take(fold.test)

    def encoded(self, index: int, preparation: Preparation) -> tuple[Encoded, Table]:
        """The training rows, and the test rows with their classes among the dataset's."""

        def make() -> tuple[tuple[Encoded, Table], int]:
            (sample, frame) = self._sample(index)
            dataset = self.dataset(index)
            rows = self.all[index].test
            params = preparation.params | self.for_fold(index, preparation.params)
            encoded = encode_sample(sample, params, False, self._template.tree._is_exact)
            X = encode(frame, encoded.schema, type(self._template.tree).__name__, warn=False)
            given = dataset.test_weights
            weights = np.ones(len(rows)) if given is None else given[rows]
            amounts = dataset.y[rows] if isinstance(dataset.target, Amounts) else ()
            test = make_table(X, dataset.strata[rows], weights, amounts=amounts)
            return (encoded, test), encoded.table.nbytes + test.nbytes

        return self._cache.find(("encoded", index, preparation.encoding), make)

    def taught(self, index: int, preparation: Preparation, encoded: Encoded) -> Table:
        params = preparation.params

        def make() -> tuple[Teacher, int]:
            X = None if isinstance(params["teacher"], str) else self.parts(index).X
            teacher = teach(X, encoded, params)
            return teacher, teacher.nbytes + teacher.real.nbytes

        teacher = self._cache.find(("teacher", index, preparation.teacher), make)
        return taught_table(teacher, encoded, params["n_synthetic"])

    def training(self, index: int, preparation: Preparation, encoded: Encoded) -> TrainingData:
        def make() -> tuple[TrainingData, int]:
            has_teacher = preparation.params["teacher"] is not None
            training = make_training(
                encoded, self.taught(index, preparation, encoded) if has_teacher else None
            )
            return training, training.nbytes

        return self._cache.find(("training", index, preparation.key), make)


def _bytes_of(X: Any) -> int:
    if sparse.issparse(X):
        return 12 * X.nnz
    return 8 * int(np.prod(X.shape)) if hasattr(X, "shape") else sum(map(sys.getsizeof, X))
