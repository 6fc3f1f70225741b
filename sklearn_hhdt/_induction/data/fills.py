"""The values that stand in for a missing number.

Reads a column at some rows; writes Fill records.
"""

import math

import numpy as np

from ..._compat.jit import helper, inlined
from ..._kernels.records import Record, f8
from ..._kernels.short_numbers import with_decimals


class Fill(Record):
    """One for each class, then one for all rows."""

    value: f8
    weight: f8
    low: f8
    high: f8


@helper
def find_fills(
    column: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    by_class: bool,
    fills: np.ndarray,
) -> None:
    """Set each class's fill value to a weighted mean of the finite values in some rows."""
    overall, lowest = fills[len(fills) - 1], np.inf
    for fill in fills:
        fill.value, fill.weight, fill.low, fill.high = 0.0, 0.0, np.inf, -np.inf
    for position in range(len(rows)):
        value = column[rows[position]]
        lowest = value if value < lowest else lowest
        if np.isfinite(value):
            _include(overall, value, weights[position])
            if by_class:
                _include(fills[y[rows[position]]], value, weights[position])
    overall.value = _rounded_mean(overall) if overall.weight else lowest
    for label in range(len(fills) - 1):
        fill = fills[label]
        fill.value = _rounded_mean(fill) if fill.weight else overall.value


@inlined
def _include(fill: Fill, value: float, weight: float) -> None:
    # Weights total at most 2**53, so the scaled sum cannot overflow.
    fill.value += value * 2.0**-54 * weight
    fill.weight += weight
    fill.low, fill.high = min(fill.low, value), max(fill.high, value)


@helper
def _rounded_mean(fill: Fill) -> float:
    """Drop the digits that depend on row order, lest a cut part 3 from a mean of 2.99...9."""
    mean = fill.value / fill.weight * 2.0**54
    spread = max(fill.high - fill.low, 1e-3 * abs(mean))
    if 1e-12 < spread < 1e9:
        mean = with_decimals(mean, 9 - np.floor(math.log10(spread)))
    return min(max(mean, fill.low), fill.high)
