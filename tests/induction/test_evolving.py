import functools

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss, make_scorer, recall_score
from sklearn.model_selection import GridSearchCV
from support import assert_same_search, assert_same_tree, mixed_table

from sklearn_hhdt import (
    EvolvedSplitTreeClassifier,
    HeadDTClassifier,
    MOHeadDTSearch,
    from_json,
    plot_pareto_front,
    to_json,
)

pytestmark = pytest.mark.filterwarnings("ignore:The tree is a single leaf")
PLAIN = {"pruning": None, "min_samples_branch": 1, "missing_distribute": "learned"}


def evolved(**params):
    defaults = PLAIN | {"growth": "evolved", "random_state": 0, "n_offspring": 80}
    return HeadDTClassifier("gini", **defaults | params)


def columns_tested(model):
    tree = model.tree_
    return {term[0] for node in range(tree.node_count) for term in tree.terms(node)}


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(36))
def test_it_is_never_worse_than_the_greedy_tree_of_its_size(seed):
    rng, (X, y) = np.random.default_rng(seed), mixed_table(seed, 200, 0.1, 2 + seed % 2)
    weights, costs = rng.uniform(1, 3, len(y)), 1 - np.eye(y.max() + 1)
    costs *= rng.uniform(1, 4, costs.shape) if seed % 3 == 1 else 1
    model = evolved(
        max_leaf_nodes=[2, 4, 7, 12, 40][seed % 5],
        binary_splits=[False, True, "one_vs_rest"][seed // 3 % 3],
        loss="log_loss" if seed % 3 == 2 else "error",
        cost_matrix=costs if seed % 3 == 1 else None,
        max_terms=1 + (seed % 4 == 0),
        column_budget=2 if seed % 7 == 0 else None,
    )

    def loss(growth):
        fitted = model.set_params(growth=growth).fit(X, y, weights)
        assert fitted.get_n_leaves() <= fitted.max_leaf_nodes
        if fitted.loss == "log_loss":
            return log_loss(y, fitted.predict_proba(X), sample_weight=weights)
        return costs[y, fitted.predict(X)] @ weights

    assert loss("evolved") <= loss("greedy") + 1e-9


def fewest_errors(X, y, n_leaves):
    @functools.cache
    def best(rows, size):
        at = np.array(rows)
        least = len(rows) - np.bincount(y[at]).max()
        cuts = [column <= value for column in X[at].T for value in np.unique(column)[:-1]]
        for left in cuts if size > 1 and least else ():
            sides = tuple(at[left]), tuple(at[~left])
            sums = (best(sides[0], k) + best(sides[1], size - k) for k in range(1, size))
            least = min(least, *sums)
        return least

    return best(tuple(range(len(y))), n_leaves)


def test_on_tiny_tables_it_nearly_always_finds_the_optimum():
    excess = {"greedy": [], "evolved": []}
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X, y, size = rng.integers(4, size=(40, 3)), rng.integers(2, size=40), 3 + seed % 3
        for growth, found in excess.items():
            model = evolved(growth=growth, max_leaf_nodes=size, n_offspring=600).fit(X, y)
            found.append((model.predict(X) != y).sum() - fewest_errors(X, y, size))
    assert min(excess["evolved"]) == 0
    assert sum(excess["evolved"]) <= 2
    assert sum(excess["greedy"]) > 4 * sum(excess["evolved"])


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(12))
def test_every_constraint_holds(seed):
    X, y = mixed_table(seed, 300, 0.1, 2)
    costs = {"real": 2.5, "ties": 0.5}
    model = evolved(
        monotonic_cst={"real": 1, "ties": -1},
        min_samples_leaf=15,
        max_depth=4,
        max_leaf_nodes=9,
        column_costs=costs,
        column_budget=3.5,
        loss=["error", "log_loss"][seed % 2],
        teacher=[None, None, "auto"][seed % 3],
        n_synthetic=200,
    ).fit(X, y)
    assert np.unique(model.apply(X), return_counts=True)[1].min() >= 15
    assert 1 <= model.get_depth() <= 4
    assert sum(costs.get(X.columns[place], 1) for place in columns_tested(model)) <= 3.5
    for name, sign in model.monotonic_cst.items():
        risks = [model.predict_proba(X.assign(**{name: x}))[:, 1] for x in np.linspace(-3, 6, 19)]
        assert (sign * np.diff(risks, axis=0) >= -1e-12).all()
    assert from_json(to_json(model)).get_params() == model.get_params()


def test_it_finds_columns_that_tell_only_together():
    X = np.random.default_rng(0).normal(size=(600, 6))
    y = (X[:, 0] > 0) ^ (X[:, 1] > 0)
    X[:, 2:4] += 0.6 * y[:, None]
    model = evolved(column_budget=2, max_leaf_nodes=4, n_offspring=600)
    assert columns_tested(model.fit(X, y)) == {0, 1}
    assert model.score(X, y) > 0.95 > model.set_params(growth="greedy").fit(X, y).score(X, y)


def crossed(n_rows=600):
    """Two columns tell the class only together, and two tell it weakly on their own."""
    X = np.random.default_rng(0).normal(size=(n_rows, 4))
    y = (X[:, 0] > 0) ^ (X[:, 1] > 0)
    X[:, 2:] += 0.6 * y[:, None]
    return X, y


