"""The formula in a leaf of a regression tree."""

from typing import Any, NamedTuple

import numpy as np


class FormulaTerm(NamedTuple):
    """``coefficient`` times the feature, clipped from ``low`` to ``high``; a gap is ``fill``."""

    feature: int
    coefficient: float
    low: float
    high: float
    fill: float
    gain: float  # the squared error that it accounts for

    def of(self, values: np.ndarray) -> np.ndarray:
        clipped = np.where(np.isnan(values), self.fill, np.clip(values, self.low, self.high))
        return self.coefficient * clipped


class Formula(NamedTuple):
    intercept: float
    terms: tuple[FormulaTerm, ...]

    def of(self, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
        total = np.full(len(rows), self.intercept)
        for term in self.terms:
            total += term.of(X[rows, term.feature])
        return total


def formula_arrays(formulas: dict[int, Formula]) -> dict[str, Any]:
    """The arrays in which a `Tree` holds the formulas of some nodes."""
    lines = [(node, f.intercept, *term) for node, f in sorted(formulas.items()) for term in f.terms]
    fields = ("node", "intercept", *FormulaTerm._fields)
    columns = np.array(lines).reshape(-1, len(fields)).T
    return {f"formula_{field}s": column for field, column in zip(fields, columns, strict=True)}


def read_formulas(state: dict[str, Any]) -> dict[int, Formula]:
    fields, formulas = ("node", "intercept", *FormulaTerm._fields), dict[int, Formula]()
    lines = zip(*(state[f"formula_{field}s"].tolist() for field in fields), strict=True)
    for node, intercept, *term in lines:
        earlier = formulas[node].terms if node in formulas else ()
        formulas[node] = Formula(intercept, (*earlier, FormulaTerm(*term)))
    return formulas
