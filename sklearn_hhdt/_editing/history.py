"""What both editors keep of a model's past, and how they judge an edit."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import make_pipeline

from .._search.data.dataset import read_dataset
from .._search.fitted import FittedSearch
from .._search.scoring.scorers import (
    apply_scorer,
    check_scoring,
    name_of,
    scoring_for,
    takes_weights,
)
from .._view.unwrapping import Unwrapped, making_of, unwrap
from .calibration import checked_rate


class History(NamedTuple):
    origin: list[str]  # how the model was first made
    edits: list[str]
    kept: list[list[Any]]  # the feature and the threshold of each cut that was set by hand
    rate: float | None  # to which the answers are calibrated

    @classmethod
    def of(cls, found: Unwrapped) -> "History":
        model = found.estimator
        kept = model._facts.get("kept", [])
        return cls(
            making_of(found), list(getattr(model, "edits_", ())), kept, model._facts.get("rate")
        )

    def noting(self, sentence: str) -> "History":
        return self._replace(edits=[*self.edits, sentence])

    def calibrated(self, rate: Any, model: Any) -> "History":
        rate = checked_rate(rate, model._predictor.target)
        return self._replace(rate=rate).noting(f"The answers were calibrated to a mean of {rate:g}")

    def written_on(self, fitted: Any, found: Unwrapped) -> Any:
        """The edited estimator, after any transformers."""
        facts: dict[str, Any] = {"origin": self.origin, "edits": self.edits, "kept": self.kept}
        facts |= {} if self.rate is None else {"rate": self.rate}
        fitted._facts = {**fitted._facts, **facts}
        return make_pipeline(*found.transformers, fitted) if found.transformers else fitted


def open_for_editing(model: Any, sample_weight: Any, user: str) -> Unwrapped:
    found = unwrap(model)
    if found.cutoff is not None:
        raise ValueError(
            "A threshold classifier cannot be edited. Edit the model within it, and wrap the "
            "edited model again."
        )
    found.estimator._weighing.warn_if_lacking(sample_weight, user)
    found.warn_of_samplers("its answers will change: the editor takes the rows as they are.")
    return found


def own_copy(X: Any) -> Any:
    """Of a table whose values encoding might share with the caller."""
    return copy.deepcopy(X) if isinstance(X, np.ndarray) or hasattr(X, "iloc") else X


def compared(
    found: Unwrapped,
    edited: Any,
    sizes: dict[str, Callable[[Any], int]],
    X: Any,
    y: Any,
    weights: Any,
    scoring: Any,
) -> Any:
    import pandas as pd

    X, target, search = found.transform(X), edited._predictor.target, found.search
    if scoring is None and isinstance(search, FittedSearch):
        scoring = search._scorings()[search._score_name()]
    elif scoring is None and isinstance(getattr(search, "scoring", None), str):
        scoring = search.scoring
    scoring = check_scoring(scoring_for(target, scoring or target.own_scoring))
    dataset = read_dataset(None, X, y, weights, None, True, target)
    scored = dataset.weights if weights is not None and takes_weights(scoring) else None
    measures = {"score": lambda model: apply_scorer(scoring, model, X, dataset.y, scored), **sizes}
    models = {"before": found.estimator, "after": edited}
    table = {f"{name}_{at}": f(x) for name, f in measures.items() for at, x in models.items()}
    differs = target.differ(found.estimator.predict(X), edited.predict(X), 1e-9, y)
    table["changed"] = np.average(differs, weights=dataset.weights)
    return pd.Series(table, name=name_of(scoring))
