"""The contest between the candidate splits of one node.

Scans enter *cuts*: a feature, a position that says where it is split, and a table of counts.
Cuts are scored a batch at a time, and judged in the order of entry, so the first of equals wins.

``machine`` is None for a named criterion. Numba then leaves the formula code uncompiled.
"""

import numpy as np

from .arithmetic import EPSILON, TIE, snap
from .bundle import Bundle
from .design import SCORE_SCALED, Extras
from .jit import helper, inlined, vectorised
from .machine import STACK, Machine, Operands, fill_registers, run
from .merits import named_merits
from .records import Record, record_type
from .tables import MAX_TABLES, Tables, cell_lane, complete_pairs, information_gain

MAX_PATTERNS = 2**21
MAX_SLOTS = 2**16 - 1
# Tracking patterns pays if the node has at least one cut for this many of them.
PATTERNS_PER_CUT = 16

# A feature's best cut. Under C4.5 each feature has its own bar, and they are compared later.
CANDIDATE = record_type(
    merit="f8",
    bar="f8",  # what a later cut must exceed
    position="i8",
    n_cuts="i8",
    known="f8",
    left="f8",  # the weight in the first of two branches
    side_sum="f8",  # Σ r log r, for a multiway split
)

STANDING = record_type(
    weight="f8",  # of the node
    is_unit="?",  # all its rows weigh 1
    has_node_totals="?",  # the batch holds two-way tables of all the node's rows
    has_gain_steps="?",
    is_tabulated="?",
    n_patterns="i8",  # the two-way tables that the node allows; 0 if they are not tracked
    visit="i8",
    scale="f8",  # the factor for missing values
    min_side="f8",
    separation="f8",  # of the feature that is being scanned
    n_cuts="i8",
    first_slot="i8",
    bar="f8",
    leader="i8",
)


class Patterns(Bundle):
    """Tracks which tables a node has met. On wide data most cuts repeat an earlier table.

    A table's *pattern* is its first branch's class counts, read as digits in mixed radix.
    """

    strides: np.ndarray  # by class
    seen: np.ndarray  # by pattern: 1 + the table's slot, or 0
    batch: np.ndarray  # the patterns of the tables that await scoring


class Contest(Bundle):
    tables: Tables
    patterns: Patterns
    cuts: np.ndarray  # feature (high half) and position (low half)
    slots: np.ndarray  # where the registers of each cut's table are
    values: np.ndarray  # (2, MAX_CUTS): the margin and separation of each cut
    merits: np.ndarray
    all_slots: np.ndarray  # 0, 1, 2, ...
    candidates: np.ndarray
    standing: Record
    rules: Record
    extras: Extras


@helper
def start_tables(tables: Tables, standing: Record, rules: Record, n_declared: int) -> None:
    """Prepare an empty batch for two-way tables with the class totals now in ``tables``."""
    shape = tables.shape
    known = 0.0
    for label in range(shape.n_present):
        tables.totals[label] = snap(tables.totals[label])
        known += tables.totals[label]
    shape.known, shape.is_tabulated = known, False
    shape.n_branches, shape.n_declared, shape.stride = 2, n_declared, MAX_TABLES
    standing.has_node_totals = False
    standing.scale = 1.0
    if rules.missing_split == SCORE_SCALED and known < standing.weight - EPSILON:
        standing.scale = known / standing.weight
    share = 0.1 * known / shape.n_classes
    standing.min_side = rules.min_branch if share < rules.min_branch + EPSILON else min(share, 25.0)


@inlined
def enter(contest: Contest, feature: int, position: int) -> None:
    """Enter a cut whose table the caller has just written to the next place in the batch."""
    standing, shape = contest.standing, contest.tables.shape
    contest.cuts[standing.n_cuts] = (feature << 32) | position
    contest.slots[standing.n_cuts] = standing.first_slot + shape.n_tables
    contest.values[0, standing.n_cuts] = contest.values[1, standing.n_cuts] = 0.0
    standing.n_cuts += 1
    shape.n_tables += 1


