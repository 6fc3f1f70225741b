"""Searches over scorecards, survival models, and several shapes at once."""

import numpy as np
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support import amount_table, assert_equals_grid_search, mixed_table, steps, survival_table

import sklearn_hhdt as hhdt
from sklearn_hhdt import (
    HeadDTClassifier,
    HeadDTRegressor,
    HeadDTSurvival,
    MOHeadDTSearch,
    ScorecardClassifier,
    ScorecardRegressor,
    ScorecardSurvival,
)
from sklearn_hhdt._search.execution.workload import Workload

FEW = {"max_rules": [1, 3, 6], "leaf_penalty": [0.5, 4]}
CLASSES = mixed_table(0, 150, 0.1, 2)


def few_for(model):
    return {name: values for name, values in FEW.items() if hasattr(model, name)}


@pytest.mark.parametrize(
    ("model", "data", "scoring"),
    [
        (ScorecardClassifier(), CLASSES, "roc_auc"),
        (ScorecardClassifier(teacher=None, max_points=3), CLASSES, "neg_error_cost"),
        (ScorecardClassifier(teacher=None), mixed_table(1, 150), "auto"),
        (ScorecardRegressor(loss="gamma", teacher=None), amount_table(0, 150), "auto"),
        (ScorecardSurvival(interactions=0, slopes=True), survival_table(0, 200, True), "auto"),
        (ScorecardSurvival(teacher=None), survival_table(0, 150), "neg_integrated_brier_score"),
        (HeadDTSurvival(min_events_leaf=8), survival_table(0, 200, True), "auto"),
        (HeadDTSurvival(teacher=None), survival_table(0, 150), "neg_integrated_brier_score"),
    ],
    ids=str,
)
def test_each_row_is_what_a_grid_search_gives(model, data, scoring):
    search = MOHeadDTSearch(
        model, search_space=few_for(model), scoring=scoring, cv=2, random_state=0
    )
    weights = np.random.default_rng(0).uniform(0.5, 2, len(data[1]))
    assert_equals_grid_search(search, *data, sample_weight=weights)
    assert not any(search.cv_results_["error"])


@pytest.mark.filterwarnings("ignore:The least populated", "ignore:y_pred contains classes")
@pytest.mark.parametrize("scoring", ["f1_macro", "balanced_accuracy", "matthews_corrcoef"])
def test_scores_of_labels_allow_for_a_class_that_a_fold_lacks(scoring):
    X, y = mixed_table(1, 150)
    y = np.array(["a rare one", *map(str, y[1:])])
    card = ScorecardClassifier(teacher=None, interactions=0, slopes=True)
    search = MOHeadDTSearch(card, search_space=few_for(card), scoring=scoring, cv=2, random_state=0)
    assert_equals_grid_search(search, X, y, sample_weight=np.linspace(0.5, 2, len(y)))


def test_what_is_given_is_held():
    card = ScorecardRegressor(max_rules=3, slopes=False, teacher=None, skeleton={"c": [0.5]})
    X, y, _ = steps(0, 300)
    rows = MOHeadDTSearch(card, cv=2).fit(X, y).cv_results_
    assert set(rows["param_slopes"]) == {False}
    assert rows["mean_n_rules"].min() < rows["mean_n_rules"].max() == 3
    banded = ScorecardRegressor(teacher=None, skeleton={"c": [0.2, 0.5, 0.7]})
    assert MOHeadDTSearch(banded, cv=2).fit(X, y).cv_results_["param_max_rules"].min() == 3


def both(**settings):
    shapes = [HeadDTClassifier(teacher=None, growth="greedy"), ScorecardClassifier(teacher=None)]
    return MOHeadDTSearch(shapes, **{"search_space": FEW, "cv": 2, "random_state": 0} | settings)


