"""What a node would lose as a leaf, and the collapsing of subtrees that lose no less.

These passes, like the pruners', work on a fresh copy of a tree that fills the arena from ``root``
on, and may visit nodes that are already cut off.

Reads an `Arena`; writes the ledger, and makes leaves.
"""

import numpy as np

from ..._compat.jit import also_in_python, helper, inlined, kernel
from ..._kernels.arithmetic import EPSILON, LN2, first_heaviest, xlog2x
from ..._kernels.decisions import decide, expected_cost
from ..._kernels.records import Record, f8
from ..builds import AMOUNTS, CLASSES, Build, only_in
from ..data.anchors import mean_of, potential
from ..growing.arena import Arena
from ..plan import DEVIANCE, ERROR_LOSS, LOG_LOSS, SQUARED_LOSS, Rules
from .space import Finisher


class Losses(Record):
    as_leaf: f8  # the node's own loss
    as_tree: f8  # that of its subtree
    n_leaves: f8  # of its subtree, empty ones included


_COLLAPSE_SLACK = 1e-3


@helper
def loss_of_stats(
    stats: np.ndarray, loss: int, costs: np.ndarray, power: float, build: Build
) -> float:
    """For scans. Of amounts it is on a scale of its own, and lacks a sum over the rows."""
    weight = most = squares = 0.0
    for stat in stats:
        weight, most, squares = weight + stat, max(most, stat), squares + stat * stat
    if loss == SQUARED_LOSS:  # of classes, it is half their Gini impurity
        return (weight - squares / weight) / 2
    if loss == DEVIANCE:
        return _deviance(stats[1], weight, power, build)
    if loss == LOG_LOSS:
        bits = xlog2x(weight)
        for stat in stats:
            bits -= xlog2x(stat)
        return max(0.0, bits * LN2)
    return expected_cost(stats, costs, decide(stats, costs)) if len(costs) else weight - most


@only_in(AMOUNTS, otherwise=0.0)
def _deviance(high: float, weight: float, power: float, build: Build) -> float:
    return weight * potential(mean_of(high, weight), power)


@also_in_python
def loss_unit(loss: int, rules: Rules) -> float:
    """The loss to which tolerances are scaled."""
    return 1.0 if loss == LOG_LOSS else rules.loss_unit


@kernel
def total_loss(
    stats: np.ndarray, loss: int, costs: np.ndarray, power: float, build: Build
) -> float:
    """Of the leaves whose statistics are its lines."""
    total = 0.0
    for line in range(len(stats)):
        if stats[line, first_heaviest(stats[line])] > EPSILON:
            total += loss_of_stats(stats[line], loss, costs, power, build)
    return total


@helper
def loss_of(arena: Arena, index: int, loss: int, finisher: Finisher) -> float:
    if loss >= SQUARED_LOSS or (loss == ERROR_LOSS and not len(finisher.costs)):
        return arena.summaries[index].errors
    return _weigh(arena.stats[arena.summaries[index].line], loss, finisher)


@only_in(CLASSES, otherwise=0.0)
def _weigh(stats: np.ndarray, loss: int, finisher: Finisher) -> float:
    return loss_of_stats(stats, loss, finisher.costs, 0.0, finisher.build)


@inlined
def total_up(index: int, nodes: np.ndarray, ledger: np.ndarray) -> None:
    """Set a node's ``as_tree`` and ``n_leaves`` from its children's."""
    node, entry = nodes[index], ledger[index]
    entry.as_tree = 0.0 if node.n_children else entry.as_leaf
    entry.n_leaves = node.n_branches - node.n_children if node.n_children else 1
    for child in range(node.first_child, node.first_child + node.n_children):
        entry.as_tree += ledger[child].as_tree
        entry.n_leaves += ledger[child].n_leaves


@helper
def collapse(arena: Arena, root: int, ledger: np.ndarray, unit: float, margin: float) -> None:
    """Make a leaf of every subtree that lessens no loss, given each node's ``as_leaf``."""
    nodes = arena.model.nodes
    for index in range(arena.usage.n_nodes - 1, root - 1, -1):
        total_up(index, nodes, ledger)
    for index in range(root, arena.usage.n_nodes):
        if ledger[index].as_tree * margin >= ledger[index].as_leaf - _COLLAPSE_SLACK * unit:
            nodes[index].n_children = 0
