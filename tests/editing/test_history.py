"""What the editor says and remembers of its edits."""

import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from support import steps

import sklearn_hhdt as hhdt
from sklearn_hhdt import HeadDTClassifier, HeadDTRegressor, edit_tree

X, AMOUNTS, _ = steps(0)
y = AMOUNTS > 1


@pytest.fixture(scope="module")
def editor():
    return edit_tree(HeadDTRegressor(max_leaf_nodes=4).fit(X, AMOUNTS), X, AMOUNTS)


def test_an_edit_is_judged_by_the_scorer_of_the_search():
    tree = HeadDTClassifier(teacher=None)
    search = hhdt.MOHeadDTSearch(tree, scoring="roc_auc", random_state=0).fit(X, y)
    edited = edit_tree(search, X, y).prune(2)
    change = edited.compare(X, y)
    assert change.name == "roc_auc"
    assert change["score_after"] == roc_auc_score(y, edited.model.predict_proba(X)[:, 1])
    assert edited.compare(X, y, scoring="accuracy")["score_after"] == edited.model.score(X, y)
    page = hhdt.export_report(hhdt.from_json(hhdt.to_json(edited.model)))
    assert "A search chose the design" in page
    assert "was made a leaf" in page
    assert "not learned" not in page


def test_the_print_says_which_test_a_number_names(editor):
    assert "splits by b <=" in next(x for x in repr(editor).splitlines() if "[1]" in x)
    with pytest.warns(UserWarning, match="Node") as caught:
        editor.move(1, 10)
    assert any("one side" in str(each.message) for each in caught)


def test_rounding_keeps_a_cut_that_was_set_by_hand(editor):
    assert editor.move(0, 0.50123).round_thresholds().model.tree_.threshold[0] == 0.50123


def test_rivals_are_judged_by_the_real_labels():
    model = HeadDTClassifier(teacher="auto", max_leaf_nodes=4, random_state=0).fit(X, y)
    rival = edit_tree(model, X, y).rivals(0, 1).iloc[0]
    # Of two classes, the share of Gini's impurity is the squared correlation.
    for test, merit in [
        (rival["test"], "merit"),
        (f"a <= {model.tree_.threshold[0]}", "present_merit"),
    ]:
        assert rival[merit] == pytest.approx(np.corrcoef(X.eval(test), y)[0, 1] ** 2)


def test_the_editor_keeps_its_own_rows():
    rows = X.to_numpy(copy=True)
    editor = edit_tree(HeadDTRegressor().fit(rows, AMOUNTS), rows, AMOUNTS)
    before = repr(editor.split(0, 1, 0.3))
    rows[:] = 0
    assert repr(editor.split(0, 1, 0.3)) == before


def test_a_very_deep_tree_is_stored():
    rows, labels = np.arange(402.0)[:, None], np.arange(402) % 2
    skeleton = "leaf"
    for cut in range(401):
        skeleton = {"column": 0, "threshold": cut + 0.5, "branches": [skeleton, "leaf"]}
    deep = HeadDTClassifier(skeleton=skeleton, min_samples_branch=1).fit(rows, labels)
    model = edit_tree(deep, rows, labels).model
    assert model.get_depth() > 400
    for copy in (pickle.loads(pickle.dumps(model)), hhdt.from_json(hhdt.to_json(model))):
        np.testing.assert_array_equal(clone(copy).fit(rows, labels).predict(rows), labels)


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (HeadDTClassifier(max_leaf_nodes=4, loss="log_loss", pruning=None, smoothing=9), y),
        (HeadDTClassifier(max_depth=1, positive_class=False), y),
        (HeadDTRegressor(leaf_terms=1), AMOUNTS),
        (HeadDTRegressor(loss="poisson", leaf_terms=1), abs(AMOUNTS)),
        (hhdt.ScorecardClassifier(teacher=None, positive_class=False), y),
        (hhdt.ScorecardClassifier(teacher=None, max_points=4), y),
        (hhdt.ScorecardRegressor(), AMOUNTS),
        (hhdt.ScorecardRegressor(loss="gamma"), abs(AMOUNTS)),
    ],
)
def test_calibration_sets_the_mean_keeps_the_order_and_lasts(model, target):
    def level(fitted):
        if not hasattr(fitted, "classes_"):
            return fitted.predict(X)
        return fitted.predict_proba(X)[:, int(fitted.positive_class is None)]

    is_tree = hasattr(model, "get_depth")
    edit = edit_tree if is_tree else hhdt.edit_card
    editor = edit(model.fit(X, target), X, target).calibrate(0.03)
    further = editor.split(0, "b", 0.3) if is_tree else editor.set_bands("c", [0.5])
    stored = hhdt.from_json(hhdt.to_json(editor.model))
    for each in (editor.model, further.model, stored, edit(stored, X, target).model):
        assert level(each).mean() == pytest.approx(0.03, rel=1e-3)
    assert (np.diff(level(stored)[np.argsort(level(model))]) >= -1e-12).all()
    assert "0.03" in pickle.loads(pickle.dumps(stored)).edits_[0]
    with pytest.raises(ValueError, match="rate"):
        editor.calibrate(np.nan)
