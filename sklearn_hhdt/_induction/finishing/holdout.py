"""Reduced-error and cost-complexity pruning, which judge subtrees on held-out rows.

Reads an `Arena` and the holdout; writes HoldoutErrors records and the ledger, and makes leaves.
"""

import math

import numpy as np

from ..._compat.jit import helper, inlined
from ..._kernels.arithmetic import EPSILON
from ..._kernels.nodes import NO_CHILD, pop, push_share
from ..._kernels.predict import ALL_CHILDREN, next_node, push_children
from ..._kernels.records import Record, f8, i4
from ..data.table import Table
from ..growing.arena import Arena
from .losses import Losses, total_up


class HoldoutErrors(Record):
    as_leaf: f8  # the weight that the node would get wrong as a leaf
    ending_here: f8  # the wrong weight that reaches none of its children
    as_tree: f8
    cut_at: i4  # the step of the weakest-link sequence that made it a leaf, or -1
    n_hidden: i4  # the children that it had until then


@helper
def count_holdout_errors(
    root: int, holdout: Table, arena: Arena, strategy: int, wrong: np.ndarray
) -> float:
    """Set ``as_leaf`` and ``ending_here``, and return the total weight of the holdout."""
    model, pending = arena.model, arena.pending
    for entry in wrong[root : arena.usage.n_nodes]:
        entry.as_leaf = entry.ending_here = 0.0
    total = 0.0
    for row in range(len(holdout.y)):
        total += holdout.weights[row]
        push_share(pending, root, holdout.weights[row])
        while pending.height.n:
            index = pop(pending)
            weight = pending.shares[pending.height.n]
            while index >= 0:
                node, entry, label = model.nodes[index], wrong[index], arena.summaries[index].label
                right = holdout.soft[row, label] if len(holdout.soft) else holdout.y[row] == label
                entry.as_leaf += weight * (1 - right)
                arena.usage.cost += 1
                if not node.n_children:
                    break
                index = next_node(node, holdout.X[row], model, strategy)
                if index == ALL_CHILDREN:
                    push_children(pending, model.nodes, node, weight)
                elif index == NO_CHILD:
                    entry.ending_here += weight * (1 - right)
    return total


@inlined
def _total_up_wrong(index: int, nodes: np.ndarray, wrong: np.ndarray) -> None:
    node, entry = nodes[index], wrong[index]
    entry.as_tree = entry.ending_here if node.n_children else entry.as_leaf
    for child in range(node.first_child, node.first_child + node.n_children):
        entry.as_tree += wrong[child].as_tree


@helper
def prune_reduced_error(arena: Arena, root: int, wrong: np.ndarray) -> None:
    nodes = arena.model.nodes
    for index in range(arena.usage.n_nodes - 1, root - 1, -1):
        _total_up_wrong(index, nodes, wrong)
        if wrong[index].as_leaf < wrong[index].as_tree + EPSILON:
            nodes[index].n_children, wrong[index].as_tree = 0, wrong[index].as_leaf


@helper
def prune_cost_complexity(
    arena: Arena,
    root: int,
    ledger: np.ndarray,
    wrong: np.ndarray,
    holdout_weight: float,
    n_std_errors: float,
) -> None:
    """Cut the weakest links until one leaf is left, then restore those after the chosen step."""
    nodes, inner, rates = arena.model.nodes, arena.pending.nodes, arena.pending.shares
    for index in range(root, arena.usage.n_nodes):
        wrong[index].n_hidden, wrong[index].cut_at = nodes[index].n_children, -1
        _count_as_leaf(ledger[index], wrong[index])
    n_steps, least, lowest = 0, -np.inf, np.inf
    while True:
        n_inner = _cut_weakest(nodes, root, ledger, wrong, least, n_steps, inner)
        least = np.inf
        for place in range(n_inner - 1, -1, -1):
            total_up(inner[place], nodes, ledger)
            _total_up_wrong(inner[place], nodes, wrong)
            least = min(least, _link_strength(ledger[inner[place]]))
        arena.usage.cost += n_inner
        rates[n_steps] = wrong[root].as_tree / holdout_weight
        lowest = min(lowest, rates[n_steps])
        if not n_inner:
            break
        n_steps += 1

    variance = max(0.0, lowest * (1 - lowest) / holdout_weight)
    limit = lowest + n_std_errors * math.sqrt(variance) + EPSILON / holdout_weight
    while rates[n_steps] > limit:
        n_steps -= 1
    for index in range(root, arena.usage.n_nodes):
        if wrong[index].cut_at > n_steps:
            nodes[index].n_children = wrong[index].n_hidden


@inlined
def _count_as_leaf(entry: Losses, wrong: HoldoutErrors) -> None:
    wrong.as_tree, entry.as_tree, entry.n_leaves = wrong.as_leaf, entry.as_leaf, 1


@inlined
def _link_strength(entry: Losses) -> float:
    return (entry.as_leaf - entry.as_tree) / (entry.n_leaves - 1)


@helper
def _cut_weakest(
    nodes: np.ndarray,
    root: int,
    ledger: np.ndarray,
    wrong: np.ndarray,
    least: float,
    step: int,
    inner: np.ndarray,
) -> int:
    """Cut the links as weak as ``least``, and list the inner nodes left, parents first."""
    n_inner, place = 0, -1
    while place < n_inner:
        first = root if place < 0 else np.int64(nodes[inner[place]].first_child)
        for index in range(first, first + (1 if place < 0 else nodes[inner[place]].n_children)):
            node = nodes[index]
            if node.n_children and step and _link_strength(ledger[index]) < least + EPSILON:
                node.n_children, wrong[index].cut_at = 0, step
                _count_as_leaf(ledger[index], wrong[index])
            elif node.n_children:
                inner[n_inner] = index
                n_inner += 1
        place += 1
    return n_inner
