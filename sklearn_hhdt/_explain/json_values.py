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
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {"float": repr(value)}
    if isinstance(value, dict):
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
    if np.iterable(value):
        return [write_value(item) for item in value]
    raise ValueError(f"{value!r}, of type {type(value).__name__}, cannot be written as JSON.")


def read_value(stored: Any) -> Any:
    if isinstance(stored, list):
        return [read_value(item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    ((kind, content),) = stored.items()
    return _READERS[kind](read_value(content))


def _interval(content: list[Any]) -> Any:
    import pandas as pd

    *ends, closed = content
    return pd.Interval(*(pd.Timestamp(x) if hasattr(x, "year") else x for x in ends), closed)


_READERS: dict[str, Any] = {
    "float": float,
    "dict": dict,
    "tuple": tuple,
    "bytes": bytes.fromhex,
    "decimal": Decimal,
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "timedelta": lambda content: datetime.timedelta(*content),
    "interval": _interval,
}
