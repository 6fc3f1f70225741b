"""Generated tables and formulas, and comparisons that several test files share."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"

before_sklearn_1_10 = pytest.mark.skipif(
    not sklearn.__version__.startswith("1.9."),
    reason="imodels and imbalanced-learn cannot be imported with later versions of scikit-learn",
)


def mixed_table(seed, n_rows=60, gaps=0.15, n_classes=3, n_values=(2, 4)):
    """Two numeric columns, one full of ties, and some nominal ones; the classes follow them."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"ties": rng.integers(6, size=n_rows) * 1.0, "real": rng.normal(size=n_rows).round(3)}
    )
    signal = X["ties"] / 3 + X["real"] + rng.normal(size=n_rows) * 0.7
    for place, size in enumerate(n_values):
        codes = rng.integers(size, size=n_rows)
        signal += rng.normal(size=size)[codes]
        values = [f"v{code:02}" for code in range(size + (size > 2))]  # one is never used
        X[f"nominal{place}"] = pd.Categorical.from_codes(codes, values)
    y = np.searchsorted(np.quantile(signal, np.arange(1, n_classes) / n_classes), signal)
    return X.mask(rng.random(X.shape) < gaps), y


def with_bulk(X):
    """A `mixed_table` in which most rows have the lowest value of each numeric column."""
    return X.assign(**{name: X[name].clip(X[name].quantile(0.7)) for name in ("ties", "real")})


def amount_table(seed, n_rows=300):
    """The columns of a `mixed_table`, with a positive amount that follows them."""
    X, _ = mixed_table(seed, n_rows, 0.08)
    real, ties, is_high = X["real"].fillna(0), X["ties"].fillna(2), X["nominal1"] == "v01"
    rates = np.exp(2 + np.where(is_high, -0.3, 0.5) * real - 0.15 * ties + 0.7 * is_high)
    return X, np.random.default_rng(seed).gamma(30, rates / 30)


def steps(seed, n_rows=600):
    """Four uniform columns, a noisy amount that two of them step, and its mean."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n_rows, 4)), columns=list("abcd"))
    level = ((X["a"] > 0.5) + 0.5 * (X["b"] > 0.3)).to_numpy()
    return X, level + rng.normal(0, 0.5, n_rows), level


def survival_table(seed, n_rows=300, is_late=False, decimals=1):
    """The columns of a `mixed_table`, with events and times whose hazard follows them."""
    X, rng = mixed_table(seed, n_rows, 0.08)[0], np.random.default_rng(seed + 1)
    logs = 0.7 * X["real"].fillna(0) + 0.9 * (X["nominal1"] == "v01") - 0.5 * (X["ties"] > 2)
    entry = rng.uniform(0, 5, n_rows).round(decimals) * is_late
    ends, lost = rng.exponential(10 / np.exp(logs)), rng.uniform(0, 25, n_rows)
    time = (entry + 0.1 + np.minimum(ends, lost)).round(decimals)
    return X, pd.DataFrame(
        {"event": ends < lost, "time": time} | ({"entry": entry} if is_late else {})
    )


def later_design(rng, n_classes):
    """Random parameters for a `mixed_table`, with the parts that the papers lack."""

    def pick(*options):
        return options[rng.integers(len(options))]

    params = {
        "criterion": pick(
            "gain_ratio", "info_gain", "gini", "mutual_information", "gain * (1 + margin)"
        ),
        "binary_splits": pick(False, True, "one_vs_rest"),
        "min_samples_branch": pick(1, 2, 4),
        "missing_split": pick("weight", "ignore", "impute"),
        "missing_distribute": pick("learned", "learned", "learned", "fractional", "impute", "drop"),
        "missing_predict": pick("all_branches", "all_branches", "halt", "largest_branch"),
        "pruning": pick(
            None, "leaf_penalty", "leaf_penalty", "error_based", "pessimistic", "reduced_error"
        ),
        "leaf_penalty": pick(0.3, 1.1, 2.7),
        "loss": pick("error", "log_loss"),
        "max_leaf_nodes": pick(None, None, 3, 6),
        "smoothing": pick(0.0, 0.0, 7.0),
        "ordered_categories": pick(False, True),
        "thresholds": pick("midpoint", "midpoint", "j48"),
        "cost_matrix": pick(
            None, None, rng.uniform(1, 4, (n_classes,) * 2) * (1 - np.eye(n_classes))
        ),
        "random_state": 0,
    }
    if n_classes == 2:
        params["monotonic_cst"] = pick(None, {"real": 1}, {"real": -1, "ties": 1})
    return params


def formulas(max_leaves=8, functions=("log10", "log2", "sqrt", "abs", "exp", "sin", "cos")):
    def over(leaves):
        return st.recursive(
            leaves,
            lambda x: (
                st.builds("({} {} {})".format, x, st.sampled_from(["+", "-", "*", "/", "**"]), x)
                | st.builds("{}({})".format, st.sampled_from([*functions, "-"]), x)
                | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), x, x)
            ),
            max_leaves=max_leaves,
        )

    terms = [
        "N",
        "K",
        "B",
        "gain",
        "split_info",
        "gini_gain",
        "margin",
        "separation",
        "0",
        "1",
        "2",
        "0.5",
    ]
    counts = {"cells": ["n_bc", "n_b", "n_c"], "branches": ["n_b"], "classes": ["n_c"]}
    sums = [
        st.builds(f"sum_{name}({{}})".format, over(st.sampled_from(own) | st.sampled_from(terms)))
        for name, own in counts.items()
    ]
    return over(st.one_of(st.sampled_from(terms), *sums))


def assert_equals_grid_search(search, X, y, **params):
    rows = search.fit(X, y, **params).cv_results_
    grid = [{name: [value] for name, value in each.items()} for each in rows["params"]]
    peer = GridSearchCV(search.estimator, grid, scoring=search.scorer_, cv=search.splits_)
    expected = peer.set_params(refit=False).fit(X, y, **params).cv_results_["mean_test_score"]
    np.testing.assert_allclose(rows["mean_test_score"], expected)


def assert_same_search(first, second):
    assert first.best_index_ == second.best_index_
    assert first.cv_results_["params"] == second.cv_results_["params"]
    for name in ("mean_test_score", "std_test_score", "mean_n_nodes", "mean_cost"):
        np.testing.assert_array_equal(first.cv_results_[name], second.cv_results_[name])
    histories = (search.history_.drop(columns="elapsed_time") for search in (first, second))
    pd.testing.assert_frame_equal(*histories)


def assert_same_tree(first, second):
    for name in ("feature", "n_children", "listed_values"):
        np.testing.assert_array_equal(getattr(first.tree_, name), getattr(second.tree_, name))
    np.testing.assert_allclose(first.tree_.threshold, second.tree_.threshold)
    np.testing.assert_allclose(first.tree_.class_weights, second.tree_.class_weights, atol=1e-9)


def assert_stability_is_that_of_fresh_samples(design, samples, fresh_samples, scale=np.asarray):
    """Two predictions agree within a quarter of the spread of the model's own, on ``scale``."""
    from sklearn_hhdt import check_stability

    fresh, said, true = [clone(design).fit(*rows) for rows in fresh_samples], [], []
    for X, y in samples:
        own = scale(design.fit(X, y).predict(X))
        result = check_stability(design, X, y, n_resamples=10, random_state=0, verbose=False)
        said.append(result.agreement)
        true += [np.mean(abs(scale(other.predict(X)) - own) <= own.std() / 4) for other in fresh]
    assert np.mean(said) == pytest.approx(np.mean(true), abs=0.05)
