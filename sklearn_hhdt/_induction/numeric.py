"""The cuts of a numeric feature. A cut's position is that of the last entry before it.

There are three scans, which find the same cuts. Two are shortcuts for rows of weight 1.
"""

import numpy as np

from .arithmetic import EPSILON
from .bundle import Bundle
from .contest import Contest, settle, start_tables
from .data import Table
from .design import Extras
from .entries import rank_of, row_of
from .jit import helper, inlined
from .machine import Machine
from .prefetch import prefetch_row
from .records import Record
from .sorted_rows import NodeRows
from .tables import MAX_CUTS, MAX_TABLES, Tables
from .values import read_values, separation, write_values

_MIN_RUN = 48


class Sweep(Bundle):
    left: np.ndarray  # by local class
    xlog2x: np.ndarray  # of 0, 1, 2, ...
    steps: np.ndarray  # class after class: how Σ n log n changes as each row moves left
    penalties: np.ndarray  # by position: Σ r log r
    starts: np.ndarray  # by class: its first step
    cursors: np.ndarray
    values: np.ndarray  # by position: gains, or what `read_values` writes


@inlined
def scan_feature(
    feature: int,
    entries: np.ndarray,
    missing: np.ndarray,
    table: Table,
    node: NodeRows,
    fills: np.ndarray,
    sweep: Sweep,
    contest: Contest,
    machine: Machine | None,
) -> None:
    """Enter the cuts between ``entries``; ``missing`` are the node's other entries."""
    standing = contest.standing
    if len(missing) or not standing.has_node_totals:
        settle(contest, machine)
        use_totals(missing, table.y, node, contest.tables, standing, contest.rules)
    if machine is None:  # noqa: SIM102 (Numba prunes only a bare test of None)
        if contest.rules.is_c45 and standing.is_unit:
            if len(missing) or not standing.has_gain_steps:
                _tabulate_gain(sweep, node.labels.local, contest.tables)
                standing.has_gain_steps = len(missing) == 0
            _scan_gain(entries, table.y, sweep, contest.candidates[feature], standing)
            return
    if machine is not None:  # noqa: SIM102
        if machine.uses_margin or machine.uses_separation:
            read_values(feature, entries, table, fills, sweep.values)
            if machine.uses_separation:
                standing.separation = separation(
                    entries, table.y, node, sweep.values, sweep.left, contest.tables
                )
    if standing.has_node_totals and standing.n_patterns:
        _scan_patterns(contest.extras, feature, entries, table.y, sweep.values, contest, machine)
    else:
        _scan_weights(feature, entries, table.y, node, sweep, contest, machine)


@helper
def use_totals(
    missing: np.ndarray,
    y: np.ndarray,
    node: NodeRows,
    tables: Tables,
    standing: Record,
    rules: Record,
) -> None:
    """Start a batch of tables over the node's rows, less some entries."""
    for label in range(tables.shape.n_present):
        tables.totals[label] = node.labels.totals[label]
    for entry in missing:
        tables.totals[node.labels.local[y[row_of(entry)]]] -= node.labels.weight_of[row_of(entry)]
    start_tables(tables, standing, rules, 2)
    standing.has_node_totals = len(missing) == 0
    tables.shape.is_tabulated = standing.has_node_totals and standing.is_tabulated


@inlined
def _first_position(standing: Record) -> int:
    """Where the first admissible cut is, among rows of weight 1."""
    return int(standing.min_side - EPSILON)


@helper
def _tabulate_gain(sweep: Sweep, local: np.ndarray, tables: Tables) -> None:
    phi, offset = sweep.xlog2x, 0
    for label in range(len(local)):
        sweep.starts[label] = offset
        total = int(tables.totals[local[label]]) if local[label] >= 0 else 0
        for n in range(total):
            rest = np.uint64(total - n - 1)
            sweep.steps[np.uint64(offset + n)] = (
                phi[n + 1] - phi[n] + phi[rest] - phi[np.uint64(total - n)]
            )
        offset += total
    for position in range(offset):
        sweep.penalties[position] = phi[position + 1] + phi[np.uint64(offset - position - 1)]


@helper
def _scan_gain(
    entries: np.ndarray, y: np.ndarray, sweep: Sweep, candidate: Record, standing: Record
) -> None:
    """C4.5's best cut, by updating N times the gain as each row moves to the left."""
    first, n_known = _first_position(standing), len(entries)
    if 2 * (first + 1) > n_known:
        return
    cursors, steps, gains = sweep.cursors, sweep.steps, sweep.values
    for label in range(len(cursors)):
        cursors[label] = sweep.starts[label]
    cells = sweep.xlog2x[n_known]
    for index in range(first):
        label = y[row_of(entries[index])]
        cells += steps[cursors[label]]
        cursors[label] += 1
    window, penalties = entries[first : n_known - first], sweep.penalties[first:]
    n_cuts, most = 0, 0
    upcoming = y[row_of(window[0])]
    for index in range(len(window) - 1):
        prefetch_row(y, window, index)
        following = window[np.uint64(index + 1)]
        label, upcoming = upcoming, y[row_of(following)]  # read early, to overlap the wait
        cursor = cursors[label]
        cursors[label] = cursor + 1
        cells += steps[cursor]
        is_cut = rank_of(window[index]) != rank_of(following)
        n_cuts += is_cut
        gains[index] = gain = (cells - penalties[index]) * is_cut
        # Positive doubles order as their bits do, and integers compare without a branch.
        most = max(most, int(np.float64(gain).view(np.int64)))

    divisor, peak = n_known / standing.scale, np.int64(most).view(np.float64)
    if peak * n_cuts > sweep.xlog2x[n_cuts]:  # otherwise the cost of naming a cut rules it out
        best = _last_to_displace(gains[: len(window) - 1], peak, EPSILON * divisor)
        if best >= 0:
            candidate.merit, candidate.position = gains[best] / divisor, first + best
            candidate.n_cuts, candidate.left, candidate.known = n_cuts, first + best + 1, n_known


