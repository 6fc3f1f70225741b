"""The rows of the nodes that are being worked on, and their sorted lists.

An entry of such a list packs a row (low half) with the rank of its value (high half).

If most rows have a column's lowest value, as with one-hot codes and counts, they are its *bulk*. A
node's list has the right number of bulk entries, each with a row of that value, but perhaps not
with one of the node's. So the work on such a column goes with its other rows alone.
"""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import inlined
from ..._compat.prefetch import prefetch

BULK_RANK, MISSING_RANK = -1, 2**31 - 1
_STEPS_AHEAD, _ENTRIES_AHEAD = 24, 64
_ENTRIES_IN_CACHE, _ENTRIES_IN_A_LINE = 2**18, 8


@inlined
def row_of(entry: int) -> np.uint32:
    return np.uint32(entry & 0xFFFFFFFF)


@inlined
def rank_of(entry: int) -> int:
    return entry >> 32


@inlined
def count_bulk(entries: np.ndarray) -> int:
    count = len(entries) if rank_of(entries[0]) == BULK_RANK else 0
    while count and rank_of(entries[np.uint64(count - 1)]) != BULK_RANK:
        count -= 1
    return count


@inlined
def prefetch_row(by_row: np.ndarray, rows: np.ndarray, position: int) -> None:
    """In a loop over rows or entries, start to fetch what a later step reads from ``by_row``."""
    later = rows[np.uint64(min(position + _STEPS_AHEAD, len(rows) - 1))]
    prefetch(by_row, np.int64(row_of(later)))


@inlined
def prefetch_list(order: np.ndarray, slot: int, start: int, stop: int) -> None:
    """Start to fetch the ends of a node's list. Those of a wide table lie far apart."""
    if order.size > _ENTRIES_IN_CACHE and slot < len(order):
        prefetch(order[slot], start)
        for position in range(stop - 1, max(start, stop - _ENTRIES_AHEAD), -_ENTRIES_IN_A_LINE):
            prefetch(order[slot], position)


class RowStack(Bundle):
    """Each node has a range of it. Children overlap where rows go to several branches."""

    rows: np.ndarray
    weights: np.ndarray
    order: np.ndarray  # (n_numeric, capacity): the same rows, sorted by each feature
