import itertools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.integrate import trapezoid
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import scale
from support import assert_stability_is_that_of_fresh_samples, survival_table

import sklearn_hhdt as hhdt
from sklearn_hhdt import HeadDTSurvival, ScorecardSurvival
from sklearn_hhdt._limits import MAX_CURVE_POINTS
from sklearn_hhdt._search.scoring.scorers import get_scorer
from sklearn_hhdt._teaching.forests import Planter
from sklearn_hhdt._teaching.hazards import fit_hazards

TIMES = [1, 4.5, 9]
each_shape = pytest.mark.parametrize("kind", [HeadDTSurvival, ScorecardSurvival])


def peer(name):
    return pytest.importorskip(f"sksurv.{name}", reason="needs the extra 'peers'")


def records(y):
    return np.array(list(zip(y["event"], y["time"], strict=True)), [("died", bool), ("day", float)])


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("teacher", [None, "auto"])
def test_a_leafs_curve_is_kaplan_and_meiers_of_its_real_rows(teacher, is_late):
    X, y = survival_table(0, 400, is_late)
    counts = np.random.default_rng(0).integers(1, 4, len(X))
    model = HeadDTSurvival(teacher=teacher, max_leaf_nodes=3, random_state=0).fit(X, y, counts)
    report, leaves = (
        hhdt.leaf_report(model, X, y, sample_weight=counts, times=TIMES),
        model.apply(X),
    )
    assert len(report) == 3
    for leaf, line in report.iterrows():
        rows = y.iloc[np.repeat(np.flatnonzero(leaves == leaf), counts[leaves == leaf])]
        times, curve, ends = peer("nonparametric").kaplan_meier_estimator(
            rows["event"], rows["time"], rows.get("entry"), conf_type="log-log"
        )
        places = times.searchsorted(TIMES, "right") - 1
        np.testing.assert_allclose(
            model.predict_survival(X[leaves == leaf][:1], TIMES)[0], curve[places]
        )
        if 0 < curve[places[1]] < 1:
            found = line[["lower_survival_4.5", "upper_survival_4.5"]].astype(float)
            np.testing.assert_allclose(found, ends[:, places[1]])
        assert line["median"] == times[curve <= 0.5 + 1e-12].min(initial=np.inf)
        assert (line["rows"], line["events"]) == (len(rows), rows["event"].sum())


def test_on_given_bands_the_card_is_coxs_model():
    X, y = survival_table(0, 2000)
    X = X[["real", "ties"]].fillna(0)
    card = ScorecardSurvival(skeleton={"real": [-0.5, 0.5], "ties": [2]}, max_rules=3, teacher=None)
    bands = 1.0 * np.c_[X["real"] > -0.5, X["real"] > 0.5, X["ties"] > 2]
    cox = peer("linear_model").CoxPHSurvivalAnalysis().fit(bands, records(y))
    logs = cox.predict(bands)
    np.testing.assert_allclose(card.fit(X, y).predict_points(X), logs - logs.mean(), atol=0.015)
    expected = [curve(TIMES) for curve in cox.predict_survival_function(bands[:50])]
    np.testing.assert_allclose(card.predict_survival(X[:50], TIMES), expected, atol=0.005)


def leaves_found(log_hazard):
    rng, sizes = np.random.default_rng(0), []
    for _ in range(12):
        X = rng.normal(size=(1000, 30))
        times, ends = rng.exponential(np.exp(-log_hazard(X))), rng.exponential(2, len(X))
        y = pd.DataFrame({"event": times < ends, "time": np.minimum(times, ends)})
        sizes.append(HeadDTSurvival(random_state=0).fit(X, y).get_n_leaves())
    return sizes


def test_noise_seldom_gives_a_tree_risk_groups():
    assert np.median(leaves_found(lambda X: 0 * X[:, 0])) == 1


def test_a_tree_finds_a_risk_at_both_ends_of_a_column():
    assert min(leaves_found(lambda X: 0.8 * (np.abs(X[:, 0]) > 1))) >= 3