@inlined
def _last_to_displace(gains: np.ndarray, peak: float, tolerance: float) -> int:
    """The winner when each gain must exceed the incumbent's, at first 0, by the tolerance."""
    start = 0
    while gains[np.uint64(start)] < peak - 4 * tolerance:
        start += 1
    if gains[start] < peak - 2 * tolerance:
        start = 0  # this one might not have displaced an earlier gain
    best, bar = -1, tolerance
    for index in range(start, len(gains)):
        if gains[index] > bar:
            best, bar = index, gains[index] + tolerance
            if bar >= peak:
                break
    return best


@helper
def _scan_patterns(
    extras: Extras,
    feature: int,
    entries: np.ndarray,
    y: np.ndarray,
    values: np.ndarray,
    contest: Contest,
    machine: Machine | None,
) -> None:
    """Enter each table once. A repeat can only win by its values, and then shares the slot."""
    if extras is None:
        return
    standing, shape = contest.standing, contest.tables.shape
    strides, seen, batch = contest.patterns.strides, contest.patterns.seen, contest.patterns.batch
    keeps_repeats = False
    if machine is not None:
        keeps_repeats = machine.uses_margin or machine.uses_separation
    position = _first_position(standing)
    end = len(entries) - position - 1
    pattern = np.uint64(0)
    for entry in entries[:position]:
        pattern += strides[y[row_of(entry)]]
    while position < end:
        if min(MAX_TABLES - shape.n_tables, MAX_CUTS - standing.n_cuts) < _MIN_RUN:
            settle(contest, machine)
        n_tables, n_cuts, first_slot = shape.n_tables, standing.n_cuts, standing.first_slot
        stop = min(end, position + min(MAX_TABLES - n_tables, MAX_CUTS - n_cuts))
        window, cut = entries[position : stop + 1], (feature << 32) | position
        # Free of branches: everything is written, and kept by moving the counts on.
        for index in range(len(window) - 1):
            pattern += strides[y[row_of(window[index])]]
            is_cut = rank_of(window[index]) != rank_of(window[np.uint64(index + 1)])
            slot = np.int64(seen[pattern])
            is_new = is_cut & (slot == 0)
            batch[np.uint64(n_tables)] = np.int32(pattern)
            n_tables += is_new
            slot += is_new * (first_slot + n_tables)
            seen[pattern] = slot
            contest.cuts[np.uint64(n_cuts)] = cut + index
            if machine is not None:
                contest.slots[np.uint64(n_cuts)] = slot - 1
            n_cuts += is_new | (is_cut & keeps_repeats)
        if keeps_repeats:
            write_values(values, standing.n_cuts, n_cuts, contest)
        shape.n_tables, standing.n_cuts, position = n_tables, n_cuts, stop


@helper
def _scan_weights(
    feature: int,
    entries: np.ndarray,
    y: np.ndarray,
    node: NodeRows,
    sweep: Sweep,
    contest: Contest,
    machine: Machine | None,
) -> None:
    standing, shape, left = contest.standing, contest.tables.shape, sweep.left
    for label in range(shape.n_present):
        left[label] = 0.0
    low = standing.min_side - EPSILON
    high = shape.known - low
    position, on_left = 0, 0.0
    while position < len(entries) - 1 and on_left <= high:
        if shape.n_tables == MAX_TABLES:
            settle(contest, machine)
        start = count = standing.n_cuts  # every cut has its own table here
        window, cells, n_present = entries[position:], contest.tables.cells, shape.n_present
        for index in range(len(window) - 1):
            row = row_of(window[index])
            weight = node.labels.weight_of[row]
            left[np.uint32(node.labels.local[y[row]])] += weight
            on_left += weight
            position += 1
            is_cut = rank_of(window[index]) != rank_of(window[np.uint64(index + 1)])
            if is_cut and low <= on_left <= high:
                for label in range(n_present):
                    cells[np.uint64(label * MAX_TABLES + count)] = left[label]
                contest.cuts[np.uint64(count)] = (feature << 32) | (position - 1)
                contest.slots[np.uint64(count)] = standing.first_slot + count
                count += 1
                if count == MAX_TABLES:
                    break
        standing.n_cuts = shape.n_tables = count
        if machine is not None:  # noqa: SIM102
            if machine.uses_margin or machine.uses_separation:
                write_values(sweep.values, start, standing.n_cuts, contest)
