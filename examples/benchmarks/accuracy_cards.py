"""Scorecards beside trees and other peers, nested in 3-fold cross-validation."""

import argparse
import time

import numpy as np
import pandas as pd
import r_tables
from r_tables import study
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import sklearn_hhdt as hhdt


class FasterRisk(ClassifierMixin, BaseEstimator):
    """8 steps of up to 5 points, cut at the deciles."""

    def fit(self, X, y):
        from fasterrisk.fasterrisk import RiskScoreOptimizer

        self.classes_, deciles = np.unique(y), np.quantile(X, np.arange(1, 10) / 10, axis=0)
        self._cuts = [(at, cut) for at in range(X.shape[1]) for cut in np.unique(deciles[:, at])]
        self._cuts = [(at, cut) for at, cut in self._cuts if (X[:, at] > cut).any()]
        optimizer = RiskScoreOptimizer(self._steps(X), 2.0 * y - 1, k=8, select_top_m=10)
        optimizer.optimize()
        self._factor, self._base, self._points = optimizer.get_models(0)
        return self

    def _steps(self, X):
        return np.column_stack([X[:, at] > cut for at, cut in self._cuts]) * 1.0

    def predict_proba(self, X):
        return expit(np.outer(self._steps(X) @ self._points + self._base, [-1, 1]) / self._factor)


def ebm():
    from interpret.glassbox import ExplainableBoostingClassifier

    return ExplainableBoostingClassifier(interactions=0, outer_bags=2, n_jobs=1, random_state=0)


def figs():
    from imodels import FIGSClassifier

    return make_pipeline(SimpleImputer(), FIGSClassifier(max_rules=8, random_state=0))


def linear():
    logistic = GridSearchCV(
        LogisticRegression(max_iter=300), {"C": [0.01, 0.1, 1, 10]}, scoring=args.score, cv=3
    )
    return make_pipeline(SimpleImputer(), StandardScaler(), RidgeCV() if are_amounts else logistic)


def card(**params):
    return (hhdt.ScorecardRegressor if are_amounts else hhdt.ScorecardClassifier)(
        random_state=0, **params
    )


def tree(**params):
    return (hhdt.HeadDTRegressor if are_amounts else hhdt.HeadDTClassifier)(**params)


def search(estimator, **settings):
    return hhdt.MOHeadDTSearch(estimator, scoring=args.score, random_state=0, **settings)


OURS = {
    "card-8": lambda: card(max_rules=8),
    "whole-8": lambda: card(max_rules=8, max_points=5),
    "full-whole": lambda: card(max_rules=8, max_points=5, rule_penalty=0),
    "tree-9": lambda: search(tree(max_leaf_nodes=9), strategy="single"),
    "tree-16": lambda: search(tree(max_leaf_nodes=16), strategy="single"),
    "both": lambda: search([tree(), card()]),
}
PEERS = {
    "linear": linear,
    "tuned": lambda: study.tuned_regression_tree() if are_amounts else study.tuned_cart(args.score),
    "forest": lambda: (RandomForestRegressor if are_amounts else RandomForestClassifier)(
        random_state=0
    ),
    "fasterrisk": lambda: make_pipeline(SimpleImputer(), FasterRisk()),
    "ebm": ebm,
    "figs": figs,
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", help="a folder of ARFF files, or a set in r_tables.py")
parser.add_argument("score", choices=["roc_auc", "f1_weighted", "r2"])
parser.add_argument("--methods", nargs="+", choices=OURS | PEERS, default=["card-8", "linear"])
parser.add_argument("--repeats", type=int, default=1, help="of the cross-validation")
parser.add_argument("--results", default="results/accuracy_cards.log", help="resumes from here")
args = parser.parse_args()
datasets, are_amounts = r_tables.load(args.source), args.score == "r2"
if args.score == "roc_auc":
    datasets = {name: data for name, data in datasets.items() if data.target.nunique() == 2}


def run(dataset, score, fold, method):
    X, y = datasets[dataset].data, datasets[dataset].target
    X = X if method in OURS else pd.get_dummies(X).astype(float)
    seed, fold = divmod(fold, 3)
    if are_amounts:
        y = ((y - y.mean()) / y.std()).to_numpy()
        folds = list(KFold(3, shuffle=True, random_state=seed).split(X))
    else:
        y, folds = pd.factorize(y, sort=True)[0], study.outer_folds(y, 3, seed)
    (train, test), started = folds[fold], time.perf_counter()
    model = (OURS | PEERS)[method]().fit(X.iloc[train], y[train])
    seconds, winner = time.perf_counter() - started, getattr(model, "best_estimator_", model)
    is_card = hasattr(winner, "n_rules_")
    n_tests = winner.get_n_leaves() - 1 if hasattr(winner, "get_n_leaves") else np.nan
    return {
        "value": get_scorer(score)(model, X.iloc[test], y[test]),
        "seconds": seconds,
        "rules": float(winner.n_rules_ if is_card else n_tests),
        "cards": is_card,
    }


jobs = [
    {"dataset": name, "score": args.score, "fold": fold, "method": method}
    for method in args.methods
    for fold in range(3 * args.repeats)
    for name in datasets
]
results = study.resume(args.results, jobs, run).drop(columns=["score", "fold"])
means = results.groupby(["method", "dataset"], sort=False).mean()
print(means["value"].unstack("method").round(3).to_string())
summary = means.assign(value=means["value"].clip(lower=0)).groupby("method", sort=False)
sizes = {"rules": "median", "cards": "mean", "seconds": study.geometric_mean}
print("\n", summary.agg({"value": "mean"} | sizes).round(3).to_string())
