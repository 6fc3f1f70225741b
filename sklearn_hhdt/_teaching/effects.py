"""A nominal column with many values as numbers: what each category does to the target."""

from typing import NamedTuple

import numpy as np

from .._induction.data.columns import gap_first_codes
from .._induction.data.encoder import MAX_CATEGORIES

_N_FOLDS = 5
_MAX_PRIOR_ROWS = 200.0
_MIN_MEAN_ROWS = 5  # of a category; rarer ones take credit that no small model can give them


class Effects(NamedTuple):
    tables: list[tuple[int, np.ndarray]]  # a column's place, and a number for a gap and each code

    @property
    def nbytes(self) -> int:
        return sum(table.nbytes for _, table in self.tables)

    def __call__(self, X: np.ndarray) -> list[np.ndarray]:
        return [table[gap_first_codes(X[:, place])] for place, table in self.tables]


def fit_effects(
    X: np.ndarray, n_values: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[Effects, list[np.ndarray]]:
    """On each target, of columns with more values than indicators. The rows are in a random order.

    Also returns their own effects, from the other folds, lest a row's target predict itself.
    """
    tables, held_out, weights = [], [], weights / weights.mean()
    folds = np.arange(len(X)) % _N_FOLDS
    residuals = weights * (targets - np.average(targets, 1, weights)[:, None])
    for place in np.flatnonzero(n_values > MAX_CATEGORIES).tolist():
        codes = gap_first_codes(X[:, place])
        if not MAX_CATEGORIES < np.count_nonzero(np.bincount(codes)) <= len(X) / _MIN_MEAN_ROWS:
            continue
        cells, size = codes * _N_FOLDS + folds, (n_values[place] + 1) * _N_FOLDS
        sizes = np.bincount(cells, weights, size).reshape(-1, _N_FOLDS)
        for each in residuals:
            sums = np.bincount(cells, each, size).reshape(-1, _N_FOLDS)
            totals, whole = sums.sum(axis=1), sizes.sum(axis=1) + _prior_rows(codes, each, weights)
            own = (totals[codes] - sums.flat[cells]) / (whole[codes] - sizes.flat[cells])
            spread = own.std() or np.inf
            tables.append((place, np.arcsinh(totals / whole / spread).astype(np.float32)))
            held_out.append(np.arcsinh(own / spread).astype(np.float32))
    return Effects(tables), held_out


def _prior_rows(codes: np.ndarray, residuals: np.ndarray, weights: np.ndarray) -> float:
    """A row's variance over that of the categories, which shows in products of two rows of one."""
    sizes = np.bincount(codes, weights) + 1e-300

    def products(values: np.ndarray) -> float:
        return np.sum((np.bincount(codes, values) ** 2 - np.bincount(codes, values**2)) / sizes)

    of_rows, shared, pairs = np.mean(residuals**2), products(residuals), products(weights)
    is_shown = min(shared, pairs) > 0 and of_rows * pairs < _MAX_PRIOR_ROWS * shared
    return max(of_rows * pairs / shared, 1.0) if is_shown else _MAX_PRIOR_ROWS
