"""Finding the best test for one node.

Reads the table, its columns and the node's rows; writes a `Splitter`, and returns a `Split`.
"""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, inlined, on_demand, view
from ..._kernels.arithmetic import EPSILON
from ..._kernels.nodes import NO_BRANCH, NUMERIC, SUM
from ..data.columns import Columns
from ..data.entries import rank_of
from ..data.table import Table
from ..plan import (
    AS_J48,
    BY_GROUPS,
    BY_VALUE,
    J48_SLACK,
    ROUNDED,
    SCORE_SCALED,
    SEND_LEARNED,
    SQUARED_LOSS,
    Rules,
)
from ..scoring.machine import MAX_TABULATED_ROWS, Machine, best_cell_sum, tabulate
from .c45 import choose_c45
from .crosstab import fill_crosstab
from .cut_queue import (
    GAPS_APART,
    GAPS_FIRST,
    MAX_PATTERNS,
    PATTERNS_PER_CUT,
    WITHOUT_FLAGS,
    CutQueue,
    forget_patterns,
    score_waiting,
)
from .gain_scan import ScanSpace
from .heads import ONE_EVENT
from .nominal import nominal_split, scan_nominal, tally_feature
from .numeric import scan_numeric, use_totals
from .sorted_rows import SpareLists, node_entries, scannable, value_of
from .split import NO_FEATURE, NO_SPLIT, NodeRows, Split, heads_of, known_against_missing
from .sums import Sums
from .tally import Tally
from .thresholds import decimal_midpoint, largest_value_within, midpoint, round_midpoint
from .value_gain import scan_value_gain

# The merits that rounding alone can give a cut of equal amounts.
_NOISE, _NOISE_OF_SQUARES = 1e-14, 1e-26
_KEPT_BY_TWO = 2 / np.pi  # of a normal variance among categories, that their best two groups keep


class Splitter(Bundle):
    """The working space of the search for a split."""

    queue: CutQueue
    space: ScanSpace
    lists: SpareLists
    tally: Tally
    sums: Sums  # those proposed for this node
    listed: np.ndarray  # the values that the winning test lists


@helper
def find_best_split(
    table: Table,
    columns: Columns,
    node: NodeRows,
    counts: np.ndarray,
    root_weight: float,
    splitter: Splitter,
    machine: Machine | None,
) -> Split:
    queue, tally, n_features = splitter.queue, splitter.tally, len(columns.features)
    state, rules = queue.state, queue.rules
    _start_search(node, counts, len(columns.order), len(table.soft) > 0, queue)
    bound = np.inf
    if machine is not None:  # noqa: SIM102 (Numba prunes only a bare test of None)
        if not machine.is_idle:
            bound = _start_formula(table, node, len(columns.order), queue, machine)

    if len(tally.crosstab.starts):
        fill_crosstab(columns.by_row, table, node, tally.crosstab, queue)
    n_plain = len(tally.crosstab.starts) if _has_plain_gain(table, rules) else 0
    # Sums go first, and so win ties: of two equal cuts, the one that rests on more evidence.
    candidates = queue.candidates[: n_features + splitter.sums.status.n_sums]
    for step in range(n_features - len(candidates), n_features):
        index = step if step >= 0 else step + len(candidates)
        candidate, feature = candidates[index], columns.features[max(step, 0)]
        if rules.cancelled:
            return NO_SPLIT
        if bound <= state.to_beat and step >= 0 and feature.n_values < 0 and not feature.has_gaps:
            continue
        candidate.merit, candidate.to_beat, candidate.side_sum = 0.0, EPSILON, np.nan
        candidate.n_cuts = 0
        if candidate.is_barred or (state.only != NO_FEATURE and index != state.only):
            continue
        if index == state.only:
            candidate.to_beat = -np.inf
        if candidate.n_values >= 0 and feature.slot < n_plain:
            scan_value_gain(tally.crosstab, feature.slot, splitter.space.xlog2x, candidate, queue)
            continue
        if candidate.n_values >= 0:
            n_values = tally_feature(index, columns, table, node, tally, queue)
            is_grouped = rules.binary_splits == BY_GROUPS and index != state.only
            candidate.charge = is_grouped * state.spread * _share_by_chance(n_values, state.n_real)
            scan_nominal(index, n_values, tally, queue, machine)
            continue
        entries, column, is_crowded = _sorted_candidate(index, table, columns, node, splitter)
        if rank_of(entries[0]) != rank_of(entries[len(entries) - 1]):
            lists, space = splitter.lists, splitter.space
            scanned = scannable(entries, column, table.y, is_crowded, node, lists, queue)
            missing = entries[len(scanned) :]
            scan_numeric(
                index, scanned, missing, column, table, node, lists.fills, space, queue, machine
            )
        if bound < np.inf and index & (index + 1) == 0:
            score_waiting(queue, machine)  # now and then, to learn whether the bound is reached
    score_waiting(queue, machine)
    if rules.is_c45 and state.only != NO_FEATURE:  # its best cut, whether or not that pays
        state.best = state.only if candidates[state.only].n_cuts else NO_FEATURE
        state.merit = candidates[state.only].merit
    elif rules.is_c45:
        choose_c45(candidates, n_features, rules, state, root_weight)

    if state.best == NO_FEATURE:
        return NO_SPLIT
    if candidates[state.best].n_values < 0:
        return _numeric_split(state.best, table, columns, node, splitter)
    return nominal_split(state.best, columns, table, node, tally, queue, splitter.listed)


