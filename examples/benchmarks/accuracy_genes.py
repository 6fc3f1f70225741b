"""The default ESCGESearch, evolved on some gene-expression sets and tested on the others."""

import argparse
import sys
from pathlib import Path

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold

from sklearn_hhdt import ESCGESearch, EvolvedSplitTreeClassifier, compare

sys.path.insert(0, str(Path(__file__).parent.parent))
import study

# Each changes one thing in the default search.
SEARCHES = {
    "default": {},
    # With one objective, the control picks its winner as the default strategy does.
    "random": {"strategy": "random", "objectives": ("score",)},
    "random-start": {"initialization": "random"},
    "parsimony": {"strategy": "lexicographic", "objectives": ("score", "length")},
    "holdout": {"cv": 0.3},
    "repeated-folds": {"cv": RepeatedStratifiedKFold(n_repeats=3, random_state=0)},
    "paper-grammar": {"grammar": "paper"},
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("train", help="the folder of meta-training sets")
parser.add_argument("test", help="the folder of meta-test sets")
parser.add_argument("--seeds", type=int, default=5)
parser.add_argument(
    "--methods", nargs="+", choices=["J48", *SEARCHES], default=["J48", "default", "random"]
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
    sets, tree = [datasets[place] for place in order], study.J48
    if method != "J48":
        search = ESCGESearch(random_state=seed, refit=False, **SEARCHES[method])
        search.fit(sets[: len(given)])
        tree = EvolvedSplitTreeClassifier(**search.best_params_)
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=seed)
    result = compare({method: tree}, sets[len(given) :], cv=folds)
    scores, sizes = result.scores[method], result.n_nodes[method]
    return {
        "F": scores.mean(),
        "nodes": sizes.mean(),
        "criterion": tree.criterion,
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
