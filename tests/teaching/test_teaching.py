import pickle
from typing import ClassVar

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from support import assert_same_tree, mixed_table

from sklearn_hhdt import (
    ESCGESearch,
    EvolvedSplitTreeClassifier,
    HeadDTClassifier,
    HeadDTRegressor,
    HeadDTSurvival,
    MOHeadDTSearch,
    export_rules,
    from_json,
    to_json,
)
from sklearn_hhdt._teaching.effects import fit_effects

X, y = make_classification(200, 5, random_state=0)
FOR_RISK = {"loss": "log_loss", "pruning": None, "max_leaf_nodes": 6}


class Spy(ClassifierMixin, BaseEstimator):
    """Answers with the class shares, and notes what it was given."""

    fitted: ClassVar[list] = []
    asked: ClassVar[list] = []

    def fit(self, X, y):
        self.fitted.append(X)
        self.classes_, self.counts_ = np.unique(y, return_counts=True)
        return self

    def predict_proba(self, X):
        self.asked.append(X)
        return np.tile(self.counts_ / self.counts_.sum(), (np.shape(X)[0], 1))


@pytest.fixture
def spy():
    Spy.fitted.clear()
    Spy.asked.clear()
    return Spy()


def awkward_table(n_rows=40):
    table, labels = mixed_table(0, n_rows)
    i = np.arange(n_rows)
    table["count"], table["flag"] = i * 7 % 11, i % 3 == 0
    table["word"] = pd.Series(np.array(["a", "b", None])[i % 3], dtype=object)
    table["when"] = pd.to_datetime(i % 9, unit="D", utc=True)
    table["huge"] = np.array([1e300, -np.inf, 1e-300, 0])[i % 4]
    return table, labels


@pytest.mark.kernels
def test_a_leaf_has_the_mean_answer_of_the_teacher_and_counts_real_rows():
    answers = LogisticRegression().fit(X, y).predict_proba(X)
    model = HeadDTClassifier(teacher=LogisticRegression(), n_synthetic=0, **FOR_RISK).fit(X, y)
    means = pd.DataFrame(answers).groupby(model.apply(X)).transform("mean")
    np.testing.assert_allclose(model.predict_proba(X), means)
    model.set_params(n_synthetic=3000, random_state=0).fit(X, y)
    rules = export_rules(model)
    np.testing.assert_array_equal(
        rules["rows"], np.bincount(model.apply(X), minlength=99)[rules.index]
    )
    assert rules["weight"].sum() == pytest.approx(len(X))


def test_class_weights_apply_to_the_teachers_answers(spy):
    model = HeadDTClassifier(teacher=spy, class_weight={0: 1, 1: 3}).fit(X[:40], np.arange(40) % 2)
    np.testing.assert_allclose(model.predict_proba(X[:1]), [[0.25, 0.75]])


def test_the_teacher_itself_learns_without_the_class_weights():
    model = HeadDTClassifier(teacher=DummyClassifier(), class_weight={0: 1, 1: 3})
    np.testing.assert_allclose(
        model.fit(X[:40], np.arange(40) % 2).predict_proba(X[:1]), [[0.25, 0.75]]
    )


def test_synthetic_rows_weigh_at_most_three_times_the_real_ones():
    class OnlyKnowsReal(Spy):
        def predict_proba(self, rows):
            return np.tile([1.0, 0.0] if len(rows) == 40 else [0.0, 1.0], (len(rows), 1))

    model = HeadDTClassifier(teacher=OnlyKnowsReal(), n_synthetic=1000).fit(X[:40], y[:40])
    np.testing.assert_allclose(model.tree_.class_weights[0], [10, 30])


def test_synthetic_rows_have_the_users_form_and_each_columns_values(spy):
    table, labels = awkward_table()
    HeadDTClassifier(teacher=spy, n_synthetic=300, random_state=0).fit(table, labels)
    real, synthetic = Spy.asked
    assert real is table
    pd.testing.assert_series_equal(synthetic.dtypes, table.dtypes)
    assert all(synthetic[name].dropna().isin(table[name]).all() for name in table)
    assert synthetic.isna().any().equals(table.isna().any())
    assert len(synthetic.drop_duplicates()) > 3 * len(table)


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, pl.DataFrame, sparse.csr_array])
def test_other_containers_reach_the_teacher_as_they_are(form, spy):
    HeadDTClassifier(teacher=spy, n_synthetic=30).fit(form(X), y)
    assert {type(rows) for rows in Spy.fitted + Spy.asked} == {type(form(X))}
    assert np.shape(Spy.asked[1]) == (30, 5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("n_rows", "loss"), [(1, "error"), (3, "error"), (40, "error"), (600, "log_loss")]
)
def test_the_ensemble_takes_any_table(n_rows, loss):
    table, labels = (part[:n_rows] for part in awkward_table(600))
    labels[0] = 7  # a class of one row
    weights = np.arange(n_rows) % 4 != 2
    model = HeadDTClassifier(teacher="auto", loss=loss, pruning="leaf_penalty", random_state=0)
    proba = model.fit(table, labels, weights * np.linspace(1, 2, n_rows)).predict_proba(table)
    np.testing.assert_allclose(proba.sum(axis=1), 1)
    assert model.tree_.class_rows[0].sum() == weights.sum()


