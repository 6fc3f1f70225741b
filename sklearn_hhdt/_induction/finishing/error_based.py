"""C4.5's error-based pruning, with subtree raising.

Raising needs the training rows, so they are sent down again. If they are merely reordered, children
use their parent's part of the row stack; if some are copied or dropped, they go above ``top``.

Reads the table; writes a `Raiser`, and changes and appends nodes of the `Arena`.
"""

import math

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, inlined, on_demand
from ..._kernels.arithmetic import EPSILON, first_heaviest
from ..._kernels.nodes import NO_CHILD, child_at, copy_test, last_heaviest_child, pop, push
from ..._kernels.predict import HALT, descend
from ..._kernels.records import Record, as_index, f8, i4
from .. import status
from ..data.entries import RowStack, prefetch_row
from ..data.table import Table, add_row
from ..growing.arena import Arena
from ..growing.dealing import add_children, deal_rows
from ..growing.routing import Routing, route_rows
from ..plan import SEND_COPIES, FinishRecord, Rules

_ALLOWANCE = 0.1  # errors that a simpler tree may add
_END = -1


class Note(Record):
    estimate: f8  # of the errors of the node's subtree
    start: i4  # of its rows on the row stack
    top: i4  # of the part of the row stack that its ancestors and their children hold
    original: i4  # of a copy: the node whose test it takes
    first_added: i4  # of a leaf: the position of the first row that raising would add to it
    is_open: bool  # its children have been queued
    has_gaps_below: bool


class Raiser(Bundle):
    notes: np.ndarray  # by node
    stack: RowStack
    routing: Routing
    next_added: np.ndarray  # links the positions that reach one leaf
    reached: np.ndarray  # those leaves
    counts: np.ndarray  # by class
    rules: Rules


@helper
def estimate(weight: float, errors: float, finish: FinishRecord) -> float:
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
    return (1 - errors) * weight * (1 - math.pow(finish.confidence, 1 / weight)) + errors * limit


@on_demand
def prune_error_based(
    root: int, table: Table, arena: Arena, finish: FinishRecord, raiser: Raiser
) -> int:
    nodes, notes, usage, pending = arena.model.nodes, raiser.notes, arena.usage, arena.pending
    _stack_all_rows(notes[root], table.weights, raiser.stack)
    push(pending, root)
    while pending.height.n:
        if raiser.rules.cancelled:
            return status.CANCELLED
        index = as_index(pending.nodes[pending.height.n - 1])
        node, note, summary = nodes[index], notes[index], arena.summaries[index]
        if node.n_children and not note.is_open:
            outcome = _open(index, table, arena, finish.raising, raiser)
            if outcome != status.DONE:
                return outcome
            continue

        as_leaf, as_tree = estimate(node.weight, summary.errors, finish), 0.0
        note.has_gaps_below = summary.has_gaps
        for child in range(node.first_child, node.first_child + node.n_children):
            as_tree += notes[child].estimate
            note.has_gaps_below |= notes[child].has_gaps_below
        # Raising a leaf would give the same as making this node one.
        as_raised, copy, heaviest = np.inf, usage.n_nodes, last_heaviest_child(nodes, node)
        if summary.n_fixed:
            as_leaf = np.inf
        elif finish.raising and node.n_children and nodes[heaviest].n_children:
            usage.cost += summary.n_rows
            as_raised = _estimate_by_adding(index, heaviest, table, arena, finish, raiser)
            is_simplest = _wins(as_leaf, as_tree) and _wins(as_leaf, as_raised)
            if np.isnan(as_raised) or (_wins(as_raised, as_tree) and not is_simplest):
                outcome = _resend(index, heaviest, table, arena, finish, raiser)
                if outcome != status.DONE:
                    return outcome
                as_raised = notes[copy].estimate

        if not node.n_children or (_wins(as_leaf, as_tree) and _wins(as_leaf, as_raised)):
            node.n_children, note.estimate, note.has_gaps_below = 0, as_leaf, False
        elif _wins(as_raised, as_tree):
            copy_test(nodes[copy], node)
            node.first_child, node.n_children = nodes[copy].first_child, nodes[copy].n_children
            summary.has_gaps, note.is_open = arena.summaries[copy].has_gaps, False
            continue
        else:
            note.estimate = as_tree
        usage.n_nodes, note.first_added = copy, _END
        pop(pending)
    return status.DONE


@inlined
def _wins(simpler: float, other: float) -> bool:
    return simpler < other + _ALLOWANCE + EPSILON


@helper
def _stack_all_rows(root: Note, weights: np.ndarray, stack: RowStack) -> None:
    root.start, root.top, root.is_open = 0, 0, False
    for row in range(len(weights)):
        if weights[row] > 0:
            stack.rows[root.top], stack.weights[root.top] = row, weights[row]
            root.top += 1


