"""What both editors keep of a model's past, and how they judge an edit."""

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
from .._view.unwrapping import Unwrapped, making_of


class History(NamedTuple):
    origin: list[str]  # how the model was first made
    edits: list[str]
    kept: list[list[Any]]  # the feature and the threshold of each cut that was set by hand

    @classmethod
    def of(cls, found: Unwrapped) -> "History":
        model = found.estimator
        kept = model._facts.get("kept", [])
        return cls(making_of(found), list(getattr(model, "edits_", ())), kept)

    def written_on(self, fitted: Any, found: Unwrapped) -> Any:
        """The edited estimator, after any transformers."""
        facts = {"origin": self.origin, "edits": self.edits, "kept": self.kept}
        fitted._facts = {**fitted._facts, **facts}
        return make_pipeline(*found.transformers, fitted) if found.transformers else fitted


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