@inlined
def enter_pair(contest: Contest, feature: int, position: int, left: np.ndarray) -> None:
    """Enter a two-way cut, given the class weights of its first branch."""
    tables = contest.tables
    for label in range(tables.shape.n_present):
        tables.cells[np.uint64(label * MAX_TABLES + tables.shape.n_tables)] = left[label]
    enter(contest, feature, position)


@inlined
def settle(contest: Contest, machine: Machine | None) -> None:
    """Judge the cuts that are waiting, if any."""
    if contest.standing.n_cuts:
        _judge(contest, machine)


@helper
def _judge(contest: Contest, machine: Machine | None) -> None:
    tables, standing = contest.tables, contest.standing
    by_pattern = standing.has_node_totals and standing.n_patterns > 0
    if by_pattern:
        _expand_patterns(tables, contest.patterns.batch)
    if tables.shape.stride == MAX_TABLES:
        complete_pairs(tables)

    merits = contest.merits[: standing.n_cuts]
    if machine is not None:
        fill_registers(machine, tables, contest.all_slots[standing.first_slot :], contest.values)
        operands = Operands(contest.slots, contest.values, merits, merits, 0.0)
        run(machine, machine.steps[len(machine.steps) - 1], tables, operands, len(merits))
        _raise_bar(
            tables.lanes[STACK, : len(merits)], 0.0, contest.cuts, contest.candidates, standing
        )
        if by_pattern and (machine.uses_margin or machine.uses_separation):
            _keep_slots(contest.patterns.seen, standing, tables.shape, machine.registers.shape[1])
    if machine is None:
        if contest.rules.is_c45:
            information_gain(tables, merits)
            _raise_own_bars(merits, tables, contest.cuts, contest.candidates, standing.scale)
        else:
            _judge_named(contest.extras, contest, merits)
    standing.n_cuts = tables.shape.n_tables = 0


@inlined
def _judge_named(extras: Extras, contest: Contest, merits: np.ndarray) -> None:
    if extras is not None:
        named_merits(contest.rules.criterion, contest.tables, merits)
        _raise_bar(merits, TIE, contest.cuts, contest.candidates, contest.standing)


@vectorised
def _expand_patterns(tables: Tables, batch: np.ndarray) -> None:
    for label in range(tables.shape.n_present):
        left, radix = cell_lane(tables, 0, label), tables.totals[label] + 1
        inverse = 1 / radix
        for t in range(len(left)):
            higher = np.floor((batch[t] + 0.5) * inverse)
            left[t], batch[t] = batch[t] - higher * radix, higher


@helper
def _keep_slots(seen: np.ndarray, standing: Record, shape: Record, n_slots: int) -> None:
    """Keep this batch's registers for later cuts; when they are all in use, start afresh."""
    standing.first_slot += shape.n_tables
    if standing.first_slot + MAX_TABLES > n_slots:
        forget_patterns(seen, standing)


@helper
def forget_patterns(seen: np.ndarray, standing: Record) -> None:
    standing.first_slot = 0
    for pattern in range(standing.n_patterns):
        seen[pattern] = 0


@helper
def _raise_bar(
    merits: np.ndarray, tolerance: float, cuts: np.ndarray, candidates: np.ndarray, standing: Record
) -> None:
    bar, scale = standing.bar, standing.scale
    for t in range(len(merits)):
        merit = merits[t] * scale
        if merit > bar:  # never true of NaN
            bar = merit + max(TIE * abs(merit), tolerance)
            standing.leader = cuts[t] >> 32
            candidates[standing.leader].position = cuts[t] & 0xFFFFFFFF
    standing.bar = bar


@helper
def _raise_own_bars(
    gains: np.ndarray, tables: Tables, cuts: np.ndarray, candidates: np.ndarray, scale: float
) -> None:
    for t in range(len(gains)):
        candidate, gain = candidates[np.uint32(cuts[t] >> 32)], gains[t] * scale
        candidate.n_cuts += 1
        if gain > candidate.bar:
            candidate.merit, candidate.bar = gain, gain + EPSILON
            candidate.position, candidate.left = cuts[t] & 0xFFFFFFFF, tables.sides[t]
            candidate.known = tables.shape.known
