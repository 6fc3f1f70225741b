"""Allocation of everything that the kernels write to. Room costs nothing until it is used."""

import numpy as np

from .._criteria.opcodes import INSTRUCTION, STEP, Program
from .._kernels.nodes import Model, Node, NodeStack, TermRecord, new_node_stack
from .._kernels.records import enlarged
from .builds import Build
from .data.columns import TrainingData
from .data.entries import RowStack
from .data.fills import Fill
from .finishing.answers import Range
from .finishing.budget import Knapsack, Tables
from .finishing.error_based import Note, Raiser
from .finishing.holdout import HoldoutErrors
from .finishing.losses import Losses
from .finishing.results import GroupsUsage, Line, Results
from .finishing.space import Finisher
from .growing.arena import Arena, Summary, Usage
from .growing.routing import Branch, Routing, RoutingOutcome
from .plan import Rules
from .scoring.batch import MAX_CUTS, MAX_TABLES, Batch, Shape
from .scoring.machine import MAX_TABULATED_ROWS, STACK, Machine
from .splitting.best_split import Splitter
from .splitting.crosstab import new_crosstab
from .splitting.cut_queue import (
    MAX_PATTERNS,
    MAX_SLOTS,
    PATTERNS_PER_CUT,
    Candidate,
    CutQueue,
    Patterns,
    SearchState,
)
from .splitting.gain_scan import ScanSpace
from .splitting.heads import ONE_EVENT
from .splitting.proposer import MAX_SUMS, new_sums
from .splitting.sorted_rows import SpareLists
from .splitting.split import NO_HOME, NodeIndex
from .splitting.tally import Tally

NO_SUMS = new_sums(0, 0, 0)
IDLE_MACHINE = Machine(
    *(np.empty(0, INSTRUCTION), np.empty(0, STEP), np.empty((0, 0)), np.empty((0, 0)), np.empty(0)),
    *(False, False, False, False),
    is_idle=True,
)

_REGISTER_CELLS = 2**20
_ALL_SLOTS = np.arange(MAX_SLOTS, dtype=np.uint16)
_FIRST_ITEMS = 256
_FIRST_GROUPS = 1024  # enough for a small table; the engine adds room


def _max_values(data: TrainingData) -> int:
    return int(data.columns.features["n_values"].max(initial=2))


def new_node_index(data: TrainingData) -> NodeIndex:
    n_rows, (local, classes) = len(data.table.y), np.empty((2, data.n_classes), np.int32)
    weights, visits, homes = np.empty(n_rows), np.zeros(n_rows, np.int64), np.full(n_rows, NO_HOME)
    heads = np.ones(n_rows, np.int64)
    heads[np.flatnonzero(data.real.amounts)] += ONE_EVENT
    return NodeIndex(weights, visits, homes, heads, local, classes, np.empty(len(local)))


def new_splitter(data: TrainingData, rules: Rules, build: Build) -> Splitter:
    n_rows, k, max_values = len(data.table.y), data.n_classes, _max_values(data)
    n_lines = min(max_values, n_rows) + 2
    whole = np.arange(n_rows + 1.0)
    space = ScanSpace(
        left=np.empty(k),
        bulk=np.empty(k),
        xlog2x=whole * np.log2(np.maximum(whole, 1)),
        steps=np.empty(n_rows),
        penalties=np.empty(n_rows),
        starts=np.empty(k + 1, np.uint32),
        values=np.empty(n_rows),
        cursors=np.empty(k, np.uint32),
    )
    tally = Tally(
        line_of=np.full(max_values + 1, -1, np.int32),
        values=np.empty(n_lines, np.int64),
        counts=np.empty((n_lines, k)),
        weights=np.empty(n_lines),
        real_rows=np.zeros(max_values + 1, np.int64),
        order=np.empty(n_lines, np.int64),
        vectors=np.empty((3, k + 1)),
        crosstab=new_crosstab(data.columns.features["n_values"], k),
    )
    filtered, rebuilt = np.empty((2, n_rows + 1), np.int64)
    lists = SpareLists(filtered, rebuilt, np.zeros(k + 1, Fill.dtype))
    queue = _new_queue(data, max(n_lines, 2 * MAX_TABLES), rules, build)
    return Splitter(queue, space, lists, tally, NO_SUMS, np.empty(n_lines, np.int32))


def _new_queue(data: TrainingData, n_sides: int, rules: Rules, build: Build) -> CutQueue:
    k, shape, features = data.n_classes, Shape.new(), data.columns.features
    shape["n_classes"] = k
    lanes = np.empty((STACK, MAX_CUTS))
    n_patterns = min(MAX_PATTERNS, PATTERNS_PER_CUT * data.columns.order.size + 1)
    candidates = np.zeros(len(features) + MAX_SUMS, Candidate.dtype)
    candidates["n_values"] = -1
    for field in ("n_values", "direction"):
        candidates[field][: len(features)] = features[field]
    return CutQueue(
        batch=Batch(np.empty(n_sides * k), np.empty(n_sides), np.empty(k), lanes, shape),
        patterns=Patterns(
            strides=np.zeros(k, np.uint64),
            seen=np.empty(n_patterns, np.uint16),
            waiting=np.empty(MAX_TABLES),
        ),
        cuts=np.empty(MAX_CUTS, np.int64),
        slots=np.zeros(MAX_CUTS, np.uint16),
        values=np.zeros((2, MAX_CUTS)),
        merits=np.empty(MAX_CUTS),
        all_slots=_ALL_SLOTS,
        candidates=candidates,
        state=SearchState.new(),
        rules=rules,
        build=build,
    )


