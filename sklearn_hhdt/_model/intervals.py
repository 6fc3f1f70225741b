"""Means within groups of rows, and their 95% intervals."""

from typing import Any

import numpy as np
from scipy import stats

_TAIL = 0.025

Interval = tuple[np.ndarray, np.ndarray]


class Groups:
    """Each figure is NaN for a group that has too few rows."""

    def __init__(self, groups: np.ndarray, n_groups: int, weights: Any) -> None:
        self._groups, self._n_groups = groups, n_groups
        self._weights = np.ones(len(groups)) if weights is None else weights
        self._exposure = np.where((totals := self.total(self._weights)) > 0, totals, np.nan)
        self._n_rows = self._exposure / self.mean(self._weights)

    def total(self, values: Any) -> np.ndarray:
        return np.bincount(self._groups, values, self._n_groups)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.total(self._weights * values) / self._exposure

    def wilson_interval(self, is_in: np.ndarray) -> Interval:
        share, prior = self.mean(is_in), stats.norm.isf(_TAIL) ** 2 / self._n_rows
        centre, spread = share + prior / 2, np.sqrt(prior * (share * (1 - share) + prior / 4))
        low, high = (centre - spread) / (1 + prior), (centre + spread) / (1 + prior)
        return np.clip(low, 0, share), np.clip(high, share, 1)

    def student_interval(self, amounts: np.ndarray) -> Interval:
        means, free = self.mean(amounts), np.where(self._n_rows > 1, self._n_rows - 1, np.nan)
        variances = self.mean((amounts - means[self._groups]) ** 2)
        half = stats.t.isf(_TAIL, free) * np.sqrt(variances / free)
        return means - half, means + half

    def poisson_interval(self, rates: np.ndarray) -> Interval:
        events = self.total(self._weights * rates)
        low = np.nan_to_num(stats.gamma.ppf(_TAIL, events))
        high = stats.gamma.isf(_TAIL, events + 1)
        return low / self._exposure, high / self._exposure

    def ratio_interval(self, amounts: np.ndarray) -> Interval:
        """Student's, of the logarithm of the mean."""
        means, (_, high) = self.mean(amounts), self.student_interval(amounts)
        factors = np.exp(np.minimum(high / np.where(means > 0, means, np.nan) - 1, 50))
        return means / factors, means * factors
