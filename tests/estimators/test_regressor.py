import pickle
import re

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sparse
from scipy import stats
from sklearn.base import clone, is_regressor
from sklearn.datasets import make_friedman1
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression, PoissonRegressor
from sklearn.metrics import d2_tweedie_score, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import amount_table, assert_same_search
from twin import AmountTwin

import sklearn_hhdt as hhdt
from sklearn_hhdt import ESCGESearch, HeadDTRegressor, MOHeadDTSearch
from sklearn_hhdt._teaching.ensemble import fit_ensemble
from sklearn_hhdt.datasets import load_arff

POWERS = {"squared_error": 0, "poisson": 1, "gamma": 2, "tweedie": 1.5}
LOSSES = list(POWERS)


@parametrize_with_checks(
    [
        HeadDTRegressor(),
        HeadDTRegressor(weight_kind="counts"),
        HeadDTRegressor(leaf_terms=2, max_leaf_nodes=3),
        MOHeadDTSearch(
            HeadDTRegressor(
                teacher=None, growth="greedy", leaf_penalty=1, smoothing=0, weight_kind="counts"
            ),
            n_generations=1,
            random_state=0,
        ),
    ],
    expected_failed_checks=lambda model: {
        f"check_sample_weight_equivalence_on_{kind}_data": "by default weights are relative"
        for kind in ("dense", "sparse")
        if getattr(model, "weight_kind", None) == "auto"
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.kernels
@pytest.mark.parametrize("loss", LOSSES[:2])
@pytest.mark.parametrize("seed", range(6))
def test_it_equals_scikit_learns_tree(loss, seed):
    rng = np.random.default_rng(seed)
    X, new = rng.random((2, 400, 4)).astype(np.float32)
    y, weights = rng.gamma(0.5 + 3 * X[:, 0] * X[:, 1]), rng.uniform(1, 3, 400) ** (seed % 2)
    shared = {"min_samples_leaf": 8, "max_depth": 3 + seed}
    ours = HeadDTRegressor(loss=loss, pruning=None, min_samples_branch=1, **shared).fit(
        X, y, weights
    )
    peer = DecisionTreeRegressor(criterion=loss, **shared).fit(X, y, weights)
    np.testing.assert_allclose(ours.predict(new), peer.predict(new), rtol=1e-7)
    np.testing.assert_allclose(ours.feature_importances_, peer.feature_importances_, atol=1e-7)


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(40))
def test_it_matches_the_twin(seed):
    rng, (X, y) = np.random.default_rng(seed), amount_table(seed, 70)
    options = {
        "loss": LOSSES,
        "binary_splits": [True, False, "one_vs_rest"],
        "missing_distribute": ["learned", "learned", "fractional", "impute"],
        "min_samples_branch": [2, 5],
        "leaf_penalty": [0.3, 1.5],
        "max_leaf_nodes": [None, 5],
        "smoothing": [0.0, 6.0],
        "monotonic_cst": [None, {"real": 1, "ties": -1}],
    }
    params = {name: values[rng.integers(len(values))] for name, values in options.items()}
    weights = rng.uniform(1, 2, len(y))
    twin = AmountTwin(**params, pruning="leaf_penalty").fit(X, y, weights / weights.mean())
    np.testing.assert_allclose(
        HeadDTRegressor(**params).fit(X, y, weights).predict(X), twin.predict(X)
    )


def test_a_leaf_holds_the_mean_of_its_own_amounts():
    X, y = np.arange(6)[:, None], [-3, -3, 0, 0, 7, 7]
    model = HeadDTRegressor(pruning=None).fit(X, y)
    assert model.predict(X).tolist() == y
    assert ": 0 (2 rows)" in hhdt.export_text(model)


@pytest.mark.kernels
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("budget", [None, 150])
@pytest.mark.parametrize("huge", [1e6, 1e9, 1e13])
def test_one_huge_amount_leaves_the_others_apart(huge, budget, loss):
    model = HeadDTRegressor(loss=loss, pruning=None, min_samples_branch=1, max_leaf_nodes=budget)
    noisy = np.random.default_rng(0).normal(25, 1, 100)
    for y in ([0.1, 0.3, 7, huge], np.insert(noisy, 40, huge)):
        X = np.arange(len(y))[:, None]
        np.testing.assert_array_equal(model.fit(X, y).predict(X), y)


def test_an_arff_file_gives_its_numeric_target(tmp_path):
    path = tmp_path / "prices.arff"
    path.write_text("@attribute kind {a,b}\n@attribute price real\n@data\na,1.5\na,1.5\nb,4\nb,4\n")
    X, y = load_arff(path, return_X_y=True)
    np.testing.assert_allclose(HeadDTRegressor().fit(X, y).predict(X), [1.5, 1.5, 4, 4])


def test_the_penalty_is_cost_complexity_on_the_scale_of_the_root():
    X, y = make_friedman1(300, noise=1, random_state=0)
    ours = HeadDTRegressor(leaf_penalty=2, min_samples_branch=3).fit(X, y)
    peer = DecisionTreeRegressor(min_samples_leaf=3, ccp_alpha=2 * y.var() / len(y)).fit(X, y)
    np.testing.assert_allclose(ours.predict(X), peer.predict(X))


@pytest.mark.parametrize("leaf_terms", [0, 2])
@pytest.mark.parametrize(("factor", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_the_unit_and_origin_of_the_target_change_nothing(factor, offset, leaf_terms):
    X, y = amount_table(0)
    plain, moved = (
        HeadDTRegressor(leaf_terms=leaf_terms).fit(X, x) for x in (y, factor * y + offset)
    )
    assert plain.get_n_leaves() > 2
    np.testing.assert_array_equal(plain.apply(X), moved.apply(X))
    restored = (moved.predict(X) - offset) / factor
    np.testing.assert_allclose(restored, plain.predict(X), atol=0.2 if leaf_terms else 1e-5)
    assert len(set(hhdt.export_text(moved).splitlines())) >= len(
        set(hhdt.export_text(plain).splitlines())
    )


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("leaf_terms", [0, 3])
def test_noise_and_constants_give_one_constant_leaf(loss, leaf_terms):
    rng, model = np.random.default_rng(0), HeadDTRegressor(loss=loss, leaf_terms=leaf_terms)
    X = rng.normal(size=(600, 8))
    for y in (rng.poisson(4, 600) + 1, np.full(600, 0.3)):
        np.testing.assert_allclose(model.fit(X, y).predict(X), y.mean())


def test_splits_are_chosen_for_the_formulas_below_them():
    X = np.random.default_rng(0).uniform(-1, 1, (800, 5)).round(2)
    y = np.where(X[:, 0] > 0.305, 3 * X[:, 1] - X[:, 2], -3 * X[:, 1])  # whose means are alike
    model = HeadDTRegressor(leaf_terms=3).fit(X, y)
    tree = model.tree_
    assert (tree.node_count, tree.feature[0], tree.threshold[0]) == (3, 0, 0.305)
    assert [term[:2] for term in tree.formula(2)[1]] == [(1, 3), (2, -1)]
    np.testing.assert_allclose(model.predict(X), y, atol=1e-6)
    np.testing.assert_allclose(
        model.predict([[-1, 99, 0, 0, 0]]), -3 * X[X[:, 0] < 0.305, 1].max(), 1e-6
    )
    np.testing.assert_array_equal(model.predict(sparse.csr_array(X)), model.predict(X))


def test_a_lone_formula_is_the_usual_regression():
    rng = np.random.default_rng(0)
    X, exposure = rng.normal(size=(3000, 4)), rng.uniform(0.2, 2, 3000)
    y = rng.poisson(exposure * np.exp(0.6 * X[:, 0] - 0.3 * X[:, 1])) / exposure
    for loss, peer in zip(LOSSES[:2], (LinearRegression(), PoissonRegressor(alpha=0)), strict=True):
        model = HeadDTRegressor(loss=loss, leaf_terms=3, max_leaf_nodes=1).fit(X, y, exposure)
        intercept, terms = model.tree_.formula(0)
        peer.fit(X[:, :2], y, exposure)
        found = [intercept, *(term[1] for term in terms)]
        np.testing.assert_allclose(found, [peer.intercept_, *peer.coef_], atol=0.01)


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(12))
def test_constraints_hold_and_evolution_does_no_harm(seed):
    X, y = amount_table(seed)
    model = HeadDTRegressor(
        loss=LOSSES[seed % len(LOSSES)],
        max_leaf_nodes=7,
        min_samples_leaf=12,
        column_budget=3,
        pruning=None,
    ).set_params(monotonic_cst={"real": 1, "ties": -1}, random_state=0, n_offspring=60)
    scores = []
    for growth in ("greedy", "evolved"):
        predicted = model.set_params(growth=growth).fit(X, y).predict(X)
        scores.append(d2_tweedie_score(y, predicted, power=POWERS[model.loss]))
        assert np.unique(model.apply(X), return_counts=True)[1].min() >= 12
        for name, sign in model.monotonic_cst.items():
            along = [model.predict(X.assign(**{name: x})) for x in np.linspace(-3, 6, 19)]
            assert (sign * np.diff(along, axis=0) >= -1e-9).all()
    assert scores[1] >= scores[0] - 1e-9
    model.set_params(growth="greedy", monotonic_cst=None, leaf_terms=2, column_budget=2).fit(X, y)
    assert np.count_nonzero(model.feature_importances_) <= 2
    assert np.unique(model.apply(X), return_counts=True)[1].min() >= 12


def test_a_teachers_predictions_are_what_the_leaves_average():
    X, y = make_friedman1(200, noise=2, random_state=0)
    model = HeadDTRegressor(teacher=LinearRegression(), n_synthetic=0, max_leaf_nodes=5).fit(X, y)
    taught = pd.Series(LinearRegression().fit(X, y).predict(X))
    np.testing.assert_allclose(model.predict(X), taught.groupby(model.apply(X)).transform("mean"))


@pytest.mark.parametrize("params", [{}, {"growth": "evolved"}, {"leaf_terms": 1}])
def test_rows_without_events_get_a_leaf_of_half_an_event(params):
    X, y = np.repeat([["a"], ["b"]], 500, axis=0), np.repeat([1, 0], 500)
    model = HeadDTRegressor(loss="poisson", **params).fit(X, y)
    np.testing.assert_allclose(model.predict([["a"], ["b"]]), [1, 0.5 / (500 + 0.5 / 0.5)])


def test_a_rate_is_never_zero():
    X, y = np.arange(40)[:, None], np.arange(40) // 30
    given = {"column": 0, "threshold": 9, "branches": ["leaf", None]}
    for params in ({}, {"skeleton": given}, {"leaf_terms": 1}, {"teacher": "auto"}):
        assert HeadDTRegressor(loss="poisson", **params).fit(X, y).predict(X).min() > 0


@pytest.mark.parametrize(
    ("y", "params", "cause"),
    [
        ([1, 2, np.nan], {}, "NaN"),
        ([1, 2, np.inf], {}, "infinity"),
        (["1", "2", "a"], {}, "must hold numbers"),
        ([1, 2, -1], {"loss": "poisson"}, "negative"),
        ([0, 0, 0], {"loss": "poisson"}, "some events"),
        ([1, 2, 0], {"loss": "tweedie", "power": 2}, r"power must be a number in \(1, 2\)"),
        ([1, 2, 0], {"loss": "gamma"}, "above 0, but y has a 0"),
        ([1, 2, 3], {"loss": "log_loss"}, "loss"),
        ([1, 2, 3], {"pruning": "error_based"}, "pruning"),
        ([1, 2, 3], {"teacher": GaussianNB()}, "must be a regressor"),
        ([1, 2, 3], {"leaf_terms": 1, "monotonic_cst": [1]}, "leaf_terms.*monotonic_cst"),
        ([1, 2, 3], {"leaf_terms": 1, "growth": "evolved"}, "leaf_terms.*growth"),
    ],
)
def test_bad_input_is_named(y, params, cause):
    with pytest.raises(ValueError, match=cause):
        HeadDTRegressor(**params).fit([[1], [2], [3]], y)


@pytest.mark.parametrize(
    "params",
    [
        {"n_offspring": 20},
        {"leaf_terms": 2, "loss": "poisson"},
        {"loss": "gamma"},
        {"loss": "tweedie", "teacher": None},
    ],
)
def test_a_search_has_the_rows_of_a_grid_search(params, tmp_path):
    (X, y), weights = amount_table(0, 150), np.random.default_rng(0).uniform(0.5, 2, 150)
    search = MOHeadDTSearch(HeadDTRegressor(**params), cv=3, random_state=0, checkpoint=tmp_path)
    results = search.fit(X, y, sample_weight=weights).cv_results_
    assert is_regressor(search)
    assert not hasattr(search, "predict_proba")
    assert {p.get("leaf_terms", 0) for p in results["params"]} == {
        *range(params.get("leaf_terms", 0) + 1)
    }
    grid = [{name: [x] for name, x in each.items()} for each in results["params"][::7]]
    peer = GridSearchCV(search.estimator, grid, scoring=search.scorer_, cv=3, refit=False)
    peer.fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(results["mean_test_score"][::7], peer.cv_results_["mean_test_score"])
    power = POWERS[search.estimator.loss]
    assert search.score(X, y) == pytest.approx(d2_tweedie_score(y, search.predict(X), power=power))
    for changes in ({}, {"checkpoint": None, "n_jobs": 2}):
        assert_same_search(
            search, clone(search).set_params(**changes).fit(X, y, sample_weight=weights)
        )


@pytest.mark.parametrize(
    ("params", "n_rows", "evolved"),
    [
        ({}, 100, set()),
        ({"max_leaf_nodes": 4}, 100, {"auto"}),
        ({"column_budget": 2}, 100, {"auto", None}),
        ({"max_leaf_nodes": 4}, 10_000, {None}),
    ],
)
def test_a_search_evolves_only_under_a_budget(params, n_rows, evolved):
    tree = HeadDTRegressor(leaf_penalty=1, n_offspring=5, **params)
    search = MOHeadDTSearch(tree, cv=2, n_generations=1, refit=False, random_state=0)
    rows = search.fit(*amount_table(0, n_rows)).cv_results_["params"]
    assert {row["teacher"] for row in rows if row["growth"] == "evolved"} == evolved
    assert ("auto" in {row["teacher"] for row in rows}) == (n_rows < 10_000)


def test_our_teacher_follows_a_slope_better_than_a_forest():
    X = np.random.default_rng(0).normal(size=(1100, 6))
    y, model = X.sum(axis=1), HeadDTRegressor()
    encoded = model._prepare(model._checked_params(), X[:100], y[:100], None)[0]
    teacher = fit_ensemble(encoded, np.ones(100), 0, "squared_error")
    forest = ExtraTreesRegressor(max_features=0.6, random_state=0).fit(X[:100], y[:100])
    assert r2_score(y[100:], teacher.answer(X[100:])) > forest.score(X[100:], y[100:]) + 0.1


def test_several_datasets_and_comparisons():
    datasets, tree = [amount_table(seed, 100) for seed in range(2)], HeadDTRegressor(teacher=None)
    search = MOHeadDTSearch(tree, random_state=0).fit(datasets)
    assert len(search.estimators_) == 2
    assert search.score(datasets) == pytest.approx(search.best_score_)
    scores = hhdt.compare({"tree": search.best_estimator_}, datasets, random_state=0).scores
    assert scores["tree"].mean() == pytest.approx(search.best_score_)


@pytest.mark.parametrize("make", [ESCGESearch, ESCGESearch.paper, MOHeadDTSearch.paper])
def test_the_papers_refuse_a_regressor(make):
    with pytest.raises(ValueError, match=r"class.*regressor"):
        make(estimator=HeadDTRegressor()).fit(*amount_table(0))


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("leaf_terms", [0, 2])
def test_it_is_shown_stored_and_edited(loss, leaf_terms):
    X, y = amount_table(0)
    model = HeadDTRegressor(loss=loss, leaf_terms=leaf_terms, max_leaf_nodes=4).fit(X, y)
    predicted, editor = model.predict(X), hhdt.edit_tree(model, X, y)
    for copy in (
        pickle.loads(pickle.dumps(model)),
        hhdt.from_json(hhdt.to_json(model)),
        editor.model,
    ):
        np.testing.assert_array_equal(copy.predict(X), predicted)
    np.testing.assert_array_equal(hhdt.explain_rows(model, X)["prediction"], predicted)
    edited = editor.split(0, "ties", 2).grow(1, 2).round_thresholds()
    np.testing.assert_array_equal(clone(edited.model).fit(X, y).predict(X), edited.model.predict(X))
    assert editor.compare(X, y)["changed"] == 0 < edited.compare(X, y)["changed"]
    assert editor.rivals(0)["merit"].between(0, 1).all()

    def clip(value, low, high, gap):
        return gap if np.isnan(value) else min(max(value, low), high)

    rules, leaves = hhdt.export_rules(model), model.apply(X)
    for row in range(0, len(X), 9):
        rule, names = rules.loc[leaves[row]], {"clip": clip, "exp": np.exp, **X.iloc[row]}
        answer = (
            rule["formula"]
            if "clip" in rule.get("formula", "")
            else repr(float(rule["prediction"]))
        )
        assert eval(answer, names) == pytest.approx(predicted[row])
    drawn = "".join(text.get_text() for text in hhdt.plot_tree(model).texts)
    shown = hhdt.export_text, hhdt.export_graphviz, hhdt.export_latex, hhdt.export_report
    for text in (drawn, *(export(model) for export in shown)):
        assert bool(re.search(r"gap -?\d", text)) == bool(leaf_terms)
    assert "Calibration" in hhdt.export_report(model, X, y)
    assert 0 < hhdt.check_stability(model, X, y, n_resamples=10, verbose=False).agreement < 1
    assert hhdt.drift_report(model, X).psi == 0

    report, there = hhdt.leaf_report(model, X, y).loc[leaves[0]], y[leaves == leaves[0]]
    expected = stats.ttest_1samp(there, 0).confidence_interval()
    # A rate's interval is skewed, but for so many rows hardly. Its coverage has a test of its own.
    tolerance = 1e-7 if loss == "squared_error" else 0.02
    np.testing.assert_allclose(report[["lower", "upper"]].tolist(), expected, tolerance)
    assert report["observed"] == pytest.approx(there.mean())


def test_shap_values_are_those_of_tree_shap():
    shap, (X, y) = pytest.importorskip("shap"), make_friedman1(200, 5, random_state=0)
    ours = HeadDTRegressor(pruning=None, max_depth=4, min_samples_branch=6).fit(X, y)
    peer = shap.TreeExplainer(DecisionTreeRegressor(max_depth=4, min_samples_leaf=6).fit(X, y))(X)
    np.testing.assert_allclose(hhdt.shap_values(ours, X).values, peer.values, atol=1e-6)
    with pytest.raises(ValueError, match="leaf_terms"):
        hhdt.shap_values(HeadDTRegressor(leaf_terms=2).fit(X, y), X)


@pytest.mark.filterwarnings("ignore:.*looks like an identifier")
@pytest.mark.parametrize("teacher", [None, "auto"])
def test_a_plain_fit_takes_the_signal_and_not_an_identifier(teacher):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 6))).add_prefix("x")
    y = X.sum(axis=1) + rng.choice([-3, 3], 300)
    model = HeadDTRegressor(teacher=teacher, random_state=0).fit(X.assign(name=X.index.map(hex)), y)
    assert model.feature_importances_[:6].sum() == pytest.approx(1)


@pytest.mark.filterwarnings("ignore:.*looks like an identifier")
@pytest.mark.parametrize("seed", range(8))
def test_a_long_tail_of_categories_is_not_taken_for_an_identifier(seed):
    rng, shares = np.random.default_rng(seed), 1 / np.arange(1, 1001)
    codes = rng.choice(1000, 300, p=shares / shares.sum())
    y = rng.normal(size=1000)[codes] + rng.normal(size=300)
    assert HeadDTRegressor().fit(pd.DataFrame({"shop": map(hex, codes)}), y).get_n_leaves() > 1
