"""Harrell's concordance and the Brier score, with weights and late entry."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .._kernels.follow_up import (
    Partners,
    Spells,
    Timeline,
    add_squared_errors,
    count_pairs,
    hand_on,
)
from .curves import entries_of
from .labels import read_times

# From some times to the survival of all rows, in blocks of rows that have a column for each time.
SurvivalAt = Callable[[tuple[float, ...]], Iterable[np.ndarray]]
_N_BRIER_TIMES, _ROWS_IN_CACHE = 20, 256


class FollowUp:
    """Rows, sorted once for both scores: by their ends, and by any entries."""

    def __init__(self, y: np.ndarray, weights: Any = None) -> None:
        # Times are not negative, so their bits order as they do, and one is spare.
        keys = y["time"].view(np.uint64) << np.uint64(1) | ~y["event"]
        entries = y["entry"].copy() if "entry" in (y.dtype.names or ()) else np.empty(0)
        self.y, self.ending, self.entering = y, keys.argsort(), entries.argsort()
        keys = keys.take(self.ending)
        by_end, by_entry = (
            np.ones(len(order)) if weights is None else np.asarray(weights, float).take(order)
            for order in (self.ending, self.entering)
        )
        times, events = (keys >> np.uint64(1)).view(float), keys & np.uint64(1) == 0
        self.line = Timeline(times, events, by_end, entries.take(self.entering), by_entry)
        self.total, self.is_late = float(by_end.sum()), len(entries) > 0


def concordance(y: Any, risks: Any, sample_weight: Any = None) -> float:
    """Of the pairs whose order is known, the share that the risks have right; a half if none."""
    rows = FollowUp(read_times(y, len(risks)), sample_weight)
    return Pairing(rows, np.asarray(risks)).concordance(0.5)


class Pairing:
    """The pairs of rows whose order is known."""

    def __init__(self, rows: FollowUp, risks: np.ndarray) -> None:
        import pandas as pd

        places, levels = pd.factorize(risks, use_na_sentinel=False)
        size, leaves = 1 << (len(levels) - 1).bit_length(), np.empty(len(levels), np.uint32)
        leaves[levels.argsort()] = size + np.arange(len(levels))
        leaves, line, self._rows = leaves.take(places), rows.line, rows
        self._entering, self._ending = (
            Partners(leaves.take(order), np.empty((2, len(order))))
            for order in (rows.entering, rows.ending)
        )
        at_risk, died = np.zeros((2, 2 * size))
        if not rows.is_late:
            at_risk += np.bincount(self._ending.leaves, line.weights, 2 * size)
            while size := size // 2:
                at_risk[size : 2 * size] = at_risk[2 * size : 4 * size].reshape(-1, 2).sum(axis=1)
        count_pairs(line, self._entering, self._ending, at_risk, died)
        twice = np.einsum("ij,j", self._ending.out, line.weights)  # once from each side
        twice -= np.einsum("ij,j", self._entering.out, line.entry_weights)
        self._right, self._n_pairs = twice / 2
        # A crowd that all have left keeps some rounding.
        self._has_pairs = self._n_pairs > 1e-13 * rows.total * died[1]

    def concordance(self, otherwise: float) -> float:
        return float(np.clip(self._right / self._n_pairs, 0, 1)) if self._has_pairs else otherwise

    def influences(self) -> np.ndarray:
        """In the order of ``y``: how far the concordance moves with each row's weight."""
        rows, by_row = self._rows, np.empty(len(self._rows.y))
        factors = np.array([1, -self._right / self._n_pairs]) / self._n_pairs
        by_row[rows.ending] = factors @ self._ending.out
        np.subtract.at(by_row, rows.entering, factors @ self._entering.out)
        return by_row


def brier_by_row(rows: FollowUp, survival_at: SurvivalAt) -> np.ndarray:
    """Losses, in the order of ``y``, whose weighted mean is the integrated score.

    As in the rows' own Kaplan-Meier curve, the censored hand their weight on to those at risk.
    """
    times, (by_end, if_dead, losses) = _brier_times(rows.line), np.zeros((3, len(rows.y)))
    if_alive = np.zeros(len(times))
    hand_on(rows.line, 0.0 if rows.is_late else rows.total, times, if_alive, by_end)
    if_dead[rows.ending] = by_end
    spans = np.diff(times, prepend=times[0]) + np.diff(times, append=times[-1]) + 1e-300
    says = np.array([spans * if_alive, spans]) / spans.sum() * rows.total
    start = 0
    for survival in survival_at(tuple(times.tolist())):
        y = rows.y[start : start + len(survival)]
        spells = Spells(entries_of(y).copy(), y["time"].copy(), if_dead[start:], losses[start:])
        add_squared_errors(survival, times, says, spells, np.empty(_ROWS_IN_CACHE))
        start += len(y)
    return losses


def _brier_times(line: Timeline) -> np.ndarray:
    """Evenly spaced over the middle 80% of the rows' follow-up, by weight."""
    passed = line.weights.cumsum()
    first, last = line.times[passed.searchsorted(np.array([0.1, 0.9]) * passed[-1] * (1 - 1e-12))]
    return np.linspace(first, last, _N_BRIER_TIMES)
