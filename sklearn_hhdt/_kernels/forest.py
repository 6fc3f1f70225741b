"""The trees of the default teacher: rough ones, on ranks in bins, that nobody reads.

They know no gaps, categories or constraints, and a card can use them without compiling the engine.
`grow` writes only to its `Plot`.
"""

import numpy as np

from .._compat.bundle import Bundle
from .._compat.jit import inlined, kernel
from .chance import uniform
from .records import Record, as_index, f8, i4, i8

# A tree joins four ranks in a bin, from a start of its own. The bins in use are the bits of a word.
N_BINS, N_RANKS = 62, 245
_BIN_OF_BIT = np.zeros(67, np.uint8)  # the powers of two all differ, modulo 67
_BIN_OF_BIT[[2**bin % 67 for bin in range(N_BINS)]] = range(N_BINS)
ROWS, WEIGHT, SUMS = range(3)  # the columns of a histogram; there is a sum for each answer


class Habit(Record):
    """How the trees grow."""

    random: i8
    n_drawn: i8  # rows, with replacement; or 0 for each row once
    n_tried: i8  # columns at a node
    cuts_at_random: i8
    min_rows: i8
    max_depth: i8
    ridge: f8
    shift: i8  # of this tree's bins


class Fork(Record):
    threshold: f8
    column: i4
    left: i4  # the right child follows it; 0 at a leaf


class Span(Record):
    start: i4
    stop: i4
    depth: i4


class Plot(Bundle):
    """Each row adds its value, times its weight, to the sum that its label names."""

    cells: np.ndarray  # (n_columns, n_rows)
    ranks: np.ndarray  # likewise
    labels: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    drawn: np.ndarray  # by row: its weight in this tree
    rows: np.ndarray
    spare_rows: np.ndarray
    columns: np.ndarray  # in any order
    histogram: np.ndarray  # empty between scans
    sums: np.ndarray  # the left side of a cut, and the whole
    spans: np.ndarray
    forks: np.ndarray
    answers: np.ndarray
    habit: Habit


@kernel
def grow(plot: Plot) -> int:
    """Grow one tree, and return the number of its nodes."""
    habit, spans, n_nodes, node = plot.habit, plot.spans, 1, 0
    habit.shift = int(4 * uniform(habit))
    spans[0].start, spans[0].stop, spans[0].depth = 0, _draw_rows(plot), 0
    while node < n_nodes:
        span, fork = spans[node], plot.forks[node]
        rows, fork.left = plot.rows[span.start : span.stop], 0
        is_mixed = _answer(rows, plot, plot.answers[node])
        if is_mixed and len(rows) >= 2 * habit.min_rows and span.depth < habit.max_depth:
            last_bin = _choose_cut(rows, plot, fork)
            if last_bin >= 0:
                left, right = spans[n_nodes], spans[n_nodes + 1]
                left.stop = right.start = span.start + _part(rows, last_bin, plot, fork)
                left.start, right.stop = span.start, span.stop
                left.depth = right.depth = span.depth + 1
                fork.left, n_nodes = n_nodes, n_nodes + 2
        node += 1
    return n_nodes


@inlined
def _draw_rows(plot: Plot) -> int:
    drawn, n_rows = plot.drawn, 0
    for row in range(len(drawn)):
        drawn[row] = plot.habit.n_drawn == 0
    for _ in range(plot.habit.n_drawn):
        drawn[int(uniform(plot.habit) * len(drawn))] += 1
    for row in range(len(drawn)):
        drawn[row] *= plot.weights[row]
        plot.rows[n_rows] = row
        n_rows += drawn[row] > 0
    return n_rows


@inlined
def _answer(rows: np.ndarray, plot: Plot, answer: np.ndarray) -> bool:
    """Add up a node's rows, and say whether they differ."""
    whole, weight, is_mixed = plot.sums[1], 0.0, False
    for place in range(len(whole)):
        whole[place] = 0.0
    for row in rows:
        label, value = plot.labels[row], plot.values[row]
        whole[np.uint32(SUMS + label)] += plot.drawn[row] * value
        weight += plot.drawn[row]
        is_mixed |= (label != plot.labels[rows[0]]) | (value != plot.values[rows[0]])
    whole[ROWS], whole[WEIGHT] = len(rows), weight
    for label in range(len(answer)):
        answer[label] = whole[SUMS + label] / (weight + plot.habit.ridge)
    return is_mixed


