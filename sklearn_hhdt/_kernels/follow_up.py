"""Passes over rows with times to an event. Only ``out`` and the `Crowd` are written."""

import numpy as np

from .._compat.bundle import Bundle
from .._compat.jit import inlined, kernel


class Timeline(Bundle):
    """Rows in the order of a sweep. At one time, events count as earlier than the censored."""

    times: np.ndarray
    events: np.ndarray
    ranks: np.ndarray  # of the risks
    weights: np.ndarray
    entries: np.ndarray  # of the rows that enter late, in the order of the sweep
    entering: np.ndarray  # and those rows


class Crowd(Bundle):
    """The weight of some rows, by rank."""

    at: np.ndarray
    below: np.ndarray  # a Fenwick tree, whose first place holds the total


@kernel
def count_pairs(line: Timeline, is_backward: bool, crowd: Crowd, out: np.ndarray) -> None:
    """By row: the weight of those that it is paired with and outranks, and of all those.

    Backward in time, an event is paired with the rows at risk that outlast it. Forward, a row is
    paired with the events that it outlasts.
    """
    start, late, n_rows = 0, 0, len(line.times)
    while start < n_rows:
        time, event, stop = line.times[start], line.events[start], start + 1
        while stop < n_rows and line.times[stop] == time and line.events[stop] == event:
            stop += 1
        while late < len(line.entries) and (line.entries[late] >= time) == is_backward:
            row, late = line.entering[late], late + 1
            if is_backward:
                _join(line.ranks[row], -line.weights[row], crowd)
            else:
                _ask(line.ranks[row], -1.0, crowd, out[row])
        for row in range(start, stop if event or not is_backward else start):
            _ask(line.ranks[row], 1.0, crowd, out[row])
        for row in range(start, stop if event or is_backward else start):
            _join(line.ranks[row], line.weights[row], crowd)
        start = stop


@inlined
def _join(rank: int, weight: float, crowd: Crowd) -> None:
    below, place = crowd.below, rank + 1
    crowd.at[rank] += weight
    below[0] += weight
    while place < len(below):
        below[np.uint64(place)] += weight
        place += place & -place


@inlined
def _ask(rank: int, sign: float, crowd: Crowd, out: np.ndarray) -> None:
    below, lower, place = crowd.below, crowd.at[rank] / 2, rank
    while place:
        lower += below[np.uint64(place)]
        place &= place - 1
    out[0] += sign * lower
    out[1] += sign * below[0]


class Spells(Bundle):
    """A row is at risk after its entry, and gone at its end."""

    entries: np.ndarray
    ends: np.ndarray


@kernel
def squared_errors(
    survival: np.ndarray, times: np.ndarray, says: np.ndarray, spells: Spells, out: np.ndarray
) -> None:
    """Brier's, by row. ``out`` comes with the factor on a row's errors once it is gone.

    ``says`` has a line of weights by time for the living, and one for the dead.
    """
    for row in range(len(survival)):
        entry, end, alive, dead = spells.entries[row], spells.ends[row], 0.0, 0.0
        for at in range(len(times)):
            if end <= times[at]:
                dead += says[1, at] * survival[row, at] ** 2
            elif entry <= times[at]:
                alive += says[0, at] * (1 - survival[row, at]) ** 2
        out[row] = alive + out[row] * dead
