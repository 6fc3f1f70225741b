import operator
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import pyplot
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline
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
    assert export_text(model).splitlines()[:-2] == [
        "sky = s",
        "|   wind <= 5.5: go (3 rows)",
        "|   wind > 5.5: stay (2 rows)",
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
        np.testing.assert_array_equal(X.eval(query), model.apply(X) == node)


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


def test_plotted_boxes_do_not_overlap():
    ax = hhdt.plot_tree(HeadDTClassifier().fit(*mixed_table(0, 200)))
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) > 30
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_names_come_through_a_pipeline():
    pipeline = make_pipeline(SelectKBest(k=1), HeadDTClassifier()).fit(*IRIS)
    assert export_text(pipeline).startswith("petal length (cm) <= 2.45")
    with pytest.raises(ValueError, match="transformers"):
        hhdt.to_json(pipeline)


@pytest.mark.parametrize("export", EXPORTS)
def test_exports_say_what_to_do(export, search):
    assert str(type(export(search))) == str(type(export(search.best_estimator_)))
    with pytest.raises(NotFittedError, match="Call 'fit'"):
        export(HeadDTClassifier())
    with pytest.raises(NotFittedError, match=r"estimators_\[i\]"):
        export(MOHeadDTSearch(population_size=2, n_generations=1).fit([IRIS]))


def test_search_plots(search):
    ax = pyplot.subplots()[1]
    assert hhdt.plot_history(search, ax=ax) is ax
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), search.history_["best_score"])
    marks = {
        c.get_label(): c.get_offsets()[0, 1] for c in hhdt.plot_pareto_front(search).collections
    }
    assert marks["Winner"] == search.best_score_
    assert marks["Starting design"] == search.cv_results_["mean_test_score"][0]


def test_without_matplotlib_the_extra_is_named(search, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"sklearn-hhdt\[plot\]"):
        hhdt.plot_history(search)


def test_notebook_display(search):
    for page in (search._repr_html_(), search._repr_mimebundle_()["text/html"]):
        assert search.describe() in page
    assert search.describe() == search.best_estimator_.describe()
