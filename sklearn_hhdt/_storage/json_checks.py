"""Checks that make a tree from a file safe for kernels, which trust their input."""

from typing import Any

import numpy as np

from .._data.columns import KINDS, NOMINAL, NUMERIC, ORDINAL
from .._data.schema import Schema
from .._model.tree import (
    LATER_ARRAYS,
    SEVERAL_FEATURES,
    TERM_ARRAYS,
    UNKNOWN_ROWS,
    Tree,
    formulas_of,
    state_of,
)
from .._model.weighing import WEIGHT_KINDS, Weighing


def require(condition: Any, message: str) -> None:
    if not condition:
        raise ValueError(message)


def check_schema(schema: Schema) -> None:
    require(schema.kinds and all(kind in KINDS for kind in schema.kinds), "unknown feature kind")
    names = schema.names or []
    require(all(isinstance(name, str) for name in names), "a feature name is not text")
    require(len(set(names)) == len(names), "a feature name is repeated")
    require(all(isinstance(zone, str) for zone in schema.zones.values()), "a zone is not text")
    require(all(isinstance(label, str) for label in schema.labels or []), "a label is not text")
    for name, by_column in (("missing", schema.missing), ("whole", schema.whole)):
        if by_column is not None:
            require(len(by_column) == len(schema.kinds), f"{name} does not fit the features")
            require(all(0 <= each <= 1 for each in by_column), f"{name} is out of range")
    for place, kind in enumerate(schema.kinds):
        has_categories = kind in (NOMINAL, ORDINAL)
        require(has_categories == (place in schema.categories), "categories do not fit the kind")
    for values in schema.categories.values():
        require(isinstance(values, list) and len(set(values)) == len(values), "repeated category")


def check_facts(facts: Any, n_features: int) -> dict[str, Any]:
    declared, kind, _ = Weighing(*facts["weighing"])
    require({declared, kind} <= set(WEIGHT_KINDS), "unknown kind of weight")
    sentences = [*facts.get("origin", ()), *facts.get("edits", ())]
    require(all(isinstance(each, str) for each in sentences), "an edit is not text")
    for place, profile in facts.get("profiles", {}).items():
        shares, edges = np.array(profile["shares"], float), np.array(profile["edges"], float)
        require(0 <= place < n_features and shares.shape == (len(edges) + 1,), "a profile is amiss")
        require((shares >= 0).all() and len(profile["range"]) == 2, "a profile is out of range")
    return facts


def check_shape(arrays: dict[str, np.ndarray], n_classes: int) -> None:
    """What must hold before a `Tree` is made of them."""
    size, counts = len(arrays["feature"]), arrays["n_children"].astype(np.int64)
    for name, array in arrays.items():
        if name in ("class_weights", "class_rows", "probabilities"):
            width = n_classes or int(name != "probabilities")
            require(array.shape == (size, width), f"{name} has the wrong shape")
        elif name.startswith("formula_"):
            require(array.shape == arrays["formula_nodes"].shape, f"{name} has the wrong shape")
            require(np.isfinite(array).all(), f"{name} is not finite")
        elif name not in ("listed_values", "costs", *TERM_ARRAYS.values()):
            require(size and array.shape == (size,), f"{name} must have an entry for each node")
    require((counts >= 0).all(), "n_children is negative")
    require(counts.sum() == size - 1, "n_children does not add up to the number of nodes")
    parents = np.repeat(np.arange(size), counts)
    require((parents < np.arange(1, size)).all(), "a node comes before its parent")
    require((counts != 1).all(), "a node must have no child, or two or more")

    weights = arrays["class_weights"]
    require(((weights >= 0) & (weights < 1e100)).all(), "a class weight is out of range")
    has_weight = weights.sum(axis=1) > 0
    require((weights.sum(axis=1)[has_weight] > 1e-100).all(), "a node's weight is out of range")
    fed = np.bincount(parents, has_weight[1:], size) > 0
    require(has_weight[0] and (has_weight & fed)[counts > 0].all(), "an inner node has no weight")


def check_costs(costs: np.ndarray, n_classes: int) -> None:
    require(costs.shape in ((0, 0), (n_classes, n_classes)), "costs has the wrong shape")
    require(((costs >= 0) & (costs < 1e100)).all(), "a cost is out of range")


