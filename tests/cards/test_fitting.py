import itertools
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from awkward_cards import table
from scipy.stats import norm
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, LogisticRegression, TweedieRegressor
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import mixed_table, steps

import sklearn_hhdt as hhdt
from sklearn_hhdt import ScorecardClassifier, ScorecardRegressor, export_rules

SCALE = {"score": 600, "odds": 50, "doubling": 20}


@parametrize_with_checks(
    [
        ScorecardClassifier(),
        ScorecardRegressor(),
        ScorecardRegressor(loss="poisson", weight_kind="counts"),
    ],
    expected_failed_checks=lambda model: {
        f"check_sample_weight_equivalence_on_{kind}_data": "by default weights are relative"
        for kind in ("dense", "sparse")
        if repr(model) == "ScorecardRegressor()"
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("target", [0, 1, 1.5, 2, "two", "three"])
def test_on_given_bands_it_is_the_glm(target):
    (X, noisy, level), rng = steps(0, 4000), np.random.default_rng(1)
    X, weights = X.assign(region=rng.choice(list("NSEW"), len(X))), rng.uniform(0.5, 1.5, len(X))
    skeleton = {"a": [0.25, 0.5], "b": [0.3], "region": [["N", "S"], ["E"]]}
    bands = (
        1.0
        * np.c_[X["a"] > 0.25, X["a"] > 0.5, X["b"] > 0.3, X["region"] == "E", X["region"] == "W"]
    )
    given = {"skeleton": skeleton, "max_rules": 5, "teacher": None}
    if isinstance(target, str):
        y = np.digitize(level + rng.logistic(size=len(X)), [1] if target == "two" else [0, 1.5])
        ours = ScorecardClassifier(**given).fit(X, y, weights).predict_proba(X)
        peer = LogisticRegression(C=1e6, tol=1e-8).fit(bands, y, weights).predict_proba(bands)
    else:
        y, loss = (
            np.exp(noisy),
            {0: "squared_error", 1: "poisson", 1.5: "tweedie", 2: "gamma"}[target],
        )
        ours = ScorecardRegressor(loss=loss, **given).fit(X, y, weights).predict(X)
        glm = TweedieRegressor(power=target, alpha=0, tol=1e-8) if target else LinearRegression()
        peer = glm.fit(bands, y, weights).predict(bands)
    np.testing.assert_allclose(ours, peer, rtol=0.02)


def test_it_finds_steps_a_slope_and_a_group():
    (X, _, level), rng = steps(0, 3000), np.random.default_rng(1)
    X["job"] = rng.choice(list("pqrstu"), len(X))
    y = level + 2 * X["c"] + X["job"].isin(["q", "t"]) + rng.normal(0, 0.2, len(X))
    card = ScorecardRegressor().fit(X, y)
    rules = export_rules(card).set_index(["column", "rule"])["points"]
    assert card.n_rules_ == 4
    assert rules["a"].index.tolist()[0].removesuffix(", or missing") == "<= 0.5"
    assert rules["c"].iloc[0] == pytest.approx(2, abs=0.07)
    assert np.ptp(rules["job"]) == pytest.approx(1, abs=0.04)
    assert "in {q, t}" in "".join(rules["job"].index)


@pytest.mark.parametrize("kind", ["classes", "taught", "whole", "amounts", "rates"])
def test_noise_gives_no_rule_or_few(kind):
    sizes = []
    for seed in range(8):
        X, rng = (
            mixed_table(seed, 400, 0.1, n_values=(2, 4, 30))[0],
            np.random.default_rng(seed + 50),
        )
        model, y = {
            "classes": (ScorecardClassifier(teacher=None), rng.random(400) < 0.3),
            "taught": (ScorecardClassifier(random_state=0), rng.random(400) < 0.3),
            "whole": (ScorecardClassifier(max_points=5, random_state=0), rng.random(400) < 0.3),
            "amounts": (ScorecardRegressor(), rng.normal(size=400)),
            "rates": (ScorecardRegressor(loss="poisson"), rng.poisson(rng.gamma(1, 3, 400))),
        }[kind]
        sizes.append(model.fit(X, y, rng.lognormal(0, 0.5, 400) if seed % 2 else None).n_rules_)
    assert np.mean(sizes) <= 1.5


def test_an_interaction_is_found_without_main_effects():
    X, noisy, level = steps(0, 1500)
    y = ((X["a"] > 0.5) != (X["b"] > 0.5)) + (noisy - level) / 3
    plain, crossed = (ScorecardRegressor(interactions=count).fit(X, y) for count in (0, 2))
    assert plain.score(X, y) < 0.05 < 0.85 < crossed.score(X, y)
    assert 1 <= sum(rule.when is not None for rule in crossed._predictor.card.rules) <= 2


@pytest.mark.parametrize("seed", range(4))
def test_a_further_step_finds_its_own_cut(seed):
    rng = np.random.default_rng(seed)
    X, new = rng.random((2, 2000, 4))
    corner, new_corner = (3.0 * ((x[:, 0] > 0.8) & (x[:, 1] < 0.3)) for x in (X, new))
    card = ScorecardRegressor(max_rules=1, interactions=1).fit(X, corner + rng.normal(0, 0.5, 2000))
    assert card.score(new, new_corner) > 0.95


@pytest.mark.parametrize("seed", range(6))
def test_two_plain_steps_are_not_told_as_interactions(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((2000, 4))
    y = (X[:, 0] > 0.5) + 0.5 * (X[:, 1] > 0.3) + rng.normal(0, 0.1, 2000)
    card = ScorecardRegressor(max_rules=2, interactions=2).fit(X, y)
    assert sorted(rule.features for rule in card._predictor.card.rules) == [(0,), (1,)]


def test_a_further_step_keeps_a_given_cut():
    X = np.random.default_rng(0).random((1000, 2))
    card = ScorecardRegressor(interactions=2, skeleton={"x0": [0.5]})
    rules = card.fit(X, 4 * X[:, 1] * (X[:, 0] > 0.7))._predictor.card.rules
    assert {x.when.low for x in rules if x.when and x.when.feature == 0} == {0.5}


def test_the_editor_finds_bands_for_a_column_beside_an_interaction():
    X = np.random.default_rng(0).random((1000, 3))
    y = 4.0 * (X[:, 0] > 0.7) * (X[:, 1] > 0.4) + (X[:, 2] > 0.5)
    card = ScorecardRegressor(max_rules=1, interactions=1).fit(X, y)
    edited = hhdt.edit_card(card, X, y).set_bands("x2").model
    assert card.score(X, y) < 0.95 < 0.99 < edited.score(X, y)


@pytest.mark.parametrize("floor", [5, 780])
def test_a_further_step_moves_no_further_than_the_floor_allows(floor):
    X = np.random.default_rng(0).random((2000, 2))
    y = np.where(X[:, 0] > 0.62, 4 * X[:, 1], 0.0)
    card = ScorecardRegressor(max_rules=2, interactions=2, min_samples_leaf=floor).fit(X, y)
    assert min(x.when.of(X).sum() for x in card._predictor.card.rules if x.when) >= floor
    assert (card.score(X, y) > 0.99) == (floor < np.sum(X[:, 0] > 0.62))


@pytest.mark.parametrize("seed", range(10))
def test_constraints_hold_for_every_input_also_after_edits(seed):
    X, level, rng = table(seed)
    y, directions = level + rng.normal(size=len(X)) > 0, {"dose": 1, "age": -1, "code": 1}
    whole = [{}, {"max_points": 3}, {"scale": SCALE}][seed % 3]
    card = ScorecardClassifier(
        monotonic_cst=directions,
        positive_class=bool(seed % 2),
        special_values={"code": [-999]},
        interactions=2,
        rule_penalty=0,
        teacher="auto" if seed < 2 else None,
        **whole,
    ).fit(X, y)
    edited = (
        hhdt.edit_card(card, X, y).set_bands("age", [30, 45, 60]).set_bands("dose", [1, 2]).model
    )
    for model, (name, direction) in itertools.product((card, edited), directions.items()):
        grid = X.iloc[np.repeat(np.arange(30), 200)].assign(
            **{name: np.tile(np.geomspace(0.01, 120, 200), 30)}
        )
        risks = model.predict_proba(grid)[:, seed % 2].reshape(30, 200)
        assert (direction * np.diff(risks) >= -1e-12).all()


@pytest.mark.parametrize("floor", [40, 0.2])
@pytest.mark.parametrize("seed", range(3))
def test_a_floor_counts_real_rows(seed, floor):
    X, level, rng = table(seed)
    card = ScorecardClassifier(min_samples_leaf=floor, slopes=False, rule_penalty=0, interactions=2)
    rules = export_rules(card.fit(X, level > 0, rng.lognormal(size=len(X))))
    bands = rules[rules["rule"] != "is missing"]
    assert len(bands) > 6
    assert bands["rows"].min() >= (floor if floor > 1 else floor * len(X))


def test_a_budget_of_columns_is_kept_and_spent():
    X, level, _ = table(0)
    costs = dict.fromkeys(X, 1) | {"dose": 0.1, "age": 0.2}
    card = ScorecardRegressor(column_budget=0.3, column_costs=costs, interactions=3).fit(X, level)
    assert X.columns[card.feature_importances_ > 0].tolist() == ["dose", "age"]


def test_a_skeleton_keeps_requires_and_bars_columns():
    X, level, _ = table(0)
    X["noise"], skeleton = np.arange(len(X)) % 7, {"age": [25, 40], "noise": None, "dose": []}
    skeleton |= {"job": [["a", "D"], ["d2"]], "seen": ["2022-06-01"]}
    rules = export_rules(ScorecardRegressor(skeleton=skeleton, max_rules=12).fit(X, level))
    shown = rules.groupby("column")["rule"].agg(lambda x: [each.split(", or ")[0] for each in x])
    assert shown["age"] == ["<= 25", "> 25 and <= 40", "> 40"]
    assert {"in {D, a}", "= d2"} < set(shown["job"])
    assert shown["seen"][0] == "<= 2022-06-01"
    assert "noise" in shown
    assert "dose" not in shown


def test_a_special_value_stays_out_of_a_slope():
    rng = np.random.default_rng(0)
    x = rng.choice([-999, -1, *range(20)], 2000) * 1.0
    y = np.where(x == -999, 30, np.where(x == -1, 9, x)) + rng.normal(0, 0.5, 2000)
    card = ScorecardRegressor(special_values={0: [-999, -1]}).fit(x[:, None], y)
    np.testing.assert_allclose(card.predict([[-999], [-1], [-998], [10]]), [30, 9, 0, 10], atol=0.3)


def test_a_lenders_scale_means_what_it_says():
    X, level, rng = table(0, 2000)
    y = np.where(2 * level + rng.logistic(size=len(X)) > 2, "bad", "good")
    card = ScorecardClassifier(scale=SCALE, positive_class="bad", teacher=None).fit(X, y)
    bad, good = card.predict_proba(X).T
    np.testing.assert_allclose(good / bad, 50 * 2 ** ((card.predict_points(X) - 600) / 20))
    assert bad.mean() == pytest.approx(np.mean(y == "bad"), rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_whole_points_are_near_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((2000, 4)) < 0.4
    y = X @ rng.uniform(0.5, 2, 4) + rng.logistic(size=len(X)) > 2
    card = ScorecardClassifier(max_points=3, teacher=None).fit(X, y)
    assert set(export_rules(card)["points"]) <= {0, 1, 2, 3}
    scores = ((X @ points)[:, None] for points in itertools.product((1, 2, 3), repeat=4))
    best = min(log_loss(y, LogisticRegression(C=1e4).fit(x, y).predict_proba(x)) for x in scores)
    assert log_loss(y, card.predict_proba(X)) < best + 0.001


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("seed", range(3))
def test_a_scaler_changes_little_where_many_rows_share_the_last_value(seed, sign):
    rng = np.random.default_rng(seed)
    X = sign * np.maximum(rng.integers(-2, 6, (1000, 12)), 0)
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    y = rng.logistic(size=len(X)) + 3 < scaled[:, :6].sum(axis=1) / 2
    plain, card = (ScorecardClassifier(random_state=0).fit(each, y) for each in (X, scaled))
    assert log_loss(y, card.predict_proba(scaled)) < log_loss(y, plain.predict_proba(X)) + 0.005
    assert not re.search(r"\d{6}", hhdt.export_text(card))


def test_degenerate_tables_give_sound_cards():
    X, noisy, _ = steps(0)
    odd = X.assign(
        copy=X["a"], constant=1.0, blank=np.nan, far=np.where(X["c"] > 0.9, np.inf, X["d"])
    )
    crisp = ScorecardClassifier(teacher=None).fit(odd, X["a"] > 0.5)
    assert (crisp.n_rules_, crisp.score(odd, X["a"] > 0.5)) == (1, 1)
    assert abs(crisp.predict_points(odd)).max() < 30
    assert ScorecardRegressor().fit(odd, noisy).feature_importances_[4:7].sum() < 0.1
    for loss in ("squared_error", "gamma"):
        flat = ScorecardRegressor(loss=loss).fit(odd, np.full(len(X), 7.123))
        assert (flat.n_rules_, flat.predict(odd)[0]) == (0, pytest.approx(7.123, rel=1e-3))
    assert ScorecardClassifier().fit(odd, ["a"] * len(X)).predict_proba(odd[:1]).tolist() == [[1]]


def test_among_many_genes_it_finds_the_two_that_matter():
    X = np.random.default_rng(0).normal(size=(120, 20_000))
    card = ScorecardRegressor().fit(X, X[:, 7] - X[:, 15_000] + 0.2 * X[::-1, 0])
    assert card.feature_importances_[[7, 15_000]].sum() > 0.9


def test_many_genes_that_tell_the_same_even_out_each_others_noise():
    rng, errors = np.random.default_rng(0), []
    for _ in range(5):
        y = np.arange(1040) % 2
        X = rng.normal(size=(len(y), 500))
        X[:, :30] += 2 * y[:, None]
        card = ScorecardClassifier(random_state=0).fit(X[:40], y[:40])
        assert card.feature_importances_[:30].sum() > 0.9
        errors.append(1 - card.score(X[40:], y[40:]))
    assert np.mean(errors) < norm.cdf(-np.sqrt(3))  # the least error that three genes allow


def test_few_rows_keep_few_of_the_lucky_genes():
    rng, n_lucky = np.random.default_rng(0), []
    for _ in range(12):
        X = rng.normal(size=(60, 500))
        card = ScorecardRegressor().fit(X, 2 * X[:, 0] + rng.normal(size=len(X)))
        assert card.feature_importances_.argmax() == 0
        n_lucky.append(np.count_nonzero(card.feature_importances_[1:]))
    assert np.mean(n_lucky) <= 1.5  # as on pure noise


def test_among_many_columns_of_noise_few_stand_alone():
    rng = np.random.default_rng(0)
    tables = [(rng.random((200, 300)), rng.normal(size=200)) for _ in range(30)]
    assert np.mean([ScorecardRegressor().fit(X, y).n_rules_ for X, y in tables]) <= 1.5


def test_a_few_heavy_rows_do_not_hide_what_the_others_bear_out():
    rng, n_real, n_idle = np.random.default_rng(0), [], []
    for _ in range(8):
        X, weights = rng.normal(size=(1000, 12)), rng.lognormal(0, 2, 1000)
        y = rng.logistic(size=len(X)) < 0.6 * X[:, :4].sum(axis=1)
        card = ScorecardClassifier(random_state=0)
        n_real.append(np.count_nonzero(card.fit(X, y, weights).feature_importances_[:4]))
        n_idle.append(card.fit(X, rng.permutation(y), weights).n_rules_)
    assert np.mean(n_real) > 2  # of the four
    assert np.mean(n_idle) <= 1.5


def test_rows_of_next_to_no_weight_bear_nothing_out():
    rng = np.random.default_rng(0)
    X, is_light = rng.normal(size=(3000, 4)), np.arange(3000) >= 300
    y = rng.logistic(size=len(X)) < 2 * np.where(is_light, X[:, 1:].sum(axis=1), X[:, 0])
    card = ScorecardClassifier(teacher=None).fit(X, y, np.where(is_light, 1e-9, 1))
    assert card.feature_importances_[0] > 0.9


def test_a_large_table_is_sampled_without_losing_a_rare_class():
    rng = np.random.default_rng(0)
    X = rng.random((120_000, 3))
    y = rng.random(len(X)) < np.where(X[:, 1] > 0.9, 0.01, 0.0005)
    risks = ScorecardClassifier().fit(X, y).predict_proba(X)[:, 1]
    for rows in (X[:, 1] > 0.91, X[:, 1] < 0.89):
        assert risks[rows].mean() == pytest.approx(y[rows].mean(), rel=0.15)


def test_polars_and_the_order_of_rows_change_nothing():
    X, level, _ = table(0)
    X, card = X.drop(columns="grade"), ScorecardClassifier(random_state=0)
    texts = {
        hhdt.export_text(card.fit(*each))
        for each in [(X, level > 0), (pl.from_pandas(X[::-1]), level[::-1] > 0)]
    }
    assert len(texts) == 1


@pytest.mark.parametrize(
    ("params", "names"),
    [
        ({"max_points": 3, "scale": SCALE}, "max_points and scale"),
        ({"max_points": 3, "slopes": True}, "max_points .* slopes"),
        ({"scale": {"score": 600}}, "scale"),
        ({"skeleton": {"age": [20, 30, 40]}, "max_rules": 2}, "skeleton .* max_rules"),
        ({"skeleton": {"age": None, "dose": [1]}, "column_budget": 1}, "skeleton .* column_budget"),
        ({"skeleton": {"job": [1, 2]}}, "groups"),
        ({"skeleton": {"age": [["a"]]}}, "cuts"),
        ({"skeleton": {"job": [["a"], ["a"]]}}, "at most once"),
        ({"skeleton": {"aeg": None}}, "Did you mean 'age'"),
        ({"special_values": {"job": [1]}}, "special_values"),
        ({"special_values": [-999]}, "special_values"),
        ({"monotonic_cst": {"job": 1}}, "monotonic_cst"),
        ({"rule_penalty": -1}, "rule_penalty"),
    ],
)
def test_conflicts_are_refused_by_name(params, names):
    X, level, _ = table(0, 100)
    with pytest.raises(ValueError, match=names):
        ScorecardClassifier(teacher=None, **params).fit(X, level > 0)


def test_whole_points_need_two_classes():
    with pytest.raises(ValueError, match="max_points needs two classes"):
        ScorecardClassifier(max_points=5, teacher=None).fit(*mixed_table(0))


def test_the_editor_sets_adds_and_drops_columns():
    X, level, rng = table(0)
    y = level + rng.logistic(size=len(X)) / 2 > 0
    card = ScorecardClassifier(max_rules=4).fit(X, y)
    editor, used = hhdt.edit_card(card, X, y), X.columns[np.argsort(-card.feature_importances_)]
    assert editor.compare(X, y)["changed"] == 0
    assert repr(editor) == hhdt.export_text(card)
    without = editor.drop(used[0])
    assert without.rivals(2)["column"][0] == used[0]
    assert (
        without.compare(X, y, scoring="roc_auc")[["n_rules_before", "n_rules_after"]].diff().iloc[1]
        < 0
    )
    assert used[0] not in set(export_rules(clone(without.model).fit(X, y))["column"])
    again = without.set_bands(used[0]).set_bands("job", [["a"], ["D"]])
    assert {used[0], "job"} <= set(export_rules(again.model)["column"])
    assert len(hhdt.from_json(hhdt.to_json(again.model)).edits_) == 3
    assert again.model.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), abs=0.003)
    with pytest.raises(ValueError, match="does not have"):
        without.drop(used[0])
    with pytest.raises(ValueError, match="edit_card"):
        hhdt.edit_tree(card, X, y)


def test_an_editor_on_other_rows_fits_the_points_to_them():
    X = pd.DataFrame({"job": list("abc") * 50})
    card = ScorecardRegressor().fit(X, 1.0 * (X["job"] == "c"))
    fewer = X[X["job"] != "a"]
    edited = hhdt.edit_card(card, fewer, 5.0 * (fewer["job"] == "c")).model
    np.testing.assert_allclose(edited.predict(fewer[:2]), [0, 5], atol=0.01)


def test_stability_tells_the_columns_that_matter():
    X, y, _ = steps(0)
    result = hhdt.check_stability(
        ScorecardRegressor().fit(X, y), X, y, n_resamples=8, verbose=False, random_state=0
    )
    assert result.columns["used"].tolist()[:2] == [1, 1]
    assert result.columns["used"].tolist()[2] <= 0.5
    assert result.thresholds.query("column == 'a'")["threshold"].median() == pytest.approx(
        0.5, abs=0.02
    )


@pytest.mark.filterwarnings("error")
def test_the_editor_refuses_to_band_a_constant_column():
    X = np.column_stack([np.arange(60), np.ones(60)])
    editor = hhdt.edit_card(ScorecardRegressor(teacher=None).fit(X, X[:, 0]), X, X[:, 0])
    with pytest.raises(ValueError, match="no bands of 'x1'"):
        editor.set_bands("x1")
