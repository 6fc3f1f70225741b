"""Rows down a fitted `Tree`, to their leaves and answers."""

import numpy as np

from .._kernels.interruption import batches
from .._kernels.nodes import NodeStack, new_node_stack
from .._kernels.predict import EXPLORE, FOLLOW_HEAVIEST, ROWS_PER_GROUP, blend_rows, find_ends
from .._kernels.records import frozen
from .tree import Tree


def new_stack(tree: Tree) -> NodeStack:
    """Each call has working space of its own, so that threads can predict at once."""
    return new_node_stack(tree.node_count + ROWS_PER_GROUP)


def ends_of(tree: Tree, X: np.ndarray, strategy: int = FOLLOW_HEAVIEST) -> np.ndarray:
    X, stack, ends = frozen(X, np.float64), new_stack(tree), np.empty(len(X), np.int64)
    for rows in batches(len(X), 16):
        find_ends(X[rows], tree._signposts, tree.slack, tree._model, stack, strategy, ends[rows])
    return ends


def answers_of(tree: Tree, X: np.ndarray, strategy: int, as_labels: bool) -> np.ndarray:
    """Class probabilities, or the places of the classes that they lead to; or amounts."""
    ends = ends_of(tree, X, strategy)
    answers = (tree._labels if as_labels else tree._answers).take(ends, axis=0)
    for node, formula in tree._formulas.items():
        rows = np.flatnonzero(ends == node)
        answers[rows, 0] = np.exp(formula.of(X, rows)) if tree.is_log else formula.of(X, rows)
    if strategy != EXPLORE:
        return answers
    X, stack = frozen(X, np.float64), new_stack(tree)
    exploring = np.flatnonzero(tree.n_children.take(ends))
    n_classes = tree.class_weights.shape[1]
    for batch in batches(len(exploring), n_classes + tree.node_count // 64):
        rows = exploring[batch]
        blended = np.empty((len(rows), n_classes))
        blend_rows(X, rows, ends[rows], tree._model, stack, blended)
        answers[rows] = tree._decide(blended) if as_labels else blended
    return answers
