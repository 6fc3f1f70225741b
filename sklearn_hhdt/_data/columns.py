"""What kind of feature a column is, and its values as doubles."""

import datetime
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from .._model.labels import is_missing
from .frames import NUMBER_KINDS, Categorical, Column, Instants

KINDS = ("numeric", "nominal", "ordinal", "datetime", "duration")
NUMERIC, NOMINAL, ORDINAL, DATETIME, DURATION = KINDS
EMPTY = "empty"  # no value at all, so it fits any kind

_KIND_OF_TYPE: list[tuple[Any, str]] = [
    (str | bytes | bool | np.bool_, NOMINAL),
    (datetime.timedelta | np.timedelta64, DURATION),
    (datetime.date | np.datetime64, DATETIME),
    (Real | Decimal, NUMERIC),
]


def blanks(column: Column) -> np.ndarray:
    if isinstance(column, Categorical):
        return column.codes < 0
    return is_missing(column.values if isinstance(column, Instants) else column)


def kind_of(column: Column, title: str) -> str:
    if isinstance(column, Categorical):
        return NOMINAL
    if isinstance(column, Instants):
        return DATETIME
    if column.dtype.kind != "O":
        kinds = {**dict.fromkeys(NUMBER_KINDS, NUMERIC), "m": DURATION}
        return kinds.get(column.dtype.kind, NOMINAL)
    found = {_kind_of_type(t, title) for t in set(map(type, column[~is_missing(column)]))}
    return EMPTY if not found else found.pop() if len(found) == 1 else NOMINAL


def _kind_of_type(cls: type, title: str) -> str:
    for types, kind in _KIND_OF_TYPE:
        if issubclass(cls, types):
            return kind
    if issubclass(cls, complex):
        raise ValueError(f"Complex data not supported. {title} holds some.")
    raise TypeError(
        f"{title} holds a {cls.__name__}: each value in the argument must be a string, a number, "
        "a boolean or a date."
    )


def as_categorical(column: Column) -> Categorical:
    """Declared categories stay as they are; otherwise they are the values seen, sorted."""
    if isinstance(column, Categorical):
        return column
    import pandas as pd

    values = column.values if isinstance(column, Instants) else column
    if values.dtype.kind == "b" and values.any() and not values.all():
        return Categorical(values.astype(np.int8), [False, True], is_declared=False)
    if values.dtype.kind in "biuf" and (small := _as_small_codes(values)) is not None:
        return small
    dtype = object if values.dtype.kind in "OSUT" else None
    codes, seen = pd.Series(values, dtype=dtype).factorize()
    if isinstance(column, Instants) and column.zone:
        seen = seen.tz_localize("UTC")
    categories = [x.item() if isinstance(x, np.generic) else x for x in seen.tolist()]
    order = sorted(range(len(categories)), key=lambda code: _sort_key(categories[code]))
    new_codes = np.append(np.argsort(order), -1).astype(np.intp)
    return Categorical(new_codes[codes], [categories[code] for code in order], is_declared=False)


def _as_small_codes(values: np.ndarray) -> Categorical | None:
    """Counting is several times faster than hashing, for a column that is already codes."""
    values = np.ascontiguousarray(values)
    codes = np.fmin(np.fmax(values, np.float64(-1)), len(values))
    shifted = codes.astype(np.intp) + 1  # 0 at a gap
    n_exact = np.count_nonzero((shifted - 1 == values) & (shifted > 0))
    if n_exact < np.count_nonzero(values == values):
        return None
    occurs = np.bincount(shifted) > 0
    occurs[0] = False
    categories = (np.flatnonzero(occurs) - 1).astype(values.dtype).tolist()
    return Categorical((occurs.cumsum() - 1)[shifted], categories, is_declared=False)


def _sort_key(value: Any) -> tuple[str, Any]:
    return ("" if isinstance(value, Real | Decimal) else type(value).__name__), value


def sort_of(value: Any) -> str:
    """Values of different sorts are never equal."""
    if isinstance(value, str):
        return "text"
    if isinstance(value, Real | Decimal | np.bool_):
        return "numbers or booleans"
    if isinstance(value, datetime.datetime):
        return "datetimes with a zone" if value.tzinfo else "datetimes"
    is_duration = isinstance(value, datetime.timedelta)
    return "durations" if is_duration else f"{type(value).__name__} values"


def encode_categories(column: Categorical, categories: list[Any]) -> np.ndarray:
    """Codes by value; a value that is not among ``categories`` is missing."""
    codes = np.arange(len(column.categories) + 1.0)
    codes[-1] = np.nan
    if column.categories != categories:
        code_of = {value: code for code, value in enumerate(categories)}
        codes[:-1] = [code_of.get(value, np.nan) for value in column.categories]
    return codes.take(column.codes)


def as_instants(column: Column) -> Instants:
    if isinstance(column, Instants):
        return column
    import pandas as pd

    zones = (getattr(value, "tzinfo", None) for value in column)
    zone = next((str(zone) for zone in zones if zone is not None), None)
    # One at a time, since pandas 2 would convert them together to nanoseconds, which end in 2262.
    codes, seen = pd.factorize(column)
    instants = [pd.Timestamp(value).to_datetime64() for value in seen]
    return Instants(np.array([*instants, None], "datetime64[us]")[codes], zone)


def encode_ordered(column: Any, kind: str, title: str) -> np.ndarray:
    """Numbers as they are, and times in seconds (since 1970, for datetimes)."""
    if kind == DATETIME:
        return _seconds(as_instants(column).values, np.datetime64(0, "s"))
    if kind == DURATION:
        import pandas as pd

        return _seconds(pd.to_timedelta(column).to_numpy(), np.timedelta64(0, "s"))
    if column.dtype.kind != "O":
        return column.astype(float)
    try:
        return np.where(is_missing(column), np.nan, column).astype(float)
    except OverflowError:
        raise ValueError(f"{title} holds a number too large for a double.") from None


def _seconds(times: np.ndarray, origin: Any) -> np.ndarray:
    # Whole seconds and the rest apart, so that an instant has one value in every unit.
    whole, second = times.astype(origin.dtype), np.timedelta64(1, "s")
    return (whole - origin) / second + (times - whole) / second