def test_a_taught_tree_finds_the_one_gene_among_thousands():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 3000))
    y = pd.DataFrame({"event": True, "time": rng.exponential(np.exp(-X[:, 7]))})
    tree = HeadDTSurvival(random_state=0).fit(X[:300], y[:300])
    alone = HeadDTSurvival(random_state=0).fit(X[:300, 7:8], y[:300])
    assert tree.score(X[300:], y[300:]) > alone.score(X[300:, 7:8], y[300:]) - 0.03


def test_noise_gives_a_card_no_rule_or_few():
    sizes = []
    for seed in range(8):
        X, unrelated = survival_table(seed, 400)[0], survival_table(seed + 50, 400)[1]
        sizes.append(ScorecardSurvival(random_state=0).fit(X, unrelated).n_rules_)
    assert np.mean(sizes) <= 1.5


@each_shape
def test_scores_equal_scikit_survivals(kind):
    metrics, (X, y), (new, truth) = (
        peer("metrics"),
        survival_table(0),
        survival_table(1, decimals=9),
    )
    model = kind(teacher=None).fit(X, records(y))
    assert model.score(X, y) == pytest.approx(
        metrics.concordance_index_censored(y["event"], y["time"], model.predict(X))[0]
    )
    times = np.linspace(*np.quantile(truth["time"], [0.1, 0.9], method="inverted_cdf"), 20)
    said = [curve(times) for curve in model.predict_survival_function(new)]
    np.testing.assert_allclose(said, model.predict_survival(new, times))
    expected = metrics.integrated_brier_score(records(truth), records(truth), said, times)
    assert -get_scorer("neg_integrated_brier_score")(model, new, truth) == pytest.approx(expected)
    wrapped = metrics.as_integrated_brier_score_scorer(clone(model), times).fit(new, records(truth))
    assert -0.25 < wrapped.score(new, records(truth)) < 0


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.kernels
def test_the_brier_score_is_as_defined_under_ties_and_late_entry(is_late, monkeypatch):
    monkeypatch.setattr("sklearn_hhdt._inspect.performance._ROWS_IN_A_BLOCK", 32)
    X, y = survival_table(0, 150, is_late, 0)
    y["time"] += 1
    model, entry = ScorecardSurvival(teacher=None).fit(X, y), y.get("entry", y["time"] * 0 - 1)
    times = np.linspace(*np.quantile(y["time"], [0.1, 0.9], method="inverted_cdf"), 20)
    scores = []
    for time, said in zip(times, model.predict_survival(X, times).T, strict=True):
        level, score = 1.0, 0.0
        for end in np.unique(y["time"][y["time"] <= time]):
            dies = y["event"] & (y["time"] == end)
            mass = level / np.sum((entry < end) & (y["time"] >= end))
            level, score = level - mass * dies.sum(), score + mass * np.sum(said[dies] ** 2)
        scores.append(
            score + level * np.mean((1 - said[(entry <= time) & (y["time"] > time)]) ** 2)
        )
    found = hhdt.performance_report(model, X, y).metrics.loc["integrated_brier", "value"]
    assert found == pytest.approx(trapezoid(scores, times) / np.ptp(times))


@pytest.mark.parametrize("is_late", [False, True])
@each_shape
def test_counts_equal_repeated_rows_in_the_scores_and_reports(kind, is_late):
    model = kind(teacher=None).fit(*survival_table(0, 300, is_late))
    X, y = survival_table(1, 300, is_late)
    # Long follow-up counts more often, which moves the times of the Brier score.
    counts = np.random.default_rng(0).integers(0, 2 + 3 * (y["time"] > 6))
    rows = np.repeat(np.arange(len(X)), counts)
    repeated, brier = (X.iloc[rows], y.iloc[rows]), get_scorer("neg_integrated_brier_score")
    assert brier(model, X, y, counts) == pytest.approx(brier(model, *repeated))
    for report, part in ((hhdt.performance_report, "metrics"), (hhdt.drift_report, "outcomes")):
        pd.testing.assert_frame_equal(
            report(model, X, y, sample_weight=counts)[part], report(model, *repeated)[part]
        )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.kernels
