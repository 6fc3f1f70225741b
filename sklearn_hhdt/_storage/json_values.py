"""Parameters, classes and categories as strict JSON, with their types kept."""

import datetime
import math
from decimal import Decimal
from typing import Any

import numpy as np


def write_value(value: Any) -> Any:
    """JSON's own values stand for themselves; any other is ``{type: content}``."""
    if isinstance(value, np.generic):
        value = value.item()
    if getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0):  # pandas alone has them
        kind = "timestamp" if isinstance(value, datetime.date) else "nanoseconds"
        return {kind: value.isoformat() if kind == "timestamp" else value.value}
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": repr(value)}
    if hasattr(value, "items"):
        return {"dict": [[write_value(k), write_value(v)] for k, v in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [write_value(item) for item in value]}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, Decimal):
        return {"decimal": str(value)}
    if isinstance(value, datetime.date):
        return {"datetime" if isinstance(value, datetime.datetime) else "date": value.isoformat()}
    if isinstance(value, datetime.timedelta):
        return {"timedelta": [value.days, value.seconds, value.microseconds]}
    if type(value).__name__ == "Interval":
        return {"interval": [write_value(value.left), write_value(value.right), value.closed]}
    if type(value).__name__ == "Period":
        return {"period": [value.ordinal, value.freqstr]}
    if isinstance(value, datetime.time):
        return {"time": value.isoformat()}
    if np.iterable(value):
        return [write_value(item) for item in value]
    raise ValueError(f"{value!r}, of type {type(value).__name__}, cannot be written as JSON.")


def read_value(stored: Any) -> Any:
    if isinstance(stored, list):
        return list(map(read_value, stored))  # a comprehension would halve the depth that is read
    if not isinstance(stored, dict):
        return stored
    ((kind, content),) = stored.items()
    return _READERS[kind](read_value(content))


def _pandas() -> Any:
    import pandas as pd

    return pd


def _interval(content: list[Any]) -> Any:
    (*ends, closed), pd = content, _pandas()
    if isinstance(ends[0], datetime.timedelta):
        ends = [pd.Timedelta(end) for end in ends]
    elif isinstance(ends[0], datetime.date):
        ends = [pd.Timestamp(end) for end in ends]
        if ends[0].tz is not None:  # the ends may lie either side of a change of the clocks
            ends[1] = ends[1].tz_convert(ends[0].tz)
    return pd.Interval(*ends, closed)


_READERS: dict[str, Any] = {
    "float": float,
    "dict": dict,
    "tuple": tuple,
    "bytes": bytes.fromhex,
    "decimal": Decimal,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "timedelta": lambda content: datetime.timedelta(*content),
    "time": datetime.time.fromisoformat,
    "interval": _interval,
    "timestamp": lambda text: _pandas().Timestamp(text),
    "nanoseconds": lambda count: _pandas().Timedelta(count),
    "period": lambda content: _pandas().Period(ordinal=content[0], freq=content[1]),
}
