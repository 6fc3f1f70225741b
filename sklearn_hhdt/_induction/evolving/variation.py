"""The operators, which make a draft from a parent.

Rotating and grafting only move genes. A rival test and a refit need a node's rows, so they mark its
gene, and act when the offspring develops.

Reads the `Grid` and the `Archive`; writes a `Nursery`.
"""

import math

import numpy as np

from ..._compat.jit import helper, inlined, on_demand
from ..._kernels.chance import uniform
from ..._kernels.decisions import decide
from ..._kernels.records import as_index
from ..column_choice import BUDGET_SLACK
from ..plan import ERROR_LOSS, LOG_LOSS
from ..scoring.batch import cleared
from .cuts import add_to_histogram, find_test, scan_histogram, start_histogram
from .state import (
    GRAFT,
    MAX_LEAVES,
    MAX_NODES,
    NONE,
    ORDERED,
    REFIT,
    RESTART,
    RIVAL,
    ROTATION,
    TREES_PER_SIZE,
    Archive,
    Gene,
    Grid,
    Nursery,
    Progress,
    copy_cut,
    goes_left,
)

_DROP_COLUMN = 0.4
_RIVAL_SHARE, _JITTER = 0.3, 0.15  # of the columns; of a column's bins
_LEAST_PROBABILITY = 1e-3


@helper
def draw_slot(archive: Archive, progress: Progress) -> int:
    """A tree of a log-uniform size, or the next smaller one."""
    n_leaves = int(2 * ((MAX_LEAVES + 1) / 2) ** uniform(progress))
    slot = (n_leaves - 1) * TREES_PER_SIZE + int(uniform(progress) * TREES_PER_SIZE)
    while slot and archive.fitness[slot] == np.inf:
        slot -= 1
    return slot


