"""Scorers as the user gives them: checking them, calling them, and what they need."""

import inspect
import warnings
from typing import Any

import numpy as np
from scipy.special import entr
from sklearn import config_context, metrics

from .._checks import suggestion
from .._compat.libraries import ScorerParts, scorer_parts
from .routing import weight_request

_PROBABILITY_LOSSES = {
    "neg_log_loss": metrics.log_loss,
    "neg_brier_score": metrics.brier_score_loss,
}
_HARD_TOLERANCE, _SOFT_TOLERANCE = 0.01, 0.004
_SOFT_METHODS = {"predict_proba", "predict_log_proba", "decision_function"}
_RANKINGS = (metrics.roc_auc_score, metrics.average_precision_score)
_BY_CLASS = (
    metrics.f1_score, metrics.fbeta_score, metrics.precision_score, metrics.recall_score,
    metrics.jaccard_score,
)  # fmt: skip


def check_scoring(scoring: Any) -> Any:
    if scoring is None:
        return "accuracy"
    names = metrics.get_scorer_names()
    if isinstance(scoring, str) and scoring not in names:
        raise ValueError(f"scoring={scoring!r} is not a known scorer.{suggestion(scoring, names)}")
    if not isinstance(scoring, str) and not callable(scoring):
        raise ValueError(f"scoring must be one scorer's name, or a callable; got {scoring!r}.")
    return metrics.check_scoring(scoring=scoring) if callable(scoring) else scoring


def parts_of(scoring: Any) -> ScorerParts | None:
    return scorer_parts(metrics.get_scorer(scoring))


def needs_probabilities(scoring: Any) -> bool:
    """A plain function is judged by whether its own code names such a method."""
    parts, code = parts_of(scoring), getattr(getattr(scoring, "func", scoring), "__code__", None)
    return not _SOFT_METHODS.isdisjoint(parts.methods if parts else getattr(code, "co_names", ()))


def score_tolerance(scoring: Any, codes: np.ndarray) -> float:
    """The difference in score that a smaller tree is worth, on this scorer's scale."""
    parts, shares = parts_of(scoring), np.bincount(codes) / len(codes)
    # A loss is judged against that of the class shares, which is small if a class is rare.
    if parts and parts.metric is metrics.log_loss:
        return _SOFT_TOLERANCE * float(entr(shares).sum())
    if parts and parts.metric is metrics.brier_score_loss:
        return _SOFT_TOLERANCE * float(1 - shares @ shares) / (2 if len(shares) == 2 else 1)
    return _SOFT_TOLERANCE if needs_probabilities(scoring) else _HARD_TOLERANCE


def needs_every_class(scoring: Any, n_classes: int) -> bool:
    """Whether a test part without some class makes the score undefined, or 0 for any model."""
    if (parts := parts_of(scoring)) is None:
        return False
    is_binary = parts.metric in _BY_CLASS and parts.options.get("average", "binary") == "binary"
    is_paired = n_classes == 2 and parts.metric is metrics.matthews_corrcoef
    return is_binary or is_paired or parts.metric in _RANKINGS or "d2_" in str(parts.metric)


def is_undefined_without_a_class(scoring: Any) -> bool:
    return (parts := parts_of(scoring)) is not None and parts.metric is metrics.roc_auc_score


def takes_weights(scoring: Any) -> bool:
    """Whether the scorer is to get ``sample_weight``. It warns if the scorer cannot take it."""
    if callable(scoring) and weight_request(scoring, "score") is False:
        return False
    if not _accepts_weights(scoring):
        warnings.warn(
            f"The scorer {scoring!r} takes no sample_weight, so the trees are fitted with weights "
            "but scored without them.",
            stacklevel=4,
        )
    return _accepts_weights(scoring)


def _accepts_weights(scoring: Any) -> bool:
    parts = parts_of(scoring)
    function = parts.metric if parts else metrics.get_scorer(scoring)
    return "sample_weight" in inspect.signature(function).parameters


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
    extra = {} if weights is None else {"sample_weight": weights}
    with config_context(enable_metadata_routing=False):
        return float(metrics.get_scorer(scoring)(model, X, y, **extra))
