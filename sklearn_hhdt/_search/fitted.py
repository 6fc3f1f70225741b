"""What a search offers once it is fitted."""

import html
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._classifiers.base import PlainState, accept_any_table
from .._classifiers.description import describe
from .._criteria import Criterion
from .metrics import apply_scorer, check_scoring
from .tasks import is_collection, read_task
from .template import final_step


class FittedSearch(PlainState, MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    scoring: Any
    refit: Any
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

    def _estimator(self) -> Any:
        raise NotImplementedError

    def _score_datasets(self, datasets: Any) -> float:
        raise NotImplementedError

    def _model(self) -> Any:
        """The one fitted winner, or an error that says how to get one."""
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
        """Predict classes with ``best_estimator_``."""
        return self._model().predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Predict class probabilities with ``best_estimator_``."""
        return self._model().predict_proba(X)

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Predict the logarithms of class probabilities with ``best_estimator_``."""
        return self._model().predict_log_proba(X)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Score the winner by ``scoring``.

        Given ``X`` and ``y``, it scores the fitted tree. Given a list of datasets, it
        cross-validates the winning design on each, by ``cv``, and returns the mean.
        """
        check_is_fitted(self)
        if is_collection(X, y):
            return self._score_datasets(X)
        model, task = self._model(), read_task(None, X, y, sample_weight, None, is_raw=True)
        return apply_scorer(check_scoring(self.scoring), model, X, task.y, task.weights)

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
        """A DataFrame of the candidates that no other beats, indexed as ``cv_results_``."""
        import pandas as pd

        check_is_fitted(self)
        names = ("params", "mean_test_score", "mean_n_nodes", "mean_cost", "length")
        columns = {name: [self.cv_results_[name][row] for row in self._front] for name in names}
        return pd.DataFrame(columns, index=self._front)

    def describe(self) -> str:
        """Return the winning design in plain words."""
        check_is_fitted(self)
        return self._describe_row(self.best_index_)

    def _describe_row(self, row: int) -> str:
        classifier, prefix = final_step(self._estimator())
        params = self.cv_results_["params"][row].items()
        return describe(classifier.get_params() | {k.removeprefix(prefix): v for k, v in params})

    def _repr_html_inner(self) -> str:
        diagram = super()._repr_html_inner()
        return diagram + self._summary_html() if hasattr(self, "cv_results_") else diagram

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**kwargs)
        if "text/html" in bundle:
            bundle["text/html"] = self._repr_html_inner()
        return bundle

    def _summary_html(self) -> str:
        results = self.cv_results_
        lines = [
            f"<tr><th>{title}</th><td style='text-align:left'>"
            f"{html.escape(self._describe_row(row))}</td>"
            f"<td>{results['mean_test_score'][row]:.3f}</td>"
            f"<td>{results['mean_n_nodes'][row]:.1f}</td></tr>"
            for title, row in (("Winner", self.best_index_), ("Start", 0))
        ]
        return (
            "<table><tr><th></th><th style='text-align:left'>Design</th><th>Score</th>"
            f"<th>Nodes</th></tr>{''.join(lines)}</table>"
            f"<p>{len(results['params']):,} candidates in {len(self._history['generation']):,} "
            "generations. The winner's score is optimistic, since the same folds chose it.</p>"
        )

    def __sklearn_tags__(self) -> Tags:
        return accept_any_table(super().__sklearn_tags__())
