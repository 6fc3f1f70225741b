"""Fitting and scoring any classifier on one split, as ``cross_validate`` would."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils import get_tags

from .._compat.libraries import take_rows
from .._search.data.dataset import Dataset, Split
from .._search.execution.jobs import Failure
from .._search.scoring.routing import fit_parameters
from .._search.scoring.scorers import apply_scorer
from .._view.unwrapping import innermost


class Metric(NamedTuple):
    scorer: Any
    is_weighted: bool


def run_trial(
    name: str, method: Any, dataset: Dataset, split: Split, metrics: list[Metric]
) -> list[float]:
    """Each metric's score, and then the size of the tree."""
    (X, y, weights), (X_test, y_test, test_weights) = map(dataset.rows, split)
    try:
        if hasattr(method, "__sklearn_tags__") and get_tags(method).input_tags.pairwise:
            X, X_test = (take_rows(part, split[0], axis=1) for part in (X, X_test))
        groups = None if dataset.groups is None else dataset.groups[split[0]]
        model = clone(method).fit(X, y, **fit_parameters(method, weights, groups))
        scores = [
            apply_scorer(scorer, model, X_test, y_test, test_weights if is_weighted else None)
            for scorer, is_weighted in metrics
        ]
    except (ValueError, TypeError) as error:
        raise ValueError(f"Method {name} failed on dataset {dataset.name}: {error}") from error
    except Exception as error:
        raise Failure(error).portable() from error.__cause__
    last = innermost(model).estimator
    as_stumps = 2 * getattr(last, "n_rules_", np.nan) + 1
    return [*scores, getattr(getattr(last, "tree_", None), "node_count", as_stumps)]
