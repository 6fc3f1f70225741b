"""The words for a regression tree's answers."""

import math
from functools import cached_property

import numpy as np

from .._model.tree import formulas_of
from .thresholds import show_exactly
from .view import TreeView

_DIGITS = 4


class AmountWording:
    def __init__(self, view: TreeView) -> None:
        self._view = view

    @cached_property
    def _spread(self) -> float:
        return float(np.ptp(self._view.tree.value)) or math.inf

    def number(self, amount: float) -> str:
        """With enough digits of its own, and enough to tell the leaves apart."""
        size = min(abs(amount), self._spread)
        if not (size and math.isfinite(amount)):
            return f"{amount + 0.0:g}"
        decimals = _DIGITS - 1 - math.floor(math.log10(max(size, 1e-12 * abs(amount))))
        if not 1e-5 < abs(amount) < 1e15:
            return f"{amount:.{decimals + math.floor(math.log10(abs(amount))) + 1}g}"
        text = f"{amount:,.{max(decimals, 0)}f}"
        return text.rstrip("0").removesuffix(".") if decimals > 0 else text

    def parts(self, node: int) -> list[str]:
        """A leaf's amount, or its formula term by term."""
        tree = self._view.tree
        if (formula := formulas_of(tree).get(node)) is None:
            return [self.number(tree.value[node])]
        parts = [show_exactly(formula.intercept)]
        for term in formula.terms:
            factor, low, high, fill = map(show_exactly, (abs(term.coefficient), *(term.clip or ())))
            sign, name = "-" if term.coefficient < 0 else "+", self._view.features[term.feature]
            parts.append(f"{sign} {factor} * clip({name}, {low}, {high}, gap={fill})")
        return [f"exp({parts[0]}", *parts[1:-1], f"{parts[-1]})"] if tree.is_log else parts
