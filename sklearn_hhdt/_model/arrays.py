"""The arrays that a `Tree` is stored as."""

from typing import Any

import numpy as np

from .._kernels.arithmetic import TIE
from .._kernels.nodes import Term

# The stored form: each array's type. docs/formats.md describes them.
ARRAYS = {
    "feature": np.int32,
    "threshold": np.float64,
    "n_children": np.int32,
    "class_weights": np.float64,
    "class_rows": np.int64,
    "probabilities": np.float64,
    "n_listed": np.int32,
    "listed_values": np.int32,
    "listed_branch": np.int8,
    "missing_branch": np.int32,
    "n_terms": np.int32,
    "term_features": np.int32,
    "term_coefficients": np.float64,
    "term_floors": np.float64,
    "term_shares": np.float64,
    "value_below": np.float64,
    "value_above": np.float64,
    "costs": np.float64,
}
# A regression tree has these too.
AMOUNT_ARRAYS = {"value": np.float64, "formula_nodes": np.int32, "formula_features": np.int32} | {
    f"formula_{name}": np.float64
    for name in ("intercepts", "coefficients", "lows", "highs", "fills", "gains")
}
# The array that holds each field of the terms.
TERM_ARRAYS = {name: f"term_{name}s" for name in Term.dtype.names or ()}
SEVERAL_FEATURES = -2
UNKNOWN_ROWS = -1


def parents(n_children: np.ndarray) -> np.ndarray:
    return np.concatenate([[-1], np.repeat(np.arange(len(n_children)), n_children)])


def beyond_format_1(state: dict[str, Any]) -> dict[str, Any]:
    """The further arrays of a tree that is given by the first release's arguments.

    There a node answers with its class shares, and an empty leaf with its parent's.
    """
    weights = np.asarray(state["class_weights"], float)
    has_weight = weights.sum(axis=1) > 0
    weights = weights[np.where(has_weight, np.arange(len(weights)), parents(state["n_children"]))]
    shares = weights / weights.sum(axis=1, keepdims=True)
    lead = shares.max(axis=1, keepdims=True)
    return {name: np.empty(0) for name in TERM_ARRAYS.values()} | {
        "probabilities": np.where(shares * (1 + TIE) >= lead, lead, shares),
        "class_rows": np.full(shares.shape, UNKNOWN_ROWS),
        "n_terms": np.zeros(len(shares)),
        "costs": np.empty((0, 0)),
    }
