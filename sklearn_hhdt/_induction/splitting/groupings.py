"""The splits of a nominal feature's values into two groups.

A grouping's choice is a bit mask of its first group if the values are few. Otherwise it is the
length of that group, as a prefix of the values in the order of `_order_by_projection`.

Reads a `Tally` and writes its working space; queues cuts, and lists the winning group.
"""

import math

import numpy as np

from ..._compat.jit import helper, inlined, on_demand
from ..._kernels.arithmetic import EPSILON, first_heaviest, sort_keys
from ..._kernels.nodes import GROUPED, NO_BRANCH
from ..scoring.batch import cleared
from ..scoring.machine import Machine
from .cut_queue import CutQueue, enqueue_pair
from .heads import feeds_both
from .split import Split, known_against_missing
from .tally import Tally, add_scaled, line_at, rows_at, weight_at

MAX_VALUES_TRIED_IN_FULL = 10
_MAX_ITERATIONS = 2000


@on_demand
def enqueue_groupings(
    feature: int,
    n_values: int,
    tally: Tally,
    queue: CutQueue,
    machine: Machine | None,
) -> None:
    shape = queue.batch.shape
    in_full = n_values <= MAX_VALUES_TRIED_IN_FULL
    if not in_full:
        _order_by_projection(n_values, shape.n_present, tally)
    left, on_left = cleared(tally.vectors[0], shape.n_present), 0.0
    low, fewest = queue.rules.min_branch - EPSILON, queue.state.min_rows
    n_left, total = 0, 0
    for place in range(n_values):
        total += rows_at(tally, place)
    for choice in range(1, 1 << (n_values - 1) if in_full else n_values):
        place = 0 if in_full else tally.order[choice - 1] & 0xFFFFFFFF
        # Counting up clears the trailing ones of the mask, and sets the next bit.
        while in_full and not choice >> place & 1:
            add_scaled(left, line_at(tally, place, len(left)), -1.0)
            on_left, n_left = on_left - weight_at(tally, place), n_left - rows_at(tally, place)
            place += 1
        add_scaled(left, line_at(tally, place, len(left)), 1.0)
        on_left, n_left = on_left + weight_at(tally, place), n_left + rows_at(tally, place)
        if low <= on_left <= shape.known - low and feeds_both(n_left, total, fewest):
            enqueue_pair(queue, feature, choice, left, machine)


@helper
def _order_by_projection(n_values: int, n_present: int, tally: Tally) -> None:
    """Order values along the leading principal axis of their class shares."""
    mean, known = cleared(tally.vectors[0], n_present), 0.0
    for place in range(n_values):
        known += weight_at(tally, place)
    for place in range(n_values):
        add_scaled(mean, line_at(tally, place, n_present), 1 / known)
    axis = tally.vectors[1, :n_present]
    for label in range(n_present):
        axis[label] = 1 / math.sqrt(label + 1.5)  # irregular, so hardly orthogonal to the answer
    for _ in range(_MAX_ITERATIONS):
        if _refine_axis(axis, mean, n_values, tally) < 1e-13:
            break
    sign = 0.0
    for label in range(n_present):
        if sign == 0 and abs(axis[label]) > 1e-9:
            sign = 1.0 if axis[label] > 0 else -1.0
    for place in range(n_values):
        weight = weight_at(tally, place)
        projection = sign * _dot(line_at(tally, place, n_present), axis) / weight
        tally.order[place] = (np.int64(np.rint(projection * 2.0**29)) << 32) | place
    sort_keys(tally.order[:n_values])


@helper
def _refine_axis(axis: np.ndarray, mean: np.ndarray, n_values: int, tally: Tally) -> float:
    """One step of power iteration with the scatter matrix; return how far the axis moved."""
    image, centre = cleared(tally.vectors[2], len(axis)), _dot(mean, axis)
    for place in range(n_values):
        line = line_at(tally, place, len(axis))
        add_scaled(image, line, _dot(line, axis) / weight_at(tally, place) - centre)
    norm, change = math.sqrt(_dot(image, image)), 0.0
    if norm < 1e-9:
        return 0.0
    for label in range(len(axis)):
        change = max(change, abs(image[label] / norm - axis[label]))
        axis[label] = image[label] / norm
    return change


@inlined
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


@on_demand
def grouped_split(
    feature: int, n_values: int, tally: Tally, queue: CutQueue, listed: np.ndarray
) -> Split:
    """The lighter group is listed, so that values absent from the node join the heavier one."""
    candidate, in_full = queue.candidates[feature], n_values <= MAX_VALUES_TRIED_IN_FULL
    if not in_full:
        _order_by_projection(n_values, queue.batch.shape.n_present, tally)
    sides, branches = cleared(tally.vectors[0], 2), listed  # each is read before it is overwritten
    for index in range(n_values):
        place = index if in_full else tally.order[index] & 0xFFFFFFFF
        branch = 1 - (candidate.choice >> index & 1) if in_full else int(index >= candidate.choice)
        sides[branch] += weight_at(tally, place)
        branches[place] = branch
    lighter, n_listed, missing_branch = 1 - first_heaviest(sides), 0, NO_BRANCH
    for place in range(n_values):
        value = tally.values[place] >> 32
        if value == candidate.n_values:
            missing_branch = branches[place]
        elif branches[place] == lighter:
            listed[n_listed] = value
            n_listed += 1
    merit = queue.state.merit
    if not n_listed:
        return known_against_missing(merit, feature)
    return Split(merit, GROUPED, feature, np.nan, 0.0, 2, 0, n_listed, lighter, missing_branch)