@helper
def _send_down(index: int, table: Table, arena: Arena, raiser: Raiser) -> int:
    """Deal a node's rows to its branches; return the children's ``top``, or -1 without room."""
    stack, routing, note = raiser.stack, raiser.routing, raiser.notes[index]
    start, n_rows, outcome = note.start, arena.summaries[index].n_rows, routing.outcome
    route_rows(
        arena.model.nodes[index],
        table,
        stack.rows[start : start + n_rows],
        stack.weights[start : start + n_rows],
        arena.model,
        raiser.rules.missing_distribute,
        routing,
    )
    in_place = not outcome.has_gaps and outcome.n_rows == n_rows
    if not in_place and note.top + outcome.n_rows > len(stack.rows):
        return -1
    end = start if in_place else note.top
    for branch in routing.used[: outcome.n_used]:
        routing.branches[branch].start = end
        end += routing.branches[branch].n_rows
    if outcome.n_used:
        deal_rows(stack, as_index(start), n_rows, routing)
    return max(end, note.top)


@inlined
def _open(index: int, table: Table, arena: Arena, raising: bool, raiser: Raiser) -> int:
    """Queue a node's children, with their rows if raising will need them."""
    nodes, notes, needs_rows = arena.model.nodes, raiser.notes, False
    first, stop = nodes[index].first_child, nodes[index].first_child + nodes[index].n_children
    for child in range(first, stop):
        needs_rows |= raising and nodes[child].n_children > 0
        notes[child].is_open = False
        push(arena.pending, child)
    notes[index].is_open = True
    if needs_rows:
        top = _send_down(index, table, arena, raiser)
        if top < 0:
            return status.NEEDS_ROWS
        arena.usage.cost += arena.summaries[index].n_rows
        for child in range(first, stop):
            branch = raiser.routing.branches[nodes[child].branch]
            notes[child].start, notes[child].top = branch.start, top
            arena.summaries[child].n_rows = branch.n_rows
    return status.DONE


@helper
def _resend(
    target: int, source: int, table: Table, arena: Arena, finish: FinishRecord, raiser: Raiser
) -> int:
    """Append a copy of the subtree at ``source`` that holds all the rows of ``target``."""
    nodes, notes, summaries = arena.model.nodes, raiser.notes, arena.summaries
    usage, pending, routing, rules = arena.usage, arena.pending, raiser.routing, raiser.rules
    root, floor, copies = usage.n_nodes, pending.height.n, 0
    if root == len(nodes):
        return status.NEEDS_NODES
    nodes[root], notes[root], summaries[root] = nodes[target], notes[target], summaries[target]
    nodes[root].n_children, notes[root].original, notes[root].estimate = 0, source, 0.0
    push(pending, root)
    usage.n_nodes += 1
    while pending.height.n > floor:
        index = pop(pending)
        copy, original = nodes[index], notes[index].original
        if original != NO_CHILD and nodes[original].n_children:
            copy_test(nodes[original], copy)
            top = _send_down(index, table, arena, raiser)
            copies += routing.outcome.n_rows - summaries[index].n_rows
            if rules.missing_distribute == SEND_COPIES and copies > rules.max_row_copies:
                return status.TOO_MANY_COPIES
            if top < 0 or usage.n_nodes + routing.outcome.n_used > len(nodes):
                return status.NEEDS_ROWS if top < 0 else status.NEEDS_NODES
            add_children(index, table, raiser.stack, arena, routing)
            for child in range(copy.first_child, copy.first_child + copy.n_children):
                note, branch = notes[child], nodes[child].branch
                note.original = child_at(nodes, nodes[original], as_index(branch))
                note.start, note.top = routing.branches[branch].start, top
                push(pending, child)
        if not copy.n_children:
            notes[root].estimate += estimate(copy.weight, summaries[index].errors, finish)
    return status.DONE


@helper
def _estimate_by_adding(
    index: int, heaviest: int, table: Table, arena: Arena, finish: FinishRecord, raiser: Raiser
) -> float:
    """What `_resend` would estimate, from the other children's rows alone.

    Returns NaN where that is not enough: at a missing value or an empty leaf.
    """
    nodes, notes, summaries = arena.model.nodes, raiser.notes, arena.summaries
    if summaries[index].has_gaps or notes[heaviest].has_gaps_below:
        return np.nan
    start, n_rows, n_kept = notes[index].start, summaries[index].n_rows, summaries[heaviest].n_rows
    rows, weights = raiser.stack.rows[start : start + n_rows], raiser.stack.weights[start:]
    column = table.X[:, nodes[heaviest].feature]
    total, n_reached, skipped = notes[heaviest].estimate, 0, notes[heaviest].start - start
    for step in range(n_rows - n_kept):
        position = step if step < skipped else step + n_kept
        prefetch_row(column, rows, position)
        leaf = descend(table.X[rows[position]], heaviest, arena.model, HALT)[0]
        if nodes[leaf].n_children:
            total = np.nan
            break
        if notes[leaf].first_added == _END:
            raiser.reached[n_reached] = leaf
            n_reached += 1
        raiser.next_added[position], notes[leaf].first_added = notes[leaf].first_added, position

    counts = raiser.counts
    for leaf in raiser.reached[:n_reached]:
        for label in range(len(counts)):
            counts[label] = arena.stats[summaries[leaf].line, label]
        weight = nodes[leaf].weight
        position = notes[leaf].first_added
        notes[leaf].first_added = _END
        while position != _END:
            add_row(counts, table, rows[position], weights[position])
            weight, position = weight + weights[position], raiser.next_added[position]
        errors = max(0.0, weight - counts[first_heaviest(counts)])
        total += estimate(weight, errors, finish) - notes[leaf].estimate
    return total
