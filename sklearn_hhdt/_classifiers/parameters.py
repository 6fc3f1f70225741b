"""From the classifiers' parameters to a design."""

import functools
from collections.abc import Callable, Mapping
from statistics import NormalDist
from typing import Any

import numpy as np

from .._checks import check_choice, check_flag, check_integer, check_number, check_seed, draw_seed
from .._criteria import Criterion
from .._induction import design
from .._induction.design import Design, Finish, Growth

# The parameters that shape a tree, as they are when an estimator lacks them.
DEFAULTS: dict[str, Any] = {
    "criterion": "gain_ratio",
    "binary_splits": False,
    "min_samples_branch": 2,
    "min_fraction_split": None,
    "max_node_accuracy": None,
    "max_depth": None,
    "missing_split": "weight",
    "missing_distribute": "fractional",
    "missing_predict": "all_branches",
    "pruning": "error_based",
    "confidence_factor": 0.25,
    "subtree_raising": True,
    "m_estimate": 2,
    "n_std_errors": 1.0,
    "holdout_fraction": 0.3,
    "thresholds": "midpoint",
    "random_state": None,
}


def _check_binary_splits(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_ | str) or value not in design.BINARY_SPLITS:
        raise ValueError(f"{name} must be True, False or 'one_vs_rest'; got {value!r}.")


_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "criterion": lambda _, value: Criterion(value),
    "binary_splits": _check_binary_splits,
    "min_samples_branch": functools.partial(check_integer, low=1),
    "min_fraction_split": functools.partial(check_number, low=0, high=1),
    "max_node_accuracy": functools.partial(check_number, low=0, high=1, ends="(]"),
    "max_depth": functools.partial(check_integer, low=1),
    "missing_split": functools.partial(check_choice, options=design.MISSING_SPLIT),
    "missing_distribute": functools.partial(check_choice, options=design.MISSING_DISTRIBUTE),
    "missing_predict": functools.partial(check_choice, options=design.MISSING_PREDICT),
    "pruning": functools.partial(check_choice, options=design.PRUNING),
    "confidence_factor": functools.partial(check_number, low=0, high=0.5, ends="(]"),
    "subtree_raising": check_flag,
    "m_estimate": functools.partial(check_number, low=0),
    "n_std_errors": functools.partial(check_number, low=0),
    "holdout_fraction": functools.partial(check_number, low=0, high=1, ends="()"),
    "thresholds": functools.partial(check_choice, options=("midpoint", "j48")),
    "random_state": lambda _, value: check_seed(value),
}
_STRENGTHS = {
    "error_based": "confidence_factor",
    "minimum_error": "m_estimate",
    "pessimistic": "n_std_errors",
    "cost_complexity": "n_std_errors",
}
HOLDOUT_PRUNERS = ("cost_complexity", "reduced_error")
_NO_STOPS = Finish()

as_criterion = functools.lru_cache(maxsize=2**12)(Criterion)


def check_parameters(params: Mapping[str, Any]) -> None:
    for name, value in params.items():
        if name in _CHECKS and not (value is None and DEFAULTS[name] is None):
            _CHECKS[name](name, value)


@functools.lru_cache(maxsize=256)
def _deviate(confidence: float) -> float:
    return -NormalDist().inv_cdf(confidence)


def to_design(params: Mapping[str, Any]) -> Design:
    """The design of checked parameters. Those that its pruner does not use leave no trace."""
    p = {**DEFAULTS, **params}
    pruning = p["pruning"]
    holds_out, by_error = pruning in HOLDOUT_PRUNERS, pruning == "error_based"
    growth = Growth(
        as_criterion(p["criterion"]),
        design.BINARY_SPLITS.index(p["binary_splits"]),
        p["min_samples_branch"],
        design.MISSING_SPLIT.index(p["missing_split"]),
        design.MISSING_DISTRIBUTE.index(p["missing_distribute"]),
        p["thresholds"] == "j48",
        p["holdout_fraction"] if holds_out else 0.0,
        draw_seed(p["random_state"]) if holds_out else 0,
    )
    finish = Finish(
        p["min_fraction_split"] or _NO_STOPS.min_fraction,
        p["max_node_accuracy"] or _NO_STOPS.max_accuracy,
        p["max_depth"] or _NO_STOPS.max_depth,
        design.PRUNING.index(pruning),
        p[_STRENGTHS[pruning]] if pruning in _STRENGTHS else 0.0,
        _deviate(p["confidence_factor"]) if by_error else 0.0,
        by_error and bool(p["subtree_raising"]),
        design.MISSING_PREDICT.index(p["missing_predict"]),
    )
    return Design(growth, finish)