def new_machine(
    program: Program, splitter: Splitter, data: TrainingData
) -> tuple[Machine, Splitter]:
    """A machine for a formula, and the splitter with lanes enough for its stack."""
    n_steps, n_rows = len(program.steps), min(len(data.table.y), MAX_TABULATED_ROWS)
    reads_values = program.uses_margin or program.uses_separation
    n_slots = min(MAX_SLOTS, _REGISTER_CELLS // n_steps) if reads_values else 0
    machine = Machine(
        program.instructions,
        program.steps,
        registers=np.empty((n_steps, max(n_slots, MAX_TABLES))),
        lookups=np.empty((n_steps, n_rows + data.n_classes + 2)),
        best_sums=np.empty(n_rows + 1),
        uses_margin=program.uses_margin,
        uses_separation=program.uses_separation,
        values_in_sum=program.values_in_sum,
        is_cell_sum=program.is_cell_sum,
        is_idle=False,
    )
    queue = splitter.queue
    batch = queue.batch.replace(lanes=np.empty((STACK + program.stack_depth, MAX_CUTS)))
    return machine, splitter.replace(queue=queue.replace(batch=batch))


def new_routing(data: TrainingData, build: Build) -> Routing:
    n_rows, k, max_values = len(data.table.y), data.n_classes, _max_values(data)
    return Routing(
        destinations=np.empty(n_rows, np.int32),
        branches=np.zeros(max_values, Branch.dtype),
        used=np.empty(min(max_values, n_rows) + 2, np.int64),
        targets=np.empty(k, np.int32),
        fills=np.zeros(k + 1, Fill.dtype),
        votes=np.zeros(max_values),
        sum_values=np.empty((n_rows, 1)),
        marks=np.empty(n_rows, np.int32),
        sides=np.empty(n_rows, np.int8),
        spare_rows=np.empty(n_rows, np.uint32),
        spare_weights=np.empty(n_rows),
        outcome=RoutingOutcome.new(),
        build=build,
    )


def new_row_stack(capacity: int, order: np.ndarray) -> RowStack:
    return RowStack(np.empty(capacity, np.uint32), np.empty(capacity), order)


def new_finisher(
    data: TrainingData, capacity: int, stack: RowStack, routing: Routing, rules: Rules
) -> Finisher:
    """It takes turns with growth on the same row stack, but needs no sorted lists."""
    next_added, reached = np.empty((2, len(data.table.y)), np.int32)
    stack = RowStack(stack.rows, stack.weights, stack.order[:0])
    notes, counts = np.empty(capacity, Note.dtype), np.empty(data.n_classes)
    return Finisher(
        order=np.empty(capacity, np.int32),
        ledger=np.empty(capacity, Losses.dtype),
        holdout_errors=np.empty(capacity, HoldoutErrors.dtype),
        ranges=np.empty(capacity, Range.dtype),
        group_of=np.empty(capacity, np.int64),
        is_paid=np.zeros(len(data.columns.features), bool),
        raiser=Raiser(notes, stack, routing, next_added, reached, counts, rules),
        knapsack=Knapsack(np.empty(capacity, Tables.dtype), np.empty(capacity)),
        features=data.columns.features,
        costs=data.costs,
        rules=rules,
        build=routing.build,
    )


def new_arena(capacity: int, data: TrainingData) -> Arena:
    counts = np.empty((capacity, data.n_classes))
    probabilities = np.empty((capacity, 1 if data.scale else data.n_classes))
    listed, terms = np.empty(_FIRST_ITEMS, np.int32), np.empty(_FIRST_ITEMS, TermRecord.dtype)
    model = Model(np.empty(capacity, Node.dtype), probabilities, listed, terms)
    summaries = np.empty(capacity, Summary.dtype)
    return Arena(model, summaries, counts, new_node_stack(capacity), Usage.new())


def with_room(arena: Arena, n_nodes: int = 0, n_listed: int = 0, n_terms: int = 0) -> Arena:
    """The arena, or a copy of it that has at least this much room."""

    def roomy(array: np.ndarray, length: int) -> np.ndarray:
        return array if length <= len(array) else enlarged(array, length)

    old, pending = arena.model, arena.pending
    if n_nodes <= len(old.nodes) and n_listed <= len(old.listed) and n_terms <= len(old.terms):
        return arena
    nodes, probabilities = roomy(old.nodes, n_nodes), roomy(old.probabilities, n_nodes)
    return Arena(
        Model(nodes, probabilities, roomy(old.listed, n_listed), roomy(old.terms, n_terms)),
        roomy(arena.summaries, n_nodes),
        roomy(arena.stats, n_nodes),
        NodeStack(roomy(pending.nodes, n_nodes), roomy(pending.shares, n_nodes), pending.height),
        arena.usage,
    )


def new_results(
    n_lines: int, data: TrainingData, test_classes: tuple[int, np.ndarray] | None = None
) -> Results:
    """``test_classes`` are their number, and the place among them of each of the data's."""
    n_classes, places = test_classes or (data.n_all_classes, np.arange(data.n_all_classes))
    (hits, predicted), weighted = np.zeros((2, n_lines, n_classes)), places[data.class_places]
    groups = np.empty((_FIRST_GROUPS, len(weighted))), np.empty((_FIRST_GROUPS, n_classes))
    lines, decisions = np.zeros(n_lines, Line.dtype), places if data.all_costs.size else weighted
    usage = GroupsUsage.new()
    usage["unit"] = data.scale.unit if data.scale else 1.0
    return Results(lines, hits, predicted, weighted, decisions, *groups, usage)
