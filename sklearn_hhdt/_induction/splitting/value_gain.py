"""A shortcut for C4.5's gain of a nominal feature with few values, which needs no batch.

Reads a `Crosstab`; writes the candidate's best cut.
"""

import numpy as np

from ..._compat.jit import inlined, on_demand
from ..._kernels.arithmetic import EPSILON, snap, xlog2x
from .crosstab import Crosstab
from .cut_queue import Candidate, CutQueue


@on_demand
def scan_value_gain(
    crosstab: Crosstab, slot: int, known_logs: np.ndarray, candidate: Candidate, queue: CutQueue
) -> None:
    cells, n_present, state = crosstab.weights, queue.batch.shape.n_present, queue.state
    places = range(crosstab.starts[slot], crosstab.starts[slot] + candidate.n_values)
    logs = known_logs if state.is_unit else known_logs[:0]
    known, side_sum, cell_sum, n_large = 0.0, 0.0, 0.0, 0
    for place in places:
        side = 0.0
        for label in range(n_present):
            side += snap(cells[label, np.uint64(place)])
            cell_sum += _xlog2x(cells[label, np.uint64(place)], logs)
        known, side_sum = known + side, side_sum + _xlog2x(side, logs)
        n_large += side > queue.rules.min_branch - EPSILON
    if n_large < 2:
        return
    bits = _xlog2x(known, logs) - side_sum + cell_sum
    for label in range(n_present):
        total = 0.0
        for place in places:
            total += snap(cells[label, np.uint64(place)])
        bits -= _xlog2x(total, logs)
    candidate.merit = bits / state.weight
    candidate.n_cuts, candidate.choice, candidate.known, candidate.side_sum = 1, 0, known, side_sum


@inlined
def _xlog2x(weight: float, of_whole_numbers: np.ndarray) -> float:
    if len(of_whole_numbers):
        return of_whole_numbers[np.uint32(np.int32(weight))]
    return xlog2x(weight) if weight else 0.0
