"""Awkward models, shown and shipped."""

import re
import sqlite3

import numpy as np
import pandas as pd
import pytest
from support import amount_table, steps

import sklearn_hhdt as hhdt
from sklearn_hhdt import HeadDTClassifier, HeadDTRegressor

X, AMOUNTS, _ = steps(0)
y = np.where(AMOUNTS > 1.2, "bad", "good")


def test_a_taught_estimate_is_told_apart_from_the_rows():
    model = HeadDTClassifier(teacher="auto", max_leaf_nodes=2, random_state=0).fit(X, y)
    there = y[model.apply(X) == 1]
    own = f"{len(there)} rows, {np.sum(there == 'good')} of them good: estimated"
    assert own in hhdt.export_text(model)


def test_rare_risks_have_digits_enough():
    rows, labels, counts = [[0], [0], [1], [1]], ["ok", "fraud"] * 2, [99_996, 4, 99_910, 90]
    model = HeadDTClassifier(loss="log_loss", pruning=None).fit(rows, labels, counts)
    assert re.findall(r"fraud ([\d.]+)%", hhdt.export_text(model)) == ["0.004", "0.09"]


def test_the_positive_class_keeps_its_place():
    model = HeadDTClassifier(positive_class="bad", max_leaf_nodes=3).fit(X, y)
    assert not re.search(r"good \d+%", hhdt.export_text(model))
    np.testing.assert_allclose(hhdt.explain_rows(model, X)["risk"], model.predict_proba(X)[:, 0])


def test_rules_give_the_true_exposure_and_events():
    exposure, events = X["c"] / 10 + 0.01, (AMOUNTS > 1) * 1.0
    model = HeadDTRegressor(loss="poisson").fit(X, events / exposure, exposure)
    totals = pd.DataFrame({"weight": exposure, "events": events}).groupby(model.apply(X)).sum()
    np.testing.assert_allclose(hhdt.export_rules(model).sort_index()[totals.columns], totals)


def test_long_formulas_keep_to_short_lines():
    model = HeadDTRegressor(leaf_terms=4, max_leaf_nodes=2).fit(X, 5 * X.sum(axis=1) + AMOUNTS)
    assert max(map(len, hhdt.export_text(model).splitlines())) <= 110
    assert "A gap goes with" not in hhdt.export_report(model)


def test_sql_is_laid_out_and_names_a_gap_once():
    model = HeadDTClassifier(max_terms=2).fit(X, X["a"] + X["b"] ** 2 > 0.8)
    query, database = (
        hhdt.export_sql(model, "t", dialect="sqlite", reasons=True),
        sqlite3.connect(""),
    )
    assert max(map(len, query.splitlines())) < 400
    X[:5].assign(a=np.nan).to_sql("t", database)
    assert {row[-1].count("a is missing") for row in database.execute(query)} == {1}
    database.close()
    with pytest.raises(ValueError, match="empty"):
        hhdt.export_sql(model.fit(X.rename(columns={"a": ""}), y), "t")


@pytest.mark.parametrize(
    ("dialect", "test_of_nan"),
    [
        ("oracle", "NANVL("),
        ("bigquery", "IS_NAN("),
        *((name, "'NaN'") for name in ("spark", "snowflake", "redshift")),
    ],
)
def test_other_dialects_take_nan_for_a_gap(dialect, test_of_nan):
    with pytest.warns(UserWarning, match="No test runs"):
        query = hhdt.export_sql(HeadDTRegressor().fit(*amount_table(0)), "t", dialect=dialect)
    assert test_of_nan in query
    assert "CLOB" not in query


def test_onnx_can_declare_only_what_is_read():
    graph = hhdt.to_onnx(HeadDTClassifier(max_depth=1).fit(X, y), all_columns=False).graph
    assert [each.name for each in graph.input] == ["a"]


def test_the_advice_on_shap_values_runs():
    shap, (table, amounts) = pytest.importorskip("shap"), amount_table(0)
    model = HeadDTRegressor(leaf_terms=2).fit(table, amounts)
    with pytest.raises(ValueError, match="KernelExplainer") as caught:
        hhdt.shap_values(model, table)
    advice = str(caught.value).partition("or not: ")[2]
    assert eval(advice, {"shap": shap, "pd": pd, "model": model, "X": table}).shape == (10, 4)
