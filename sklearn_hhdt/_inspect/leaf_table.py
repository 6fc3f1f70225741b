"""How each leaf's answer holds up on labelled rows."""

from typing import Any

import numpy as np

from .._model.intervals import Groups
from .._view.view import ModelView, TreeView
from .rows import read_rows, segments_of, weights_for


def leaf_report(model: Any, X: Any, y: Any, *, sample_weight: Any = None) -> Any:
    """Return a DataFrame that sets each leaf's answer beside what is observed there.

    Rows count at the leaf that ``apply`` gives them. Use rows that the tree was not fitted on.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    X : table of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), default=None
        Counts, exposures or other weights, as the model's ``weight_kind`` reads them.

    Returns
    -------
    DataFrame
        Indexed by node: ``rule``, ``prediction`` and ``rows``; then for each class
        ``predicted_<class>``, the mean of ``predict_proba`` over those rows, ``observed_<class>``,
        and Wilson's 95% interval for it, ``lower_<class>`` and ``upper_<class>``. The last three
        are NaN at a leaf without rows. A regression tree has those four columns once, without a
        class: the interval is Student's, or under a deviance that of a count, widened or narrowed
        by the spread that is seen. A leaf whose weights amount to fewer than two rows has none.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, leaf_report
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> leaf_report(tree, [[1], [3], [4]], ["low", "low", "high"])["observed_high"].tolist()
    [0.0, 0.5]
    """
    import pandas as pd

    view = TreeView(model)
    rows, parts, target = read_rows(view, X), segments_of(view), view.target
    truths = target.observe(y, n_rows := len(rows.encoded))
    weighed = weights_for(view, sample_weight, n_rows, "leaf_report")
    leaves = Groups(parts.of(rows.encoded), len(parts.rules), *weighed)
    table = {"rule": parts.rules, "prediction": target.predict(parts.answers), "rows": leaves.rows}
    for place, (ending, truth) in enumerate(zip(endings_of(view), truths, strict=True)):
        said = leaves.mean(rows.answers[:, place])
        table[f"predicted{ending}"] = np.where(np.isnan(said), parts.answers[:, place], said)
        table[f"observed{ending}"] = leaves.mean(truth)
        table[f"lower{ending}"], table[f"upper{ending}"] = target.interval(leaves, truth)
    return pd.DataFrame(table, parts.index)


def endings_of(view: ModelView) -> list[str]:
    """Of the report's titles, for each column of the answers."""
    return [f"_{name}" for name in view.classes] or [""]