@inlined
def _choose_cut(rows: np.ndarray, plot: Plot, fork: Fork) -> int:
    """Set the fork's column, and return the last bin that goes left; or -1."""
    habit, columns, best, last_bin, varies = plot.habit, plot.columns, -1.0, -1, False
    for turn in range(len(columns)):
        if turn >= habit.n_tried and varies:
            break
        other = np.uint32(turn + uniform(habit) * (len(columns) - turn))
        columns[turn], columns[other] = columns[other], columns[turn]
        used = _fill(rows, plot.ranks[columns[turn]], plot)
        varies |= used & (used - 1) != 0
        merit, bin = _scan(used, plot)
        if merit > best:
            best, last_bin, fork.column = merit, bin, columns[turn]
    return last_bin


@inlined
def _fill(rows: np.ndarray, ranks: np.ndarray, plot: Plot) -> int:
    histogram, drawn, labels, values = plot.histogram, plot.drawn, plot.labels, plot.values
    used, shift = 0, plot.habit.shift
    for row in rows:
        bin = (as_index(ranks[row]) + shift) >> 2
        line, weight = histogram[np.uint32(bin)], drawn[row]
        line[ROWS] += 1.0
        line[WEIGHT] += weight
        line[np.uint32(SUMS + labels[row])] += weight * values[row]
        used |= 1 << bin
    return used


@inlined
def _scan(used: int, plot: Plot) -> tuple[float, int]:
    """The merit and the last bin of the best cut, or of the first one past a random row."""
    habit, left, whole, best, last_bin = plot.habit, plot.sums[0], plot.sums[1], -1.0, -1
    floor = habit.min_rows
    wanted = floor + int(uniform(habit) * (whole[ROWS] - 2 * floor + 1))
    for place in range(len(left)):
        left[place] = 0.0
    is_open = True
    while used:
        bit = used & -used
        used, bin = used ^ bit, _BIN_OF_BIT[np.uint64(bit) % np.uint64(67)]
        line = plot.histogram[bin]
        for place in range(len(left)):
            left[place], line[place] = left[place] + line[place], 0.0
        if is_open and floor <= left[ROWS] <= whole[ROWS] - floor:
            merit = _merit(left, whole, habit.ridge)
            if merit > best or habit.cuts_at_random:
                best, last_bin = merit, as_index(bin)
            is_open = not habit.cuts_at_random or left[ROWS] < wanted
    return best, last_bin


@inlined
def _merit(left: np.ndarray, whole: np.ndarray, ridge: float) -> float:
    """The squares that the two sides explain."""
    on_left = on_right = 0.0
    for place in range(SUMS, len(left)):
        on_left, on_right = on_left + left[place] ** 2, on_right + (whole[place] - left[place]) ** 2
    left_weight, right_weight = left[WEIGHT] + ridge, whole[WEIGHT] - left[WEIGHT] + ridge
    return (on_left * right_weight + on_right * left_weight) / (left_weight * right_weight + 1e-300)


@inlined
def _part(rows: np.ndarray, last_bin: int, plot: Plot, fork: Fork) -> int:
    """Put the left side first and return its length. The threshold falls anywhere between them."""
    ranks, cells, spare = plot.ranks[fork.column], plot.cells[fork.column], plot.spare_rows
    n_left, n_right, highest, lowest = 0, 0, -np.inf, np.inf
    for row in rows:
        is_left = (as_index(ranks[row]) + plot.habit.shift) >> 2 <= last_bin
        rows[np.uint32(n_left)] = spare[np.uint32(n_right)] = row
        n_left, n_right = n_left + is_left, n_right + (not is_left)
    for place in range(n_left):
        highest = max(highest, float(cells[rows[place]]))
    for place in range(n_right):
        rows[n_left + place], lowest = spare[place], min(lowest, float(cells[spare[place]]))
    fork.threshold = highest + uniform(plot.habit) * (lowest - highest)
    return n_left


@kernel
def add_answers(
    Z: np.ndarray, forks: np.ndarray, answers: np.ndarray, room: np.ndarray, totals: np.ndarray
) -> None:
    """All rows take a step in turn, which spares the processor from guessing their way."""
    nodes, moving, n_moving = room[0], room[1], len(Z) if forks[0].left else 0
    for row in range(len(Z)):
        nodes[row], moving[row] = 0, row
    while n_moving:
        rows, n_moving = moving[:n_moving], 0
        for row in rows:
            fork = forks[nodes[row]]
            node = np.uint32(fork.left + (Z[row, np.uint32(fork.column)] > fork.threshold))
            nodes[row], moving[np.uint32(n_moving)] = node, row
            n_moving += forks[node].left != 0
    for row in range(len(Z)):
        for label in range(totals.shape[1]):
            totals[row, label] += answers[nodes[row], label]
