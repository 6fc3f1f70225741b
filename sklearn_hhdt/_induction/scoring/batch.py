"""A batch of candidate splits, laid out so that criteria score many at once.

A *lane* holds one quantity, such as one cell, for every table in the batch. The tables of a
batch share their class totals, and hold only the classes that occur in the node.

Reads a batch's cells; writes its other lanes, and ``out``.
"""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, vectorised, view
from ..._kernels.arithmetic import snap, xlog2x
from ..._kernels.records import Record, f8, i8

# Not powers of two, which would map all lanes to the same few cache sets.
MAX_TABLES = 248
MAX_CUTS = 1000


class Shape(Record):
    n_tables: i8
    stride: i8  # from one lane to the next
    n_branches: i8  # stored ones, none of them empty
    n_declared: i8  # branches, counting the empty ones
    n_present: i8  # classes in the node
    n_classes: i8
    known: f8  # the weight in each table
    is_tabulated: bool  # the formula's lookups hold for these tables


class Batch(Bundle):
    cells: np.ndarray
    sides: np.ndarray  # branch totals
    totals: np.ndarray  # class totals
    lanes: np.ndarray  # (n, MAX_CUTS) working space
    shape: Shape


@view
def cell_lane(batch: Batch, branch: int, label: int) -> np.ndarray:
    start = (branch * batch.shape.n_present + label) * batch.shape.stride
    return batch.cells[start : start + batch.shape.n_tables]


@view
def side_lane(batch: Batch, branch: int) -> np.ndarray:
    start = branch * batch.shape.stride
    return batch.sides[start : start + batch.shape.n_tables]


@vectorised
def fill(lane: np.ndarray, value: float) -> None:
    for index in range(len(lane)):
        lane[index] = value


@view
def cleared(lane: np.ndarray, length: int) -> np.ndarray:
    fill(lane[:length], 0.0)
    return lane[:length]


@vectorised
def complete_pairs(batch: Batch) -> None:
    """Derive the second branch and the branch totals of two-way tables from their first branch."""
    n_tables = batch.shape.n_tables
    left_side = cleared(side_lane(batch, 0), n_tables)
    right_side = cleared(side_lane(batch, 1), n_tables)
    for label in range(batch.shape.n_present):
        left, right = cell_lane(batch, 0, label), cell_lane(batch, 1, label)
        total = batch.totals[label]
        for t in range(n_tables):
            first, second = snap(left[t]), snap(total - left[t])
            left[t], right[t] = first, second
            left_side[t] += first
            right_side[t] += second


@vectorised
def add_xlog2x(weights: np.ndarray, factor: float, out: np.ndarray) -> None:
    for t in range(len(weights)):
        out[t] += factor * xlog2x(weights[t])


@helper
def joint_entropy(batch: Batch, out: np.ndarray) -> None:
    """Write H(n) in bits."""
    shape = batch.shape
    fill(out, xlog2x(shape.known) / shape.known)
    for branch in range(shape.n_branches):
        for label in range(shape.n_present):
            add_xlog2x(cell_lane(batch, branch, label), -1 / shape.known, out)


@helper
def branch_entropy(batch: Batch, out: np.ndarray) -> None:
    """Write H(r) in bits."""
    shape = batch.shape
    fill(out, xlog2x(shape.known) / shape.known)
    for branch in range(shape.n_branches):
        add_xlog2x(side_lane(batch, branch), -1 / shape.known, out)


@vectorised
def information_gain(batch: Batch, out: np.ndarray) -> None:
    """Write I = H(c) + H(r) - H(n) in bits, and leave H(n) in the first working lane."""
    shape, joint = batch.shape, batch.lanes[0, : len(out)]
    class_entropy = xlog2x(shape.known)
    for label in range(shape.n_present):
        class_entropy -= xlog2x(batch.totals[label])
    class_entropy /= shape.known
    branch_entropy(batch, out)
    joint_entropy(batch, joint)
    for t in range(len(out)):
        out[t] += class_entropy - joint[t]


@vectorised
def gini_gain(batch: Batch, out: np.ndarray) -> None:
    shape = batch.shape
    purity = 0.0
    for label in range(shape.n_present):
        purity += (batch.totals[label] / shape.known) ** 2
    fill(out, -purity)
    for branch in range(shape.n_branches):
        squares, side = cleared(batch.lanes[0], len(out)), side_lane(batch, branch)
        for label in range(shape.n_present):
            cell = cell_lane(batch, branch, label)
            for t in range(len(out)):
                squares[t] += cell[t] * cell[t]
        known = shape.known
        for t in range(len(out)):
            out[t] += squares[t] / (side[t] * known)
