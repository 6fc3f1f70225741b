"""The class weights of each value of a nominal feature, within one node.

Reads a column of codes and the node's rows; writes a `Tally`.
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
from .cut_queue import CutQueue, SearchState
from .split import NodeRows, add_local, heads_of

MAX_DENSE_CELLS = 256


class Tally(Bundle):
    """Class weights for the values that occur in a node. Its cost ignores the other values."""

    line_of: np.ndarray  # by value; -1 between uses
    values: np.ndarray  # value (high half) and line (low half), ascending
    counts: np.ndarray  # (lines, n_classes)
    weights: np.ndarray  # by line
    real_rows: np.ndarray  # heads by value; counted only where branches need a number of them
    order: np.ndarray  # sort key (high half) and place in `values` (low half)
    dense: np.ndarray  # working space of `_count_densely`
    vectors: np.ndarray  # (3, n_classes) working space


@view
def line_at(tally: Tally, place: int, n_present: int) -> np.ndarray:
    return tally.counts[row_of(tally.values[place]), :n_present]


@inlined
def weight_at(tally: Tally, place: int) -> float:
    return tally.weights[row_of(tally.values[place])]


@inlined
def rows_at(tally: Tally, place: int) -> int:
    return tally.real_rows[tally.values[place] >> 32]


@helper
def count_real_rows(
    codes: np.ndarray,
    n_declared: int,
    n_values: int,
    node: NodeRows,
    state: SearchState,
    tally: Tally,
) -> None:
    """Those of the values in the tally, and of the gaps."""
    tally.real_rows[n_declared] = 0
    for place in range(n_values):
        tally.real_rows[tally.values[place] >> 32] = 0
    for row in node.rows if state.min_rows else node.rows[:0]:
        tally.real_rows[codes[row]] += heads_of(node.lookup, row, state.node)


@inlined
def add_scaled(target: np.ndarray, source: np.ndarray, factor: float) -> None:
    for index in range(len(target)):
        target[index] += factor * source[index]


@helper
def count_values(
    codes: np.ndarray, n_values: int, table: Table, node: NodeRows, tally: Tally, queue: CutQueue
) -> int:
    """Fill the tally, and return the number of values. Missing ones go to its last line."""
    n_present = queue.batch.shape.n_present
    n_lines = _count_densely(codes, n_values, table, node, tally, queue)
    if not n_lines:
        n_lines = _count_sparsely(codes, table, node, n_present, tally)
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
def _count_sparsely(
    codes: np.ndarray, table: Table, node: NodeRows, n_present: int, tally: Tally
) -> int:
    n_lines = 0
    for position in range(len(node.rows)):
        row = node.rows[position]
        line = tally.line_of[codes[row]]
        if line < 0:
            line = tally.line_of[codes[row]] = n_lines
            tally.values[line] = (np.int64(codes[row]) << 32) | line
            cleared(tally.counts[line], n_present)
            n_lines += 1
        counts = tally.counts[np.uint32(line)]
        add_local(counts, n_present, table, node.lookup, row, node.weights[position])
    return n_lines


@only_in(CLASSES, otherwise=0)
def _count_densely(
    codes: np.ndarray, n_values: int, table: Table, node: NodeRows, tally: Tally, queue: CutQueue
) -> int:
    """Rows take turns among four copies of each cell, so that none waits for the last one's sum.

    Returns 0 where that would not pay.
    """
    n_cells = (n_values + 1) * queue.batch.shape.n_classes
    if len(table.soft) or n_cells > min(MAX_DENSE_CELLS, len(node.rows) // 4):
        return 0
    local, dense = node.lookup.local, tally.dense
    cleared(dense, 4 * n_cells)
    for position in range(len(node.rows)):
        row = node.rows[position]
        cell = np.int64(codes[row]) * len(local) + table.y[row]
        dense[np.uint64(4 * cell + (position & 3))] += node.weights[position]
    for value in range(n_values + 1):
        tally.line_of[value], tally.values[value] = value, (value << 32) | value
        for label in range(len(local)):
            if local[label] >= 0:
                at = 4 * (value * len(local) + label)
                total = dense[at] + dense[at + 1] + dense[at + 2] + dense[at + 3]
                tally.counts[value, local[label]] = total
    return n_values + 1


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
