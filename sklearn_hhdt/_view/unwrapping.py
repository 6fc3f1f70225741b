"""Finding the fitted model inside searches and pipelines, and what its columns are called."""

from typing import Any, NamedTuple

from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._compat.libraries import scorer_parts
from .._estimators.model import BaseModel
from .._meta import HoldsWinner, final_step, leading_steps
from .._model.targets import Cutoff


class Unwrapped(NamedTuple):
    estimator: Any
    transformers: list[Any]  # in order; samplers, which do nothing to new rows, are left out
    cutoff: Cutoff | None

    def transform(self, X: Any) -> Any:
        for transformer in self.transformers:
            X = transformer.transform(X)
        return X


def innermost(model: Any) -> Unwrapped:
    """Whatever is left when all the wrappers are off."""
    transformers, cutoff = [], None
    while True:
        if isinstance(model, Pipeline):
            transformers += [s for _, s in leading_steps(model) if not hasattr(s, "fit_resample")]
            model = final_step(model)[0]
        elif isinstance(model, FrozenEstimator):
            model = model.estimator
        elif isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
            check_is_fitted(model)
            cutoff = cutoff or _cutoff(model)
            model = getattr(model, "estimator_", model.estimator)
        elif isinstance(model, HoldsWinner):
            model = model._model()
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            return Unwrapped(model, transformers, cutoff)


def unwrap(model: Any) -> Unwrapped:
    found = innermost(model)
    if not isinstance(found.estimator, BaseModel):
        raise ValueError(
            "Expected a fitted tree or search of sklearn_hhdt, alone or in a Pipeline, a "
            "refitted GridSearchCV, a FrozenEstimator or a threshold classifier; got "
            f"{type(found.estimator).__name__}."
        )
    check_is_fitted(found.estimator)
    return found


def _cutoff(model: Any) -> Cutoff:
    if isinstance(model, FixedThresholdClassifier):
        label, threshold = model.pos_label, 0.5 if model.threshold == "auto" else model.threshold
    else:
        parts, threshold = scorer_parts(get_scorer(model.scoring)), model.best_threshold_
        label = parts.positive_label if parts else None
    classes = model.classes_.tolist()
    return Cutoff(classes.index(label) if label in classes else 1, float(threshold))


def column_names(found: Unwrapped) -> list[str]:
    """Past a step that cannot say what it does to names, they are plainly not the user's."""
    if known := found.estimator._schema.names:
        return known
    names, prefix = None, "x"
    for step in found.transformers:
        if names is None and prefix != "x" and not hasattr(step, "feature_names_in_"):
            names = [f"{prefix}{place}" for place in range(getattr(step, "n_features_in_", 0))]
        try:
            names = list(step.get_feature_names_out(names))
        except (AttributeError, ValueError):
            names, prefix = None, "transformed_"
    return names or [f"{prefix}{place}" for place in range(found.estimator.n_features_in_)]
