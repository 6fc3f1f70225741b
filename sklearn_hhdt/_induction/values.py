"""The terms of a formula that look at a numeric feature's values: margin and separation."""

import numpy as np

from .contest import Contest
from .data import Table
from .entries import row_of
from .jit import helper, vectorised
from .sorted_rows import NodeRows, value_of
from .tables import Tables


@helper
def read_values(
    feature: int, entries: np.ndarray, table: Table, fills: np.ndarray, out: np.ndarray
) -> None:
    """Write the sorted values, scaled so that the finite ones span [0, 1]."""
    for position in range(len(entries)):
        out[position] = value_of(entries[position], table, feature, fills)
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


@helper
def separation(
    entries: np.ndarray,
    y: np.ndarray,
    node: NodeRows,
    values: np.ndarray,
    sums: np.ndarray,
    tables: Tables,
) -> float:
    """The share of the values' variance that lies between the classes."""
    for label in range(tables.shape.n_present):
        sums[label] = 0.0
    squares = 0.0
    for position in range(len(entries)):
        row = row_of(entries[position])
        weighted = node.labels.weight_of[row] * values[position]
        sums[np.uint32(node.labels.local[y[row]])] += weighted
        squares += weighted * values[position]
    total = between = 0.0
    for label in range(tables.shape.n_present):
        if tables.totals[label] > 0:
            total += sums[label]
            between += sums[label] ** 2 / tables.totals[label]
    correction = total**2 / tables.shape.known
    share = (between - correction) / (squares - correction)
    return min(share, 1.0) if share > 1e-12 else 0.0


@helper
def write_values(values: np.ndarray, start: int, stop: int, contest: Contest) -> None:
    """Give the cuts from ``start`` to ``stop``, all of the current feature, their value terms."""
    cuts, margins, shares = (
        contest.cuts[start:stop],
        contest.values[0, start:],
        contest.values[1, start:],
    )
    share = contest.standing.separation
    for index in range(len(cuts)):
        position = row_of(cuts[index])
        margins[index] = values[np.uint32(position + 1)] - values[position]
        shares[index] = share
