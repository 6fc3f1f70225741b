"""The formula of one node. Amounts are in units until it is written out."""

import math
from typing import NamedTuple

import numpy as np

from ..._kernels.short_numbers import shortest, with_digits
from ..._model.losses import LOG
from ..._model.terms import Clip, Formula, Term, total_of
from ..data.columns import TrainingData
from ..data.scale import Scale
from ..plan import Growth
from .selection import NO_TERM, Selector

_LARGEST = 1e60
_CHOOSING_STEPS, _NEWTON_STEPS, _LONGEST_STEP = 3, 6, 3.0
_ROUNDING = 0.2  # of a standard error


class Fit(NamedTuple):
    formula: Formula  # without terms, the node answers with its mean
    loss: float  # on the engine's scale, with the charge for its terms
    noise: float  # that loss for one row
    plain_loss: float  # without a formula
    # The least-squares problem that stands for the loss near this formula, by row.
    weights: np.ndarray
    target: np.ndarray
    residuals: np.ndarray


def cross_products(table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Without BLAS, whose sums would depend on the number of threads."""
    return np.einsum("ij,ik->jk", table * weights[:, None], table)


def _inwards(bound: float, slack: float) -> float:
    """A bound as it is if it is short, or else a short one just within the range."""
    return bound if with_digits(bound, 6) == bound else shortest(bound + slack, abs(slack))


class Fitter:
    def __init__(self, data: TrainingData, growth: Growth, features: list[int]) -> None:
        assert data.scale is not None
        self.data, self.units = data, data.table.amounts
        self.scale: Scale = data.scale
        self.is_log = self.scale.loss.link is LOG
        self._cases = np.zeros(len(self.units))
        self._cases[: len(self.scale.cases)] = self.scale.cases
        numbers = [place for place in features if data.columns.features["is_number"][place]]
        values = data.table.X[:, numbers]
        finite = np.where(np.abs(values) < _LARGEST, values, np.nan)
        low, high = np.fmin.reduce(finite, axis=0), np.fmax.reduce(finite, axis=0)
        self._features = np.array(numbers, int)[low < high]
        self._values = np.clip(values, low, high)[:, low < high]
        self.selector = Selector(growth.leaf_terms, max(1, len(self._features)), growth.ridge)

    def counts(self, rows: np.ndarray) -> np.ndarray:
        """The observations that each row stands for; a synthetic one is none."""
        return self._cases[rows]

    def centred(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The candidate terms less their means, which a gap takes; and the means."""
        values, weights = self._values[rows], self.data.table.weights[rows]
        known = np.einsum("i,ij->j", weights, ~np.isnan(values))
        means = np.einsum("i,ij->j", weights, np.nan_to_num(values)) / np.maximum(known, 1e-300)
        centred = np.nan_to_num(values - means)
        centred[:, ~(np.fmin.reduce(values, axis=0) < np.fmax.reduce(values, axis=0))] = 0
        return centred, means

    def fit(self, rows: np.ndarray) -> Fit:
        units, given = self.units[rows], self.data.table.weights[rows]
        mean, n_rows = float(np.average(units, weights=given)), self.counts(rows).sum()
        rule, is_log = self.scale.loss, self.is_log and mean > 0
        centred, means = self.centred(rows)
        table = np.column_stack([np.ones(len(rows)), centred, units - mean])
        weights, linear = given, np.zeros(len(rows))  # the formula, less the constant one
        for step in range(_NEWTON_STEPS if is_log else 1):
            if is_log:
                ratios = np.exp(linear)
                weights, table[:, -1] = (
                    given * rule.hessian(ratios),
                    linear + units / mean / ratios - 1,
                )
            if step < _CHOOSING_STEPS:
                terms = self._choose(table, weights, n_rows)
            slopes = self._solve(table[:, [0, *terms + 1, -1]], weights)
            found = slopes[0] + np.einsum("ij,j->i", centred[:, terms], slopes[1:])
            linear = (
                np.clip(found, linear - _LONGEST_STEP, linear + _LONGEST_STEP) if is_log else found
            )
        squares = float(np.sum(weights * (table[:, -1] - linear) ** 2))
        loss = squares / 2 * self.selector.charge(len(terms), n_rows)
        plain = np.sum(given * rule.of(units, mean)) if units.any() else 0.0
        if is_log:
            found = np.clip(found, -50, 50)
            found -= math.log(np.average(np.exp(found), weights=given))
            loss = np.sum(given * rule.of(units, mean * np.exp(found)))
            loss += (
                rule.hessian(mean) * squares / 2 * (self.selector.charge(len(terms), n_rows) - 1)
            )
            if loss >= plain:
                loss, terms = plain, terms[:0]
        error = math.sqrt(squares / weights.sum() / max(n_rows, 1))
        formula = self._written(rows, terms, slopes[1:], means, mean, error)
        loss, plain = (float(each) * self.scale.loss_scale for each in (loss, plain))
        target = table[:, -1].copy()
        return Fit(formula, loss, loss / max(n_rows, 1), plain, weights, target, target - linear)

    def _choose(self, table: np.ndarray, weights: np.ndarray, n_rows: float) -> np.ndarray:
        products = cross_products(table, weights)
        _, (chosen,) = self.selector.select(products[None], np.array([n_rows]))
        return chosen[chosen != NO_TERM]

    def _solve(self, table: np.ndarray, weights: np.ndarray) -> np.ndarray:
        products = cross_products(table, weights)
        sizes = np.sqrt(products.diagonal()[:-1])
        scaled = products[:-1, :-1] / np.outer(sizes, sizes)
        scaled[1:, 1:] += np.eye(len(sizes) - 1) * (self.selector.ridge / weights.sum() + 1e-14)
        return np.linalg.solve(scaled, products[:-1, -1] / sizes) / sizes

    def _written(
        self,
        rows: np.ndarray,
        terms: np.ndarray,
        slopes: np.ndarray,
        means: np.ndarray,
        mean: float,
        error: float,
    ) -> Formula:
        """In amounts, with each number as short as ``error``, that of the node's mean, allows."""
        weights, found = self.data.table.weights[rows], []
        unit, level = 1 if self.is_log else self.scale.unit, self.scale.unit * mean
        tolerance = unit * max(_ROUNDING * error, 1e-11 * (self.is_log or np.ptp(self.units[rows])))
        for term, slope in zip(terms, unit * slopes, strict=False):
            values = self._values[rows, term]
            low, high = float(np.nanmin(values)), float(np.nanmax(values))
            spread = math.sqrt(
                np.average(np.nan_to_num(values - means[term]) ** 2, weights=weights)
            )
            slack = min(tolerance / (abs(slope) + 1e-300), 0.01 * spread)
            low, high = _inwards(low, slack), _inwards(high, -slack)
            fill = min(max(shortest(means[term], 0.05 * spread), low), high)
            gain = weights.sum() * (slope * spread) ** 2 * float(self.scale.loss.hessian(level))
            coefficient = shortest(slope, tolerance / spread)
            found.append(
                Term(int(self._features[term]), coefficient, None, gain, Clip(low, high, fill))
            )
        if not found:
            return Formula(math.nan, ())
        # The intercept keeps the mean of the predictions at the node's.
        rest = total_of(tuple(found), self.data.table.X, rows)
        if self.is_log:
            scaled = np.average(np.exp(rest - rest.max()), weights=weights)
            intercept = math.log(level / scaled) - rest.max()
        else:
            intercept = level - np.average(rest, weights=weights)
        return Formula(shortest(float(intercept), tolerance), tuple(found))
