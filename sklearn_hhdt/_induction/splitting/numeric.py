"""The cuts of a numeric feature or a sum. A cut's choice is the position of the entry before it.

There are three scans, which find the same cuts. Two are shortcuts for rows of weight 1.

Reads a node's sorted entries; writes a `ScanSpace`, and queues cuts.
"""

import numpy as np

from ..._compat.jit import helper, inlined, on_demand
from ..._kernels.arithmetic import EPSILON
from ..builds import CLASSES, only_in
from ..data.entries import BULK_RANK, count_bulk, rank_of, row_of
from ..data.table import Table
from ..plan import SEND_LEARNED
from ..scoring.batch import MAX_CUTS, MAX_TABLES
from ..scoring.machine import Machine
from .cut_queue import (
    GAPS_APART,
    GAPS_FIRST,
    CutQueue,
    SearchState,
    enqueue_pair,
    score_waiting,
    start_batch,
)
from .gain_scan import ScanSpace, first_position, scan_gain, tabulate_gain
from .heads import has_enough
from .split import NodeRows, add_local, heads_of
from .value_terms import read_values, separation, write_values

_MIN_RUN = 48


@inlined
def scan_numeric(
    candidate: int,
    entries: np.ndarray,
    missing: np.ndarray,
    column: np.ndarray,
    table: Table,
    node: NodeRows,
    fills: np.ndarray,
    space: ScanSpace,
    queue: CutQueue,
    machine: Machine | None,
) -> None:
    """Queue the cuts between ``entries``; ``missing`` are the node's other entries."""
    state, rules = queue.state, queue.rules
    if len(missing) or not state.has_node_totals:
        score_waiting(queue, machine)
        use_totals(missing, table, node, queue)
    state.n_bulk = state.bulk_heads = 0
    if rank_of(entries[0]) == BULK_RANK:
        _sum_bulk(entries, missing, table, node, space.bulk, queue)
    learns_gaps = len(missing) > 0 and rules.missing_distribute == SEND_LEARNED
    if rules.is_c45 and state.is_unit and not learns_gaps:
        if len(missing) or not state.has_gain_steps:
            tabulate_gain(space, node.lookup.local, queue.batch)
            state.has_gain_steps = len(missing) == 0
        scan_gain(entries, table.y, node.lookup.local, space, queue.candidates[candidate], state)
        return
    if machine is not None:  # noqa: SIM102 (Numba prunes only a bare test of None)
        if machine.uses_margin or machine.uses_separation:
            read_values(entries, column, table.y, fills, space.values)
            if machine.uses_separation:
                state.separation = separation(
                    entries, table, node, space.values, space.left, queue.batch
                )
    if learns_gaps:
        _scan_both_ways(candidate, entries, missing, table, node, space, queue, machine)
    elif state.has_node_totals and state.n_patterns:
        _scan_patterns(candidate, entries, table.y, node.lookup.classes, space, queue, machine)
    else:
        none = missing[:0]
        _scan_weights(candidate << 32, entries, none, none, table, node, space, queue, machine)


@helper
def use_totals(missing: np.ndarray, table: Table, node: NodeRows, queue: CutQueue) -> None:
    """Start a batch of tables over the node's rows, less some entries."""
    batch, state, n_present = queue.batch, queue.state, queue.batch.shape.n_present
    for label in range(n_present):
        batch.totals[label] = node.lookup.totals[label]
    for entry in missing:
        row = row_of(entry)
        add_local(batch.totals, n_present, table, node.lookup, row, -node.lookup.weight_of[row])
    start_batch(batch, state, queue.rules, 2)
    state.has_node_totals = len(missing) == 0
    batch.shape.is_tabulated = state.has_node_totals and state.is_tabulated


