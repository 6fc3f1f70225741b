"""A shortcut for C4.5's gain on rows of weight 1, which needs no table for each cut.

Reads sorted entries and their classes; writes a `ScanSpace`, and the candidate's best cut.
"""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, inlined
from ..._kernels.arithmetic import EPSILON
from ..data.entries import prefetch_row, rank_of, row_of
from ..scoring.batch import Batch
from .cut_queue import Candidate, SearchState


class ScanSpace(Bundle):
    left: np.ndarray  # by local class
    bulk: np.ndarray  # likewise, of the candidate that is being scanned
    xlog2x: np.ndarray  # of 0, 1, 2, ...
    steps: np.ndarray  # class after class: how Σ n log n changes as each row moves left
    penalties: np.ndarray  # by position: Σ r log r
    starts: np.ndarray  # by class: its first step; and then the number of steps
    cursors: np.ndarray
    values: np.ndarray  # by position: gains, or what `read_values` writes


@inlined
def first_position(state: SearchState) -> int:
    """Where the first admissible cut is, among rows of weight 1."""
    return int(state.min_side - EPSILON)


@helper
def tabulate_gain(space: ScanSpace, local: np.ndarray, batch: Batch) -> None:
    phi, offset = space.xlog2x, 0
    for label in range(len(local)):
        space.starts[label] = offset
        total = int(batch.totals[local[label]]) if local[label] >= 0 else 0
        for n in range(total):
            rest = np.uint64(total - n - 1)
            space.steps[np.uint64(offset + n)] = (
                phi[n + 1] - phi[n] + phi[rest] - phi[np.uint64(total - n)]
            )
        offset += total
    space.starts[len(local)] = offset
    for position in range(offset):
        space.penalties[position] = phi[position + 1] + phi[np.uint64(offset - position - 1)]


@helper
def scan_gain(
    entries: np.ndarray,
    y: np.ndarray,
    local: np.ndarray,
    space: ScanSpace,
    candidate: Candidate,
    state: SearchState,
) -> None:
    """C4.5's best cut, by updating N times the gain as each row moves to the left."""
    n_known = len(entries)
    first, end = max(first_position(state), state.n_bulk - 1), n_known - first_position(state)
    if first + 2 > end:
        return
    cursors, steps, gains = space.cursors, space.steps, space.values
    for label in range(len(cursors)):
        cursors[label] = space.starts[label]
    cells = space.xlog2x[n_known] + (_move_bulk(local, space) if state.n_bulk else 0.0)
    for index in range(state.n_bulk, first + 1):
        label = y[row_of(entries[index])]
        cells += steps[cursors[label]]
        cursors[label] += 1
    window, penalties = entries[first:end], space.penalties[first:]
    n_cuts, most = 0, 0
    for index in range(len(window) - 1):
        prefetch_row(y, window, index)
        following = window[np.uint64(index + 1)]
        is_cut = rank_of(window[index]) != rank_of(following)
        n_cuts += is_cut
        gains[index] = gain = (cells - penalties[index]) * is_cut
        label = y[row_of(following)]
        cursor = cursors[label]
        cursors[label] = cursor + 1
        cells += steps[cursor]
        # Positive doubles order as their bits do, and integers compare without a branch.
        most = max(most, int(np.float64(gain).view(np.int64)))

    divisor, peak = n_known / state.scale, np.int64(most).view(np.float64)
    if peak * n_cuts > space.xlog2x[n_cuts]:  # otherwise the cost of naming a cut rules it out
        best = _last_to_displace(gains[: len(window) - 1], peak, EPSILON * divisor)
        if best >= 0:
            candidate.merit, candidate.choice = gains[best] / divisor, first + best
            candidate.n_cuts, candidate.left, candidate.known = n_cuts, first + best + 1, n_known


@inlined
def _move_bulk(local: np.ndarray, space: ScanSpace) -> float:
    """Move the cursors past it, and return the sum of the steps that they pass."""
    phi, total = space.xlog2x, 0.0
    for label in range(len(local)):
        n_all = int(space.starts[label + 1] - space.starts[label])
        n_moved = int(space.bulk[local[label]]) if n_all else 0
        space.cursors[label] += n_moved
        total += phi[n_moved] + phi[n_all - n_moved] - phi[n_all]
    return total


@inlined
def _last_to_displace(gains: np.ndarray, peak: float, tolerance: float) -> int:
    """The winner when each gain must exceed the incumbent's, at first 0, by the tolerance."""
    start = 0
    while gains[np.uint64(start)] < peak - 4 * tolerance:
        start += 1
    if gains[start] < peak - 2 * tolerance:
        start = 0  # this one might not have displaced an earlier gain
    best, bar = -1, tolerance
    for index in range(start, len(gains)):
        if gains[index] > bar:
            best, bar = index, gains[index] + tolerance
            if bar >= peak:
                break
    return best
