"""The splits of a nominal feature: a branch for each value, two groups, or one against the rest.

The choice of one value against the rest is that value. That of a multiway split is the value
whose branch the gaps take, if they are learned; gaps are then the tally's last value.

Reads the node's rows; writes a `Tally`, queues cuts, and lists the winning values.
"""

import numpy as np

from ..._compat.jit import helper, on_demand
from ..._kernels.arithmetic import EPSILON
from ..._kernels.nodes import GROUPED, MULTIWAY, NO_BRANCH
from ..._kernels.records import as_index
from ..builds import AMOUNTS, CLASSES, only_in
from ..data.columns import Columns
from ..data.table import Table
from ..plan import BY_GROUPS, BY_VALUE, ONE_VS_REST, SEND_LEARNED
from ..scoring.batch import cleared
from ..scoring.machine import Machine
from .cut_queue import (
    GAPS_APART,
    GAPS_FIRST,
    WITHOUT_FLAGS,
    CutQueue,
    enqueue,
    enqueue_pair,
    score_waiting,
    start_batch,
)
from .groupings import enqueue_groupings, grouped_split
from .heads import feeds_both, has_enough
from .split import NO_SPLIT, NodeRows, Split, known_against_missing
from .tally import (
    Tally,
    add_scaled,
    count_gaps_in,
    count_values,
    line_at,
    rows_at,
    weight_at,
)

# Learned gaps are tried in the multiway branches that hold this share of the node, or the largest.
_MIN_SHARE_FOR_GAPS = 0.01


@on_demand
def tally_feature(
    feature: int, columns: Columns, table: Table, node: NodeRows, tally: Tally, queue: CutQueue
) -> int:
    """Fill the tally, and return its number of values."""
    slot, n_declared = as_index(columns.features[feature].slot), queue.candidates[feature].n_values
    n_values = count_values(columns.codes, slot, n_declared, table, node, tally, queue)
    return n_values + count_gaps_in(n_declared, n_values, tally, queue)


@on_demand
def scan_nominal(
    feature: int, n_values: int, tally: Tally, queue: CutQueue, machine: Machine | None
) -> None:
    """Queue and score the splits of the feature in the tally."""
    batch, rules, candidate = queue.batch, queue.rules, queue.candidates[feature]
    if n_values < (1 if rules.binary_splits == ONE_VS_REST else 2):
        return
    score_waiting(queue, machine)
    totals = cleared(batch.totals, batch.shape.n_present)
    for place in range(n_values):
        add_scaled(totals, line_at(tally, place, len(totals)), 1.0)
    has_gap_value = tally.values[n_values - 1] >> 32 == candidate.n_values
    if rules.binary_splits == ONE_VS_REST and not has_gap_value:
        add_scaled(totals, tally.counts[len(tally.counts) - 1], 1.0)
    start_batch(batch, queue.state, rules, 2 if rules.binary_splits else candidate.n_values)
    candidate.to_beat = -np.inf
    if rules.binary_splits == BY_VALUE and not has_gap_value:
        _enqueue_multiway(feature, n_values, -1, tally, queue)
    else:
        _enqueue_others(feature, n_values, has_gap_value, tally, queue, machine)
    score_waiting(queue, machine)


@only_in(CLASSES, AMOUNTS)
def _enqueue_others(
    feature: int,
    n_values: int,
    has_gap_value: bool,
    tally: Tally,
    queue: CutQueue,
    machine: Machine | None,
) -> None:
    if queue.rules.binary_splits == ONE_VS_REST:
        _enqueue_singles(feature, n_values, has_gap_value, tally, queue, machine)
    elif queue.rules.binary_splits == BY_GROUPS:
        enqueue_groupings(feature, n_values, tally, queue, machine)
    else:
        _enqueue_multiway_with_gaps(feature, n_values - 1, tally, queue, machine)


@on_demand
def _enqueue_multiway(
    feature: int, n_values: int, with_gaps: int, tally: Tally, queue: CutQueue
) -> None:
    """The value at the place ``with_gaps``, if there is one, also gets the one after the last."""
    batch, n_present = queue.batch, queue.batch.shape.n_present
    n_large, n_fed, choice = 0, 0, 0
    for place in range(n_values):
        batch.sides[place] = weight_at(tally, place)
        cells, line = batch.cells[place * n_present :], line_at(tally, place, n_present)
        for label in range(n_present):
            cells[label] = line[label]
        if place == with_gaps:
            add_scaled(cells[:n_present], line_at(tally, n_values, n_present), 1.0)
            batch.sides[place] += weight_at(tally, n_values)
            choice = GAPS_FIRST | tally.values[place] >> 32
        n_rows = rows_at(tally, place) + (rows_at(tally, n_values) if place == with_gaps else 0)
        if n_rows and not has_enough(n_rows, queue.state.min_rows):
            return
        n_fed += has_enough(n_rows, queue.state.min_rows)
        n_large += batch.sides[place] > queue.rules.min_branch - EPSILON
    if min(n_large, n_fed) >= 2:
        batch.shape.n_branches, batch.shape.stride = n_values, 1
        enqueue(queue, feature, choice)


