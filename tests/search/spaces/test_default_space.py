import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline
from support import assert_same_search, mixed_table

from sklearn_hhdt import HeadDTClassifier, MOHeadDTSearch, explain_rows

X, y = load_iris(return_X_y=True)
MARGIN = "gain * (1 + margin) / sqrt(split_info * B)"


def teachers(estimator, **params):
    search = MOHeadDTSearch(estimator, cv=2, refit=False, random_state=0, **params).fit(X, y)
    name = next(key for key in search.cv_results_ if key.endswith("teacher"))
    return set(search.cv_results_[name].tolist())


@pytest.mark.parametrize(
    ("held", "scoring", "n_rows", "growth", "criteria"),
    [
        ({}, "accuracy", 200, "evolved", {"gini", MARGIN}),
        ({"max_leaf_nodes": 4}, "accuracy", 200, "evolved", {"gini"}),
        ({}, "accuracy", 5_000, "greedy", {"gini", MARGIN}),
        ({"max_leaf_nodes": 4}, "accuracy", 5_000, "evolved", {"gini"}),
        ({}, "roc_auc", 200, "greedy", {"mutual_information"}),
        ({"column_budget": 2}, "roc_auc", 200, "evolved", {"mutual_information"}),
    ],
)
def test_the_space_is_as_the_manual_has_it(held, scoring, n_rows, growth, criteria):
    tree = HeadDTClassifier(leaf_penalty=1, n_offspring=2, n_synthetic=0, **held)
    search = MOHeadDTSearch(tree, scoring=scoring, cv=0.9, n_generations=1, refit=False)
    rows = search.fit(*mixed_table(0, n_rows, n_classes=2)).cv_results_["params"][1:]
    singled = [row for row in rows if row["binary_splits"] == "one_vs_rest"]
    assert {row["growth"] for row in singled} == {growth}
    assert {row["criterion"] for row in singled} == criteria
    assert (len(singled) < len(rows)) == (n_rows >= 2_000)


def test_a_parameter_that_is_given_is_held_even_at_its_default():
    untaught = HeadDTClassifier(teacher=None)
    for form in (
        untaught,
        pickle.loads(pickle.dumps(clone(untaught))),
        make_pipeline("passthrough", untaught),
        HeadDTClassifier().set_params(teacher=None),
    ):
        assert teachers(form) == {None}
    assert teachers(HeadDTClassifier(**untaught.get_params())) == {None, "auto"}
    assert teachers(untaught, search_space={"teacher": [None, "auto"]}) == {None, "auto"}
    search = MOHeadDTSearch.paper(estimator=HeadDTClassifier("gain_ratio"), n_generations=1)
    assert set(search.fit(X, y).cv_results_["param_criterion"]) == {"gain_ratio"}


@pytest.mark.parametrize("held", [{}, {"teacher": "auto", "loss": "log_loss"}])
def test_every_candidate_has_real_rows_in_its_leaves_and_one_leaf_for_a_gap(held):
    search = MOHeadDTSearch(HeadDTClassifier(**held), scoring="neg_log_loss", cv=2, random_state=0)
    for row in range(0, len(search.fit(X, y).cv_results_["params"]), 6):
        model = search.estimator_at(row).fit(X, y)
        assert len(set(model.apply(X))) == model.get_n_leaves()
        assert "blended" not in explain_rows(model, [[5.1, 3.5, np.nan, 0.2]])["reason"][0]


def test_with_no_time_the_design_that_suits_the_scorer_is_tried_first():
    rows, labels = load_breast_cancer(return_X_y=True)
    with pytest.warns(ConvergenceWarning, match="max_time=0 ended the search"):
        search = MOHeadDTSearch(scoring="roc_auc", max_time=0).fit(rows, labels)
    assert [params["loss"] for params in search.cv_results_["params"]] == ["log_loss"]


@pytest.mark.filterwarnings("error")
def test_with_time_enough_a_deadline_changes_nothing():
    search = MOHeadDTSearch(HeadDTClassifier(teacher=None), scoring="neg_log_loss", random_state=0)
    assert_same_search(clone(search).set_params(max_time=1e4).fit(X, y), search.fit(X, y))
