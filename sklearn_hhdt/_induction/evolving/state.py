"""What the kernels of evolution work on."""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import inlined
from ..._kernels.records import Record, f8, i4, i8
from ..builds import Build
from ..plan import Rules

MAX_LEAVES = 32
EXTRA_LEAVES = 3  # an offspring grows so far past its parent before it is pruned
TREES_PER_SIZE = 3
MAX_NODES = 2 * (MAX_LEAVES + EXTRA_LEAVES)

ORDERED, SINGLES, GROUPS = range(3)  # the tests of a column
GAP_BIN, ABSENT_BIN = 0, 62  # no row has the second: it shows where absent categories go
NONE = -1
RIVAL, ROTATION, GRAFT, REFIT, RESTART = range(5)


class Column(Record):
    """A feature or a sum, in bins."""

    offset: i4  # of its bins in the histogram
    n_bins: i4
    kind: i4
    direction: i4
    cost: f8


class Gene(Record):
    """A node of a stored tree."""

    mask: i8  # the bins that go left; of an ordered column, only whether the gaps do
    column: i4  # NONE at a leaf
    cut: i4  # of an ordered column: the last bin that goes left
    left: i4
    right: i4
    n_rows: i4


class Sprout(Record):
    """A node of the offspring that is developing."""

    key: i8  # the same for the same rows
    fitness: f8  # as a leaf
    gain: f8  # of its best test; NaN until that is known
    lowest: f8  # the range that monotone constraints leave
    highest: f8
    start: i4
    stop: i4
    depth: i4
    source: i4  # the gene that it follows
    first_child: i4
    n_leaves: i4


class Memo(Record):
    """The best test of some rows."""

    key: i8
    gain: f8
    mask: i8
    column: i4
    cut: i4


class Progress(Record):
    random: i8
    salt: i8  # for keys; it changes with the columns
    columns_key: i8  # the salt, and the columns that this offspring may test
    n_sprouts: i8
    operator: i8
    parent: i8
    marked: i8  # the gene that mutates once its rows are known
    min_rows: f8
    max_depth: i8
    min_weight: f8
    max_accuracy: f8
    impurity_weight: f8


class Grid(Bundle):
    """The rows. Each has a few *entries*: statistics, and last a count of 1 if it is real."""

    bins: np.ndarray  # (n_rows, n_columns)
    columns: np.ndarray
    needs: np.ndarray  # by column: the features that it reads, as columns, padded with repeats
    starts: np.ndarray  # by row: its first entry
    entry_stats: np.ndarray
    entry_weights: np.ndarray
    keys: np.ndarray  # by row: a random number
    costs: np.ndarray


class Archive(Bundle):
    """The best trees of each size. A *slot* is (leaves - 1) * TREES_PER_SIZE + a place."""

    genes: np.ndarray  # by slot and node
    stats: np.ndarray  # by slot * MAX_NODES + node
    fitness: np.ndarray  # by slot; infinite while it is empty


class Nursery(Bundle):
    draft: np.ndarray  # genes: a parent, as it is varied
    sprouts: np.ndarray
    tests: np.ndarray  # genes by sprout; the last is spare
    stats: np.ndarray  # by sprout, with the real rows last
    rows: np.ndarray
    spare_rows: np.ndarray
    histogram: np.ndarray  # (bins, stats)
    sums: np.ndarray  # (2, stats): the left side of a cut, and the whole
    order: np.ndarray  # of a column's bins
    is_allowed: np.ndarray  # by column
    scanned: np.ndarray  # columns
    leaf_losses: np.ndarray  # by gene and statistic
    best: np.ndarray  # by sprout and leaves: the least fitness of a subtree
    best_left: np.ndarray  # and its leaves on the left
    memos: np.ndarray
    rates: np.ndarray  # of the operators, added up
    progress: Progress
    rules: Rules
    build: Build


@inlined
def goes_left(gene: Gene, kind: int, bin: int) -> bool:
    if kind == ORDERED and bin != GAP_BIN:
        return bin <= gene.cut
    return gene.mask >> bin & 1 == 1


@inlined
def copy_cut(source: Gene | Memo, target: Gene | Memo) -> None:
    target.column, target.cut, target.mask = source.column, source.cut, source.mask
