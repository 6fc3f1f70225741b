"""Where between two values a threshold goes. These functions only read."""

import math

import numpy as np

from ..._compat.jit import helper, inlined
from ..data.entries import row_of
from ..model.nodes import exceeds
from ..plan import J48_SLACK

_MAX_EXACT_POWER = 22  # of ten, in a double


@inlined
def midpoint(below: float, above: float) -> float:
    middle = (below + above) / 2
    if np.isinf(middle):
        middle = below / 2 + above / 2
    return middle if below <= middle < above else below


@helper
def round_midpoint(below: float, above: float) -> float:
    """A number of few digits, within a tenth of the gap from its middle."""
    middle = midpoint(below, above)
    decimals = np.ceil(-math.log10((above - below) / 5))
    if abs(decimals) > _MAX_EXACT_POWER:
        return middle
    scale = math.pow(10.0, abs(decimals))
    rounded = np.rint(middle * scale) / scale if decimals > 0 else np.rint(middle / scale) * scale
    return rounded + 0.0 if below < rounded < above else middle


@helper
def largest_value_within(
    limit: float, column: np.ndarray, weights: np.ndarray, entries: np.ndarray
) -> float:
    """The largest training value that would not exceed ``limit``; held-out rows do not count."""
    low, high = 0, len(entries)
    while low < high:
        middle = (low + high) // 2
        value = column[row_of(entries[middle])]
        beyond = np.isnan(value) or exceeds(value, limit, J48_SLACK)
        low, high = (low, middle) if beyond else (middle + 1, high)
    for position in range(low - 1, -1, -1):
        if weights[row_of(entries[position])] > 0:
            return column[row_of(entries[position])]
    return -np.inf