@helper
def _draw_node(genes: np.ndarray, slot: int, progress: Progress) -> int:
    """An inner node, if there is one, by the root of its rows."""
    chosen, total = 0, 0.0
    for index in range(2 * (slot // TREES_PER_SIZE) + 1):
        weight = math.sqrt(genes[index].n_rows) * (genes[index].column != NONE)
        total += weight
        chosen = index if uniform(progress) * total < weight else chosen
    return chosen


@helper
def make_draft(archive: Archive, nursery: Nursery) -> None:
    progress, draft, chance = nursery.progress, nursery.draft, uniform(nursery.progress)
    progress.parent, progress.operator, progress.marked = draw_slot(archive, progress), 0, NONE
    while chance >= nursery.rates[progress.operator]:
        progress.operator += 1
    for index in range(MAX_NODES):
        draft[index] = archive.genes[progress.parent, index]
    node = _draw_node(draft, progress.parent, progress)
    if progress.operator == RESTART:
        draft[0].column = draft[0].left = draft[0].right = NONE
        progress.marked = 0
    elif progress.operator == GRAFT:
        donor = draw_slot(archive, progress)
        for index in range(MAX_NODES):
            gene = draft[MAX_NODES + index]
            draft[MAX_NODES + index] = archive.genes[donor, index]
            gene.left, gene.right = gene.left + MAX_NODES, gene.right + MAX_NODES
        draft[node] = draft[MAX_NODES + _draw_node(archive.genes[donor], donor, progress)]
    elif not (progress.operator == ROTATION and _rotate(draft, node, uniform(progress) < 0.5)):
        progress.marked = node
        if draft[node].column == NONE or progress.operator != REFIT:
            progress.operator = RIVAL


@inlined
def _rotate(draft: np.ndarray, node: int, prefers_left: bool) -> bool:
    """Lift a child's test above the node's, which is then asked on both its sides."""
    top = draft[node]
    if top.column == NONE:
        return False
    is_left = draft[top.right].column == NONE or (prefers_left and draft[top.left].column != NONE)
    child = draft[top.left if is_left else top.right]
    if child.column == NONE:
        return False
    for side in range(2):
        below, copy = child.right if side else child.left, draft[MAX_NODES + side]
        draft[MAX_NODES + side] = top
        copy.left, copy.right = (below, top.right) if is_left else (top.left, below)
    copy_cut(child, top)
    top.left, top.right = MAX_NODES, MAX_NODES + 1
    return True


@helper
def allow_columns(is_first: bool, grid: Grid, archive: Archive, nursery: Nursery) -> None:
    is_free = nursery.rules.column_budget == np.inf
    nursery.progress.columns_key = nursery.progress.salt
    for index in range(len(grid.columns)):
        nursery.is_allowed[index] = is_free and grid.columns[index].n_bins > 0
    if not is_free:
        _buy_columns(is_first, grid, archive, nursery)


@on_demand
def _buy_columns(is_first: bool, grid: Grid, archive: Archive, nursery: Nursery) -> None:
    """The parent's columns, perhaps but one, and others while the money lasts."""
    progress, allowed, n_columns = nursery.progress, nursery.is_allowed, len(grid.columns)
    left, genes = nursery.rules.column_budget * BUDGET_SLACK, archive.genes[progress.parent]
    dropped = genes[_draw_node(genes, progress.parent, progress)].column
    is_dropping = dropped != NONE and uniform(progress) < _DROP_COLUMN
    term = int(uniform(progress) * grid.needs.shape[1]) if is_dropping else 0
    dropped = grid.needs[dropped, term] if is_dropping else NONE
    n_genes = 2 * (progress.parent // TREES_PER_SIZE) + 1
    for step in range(n_genes + n_columns):
        index = genes[step].column if step < n_genes else step - n_genes
        if step >= n_genes and not is_first:  # the columns stand in order of promise
            index = int(n_columns * uniform(progress) ** 2)
        for need in grid.needs[max(index, 0), : grid.needs.shape[1] * (index != NONE)]:
            if need != dropped and not allowed[need] and grid.columns[need].cost <= left:
                allowed[need], left = True, left - grid.columns[need].cost
                turns, row = divmod(need, len(grid.keys))  # there may be more columns than rows
                progress.columns_key ^= grid.keys[row] >> (1 + turns)
    for index in range(n_columns):
        is_paid = grid.columns[index].n_bins > 0
        for need in grid.needs[index]:
            is_paid &= allowed[need]
        allowed[index] = is_paid


@helper
def put_rival(index: int, gene: Gene, grid: Grid, nursery: Nursery) -> None:
    """The best test on a few columns, often with its cut moved, and often with new subtrees."""
    progress = nursery.progress
    gain = find_test(index, _RIVAL_SHARE, grid, nursery, gene)
    if not (gain or find_test(index, 1.0, grid, nursery, gene)):
        gene.column = NONE
        return
    column = grid.columns[gene.column]
    if column.kind == ORDERED and uniform(progress) < 0.5:
        step = (uniform(progress) - uniform(progress)) * (2 + 2 * _JITTER * column.n_bins)
        gene.cut = max(1, min(gene.cut + int(step), column.n_bins - 1))
    if uniform(progress) < 0.5:
        gene.left = gene.right = NONE


@helper
def refit(index: int, gene: Gene, grid: Grid, archive: Archive, nursery: Nursery) -> None:
    """The test that best sends each row to the one of its two subtrees that serves it better."""
    parent, n_stats = nursery.progress.parent, nursery.stats.shape[1] - 1
    for node in range(2 * (parent // TREES_PER_SIZE) + 1):
        _losses_at(
            archive.stats[parent * MAX_NODES + node], grid, nursery, nursery.leaf_losses[node]
        )
    sprout, n_scanned = nursery.sprouts[index], start_histogram(grid, nursery, 1.0)
    wishes = cleared(nursery.sums[1], n_stats + 1)
    for row in nursery.rows[sprout.start : sprout.stop]:
        on_right = _loss_below(row, gene.right, grid, nursery)
        saved = on_right - _loss_below(row, gene.left, grid, nursery)
        if saved:
            wishes[int(saved < 0)] += abs(saved)
            add_to_histogram(row, int(saved < 0), abs(saved), n_scanned, grid, nursery)
    if scan_histogram(n_scanned, True, grid, nursery, gene) < 0:
        gene.left, gene.right = gene.right, gene.left


@inlined
def _losses_at(stats: np.ndarray, grid: Grid, nursery: Nursery, out: np.ndarray) -> None:
    """What a unit of each statistic loses under a leaf's answer."""
    weight = squares = 0.0
    for stat in stats:
        weight, squares = weight + stat, squares + stat * stat
    loss, decision = nursery.rules.grown_for, decide(stats, grid.costs)
    for stat in range(len(stats)):
        share = stats[stat] / weight
        out[stat] = (squares / weight**2 - 2 * share + 1) / 2
        if loss == LOG_LOSS:
            out[stat] = -math.log(share + _LEAST_PROBABILITY)
        elif loss == ERROR_LOSS:
            error = grid.costs[stat, decision] if len(grid.costs) else 1.0 * (stat != decision)
            out[stat] = error + nursery.progress.impurity_weight * out[stat]


@helper
def _loss_below(row: int, node: int, grid: Grid, nursery: Nursery) -> float:
    at, total = np.int64(node), 0.0
    while nursery.draft[at].column != NONE:
        gene = nursery.draft[at]
        bin = as_index(grid.bins[row, gene.column])
        at = gene.left if goes_left(gene, grid.columns[gene.column].kind, bin) else gene.right
    for entry in range(grid.starts[row], grid.starts[row + 1]):
        total += grid.entry_weights[entry] * nursery.leaf_losses[at, grid.entry_stats[entry]]
    return total
