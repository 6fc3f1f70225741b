"""Rows with their labels and weights. Kernels only read them."""

from typing import Any, NamedTuple

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import inlined
from ..._kernels.records import frozen

_NO_SOFT_LABELS = np.empty((0, 0))


class Table(Bundle):
    """Rows that can be sent down a tree. Nominal values are codes from 0; NaN is missing."""

    X: np.ndarray  # (n_rows, n_features)
    y: np.ndarray  # class codes; with soft labels, of each row's likeliest class
    weights: np.ndarray
    soft: np.ndarray  # (n_rows, n_classes) shares of each row's weight; or empty, for hard labels
    amounts: np.ndarray  # empty for classes

    def take(self, rows: np.ndarray | slice) -> "Table":
        return make_table(*(part[rows] if len(part) else part for part in self._values()))


class Traits(NamedTuple):
    """What decides whether a choice can matter on some training data."""

    has_numeric_gaps: bool
    has_nominal_gaps: bool
    has_nominal: bool
    has_multiway: bool  # a nominal feature with more than two values
    has_many_classes: bool  # more than two

    @property
    def has_gaps(self) -> bool:
        return self.has_numeric_gaps or self.has_nominal_gaps


def find_traits(n_values: np.ndarray, has_gaps: np.ndarray, n_classes: int) -> Traits:
    most, are_nominal = int(n_values.max()), (n_values[has_gaps] >= 0).tolist()
    return Traits(
        has_numeric_gaps=False in are_nominal,
        has_nominal_gaps=True in are_nominal,
        has_nominal=most >= 0,
        has_multiway=most > 2,
        has_many_classes=n_classes > 2,
    )


def make_table(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    soft: np.ndarray = _NO_SOFT_LABELS,
    amounts: Any = (),
) -> Table:
    further = (frozen(array, np.float64) for array in (weights, soft, amounts))
    return Table(frozen(X, np.float64), frozen(y, np.uint16), *further)


@inlined
def add_row(counts: np.ndarray, table: Table, row: int, weight: float) -> None:
    """Add a row's weight to ``counts``, by class."""
    if len(table.soft):
        for label in range(len(counts)):
            counts[label] += weight * table.soft[row, label]
    else:
        counts[table.y[row]] += weight


def draw_holdout(y: np.ndarray, fraction: float, seed: int) -> np.ndarray:
    """A mask of the rows set aside: a share of each class, but never its last row."""
    shuffled = np.random.RandomState(seed).permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    sizes = np.bincount(y)
    quotas = np.minimum(np.floor(fraction * sizes + 0.5 + 1e-9), sizes - 1)
    places = np.arange(len(y)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    mask = np.zeros(len(y), bool)
    mask[by_class] = places < np.repeat(quotas, sizes)
    return mask
