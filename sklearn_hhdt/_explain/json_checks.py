"""Checks that make a tree from a file safe for kernels, which trust their input."""

from typing import Any

import numpy as np

from .._classifiers.columns import KINDS, NOMINAL
from .._classifiers.schema import Schema
from .._induction.tree import Tree


def require(condition: Any, message: str) -> None:
    if not condition:
        raise ValueError(message)


def check_schema(schema: Schema) -> None:
    require(schema.kinds and all(kind in KINDS for kind in schema.kinds), "unknown feature kind")
    names = schema.names or []
    require(all(isinstance(name, str) for name in names), "a feature name is not text")
    require(len(set(names)) == len(names), "a feature name is repeated")
    require(all(isinstance(zone, str) for zone in schema.zones.values()), "a zone is not text")
    for place, kind in enumerate(schema.kinds):
        require((kind == NOMINAL) == (place in schema.categories), "categories do not fit the kind")
    for values in schema.categories.values():
        require(isinstance(values, list) and len(set(values)) == len(values), "repeated category")


def check_tree(tree: Tree, n_values: np.ndarray, n_classes: int) -> None:
    size = tree.node_count
    for name, array in tree._state().items():
        if name not in ("slack", "listed_values", "class_weights"):
            require(size and array.shape == (size,), f"{name} must have an entry for each node")
    require(0 <= tree.slack <= 1e-6, "slack is out of range")
    _check_shape(tree)
    _check_weights(tree, n_classes)
    _check_tests(tree, n_values)


def _check_shape(tree: Tree) -> None:
    counts, size = tree.n_children.astype(np.int64), tree.node_count
    require(((counts == 0) | (counts >= 2)).all(), "a node must have no child, or two or more")
    require(counts.sum() == size - 1, "n_children does not add up to the number of nodes")
    require((tree.parent < np.arange(size)).all(), "a node comes before its parent")


def _check_weights(tree: Tree, n_classes: int) -> None:
    weights = tree.class_weights
    require(weights.shape == (tree.node_count, n_classes), "class_weights has the wrong shape")
    require(((weights >= 0) & (weights < 1e100)).all(), "a class weight is out of range")
    inner, has_weight = tree.n_children > 0, tree._weight > 0
    require((tree._weight[has_weight] > 1e-100).all(), "a node's weight is out of range")
    fed = np.bincount(tree.parent[1:], has_weight[1:], tree.node_count) > 0
    require(has_weight[0] and (has_weight & fed)[inner].all(), "an inner node has no weight")


def _check_tests(tree: Tree, n_values: np.ndarray) -> None:
    inner = tree.n_children > 0
    features, n_listed = tree.feature[inner], tree.n_listed[inner].astype(np.int64)
    require(((features >= 0) & (features < len(n_values))).all(), "a feature is out of range")
    sizes = n_values[features]
    is_numeric = sizes < 0
    require(
        (np.isnan(tree.threshold[inner]) != is_numeric).all(), "a test does not fit its feature"
    )
    require(not tree.n_listed[~inner].any() and not n_listed[is_numeric].any(), "stray n_listed")
    require((n_listed >= 0).all(), "n_listed is negative")
    branches = np.where(is_numeric | (n_listed > 0), 2, sizes)
    require((tree.n_children[inner] == branches).all(), "a test has the wrong number of children")
    require(np.isin(tree.listed_branch, (0, 1)).all(), "listed_branch is out of range")
    is_unlisted = (tree.n_listed > 0) & (tree.missing_branch == 1 - tree.listed_branch)
    require((is_unlisted | (tree.missing_branch == -1)).all(), "missing_branch is out of range")
    listed = tree.listed_values
    require(listed.shape == (n_listed.sum(),), "listed_values does not match n_listed")
    owners = np.repeat(np.arange(len(sizes)), n_listed)
    require(((listed >= 0) & (listed < sizes[owners])).all(), "a listed value is out of range")
    require(((np.diff(listed) > 0) | (np.diff(owners) > 0)).all(), "listed values are not sorted")
