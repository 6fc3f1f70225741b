"""The splits of a nominal feature: a branch for each value, two groups, or one against the rest.

The position of a grouping is a bit mask of its first group if the values are few. Otherwise it
is the length of that group, as a prefix of the values in the order of `_order_by_projection`.
The position of one value against the rest is that value.
"""

import math

import numpy as np

from .arithmetic import EPSILON, first_heaviest, snap, sort_keys, xlog2x
from .bundle import Bundle
from .contest import Contest, enter, enter_pair, settle, start_tables
from .design import BY_GROUPS, ONE_VS_REST, SCORE_CLASS_FILLED, SCORE_FILLED, Extras
from .entries import row_of
from .jit import helper, inlined, view
from .machine import Machine
from .records import Record
from .sorted_rows import NodeRows
from .tables import MAX_TABLES, cleared

MAX_VALUES_TRIED_IN_FULL = 10
MAX_DENSE_CELLS = 256
_MAX_ITERATIONS = 2000


class Tally(Bundle):
    """Class weights for the values that occur in a node. Its cost ignores the other values."""

    line_of: np.ndarray  # by value; -1 between uses
    values: np.ndarray  # value (high half) and line (low half), ascending
    counts: np.ndarray  # (lines, n_classes)
    weights: np.ndarray  # by line
    order: np.ndarray  # sort key (high half) and place in `values` (low half)
    dense: np.ndarray  # working space of `_count_densely`
    vectors: np.ndarray  # (3, n_classes) working space


@view
def _line(tally: Tally, place: int, n_present: int) -> np.ndarray:
    return tally.counts[row_of(tally.values[place]), :n_present]


