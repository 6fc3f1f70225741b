"""Numbers of few digits, for kernels and for Python alike. Nothing is written."""

import math

import numpy as np

from .._compat.jit import also_in_python

_MAX_EXACT_POWER = 22  # of ten, in a double


@also_in_python
def with_decimals(value: float, decimals: float) -> float:
    if not abs(decimals) <= _MAX_EXACT_POWER:
        return value
    scale = math.pow(10.0, abs(decimals))
    rounded = np.rint(value * scale) / scale if decimals > 0 else np.rint(value / scale) * scale
    return float(rounded) + 0.0  # never -0


@also_in_python
def with_digits(value: float, digits: int) -> float:
    if not 0 < abs(value) < np.inf:
        return 0.0
    return with_decimals(value, digits - 1 - np.floor(math.log10(abs(value))))


def shortest(value: float, tolerance: float) -> float:
    """The number of fewest digits within a tolerance; 0 has none."""
    candidates = (with_digits(value, digits) if digits else 0.0 for digits in range(17))
    return next((each for each in candidates if abs(each - value) <= tolerance), float(value))
