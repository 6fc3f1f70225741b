"""Fit and predict large, awkward tables under a cap of 4 GB, beside scikit-learn's tree."""

import resource
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

from sklearn_hhdt import HeadDTClassifier

sys.path.insert(0, str(Path(__file__).parent.parent))
import study

rng = np.random.default_rng(0)


def gaps():
    X, y = make_classification(200_000, 20, n_informative=10, random_state=0)
    return np.where(rng.random(X.shape) < 0.3, np.nan, X), y


def wide():
    return make_classification(100, 50_000, random_state=0)


def many_classes():
    return make_classification(20_000, 20, n_informative=12, n_classes=500, random_state=0)


def many_categories():
    X, y = make_classification(200_000, 10, n_informative=5, random_state=0)
    codes = pd.Categorical(rng.integers(50_000, size=len(y)))
    return pd.DataFrame(X).add_prefix("x").assign(code=codes), y


def fit_and_predict(model, X, y):
    return study.seconds(lambda: model.fit(X, y).predict(X))


fit_and_predict(HeadDTClassifier(), [[1], [2], [np.nan], [3], [4]], [0, 0, 0, 1, 1])
resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9,) * 2)
for make in (gaps, wide, many_classes, many_categories):
    X, y = make()
    ours = fit_and_predict(HeadDTClassifier(), X, y)
    # scikit-learn's tree reads the 50,000 categories as numbers.
    peer = fit_and_predict(DecisionTreeClassifier(criterion="entropy"), X, y)
    print(
        f"{make.__name__}: {ours:.2f} s; scikit-learn {peer:.2f} s; {peer / ours:.1f}x", flush=True
    )
