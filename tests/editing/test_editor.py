import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from support import later_design, mixed_table

from sklearn_hhdt import HeadDTClassifier, edit_tree, from_json, to_json

X, y = mixed_table(0, 400, 0.0, 2)
DESIGN = {"criterion": "gini", "binary_splits": True, "pruning": "leaf_penalty", "leaf_penalty": 3}


@pytest.fixture(scope="module")
def editor():
    return edit_tree(HeadDTClassifier(**DESIGN).fit(X, y), X, y)


@pytest.mark.filterwarnings("ignore:The tree is a single leaf", "ignore:.*given test")
@pytest.mark.parametrize("seed", range(40))
def test_without_an_edit_the_model_predicts_as_the_original(seed):
    rng, (X, y) = np.random.default_rng(seed), mixed_table(seed, 200, 0.15, 2)
    params = later_design(rng, 2) | {"max_terms": 1 + seed % 3 // 2, "random_state": None}
    params |= {"pruning": None} if params["pruning"] == "reduced_error" else {}
    params |= {"teacher": "auto", "n_synthetic": 100} if seed % 8 == 0 else {}
    original = HeadDTClassifier(**params).fit(X, y)
    model = edit_tree(from_json(to_json(original)), X, y).model
    for each in (model, clone(from_json(to_json(model))).fit(X, y)):
        np.testing.assert_allclose(each.predict_proba(X), original.predict_proba(X), atol=1e-9)
        np.testing.assert_array_equal(each.apply(X), original.apply(X))


def test_leaves_are_estimated_again_and_nothing_changes_in_place(editor):
    before = repr(editor)
    edited = editor.split(0, "real", 0.3).split(1, "nominal1", categories=["v00", "v02"]).move(0, 0)
    leaves = np.where(X["real"] > 0, 2, np.where(X["nominal1"].isin(["v00", "v02"]), 3, 4))
    model = pickle.loads(pickle.dumps(edited.model))
    np.testing.assert_array_equal(model.apply(X), leaves)
    risks = pd.Series(y).groupby(leaves).transform("mean")
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], risks)
    assert repr(editor) == before
    assert "|   [2] real > 0: 1 (" in repr(edited)
    assert "[2] real &gt; 0" in edited._repr_html_()
    assert "Then came 3 edit(s) by hand" in model.describe()
    assert cross_val_score(model, X, y).mean() > 0.6
    renewed = clone(model).fit(X, 1 - y)
    np.testing.assert_allclose(renewed.predict_proba(X)[:, 0], risks)
    change, original = edited.compare(X, y), editor.model
    assert change["changed"] == np.mean(model.predict(X) != original.predict(X))
    assert change["score_after"] == np.mean(model.predict(X) == y)
    assert change["n_leaves_before"] == original.get_n_leaves() > change["n_leaves_after"] == 3


def test_growing_undoes_pruning(editor):
    assert editor.prune(1).model.get_n_leaves() < editor.model.get_n_leaves()
    assert repr(editor.prune(1).grow(1)) == repr(editor.prune(0).grow(0)) == repr(editor)
    assert editor.split(0, "ties").grow(1, max_leaf_nodes=2).model.get_n_leaves() == 3
    assert editor.split(0, "nominal1").model.get_n_leaves() == 2


def test_an_evolved_tree_takes_every_edit():
    model = HeadDTClassifier(**DESIGN, growth="evolved", n_offspring=30, random_state=0).fit(X, y)
    editor = edit_tree(model, X, y)
    assert editor.split(0, "ties").grow(1, 2).model.get_n_leaves() == 3
    assert repr(editor.grow(0)) == repr(editor)


def test_rivals_are_the_best_stumps_of_the_other_columns():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X = X.iloc[:, :7]
    model = HeadDTClassifier(
        "gini", max_depth=2, pruning=None, loss="log_loss", min_samples_branch=1
    )
    rivals, tree = edit_tree(model.fit(X, y), X, y).rivals(1, n=3), model.tree_
    paths, expected = model.decision_path(X).toarray() == 1, []
    rows, labels, goes_left = X[paths[:, 1]], y[paths[:, 1]], paths[paths[:, 1], 3]
    for name in X.columns.delete(tree.feature[1]):
        stump = DecisionTreeClassifier(max_depth=1).fit(rows[[name]], labels)
        total, *sides = stump.tree_.impurity * stump.tree_.n_node_samples
        same = np.mean((stump.apply(rows[[name]]) == 1) == goes_left)
        expected.append((1 - sum(sides) / total, max(same, 1 - same), name))
    merits, agreements, names = zip(*sorted(expected, reverse=True)[:3], strict=True)
    assert tuple(rivals["column"]) == names
    np.testing.assert_allclose(rivals[["merit", "agreement"]].T, [merits, agreements])


