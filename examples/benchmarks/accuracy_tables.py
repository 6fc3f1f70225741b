"""The default MOHeadDTSearch, nested in 5-fold cross-validation, beside its peers."""

import argparse
import time

import c50
import r_tables
from r_tables import study
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sklearn_hhdt import HeadDTClassifier, MOHeadDTSearch

METHODS = {
    "default": MOHeadDTSearch(),
    "J48": study.J48,
    "tuned": study.tuned_cart(),
    "greedy": MOHeadDTSearch(HeadDTClassifier(growth="greedy")),
    "logistic": make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression(max_iter=300)),
    "forest": RandomForestClassifier(),
    "C5.0": None,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("source", help=f"a folder of ARFF files, or one of {list(r_tables.SETS)}")
parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS)[:-1])
parser.add_argument("--results", default="results/accuracy_tables.log", help="resumes from here")
args = parser.parse_args()
datasets = r_tables.load(args.source)


def run(dataset, fold, method):
    data = datasets[dataset]
    is_numeric = method in ("tuned", "forest", "logistic")
    X, y = study.one_hot(data) if is_numeric else (data.data, data.target)
    split, started = study.outer_folds(data.target, 5, 0)[fold], time.perf_counter()
    if method == "C5.0":
        return c50.test_once(X, y, split)
    return study.test_once(METHODS[method], X, y, split) | {
        "seconds": time.perf_counter() - started
    }


# The methods take turns, so that a busy spell of the machine does not fall on one alone.
jobs = [
    {"dataset": name, "fold": fold, "method": method}
    for fold in range(5)
    for name in datasets
    for method in args.methods
]
study.report(study.resume(args.results, jobs, run))
