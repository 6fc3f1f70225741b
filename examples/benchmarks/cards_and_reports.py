"""The time and memory of scorecards, survival trees and reports, on one thread."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from r_tables import study
from sklearn.datasets import make_classification
from sklearn.ensemble import HistGradientBoostingClassifier
from sksurv.tree import SurvivalTree
from sksurv.util import Surv
from threadpoolctl import threadpool_limits

import sklearn_hhdt as hhdt

threadpool_limits(1)


def fit_seconds(model, X, y):
    return study.seconds(partial(model.fit, X, y))


def memory(model, X, y):
    """At the peak of a fit, as a multiple of the input."""
    tracemalloc.start()
    model.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / X.nbytes


def survival(n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 20))
    ends, lost = rng.exponential(np.exp(-X[:, 0] - (X[:, 1] > 0))), rng.uniform(0, 3, n_rows)
    return X, Surv.from_arrays(ends < lost, np.minimum(ends, lost))


X, y = make_classification(1_000_000, 30, n_informative=10, random_state=0)
card, half = hhdt.ScorecardClassifier().fit(X[:500], y[:500]), (X[:500_000], y[:500_000])
own, peer = fit_seconds(card, *half), fit_seconds(HistGradientBoostingClassifier(), *half)
print(f"A card on 500,000 x 30: {own:.1f} s, {peer / own:.1f} times as fast as boosting")
print(f"Its memory: {memory(card, *half):.1f} times the input")
print(f"Ten times the rows: {own / fit_seconds(card, X[:50_000], y[:50_000]):.1f} times the time")
wide, labels = make_classification(2_000, 3_000, n_informative=10, random_state=0)
times = [
    fit_seconds(hhdt.ScorecardClassifier(), wide[:, :width], labels) for width in (30, 300, 3_000)
]
print(
    f"Ten times the columns, from 30 and 300: {times[1] / times[0]:.1f}, {times[2] / times[1]:.1f}"
)

rng = np.random.default_rng(0)
level = X[:, :5].sum(axis=1) / 4
amounts, times = level + rng.normal(size=len(X)), rng.exponential(np.exp(-level))
lost = rng.uniform(0, 3, len(X))
follow_up = Surv.from_arrays(times < lost, np.minimum(times, lost))
late = pd.DataFrame(follow_up).assign(entry=follow_up["time"] * rng.uniform(0, 0.9, len(X)))
for model, truth in [
    (hhdt.ScorecardClassifier(), y),
    (hhdt.HeadDTClassifier(max_leaf_nodes=16), y),
    (hhdt.ScorecardRegressor(), amounts),
    (hhdt.HeadDTRegressor(max_leaf_nodes=16), amounts),
    (hhdt.ScorecardSurvival(teacher=None), follow_up),
    (hhdt.HeadDTSurvival(max_leaf_nodes=16, teacher=None), follow_up),
    (hhdt.ScorecardSurvival(teacher=None), late),
    (hhdt.HeadDTSurvival(max_leaf_nodes=16, teacher=None), late),
]:
    works = [partial(model.fit(X[:5_000], truth[:5_000]).predict, X)]
    works += [partial(x, model, X, truth) for x in (hhdt.performance_report, hhdt.drift_report)]
    # They take turns, so that a busy spell of the machine does not fall on one alone.
    unit, *reports = np.min([list(map(study.seconds, works)) for _ in range(15)], axis=0)
    name = type(model).__name__ + " with late entry" * (truth is late)
    print(f"Performance and drift of a {name}: {np.round(reports / unit, 1)} times predict")

tree = hhdt.HeadDTSurvival(teacher=None, max_leaf_nodes=8).fit(*survival(500))
own = fit_seconds(tree, *survival(20_000))
peer = fit_seconds(SurvivalTree(max_leaf_nodes=8, low_memory=True), *survival(20_000))
print(f"A survival tree on 20,000 x 20: {own:.2f} s, {peer / own:.0f} times as fast")
print(
    "Its memory, on 50,000 and 500,000 rows:",
    *(round(memory(tree, *survival(n)), 1) for n in (50_000, 500_000)),
)

FIRST = "import sklearn_hhdt as h, sklearn.datasets as d; X, y = d.load_wine(return_X_y=True); "
FIRST += "h.ScorecardClassifier().fit(X, y).predict(X)"
with tempfile.TemporaryDirectory() as folder:
    fresh = partial(
        subprocess.run, [sys.executable, "-c", FIRST], env=os.environ | {"NUMBA_CACHE_DIR": folder}
    )
    print(f"The first card, from an empty cache: {study.seconds(fresh):.1f} s")
