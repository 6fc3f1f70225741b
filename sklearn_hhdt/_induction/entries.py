"""An entry of a sorted list packs a row (low half) with the rank of its value (high half)."""

import numpy as np

from .jit import inlined

MISSING_RANK = 2**31 - 1


@inlined
def row_of(entry: int) -> np.uint32:
    return np.uint32(entry & 0xFFFFFFFF)


@inlined
def rank_of(entry: int) -> int:
    return entry >> 32
