"""What a weight means, and the size of a plain regression tree."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils import get_tags
from support import amount_table, mixed_table, steps

import sklearn_hhdt as hhdt
from sklearn_hhdt import HeadDTClassifier, HeadDTRegressor, MOHeadDTSearch


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["whole", "lognormal"])
def test_weights_do_not_overgrow_the_steps(seed, kind):
    (X, y, _), (new, _, truth), rng = steps(seed), steps(99), np.random.default_rng(seed)
    weights = rng.integers(1, 6, len(y)) if kind == "whole" else rng.lognormal(size=len(y))
    model = HeadDTRegressor().fit(X, y, weights)
    assert model.get_n_leaves() <= 8
    assert r2_score(truth, model.predict(new)) > 0.8
    np.testing.assert_allclose(model.predict(new), model.fit(X, y, weights * 1.0001).predict(new))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", [HeadDTRegressor, hhdt.ScorecardRegressor])
def test_the_unit_of_exposure_changes_nothing(seed, kind):
    (X, _, level), rng = steps(seed), np.random.default_rng(seed)
    years = rng.integers(1, 6, len(X))
    claims = rng.poisson(0.5 * (1 + level) * years)
    yearly, monthly = (kind(loss="poisson").fit(X, claims / t, t) for t in (years, 12 * years))
    np.testing.assert_allclose(yearly.predict(X), 12 * monthly.predict(X), rtol=1e-3)
    assert 1 <= yearly._predictor.sizes[2] <= 6


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "model",
    [
        HeadDTClassifier(max_leaf_nodes=5, weight_kind="counts"),
        HeadDTRegressor(weight_kind="counts"),
        hhdt.ScorecardClassifier(random_state=0),
        hhdt.ScorecardRegressor(weight_kind="counts"),
    ],
    ids=lambda model: type(model).__name__,
)
def test_counts_equal_repeated_rows_in_the_fit_and_the_reports(seed, model):
    X, y = mixed_table(seed, 120, 0.1, 2) if hasattr(model, "predict_proba") else amount_table(seed)
    counts = np.random.default_rng(seed).integers(4, size=len(y))
    rows, found = np.repeat(np.arange(len(y)), counts), []
    for table, labels, weights in ((X, y, counts), (X.iloc[rows], y[rows], None)):
        model.fit(table, labels, weights)
        given = {"sample_weight": weights}
        drift = hhdt.drift_report(model, table.assign(real=table["real"] + 1), labels, **given)
        found.append(
            [
                hhdt.export_rules(model),
                hhdt.leaf_report(model, table, labels, **given),
                hhdt.performance_report(model, table, labels, weights).metrics,
                drift.columns,
                drift.outcomes,
            ]
        )
    for ours, theirs in zip(*found, strict=True):
        pd.testing.assert_frame_equal(ours, theirs)


def test_counts_must_be_whole():
    with pytest.raises(ValueError, match="whole numbers"):
        HeadDTRegressor(weight_kind="counts").fit([[0], [1]], [1, 2], [1, 0.5])


def test_one_short_exposure_does_not_hide_a_split():
    rng = np.random.default_rng(0)
    X = rng.random((400, 3))
    times = rng.exponential(np.where(X[:, 0] > 0.5, 1, 4))
    times[0], seen = 1e-4, np.minimum(times, 3)
    seen[0] = 1e-4
    model = HeadDTRegressor(loss="poisson").fit(X, (times < 3) / seen, seen)
    assert model.tree_.feature[0] == 0
    assert model.get_n_leaves() <= 4


def test_rows_without_events_get_a_small_rate():
    X = np.repeat([[0], [1]], 500, axis=0)
    high, low = HeadDTRegressor(loss="poisson").fit(X, 1 - X[:, 0]).predict([[0], [1]])
    assert 0 < low < 0.01 < 0.99 < high


def test_a_teacher_of_noise_grows_few_leaves():
    rng = np.random.default_rng(0)
    model = HeadDTRegressor(loss="poisson", teacher="auto", random_state=0)
    assert model.fit(rng.random((1500, 4)), rng.poisson(0.3, 1500)).get_n_leaves() <= 4


def test_a_poisson_search_deals_its_few_events():
    X, y = np.random.default_rng(0).random((200, 2)), np.zeros(200)
    y[:6] = 1
    search = MOHeadDTSearch(HeadDTRegressor(loss="poisson", teacher=None), random_state=4)
    assert all(y[test].any() for _, test in search.fit(X, y).splits_)
    with pytest.raises(ValueError, match="events"):
        search.fit(X, y * (np.arange(200) < 3))


@pytest.mark.parametrize("loss", ["poisson", "gamma"])
def test_a_test_part_of_one_value_is_named_and_the_advice_works(loss):
    X, y = np.arange(9.0)[:, None], [0.1, 0.1, 0.1, 1, 2, 3, 4, 5, 6]
    search = MOHeadDTSearch(HeadDTRegressor(loss=loss, teacher=None), cv=3)
    with pytest.raises(ValueError, match=r"y is 0\.1 in all 3 row.*neg_mean_poisson_deviance"):
        search.fit(X, y)
    assert search.set_params(scoring="neg_mean_poisson_deviance").fit(X, y).best_score_ < 0


def test_the_loss_sets_the_tag_and_the_score():
    X, y = amount_table(0, 100)
    assert get_tags(HeadDTRegressor(loss="poisson")).target_tags.positive_only
    search = MOHeadDTSearch(HeadDTRegressor(teacher=None), search_space={"loss": ["poisson"]})
    assert "d2_tweedie" in repr(search.fit(X, y).scorer_)


def test_a_label_names_its_column():
    X, y, _ = steps(0)
    dear = HeadDTRegressor(column_budget=2, column_costs={2020: 100})
    assert dear.fit(X.set_axis([2020, 2021, 2022, 2023], axis=1), y).feature_importances_[0] == 0
    with pytest.warns(UserWarning, match="read as a position"):
        dear.set_params(column_costs={1: 100}).fit(X.set_axis([1, 2, 3, 4], axis=1), y)
    assert dear.feature_importances_[1] == 0


def test_formulas_refuse_multiway_splits():
    with pytest.raises(ValueError, match="binary_splits"):
        HeadDTRegressor(leaf_terms=1, binary_splits=False).fit(*amount_table(0))


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
@pytest.mark.parametrize("seed", range(8))
def test_a_constraint_holds_for_any_input_after_any_edit(seed, loss):
    rng = np.random.default_rng(seed)
    X = rng.random((300, 2))
    y = rng.poisson(0.02 + X[:, 0] ** 3 * (X[:, 1] > 0.5))
    editor = hhdt.edit_tree(HeadDTRegressor(loss=loss, monotonic_cst=[1, 0]).fit(X, y), X, y)
    grid = np.stack(np.meshgrid(*[np.linspace(-0.3, 1.3, 60)] * 2), axis=-1).reshape(-1, 2)
    with warnings.catch_warnings(action="ignore"):
        for _ in range(5):
            node = int(rng.integers(editor.model.tree_.node_count))
            editor = editor.split(node, int(rng.integers(2)), rng.uniform(-0.1, 1.1))
            assert (np.diff(editor.model.predict(grid).reshape(60, 60)) >= 0).all()


def test_a_constrained_tree_is_as_good_as_scikit_learns():
    X = np.random.default_rng(0).random((2000, 2))
    y, shared = np.exp(3 * X.sum(axis=1)), {"monotonic_cst": [1, 0], "max_leaf_nodes": 8}
    ours, peer = (kind(**shared).fit(X, y) for kind in (HeadDTRegressor, DecisionTreeRegressor))
    assert ours.score(X, y) > peer.score(X, y) - 0.005


def test_costs_that_just_meet_the_budget_are_afforded():
    X, y, _ = steps(0)
    model = HeadDTRegressor(column_costs=[0.1, 0.2, 1, 1], column_budget=0.3).fit(X, y)
    assert model.feature_importances_[:2].all()


def test_a_test_between_formulas_has_its_importance():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.normal(size=500), "arm": rng.choice(["a", "b"], 500)})
    model = HeadDTRegressor(leaf_terms=2).fit(X, X["dose"] * np.where(X["arm"] == "a", 2, -2))
    assert model.feature_importances_[1] > 0.3


def test_a_search_follows_the_trees_request_to_score_without_weights():
    (X, y), folds = mixed_table(0, 150, 0, 2), KFold(3)
    weights = np.random.default_rng(0).uniform(1, 9, 150)
    with config_context(enable_metadata_routing=True):
        tree = HeadDTClassifier(teacher=None).set_fit_request(sample_weight=True)
        search = MOHeadDTSearch(tree.set_score_request(sample_weight=False), scoring=None, cv=folds)
        search.fit(X, y, sample_weight=weights)
        given = {"sample_weight": weights}
        peer = cross_val_score(search.estimator_at(0), X, y, cv=folds, params=given)
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(peer.mean())


def test_a_class_weight_that_the_scorer_undoes_draws_a_warning():
    with pytest.warns(UserWarning, match="class_weight"):
        MOHeadDTSearch(HeadDTClassifier(class_weight="balanced", teacher=None)).fit(*mixed_table(0))


def test_awkward_targets_are_refused_by_their_cause():
    X, times = [[0], [1], [2], [3]], np.ones(4, [("event", bool), ("time", float)])
    for model, y, cause in [
        (HeadDTRegressor(), np.ma.masked_equal([1, 2, 3, 4], 2), "missing"),
        (HeadDTRegressor(loss="poisson"), [0, np.nan, 1, 2], "exposure"),
        (HeadDTRegressor(loss="poisson"), [0, np.inf, 1, 2], "exposure"),
        (HeadDTRegressor(), times, "HeadDTSurvival"),
        (MOHeadDTSearch(), times, "HeadDTSurvival"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.fit(X, y)


def test_polars_widest_integers_fit():
    X = pl.DataFrame({"n": pl.Series([1, 2, 3, 4], dtype=pl.Int128)})
    assert HeadDTClassifier().fit(X, list("aabb")).predict(X).tolist() == list("aabb")


@pytest.mark.parametrize(
    ("skeleton", "cause"),
    [
        ({"terms": [], "threshold": 0}, "terms"),
        ({"terms": [{"column": "real", "coefficient": 1}] * 1001, "threshold": 0}, "terms"),
        ({"terms": [{"column": "real", "coefficient": 2, "share": -1}], "threshold": 0}, "share"),
        ({"column": "nominal0", "categories": [[["v00"]]]}, "categories"),
    ],
)
def test_a_malformed_skeleton_is_refused_by_name(skeleton, cause):
    with pytest.raises(ValueError, match=cause):
        HeadDTClassifier(skeleton=skeleton).fit(*mixed_table(0))


def test_the_message_about_other_columns_says_how_to_go_on():
    X, y, _ = steps(0)
    model = HeadDTRegressor(max_leaf_nodes=4).fit(X, y)
    for other in (X[["a", "b"]], X.assign(id=1)):
        with pytest.raises(ValueError, match=r"X.reindex\(columns=model.feature_names_in_\)"):
            model.predict(other)
        mended = other.reindex(columns=model.feature_names_in_)
        np.testing.assert_array_equal(model.predict(mended), model.predict(X))
