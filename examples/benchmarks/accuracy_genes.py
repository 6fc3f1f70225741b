"""Models for gene expression, by 3 x 5-fold cross-validation on studies that no search saw."""

import argparse
import sys
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from sklearn_hhdt import ESCGESearch, EvolvedSplitTreeClassifier, ScorecardClassifier, compare

sys.path.insert(0, str(Path(__file__).parent.parent))
import study


class SparseLogistic(LogisticRegression):
    """The least penalised L1 regression that has at most ten genes, as a sum has."""

    def fit(self, X, y):
        low, high = -3.0, 3.0
        for _ in range(9):
            middle = (low + high) / 2
            self.C = 10**middle
            is_sparse = np.count_nonzero(super().fit(X, y).coef_) <= 10
            low, high = (middle, high) if is_sparse else (low, middle)
        self.C = 10**low
        return super().fit(X, y)


def sums(max_terms):
    return EvolvedSplitTreeClassifier(max_terms=max_terms)


FIXED = {
    "J48": study.J48,
    **{f"terms-{count}": sums(count) for count in (1, 3, 5, 10)},
    "card": ScorecardClassifier(random_state=0),
    "forest": RandomForestClassifier(500, random_state=0),
    "lasso": make_pipeline(
        FunctionTransformer(np.arcsinh),  # a logarithm that also takes ratios that are logs already
        StandardScaler(),
        OneVsRestClassifier(SparseLogistic(l1_ratio=1, solver="liblinear", random_state=0)),
    ),
}
SEARCHES = {
    "default": {},
    "best-of-all": {"selection": "all"},
    "random": {"strategy": "random", "objectives": ("score",)},
    "default-10": {"estimator": sums(10)},
    "best-of-all-10": {"estimator": sums(10), "selection": "all"},
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("train", help="the folder of meta-training sets")
parser.add_argument("test", help="the folder of meta-test sets")
parser.add_argument("--seeds", type=int, default=3)
parser.add_argument(
    "--methods", nargs="+", choices=[*FIXED, *SEARCHES], default=["J48", "default", "terms-10"]
)
parser.add_argument(
    "--shuffle", action="store_true", help="redraw the roles of the sets for each seed"
)
parser.add_argument("--results", default="results/accuracy_genes.log", help="resumes from here")
args = parser.parse_args()
given = study.load(args.train)
datasets = given + study.load(args.test)


def run(method, seed, shuffle):
    order = (
        np.random.default_rng(seed).permutation(len(datasets)) if shuffle else range(len(datasets))
    )
    sets, tree = [datasets[place] for place in order], FIXED.get(method)
    if tree is None:
        search = ESCGESearch(random_state=seed, refit=False, **SEARCHES[method])
        tree = search.fit(sets[: len(given)]).estimator_at(search.best_index_)
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=seed)
    result = compare({method: tree}, sets[len(given) :], cv=folds)
    scores, sizes = result.scores[method], result.n_nodes[method]
    return {
        "F": scores.mean(),
        "nodes": sizes.mean(),
        "criterion": getattr(tree, "criterion", ""),
        "by set": scores.to_dict(),
    }


jobs = [
    {"method": m, "seed": s, "shuffle": args.shuffle}
    for m in args.methods
    for s in range(args.seeds)
]
results = study.resume(args.results, jobs, run)
print(results.drop(columns="by set").round(3).to_string())
print(results.groupby("method")[["F", "nodes"]].mean().round(3))
