"""Reading and checking ``y``."""

import sys
import warnings
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sparse
from sklearn.exceptions import DataConversionWarning

from .._compat.libraries import index_items
from .._limits import MAX_CLASSES

_LARGEST_AMOUNT = 1e100
_NO_EXPOSURE = "If y is a rate, drop the rows whose exposure is 0"


class Labels(NamedTuple):
    classes: np.ndarray  # the distinct values, sorted
    codes: np.ndarray

    @property
    def y(self) -> np.ndarray:
        return self.classes[self.codes]

    def take(self, rows: np.ndarray | slice) -> "Labels":
        codes = self.codes[rows]
        occurs = np.bincount(codes, minlength=len(self.classes)) > 0
        return Labels(self.classes[occurs], (occurs.cumsum() - 1)[codes])


def is_missing(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind in "OT":
        import pandas as pd

        return pd.isna(values.astype(object, copy=False))
    return np.isnan(values) if values.dtype.kind in "fmM" else np.zeros(values.shape, bool)


def read_classes(y: Any, n_rows: int) -> Labels:
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(getattr(y, "dtype", None), pandas.CategoricalDtype):
        declared = getattr(y, "array", y)
        _check_labels(declared.codes < 0, n_rows)
        names = declared.categories
        names = np.fromiter(index_items(names), object) if names.dtype.kind in "OU" else names
        seen = Labels(np.asarray(names), declared.codes.astype(np.intp)).take(slice(None))
    else:
        values = _label_array(y)
        _check_labels(is_missing(values), n_rows)
        if values.dtype.kind == "O":
            import pandas as pd

            seen = Labels(*pd.factorize(values)[::-1])
        else:
            distinct = np.unique(values)  # searching is several times faster than its inverse
            return Labels(_typed_classes(distinct), distinct.searchsorted(values))
    classes = np.unique(typed := _typed_classes(seen.classes))
    return Labels(classes, classes.searchsorted(typed)[seen.codes])


def read_amounts(y: Any, n_rows: int) -> Labels:
    values = _label_array(y)
    _check_labels(is_missing(values), n_rows, f"an amount. {_NO_EXPOSURE}")
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported in y.")
    if values.dtype.kind not in "biuf":
        for value in values:
            if not isinstance(value, Real | Decimal | np.bool_) or values.dtype.kind in "mM":
                raise ValueError(
                    f"y must hold numbers, but has {value!r}. Convert it, or for classes use "
                    "HeadDTClassifier."
                )
    amounts = values.astype(float)
    if not (np.abs(amounts) < _LARGEST_AMOUNT).all():
        raise ValueError(
            f"Input y contains infinity, or a value beyond {_LARGEST_AMOUNT:g}. {_NO_EXPOSURE}."
        )
    return Labels(*np.unique(amounts, return_inverse=True))


def read_times(y: Any, n_rows: int) -> np.ndarray:
    """For each row, a record of ``event``, ``time`` and perhaps ``entry``."""
    fields = _survival_fields(y)
    for name, values in fields.items():
        _check_labels(is_missing(values), n_rows, f"their {name}")
        are_numbers = values.dtype.kind == "O" and all(
            isinstance(x, Real | np.bool_) for x in values
        )
        if not (are_numbers or values.dtype.kind in "biuf"):
            raise ValueError(
                f"y's {name} must hold numbers, but has {values[0]!r}. Give times as numbers, such "
                "as days, and events as True or False."
            )
    event, time = fields["event"].astype(float), fields["time"].astype(float)
    if len(strays := np.unique(event[(event != 0) & (event != 1)])):
        if np.isin(time, (0, 1)).all():
            raise ValueError("y's event and time seem to be swapped: its times are all 0 or 1.")
        raise ValueError(
            f"y's event must be True or False, or 1 or 0, but has {strays[0]:g}. Recode it, as in "
            f"event == {strays[0]:g}; competing causes then count as censored."
        )
    if len(bad := np.flatnonzero(~(time >= 0) | np.isinf(time))):
        raise ValueError(
            f"y's time must be finite and not negative, but is {time[bad[0]]:g} in row {bad[0]}."
        )
    if len(bad := np.flatnonzero(fields.get("entry", -1.0) >= time)):
        raise ValueError(
            f"y's entry must be before its time, but is not in row {bad[0]}. Drop the "
            f"{len(bad)} such row(s), which were never at risk."
        )
    records = np.empty(n_rows, [(name, bool if name == "event" else float) for name in fields])
    for name, values in fields.items():
        records[name] = values
    return records


def _survival_fields(y: Any) -> dict[str, np.ndarray]:
    """By name; or as in scikit-survival, the event and then the time under any names."""
    names = list(getattr(getattr(y, "dtype", None), "names", None) or getattr(y, "columns", ()))
    if {"event", "time"} <= set(names):
        return {name: np.asarray(y[name]) for name in ("event", "time", "entry") if name in names}
    if len(names) != 2 or not isinstance(y, np.ndarray):
        raise ValueError(
            "This estimator requires y to be passed as a DataFrame with the columns 'event' and "
            "'time', and perhaps 'entry', or as scikit-survival's structured array; got "
            f"{names or type(y).__name__}."
        )
    return {"event": y[names[0]], "time": y[names[1]]}


def _label_array(y: Any) -> np.ndarray:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if sparse.issparse(y):
        raise ValueError("y should be a 1d array, but is sparse.")
    if hasattr(y, "to_list") and "Int128" in str(getattr(y, "dtype", "")):  # beyond NumPy's types
        y = y.to_list()
    values = np.asarray(y)
    if values.dtype.names or {"event", "time"} <= set(map(str, getattr(y, "columns", ()))):
        raise ValueError(
            "y has several fields, as for survival. For events and times use HeadDTSurvival or "
            "ScorecardSurvival, alone or as the estimator of MOHeadDTSearch."
        )
    if np.ma.is_masked(y):
        values = np.where(np.ma.getmaskarray(y), None, values.astype(object))  # type: ignore[call-overload]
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


def _check_labels(missing: np.ndarray, n_rows: int, needed: str = "a class") -> None:
    if len(missing) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} and {len(missing)}."
        )
    if missing.any():
        raise ValueError(
            f"Input y contains NaN or None: {missing.sum()} of {n_rows} labels are missing. Drop "
            f"those rows, or give them {needed}."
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
        raise ValueError(
            "Unknown label type: continuous. y must hold classes; for amounts, use HeadDTRegressor."
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(f"y has {len(classes):,} classes; the limit is {MAX_CLASSES:,}.")
    return classes
