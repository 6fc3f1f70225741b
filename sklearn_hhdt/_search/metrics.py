"""Scores: the usual ones from class totals, for many trees at once, and all others by scorer."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context, metrics

from .._checks import suggestion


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
_SYNONYMS = {"accuracy": "recall_weighted", "f1_micro": "recall_weighted"}
_SYNONYMS |= {"precision_micro": "recall_weighted", "recall_micro": "recall_weighted"}
_FROM_TOTALS = {
    *(f"{name}{average}" for name in _BY_CLASS for average in ("", "_weighted", "_macro")),
    *_SYNONYMS,
    "balanced_accuracy",
    "matthews_corrcoef",
}


def has_shortcut(scoring: Any, classes: np.ndarray, has_zero_weights: bool) -> bool:
    """Whether `score_totals` is sure to give what scikit-learn's scorer gives."""
    if not isinstance(scoring, str) or scoring not in _FROM_TOTALS:
        return False
    if scoring in _BY_CLASS:  # these score the class 1 of two, which has to come last
        return len(classes) == 2 and classes.dtype.kind in "biuf" and classes[1] == 1
    # A macro average counts a class even if only weightless rows have it.
    return not (has_zero_weights and scoring.endswith("_macro"))


def score_totals(scoring: str, c: Confusion) -> np.ndarray:
    if scoring == "balanced_accuracy":
        return _BY_CLASS["recall"](c).sum(axis=1) / np.count_nonzero(c.actual)
    total = c.actual.sum()
    if scoring == "matthews_corrcoef":
        covariance = c.hits.sum(axis=1) * total - (c.predicted * c.actual).sum(axis=1)
        spread = (c.predicted.sum(axis=1) ** 2 - (c.predicted**2).sum(axis=1)) * (
            total**2 - (c.actual**2).sum()
        )
        return _ratio(covariance, np.sqrt(np.maximum(spread, 0)))
    name, _, average = _SYNONYMS.get(scoring, scoring).partition("_")
    by_class = _BY_CLASS[name](c)
    if average == "weighted":
        return (by_class * c.actual).sum(axis=1) / total
    if average == "macro":
        return by_class.sum(axis=1) / np.count_nonzero(c.predicted + c.actual, axis=1)
    return by_class[:, -1]


def check_scoring(scoring: Any) -> Any:
    if scoring is None:
        return "accuracy"
    names = metrics.get_scorer_names()
    if isinstance(scoring, str) and scoring not in names:
        raise ValueError(f"scoring={scoring!r} is not a known scorer.{suggestion(scoring, names)}")
    if not isinstance(scoring, str) and not callable(scoring):
        raise ValueError(f"scoring must be one scorer's name, or a callable; got {scoring!r}.")
    return metrics.check_scoring(scoring=scoring) if callable(scoring) else scoring


_PROBABILITY_LOSSES = {
    "neg_log_loss": metrics.log_loss,
    "neg_brier_score": metrics.brier_score_loss,
}


def apply_scorer(scoring: Any, model: Any, X: Any, y: np.ndarray, weights: Any) -> float:
    if isinstance(scoring, str) and scoring in _PROBABILITY_LOSSES:
        # A small fold may lack a class, or hold one that training did not.
        labels = np.union1d(model.classes_, y)
        proba = np.zeros((len(y), len(labels)))
        proba[:, np.searchsorted(labels, model.classes_)] = model.predict_proba(X)
        loss = _PROBABILITY_LOSSES[scoring]
        return (
            -float(loss(y, proba, sample_weight=weights, labels=labels)) if len(labels) > 1 else 0.0
        )
    scorer = metrics.get_scorer(scoring)
    extra = {"sample_weight": weights} if weights is not None and _takes_weights(scorer) else {}
    with config_context(enable_metadata_routing=False):
        return float(scorer(model, X, y, **extra))


def _takes_weights(scorer: Any) -> bool:
    function = getattr(scorer, "_score_func", scorer)  # make_scorer wraps the metric
    return "sample_weight" in inspect.signature(function).parameters
