"""How each leaf's answer holds up on labelled rows."""

from typing import Any

import numpy as np

from .._data.inputs import read_weights
from .._model.intervals import Groups
from .._model.running import ends_of
from .._view.answers import words_for
from .._view.view import ModelView, TreeView
from .rows import read_rows


def leaf_report(model: Any, X: Any, y: Any, *, sample_weight: Any = None) -> Any:
    """Return a DataFrame that sets each leaf's answer beside what is observed there.

    Rows count at the leaf that ``apply`` gives them. Use rows that the tree was not fitted on.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    X : table of shape (n_samples, n_features)
    y : array-like of shape (n_samples,)
    sample_weight : array-like of shape (n_samples,), default=None
        Means are weighted, and intervals use the effective number of rows. For a Poisson tree it
        is the exposure.

    Returns
    -------
    DataFrame
        Indexed by node: ``rule``, ``prediction`` and ``rows``; then for each class
        ``predicted_<class>``, the mean of ``predict_proba`` over those rows, ``observed_<class>``,
        and Wilson's 95% interval for it, ``lower_<class>`` and ``upper_<class>``. The last three
        are NaN at a leaf without rows. A regression tree has those four columns once, without a
        class: the interval is Student's, or the exact one for Poisson counts.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, leaf_report
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> leaf_report(tree, [[1], [3], [4]], ["low", "low", "high"])["observed_high"].tolist()
    [0.0, 0.5]
    """
    import pandas as pd

    view = TreeView(model)
    rows, words, rules = read_rows(view, X), words_for(view), dict(view.rules())
    ends, target, nodes = ends_of(view.tree, rows.encoded), view.target, list(rules)
    truths = target.observe(y, len(ends))
    leaves = Groups(ends, view.tree.node_count, read_weights(sample_weight, len(ends)))
    table = {"prediction": target.predict(view.answers), "rows": leaves.total(None)}
    for place, (ending, truth) in enumerate(zip(endings_of(view), truths, strict=True)):
        said = leaves.mean(rows.answers[:, place])
        table[f"predicted{ending}"] = np.where(np.isnan(said), view.answers[:, place], said)
        table[f"observed{ending}"] = leaves.mean(truth)
        table[f"lower{ending}"], table[f"upper{ending}"] = target.interval(leaves, truth)
    report = pd.DataFrame(table).loc[nodes].rename_axis("node")
    report.insert(0, "rule", list(map(words.rule, rules.values())))
    return report


def endings_of(view: ModelView) -> list[str]:
    """Of the report's titles, for each column of the answers."""
    return [f"_{name}" for name in view.classes] or [""]