@on_demand
def _enqueue_multiway_with_gaps(
    feature: int, n_values: int, tally: Tally, queue: CutQueue, machine: Machine | None
) -> None:
    shape, most, n_known = queue.batch.shape, 0.0, 0
    for place in range(n_values):
        most, n_known = max(most, weight_at(tally, place)), n_known + rows_at(tally, place)
    least = min(most, _MIN_SHARE_FOR_GAPS * shape.known)
    for place in range(n_values):
        if weight_at(tally, place) >= least:
            _enqueue_multiway(feature, n_values, place, tally, queue)
            score_waiting(queue, machine)
            least = np.inf if most < _MIN_SHARE_FOR_GAPS * shape.known else least
    start_batch(queue.batch, queue.state, queue.rules, 2)
    gaps = weight_at(tally, n_values)
    is_fed = feeds_both(n_known, n_known + rows_at(tally, n_values), queue.state.min_rows)
    if is_fed and min(gaps, shape.known - gaps) >= queue.rules.min_branch - EPSILON:
        enqueue_pair(queue, feature, GAPS_APART, line_at(tally, n_values, shape.n_present), machine)


@helper
def _enqueue_singles(
    feature: int,
    n_values: int,
    has_gap_value: bool,
    tally: Tally,
    queue: CutQueue,
    machine: Machine | None,
) -> None:
    shape, low = queue.batch.shape, queue.rules.min_branch - EPSILON
    last, fewest = n_values - 1, queue.state.min_rows
    total = tally.real_rows[queue.candidates[feature].n_values]
    for place in range(n_values - has_gap_value):
        total += rows_at(tally, place)
    for place in range(n_values):
        # Of just two values the lighter is named, so that absent ones join the heavier.
        weight, other = weight_at(tally, place), weight_at(tally, last - place)
        if n_values == 2 and weight + other > shape.known - EPSILON and weight > other + EPSILON:
            continue
        if low <= weight <= shape.known - low and feeds_both(rows_at(tally, place), total, fewest):
            choice = GAPS_APART if has_gap_value and place == last else tally.values[place] >> 32
            enqueue_pair(queue, feature, choice, line_at(tally, place, shape.n_present), machine)
    # With two known values, one of them with the gaps is the other against the rest.
    for place in range(last if has_gap_value and last > 2 else 0):
        is_fed = feeds_both(rows_at(tally, place) + rows_at(tally, last), total, fewest)
        if is_fed and low <= weight_at(tally, place) + weight_at(tally, last) <= shape.known - low:
            left = cleared(tally.vectors[0], shape.n_present)
            add_scaled(left, line_at(tally, place, len(left)), 1.0)
            add_scaled(left, line_at(tally, last, len(left)), 1.0)
            enqueue_pair(queue, feature, GAPS_FIRST | tally.values[place] >> 32, left, machine)


@on_demand
def nominal_split(
    feature: int,
    columns: Columns,
    table: Table,
    node: NodeRows,
    tally: Tally,
    queue: CutQueue,
    listed: np.ndarray,
) -> Split:
    """Decode the feature's best cut, and write its values to ``listed``."""
    candidate, merit = queue.candidates[feature], queue.state.merit
    if candidate.choice & GAPS_APART:
        return known_against_missing(merit, feature)
    if queue.rules.binary_splits != BY_VALUE:
        n_values = tally_feature(feature, columns, table, node, tally, queue)
        return _binary_split(feature, n_values, tally, queue, listed)
    n_branches, leads_gaps = as_index(candidate.n_values), candidate.choice & GAPS_FIRST
    missing_branch = candidate.choice & WITHOUT_FLAGS if leads_gaps else NO_BRANCH
    return Split(merit, MULTIWAY, feature, np.nan, 0.0, n_branches, 0, 0, 0, missing_branch)


@only_in(CLASSES, AMOUNTS, otherwise=NO_SPLIT)
def _binary_split(
    feature: int, n_values: int, tally: Tally, queue: CutQueue, listed: np.ndarray
) -> Split:
    if queue.rules.binary_splits == BY_GROUPS:
        return grouped_split(feature, n_values, tally, queue, listed)
    candidate = queue.candidates[feature]
    listed[0] = candidate.choice & WITHOUT_FLAGS
    for_gaps = 0 if candidate.choice & GAPS_FIRST else 1
    has_gap_value = tally.values[n_values - 1] >> 32 == candidate.n_values
    if queue.rules.missing_distribute == SEND_LEARNED and not has_gap_value:
        for_gaps = NO_BRANCH
    return Split(queue.state.merit, GROUPED, feature, np.nan, 0.0, 2, 0, 1, 0, for_gaps)
