"""What is printed is the model, and reads as a person would write it."""

import json
import operator
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_hhdt import (
    HeadDTClassifier,
    explain_rows,
    export_rules,
    export_text,
    from_json,
    to_json,
)

AABB = list("aabb")
HOLDS = {"<=": operator.le, "<": operator.lt, ">": operator.gt, ">=": operator.ge}


def fitted(values, y=AABB, **params):
    return HeadDTClassifier(**params).fit(pd.DataFrame({"x": values}), y)


def follow_text(text, row):
    """The line at which a reader of the text ends."""
    depth, lines = 0, text.partition("\n\n")[0].splitlines()
    for place, line in enumerate(lines):
        bars, name, sign, number = re.match(r"([| ]*)(\w+) (\S+) ([^:]+)", line).groups()
        value, bound = row[name], float(number)
        if len(bars) != 4 * depth:
            continue
        if sign != ">" and sign != "<" and "between two whole bounds" in text:
            step = 1 if sign == "<=" else -1
            partner = f"{bars}{name} {'>=' if step > 0 else '<='} {bound + step:.0f}"
            near = [each.partition(":")[0] for each in lines[place::step][1:]]
            if next(each for each in near if re.match(rf"{re.escape(bars)}\w", each)) == partner:
                lower = min(bound, bound + step)
                is_exact = re.search(rf"just above .*\b{name} {lower:.0f}\b", text)
                sign, bound = ("<=" if step > 0 else ">"), lower + (0 if is_exact else 0.5)
        if HOLDS[sign](value, bound):
            if ": " in line:
                return place
            depth += 1
    return None


def reading_order(tree, node=0):
    below = range(tree.first_child[node], tree.first_child[node] + tree.n_children[node])
    return [each for child in below for each in (child, *reading_order(tree, child))]


@given(
    seed=st.integers(0, 999),
    decimals=st.sampled_from([0, 1, 2, 17]),
    scale=st.sampled_from([1e-9, 1, 1, 1, 1e12]),
    thresholds=st.sampled_from(["midpoint", "rounded", "j48"]),
    dtype=st.sampled_from([float, float, np.float32]),
)
def test_a_row_at_or_next_to_a_printed_threshold_goes_where_the_text_says(
    seed, decimals, scale, thresholds, dtype
):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"x": (3 * rng.normal(size=30)).round(decimals) * scale})
    X = X.assign(z=rng.normal(size=30).round(1)).astype(dtype)
    model = HeadDTClassifier("gini", pruning=None, thresholds=thresholds, max_depth=3)
    text = export_text(model.fit(X, rng.integers(2, size=30)))
    order = reading_order(model.tree_)
    for name, number in set(re.findall(r"(\w) [<>]=? ([^:\n]+)", text)):
        at = float(number)
        for value in (np.nextafter(at, -np.inf), at, np.nextafter(at, np.inf), at + 0.5):
            rows = X.astype(float).assign(**{name: value})
            ends = [order[follow_text(text, row)] for row in rows.to_dict("records")]
            assert ends == model.apply(rows).tolist()


@pytest.mark.parametrize(
    ("values", "params", "rules"),
    [
        ([1.2, 1.2, 1.4, 1.4], {}, ["x < 1.3", "x >= 1.3"]),
        ([0.1, 0.1, 0.2, 0.2], {}, ["x <= 0.15", "x > 0.15"]),
        ([-1.2, -1.2, 1.4, 1.4], {}, ["x < 0.1", "x >= 0.1"]),
        ([0, 1 / 3, 0.7, 1], {"thresholds": "rounded"}, ["x <= 0.52", "x > 0.52"]),
        ([1, 2, 3, 4], {}, ["x <= 2", "x >= 3"]),
        ([1, 2, 4, 5], {}, ["x <= 3", "x >= 4"]),
        ([1.5, 2, 3, 4], {"missing_distribute": "learned"}, ["x <= 2.5", "x > 2.5"]),
        (["<=20", "<=20", "a or b", "a or b"], {}, ['x = "<=20"', 'x = "a or b"']),
        (pd.date_range("2021-01-01", periods=4), {}, ["x <= 2021-01-02", "x >= 2021-01-03"]),
        (
            pd.date_range("2021-01-01", periods=4, freq="h"),
            {},
            ["x <= 2021-01-01 01:30:00", "x > 2021-01-01 01:30:00"],
        ),
    ],
)
def test_rules(values, params, rules):
    assert export_rules(fitted(values, **params))["rule"].tolist() == rules


def test_a_threshold_that_was_edited_is_printed_as_it_is():
    document = json.loads(to_json(fitted([1, 2, 3, 4])))
    document["tree"]["threshold"][0] = 1.5
    assert export_text(from_json(json.dumps(document))).startswith("x <= 1.5:")


def test_a_reason_is_true_of_a_fraction():
    reasons = explain_rows(fitted([1, 2, 3, 4]), pd.DataFrame({"x": [2, 2.3, 2.7]}))["reason"]
    assert reasons.tolist() == ["x <= 2", "x <= 2.5", "x > 2.5"]


def test_the_shorter_side_names_its_values():
    values = [*"abcdefg" * 10, *[None] * 60]
    y = [value in ("a", "b", None) for value in values]
    model = fitted(values, y, binary_splits=True, missing_distribute="learned")
    assert sorted(export_rules(model)["rule"]) == ["x in {a, b} or missing", "x not in {a, b}"]


@pytest.mark.parametrize(
    ("weights", "note"),
    [
        ([1, 1, 1, 1, 1], "takes the branch with the most rows."),
        ([1, 1, 1, 5, 5], "most rows, except that it takes x > 2."),
    ],
)
def test_a_note_covers_the_columns_that_had_no_gaps(weights, note):
    model = HeadDTClassifier(missing_distribute="learned")
    model.fit(pd.DataFrame({"x": [0.5, 1, 1.5, 2.5, 3]}), list("aaabb"), weights)
    assert export_text(model).endswith(note)
    assert model.predict(pd.DataFrame({"x": [np.nan]})) == ["b" if "except" in note else "a"]


def test_the_kind_of_split_is_named_only_where_it_matters():
    assert "multiway" not in fitted([1, 2, 3, 4]).describe()
    assert "multiway" in fitted(AABB).describe()
