"""ESC-GE as published: evolve a criterion on some gene-expression sets, and test it on others."""

import argparse
import sys
from pathlib import Path

import sympy
from sklearn.base import clone
from sklearn.model_selection import cross_validate

from sklearn_hhdt import Criterion, ESCGESearch

sys.path.insert(0, str(Path(__file__).parent.parent))
import study
from papers import printed

MEASURES = {
    "F": "f1_weighted",
    "nodes": lambda tree, X, y: tree.tree_.node_count,
    "accuracy": "accuracy",
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("train", help="the folder of meta-training sets")
parser.add_argument("test", help="the folder of meta-test sets")
parser.add_argument("--seeds", type=int, default=5)
parser.add_argument(
    "--results", type=Path, default=Path("results/esc_ge"), help="resumes from here"
)
parser.add_argument("--printed", help=printed.HELP)
args = parser.parse_args()
train, test = study.load(args.train), {data.name: data for data in study.load(args.test)}


def evolve(seed):
    ESCGESearch.paper(n_generations=1, population_size=4).fit(train[:1])  # compile first
    search = ESCGESearch.paper(random_state=seed, refit=False)
    ours = study.seconds(lambda: search.fit(train))
    peer = 0
    for data, ((rows, _),) in zip(train, search.splits_, strict=True):
        peer += 2000 * study.peer_seconds(*(part[rows] for part in study.one_hot(data)))
    return {"criterion": str(search.best_criterion_), "seconds": ours, "peer seconds": peer}


def test_criterion(dataset, method, criterion, seed):
    data, tree = test[dataset], clone(study.J48).set_params(criterion=criterion)
    folds = study.outer_folds(data.target, 5, seed)
    results = cross_validate(
        tree, data.data, data.target, cv=folds, scoring=MEASURES, error_score="raise"
    )
    return {measure: results[f"test_{measure}"].mean() for measure in MEASURES}


runs = study.resume(args.results / "runs.log", [{"seed": s} for s in range(args.seeds)], evolve)
for run in runs.to_dict("records"):
    print(f"\nSeed {run['seed']}: {run['seconds']:.1f} s; 2,000 scikit-learn fits a set would take")
    print(f"{run['peer seconds']:.0f} s, {run['peer seconds'] / run['seconds']:.0f} times as long.")
    sympy.pprint(Criterion(run["criterion"]).simplify())

known = {"Eq. 9": "esc_ge_2014", "information gain": "info_gain", "gain ratio": "gain_ratio"}
jobs = [
    {"dataset": name, "method": method, "criterion": criterion, "seed": seed}
    for seed, evolved in enumerate(runs["criterion"])
    for name in test
    for method, criterion in ({"evolved": evolved} | known).items()
]
results = study.resume(args.results / "tests.log", jobs, test_criterion)
study.report(results)
wanted = dict.fromkeys([(3, "accuracy"), (4, "F"), (5, "nodes")], ("evolved", *known))
theirs = printed.read(args.printed, "ESC-GE", list(test))
printed.compare(results, wanted, theirs, args.results / "ranks.png")
