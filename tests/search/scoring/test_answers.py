"""Metrics that have no shortcut are scored from a candidate's answers, with no estimator."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.base import clone
from support import amount_table, assert_equals_grid_search, mixed_table

from sklearn_hhdt import HeadDTClassifier, HeadDTRegressor, MOHeadDTSearch
from sklearn_hhdt._search.execution.workload import Workload

MARGIN = metrics.make_scorer(
    lambda y, risk, pos_label: np.mean(risk * (y == pos_label)),
    response_method="predict_proba",
    pos_label=0,
)


@pytest.mark.parametrize(
    ("tree", "scoring", "n_classes"),
    [
        (HeadDTRegressor(leaf_terms=1), "neg_mean_absolute_error", 0),
        (HeadDTRegressor(missing_distribute="fractional"), "r2", 0),
        (HeadDTClassifier(), metrics.make_scorer(metrics.cohen_kappa_score), 3),
        (HeadDTClassifier(), "roc_auc_ovo", 3),
        (HeadDTClassifier(), MARGIN, 2),
    ],
)
def test_they_equal_a_grid_search(tree, scoring, n_classes, monkeypatch):
    monkeypatch.setattr(Workload, "_unfitted", lambda *_: pytest.fail("an estimator was built"))
    tree.set_params(teacher=None, growth="greedy")
    space = {"leaf_penalty": [0.5, 3.0]}
    search = MOHeadDTSearch(tree, search_space=space, scoring=scoring, cv=2, random_state=0)
    X, y = mixed_table(0, 120, 0.1, n_classes) if n_classes else amount_table(0, 120)
    assert_equals_grid_search(search, X, y)


@pytest.mark.parametrize("scoring", ["r2", "neg_mean_squared_error", "neg_root_mean_squared_error"])
@pytest.mark.parametrize(
    "params", [{"missing_distribute": "fractional", "binary_splits": False}, {"loss": "gamma"}]
)
def test_squared_errors_come_from_the_kernels(params, scoring, monkeypatch):
    (X, y), weights = amount_table(0, 150), np.arange(150) % 4 / 3
    tree = HeadDTRegressor(teacher=None, leaf_penalty=1, **params)
    monkeypatch.setattr(Workload, "_derive", lambda *_: pytest.fail("a tree was written out"))
    search = MOHeadDTSearch(tree, scoring=scoring, cv=2).fit(X, 1e6 * y, sample_weight=weights)
    for row, found in enumerate(search.cv_results_["split0_test_score"]):
        train, test = search.splits_[0]
        model = clone(tree).set_params(**search.cv_results_["params"][row])
        model.fit(X.iloc[train], 1e6 * y[train], weights[train])
        scorer = metrics.get_scorer(scoring)
        assert found == pytest.approx(
            scorer(model, X.iloc[test], 1e6 * y[test], sample_weight=weights[test])
        )


def test_the_default_scoring_is_named_for_what_it_is():
    (X, y), tree = amount_table(0, 80), HeadDTRegressor(teacher=None, leaf_penalty=1)
    assert MOHeadDTSearch(tree).scoring == "auto"
    for scoring in ("auto", "f1_weighted"):  # the second is how earlier releases spelled it
        search = MOHeadDTSearch(tree, scoring=scoring, cv=2).fit(X, y)
        assert search.score(X, y) == metrics.r2_score(y, search.predict(X))
