"""Harrell's concordance and the Brier score, with weights and late entry."""

from typing import Any

import numpy as np

from .._kernels.follow_up import Crowd, Timeline, add_squared_errors, count_pairs
from .curves import RiskSets, entries_of
from .labels import read_times

_N_BRIER_TIMES = 20


def concordance(y: Any, risks: Any, sample_weight: Any = None) -> float:
    """Of the pairs whose order is known, the share that the risks have right; a half if none."""
    y = read_times(y, len(risks))
    weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
    pairing = Pairing(y, np.asarray(risks), weights)
    right, pairs = np.einsum("i,ij->j", pairing.weights, pairing.with_later_rows())
    return float(right / pairs) if pairs > 0 else 0.5


class Pairing:
    """The pairs of rows whose order is known. Its results follow ``order``, which is that of time.

    They have two columns: the weight of a row's partners that the risks have right, and of all.
    """

    def __init__(self, y: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> None:
        import pandas as pd

        # Times are not negative, so their bits order as they do, and one is spare.
        keys = np.abs(y["time"]).view(np.uint64) << np.uint64(1) | ~y["event"]
        self.order = order = keys.argsort()
        ranks, levels = pd.factorize(risks, use_na_sentinel=False)
        self._ranks, self._n_ranks = levels.argsort().argsort()[ranks[order]], len(levels)
        keys, self.weights = keys[order], weights[order]
        self._times, self._events = (keys >> np.uint64(1)).view(float), keys & np.uint64(1) == 0
        entries = y["entry"][order] if "entry" in (y.dtype.names or ()) else np.empty(0)
        self._entering = entries.argsort()
        self._entries = entries[self._entering]

    def with_later_rows(self) -> np.ndarray:
        """For the rows with an event."""
        late = len(self.order) - 1 - self._entering
        parts = self._times, self._events, self._ranks, self.weights, self._entries, late
        return self._count(Timeline(*(part[::-1].copy() for part in parts)), True)[::-1]

    def with_earlier_events(self) -> np.ndarray:
        ranks, late = self._n_ranks - 1 - self._ranks, (self._entries, self._entering)
        return self._count(Timeline(self._times, self._events, ranks, self.weights, *late), False)

    def _count(self, line: Timeline, is_backward: bool) -> np.ndarray:
        found = np.zeros((len(self.order), 2))
        count_pairs(line, is_backward, Crowd(*np.zeros((2, self._n_ranks + 1))), found)
        return found


def brier_times(y: np.ndarray) -> np.ndarray:
    """Evenly spaced over the middle 80% of the rows' follow-up."""
    first, last = np.quantile(y["time"], [0.1, 0.9], method="inverted_cdf")
    return np.linspace(first, last, _N_BRIER_TIMES)


def brier_by_row(
    y: np.ndarray, survival: np.ndarray, weights: np.ndarray, order: Any = None
) -> np.ndarray:
    """Each row's part of the score, given its survival at the `brier_times`.

    As in the rows' own Kaplan-Meier curve, the censored hand their weight on to those at risk.
    """
    sets, times, parts = RiskSets(y, order=order), brier_times(y), np.empty(len(y))
    at_risk = np.maximum(sets.at_risk(weights), 1e-300)
    levels = np.append(1.0, np.cumprod(1 - np.minimum(sets.events(weights) / at_risk, 1)))
    if_dead = y["event"] * weights * np.append(0.0, levels[:-1] / at_risk)[sets.stops]
    spells = np.zeros((2, len(y)), np.uint8)
    for spell, ends in zip(spells, (entries_of(y), y["time"].copy()), strict=True):
        for time in times:
            spell += ends > time
    entered, gone = (np.bincount(each, weights, len(times) + 1) for each in spells)
    alive = (gone - entered)[::-1].cumsum()[-2::-1]
    spans = np.diff(times, prepend=times[0]) + np.diff(times, append=times[-1]) + 1e-300
    if_alive = levels[sets.times.searchsorted(times, "right")] / np.where(alive > 0, alive, 1)
    says = np.array([spans * if_alive, spans]) / spans.sum()
    add_squared_errors(survival, spells, says, np.array([weights, if_dead]), parts)
    return parts
