"""Growing a tree, depth first.

Reads the table and its columns; writes an `Arena` and a `Grower`.
"""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, inlined, kernel
from ..._kernels.arithmetic import EPSILON
from ..._kernels.nodes import (
    BEST_CUT,
    FIXED,
    FREE,
    LEAF,
    LOOSE,
    NO_BRANCH,
    SUM,
    Node,
    copy_test,
    last_heaviest_child,
    pop,
    push,
)
from ..._kernels.records import Record, f8, i8
from .. import status
from ..builds import AMOUNTS, CLASSES, only_in
from ..data.columns import Columns
from ..data.entries import RowStack
from ..data.table import Table
from ..plan import SEND_COPIES, SEND_LEARNED, FinishRecord, Rules
from ..scoring.machine import Machine
from ..splitting.best_split import Splitter, find_best_split
from ..splitting.split import NO_FEATURE, NodeIndex, NodeRows
from .amounts import count_clipping, measure_amounts, set_anchors
from .arena import Arena, is_stopped, make_leaf
from .dealing import add_children, deal_rows, deal_sorted_lists
from .given import Given, centre_test, given_child, learn_gap_branch, role_of
from .monotone import direction_of, part_children
from .real_rows import mark_fed_branches, move_homes
from .routing import Routing, route_rows


class Bud(Record):
    """A node that waits to be split."""

    start: i8  # of its rows on the row stack
    given: i8  # its node among the given tests, or NOT_GIVEN
    lowest: f8  # the range that monotone constraints leave for its mean
    highest: f8


class Grower(Bundle):
    stack: RowStack
    buds: np.ndarray  # by node
    index: NodeIndex
    splitter: Splitter
    routing: Routing
    given: Given


@kernel
def plant(
    root: int,
    given: int,
    table: Table,
    columns: Columns,
    stack: RowStack,
    buds: np.ndarray,
    arena: Arena,
    rules: Rules,
) -> None:
    """Start a tree whose root holds the rows of positive weight. Earlier nodes are kept."""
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
    make_leaf(arena, root, table, stack.rows[:n_rows], stack.weights)
    usage, summary, bud = arena.usage, arena.summaries[root], buds[root]
    summary.depth, summary.path_leaves, arena.model.nodes[root].branch = 0, 1, 0
    bud.start, bud.given, bud.lowest, bud.highest = 0, given, -np.inf, np.inf
    usage.n_nodes, usage.row_copies = root + 1, 0
    if not root:
        usage.n_listed = usage.n_terms = 0
    arena.pending.height.n = 0
    push(arena.pending, root)


@kernel
def grow(
    table: Table,
    columns: Columns,
    arena: Arena,
    stops: FinishRecord,
    grower: Grower,
    machine: Machine | None,
) -> int:
    """Split the pending nodes. If it asks for something, a second call carries on."""
    stack, splitter, queue = grower.stack, grower.splitter, grower.splitter.queue
    rules, state, root_weight = queue.rules, queue.state, arena.model.nodes[0].weight
    while arena.pending.height.n:
        index = pop(arena.pending)
        bud, summary, node = grower.buds[index], arena.summaries[index], arena.model.nodes[index]
        role = role_of(grower.given, bud.given)
        start, stop = bud.start, bud.start + summary.n_rows
        weights = stack.weights[start:stop]
        rows = NodeRows(stack.rows[start:stop], weights, start, stack, grower.index)
        if not summary.depth:
            measure_amounts(index, index, table, rows.rows, weights, arena, queue)
        if _is_leaf(arena, index, role, rules, stops):
            continue
        state.node, state.lowest, state.highest = index, bud.lowest, bud.highest
        set_anchors(index, table, rows.rows, weights, arena, queue)
        if role == FREE and rules.max_terms > 1 and splitter.sums.status.node != index:
            push(arena.pending, index)
            return status.NEEDS_SUMS
        state.only = grower.given.model.nodes[bud.given].feature if role == BEST_CUT else NO_FEATURE
        if role > BEST_CUT:
            _take_given(node, bud.given, table, columns, rows, grower)
        else:
            counts, summary.was_searched = arena.stats[index], True
            split = find_best_split(table, columns, rows, counts, root_weight, splitter, machine)
            copy_test(split, node)
        if rules.cancelled:
            return status.CANCELLED
        if rules.met_unknown_code:
            return status.UNKNOWN_CODE
        if node.n_branches:
            outcome = _apply(index, role, table, arena, stops, grower)
            if outcome != status.DONE:
                push(arena.pending, index)
                return outcome
    return status.DONE


@helper
def _is_leaf(arena: Arena, index: int, role: int, rules: Rules, stops: FinishRecord) -> bool:
    if role != FREE:
        return role == LEAF
    too_light = arena.model.nodes[index].weight < 2 * rules.min_branch - EPSILON
    return too_light or arena.summaries[index].is_pure or is_stopped(arena, index, stops)


@only_in(CLASSES, AMOUNTS)
def _take_given(
    node: Node,
    place: int,
    table: Table,
    columns: Columns,
    rows: NodeRows,
    grower: Grower,
) -> None:
    model, queue = grower.given.model, grower.splitter.queue
    copy_test(model.nodes[place], node)
    queue.state.visit, queue.state.min_rows = queue.state.visit + 1, queue.rules.min_rows
    is_open = node.missing_branch == NO_BRANCH and node.n_branches == 2
    if grower.given.roles[place] == LOOSE:
        centre_test(node, model, table, rows.rows, columns, queue.rules)
    elif is_open and queue.rules.missing_distribute == SEND_LEARNED:
        learn_gap_branch(node, model, table, rows.rows, rows.weights, grower.splitter.tally.vectors)


