"""Metrics that have no shortcut are scored from a candidate's answers, with no estimator."""

import numpy as np
import pytest
from sklearn import metrics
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


def test_the_default_scoring_is_named_for_what_it_is():
    (X, y), tree = amount_table(0, 80), HeadDTRegressor(teacher=None, leaf_penalty=1)
    assert MOHeadDTSearch(tree).scoring == "auto"
    for scoring in ("auto", "f1_weighted"):  # the second is how earlier releases spelled it
        search = MOHeadDTSearch(tree, scoring=scoring, cv=2).fit(X, y)
        assert search.score(X, y) == metrics.r2_score(y, search.predict(X))
