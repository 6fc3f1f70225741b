"""The loss that each candidate would save, beside the rules that are there or in place of one."""

import functools
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from .._kernels.offers import Quadratic, add_by_bin, add_gains
from .._model.cards import SLOPE, Rule
from .bins import Column, opposite, ridge_factors
from .objective import Fit, Local, Objective, curvatures

_SHRUNK_ROWS = 2.0  # a category's leaning counts so many further rows that have none
_MAX_CONDITIONAL = 80  # offers kept under each further step


class Offers(NamedTuple):
    rules: list[Rule]
    charges: np.ndarray
    gains: np.ndarray  # by offer: added, and then in place of each rule; -inf if it is not allowed


def ridge_of(rules: Any, table: np.ndarray, objective: Objective, strength: float) -> np.ndarray:
    is_slope = [False, *(rule.kind == SLOPE for rule in rules)]
    ridge = strength * ridge_factors(table, objective.weights, is_slope)
    ridge[0] *= 1e-6  # which only keeps the base finite
    return ridge


class Scan:
    """The quadratic model of the loss around one fit, and what it offers on some columns."""

    def __init__(
        self, table: np.ndarray, fit: Fit, ridge: np.ndarray, strength: float, columns: list[Column]
    ) -> None:
        gradient, hessian = fit.local.gradient, fit.local.hessian
        self._points, self._strength = fit.points.T.copy(), strength
        self._inverse = np.linalg.inv(curvatures(table, hessian, ridge))
        self._doubts = np.diagonal(self._inverse, axis1=1, axis2=2).copy()
        self._sums = np.empty((*gradient.shape, len(table) + 1))
        np.multiply(hessian[:, :, None], table.T[:, None], out=self._sums[:, :, 1:])
        self._sums[:, :, 0] = gradient
        self._row_curvature = hessian.mean(axis=0) + 1e-300
        rows = np.arange(len(gradient))
        self._totals = {column: self._by_bin(column, rows) for column in columns}

    def offers(self) -> Offers:
        return self._offers(self._totals, both_ways=False)

    def offers_under(self, step: Rule, X: np.ndarray, columns: list[Column]) -> list[Offers]:
        """The best few under a further step, and under its opposite."""
        meets = step.of(X) > 0
        is_rare = 2 * meets.sum() <= len(meets)
        rows = np.flatnonzero(meets == is_rare)
        few = {column: self._by_bin(column, rows) for column in columns}
        rest = {column: self._totals[column] - few[column] for column in columns}
        sides = (few, rest) if is_rare else (rest, few)
        return list(map(self._best_under, (step, opposite(step)), sides))

    def _by_bin(self, column: Column, rows: np.ndarray) -> np.ndarray:
        totals = np.zeros((len(column.counts), self._sums[0].size))
        add_by_bin(self._sums.reshape(len(self._sums), -1), column.bins, rows, totals)
        return totals.reshape(-1, *self._sums.shape[1:])

    def _best_under(self, when: Rule, totals: dict[Column, np.ndarray]) -> Offers:
        rules, charges, gains = self._offers(totals, both_ways=True)
        merits = gains.max(axis=1).astype(np.float32)
        kept = np.sort(np.argsort(-merits, kind="stable")[:_MAX_CONDITIONAL])
        return Offers([rules[at].under(when) for at in kept.tolist()], charges[kept], gains[kept])

    def _offers(self, totals: dict[Column, np.ndarray], both_ways: bool) -> Offers:
        listed = [
            column.candidates(functools.partial(self._leanings, by_bin), both_ways)
            for column, by_bin in totals.items()
        ]
        charges, signs, ridges = (np.concatenate([x[at] for x in listed]) for at in (1, 2, 3))
        pairs = list(zip((each.values for each in listed), totals.values(), strict=True))
        crossed = np.vstack([values @ by_bin.reshape(len(by_bin), -1) for values, by_bin in pairs])
        squared = np.vstack([values**2 @ by_bin[:, :, 1] for values, by_bin in pairs])
        squared += self._strength * ridges[:, None]
        gains = self._gains(crossed.reshape(-1, *self._sums.shape[1:]), squared, signs)
        return Offers([rule for each in listed for rule in each.rules], charges, gains)

    def _leanings(self, by_bin: np.ndarray) -> np.ndarray:
        """Of the score that the column says most about."""
        gradient, hessian = by_bin[:, :, 0], by_bin[:, :, 1]
        leanings = -gradient / (hessian + _SHRUNK_ROWS * self._row_curvature)
        return leanings[:, np.sum(-gradient * leanings, axis=0).argmax()]

    def _gains(self, crossed: np.ndarray, squared: np.ndarray, signs: np.ndarray) -> np.ndarray:
        shadows = np.ascontiguousarray(crossed[:, :, 1:].swapaxes(0, 1) @ self._inverse)
        n_scores, n_offers, n_lines = shadows.shape
        gains = np.zeros((n_offers, n_lines))
        add_gains(
            Quadratic(crossed, squared, 1.0 * signs, shadows, self._points, self._doubts), gains
        )
        return gains * (1 - 1 / n_scores) if n_scores > 1 else gains  # the classes' gains overlap


class Screen:
    """On a wide table, which columns deserve a scan: by their ranks, gaps and three plain steps."""

    def __init__(self, X: np.ndarray) -> None:
        is_gap = np.isnan(X)
        ranks = rankdata(np.where(is_gap, np.inf, X), axis=0) / np.maximum((~is_gap).sum(axis=0), 1)
        ranks = np.where(is_gap, 0.5, ranks).astype(np.float32)
        self._views = []
        for view in (
            ranks,
            ranks > 0.12,
            ranks > 0.5,
            ranks > 0.88,
            *[is_gap] * bool(is_gap.any()),
        ):
            centred = view - view.mean(axis=0, dtype=np.float32)
            self._views.append(centred / (np.linalg.norm(centred, axis=0) + np.float32(1e-9)))

    def merits(self, local: Local) -> np.ndarray:
        gradient = (local.gradient.T / (np.abs(local.gradient).max() + 1e-300)).astype(np.float32)
        merits = np.max([np.sum((gradient @ view) ** 2, axis=0) for view in self._views], axis=0)
        return (merits / (merits.max() + 1e-30)).round(4)
