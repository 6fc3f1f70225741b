"""Moving a node's rows, and its sorted lists, to the branches that `route_rows` chose.

Reads a `Routing` and writes its working space; writes the row stack, and new nodes of an `Arena`.
"""

import numpy as np

from ..._compat.jit import helper, inlined, on_demand
from ..data.entries import RowStack, count_bulk, prefetch_list, rank_of, row_of
from ..data.table import Table
from .arena import Arena, make_leaf
from .routing import EVERYWHERE, Branch, Routing


@helper
def deal_rows(stack: RowStack, start: int, n_rows: int, routing: Routing) -> None:
    """Write each used branch's rows from its ``start`` on. They may overwrite the node's own."""
    branches, used = routing.branches, routing.used[: routing.outcome.n_used]
    rows, weights = stack.rows[start:], stack.weights[start:]
    for position in range(n_rows):
        routing.spare_rows[position] = rows[position]
        routing.spare_weights[position] = weights[position]
    for branch in used:
        branches[branch].cursor = branches[branch].start
    for position in range(n_rows):
        destination = routing.destinations[position]
        row, weight = routing.spare_rows[position], routing.spare_weights[position]
        if destination >= 0:
            _append(stack, branches[np.uint32(destination)], row, weight)
        elif destination == EVERYWHERE:
            for branch in used:
                record = branches[branch]
                _append(stack, record, row, max(weight * record.share, 1e-300))


@inlined
def _append(stack: RowStack, branch: Branch, row: int, weight: float) -> None:
    cursor = np.uint64(branch.cursor)
    stack.rows[cursor], stack.weights[cursor] = row, weight
    branch.cursor += 1


@helper
def add_children(index: int, table: Table, stack: RowStack, arena: Arena, routing: Routing) -> None:
    """Append a leaf for each used branch, once the rows are dealt."""
    usage, outcome = arena.usage, routing.outcome
    node, parent = arena.model.nodes[index], arena.summaries[index]
    node.first_child, node.n_children = usage.n_nodes, outcome.n_used
    parent.has_gaps = outcome.has_gaps or outcome.n_rows != parent.n_rows
    for branch in routing.used[: outcome.n_used]:
        start, summary = routing.branches[branch].start, arena.summaries[usage.n_nodes]
        rows = stack.rows[start : start + routing.branches[branch].n_rows]
        make_leaf(arena, usage.n_nodes, table, rows, stack.weights[start:])
        arena.model.nodes[usage.n_nodes].branch = branch
        summary.depth = parent.depth + 1
        summary.path_leaves = parent.path_leaves + node.n_branches - 1
        usage.n_nodes += 1


@helper
def deal_sorted_lists(
    stack: RowStack,
    start: int,
    n_rows: int,
    routing: Routing,
    spare: np.ndarray,
) -> None:
    """Split every list as `deal_rows` has just split the rows."""
    branches, used = routing.branches, routing.used[: routing.outcome.n_used]
    # Of two branches, one stays where the node was; a side then has a bit for each.
    staying = used[0] if branches[used[0]].start == start else used[len(used) - 1]
    moving = branches[used[0] + used[len(used) - 1] - staying]
    for position in range(n_rows):
        row, mark = routing.spare_rows[position], routing.destinations[position]
        if len(used) == 2:
            side = 0 if mark < 0 else 1 + (mark != staying)
            routing.sides[row] = 3 if mark == EVERYWHERE else side
        else:
            routing.marks[row] = mark

    for slot in range(len(stack.order)):
        prefetch_list(stack.order, slot + 2, start, start + n_rows)
        line = stack.order[slot]
        entries = line[start : start + n_rows]
        if rank_of(entries[0]) == rank_of(entries[n_rows - 1]):
            # A constant feature is never read again, except for this test of its two ends.
            entry = entries[0]
            for branch in used:
                record = branches[branch]
                line[record.start] = line[record.start + record.n_rows - 1] = entry
        elif len(used) == 2:
            first, n_bulk = entries[0], count_bulk(entries)
            n_kept, n_moved = _part_in_two(entries[n_bulk:], routing.sides, spare)
            if n_bulk:
                end = branches[staying].n_rows
                _copy(entries[n_bulk:], entries[end - n_kept : end])
            target = line[moving.start : moving.start + moving.n_rows]
            _fill(target[: len(target) - n_moved], first)
            _copy(spare, target[len(target) - n_moved :])
        else:
            _part_in_many(line, entries, routing.marks, spare, routing)


@inlined
def _part_in_two(entries: np.ndarray, sides: np.ndarray, moved: np.ndarray) -> tuple[int, int]:
    n_kept = n_moved = 0
    for position in range(len(entries)):
        entry = entries[position]
        side = int(sides[row_of(entry)])
        entries[np.uint64(n_kept)] = moved[np.uint64(n_moved)] = entry
        n_kept += side & 1
        n_moved += side >> 1
    return n_kept, n_moved


@on_demand
def _part_in_many(
    line: np.ndarray, entries: np.ndarray, marks: np.ndarray, spare: np.ndarray, routing: Routing
) -> None:
    """From the end of each branch's range, so that what is left of it is the bulk's."""
    branches, used = routing.branches, routing.used[: routing.outcome.n_used]
    first, listed = entries[0], entries[count_bulk(entries) :]
    _copy(listed, spare[: len(listed)])
    for branch in used:
        branches[branch].cursor = branches[branch].start + branches[branch].n_rows
    for entry in spare[: len(listed)][::-1]:
        mark = marks[row_of(entry)]
        if mark >= 0:
            branches[mark].cursor -= 1
            line[branches[mark].cursor] = entry
        elif mark == EVERYWHERE:
            for branch in used:
                branches[branch].cursor -= 1
                line[branches[branch].cursor] = entry
    for branch in used:
        _fill(line[branches[branch].start : branches[branch].cursor], first)


@inlined
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for position in range(len(target)):
        target[position] = source[position]


@inlined
def _fill(target: np.ndarray, entry: int) -> None:
    for position in range(len(target)):
        target[position] = entry
