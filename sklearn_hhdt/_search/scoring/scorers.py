"""Scorers as the user gives them: checking them, calling them, and what they need."""

import inspect
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import entr
from sklearn import config_context, metrics

from ..._checks import suggestion
from ..._compat.libraries import ScorerParts, scorer_parts
from ..._data.costs import cost_values, named_costs
from ..._data.frames import read_frame
from ..._meta import final_step
from ..._model.labels import read_times
from ..._model.survival_scores import FollowUp, brier_by_row, concordance
from ..._model.targets import Classes, Target
from ..._model.times import Times
from ..._view.unwrapping import innermost
from ..data.dataset import Dataset
from .routing import weight_request

ERROR_COST = "neg_error_cost"

_HARD_TOLERANCE, _SOFT_TOLERANCE = 0.01, 0.004
_DEVIANCE_TOLERANCE = 0.0006
# On a small table R² is noisy, and a teacher's tree gains its last hundredths by doubling in size.
_R2_TOLERANCES, _R2_NOISE = (0.01, 0.025), 1.1
_RANKINGS = (metrics.roc_auc_score, metrics.average_precision_score)
_BY_CLASS = (
    metrics.f1_score, metrics.fbeta_score, metrics.precision_score, metrics.recall_score,
    metrics.jaccard_score,
)  # fmt: skip


def check_scorings(scoring: Any) -> dict[str, Any]:
    """By name. A lone scorer is called "score"."""
    if isinstance(scoring, list | tuple) and all(isinstance(name, str) for name in scoring):
        scoring = {name: name for name in scoring}
    if not isinstance(scoring, Mapping):
        return {"score": check_scoring(scoring)}
    if not (scoring and all(isinstance(name, str) for name in scoring)):
        raise ValueError(f"scoring needs at least one scorer, each with a name; got {scoring!r}.")
    return {name: check_scoring(each) for name, each in scoring.items()}


def scoring_for(target: Target, scoring: Any) -> Any:
    """Without classes, the first releases' default and None stand for the target's score too."""
    defaults = ("auto",) if target.decides else ("auto", "f1_weighted", None)
    return target.scoring if isinstance(scoring, str | None) and scoring in defaults else scoring


def check_scoring(scoring: Any) -> Any:
    if scoring is None:
        return "accuracy"
    names = [*metrics.get_scorer_names(), *_OWN_SCORERS]
    if isinstance(scoring, str) and scoring not in names:
        raise ValueError(f"scoring={scoring!r} is not a known scorer.{suggestion(scoring, names)}")
    if not isinstance(scoring, str) and not callable(scoring):
        raise ValueError(f"scoring must be one scorer's name, or a callable; got {scoring!r}.")
    return metrics.check_scoring(scoring=scoring) if callable(scoring) else scoring


