import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_classification
from sklearn.exceptions import FitFailedWarning, NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import (
    GroupKFold,
    cross_val_score,
    cross_validate,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import Bunch
from support import mixed_table

from sklearn_hhdt import (
    ESCGESearch,
    EvolvedSplitTreeClassifier,
    HeadDTClassifier,
    MOHeadDTSearch,
)
from sklearn_hhdt._design.components import DEFAULTS

SMALL = {"population_size": 10, "n_generations": 3, "random_state": 0}
SEARCHES = [ESCGESearch, MOHeadDTSearch]
X, y = mixed_table(0, 90)


def test_every_parameter_has_a_row_in_the_table_of_components():
    assert (
        HeadDTClassifier().get_params() | {"leaf_terms": 0, "power": 1.5, "min_events_leaf": None}
        == DEFAULTS
    )
    assert EvolvedSplitTreeClassifier().get_params().items() <= DEFAULTS.items()


def test_a_scorer_receives_the_whole_pipeline():
    pipeline = make_pipeline(FunctionTransformer(), HeadDTClassifier())
    search = ESCGESearch(pipeline, scoring=lambda model, X, y: -model[-1].get_depth(), **SMALL)
    assert search.fit(X, y).best_score_ < 0


@pytest.mark.parametrize("cls", SEARCHES)
def test_general_framework(cls):
    other = Bunch(data=load_iris().data, target=load_iris().target, name="iris")
    search = cls(cv=3, **SMALL).fit([(X, y), other])
    for place, data in enumerate([(X, y), (other.data, other.target)]):
        scores = cross_validate(search.best_estimator_, *data, cv=3, scoring="f1_weighted")
        column = search.cv_results_[f"split{place}_test_score"]
        assert column[search.best_index_] == pytest.approx(scores["test_score"].mean())
    assert search.score([(X, y), other]) == pytest.approx(search.best_score_)
    assert [model.n_features_in_ for model in search.estimators_] == [4, 4]
    assert not hasattr(search.best_estimator_, "tree_")
    with pytest.raises(NotFittedError, match="no single tree"):
        search.predict(X)


def test_one_bad_dataset_is_named():
    with pytest.raises(ValueError, match=r"Dataset broken: .*inconsistent"):
        ESCGESearch().fit([(X, y), Bunch(data=X, target=y[1:], name="broken")])


def test_the_space_has_the_papers_size():
    assert (
        MOHeadDTSearch.paper(**SMALL).fit(X, y).n_designs_ == 15 * 2 * 47 * 84 * 180 == 21_319_200
    )


@pytest.mark.parametrize(
    ("settings", "holds_out", "splits"),
    [
        ({}, False, {False, "one_vs_rest"}),
        ({"search_space": {"holdout_fraction": [0.2]}}, True, {False, "one_vs_rest"}),
        ({"initialization": "random"}, True, {False, True}),
    ],
)
def test_where_the_default_space_differs_from_the_published(settings, holds_out, splits):
    results = MOHeadDTSearch(n_generations=1, random_state=0, **settings).fit(X, y).cv_results_
    assert ("reduced_error" in results["param_pruning"].tolist()) == holds_out
    assert set(results["param_binary_splits"].tolist()) == splits


def test_held_and_named_parameters():
    space = {"criterion": ["gini", "gain*(1+margin)"], "pruning": "pessimistic"}
    search = MOHeadDTSearch(HeadDTClassifier(max_depth=3), search_space=space, **SMALL).fit(X, y)
    seen = pd.DataFrame(search.cv_results_["params"])
    assert set(seen["criterion"]) == {"gini", "gain * (1 + margin)"}
    assert set(zip(seen["max_depth"], seen["pruning"], strict=True)) == {(3, "pessimistic")}
    assert {type(v) for v in search.best_params_.values()} <= {str, int, float, bool, type(None)}


@pytest.mark.parametrize("cls", SEARCHES)
def test_row_0_is_the_estimators_own_design(cls):
    search = cls(**SMALL).fit(X, y)
    own = search._estimator().get_params() | {"random_state": 0}
    assert search.cv_results_["params"][0].items() <= own.items()


def test_selection_front_and_callable_refit():
    search = MOHeadDTSearch(tolerances={"score": 0.05}, **SMALL).fit(X, y)
    scores, sizes = (search.cv_results_[n].round(12) for n in ("mean_test_score", "mean_n_nodes"))
    assert sizes[search.best_index_] == sizes[scores >= scores.max() - 0.05].min()
    points = set(zip(scores, sizes, strict=True))
    front = {p for p in points if not any(q != p and q[0] >= p[0] and q[1] <= p[1] for q in points)}
    assert {(scores[row], sizes[row]) for row in search.pareto_front_.index} == front
    assert search.set_params(refit=lambda results: 3).fit(X, y).best_index_ == 3


@pytest.mark.parametrize(("cls", "objective"), [(ESCGESearch, "length"), (MOHeadDTSearch, "cost")])
def test_later_objectives(cls, objective):
    search = cls(
        strategy="nsga2", objectives=("score", objective), tolerances={"score": 1}, **SMALL
    )
    column = search.fit(X, y).cv_results_["length" if objective == "length" else "mean_cost"]
    assert column[search.best_index_] == column.min() < column.max()


@pytest.mark.parametrize("cv", [None, 0.3, GroupKFold(3)])
def test_groups_stay_together(cv):
    groups = np.arange(len(y)) // 6
    search = ESCGESearch(cv=cv, **SMALL).fit(X, y, groups=groups)
    assert not any(set(groups[train]) & set(groups[test]) for train, test in search.splits_)


@pytest.mark.parametrize("scoring", ["f1_weighted", "neg_log_loss"])
@pytest.mark.parametrize("make", [MOHeadDTSearch, MOHeadDTSearch.paper, ESCGESearch.paper])
def test_classes_of_one_row(make, scoring):
    labels = np.array([0] * 7 + [1] * 4 + [2, 2, 3, 4])
    search = make(scoring=scoring, **SMALL).fit(X[:15], labels)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()


@pytest.mark.parametrize("outcome", ["raise", "nan"])
def test_failures_rank_last_and_never_win(outcome, recwarn):
    def scorer(model, X, y):
        if model.binary_splits and outcome == "raise":
            raise RuntimeError("no binary splits")
        return np.nan if model.binary_splits else model.score(X, y)

    search = MOHeadDTSearch(scoring=scorer, error_score=5, **SMALL).fit(X, y)
    failed = search.cv_results_["param_binary_splits"].astype(bool)
    ranks = search.cv_results_["rank_test_score"]
    assert ranks[failed].min() > ranks[~failed].max()
    assert not search.best_params_["binary_splits"]
    assert any(w.category is FitFailedWarning for w in recwarn) == (outcome == "raise")


@pytest.mark.parametrize(
    ("error_score", "error"), [(np.nan, ValueError), ("raise", ZeroDivisionError)]
)
def test_if_every_candidate_fails_the_cause_is_raised(error_score, error):
    with pytest.raises(error, match="division by zero"):
        ESCGESearch(scoring=lambda *_: 1 / 0, error_score=error_score, **SMALL).fit(X, y)


@pytest.mark.parametrize("strategy", ["single", "exhaustive"])
def test_max_time_always_completes_the_first_candidate(strategy):
    search = MOHeadDTSearch(strategy=strategy, max_time=0, cv=0.3).fit(*load_iris(return_X_y=True))
    assert search.n_generations_ == len(search.history_) == len(search.cv_results_["params"]) == 1


@pytest.mark.parametrize("seed", [0, None])
def test_global_random_state_is_untouched_and_nothing_is_printed(seed, capsys):
    before = np.random.get_state()[1:3]  # noqa: NPY002
    MOHeadDTSearch(**SMALL | {"random_state": seed}).fit(X, y)
    np.testing.assert_equal(np.random.get_state()[1:3], before)  # noqa: NPY002
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"strategy": "nsga"}, "strategy"),
        ({"objectives": ("score", "size")}, "'size'"),
        ({"tolerances": {"nodes": 1}}, "'nodes'"),
        ({"search_space": {"max_dept": [1]}}, "Did you mean 'max_depth'"),
        ({"search_space": {"pruning": ["ebp"]}}, "pruning"),
        (
            {"search_space": {"max_depth": [1, 2]}, "estimator": HeadDTClassifier(max_depth=3)},
            "holds",
        ),
        ({"estimator": SelectKBest()}, "estimator"),
        ({"scoring": "f2"}, "scoring"),
        ({"cv": 1.5}, "cv"),
        ({"crossover_rate": 0.99}, "mutation_rate"),
        ({"n_elite": 100}, "n_elite"),
    ],
)
def test_bad_parameters_are_named_and_leave_a_fit_whole(params, cause):
    search = MOHeadDTSearch(n_generations=1, population_size=4).fit(X, y)
    before = search.predict(X)
    with pytest.raises(ValueError, match=cause):
        search.set_params(**params).fit(X, y)
    np.testing.assert_array_equal(search.predict(X), before)


