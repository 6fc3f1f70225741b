"""Trees of 4, 8 and 16 leaves, and of three columns: evolution beside its controls and peers."""

import argparse
import time
from unittest import mock

import numpy as np
import pandas as pd
import r_tables
from r_tables import study
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier

from sklearn_hhdt import HeadDTClassifier, MOHeadDTSearch
from sklearn_hhdt._induction.evolving import evolution

BUDGETS = [4, 8, 16]
DESIGN = {"criterion": "gini", "binary_splits": "one_vs_rest", "missing_distribute": "learned"}
DESIGN |= {"pruning": None, "min_samples_branch": 1, "random_state": 0}


def f_score(model, X, y, split):
    train, test = split
    predicted = model.fit(X.iloc[train], y.iloc[train]).predict(X.iloc[test])
    return f1_score(y.iloc[test], predicted, average="weighted")


def one_design(X, y, split, teacher=None, **params):
    """A search that is given its one fold serves every budget from one run."""
    tree = HeadDTClassifier(**DESIGN, teacher=teacher, **params)
    search = MOHeadDTSearch(tree, search_space={"max_leaf_nodes": BUDGETS}, cv=[split], refit=False)
    results = pd.DataFrame(search.fit(X, y).cv_results_)
    return results.groupby("param_max_leaf_nodes")["mean_test_score"].last().to_dict()


def restarts(X, y, split):
    """Every offspring is a new greedy tree, with half of the columns drawn at each node.

    One costs twice what a bred one does, so half as many take the same time.
    """
    auto = evolution.Evolution.n_offspring.fget
    with (
        mock.patch.object(evolution, "RATES", (0, 0, 0, 0, 1)),
        mock.patch.object(evolution.Evolution, "n_offspring", property(lambda x: auto(x) // 2)),
    ):
        return one_design(X, y, split, growth="evolved")


def searched(X, y, split, budgets=BUDGETS, **params):
    """One search stands for one at each budget, as a row's score does not depend on the others."""
    search = MOHeadDTSearch(
        HeadDTClassifier(**params), search_space={"max_leaf_nodes": budgets}, refit=False
    )
    search.set_params(strategy="single", random_state=0).fit(X.iloc[split[0]], y.iloc[split[0]])
    results = pd.DataFrame(search.cv_results_).sort_values(["rank_test_score", "mean_n_nodes"])
    winners = results.drop_duplicates("param_max_leaf_nodes")["param_max_leaf_nodes"]
    return {k: f_score(search.estimator_at(row), X, y, split) for row, k in winners.items()}


def three_columns(X, y, split, evolves):
    """Trees of 12 leaves. The control takes the columns most important in a free tree."""
    tree = HeadDTClassifier(**DESIGN, max_leaf_nodes=12, growth="evolved")
    if evolves:
        return {12: f_score(tree.set_params(column_budget=3), X, y, split)}
    order = tree.fit(X.iloc[split[0]], y.iloc[split[0]]).feature_importances_.argsort()
    return {12: f_score(tree, X.iloc[:, order[-3:]], y, split)}


def peer(make, budgets=BUDGETS):
    def run(X, y, split):
        numbers, codes = pd.get_dummies(X).astype(float), pd.Series(pd.factorize(y)[0])
        return {k: f_score(make(k), numbers, codes, split) for k in budgets}

    return run


def optimal(n_leaves):
    """Of depth 3. It gets a second, which is several times what an evolution takes."""
    from pystreed import STreeDClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline

    size = {"max_depth": 3, "max_num_nodes": n_leaves - 1, "cost_complexity": 0}
    tree = STreeDClassifier(**size, n_thresholds=10, time_limit=1)
    return make_pipeline(SimpleImputer(strategy="median"), tree)


METHODS = {
    "scikit-learn": peer(lambda k: DecisionTreeClassifier(max_leaf_nodes=k, random_state=0)),
    "greedy": lambda *task: one_design(*task, growth="greedy"),
    "evolved": lambda *task: one_design(*task, growth="evolved"),
    "restarts": restarts,
    "taught-greedy": lambda *task: one_design(*task, "auto", growth="greedy"),
    "taught-evolved": lambda *task: one_design(*task, "auto", growth="evolved"),
    "search": searched,
    "sums": lambda *task: searched(*task, [8], max_terms=2),
    "evolved-columns": lambda *task: three_columns(*task, evolves=True),
    "important-columns": lambda *task: three_columns(*task, evolves=False),
    "pystreed": peer(optimal, [4, 8]),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", help=f"a folder of ARFF files, or one of {list(r_tables.SETS)}")
parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS)[:-1])
parser.add_argument("--results", default="results/accuracy_budgets.log", help="resumes from here")
args = parser.parse_args()
datasets = r_tables.load(args.source)


def run(dataset, fold, method):
    data, started = datasets[dataset], time.perf_counter()
    scores = METHODS[method](data.data, data.target, study.outer_folds(data.target, 5, 0)[fold])
    return {f"{k:02} leaves": x for k, x in scores.items()} | {
        "seconds": time.perf_counter() - started
    }


jobs = [
    {"dataset": name, "fold": fold, "method": method}
    for method in args.methods
    for fold in range(5)
    for name in datasets
]
results = study.resume(args.results, jobs, run).drop(columns=["dataset", "fold"])
print(np.round(results.groupby("method", sort=False).mean().sort_index(axis=1), 4).to_string())
