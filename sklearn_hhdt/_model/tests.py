"""A tree as nested tests, without rows: what a skeleton, an edit or an evolution gives the engine.

`build_tree` makes a `Tree` of them, and `induce.pass_rows` gives it statistics and answers.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._kernels.nodes import BEST_CUT, FIXED, FREE, LEAF, NO_BRANCH
from .arrays import SEVERAL_FEATURES, TERM_ARRAYS
from .tree import Tree


class Test(NamedTuple):
    """Its fields mean what a `Tree`'s arrays do."""

    terms: tuple[tuple[int, float, float, float], ...]  # feature, coefficient, floor and share
    branches: tuple[Any, ...]  # each a Test, FREE or LEAF
    threshold: float = math.nan
    listed: tuple[int, ...] = ()
    listed_branch: int = 0
    missing_branch: int = NO_BRANCH
    role: int = FIXED

    @property
    def is_sum(self) -> bool:
        return len(self.terms) > 1 or self.terms[0][1] != 1 or not math.isnan(self.terms[0][2])


def on_column(feature: int) -> tuple[tuple[int, float, float, float], ...]:
    return ((feature, 1.0, math.nan, 1.0),)


def tested_values(terms: Sequence[tuple[Any, ...]], X: np.ndarray, rows: Any) -> np.ndarray:
    """Of terms that start with a feature, a coefficient, and a floor or else None or NaN."""
    total: Any = 0.0
    with np.errstate(invalid="ignore", over="ignore"):
        for feature, coefficient, floor, *_ in terms:
            column, is_plain = X[rows, feature], floor is None or math.isnan(floor)
            total = total + coefficient * (column if is_plain else np.log(column.clip(floor)))
    return total


def breadth_first(root: Test | int) -> list[Test | int]:
    """The nodes, in the order in which a `Tree` numbers them."""
    nodes = [root]
    for node in nodes:
        nodes += node.branches if isinstance(node, Test) else ()
    return nodes


def roles_of(root: Test | int) -> list[int]:
    return [node.role if isinstance(node, Test) else node for node in breadth_first(root)]


def is_complete(root: Test | int) -> bool:
    """Whether the tests leave nothing to search for."""
    return {FREE, BEST_CUT}.isdisjoint(roles_of(root))


def tests_of(tree: Tree) -> Test | int:
    nodes: list[Test | int] = [LEAF] * tree.node_count
    for node in reversed(np.flatnonzero(tree.n_children).tolist()):
        first, is_sum = tree.first_child[node], tree.n_terms[node] > 0
        terms = tuple(tree._model.terms[tree._items(node)].tolist())
        nodes[node] = Test(
            terms if is_sum else on_column(int(tree.feature[node])),
            tuple(nodes[first : first + tree.n_children[node]]),
            float(tree.threshold[node]),
            () if is_sum else tuple(tree._listed(node).tolist()),
            int(tree.listed_branch[node]),
            int(tree.missing_branch[node]),
        )
    return nodes[0]


def build_tree(root: Test | int, slack: float = 0.0) -> Tree:
    """A tree that routes rows, but has seen none, and so has no classes."""
    leaf = Test(on_column(-1), ())
    tests = [node if isinstance(node, Test) else leaf for node in breadth_first(root)]
    _, branches, thresholds, listed, listed_branches, missing_branches, _ = zip(*tests, strict=True)
    sums = [test.terms * test.is_sum for test in tests]
    terms = np.array([term for each in sums for term in each]).reshape(-1, 4)
    no_classes = np.empty((len(tests), 0))
    return Tree(
        feature=[SEVERAL_FEATURES if test.is_sum else test.terms[0][0] for test in tests],
        threshold=thresholds,
        slack=slack,
        n_children=list(map(len, branches)),
        n_listed=list(map(len, listed)),
        listed_values=[code for each in listed for code in each],
        listed_branch=listed_branches,
        missing_branch=missing_branches,
        n_terms=list(map(len, sums)),
        **dict(zip(TERM_ARRAYS.values(), terms.T, strict=True)),
        **dict.fromkeys(("class_weights", "class_rows", "probabilities"), no_classes),
        **dict.fromkeys(("value_below", "value_above"), np.full(len(tests), np.nan)),
        costs=np.empty((0, 0)),
    )
