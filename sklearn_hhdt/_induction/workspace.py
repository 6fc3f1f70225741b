"""Allocation of everything that the kernels write to."""

from typing import NamedTuple

import numpy as np

from .._criteria.opcodes import Program
from .contest import (
    CANDIDATE,
    MAX_PATTERNS,
    MAX_SLOTS,
    PATTERNS_PER_CUT,
    STANDING,
    Contest,
    Patterns,
)
from .data import TrainingData
from .design import RULES, Extras
from .divide import BRANCH, OUTCOME, Division, RowStack
from .error_based import Pruner
from .fills import FILL
from .machine import MAX_TABULATED_ROWS, STACK, Machine
from .nodes import NODE, USAGE, Arena
from .nominal import MAX_DENSE_CELLS, Tally
from .numeric import Sweep
from .records import Record, as_bytes, new_record
from .sorted_rows import Labels, Lists
from .split import Splitter
from .tables import MAX_CUTS, MAX_TABLES, SHAPE, Tables

_REGISTER_CELLS = 2**20
_ALL_SLOTS = np.arange(MAX_SLOTS, dtype=np.uint16)


class Workspace(NamedTuple):
    labels: Labels
    splitter: Splitter
    division: Division
    rules: Record


def new_workspace(data: TrainingData, extras: Extras) -> Workspace:
    n_rows, k = len(data.table.y), data.n_classes
    max_values = int(data.columns.features["n_values"].max(initial=2))
    n_lines = min(max_values, n_rows) + 2
    rules, fills = new_record(RULES), np.zeros(k + 1, FILL)
    whole = np.arange(n_rows + 1.0)
    sweep = Sweep(
        left=np.empty(k),
        xlog2x=whole * np.log2(np.maximum(whole, 1)),
        steps=np.empty(n_rows),
        penalties=np.empty(n_rows),
        starts=np.empty(k, np.uint32),
        values=np.empty(n_rows),
        cursors=np.empty(k, np.uint32),
    )
    tally = Tally(
        line_of=np.full(max_values + 1, -1, np.int32),
        values=np.empty(n_lines, np.int64),
        counts=np.empty((n_lines, k)),
        weights=np.empty(n_lines),
        order=np.empty(n_lines, np.int64),
        dense=np.empty(4 * MAX_DENSE_CELLS),
        vectors=np.empty((3, k + 1)),
    )
    lists = Lists(np.empty(n_rows + 1, np.int64), np.empty(n_rows + 1, np.int64), fills)
    division = Division(
        destinations=np.empty(n_rows, np.int32),
        branches=np.zeros(max_values, BRANCH),
        used=np.empty(n_lines, np.int64),
        targets=np.empty(k, np.int32),
        fills=fills,
        votes=np.zeros(max_values),
        spare_rows=np.empty(n_rows, np.uint32),
        spare_weights=np.empty(n_rows),
        outcome=new_record(OUTCOME),
    )
    labels = Labels(
        weight_of=np.empty(n_rows),
        visit_of=np.zeros(n_rows, np.int64),
        marks=np.empty(n_rows, np.int32),
        sides=np.empty(n_rows, np.int8),
        local=np.empty(k, np.int32),
        totals=np.empty(k),
    )
    contest = _new_contest(data, max(n_lines, 2 * MAX_TABLES), rules, extras)
    return Workspace(labels, Splitter(contest, sweep, lists, tally), division, rules)


def _new_contest(data: TrainingData, n_sides: int, rules: Record, extras: Extras) -> Contest:
    k, shape = data.n_classes, new_record(SHAPE)
    shape["n_classes"] = k
    lanes = np.empty((STACK, MAX_CUTS))
    n_patterns = min(MAX_PATTERNS, PATTERNS_PER_CUT * data.columns.order.size + 1)
    return Contest(
        tables=Tables(np.empty(n_sides * k), np.empty(n_sides), np.empty(k), lanes, shape),
        patterns=Patterns(
            strides=np.zeros(k, np.uint64),
            seen=np.empty(n_patterns, np.uint16),
            batch=np.empty(MAX_TABLES),
        ),
        cuts=np.empty(MAX_CUTS, np.int64),
        slots=np.zeros(MAX_CUTS, np.uint16),
        values=np.zeros((2, MAX_CUTS)),
        merits=np.empty(MAX_CUTS),
        all_slots=_ALL_SLOTS,
        candidates=np.zeros(len(data.columns.features), CANDIDATE),
        standing=new_record(STANDING),
        rules=rules,
        extras=extras,
    )


def new_machine(
    program: Program, splitter: Splitter, data: TrainingData
) -> tuple[Machine, Splitter]:
    """A machine for a formula, and the splitter with lanes enough for its stack."""
    n_steps, n_rows = len(program.steps), min(len(data.table.y), MAX_TABULATED_ROWS)
    n_slots = (
        min(MAX_SLOTS, _REGISTER_CELLS // n_steps)
        if program.uses_margin or program.uses_separation
        else 0
    )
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
    )
    contest = splitter.contest
    tables = contest.tables.replace(lanes=np.empty((STACK + program.stack_depth, MAX_CUTS)))
    return machine, splitter.replace(contest=contest.replace(tables=tables))


def new_pruner(stack: RowStack, work: Workspace, extras: Extras) -> Pruner:
    next_row, reached = np.empty((2, len(work.labels.marks)), np.int32)
    counts = np.empty_like(work.labels.totals)
    # It takes turns with growth on the same rows, but needs no sorted lists.
    stack = stack.replace(order=stack.order[:0])
    return Pruner(stack, work.division, next_row, reached, counts, work.rules, extras)


def new_stack(capacity: int, order: np.ndarray) -> RowStack:
    return RowStack(np.empty(capacity, np.uint32), np.empty(capacity), order)


def new_arena(capacity: int, n_classes: int, n_groups: int) -> Arena:
    return Arena(
        nodes=np.empty(capacity, NODE),
        counts=np.empty((capacity, n_classes)),
        groups=np.empty(n_groups, np.int32),
        pending=np.empty(capacity, np.int32),
        shares=np.empty(capacity),
        usage=new_record(USAGE),
    )


def enlarged(array: np.ndarray, length: int, axis: int = 0) -> np.ndarray:
    shape = (*array.shape[:axis], length, *array.shape[axis + 1 :])
    result = np.empty(shape, array.dtype)
    source, target = (as_bytes(x) if x.dtype.names else x for x in (array, result))
    target[tuple(map(slice, source.shape))] = source
    return result