@on_demand
def _sum_bulk(
    entries: np.ndarray,
    missing: np.ndarray,
    table: Table,
    node: NodeRows,
    bulk: np.ndarray,
    queue: CutQueue,
) -> None:
    """It has what the other known entries leave of the batch's totals."""
    state, index, n_present = queue.state, node.lookup, queue.batch.shape.n_present
    state.n_bulk, state.bulk_heads = count_bulk(entries), state.heads
    for label in range(n_present):
        bulk[label] = queue.batch.totals[label]
    for entry in entries[state.n_bulk :]:
        add_local(bulk, n_present, table, index, row_of(entry), -index.weight_of[row_of(entry)])
    if state.min_rows:
        for others in (entries[state.n_bulk :], missing):
            for entry in others:
                state.bulk_heads -= heads_of(index, row_of(entry), state.node)


@only_in(CLASSES)
def _scan_patterns(
    candidate: int,
    entries: np.ndarray,
    y: np.ndarray,
    classes: np.ndarray,
    space: ScanSpace,
    queue: CutQueue,
    machine: Machine | None,
) -> None:
    """Queue each table once. A repeat can only win by its values, and then shares the slot."""
    state, shape = queue.state, queue.batch.shape
    strides, seen, waiting = queue.patterns.strides, queue.patterns.seen, queue.patterns.waiting
    keeps_repeats = False
    if machine is not None:
        keeps_repeats = machine.uses_margin or machine.uses_separation
    position = max(first_position(state), state.n_bulk - 1)
    end = len(entries) - first_position(state) - 1
    pattern = np.uint64(0)
    for label in range(shape.n_present if state.n_bulk else 0):
        pattern += strides[classes[label]] * np.uint64(space.bulk[label])
    for entry in entries[state.n_bulk : position + 1]:
        pattern += strides[y[row_of(entry)]]
    while position < end:
        if min(MAX_TABLES - shape.n_tables, MAX_CUTS - state.n_cuts) < _MIN_RUN:
            score_waiting(queue, machine)
        n_tables, n_cuts, first_slot = shape.n_tables, state.n_cuts, state.first_slot
        stop = min(end, position + min(MAX_TABLES - n_tables, MAX_CUTS - n_cuts))
        window, cut = entries[position : stop + 1], (candidate << 32) | position
        # Free of branches: everything is written, and kept by moving the counts on.
        for index in range(len(window) - 1):
            following = window[np.uint64(index + 1)]
            is_cut = rank_of(window[index]) != rank_of(following)
            slot = np.int64(seen[pattern])
            is_new = is_cut & (slot == 0)
            waiting[np.uint64(n_tables)] = np.int32(pattern)
            n_tables += is_new
            slot += is_new * (first_slot + n_tables)
            seen[pattern] = slot
            queue.cuts[np.uint64(n_cuts)] = cut + index
            if machine is not None:
                queue.slots[np.uint64(n_cuts)] = slot - 1
            n_cuts += is_new | (is_cut & keeps_repeats)
            pattern += strides[y[row_of(following)]]
        if keeps_repeats:
            write_values(space.values, state.n_cuts, n_cuts, queue)
        shape.n_tables, state.n_cuts, position = n_tables, n_cuts, stop


@on_demand
def _scan_both_ways(
    candidate: int,
    entries: np.ndarray,
    missing: np.ndarray,
    table: Table,
    node: NodeRows,
    space: ScanSpace,
    queue: CutQueue,
    machine: Machine | None,
) -> None:
    """The cuts with the gaps in the second branch, then alone there, then in the first."""
    use_totals(missing[:0], table, node, queue)
    queue.state.has_node_totals = False  # these tables are written out, not given as patterns
    code = candidate << 32
    _scan_weights(code, entries, missing[:0], missing, table, node, space, queue, machine)
    batch, known = queue.batch, 0.0
    for label in range(batch.shape.n_present):
        space.left[label] = batch.totals[label]
    for entry in missing:
        weight = -node.lookup.weight_of[row_of(entry)]
        add_local(space.left, batch.shape.n_present, table, node.lookup, row_of(entry), weight)
    for label in range(batch.shape.n_present):
        known += space.left[label]
    n_known = queue.state.bulk_heads + _count_heads(
        entries[queue.state.n_bulk :], node, queue.state
    )
    is_fed = has_enough(n_known, queue.state.min_rows)
    is_fed &= has_enough(_count_heads(missing, node, queue.state), queue.state.min_rows)
    if min(known, batch.shape.known - known) >= queue.state.min_side - EPSILON and is_fed:
        enqueue_pair(queue, candidate, GAPS_APART, space.left, machine)
    code |= GAPS_FIRST
    _scan_weights(code, entries, missing, missing[:0], table, node, space, queue, machine)


