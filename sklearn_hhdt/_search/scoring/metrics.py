"""The usual scores, from totals at the leaves, for many trees at once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn import metrics

from ..._induction.data.table import Table
from ..._induction.finishing.results import Results
from ..data.dataset import Dataset
from . import probability_metrics as soft
from .scorers import ERROR_COST, allows_absent_classes, method_of, parts_of


class Metric(NamedTuple):
    name: str
    sign: int = 1
    average: str = ""
    positive: int = 1  # the class that a binary score is about

    @property
    def needs_groups(self) -> bool:
        return self.name in ("roc_auc", "average_precision", "log_loss", "cost")

    @property
    def counts_labels(self) -> bool:
        return any(self.name == name for name, _ in _OF_LABELS.values())


class Confusion(NamedTuple):
    """Test weight by class; the first two have a line for each tree."""

    hits: np.ndarray
    predicted: np.ndarray
    actual: np.ndarray


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.inf)


_BY_CLASS: dict[str, Callable[[Confusion], np.ndarray]] = {
    "f1": lambda c: _ratio(2 * c.hits, c.predicted + c.actual),
    "precision": lambda c: _ratio(c.hits, c.predicted),
    "recall": lambda c: _ratio(c.hits, c.actual),
    "jaccard": lambda c: _ratio(c.hits, c.predicted + c.actual - c.hits),
}
# By scikit-learn's function: our name, and the options that we can follow.
_OF_LABELS = {
    **{getattr(metrics, f"{name}_score"): (name, {"average", "pos_label"}) for name in _BY_CLASS},
    metrics.accuracy_score: ("accuracy", set()),
    metrics.balanced_accuracy_score: ("balanced_accuracy", set()),
    metrics.matthews_corrcoef: ("matthews", set()),
}
_OF_PROBABILITIES = {
    metrics.roc_auc_score: ("roc_auc", {"average", "multi_class"}),
    metrics.average_precision_score: ("average_precision", {"pos_label"}),
    metrics.log_loss: ("log_loss", set()),
    metrics.brier_score_loss: ("brier", {"pos_label"}),
}
_OF_AMOUNTS = {
    metrics.r2_score: "r2",
    metrics.mean_squared_error: "squared_error",
    metrics.root_mean_squared_error: "root_squared_error",
}


def find_metric(scoring: Any, dataset: Dataset, is_complete: bool) -> Metric | None:
    """What is sure to give the scorer's results, if anything is.

    ``is_complete`` says that both parts of every fold have every class, or that the amounts of
    every test part vary.
    """
    labels, weights, parts = dataset.labels, dataset.test_weights, parts_of(scoring)
    if not dataset.target.decides:
        if is_complete and parts and parts.metric in _OF_AMOUNTS and not parts.options:
            return Metric(_OF_AMOUNTS[parts.metric], parts.sign)
        return None
    if parts is None:
        return Metric("cost", -1) if scoring == ERROR_COST and is_complete else None
    method = method_of(parts)
    known = {"predict": _OF_LABELS, "predict_proba": _OF_PROBABILITIES}.get(method, {})
    name, followed = known.get(parts.metric, (None, set()))
    if name is None or not parts.options.keys() <= followed:
        return None
    classes, label = labels.classes.tolist(), parts.options.get("pos_label", 1)
    is_about_one = len(classes) == 2 and label in classes
    metric = Metric(name, parts.sign, positive=classes.index(label) if is_about_one else 1)
    if name in _BY_CLASS:
        average = parts.options.get("average", "binary")
        # A macro average counts a class even if only weightless rows have it.
        has_zeros = weights is not None and not weights.all()
        is_sure = {"binary": is_about_one, "macro": not has_zeros, "weighted": True}
        if average == "micro" and name != "jaccard":
            return metric._replace(name="accuracy")
        return metric._replace(average=average) if is_sure.get(average) else None
    if name == "roc_auc":
        average = "binary" if len(classes) == 2 else parts.options.get("average", "macro")
        is_ovr = parts.options.get("multi_class") == "ovr" and average in ("macro", "weighted")
        is_sure_of_auc = is_complete and len(classes) > 1 and (average == "binary" or is_ovr)
        return metric._replace(average=average) if is_sure_of_auc else None
    if name == "average_precision":
        return metric if is_complete and is_about_one else None
    if name in ("log_loss", "brier"):
        # Both allow for a fold that lacks a class, but Brier's scale may then change.
        is_lenient = allows_absent_classes(parts) and name == "log_loss"
        return metric if (is_complete or is_lenient) and len(classes) > 1 else None
    return metric


def score_amounts(metric: Metric, results: Results, test: Table) -> np.ndarray:
    """A score for each line."""
    errors = results.lines["squared_error"] / test.weights.sum()
    if metric.name == "r2":
        centred = test.amounts - np.average(test.amounts, weights=test.weights)
        return metric.sign * (1 - errors / np.average(centred**2, weights=test.weights))
    return metric.sign * (errors if metric.name == "squared_error" else np.sqrt(errors))


def score_results(
    metric: Metric, results: Results, actual: np.ndarray, costs: np.ndarray
) -> np.ndarray:
    """A score for each line. ``actual`` is the test weight of each class."""
    if metric.name == "brier":
        scores = results.lines["squared_error"] / actual.sum() / (2 if len(actual) == 2 else 1)
    elif metric.name == "cost":
        scores = soft.error_cost(soft.read_groups(results), costs) / actual.sum()
    elif metric.needs_groups:
        scores = _score_groups(metric, soft.read_groups(results), actual)
    else:
        scores = _score_totals(metric, Confusion(results.hits, results.predicted, actual))
    return metric.sign * scores


def score_decisions(metric: Metric, decided: np.ndarray, test: Table, n_classes: int) -> float:
    """Of one model, given the place of the class that it predicts for each row."""
    by_row = (decided, decided == test.y), (decided, 1), (test.y, 1)
    hits, predicted, actual = (np.bincount(y, test.weights * x, n_classes) for y, x in by_row)
    return metric.sign * _score_totals(metric, Confusion(hits[None], predicted[None], actual))[0]


def _score_groups(metric: Metric, groups: soft.Groups, actual: np.ndarray) -> np.ndarray:
    if metric.name == "log_loss":
        return soft.log_loss(groups) / actual.sum()
    if metric.name == "average_precision":
        return soft.average_precision(groups, metric.positive)
    if metric.average == "binary":
        return soft.roc_auc(groups, 1)
    weights = actual if metric.average == "weighted" else np.ones(len(actual))
    return sum(w * soft.roc_auc(groups, c) for c, w in enumerate(weights)) / weights.sum()


def _score_totals(metric: Metric, c: Confusion) -> np.ndarray:
    if metric.name == "balanced_accuracy":
        return _BY_CLASS["recall"](c).sum(axis=1) / np.count_nonzero(c.actual)
    total = c.actual.sum()
    if metric.name == "matthews":
        covariance = c.hits.sum(axis=1) * total - (c.predicted * c.actual).sum(axis=1)
        spread = c.predicted.sum(axis=1) ** 2 - (c.predicted**2).sum(axis=1)
        spread *= total**2 - (c.actual**2).sum()
        return _ratio(covariance, np.sqrt(np.maximum(spread, 0)))
    by_class = _BY_CLASS["recall" if metric.name == "accuracy" else metric.name](c)
    if metric.average == "macro":
        return by_class.sum(axis=1) / np.count_nonzero(c.predicted + c.actual, axis=1)
    if metric.average == "binary":
        return by_class[:, metric.positive]
    return (by_class * c.actual).sum(axis=1) / total
