"""Harrell's concordance and the Brier score, with weights and late entry."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._kernels.follow_up import Crowd, Spells, Timeline, count_pairs, squared_errors
from .curves import entries_of
from .labels import read_times

# From some times to the survival of all rows, in blocks of rows that have a column for each time.
SurvivalAt = Callable[[tuple[float, ...]], Iterable[np.ndarray]]
_N_BRIER_TIMES = 20


class FollowUp:
    """Rows in the order of time, sorted once for both scores. At one time, events come first."""

    def __init__(self, y: np.ndarray, weights: Any = None) -> None:
        # Times are not negative, so their bits order as they do, and one is spare.
        keys = y["time"].view(np.uint64) << np.uint64(1) | ~y["event"]
        self.y, self.order = y, keys.argsort()
        keys = keys.take(self.order)
        self.times, self.events = (keys >> np.uint64(1)).view(float), keys & np.uint64(1) == 0
        self.weights = self.sorted(weights) if weights is not None else np.ones(len(y))
        entries = self.sorted(y["entry"]) if "entry" in (y.dtype.names or ()) else np.empty(0)
        self.entering = entries.argsort()
        self.entries = entries[self.entering]

    def sorted(self, by_row: Any) -> np.ndarray:
        return np.asarray(by_row, float).take(self.order)

    def yet_to_enter(self, times: np.ndarray, side: Any = "left") -> Any:
        """The weight of the rows that enter at these times or later; on the right, only later."""
        if not len(self.entries):
            return 0.0
        return _from_each_on(self.weights[self.entering])[self.entries.searchsorted(times, side)]


def _from_each_on(weights: np.ndarray) -> np.ndarray:
    """With a last 0. It sums from the end, where sums are small."""
    return np.append(weights, 0.0)[::-1].cumsum()[::-1]


def concordance(y: Any, risks: Any, sample_weight: Any = None) -> float:
    """Of the pairs whose order is known, the share that the risks have right; a half if none."""
    rows = FollowUp(read_times(y, len(risks)), sample_weight)
    as_first = Pairing(rows, np.asarray(risks)).with_later_rows()
    right, pairs = np.einsum("i,ij->j", rows.weights, as_first)
    return float(right / pairs) if pairs > 0 else 0.5


class Pairing:
    """The pairs of rows whose order is known. Its results are in the order of time.

    They have two columns: the weight of a row's partners that the risks have right, and of all.
    """

    def __init__(self, rows: FollowUp, risks: np.ndarray) -> None:
        import pandas as pd

        places, levels = pd.factorize(risks, use_na_sentinel=False)
        ranks = np.empty(len(levels), np.intp)
        ranks[levels.argsort()] = np.arange(len(levels))
        self.rows, self._ranks, self._n_ranks = rows, ranks[places.take(rows.order)], len(levels)

    def with_later_rows(self) -> np.ndarray:
        """For the rows with an event."""
        rows = self.rows
        late = len(rows.order) - 1 - rows.entering
        parts = rows.times, rows.events, self._ranks, rows.weights, rows.entries, late
        return self._count(Timeline(*(part[::-1].copy() for part in parts)), True)[::-1]

    def with_earlier_events(self) -> np.ndarray:
        rows, ranks = self.rows, self._n_ranks - 1 - self._ranks
        line = Timeline(rows.times, rows.events, ranks, rows.weights, rows.entries, rows.entering)
        return self._count(line, False)

    def _count(self, line: Timeline, is_backward: bool) -> np.ndarray:
        found = np.zeros((len(line.times), 2))
        count_pairs(line, is_backward, Crowd(*np.zeros((2, self._n_ranks + 1))), found)
        return found


def brier_by_row(rows: FollowUp, survival_at: SurvivalAt) -> np.ndarray:
    """Losses, in the order of ``y``, whose weighted mean is the integrated score.

    As in the rows' own Kaplan-Meier curve, the censored hand their weight on to those at risk.
    Taking tied events one at a time gives the same curve.
    """
    remaining, losses = _from_each_on(rows.weights), np.empty(len(rows.y))
    times, total = _brier_times(rows), remaining[0]
    at_risk = np.maximum(remaining[:-1] - rows.yet_to_enter(rows.times), rows.weights + 1e-300)
    if_dead = rows.events / at_risk
    levels = np.append(1.0, np.cumprod(1 - if_dead * rows.weights))
    losses[rows.order] = np.where(rows.weights > 0, if_dead, 0) * levels[:-1] * total
    gone = rows.times.searchsorted(times, "right")
    alive = remaining[gone] - rows.yet_to_enter(times, "right")
    if_alive = total * levels[gone] / np.where(alive > 0, alive, np.inf)
    spans = np.diff(times, prepend=times[0]) + np.diff(times, append=times[-1]) + 1e-300
    says = np.array([spans * if_alive, spans]) / spans.sum()
    start = 0
    for survival in survival_at(tuple(times.tolist())):
        y = rows.y[start : start + len(survival)]
        spells = Spells(entries_of(y).copy(), y["time"].copy())
        squared_errors(survival, times, says, spells, losses[start:])
        start += len(y)
    return losses


def _brier_times(rows: FollowUp) -> np.ndarray:
    """Evenly spaced over the middle 80% of the rows' follow-up, by weight."""
    passed = rows.weights.cumsum()
    first, last = rows.times[passed.searchsorted(np.array([0.1, 0.9]) * passed[-1] * (1 - 1e-12))]
    return np.linspace(first, last, _N_BRIER_TIMES)