def _neg_error_cost(model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """Minus the mean cost of a prediction, by the tree's own ``cost_matrix``."""
    tree = final_step(model)[0]
    tree = final_step(getattr(tree, "best_estimator_", tree))[0]
    if not hasattr(tree, "cost_matrix"):
        raise ValueError(f"{ERROR_COST!r} needs a cost_matrix, which {type(tree).__name__} lacks.")
    classes = np.union1d(tree.classes_, y)
    costs = 1 - np.eye(len(classes))
    if tree.cost_matrix is not None:
        costs = cost_values(named_costs(tree.cost_matrix, classes.tolist()))
    paid = costs[np.searchsorted(classes, y), np.searchsorted(classes, model.predict(X))]
    return -float(np.average(paid, weights=sample_weight))


def _neg_integrated_brier_score(model: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
    """Over the middle 80% of these rows' follow-up, with their own censoring."""
    found = innermost(model)
    if not hasattr(found.estimator, "_survival_at"):
        raise ValueError(
            f"This score is for survival models, not {type(found.estimator).__name__}."
        )
    X = found.transform(X)
    rows = FollowUp(read_times(y, read_frame(X).n_rows), sample_weight)
    losses = brier_by_row(rows, lambda times: [found.estimator._survival_at(X, times)])
    return -float(np.average(losses, weights=sample_weight))


_OWN_SCORERS = {ERROR_COST: _neg_error_cost, Times.own_scoring: metrics.make_scorer(concordance)}
_OWN_SCORERS["neg_integrated_brier_score"] = _neg_integrated_brier_score


def get_scorer(scoring: Any) -> Any:
    is_own = isinstance(scoring, str) and scoring in _OWN_SCORERS
    return _OWN_SCORERS[scoring] if is_own else metrics.get_scorer(scoring)


def parts_of(scoring: Any) -> ScorerParts | None:
    """Its options are only those that can make a difference, so that equal scorers look alike."""
    if (parts := scorer_parts(get_scorer(scoring))) is None or not inspect.isfunction(parts.metric):
        return parts
    idle = {name: p.default for name, p in inspect.signature(parts.metric).parameters.items()}
    idle |= {"zero_division": 0}  # by default too it gives 0, but warns
    options = {
        name: value
        for name, value in parts.options.items()
        if name == "pos_label" or not (np.isscalar(value) and value == idle.get(name))
    }
    options = {name: x for name, x in options.items() if x is not None or name == "average"}
    return parts._replace(options=options)


def method_of(parts: ScorerParts) -> str:
    """The one that a scorer calls on our classifiers, which have no ``decision_function``."""
    return next((method for method in parts.methods if method != "decision_function"), "")


def counts_plain_errors(scoring: Any) -> bool:
    """Whether it is accuracy, or a mean of F in which every row counts alike."""
    if (parts := parts_of(scoring)) is None or parts.sign < 0:
        return False
    options = {name: value for name, value in parts.options.items() if name != "pos_label"}
    if parts.metric is metrics.f1_score:
        return options in ({"average": "weighted"}, {"average": "micro"})
    return parts.metric is metrics.accuracy_score and not options


def allows_absent_classes(parts: ScorerParts) -> bool:
    """Whether it is a loss that we work out over all classes, though a small fold lacks some."""
    is_loss = parts.metric in (metrics.log_loss, metrics.brier_score_loss)
    return is_loss and method_of(parts) == "predict_proba" and not parts.options


def score_tolerance(scoring: Any, dataset: Dataset, is_soft: bool, tree: Any) -> float:
    """The difference in score that a smaller tree is worth, on this scorer's scale."""
    if isinstance(dataset.target, Times):
        return _SOFT_TOLERANCE if parts_of(scoring) else _SOFT_TOLERANCE / 4
    if not dataset.target.decides:
        return _amount_tolerance(parts_of(scoring), dataset.y, tree)
    labels = dataset.labels
    parts, shares = parts_of(scoring), np.bincount(labels.codes) / len(labels.codes)
    if scoring == ERROR_COST and tree.cost_matrix is not None:
        costs = cost_values(named_costs(tree.cost_matrix, labels.classes.tolist()))
        return _HARD_TOLERANCE * float((shares @ costs).min() - shares @ costs.min(axis=1))
    # A loss is judged against that of the class shares, which is small if a class is rare.
    if parts and parts.metric is metrics.log_loss:
        return _SOFT_TOLERANCE * float(entr(shares).sum())
    if parts and parts.metric is metrics.brier_score_loss:
        return _SOFT_TOLERANCE * float(1 - shares @ shares) / (2 if len(shares) == 2 else 1)
    return _SOFT_TOLERANCE if is_soft else _HARD_TOLERANCE


def _amount_tolerance(parts: ScorerParts | None, y: np.ndarray, tree: Any) -> float:
    """A loss is judged against that of the mean. A share explained of rare events is small."""
    deviances = metrics.d2_tweedie_score, metrics.mean_poisson_deviance
    if parts and parts.metric in deviances:
        share = _DEVIANCE_TOLERANCE
    elif not hasattr(tree, "leaf_terms") or tree.max_leaf_nodes or tree.leaf_terms:  # it is small
        share = _R2_TOLERANCES[0]
    else:
        share = float(np.clip(_R2_NOISE / np.sqrt(len(y)), *_R2_TOLERANCES))
    if parts is None or parts.sign > 0:
        return share
    return share * float(parts.metric(y, np.full(len(y), y.mean()), **parts.options))


def needs_every_class(scoring: Any, n_classes: int) -> bool:
    """Whether a test part without some class makes the score undefined, or 0 for any model."""
    if (parts := parts_of(scoring)) is None:
        return False
    is_binary = parts.metric in _BY_CLASS and parts.options.get("average", "binary") == "binary"
    is_paired = n_classes == 2 and parts.metric is metrics.matthews_corrcoef
    return is_binary or is_paired or parts.metric in _RANKINGS or "d2_" in str(parts.metric)


def is_undefined_without_a_class(scoring: Any) -> bool:
    return (parts := parts_of(scoring)) is not None and parts.metric is metrics.roc_auc_score


def is_undefined_without_events(scoring: Any) -> bool:
    parts = parts_of(scoring)
    return bool(parts and parts.metric is metrics.d2_tweedie_score and parts.options.get("power"))


def takes_weights(scoring: Any, stands_for: Any = None) -> bool:
    """Whether the scorer is to get ``sample_weight``. It warns if the scorer cannot take it.

    If it ``stands_for`` an estimator's own ``score``, that one's request counts.
    """
    asker = scoring if callable(scoring) else None
    asker = asker if stands_for is None else final_step(stands_for)[0]
    if asker is not None and weight_request(asker, "score") is False:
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
    function = parts.metric if parts else get_scorer(scoring)
    return "sample_weight" in inspect.signature(function).parameters


def apply_scorer(scoring: Any, model: Any, X: Any, y: np.ndarray, weights: Any) -> float:
    if (parts := parts_of(scoring)) is not None and allows_absent_classes(parts):
        return score_answers(parts, Classes(model.classes_), model.predict_proba(X), y, weights)
    extra = {} if weights is None else {"sample_weight": weights}
    with config_context(enable_metadata_routing=False):
        return float(get_scorer(scoring)(model, X, y, **extra))


def metric_of(scoring: Any, target: Target) -> ScorerParts | None:
    """If the scorer needs nothing of a model but its answers."""
    parts = parts_of(scoring)
    return parts if parts and method_of(parts) in ("predict", target.method) else None


def score_answers(parts: ScorerParts, target: Any, answers: Any, y: Any, weights: Any) -> float:
    """What the scorer gives a model that answers so."""
    options = parts.options | ({} if weights is None else {"sample_weight": weights})
    if method_of(parts) == "predict":
        answers = target.predict(answers)
    elif allows_absent_classes(parts):
        options["labels"] = labels = np.union1d(target.classes, y)
        if len(labels) == 1:
            return 0.0
        answers, given = np.zeros((len(y), len(labels))), answers
        answers[:, np.searchsorted(labels, target.classes)] = given
    elif len(target.classes) <= 2:
        label = parts.positive_label
        answers = answers[:, 1 if label is None else target.classes.tolist().index(label)]
    return parts.sign * float(parts.metric(y, answers, **options))


def name_of(scoring: Any) -> str:
    function = parts.metric if (parts := parts_of(scoring)) else scoring
    return scoring if isinstance(scoring, str) else getattr(function, "__name__", repr(scoring))
