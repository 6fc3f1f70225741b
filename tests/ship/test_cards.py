"""What is printed and shipped of a scorecard, and of a survival tree, is the model."""

import json
import math
import operator
import pickle
import re

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from awkward_cards import N_CARDS, card_and_rows, table
from databases import plain_rows
from support import survival_table

import sklearn_hhdt as hhdt

HOLDS = {"<=": operator.le, "<": operator.lt, ">": operator.gt, ">=": operator.ge}
each_card = pytest.mark.parametrize("seed", range(N_CARDS))
each_model = pytest.mark.parametrize("seed", [*range(N_CARDS), "tree"])


def case(seed):
    """A model, some rows, the keywords for its exports, and what those should give."""
    if seed == "tree":
        model, rows = (
            hhdt.HeadDTSurvival(teacher=None).fit(*survival_table(0)),
            survival_table(1)[0],
        )
        rows = rows[:80].astype({"nominal0": object, "nominal1": object})
    else:
        model, rows = card_and_rows(seed)
    rows = rows.astype({"grade": object}) if "grade" in rows else rows
    if hasattr(model, "predict_survival"):
        answers = np.column_stack([model.predict(rows), model.predict_survival(rows, [2.5, 15])])
        return model, rows, {"times": [2.5, 15]}, answers
    answers = getattr(model, "predict_proba", model.predict)(rows)
    return model, rows, {}, answers.reshape(len(rows), -1)


def meets(text, value, is_gap, is_flag):
    """Whether a value meets one printed condition, such as "> 2 and <= 9, or missing"."""
    for option in text.split(", or "):
        if option in ("missing", "is missing"):
            found = is_gap
        elif is_gap or option == "is known":
            found = not is_gap
        elif isinstance(value, str):
            listed = re.findall(r'"[^"]*"|[^,{}" ][^,{}"]*', option.partition(" ")[2])
            found = value == option[2:] or value in [name.strip('"') for name in listed]
        elif option.startswith("= "):
            found = float(option[2:]) == ((value > 0.5) if is_flag else value)
        else:
            sides = [side.split(" ", 1) for side in option.split(" and ")]
            found = all(HOLDS[sign](value, type(value)(bound)) for sign, bound in sides)
        if found:
            return True
    return False


def add_up(text, row, n_scores):
    """The score that a reader of the printed card gets."""
    _, base, *lines = (re.split(r"  +", x) for x in text.partition("\n\n")[0].splitlines())
    total, parts = np.array(base[1 : 1 + n_scores], float), []
    for title, rule, *numbers in lines:
        parts += [(title, [])] * bool(title)
        parts[-1][1].append((rule, np.array(numbers[:n_scores], float)))
    for title, rules in parts:
        name, _, when = title.partition(", when ")
        other, _, condition = when.partition(" ")
        if when and not meets(
            condition, row[other], pd.isna(row[other]) or row[other] == "new", other == "flag"
        ):
            continue
        value = row[name]
        is_gap, is_special = pd.isna(value) or value == "new", name == "code" and value in (-999, 0)
        met = []
        for rule, points in rules:
            if slope := re.fullmatch(r"per unit from (\S+) to (\S+)", rule):
                low, high = map(float, slope.groups())
                total += 0 if is_gap or is_special else points * (min(max(value, low), high) - low)
            elif (
                f"= {value:g}" in rule.split(", or ")
                if is_special
                else meets(rule, value, is_gap, name == "flag")
            ):
                met.append(points)
        assert len(met) == 1 or (not met and "per unit" in rules[0][0] and not is_gap)
        total += sum(met)
    return total


@each_card
def test_the_printed_points_add_up_to_the_score(seed):
    model, rows, _, answers = case(seed)
    text, scores = hhdt.export_text(model), model.predict_points(rows).reshape(len(rows), -1)
    added = [add_up(text, row, scores.shape[1]) for row in rows.to_dict("records")]
    np.testing.assert_allclose(added, scores, atol=1e-9)
    if formula := re.search(r"(?:risk of (\w+)|prediction|row,) is (.*exp\(.*?\)+)\.", text):
        place = list(model.classes_).index(formula[1]) if formula[1] else 0
        found = [eval(formula[2], {"exp": math.exp, "score": score}) for score in scores[:, 0]]
        np.testing.assert_allclose(found, answers[:, place], rtol=1e-6)
    if seed % 9 in (1, 2, 7):
        assert not (scores % 1).any()


@each_model
def test_sql(seed, database):
    model, rows, times, answers = case(seed)
    database.load(rows)
    query = hhdt.export_sql(
        model, "my rows", dialect=database.dialect, keep="id", reasons=True, **times
    )
    found, expected = (
        database.query(query).sort_values("id"),
        hhdt.explain_rows(model, rows, **times),
    )
    first = 1 + hasattr(model, "classes_")
    np.testing.assert_allclose(
        found.iloc[:, first : first + answers.shape[1]].astype(float), answers, 1e-9, 1e-12
    )
    for name in expected.columns.intersection(found.columns):
        is_number = expected[name].dtype.kind == "f"
        assert found[name].tolist() == (
            pytest.approx(expected[name].tolist()) if is_number else expected[name].tolist()
        )


