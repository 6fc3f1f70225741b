"""The rules that a default card finds where the columns say nothing of the outcome."""

import itertools

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import sklearn_hhdt as hhdt

N_DRAWS = 25
TARGETS = {
    "two classes": (hhdt.ScorecardClassifier, lambda rng, n: rng.random(n) < 0.3),
    "eight classes": (hhdt.ScorecardClassifier, lambda rng, n: rng.integers(8, size=n)),
    "amounts": (hhdt.ScorecardRegressor, lambda rng, n: rng.normal(size=n)),
    "times": (
        hhdt.ScorecardSurvival,
        lambda rng, n: pd.DataFrame({"event": rng.random(n) < 0.6, "time": rng.random(n)}),
    ),
}


def n_rules(target, n_rows, n_columns, draw):
    (kind, outcomes), rng = TARGETS[target], np.random.default_rng([n_rows, n_columns, draw])
    return kind(random_state=0).fit(rng.random((n_rows, n_columns)), outcomes(rng, n_rows)).n_rules_


cases = list(itertools.product(TARGETS, (200, 2000), (2, 5, 30, 300), range(N_DRAWS)))
sizes = Parallel(-1)(delayed(n_rules)(*case) for case in cases)
sizes = pd.Series(sizes, pd.MultiIndex.from_tuples(cases))
summary = {"mean": "mean", "none": lambda x: np.mean(x == 0), "over 3": lambda x: np.mean(x > 3)}
for levels in ([0, 2], 0):
    print(sizes.groupby(level=levels, sort=False).agg(**summary).round(2).to_string(), "\n")
