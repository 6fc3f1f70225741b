"""Monotone constraints, kept by parting a range of probabilities at each constrained test.

Every leaf on the lower side then answers with at most what any leaf on the upper side does.
Only the children's ranges are written.
"""

from typing import Any

import numpy as np

from ..._compat.jit import inlined
from ..._kernels.nodes import NUMERIC, Node
from ..._kernels.records import as_index


@inlined
def direction_of(node: Node, features: np.ndarray) -> int:
    """The constraint on a test. "Known against missing" orders no values, and so has none."""
    is_ordered = node.kind == NUMERIC and node.threshold < np.inf and node.n_children > 0
    return as_index(features[node.feature].direction) if is_ordered else 0


@inlined
def part_children(
    node: Node, nodes: np.ndarray, ranges: np.ndarray, own: float, middle: float, direction: int
) -> None:
    """An empty leaf answers as its parent does, with ``own``, and so that is where they part."""
    first = ranges[node.first_child]
    if node.n_children == 2:
        part_range(first, ranges[node.first_child + 1], middle, direction)
    elif (direction > 0) == (nodes[node.first_child].branch == 0):
        first.highest = min(max(own, first.lowest), first.highest)
    else:
        first.lowest = min(max(own, first.lowest), first.highest)


@inlined
def part_range(first: Any, second: Any, middle: float, direction: int) -> None:
    """Narrow two children's ranges, which start as their parent's."""
    middle = min(max(middle, first.lowest), first.highest)
    if direction > 0:
        first.highest = second.lowest = middle
    else:
        first.lowest = second.highest = middle