@pytest.mark.parametrize("kind", ["two classes", "three classes", "amounts", "times"])
def test_the_ensemble_knows_more_than_the_commonest_categories(kind):
    """The 50 commonest have no effect; the sign of each of the others is that of its code."""
    rng = np.random.default_rng(0)
    codes = np.append(np.repeat(range(50), 30), np.repeat(range(50, 110), 25))
    effects = np.where(codes < 50, 0, 2.0 * (codes % 2) - 1)
    X = pd.DataFrame({"place": pd.Categorical(codes), "noise": rng.normal(size=len(codes))})
    noisy, tree = effects + rng.normal(0, 0.7, len(X)), {"max_leaf_nodes": 3, "teacher": "auto"}
    if kind == "times":
        y = pd.DataFrame({"event": True, "time": rng.exponential(np.exp(-effects))})
        answers = np.log(HeadDTSurvival(**tree, random_state=0).fit(X, y).predict(X))
    elif kind == "amounts":
        answers = HeadDTRegressor(**tree, random_state=0).fit(X, noisy).predict(X)
    else:
        y = np.digitize(noisy, [0] if kind == "two classes" else [-0.5, 0.5])
        risks = {"binary_splits": True, "loss": "log_loss", "pruning": None, "random_state": 0}
        model = HeadDTClassifier("gini", **tree, **risks).fit(X, y)
        answers = model.predict_proba(X) @ model.classes_
    assert np.corrcoef(answers, effects)[0, 1] > 0.9


@pytest.mark.parametrize("n_values", [50, 400])
def test_the_effects_that_the_ensemble_learns_from_leak_nothing(n_values):
    rng = np.random.default_rng(0)
    X, y = 1.0 * rng.integers(n_values, size=(2_000, 1)), rng.normal(size=(1, 2_000))
    effects, (held_out,) = fit_effects(X, np.array([n_values]), y, np.ones(len(X)))
    assert np.corrcoef(held_out, y)[0, 1] < 0.06 < np.corrcoef(effects(X), y)[0, 1]


def test_a_column_that_nearly_names_the_rows_has_no_effects():
    X, y = np.arange(400.0)[:, None] // 2, np.arange(400.0)[None]
    effects, held_out = fit_effects(X, np.array([200]), y, np.ones(len(X)))
    assert effects(X) == held_out == []


def test_the_seed_fixes_everything_and_the_tree_keeps_no_teacher():
    def fit(seed):
        return EvolvedSplitTreeClassifier(teacher="auto", random_state=seed, **FOR_RISK).fit(X, y)

    assert_same_tree(fit(0), fit(0))
    assert not np.allclose(fit(0).predict_proba(X), fit(1).predict_proba(X))
    assert len(pickle.dumps(fit(0))) < 5_000


def test_json_keeps_the_tree_and_the_name_of_a_users_teacher():
    model = HeadDTClassifier(teacher=LogisticRegression(), **FOR_RISK).fit(X, y)
    copy = from_json(to_json(model))
    np.testing.assert_array_equal(copy.predict_proba(X), model.predict_proba(X))
    assert copy.describe() == model.describe()
    with pytest.raises(ValueError, match="Set teacher again"):
        copy.fit(X, y)


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"teacher": SVC()}, "SVC has no predict_proba"),
        ({"teacher": LogisticRegression()}, "teacher LogisticRegression failed in fit"),
        ({"teacher": "forest"}, "teacher must be"),
        ({"teacher": "auto", "n_synthetic": -1}, "n_synthetic"),
        ({"teacher": "auto", "n_synthetic": 10**9}, "n_synthetic=.*limit"),
    ],
)
def test_a_bad_teacher_is_named(params, cause):
    with pytest.raises(ValueError, match=cause):
        HeadDTClassifier(**params).fit(*mixed_table(0))


def test_a_teacher_without_weights_draws_a_warning():
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        HeadDTClassifier(teacher=KNeighborsClassifier()).fit(X, y, np.arange(1, 201))


@pytest.mark.parametrize("scoring", ["f1_weighted", lambda model, X, y: model.score(X, y)])
@pytest.mark.parametrize("cls", [ESCGESearch, MOHeadDTSearch])
def test_a_search_fits_the_teacher_once_on_each_training_part(cls, scoring, spy):
    tree = HeadDTClassifier(teacher=spy, n_synthetic=20)
    settings = {"population_size": 6, "n_generations": 2, "cv": 3, "refit": False}
    with pytest.warns(UserWarning, match="single leaf"):
        search = cls(tree, scoring=scoring, **settings).fit(X, y)
    seen = sorted(rows.tobytes() for rows in Spy.fitted)
    assert seen == sorted(X[train].tobytes() for train, _ in search.splits_)


def test_on_noise_the_best_score_stays_near_chance():
    rng = np.random.default_rng(0)
    noise, labels = rng.normal(size=(400, 4)), rng.integers(2, size=400)
    for teacher in ("auto", KNeighborsClassifier(1)):  # the second would hand on every label
        search = MOHeadDTSearch(
            HeadDTClassifier(teacher=teacher), strategy="single", random_state=0
        )
        assert search.fit(noise, labels).best_score_ < 0.59
