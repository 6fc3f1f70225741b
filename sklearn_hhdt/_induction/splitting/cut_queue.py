"""The queue in which a node's cuts wait to be scored, and the best of them so far.

A *candidate* is a feature or a sum. A *cut* is one way to split it: a table of class weights, and
a *choice*, which is a code that only the module that queued it can decode. Cuts are scored a batch
at a time, and compared in the order of the queue, so the first of equals wins.

Reads the rules; writes a `CutQueue`. ``machine`` is None in a build that has no other criteria
than C4.5's, which Numba then leaves uncompiled.
"""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, inlined, on_demand, vectorised
from ..._kernels.arithmetic import EPSILON, TIE, snap, xlog2x
from ..._kernels.records import Record, f8, i4, i8
from ..builds import AMOUNTS, Build, only_in
from ..data.anchors import clipping
from ..plan import SCORE_SCALED, SQUARED_LOSS, Rules
from ..scoring.batch import (
    MAX_TABLES,
    Batch,
    Shape,
    cell_lane,
    complete_pairs,
    information_gain,
    side_lane,
)
from ..scoring.machine import STACK, Machine, Operands, fill_registers, run
from ..scoring.merits import amount_merits, named_merits

MAX_PATTERNS = 2**21
MAX_SLOTS = 2**16 - 1
# Tracking patterns pays if the node has at least one cut for this many of them.
PATTERNS_PER_CUT = 16

# Flags in a choice, where gaps are learned: they take the first branch, or have their own.
GAPS_FIRST, GAPS_APART = 1 << 31, 1 << 30
WITHOUT_FLAGS = GAPS_APART - 1


class Candidate(Record):
    n_values: i4  # as in Feature
    direction: i4
    is_barred: bool  # by a budget of columns
    choice: i8  # of its best cut
    charge: f8  # taken off its merits for amounts
    # Under C4.5 each candidate keeps its own best, and they are compared later.
    merit: f8
    to_beat: f8
    n_cuts: i8
    known: f8
    left: f8  # the weight in the first of two branches
    side_sum: f8  # Σ r log r, for a multiway split


class SearchState(Record):
    # The node.
    node: i8
    only: i8  # the one feature that it may test, or NO_FEATURE
    weight: f8
    heads: i8  # of all its rows, if the rules count them
    min_rows: i8  # the heads that each branch needs; 0 if any branch is sure to have them
    is_unit: bool  # all its rows weigh 1, have hard labels, and count as real rows
    lowest: f8  # the range that monotone constraints leave for the second class's share
    highest: f8
    spread: f8  # the loss of its amounts, as a merit
    n_real: i8  # of their rows. Synthetic ones repeat their categories, and are no further evidence
    visit: i8
    n_patterns: i8  # the two-way tables that it allows; 0 if they are not tracked
    is_tabulated: bool
    # The batch.
    has_node_totals: bool  # it holds two-way tables of all the node's rows
    has_gain_steps: bool
    scale: f8  # the factor for missing values
    min_side: f8
    n_cuts: i8
    first_slot: i8
    # The candidate that is being scanned.
    separation: f8
    n_bulk: i8
    bulk_heads: i8
    # The best cut so far.
    best: i8  # its candidate
    merit: f8
    to_beat: f8


class Patterns(Bundle):
    """Tracks which tables a node has met. On wide data most cuts repeat an earlier table.

    A table's *pattern* is its first branch's class counts, read as digits in mixed radix.
    """

    strides: np.ndarray  # by class
    seen: np.ndarray  # by pattern: 1 + the table's slot, or 0
    waiting: np.ndarray  # the patterns of the tables in the batch


class CutQueue(Bundle):
    batch: Batch
    patterns: Patterns
    cuts: np.ndarray  # candidate (high half) and choice (low half)
    slots: np.ndarray  # where the registers of each cut's table are
    values: np.ndarray  # (2, MAX_CUTS): the margin and separation of each cut
    merits: np.ndarray
    all_slots: np.ndarray  # 0, 1, 2, ...
    candidates: np.ndarray  # the features, then the sums
    state: SearchState
    rules: Rules
    build: Build