def test_both_shapes_stand_on_one_front():
    search = both().fit(*CLASSES)
    rows = search.cv_results_
    for at, params in enumerate(rows["params"]):
        scores = cross_val_score(
            params["estimator"], *CLASSES, cv=search.splits_, scoring="f1_weighted"
        )
        assert rows["mean_test_score"][at] == pytest.approx(scores.mean())
        assert rows["param_max_rules"].mask[at] == isinstance(
            search.estimator_at(at), HeadDTClassifier
        )
    front = search.pareto_front_.sort_values("mean_n_rules")
    assert front["mean_test_score"].is_monotonic_increasing
    ax = hhdt.plot_pareto_front(search)
    assert ax.get_xlabel() == "Mean number of rules"
    assert {"HeadDTClassifier", "ScorecardClassifier"} <= set(ax.get_legend_handles_labels()[1])
    assert search.describe() == search.best_estimator_.describe()
    assert search.n_generations_ == 1


def test_each_shape_wins_where_it_should():
    X, noisy, level = steps(0)
    shapes = [
        HeadDTRegressor(teacher=None),
        make_pipeline(FunctionTransformer(), ScorecardRegressor(teacher=None, interactions=0)),
    ]
    search = MOHeadDTSearch(shapes, cv=2, random_state=0)
    assert hasattr(search.fit(X, X.sum(axis=1) + (noisy - level) / 5), "predict_points")
    assert "Base" in hhdt.export_text(search)
    assert hasattr(search.fit(X, 1.0 * (X > 0.2).all(axis=1)), "apply")


def test_a_seed_gives_one_result_on_any_backend_and_from_a_checkpoint(tmp_path, monkeypatch):
    distributed, studies = pytest.importorskip("distributed"), [CLASSES, mixed_table(1, 90, 0.1, 2)]
    first = both(checkpoint=tmp_path).fit(studies)
    others = [both(n_jobs=2).fit(studies)]
    cluster = {"processes": False, "threads_per_worker": 2, "dashboard_address": None}
    with distributed.Client(**cluster), parallel_config(backend="dask"):
        others.append(both(n_jobs=2).fit(studies))
    assert first.score(studies) == pytest.approx(first.best_score_)
    monkeypatch.setattr(Workload, "run", lambda *_: pytest.fail("a candidate was scored again"))
    for other in (*others, clone(first).fit(studies)):
        assert other.best_index_ == first.best_index_
        for name in ("mean_test_score", "mean_n_rules"):
            np.testing.assert_array_equal(other.cv_results_[name], first.cv_results_[name])


def test_survival_shapes_are_searched_on_folds_dealt_by_events(tmp_path):
    X, y = survival_table(0, 200)
    y.loc[0, "time"] = 1e4  # so that a test fold outlasts the training rows
    shapes = [HeadDTSurvival(teacher=None), ScorecardSurvival(teacher=None)]
    scoring = ["concordance", "neg_integrated_brier_score"]
    search = MOHeadDTSearch(shapes, search_space=FEW, scoring=scoring, checkpoint=tmp_path).fit(
        X, y
    )
    assert np.ptp([y["event"][test].sum() for _, test in search.splits_]) <= 1
    assert np.isfinite(search.cv_results_["mean_test_neg_integrated_brier_score"]).all()
    assert search.predict_survival(X, [5, 10]).shape == (200, 2)
    assert search.score(X, y) == search.best_estimator_.score(X, y) > 0.6


def test_what_cannot_be_searched_together_is_refused():
    for search, cause in [
        (MOHeadDTSearch([HeadDTClassifier(), ScorecardRegressor()]), "agree on their target"),
        (MOHeadDTSearch(ScorecardClassifier(), strategy="exhaustive"), "published space"),
        (both(search_space={"max_rulez": [1]}), "max_rulez"),
        (hhdt.ESCGESearch([hhdt.EvolvedSplitTreeClassifier()]), "list of estimators"),
    ]:
        with pytest.raises(ValueError, match=cause):
            search.fit(*CLASSES)


def test_progress_stops_with_the_space_and_counts_in_the_users_unit(capsys):
    MOHeadDTSearch(HeadDTClassifier(max_leaf_nodes=4, teacher=None), verbose=1).fit(*CLASSES)
    (line,) = (x for x in capsys.readouterr().err.splitlines() if x.startswith("generation"))
    assert line.startswith("generation 1/1")
    assert line.endswith("leaves  every design is scored")
