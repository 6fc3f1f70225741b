"""Passes over rows with times to an event. The `Timeline` is only read.

A crowd is the weight of some rows by the rank of their risk, as a complete binary tree: place 1 has
the total, and place i the sum of 2i and 2i + 1. Every walk is as long, so none is mispredicted.
"""

import numpy as np

from .._compat.bundle import Bundle
from .._compat.jit import inlined, kernel, vectorised


class Timeline(Bundle):
    """Rows in the order of their ends, at one time the events first; and in that of any entries."""

    times: np.ndarray
    events: np.ndarray
    weights: np.ndarray
    entries: np.ndarray
    entry_weights: np.ndarray


class Partners(Bundle):
    """Of the rows in one of those orders."""

    leaves: np.ndarray  # their places in a crowd
    out: np.ndarray  # a line for the weight of those that the risks have right, and one for all


@kernel
def count_pairs(
    line: Timeline, entering: Partners, ending: Partners, at_risk: np.ndarray, died: np.ndarray
) -> None:
    """An event is paired with those still at risk; and any row with those that died before it.

    What is found at a row's entry is to be taken off what is found at its end.
    """
    start, late, n_rows = 0, 0, len(line.times)
    while start < n_rows:
        time, event, stop = line.times[start], line.events[start], start + 1
        while stop < n_rows and line.times[stop] == time and line.events[stop] == event:
            stop += 1
        while late < len(line.entries) and line.entries[late] < time:
            _join(entering.leaves[late], line.entry_weights[late], at_risk)
            entering.out[0, late] = died[1] - _below(entering.leaves[late], died)
            entering.out[1, late] = died[1]
            late += 1
        for row in range(start, stop):
            _join(ending.leaves[row], -line.weights[row], at_risk)
        for row in range(start, stop):
            leaf = ending.leaves[row]
            ending.out[0, row] = died[1] - _below(leaf, died) + event * _below(leaf, at_risk)
            ending.out[1, row] = died[1] + event * at_risk[1]
        for row in range(start, stop):
            _join(ending.leaves[row], event * line.weights[row], died)
        start = stop


@inlined
def _join(leaf: int, weight: float, crowd: np.ndarray) -> None:
    place = np.uint64(leaf)
    while place:
        crowd[place] += weight
        place >>= np.uint64(1)


@inlined
def _below(leaf: int, crowd: np.ndarray) -> float:
    """With half of the ties."""
    place, one = np.uint64(leaf), np.uint64(1)
    total = crowd[place] / 2
    while place > one:
        total += crowd[place ^ one] * (place & one)
        place >>= one
    return total


@kernel
def hand_on(
    line: Timeline, at_risk: float, times: np.ndarray, if_alive: np.ndarray, if_dead: np.ndarray
) -> None:
    """The share of the Kaplan-Meier curve that a unit of weight stands for.

    That is written for the living at each of some times, and for each row that has an event.
    Taking tied events one at a time gives the same curve.
    """
    level, late, at = 1.0, 0, 0
    for row in range(len(line.times)):
        end, weight = line.times[row], line.weights[row]
        while at < len(times) and times[at] < end:
            while late < len(line.entries) and line.entries[late] <= times[at]:
                at_risk, late = at_risk + line.entry_weights[late], late + 1
            if_alive[at], at = level / at_risk if at_risk > 0 else 0.0, at + 1
        while late < len(line.entries) and line.entries[late] < end:
            at_risk, late = at_risk + line.entry_weights[late], late + 1
        if_dead[row] = line.events[row] * level / max(at_risk, weight) if weight else 0.0
        level, at_risk = max(level - if_dead[row] * weight, 0.0), at_risk - weight


class Spells(Bundle):
    """A row is at risk after its entry, and gone at its end."""

    entries: np.ndarray
    ends: np.ndarray
    if_dead: np.ndarray  # the factor on its errors once it is gone
    out: np.ndarray


@kernel
def add_squared_errors(
    survival: np.ndarray, times: np.ndarray, says: np.ndarray, spells: Spells, room: np.ndarray
) -> None:
    """Brier's, by row. ``says`` has a line of weights by time for the living, and for the dead."""
    for start in range(0, len(survival), len(room)):
        block = survival[start : start + len(room)]
        said = room[: len(block)]
        for at in range(len(times)):
            for row in range(len(block)):
                said[row] = block[row, at]
            _add_errors_at(times[at], said, says[0, at], says[1, at], spells, start)


@vectorised
def _add_errors_at(
    time: float, said: np.ndarray, alive: float, dead: float, spells: Spells, start: int
) -> None:
    entries, ends = spells.entries[start:], spells.ends[start:]
    if_dead, out = spells.if_dead[start:], spells.out[start:]
    for row in range(len(said)):
        is_gone, has_entered = ends[row] <= time, entries[row] <= time
        error, as_dead = said[row] - (0.0 if is_gone else 1.0), dead * if_dead[row]
        out[row] += error * error * (as_dead if is_gone else alive if has_entered else 0.0)
