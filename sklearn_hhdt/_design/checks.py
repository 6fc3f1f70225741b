"""Checks of the parameters that are more than a number or a choice, as far as they need no data."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from .._checks import check_integer, check_number
from .._limits import MAX_TERMS
from .._model.targets import Target

# What stands for a teacher in a model from JSON, which cannot hold an estimator.
UNSTORED = "not stored: "


def check_max_terms(name: str, value: Any) -> None:
    check_integer(name, value, 1, MAX_TERMS)


def check_leaf_terms(name: str, value: Any) -> None:
    check_integer(name, value, 0, MAX_TERMS)


def by_column(name: str, value: Any) -> Any:
    if isinstance(value, str | bytes | set) or not np.iterable(value):
        raise ValueError(f"{name} must be a list, or a dict by column name; got {value!r}.")
    return value.items() if hasattr(value, "items") else enumerate(value)


def check_directions(name: str, value: Any) -> None:
    for key, direction in by_column(name, value):
        if not isinstance(direction, Real) or direction not in (-1, 0, 1):
            raise ValueError(f"{name}[{key!r}] must be 1, 0 or -1; got {direction!r}.")


def check_min_rows(name: str, value: Any) -> None:
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    is_count = is_whole and 1 <= int(value) < 2**31
    if not (is_count or (isinstance(value, Real) and 0 < float(value) < 1)):
        raise ValueError(
            f"{name} must be a whole number of rows from 1, or a share between 0 and 1; "
            f"got {value!r}."
        )


def describe_min_rows(value: float) -> str:
    if value < 1:
        return f"at least {100 * value:g}% of the rows in a leaf"
    return f"at least {value:,} row{'s' if value > 1 else ''} in a leaf"


def check_label(name: str, value: Any) -> None:
    if np.ndim(value) or isinstance(value, Mapping | set):
        raise ValueError(f"{name} must be one of the classes; got {value!r}.")


def check_teacher(name: str, value: Any) -> None:
    if isinstance(value, str) and (value == "auto" or value.startswith(UNSTORED)):
        return
    if isinstance(value, type) or not (hasattr(value, "fit") and hasattr(value, "get_params")):
        raise ValueError(f"{name} must be None, 'auto' or a scikit-learn estimator; got {value!r}.")


def check_teacher_suits(teacher: Any, target: Target) -> None:
    if isinstance(teacher, str | None):
        return
    if not target.decides and (is_classifier(teacher) or not hasattr(teacher, "predict")):
        raise ValueError(f"The teacher {type(teacher).__name__} must be a regressor.")
    if not hasattr(teacher, target.method):
        raise ValueError(
            f"The teacher {type(teacher).__name__} has no predict_proba. Wrap it in "
            "CalibratedClassifierCV, or choose another."
        )


def describe_teacher(value: Any) -> str:
    if not isinstance(value, str):
        return f"taught by {type(value).__name__}"
    return "taught by " + ("an ensemble" if value == "auto" else value.removeprefix(UNSTORED))


def check_column_costs(name: str, value: Any) -> None:
    for key, cost in by_column(name, value):
        check_number(f"{name}[{key!r}]", cost, 0)


def check_count_or_auto(name: str, value: Any) -> None:
    if not (isinstance(value, str) and value == "auto"):
        try:
            check_integer(name, value, 0)
        except ValueError:
            raise ValueError(f"{name} must be 'auto' or a count; got {value!r}.") from None
