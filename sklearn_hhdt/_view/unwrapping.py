"""Finding the fitted model inside searches and pipelines, and what its columns are called."""

import warnings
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
    samplers: list[str]  # their names
    search: Any  # the one that chose the estimator, if any

    def warn_of_samplers(self, consequence: str) -> None:
        if self.samplers:
            message = f"The model was fitted on the rows that {self.samplers[0]} left or made, so "
            warnings.warn(message + consequence, stacklevel=3)

    def transform(self, X: Any) -> Any:
        for transformer in self.transformers:
            X = transformer.transform(X)
        return X


def innermost(model: Any) -> Unwrapped:
    """Whatever is left when all the wrappers are off."""
    transformers, cutoff, samplers, search = [], None, [], None
    while True:
        if isinstance(model, Pipeline):
            steps = [step for _, step in leading_steps(model)]
            transformers += [step for step in steps if not hasattr(step, "fit_resample")]
            samplers += [type(step).__name__ for step in steps if hasattr(step, "fit_resample")]
            model = final_step(model)[0]
        elif isinstance(model, FrozenEstimator):
            model = model.estimator
        elif isinstance(model, FixedThresholdClassifier | TunedThresholdClassifierCV):
            check_is_fitted(model)
            cutoff = cutoff or _cutoff(model)
            model = getattr(model, "estimator_", model.estimator)
        elif isinstance(model, HoldsWinner):
            search, model = model, model._model()
        elif hasattr(model, "best_estimator_"):
            search, model = model, model.best_estimator_
        else:
            return Unwrapped(model, transformers, cutoff, samplers, search)


def unwrap(model: Any) -> Unwrapped:
    found = innermost(model)
    if not isinstance(found.estimator, BaseModel):
        raise ValueError(
            "Expected a fitted tree, card or search of sklearn_hhdt, alone or in a Pipeline, a "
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


def making_of(found: Unwrapped) -> list[str]:
    """Sentences on how a model was made, before any edit."""
    if "origin" in (facts := found.estimator._facts):
        return facts["origin"]
    steps = ", ".join(type(step).__name__ for step in found.transformers)
    n_candidates = len(getattr(found.search, "cv_results_", {}).get("params", ()))
    sentences = [f"The columns first pass through {steps}"] if steps else []
    sentences += [f"Its rows are those that {name} left or made" for name in found.samplers]
    if n_candidates:
        sentences.append(f"A search chose the design from {n_candidates:,} candidates")
    return sentences + found.estimator._making()
