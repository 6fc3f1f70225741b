"""The size of a card, against what chance alone gives."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sklearn_hhdt import ScorecardClassifier, ScorecardRegressor, ScorecardSurvival
from sklearn_hhdt._cards.design import read_design
from sklearn_hhdt._cards.evidence import JointTest, as_one_score
from sklearn_hhdt._cards.selection import Selection

KINDS = ["two", "five", "amounts", "rates", "times"]


def outcome(kind, rng, level):
    """A model, and outcomes that rise with the level."""
    noisy = level + rng.logistic(size=len(level))
    if kind in ("two", "five"):
        cuts = [1] if kind == "two" else [-1, 0, 1, 2]
        return ScorecardClassifier(teacher=None), np.digitize(noisy, cuts)
    if kind == "times":
        times = rng.exponential(np.exp(-level))
        y = pd.DataFrame({"event": times < 1.5, "time": np.minimum(times, 1.5)})
        return ScorecardSurvival(teacher=None), y
    if kind == "rates":
        return ScorecardRegressor(loss="poisson"), rng.poisson(rng.gamma(4, np.exp(level)))
    return ScorecardRegressor(), noisy


def joint_evidence_of(model, X, y, weights=None):
    params = model._checked_params()
    encoded, lesson = model._prepare(params, X, y, weights)
    first = Selection(lesson, read_design(params, encoded)).first
    test = JointTest(lesson.real, encoded.schema.n_values())
    return test.evidence(first.table, first.fit.scores, first.noise)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_on_one_flag_it_is_pearsons_test(n_classes):
    rng = np.random.default_rng(0)
    flag = rng.integers(2, size=600)
    y = np.where(rng.random(600) < 0.1 * flag, 0, rng.integers(n_classes, size=600))
    expected = stats.chi2_contingency(pd.crosstab(flag, y), correction=False).pvalue
    found = joint_evidence_of(ScorecardClassifier(teacher=None), flag[:, None], y)
    assert found == pytest.approx(-np.log(expected), rel=0.03)


@pytest.mark.parametrize(("n_columns", "least"), [(6, 0.25), (400, 0.15)])
@pytest.mark.parametrize("kind", KINDS)
def test_chance_gives_k_nats_once_in_e_to_the_k_times(kind, n_columns, least):
    """Or, with more columns than rows, somewhat less often."""
    found = []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(200, n_columns)) + rng.normal(size=(200, 1))
        X[:, 0] = X[:, 0] > 0
        model, y = outcome(kind, rng, X[:, 0])
        model.set_params(skeleton={"x0": [0.5]})
        found.append(joint_evidence_of(model, X, y, rng.lognormal(0, 0.3, 200)))
    assert least < np.mean(np.greater(found, 1)) < 0.5
    assert np.mean(np.greater(found, 3)) < 0.11


def test_gains_of_many_classes_become_those_of_one_score():
    gains = stats.chi2(7).rvs(2000, random_state=0) / 2
    doubled = [2 * as_one_score(gain, 8) for gain in gains]
    assert stats.kstest(doubled, stats.chi2(1).cdf).pvalue > 0.01
    assert 1_900 < as_one_score(2_000.0, 8) <= 2_000


@pytest.mark.parametrize("kind", KINDS)
def test_noise_seldom_gives_a_long_card(kind):
    sizes = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        model, y = outcome(kind, rng, np.zeros(1000))
        sizes.append(model.fit(rng.random((1000, 5)), y).n_rules_)
    assert np.median(sizes) <= 1
    assert np.sum(np.greater(sizes, 4)) <= 1


def test_many_weak_columns_give_rules_though_none_stands_out():
    """Each column's trend is 1.7 standard errors, which the best of 60 exceeds by chance."""
    rng = np.random.default_rng(0)
    X = np.linalg.qr(np.c_[np.ones(400), rng.normal(size=(400, 61))])[0][:, 1:] * 20
    y = 1.7 / 20 * X[:, :60].sum(axis=1) + X[:, 60] * np.sqrt(1 - 60 * 1.7**2 / 400)
    assert ScorecardRegressor().fit(X[:, :60], y).n_rules_ > 0
    assert joint_evidence_of(ScorecardRegressor(), X[:, :60], y) > 10