@inlined
def _apply(
    index: int, role: int, table: Table, arena: Arena, stops: FinishRecord, grower: Grower
) -> int:
    """Give a node the children of its test."""
    node, stack, routing = arena.model.nodes[index], grower.stack, grower.routing
    queue = grower.splitter.queue
    start = grower.buds[index].start
    n_rows = arena.summaries[index].n_rows
    rules = queue.rules
    if not _store_items(node, role > BEST_CUT, arena, grower):
        return status.NEEDS_ITEMS
    rows, weights = stack.rows[start : start + n_rows], stack.weights[start : start + n_rows]
    mark_fed_branches(node, table, rows, grower.index.home, queue.state, routing)
    route_rows(node, table, rows, weights, arena.model, rules.missing_distribute, routing)
    if routing.outcome.n_used < (1 if role == FIXED else 2):
        return status.DONE
    outcome = _branch_out(index, table, arena, rules, grower)
    arena.summaries[index].n_fixed = node.n_children * (BEST_CUT <= role <= FIXED)
    if outcome != status.DONE:
        return outcome
    if node.kind == SUM:
        arena.usage.n_terms += node.n_items
    else:
        arena.usage.n_listed += node.n_items
    _settle_gaps_and_bounds(index, table, arena, rules, grower)
    will_split = False
    for child in range(node.first_child, node.first_child + node.n_children):
        below = role_of(grower.given, grower.buds[child].given)
        will_split |= not _is_leaf(arena, child, below, rules, stops)
    if will_split and not rules.sorts_once:
        deal_sorted_lists(stack, start, n_rows, routing, grower.splitter.lists.rebuilt)
    return status.DONE


@only_in(CLASSES, AMOUNTS, otherwise=True)
def _store_items(node: Node, is_given: bool, arena: Arena, grower: Grower) -> bool:
    """Copy a test's listed values or terms to the model, if there is room."""
    model, usage, source = arena.model, arena.usage, node.first_item
    terms = grower.given.model.terms if is_given else grower.splitter.sums.terms
    listed = grower.given.model.listed if is_given else grower.splitter.listed
    node.first_item = usage.n_terms if node.kind == SUM else usage.n_listed
    if node.first_item + node.n_items > (
        len(model.terms) if node.kind == SUM else len(model.listed)
    ):
        return False
    for place in range(node.n_items):
        if node.kind == SUM:
            model.terms[node.first_item + place] = terms[source + place]
        else:
            model.listed[node.first_item + place] = listed[source + place]
    return True


@helper
def _branch_out(index: int, table: Table, arena: Arena, rules: Rules, grower: Grower) -> int:
    """Give the node the children of a routing, whose rows replace its own on the stack."""
    usage, routing, stack = arena.usage, grower.routing, grower.stack
    outcome, branches, bud = routing.outcome, routing.branches, grower.buds[index]
    used, n_rows = routing.used[: outcome.n_used], arena.summaries[index].n_rows
    copies = outcome.n_rows - n_rows if rules.missing_distribute == SEND_COPIES else 0
    if usage.row_copies + copies > rules.max_row_copies:
        return status.TOO_MANY_COPIES
    if usage.n_nodes + len(used) > len(arena.summaries):
        return status.NEEDS_NODES
    if bud.start + outcome.n_rows > len(stack.rows):
        return status.NEEDS_ROWS
    usage.row_copies += copies

    # The largest child lies lowest and is split last, which keeps the stack short.
    largest = 0
    for place in range(len(used)):
        if branches[used[place]].n_rows > branches[used[largest]].n_rows:
            largest = place
    top = bud.start
    for step in range(len(used)):
        place = (largest + step) % len(used)
        child = grower.buds[usage.n_nodes + place]
        child.start, child.lowest, child.highest = top, bud.lowest, bud.highest
        child.given = given_child(grower.given, bud.given, used[place])
        branches[used[place]].start = top
        top += branches[used[place]].n_rows
        push(arena.pending, usage.n_nodes + place)
    deal_rows(stack, bud.start, n_rows, routing)
    add_children(index, table, stack, arena, routing)
    return status.DONE


@only_in(CLASSES, AMOUNTS)
def _settle_gaps_and_bounds(
    index: int, table: Table, arena: Arena, rules: Rules, grower: Grower
) -> None:
    """What can be decided only once the children are known."""
    nodes = arena.model.nodes
    node, first = nodes[index], nodes[index].first_child
    for child in range(first, first + node.n_children):
        stack, start = grower.stack, grower.buds[child].start
        own_rows, weights = stack.rows[start:], stack.weights[start:]
        measure_amounts(child, index, table, own_rows, weights, arena, grower.splitter.queue)
    if rules.missing_distribute == SEND_LEARNED and node.missing_branch == NO_BRANCH:
        node.missing_branch = nodes[last_heaviest_child(nodes, node)].branch
    if rules.min_rows:
        rows = grower.routing.spare_rows[: arena.summaries[index].n_rows]
        move_homes(index, table, rows, arena.model, grower.index.home)
    direction = direction_of(node, grower.splitter.queue.candidates)
    if direction:
        summaries, last = arena.summaries, first + node.n_children - 1
        middle = (summaries[first].level + summaries[last].level) / 2
        part_children(node, nodes, grower.buds, summaries[index].level, middle, direction)
    for child in range(first, first + node.n_children * rules.is_constrained):
        bud = grower.buds[child]
        count_clipping(child, bud.lowest, bud.highest, arena, grower.splitter.queue)
