import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics
from support import amount_table, mixed_table, survival_table

import sklearn_hhdt as hhdt
from sklearn_hhdt import ScorecardClassifier, ScorecardRegressor, performance_report


@pytest.mark.parametrize("model", [ScorecardClassifier(teacher=None), hhdt.HeadDTClassifier()])
@pytest.mark.parametrize("positive", [0, 1])
def test_two_classes_are_measured_as_by_scikit_learn(model, positive):
    (new, y), costs = mixed_table(1, 500, 0.1, 2), np.array([[0, 1], [4, 0]])
    model.set_params(cost_matrix=costs, positive_class=positive).fit(*mixed_table(1, 300, 0.1, 2))
    counts, risks = np.arange(500) % 3, model.predict_proba(new)[:, positive]
    report, given = performance_report(model, new, y, counts), (y == positive, risks)
    auc, rows = (
        metrics.roc_auc_score(*given, sample_weight=counts),
        np.repeat(np.arange(500), counts),
    )
    assert report.metrics["value"].to_dict() == pytest.approx(
        {
            "auc": auc,
            "gini": 2 * auc - 1,
            "ks": stats.ks_2samp(*(risks[rows][y[rows] == x] for x in (0, 1))).statistic,
            "brier": metrics.brier_score_loss(*given, sample_weight=counts),
            "log_loss": metrics.log_loss(*given, sample_weight=counts),
            "cost": costs[y, model.predict(new)][rows].mean(),
        }
    )
    for cutoff, line in report.cutoffs[1:].iterrows():
        flags, truth = risks[rows] >= cutoff, y[rows] == positive
        paid = costs[y[rows], np.where(flags, positive, 1 - positive)]
        expected = [flags.mean(), truth[flags].mean(), truth[~flags].mean(), paid.mean()]
        assert line[["flagged", "rate_flagged", "rate_others", "cost"]].tolist() == pytest.approx(
            expected
        )


def test_other_targets_are_measured_as_by_scikit_learn():
    (X, y), weights = mixed_table(0, 300), np.linspace(0.1, 2, 300)
    model, given = ScorecardClassifier(teacher=None).fit(X, y), {"sample_weight": weights}
    assert performance_report(model, X, y, weights).metrics["value"].tolist() == pytest.approx(
        [
            metrics.accuracy_score(y, model.predict(X), **given),
            metrics.f1_score(y, model.predict(X), average="weighted", **given),
            metrics.log_loss(y, model.predict_proba(X), **given),
        ]
    )
    X, y = amount_table(0)
    said = (model := ScorecardRegressor(loss="tweedie").fit(X, y)).predict(X)
    assert performance_report(model, X, y, weights).metrics["value"].tolist() == pytest.approx(
        [
            metrics.r2_score(y, said, **given),
            metrics.mean_absolute_error(y, said, **given),
            metrics.d2_tweedie_score(y, said, power=1.5, **given),
        ]
    )


def draw(kind, seed, n_rows):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(n_rows, 2)), None
    level = X @ [1, 0.5]
    if kind == "counts":  # a table of frequencies
        X = X.round()
        cells = np.c_[X, rng.random(n_rows) < special.expit(X @ [1, 0.5] - 1)]
        cells, weights = np.unique(cells, axis=0, return_counts=True)
        return cells[:, :2], cells[:, 2], weights
    if kind == "exposure":
        weights = rng.uniform(0.1, 2, n_rows)
        return X, rng.poisson(weights * np.exp(level / 2 - 1)) / weights, weights
    if kind == "times":
        ends, lost = rng.exponential(np.exp(-level)), rng.uniform(0, 3, n_rows)
        return X, pd.DataFrame({"event": ends < lost, "time": np.minimum(ends, lost)}), None
    noisy = level + rng.logistic(size=n_rows)
    y = {
        "rare": noisy > 4,
        "survey": noisy > 1,
        "three": np.digitize(noisy, [-1, 1]),
        "amounts": noisy,
    }
    return X, y[kind], rng.lognormal(0, 0.5, n_rows) if kind == "survey" else None


@pytest.mark.parametrize(
    "kind", ["rare", "counts", "survey", "three", "amounts", "exposure", "times"]
)
def test_intervals_cover(kind):
    model = {
        "amounts": ScorecardRegressor(),
        "exposure": ScorecardRegressor(loss="poisson"),
        "times": hhdt.ScorecardSurvival(teacher=None),
    }.get(kind, ScorecardClassifier(teacher=None, cost_matrix={1: {0: 5}}))
    model.fit(*draw(kind, 0, 2000))
    truth = performance_report(model, *draw(kind, 1, 300_000)).metrics["value"]
    reports = (performance_report(model, *draw(kind, seed, 1000)).metrics for seed in range(2, 302))
    covered = pd.DataFrame((x["lower"] <= truth) & (truth <= x["upper"]) for x in reports).mean()
    # 92 to 98%, and the error of 300 draws.
    assert covered.between(0.91, 0.99).all(), covered


def test_a_report_asks_for_its_baselines_to_be_fitted():
    X, y = mixed_table(0, 100, 0.1, 2)
    model = ScorecardClassifier(teacher=None).fit(X, y)
    with pytest.raises(ValueError, match="baseline is not fitted"):
        hhdt.export_report(model, X, y, baselines=hhdt.make_baselines(model))


def test_bad_rows_are_refused_by_their_cause():
    X, y = mixed_table(0, 100, 0.1, 2)
    model = ScorecardClassifier(teacher=None).fit(X, y)
    for labels, cause in [(0 * y, "only one class"), (y + 1, "holds 2"), (y[1:], "inconsistent")]:
        with pytest.raises(ValueError, match=cause):
            performance_report(model, X, labels)


@pytest.mark.parametrize(
    ("model", "data", "least"),
    [
        (hhdt.HeadDTClassifier(), mixed_table(0, 300, 0.05, 2), 0.68),
        (hhdt.MOHeadDTSearch(ScorecardRegressor(loss="poisson")), amount_table(0), 0.1),
        (ScorecardRegressor(), amount_table(0), 0.25),
        (hhdt.HeadDTSurvival(), survival_table(0), 0.6),
    ],
    ids=["classes", "search", "amounts", "times"],
)
def test_baselines_take_the_same_raw_table(model, data, least):
    X, y = data[0].assign(seen=pd.Timestamp(2020, 1, 1), text="a"), data[1]
    baselines = hhdt.make_baselines(model)
    scores = hhdt.compare(baselines, [(X, y)], cv=2, random_state=0).scores
    assert scores.columns.tolist() == ["linear", "boosting"]
    assert (scores > least).all(axis=None)
    assert performance_report(baselines["linear"].fit(X, y), X, y).metrics["value"].iloc[0] > least
