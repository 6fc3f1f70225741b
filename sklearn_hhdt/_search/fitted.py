"""What a search offers once it is fitted."""

import html
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from .._checks import check_integer
from .._compat.display import ExtendedDisplay, tree_as_html
from .._criteria import Criterion
from .._estimators.model import accept_any_table
from .._meta import HoldsWinner, final_step, leading_steps, target_of
from .._model.targets import Target
from .._storage.state import PlainState
from .data.dataset import is_collection, read_dataset
from .scoring.scorers import apply_scorer, check_scorings, get_scorer, scoring_for, takes_weights
from .shapes import ESTIMATOR, own_part


def _winner_has(method: str) -> Callable[[Any], bool]:
    def check(search: Any) -> bool:
        models = (
            [search.best_estimator_] if hasattr(search, "best_estimator_") else search._estimators()
        )
        return any(hasattr(final_step(model)[0], method) for model in models)

    return check


class FittedSearch(
    HoldsWinner, PlainState, ExtendedDisplay, MetaEstimatorMixin, ClassifierMixin, BaseEstimator
):
    scoring: Any
    refit: Any
    objectives: Any
    cv_results_: dict[str, Any]
    best_index_: int
    best_params_: dict[str, Any]
    best_score_: float
    best_criterion_: Criterion
    best_estimator_: Any
    _history: dict[str, np.ndarray]
    _front: np.ndarray
    _is_general: bool
    _seed_used: int

    def _estimators(self) -> list[Any]:
        raise NotImplementedError

    def _estimator(self) -> Any:
        """The first, which says what kind of target there is."""
        return self._estimators()[0]

    @property
    def _objectives(self) -> Any:
        return self.objectives

    def _unfitted(self, params: dict[str, Any]) -> Any:
        """The estimator of a row's parameters."""
        estimator = params.get(ESTIMATOR, self._estimator())
        return clone(estimator).set_params(**clone(own_part(params), safe=False))

    def _scorings(self) -> dict[str, Any]:
        return check_scorings(scoring_for(self._target, self.scoring))

    @property
    def _target(self) -> Target:
        return target_of(self._estimator())

    def _takes_weights(self, scoring: Any) -> bool:
        return takes_weights(scoring, self._estimator() if self.scoring is None else None)

    def _score_datasets(self, datasets: Any) -> float:
        raise NotImplementedError

    def _score_name(self) -> str:
        return self.refit if isinstance(self.refit, str) else next(iter(self._scorings()))

    def _model(self) -> Any:
        check_is_fitted(self)
        if self._is_general:
            raise NotFittedError(
                "This search was fitted on a list of datasets, so there is no single tree. Use "
                "search.estimators_[i] for dataset i, or fit the winner on your own data: "
                "clone(search.best_estimator_).fit(X, y)."
            )
        if not hasattr(self, "best_estimator_"):
            raise NotFittedError(
                "This search ran with refit=False, so there is no tree. Fit one with best_params_, "
                "or search again with refit=True."
            )
        return self.best_estimator_

    def predict(self, X: Any) -> np.ndarray:
        """Predict classes, amounts or risks with ``best_estimator_``."""
        return self._model().predict(X)

    @available_if(lambda search: search._target.decides)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict class probabilities with ``best_estimator_``."""
        return self._model().predict_proba(X)

    @available_if(lambda search: search._target.decides)
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Predict the logarithms of class probabilities with ``best_estimator_``."""
        return self._model().predict_log_proba(X)

    @available_if(_winner_has("predict_points"))
    def predict_points(self, X: Any) -> np.ndarray:
        """Return the scores of the winning card."""
        return final_step(self._model())[0].predict_points(self._transformed(X))

    @available_if(_winner_has("predict_survival"))
    def predict_survival(self, X: Any, times: Any) -> np.ndarray:
        """Return the winner's survival, as an array of rows by times."""
        return final_step(self._model())[0].predict_survival(self._transformed(X), times)

    @available_if(_winner_has("predict_survival"))
    def predict_survival_function(self, X: Any) -> np.ndarray:
        """Return the winner's function from times to survival, for each row."""
        return final_step(self._model())[0].predict_survival_function(self._transformed(X))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Score the winner by ``scoring``.

        Given ``X`` and ``y``, it scores the fitted tree. Given a list of datasets, it
        cross-validates the winning design on each, by ``cv``, and returns the mean.
        """
        check_is_fitted(self)
        if is_collection(X, y):
            return self._score_datasets(X)
        model = self._model()
        dataset = read_dataset(None, X, y, sample_weight, None, True, self._target)
        scoring = self._scorings()[self._score_name()]
        is_weighted = dataset.weights is not None and self._takes_weights(scoring)
        weights = dataset.weights if is_weighted else None
        return apply_scorer(scoring, model, X, dataset.y, weights)

    @available_if(_winner_has("apply"))
    def apply(self, X: Any) -> np.ndarray:
        """Return the leaf of the winning tree that each row reaches."""
        return final_step(self._model())[0].apply(self._transformed(X))

    @available_if(_winner_has("apply"))
    def decision_path(self, X: Any) -> Any:
        """Return which nodes of the winning tree each row passes, as a sparse array."""
        return final_step(self._model())[0].decision_path(self._transformed(X))

    def _transformed(self, X: Any) -> Any:
        for _, step in leading_steps(self._model()):
            X = X if hasattr(step, "fit_resample") else step.transform(X)
        return X

    def estimator_at(self, index: int) -> Any:
        """Return the unfitted estimator of a row of ``cv_results_`` or of ``pareto_front_``."""
        check_is_fitted(self)
        rows = self.cv_results_["params"]
        params = rows[check_integer("index", index, -len(rows), len(rows) - 1)]
        return self._unfitted(params)

    @property
    def feature_importances_(self) -> np.ndarray:
        """Those of the winning tree; in a pipeline, of the columns that reach it."""
        return final_step(self._model())[0].feature_importances_

    @property
    def scorer_(self) -> Any:
        """The scorer that ``scoring`` stands for; of a dict, a dict of them."""
        check_is_fitted(self)
        scorers = {name: get_scorer(each) for name, each in self._scorings().items()}
        return scorers if isinstance(self.scoring, Mapping | list | tuple) else scorers["score"]

    @property
    def classes_(self) -> np.ndarray:
        """The classes of ``best_estimator_``."""
        return self._model().classes_

    @property
    def n_features_in_(self) -> int:
        """The number of columns in ``fit``."""
        return self._model().n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The column names in ``fit``, if they were all strings."""
        return self._model().feature_names_in_

    @property
    def history_(self) -> Any:
        """A DataFrame with a row for each generation."""
        import pandas as pd

        check_is_fitted(self)
        return pd.DataFrame(self._history)

    @property
    def pareto_front_(self) -> Any:
        """The candidates that no other beats on the objectives, indexed as ``cv_results_``.

        If the score is the only objective, it is set against the number of nodes.
        """
        import pandas as pd

        check_is_fitted(self)
        names: tuple[str, ...] = (
            "params",
            "mean_test_score",
            "mean_n_nodes",
            "mean_cost",
            "length",
        )
        later = ["mean_n_leaves", "mean_n_terms", "mean_n_rules", "mean_column_cost"]
        later += [name for name in self.cv_results_ if name.startswith("mean_test_")]
        names += tuple(name for name in later if name in self.cv_results_)
        columns = {name: [self.cv_results_[name][row] for row in self._front] for name in names}
        return pd.DataFrame(columns, index=self._front)

    def describe(self) -> str:
        """Return the winning design in plain words."""
        check_is_fitted(self)
        return self._describe_row(self.best_index_)

    def _describe_row(self, row: int) -> str:
        model = final_step(self.estimator_at(row))[0]
        winner = final_step(getattr(self, "best_estimator_", model))[0]
        return model._describe(model._checked_params(), *winner._known_data())

    def _more_html(self) -> str:
        if not hasattr(self, "cv_results_"):
            return ""
        tree = final_step(getattr(self, "best_estimator_", None))[0]
        return self._summary_html() + (tree_as_html(self) if hasattr(tree, "_columns") else "")

    def _summary_html(self) -> str:
        results, unit = self.cv_results_, "rules" if "n_rules" in self._objectives else "nodes"
        lines = [
            f"<tr><th>{title}</th><td style='text-align:left'>"
            f"{html.escape(self._describe_row(row))}</td>"
            f"<td>{results['mean_test_score'][row]:.3f}</td>"
            f"<td>{results[f'mean_n_{unit}'][row]:.1f}</td></tr>"
            for title, row in (("Winner", self.best_index_), ("Start", 0))
        ]
        return (
            "<table><tr><th></th><th style='text-align:left'>Design</th><th>Score</th>"
            f"<th>{unit.title()}</th></tr>{''.join(lines)}</table>"
            f"<p>{len(results['params']):,} candidates in {len(self._history['generation']):,} "
            "generations. The winner's score is optimistic, since the same folds chose it.</p>"
        )

    def __sklearn_tags__(self) -> Tags:
        return self._target.tagged(accept_any_table(super().__sklearn_tags__()))
