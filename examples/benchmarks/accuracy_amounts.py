"""Regression trees, nested in 3-fold cross-validation on at most 2,000 rows, beside their peers."""

import argparse
import time

import numpy as np
import pandas as pd
import r_tables
from r_tables import study
from rpart import Rpart
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_hhdt import HeadDTRegressor, MOHeadDTSearch


def cubist():
    from cubist import Cubist

    return make_pipeline(SimpleImputer(), Cubist(random_state=0))


def search(strategy="single", **params):
    return MOHeadDTSearch(HeadDTRegressor(**params), strategy=strategy, random_state=0)


OURS = {
    "one-fit": HeadDTRegressor,
    "default": lambda: search("lexicographic"),
    "16-leaves": lambda: search(max_leaf_nodes=16),
    "formulas": lambda: search(max_leaf_nodes=8, leaf_terms=3),
}
PEERS = {
    "tuned": study.tuned_regression_tree,
    "tuned-16": lambda: study.tuned_regression_tree(max_leaf_nodes=16),
    "ridge": lambda: make_pipeline(SimpleImputer(), StandardScaler(), RidgeCV()),
    "forest": lambda: RandomForestRegressor(random_state=0),
}
OPTIONAL = {"rpart": Rpart, "cubist": cubist}
METHODS = OURS | PEERS | OPTIONAL

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", help="a folder of ARFF files, or a set of amounts in r_tables.py")
parser.add_argument("--methods", nargs="+", choices=METHODS, default=[*OURS, *PEERS])
parser.add_argument("--weights", type=int, nargs="+", default=[None], help="seeds; for trees alone")
parser.add_argument("--results", default="results/accuracy_amounts.log", help="resumes from here")
args = parser.parse_args()
datasets = r_tables.load(args.source)


def run(dataset, fold, method, weights):
    X, y = datasets[dataset].data, datasets[dataset].target
    X = X if method in (*OURS, "rpart") else pd.get_dummies(X).astype(float)
    rows = np.random.default_rng(0).permutation(len(y))[:2000]
    train, test = (rows[part] for part in list(KFold(3).split(rows))[fold])
    y, started = (y - y.iloc[train].mean()) / y.iloc[train].std(), time.perf_counter()
    drawn = np.random.default_rng(weights).uniform(0.2, 3, len(y))
    extra = {} if weights is None else {"sample_weight": drawn[train]}
    model = METHODS[method]().fit(X.iloc[train], y.iloc[train], **extra)
    seconds, said = time.perf_counter() - started, model.predict(X.iloc[test])
    score = r2_score(y.iloc[test], said, sample_weight=drawn[test] if extra else None)
    tree = getattr(model, "best_estimator_", model)
    leaves = tree.get_n_leaves() if hasattr(tree, "tree_") else getattr(tree, "n_leaves_", np.nan)
    return {"seconds": seconds, "R2": score, "leaves": float(leaves)}


jobs = [
    {"dataset": name, "fold": fold, "method": method, "weights": weights}
    for method in args.methods
    for weights in args.weights
    for fold in range(3)
    for name in datasets
]
results = study.resume(args.results, jobs, run).drop(columns="weights")
means = results.groupby(["method", "dataset"], sort=False).mean()
print(means["R2"].unstack("method").round(3).to_string())
# So that one hopeless table does not decide the mean, each counts as at least 0.
summary = means.assign(R2=means["R2"].clip(lower=0)).groupby("method", sort=False)
sizes = dict.fromkeys(("leaves", "seconds"), study.geometric_mean)
print("\n", summary.agg({"R2": "mean"} | sizes).round(3).to_string())
