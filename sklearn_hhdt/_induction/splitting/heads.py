"""Counting the real rows of a branch, and those of them with an event, in one integer.

Rows are the low half and events the high, so that sums and differences serve both at once.
Nothing is written.
"""

from ..._compat.jit import inlined

ONE_EVENT = 1 << 32


@inlined
def has_enough(heads: int, needed: int) -> bool:
    return heads % ONE_EVENT >= needed % ONE_EVENT and heads // ONE_EVENT >= needed // ONE_EVENT


@inlined
def feeds_both(heads: int, total: int, needed: int) -> bool:
    return has_enough(heads, needed) and has_enough(total - heads, needed)