def test_it_breeds_for_the_rows_that_weigh():
    X, y = crossed(1500)
    is_light = np.arange(len(y)) >= 400
    y = np.where(is_light, X[:, 3] > 0, y)
    model = evolved(max_leaf_nodes=4, n_offspring=600).fit(X, y, np.where(is_light, 1, 100))
    assert model.score(X[:400], y[:400]) > 0.95


def test_it_sends_gaps_to_the_side_of_their_like():
    X, y = crossed()
    X[:, :2][X[:, :2] < -0.5] = np.nan
    assert evolved(max_leaf_nodes=4, n_offspring=600).fit(X, y).score(X, y) > 0.95


def test_it_breeds_sums_that_greedy_growth_does_not_propose():
    """The weights of least squares follow the far rows, and so miss the boundary."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 2))
    X[:40, 1] *= 12
    y = X[:, 0] + X[:, 1] > 0
    model = evolved(max_terms=2, max_leaf_nodes=2, n_offspring=600)
    assert model.fit(X, y).score(X, y) > 0.97
    assert model.set_params(n_offspring=0).fit(X, y).score(X, y) < 0.94


def test_it_places_its_cuts_by_all_the_rows():
    X, y = crossed(6000)
    assert evolved(max_leaf_nodes=4, n_offspring=600).fit(X, y).score(X, y) > 0.99


def test_a_pruner_of_c45_sets_the_size_of_an_evolved_tree():
    X, y = mixed_table(0, 300, 0.1, 2)
    model = evolved(pruning="error_based", confidence_factor=0.01)
    n_leaves = model.fit(X, y).get_n_leaves()
    assert n_leaves <= model.set_params(growth="greedy").fit(X, y).get_n_leaves() < 25


def test_a_greedy_budget_buys_two_cheap_columns_if_they_beat_a_dear_one():
    X = np.random.default_rng(0).normal(size=(2000, 3))
    y = X @ [1.2, 1, 1] > 0
    model = evolved(growth="greedy", column_costs=[2, 1, 1], column_budget=2, max_leaf_nodes=8)
    assert columns_tested(model.fit(X, y)) == {1, 2}


def test_both_classifiers_evolve_the_same_tree_from_a_seed():
    X, y = mixed_table(0, 200)
    params = {"growth": "evolved", "max_leaf_nodes": 5, "random_state": 3, "n_offspring": 50}
    classes = EvolvedSplitTreeClassifier, HeadDTClassifier
    assert_same_tree(*(cls(**params).fit(X, y) for cls in classes))


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"thresholds": "j48"}, "evolved.*thresholds"),
        ({"missing_distribute": "drop"}, "evolved.*missing_distribute"),
        ({"skeleton": {"column": "real"}}, "evolved.*skeleton"),
        ({"column_costs": {"rael": 1}}, "column_costs.*'rael'"),
        ({"column_costs": [1, 2]}, "column_costs has 2 entries"),
        ({"column_costs": {"real": -1}}, "column_costs"),
        ({"n_offspring": "many"}, "n_offspring"),
        ({"loss": "poisson"}, "loss"),
    ],
)
def test_what_cannot_work_is_refused_by_name(params, cause):
    with pytest.raises(ValueError, match=cause):
        evolved(**params).fit(*mixed_table(0))


def test_rows_with_several_scores_and_budgets_are_those_of_a_grid_search():
    X, y = mixed_table(1, 150, 0.1, 2)
    scoring = {"sensitivity": "recall", "specificity": make_scorer(recall_score, pos_label=0)}
    search = MOHeadDTSearch(
        HeadDTClassifier(teacher=None, n_offspring=30, column_costs={"real": 3}),
        search_space={"leaf_penalty": [0.5, 3], "growth": "evolved"},
        scoring=scoring,
        objectives=("score", "specificity", "column_cost"),
        strategy="pareto",
        cv=3,
        random_state=0,
    ).fit(X, y)
    results = search.cv_results_
    rows = np.arange(0, len(results["params"]), 5)
    grid = [{name: [x] for name, x in results["params"][row].items()} for row in rows]
    peer = GridSearchCV(search.estimator, grid, scoring=scoring, cv=3, refit=False).fit(X, y)
    for name in ("mean_test_sensitivity", "mean_test_specificity"):
        np.testing.assert_allclose(results[name][rows], peer.cv_results_[name])
    for row in rows:
        fits = [search.estimator_at(row).fit(X.iloc[a], y[a]) for a, _ in search.splits_]
        prices = [sum(3 if place == 1 else 1 for place in columns_tested(fit)) for fit in fits]
        assert results["mean_column_cost"][row] == pytest.approx(np.mean(prices))
    assert len(set(pd.Series(results["param_column_budget"]).dropna())) > 2
    assert_same_search(search, clone(search).set_params(n_jobs=2).fit(X, y))
    ax = plot_pareto_front(search, x="column_cost", y="specificity")
    assert "columns" in ax.get_xlabel()
    assert "specificity" in ax.get_ylabel()


@pytest.mark.filterwarnings("ignore:max_time")
def test_max_time_stops_an_evolution_that_would_take_days():
    X, y = make_classification(500, random_state=0)
    evolved().fit(X, y)  # compiles
    space = {"n_offspring": [1, 2_000_000_000]}
    tree = HeadDTClassifier(teacher=None, growth="evolved")
    search = MOHeadDTSearch(tree, search_space=space, max_time=1).fit(X, y)
    assert search.best_params_["n_offspring"] == 1
