import html
import operator
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from support import mixed_table

import sklearn_hhdt as hhdt
from sklearn_hhdt import HeadDTClassifier, MOHeadDTSearch, export_rules, export_text

EXPORTS = [export_text, export_rules, hhdt.export_graphviz, hhdt.plot_tree, hhdt.to_json]
NAMES = ["5'UTR", "a,b", '"q"', "$x$", "<b>", "α", "two\nlines", "a\\N&amp;"]
OPERATORS = {">": operator.gt, "<=": operator.le, "in": pd.Series.isin}
OPERATORS["not in"] = lambda column, values: ~column.isin(values)
IRIS = load_iris(return_X_y=True, as_frame=True)


@pytest.fixture(scope="module")
def search():
    return MOHeadDTSearch(population_size=20, n_generations=3, random_state=0).fit(*IRIS)


def test_text():
    X = pd.DataFrame(
        {"sky": pd.Categorical(list("sssssrrrr"), list("srf")), "wind": [1, 2, 3, 8, 9, 1, 2, 8, 9]}
    )
    model = HeadDTClassifier("gini", pruning=None).fit(X, ["go"] * 3 + ["stay"] * 6)
    assert export_text(model).splitlines()[:-3] == [
        "sky = s",
        "|   wind <= 5: go (3 rows)",
        "|   wind >= 6: stay (2 rows)",
        "sky = r: stay (4 rows)",
        "sky = f: stay (no rows)",
    ]
    assert "sky = s: go (5 rows: go 60%, stay 40%) [2 more nodes]" in export_text(
        model, max_depth=1
    )


@pytest.mark.parametrize(
    ("values", "text"),
    [([0.001, 0.002, 0.003, 0.004], "0.0025"), ([1, 1.0000001, 1.0000002, 2], "1.0000001")],
)
def test_thresholds_have_the_digits_that_they_need(values, text):
    assert f"x0 <= {text}" in export_text(HeadDTClassifier().fit(np.c_[values], [0, 0, 1, 1]))


@settings(max_examples=25)
@given(
    st.integers(0, 10**6),
    st.sampled_from([False, True, "one_vs_rest"]),
    st.sampled_from(["midpoint", "j48"]),
    st.sampled_from(["error_based", "reduced_error"]),
)
def test_rules_and_printed_thresholds_give_predict(seed, binary, thresholds, pruning):
    (X, y), fresh = mixed_table(seed, 200, gaps=0), mixed_table(seed + 1, 200, gaps=0)[0]
    X["real"], fresh["real"] = 1000 + X["real"] / 7, 1000 + fresh["real"] / 7
    params = {"binary_splits": binary, "thresholds": thresholds, "pruning": pruning}
    model = HeadDTClassifier("gini", random_state=0, **params).fit(X, y)
    leaves, predicted = model.apply(fresh), model.predict(fresh)
    for node, rule in export_rules(model).iterrows():
        tests = [OPERATORS[op](fresh[name], value) for name, op, value in rule.conditions]
        meets = np.all([np.ones(200, bool), *tests], axis=0)
        np.testing.assert_array_equal(meets, leaves == node)
        assert (predicted[meets] == rule.prediction).all()
        query = re.sub(r"v\d\d", r"'\g<0>'", rule.rule).replace(" = ", " == ")
        query = query.replace("{", "[").replace("}", "]").replace("always", "ties == ties")
        np.testing.assert_array_equal(X.eval(query, engine="python"), model.apply(X) == node)


def test_a_missing_category_is_among_the_rest():
    X = pd.DataFrame({"site": ["lung"] * 3 + ["skin"] * 4 + ["bone", None, None, None]})
    model = HeadDTClassifier(binary_splits="one_vs_rest").fit(X, list("aaabbbbcccc"))
    assert export_text(model).splitlines() == [
        "site = skin: b (4 rows)",
        "site != skin",
        "|   site = lung: a (3 rows)",
        "|   site != lung: c (4 rows)",
        "",
        "A missing or unseen category takes the != branch.",
    ]
    rule = export_rules(model).iloc[-1]
    assert rule.rule == "site not in {lung, skin}"
    assert rule.conditions == [("site", "not in", ["lung", "skin"])]
    fresh = pd.DataFrame({"site": [None, "liver"]})
    for each in (model, hhdt.from_json(hhdt.to_json(model))):
        assert each.predict_proba(fresh).tolist() == [[0, 0, 1]] * 2
        assert each.apply(fresh).tolist() == [rule.name] * 2


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_as_they_are(name):
    model = HeadDTClassifier().fit(
        pd.DataFrame({name: [name, name, "z", "z"]}), [name] * 2 + ["z"] * 2
    )
    assert f"{name} = {name}: {name} (2 rows)" in export_text(model)
    assert hhdt.from_json(hhdt.to_json(model)).feature_names_in_[0] == name
    label = hhdt.plot_tree(model).texts[0]
    assert (label.get_text(), label.get_parse_math()) == (f"{name}\n4 rows", False)
    if shutil.which("dot"):
        svg = subprocess.check_output(["dot", "-Tsvg"], input=hhdt.export_graphviz(model).encode())
        texts = [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]
        assert set(name.split("\n")) < set(texts)


