import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, KFold
from support import ROOT, mixed_table

from sklearn_hhdt import (
    HeadDTClassifier,
    MOHeadDTSearch,
    check_stability,
    drift_report,
    from_json,
    leaf_report,
    plot_stability,
)

X, y = mixed_table(0, 300, 0.1, 2)
QUIET = {"n_resamples": 6, "random_state": 0, "verbose": False}


def test_a_crisp_rule_is_stable_and_noise_is_not(capsys):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(300, 3)), columns=["a", "$b_", "c"])
    rule = table["a"] > 0
    table["a"] += np.sign(table["a"])
    crisp = check_stability(HeadDTClassifier().fit(table, rule), table, rule, n_resamples=5)
    assert "Refitting the tree" in capsys.readouterr().err
    assert (crisp.agreement, crisp.refitted) == (1, "tree")
    assert crisp.columns["used"].to_dict() == {"a": 1, "$b_": 0, "c": 0}
    assert crisp.thresholds["threshold"].abs().max() < 0.2
    labels, model = (
        rng.permutation(rule),
        HeadDTClassifier("gini", pruning=None, min_samples_branch=1),
    )
    noise = check_stability(model.fit(table, labels), table, labels, **QUIET)
    # A tree of other noise can only guess.
    assert noise.agreement == pytest.approx(0.5, abs=0.04)
    assert noise.columns["at_root"].sum() == pytest.approx(1)
    figure = plot_stability(noise)
    figure.draw_without_rendering()
    assert len(figure.axes) == 5


@pytest.mark.parametrize("cv", [None, KFold(3, shuffle=True, random_state=0)])
def test_copies_of_a_row_stay_on_one_side_of_a_fold(cv):
    table, overlaps = X[["ties"]].assign(row=np.arange(len(X))), []

    class Spy(HeadDTClassifier):
        def fit(self, X, y, sample_weight=None):
            self.seen_ = set(X["row"])
            return super().fit(X, y, sample_weight)

    def scorer(model, X, y, sample_weight=None):
        overlaps.append(len(model.seen_ & set(X["row"])))
        return model.score(X, y)

    search = MOHeadDTSearch(
        Spy(teacher=None, growth="greedy", leaf_penalty=2), scoring=scorer, cv=cv
    )
    result = check_stability(search.fit(table, y), table, y, **QUIET | {"n_resamples": 2})
    assert result.refitted == "search"
    assert set(overlaps) == {0}


def test_a_resample_draws_whole_groups():
    groups, draws = np.arange(len(y)) // 10, []

    class Spy(HeadDTClassifier):
        def fit(self, X, y, sample_weight=None):
            draws.append(pd.Series(groups[X.index]).value_counts())
            return super().fit(X, y, sample_weight)

    check_stability(Spy().fit(X, y), X, y, groups=groups, **QUIET)
    assert [sizes.tolist() for sizes in draws[1:]] == [[10] * 15] * 6


def test_the_unit_of_the_weights_changes_no_interval():
    model, weights = HeadDTClassifier(max_leaf_nodes=4, weight_kind="relative").fit(X, y), 1.0 + y
    reports = (leaf_report(model, X, y, sample_weight=unit * weights) for unit in (1, 50))
    pd.testing.assert_frame_equal(*reports)


def test_a_seed_gives_one_result_on_any_backend():
    distributed = pytest.importorskip("distributed")
    model = GridSearchCV(HeadDTClassifier(), {"max_depth": [2, 3]}, cv=2).fit(X, y)
    alone = check_stability(model, X, y, **QUIET)
    cluster = {"processes": False, "threads_per_worker": 2, "dashboard_address": None}
    with distributed.Client(**cluster), parallel_config(backend="dask"):
        shared = check_stability(model, X, y, n_jobs=2, **QUIET)
    pd.testing.assert_frame_equal(alone.thresholds, shared.thresholds)
    assert 0.5 < alone.agreement == shared.agreement < 1
    with pytest.raises(ValueError, match="FrozenEstimator"):
        check_stability(FrozenEstimator(model), X, y)


def test_drift_is_counted_as_defined():
    model = HeadDTClassifier(binary_splits=True, max_leaf_nodes=8).fit(X, y)
    same = drift_report(model, X)
    assert same.psi == 0
    np.testing.assert_allclose(
        same.columns["training_missing"], X[same.columns.index].isna().mean()
    )
    new = X.assign(real=X["real"] + 1, nominal1=X["nominal1"].astype(object).replace("v01", "V01"))
    report = drift_report(model, new)
    before, after = (pd.Series(model.apply(rows)).value_counts(normalize=True) for rows in (X, new))
    before, after = (each.reindex(report.leaves.index, fill_value=0) for each in (before, after))
    np.testing.assert_allclose(report.leaves["share"], after)
    before, after = before.clip(1e-4), after.clip(1e-4)
    assert report.psi == pytest.approx(((after - before) * np.log(after / before)).sum())
    expected = [X["nominal1"].isna().mean(), (X["nominal1"] == "v01").mean(), ["V01"]]
    assert report.columns.loc["nominal1"].tolist()[1:4] == expected


def test_what_an_earlier_release_never_recorded_is_empty():
    model = from_json((ROOT / "tests/fixtures/format2/tree.json").read_text())
    rows = pd.DataFrame([[None] * model.n_features_in_], columns=model.feature_names_in_)
    report = drift_report(model, rows)
    assert report.columns["training_missing"].isna().all()
    assert (report.columns["missing"] == 1).all()
    assert report.leaves["share"].sum() == 1
