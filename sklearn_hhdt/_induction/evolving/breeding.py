"""An offspring is drafted, develops on the rows, grows, and is pruned to every size.

Reads the `Grid`; writes the `Archive` and a `Nursery`.
"""

import numpy as np

from ..._compat.jit import helper, inlined, kernel
from .sprouts import PARTED, add_up, grow_best_first, split, start_sprout
from .state import (
    EXTRA_LEAVES,
    MAX_LEAVES,
    MAX_NODES,
    NONE,
    REFIT,
    RIVAL,
    TREES_PER_SIZE,
    Archive,
    Grid,
    Nursery,
    copy_cut,
)
from .variation import allow_columns, make_draft, put_rival, refit

_SAME = 1e-12  # relative distance within which two trees are taken for one


@kernel
def breed(n_offspring: int, grid: Grid, archive: Archive, nursery: Nursery) -> None:
    """The very first offspring is the greedy tree."""
    progress = nursery.progress
    for _ in range(n_offspring):
        if nursery.rules.cancelled:
            return
        is_first = archive.fitness[0] == np.inf
        if is_first:
            add_up(0, 0, len(nursery.rows), grid, nursery)
            nursery.draft[0].column, progress.operator, progress.marked = NONE, RIVAL, NONE
        else:
            make_draft(archive, nursery)
        allow_columns(is_first, grid, archive, nursery)
        _develop(grid, archive, nursery)
        n_leaves = MAX_LEAVES if is_first else progress.parent // TREES_PER_SIZE + 1
        grow_best_first(n_leaves + EXTRA_LEAVES, grid, nursery)
        _prune_to_every_size(nursery)
        for size in range(1, min(nursery.sprouts[0].n_leaves, MAX_LEAVES) + 1):
            _offer(size, archive, nursery)


@helper
def _develop(grid: Grid, archive: Archive, nursery: Nursery) -> None:
    """Send the rows down the draft. A test that cannot part them gives way to its larger side."""
    progress, index = nursery.progress, 0
    start_sprout(0, 0, len(nursery.rows), 0, grid, nursery)
    root, progress.n_sprouts = nursery.sprouts[0], 1
    root.source, root.lowest, root.highest = 0, 0.0, 1.0
    while index < progress.n_sprouts and progress.n_sprouts + 2 < MAX_NODES:
        sprout = nursery.sprouts[index]
        if sprout.source == NONE or sprout.gain < 0:
            index += 1
            continue
        gene, is_marked = nursery.draft[sprout.source], sprout.source == progress.marked
        if is_marked and progress.operator == REFIT:
            refit(index, gene, grid, archive, nursery)
        elif is_marked:
            put_rival(index, gene, grid, nursery)
        if gene.column != NONE and not nursery.is_allowed[gene.column]:
            put_rival(index, gene, grid, nursery)
        sprout.source = NONE
        if gene.column != NONE:
            copy_cut(gene, nursery.tests[index])
            side = split(index, grid, nursery)
            if side == PARTED:
                nursery.sprouts[sprout.first_child].source = gene.left
                nursery.sprouts[sprout.first_child + 1].source = gene.right
            else:
                sprout.source = gene.right if side else gene.left


@inlined
def _prune_to_every_size(nursery: Nursery) -> None:
    best = nursery.best
    for index in range(nursery.progress.n_sprouts - 1, -1, -1):
        sprout, first = nursery.sprouts[index], nursery.sprouts[index].first_child
        best[index, 1], sprout.n_leaves = sprout.fitness, 1
        if first == NONE:
            continue
        most_left, most_right = nursery.sprouts[first].n_leaves, nursery.sprouts[first + 1].n_leaves
        sprout.n_leaves = most_left + most_right
        for size in range(2, sprout.n_leaves + 1):
            best[index, size] = np.inf
            for on_left in range(max(1, size - most_right), min(most_left, size - 1) + 1):
                fitness = best[first, on_left] + best[first + 1, size - on_left]
                if fitness < best[index, size]:
                    best[index, size], nursery.best_left[index, size] = fitness, on_left


@helper
def _offer(size: int, archive: Archive, nursery: Nursery) -> None:
    """The offspring's best subtree of a size replaces a worse tree, unless it is known."""
    fitness, worst = nursery.best[0, size], (size - 1) * TREES_PER_SIZE
    for slot in range(worst, worst + TREES_PER_SIZE):
        if abs(archive.fitness[slot] - fitness) <= _SAME * abs(fitness):
            return
        worst = slot if archive.fitness[slot] > archive.fitness[worst] else worst
    if fitness >= archive.fitness[worst]:
        return
    archive.fitness[worst], genes, end = fitness, archive.genes[worst], 1
    genes[0].left, genes[0].right = 0, size  # until its turn, a gene holds its sprout and its size
    for node in range(2 * size - 1):
        gene = genes[node]
        index, n_leaves, sprout = gene.left, gene.right, nursery.sprouts[gene.left]
        for stat in range(archive.stats.shape[1]):
            archive.stats[worst * MAX_NODES + node, stat] = nursery.stats[index, stat]
        gene.column = gene.left = gene.right = NONE
        gene.n_rows = sprout.stop - sprout.start
        if n_leaves > 1:
            on_left = nursery.best_left[index, n_leaves]
            copy_cut(nursery.tests[index], gene)
            genes[end].left, genes[end].right = sprout.first_child, on_left
            genes[end + 1].left, genes[end + 1].right = sprout.first_child + 1, n_leaves - on_left
            gene.left, gene.right, end = end, end + 1, end + 2