def test_names_come_through_a_pipeline():
    pipeline = make_pipeline(SelectKBest(k=1), HeadDTClassifier()).fit(*IRIS)
    assert export_text(pipeline).startswith("petal length (cm) <= 2.45")
    with pytest.raises(ValueError, match="transformers"):
        hhdt.to_json(pipeline)


def content(result):
    if hasattr(result, "texts"):
        return [text.get_text() for text in result.texts]
    return result if isinstance(result, str) else result.to_csv()


@pytest.mark.parametrize("export", EXPORTS)
def test_exports_say_what_to_do(export, search):
    other = HeadDTClassifier(max_depth=1).fit(*IRIS)
    of_search, of_winner, of_other = (
        content(export(m)) for m in (search, search.best_estimator_, other)
    )
    assert of_search == of_winner != of_other
    with pytest.raises(NotFittedError, match="Call 'fit'"):
        export(HeadDTClassifier())
    with pytest.raises(NotFittedError, match=r"estimators_\[i\]"):
        export(MOHeadDTSearch(population_size=2, n_generations=1).fit([IRIS]))


def test_notebook_display(search):
    for page in (search._repr_html_(), search._repr_mimebundle_()["text/html"]):
        assert html.escape(search.describe()) in page
        assert html.escape(export_text(search)) in page
    assert html.escape(export_text(search)) in search.best_estimator_._repr_html_()
    assert "<pre style" not in HeadDTClassifier()._repr_html_()
    assert search.describe() == search.best_estimator_.describe()


def test_rows_are_real_rows_and_weights_are_called_weights():
    X, y = np.c_[[0] * 10 + [1] * 6], [0] * 9 + [1] * 5 + [0] * 2
    model = HeadDTClassifier(class_weight={0: 1, 1: 5}).fit(X, y)
    assert export_text(model, missing_note=False).splitlines() == [
        "x0 = 0: 0 (10 rows, weight 14, 1 of them class 1: estimated P(0) = 64%, P(1) = 36%)",
        "x0 = 1: 1 (6 rows, weight 22, 4 of them class 1: estimated P(1) = 91%, P(0) = 9%)",
    ]
    assert export_rules(model)[["rows", "weight"]].to_numpy().tolist() == [[10, 14], [6, 22]]


@pytest.mark.parametrize("make", [HeadDTClassifier, hhdt.ScorecardClassifier])
def test_whole_codes_are_printed_as_they_were_given(make):
    X = pd.DataFrame({"ward": [3, 7] * 30, "dose": 0.5})
    model = make(categorical_features=["ward"], teacher=None).fit(X, X["ward"] == 7)
    assert re.search(r"= 7\b(?!\.)", export_text(model))
    assert "= 7.0" in export_text(model.fit(X.astype(float).astype(str), X["ward"] == 7))


def test_the_text_says_where_unseen_categories_go():
    X = pd.DataFrame({"city": list("abcdef") * 2 + ["z"] * 8 + ["y"] * 8})
    model = HeadDTClassifier("gini", binary_splits=True).fit(X, ["no"] * 12 + ["yes"] * 16)
    assert "or has an unseen category, follows every branch" in export_text(model)
    assert model.predict_proba(pd.DataFrame({"city": ["new"]}))[0, 1] == pytest.approx(16 / 28)


def test_learned_gaps_are_on_their_branch():
    X = pd.DataFrame(
        {"pay": [1, 2, 3, 7, 8, 9, np.nan, np.nan], "town": [*"aaabb", None, "b", "b"]}
    )
    model = HeadDTClassifier("gini", missing_distribute="learned").fit(X[["pay"]], list("aaabbbaa"))
    assert export_text(model).startswith("pay <= 5 or missing: a (5 rows)\npay >= 6: b (3 rows)")
    text = export_text(model.fit(X[["pay"]], list("aaaaaabb")))
    assert text.startswith("pay is known: a (6 rows)\npay is missing: b (2 rows)")
    assert "So does an unseen category." in export_text(model.fit(X[["town"]], list("aaabbabb")))


def test_a_threshold_between_short_decimals_is_printed_in_full():
    model = HeadDTClassifier().fit(np.c_[[1, 16.77, 16.82, 20]], [0, 0, 1, 1])
    assert "x0 <= 16.795:" in export_text(model)


def test_a_transformed_column_is_not_given_a_users_name():
    X, y = IRIS[0].to_numpy(), IRIS[1]
    for rows, name in ((X, "transformed_2"), (IRIS[0], "petal length (cm)")):
        pipeline = make_pipeline(FunctionTransformer(np.log2), SelectKBest(k=1), HeadDTClassifier())
        assert export_text(pipeline.fit(rows, y)).startswith(name)


def test_latex_keeps_names_as_text():
    model = HeadDTClassifier().fit(
        pd.DataFrame({"a_b$": [1, 2, 3, 4]}), ["50%", "50%", "{x}", "{x}"]
    )
    assert r"\text{50\%} & \text{if } \text{a\_b\$} \le 2 " in hhdt.export_latex(model)