@each_model
def test_python(seed):
    (model, rows, times, answers), module = case(seed), {}
    exec(hhdt.export_python(model, **times), module)
    method = module.get("predict_proba") or module.get("predict_survival") or module["predict"]
    found = np.reshape([method(row) for row in plain_rows(rows)], (len(rows), -1))
    np.testing.assert_allclose(found, answers[:, bool(times) :], 1e-9, 1e-12)
    reasons = [module["explain"](row)["reason"] for row in plain_rows(rows)]
    assert reasons == hhdt.explain_rows(model, rows)["reason"].tolist()


@each_model
def test_onnx(seed):
    model, rows, times, answers = case(seed)
    onnx.checker.check_model(proto := hhdt.to_onnx(model, all_columns=False, **times), True)
    session, feeds = onnxruntime.InferenceSession(proto.SerializeToString()), {}
    for each in session.get_inputs():
        column = rows[each.name]
        column = (column - pd.Timestamp(0)).dt.total_seconds() if each.name == "seen" else column
        feeds[each.name] = (column.fillna("?") if column.dtype == object else column).to_numpy()[
            :, None
        ]
    found = session.run(None, feeds)
    if hasattr(model, "classes_"):
        np.testing.assert_array_equal(found.pop(0), model.predict(rows))
    np.testing.assert_allclose(np.column_stack(found), answers, 1e-9, 1e-12)


@each_model
def test_it_is_stored_whole(seed):
    model, rows, times, _ = case(seed)
    for copy in (hhdt.from_json(hhdt.to_json(model)), pickle.loads(pickle.dumps(model))):
        pd.testing.assert_frame_equal(*(hhdt.explain_rows(x, rows, **times) for x in (copy, model)))
        assert hhdt.export_text(copy, **times) == hhdt.export_text(model, **times)
        assert (hhdt.to_json(copy), repr(copy)) == (hhdt.to_json(model), repr(model))
    assert not re.search(rb"sklearn_hhdt\._", pickle.dumps(model))


@pytest.mark.parametrize(
    "damage", [('"feature", ', '"feature", 9'), ('"link", "', '"link", "x'), ('"step"', '"group"')]
)
def test_a_damaged_card_is_refused(damage):
    text = hhdt.to_json(card_and_rows(1)[0])
    damaged = text.replace(*damage)
    assert json.loads(damaged) != json.loads(text)
    with pytest.raises(ValueError, match="Cannot read this JSON"):
        hhdt.from_json(damaged)


@pytest.mark.parametrize("seed", [0, 1, 2, 6])
def test_a_reason_names_what_makes_a_row_riskier_than_the_average(seed):
    (model, rows), trained = card_and_rows(seed), table(seed)[0]
    sign = -1 if model.scale else 1
    for at, reason in hhdt.explain_rows(model, rows[:25])["reason"].items():
        # On an additive card, a column's part is what its value adds to the training rows' mean.
        moved = {x: trained.assign(**{x: rows[x].iloc[[at] * len(trained)].array}) for x in rows}
        moves = pd.Series({x: model.predict_points(each).mean() for x, each in moved.items()})
        blames = sign * (moves - model.predict_points(trained).mean())
        assert reason == ", ".join(blames[blames > 1e-6].nlargest(4).index)


@pytest.mark.parametrize("seed", [0, 3, 9, 13])
def test_shap_values_are_shapleys(seed):
    pytest.importorskip("shap")
    (model, rows), trained = card_and_rows(seed), table(seed)[0]
    found = hhdt.shap_values(model, rows)
    np.testing.assert_allclose(
        found.values.sum(axis=1) + found.base_values, model.predict_points(rows)
    )
    if not model.interactions:
        moved = trained.assign(age=rows["age"][60])
        expected = model.predict_points(moved).mean(0) - model.predict_points(trained).mean(0)
        np.testing.assert_allclose(found.values[60, 1], expected, atol=1e-9)


@pytest.mark.parametrize("seed", [1, 3, 8, 14, 15])
def test_every_figure_and_table_has_the_lines(seed):
    model, _ = card_and_rows(seed)
    rules = hhdt.export_rules(model)
    drawn = " ".join(text.get_text().replace("\n", " ") for text in hhdt.plot_card(model).texts)
    assert all(rule in drawn for rule in rules["rule"][1:])
    assert hhdt.export_latex(model).count(r" \\") > len(rules)
    bands = rules[rules["low"].isna() & (rules["when"] == "")].groupby("column")["rows"].sum()
    assert set(bands.drop(rules["column"][rules["low"].notna()], errors="ignore")) == {500}
    for refusing in (hhdt.plot_tree, hhdt.export_graphviz):
        with pytest.raises(ValueError, match="plot_card"):
            refusing(model)


@pytest.mark.parametrize("slopes", [True, False])
def test_only_bands_get_a_column_of_outcomes(slopes):
    X = np.arange(1.0, 101)[:, None]
    card = hhdt.ScorecardRegressor(max_rules=1, slopes=slopes).fit(X, 2 * X[:, 0])
    assert hhdt.export_text(card).splitlines()[0].split()[-1] == ("Rows" if slopes else "Mean")
