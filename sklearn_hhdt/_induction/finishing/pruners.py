"""The pruners that only turn nodes into leaves, and the choice among them.

Reads an `Arena`; writes the ledger, and makes leaves.
"""

import math

import numpy as np

from ..._compat.jit import helper, on_demand
from ..._kernels.arithmetic import EPSILON
from .. import plan, status
from ..builds import AMOUNTS, CLASSES, only_in
from ..data.table import Table
from ..growing.arena import Arena
from ..plan import FinishRecord
from .holdout import count_holdout_errors, prune_cost_complexity, prune_reduced_error
from .losses import total_up
from .space import Finisher


@only_in(CLASSES, AMOUNTS, otherwise=status.UNKNOWN_CODE)
def prune_by_cutting(
    root: int,
    holdout: Table,
    finish: FinishRecord,
    arena: Arena,
    finisher: Finisher,
) -> int:
    """The ledger comes with each node's loss as a leaf."""
    ledger = finisher.ledger
    if finish.pruner == plan.LEAF_PENALTY:
        if finish.max_leaves == plan.UNLIMITED:  # or the budget weighs the penalty in
            _prune_by_penalty(arena, root, ledger, finish.leaf_penalty, finisher.rules.loss_unit)
        return status.DONE
    return _prune_as_published(root, holdout, finish, arena, finisher)


@on_demand
def _prune_as_published(
    root: int, holdout: Table, finish: FinishRecord, arena: Arena, finisher: Finisher
) -> int:
    """These pruners count errors, whatever the loss."""
    ledger = finisher.ledger
    for index in range(root, arena.usage.n_nodes):
        ledger[index].as_leaf = arena.summaries[index].errors
    if finish.pruner == plan.MINIMUM_ERROR:
        _prune_minimum_error(arena, root, ledger, finish.m_estimate)
    elif finish.pruner == plan.PESSIMISTIC:
        _prune_pessimistic(arena, root, ledger, finish.n_std_errors)
    elif finish.pruner != plan.REDUCED_ERROR and finish.pruner != plan.COST_COMPLEXITY:
        return status.UNKNOWN_CODE
    elif len(holdout.y):
        wrong = finisher.holdout_errors
        weight = count_holdout_errors(root, holdout, arena, finish.missing_predict, wrong)
        if finish.pruner == plan.REDUCED_ERROR:
            prune_reduced_error(arena, root, wrong)
        else:
            prune_cost_complexity(arena, root, ledger, wrong, weight, finish.n_std_errors)
    return status.DONE


@helper
def _prune_by_penalty(
    arena: Arena, root: int, ledger: np.ndarray, penalty: float, loss_unit: float
) -> None:
    nodes = arena.model.nodes
    for index in range(arena.usage.n_nodes - 1, root - 1, -1):
        total_up(index, nodes, ledger)
        entry = ledger[index]
        if entry.as_leaf - entry.as_tree < penalty * (entry.n_leaves - 1) + EPSILON * loss_unit:
            nodes[index].n_children, entry.as_tree, entry.n_leaves = 0, entry.as_leaf, 1


@helper
def _prune_minimum_error(arena: Arena, root: int, ledger: np.ndarray, m: float) -> None:
    """Here ``as_tree`` is an estimated error rate."""
    nodes, counts = arena.model.nodes, arena.stats
    priors, per_weight = counts[arena.summaries[root].line], m / nodes[root].weight
    for index in range(arena.usage.n_nodes - 1, root - 1, -1):
        node, line, most = nodes[index], arena.summaries[index].line, 0.0
        for label in range(len(priors)):
            most = max(most, counts[line, label] + per_weight * priors[label])
        rate = 1 - most / (node.weight + m)
        errors = weight = 0.0
        for child in range(node.first_child, node.first_child + node.n_children):
            errors += nodes[child].weight * ledger[child].as_tree
            weight += nodes[child].weight
        if node.n_children and rate > errors / weight + EPSILON:
            rate = errors / weight
        else:
            node.n_children = 0
        ledger[index].as_tree = rate


@helper
def _prune_pessimistic(arena: Arena, root: int, ledger: np.ndarray, n_std_errors: float) -> None:
    nodes = arena.model.nodes
    for index in range(arena.usage.n_nodes - 1, root - 1, -1):
        total_up(index, nodes, ledger)
    for index in range(root, arena.usage.n_nodes):
        node, entry = nodes[index], ledger[index]
        corrected = entry.as_tree + entry.n_leaves / 2
        deviation = math.sqrt(max(0.0, corrected * (node.weight - corrected) / node.weight))
        if entry.as_leaf + 0.5 < corrected + n_std_errors * deviation + EPSILON:
            node.n_children = 0