def test_rounding_takes_the_fewest_digits_that_cost_little():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 100, (3000, 2))
    y = (X[:, 0] > 49.97) & (X[:, 1] > 33.4)
    editor = edit_tree(HeadDTClassifier().fit(X, y), X, y)
    tree = editor.round_thresholds().model.tree_
    thresholds = dict(zip(tree.feature, tree.threshold, strict=True))
    assert (thresholds[0], thresholds[1]) == (50, 33.4)


def test_rounding_takes_no_row_from_a_leaf_at_its_floor():
    X = np.arange(2100)[:, None] / 30
    y = X[:, 0] > 49.95
    for floor, expected in ((None, 50), (int(y.sum()), 49.9)):
        editor = edit_tree(HeadDTClassifier(min_samples_leaf=floor).fit(X, y), X, y)
        assert editor.round_thresholds().model.tree_.threshold[0] == expected


def test_rounding_takes_no_weight_from_a_leaf_at_its_floor():
    X = np.array([*np.linspace(0, 49.9, 400), 49.99, 60, 70, 80])[:, None]
    y, weights = X[:, 0] > 49.95, np.array([*[2] * 400, 0.01, 1, 0.5, 0.495])
    model = HeadDTClassifier(pruning=None).fit(X, y, weights)
    edited = edit_tree(model, X, y, weights).round_thresholds().model
    assert edited.tree_.class_weights.sum(axis=1).min() >= 2


def test_rounding_heeds_rows_that_reach_a_test_only_in_part():
    first = [*[0] * 40, *[1] * 20, *[np.nan] * 30]
    second = [*np.linspace(1100, 1900, 40), *[1800] * 20, *[1200] * 30]
    X, y = np.column_stack([first, second]), [*[0] * 40, *[1] * 20, *[0] * 30]
    below = {"column": 1, "threshold": 1512.5}
    skeleton = {"column": 0, "threshold": 0.5, "branches": ["leaf", below]}
    editor = edit_tree(HeadDTClassifier(skeleton=skeleton).fit(X, y), X, y)
    assert editor.round_thresholds().model.tree_.threshold[2] == 1500


def test_a_teacher_is_fitted_once_and_a_pipeline_keeps_its_steps():
    fits = []

    class Counted(GaussianNB):
        def fit(self, X, y):
            fits.append(None)
            return super().fit(X, y)

    numbers = X[["ties", "real"]]
    model = make_pipeline(StandardScaler(), HeadDTClassifier(teacher=Counted())).fit(numbers, y)
    editor = edit_tree(model, numbers, y).prune(0).grow(0, 4).round_thresholds().split(0, 1, 0)
    editor.rivals(0)
    assert len(fits) == 2
    assert "[1] real <= 0" in repr(editor)
    np.testing.assert_array_equal(editor.model.predict(numbers), X["real"] > X["real"].mean())


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda e: e.prune(0).prune(2), "no node 2.*renumber"),
        (lambda e: e.rivals(-1), "no node -1"),
        (lambda e: e.prune(1).move(1, 3), "Node 1 is a leaf"),
        (lambda e: e.split(0, "nominal1").move(0, 3), "tests categories"),
        (lambda e: e.split(0, "rael"), "'rael'"),
        (lambda e: e.split(0, "nominal1", categories=["V00"]), "'V00'"),
        (lambda e: e.split(0, "real", float("nan")), "nan"),
    ],
)
def test_a_wrong_edit_names_its_cause(editor, edit, cause):
    with pytest.raises(ValueError, match=cause):
        edit(editor)


def test_an_edit_that_breaks_a_limit_is_refused_or_warned_of():
    model = HeadDTClassifier(**DESIGN, max_leaf_nodes=2, min_samples_leaf=40).fit(X, y)
    editor = edit_tree(model, X, y)
    with pytest.raises(ValueError, match="max_leaf_nodes"):
        editor.split(1, "ties", 2)
    with pytest.warns(UserWarning, match="min_samples_leaf is 40"):
        editor.split(0, "real", 2)