def check_tree(tree: Tree, schema: Schema, n_classes: int) -> None:
    require(0 <= tree.slack <= 1e-6, "slack is out of range")
    rows, shares, costs = tree.class_rows, tree.probabilities, tree.costs
    require((rows >= 0).all() or (rows == UNKNOWN_ROWS).all(), "class_rows is negative")
    require(((shares >= 0) & (shares <= 1 + 1e-8)).all(), "a probability is out of range")
    if n_classes:
        require((abs(shares.sum(axis=1) - 1) < 1e-8).all(), "probabilities do not add up to 1")
    else:
        _check_amounts(tree, schema)
    check_costs(costs, n_classes)
    require(0 < tree.weight_unit <= 1, "weight_unit is out of range")
    for name, shape in zip(LATER_ARRAYS, (rows.shape, rows.shape[:1], rows.shape[:1]), strict=True):
        array = getattr(tree, name)
        require(not array.size or array.shape == shape, f"{name} has the wrong shape")
        require(np.isfinite(array).all(), f"{name} is not finite")
    _check_terms(tree, schema)
    _check_tests(tree, schema.n_values())


def _check_amounts(tree: Tree, schema: Schema) -> None:
    require(np.isfinite(tree.value).all(), "a value is not finite")
    leaves = set(np.flatnonzero(tree.n_children == 0).tolist())
    require(formulas_of(tree).keys() <= leaves, "a formula is not at a leaf")
    is_routed = (tree.missing_branch >= 0)[tree.n_children > 0].all()
    require(is_routed or not formulas_of(tree), "formulas need a branch for every gap")
    numeric = [place for place, kind in enumerate(schema.kinds) if kind == NUMERIC]
    require(
        np.isin(state_of(tree)["formula_features"], numeric).all(),
        "a term is not a numeric feature",
    )


def _check_terms(tree: Tree, schema: Schema) -> None:
    is_sum, total = tree.n_terms > 0, tree.n_terms.sum(dtype=np.int64)
    require((tree.n_terms >= 0).all(), "n_terms is negative")
    require((is_sum == (tree.feature == SEVERAL_FEATURES)).all(), "n_terms does not fit feature")
    require(((tree.feature == -1) == (tree.n_children == 0)).all(), "a feature is out of range")
    for name in TERM_ARRAYS.values():
        require(getattr(tree, name).shape == (total,), f"{name} does not match n_terms")
    numeric = [place for place, kind in enumerate(schema.kinds) if kind == NUMERIC]
    require(np.isin(tree.term_features, numeric).all(), "a term is not a numeric feature")
    require(np.isfinite(tree.term_coefficients).all(), "a coefficient is not finite")
    floors, shares = tree.term_floors, tree.term_shares
    is_stray = (floors <= 0) | np.isinf(floors)
    require(not is_stray.any(), "the floor of a logarithm is out of range")
    require(((shares >= 0) & (shares <= 1)).all(), "a term's share is out of range")


def _check_tests(tree: Tree, n_values: np.ndarray) -> None:
    inner = tree.n_children > 0
    features, n_listed = tree.feature[inner], tree.n_listed[inner].astype(np.int64)
    is_sum, threshold = features == SEVERAL_FEATURES, tree.threshold[inner]
    is_known = (features >= 0) & (features < len(n_values))
    require((is_sum | is_known).all(), "a feature is out of range")
    sizes = np.where(is_sum, -1, n_values[np.maximum(features, 0)])
    has_threshold = (sizes < 0) | (threshold == np.inf)
    require((np.isnan(threshold) != has_threshold).all(), "a test does not fit its feature")
    require(not tree.n_listed[~inner].any() and not n_listed[has_threshold].any(), "stray n_listed")
    require((n_listed >= 0).all(), "n_listed is negative")
    branches = np.where(has_threshold | (n_listed > 0), 2, sizes)
    require((tree.n_children[inner] == branches).all(), "a test has the wrong number of children")
    require(np.isin(tree.listed_branch, (0, 1)).all(), "listed_branch is out of range")
    for_gaps = tree.missing_branch
    is_branch = (for_gaps >= -1) & (for_gaps < tree.n_children)
    require(is_branch.all(), "missing_branch is out of range")
    listed = tree.listed_values
    require(listed.shape == (n_listed.sum(),), "listed_values does not match n_listed")
    owners = np.repeat(np.arange(len(sizes)), n_listed)
    require(((listed >= 0) & (listed < sizes[owners])).all(), "a listed value is out of range")
    require(((np.diff(listed) > 0) | (np.diff(owners) > 0)).all(), "listed values are not sorted")
