"""Exact Shapley values of a tree's probabilities.

A feature that is left out follows every branch in proportion to its training weight, as in
TreeSHAP (Lundberg and others, 2020). A leaf then adds its answer times a product with a factor for
each feature on its path, and the Shapley values of such a product are integrals of polynomials.
"""

import functools
from typing import Any

import numpy as np

from .._compat.extras import need
from .._kernels.interruption import batches
from .._view.card_view import CardView, view_of
from .._view.lowering import Lowered, lower, shares_of_rows
from .._view.view import TreeView
from .rows import read_rows

# By feature: the share that follows a path if it is left out, and that of each row if it is known.
_Path = dict[int, tuple[float, np.ndarray]]


def shap_values(model: Any, X: Any) -> Any:
    """Return exact SHAP values of ``predict_proba``, as a ``shap.Explanation``.

    Its shape is rows × features × classes; for a regressor they are of ``predict``, without the
    last axis. A missing value is explained like any other. After a pipeline's transformers, the
    features are the columns that reach the tree. It needs the ``shap`` extra, and refuses a tree
    with sums or formulas. A scorecard's are of ``predict_points``, and have its shape.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    X : table of shape (n_samples, n_features)

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, shap_values
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> shap_values(tree, [[3.5]]).values.tolist()
    [[[0.5, -0.5]]]
    """
    shap, view = need("shap", "shap", "shap_values"), view_of(model)
    if isinstance(view, TreeView) and (view.tree.n_terms.any() or view.formulas):
        cause = "formulas of leaf_terms" if view.formulas else "sums"
        raise ValueError(
            f"SHAP values cannot be exact for a tree with {cause}, which have no answer when only "
            "some of their terms are known. To estimate them for a DataFrame X, with text or not: "
            f"shap.KernelExplainer(lambda rows: model.{view.target.method}(pd.DataFrame(rows, "
            "columns=X.columns).astype(X.dtypes)), X[:50].to_numpy())"
            ".shap_values(X[:10].to_numpy())"
        )
    rows, n_scores = read_rows(view, X), len(view.predictor.base)
    values = np.zeros((*rows.encoded.shape, n_scores))
    if isinstance(view, CardView):
        base, outputs = _add_points(view, rows.encoded, values), view.classes * (n_scores > 1)
    else:
        tree, outputs = lower(view), view.classes
        for batch in batches(len(values), 4 * (1 + int(view.tree.depth[-1])) ** 2):
            base = _add_values(tree, rows.encoded[batch], values[batch])
    return shap.Explanation(
        values if outputs else values[..., 0],
        base_values=np.tile(base, (len(values), 1) if outputs else len(values)),
        data=rows.encoded,
        display_data=rows.displayed(),
        feature_names=view.features,
        output_names=outputs or None,
    )


def _add_points(view: CardView, X: np.ndarray, out: np.ndarray) -> np.ndarray:
    """As `_add_values`. A part under a further step is a product of two factors."""
    base = view.card.base.copy()
    for part, tally in zip(view.card.parts, view.facts["parts"], strict=True):
        points, applies = part.own_points(X), part.applies(X)[:, None]
        mean, share = np.array(tally["own_mean"]), 1.0 if part.when is None else tally["share"]
        out[:, part.feature] += (points - mean) * (applies + share) / 2
        if part.when is not None:
            out[:, part.when.feature] += (applies - share) * (points + mean) / 2
        base += mean * share
    return base


def _add_values(tree: Lowered, X: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Add each leaf's part to ``out``, and return the answer when every feature is left out."""
    weights, answers = tree.weights, tree.answers
    base, pending = tree.base.copy(), [(root, _Path()) for root in tree.roots]
    while pending:
        node, path = pending.pop()
        if (fork := tree.forks.get(node)) is None:
            base += answers[node] * np.prod([left_out for left_out, _ in path.values()])
            if path:
                out[:, list(path)] += _of_product(path)[:, :, None] * answers[node]
            continue
        feature, total = fork.terms[0].feature, weights[fork.children].sum()
        left_out, known = path.get(feature, (1.0, np.ones(len(X))))
        for child, shares in shares_of_rows(fork, X).items():
            cover = weights[child] / total if child in fork.children else 0.0
            if cover or shares.any():
                pending.append((child, {**path, feature: (left_out * cover, known * shares)}))
    return base


def _of_product(path: _Path) -> np.ndarray:
    """By row and feature: its difference, times the mean product of the others as they fade in."""
    left_out = np.array([share for share, _ in path.values()])
    gains = np.column_stack([shares for _, shares in path.values()]) - left_out
    points, weights = _quadrature(len(path) // 2 + 1)
    factors = left_out + points[:, None, None] * gains
    others = factors.prod(axis=2, keepdims=True) / np.where(factors > 0, factors, 1)
    return gains * np.tensordot(weights, others, 1)


@functools.cache
def _quadrature(n_points: int) -> tuple[np.ndarray, np.ndarray]:
    """Gauss's rule on [0, 1], which is exact below twice this degree."""
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return (points + 1) / 2, weights / 2
