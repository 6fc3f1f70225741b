"""The formula of one node. Amounts are in units until it is written out."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._kernels.short_numbers import shortest, with_digits
from ..._model.losses import LOG
from ..._model.terms import Clip, Formula, Term, total_of
from ..data.columns import TrainingData
from ..data.scale import Scale
from ..plan import Growth
from .products import add_products, centre
from .selection import charge, choose_terms, new_selector

MAX_TERMS_FOR_SPLITS = 16
_LARGEST = 1e60
_CHOOSING_STEPS, _NEWTON_STEPS, _LONGEST_STEP = 3, 6, 3.0
_ROUNDING = 0.2  # of a standard error


class Fit(NamedTuple):
    write: Callable[[], Formula]  # without terms, the node answers with its mean
    loss: float  # on the engine's scale, with the charge for its terms
    noise: float  # that loss for one row
    plain_loss: float  # without a formula
    # The least-squares problem that stands for the loss near this formula, by row.
    weights: np.ndarray
    target: np.ndarray
    residuals: np.ndarray


def _products(table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    products = np.zeros((1, math.comb(table.shape[1] + 1, 2)))
    add_products(table, weights, products)
    return products[0]


def _mean(values: np.ndarray, weights: np.ndarray) -> float:
    return float((values * weights).sum() / weights.sum())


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
        self._values = np.ascontiguousarray(np.clip(values, low, high)[:, low < high])
        self._n_candidates, self._ridge = max(1, len(self._features)), growth.ridge
        self._selector, self.selector_for_splits = (
            new_selector(n_terms, growth.leaf_terms, self._n_candidates, growth.ridge)
            for n_terms in (len(self._features), min(len(self._features), MAX_TERMS_FOR_SPLITS))
        )

    def counts(self, rows: np.ndarray) -> np.ndarray:
        """The observations that each row stands for; a synthetic one is none."""
        return self._cases[rows]

    def table(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Columns of 1, of the terms less their means, and for the target; and those means."""
        table, means = np.empty((len(rows), len(self._features) + 2)), np.empty(len(self._features))
        centre(self._values, rows, self.data.table.weights, table, means)
        return table, means

    def fit(self, rows: np.ndarray) -> Fit:
        units, given = self.units[rows], self.data.table.weights[rows]
        mean, n_rows = _mean(units, given), float(self.counts(rows).sum())
        rule, is_log = self.scale.loss, self.is_log and mean > 0
        table, means = self.table(rows)
        table[:, -1] = units - mean
        weights, linear = given, np.zeros(len(rows))  # the formula, less the constant one
        for step in range(_NEWTON_STEPS if is_log else 1):
            if is_log:
                ratios = np.exp(linear)
                weights = given * rule.hessian(ratios)
                table[:, -1] = linear + units / mean / ratios - 1
            products = _products(table, weights)
            if step < _CHOOSING_STEPS:
                terms = self._selector.terms[
                    : choose_terms(products, n_rows, self._selector)
                ].copy()
            slopes = self._solve(products, terms)
            found = slopes[0] + np.einsum("ij,j->i", table[:, terms + 1], slopes[1:])
            linear = (
                np.clip(found, linear - _LONGEST_STEP, linear + _LONGEST_STEP) if is_log else found
            )
        target = table[:, -1].copy()
        squares = float((weights * (target - linear) ** 2).sum())
        factor = charge(len(terms), n_rows, self._n_candidates)
        loss, plain = (
            squares / 2 * factor,
            (given * rule.of(units, mean)).sum() if units.any() else 0,
        )
        if is_log:
            found = np.clip(found, -50, 50)
            found -= math.log(_mean(np.exp(found), given))
            loss = np.sum(given * rule.of(units, mean * np.exp(found)))
            loss += rule.hessian(mean) * squares / 2 * (factor - 1)
            if loss >= plain:
                loss, terms = plain, terms[:0]
        error = math.sqrt(squares / weights.sum() / max(n_rows, 1))
        write = functools.partial(self._written, rows, terms, slopes[1:], means, mean, error)
        loss, plain = (float(each) * self.scale.loss_scale for each in (loss, plain))
        return Fit(write, loss, loss / max(n_rows, 1), plain, weights, target, target - linear)

    def _solve(self, products: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """The constant and the slopes."""
        columns = np.array([0, *terms + 1, -1])
        square = products[self._selector.places[columns[:-1, None], columns]]
        sizes = np.sqrt(square.diagonal())
        scaled, slopes = square[:, :-1] / (sizes[:, None] * sizes), np.arange(1, len(sizes))
        scaled[slopes, slopes] += self._ridge / products[0] + 1e-14
        return np.linalg.solve(scaled, square[:, -1] / sizes) / sizes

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
            low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
            spread = math.sqrt(_mean(np.fmax((values - means[term]) ** 2, 0), weights))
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
            scaled = _mean(np.exp(rest - rest.max()), weights)
            intercept = math.log(level / scaled) - rest.max()
        else:
            intercept = level - _mean(rest, weights)
        return Formula(shortest(float(intercept), tolerance), tuple(found))