def test_concordance_counts_pairs_as_defined(seed):
    (X, y), weights = (
        survival_table(seed, 90, True, 0),
        np.random.default_rng(seed).uniform(1, 3, 90),
    )
    y["time"] += 1
    model, right, pairs = (
        ScorecardSurvival(teacher=None, rule_penalty=0, slopes=bool(seed % 2)).fit(X, y),
        0,
        0,
    )
    rows = y.assign(risk=model.predict(X), weight=weights).itertuples()
    for a, b in itertools.permutations(rows, 2):
        if a.event and b.entry < a.time and (a.time < b.time or (a.time == b.time and not b.event)):
            pairs += a.weight * b.weight
            right += a.weight * b.weight * (np.sign(a.risk - b.risk) + 1) / 2
    assert model.score(X, y, weights) == pytest.approx(right / pairs)


def test_rows_that_are_never_at_risk_together_have_a_concordance_of_a_half():
    X, y = survival_table(0, 200)
    model = ScorecardSurvival(teacher=None).fit(X, y)
    # Each event comes after the censored of its period, and before the next period's entries.
    period, is_last = np.divmod(np.arange(200), 4)[0], np.arange(200) % 4 == 3
    apart = pd.DataFrame({"event": is_last, "time": 3 * period + 1 + is_last, "entry": 3 * period})
    for seed in range(10):
        assert model.score(X, apart, np.random.default_rng(seed).exponential(size=200)) == 0.5


@each_shape
def test_a_log_rank_test_is_only_for_other_rows(kind):
    (X, y), (new, truth) = survival_table(0), survival_table(1, 60)
    model = kind(teacher=None).fit(X, y)
    assert not hhdt.leaf_report(model, X[::-1], y[::-1]).attrs
    assert "Log-rank" not in str(hhdt.plot_survival(model, X, y).texts[:])
    assert "Log-rank" in str(hhdt.plot_survival(model, new, truth).texts[:])
    if kind is HeadDTSurvival:
        expected = peer("compare").compare_survival(records(truth), model.apply(new))[1]
        assert hhdt.leaf_report(model, new, truth).attrs["log_rank_p"] == pytest.approx(expected)


def test_the_numbers_at_risk_are_those_of_the_rows():
    X, y = survival_table(0, 200, True)
    ax = hhdt.plot_survival(HeadDTSurvival(max_leaf_nodes=1, teacher=None).fit(X, y), times=TIMES)
    expected = [str(np.sum((y["entry"] < time) & (y["time"] >= time))) for time in TIMES]
    assert [text.get_text() for text in ax.texts[2:]] == expected


@pytest.mark.parametrize("n_leaves", [4, 24])
def test_long_rules_leave_room_for_the_curves(n_leaves):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(3000, 3))).add_prefix("a long name of a measurement ")
    codes = rng.integers(40, size=3000)
    X["clinic"] = [f"The general hospital number {code}" for code in codes]
    y = pd.DataFrame({"event": True, "time": rng.exponential(np.exp(X.iloc[:, :3].sum(axis=1)))})
    y["time"] *= 5 ** (codes % 2)
    model = HeadDTSurvival(max_leaf_nodes=n_leaves, leaf_penalty=0.1, teacher=None).fit(X, y)
    figure = (ax := hhdt.plot_survival(model)).figure
    figure.draw_without_rendering()
    assert all(figure.bbox.contains(*at) for at in ax.get_legend().get_window_extent().corners())
    assert min(ax.get_window_extent().size) > 2.5 * figure.dpi


def test_a_few_rows_at_a_very_high_risk_get_their_leaf():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.arange(1000) < 20, rng.random(1000)])
    y = pd.DataFrame({"event": True, "time": rng.exponential(np.where(X[:, 0], 1e-3, 1))})
    model = HeadDTSurvival(teacher=None).fit(X, y)
    assert set(model.apply(X[:20])).isdisjoint(model.apply(X[20:]))


@pytest.mark.filterwarnings("ignore:.*looks like an identifier")
@pytest.mark.parametrize("params", [{}, {"teacher": None}, {"leaf_penalty": 2}], ids=str)
def test_a_tree_takes_the_signal_and_not_an_identifier(params):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 6))).add_prefix("x")
    y = pd.DataFrame({"event": True, "time": rng.exponential(np.exp(X.sum(axis=1) / 2))})
    model = HeadDTSurvival(random_state=0, **params).fit(X.assign(name=X.index.map(hex)), y)
    assert model.feature_importances_[:6].sum() == pytest.approx(1)


