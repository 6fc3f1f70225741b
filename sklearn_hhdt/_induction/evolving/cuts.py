"""The best test for a sprout's rows, from a histogram of their statistics.

Reads the `Grid`; writes the histogram and the other working space of a `Nursery`, and a gene.
"""

import numpy as np

from ..._compat.jit import helper, inlined
from ..._kernels.arithmetic import EPSILON, first_heaviest, sort_keys
from ..._kernels.chance import uniform
from ..scoring.batch import cleared
from ..splitting.tally import add_scaled
from .state import GAP_BIN, GROUPS, ORDERED, SINGLES, Gene, Grid, Nursery

_NOISE = 1e-13


@helper
def start_histogram(grid: Grid, nursery: Nursery, share: float) -> int:
    """List that share of the allowed columns, at random, in ``scanned``; return their number."""
    n_scanned, width = 0, nursery.histogram.shape[1]
    for index in range(len(grid.columns)):
        if nursery.is_allowed[index] and (share >= 1 or uniform(nursery.progress) < share):
            nursery.scanned[n_scanned], column = index, grid.columns[index]
            n_scanned += 1
            for bin in range(column.offset, column.offset + column.n_bins):
                for stat in range(width):
                    nursery.histogram[np.uint32(bin), stat] = 0.0
    return n_scanned


@inlined
def add_to_histogram(
    row: int, stat: int, weight: float, n_scanned: int, grid: Grid, nursery: Nursery
) -> None:
    bins, histogram = grid.bins[np.uint32(row)], nursery.histogram
    for place in range(n_scanned):
        index = np.uint32(nursery.scanned[place])
        histogram[np.uint32(grid.columns[index].offset + bins[index]), np.uint32(stat)] += weight


@helper
def find_test(index: int, share: float, grid: Grid, nursery: Nursery, out: Gene) -> float:
    """The test that removes most squared error, on a share of the columns; return how much."""
    sprout, n_scanned = nursery.sprouts[index], start_histogram(grid, nursery, share)
    for row in nursery.rows[sprout.start : sprout.stop]:
        for entry in range(grid.starts[row], grid.starts[row + 1]):
            stat, weight = grid.entry_stats[entry], grid.entry_weights[entry]
            add_to_histogram(row, stat, weight, n_scanned, grid, nursery)
    add_scaled(cleared(nursery.sums[1], nursery.sums.shape[1]), nursery.stats[index], 1.0)
    return scan_histogram(n_scanned, False, grid, nursery, out)


@helper
def scan_histogram(
    n_scanned: int, by_sides: bool, grid: Grid, nursery: Nursery, out: Gene
) -> float:
    """With ``by_sides`` there are two statistics, the wishes to go left and right, to be parted.

    The merit is then negative if the sides must be swapped.
    """
    best, (left, whole) = 0.0, (nursery.sums[0], nursery.sums[1])
    n_stats = 2 if by_sides else len(whole) - 1
    for index in nursery.scanned[:n_scanned]:
        column = grid.columns[index]
        lines = nursery.histogram[column.offset : column.offset + column.n_bins]
        n_bins, has_gaps = _order_bins(lines, column.kind, whole[:n_stats], nursery.order)
        for gaps_left in range(1 + has_gaps):
            add_scaled(cleared(left, len(left)), lines[GAP_BIN], 1.0 * gaps_left)
            mask = gaps_left
            for place in range(n_bins):
                bin = nursery.order[place] & 0xFF
                is_added = column.kind != SINGLES
                for stat in range(len(left)):
                    left[stat] = left[stat] * is_added + lines[np.uint32(bin), stat]
                mask = mask if column.kind == ORDERED else mask * is_added | 1 << bin
                if by_sides:
                    merit = left[0] - left[1] - (whole[0] - whole[1]) / 2
                else:
                    merit = _gain(left, whole)
                if abs(merit) > abs(best) and (
                    by_sides or is_sound(left, whole, column.direction, nursery)
                ):
                    following = nursery.order[place + 1] if place + 1 < n_bins else 2 * len(lines)
                    best, out.column, out.mask = merit, index, mask
                    out.cut = (bin + following - 1) // 2 if column.kind == ORDERED else 0
    return best


@inlined
def _order_bins(
    lines: np.ndarray, kind: int, whole: np.ndarray, order: np.ndarray
) -> tuple[int, int]:
    """List the bins that have rows; groups form by their share of the heaviest statistic.

    Returns their number, and whether an ordered column has gaps, which are not listed.
    """
    n_bins, has_gaps, pivot = 0, 0, first_heaviest(whole)
    for bin in range(len(lines)):
        weight = 0.0
        for stat in range(len(whole)):
            weight += lines[bin, stat]
        if weight > 0 and kind == ORDERED and bin == GAP_BIN:
            has_gaps = 1
        elif weight > 0:
            key = int(lines[bin, pivot] / weight * 2.0**40) if kind == GROUPS else 0
            order[n_bins] = key << 8 | bin
            n_bins += 1
    if kind == GROUPS:
        sort_keys(order[:n_bins])
    return n_bins, has_gaps


@inlined
def _gain(left: np.ndarray, whole: np.ndarray) -> float:
    on_left = weight = 0.0
    for stat in range(len(left) - 1):
        on_left, weight = on_left + left[stat], weight + whole[stat]
    squares = 0.0
    for stat in range(len(left) - 1):
        squares += (left[stat] * weight - whole[stat] * on_left) ** 2
    spread = weight * on_left * (weight - on_left)
    is_real = weight - on_left > EPSILON and squares > _NOISE**2 * spread * weight
    return squares / spread if is_real else 0.0


@helper
def is_sound(left: np.ndarray, whole: np.ndarray, direction: int, nursery: Nursery) -> bool:
    """Whether both sides of a cut keep the floors, and the cut its column's direction."""
    last, on_left, on_right = len(left) - 1, 0.0, 0.0
    for stat in range(last):
        on_left, on_right = on_left + left[stat], on_right + whole[stat] - left[stat]
    if min(on_left, on_right) < nursery.rules.min_branch - EPSILON:
        return False
    if min(left[last], whole[last] - left[last]) < nursery.progress.min_rows:
        return False
    return not direction or direction * ((whole[1] - left[1]) / on_right - left[1] / on_left) >= 0
