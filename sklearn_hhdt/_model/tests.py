"""A tree as nested tests, without rows: what a skeleton, an edit or an evolution gives the engine.

`build_tree` makes a `Tree` of them, and `induce.pass_rows` gives it statistics and answers.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .._kernels.nodes import BEST_CUT, FIXED, FREE, LEAF, NO_BRANCH
from .terms import Terms, is_sum, on_column
from .tree import SEVERAL_FEATURES, TERM_ARRAYS, Tree, children_at, listed_at, terms_at


class Test(NamedTuple):
    """Its fields mean what a `Tree`'s arrays do."""

    terms: Terms
    branches: tuple[Any, ...]  # each a Test, FREE or LEAF
    threshold: float = math.nan
    listed: tuple[int, ...] = ()
    listed_branch: int = 0
    missing_branch: int = NO_BRANCH
    role: int = FIXED

    @property
    def is_sum(self) -> bool:
        return is_sum(self.terms)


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
        nodes[node] = Test(
            terms_at(tree, node),
            tuple(nodes[child] for child in children_at(tree, node)),
            float(tree.threshold[node]),
            tuple(listed_at(tree, node)),
            int(tree.listed_branch[node]),
            int(tree.missing_branch[node]),
        )
    return nodes[0]


def build_tree(root: Test | int, slack: float = 0.0) -> Tree:
    """A tree that routes rows, but has seen none, and so has no classes."""
    leaf = Test(on_column(-1), ())
    tests = [node if isinstance(node, Test) else leaf for node in breadth_first(root)]
    tested, branches, thresholds, listed, listed_branches, missing_branches, _ = zip(
        *tests, strict=True
    )
    sums = [each if is_sum(each) else () for each in tested]
    terms = np.array([term[:4] for each in sums for term in each], float).reshape(-1, 4)
    n_terms, no_classes = list(map(len, sums)), np.empty((len(tests), 0))
    return Tree(
        feature=np.where(n_terms, SEVERAL_FEATURES, [each[0].feature for each in tested]),
        threshold=thresholds,
        slack=slack,
        n_children=list(map(len, branches)),
        n_listed=list(map(len, listed)),
        listed_values=[code for each in listed for code in each],
        listed_branch=listed_branches,
        missing_branch=missing_branches,
        n_terms=n_terms,
        **dict(zip(TERM_ARRAYS.values(), terms.T, strict=True)),
        **dict.fromkeys(("class_weights", "class_rows", "probabilities"), no_classes),
        **dict.fromkeys(("value_below", "value_above"), np.full(len(tests), np.nan)),
        costs=np.empty((0, 0)),
    )
