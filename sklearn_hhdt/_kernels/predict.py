"""Sending rows down a finished tree.

Reads a `Model` and rows; writes a `NodeStack`, and the arrays that are named as outputs.
"""

import numpy as np

from .._compat.bundle import Bundle
from .._compat.jit import helper, inlined, kernel
from .._compat.prefetch import prefetch
from .decisions import level_ties
from .nodes import (
    NO_BRANCH,
    NO_CHILD,
    Model,
    Node,
    NodeStack,
    branch_of,
    child_at,
    heaviest_child,
    pop,
    push_share,
    tested_value,
)
from .records import Record, f8, u4

EXPLORE, HALT, FOLLOW_HEAVIEST = range(3)  # what becomes of a row that lacks a tested value
# Where `next_node` sends a row that follows every branch.
ALL_CHILDREN = -2

ROWS_PER_GROUP = 128
_CELLS_PER_CACHE_LINE = 8
_MAX_PREFETCHED_COLUMNS = 64  # a path reads too little of a wider row
_MAX_SURVEYED_COLUMNS = 512


# The little that a numeric test needs, so that more of a tree fits in the processor's cache.
class Signpost(Record):
    threshold: f8
    feature: u4
    first_child: u4  # 0 at a leaf


@inlined
def next_node(node: Node, x: np.ndarray, model: Model, strategy: int) -> int:
    """The child that a row goes to from an inner node; ALL_CHILDREN; or NO_CHILD, to end here."""
    branch = branch_of(node, tested_value(node, x, model), model.listed)
    if branch != NO_BRANCH:
        return child_at(model.nodes, node, branch)
    if strategy == FOLLOW_HEAVIEST:
        return heaviest_child(model.nodes, node)
    return ALL_CHILDREN if strategy == EXPLORE else NO_CHILD


@inlined
def descend(x: np.ndarray, index: int, model: Model, strategy: int) -> tuple[int, bool]:
    """Follow a row while its path is a single one. Return where that ends, and if it forks."""
    while model.nodes[np.uint64(index)].n_children:
        child = next_node(model.nodes[np.uint64(index)], x, model, strategy)
        if child < 0:
            return index, child == ALL_CHILDREN
        index = child
    return index, False


@helper
def push_children(stack: NodeStack, nodes: np.ndarray, node: Node, share: float) -> None:
    total = 0.0
    for index in range(node.first_child, node.first_child + node.n_children):
        total += nodes[index].weight
    for index in range(node.first_child, node.first_child + node.n_children):
        if nodes[index].weight > 0:
            push_share(stack, index, share * nodes[index].weight / total)


@helper
def blend(x: np.ndarray, start: int, model: Model, stack: NodeStack, out: np.ndarray) -> None:
    """The class probabilities of a row that explores all branches where it lacks a value."""
    for label in range(len(out)):
        out[label] = 0.0
    push_share(stack, start, 1.0)
    while stack.height.n:
        index, forks = descend(x, pop(stack), model, EXPLORE)
        share = stack.shares[stack.height.n]
        if forks:
            push_children(stack, model.nodes, model.nodes[index], share)
        else:
            for label in range(len(out)):
                out[label] += share * model.probabilities[index, label]
    level_ties(out)


@kernel
def find_ends(
    X: np.ndarray,
    signposts: np.ndarray,
    slack: float,
    model: Model,
    stack: NodeStack,
    strategy: int,
    out: np.ndarray,
) -> None:
    """The node at which each row's single path ends.

    Rows advance in groups, a level at a time, so that one's wait for memory hides another's.
    The first levels also fetch the next group.
    """
    waiting = stack.nodes
    n_fetched = X.shape[1] if X.shape[1] <= _MAX_PREFETCHED_COLUMNS else 0
    for start in range(0, len(X), ROWS_PER_GROUP):
        ends, rows = out[start : start + ROWS_PER_GROUP], X[start : start + ROWS_PER_GROUP]
        for row in range(len(ends)):
            ends[row], waiting[row] = 0, row
        n_waiting = len(ends) if model.nodes[0].n_children else 0
        column = 0 if start + 2 * ROWS_PER_GROUP <= len(X) else n_fetched
        while n_waiting:
            n_still = 0
            for place in range(n_waiting):
                lane = np.uint32(waiting[place])
                if column < n_fetched:
                    prefetch(X[np.uint64(start + ROWS_PER_GROUP + lane)], column)
                post = signposts[np.uint64(ends[lane])]
                excess = rows[lane, post.feature] - post.threshold
                child = np.int64(post.first_child) + (excess > slack)
                if np.isnan(excess):  # a missing value, a nominal test or a sum
                    child = _next_by_index(ends[lane], rows[lane], model, strategy)
                    if child < 0:
                        continue
                ends[lane], waiting[np.uint64(n_still)] = child, lane
                n_still += signposts[np.uint64(child)].first_child > 0
            n_waiting, column = n_still, column + _CELLS_PER_CACHE_LINE


@helper
def _next_by_index(index: int, x: np.ndarray, model: Model, strategy: int) -> int:
    return next_node(model.nodes[index], x, model, strategy)


@kernel
def blend_rows(
    X: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    model: Model,
    stack: NodeStack,
    out: np.ndarray,
) -> None:
    for place in range(len(rows)):
        blend(X[rows[place]], starts[place], model, stack, out[place])


class Survey(Bundle):
    """By node. The first two are by class too."""

    rows: np.ndarray
    weights: np.ndarray
    totals: np.ndarray  # of weight times amount; empty for classes
    below: np.ndarray
    above: np.ndarray


@kernel
def survey_rows(
    X: np.ndarray,
    y: np.ndarray,
    amounts: np.ndarray,
    weights: np.ndarray,
    cases: np.ndarray,
    model: Model,
    stack: NodeStack,
    out: Survey,
) -> None:
    """Count the rows at each node, and find the values nearest to each threshold on either side.

    At a gap a row is counted in the heaviest child, but its values are measured in all of them.
    """
    below, above = out.below, out.above
    n_fetched = X.shape[1] if X.shape[1] <= min(_MAX_SURVEYED_COLUMNS, len(model.nodes)) else 0
    for row in range(len(X)):
        for column in range(0, n_fetched, _CELLS_PER_CACHE_LINE):
            prefetch(X[min(row + 2, len(X) - 1)], column)
        push_share(stack, 0, 1.0)
        while stack.height.n:
            index = pop(stack)
            count = int(stack.shares[stack.height.n])
            while True:
                node = model.nodes[index]
                out.rows[index, y[row]] += count * cases[row]
                out.weights[index, y[row]] += count * weights[row]
                if len(amounts):
                    out.totals[index] += count * weights[row] * amounts[row]
                if not node.n_children:
                    break
                value = tested_value(node, X[row], model)
                branch = branch_of(node, value, model.listed)
                if branch == NO_BRANCH:
                    heaviest = heaviest_child(model.nodes, node)
                    for child in range(node.first_child, node.first_child + node.n_children):
                        push_share(stack, child, count * (child == heaviest) * 1.0)
                    break
                if not np.isnan(value):
                    below[index] = max(below[index], -np.inf if branch else value)
                    above[index] = min(above[index], value if branch else np.inf)
                index = node.first_child + branch
