"""Trees as flat arrays of nodes, and the tests that route a value.

Children are adjacent, in branch order, and come after their parent; so a backward pass visits
children first. Empty leaves are counted but not stored, or a feature with many values would fill
the memory with them.
"""

import numpy as np

from .arithmetic import EPSILON, first_heaviest
from .bundle import Bundle
from .jit import helper, inlined
from .records import Record, record_type

# SINGLED is GROUPED with one listed value, except that a missing value counts as another.
NUMERIC, MULTIWAY, GROUPED, SINGLED = range(4)
NO_CHILD = -1

# What a kernel reports.
DONE, NEEDS_NODES, NEEDS_GROUPS, NEEDS_ROWS, TOO_MANY_COPIES, CANCELLED = range(6)

NODE = record_type(
    # The test. A node without children is a leaf, whatever its other fields say.
    threshold="f8",
    feature="i4",
    first_child="i4",
    n_children="i4",
    n_branches="i4",  # children and empty leaves
    kind="i1",
    listed_branch="i1",  # GROUPED: the branch of the listed values; all others take the other
    has_gaps="?",  # some training row here lacks the tested value
    was_searched="?",
    group_start="i4",
    group_size="i4",
    # The training rows.
    branch="i4",
    depth="i4",
    label="i4",
    counts="i4",  # its line of class weights
    n_rows="i4",
    weight="f8",
    errors="f8",
    # Working fields of the pass that is under way.
    start="i4",  # of its rows on the row stack
    top="i4",  # of the part of the row stack that its ancestors and their children hold
    source="i4",
    is_open="?",
    gaps_below="?",
    subtotal="f8",
    n_leaves="f8",
    wrong_as_leaf="f8",
    wrong_here="f8",
    wrong_below="f8",
)

USAGE = record_type(
    n_nodes="i8", n_groups="i8", n_pending="i8", row_copies="i8", cost="i8", slack="f8"
)


class Arena(Bundle):
    """Room for a grown tree, followed by the copies that are cut back from it."""

    nodes: np.ndarray
    counts: np.ndarray  # (capacity, n_classes)
    groups: np.ndarray  # the sorted, listed values of GROUPED tests
    pending: np.ndarray  # a stack of nodes, as nothing may recurse
    shares: np.ndarray  # a weight for each pending node
    usage: Record


@inlined
def exceeds(value: float, threshold: float, slack: float) -> bool:
    return value - threshold > slack


@inlined
def lacks(node: Record, value: float) -> bool:
    """Whether a test cannot route a value, and so leaves it to a missing-value strategy."""
    return np.isnan(value) and node.kind != SINGLED


@inlined
def branch_of(node: Record, value: float, groups: np.ndarray, slack: float) -> int:
    """The branch of a value that the test does not lack."""
    if node.kind == NUMERIC:
        return int(exceeds(value, node.threshold, slack))
    if node.kind == MULTIWAY:
        return int(value)
    low, high = node.group_start, node.group_start + node.group_size
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if groups[middle] <= value else (low, middle)
    return node.listed_branch if groups[low] == value else 1 - node.listed_branch


@inlined
def child_at(nodes: np.ndarray, node: Record, branch: int) -> int:
    """The child on a branch, or NO_CHILD for an empty leaf."""
    if node.n_children == node.n_branches:
        return node.first_child + branch
    low, high = node.first_child, node.first_child + node.n_children
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if nodes[middle].branch <= branch else (low, middle)
    return low if nodes[low].branch == branch else NO_CHILD


@inlined
def push(arena: Arena, index: int) -> None:
    arena.pending[arena.usage.n_pending] = index
    arena.usage.n_pending += 1


@inlined
def pop(arena: Arena) -> int:
    arena.usage.n_pending -= 1
    return arena.pending[arena.usage.n_pending]


@helper
def describe_rows(
    node: Record, counts: np.ndarray, y: np.ndarray, rows: np.ndarray, weights: np.ndarray
) -> None:
    """Make ``node`` a leaf that holds the given rows."""
    for label in range(len(counts)):
        counts[label] = 0.0
    total = 0.0
    for position in range(len(rows)):
        counts[y[rows[position]]] += weights[position]
        total += weights[position]
    node.n_rows, node.n_children, node.weight = len(rows), 0, total
    node.label = first_heaviest(counts)
    node.errors = max(0.0, total - counts[node.label])
    node.was_searched = node.is_open = node.has_gaps = False


@inlined
def copy_test(source: Record, target: Record) -> None:
    target.threshold, target.feature, target.kind = source.threshold, source.feature, source.kind
    target.n_branches, target.listed_branch = source.n_branches, source.listed_branch
    target.group_start, target.group_size = source.group_start, source.group_size


@inlined
def is_stopped(node: Record, finish: Record, root_weight: float) -> bool:
    """Whether one of the optional stop rules makes this node a leaf."""
    return (
        node.depth >= finish.max_depth
        or node.weight < finish.min_fraction * root_weight + EPSILON
        or node.weight - node.errors > finish.max_accuracy * node.weight - EPSILON
    )


@helper
def copy_tree(arena: Arena, root: int, finish: Record, n_features: int) -> int:
    """Append a breadth-first copy, cut back by the stop rules; return what growing it cost.

    The caller makes sure of the room. Copies share their class weights with the originals.
    """
    nodes = arena.nodes
    index = end = arena.usage.n_nodes
    nodes[end] = nodes[root]
    end += 1
    cost = 0
    while index < end:
        node = nodes[index]
        if is_stopped(node, finish, nodes[root].weight):
            node.n_children = 0
        elif node.was_searched:
            cost += node.n_rows * n_features
        first, node.first_child = node.first_child, end
        for child in range(first, first + node.n_children):
            nodes[end] = nodes[child]
            end += 1
        index += 1
    arena.usage.n_nodes = end
    return cost


@helper
def count_nodes(arena: Arena, root: int) -> int:
    """The size of a tree, empty leaves included."""
    size = 1
    push(arena, root)
    while arena.usage.n_pending:
        node = arena.nodes[pop(arena)]
        if node.n_children:
            size += node.n_branches
            for child in range(node.first_child, node.first_child + node.n_children):
                push(arena, child)
    return size
