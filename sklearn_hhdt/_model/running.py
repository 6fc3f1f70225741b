"""Rows down a fitted `Tree`, to their leaves and answers."""

import numpy as np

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
from .tree import Tree, formulas_of, kernel_model, node_answers, once_a_tree


@once_a_tree
def _signposts(tree: Tree) -> np.ndarray:
    posts = np.zeros(tree.node_count, Signpost.dtype)
    posts["threshold"] = np.where(tree.n_terms > 0, np.nan, tree.threshold)
    posts["feature"] = np.maximum(tree.feature, 0)
    posts["first_child"] = np.where(tree.n_children > 0, tree.first_child, 0)
    return posts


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


def answers_of(tree: Tree, X: np.ndarray, strategy: int, as_labels: bool) -> np.ndarray:
    """Class probabilities, or the places of the classes that they lead to; or amounts."""
    ends = ends_of(tree, X, strategy)
    answers = (
        decisions_of(tree.probabilities, tree.costs) if as_labels else node_answers(tree)
    ).take(ends, axis=0)
    for node, formula in formulas_of(tree).items():
        rows = np.flatnonzero(ends == node)
        total = total_of(formula.terms, X, rows, formula.intercept)
        answers[rows, 0] = np.exp(total) if tree.is_log else total
    if strategy != EXPLORE:
        return answers
    X, stack = frozen(X, np.float64), new_stack(tree)
    exploring = np.flatnonzero(tree.n_children.take(ends))
    n_classes = tree.class_weights.shape[1]
    for batch in batches(len(exploring), n_classes + tree.node_count // 64):
        rows = exploring[batch]
        blended = np.empty((len(rows), n_classes))
        blend_rows(X, rows, ends[rows], kernel_model(tree), stack, blended)
        answers[rows] = decisions_of(blended, tree.costs) if as_labels else blended
    return answers
