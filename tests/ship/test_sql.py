"""Names, collations, types and sizes, in the real programs."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
import sqlglot

from sklearn_hhdt import HeadDTClassifier, export_sql, from_json, to_json

AABB = list("aabb")


def fitted(y=AABB, **columns):
    return HeadDTClassifier().fit(pd.DataFrame(columns), y)


def assert_as_predicted(database, model, stored, meant, **types):
    labels, probabilities = database.run(model, pd.DataFrame({"x": stored}), **types)
    with warnings.catch_warnings(action="ignore"):
        expected = model.predict_proba(pd.DataFrame({"x": meant}))
    np.testing.assert_allclose(probabilities, expected, atol=1e-12)
    assert labels == model.classes_[expected.argmax(axis=1)].tolist()


def test_columns_that_differ_in_case(database):
    rows = pd.DataFrame({"T": [1, 2, 1, 2], "t": [5, 5, 9, 9]})
    if database.dialect == "postgres":
        assert database.run(fitted(**rows), rows)[0] == AABB
        return
    with pytest.raises(ValueError, match="cannot tell the names 'T' and 't' apart"):
        database.run(fitted(**rows), rows[["t"]])
    with pytest.warns(UserWarning, match="holds 't' first"):
        assert database.run(fitted(**rows[["t", "T"]]), rows[["t"]])[0] == AABB
    with pytest.raises(ValueError, match="keep names 'Prediction'"):
        export_sql(fitted(x=[1, 2, 3, 4]), "t", dialect=database.dialect, keep=["Prediction"])


def test_long_names_of_columns_are_refused():
    model = fitted(**{"é" * 32 + "1": [1, 2, 1, 2], "é" * 32 + "2": [5, 5, 9, 9]})
    with pytest.raises(ValueError, match="first 63 bytes"):
        export_sql(model, "t")


@pytest.mark.filterwarnings("ignore:The database cannot tell")
@pytest.mark.parametrize("labels", [("Yes", "yes"), ("é" * 40 + "a", "é" * 40 + "b")])
def test_each_result_can_be_read_by_name(database, labels):
    model = fitted(np.repeat(labels, 2), x=[1, 2, 3, 4])
    database.load(pd.DataFrame({"x": [1]}))
    query = export_sql(model, "my rows", dialect=database.dialect)
    mark = "`" if database.dialect == "mysql" else '"'
    names = database.query(query).columns[1:]
    found = [
        database.query(f"SELECT {mark}{n}{mark} FROM ({query}) AS q").iloc[0, 0] for n in names
    ]
    assert found == [1, 0]


def test_categories_are_matched_exactly_under_any_collation(database):
    kind = {"sqlite": "TEXT COLLATE NOCASE", "duckdb": "TEXT COLLATE NOCASE"}.get(database.dialect)
    values = ["red", "RED", "red ", "réd", "blue", None]
    assert_as_predicted(database, fitted(x=["red", "red", "blue", "blue"]), values, values, x=kind)
    if database.dialect == "postgres":
        padded = ["red ", "red ", "blue", "blue", None]
        assert_as_predicted(database, fitted(x=padded[:4]), padded, padded, x="CHAR(4)")


def test_text_in_a_column_of_numbers_is_missing(database):
    if database.dialect in ("postgres", "duckdb"):
        with pytest.raises(Exception, match="NA"):
            database.run(fitted(x=[1, 2, 3, 4]), pd.DataFrame({"x": ["NA"]}))
        return
    stored, meant = ["", "NA", "0", "0.0", "3.5", "1e1"], [np.nan, np.nan, 0, 0, 3.5, 10]
    for kind in ("TEXT", "REAL")[: 1 + (database.dialect == "sqlite")]:
        assert_as_predicted(database, fitted(x=[1, 2, 3, 4]), stored, meant, x=kind)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_every_spelling_of_a_zone(database):
    model = fitted(x=pd.date_range("2021-01-31 23:00", periods=4, freq="h", tz="UTC"))
    ends = ["00:00:00+00", "02:00:00+02", "00:00:00-0100", "00:30:00.25Z", "01:00:00 UTC", "00:45"]
    stored = [f"2021-02-01 {end}" for end in ends]
    assert_as_predicted(database, model, stored, pd.to_datetime(stored, format="mixed", utc=True))


@pytest.mark.filterwarnings("ignore:y has")
def test_many_classes_run_and_take_little_text(database):
    sizes = []
    for k in (75, 300):
        rows = pd.DataFrame({"x": np.repeat(np.arange(k), 3)})
        model = HeadDTClassifier().fit(rows, rows["x"].astype(int))
        sizes.append(len(export_sql(model, "t", dialect=database.dialect)))
    assert sizes[1] < 7 * sizes[0]
    assert_as_predicted(database, model, [0, 150, 299, np.nan], [0, 150, 299, np.nan])


@pytest.mark.parametrize("dialect", sorted({d.value for d in sqlglot.Dialects} - {""}))
def test_dates_get_a_function_that_the_dialect_has_or_are_refused(dialect, recwarn):
    try:
        text = export_sql(fitted(x=pd.date_range("2021", periods=4)), "t", dialect=dialect)
    except ValueError as error:
        text = str(error)
    is_tested = dialect in ("postgres", "duckdb", "sqlite", "mysql")
    assert "TIME_TO_UNIX" not in text
    assert is_tested != (
        "knows no function" in text
        or "No test runs" in str(recwarn.list[-1:] and recwarn[-1].message)
    )


def test_a_sum_as_long_as_the_limit_runs(database, request):
    if database.dialect == "duckdb":  # the limit is the parser's, and this later pass is slow
        database.cursor.execute("SET disabled_optimizers = 'common_subexpressions'")
        request.addfinalizer(lambda: database.cursor.execute("SET disabled_optimizers = ''"))
    document = json.loads(to_json(fitted(x=[1, 2, 3, 4])))
    most = {"mysql": 400, "postgres": 1000}.get(database.dialect, 950)
    for n_terms in (most, most + 1):
        terms = {"features": 0, "coefficients": 0.001, "floors": None, "shares": 0}
        document["tree"] |= {f"term_{name}": [value] * n_terms for name, value in terms.items()}
        document["tree"] |= {"feature": [-2, -1, -1], "n_terms": [n_terms, 0, 0]}
        model = from_json(json.dumps(document))
        if n_terms == most:
            assert_as_predicted(database, model, [1.0, 4], [1.0, 4])
    with pytest.raises(ValueError, match=f"{most} terms"):
        export_sql(model, "t", dialect=database.dialect)
