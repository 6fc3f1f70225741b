"""Thresholds in as few digits as still part the training rows."""

import datetime
import math
import zoneinfo
from collections.abc import Callable

_MIN_DIGITS, _MAX_FULL_DIGITS = 4, 9
_TIME_STEPS = (86_400, 3_600, 60, 1, 1e-3, 1e-6)
_EPOCH = datetime.datetime(1970, 1, 1)

# Whether a rounded threshold sends every training row the same way as the exact one.
Fits = Callable[[float], bool]


def show_exactly(number: float) -> str:
    return repr(number).removesuffix(".0")


def show_number(threshold: float, fits: Fits) -> str:
    """The midpoint of two short decimals is shown in full, as new rows may well fall next to it."""
    in_full = float(f"{threshold:.{_MAX_FULL_DIGITS}g}")
    if math.isclose(in_full, threshold, rel_tol=1e-14) and fits(in_full):
        return show_exactly(in_full)
    for digits in range(_MIN_DIGITS, 17):
        if fits(rounded := float(f"{threshold:.{digits}g}")):
            return show_exactly(rounded)
    return show_exactly(threshold)


def last_within(threshold: float, slack: float) -> float:
    """The largest value for which ``value - threshold > slack`` is false."""
    if not slack or not math.isfinite(threshold):
        return threshold
    low, high = threshold, math.nextafter(threshold + 2 * slack, math.inf)
    while low < (middle := low + (high - low) / 2) < high:
        low, high = (low, middle) if middle - threshold > slack else (middle, high)
    return low


def _round_seconds(seconds: float, fits: Fits) -> float:
    for step in _TIME_STEPS:
        for rounded in (math.floor(seconds / step) * step, math.ceil(seconds / step) * step):
            if fits(rounded):
                return rounded
    return seconds


def show_duration(seconds: float, fits: Fits) -> str:
    rounded = _round_seconds(seconds, fits)
    return "-" * (rounded < 0) + str(datetime.timedelta(seconds=abs(rounded)))


def show_datetime(seconds: float, fits: Fits, zone: str | None) -> str:
    offset = 0.0 if zone is None else _utc_offset(seconds, zone)
    local = _round_seconds(seconds + offset, lambda rounded: fits(rounded - offset))
    text = str(_EPOCH + datetime.timedelta(seconds=local))
    if zone is None:
        return text.removesuffix(" 00:00:00")
    hours, minutes = divmod(round(abs(offset) / 60), 60)
    return f"{text}{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}"


def _utc_offset(seconds: float, zone: str) -> float:
    try:
        offset = datetime.datetime.fromtimestamp(seconds, zoneinfo.ZoneInfo(zone)).utcoffset()
    except (KeyError, ValueError, OSError):  # a zone without a standard name is shown as UTC
        return 0.0
    return offset.total_seconds() if offset else 0.0
