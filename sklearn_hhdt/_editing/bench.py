"""A design and its rows, made ready once, through which any skeleton can be passed."""

import copy
from typing import Any

import numpy as np
from sklearn.base import clone

from .._data.skeleton import check_skeleton, read_skeleton, write_skeleton
from .._design.growers import below_given_tests
from .._design.parameters import to_plan
from .._estimators.faults import warn_of_faults
from .._induction.induce import pass_rows
from .._model.tests import tests_of
from .._model.tree import Tree, children_at
from .history import own_copy


class Bench:
    def __init__(self, original: Any, X: Any, y: Any, sample_weight: Any) -> None:
        original.apply(X)  # which checks the columns
        X = own_copy(X)
        self._design = clone(original)
        # The same seed gives the same teacher, and so the same leaves.
        seed = {} if original._seed is None else {"random_state": original._seed}
        self._design.set_params(skeleton=skeleton_of(original), **seed)
        self.params = self._design._checked_params()
        self.plan = to_plan(self.params)
        self.encoded, self.training = self._design._prepare(self.params, X, y, sample_weight)

    def fitted(self, skeleton: Any, **changes: Any) -> Any:
        """The estimator of a skeleton. ``changes`` to the design hold for its free branches."""
        check_skeleton("skeleton", skeleton)
        if skeleton is not None:
            changes |= below_given_tests(self.params)
        plan = to_plan(self.params | changes) if changes else self.plan
        training = self.training._replace(skeleton=read_skeleton(skeleton, self.encoded.schema))
        tree, cost = pass_rows(training.skeleton, training, plan)
        warn_of_faults(tree, training, plan.growth, self.encoded.schema)
        model = self.holding(tree, cost)
        model.skeleton = skeleton_of(model)
        return model

    def holding(self, tree: Tree, cost: int = 0) -> Any:
        model = copy.copy(self._design)
        model._adopt_fit(self.encoded, tree, cost)
        return model


def skeleton_of(model: Any) -> Any:
    return write_skeleton(tests_of(model.tree_), model._schema)


def reading_order(tree: Tree) -> np.ndarray:
    """By node: where its subtree starts and stops, when each is listed whole after its root."""
    sizes, places = np.ones(tree.node_count, int), np.zeros(tree.node_count, int)
    for node in range(tree.node_count - 1, 0, -1):
        sizes[tree.parent[node]] += sizes[node]
    for node in np.flatnonzero(tree.n_children).tolist():
        below = sizes[children := children_at(tree, node)]
        places[children] = places[node] + 1 + below.cumsum() - below
    return np.column_stack([places, places + sizes])


def branches_at(tree: Tree, order: np.ndarray, node: int, ends: np.ndarray) -> np.ndarray:
    """For rows that end at some leaves: their branch of a node; 0 at a leaf; -1 if not below it."""
    places, (start, stop) = order[ends, 0], order[node]
    branches = np.maximum(order[children_at(tree, node), 0].searchsorted(places, "right") - 1, 0)
    return np.where((start <= places) & (places < stop), branches, -1)
