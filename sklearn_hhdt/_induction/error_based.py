"""C4.5's error-based pruning, with subtree raising.

A node's ``subtotal`` is the estimated error of its subtree. Raising needs the training rows, so
they are sent down again. If they are merely reordered, children use their parent's part of the
row stack; if some are copied or dropped, they go above ``top``.
"""

import math

import numpy as np

from .arithmetic import EPSILON, first_heaviest
from .bundle import Bundle
from .data import Table
from .design import SEND_COPIES, Extras
from .divide import Division, RowStack, deal_rows, divide
from .grow import add_children
from .jit import helper, inlined
from .nodes import (
    CANCELLED,
    DONE,
    NEEDS_NODES,
    NEEDS_ROWS,
    NO_CHILD,
    TOO_MANY_COPIES,
    Arena,
    branch_of,
    child_at,
    copy_test,
    lacks,
    pop,
    push,
)
from .prefetch import prefetch_row
from .records import Record

_ALLOWANCE = 0.1  # errors that a simpler tree may add
_END = -1


class Pruner(Bundle):
    stack: RowStack
    division: Division
    next_row: np.ndarray  # links the positions that reach one leaf
    reached: np.ndarray  # those leaves
    counts: np.ndarray  # by class
    rules: Record
    extras: Extras


@helper
def estimate(weight: float, errors: float, finish: Record) -> float:
    """The upper confidence limit on a leaf's errors."""
    if weight < EPSILON:
        return 0.0
    limit, least = 0.0, max(errors, 1.0)
    if least + 0.5 >= weight:
        limit = max(weight, least)
    elif errors > 0:
        z, f = finish.quantile, (least + 0.5) / weight
        spread = z * math.sqrt(f * (1 - f) / weight + z * z / (4 * weight * weight))
        limit = weight * (f + z * z / (2 * weight) + spread) / (1 + z * z / weight)
    if errors >= 1:
        return limit
    return (1 - errors) * weight * (1 - math.pow(finish.strength, 1 / weight)) + errors * limit


@helper
def prune_error_based(root: int, table: Table, arena: Arena, finish: Record, pruner: Pruner) -> int:
    nodes, usage = arena.nodes, arena.usage
    _stack_all_rows(nodes[root], table.weights, pruner.stack)
    push(arena, root)
    while usage.n_pending:
        if pruner.rules.cancelled:
            return CANCELLED
        node = nodes[arena.pending[usage.n_pending - 1]]
        if node.n_children and not node.is_open:
            status = _open(node, table, arena, finish.raising, pruner)
            if status != DONE:
                return status
            continue

        as_leaf, as_tree, heaviest = estimate(node.weight, node.errors, finish), 0.0, 0
        node.gaps_below = node.has_gaps
        for index in range(node.first_child, node.first_child + node.n_children):
            as_tree += nodes[index].subtotal
            node.gaps_below |= nodes[index].gaps_below
            if index == node.first_child or nodes[index].weight > nodes[heaviest].weight - EPSILON:
                heaviest = index
        # Raising a leaf would give the same as making this node one.
        as_raised, copy = np.inf, usage.n_nodes
        if finish.raising and node.n_children and nodes[heaviest].n_children:
            usage.cost += node.n_rows
            as_raised = _estimate_by_adding(node, heaviest, table, arena, finish, pruner)
            if np.isnan(as_raised) or (_wins(as_raised, as_tree) and not _wins(as_leaf, as_raised)):
                status = _resend(node, heaviest, table, arena, finish, pruner)
                if status != DONE:
                    return status
                as_raised = nodes[copy].subtotal

        if not node.n_children or (_wins(as_leaf, as_tree) and _wins(as_leaf, as_raised)):
            node.n_children, node.subtotal, node.gaps_below = 0, as_leaf, False
        elif _wins(as_raised, as_tree):
            if usage.n_nodes == copy:
                status = _resend(node, heaviest, table, arena, finish, pruner)
                if status != DONE:
                    return status
            copy_test(nodes[copy], node)
            node.first_child, node.n_children = nodes[copy].first_child, nodes[copy].n_children
            node.has_gaps, node.is_open = nodes[copy].has_gaps, False
            continue
        else:
            node.subtotal = as_tree
        usage.n_nodes, node.source = copy, _END
        pop(arena)
    return DONE


@inlined
def _wins(simpler: float, other: float) -> bool:
    return simpler < other + _ALLOWANCE + EPSILON


@helper
def _stack_all_rows(root: Record, weights: np.ndarray, stack: RowStack) -> None:
    root.start = root.top = 0
    for row in range(len(weights)):
        if weights[row] > 0:
            stack.rows[root.top], stack.weights[root.top] = row, weights[row]
            root.top += 1


