"""The one place that gives a node its class probabilities, or its amount.

Reads the statistics of an `Arena`; writes its model's probabilities, and Range records.
"""

import numpy as np

from ..._compat.jit import helper, inlined, on_demand
from ..._kernels.decisions import level_ties
from ..._kernels.records import Record, f8
from ..growing.arena import Arena
from ..growing.monotone import direction_of, part_children
from .space import Finisher


class Range(Record):
    """What monotone constraints leave for the amount, or the second class's probability."""

    lowest: f8
    highest: f8


@helper
def write_answers(order: np.ndarray, arena: Arena, smoothing: float, finisher: Finisher) -> None:
    """Shares or means, then smoothed from the root down, then clipped to the constraints."""
    probabilities = arena.model.probabilities
    for index in order:
        for label in range(probabilities.shape[1]):
            probabilities[index, label] = _own_answer(arena, index, label)
    if smoothing or finisher.rules.is_constrained:
        _shrink_and_clip(order, arena, smoothing, finisher)
    for index in order:
        level_ties(probabilities[index])


@inlined
def _own_answer(arena: Arena, index: int, label: int) -> float:
    summary = arena.summaries[index]
    if arena.model.probabilities.shape[1] == 1:
        return summary.level
    return arena.stats[summary.line, label] / arena.model.nodes[index].weight


@on_demand
def _shrink_and_clip(order: np.ndarray, arena: Arena, smoothing: float, finisher: Finisher) -> None:
    finisher.ranges[order[0]].lowest, finisher.ranges[order[0]].highest = -np.inf, np.inf
    for index in order:
        if smoothing:
            _shrink_children(index, arena, smoothing)
        if finisher.rules.is_constrained:
            _clip_children(index, arena, finisher.ranges, finisher.features)


@inlined
def _shrink_children(index: int, arena: Arena, smoothing: float) -> None:
    """Hierarchical shrinkage (Agarwal and others, 2022) of the step to each child's shares."""
    node, probabilities = arena.model.nodes[index], arena.model.probabilities
    damping, least = 1 + smoothing / node.weight, -1.0 if probabilities.shape[1] == 1 else 0.0
    for child in range(node.first_child, node.first_child + node.n_children):
        for label in range(probabilities.shape[1]):
            step = probabilities[child, label] - _own_answer(arena, index, label)
            shrunk = probabilities[index, label] + step / damping
            probabilities[child, label] = min(max(shrunk, least), 1.0)


@inlined
def _clip_children(index: int, arena: Arena, ranges: np.ndarray, features: np.ndarray) -> None:
    node, probabilities = arena.model.nodes[index], arena.model.probabilities
    first, last = node.first_child, probabilities.shape[1] - 1
    for child in range(first, first + node.n_children):
        ranges[child] = ranges[index]
    direction = direction_of(node, features)
    if direction:
        middle = (probabilities[first, last] + probabilities[first + node.n_children - 1, last]) / 2
        part_children(
            node, arena.model.nodes, ranges, probabilities[index, last], middle, direction
        )
    for child in range(first, first + node.n_children):
        share = min(max(probabilities[child, last], ranges[child].lowest), ranges[child].highest)
        probabilities[child, 0] = 1 - share
        probabilities[child, last] = share