@helper
def count_values(
    codes: np.ndarray,
    n_values: int,
    y: np.ndarray,
    node: NodeRows,
    n_present: int,
    tally: Tally,
) -> int:
    """Fill the tally, and return the number of values. Missing ones go to its last line."""
    n_cells = (n_values + 1) * len(node.labels.local)
    if n_cells <= min(MAX_DENSE_CELLS, len(node.rows) // 4):
        n_lines = _count_densely(codes, n_values, y, node, tally)
    else:
        n_lines = _count_sparsely(codes, y, node, n_present, tally)
    missing = cleared(tally.counts[len(tally.counts) - 1], n_present)
    if tally.line_of[n_values] >= 0:
        _add(missing, tally.counts[tally.line_of[n_values]], 1.0)

    n_kept = 0
    for line in range(n_lines):
        value = tally.values[line] >> 32
        tally.line_of[value], tally.weights[line] = -1, 0.0
        for label in range(n_present):
            tally.counts[line, label] = snap(tally.counts[line, label])
            tally.weights[line] += tally.counts[line, label]
        if value < n_values and tally.weights[line] > 0:
            tally.values[n_kept] = tally.values[line]
            n_kept += 1
    sort_keys(tally.values[:n_kept])
    return n_kept


@inlined
def _count_sparsely(
    codes: np.ndarray, y: np.ndarray, node: NodeRows, n_present: int, tally: Tally
) -> int:
    n_lines = 0
    for position in range(len(node.rows)):
        row = node.rows[position]
        line = tally.line_of[codes[row]]
        if line < 0:
            line = tally.line_of[codes[row]] = n_lines
            tally.values[line] = (np.int64(codes[row]) << 32) | line
            cleared(tally.counts[line], n_present)
            n_lines += 1
        label = np.uint32(node.labels.local[y[row]])
        tally.counts[np.uint32(line), label] += node.weights[position]
    return n_lines


@inlined
def _count_densely(
    codes: np.ndarray, n_values: int, y: np.ndarray, node: NodeRows, tally: Tally
) -> int:
    """Rows take turns among four copies of each cell, so that none waits for the last one's sum."""
    local, dense = node.labels.local, tally.dense
    cleared(dense, 4 * (n_values + 1) * len(local))
    for position in range(len(node.rows)):
        row = node.rows[position]
        cell = np.int64(codes[row]) * len(local) + y[row]
        dense[np.uint64(4 * cell + (position & 3))] += node.weights[position]
    for value in range(n_values + 1):
        tally.line_of[value], tally.values[value] = value, (value << 32) | value
        for label in range(len(local)):
            if local[label] >= 0:
                at = 4 * (value * len(local) + label)
                total = dense[at] + dense[at + 1] + dense[at + 2] + dense[at + 3]
                tally.counts[value, local[label]] = total
    return n_values + 1


@helper
def fill_in(extras: Extras, strategy: int, n_values: int, n_present: int, tally: Tally) -> None:
    """Add the missing rows to the modal value, if the strategy says so."""
    if extras is None:
        return
    if not n_values or not SCORE_FILLED <= strategy <= SCORE_CLASS_FILLED:
        return
    missing = tally.counts[len(tally.counts) - 1, :n_present]
    by_class = strategy == SCORE_CLASS_FILLED
    mode = _heaviest_line(tally.weights, tally.values[:n_values])
    for label in range(len(missing)):
        line = _heaviest_line(tally.counts[:, label], tally.values[:n_values]) if by_class else mode
        line = line if tally.counts[line, label] > 0 else mode
        tally.counts[line, label] += snap(missing[label])
        tally.weights[line] += snap(missing[label])


@helper
def _heaviest_line(weights: np.ndarray, values: np.ndarray) -> np.uint32:
    best = row_of(values[0])
    for value in values:
        if weights[row_of(value)] > weights[best] + EPSILON:
            best = row_of(value)
    return best


@helper
def enter_nominal(
    feature: int,
    n_declared: int,
    n_values: int,
    tally: Tally,
    contest: Contest,
    machine: Machine | None,
) -> None:
    """Enter and judge the splits of the feature in the tally."""
    tables, rules = contest.tables, contest.rules
    settle(contest, machine)
    totals = cleared(tables.totals, tables.shape.n_present)
    for place in range(n_values):
        _add(totals, _line(tally, place, len(totals)), 1.0)
    if rules.binary_splits == ONE_VS_REST:
        _add(totals, tally.counts[len(tally.counts) - 1], 1.0)
    start_tables(tables, contest.standing, rules, 2 if rules.binary_splits else n_declared)
    contest.candidates[feature].bar = -np.inf
    if rules.binary_splits == ONE_VS_REST:
        _enter_singles(contest.extras, feature, n_values, tally, contest, machine)
    elif rules.binary_splits == BY_GROUPS:
        _enter_groupings(contest.extras, feature, n_values, tally, contest, machine)
    else:
        _enter_multiway(feature, n_values, tally, contest)
    settle(contest, machine)


@inlined
def _add(target: np.ndarray, source: np.ndarray, factor: float) -> None:
    for index in range(len(target)):
        target[index] += factor * source[index]


@inlined
def _enter_multiway(feature: int, n_values: int, tally: Tally, contest: Contest) -> None:
    tables, n_present = contest.tables, contest.tables.shape.n_present
    n_large, side_sum = 0, 0.0
    for place in range(n_values):
        weight = tables.sides[place] = tally.weights[row_of(tally.values[place])]
        n_large += weight > contest.rules.min_branch - EPSILON
        side_sum += xlog2x(weight)
        line = _line(tally, place, n_present)
        for label in range(n_present):
            tables.cells[place * n_present + label] = line[label]
    if n_large >= 2:
        tables.shape.n_branches, tables.shape.stride = n_values, 1
        contest.candidates[feature].side_sum = side_sum
        enter(contest, feature, 0)


@helper
def _enter_singles(
    extras: Extras,
    feature: int,
    n_values: int,
    tally: Tally,
    contest: Contest,
    machine: Machine | None,
) -> None:
    if extras is None:
        return
    shape, low = contest.tables.shape, contest.rules.min_branch - EPSILON
    for place in range(n_values):
        weight = tally.weights[row_of(tally.values[place])]
        # Of just two values the lighter is named, so that absent ones join the heavier.
        other = tally.weights[row_of(tally.values[n_values - 1 - place])]
        if n_values == 2 and weight + other > shape.known - EPSILON and weight > other + EPSILON:
            continue
        if low <= weight <= shape.known - low:
            if shape.n_tables == MAX_TABLES:
                settle(contest, machine)
            left = _line(tally, place, shape.n_present)
            enter_pair(contest, feature, tally.values[place] >> 32, left)


@helper
def _enter_groupings(
    extras: Extras,
    feature: int,
    n_values: int,
    tally: Tally,
    contest: Contest,
    machine: Machine | None,
) -> None:
    if extras is None:
        return
    shape = contest.tables.shape
    in_full = n_values <= MAX_VALUES_TRIED_IN_FULL
    if not in_full:
        _order_by_projection(n_values, shape.n_present, tally)
    left, on_left = cleared(tally.vectors[0], shape.n_present), 0.0
    low = contest.rules.min_branch - EPSILON
    for position in range(1, 1 << (n_values - 1) if in_full else n_values):
        place = 0 if in_full else tally.order[position - 1] & 0xFFFFFFFF
        # Counting up clears the trailing ones of the mask, and sets the next bit.
        while in_full and not position >> place & 1:
            _add(left, _line(tally, place, len(left)), -1.0)
            on_left -= tally.weights[row_of(tally.values[place])]
            place += 1
        _add(left, _line(tally, place, len(left)), 1.0)
        on_left += tally.weights[row_of(tally.values[place])]
        if low <= on_left <= shape.known - low:
            if shape.n_tables == MAX_TABLES:
                settle(contest, machine)
            enter_pair(contest, feature, position, left)


@helper
def _order_by_projection(n_values: int, n_present: int, tally: Tally) -> None:
    """Order values along the leading principal axis of their class shares."""
    mean, known = cleared(tally.vectors[0], n_present), 0.0
    for place in range(n_values):
        known += tally.weights[row_of(tally.values[place])]
    for place in range(n_values):
        _add(mean, _line(tally, place, n_present), 1 / known)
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
        weight = tally.weights[row_of(tally.values[place])]
        projection = sign * _dot(_line(tally, place, n_present), axis) / weight
        tally.order[place] = (np.int64(np.rint(projection * 2.0**29)) << 32) | place
    sort_keys(tally.order[:n_values])


@helper
def _refine_axis(axis: np.ndarray, mean: np.ndarray, n_values: int, tally: Tally) -> float:
    """One step of power iteration with the scatter matrix; return how far the axis moved."""
    image, centre = cleared(tally.vectors[2], len(axis)), _dot(mean, axis)
    for place in range(n_values):
        line = _line(tally, place, len(axis))
        _add(image, line, _dot(line, axis) / tally.weights[row_of(tally.values[place])] - centre)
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


@helper
def list_lighter_group(
    extras: Extras,
    position: int,
    n_values: int,
    n_present: int,
    tally: Tally,
    node: Record,
    out: np.ndarray,
) -> None:
    """Write the lighter group to ``out``, so that absent values join the heavier one."""
    if extras is None:
        return
    in_full = n_values <= MAX_VALUES_TRIED_IN_FULL
    if not in_full:
        _order_by_projection(n_values, n_present, tally)
    sides = cleared(tally.vectors[0], 2)
    for index in range(n_values):
        place = index if in_full else tally.order[index] & 0xFFFFFFFF
        branch = 1 - (position >> index & 1) if in_full else int(index >= position)
        sides[branch] += tally.weights[row_of(tally.values[place])]
        out[place] = branch
    node.listed_branch, node.group_size = 1 - first_heaviest(sides), 0
    for place in range(n_values):
        if out[place] == node.listed_branch:
            out[node.group_size] = tally.values[place] >> 32
            node.group_size += 1
