"""The rows of the nodes that are being worked on, and their sorted lists.

An entry of such a list packs a row (low half) with the rank of its value (high half).
"""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import inlined
from ..._compat.prefetch import prefetch

MISSING_RANK = 2**31 - 1
_STEPS_AHEAD = 24


@inlined
def row_of(entry: int) -> np.uint32:
    return np.uint32(entry & 0xFFFFFFFF)


@inlined
def rank_of(entry: int) -> int:
    return entry >> 32


@inlined
def prefetch_row(by_row: np.ndarray, rows: np.ndarray, position: int) -> None:
    """In a loop over rows or entries, start to fetch what a later step reads from ``by_row``."""
    later = rows[np.uint64(min(position + _STEPS_AHEAD, len(rows) - 1))]
    prefetch(by_row, np.int64(row_of(later)))


class RowStack(Bundle):
    """Each node has a range of it. Children overlap where rows go to several branches."""

    rows: np.ndarray
    weights: np.ndarray
    order: np.ndarray  # (n_numeric, capacity): the same rows, sorted by each feature
