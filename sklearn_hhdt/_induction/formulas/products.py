"""Cross-products of rows, and the errors of formulas on the two sides of some cuts.

BLAS is not used, as its sums would depend on the number of threads.
Only the arrays that are named as outputs or as room are written, and a `Selector`.
"""

import numpy as np

from ..._compat.jit import inlined, kernel, vectorised
from ..._kernels.arithmetic import EPSILON
from .selection import Selector, least_error

_GAPS = 0  # their bin
N_SPARE_LINES = 3  # of the room for a scan, before those of the bins


@kernel
def centre(
    values: np.ndarray, rows: np.ndarray, weights: np.ndarray, out: np.ndarray, means: np.ndarray
) -> None:
    """Write a column of 1, and the values less their means. Gaps and constants give 0."""
    for place in range(len(rows)):
        out[place, 0] = 1.0
    for column in range(values.shape[1]):
        total, known, low, high = 0.0, 0.0, np.inf, -np.inf
        for row in rows:
            value = values[row, column]
            if not np.isnan(value):
                total, known = total + weights[row] * value, known + weights[row]
                low, high = min(low, value), max(high, value)
        means[column] = mean = total / max(known, 1e-300)
        for place in range(len(rows)):
            value = values[rows[place], column]
            out[place, column + 1] = value - mean if low < high and not np.isnan(value) else 0.0


@kernel
def add_products(table: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """As ``np.triu_indices`` orders them. ``out`` has a line for each row, or one for all."""
    for row in range(len(table)):
        line, start = out[row if len(out) > 1 else 0], 0
        for column in range(table.shape[1]):
            _add(line[start:], table[row, column:], weights[row] * table[row, column])
            start += table.shape[1] - column


@vectorised
def _add(total: np.ndarray, part: np.ndarray, factor: float) -> None:
    for place in range(len(part)):
        total[place] += factor * part[place]


@kernel
def errors_of_cuts(
    values: np.ndarray,
    edges: np.ndarray,
    by_row: np.ndarray,
    floors: np.ndarray,
    selector: Selector,
    room: np.ndarray,
    out: np.ndarray,
) -> None:
    """By column, cut and whether gaps go left. After the edges' cuts comes that of the gaps.

    A line of ``by_row`` has a row's products, and then its weight and its observations.
    """
    bins, known, whole, side = room[N_SPARE_LINES:], room[0], room[1], room[2]
    for column in range(len(values)):
        _fill(values[column], edges[column], by_row, room)
        for bin in range(len(bins)):
            _add(whole, bins[bin], 1.0)
        for cut in range(len(bins) - 1):
            _add(known, bins[cut + 1], 1.0)
            is_new = bins[cut + 1, -2] > 0 or cut == len(bins) - 2
            for gaps_left in range(2):
                out[column, cut, gaps_left] = np.inf
                if is_new and (bins[_GAPS, -2] > 0 or not gaps_left):
                    for place in range(len(side)):
                        side[place] = known[place] + gaps_left * bins[_GAPS, place]
                    out[column, cut, gaps_left] = _both_sides(side, whole, floors, selector)


@inlined
def _fill(values: np.ndarray, edges: np.ndarray, by_row: np.ndarray, room: np.ndarray) -> None:
    for line in range(len(room)):
        for place in range(room.shape[1]):
            room[line, place] = 0.0
    for row in range(len(values)):
        bin = int(not np.isnan(values[row]))
        for edge in edges:
            bin += edge < values[row]
        _add(room[N_SPARE_LINES + bin], by_row[row], 1.0)


@inlined
def _both_sides(
    side: np.ndarray, whole: np.ndarray, floors: np.ndarray, selector: Selector
) -> float:
    for tally in range(-2, 0):
        if min(side[tally], whole[tally] - side[tally]) < floors[tally] - EPSILON:
            return np.inf
    on_left = least_error(side, side[-1], selector)
    for place in range(len(side)):
        side[place] = whole[place] - side[place]
    return on_left + least_error(side, side[-1], selector)
