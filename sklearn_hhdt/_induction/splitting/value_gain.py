"""A shortcut for C4.5's gain of a nominal feature with few values, which needs no batch.

Reads a column of codes and the node's rows; writes ``cells``, and the candidate's best cut.
"""

import numpy as np

from ..._compat.jit import inlined, on_demand
from ..._kernels.arithmetic import EPSILON, snap, xlog2x
from .cut_queue import Candidate, CutQueue
from .split import NodeRows


@on_demand
def scan_value_gain(
    codes: np.ndarray,
    y: np.ndarray,
    node: NodeRows,
    cells: np.ndarray,
    known_logs: np.ndarray,
    candidate: Candidate,
    queue: CutQueue,
) -> None:
    """``cells`` has room for four tables of values and gaps by classes."""
    k, n_values, state, rules = len(node.lookup.local), candidate.n_values, queue.state, queue.rules
    n_cells = (n_values + 1) * k
    _count(codes, y, node, k, cells, n_cells)
    logs = known_logs if state.is_unit else known_logs[:0]
    known, side_sum, cell_sum, n_large = 0.0, 0.0, 0.0, 0
    for value in range(n_values):
        side = 0.0
        for label in range(k):
            side += snap(cells[np.uint64(value * k + label)])
            cell_sum += _xlog2x(cells[np.uint64(value * k + label)], logs)
        known, side_sum = known + side, side_sum + _xlog2x(side, logs)
        n_large += side > rules.min_branch - EPSILON
    if n_large < 2:
        return
    bits = _xlog2x(known, logs) - side_sum + cell_sum
    for label in range(k):
        total = 0.0
        for value in range(n_values):
            total += snap(cells[np.uint64(value * k + label)])
        bits -= _xlog2x(total, logs)
    candidate.merit = bits / state.weight
    candidate.n_cuts, candidate.choice, candidate.known, candidate.side_sum = 1, 0, known, side_sum


@inlined
def _count(
    codes: np.ndarray, y: np.ndarray, node: NodeRows, k: int, cells: np.ndarray, n_cells: int
) -> None:
    """Many rows take turns among four tables, so that none waits for the last one's sum."""
    turns = 3 if len(node.rows) > 8 * n_cells else 0
    for cell in range(n_cells * (turns + 1)):
        cells[cell] = 0.0
    for position in range(len(node.rows)):
        row = node.rows[position]
        cell = (position & turns) * n_cells + np.int64(codes[row]) * k + y[row]
        cells[np.uint64(cell)] += node.weights[position]
    for cell in range(n_cells if turns else 0):
        cells[cell] += cells[cell + n_cells] + cells[cell + 2 * n_cells] + cells[cell + 3 * n_cells]


@inlined
def _xlog2x(weight: float, of_whole_numbers: np.ndarray) -> float:
    if len(of_whole_numbers):
        return of_whole_numbers[np.uint32(np.int32(weight))]
    return xlog2x(weight) if weight else 0.0