@inlined
def _has_plain_gain(table: Table, rules: Rules) -> bool:
    """Whether a nominal feature has just one cut, which is scored as in C4.5."""
    leaves_gaps = rules.missing_split == SCORE_SCALED and rules.missing_distribute != SEND_LEARNED
    is_plain = not (len(table.soft) or rules.is_constrained or rules.min_rows)
    return rules.is_c45 and rules.binary_splits == BY_VALUE and leaves_gaps and is_plain


@inlined
def _share_by_chance(n_values: int, n_rows: int) -> float:
    """Of a node's loss, that the best grouping of noise saves.

    It rises to all of it, but only as the values near the rows in number, as an identifier's do.
    """
    among_values = max(0, n_values - 2) / max(1, n_rows)
    return among_values * (_KEPT_BY_TWO + (1 - _KEPT_BY_TWO) * among_values**4)


@view
def _sorted_candidate(
    index: int, table: Table, columns: Columns, node: NodeRows, splitter: Splitter
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The node's entries, the values by row, and whether J48 would merge some of them."""
    place, queue = index - len(columns.features), splitter.queue
    if place >= 0:
        sums = splitter.sums
        return sums.entries[place, : len(node.rows)], sums.values[:, place], False
    feature = columns.features[index]
    entries = node_entries(node, feature.slot, splitter.lists, queue.rules, queue.state.visit)
    return entries, table.X[:, index], feature.is_crowded


@helper
def _start_search(
    node: NodeRows, counts: np.ndarray, n_numeric: int, is_soft: bool, queue: CutQueue
) -> None:
    state, shape, index = queue.state, queue.batch.shape, node.lookup
    state.visit += 1
    # The shortcuts for unit weights know neither soft labels nor vetoes.
    is_unit = not (is_soft or queue.rules.is_constrained or state.only != NO_FEATURE)
    for position in range(len(node.rows)):
        index.weight_of[node.rows[position]] = node.weights[position]
        is_unit &= node.weights[position] == 1
    state.heads = 0 if queue.rules.min_rows else len(node.rows)
    for row in node.rows[state.heads :]:
        state.heads += heads_of(index, row, state.node)
    n_real = state.heads % ONE_EVENT
    is_unit &= n_real == len(node.rows)
    state.min_rows = queue.rules.min_rows * (queue.rules.min_rows > 1 or n_real < len(node.rows))
    if queue.rules.sorts_once:
        for row in node.rows:
            index.visit_of[row] = state.visit

    shape.n_present, shape.n_tables, state.weight, n_patterns = 0, 0, 0.0, 1.0
    for label in range(len(counts)):
        index.local[label] = shape.n_present if counts[label] > 0 else -1
        if counts[label] > 0:
            index.classes[shape.n_present], index.totals[shape.n_present] = label, counts[label]
            queue.patterns.strides[label] = min(n_patterns, MAX_PATTERNS)
            shape.n_present += 1
            state.weight += counts[label]
            n_patterns *= counts[label] + 1
    room = min(len(queue.patterns.seen), PATTERNS_PER_CUT * n_numeric * len(node.rows))
    state.n_patterns = int(n_patterns) if is_unit and n_patterns <= room else 0
    forget_patterns(queue.patterns.seen, state)
    state.is_unit, state.n_cuts = is_unit, 0
    state.has_node_totals = state.has_gain_steps = state.is_tabulated = False
    state.to_beat, state.best = -np.inf, NO_FEATURE
    if queue.rules.grown_for >= SQUARED_LOSS and state.only == NO_FEATURE:
        state.to_beat = _NOISE_OF_SQUARES if queue.rules.grown_for == SQUARED_LOSS else _NOISE


@inlined
def _start_formula(
    table: Table, node: NodeRows, n_numeric: int, queue: CutQueue, machine: Machine
) -> float:
    """Tabulate what can be; return a score that no cut of a complete numeric feature exceeds."""
    state = queue.state
    if machine.values_in_sum:
        state.n_patterns = 0
    if not state.is_unit or n_numeric < 2 or len(node.rows) > MAX_TABULATED_ROWS:
        return np.inf
    return _tabulate_formula(table, node, n_numeric, queue, machine)


@on_demand
def _tabulate_formula(
    table: Table, node: NodeRows, n_numeric: int, queue: CutQueue, machine: Machine
) -> float:
    queue.state.is_tabulated = True
    use_totals(queue.cuts[:0], table, node, queue)
    tabulate(machine, queue.batch, queue.slots)
    if machine.is_cell_sum and len(node.rows) < n_numeric:
        return best_cell_sum(machine, queue.batch, queue.state.min_side - EPSILON)
    return np.inf


@helper
def _numeric_split(
    index: int,
    table: Table,
    columns: Columns,
    node: NodeRows,
    splitter: Splitter,
) -> Split:
    """Decode the best cut of a numeric feature or a sum."""
    queue, lists, sums = splitter.queue, splitter.lists, splitter.sums
    rules, merit, choice = queue.rules, queue.state.merit, queue.candidates[index].choice
    entries, column, is_crowded = _sorted_candidate(index, table, columns, node, splitter)
    scanned = scannable(entries, column, table.y, is_crowded, node, lists, queue)
    missing_branch, position = NO_BRANCH, choice & WITHOUT_FLAGS
    if rules.missing_distribute == SEND_LEARNED and len(scanned) < len(entries):
        missing_branch = 0 if choice & GAPS_FIRST else 1
    is_apart, place = choice & GAPS_APART > 0, index - len(columns.features)
    if is_apart and place < 0:
        return known_against_missing(merit, index)
    below = value_of(scanned[position], column, table.y, lists.fills)
    above = below if is_apart else value_of(scanned[position + 1], column, table.y, lists.fills)
    if place >= 0:
        threshold = np.inf if is_apart else round_midpoint(below, above)
        first, n_terms = sums.bounds[place], sums.bounds[place + 1] - sums.bounds[place]
        return Split(merit, SUM, 0, threshold, 0.0, 2, first, n_terms, 0, missing_branch)
    threshold, slack = decimal_midpoint(below, above), 0.0
    if rules.thresholds == ROUNDED and columns.features[index].is_number:
        threshold = round_midpoint(below, above)
    elif rules.thresholds == AS_J48:
        everywhere, slack = columns.order[columns.features[index].slot], J48_SLACK
        limit = midpoint(below, above)
        threshold = max(below, largest_value_within(limit, column, table.weights, everywhere))
    return Split(merit, NUMERIC, index, threshold, slack, 2, 0, 0, 0, missing_branch)
