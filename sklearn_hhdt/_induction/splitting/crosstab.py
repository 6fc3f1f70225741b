"""The class weights of each value of all the nominal features with few values, within one node.

One pass over the rows serves them all, so that no sum waits for the last to be stored.

Reads the codes by row, and the node's rows; writes a `Crosstab`.
"""

import itertools

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import inlined, on_demand
from ..data.table import Table
from .cut_queue import CutQueue
from .split import NodeRows, heads_of

_MAX_CELLS = 256  # of one feature, whose codes thus fit in bytes


class Crosstab(Bundle):
    """It has a *place* for each value, and for the gaps, of the first columns of the codes."""

    starts: np.ndarray  # by slot: its first place
    weights: np.ndarray  # (local classes, places)
    heads: np.ndarray  # by place; counted only where branches need a number of them


def new_crosstab(n_values: np.ndarray, n_classes: int) -> Crosstab:
    widths = sorted(n + 1 for n in n_values[n_values >= 0].tolist() if n < _MAX_CELLS // n_classes)
    *starts, size = itertools.accumulate(widths, initial=0)
    return Crosstab(
        np.array(starts, np.uint32), np.empty((n_classes, size)), np.empty(size, np.int64)
    )


@on_demand
def fill_crosstab(
    codes: np.ndarray, table: Table, node: NodeRows, crosstab: Crosstab, queue: CutQueue
) -> None:
    index, starts, weights = node.lookup, crosstab.starts, crosstab.weights
    n_present, state = queue.batch.shape.n_present, queue.state
    for label in range(n_present):
        for place in range(weights.shape[1]):
            weights[label, place] = 0.0
    for position in range(len(node.rows)):
        row, weight = node.rows[position], node.weights[position]
        if not len(table.soft):
            _add(weights[np.uint32(index.local[table.y[row]])], starts, codes[row], weight)
            continue
        for label in range(n_present):
            _add(weights[label], starts, codes[row], weight * table.soft[row, index.classes[label]])
    if state.min_rows:
        for place in range(len(crosstab.heads)):
            crosstab.heads[place] = 0
        for row in node.rows:
            _add(crosstab.heads, starts, codes[row], heads_of(index, row, state.node))


@inlined
def _add(totals: np.ndarray, starts: np.ndarray, codes: np.ndarray, amount: float) -> None:
    for slot in range(len(starts) if amount else 0):
        totals[np.uint32(starts[slot] + codes[slot])] += amount
