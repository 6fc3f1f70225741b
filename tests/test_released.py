"""Programs and files from every release keep working. See released.py for the fixtures."""

import gzip
import html
import json
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import released
from released import FRESH, LOGGED, MODELS, model_facts, search_facts, tree_of
from sklearn.base import clone

import sklearn_hhdt as hhdt
from sklearn_hhdt._search.execution.workload import Workload

FIXTURES = Path(__file__).parent / "fixtures"
FACTS = {
    folder.name: json.loads(gzip.decompress((folder / "facts.json.gz").read_bytes()))
    for folder in sorted(FIXTURES.glob("release_*"))
}
FIRST, NEW_DEFAULTS = "release_0_1", {"selection": "'auto'", "scoring": "'auto'"}

# Format 3 sized regressors by another rule, and took whole weights for counts.
TODAYS_SIZES, RESIZED = "release_0_4", ("amounts", "rates", "exposure", "mohead_amounts")
each_model = pytest.mark.parametrize(
    ("release", "name"), [(key, name) for key in FACTS for name in FACTS[key]["models"]]
)


def load(release, name):
    return pickle.loads((FIXTURES / release / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("release", FACTS)
def test_every_released_call_still_fits_the_signatures(release):
    now = released.signatures()
    for name, parameters in json.loads(
        (FIXTURES / release / "signatures.json").read_text()
    ).items():
        if parameters is None:
            assert now[name] is None, name
            continue
        expected = [
            [key, kind, default if default == "None" else NEW_DEFAULTS.get(key, default)]
            for key, kind, default in parameters
        ]
        assert [each for each in now[name] if each in expected] == expected, name
        added = [each for each in now[name] if each not in expected]
        assert all(default for *_, default in added), name
        positional = [each for each in expected if each[1] != "KEYWORD_ONLY"]
        assert now[name][: len(positional)] == positional, name


def branches(text):
    """Each branch's column and class. The rules hold the exact conditions, whose words change."""
    lines = re.findall(r"^[| ]*\w+ (?:[<>=!]|is |in |not in ).*", text.partition("\n\n")[0], re.M)
    return [re.findall(r"^[| ]*\w+|: \w+ \(", line) for line in lines]


def arrows(dot):
    return re.findall(r"\d+ -> \d+", dot)


def assert_same_model(model, expected):
    found = model_facts(model)
    np.testing.assert_allclose(found["proba"], expected["proba"], atol=1e-11)
    for key in ("labels", "leaves", "rules"):
        assert found[key] == expected[key], key
    assert branches(found["text"]) == branches(expected["text"])
    assert arrows(found["dot"]) == arrows(expected["dot"])


def assert_same_search(search, expected):
    found = search_facts(search)
    assert (found["params"], found["best"]) == (expected["params"], expected["best"])
    for name in ("mean_test_score", "mean_n_nodes", "mean_cost"):
        np.testing.assert_allclose(found[name], expected[name], rtol=1e-12)


@each_model
def test_a_released_pickle_is_whole(release, name):
    model, expected = load(release, name), FACTS[release]["models"][name]
    assert_same_model(model, expected)
    assert_same_model(hhdt.from_json(expected["json"]), expected)
    assert_same_model(hhdt.from_json(hhdt.to_json(tree_of(model))), expected)
    assert_same_model(pickle.loads(pickle.dumps(model)), expected)
    shown = {key: repr(value) for key, value in model.get_params().items()}
    shown["estimator"] = expected["params"].get("estimator")  # its parameters are there one by one
    assert expected["params"].items() <= shown.items()
    defaults = type(model)().get_params()
    assert all(
        shown[key] == repr(defaults[key]) for key in defaults.keys() - expected["params"].keys()
    )
    then, now = (
        set(re.findall(r"\w+[(=]", text)) for text in (expected["repr"], repr(clone(model)))
    )
    assert then <= now or "..." in repr(model)  # it may now show more, such as what is held
    if expected["search"]:
        assert_same_search(model, expected["search"])
        assert model.estimator_at(model.pareto_front_.index[0]).get_params()["max_terms"] == 1
        assert html.escape(model.describe()) in model._repr_html_()
        assert len(hhdt.plot_pareto_front(model).texts) == len(model.pareto_front_)


@each_model
def test_a_released_pickle_goes_through_the_later_exports(release, name):
    model, expected = tree_of(load(release, name)), FACTS[release]["models"][name]
    module = {}
    exec(hhdt.export_python(model), module)
    answers = expected["labels"] or expected["proba"]
    assert [module["predict"](row) for row in FRESH.to_dict("records")] == pytest.approx(answers)
    assert hhdt.explain_rows(model, FRESH)["prediction"].tolist() == pytest.approx(answers)
    assert hhdt.leaf_report(model, FRESH, answers)["rows"].sum() == len(FRESH)
    assert hhdt.drift_report(model, FRESH).leaves["share"].sum() == pytest.approx(1)
    assert len(hhdt.plot_tree(model).texts) >= model.tree_.node_count


@each_model
def test_a_released_pickle_refits_to_the_same_result(release, name):
    model, expected = load(release, name).fit(*MODELS[name][1]), FACTS[release]["models"][name]
    if name in ("taught", "evolved"):  # the libraries' forests and random streams may change
        assert model.get_n_leaves() <= 7
        return
    if name in ("mohead", "mohead_auc"):  # its default space is a new one
        assert model.best_score_ >= model.cv_results_["mean_test_score"][0] - 0.01
        return
    if release < TODAYS_SIZES and name in RESIZED:
        then, now = expected["proba"], model.predict(FRESH)
        assert np.corrcoef(then, now)[0, 1] > 0.95
        return
    assert_same_model(model, expected)
    if expected["search"]:
        assert_same_search(model, expected["search"])


@pytest.mark.parametrize(
    ("release", "name"), [(key, name) for key in FACTS for name in FACTS[key].get("answers", ())]
)
def test_a_released_card_survival_model_or_edit_is_whole(release, name):
    expected = FACTS[release]["answers"][name]
    for model in (load(release, name), hhdt.from_json(expected["json"])):
        found = released.answers(model)
        np.testing.assert_allclose(found["numbers"], expected["numbers"], atol=1e-11)
        assert found["edits"] == expected["edits"]
        assert "<table" in hhdt.export_report(model)


def test_weights_of_a_released_tree_are_not_called_rows():
    assert "rows" not in hhdt.export_text(load(FIRST, "singled")).partition("\n\n")[0]
    assert hhdt.export_rules(load(FIRST, "singled"))["rows"].isna().all()


@pytest.mark.parametrize(
    ("release", "name"),
    [(key, name) for key in FACTS for name in FACTS[key]["logs"] if name != "pipeline"],
)
def test_a_released_log_resumes_and_is_kept(release, name, tmp_path, monkeypatch):
    stored, expected = FIXTURES / release / "logs" / name, FACTS[release]["logs"][name]
    folder = shutil.copytree(stored, tmp_path / name)
    logs = list(folder.iterdir())  # one for each shape
    search, arguments = LOGGED[name]
    search = clone(search).set_params(checkpoint=folder)
    run, rescored = Workload.run, []

    def watched(workload, jobs, deadline):
        rescored.extend(jobs)
        return run(workload, jobs, deadline)

    with monkeypatch.context() as patch:
        patch.setattr(Workload, "run", watched)
        search.fit(*arguments)
    taught = [each.get("teacher") == "auto" for each in expected["params"]]
    if release < TODAYS_SIZES and name in ("amounts", "formulas"):
        assert {job.params["leaf_penalty"] for job in rescored} == {"auto"}
        scores = search.cv_results_["mean_test_score"]
        np.testing.assert_allclose(scores[1:], expected["mean_test_score"][1:], rtol=1e-12)
    elif release < TODAYS_SIZES and any(taught):  # by scikit-learn's forests
        assert {job.preparation.params["teacher"] for job in rescored} == {"auto"}
        found, kept = search_facts(search), ~np.array(taught)
        assert found["params"] == expected["params"]
        then, now = (np.array(each["mean_test_score"]) for each in (expected, found))
        np.testing.assert_allclose(now[kept], then[kept], rtol=1e-12)
        assert (now != then).any()
    else:
        assert not rescored
        assert_same_search(search, expected)
    longer = search_facts(search.set_params(n_generations=4).fit(*arguments))["params"]
    assert longer[: len(expected["params"])] == expected["params"]
    assert all(log.read_bytes().startswith((stored / log.name).read_bytes()) for log in logs)


def test_a_released_log_of_a_pipeline_is_not_replayed(tmp_path):
    folder = shutil.copytree(FIXTURES / FIRST / "logs" / "pipeline", tmp_path / "copy")
    (log,) = folder.iterdir()
    search, arguments = LOGGED["pipeline"]
    results = clone(search).set_params(checkpoint=folder).fit(*arguments).cv_results_
    assert np.isfinite(results["mean_n_leaves"]).all()  # a replayed row would lack it
    assert log.exists()
