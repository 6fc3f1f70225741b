"""The estimator that a search varies: a classifier, or a pipeline that ends in one."""

from numbers import Integral
from typing import Any, NamedTuple

from sklearn import config_context
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from .._classifiers import EvolvedSplitTreeClassifier, HeadDTClassifier


class Template(NamedTuple):
    estimator: Any
    classifier: Any
    prefix: str  # of the classifier's parameters within the estimator's
    seeds: dict[str, int]  # for each random_state that was left open, by its full name

    @property
    def has_transformers(self) -> bool:
        return self.classifier is not self.estimator

    @property
    def is_stock(self) -> bool:
        """A subclass may fit or predict in its own way, so no shortcut is safe for it."""
        return type(self.classifier) in (EvolvedSplitTreeClassifier, HeadDTClassifier)

    def full_params(self, params: dict[str, Any]) -> dict[str, Any]:
        if not self.prefix:
            return self.seeds | params
        return self.seeds | {self.prefix + name: value for name, value in params.items()}

    def fit(self, estimator: Any, X: Any, y: Any, weights: Any) -> Any:
        """Fit a copy of the estimator. Weights go to the classifier alone."""
        extra = {} if weights is None else {self.prefix + "sample_weight": weights}
        with config_context(enable_metadata_routing=False):
            return estimator.fit(X, y, **extra)


def final_step(estimator: Any) -> tuple[Any, str]:
    prefix = ""
    while isinstance(estimator, Pipeline) and estimator.steps:
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return estimator, prefix


def open_seeds(estimator: Any, seed: int) -> dict[str, int]:
    """``seed`` for each ``random_state``, at any depth, that would not give one result."""
    return {
        name: seed
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and not isinstance(value, Integral)
    }


def make_template(estimator: Any, allowed: tuple[type, ...], seed: int) -> Template:
    if not isinstance(final_step(estimator)[0], allowed):
        names = " or ".join(cls.__name__ for cls in allowed)
        raise ValueError(
            f"estimator must be {names}, or a Pipeline ending in one; got {estimator!r}."
        )
    estimator = clone(estimator)
    seeds = open_seeds(estimator, seed)
    classifier, prefix = final_step(estimator.set_params(**seeds))
    classifier._tree_params()
    return Template(estimator, classifier, prefix, seeds)


def transformer_steps(estimator: Any) -> list[tuple[str, Any]]:
    """The steps before the classifier, nested pipelines flattened."""
    steps = []
    while isinstance(estimator, Pipeline):
        steps += estimator.steps[:-1]
        estimator = estimator.steps[-1][1]
    return steps
