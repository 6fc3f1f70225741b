"""Thresholds in as few digits as still part the training rows."""

import datetime
import math
import zoneinfo
from collections.abc import Callable

_MIN_DIGITS = 4
_TIME_STEPS = (86_400, 3_600, 60, 1, 1e-3, 1e-6)
_EPOCH = datetime.datetime(1970, 1, 1)

# Whether a rounded threshold sends every training row the same way as the exact one.
Fits = Callable[[float], bool]


def show_number(threshold: float, fits: Fits) -> str:
    for digits in range(_MIN_DIGITS, 17):
        if fits(rounded := float(f"{threshold:.{digits}g}")):
            return repr(rounded).removesuffix(".0")
    return repr(threshold).removesuffix(".0")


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
