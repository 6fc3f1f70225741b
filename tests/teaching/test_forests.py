"""The default teacher's own trees, against scikit-learn's."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from sklearn_hhdt._teaching.ensemble import _boosted
from sklearn_hhdt._teaching.forests import Planter

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("seed", range(5))
def test_on_few_values_a_tree_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    Z, weights = rng.integers(8, size=(400, 4)).astype(np.float32), rng.uniform(0.2, 3, 400)
    amounts = Z[:, 0] * Z[:, 1] + 5 * rng.normal(size=400)
    labels, planter = np.digitize(amounts, [5, 20]), Planter(Z, weights, seed)
    habit, settings = {"max_depth": 3, "min_rows": 9}, {"max_depth": 3, "min_samples_leaf": 9}
    expected = DecisionTreeRegressor(**settings).fit(Z, amounts, weights).predict(Z)
    np.testing.assert_allclose(planter.forest(0, amounts, 1, n_tried=4, **habit)(Z)[:, 0], expected)
    expected = DecisionTreeClassifier(**settings).fit(Z, labels, weights).predict_proba(Z)
    np.testing.assert_allclose(planter.forest(labels, 1.0, 1, n_tried=4, **habit)(Z), expected)


@pytest.mark.parametrize(
    ("peer", "habit"),
    [(RandomForestClassifier, {"n_drawn": 600}), (ExtraTreesClassifier, {"cuts_at_random": True})],
)
def test_a_forest_is_as_good_as_scikit_learns(peer, habit):
    X, y = make_classification(3_000, 9, n_informative=5, n_classes=3, random_state=0)
    Z = X.astype(np.float32)
    forest = Planter(Z[:600], np.ones(600), 0).forest(y[:600], 1.0, 100, n_tried=3, **habit)
    expected = peer(random_state=0).fit(Z[:600], y[:600]).score(Z[600:], y[600:])
    assert np.mean(forest(Z[600:]).argmax(axis=1) == y[600:]) > expected - 0.015
    np.testing.assert_allclose(forest(Z).sum(axis=1), 1)


def test_boosting_is_as_good_as_scikit_learns():
    X, amounts = make_friedman1(4_000, noise=2, random_state=0)
    Z, y = X.astype(np.float32), amounts > 14

    def slopes(scores):
        return expit(scores) - y[:1000, None], expit(scores) * expit(-scores)

    planter, habit = Planter(Z[:1000], np.ones(1000), 0), {"max_depth": 3, "n_tried": 10}
    trees = planter.boosted(np.zeros(1), slopes, 50, 0.1, ridge=1.0, **habit)
    peer = GradientBoostingClassifier(n_estimators=50, random_state=0).fit(Z[:1000], y[:1000])
    expected = log_loss(y[1000:], peer.predict_proba(Z[1000:]))
    assert log_loss(y[1000:], expit(trees(Z[1000:]))) < expected + 0.01


def test_on_many_rows_boosting_finds_what_leaf_wise_boosting_does():
    X, y = make_classification(20_000, 12, n_informative=10, weights=[0.9], random_state=0)
    Z, seen, unseen = X.astype(np.float32), slice(12_000), slice(12_000, None)
    trees = _boosted(Planter(Z[seen], np.ones(12_000), 0), 1.0 * y[seen, None], expit)
    peer = HistGradientBoostingClassifier(
        learning_rate=0.15, max_iter=40, max_leaf_nodes=8, early_stopping=False
    ).fit(Z[seen], y[seen])
    expected = log_loss(y[unseen], peer.predict_proba(Z[unseen]))
    assert log_loss(y[unseen], expit(trees(Z[unseen]))) < expected


@pytest.mark.parametrize("rare", [-1, 1])
def test_one_rare_value_is_told_from_a_common_one(rare):
    Z = np.zeros((5_000, 1), np.float32)
    Z[7] = rare
    forest = Planter(Z, np.ones(5_000), 0).forest(0, np.abs(Z[:, 0]), 8, n_tried=1)
    np.testing.assert_allclose(forest(Z), np.abs(Z))