@helper
def start_batch(batch: Batch, state: SearchState, rules: Rules, n_declared: int) -> None:
    """Prepare an empty batch for two-way tables with the class totals now in ``batch``."""
    shape = batch.shape
    known = 0.0
    for label in range(shape.n_present):
        batch.totals[label] = snap(batch.totals[label])
        known += batch.totals[label]
    shape.known, shape.is_tabulated = known, False
    shape.n_branches, shape.n_declared, shape.stride = 2, n_declared, MAX_TABLES
    state.has_node_totals = False
    state.scale = 1.0
    if rules.missing_split == SCORE_SCALED and known < state.weight - EPSILON:
        state.scale = known / state.weight
    share = 0.1 * known / shape.n_classes * (rules.grown_for < SQUARED_LOSS)
    state.min_side = rules.min_branch if share < rules.min_branch + EPSILON else min(share, 25.0)
    if state.is_unit:
        state.min_side = max(state.min_side, state.min_rows)


@inlined
def enqueue(queue: CutQueue, candidate: int, choice: int) -> None:
    """Queue a cut whose table the caller has just written to the next place in the batch."""
    state, shape = queue.state, queue.batch.shape
    queue.cuts[state.n_cuts] = (candidate << 32) | choice
    queue.slots[state.n_cuts] = state.first_slot + shape.n_tables
    queue.values[0, state.n_cuts] = queue.values[1, state.n_cuts] = 0.0
    state.n_cuts += 1
    shape.n_tables += 1


@helper
def enqueue_pair(
    queue: CutQueue, candidate: int, choice: int, left: np.ndarray, machine: Machine | None
) -> None:
    """Queue a two-way cut, given the class weights of its first branch."""
    batch = queue.batch
    if batch.shape.n_tables == MAX_TABLES:
        score_waiting(queue, machine)
    for label in range(batch.shape.n_present):
        batch.cells[np.uint64(label * MAX_TABLES + batch.shape.n_tables)] = left[label]
    enqueue(queue, candidate, choice)


@inlined
def score_waiting(queue: CutQueue, machine: Machine | None) -> None:
    if queue.state.n_cuts:
        _score(queue, machine)


@on_demand
def _score(queue: CutQueue, machine: Machine | None) -> None:
    batch, state = queue.batch, queue.state
    by_pattern = state.has_node_totals and state.n_patterns > 0
    if by_pattern:
        _expand_patterns(batch, queue.patterns.waiting)
    if batch.shape.stride == MAX_TABLES:
        complete_pairs(batch)

    merits = queue.merits[: state.n_cuts]
    if queue.rules.is_c45:
        information_gain(batch, merits)
        if queue.rules.is_constrained:
            _veto(merits, queue)
        _keep_best_of_each(merits, batch, queue.cuts, queue.candidates, state.scale)
    elif queue.rules.grown_for >= SQUARED_LOSS:
        _score_amounts(merits, queue)
    else:
        _score_otherwise(machine, queue, merits, by_pattern)
    state.n_cuts = batch.shape.n_tables = 0


@only_in(AMOUNTS)
def _score_amounts(merits: np.ndarray, queue: CutQueue) -> None:
    amount_merits(queue.rules.power, queue.batch, merits)
    for t in range(len(merits) if queue.rules.charges_groups else 0):
        merits[t] -= queue.candidates[queue.cuts[t] >> 32].charge
    if queue.rules.is_constrained:
        _count_clipping(merits, queue)
    _keep_best(merits, 0.0, queue)


@on_demand
def _count_clipping(merits: np.ndarray, queue: CutQueue) -> None:
    """A branch of amounts may leave the range that constraints allow, but answers within it."""
    batch, power, known = queue.batch, queue.rules.power, queue.batch.shape.known
    lowest, highest = queue.state.lowest, queue.state.highest
    at_node = clipping(batch.totals[1], known, lowest, highest, power)
    for t in range(len(merits)):
        lost = -at_node
        for branch in range(batch.shape.n_branches):
            high, weight = cell_lane(batch, branch, 1)[t], side_lane(batch, branch)[t]
            lost += clipping(high, weight, lowest, highest, power)
        merits[t] -= lost / known
        if merits[t] < TIE * at_node / known:  # as when all branches are held at one end
            merits[t] = 0.0


