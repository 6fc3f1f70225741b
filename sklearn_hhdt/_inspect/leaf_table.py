"""How each leaf's answer holds up on labelled rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from .._data.inputs import read_labels, read_weights
from .._model.running import ends_of
from .._model.tree import node_answers
from .._view.view import TreeView
from .._view.wording import Wording
from .rows import read_rows

_TAIL = 0.025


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
    rows, words, rules = read_rows(view, X), Wording(view), dict(view.rules())
    labels = read_labels(y, len(rows.encoded), view.has_amounts)
    weights = read_weights(sample_weight, len(rows.encoded))
    leaves = _Leaves(view, list(rules), ends_of(view.tree, rows.encoded), weights)
    own, y = node_answers(view.tree)[leaves.nodes], labels.classes[labels.codes]
    interval: Callable[[np.ndarray], Any]
    if view.has_amounts:
        decisions, targets = own[:, 0], {"": y}
        interval = leaves.poisson_interval if view.tree.is_log else leaves.student_interval
    else:
        known, interval = view.estimator.classes_.tolist(), leaves.wilson_interval
        if strays := [label for label in labels.classes.tolist() if label not in known]:
            raise ValueError(f"y holds {strays[0]!r}, but the tree's classes are {known}.")
        codes = np.array([known.index(label) for label in labels.classes.tolist()])[labels.codes]
        decisions = view.estimator.classes_[view.labels[leaves.nodes]]
        targets = {f"_{name}": codes == place for place, name in enumerate(view.classes)}
    table = {"rule": list(map(words.rule, rules.values())), "prediction": decisions}
    table["rows"] = leaves.total(None)
    for place, (ending, target) in enumerate(targets.items()):
        predicted = leaves.mean(rows.answers[:, place])
        table[f"predicted{ending}"] = np.where(np.isnan(predicted), own[:, place], predicted)
        table[f"observed{ending}"] = leaves.mean(target)
        table[f"lower{ending}"], table[f"upper{ending}"] = interval(target)
    return pd.DataFrame(table, index=pd.Index(leaves.nodes, name="node"))


class _Leaves:
    """Means by leaf, and their 95% intervals. Each is NaN where it has too few rows."""

    def __init__(self, view: TreeView, nodes: list[int], ends: np.ndarray, weights: Any) -> None:
        self.nodes, self._ends, self._size = nodes, ends, view.tree.node_count
        self._weights = np.ones(len(ends)) if weights is None else weights
        self._exposure = np.where((totals := self.total(self._weights)) > 0, totals, np.nan)
        self._n_rows = self._exposure / self.mean(self._weights)

    def total(self, values: Any) -> np.ndarray:
        return np.bincount(self._ends, values, self._size)[self.nodes]

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.total(self._weights * values) / self._exposure

    def wilson_interval(self, is_in: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        share, prior = self.mean(is_in), stats.norm.isf(_TAIL) ** 2 / self._n_rows
        centre, spread = share + prior / 2, np.sqrt(prior * (share * (1 - share) + prior / 4))
        low, high = (centre - spread) / (1 + prior), (centre + spread) / (1 + prior)
        return np.clip(low, 0, share), np.clip(high, share, 1)

    def student_interval(self, amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        by_node, free = np.zeros(self._size), np.where(self._n_rows > 1, self._n_rows - 1, np.nan)
        by_node[self.nodes] = means = self.mean(amounts)
        variances = self.mean((amounts - by_node[self._ends]) ** 2)
        half = stats.t.isf(_TAIL, free) * np.sqrt(variances / free)
        return means - half, means + half

    def poisson_interval(self, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        events = self.total(self._weights * rates)
        low = np.nan_to_num(stats.gamma.ppf(_TAIL, events))
        high = stats.gamma.isf(_TAIL, events + 1)
        return low / self._exposure, high / self._exposure
