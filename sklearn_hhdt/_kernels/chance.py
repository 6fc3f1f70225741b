"""Random numbers inside a kernel. Their state is the field ``random`` of any record."""

from typing import Any

from .._compat.jit import inlined


@inlined
def uniform(state: Any) -> float:
    """Marsaglia's xorshift, on 32 bits so that it is the same when interpreted."""
    x = state.random
    x ^= x << 13 & 0xFFFFFFFF
    x ^= x >> 17
    x ^= x << 5 & 0xFFFFFFFF
    state.random = x
    return (x * 69069 & 0xFFFFFFFF) / 2.0**32
