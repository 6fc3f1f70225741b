"""``min_samples_leaf``, and the parameters that name classes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.tree import DecisionTreeClassifier
from support import later_design, mixed_table

from sklearn_hhdt import (
    EvolvedSplitTreeClassifier,
    HeadDTClassifier,
    export_sql,
    export_text,
    from_json,
    to_json,
)

pytestmark = pytest.mark.filterwarnings("ignore:The tree is a single leaf")


def test_numpys_scalars_are_as_good_as_pythons():
    X, y = load_wine(return_X_y=True)
    shown = []
    for floor, yes in ((9, True), (np.int64(9), np.True_)):
        model = HeadDTClassifier(min_samples_leaf=floor).fit(X, y)
        shown.append(
            (
                model.describe(),
                export_text(model, node_ids=yes),
                export_sql(model, "t", reasons=yes),
            )
        )
    assert shown[0] == shown[1]


def leaf_sizes(model, X):
    sizes = np.bincount(model.apply(X), minlength=model.tree_.node_count)
    return sizes[model.tree_.n_children == 0]


@pytest.mark.parametrize(
    ("load", "params"),
    [(load_wine, {"teacher": "auto"}), (load_breast_cancer, {"class_weight": {0: 10}})],
)
@pytest.mark.parametrize("cls", [HeadDTClassifier, EvolvedSplitTreeClassifier])
def test_the_floor_counts_real_rows(cls, load, params):
    X, y = load(return_X_y=True)
    model = cls(min_samples_branch=10, loss="log_loss", pruning=None, random_state=0, **params)
    assert leaf_sizes(model.fit(X, y), X).min() < 10
    sizes = leaf_sizes(model.set_params(min_samples_leaf=10).fit(X, y), X)
    assert sizes.min() >= 10
    assert len(sizes) > 3


@pytest.mark.kernels
@pytest.mark.parametrize("seed", range(120))
def test_the_floor_holds_in_any_design(seed):
    rng, (X, y) = np.random.default_rng(seed), mixed_table(seed, 150, 0.15, 2 + seed % 2, (2, 12))
    floor, params = [1, 4, 0.05][seed % 3], later_design(rng, 2 + seed % 2)
    params |= {"teacher": None if seed % 5 else "auto", "max_terms": 1 + (seed % 7 == 0)}
    weights = rng.choice([0.2, 1, 30], len(y)) if seed % 4 else None
    model = HeadDTClassifier(**params, min_samples_leaf=floor).fit(X, y, weights)
    sizes, tree = leaf_sizes(model, X), model.tree_
    is_empty = (sizes == 0) & (tree.class_weights[tree.n_children == 0].sum(axis=1) == 0)
    assert (sizes[~is_empty] >= (8 if floor < 1 else floor)).all()


@pytest.mark.parametrize("floor", [5, 0.04])
def test_the_floor_gives_scikit_learns_tree(floor):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(400, 3)).astype(np.float32), rng.uniform(30, 90, 400)
    y = X.sum(axis=1) + rng.normal(size=400) > 0
    peer = DecisionTreeClassifier(min_samples_leaf=floor, max_depth=4).fit(X, y, weights)
    ours = HeadDTClassifier("gini", min_samples_leaf=floor, max_depth=4, pruning=None)
    ours.set_params(loss="log_loss").fit(X, y, weights)
    np.testing.assert_allclose(ours.predict_proba(X), peer.predict_proba(X), atol=1e-12)


@pytest.mark.parametrize("value", [0, 1.0, -1, 2.5, True, "3"])
def test_a_bad_floor_is_named(value):
    with pytest.raises(ValueError, match="min_samples_leaf must be"):
        HeadDTClassifier(min_samples_leaf=value).fit([[0], [1]], [0, 1])


INCOME = pd.DataFrame({"income": np.arange(40)})


@pytest.mark.parametrize(("bad", "good"), [("bad", "good"), ("unpaid", "repaid")])
def test_named_classes_do_not_depend_on_their_order(bad, good):
    y, costs = np.repeat([bad, good], 20), {bad: {good: 5}}
    model = HeadDTClassifier(monotonic_cst={"income": 1}, positive_class=good, cost_matrix=costs)
    assert model.fit(INCOME, y).get_n_leaves() == 2
    assert f"probability of {good} never falls as income rises" in model.describe()
    assert f"5 for {good} when it is {bad}" in model.describe()
    frame = pd.DataFrame([[0, 1], [5, 0]], [good, bad], [good, bad])
    for each in (model, clone(model).set_params(cost_matrix=frame).fit(INCOME, y)):
        again = clone(from_json(to_json(each))).fit(INCOME, y)
        assert again.predict(pd.DataFrame({"income": [np.nan]})).tolist() == [bad]


def test_a_constraint_that_leaves_one_leaf_names_its_class():
    with pytest.warns(UserWarning, match="probability of unpaid never falls.*positive_class"):
        HeadDTClassifier(monotonic_cst=[1]).fit(INCOME, np.repeat(["unpaid", "repaid"], 20))


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"positive_class": "c"}, "positive_class is 'c'"),
        ({"cost_matrix": {"a": {"B": 5}, "b": {"a": 1}}}, r"names \['B'\]"),
        ({"cost_matrix": {"a": 5}}, "true: {predicted: cost}"),
        ({"cost_matrix": {"a": {"b": -1}}}, "not negative"),
    ],
)
def test_a_wrong_name_is_refused(params, cause):
    with pytest.raises(ValueError, match=cause):
        HeadDTClassifier(**params).fit(INCOME, np.repeat(["a", "b"], 20))


def test_a_frame_with_other_labels_draws_a_warning():
    costs = pd.DataFrame([[0, 1], [5, 0]], ["B", "A"], ["B", "A"])
    with pytest.warns(UserWarning, match="cost_matrix is labelled"):
        HeadDTClassifier(cost_matrix=costs).fit(INCOME, np.repeat(["a", "b"], 20))
