"""Growing a tree, depth first."""

import numpy as np

from .arithmetic import EPSILON
from .c45 import NO_FEATURE
from .data import Columns, Table
from .design import SEND_COPIES
from .divide import Division, RowStack, deal_rows, divide
from .jit import helper, kernel
from .machine import Machine
from .nodes import (
    CANCELLED,
    DONE,
    NEEDS_GROUPS,
    NEEDS_NODES,
    NEEDS_ROWS,
    TOO_MANY_COPIES,
    Arena,
    describe_rows,
    is_stopped,
    pop,
    push,
)
from .partition import partition_order
from .records import Record
from .sorted_rows import Labels, NodeRows
from .split import Splitter, choose_feature, write_test


@kernel
def plant(table: Table, columns: Columns, stack: RowStack, arena: Arena, rules: Record) -> None:
    """Start a tree whose root holds the rows of positive weight."""
    n_rows = 0
    for row in range(len(table.weights)):
        if table.weights[row] > 0:
            stack.rows[n_rows], stack.weights[n_rows] = row, table.weights[row]
            n_rows += 1
    for slot in range(0 if rules.sorts_once else len(stack.order)):
        source, target, count = columns.order[slot], stack.order[slot], 0
        if n_rows == len(source):
            for position in range(n_rows):
                target[position] = source[position]
            continue
        for entry in source:
            target[count] = entry
            count += table.weights[entry & 0xFFFFFFFF] > 0
    root, usage = arena.nodes[0], arena.usage
    root.counts = root.depth = root.branch = root.start = 0
    describe_rows(root, arena.counts[0], table.y, stack.rows[:n_rows], stack.weights)
    usage.n_nodes, usage.n_groups, usage.n_pending, usage.row_copies = 1, 0, 0, 0
    push(arena, 0)


@kernel
def grow(
    table: Table,
    columns: Columns,
    stack: RowStack,
    arena: Arena,
    stops: Record,
    labels: Labels,
    splitter: Splitter,
    division: Division,
    machine: Machine | None,
) -> int:
    """Split the pending nodes. If it asks for room, a second call carries on where it stopped."""
    rules, usage, root_weight = splitter.contest.rules, arena.usage, arena.nodes[0].weight
    while usage.n_pending:
        index = pop(arena)
        node = arena.nodes[index]
        if _is_leaf(node, rules, stops, root_weight):
            continue
        start, stop = node.start, node.start + node.n_rows
        rows = NodeRows(stack.rows[start:stop], stack.weights[start:stop], start, stack, labels)
        counts = arena.counts[index]
        feature = choose_feature(table, columns, rows, counts, root_weight, splitter, machine)
        node.was_searched = True
        if rules.cancelled:
            return CANCELLED
        if feature == NO_FEATURE:
            continue

        status = NEEDS_GROUPS
        if usage.n_groups + columns.features[feature].n_values <= len(arena.groups):
            node.group_start = usage.n_groups
            groups = arena.groups[usage.n_groups :]
            write_test(node, feature, table, columns, rows, splitter, groups)
            strategy, extras = rules.missing_distribute, splitter.contest.extras
            divide(node, table, rows.rows, rows.weights, arena, strategy, division, extras)
            status = _branch_out(node, table.y, stack, arena, rules, division)
        if status != DONE:
            push(arena, index)
            return status
        usage.n_groups += node.group_size
        if node.n_children and not rules.sorts_once and _has_heirs(node, arena.nodes, rules, stops):
            spare = splitter.lists.rebuilt
            partition_order(stack, start, len(rows.rows), division, labels, spare)
    return DONE


@helper
def _is_leaf(node: Record, rules: Record, stops: Record, root_weight: float) -> bool:
    too_light = node.weight < 2 * rules.min_branch - EPSILON
    return too_light or node.errors < EPSILON or is_stopped(node, stops, root_weight)


@helper
def _has_heirs(node: Record, nodes: np.ndarray, rules: Record, stops: Record) -> bool:
    """Whether any child will need its sorted lists."""
    for child in range(node.first_child, node.first_child + node.n_children):
        if not _is_leaf(nodes[child], rules, stops, nodes[0].weight):
            return True
    return False


@helper
def _branch_out(
    node: Record, y: np.ndarray, stack: RowStack, arena: Arena, rules: Record, division: Division
) -> int:
    """Give the node the children of a division, whose rows replace its own on the stack."""
    usage, outcome, branches = arena.usage, division.outcome, division.branches
    used = division.used[: outcome.n_used]
    if len(used) < 2:
        return DONE
    copies = outcome.n_rows - node.n_rows if rules.missing_distribute == SEND_COPIES else 0
    if usage.row_copies + copies > rules.max_row_copies:
        return TOO_MANY_COPIES
    if usage.n_nodes + len(used) > len(arena.nodes):
        return NEEDS_NODES
    if node.start + outcome.n_rows > len(stack.rows):
        return NEEDS_ROWS
    usage.row_copies += copies

    # The largest child lies lowest and is split last, which keeps the stack short.
    largest = 0
    for place in range(len(used)):
        if branches[used[place]].n_rows > branches[used[largest]].n_rows:
            largest = place
    top = node.start
    for step in range(len(used)):
        place = (largest + step) % len(used)
        branches[used[place]].start = top
        top += branches[used[place]].n_rows
        push(arena, usage.n_nodes + place)
    deal_rows(stack, node.start, node.n_rows, division)
    add_children(node, y, stack, arena, division)
    return DONE


@helper
def add_children(
    node: Record, y: np.ndarray, stack: RowStack, arena: Arena, division: Division
) -> None:
    """Append a leaf for each used branch, once the rows are dealt."""
    usage, outcome = arena.usage, division.outcome
    node.first_child, node.n_children = usage.n_nodes, outcome.n_used
    node.has_gaps = outcome.has_gaps or outcome.n_rows != node.n_rows
    for branch in division.used[: outcome.n_used]:
        child, start = arena.nodes[usage.n_nodes], division.branches[branch].start
        child.branch, child.depth, child.start = branch, node.depth + 1, start
        child.counts = usage.n_nodes
        rows = stack.rows[start : start + division.branches[branch].n_rows]
        describe_rows(child, arena.counts[child.counts], y, rows, stack.weights[start:])
        usage.n_nodes += 1
