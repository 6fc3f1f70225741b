"""The reports' figures against what fresh samples give."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from support import (
    assert_stability_is_that_of_fresh_samples,
    before_sklearn_1_10,
    mixed_table,
    steps,
)

import sklearn_hhdt as hhdt
from sklearn_hhdt import HeadDTClassifier, HeadDTRegressor

QUIET = {"n_resamples": 10, "random_state": 0, "verbose": False}


@pytest.mark.parametrize("are_classes", [False, True])
def test_stability_is_that_of_fresh_samples(are_classes):
    def sample(seed):
        X, y, _ = steps(seed, 1000)
        return X, y > 0.9 if are_classes else y

    design, said, true = HeadDTClassifier() if are_classes else HeadDTRegressor(), [], []
    for seed in range(5):
        model = clone(design).fit(*(rows := sample(seed)))
        result, own = hhdt.check_stability(model, *rows, **QUIET), model.predict(rows[0]) * 1.0
        said.append(result.agreement)
        for other in range(6):
            fresh = clone(design).fit(*sample(100 + 6 * seed + other)).predict(rows[0])
            true.append(np.mean(np.abs(fresh - own) <= own.std() / 4))
        assert are_classes or result.columns.loc[["c", "d"], "used"].max() <= 0.5
    assert np.mean(said) == pytest.approx(np.mean(true), abs=0.05)


def test_a_tree_that_fills_its_budget_is_no_steadier_than_on_fresh_samples():
    def sample(seed):
        X = np.random.default_rng(seed).normal(size=(1000, 6))
        return X[:, 1:], X[:, 0] + X[:, 1] + X[:, 2] / 2

    assert_stability_is_that_of_fresh_samples(
        HeadDTRegressor(max_leaf_nodes=8), map(sample, range(10)), map(sample, range(100, 115))
    )


@pytest.mark.parametrize("loss", ["squared_error", "gamma"])
def test_a_tree_on_a_smooth_surface_is_as_steady_as_on_fresh_samples(loss):
    def sample(seed):
        X = (rng := np.random.default_rng(seed)).random((1000, 3))
        level = 4 * X[:, 0] + 2 * X[:, 1] + rng.normal(0, 0.5, 1000)
        return X, np.exp(level / 8) if loss == "gamma" else level

    assert_stability_is_that_of_fresh_samples(
        HeadDTRegressor(loss=loss), map(sample, range(6)), map(sample, range(100, 110))
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("loss", ["squared_error", "gamma"])
def test_stability_takes_weights_that_die_away(loss):
    X, weights = np.random.default_rng(0).random((1500, 2)), 0.97 ** np.arange(1500)
    y = 1.0 + (X[:, 0] > 0.5)
    model = HeadDTRegressor(loss=loss).fit(X, y, weights)
    options = {"n_resamples": 4, "random_state": 0, "verbose": False}
    assert hhdt.check_stability(model, X, y, sample_weight=weights, **options).agreement > 0.8


def test_a_floor_does_not_lose_a_perfect_rule():
    X = np.column_stack([np.arange(2000), np.random.default_rng(0).random(2000)])
    model = HeadDTClassifier(min_samples_leaf=100).fit(X, y := X[:, 0] < 130)
    assert hhdt.check_stability(model, X, y, **QUIET).columns.loc["x0", "used"] == 1


def test_one_leaf_is_stable():
    X, y, level = steps(0)
    model = HeadDTRegressor(leaf_penalty=50).fit(X, y - level)
    assert hhdt.check_stability(model, X, y - level, **QUIET).agreement > 0.95


def test_the_stability_of_an_edited_tree_says_that_its_rules_were_held():
    X, y, _ = steps(0)
    model = hhdt.edit_tree(HeadDTRegressor().fit(X, y), X, y).prune(1).model
    figure = hhdt.plot_stability(result := hhdt.check_stability(model, X, y, **QUIET))
    assert result.refitted == "leaves"
    assert "rules held" in figure.get_suptitle()


def test_a_table_of_frequencies_is_reported_as_its_people():
    X, y, counts = [["crew"]] * 2 + [["first"]] * 2, [0, 1, 0, 1], np.array([670, 192, 4, 141])
    model = HeadDTClassifier().fit(X, y, counts)
    report = hhdt.leaf_report(model, X, y, sample_weight=counts).iloc[0]
    assert (report["rows"], *report[["lower_1", "upper_1"]].astype(float).round(2)) == (
        862,
        0.2,
        0.25,
    )
    assert hhdt.drift_report(model, np.repeat(X, counts, axis=0)).psi == pytest.approx(0)
    assert hhdt.check_stability(model, X, y, sample_weight=counts, **QUIET).agreement > 0.97


@before_sklearn_1_10
def test_a_sampler_is_named():
    from imblearn.over_sampling import SMOTE
    from imblearn.pipeline import make_pipeline

    X, y, _ = steps(0)
    model = make_pipeline(SMOTE(random_state=0), HeadDTClassifier(max_depth=2)).fit(X, y > 1.8)
    with pytest.warns(UserWarning, match="SMOTE"):
        hhdt.drift_report(model, X)
    assert "SMOTE" in hhdt.export_text(model)
    assert hhdt.check_stability(model, X, y > 1.8, **QUIET).agreement > 0.5


@pytest.mark.parametrize(
    ("loss", "draw"),
    [
        ("squared_error", lambda rng, w: rng.normal(2, 1 / np.sqrt(w))),
        ("poisson", lambda rng, w: rng.poisson(2 * w) / w),
        ("poisson", lambda rng, w: rng.poisson(2 * w * rng.gamma(1, 1, len(w))) / w),
        ("gamma", lambda rng, w: rng.gamma(2, 1, len(w))),
        ("tweedie", lambda rng, w: rng.gamma(rng.poisson(w / 2), 4) / w),
    ],
)
def test_a_leafs_interval_covers(loss, draw):
    rng, X = np.random.default_rng(0), np.repeat(np.arange(50), 60)[:, None]
    weights = rng.uniform(0.2, 2, len(X))
    model = HeadDTRegressor(loss=loss, pruning=None).fit(X, 1.0 + X[:, 0], weights)
    amounts = [draw(rng, weights) for _ in range(16)]
    reports = pd.concat(hhdt.leaf_report(model, X, y, sample_weight=weights) for y in amounts)
    assert 0.92 < ((reports["lower"] <= 2) & (reports["upper"] >= 2)).mean() < 0.98
    scaled = hhdt.leaf_report(model, X, 1000 * amounts[0], sample_weight=weights)
    np.testing.assert_allclose(scaled["lower"], 1000 * reports["lower"][:50])


def test_a_leaf_without_enough_weight_has_no_interval():
    X, y = [[0], [0], [0]], [1, 2, 4]
    model = HeadDTRegressor(loss="poisson").fit(X, y)
    assert hhdt.leaf_report(model, X, y, sample_weight=[1000, 10, 5])["lower"].isna().all()
    assert "too few rows" in hhdt.export_report(model, X, y, sample_weight=[1000, 10, 5])
    with pytest.raises(ValueError, match="zero for all rows"):
        hhdt.leaf_report(model, X, y, sample_weight=[0, 0, 0])
    with pytest.raises(ValueError, match="negative"):
        hhdt.leaf_report(model, X, [1, -2, 4])


@pytest.mark.parametrize("use", [hhdt.edit_tree, hhdt.leaf_report, hhdt.check_stability])
def test_a_forgotten_exposure_draws_a_warning(use):
    X, y, _ = steps(0, 100)
    model = HeadDTRegressor(loss="poisson").fit(X, abs(y), 1 + X["c"])
    with pytest.warns(UserWarning, match="fitted with sample_weight"):
        use(model, X, abs(y))


def fresh_rows(seed, n_rows):
    X, _ = mixed_table(seed, n_rows, 0.05)
    level = X["real"].fillna(0) + X["ties"].fillna(2) / 2 + (X["nominal1"] == "v01")
    return X, level + np.random.default_rng(seed + 1).logistic(size=n_rows) / 2 > 1.5


@pytest.fixture(scope="module", params=["tree", "card"])
def watched(request):
    tree = HeadDTClassifier("gini", binary_splits=True, max_leaf_nodes=16)
    card = hhdt.ScorecardClassifier(teacher=None)
    return {"tree": tree, "card": card}[request.param].fit(*fresh_rows(0, 3000))


@pytest.mark.parametrize("size", [50, 500, 5000])
def test_unchanged_batches_are_steady(watched, size):
    X, y = fresh_rows(size, 40 * size)
    periods = hhdt.drift_report(watched, X, y, by=np.arange(len(X)) // size).periods
    assert (periods["status"] == "steady").mean() >= 0.95


def test_a_change_is_named_by_its_column(watched):
    X, _ = fresh_rows(7, 500)
    respelled = X["nominal1"].astype(object).replace("v01", "V01")
    for name, column in [
        ("real", X["real"] * 10.76),
        ("ties", X["ties"].fillna(-999)),
        ("nominal1", respelled),
    ]:
        report = hhdt.drift_report(watched, X.assign(**{name: column}))
        assert report.status != "steady"
        assert report.columns.query("status != 'steady'").index.tolist() == [name]
        hhdt.plot_drift(report).draw_without_rendering()


def test_a_period_without_exposure_is_named():
    X, counts = pd.DataFrame({"x": range(6)}), [1, 0, 2, 0, 1, 3]
    model = HeadDTRegressor(loss="poisson").fit(X, counts)
    with pytest.raises(ValueError, match="period 'May' has a sample_weight of 0"):
        hhdt.drift_report(model, X, counts, sample_weight=[1, 0] * 3, by=["April", "May"] * 3)


@pytest.mark.filterwarnings("ignore:.*looks like an identifier")
@pytest.mark.parametrize("n_shops", [300, 1000])
def test_many_rare_categories_are_steady_until_they_are_renamed(n_shops):
    def shops(seed):
        codes = np.random.default_rng(seed).integers(n_shops, size=400)
        return pd.DataFrame({"shop": [f"shop {code}" for code in codes]}), codes % 2

    X, y = shops(0)
    model = HeadDTRegressor(max_leaf_nodes=4).fit(X, y)
    batches = [X, *(shops(seed)[0] for seed in range(1, 20))]
    statuses = [hhdt.drift_report(model, batch).status for batch in batches]
    assert statuses == ["steady"] * 20
    assert hhdt.drift_report(model, X + "!").columns.loc["shop", "status"] == "act"


@pytest.mark.filterwarnings("ignore:.*looks like an identifier")
def test_remarks_that_never_recur_are_steady_until_more_rows_have_one():
    def remarks(seed, share):
        has_one = (rng := np.random.default_rng(seed)).random(600) < share
        texts = [f"remark {code}" for code in rng.integers(1000, size=600)]
        return pd.DataFrame({"remark": np.where(has_one, texts, None)}), 1.0 * has_one

    model = HeadDTRegressor().fit(*remarks(0, 0.2))
    assert {hhdt.drift_report(model, remarks(x, 0.2)[0]).status for x in range(1, 20)} == {"steady"}
    assert hhdt.drift_report(model, remarks(20, 0.6)[0]).columns.loc["remark", "status"] == "act"


def test_a_long_tail_of_categories_is_steady_with_outcomes_until_something_changes():
    shares, effects = 1 / np.arange(1, 1001), np.random.default_rng(0).normal(size=1000)

    def shops(seed, n_rows, shares=shares):
        codes = (rng := np.random.default_rng(seed)).choice(1000, n_rows, p=shares / shares.sum())
        X = pd.DataFrame({"shop": [f"shop {code}" for code in codes]})
        return X, effects[codes] + rng.normal(size=n_rows)

    models = [HeadDTRegressor().fit(*shops(seed, 300)) for seed in range(40)]
    reports = [hhdt.drift_report(x, *shops(100 + at, 5000)) for at, x in enumerate(models)]
    assert sum(report.status != "steady" for report in reports) <= 2
    assert "many categories of shop" in reports[0].notes[0]
    X, y = shops(200, 500)
    assert hhdt.drift_report(models[0], X, y + 2).status == "act"
    assert hhdt.drift_report(models[0], shops(200, 500, shares**3)[0]).status == "act"


def test_drift_sees_a_column_that_only_a_formula_reads():
    X, y, _ = steps(0)
    model = HeadDTRegressor(leaf_terms=1, max_leaf_nodes=1).fit(X, 9 * X["c"] + y)
    assert hhdt.drift_report(model, X.assign(c=X["c"] * 10.76)).columns.loc["c", "status"] == "act"


def test_drift_sees_outcomes_and_refuses_bad_periods(watched):
    X, y = fresh_rows(3, 600)
    report = hhdt.drift_report(watched, X, y | (X.index >= 450), by=X.index // 150)
    assert report.periods["status"].tolist() == ["steady"] * 3 + ["act"]
    hhdt.plot_drift(report).draw_without_rendering()
    for by, cause in [([1, 2], "a label for each"), (pd.Categorical([1] * 600, [1, 2]), "no rows")]:
        with pytest.raises(ValueError, match=cause):
            hhdt.drift_report(watched, X, by=by)
