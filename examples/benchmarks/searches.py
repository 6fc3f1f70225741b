"""The time of a search, against the scikit-learn fits that it stands for."""

import argparse
import logging
import sys
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.base import clone

from sklearn_hhdt import ESCGESearch, HeadDTClassifier, MOHeadDTSearch

sys.path.insert(0, str(Path(__file__).parent.parent))
import study


def against_peer(title, search, datasets, n_fits):
    """The peer's time is ``n_fits`` times its mean on the first fold, for each fold."""
    time = study.seconds(lambda: search.fit(datasets))
    peer = 0
    for data, folds in zip(datasets, search.splits_, strict=True):
        X, y = (part[folds[0][0]] for part in study.one_hot(data))
        peer += n_fits * len(folds) * study.peer_seconds(X, y)
    print(f"{title}: {time:.2f} s; scikit-learn {peer:.0f} s; {peer / time:.1f}x", flush=True)
    return peer / time


def escge_paper(folder):
    genes = study.load(folder / "gene/meta-train")
    ratios = [
        against_peer(f"seed {s}", ESCGESearch.paper(random_state=s), genes, 2000) for s in range(5)
    ]
    print(f"ESCGESearch.paper(), geometric mean: {study.geometric_mean(ratios):.0f}x")


def escge_default(folder):
    genes = study.load(folder / "gene/meta-train")
    against_peer("ESCGESearch()", ESCGESearch(random_state=0), genes, 2000)


def mohead_paper(folder):
    search = MOHeadDTSearch.paper(random_state=0)
    ratios = [against_peer(d.name, search, [d], 10_000) for d in study.load(folder / "uci")]
    print(f"MOHeadDTSearch.paper(), geometric mean: {study.geometric_mean(ratios):.0f}x")


def mohead_default(folder):
    """Against the grid search that it replaces; `large.py` has the larger tables."""
    times, ratios = [], []
    for data in study.load(folder / "uci"):
        search, encoded = MOHeadDTSearch(random_state=0), study.one_hot(data)
        if np.bincount(encoded[1]).max() >= 10:  # or the peer has no five folds
            times.append(study.seconds(lambda: search.fit(data.data, data.target)))  # noqa: B023
            peer = study.seconds(lambda: study.tuned_cart().fit(*encoded))  # noqa: B023
            ratios.append(peer / times[-1])
    time, ratio = study.geometric_mean(times), study.geometric_mean(ratios)
    print(f"MOHeadDTSearch(), geometric mean: {time:.2f} s; {ratio:.1f}x the tuned tree")


def parallel(folder):
    genes = study.load(folder / "gene/meta-train")
    wine = study.load(folder / "uci", ["winequality_white"])
    taught, summed = HeadDTClassifier(teacher="auto"), HeadDTClassifier(max_terms=5)
    for title, search, datasets in (
        ("ESCGESearch", ESCGESearch(n_generations=1), genes),
        ("with sums", ESCGESearch(summed, n_generations=1), genes),
        ("with a teacher", ESCGESearch(taught, n_generations=1, population_size=30), wine),
        ("MOHeadDTSearch()", MOHeadDTSearch(), wine),
    ):
        runs = [clone(search).set_params(n_jobs=n, random_state=0) for n in (1, 2)]
        one, two = (study.seconds(partial(run.fit, datasets)) for run in runs)
        print(f"{title}: n_jobs=1 {one:.1f} s; n_jobs=2 {two:.1f} s; {one / two:.2f}x")


def hypervolume(search, largest):
    """The area under the front of score against size, for sizes up to ``largest``."""
    front = search.pareto_front_.sort_values("mean_n_nodes").query(f"mean_n_nodes <= {largest}")
    return front["mean_test_score"] @ np.diff([*front["mean_n_nodes"], largest + 1])


def exhaustive(folder):
    logging.getLogger("sklearn_hhdt").setLevel(logging.ERROR)
    strategies = ("single", "lexicographic", "pareto", "weighted", "nsga2", "spea2", "random")
    for data in study.load(folder / "uci", ["glass", "car", "hepatitis"]):
        whole = MOHeadDTSearch.paper(strategy="exhaustive", random_state=0)
        against_peer(f"exhaustive, {data.name}", whole, [data], 100_000)
        largest = whole.pareto_front_["mean_n_nodes"].max()
        for strategy in strategies:
            search = MOHeadDTSearch.paper(strategy=strategy, selection="all", random_state=0)
            share = hypervolume(search.fit([data]), largest) / hypervolume(whole, largest)
            best = [np.nanmax(s.cv_results_["mean_test_score"]) for s in (search, whole)]
            print(
                f"  {strategy}: {share:.3f} of the true area; best {best[0]:.3f} of {best[1]:.3f}"
            )


PARTS = {
    part.__name__: part
    for part in (mohead_default, escge_default, mohead_paper, escge_paper, parallel, exhaustive)
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="a folder that holds uci/ and gene/")
parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
args = parser.parse_args()
(iris,) = study.load(args.data / "uci", ["iris"])
for model in (
    study.J48,
    ESCGESearch(HeadDTClassifier(max_terms=2), n_generations=1),
    MOHeadDTSearch(),
):
    model.fit(iris.data, iris.target)  # compile first
for name in args.parts:
    PARTS[name](args.data)