@helper
def _send_down(node: Record, table: Table, arena: Arena, pruner: Pruner) -> int:
    """Deal the node's rows to its branches; return the children's ``top``, or -1 without room."""
    stack, division = pruner.stack, pruner.division
    start, stop, outcome = node.start, node.start + node.n_rows, division.outcome
    strategy = pruner.rules.missing_distribute
    divide(
        node,
        table,
        stack.rows[start:stop],
        stack.weights[start:stop],
        arena,
        strategy,
        division,
        pruner.extras,
    )
    in_place = not outcome.has_gaps and outcome.n_rows == node.n_rows
    if not in_place and node.top + outcome.n_rows > len(stack.rows):
        return -1
    end = start if in_place else node.top
    for branch in division.used[: outcome.n_used]:
        division.branches[branch].start = end
        end += division.branches[branch].n_rows
    if outcome.n_used:
        deal_rows(stack, start, node.n_rows, division)
    return max(end, node.top)


@inlined
def _open(node: Record, table: Table, arena: Arena, raising: bool, pruner: Pruner) -> int:
    """Queue the node's children, with their rows if raising will need them."""
    needs_rows = False
    for index in range(node.first_child, node.first_child + node.n_children):
        needs_rows |= raising and arena.nodes[index].n_children > 0
        push(arena, index)
    node.is_open = True
    if needs_rows:
        top = _send_down(node, table, arena, pruner)
        if top < 0:
            return NEEDS_ROWS
        arena.usage.cost += node.n_rows
        for index in range(node.first_child, node.first_child + node.n_children):
            child = arena.nodes[index]
            branch = pruner.division.branches[child.branch]
            child.start, child.n_rows, child.top = branch.start, branch.n_rows, top
    return DONE


@helper
def _resend(
    node: Record, source: int, table: Table, arena: Arena, finish: Record, pruner: Pruner
) -> int:
    """Append a copy of the subtree at ``source`` that holds all the rows of ``node``."""
    nodes, usage, division = arena.nodes, arena.usage, pruner.division
    if usage.n_nodes == len(nodes):
        return NEEDS_NODES
    root, floor, copies = nodes[usage.n_nodes], usage.n_pending, 0
    root.start, root.top, root.n_rows, root.depth = node.start, node.top, node.n_rows, node.depth
    root.weight, root.errors, root.n_children, root.source = node.weight, node.errors, 0, source
    root.subtotal, root.has_gaps = 0.0, False
    push(arena, usage.n_nodes)
    usage.n_nodes += 1
    while usage.n_pending > floor:
        copy = nodes[pop(arena)]
        if copy.source != NO_CHILD and nodes[copy.source].n_children:
            copy_test(nodes[copy.source], copy)
            top = _send_down(copy, table, arena, pruner)
            copies += division.outcome.n_rows - copy.n_rows
            if (
                pruner.rules.missing_distribute == SEND_COPIES
                and copies > pruner.rules.max_row_copies
            ):
                return TOO_MANY_COPIES
            if top < 0 or usage.n_nodes + division.outcome.n_used > len(nodes):
                return NEEDS_ROWS if top < 0 else NEEDS_NODES
            add_children(copy, table.y, pruner.stack, arena, division)
            for index in range(copy.first_child, copy.first_child + copy.n_children):
                nodes[index].source = child_at(nodes, nodes[copy.source], nodes[index].branch)
                nodes[index].top = top
                push(arena, index)
        if not copy.n_children:
            root.subtotal += estimate(copy.weight, copy.errors, finish)
    return DONE


@helper
def _estimate_by_adding(
    node: Record, heaviest: int, table: Table, arena: Arena, finish: Record, pruner: Pruner
) -> float:
    """What `_resend` would estimate, from the other children's rows alone.

    Returns NaN where that is not enough: at a missing value or an empty leaf.
    """
    nodes, stack, heir = arena.nodes, pruner.stack, arena.nodes[heaviest]
    if node.has_gaps or heir.gaps_below:
        return np.nan
    rows, weights = stack.rows[node.start : node.start + node.n_rows], stack.weights[node.start :]
    column = table.X[:, heir.feature]
    total, n_reached, skipped = heir.subtotal, 0, heir.start - node.start
    for step in range(node.n_rows - heir.n_rows):
        position = step if step < skipped else step + heir.n_rows
        prefetch_row(column, rows, position)
        index = _leaf_of(table.X[rows[position]], heaviest, arena)
        if index == NO_CHILD:
            total = np.nan
            break
        if nodes[index].source == _END:
            pruner.reached[n_reached] = index
            n_reached += 1
        pruner.next_row[position], nodes[index].source = nodes[index].source, position

    counts = pruner.counts
    for index in pruner.reached[:n_reached]:
        leaf = nodes[index]
        for label in range(len(counts)):
            counts[label] = arena.counts[leaf.counts, label]
        weight, position, leaf.source = leaf.weight, leaf.source, _END
        while position != _END:
            counts[table.y[rows[position]]] += weights[position]
            weight, position = weight + weights[position], pruner.next_row[position]
        errors = max(0.0, weight - counts[first_heaviest(counts)])
        total += estimate(weight, errors, finish) - leaf.subtotal
    return total


@inlined
def _leaf_of(x: np.ndarray, index: int, arena: Arena) -> int:
    while index != NO_CHILD and arena.nodes[np.uint64(index)].n_children:
        node = arena.nodes[np.uint64(index)]
        value = x[np.uint32(node.feature)]
        if lacks(node, value):
            return NO_CHILD
        index = child_at(arena.nodes, node, branch_of(node, value, arena.groups, arena.usage.slack))
    return index
