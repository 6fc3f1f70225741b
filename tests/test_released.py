"""Programs and files from the first release keep working. See released.py for the fixtures."""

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
from released import FRESH, model_facts, search_facts, tree_of
from sklearn.base import clone

import sklearn_hhdt as hhdt
from sklearn_hhdt._search.workload import Workload

FOLDER = Path(__file__).parent / "fixtures" / "release_0_1"
FACTS = json.loads(gzip.decompress((FOLDER / "facts.json.gz").read_bytes()))
MODELS, LOGGED = released.models(), released.logged_searches()
NEW_DEFAULTS = {"selection": "'auto'"}


def load(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def test_every_released_call_still_fits_the_signatures():
    now = released.signatures()
    for name, parameters in json.loads((FOLDER / "signatures.json").read_text()).items():
        if parameters is None:
            assert now[name] is None, name
            continue
        expected = [
            [key, kind, NEW_DEFAULTS.get(key, default)] for key, kind, default in parameters
        ]
        assert [each for each in now[name] if each in expected] == expected, name
        added = [each for each in now[name] if each not in expected]
        assert all(kind == "KEYWORD_ONLY" and default for _, kind, default in added), name


def short(text):
    """The release cut thresholds to four digits, even those that have few more."""
    return re.sub(r"\d+\.\d+", lambda match: f"{float(match[0]):.4g}", text)


def branches(text):
    """Each branch's condition and class, without the counts and notes, whose words have changed."""
    return [short(re.sub(r" \(.*", "", line)) for line in text.partition("\n\n")[0].splitlines()]


def arrows(dot):
    return re.findall(r"\d+ -> \d+ .*", short(dot))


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


@pytest.mark.parametrize("name", MODELS)
def test_a_released_pickle_is_whole(name):
    model, expected = load(name), FACTS["models"][name]
    assert_same_model(model, expected)
    assert_same_model(hhdt.from_json(expected["json"]), expected)
    assert_same_model(hhdt.from_json(hhdt.to_json(tree_of(model))), expected)
    assert_same_model(pickle.loads(pickle.dumps(model)), expected)
    shown = {key: repr(value) for key, value in model.get_params().items()}
    assert expected["params"].items() <= shown.items()
    defaults = type(model)().get_params()
    assert all(
        shown[key] == repr(defaults[key]) for key in defaults.keys() - expected["params"].keys()
    )
    assert (
        re.sub(r",\s+selection='all'", "", repr(clone(model))).split() == expected["repr"].split()
    )
    if expected["search"]:
        assert_same_search(model, expected["search"])
        assert model.estimator_at(model.pareto_front_.index[0]).get_params()["max_terms"] == 1
        assert html.escape(model.describe()) in model._repr_html_()
        assert len(hhdt.plot_pareto_front(model).texts) == len(model.pareto_front_)


@pytest.mark.parametrize("name", MODELS)
def test_a_released_pickle_goes_through_the_later_exports(name):
    model, expected = tree_of(load(name)), FACTS["models"][name]
    module = {}
    exec(hhdt.export_python(model), module)
    assert [module["predict"](row) for row in FRESH.to_dict("records")] == expected["labels"]
    assert hhdt.explain_rows(model, FRESH)["prediction"].tolist() == expected["labels"]
    assert hhdt.leaf_report(model, FRESH, expected["labels"])["rows"].sum() == len(FRESH)
    assert len(hhdt.plot_tree(model).texts) >= model.tree_.node_count


@pytest.mark.parametrize("name", MODELS)
def test_a_released_pickle_refits_to_the_same_result(name):
    model, expected = load(name).fit(*MODELS[name][1]), FACTS["models"][name]
    if name == "mohead":  # its default space is a new one
        assert model.best_score_ >= model.cv_results_["mean_test_score"][0] - 0.01
        return
    assert_same_model(model, expected)
    if expected["search"]:
        assert_same_search(model, expected["search"])


def test_weights_of_a_released_tree_are_not_called_rows():
    assert "rows" not in hhdt.export_text(load("singled")).partition("\n\n")[0]
    assert hhdt.export_rules(load("singled"))["rows"].isna().all()


@pytest.mark.parametrize("name", sorted(LOGGED.keys() - {"pipeline"}))
def test_a_released_log_resumes_and_is_left_alone(name, tmp_path, monkeypatch):
    folder = shutil.copytree(FOLDER / "logs" / name, tmp_path / name)
    (log,) = folder.iterdir()
    search, arguments = LOGGED[name]
    search = clone(search).set_params(checkpoint=folder)
    with monkeypatch.context() as patch:
        patch.setattr(Workload, "run", lambda *_: pytest.fail("a logged candidate was rescored"))
        assert_same_search(search.fit(*arguments), FACTS["logs"][name])
    longer = search.set_params(n_generations=4).fit(*arguments).cv_results_["params"]
    assert longer[: len(FACTS["logs"][name]["params"])] == FACTS["logs"][name]["params"]
    assert log.read_bytes() == (FOLDER / "logs" / name / log.name).read_bytes()


def test_a_released_log_of_a_pipeline_is_not_replayed(tmp_path):
    folder = shutil.copytree(FOLDER / "logs" / "pipeline", tmp_path / "copy")
    (log,) = folder.iterdir()
    search, arguments = LOGGED["pipeline"]
    results = clone(search).set_params(checkpoint=folder).fit(*arguments).cv_results_
    assert np.isfinite(results["mean_n_leaves"]).all()  # a replayed row would lack it
    assert log.exists()
