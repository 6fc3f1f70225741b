"""The stack machine that runs a formula over a batch of tables.

Reads a program and a batch's cells; writes the batch's working lanes and the machine's arrays.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, on_demand, vectorised
from ..._criteria import opcodes
from ..._criteria.expression import CANCELLATION
from .batch import (
    MAX_CUTS,
    Batch,
    Shape,
    branch_entropy,
    cell_lane,
    cleared,
    gini_gain,
    information_gain,
    side_lane,
)
from .operators import apply_binary, apply_unary, cancel

MAX_TABULATED_ROWS = 4096

# The working lanes: three with a fixed use, then the stack.
_LARGEST, _ZEROS, _COUNTS, STACK = range(4)


class Machine(Bundle):
    instructions: np.ndarray
    steps: np.ndarray
    registers: np.ndarray  # (n_steps, n_slots): each table has a slot
    lookups: np.ndarray  # (n_steps, n): tabulated summands, class after class
    best_sums: np.ndarray  # working space of `best_cell_sum`
    uses_margin: bool
    uses_separation: bool
    values_in_sum: bool
    is_cell_sum: bool
    is_idle: bool  # the criterion is a named one


class Operands(NamedTuple):
    """What the terms of a formula stand for, lane by lane."""

    slots: np.ndarray
    values: np.ndarray  # (2, MAX_CUTS): margins and separations
    cell: np.ndarray
    side: np.ndarray
    class_total: float


@helper
def run(machine: Machine, step: Any, batch: Batch, operands: Operands, length: int) -> None:
    """Run a step's instructions, which leave their result in the lane STACK."""
    top = STACK - 1
    for index in range(step.start, step.stop):
        opcode, operand = machine.instructions[index].opcode, machine.instructions[index].operand
        if opcode >= opcodes.ADD:
            top -= 1
            apply_binary(opcode, batch.lanes[top, :length], batch.lanes[top + 1, :length])
        elif opcode >= opcodes.NEGATE:
            apply_unary(opcode, batch.lanes[top, :length])
        else:
            top += 1
            lane = batch.lanes[top, :length]
            _load(opcode, operand, machine.registers, batch.shape, operands, lane)


@vectorised
def _load(
    opcode: int,
    operand: float,
    registers: np.ndarray,
    shape: Shape,
    operands: Operands,
    lane: np.ndarray,
) -> None:
    if opcode == opcodes.REGISTER:
        register = registers[int(operand)]
        for t in range(len(lane)):
            lane[t] = register[operands.slots[t]]
    elif opcodes.MARGIN <= opcode <= opcodes.BRANCH:
        if opcode <= opcodes.SEPARATION:
            source = operands.values[opcode - opcodes.MARGIN]
        else:
            source = operands.cell if opcode == opcodes.CELL else operands.side
        for t in range(len(lane)):
            lane[t] = source[t]
    else:
        if opcode == opcodes.KNOWN_WEIGHT:
            operand = shape.known
        elif opcode == opcodes.N_CLASSES:
            operand = float(shape.n_classes)
        elif opcode == opcodes.N_BRANCHES:
            operand = float(shape.n_declared)
        elif opcode == opcodes.CLASS:
            operand = operands.class_total
        for t in range(len(lane)):
            lane[t] = operand


@vectorised
def fill_registers(machine: Machine, batch: Batch, slots: np.ndarray, values: np.ndarray) -> None:
    """Run all steps but the last on the tables, whose ``slots`` are consecutive."""
    first, n_tables = int(slots[0]), batch.shape.n_tables
    for index in range(len(machine.steps) - 1):
        step, out = machine.steps[index], machine.registers[index, first : first + n_tables]
        if step.kind == opcodes.PLAIN:
            run(machine, step, batch, Operands(slots, values, out, out, 0.0), n_tables)
            for t in range(n_tables):
                out[t] = batch.lanes[STACK, t]
        elif step.kind <= opcodes.SUM_CLASSES:
            _sum(machine, index, batch, slots, values, out)
        else:
            if step.kind == opcodes.GAIN:
                information_gain(batch, out)
            elif step.kind == opcodes.GINI_GAIN:
                gini_gain(batch, out)
            else:
                branch_entropy(batch, out)
            for t in range(n_tables):
                out[t] = out[t] if out[t] >= CANCELLATION else 0.0


