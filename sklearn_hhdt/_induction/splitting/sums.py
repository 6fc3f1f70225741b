"""Sums as candidates for a split: their values at a node's rows, and those rows in order.

Reads the table, the node's rows and the proposed terms; writes the rest of `Sums`.
"""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, kernel
from ..._kernels.nodes import sum_of_terms
from ..._kernels.records import Record, i8
from ..data.entries import MISSING_RANK, row_of

# Sums closer than this share of their size may be equal on paper, so no cut parts them.
_ROUNDING = 1e-10


class SumsStatus(Record):
    node: i8
    n_sums: i8


class Sums(Bundle):
    terms: np.ndarray  # TermRecord records, one sum after another
    bounds: np.ndarray  # where each sum's terms start, and where the last one's end
    values: np.ndarray  # (n_rows, max_sums)
    entries: np.ndarray  # (max_sums + 1, n_rows); the last line is working space
    status: SumsStatus  # the node that they are for, and their number


@kernel
def sort_by_sums(X: np.ndarray, rows: np.ndarray, sums: Sums) -> None:
    spare = sums.entries[len(sums.entries) - 1]
    for place in range(sums.status.n_sums):
        column, entries = sums.values[:, place], sums.entries[place, : len(rows)]
        first, n_terms = sums.bounds[place], sums.bounds[place + 1] - sums.bounds[place]
        n_known, n_missing, size = 0, 0, 0.0
        for row in rows:
            column[row] = value = sum_of_terms(sums.terms, first, n_terms, X[row])
            if np.isnan(value):
                n_missing += 1
                entries[len(rows) - n_missing] = (MISSING_RANK << 32) | row
            else:
                entries[n_known], size = row, max(size, abs(value))
                n_known += 1
        _merge_sort(entries[:n_known], column, spare[:n_known])
        rank = 0
        for position in range(1, n_known):
            step = column[row_of(entries[position])] - column[row_of(entries[position - 1])]
            rank += step > _ROUNDING * size
            entries[position] |= rank << 32


@helper
def _merge_sort(rows: np.ndarray, values: np.ndarray, spare: np.ndarray) -> None:
    width = 1
    while width < len(rows):
        for start in range(0, len(rows), 2 * width):
            middle, end = min(start + width, len(rows)), min(start + 2 * width, len(rows))
            left, right = start, middle
            for place in range(start, end):
                takes_left = right == end or (
                    left < middle and values[row_of(rows[left])] <= values[row_of(rows[right])]
                )
                spare[place] = rows[left if takes_left else right]
                left, right = left + takes_left, right + (not takes_left)
        for place in range(len(rows)):
            rows[place] = spare[place]
        width *= 2
