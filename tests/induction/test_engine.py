"""The engine against its slow twin, on tables with ties, gaps and weights."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support import formulas, later_design, mixed_table, with_bulk
from twin import Twin

from sklearn_hhdt import HeadDTClassifier, HeadDTRegressor, HeadDTSurvival
from sklearn_hhdt._data import encoding
from sklearn_hhdt._design.genome import GRIDS
from sklearn_hhdt._induction.data.columns import index_columns
from sklearn_hhdt._induction.data.entries import BULK_RANK, MISSING_RANK

pytestmark = pytest.mark.kernels


def assert_agrees(X, y, weights, soft=None, **params):
    model = HeadDTClassifier(**params).fit(X, y, sample_weight=weights)
    twin = Twin(**params).fit(X, y, weights, soft)
    assert model.tree_.node_count == len(twin.root.walk()), params
    rows = pd.concat(
        [X, X.apply(lambda column: column.sample(frac=1, random_state=len(column.name)).values)]
    )
    np.testing.assert_allclose(model.predict_proba(rows), twin.predict_proba(rows), atol=1e-7)


@pytest.mark.parametrize("seed", range(380))
def test_random_design(seed):
    rng = np.random.default_rng(seed)
    gaps, n_classes = rng.choice([0, 0.1, 0.25]), rng.choice([2, 3, 4])
    X, y = mixed_table(seed, 70, gaps, n_classes, (2, 4) if seed % 8 else (3, 14))
    weights = [None, rng.integers(1, 4, len(y)), rng.uniform(0.5, 3, len(y))][seed % 3]
    genome = rng.integers([15, 2, 5, 101, 4, 7, 3, 6, 101])
    genome[0] = 14 if seed % 5 == 0 else genome[0]
    genome[3] %= 4
    genome[7] = 1 if seed % 4 == 0 else genome[7]
    extra = {"thresholds": rng.choice(["midpoint", "j48"]), "subtree_raising": seed % 7 > 0}
    if seed % 8 == 0 and genome[1] + (genome[0] in (9, 11, 12)):
        X = X.drop(columns="nominal1") if seed % 16 else X  # groupings of 10 are slow in Python
    model = HeadDTClassifier.from_genome(genome, random_state=seed, **extra)
    if seed >= 320:
        X = with_bulk(X)
    elif seed >= 240:
        model.set_params(binary_splits="one_vs_rest")
    assert_agrees(X, y, weights, **model.get_params())


@pytest.mark.parametrize("seed", range(300))
def test_random_design_with_the_later_parts(seed):
    rng = np.random.default_rng(seed)
    n_classes = 2 if seed % 2 else 3
    X, y = mixed_table(seed, 70, rng.choice([0, 0.1, 0.25]), n_classes)
    X = with_bulk(X) if seed >= 240 else X
    X["nominal1"] = X["nominal1"].cat.as_ordered()
    # Uneven weights keep different subtrees from having exactly the same loss.
    weights = rng.uniform(1, 3, len(y)) if seed % 5 else None
    params, soft = later_design(rng, n_classes), None
    if weights is None:
        params["max_leaf_nodes"] = None
    if seed % 3 == 0:
        teacher = make_pipeline(FunctionTransformer(Twin.encode), SimpleImputer(), GaussianNB())
        params |= {"teacher": teacher, "n_synthetic": 0}
        fit = {} if weights is None else {"gaussiannb__sample_weight": weights}
        soft = clone(teacher).fit(X, y, **fit).predict_proba(X)
    assert_agrees(X, y, weights, soft, **params)


@settings(max_examples=60)
@given(
    formulas(4, ("log10", "sqrt", "abs")),
    st.integers(0, 1000),
    st.sampled_from([False, True, "one_vs_rest"]),
)
def test_random_formula(formula, seed, binary):
    X, y = mixed_table(seed, 24, gaps=0.1 * (seed % 2))
    assert_agrees(X, y, None, criterion=formula, binary_splits=binary, max_depth=2, pruning=None)


@pytest.mark.parametrize(
    "criterion",
    [
        "esc_ge_2014",
        "sum_cells(sin(n_bc * K))",
        "sum_cells(N)",
        "sum_cells(exp(n_bc * 60))",
        "sum_cells(n_bc**2 / n_c)",
        "gain * (1 + margin) * separation",
        "sum_cells(n_bc**2 * (1 + margin)) / sum_branches(n_b**2)",
    ],
)
@pytest.mark.parametrize("lowest", [-np.inf, 0.5])
def test_shortcuts_for_wide_tables(criterion, lowest):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=24)
    X = pd.DataFrame(rng.normal(size=(24, 40)).round(1) + y[:, None] / 4).add_prefix("g")
    X = X.clip(lowest)
    X.iloc[:3, 30] = np.nan
    assert_agrees(
        X, y, None, criterion=criterion, pruning=None, missing_distribute="largest_branch"
    )


@pytest.mark.parametrize("seed", range(24))
def test_a_bulk_changes_nothing_that_the_twin_lacks(seed, monkeypatch):
    """Floors of real rows and of events, synthetic rows, amounts, and separation in narrow data."""
    rng, (X, y) = np.random.default_rng(seed), mixed_table(seed, 300, 0.1 * (seed % 3))
    X, weights = with_bulk(X), rng.uniform(0.5, 2, len(y)) if seed % 5 else None
    times = pd.DataFrame({"event": rng.random(len(y)) < 0.4, "time": rng.exponential(1 + y)})
    model, target = [
        (HeadDTClassifier("gini", teacher="auto", missing_distribute="learned"), y),
        (HeadDTClassifier("gain + separation", pruning=None), y),
        (HeadDTRegressor(loss="poisson", leaf_penalty=0), rng.poisson(0.3 * y)),
        (HeadDTSurvival(teacher=None, leaf_penalty=0), times),
    ][seed % 4]
    model.set_params(min_samples_leaf=9, random_state=0)
    tree = model.fit(X, target, weights).tree_

    def without_bulk(*arguments):
        columns = index_columns(*arguments)
        ranks = columns.order >> 32
        assert (ranks[:, 0] == BULK_RANK).all()
        columns.order[ranks != MISSING_RANK] += 1 << 32
        return columns

    monkeypatch.setattr(encoding, "index_columns", without_bulk)
    expected = model.fit(X, target, weights).tree_
    assert np.isin(expected.feature, [0, 1]).any()
    np.testing.assert_array_equal(tree.threshold, expected.threshold)
    np.testing.assert_array_equal(tree.class_rows, expected.class_rows)


@pytest.mark.parametrize(
    ("name", "same"),
    [
        ("criterion", {("mantaras", "cair")}),
        ("missing_split", set()),
        ("missing_distribute", set()),
        ("missing_predict", set()),
        ("pruning", set()),
    ],
)
def test_no_option_is_a_silent_alias(name, same):
    tables = [mixed_table(seed, 200, n_values=(3, 5)) for seed in range(4)]

    def behaviour(value):
        model = HeadDTClassifier(random_state=0, missing_split="ignore").set_params(**{name: value})
        return b"".join(model.fit(X, y).predict_proba(X).round(9).tobytes() for X, y in tables)

    seen = {value: behaviour(value) for value in GRIDS[name]}
    assert {(a, b) for a, b in itertools.combinations(seen, 2) if seen[a] == seen[b]} == same