@on_demand
def _sum(
    machine: Machine,
    index: int,
    batch: Batch,
    slots: np.ndarray,
    values: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add up a step over cells, branches or classes. All empty ones share one summand."""
    step, shape, n_tables = machine.steps[index], batch.shape, len(out)
    by_branch, by_class = step.kind != opcodes.SUM_CLASSES, step.kind != opcodes.SUM_BRANCHES
    cleared(out, n_tables)
    largest = cleared(batch.lanes[_LARGEST], n_tables)
    zeros, summands = cleared(batch.lanes[_ZEROS], n_tables), batch.lanes[STACK]
    for branch in range(min(shape.n_branches + 1, shape.n_declared) if by_branch else 1):
        has_rows = branch < shape.n_branches
        side = side_lane(batch, branch) if has_rows else zeros
        offset = 0
        for label in range(min(shape.n_present + 1, shape.n_classes) if by_class else 1):
            occurs = label < shape.n_present
            total = batch.totals[label] if occurs else 0.0
            cell = cell_lane(batch, branch, label) if has_rows and occurs else zeros
            if step.tabulated and shape.is_tabulated:
                lookup, counts = machine.lookups[index, offset:], cell if by_class else side
                for t in range(n_tables):
                    summands[t] = lookup[np.uint32(counts[t])]
                offset += int(total) + 1
            else:
                run(machine, step, batch, Operands(slots, values, cell, side, total), n_tables)
            repeats = 1 if has_rows else shape.n_declared - shape.n_branches
            repeats *= 1 if occurs else shape.n_classes - shape.n_present
            for t in range(n_tables):
                out[t] += repeats * summands[t]
                largest[t] = max(largest[t], abs(summands[t]))
    for t in range(n_tables):
        out[t] = cancel(out[t], largest[t])


@helper
def tabulate(machine: Machine, batch: Batch, slots: np.ndarray) -> None:
    """Evaluate the tabulated sums' summands at every whole count that a two-way split can give."""
    shape, counts = batch.shape, batch.lanes[_COUNTS]
    for index in range(len(machine.steps)):
        step, offset = machine.steps[index], 0
        if not step.tabulated:
            continue
        by_class = step.kind == opcodes.SUM_CELLS
        for label in range(shape.n_present + 1 if by_class else 1):
            total = batch.totals[label] if label < shape.n_present else 0.0
            operands = Operands(slots, batch.lanes, counts, counts, total)
            n_counts = int(total if by_class else shape.known) + 1
            for start in range(0, n_counts, MAX_CUTS):
                length = min(MAX_CUTS, n_counts - start)
                for t in range(length):
                    counts[t] = start + t
                run(machine, step, batch, operands, length)
                for t in range(length):
                    machine.lookups[index, offset + start + t] = batch.lanes[STACK, t]
            offset += n_counts


@on_demand
def best_cell_sum(machine: Machine, batch: Batch, min_side: float) -> float:
    """An upper bound on a tabulated cell sum, over all admissible two-way tables.

    It is a knapsack: best[n] is the most that the classes so far give with n rows on the left.
    """
    shape, lookup, best = batch.shape, machine.lookups[0], machine.best_sums
    best[0] = largest = 0.0
    offset = reach = 0
    for label in range(shape.n_present):
        total = int(batch.totals[label])
        for n_left in range(reach + total, -1, -1):
            most = -np.inf
            for taken in range(max(0, n_left - reach), min(total, n_left) + 1):
                pair = lookup[offset + taken] + lookup[offset + total - taken]
                if best[n_left - taken] + pair > most:
                    most = best[n_left - taken] + pair
            best[n_left] = most
        offset, reach = offset + total + 1, reach + total
    for index in range(offset + 1):
        if abs(lookup[index]) > largest:
            largest = abs(lookup[index])
    bound = -np.inf
    for n_left in range(reach + 1):
        if min(n_left, reach - n_left) >= min_side:
            bound = max(bound, best[n_left])
    if shape.n_classes > shape.n_present:
        bound += 2 * (shape.n_classes - shape.n_present) * lookup[offset]
    return -np.inf if np.isnan(bound) else bound + 2 * CANCELLATION * largest
