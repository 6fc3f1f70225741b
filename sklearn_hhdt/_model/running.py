"""Rows down a fitted `Tree`, to their leaves and answers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._kernels.arithmetic import EPSILON
from .._kernels.decisions import decide_rows
from .._kernels.interruption import batches
from .._kernels.nodes import NodeStack, new_node_stack
from .._kernels.predict import (
    EXPLORE,
    FOLLOW_HEAVIEST,
    ROWS_PER_GROUP,
    Signpost,
    blend_rows,
    find_ends,
)
from .._kernels.records import frozen
from .terms import total_of
from .tree import (
    Tree,
    children_at,
    formulas_of,
    kernel_model,
    node_answers,
    once_a_tree,
    weights_of,
)


@once_a_tree
def _signposts(tree: Tree) -> np.ndarray:
    posts = np.zeros(tree.node_count, Signpost.dtype)
    posts["threshold"] = np.where(tree.n_terms > 0, np.nan, tree.threshold)
    posts["feature"] = np.maximum(tree.feature, 0)
    posts["first_child"] = np.where(tree.n_children > 0, tree.first_child, 0)
    return posts


def route_by(scratch: Tree, node: int, threshold: float) -> None:
    """Have a copy of a tree, which nothing else reads, send rows by another threshold."""
    kernel_model(scratch).nodes["threshold"][node] = threshold
    _signposts(scratch)["threshold"][node] = np.nan if scratch.n_terms[node] else threshold


def decisions_of(probabilities: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """The place of the class that each row of probabilities leads to."""
    places = np.empty(len(probabilities), np.intp)
    decide_rows(frozen(probabilities, float), frozen(costs, float), places)
    return places


def new_stack(tree: Tree) -> NodeStack:
    """Each call has working space of its own, so that threads can predict at once."""
    return new_node_stack(tree.node_count + ROWS_PER_GROUP)


def ends_of(tree: Tree, X: np.ndarray, strategy: int = FOLLOW_HEAVIEST) -> np.ndarray:
    X, stack, ends = frozen(X, np.float64), new_stack(tree), np.empty(len(X), np.int64)
    for rows in batches(len(X), 16):
        find_ends(
            X[rows], _signposts(tree), tree.slack, kernel_model(tree), stack, strategy, ends[rows]
        )
    return ends


def answers_of(
    tree: Tree, X: np.ndarray, strategy: int, then: Callable[[Any], np.ndarray] = np.asarray
) -> np.ndarray:
    """Probabilities, or a column of values; or what a function of each row makes of them."""
    ends, by_node = ends_of(tree, X, strategy), node_answers(tree)
    exploring = np.flatnonzero(tree.n_children.take(ends)) if strategy == EXPLORE else ends[:0]
    if len(X) > len(by_node) and not (len(exploring) or formulas_of(tree)):
        return then(by_node).take(ends, axis=0)
    answers = by_node.take(ends, axis=0)
    for node, formula in formulas_of(tree).items():
        rows = np.flatnonzero(ends == node)
        total = total_of(formula.terms, X, rows, formula.intercept)
        answers[rows, 0] = np.exp(total) if tree.is_log else total
    for batch in batches(len(exploring), by_node.shape[1] + tree.node_count // 64):
        rows = exploring[batch]
        blended = np.empty((len(rows), by_node.shape[1]))
        blend_rows(frozen(X, float), rows, ends[rows], kernel_model(tree), new_stack(tree), blended)
        answers[rows] = blended
    return then(answers)


def gap_branches(tree: Tree, strategy: int = FOLLOW_HEAVIEST) -> np.ndarray:
    """By node: the one branch that a missing value takes, or -1."""
    branches = tree.missing_branch.copy()
    is_open = (tree.n_children > 0) & (branches < 0) & (strategy == FOLLOW_HEAVIEST)
    for node in np.flatnonzero(is_open).tolist():
        weights, best = weights_of(tree)[children_at(tree, node)], 0
        for branch, weight in enumerate(weights.tolist()):
            best = branch if weight > weights[best] + EPSILON else best
        branches[node] = best
    return branches
