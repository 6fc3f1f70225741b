"""Where between two values a threshold goes. These functions only read."""

import math

import numpy as np

from ..._compat.jit import helper, inlined, on_demand
from ..._kernels.nodes import exceeds
from ..._kernels.short_numbers import with_decimals
from ..data.entries import row_of
from ..plan import J48_SLACK

_SHORT_DIGITS, _NOISE = 10, 2.0**-51


@inlined
def midpoint(below: float, above: float) -> float:
    middle = (below + above) / 2
    if np.isinf(middle):
        middle = below / 2 + above / 2
    return middle if below <= middle < above else below


@helper
def decimal_midpoint(below: float, above: float) -> float:
    """The midpoint, without the noise of binary arithmetic where it is a short decimal.

    That decimal keeps its side, so the test is exactly ``<=`` it or ``<`` it.
    """
    middle, size = midpoint(below, above), max(abs(below), abs(above))
    short = with_decimals(middle, _SHORT_DIGITS - np.ceil(math.log10(size)))
    tidy = short if short <= middle else np.nextafter(short, -np.inf)
    return tidy if abs(short - middle) < _NOISE * size and below <= tidy < above else middle


@helper
def round_midpoint(below: float, above: float) -> float:
    """A number of few digits, within a tenth of the gap from its middle."""
    middle = midpoint(below, above)
    rounded = with_decimals(middle, np.ceil(-math.log10((above - below) / 5)))
    return rounded if below < rounded < above else middle


@on_demand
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
