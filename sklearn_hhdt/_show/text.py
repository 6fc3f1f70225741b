"""A tree as indented text."""

import html
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from .._compat.display import tree_as_html
from .._view.answers import words_for
from .._view.outline import outline
from .._view.view import TreeView

_MAX_NOTEBOOK_NODES = 80


def export_text(
    model: Any,
    *,
    feature_names: Any = None,
    class_names: Any = None,
    max_depth: int | None = None,
    missing_note: bool = True,
    node_ids: bool = False,
) -> str:
    """Return a tree as text, with a line for each branch.

    A leaf shows its class, its real training rows, any weight, and its probabilities. Thresholds
    are exact; ``thresholds="rounded"`` in the estimator keeps them short.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    feature_names, class_names : sequence of str, default=None
        Names to use in place of those seen in ``fit``.
    max_depth : int, default=None
        Sum up what lies deeper.
    missing_note : bool, default=True
        Say below the tree what becomes of missing values, unseen categories and fractions.
    node_ids : bool, default=False
        Number the nodes, as ``apply`` and the tables do.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, export_text
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> print(export_text(tree, feature_names=["dose"]))
    dose <= 2: low (2 rows)
    dose >= 3: high (2 rows)
    <BLANKLINE>
    A row that lacks a tested value follows every branch, in proportion.
    A value between two whole bounds goes with the nearer, or else the lower.
    """
    view = TreeView(model, feature_names, class_names, max_depth)
    return outline(words_for(view, numbers=node_ids), missing_note)


@tree_as_html.register(BaseEstimator)
def _as_html(model: Any) -> str:
    """The tree for a notebook, down to the depth that keeps it short."""
    depths = TreeView(model).tree.depth
    too_deep = np.append(depths, depths[-1] + 1)[min(len(depths), _MAX_NOTEBOOK_NODES)]
    text = export_text(model, max_depth=int(too_deep) - 1)
    return f"<pre style='text-align:left'>{html.escape(text)}</pre>"
