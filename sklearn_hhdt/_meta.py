"""Looking into estimators that hold other estimators."""

from numbers import Integral
from typing import Any

from sklearn.base import BaseEstimator, is_regressor
from sklearn.pipeline import Pipeline

from ._model.targets import Amounts, Classes, Target
from ._model.weighing import AUTO


def final_step(estimator: Any) -> tuple[Any, str]:
    """The last step of nested pipelines, and the prefix of its parameters."""
    prefix = ""
    while isinstance(estimator, Pipeline) and estimator.steps:
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return estimator, prefix


def target_of(estimator: Any) -> Target:
    """Of any estimator. Anything else gets classes, and a later check can name it."""
    last = final_step(estimator)[0]
    if isinstance(own := getattr(last, "_target", None), Target):
        return own
    return Amounts() if isinstance(last, BaseEstimator) and is_regressor(last) else Classes()


def leading_steps(estimator: Any, prefix: str = "") -> list[tuple[str, Any]]:
    """The steps before the last, each with its full name."""
    if not isinstance(estimator, Pipeline):
        return []
    *steps, (name, last) = estimator.steps
    own = [(prefix + key, step) for key, step in steps if step not in (None, "passthrough")]
    return own + leading_steps(last, f"{prefix}{name}__")


def open_seeds(estimator: Any, seed: int) -> dict[str, int]:
    """``seed`` for each ``random_state``, at any depth, that would not give one result."""
    return {
        name: seed
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and not isinstance(value, Integral)
    }


class HoldsWinner:
    """A search, as what lies below the searches knows it."""

    def _model(self) -> Any:
        """The one fitted winner, or an error that says how to get one."""
        raise NotImplementedError


def weight_kind_of(estimator: Any) -> str:
    """What any estimator, or the one that it searches over, declares of its weights."""
    last = final_step(estimator)[0]
    return getattr(final_step(getattr(last, "estimator", last))[0], "weight_kind", AUTO)
