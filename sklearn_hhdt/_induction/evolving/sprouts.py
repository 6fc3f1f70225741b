"""The nodes of an offspring: parting their rows, and growing them greedily.

Reads the `Grid`; writes a `Nursery`.
"""

import numpy as np

from ..._compat.jit import helper, inlined
from ..._kernels.arithmetic import EPSILON, TIE, snap
from ..._kernels.records import as_index
from ..finishing.losses import loss_of_stats
from ..growing.monotone import part_range
from ..plan import SQUARED_LOSS
from ..scoring.batch import cleared
from .cuts import find_test, is_sound
from .state import ABSENT_BIN, GROUPS, NONE, RESTART, Gene, Grid, Nursery, copy_cut, goes_left

PARTED = -1
_RESTART_SHARE = 0.5


@helper
def start_sprout(
    index: int, start: int, stop: int, depth: int, grid: Grid, nursery: Nursery
) -> None:
    """Make a leaf of some rows, whose statistics are in place."""
    sprout, rules, progress = nursery.sprouts[index], nursery.rules, nursery.progress
    stats = nursery.stats[index, : nursery.stats.shape[1] - 1]
    sprout.start, sprout.stop, sprout.depth = start, stop, depth
    sprout.source, sprout.first_child, sprout.gain = NONE, NONE, np.nan
    costs, build = grid.costs, nursery.build
    sprout.fitness = loss_of_stats(stats, rules.grown_for, costs, rules.power, build)
    sprout.fitness += progress.impurity_weight * loss_of_stats(
        stats, SQUARED_LOSS, costs, 0.0, build
    )
    weight = most = 0.0
    for stat in stats:
        weight, most = weight + stat, max(most, stat)
    is_stopped = depth >= progress.max_depth or weight < progress.min_weight
    if is_stopped or most > min(progress.max_accuracy, 1.0) * weight - EPSILON:
        sprout.gain = -1.0  # not even a gene splits it


@helper
def add_up(index: int, start: int, stop: int, grid: Grid, nursery: Nursery) -> None:
    """Set a sprout's statistics and key."""
    stats, key = cleared(nursery.stats[index], nursery.stats.shape[1]), 0
    for row in nursery.rows[start:stop]:
        key ^= grid.keys[row]
        for entry in range(grid.starts[row], grid.starts[row + 1]):
            stats[np.uint32(grid.entry_stats[entry])] += grid.entry_weights[entry]
    nursery.sprouts[index].key = key


@inlined
def _part_rows(rows: np.ndarray, gene: Gene, grid: Grid, spare: np.ndarray) -> int:
    """Put the left side first, and return its length. Absent categories join the larger side."""
    kind, n_left, n_right, seen = grid.columns[gene.column].kind, 0, 0, 0
    for position in range(len(rows)):
        row = rows[position]
        bin = as_index(grid.bins[row, np.uint32(gene.column)])
        is_left = goes_left(gene, kind, bin)
        rows[np.uint32(n_left)] = spare[np.uint32(n_right)] = row
        n_left = n_left + is_left
        n_right = n_right + (not is_left)
        seen = seen | 1 << min(bin, ABSENT_BIN)
    for position in range(n_right):
        rows[n_left + position] = spare[position]
    if kind == GROUPS:
        gene.mask = gene.mask & seen | (~seen if n_left > n_right else 0)
    return n_left


@helper
def split(index: int, grid: Grid, nursery: Nursery) -> int:
    """Give a sprout the children of its test, and return PARTED; or else its larger side."""
    parent, gene, first = nursery.sprouts[index], nursery.tests[index], nursery.progress.n_sprouts
    start, stop, stats = as_index(parent.start), as_index(parent.stop), nursery.stats
    middle = start + _part_rows(nursery.rows[start:stop], gene, grid, nursery.spare_rows)
    larger = int(stop - middle > middle - start)
    counted, derived = first + 1 - larger, first + larger
    add_up(counted, start if larger else middle, middle if larger else stop, grid, nursery)
    nursery.sprouts[derived].key = parent.key ^ nursery.sprouts[counted].key
    for stat in range(stats.shape[1]):
        stats[derived, stat] = snap(stats[index, stat] - stats[counted, stat])
    column = grid.columns[gene.column]
    direction = column.direction * (gene.cut < column.n_bins - 1)
    if not (
        is_sound(stats[first], stats[index], direction, nursery)
        and _share_range(index, direction, nursery)
    ):
        return larger
    start_sprout(first, start, middle, parent.depth + 1, grid, nursery)
    start_sprout(first + 1, middle, stop, parent.depth + 1, grid, nursery)
    parent.first_child, nursery.progress.n_sprouts = first, first + 2
    return PARTED


@inlined
def _share_range(index: int, direction: int, nursery: Nursery) -> bool:
    """As greedy growth does under monotone constraints; False if a child is out of range."""
    parent, first, middle = nursery.sprouts[index], nursery.progress.n_sprouts, 0.0
    for child in range(first, first + 2 * nursery.rules.is_constrained):
        share = nursery.stats[child, 1] / (nursery.stats[child, 0] + nursery.stats[child, 1])
        if not parent.lowest - TIE <= share <= parent.highest + TIE:
            return False
        nursery.sprouts[child].lowest = parent.lowest
        nursery.sprouts[child].highest = parent.highest
        middle += share / 2
    if direction:
        part_range(nursery.sprouts[first], nursery.sprouts[first + 1], middle, direction)
    return True


@helper
def grow_best_first(n_leaves: int, grid: Grid, nursery: Nursery) -> None:
    while nursery.progress.n_sprouts < 2 * n_leaves - 1:
        best, most = NONE, 0.0
        for index in range(nursery.progress.n_sprouts):
            sprout = nursery.sprouts[index]
            if sprout.first_child == NONE and np.isnan(sprout.gain):
                _recall_or_find(index, grid, nursery)
            if sprout.first_child == NONE and sprout.gain > most:
                best, most = index, sprout.gain
        if best == NONE:
            return
        if split(best, grid, nursery) != PARTED:
            nursery.sprouts[best].gain = 0.0


@inlined
def _recall_or_find(index: int, grid: Grid, nursery: Nursery) -> None:
    sprout, test = nursery.sprouts[index], nursery.tests[index]
    if nursery.progress.operator == RESTART:
        sprout.gain = find_test(index, _RESTART_SHARE, grid, nursery, test)
        return
    key = sprout.key ^ nursery.progress.columns_key
    memo = nursery.memos[key % len(nursery.memos)]
    if memo.key != key:
        memo.key, memo.gain = key, find_test(index, 1.0, grid, nursery, test)
        copy_cut(test, memo)
    copy_cut(memo, test)
    sprout.gain = memo.gain
