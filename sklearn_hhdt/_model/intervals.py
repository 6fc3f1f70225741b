"""Means within groups of rows, and their 95% intervals."""

import numpy as np
from scipy import stats

TAIL = 0.025
_PRIOR_FREEDOM = 3  # a group's dispersion counts the pooled one as so many rows

Interval = tuple[np.ndarray, np.ndarray]
Estimate = tuple[np.ndarray, list[Interval]]  # by group: the mean, and an interval for each tail


class Groups:
    """Each figure is NaN for a group that has too few rows."""

    def __init__(
        self, groups: np.ndarray, n_groups: int, weights: np.ndarray | None, are_counts: bool
    ) -> None:
        self.of_rows, self._n_groups = groups, n_groups
        self.by_row = np.ones(len(groups)) if weights is None else weights
        self._of_a_case = np.ones(len(groups)) if are_counts else self.by_row
        self.cases = self.by_row if are_counts else np.ones(len(groups))
        self.weights = self.total(self.by_row)
        self._exposure = np.where(self.weights > 0, self.weights, np.nan)
        self.rows = self.total(self.by_row if are_counts else None).astype(np.int64)
        self.effective_rows = self._exposure / self.mean(self._of_a_case)

    def total(self, values: np.ndarray | None) -> np.ndarray:
        if self._n_groups == 1 and values is not None:  # several times quicker
            return np.sum(values, dtype=float, keepdims=True)
        return np.bincount(self.of_rows, values, self._n_groups)

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.total(self.by_row * values) / self._exposure

    def wilson_interval(self, is_in: np.ndarray, tail: float = TAIL) -> Interval:
        share, prior = self.mean(is_in), stats.norm.isf(tail) ** 2 / self.effective_rows
        centre, spread = share + prior / 2, np.sqrt(prior * np.abs(share * (1 - share) + prior / 4))
        low, high = (centre - spread) / (1 + prior), (centre + spread) / (1 + prior)
        return np.clip(low, 0, share), np.clip(high, share, 1)

    def _variance_of_mean(self, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """And its degrees of freedom. It holds whether or not the weights are precisions."""
        freedom = np.where(self.effective_rows > 2 - 1e-9, self.effective_rows - 1, np.nan)
        residuals = amounts - self.mean(amounts)[self.of_rows]
        others = np.maximum(self._exposure[self.of_rows] - self._of_a_case, 1e-300)
        squares = (
            self.by_row * self._of_a_case * np.where(others > 1e-300, residuals**2, 0) / others
        )
        return self.total(squares) / self._exposure, freedom

    def student_interval(self, amounts: np.ndarray, tail: float = TAIL) -> Interval:
        variance, freedom = self._variance_of_mean(amounts)
        half = stats.t.isf(tail, freedom) * np.sqrt(variance)
        return self.mean(amounts) - half, self.mean(amounts) + half

    def rate_interval(self, amounts: np.ndarray, power: float, tail: float = TAIL) -> Interval:
        """That of a Poisson count, for as many events as would give the mean its variance."""
        means, (variance, freedom) = self.mean(amounts), self._variance_of_mean(amounts)
        overall = np.average(amounts, weights=self.by_row)
        has_events = (means > 0) & (freedom > 0)
        shapes = np.where(means > 0, means, overall) ** (power - 1)
        sizes = variance * self._exposure / np.where(has_events, means, np.inf)  # of an event
        events = self._exposure * means / shapes if overall else means
        if has_events.any():
            pooled = np.average((sizes / shapes)[has_events], weights=events[has_events])
        else:
            pooled = np.nan
        own = np.where(has_events, freedom, 0)
        steps = (own * sizes + _PRIOR_FREEDOM * pooled * shapes) / (own + _PRIOR_FREEDOM)
        steps = np.where(freedom > 0, np.maximum(steps / self._exposure, 1e-12 * overall), np.nan)
        tails = stats.norm.sf(stats.t.isf(tail, freedom + _PRIOR_FREEDOM))
        low = np.minimum(stats.gamma.ppf(tails, means / steps + 0.5) * steps, means)
        return low, stats.gamma.isf(tails, means / steps + 1) * steps
