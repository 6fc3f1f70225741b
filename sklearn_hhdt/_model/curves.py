"""Who is at risk when, and the survival curves and tests that follow from that."""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from .._limits import MAX_CURVE_POINTS
from .intervals import TAIL, Interval

_LEAST_EXPOSURE = 1e-4  # a row that no event finds at risk is still a row


def entries_of(y: np.ndarray) -> np.ndarray:
    return y["entry"] if "entry" in (y.dtype.names or ()) else np.full(len(y), -np.inf)


def _count_up_to(times: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A search is several times quicker in order, even with the sorting."""
    values, counts = values.copy(), np.full(len(values), len(times), np.intp)
    order = np.flatnonzero(values < times.max(initial=-np.inf))
    order = order.take(values.take(order).argsort())
    sizes = np.diff(values.take(order).searchsorted(times), prepend=0)
    counts[order] = np.repeat(np.arange(len(times)), sizes)
    return counts


class RiskSets:
    """A row is at risk after its entry, up to and including its time."""

    def __init__(self, y: np.ndarray, times: np.ndarray | None = None, events: Any = None) -> None:
        """``times`` must include those of the events, and by default is just those.

        ``events`` marks those that count, if not all do.
        """
        self._events = y["event"] if events is None else events
        self.times = np.unique(y["time"][self._events]) if times is None else times
        self.stops = _count_up_to(self.times, y["time"])
        is_late = "entry" in (y.dtype.names or ()) and np.isfinite(y["entry"]).any()
        self._starts = _count_up_to(self.times, y["entry"]) if is_late else None

    def at_risk(self, weights: np.ndarray) -> np.ndarray:
        leaving = np.bincount(self.stops, weights, size := len(self.times) + 1)
        if self._starts is not None:
            leaving -= np.bincount(self._starts, weights, size)
        return np.maximum(leaving[::-1].cumsum()[-2::-1], 0)  # from the end, where sums are small

    def events(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self.stops, weights * self._events, len(self.times) + 1)[1:]

    def censored(self, weights: np.ndarray) -> np.ndarray:
        """At each time, or before the next."""
        return np.bincount(self.stops, weights * ~self._events, len(self.times) + 1)[1:]

    def jumps(self, weights: np.ndarray, hazards: Any = 1.0) -> np.ndarray:
        """Of Breslow's baseline, under some hazard ratios."""
        return self.events(weights) / np.maximum(self.at_risk(weights * hazards), 1e-300)

    def exposures(self, jumps: np.ndarray) -> np.ndarray:
        """By row: the baseline's hazard while it was at risk."""
        total = np.append(0, jumps.cumsum())
        least = _LEAST_EXPOSURE * jumps[jumps > 0].min(initial=1.0)
        before = 0.0 if self._starts is None else total[self._starts]
        return np.maximum(total[self.stops] - before, least)


class Curve(NamedTuple):
    """Each value holds from its time until the next."""

    times: np.ndarray
    survival: np.ndarray
    error: np.ndarray  # the standard error of the logarithm of survival
    at_risk: np.ndarray  # this alone holds from just after the time before
    censored: np.ndarray

    def at(self, times: Any) -> np.ndarray:
        return np.append(1.0, self.survival)[self.times.searchsorted(times, "right")]

    def powered(self, hazard_ratio: float, times: Any) -> np.ndarray:
        return self.at(times) ** hazard_ratio

    def n_at_risk(self, times: Any) -> np.ndarray:
        return np.append(self.at_risk, 0.0)[self.times.searchsorted(times)]

    def interval(self, times: Any, tail: Any = TAIL) -> Interval:
        """Greenwood's, on the scale of log(-log)."""
        level = self.at(times)
        error = np.append(0.0, self.error)[self.times.searchsorted(times, "right")]
        is_open = (level > 0) & (level < 1)
        half = stats.norm.isf(tail) * error / -np.log(np.where(is_open, level, 0.5))
        factor = np.exp(np.where(is_open, np.minimum(half, 500), 0))
        return level**factor, level ** (1 / factor)

    @property
    def median(self) -> float:
        """Infinite if it is not reached."""
        return float(self.times[self.survival <= 0.5 + 1e-12].min(initial=np.inf))

    def thinned(self) -> "Curve":
        """To the limit on points: half of them evenly along the times, and half along the fall."""
        if len(self.times) <= MAX_CURVE_POINTS:
            return self
        half = MAX_CURVE_POINTS // 2 - 1
        levels = np.append(np.linspace(1, self.survival[-1], half), 0.5 + 1e-12)
        by_fall = (-self.survival).searchsorted(-levels).clip(max=len(self.times) - 1)
        kept = np.union1d(by_fall, np.linspace(0, len(self.times) - 1, half).astype(np.intp))
        censored = np.diff(self.censored.cumsum()[kept], prepend=0)
        return Curve(*(each[kept] for each in self))._replace(censored=censored)


def kaplan_meier(y: np.ndarray, weights: np.ndarray, cases: np.ndarray) -> Curve:
    """A row that stands for several ``cases`` has their total weight."""
    entries = entries_of(y)
    sets = RiskSets(y, np.union1d(y["time"], entries[np.isfinite(entries)]))
    return _product_limit(sets, weights, cases)


def kaplan_meier_until(y: np.ndarray, weights: np.ndarray, cases: np.ndarray, end: float) -> Curve:
    """With points only at the events and the end, which spares sorting the later rows."""
    events = y["event"] & (y["time"] <= end)
    times = np.union1d(y["time"][events], end)
    return _product_limit(RiskSets(y, times, events), weights, cases)


def _product_limit(sets: RiskSets, weights: np.ndarray, cases: np.ndarray) -> Curve:
    at_risk = squares = n_at_risk = sets.at_risk(cases)
    if not np.array_equal(weights, cases):
        at_risk, squares = map(sets.at_risk, (weights, weights**2 / np.maximum(cases, 1e-300)))
    at_risk, events = np.maximum(at_risk, 1e-150), sets.events(weights)
    shares = np.where(events < at_risk * (1 - 1e-12), events / at_risk, 1.0)
    unit = squares / at_risk  # a case's weight
    variance = np.cumsum(unit * shares / at_risk / np.where(shares < 1, 1 - shares, np.inf))
    censored = sets.censored(cases)
    return Curve(sets.times, np.cumprod(1 - shares), np.sqrt(variance), n_at_risk, censored)


def breslow(y: np.ndarray, weights: np.ndarray, hazards: np.ndarray) -> Curve:
    """The curve of a row whose hazard ratio is 1."""
    sets = RiskSets(y, np.union1d(y["time"][y["event"]], y["time"].max()))
    nothing = np.zeros(len(sets.times))
    survival = np.exp(-np.minimum(sets.jumps(weights, hazards).cumsum(), 700))
    return Curve(sets.times, survival, nothing, nothing, nothing).thinned()


def log_rank(y: np.ndarray, groups: np.ndarray, weights: np.ndarray) -> float:
    """The p-value of all groups having one curve. The weights count cases."""
    sets, masks = RiskSets(y), [groups == group for group in np.unique(groups[weights > 0])]
    at_risk, events = np.maximum(sets.at_risk(weights), 1e-300), sets.events(weights)
    shares = np.array([sets.at_risk(weights * mask) for mask in masks]) / at_risk
    excess = np.array([weights[mask & y["event"]].sum() for mask in masks]) - shares @ events
    spread = events * np.maximum(at_risk - events, 0) / np.where(at_risk > 1, at_risk - 1, np.inf)
    covariance = np.diag(shares @ spread) - (shares * spread) @ shares.T
    freedom = np.linalg.matrix_rank(covariance, rtol=1e-9)
    statistic = excess @ np.linalg.pinv(covariance, 1e-9) @ excess
    return float(stats.chi2.sf(statistic, freedom)) if freedom else np.nan


def rows_by_group(groups: np.ndarray, n_groups: int) -> list[np.ndarray]:
    ends = np.bincount(groups, minlength=n_groups).cumsum()
    return np.split(np.argsort(groups, kind="stable"), ends[:-1])
