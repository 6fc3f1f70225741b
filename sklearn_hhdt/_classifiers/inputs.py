"""The one path from what users pass to ``fit`` to the arrays of the engine."""

import sys
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sparse
from sklearn.exceptions import DataConversionWarning

from .._checks import check_number
from .._induction.data import TrainingData, make_table, prepare
from .._limits import MAX_CLASSES, MAX_TOTAL_WEIGHT
from .columns import is_missing
from .frames import Frame, read_frame
from .schema import Schema, learn_schema


class Labels(NamedTuple):
    classes: np.ndarray  # sorted
    codes: np.ndarray

    def take(self, rows: np.ndarray) -> "Labels":
        present, codes = np.unique(self.codes[rows], return_inverse=True)
        return Labels(self.classes[present], codes)


class Sample(NamedTuple):
    """Checked rows, whose columns are not yet encoded."""

    frame: Frame
    labels: Labels
    weights: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Sample":
        weights = None if self.weights is None else self.weights[rows]
        return Sample(self.frame.take(rows), self.labels.take(rows), weights)


class TrainingSet(NamedTuple):
    data: TrainingData
    schema: Schema
    classes: np.ndarray
    class_places: np.ndarray  # of the engine's classes, which are those that have weight


def read_sample(X: Any, y: Any, sample_weight: Any) -> Sample:
    frame = read_frame(X)
    labels = read_labels(y, frame.n_rows)
    return Sample(frame, labels, read_weights(sample_weight, frame.n_rows))


def read_labels(y: Any, n_rows: int) -> Labels:
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(getattr(y, "dtype", None), pandas.CategoricalDtype):
        declared = pandas.Categorical(y)
        _check_labels(declared.codes < 0, n_rows)
        seen = Labels(np.asarray(declared.categories), declared.codes).take(np.arange(n_rows))
    else:
        values = _label_array(y)
        _check_labels(is_missing(values), n_rows)
        if values.dtype.kind == "O":
            import pandas as pd

            seen = Labels(*pd.factorize(values)[::-1])
        else:
            seen = Labels(*np.unique(values, return_inverse=True))
    classes, places = np.unique(_typed_classes(seen.classes), return_inverse=True)
    return Labels(classes, places[seen.codes])


def _label_array(y: Any) -> np.ndarray:
    if sparse.issparse(y):
        raise ValueError("y should be a 1d array, but is sparse.")
    values = np.asarray(y)
    if isinstance(y, list | tuple) and values.dtype.kind in "US":
        # NumPy has made text of everything, NaN included.
        objects = np.array(y, dtype=object)
        values = values if all(isinstance(x, str | bytes) for x in objects.flat) else objects
    if values.ndim == 2 and values.shape[1] == 1:
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected. Pass y.ravel() instead.",
            DataConversionWarning,
            stacklevel=2,
        )
        values = values[:, 0]
    if values.ndim != 1:
        raise ValueError(f"y should be a 1d array, got an array of shape {values.shape} instead.")
    return values


def _check_labels(missing: np.ndarray, n_rows: int) -> None:
    if len(missing) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} and {len(missing)}."
        )
    if missing.any():
        raise ValueError(
            f"Input y contains NaN or None: {missing.sum()} of {n_rows} labels are missing. Drop "
            "those rows, or give them a class."
        )


def _typed_classes(classes: np.ndarray) -> np.ndarray:
    if classes.dtype.kind == "O" and not all(isinstance(x, str) for x in classes):
        given, classes = classes, np.array(classes.tolist())
        if classes.dtype.kind not in "biuf":
            found = ", ".join(sorted({type(x).__name__ for x in given}))
            raise ValueError(
                f"Unknown label type: y holds {found}. Labels must be all strings, all whole "
                "numbers or all booleans."
            )
    if classes.dtype.kind == "c":
        raise ValueError("Complex data not supported in y.")
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise ValueError("Input y contains infinity, which is not a class.")
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise ValueError("Unknown label type: continuous. y must hold classes, not measurements.")
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"y has {len(classes):,} classes; the limit is {MAX_CLASSES:,}.")
    return classes


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    try:
        weights = np.asarray(sample_weight, dtype=float)
    except (TypeError, ValueError):
        raise ValueError("sample_weight must hold numbers.") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    return _checked_weights(weights, "sample_weight")


def _checked_weights(weights: np.ndarray, name: str) -> np.ndarray:
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(bad):
        raise ValueError(
            f"{name} must be finite and not negative, but is {weights[bad[0]]} in row {bad[0]}."
        )
    if not weights.any():
        raise ValueError(f"{name} is zero for all rows; at least one weight must be non-zero.")
    if weights.max() > MAX_TOTAL_WEIGHT or weights.sum() > MAX_TOTAL_WEIGHT:
        raise ValueError(f"{name} totals more than the limit of 2**53. Scale it down.")
    return weights


def _class_factors(class_weight: Any, labels: Labels, weights: np.ndarray) -> np.ndarray:
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(labels.codes, weights)
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    if not isinstance(class_weight, Mapping):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict; got {class_weight!r}.")
    classes = labels.classes.tolist()
    # A fold may lack a class, so a stray key is a mistake only if some class has no key.
    strays = [key for key in class_weight if key not in classes]
    if strays and not all(label in class_weight for label in classes):
        raise ValueError(f"class_weight names {strays}, but the classes are {classes}.")
    return np.array(
        [check_number(f"class_weight[{c!r}]", class_weight.get(c, 1), 0) for c in classes]
    )


def training_set(
    sample: Sample, categorical_features: Any, class_weight: Any, warn: bool = True
) -> TrainingSet:
    frame, labels, weights = sample
    weights = np.ones(frame.n_rows) if weights is None else weights
    if class_weight is not None:
        weights = weights * _class_factors(class_weight, labels, weights)[labels.codes]
    weights = _checked_weights(weights, "sample_weight × class_weight")
    codes, class_places = labels.codes, np.arange(len(labels.classes))
    if not weights.all():
        rows = np.flatnonzero(weights)
        class_places, codes = np.unique(codes[rows], return_inverse=True)
        frame, weights = frame.take(rows), weights[rows]
    if (mean := weights.mean()) < 1:
        # Equal weights become exactly 1, which division by their rounded mean would miss.
        weights = weights / (weights[0] if (weights == weights[0]).all() else mean)
    schema, X = learn_schema(frame, categorical_features, warn)
    data = prepare(make_table(X, codes, weights), schema.n_values(), len(class_places))
    return TrainingSet(data, schema, labels.classes, class_places)
