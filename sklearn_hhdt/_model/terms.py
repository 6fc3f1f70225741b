"""The terms of which tests and formulas are made."""

import math
from typing import Any, NamedTuple

import numpy as np


class Clip(NamedTuple):
    low: float
    high: float
    fill: float  # for a gap


class Term(NamedTuple):
    """``coefficient`` times a feature; or times its logarithm, or its clipped value."""

    feature: int
    coefficient: float = 1.0
    floor: float | None = None  # if any, the term is of log(max(value, floor))
    importance: float = 1.0  # its share of a sum's; or in a formula, the loss that it saves
    clip: Clip | None = None

    def of(self, values: np.ndarray) -> np.ndarray:
        if self.clip is not None:
            low, high, fill = self.clip
            values = np.where(np.isnan(values), fill, np.clip(values, low, high))
        if self.floor is not None:
            values = np.log(values.clip(self.floor))
        return self.coefficient * values


Terms = tuple[Term, ...]


class Formula(NamedTuple):
    intercept: float
    terms: Terms


def on_column(feature: int) -> Terms:
    return (Term(feature),)


def is_sum(terms: Terms) -> bool:
    return len(terms) > 1 or terms[0].coefficient != 1 or terms[0].floor is not None


def total_of(terms: Terms, X: np.ndarray, rows: Any = ..., start: Any = 0.0) -> np.ndarray:
    """Added from left to right, as every export does."""
    with np.errstate(invalid="ignore", over="ignore"):
        return sum((term.of(X[rows, term.feature]) for term in terms), start)


def read_terms(records: np.ndarray) -> Terms:
    """From those of the kernels."""
    return tuple(
        Term(feature, coefficient, None if math.isnan(floor) else floor, share)
        for feature, coefficient, floor, share in records.tolist()
    )
