"""The agreement that `check_stability` gives, less that of fits on fresh generated samples."""

import itertools

import numpy as np
import pandas as pd
from sklearn.base import clone

import sklearn_hhdt as hhdt

N_SAMPLES, N_FRESH = 20, 5
# From five uniform columns: the mean, the noise's spread, and the cut between two classes.
SURFACES = {
    "steps": (lambda a, b, *_: (a > 0.5) + 0.5 * (b > 0.3), 0.5, 0.9),
    "weak step": (lambda a, b, *_: (a > 0.5) + 0.25 * (b > 0.3), 0.5, 0.7),
    "corner": (lambda a, b, c, *_: 2 * ((a > 0.4) & (b > 0.4)) + c, 1, 1.5),
    "plane": (lambda a, b, *_: 4 * a + 2 * b, 1, 3),
    "curved": (lambda a, b, c, d, e: 5 * np.sin(np.pi * a * b) + 10 * (c - 0.5) ** 2 + 5 * d, 1, 6),
}
MODELS = {
    ("classes", "tree"): hhdt.HeadDTClassifier(),
    ("classes", "4 leaves"): hhdt.HeadDTClassifier(max_leaf_nodes=4),
    ("classes", "card"): hhdt.ScorecardClassifier(teacher=None),
    ("amounts", "tree"): hhdt.HeadDTRegressor(),
    ("amounts", "4 leaves"): hhdt.HeadDTRegressor(max_leaf_nodes=4),
    ("amounts", "card"): hhdt.ScorecardRegressor(),
}
rng = np.random.default_rng(0)


def sample(surface, n_rows, target):
    (mean, spread, cut), X = SURFACES[surface], rng.random((n_rows, 5))
    y = mean(*X.T) + rng.normal(0, spread, n_rows)
    return X, 1.0 * (y > cut) if target == "classes" else y


def error(design, *source):
    model = clone(design).fit(*(rows := sample(*source)))
    said = hhdt.check_stability(model, *rows, n_resamples=10, random_state=0, verbose=False)
    own = model.predict(rows[0])
    fresh = [clone(design).fit(*sample(*source)).predict(rows[0]) for _ in range(N_FRESH)]
    tolerance = np.std(own if np.ptp(own) else rows[1]) / 4
    return said.agreement - np.mean(np.abs(fresh - own) <= tolerance)


errors = pd.Series(
    {
        (*name, surface, n_rows): np.mean(
            [error(design, surface, n_rows, name[0]) for _ in range(N_SAMPLES)]
        )
        for (name, design), surface, n_rows in itertools.product(
            MODELS.items(), SURFACES, (500, 2000)
        )
    }
)
print(errors.unstack([0, 1]).round(2).to_string())
summary = {"mean": "mean", "worst": "max", "within": lambda sizes: sum(sizes <= 0.05)}
print("\n", errors.abs().groupby(level=[0, 1]).agg(**summary).round(3).to_string())