@inlined
def _score_otherwise(
    machine: Machine | None, queue: CutQueue, merits: np.ndarray, by_pattern: bool
) -> None:
    if machine is None:
        queue.rules.met_unknown_code = True
        return
    batch, state = queue.batch, queue.state
    if machine.is_idle:
        queue.rules.met_unknown_code |= not named_merits(queue.rules.criterion, batch, merits)
        _keep_best(merits, TIE, queue)
        return
    fill_registers(machine, batch, queue.all_slots[state.first_slot :], queue.values)
    operands = Operands(queue.slots, queue.values, merits, merits, 0.0)
    run(machine, machine.steps[len(machine.steps) - 1], batch, operands, len(merits))
    _keep_best(batch.lanes[STACK, : len(merits)], 0.0, queue)
    if by_pattern and (machine.uses_margin or machine.uses_separation):
        _keep_slots(queue.patterns.seen, state, batch.shape, machine.registers.shape[1])


@vectorised
def _expand_patterns(batch: Batch, patterns: np.ndarray) -> None:
    for label in range(batch.shape.n_present):
        left, radix = cell_lane(batch, 0, label), batch.totals[label] + 1
        inverse = 1 / radix
        for t in range(len(left)):
            higher = np.floor((patterns[t] + 0.5) * inverse)
            left[t], patterns[t] = patterns[t] - higher * radix, higher


@helper
def _keep_slots(seen: np.ndarray, state: SearchState, shape: Shape, n_slots: int) -> None:
    """Keep this batch's registers for later cuts; when they are all in use, start afresh."""
    state.first_slot += shape.n_tables
    if state.first_slot + MAX_TABLES > n_slots:
        forget_patterns(seen, state)


@helper
def forget_patterns(seen: np.ndarray, state: SearchState) -> None:
    state.first_slot = 0
    for pattern in range(state.n_patterns):
        seen[pattern] = 0


@on_demand
def _veto(merits: np.ndarray, queue: CutQueue) -> None:
    """Give NaN to the cuts that break a monotone constraint. Each has its own table then."""
    batch, state = queue.batch, queue.state
    for t in range(len(merits)):
        direction = queue.candidates[queue.cuts[t] >> 32].direction
        direction *= (queue.cuts[t] & GAPS_APART) == 0
        previous = np.nan
        for branch in range(batch.shape.n_branches):
            share = cell_lane(batch, branch, 1)[t] / side_lane(batch, branch)[t]
            is_outside = share < state.lowest - TIE or share > state.highest + TIE
            is_outside &= queue.rules.grown_for < SQUARED_LOSS
            if is_outside or direction * (share - previous) < -TIE:
                merits[t] = np.nan
            previous = share


@helper
def _keep_best(merits: np.ndarray, tolerance: float, queue: CutQueue) -> None:
    if queue.rules.is_constrained:
        _veto(merits, queue)
    state, cuts = queue.state, queue.cuts
    to_beat, scale = state.to_beat, state.scale
    for t in range(len(merits)):
        merit = merits[t] * scale
        if merit > to_beat:  # never true of NaN
            to_beat = merit + max(TIE * abs(merit), tolerance)
            state.best, state.merit = cuts[t] >> 32, merit
            queue.candidates[state.best].choice = cuts[t] & 0xFFFFFFFF
    state.to_beat = to_beat


@helper
def _keep_best_of_each(
    gains: np.ndarray, batch: Batch, cuts: np.ndarray, candidates: np.ndarray, scale: float
) -> None:
    for t in range(len(gains)):
        candidate, gain = candidates[np.uint32(cuts[t] >> 32)], gains[t] * scale
        candidate.n_cuts += not np.isnan(gain)
        if gain > candidate.to_beat:
            candidate.merit, candidate.to_beat = gain, gain + EPSILON
            candidate.choice, candidate.left = cuts[t] & 0xFFFFFFFF, batch.sides[t]
            candidate.known, candidate.side_sum = batch.shape.known, np.nan
            if batch.shape.stride != MAX_TABLES:
                candidate.side_sum = 0.0
                for branch in range(batch.shape.n_branches):
                    candidate.side_sum += xlog2x(batch.sides[branch])
