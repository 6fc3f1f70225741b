"""A threshold as text that is true of every value, the printed one included."""

import datetime
import math
import zoneinfo
from collections.abc import Callable

from .conditions import Bound

_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECONDS = 1_000_000


def show_exactly(number: float) -> str:
    return repr(float(number) + 0.0).removesuffix(".0")


def last_within(threshold: float, slack: float) -> float:
    """The largest value for which ``value - threshold > slack`` is false."""
    if not slack or not math.isfinite(threshold):
        return threshold
    low, high = threshold, math.nextafter(threshold + 2 * slack, math.inf)
    while low < (middle := low + (high - low) / 2) < high:
        low, high = (low, middle) if middle - threshold > slack else (middle, high)
    return low


def _bound(value: float, last: str, first: str) -> Bound:
    """By the last value below it, or by the first above if that is far shorter."""
    if len(first) < len(last) - 3:
        return Bound(value, ("<", first), (">=", first))
    return Bound(value, ("<=", last), (">", last))


def number_bound(value: float) -> Bound:
    following = value if math.isinf(value) else math.nextafter(value, math.inf)
    return _bound(value, show_exactly(value), show_exactly(following))


def time_bound(seconds: float, show: Callable[[int], str]) -> Bound:
    """To the microsecond."""
    last = math.floor(seconds) * _MICROSECONDS + round(seconds % 1 * _MICROSECONDS)
    last -= last // _MICROSECONDS + last % _MICROSECONDS / _MICROSECONDS > seconds
    return _bound(seconds, show(last), show(last + 1))


def halfway_bound(value: float, step: int, show: Callable[[int], str]) -> Bound:
    """By the two whole steps that it parts."""
    low = math.floor(value / step) * step
    return Bound(value, ("<=", show(low)), (">=", show(low + step)))


def show_duration(microseconds: int) -> str:
    text = str(datetime.timedelta(microseconds=abs(microseconds)))
    return "-" * (microseconds < 0) + text.removesuffix(", 0:00:00")


def show_datetime(microseconds: int, zone: str | None) -> str:
    instant = _EPOCH + datetime.timedelta(microseconds=microseconds)
    if zone is None:
        return str(instant).removesuffix(" 00:00:00")
    instant = instant.replace(tzinfo=datetime.UTC)
    try:
        return str(instant.astimezone(zoneinfo.ZoneInfo(zone)))
    except (KeyError, ValueError, OSError):  # a zone without a standard name is shown as UTC
        return str(instant)
