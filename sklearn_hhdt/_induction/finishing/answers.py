"""The one place that gives a node its class probabilities.

Reads the class weights of an `Arena`; writes its model's probabilities, and Range records.
"""

import numpy as np

from ..._compat.jit import helper, inlined
from ..._kernels.decisions import level_ties
from ..._kernels.records import Record, f8
from ..builds import AMOUNTS, CLASSES, only_in
from ..growing.arena import Arena
from ..growing.monotone import direction_of, part_range
from .space import Finisher


class Range(Record):
    """What monotone constraints leave for the probability of the second class."""

    lowest: f8
    highest: f8


@helper
def write_answers(order: np.ndarray, arena: Arena, smoothing: float, finisher: Finisher) -> None:
    """Class shares, then smoothed from the root down, then clipped to the constraints."""
    nodes, probabilities = arena.model.nodes, arena.model.probabilities
    for index in order:
        counts, weight = arena.stats[arena.summaries[index].line], nodes[index].weight
        for label in range(len(counts)):
            probabilities[index, label] = counts[label] / weight
    _shrink_and_clip(order, arena, smoothing, finisher)
    for index in order:
        level_ties(probabilities[index])


@only_in(CLASSES, AMOUNTS)
def _shrink_and_clip(order: np.ndarray, arena: Arena, smoothing: float, finisher: Finisher) -> None:
    finisher.ranges[order[0]].lowest, finisher.ranges[order[0]].highest = 0.0, 1.0
    for index in order:
        if smoothing:
            _shrink_children(index, arena, smoothing)
        if finisher.rules.is_constrained:
            _clip_children(index, arena, finisher.ranges, finisher.features)


@inlined
def _shrink_children(index: int, arena: Arena, smoothing: float) -> None:
    """Hierarchical shrinkage (Agarwal and others, 2022) of the step to each child's shares."""
    node, probabilities = arena.model.nodes[index], arena.model.probabilities
    counts, damping = arena.stats[arena.summaries[index].line], 1 + smoothing / node.weight
    for child in range(node.first_child, node.first_child + node.n_children):
        for label in range(len(counts)):
            step = probabilities[child, label] - counts[label] / node.weight
            shrunk = probabilities[index, label] + step / damping
            probabilities[child, label] = min(max(shrunk, 0.0), 1.0)


@inlined
def _clip_children(index: int, arena: Arena, ranges: np.ndarray, features: np.ndarray) -> None:
    node, probabilities = arena.model.nodes[index], arena.model.probabilities
    first = node.first_child
    for child in range(first, first + node.n_children):
        ranges[child] = ranges[index]
    direction = direction_of(node, features)
    if direction:
        middle = (probabilities[first, 1] + probabilities[first + 1, 1]) / 2
        part_range(ranges[first], ranges[first + 1], middle, direction)
    for child in range(first, first + node.n_children):
        share = min(max(probabilities[child, 1], ranges[child].lowest), ranges[child].highest)
        probabilities[child, 0], probabilities[child, 1] = 1 - share, share
