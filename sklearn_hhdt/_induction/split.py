"""Finding the best test for one node."""

import numpy as np

from .arithmetic import EPSILON
from .bundle import Bundle
from .c45 import NO_FEATURE, choose_c45
from .contest import MAX_PATTERNS, PATTERNS_PER_CUT, Contest, forget_patterns, settle
from .data import Columns, Table
from .design import BY_GROUPS, J48_SLACK, ONE_VS_REST
from .entries import rank_of, row_of
from .jit import helper, inlined
from .machine import MAX_TABULATED_ROWS, Machine, best_cell_sum, tabulate
from .nodes import GROUPED, MULTIWAY, NUMERIC, SINGLED, exceeds
from .nominal import Tally, count_values, enter_nominal, fill_in, list_lighter_group
from .numeric import Sweep, scan_feature, use_totals
from .records import Record
from .sorted_rows import Lists, NodeRows, node_entries, scannable, value_of


class Splitter(Bundle):
    """The working space of the search for a split."""

    contest: Contest
    sweep: Sweep
    lists: Lists
    tally: Tally


@helper
def choose_feature(
    table: Table,
    columns: Columns,
    node: NodeRows,
    counts: np.ndarray,
    root_weight: float,
    splitter: Splitter,
    machine: Machine | None,
) -> int:
    """Hold the contest for a node; the winner's position is left in its candidate."""
    contest, sweep, lists, tally = splitter.contest, splitter.sweep, splitter.lists, splitter.tally
    standing, rules = contest.standing, contest.rules
    _open_contest(node, counts, len(columns.order), contest)
    bound = np.inf
    if machine is not None:
        bound = _open_formula(table, node, len(columns.order), contest, machine)

    for index in range(len(columns.features)):
        feature, candidate = columns.features[index], contest.candidates[index]
        if rules.cancelled:
            return NO_FEATURE
        if bound <= standing.bar and feature.n_values < 0 and not feature.has_gaps:
            continue
        candidate.merit, candidate.bar, candidate.side_sum = 0.0, EPSILON, np.nan
        candidate.n_cuts = 0
        if feature.n_values >= 0:
            n_values = _count(table, columns, feature, node, contest, tally)
            if n_values >= (1 if rules.binary_splits == ONE_VS_REST else 2):
                enter_nominal(index, feature.n_values, n_values, tally, contest, machine)
            continue
        entries = node_entries(node, feature.slot, lists, rules, standing.visit)
        if rank_of(entries[0]) != rank_of(entries[len(entries) - 1]):
            scanned = scannable(
                entries, table, index, feature.is_crowded, node, lists, rules, contest.extras
            )
            missing = entries[len(scanned) :]
            scan_feature(index, scanned, missing, table, node, lists.fills, sweep, contest, machine)
        if bound < np.inf and index & (index + 1) == 0:
            settle(contest, machine)  # from time to time, to learn whether the bound is reached
    settle(contest, machine)
    if rules.is_c45:
        return choose_c45(contest.candidates, columns.features, rules, standing.weight, root_weight)
    return standing.leader


@inlined
def _count(
    table: Table, columns: Columns, feature: Record, node: NodeRows, contest: Contest, tally: Tally
) -> int:
    codes, n_present = columns.codes[feature.slot], contest.tables.shape.n_present
    n_values = count_values(codes, feature.n_values, table.y, node, n_present, tally)
    if contest.rules.binary_splits != ONE_VS_REST:
        fill_in(contest.extras, contest.rules.missing_split, n_values, n_present, tally)
    return n_values