def test_the_default_winner_is_the_smallest_within_tolerance_of_score_and_brier_score():
    X, y = make_classification(150, 5, flip_y=0.15, random_state=1)
    tree = HeadDTClassifier(random_state=0)
    search = MOHeadDTSearch(tree, search_space={"teacher": None}, cv=3, random_state=0).fit(X, y)
    table, means = search.cv_results_, []
    for row, score in enumerate(table["mean_test_score"]):
        model, folds = search.estimator_at(row), search.splits_
        # For two classes scikit-learn's Brier score is half the sum over the classes.
        brier = cross_val_score(model, X, y, cv=folds, scoring="neg_brier_score").mean()
        means.append((score + brier) / 2)
    near = np.array(means) >= max(means) - 0.0075
    assert near[search.best_index_]
    assert table["mean_n_nodes"][search.best_index_] == table["mean_n_nodes"][near].min()
    assert table["mean_n_nodes"][near].min() > table["mean_n_nodes"].min()


@pytest.mark.parametrize(
    ("n_rows", "share", "teachers", "has_groups"),
    [
        (300, 0.5, {"auto", None}, False),
        (10_000, 0.5, {None}, True),
        (10_000, 0.05, {"auto", None}, True),
    ],
)
def test_the_default_space_follows_the_size_of_the_table(n_rows, share, teachers, has_groups):
    rows = np.arange(n_rows)
    X = pd.DataFrame({"row": rows // 10, "kind": [f"kind {row % 4}" for row in rows]})
    search = MOHeadDTSearch(cv=2, refit=False, random_state=0).fit(X, rows < share * n_rows)
    assert set(search.cv_results_["param_teacher"][1:].tolist()) == teachers
    assert (True in search.cv_results_["param_binary_splits"].tolist()) == has_groups