def test_one_wild_value_does_not_hide_a_column_from_the_teacher():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1100, 3))
    y = pd.DataFrame({"event": rng.random(1100) < 0.3, "time": rng.exponential(np.exp(X[:, 0]))})
    model, wild = HeadDTSurvival(random_state=0), np.vstack([[9_999_999, 0, 0], X[1:100]])
    scores = [model.fit(x, y[:100]).score(X[100:], y[100:]) for x in (X[:100], wild)]
    assert scores[1] > scores[0] - 0.02 > 0.65


def test_the_teachers_boosting_follows_a_strong_effect_that_coxs_model_misreads():
    rng = np.random.default_rng(0)
    logs = rng.normal(size=(1000, 3))
    y = np.zeros(1000, [("event", bool), ("time", float), ("entry", float)])
    y["event"], y["time"] = True, rng.exponential(np.exp(-4 * logs[:, 0]))
    Z = scale(np.exp(logs)).astype(np.float32)
    cox, boosted = fit_hazards(Planter(Z, np.ones(1000), 0), y)
    straight, bent = np.corrcoef([logs[:, 0], cox(Z)[:, 0], boosted(Z)[:, 0]])[0, 1:]
    assert straight < 0.85
    assert bent > 0.96


def test_a_hazard_ratio_of_four_is_found():
    rng = np.random.default_rng(0)
    X = rng.random((3000, 3))
    ends = rng.exponential(np.where(X[:, 0] > 0.5, 1, 4))
    y = pd.DataFrame({"event": ends < 6, "time": np.minimum(ends, 6)})
    y.loc[0, "time"] = 0
    for model in (HeadDTSurvival(teacher=None), ScorecardSurvival(teacher=None)):
        high, low = model.fit(X, y).predict([[0.9, 0.5, 0.5], [0.1, 0.5, 0.5]])
        assert high / low == pytest.approx(4, rel=0.12)
        np.testing.assert_allclose(
            model.predict_survival([[0.1, 0.5, 0.5]], [2]), np.exp(-0.5), atol=0.04
        )


@each_shape
def test_the_unit_of_time_and_the_form_of_y_change_nothing(kind):
    (X, y), model = survival_table(0), kind(random_state=0)
    risks, survival = model.fit(X, y).predict(X), model.predict_survival(X, TIMES)
    model.fit(X, pl.DataFrame({"time": 64 * y["time"], "event": 1 * y["event"]}))
    np.testing.assert_array_equal(model.predict(X), risks)
    np.testing.assert_array_equal(model.predict_survival(X, 64 * np.array(TIMES)), survival)
    with pytest.warns(UserWarning, match="followed until"):
        late = model.predict_survival(X, [64 * y["time"].max(), 1e9])
    np.testing.assert_array_equal(*late.T)
    assert cross_val_score(model.set_params(teacher=None), X, y, cv=2).mean() > 0.6


@pytest.mark.parametrize("seed", range(6))
def test_floors_count_real_rows_and_events(seed):
    X, y = survival_table(seed, 400)
    y.loc[:39, ["event", "time"]] = False, 0.01  # they have no exposure, but are rows
    floors = {"min_events_leaf": [25, 5][seed % 2], "min_samples_leaf": [5, 45][seed % 2]}
    model = HeadDTSurvival(leaf_penalty=0.01, teacher="auto" if seed < 2 else None, **floors).fit(
        X, y
    )
    rules = hhdt.export_rules(model)
    assert len(rules) > 4
    assert rules["rows"].sum() == 400
    assert rules["events"].min() >= floors["min_events_leaf"]
    assert rules["rows"].min() >= floors["min_samples_leaf"]


@each_shape
def test_a_constraint_and_a_budget_hold(kind):
    X, y = survival_table(0)
    model = kind(monotonic_cst={"ties": -1, "real": 1}, column_budget=2, random_state=0).fit(X, y)
    grid = X.iloc[np.repeat(np.arange(20), 50)].assign(real=np.tile(np.linspace(-4, 4, 50), 20))
    steps = np.diff(model.predict(grid).reshape(20, 50))
    assert steps.min() >= 0 < steps.max()
    assert np.count_nonzero(model.feature_importances_) <= 2