@helper
def _open_contest(node: NodeRows, counts: np.ndarray, n_numeric: int, contest: Contest) -> None:
    standing, shape = contest.standing, contest.tables.shape
    standing.visit += 1
    is_unit = True
    for position in range(len(node.rows)):
        node.labels.weight_of[node.rows[position]] = node.weights[position]
        is_unit &= node.weights[position] == 1
    if contest.rules.sorts_once:
        for row in node.rows:
            node.labels.visit_of[row] = standing.visit

    shape.n_present, shape.n_tables, standing.weight, n_patterns = 0, 0, 0.0, 1.0
    for label in range(len(counts)):
        node.labels.local[label] = shape.n_present if counts[label] > 0 else -1
        if counts[label] > 0:
            node.labels.totals[shape.n_present] = counts[label]
            contest.patterns.strides[label] = min(n_patterns, MAX_PATTERNS)
            shape.n_present += 1
            standing.weight += counts[label]
            n_patterns *= counts[label] + 1
    room = min(len(contest.patterns.seen), PATTERNS_PER_CUT * n_numeric * len(node.rows))
    standing.n_patterns = int(n_patterns) if is_unit and n_patterns <= room else 0
    forget_patterns(contest.patterns.seen, standing)
    standing.is_unit, standing.n_cuts = is_unit, 0
    standing.has_node_totals = standing.has_gain_steps = standing.is_tabulated = False
    standing.bar, standing.leader = -np.inf, NO_FEATURE


@helper
def _open_formula(
    table: Table, node: NodeRows, n_numeric: int, contest: Contest, machine: Machine
) -> float:
    """Tabulate what can be; return a score that no cut of a complete numeric feature exceeds."""
    standing, tables = contest.standing, contest.tables
    if machine.values_in_sum:
        standing.n_patterns = 0
    if not standing.is_unit or n_numeric < 2 or len(node.rows) > MAX_TABULATED_ROWS:
        return np.inf
    standing.is_tabulated = True
    use_totals(contest.cuts[:0], table.y, node, tables, standing, contest.rules)
    tabulate(machine, tables, contest.slots)
    if machine.is_cell_sum and len(node.rows) < n_numeric:
        return best_cell_sum(machine, tables, standing.min_side - EPSILON)
    return np.inf


@helper
def write_test(
    target: Record,
    index: int,
    table: Table,
    columns: Columns,
    node: NodeRows,
    splitter: Splitter,
    groups: np.ndarray,
) -> None:
    """Give ``target`` the winning test; a grouping is listed at the start of ``groups``."""
    contest, lists, tally = splitter.contest, splitter.lists, splitter.tally
    feature, rules = columns.features[index], contest.rules
    position = contest.candidates[index].position
    target.feature, target.n_branches, target.group_size, target.threshold = index, 2, 0, np.nan
    if feature.n_values < 0:
        entries = node_entries(node, feature.slot, lists, rules, contest.standing.visit)
        scanned = scannable(
            entries, table, index, feature.is_crowded, node, lists, rules, contest.extras
        )
        below = value_of(scanned[position], table, index, lists.fills)
        above = value_of(scanned[position + 1], table, index, lists.fills)
        target.kind, target.threshold = NUMERIC, _midpoint(below, above)
        if rules.j48:
            seen = _largest_value_within(
                target.threshold, table, index, columns.order[feature.slot]
            )
            target.threshold = max(below, seen)
    elif rules.binary_splits == ONE_VS_REST:
        target.kind, target.listed_branch, target.group_size = SINGLED, 0, 1
        groups[0] = position
    elif rules.binary_splits == BY_GROUPS:
        target.kind = GROUPED
        n_values = _count(table, columns, feature, node, contest, tally)
        n_present = contest.tables.shape.n_present
        list_lighter_group(contest.extras, position, n_values, n_present, tally, target, groups)
    else:
        target.kind, target.n_branches = MULTIWAY, feature.n_values


@inlined
def _midpoint(below: float, above: float) -> float:
    middle = (below + above) / 2
    if np.isinf(middle):
        middle = below / 2 + above / 2
    return middle if below <= middle < above else below


@helper
def _largest_value_within(limit: float, table: Table, feature: int, entries: np.ndarray) -> float:
    """The largest training value that would not exceed ``limit``; held-out rows do not count."""
    low, high = 0, len(entries)
    while low < high:
        middle = (low + high) // 2
        value = table.X[row_of(entries[middle]), feature]
        beyond = np.isnan(value) or exceeds(value, limit, J48_SLACK)
        low, high = (low, middle) if beyond else (middle + 1, high)
    for position in range(low - 1, -1, -1):
        if table.weights[row_of(entries[position])] > 0:
            return table.X[row_of(entries[position]), feature]
    return -np.inf
