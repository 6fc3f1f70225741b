from types import SimpleNamespace

import numpy as np
import pytest

from sklearn_hhdt._induction.data.trends import Trends, find_trends


@pytest.mark.parametrize("spread", [0, 1])
def test_on_noise_a_small_p_value_is_about_as_rare_as_it_says(spread):
    rng, chances = np.random.default_rng(0), []
    for _ in range(300):
        X = np.column_stack([rng.normal(size=(200, 5)), rng.geometric(0.2, 200).clip(max=30) - 1])
        exposures, weights = rng.exponential(0.5, len(X)), rng.lognormal(0, spread, len(X))
        rates = rng.poisson(exposures) / exposures
        real = SimpleNamespace(X=X, amounts=rates, weights=exposures * weights)
        trends = find_trends(real, np.ones(len(X)), np.array([-1] * 5 + [30]))
        chances.append(trends.chance_of_strongest)
    assert 0.01 < np.mean(np.array(chances) < 0.2) < 0.25


def test_every_row_and_the_last_of_many_columns_count():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 30_000))
    counts = rng.poisson(np.exp(0.4 * X[:, -1]))
    real = SimpleNamespace(X=X, amounts=1.0 * counts, weights=np.ones(len(X)))
    trends = find_trends(real, np.ones(len(X)), np.full(X.shape[1], -1))
    assert trends.features[0] == X.shape[1] - 1
    assert trends.chance_of_strongest < 0.05


@pytest.mark.parametrize("n_real", [0, 8, 30])
def test_promising_columns_are_those_of_benjamini_and_hochberg(n_real):
    rng = np.random.default_rng(n_real)
    chances = np.sort(np.append(rng.random(100), rng.random(n_real) * 1e-3))
    features = rng.permutation(len(chances))
    below = [rank for rank, chance in enumerate(chances, 1) if chance <= 0.2 * rank / len(chances)]
    n_passed = np.clip(max(below, default=0), 3, 20)
    assert Trends(features, chances).promising(3, 20, 0.2).tolist() == sorted(features[:n_passed])