@helper
def _count_heads(entries: np.ndarray, node: NodeRows, state: SearchState) -> int:
    """Until there are enough for a branch."""
    heads, position = 0, 0
    while position < len(entries) and not has_enough(heads, state.min_rows):
        heads += heads_of(node.lookup, row_of(entries[position]), state.node)
        position += 1
    return heads


@helper
def _cuts_with_rows(
    entries: np.ndarray,
    leading: np.ndarray,
    trailing: np.ndarray,
    node: NodeRows,
    state: SearchState,
) -> tuple[int, int]:
    """The fewest and the most entries on the left that leave real rows enough on both sides."""
    fewest, most = state.n_bulk, len(entries)
    on_left = _count_heads(leading, node, state) + state.bulk_heads
    on_right = _count_heads(trailing, node, state)
    while fewest < len(entries) and not has_enough(on_left, state.min_rows):
        on_left += heads_of(node.lookup, row_of(entries[fewest]), state.node)
        fewest += 1
    while most > state.n_bulk and not has_enough(on_right, state.min_rows):
        most -= 1
        on_right += heads_of(node.lookup, row_of(entries[most]), state.node)
    return fewest, most if has_enough(on_right, state.min_rows) else 0


@helper
def _scan_weights(
    code: int,
    entries: np.ndarray,
    leading: np.ndarray,
    trailing: np.ndarray,
    table: Table,
    node: NodeRows,
    space: ScanSpace,
    queue: CutQueue,
    machine: Machine | None,
) -> None:
    """Queue each cut as ``code`` plus its position. Other entries may lead or trail them all."""
    state, shape, left, index = queue.state, queue.batch.shape, space.left, node.lookup
    position, on_left, n_present = state.n_bulk, 0.0, shape.n_present
    for label in range(n_present):
        left[label] = space.bulk[label] if position else 0.0
        on_left += left[label]
    for entry in leading:
        add_local(left, n_present, table, index, row_of(entry), index.weight_of[row_of(entry)])
        on_left += index.weight_of[row_of(entry)]
    # As `add_local`, but with the arrays at hand, which shows in this loop.
    soft, y, classes, local = table.soft, table.y, index.classes, index.local
    is_soft, low = len(soft) > 0, state.min_side - EPSILON
    high = shape.known - low
    fewest, most = _cuts_with_rows(entries, leading, trailing, node, state)
    entries, rank = entries[: most + 1], rank_of(entries[0])
    while position < len(entries) and on_left <= high:
        if shape.n_tables == MAX_TABLES:
            score_waiting(queue, machine)
        start = count = state.n_cuts  # every cut has its own table here
        cells = queue.batch.cells
        for entry in entries[position:]:
            if rank_of(entry) != rank and low <= on_left <= high and position >= fewest:
                for label in range(n_present):
                    cells[np.uint64(label * MAX_TABLES + count)] = left[label]
                queue.cuts[np.uint64(count)] = code | (position - 1)
                queue.slots[np.uint64(count)] = state.first_slot + count
                count += 1
            row, rank = row_of(entry), rank_of(entry)
            weight = index.weight_of[row]
            if is_soft:
                for label in range(n_present):
                    left[label] += weight * soft[row, np.uint32(classes[label])]
            else:
                left[np.uint32(local[y[row]])] += weight
            on_left += weight
            position += 1
            if count == MAX_TABLES:
                break
        state.n_cuts = shape.n_tables = count
        if machine is not None:  # noqa: SIM102
            if machine.uses_margin or machine.uses_separation:
                write_values(space.values, start, state.n_cuts, queue)
