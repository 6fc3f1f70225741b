"""The columns of a table, encoded and sorted once for every tree that is grown on it.

Reads a table's values; writes its `Columns`.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, inlined, kernel
from ..._kernels.records import Record, f8, i1, i4
from ..plan import J48_GAP
from .entries import BULK_RANK, MISSING_RANK, prefetch_row, row_of
from .scale import Scale
from .table import Table, Traits


class Feature(Record):
    cost: f8  # of measuring it
    n_values: i4  # declared values of a nominal feature; -1 for a numeric one
    slot: i4  # its line in `order` or `codes`
    direction: i1  # 1 or -1 if the second class's probability must rise or fall with it
    is_number: bool  # not a time or a category's code
    may_be_summed: bool
    has_gaps: bool
    is_crowded: bool  # has distinct values within J48_GAP of each other
    is_unsorted: bool


NO_COSTS = np.empty((0, 0))

_MISSING_KEY = 2**63 - 1
_BLOCK = 64


class Columns(Bundle):
    features: np.ndarray  # Feature records
    order: np.ndarray  # (n_numeric, n_rows) entries by ascending value, missing ones last
    codes: np.ndarray  # (n_nominal, n_rows), with n_values for missing; fewest values first
    by_row: np.ndarray  # the lines of `codes` that fit in bytes, transposed


class RealWeights(NamedTuple):
    """Of the real rows, in the user's terms."""

    weights: np.ndarray  # without class_weight
    cases: np.ndarray  # 1, unless the rows were too many to repeat by their counts
    unit: float  # of the engine's weights


class TrainingData(NamedTuple):
    table: Table
    columns: Columns
    traits: Traits
    real: Table  # the real rows with their true classes; any others in ``table`` are synthetic
    class_places: np.ndarray  # of the table's classes, which are those that have weight, among all
    n_all_classes: int
    all_costs: np.ndarray  # [true][predicted] over all classes; empty if every error costs 1
    skeleton: Any = 0  # the `Test` that every tree starts with; by default, FREE
    scale: Scale | None = None  # of amounts
    given: Any = None  # RealWeights, which only a fitted tree needs

    @property
    def n_classes(self) -> int:
        return len(self.class_places)

    @property
    def costs(self) -> np.ndarray:
        """A line for each of the table's classes."""
        return self.all_costs[self.class_places] if self.all_costs.size else self.all_costs

    @property
    def nbytes(self) -> int:
        return self.table.nbytes + self.columns.nbytes


def describe_features(
    n_values: np.ndarray, directions: np.ndarray, is_number: np.ndarray
) -> np.ndarray:
    features = np.zeros(len(n_values), Feature.dtype)
    features["n_values"], features["direction"] = n_values, directions
    features["cost"] = 1.0
    features["is_number"] = is_number & (n_values < 0)
    # A sum could not keep a promise about one of its terms.
    features["may_be_summed"] = features["is_number"] & (directions == 0)
    return features


def index_columns(table: Table, features: np.ndarray) -> Columns:
    """The table's weights must all be positive. ``features`` is completed in place."""
    X, n_rows, n_values = table.X, len(table.X), features["n_values"]
    numeric, nominal = np.flatnonzero(n_values < 0), np.flatnonzero(n_values >= 0)
    features["slot"][numeric] = np.arange(len(numeric))
    features["slot"][nominal[n_values[nominal].argsort(kind="stable")]] = np.arange(len(nominal))
    order = np.empty((len(numeric), n_rows), np.int64)
    by_row = np.empty((n_rows, np.count_nonzero(n_values[nominal] < 2**8)), np.uint8)
    columns = Columns(features, order, np.empty((len(nominal), n_rows), np.uint32), by_row)

    # Sorting integers that end in the row is several times faster than an argsort.
    row_mask = (1 << n_rows.bit_length()) - 1
    _write_keys(X, columns, row_mask)
    columns.order.sort(axis=1)
    values = np.empty(n_rows)
    _rank(X, columns, numeric, row_mask, values)
    unsorted = np.flatnonzero(features["is_unsorted"])
    for feature in unsorted:
        columns.order[features["slot"][feature]] = np.argsort(X[:, feature], kind="stable")
    if len(unsorted):
        _rank(X, columns, unsorted, row_mask, values)
    return columns


@kernel
def _write_keys(X: np.ndarray, columns: Columns, row_mask: int) -> None:
    """Transpose X into codes, and into keys that sort as the values do but for their last bits."""
    for start in range(0, len(X), _BLOCK):
        for index in range(X.shape[1]):
            feature, values = columns.features[index], X[start : start + _BLOCK, index]
            if feature.n_values >= 0:
                codes = columns.codes[feature.slot, start:]
                has_gaps = _write_codes(values, feature.n_values, codes)
                for row in range(len(values) if feature.slot < columns.by_row.shape[1] else 0):
                    columns.by_row[start + row, feature.slot] = codes[row]
            else:
                has_gaps = _write_order(
                    values, start, row_mask, columns.order[feature.slot, start:]
                )
            feature.has_gaps |= has_gaps


@inlined
def _write_codes(values: np.ndarray, for_gaps: int, out: np.ndarray) -> bool:
    has_gaps = False
    for row in range(len(values)):
        has_gaps |= np.isnan(values[row])
        out[row] = for_gaps if np.isnan(values[row]) else int(values[row])
    return has_gaps


@inlined
def _write_order(values: np.ndarray, start: int, row_mask: int, out: np.ndarray) -> bool:
    has_gaps = False
    for row in range(len(values)):
        has_gaps |= np.isnan(values[row])
        bits = int(np.float64(values[row] + 0.0).view(np.int64))
        key = _MISSING_KEY if np.isnan(values[row]) else bits ^ ((bits >> 63) & _MISSING_KEY)
        out[row] = (key & ~row_mask) | (start + row)
    return has_gaps


@kernel
def _rank(
    X: np.ndarray, columns: Columns, numeric: np.ndarray, row_mask: int, values: np.ndarray
) -> None:
    """Turn the sorted keys of some features into entries."""
    for index in numeric:
        feature = columns.features[index]
        entries, column = columns.order[feature.slot], X[:, index]
        for position in range(len(entries)):
            entries[position] &= row_mask
        for position in range(len(entries)):
            prefetch_row(column, entries, position)
            values[position] = column[row_of(entries[position])]
        feature.is_unsorted = not _finish_sort(entries, values)
        rank, crowded = BULK_RANK if values[0] == values[len(values) // 2] else 0, False
        entries[0] |= (MISSING_RANK if np.isnan(values[0]) else rank) << 32
        for position in range(1, len(entries)):
            rises = values[position - 1] < values[position]
            crowded |= rises & (values[position - 1] + J48_GAP >= values[position])
            rank += rises
            entries[position] |= (MISSING_RANK if np.isnan(values[position]) else rank) << 32
        feature.is_crowded = crowded


@helper
def _finish_sort(rows: np.ndarray, values: np.ndarray) -> bool:
    """Order the values that differ only in the bits that the keys lost, if they are few."""
    budget = 8 * len(rows)
    for start in range(1, len(rows)):
        position = start
        while position and values[position - 1] > values[position]:
            values[position - 1], values[position] = values[position], values[position - 1]
            rows[position - 1], rows[position] = rows[position], rows[position - 1]
            position -= 1
            budget -= 1
        if budget < 0:
            return False
    return True


def gap_first_codes(column: np.ndarray) -> np.ndarray:
    """A nominal column as places to count in: 0 for a gap, and its categories from 1."""
    return np.fmax(column, -1).astype(np.intp) + 1
