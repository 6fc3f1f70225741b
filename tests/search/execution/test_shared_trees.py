import pickle

import pytest
from sklearn.model_selection import cross_val_score
from support import amount_table, assert_equals_grid_search, mixed_table

from sklearn_hhdt import HeadDTClassifier, HeadDTRegressor, MOHeadDTSearch
from sklearn_hhdt._search.execution.workload import Workload


def test_a_tree_that_was_grown_for_a_shallow_design_is_grown_again_for_a_deep_one():
    X, y = mixed_table(0, 200)
    tree = HeadDTClassifier(teacher=None, growth="greedy", pruning=None)
    space = {"max_depth": [1, 6], "criterion": "gini", "missing_distribute": "learned"}
    space |= {"min_samples_branch": 1, "thresholds": "rounded", "min_samples_leaf": 1}
    search = MOHeadDTSearch(tree, search_space=space | {"binary_splits": True}, cv=2).fit(X, y)
    depths = search.cv_results_["param_max_depth"].tolist()
    assert depths[0] == 1  # and row 0 is scored before the others are known
    deep = search.estimator_at(depths.index(6))
    expected = cross_val_score(deep, X, y, cv=2, scoring="f1_weighted").mean()
    assert search.cv_results_["mean_test_score"][depths.index(6)] == pytest.approx(expected)


def test_the_two_losses_of_amounts_do_not_share_their_rows():
    space = {"loss": ["squared_error", "poisson"], "leaf_penalty": 1, "teacher": None}
    search = MOHeadDTSearch(HeadDTRegressor(), search_space=space, scoring="r2", cv=2)
    assert_equals_grid_search(search, *amount_table(0, 150))


def test_the_terms_of_formulas_count_among_a_trees_terms():
    X, _ = amount_table(0, 200)
    tree = HeadDTRegressor(leaf_terms=2, max_leaf_nodes=1, leaf_penalty=1)
    results = (
        MOHeadDTSearch(tree, cv=2, refit=False)
        .fit(X[["real", "ties"]], 3 * X["real"].fillna(0) + X["ties"].fillna(2))
        .cv_results_
    )
    assert results["mean_n_terms"].tolist() == results["param_leaf_terms"].tolist()


def test_a_copy_of_a_busy_workload_holds_none_of_its_work(monkeypatch):
    """Dask makes one, in another thread. If it fails, the search waits for ever."""
    score, copies = Workload._score_in_bulk, []

    def copy_and_score(workload, *job):
        copies.append(pickle.loads(pickle.dumps(workload)))
        return score(workload, *job)

    monkeypatch.setattr(Workload, "_score_in_bulk", copy_and_score)
    search = MOHeadDTSearch(HeadDTClassifier(teacher=None), cv=2, n_generations=1, refit=False)
    search.fit(*mixed_table(0, 60))
    assert copies
    for copy in copies:
        assert not copy.trees._busy
        assert copy.trees._cache is copy.cache
        assert copy.cache.n_bytes == 0
