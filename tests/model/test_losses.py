"""Each row of the table of losses, against scikit-learn and its own derivatives."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_tweedie_deviance
from support import assert_equals_grid_search

from sklearn_hhdt import HeadDTRegressor, MOHeadDTSearch, from_json, to_json
from sklearn_hhdt._model.losses import AMOUNT_LOSSES, LOSSES

each_loss = pytest.mark.parametrize("loss", AMOUNT_LOSSES.values(), ids=AMOUNT_LOSSES)


def sample(loss, n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 3))
    y = rng.gamma(2, np.exp(0.6 * X[:, 0] - 0.3 * X[:, 1]))
    return X, y * (rng.random(n_rows) > 0.3 * loss.allows_zero), rng.uniform(0.5, 2, n_rows)


@each_loss
def test_it_is_half_of_scikit_learns_deviance(loss):
    _, y, means = sample(loss, 50)
    expected = [
        mean_tweedie_deviance([a], [b], power=loss.power) for a, b in zip(y, means, strict=True)
    ]
    np.testing.assert_allclose(2 * loss.of(y, means), expected)


@each_loss
def test_its_derivatives_are_those_of_the_score(loss):
    (_, y, means), step = sample(loss, 50), 1e-5
    below, above = (loss.link.inverse(loss.link.of(means) + x) for x in (-step, step))
    slopes = (loss.of(y, above) - loss.of(y, below)) / (2 * step)
    np.testing.assert_allclose(loss.gradient(y, means), slopes, atol=1e-6)
    bends = (loss.gradient(means, above) - loss.gradient(means, below)) / (2 * step)
    np.testing.assert_allclose(loss.hessian(means), bends, atol=1e-6)


@pytest.mark.kernels
@each_loss
def test_a_stump_has_the_least_deviance_of_all(loss):
    X, y, weights = sample(loss, 60)

    def deviance(is_left):
        means = [np.average(y[side], weights=weights[side]) for side in (is_left, ~is_left)]
        said = np.maximum(np.where(is_left, *means), 1e-300)
        return mean_tweedie_deviance(y, said, sample_weight=weights, power=loss.power)

    model = HeadDTRegressor(loss=loss.name, max_depth=1, min_samples_branch=1, min_samples_leaf=2)
    found = deviance(model.set_params(pruning=None).fit(X, y, weights).apply(X) == 1)
    assert found == pytest.approx(min(deviance(x <= cut) for x in X.T for cut in np.sort(x)[1:-2]))


@each_loss
def test_a_lone_formula_is_the_generalised_linear_model(loss):
    X, y, weights = sample(loss, 4000)
    model = HeadDTRegressor(loss=loss.name, leaf_terms=3, max_leaf_nodes=1).fit(X, y, weights)
    intercept, terms = model.tree_.formula(0)
    peer = TweedieRegressor(power=loss.power, alpha=0, tol=1e-8).fit(X[:, :2], y, weights)
    found = [intercept, *(term[1] for term in terms)]
    np.testing.assert_allclose(found, [peer.intercept_, *peer.coef_], atol=0.01)


@each_loss
def test_a_taught_and_evolved_tree_explains_most_of_what_the_truth_does(loss):
    X, y, weights = sample(loss, 3000)
    model = HeadDTRegressor(loss=loss.name, teacher="auto", growth="evolved", max_leaf_nodes=8)
    model.set_params(random_state=0).fit(X[:1000], y[:1000], weights[:1000])
    truth = np.exp(0.6 * X[:, 0] - 0.3 * X[:, 1])
    plain, ours, best = (
        mean_tweedie_deviance(y[1000:], said[1000:], power=loss.power)
        for said in (np.full(3000, y.mean()), model.predict(X), truth * y.mean() / truth.mean())
    )
    assert plain - ours > 0.5 * (plain - best)


def test_the_power_is_followed_searched_and_stored():
    X, y, _ = sample(LOSSES["tweedie"], 200)
    tree = HeadDTRegressor(loss="tweedie", teacher=None, leaf_penalty=1)
    search = MOHeadDTSearch(tree, search_space={"power": [1.1, 1.9]}, scoring="r2", random_state=0)
    assert_equals_grid_search(search, X, y)
    low, high = (clone(tree).set_params(power=power).fit(X, y) for power in (1.1, 1.9))
    assert (low.predict(X) != high.predict(X)).any()
    assert "power 1.9" in high.describe()
    copy = from_json(to_json(high))
    np.testing.assert_array_equal(copy.feature_importances_, high.feature_importances_)
