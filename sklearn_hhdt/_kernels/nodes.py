"""Trees as flat arrays of nodes, and the tests that route a row.

Children are adjacent, in branch order, and come after their parent; so a backward pass visits
children first. During training, empty leaves are counted but not stored, or a feature with many
values would fill the memory with them.

Reads a `Model`; writes only a `NodeStack`, and the target of `copy_test`.
"""

import math
from typing import Any

import numpy as np

from .._compat.bundle import Bundle
from .._compat.jit import helper, inlined
from .arithmetic import EPSILON
from .records import Record, as_index, f8, i1, i4, i8

NUMERIC, SUM, MULTIWAY, GROUPED = range(4)  # the first two have a threshold
NO_CHILD = NO_BRANCH = -1

# The role of a given node. The first two stand for a branch; the others are those of a `Test`.
FREE, LEAF = 0, 1  # the design grows it; it stays a leaf
BEST_CUT = 2  # the design chooses the cut of its column, which is then fixed
FIXED = 3  # it is never moved or pruned
LOOSE = 4  # the design may prune it, and puts its threshold midway between the rows that it parts


class Node(Record):
    # The test. A node without children is a leaf, whatever these say.
    threshold: f8  # infinite for "known against missing", on a feature of any kind
    slack: f8
    feature: i4
    first_item: i4  # of its listed values (GROUPED) or its terms (SUM)
    n_items: i4
    missing_branch: i4  # NO_BRANCH leaves a missing value to a strategy
    n_branches: i4  # children and empty leaves
    kind: i1
    listed_branch: i1  # the branch of the listed values; all others take the other
    # Its place in the tree.
    first_child: i4
    n_children: i4
    branch: i4  # of its parent
    weight: f8  # its part in a blend of its parent's branches


class TermRecord(Record):
    feature: i8
    coefficient: f8
    floor: f8  # the term is log(max(value, floor)); NaN for the value itself
    share: f8  # of the sum's importance


class Height(Record):
    n: i8


class Model(Bundle):
    nodes: np.ndarray
    probabilities: np.ndarray  # (n_nodes, n_classes): each node's answer
    listed: np.ndarray  # the listed values of GROUPED tests, each list sorted
    terms: np.ndarray  # of SUM tests


class NodeStack(Bundle):
    """Nodes that wait their turn, as nothing may recurse."""

    nodes: np.ndarray
    shares: np.ndarray  # a weight for each
    height: Height


def new_node_stack(capacity: int) -> NodeStack:
    return NodeStack(np.empty(capacity, np.int32), np.empty(capacity), Height.new())


@inlined
def push(stack: NodeStack, index: int) -> None:
    stack.nodes[stack.height.n] = index
    stack.height.n += 1


@inlined
def push_share(stack: NodeStack, index: int, share: float) -> None:
    stack.shares[stack.height.n] = share
    push(stack, index)


@inlined
def pop(stack: NodeStack) -> int:
    """Its share stays at ``stack.shares[stack.height.n]`` until the next push."""
    stack.height.n -= 1
    return as_index(stack.nodes[stack.height.n])


@helper
def sum_of_terms(terms: np.ndarray, first: int, n_terms: int, x: np.ndarray) -> float:
    """Added from left to right, as every export prints and runs it."""
    total = 0.0
    for place in range(first, first + n_terms):
        term = terms[place]
        value = x[term.feature]
        if not np.isnan(term.floor):
            value = math.log(term.floor if value < term.floor else value)
        total += term.coefficient * value
    return total


@inlined
def tested_value(node: Node, x: np.ndarray, model: Model) -> float:
    if node.kind == SUM:
        return sum_of_terms(model.terms, node.first_item, node.n_items, x)
    return x[np.uint32(node.feature)]


@inlined
def exceeds(value: float, threshold: float, slack: float) -> bool:
    return value - threshold > slack


@inlined
def branch_of(node: Node, value: float, listed: np.ndarray) -> int:
    """NO_BRANCH if the value is missing, and the test has no place for that."""
    if np.isnan(value):
        return as_index(node.missing_branch)
    if node.kind <= SUM:
        return int(exceeds(value, node.threshold, node.slack))
    if node.kind == MULTIWAY:
        return int(value)
    low, high = node.first_item, node.first_item + node.n_items
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if listed[middle] <= value else (low, middle)
    return node.listed_branch if listed[low] == value else 1 - node.listed_branch


@inlined
def child_at(nodes: np.ndarray, node: Node, branch: int) -> int:
    """The child on a branch, or NO_CHILD for an empty leaf."""
    if node.n_children == node.n_branches:
        return node.first_child + branch
    low, high = node.first_child, node.first_child + node.n_children
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if nodes[middle].branch <= branch else (low, middle)
    return low if nodes[low].branch == branch else NO_CHILD


@inlined
def heaviest_child(nodes: np.ndarray, node: Node) -> int:
    """The first of equals."""
    best = node.first_child
    for index in range(node.first_child + 1, node.first_child + node.n_children):
        if nodes[index].weight > nodes[best].weight + EPSILON:
            best = index
    return best


@inlined
def last_heaviest_child(nodes: np.ndarray, node: Node) -> int:
    best = node.first_child
    for index in range(node.first_child + 1, node.first_child + node.n_children):
        if nodes[index].weight > nodes[best].weight - EPSILON:
            best = index
    return best


@inlined
def copy_test(source: Node | Any, target: Node) -> None:
    """The source may also be a `Split`."""
    target.kind, target.feature, target.n_branches = source.kind, source.feature, source.n_branches
    target.threshold, target.slack = source.threshold, source.slack
    target.first_item, target.n_items = source.first_item, source.n_items
    target.listed_branch, target.missing_branch = source.listed_branch, source.missing_branch


@helper
def list_breadth_first(nodes: np.ndarray, root: int, out: np.ndarray) -> int:
    """Write the nodes of a tree to ``out``, and return their number."""
    out[0], place, end = root, 0, 1
    while place < end:
        node = nodes[out[place]]
        for child in range(node.first_child, node.first_child + node.n_children):
            out[end] = child
            end += 1
        place += 1
    return end
