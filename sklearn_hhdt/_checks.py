"""Checks of parameter values, with errors that say what was given and what is allowed."""

import math
from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

import numpy as np


def suggestion(word: Any, known: Collection[Any]) -> str:
    """Return " Did you mean ...?" if a known word is close, otherwise nothing."""
    close = get_close_matches(str(word)[:100], [str(option) for option in known], n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def check_choice(name: str, value: Any, options: Collection[Any]) -> Any:
    if (value is None or isinstance(value, str | bool | np.bool_)) and value in options:
        return value
    raise ValueError(
        f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}."
        + suggestion(value, options)
    )


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def check_integer(name: str, value: Any, low: int, high: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be an integer from {low} to {high}; got {value!r}.")
    return int(value)


def check_number(
    name: str, value: Any, low: float, high: float = math.inf, ends: str = "[]"
) -> float:
    """Check a finite number against an interval whose ``ends`` are written as in "(]"."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if is_number and abs(value) < 1e308:
        number = float(value)
        above = number >= low if ends[0] == "[" else number > low
        below = number <= high if ends[1] == "]" else number < high
        if above and below:
            return number
    closing = ")" if math.isinf(high) else ends[1]
    raise ValueError(
        f"{name} must be a number in {ends[0]}{low:g}, {high:g}{closing}; got {value!r}."
    )


def check_seed(value: Any) -> None:
    if value is not None and not isinstance(value, np.random.RandomState | np.random.Generator):
        check_integer("random_state", value, 0, 2**32 - 1)


def draw_seed(random_state: Any) -> int:
    """Reduce any ``random_state`` to an integer, leaving NumPy's global state alone."""
    check_seed(random_state)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(np.random.default_rng(random_state).integers(2**31 - 1))


def check_times(times: Any) -> tuple[float, ...]:
    values = np.ravel(times)
    if not (
        len(values) and values.dtype.kind in "iuf" and (np.isfinite(values) & (values >= 0)).all()
    ):
        raise ValueError(f"times must be one or more numbers from 0 up; got {times!r}.")
    return tuple(values.astype(float).tolist())
