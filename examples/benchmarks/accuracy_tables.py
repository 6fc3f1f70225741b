"""The default MOHeadDTSearch, nested in 10-fold cross-validation, beside its peers."""

import argparse
import sys
from pathlib import Path

from sklearn_hhdt import HeadDTClassifier, MOHeadDTSearch

sys.path.insert(0, str(Path(__file__).parent.parent))
import study

METHODS = {
    "default": MOHeadDTSearch(),
    "J48": study.J48,
    "tuned": study.tuned_cart(),
    "random": MOHeadDTSearch(strategy="random"),
    "fixed": HeadDTClassifier(
        "gain * (1 + margin) / sqrt(split_info * B)",
        binary_splits="one_vs_rest",
        min_samples_branch=1,
        confidence_factor=0.1,
    ),
    # Each of these changes one thing in the default search.
    "single": MOHeadDTSearch(strategy="single"),
    "holdout": MOHeadDTSearch(cv=0.3),
    "random-start": MOHeadDTSearch(initialization="random"),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", help="of ARFF files")
parser.add_argument(
    "--methods", nargs="+", choices=METHODS, default=["default", "J48", "tuned", "random"]
)
parser.add_argument("--results", default="results/accuracy_tables.log", help="resumes from here")
args = parser.parse_args()
datasets = {data.name: data for data in study.load(args.folder)}


def run(dataset, fold, method):
    data = datasets[dataset]
    X, y = study.one_hot(data) if method == "tuned" else (data.data, data.target)
    return study.test_once(METHODS[method], X, y, study.outer_folds(data.target, 10, 0)[fold])


jobs = [
    {"dataset": name, "fold": fold, "method": method}
    for method in args.methods
    for fold in range(10)
    for name in datasets
]
study.report(study.resume(args.results, jobs, run))
