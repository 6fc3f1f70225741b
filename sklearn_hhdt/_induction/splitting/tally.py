"""The class weights of each value of a nominal feature, within one node.

Reads a `Crosstab`, or a column of codes and the node's rows; writes a `Tally`.
"""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, inlined, on_demand, view
from ..._kernels.arithmetic import EPSILON, snap, sort_keys
from ..builds import AMOUNTS, CLASSES, only_in
from ..data.entries import row_of
from ..data.table import Table
from ..plan import ONE_VS_REST, SCORE_CLASS_FILLED, SCORE_FILLED, SEND_LEARNED
from ..scoring.batch import cleared
from .crosstab import Crosstab
from .cut_queue import CutQueue
from .split import NodeRows, add_local, heads_of


class Tally(Bundle):
    """Class weights for the values that occur in a node. Its cost ignores the other values."""

    line_of: np.ndarray  # by value; -1 between uses
    values: np.ndarray  # value (high half) and line (low half), ascending
    counts: np.ndarray  # (lines, n_classes)
    weights: np.ndarray  # by line
    real_rows: np.ndarray  # heads by value; counted only where branches need a number of them
    order: np.ndarray  # sort key (high half) and place in `values` (low half)
    vectors: np.ndarray  # (3, n_classes) working space
    crosstab: Crosstab


@view
def line_at(tally: Tally, place: int, n_present: int) -> np.ndarray:
    return tally.counts[row_of(tally.values[place]), :n_present]


@inlined
def weight_at(tally: Tally, place: int) -> float:
    return tally.weights[row_of(tally.values[place])]


@inlined
def rows_at(tally: Tally, place: int) -> int:
    return tally.real_rows[tally.values[place] >> 32]


@inlined
def add_scaled(target: np.ndarray, source: np.ndarray, factor: float) -> None:
    for index in range(len(target)):
        target[index] += factor * source[index]


@helper
def count_values(
    codes: np.ndarray,
    slot: int,
    n_values: int,
    table: Table,
    node: NodeRows,
    tally: Tally,
    queue: CutQueue,
) -> int:
    """Fill the tally, and return the number of values. Missing ones go to its last line."""
    n_present = queue.batch.shape.n_present
    tally.real_rows[n_values] = 0
    if slot < len(tally.crosstab.starts):
        n_lines = _copy_from_crosstab(slot, n_values, tally, queue)
    else:
        n_lines = _count_rows(codes[slot], table, node, tally, queue)
    missing = cleared(tally.counts[len(tally.counts) - 1], n_present)
    if tally.line_of[n_values] >= 0:
        add_scaled(missing, tally.counts[tally.line_of[n_values]], 1.0)

    n_kept = 0
    for line in range(n_lines):
        value = tally.values[line] >> 32
        tally.line_of[value], tally.weights[line] = -1, 0.0
        for label in range(n_present):
            tally.counts[line, label] = snap(tally.counts[line, label])
            tally.weights[line] += tally.counts[line, label]
        if value < n_values and tally.weights[line] > 0:
            tally.values[n_kept] = tally.values[line]
            n_kept += 1
    sort_keys(tally.values[:n_kept])
    return n_kept


@inlined
def _copy_from_crosstab(slot: int, n_values: int, tally: Tally, queue: CutQueue) -> int:
    crosstab, n_lines = tally.crosstab, 0
    for value in range(n_values + 1):
        place, weight = np.uint64(crosstab.starts[slot] + value), 0.0
        for label in range(queue.batch.shape.n_present):
            tally.counts[n_lines, label] = crosstab.weights[label, place]
            weight += crosstab.weights[label, place]
        if weight:
            tally.line_of[value], tally.values[n_lines] = n_lines, (value << 32) | n_lines
            tally.real_rows[value] = crosstab.heads[place] if queue.state.min_rows else 0
            n_lines += 1
    return n_lines


@on_demand
def _count_rows(
    codes: np.ndarray, table: Table, node: NodeRows, tally: Tally, queue: CutQueue
) -> int:
    n_lines, n_present, state = 0, queue.batch.shape.n_present, queue.state
    for position in range(len(node.rows)):
        row = node.rows[position]
        line = tally.line_of[codes[row]]
        if line < 0:
            line = tally.line_of[codes[row]] = n_lines
            tally.values[line] = (np.int64(codes[row]) << 32) | line
            tally.real_rows[codes[row]] = 0
            cleared(tally.counts[line], n_present)
            n_lines += 1
        counts = tally.counts[np.uint32(line)]
        add_local(counts, n_present, table, node.lookup, row, node.weights[position])
    for row in node.rows if state.min_rows else node.rows[:0]:
        tally.real_rows[codes[row]] += heads_of(node.lookup, row, state.node)
    return n_lines


@only_in(CLASSES, AMOUNTS, otherwise=False)
def count_gaps_in(n_declared: int, n_values: int, tally: Tally, queue: CutQueue) -> bool:
    """Add the missing rows to the mode, or as a further value, and then return True; or neither."""
    rules, n_present, last = queue.rules, queue.batch.shape.n_present, len(tally.counts) - 1
    missing = tally.counts[last, :n_present]
    if rules.missing_distribute == SEND_LEARNED:
        tally.values[n_values], tally.weights[last] = (n_declared << 32) | last, 0.0
        for label in range(n_present):
            missing[label] = snap(missing[label])
            tally.weights[last] += missing[label]
        return tally.weights[last] > 0
    fills_gaps = SCORE_FILLED <= rules.missing_split <= SCORE_CLASS_FILLED
    if n_values and fills_gaps and rules.binary_splits != ONE_VS_REST:
        _fill_in(missing, rules.missing_split == SCORE_CLASS_FILLED, n_values, tally)
    return False


@on_demand
def _fill_in(missing: np.ndarray, by_class: bool, n_values: int, tally: Tally) -> None:
    mode = _heaviest_line(tally.weights, tally.values[:n_values])
    for label in range(len(missing)):
        line = _heaviest_line(tally.counts[:, label], tally.values[:n_values]) if by_class else mode
        line = line if tally.counts[line, label] > 0 else mode
        tally.counts[line, label] += snap(missing[label])
        tally.weights[line] += snap(missing[label])


@helper
def _heaviest_line(weights: np.ndarray, values: np.ndarray) -> np.uint32:
    best = row_of(values[0])
    for value in values:
        if weights[row_of(value)] > weights[best] + EPSILON:
            best = row_of(value)
    return best
