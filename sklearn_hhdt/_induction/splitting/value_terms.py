"""The terms of a formula that look at a numeric candidate's values: margin and separation.

Reads sorted entries and their column; writes scaled values, and those of the queued cuts.
"""

import numpy as np

from ..._compat.jit import helper, on_demand, vectorised
from ..data.entries import count_bulk, row_of
from ..data.table import Table
from ..scoring.batch import Batch
from .cut_queue import WITHOUT_FLAGS, CutQueue
from .sorted_rows import value_of
from .split import NodeRows, add_local


@helper
def read_values(
    entries: np.ndarray, column: np.ndarray, y: np.ndarray, fills: np.ndarray, out: np.ndarray
) -> None:
    """Write the sorted values, scaled so that the finite ones span [0, 1]."""
    for position in range(len(entries)):
        out[position] = value_of(entries[position], column, y, fills)
    first, last = 0, len(entries) - 1
    while first < last and out[first] == -np.inf:
        first += 1
    while first < last and out[last] == np.inf:
        last -= 1
    _rescale(out[: len(entries)], out[first], out[last])


@vectorised
def _rescale(values: np.ndarray, low: float, high: float) -> None:
    shrink = 1.0 if high - low < np.inf else 0.5
    extent = high * shrink - low * shrink
    for position in range(len(values)):
        offset = min(max(values[position], low), high) * shrink - low * shrink
        values[position] = offset / extent if extent > 0 else 0.0


@on_demand
def separation(
    entries: np.ndarray,
    table: Table,
    node: NodeRows,
    values: np.ndarray,
    sums: np.ndarray,
    batch: Batch,
) -> float:
    """The share of the values' variance that lies between the classes."""
    for label in range(batch.shape.n_present):
        sums[label] = 0.0
    squares = 0.0
    for position in range(count_bulk(entries), len(entries)):  # whose scaled value is 0
        row = row_of(entries[position])
        weighted = node.lookup.weight_of[row] * values[position]
        add_local(sums, batch.shape.n_present, table, node.lookup, row, weighted)
        squares += weighted * values[position]
    total = between = 0.0
    for label in range(batch.shape.n_present):
        if batch.totals[label] > 0:
            total += sums[label]
            between += sums[label] ** 2 / batch.totals[label]
    correction = total**2 / batch.shape.known
    share = (between - correction) / (squares - correction)
    return min(share, 1.0) if share > 1e-12 else 0.0


@helper
def write_values(values: np.ndarray, start: int, stop: int, queue: CutQueue) -> None:
    """Give the cuts from ``start`` to ``stop``, all of the current candidate, their value terms."""
    cuts = queue.cuts[start:stop]
    margins = queue.values[0, start:]
    shares = queue.values[1, start:]
    share = queue.state.separation
    for index in range(len(cuts)):
        position = np.uint32(cuts[index] & WITHOUT_FLAGS)
        margins[index] = values[np.uint32(position + 1)] - values[position]
        shares[index] = share
