"""Sending rows down a finished tree."""

import numpy as np

from .arithmetic import EPSILON, TIE, first_heaviest
from .design import EXPLORE, HALT
from .jit import helper, inlined, kernel
from .nodes import NO_CHILD, Arena, branch_of, child_at, lacks, pop, push
from .prefetch import prefetch
from .records import Record, record_type

ROWS_PER_GROUP = 128
_CELLS_PER_CACHE_LINE = 8
_MAX_PREFETCHED_COLUMNS = 64  # a path reads too little of a wider row
# The little that a numeric test needs, so that more of a tree fits in the processor's cache.
SIGNPOST = record_type(threshold="f8", feature="u4", first_child="u4")  # 0 at a leaf


@inlined
def heaviest_child(nodes: np.ndarray, node: Record) -> int:
    best = node.first_child
    for index in range(node.first_child + 1, node.first_child + node.n_children):
        if nodes[index].weight > nodes[best].weight + EPSILON:
            best = index
    return best


@inlined
def next_node(node: Record, value: float, arena: Arena, strategy: int) -> int:
    """The one child that a row goes to; NO_CHILD if it ends here, or explores all of them."""
    if not lacks(node, value):
        return child_at(arena.nodes, node, branch_of(node, value, arena.groups, arena.usage.slack))
    return NO_CHILD if strategy <= HALT else heaviest_child(arena.nodes, node)


@inlined
def descend(x: np.ndarray, index: int, arena: Arena, strategy: int) -> int:
    """Follow a row for as long as its path is a single one."""
    while arena.nodes[np.uint64(index)].n_children:
        node = arena.nodes[np.uint64(index)]
        child = next_node(node, x[np.uint32(node.feature)], arena, strategy)
        if child == NO_CHILD:
            break
        index = child
    return index


@inlined
def explores(node: Record, x: np.ndarray, strategy: int) -> bool:
    return strategy == EXPLORE and node.n_children > 0 and lacks(node, x[node.feature])


@inlined
def push_share(arena: Arena, index: int, share: float) -> None:
    arena.shares[arena.usage.n_pending] = share
    push(arena, index)


@inlined
def push_children(arena: Arena, node: Record, share: float) -> None:
    total = 0.0
    for index in range(node.first_child, node.first_child + node.n_children):
        total += arena.nodes[index].weight
    for index in range(node.first_child, node.first_child + node.n_children):
        if arena.nodes[index].weight > 0:
            push_share(arena, index, share * arena.nodes[index].weight / total)


@helper
def mix(x: np.ndarray, root: int, arena: Arena, out: np.ndarray) -> None:
    """The class probabilities of a row that explores all branches where it lacks a value."""
    for label in range(len(out)):
        out[label] = 0.0
    push_share(arena, root, 1.0)
    while arena.usage.n_pending:
        node = arena.nodes[descend(x, pop(arena), arena, EXPLORE)]
        share = arena.shares[arena.usage.n_pending]
        if explores(node, x, EXPLORE):
            push_children(arena, node, share)
        else:
            counts = arena.counts[node.counts]
            # An empty leaf, which only a written-out tree stores, points to its parent.
            factor = share / (node.weight if node.weight else arena.nodes[node.counts].weight)
            for label in range(len(out)):
                out[label] += factor * counts[label]
    _level_ties(out)


@inlined
def _level_ties(shares: np.ndarray) -> None:
    """Make classes that tie for the lead exactly equal, so that an argmax picks the first."""
    lead = shares[first_heaviest(shares)]
    for label in range(len(shares)):
        if lead < shares[label] <= lead * (1 + 2 * TIE):
            shares[label] = lead


@inlined
def predict_label(x: np.ndarray, root: int, arena: Arena, strategy: int, spare: np.ndarray) -> int:
    index = descend(x, root, arena, strategy)
    if not explores(arena.nodes[index], x, strategy):
        return arena.nodes[index].label
    mix(x, index, arena, spare)
    return first_heaviest(spare)


@kernel
def find_ends(
    X: np.ndarray, signposts: np.ndarray, arena: Arena, strategy: int, out: np.ndarray
) -> None:
    """The node at which each row's single path ends.

    Rows advance in groups, a level at a time, so that one's wait for memory hides another's.
    The first levels also fetch the next group.
    """
    waiting, slack = arena.pending, arena.usage.slack
    n_fetched = X.shape[1] if X.shape[1] <= _MAX_PREFETCHED_COLUMNS else 0
    for start in range(0, len(X), ROWS_PER_GROUP):
        ends, rows = out[start : start + ROWS_PER_GROUP], X[start : start + ROWS_PER_GROUP]
        for row in range(len(ends)):
            ends[row], waiting[row] = 0, row
        n_waiting = len(ends) if arena.nodes[0].n_children else 0
        column = 0 if start + 2 * ROWS_PER_GROUP <= len(X) else n_fetched
        while n_waiting:
            n_still = 0
            for place in range(n_waiting):
                lane = np.uint32(waiting[place])
                if column < n_fetched:
                    prefetch(X[np.uint64(start + ROWS_PER_GROUP + lane)], column)
                post = signposts[np.uint64(ends[lane])]
                value = rows[lane, post.feature]
                excess = value - post.threshold
                child = np.int64(post.first_child) + (excess > slack)
                if np.isnan(excess):  # a missing value or a nominal test
                    child = _next_by_index(ends[lane], value, arena, strategy)
                    if child == NO_CHILD:
                        continue
                ends[lane], waiting[np.uint64(n_still)] = child, lane
                n_still += signposts[np.uint64(child)].first_child > 0
            n_waiting, column = n_still, column + _CELLS_PER_CACHE_LINE


@helper
def _next_by_index(index: int, value: float, arena: Arena, strategy: int) -> int:
    return next_node(arena.nodes[index], value, arena, strategy)


@kernel
def mix_rows(
    X: np.ndarray, rows: np.ndarray, starts: np.ndarray, arena: Arena, out: np.ndarray
) -> None:
    for place in range(len(rows)):
        mix(X[rows[place]], starts[place], arena, out[place])


@kernel
def measure_gaps(X: np.ndarray, arena: Arena, below: np.ndarray, above: np.ndarray) -> None:
    """For each two-way test, the nearest values either side among the rows that can reach it."""
    for row in range(len(X)):
        push(arena, 0)
        while arena.usage.n_pending:
            index = pop(arena)
            while index != NO_CHILD and arena.nodes[index].n_children:
                node = arena.nodes[index]
                value = X[row, node.feature]
                if lacks(node, value):
                    for child in range(node.first_child, node.first_child + node.n_children):
                        push(arena, child)
                    break
                branch = branch_of(node, value, arena.groups, arena.usage.slack)
                below[index] = max(below[index], -np.inf if branch else value)
                above[index] = min(above[index], value if branch else np.inf)
                index = child_at(arena.nodes, node, branch)
