"""Harrell's concordance and the Brier score, with weights and late entry."""

from typing import Any

import numpy as np

from .curves import RiskSets, entries_of
from .labels import read_times

_N_BRIER_TIMES = 20


def concordance(y: Any, risks: Any, sample_weight: Any = None) -> float:
    """Of the pairs whose order is known, the share that the risks have right; a half if none."""
    y = read_times(y, len(risks)).y
    weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
    right, pairs = pairs_with_later_rows(y, np.asarray(risks), weights) @ weights
    return float(right / pairs) if pairs > 0 else 0.5


def pairs_with_later_rows(y: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By row with an event: the weight of those that outlast it with a lower risk, and of all."""
    asking, late = np.flatnonzero(y["event"]), np.flatnonzero(np.isfinite(entries := entries_of(y)))
    # Going back in time, a row joins at its time and leaves at its entry. An event asks who is
    # there after those who were censored at its time have joined, but before other events.
    rows = np.concatenate([asking, np.arange(len(y)), late])
    times = np.concatenate([y["time"][asking], y["time"], entries[late]])
    turns = np.concatenate([np.ones(len(asking)), 2.0 * y["event"], np.zeros(len(late))])
    order = np.lexsort((turns, -times))
    changes = np.concatenate([np.zeros(len(asking)), weights, -weights[late]])[order]
    is_question, found = order < len(asking), np.zeros((2, len(y)))
    lower = _lower_so_far(ranks_of(risks)[rows[order]], changes)
    found[:, rows[order[is_question]]] = lower[is_question], changes.cumsum()[is_question]
    return found


def pairs_with_earlier_events(y: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The same pairs, by the row that outlasts the other."""
    events, size = np.flatnonzero(y["event"]), len(y)
    rows = np.concatenate([np.arange(size), np.arange(size), events])
    times = np.concatenate([y["time"], entries_of(y), y["time"][events]])
    turns = np.concatenate([2.0 * ~y["event"], np.full(size, 2.0), np.ones(len(events))])
    order = np.lexsort((turns, times))
    changes, found = np.append(np.zeros(2 * size), weights[events])[order], np.empty((2, len(rows)))
    found[:, order] = _lower_so_far(ranks_of(-risks)[rows[order]], changes), changes.cumsum()
    return found[:, :size] - found[:, size : 2 * size]


def ranks_of(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _lower_so_far(ranks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By place: the weight before it that has a lower rank, and half that of equal rank.

    Each pass settles the pairs whose ranks first differ in one bit.
    """
    found, places = np.zeros(len(ranks)), np.arange(len(ranks))

    def running(values: np.ndarray, runs: np.ndarray) -> np.ndarray:
        before, firsts = values.cumsum() - values, np.flatnonzero(np.diff(runs, prepend=-1))
        return before - np.repeat(before[firsts], np.diff(firsts, append=len(runs)))

    for bit in reversed(range(int(ranks.max()).bit_length())):
        is_high = (ranks >> bit & 1).astype(bool)
        found += is_high * running(weights * ~is_high, ranks >> bit + 1)
        order = np.argsort(is_high, kind="stable")
        ranks, weights, places, found = ranks[order], weights[order], places[order], found[order]
    result = np.empty(len(ranks))
    result[places] = found + running(weights, ranks) / 2
    return result


def brier_times(y: np.ndarray) -> np.ndarray:
    """Evenly spaced over the middle 80% of the rows' follow-up."""
    first, last = np.quantile(y["time"], [0.1, 0.9], method="inverted_cdf")
    return np.linspace(first, last, _N_BRIER_TIMES)


def brier_by_row(y: np.ndarray, survival: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each row's part of the score, given its survival at the `brier_times`.

    As in the rows' own Kaplan-Meier curve, the censored hand their weight on to those at risk.
    """
    sets, entries, parts = RiskSets(y), entries_of(y), np.zeros(len(y))
    levels = np.append(1.0, np.cumprod(1 - np.minimum(sets.jumps(weights), 1)))
    places = sets.times.searchsorted(y["time"])
    at_risk = np.maximum(np.append(sets.at_risk(weights), 1.0), 1e-300)
    if_dead = y["event"] * weights * levels[places] / at_risk[places]
    times = brier_times(y)
    spans = np.diff(times, prepend=times[0]) + np.diff(times, append=times[-1]) + 1e-300
    for time, said, span in zip(times, survival.T, spans / spans.sum(), strict=True):
        alive = weights * ((entries <= time) & (y["time"] > time))
        alive *= levels[sets.times.searchsorted(time, "right")] / (alive.sum() or 1)
        parts += span * (if_dead * (y["time"] <= time) * said**2 + alive * (1 - said) ** 2)
    return parts
