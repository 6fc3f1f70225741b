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
from .._model.tree import Tree


class Bench:
    def __init__(self, original: Any, X: Any, y: Any, sample_weight: Any) -> None:
        original.apply(X)  # which checks the columns
        self.original, self._design = original, clone(original)
        # The same seed gives the same teacher, and so the same leaves.
        seed = {} if original._seed is None else {"random_state": original._seed}
        self._design.set_params(skeleton=skeleton_of(original), **seed)
        self.params = self._design._tree_params()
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


def branches_below(tree: Tree, node: int) -> np.ndarray:
    """For every node: the branch of ``node`` that leads to it; 0 for a leaf itself; or else -1."""
    branches = np.full(tree.node_count, -1)
    start, stop = tree.first_child[node], tree.first_child[node] + tree.n_children[node]
    branches[node], branches[start:stop] = 0, np.arange(stop - start)
    while start < stop:
        start = tree.first_child[start]
        stop = tree.first_child[stop - 1] + tree.n_children[stop - 1]
        branches[start:stop] = branches[tree.parent[start:stop]]
    return branches
