"""A tree in training: its model, and a summary of the training rows at each node.

Reads rows and stop rules; writes an `Arena`.
"""

import functools

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, inlined
from ..._kernels.arithmetic import EPSILON, first_heaviest
from ..._kernels.nodes import Model, NodeStack
from ..._kernels.records import Record, as_bytes, f8, i4, i8
from ..data.table import Table, add_row
from ..plan import FinishRecord


class Summary(Record):
    errors: f8  # the weight outside its heaviest class; or the loss of its amounts, or its formula
    level: f8  # the mean of its amounts, or the share of its last class
    origin: f8  # of its anchors
    span: f8
    label: i4  # that class
    line: i4  # of its class weights, which copies of a node share
    n_rows: i4
    depth: i4
    path_leaves: i4  # the fewest leaves of any tree that has this node
    n_fixed: i4  # its children, if its test may not be pruned; otherwise 0
    has_gaps: bool  # some row here was left to a missing-value strategy
    was_searched: bool
    is_pure: bool


class Usage(Record):
    n_nodes: i8
    n_listed: i8
    n_terms: i8
    row_copies: i8
    cost: i8
    n_finished: i8


class Arena(Bundle):
    """Room for a grown tree, followed by the copies that are cut back from it."""

    model: Model
    summaries: np.ndarray  # by node
    stats: np.ndarray  # by node: sums over its rows, which add up to its weight; see `Table`
    pending: NodeStack
    usage: Usage

    @functools.cached_property
    def contents(self) -> tuple[np.ndarray, ...]:
        """What a grown tree consists of, in views that are quick to copy."""
        records = self.model.nodes, self.summaries, self.model.terms
        nodes, summaries, terms = (as_bytes(array).reshape(len(array), -1) for array in records)
        return nodes, summaries, self.stats, self.model.listed, terms


@helper
def make_leaf(
    arena: Arena, index: int, table: Table, rows: np.ndarray, weights: np.ndarray
) -> None:
    node, summary, counts = arena.model.nodes[index], arena.summaries[index], arena.stats[index]
    for label in range(len(counts)):
        counts[label] = 0.0
    for position in range(len(rows)):
        add_row(counts, table, rows[position], weights[position])
    node.n_children, node.weight = 0, 0.0
    for label in range(len(counts)):
        node.weight += counts[label]
    summary.line, summary.n_rows, summary.label = index, len(rows), first_heaviest(counts)
    summary.errors = max(0.0, node.weight - counts[summary.label])
    summary.level, summary.is_pure = counts[len(counts) - 1] / node.weight, summary.errors < EPSILON
    summary.was_searched, summary.has_gaps, summary.n_fixed = False, False, 0


@inlined
def is_stopped(arena: Arena, index: int, stops: FinishRecord) -> bool:
    """Whether one of the optional stop rules makes a node a leaf."""
    nodes, summary = arena.model.nodes, arena.summaries[index]
    weight = nodes[index].weight
    return not summary.n_fixed and (
        summary.depth >= stops.max_depth
        or weight < stops.min_fraction * nodes[0].weight + EPSILON
        or weight - summary.errors > stops.max_accuracy * weight - EPSILON
        or summary.path_leaves >= stops.max_path_leaves
        or summary.errors < stops.min_errors
    )


@helper
def restore_fixed(arena: Arena, root: int) -> None:
    """Undo what a pruner did to the fixed tests of the tree that starts at ``root``."""
    for index in range(root, arena.usage.n_nodes):
        if arena.summaries[index].n_fixed:
            arena.model.nodes[index].n_children = arena.summaries[index].n_fixed


@helper
def copy_tree(arena: Arena, stops: FinishRecord, n_features: int) -> int:
    """Append a breadth-first copy, cut back by the stop rules; return what growing it cost.

    The caller makes sure of the room.
    """
    nodes, summaries = arena.model.nodes, arena.summaries
    index = end = arena.usage.n_nodes
    nodes[end], summaries[end] = nodes[stops.root], summaries[stops.root]
    end += 1
    cost = 0
    while index < end:
        node = nodes[index]
        if is_stopped(arena, index, stops):
            node.n_children = 0
        elif summaries[index].was_searched:
            cost += summaries[index].n_rows * n_features
        first, node.first_child = node.first_child, end
        for child in range(first, first + node.n_children):
            nodes[end], summaries[end] = nodes[child], summaries[child]
            end += 1
        index += 1
    arena.usage.n_nodes = end
    return cost