@each_shape
def test_a_strangers_risks_can_teach(kind):
    X, y = survival_table(0)
    X = X[["real", "ties"]].fillna(0)
    assert kind(teacher=peer("linear_model").CoxPHSurvivalAnalysis()).fit(X, y).score(X, y) > 0.62


@each_shape
@pytest.mark.parametrize("n_events", [1, 2, 5])
def test_few_events_give_a_small_model(kind, n_events):
    X, y = survival_table(n_events, 200)
    model = kind(random_state=0).fit(X, y.assign(event=np.arange(200) < n_events))
    assert np.count_nonzero(model.feature_importances_) <= 2
    assert np.isfinite(model.predict_survival(X, TIMES)).all()


@each_shape
def test_a_stored_curve_has_a_limit(kind):
    rng = np.random.default_rng(0)
    y = pd.DataFrame({"event": rng.random(20_000) < 0.9, "time": rng.exponential(size=20_000)})
    model = kind(teacher=None).fit(np.zeros((20_000, 1)), y)
    assert max(len(curve.times) for curve in model._predictor.target.curves) <= MAX_CURVE_POINTS
    assert len(hhdt.to_json(model)) < 200_000
    np.testing.assert_allclose(
        model.predict_survival([[0]], [0.5, 2])[0], np.exp([-0.45, -1.8]), atol=0.01
    )


@each_shape
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda y: y.assign(event=False), "no events"),
        (lambda y: y.assign(time=y["time"] - 3), "not negative"),
        (lambda y: y.assign(time=y["time"].mask(y.index == 3)), "missing"),
        (lambda y: y.assign(entry=y["time"]), "entry must be before"),
        (lambda y: y.assign(event=y["event"] + 1), "Recode it"),
        (lambda y: y.assign(event=y["time"], time=y["event"]), "swapped"),
        (lambda y: y[["time", "event"]].set_axis(["t", "e"], axis=1).to_records(False), "swapped"),
        (lambda y: y["time"], "'event' and 'time'"),
        (lambda y: y.assign(time=pd.to_timedelta(y["time"], "D")), "as numbers"),
    ],
)
def test_bad_times_are_refused_by_their_cause(kind, change, cause):
    X, y = survival_table(0, 50)
    with pytest.raises(ValueError, match=cause):
        kind().fit(X, change(y))


def test_the_stability_of_a_survival_tree_is_that_of_fresh_samples():
    assert_stability_is_that_of_fresh_samples(
        HeadDTSurvival(max_leaf_nodes=4, random_state=0),
        map(survival_table, range(0, 16, 2)),
        map(survival_table, range(100, 140, 2)),
        scale=np.log,
    )


def test_a_survival_tree_is_shown_edited_and_checked():
    X, y = survival_table(0)
    model = HeadDTSurvival(max_leaf_nodes=4, random_state=0).fit(X, y)
    editor = hhdt.edit_tree(model, X, y)
    np.testing.assert_array_equal(editor.model.predict(X), model.predict(X))
    edited = editor.split(0, "ties", 2).grow(1, 2).round_thresholds()
    rows = y[(edited.model.apply(X) == 2)]
    assert f"{len(rows)} rows: {rows['event'].sum()} events, median" in repr(edited)
    assert edited.compare(X, y).name == "concordance"
    assert editor.rivals(0)["merit"].between(0, 1).all()
    with pytest.raises(ValueError, match="two classes, or of amounts"):
        editor.calibrate(0.1)
    for show in (hhdt.export_text, hhdt.export_latex, hhdt.export_graphviz):
        assert show(model, times=[5]).count("survival at 5") == 4
    assert len(hhdt.plot_tree(model).lines) >= 3 * 4
    new, truth = survival_table(1, 800)
    statuses = [
        hhdt.drift_report(model, new, truth.assign(time=truth["time"] / x)).status for x in (1, 4)
    ]
    assert statuses == ["steady", "act"]
    with pytest.raises(ValueError, match="times is for survival"):
        hhdt.export_text(hhdt.HeadDTRegressor().fit(X, y["time"]), times=[1])
