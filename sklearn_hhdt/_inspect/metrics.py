"""Measures of a model's answers, each with a 95% interval that allows for the weights."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special, stats
from sklearn import metrics

from .._model.intervals import TAIL, Groups
from .._model.losses import SQUARED_ERROR, Loss
from .._model.survival_scores import Pairing

Measure = tuple[float, float, float]  # the value, and the ends of its interval
_N_DRAWS, _KS_BINS = 1_000, 60


class Cells(NamedTuple):
    """Rows that are alike, taken together."""

    weights: np.ndarray
    squares: np.ndarray  # of the weights of their cases

    def pooled(self, places: np.ndarray, size: int) -> "Cells":
        return Cells(*(np.bincount(places, each, size) for each in self))

    @property
    def n_effective(self) -> float:
        return float(self.weights.sum() ** 2 / self.squares.sum())

    def variance(self, influences: np.ndarray) -> float:
        """Of a weighted mean, given the cells' distances from it."""
        n = self.n_effective
        return float(self.squares @ influences**2 / self.weights.sum() ** 2 * n / max(n - 1, 1e-9))

    def drawn(self) -> np.ndarray:
        """Weights as other samples might give them."""
        units = np.divide(
            self.squares, self.weights, out=np.ones(len(self.weights)), where=self.weights > 0
        )
        return np.random.default_rng(0).gamma(self.weights / units, units, (_N_DRAWS, len(units)))


def _quantile(n_effective: float) -> float:
    return float(stats.t.isf(TAIL, max(n_effective - 1, 1)))


def mean_loss(losses: np.ndarray, cells: Cells, largest: float = np.nan) -> Measure:
    """As for a count of equal losses with the same mean and spread, since a few make up most."""
    mean = float(np.average(losses, weights=cells.weights))
    step = cells.variance(losses - mean) / mean if mean else largest / cells.n_effective
    if not step:
        return mean, mean, mean
    tail = stats.norm.sf(_quantile(cells.n_effective))
    low, high = stats.gamma.ppf(tail, mean / step + 0.5), stats.gamma.isf(tail, mean / step + 1)
    return mean, min(low * step, mean), high * step


def share(is_in: np.ndarray, cells: Cells) -> Measure:
    whole = Groups(np.zeros(len(is_in), np.intp), 1, cells.weights, True)
    whole.effective_rows[:] = cells.n_effective
    (low,), (high,) = whole.wilson_interval(is_in)
    return whole.mean(is_in)[0], low, high


def explained(loss: Loss, y: np.ndarray, said: np.ndarray, cells: Cells) -> Measure:
    """The share of the loss of the mean that is saved: R², or D²."""
    if not np.ptp(y):
        return np.nan, np.nan, np.nan
    own, plain = loss.of(y, said), loss.of(y, np.average(y, weights=cells.weights))
    left, whole = (np.average(each, weights=cells.weights) for each in (own, plain))
    influences = own / (left or 1) - plain / whole
    # Heavy tails make the variance itself unsure, and so leave fewer degrees of freedom.
    fourth = cells.squares @ (influences**2 * cells.squares / cells.weights) ** 2
    freedom = min(cells.n_effective, 2 * (cells.squares @ influences**2) ** 2 / (fourth or 1) + 2)
    factor = math.exp(min(_quantile(freedom) * math.sqrt(cells.variance(influences)), 700))
    return 1 - left / whole, 1 - left / whole * factor, 1 - left / whole / factor


def r2(y: np.ndarray, said: np.ndarray, cells: Cells) -> Measure:
    return explained(SQUARED_ERROR, y, said, cells)


def _of_a_chance(value: float, variance: float, n_effective: float) -> Measure:
    """On the scale of log-odds; at 0 or 1, by the few cases that could have gone the other way."""
    if not 1e-12 < value < 1 - 1e-12:
        reach = 1 - TAIL ** (1 / n_effective)
        return value, max(0.0, value - reach), min(1.0, value + reach)
    half = _quantile(n_effective) * math.sqrt(variance) / (value * (1 - value))
    low, high = special.expit(special.logit(value) + np.array([-half, half]))
    return value, low, high


def auc(others: Cells, positives: Cells) -> Measure:
    """By ascending risk, with DeLong's variance."""
    below, above = (each.weights.cumsum() / each.weights.sum() for each in (others, positives))
    value = float(metrics.auc(1 - np.append(0, below), 1 - np.append(0, above)))
    beaten = below - others.weights / others.weights.sum() / 2
    beating = 1 - above + positives.weights / positives.weights.sum() / 2
    variance = positives.variance(beaten - value) + others.variance(beating - value)
    return _of_a_chance(value, variance, min(others.n_effective, positives.n_effective))


def ks(others: Cells, positives: Cells) -> Measure:
    """The widest of many gaps is too wide on average, by about twice what resampling shows."""

    def gaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        a, b = (each.cumsum(-1) / each.sum(-1, keepdims=True) for each in (first, second))
        return np.abs(a - b).max(axis=-1)

    value = float(gaps(others.weights, positives.weights))
    passed = sum(each.weights.cumsum() / each.weights.sum() for each in (others, positives))
    bins = np.minimum(np.asarray(passed) * _KS_BINS / 2, _KS_BINS).astype(np.intp)
    coarse = Cells(
        *map(
            np.concatenate,
            zip(*(x.pooled(bins, _KS_BINS + 1) for x in (others, positives)), strict=True),
        )
    )
    drawn, usual = gaps(*np.split(coarse.drawn(), 2, axis=1)), gaps(*np.split(coarse.weights, 2))
    fewest = min(others.n_effective, positives.n_effective)
    bias = 2 * (drawn.mean() - usual)  # which is itself unsure, by about as much
    half = _quantile(fewest) * max(math.hypot(drawn.std(), bias), 0.5 / fewest)
    centre = value - bias
    return value, float(np.clip(centre - half, 0, value)), float(np.clip(centre + half, value, 1))


def f1_weighted(true: np.ndarray, said: np.ndarray, cells: Cells) -> Measure:
    size = int(max(true.max(), said.max())) + 1
    pairs, places = np.unique(true * size + said, return_inverse=True)
    (true, said), cells = np.divmod(pairs, size), cells.pooled(places, len(pairs))

    def scored(weights: np.ndarray) -> float:
        actual, given, right = (
            np.bincount(x, w, size)
            for x, w in ((true, weights), (said, weights), (true, weights * (true == said)))
        )
        return float(actual @ (2 * right / np.maximum(actual + given, 1e-300)) / actual.sum())

    value = metrics.f1_score(
        true, said, average="weighted", sample_weight=cells.weights, zero_division=0
    )
    return _of_a_chance(
        float(value), float(np.var(list(map(scored, cells.drawn())))), cells.n_effective
    )


def concordance(pairing: Pairing, events: np.ndarray, cells: Cells) -> Measure:
    if np.isnan(value := pairing.concordance(np.nan)):
        return np.nan, np.nan, np.nan
    n_events = Cells(*(each * events for each in cells)).n_effective
    return _of_a_chance(value, cells.squares @ pairing.influences() ** 2, n_events)
