"""Collapsing, and the pruners that only turn nodes into leaves.

They work on a fresh copy of a tree, which fills ``nodes`` with children after their parents, and
may visit nodes that are already cut off.
"""

import math

import numpy as np

from .arithmetic import EPSILON
from .data import Table
from .jit import helper, inlined
from .nodes import NO_CHILD, Arena, pop
from .predict import explores, next_node, push_children, push_share
from .records import Record

_COLLAPSE_SLACK = 1e-3


@inlined
def _total_up(node: Record, nodes: np.ndarray) -> None:
    """Set ``subtotal`` to the training errors of the node's leaves, and count them."""
    node.subtotal = 0.0 if node.n_children else node.errors
    node.n_leaves = node.n_branches - node.n_children if node.n_children else 1
    for child in range(node.first_child, node.first_child + node.n_children):
        node.subtotal += nodes[child].subtotal
        node.n_leaves += nodes[child].n_leaves


@helper
def collapse(nodes: np.ndarray, root: int) -> None:
    """Make a leaf of every subtree that mends no training error."""
    for index in range(len(nodes) - 1, root - 1, -1):
        _total_up(nodes[index], nodes)
    for node in nodes[root:]:
        if node.subtotal >= node.errors - _COLLAPSE_SLACK:
            node.n_children = 0


@helper
def prune_minimum_error(nodes: np.ndarray, root: int, counts: np.ndarray, m: float) -> None:
    priors, per_weight = counts[nodes[root].counts], m / nodes[root].weight
    for index in range(len(nodes) - 1, root - 1, -1):
        node, most = nodes[index], 0.0
        for label in range(len(priors)):
            most = max(most, counts[node.counts, label] + per_weight * priors[label])
        node.subtotal = 1 - most / (node.weight + m)
        errors = weight = 0.0
        for child in range(node.first_child, node.first_child + node.n_children):
            errors += nodes[child].weight * nodes[child].subtotal
            weight += nodes[child].weight
        if node.n_children and node.subtotal > errors / weight + EPSILON:
            node.subtotal = errors / weight
        else:
            node.n_children = 0


@helper
def prune_pessimistic(nodes: np.ndarray, root: int, n_std_errors: float) -> None:
    for index in range(len(nodes) - 1, root - 1, -1):
        _total_up(nodes[index], nodes)
    for node in nodes[root:]:
        corrected = node.subtotal + node.n_leaves / 2
        deviation = math.sqrt(max(0.0, corrected * (node.weight - corrected) / node.weight))
        if node.errors + 0.5 < corrected + n_std_errors * deviation + EPSILON:
            node.n_children = 0


@helper
def count_holdout_errors(root: int, holdout: Table, arena: Arena, strategy: int) -> float:
    """Set the weight that each node would get wrong as a leaf, and that which ends there wrong.

    Returns the total weight of the holdout.
    """
    for node in arena.nodes[root : arena.usage.n_nodes]:
        node.wrong_as_leaf = node.wrong_here = 0.0
    total = 0.0
    for row in range(len(holdout.y)):
        x, label = holdout.X[row], holdout.y[row]
        total += holdout.weights[row]
        push_share(arena, root, holdout.weights[row])
        while arena.usage.n_pending:
            index = pop(arena)
            weight = arena.shares[arena.usage.n_pending]
            while index != NO_CHILD:
                node = arena.nodes[index]
                wrong = weight * (node.label != label)
                node.wrong_as_leaf += wrong
                arena.usage.cost += 1
                if not node.n_children:
                    break
                index = next_node(node, x[node.feature], arena, strategy)
                if index == NO_CHILD and explores(node, x, strategy):
                    push_children(arena, node, weight)
                elif index == NO_CHILD:
                    node.wrong_here += wrong
    return total


@inlined
def _holdout_errors(node: Record, nodes: np.ndarray) -> float:
    """The subtree's holdout errors, given its children's in ``wrong_below``."""
    wrong = node.wrong_here if node.n_children else node.wrong_as_leaf
    for child in range(node.first_child, node.first_child + node.n_children):
        wrong += nodes[child].wrong_below
    return wrong


@helper
def prune_reduced_error(nodes: np.ndarray, root: int) -> None:
    for index in range(len(nodes) - 1, root - 1, -1):
        node = nodes[index]
        node.wrong_below = _holdout_errors(node, nodes)
        if node.wrong_as_leaf < node.wrong_below + EPSILON:
            node.n_children, node.wrong_below = 0, node.wrong_as_leaf


@helper
def prune_cost_complexity(
    arena: Arena, root: int, holdout_weight: float, n_std_errors: float
) -> None:
    """Cut the weakest links until one leaf is left, then restore those after the chosen step.

    A node that is cut keeps its children in ``source`` and the step in ``top``.
    """
    nodes, inner, rates = arena.nodes[: arena.usage.n_nodes], arena.pending, arena.shares
    for node in nodes[root:]:
        node.source, node.top = node.n_children, -1
        node.wrong_below, node.subtotal, node.n_leaves = node.wrong_as_leaf, node.errors, 1
    n_steps, least, lowest = 0, -np.inf, np.inf
    while True:
        n_inner = _cut_weakest(nodes, root, least, n_steps, inner)
        least = np.inf
        for place in range(n_inner - 1, -1, -1):
            node = nodes[inner[place]]
            _total_up(node, nodes)
            node.wrong_below = _holdout_errors(node, nodes)
            least = min(least, _link_strength(node))
        arena.usage.cost += n_inner
        rates[n_steps] = nodes[root].wrong_below / holdout_weight
        lowest = min(lowest, rates[n_steps])
        if not n_inner:
            break
        n_steps += 1

    variance = max(0.0, lowest * (1 - lowest) / holdout_weight)
    limit = lowest + n_std_errors * math.sqrt(variance) + EPSILON / holdout_weight
    while rates[n_steps] > limit:
        n_steps -= 1
    for node in nodes[root:]:
        if node.top > n_steps:
            node.n_children = node.source


@inlined
def _link_strength(node: Record) -> float:
    return (node.errors - node.subtotal) / (node.n_leaves - 1)


@helper
def _cut_weakest(nodes: np.ndarray, root: int, least: float, step: int, inner: np.ndarray) -> int:
    """Cut the links as weak as ``least``, and list the inner nodes left, parents first."""
    n_inner, place = 0, -1
    while place < n_inner:
        first = root if place < 0 else np.int64(nodes[inner[place]].first_child)
        for index in range(first, first + (1 if place < 0 else nodes[inner[place]].n_children)):
            node = nodes[index]
            if node.n_children and step and _link_strength(node) < least + EPSILON:
                node.n_children, node.top = 0, step
                node.wrong_below, node.subtotal, node.n_leaves = node.wrong_as_leaf, node.errors, 1
            elif node.n_children:
                inner[n_inner] = index
                n_inner += 1
        place += 1
    return n_inner
