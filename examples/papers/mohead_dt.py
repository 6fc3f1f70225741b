"""HEAD-DT, MOHEAD-L and MOHEAD-P as published, on a folder of ARFF files."""

import argparse
import sys
from pathlib import Path

from sklearn_hhdt import HeadDTClassifier, MOHeadDTSearch

sys.path.insert(0, str(Path(__file__).parent.parent))
import study
from papers import printed

STRATEGIES = {"HEAD-DT": "single", "MOHEAD-L": "lexicographic", "MOHEAD-P": "pareto"}
# Stands in for Weka's SimpleCart, which picks its subtree by cross-validation, not by a holdout.
CART = HeadDTClassifier("gini", binary_splits=True, pruning="cost_complexity", n_std_errors=0)
BASELINES = {"C4.5": study.J48, "CART": CART}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder")
parser.add_argument("--sets", nargs="+", help="only the datasets with these names")
parser.add_argument("--seeds", type=int, default=5)
parser.add_argument(
    "--results", type=Path, default=Path("results/mohead_dt"), help="resumes from here"
)
parser.add_argument("--printed", help=printed.HELP)
args = parser.parse_args()
datasets = {data.name: data for data in study.load(args.folder, args.sets)}


def run(seed, dataset, fold, method):
    data, model = datasets[dataset], BASELINES.get(method)
    if model is None:
        model = MOHeadDTSearch.paper(strategy=STRATEGIES[method], random_state=seed)
    split = study.outer_folds(data.target, 10, seed)[fold]
    return study.test_once(model, data.data, data.target, split)


jobs = [
    {"seed": seed, "dataset": name, "fold": fold, "method": method}
    for seed in range(args.seeds)
    for name in datasets
    for fold in range(10)
    for method in (*STRATEGIES, *BASELINES)
]
results = study.resume(args.results / "runs.log", jobs, run)
study.report(results)
compared = {3: ["MOHEAD-L", "MOHEAD-P", "HEAD-DT"], 4: ["MOHEAD-L", "CART", "C4.5"]}
wanted = {(n, measure): compared[n] for n in compared for measure in ("F", "nodes")}
theirs = printed.read(args.printed, "MOHEAD-DT", list(datasets))
printed.compare(results, wanted, theirs, args.results / "ranks.png")
