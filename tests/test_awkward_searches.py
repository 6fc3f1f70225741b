"""Columns, folds, pipelines and workers that could be misread without a word."""

import datetime
import inspect
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.sparse as sparse
from sklearn import config_context
from sklearn.callback import ScoringMonitor
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import assert_same_search, assert_same_tree, before_sklearn_1_10, mixed_table

from sklearn_hhdt import Criterion, ESCGESearch, HeadDTClassifier, MOHeadDTSearch

TINY = {"population_size": 4, "n_generations": 1, "random_state": 0}
X, y = mixed_table(0, 120, gaps=0, n_classes=2, n_values=())


def assert_equals_grid_search(search, X, y, **params):
    rows = search.fit(X, y, **params).cv_results_
    grid = [{name: [value] for name, value in each.items()} for each in rows["params"]]
    peer = GridSearchCV(
        search.estimator, grid, scoring=search.scoring, cv=search.splits_, refit=False
    )
    np.testing.assert_allclose(
        rows["mean_test_score"], peer.fit(X, y, **params).cv_results_["mean_test_score"]
    )


@pytest.mark.parametrize(
    "labels", [[0, 1], [10, 20], pd.MultiIndex.from_tuples([("a", 1), ("a", 2)])]
)
def test_reordered_columns_are_refused_whatever_their_labels(labels):
    table = X.set_axis(labels, axis=1)
    model = HeadDTClassifier().fit(table, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(table.iloc[:, ::-1])
    for rows in (table.to_numpy(), pd.DataFrame(table.to_numpy())):
        np.testing.assert_array_equal(model.predict(rows), model.predict(table))


DAYS = pd.to_datetime(["2020-01-01"] * 2 + ["2020-06-01"] * 2)


@pytest.mark.parametrize(
    ("fitted", "given", "matches"),
    [
        (pd.cut([1, 2, 8, 9], 2), [1, 2, 8, 9], False),
        (pd.Categorical(DAYS.date), DAYS, False),
        (pd.Categorical(DAYS), DAYS.tz_localize("UTC"), False),
        (pd.Categorical([b"a", b"a", b"b", b"b"]), [1, 1, 2, 2], False),
        (pd.Categorical(DAYS), DAYS, True),
        (pd.Categorical(DAYS.tz_localize("Asia/Tokyo")), DAYS.tz_localize("Asia/Tokyo"), True),
        (pd.Categorical(DAYS - DAYS[0]), DAYS - DAYS[0], True),
    ],
)
def test_values_of_another_sort_are_refused_or_matched(fitted, given, matches):
    model = HeadDTClassifier().fit(pd.DataFrame({"v": fitted}), [0, 0, 1, 1])
    if matches:
        assert model.predict(pd.DataFrame({"v": given})).tolist() == [0, 0, 1, 1]
    else:
        with pytest.raises(ValueError, match=r"Column 'v' was .* in fit"):
            model.predict(pd.DataFrame({"v": given}))


def test_an_arrow_dictionary_of_integers_is_nominal():
    table, labels = (
        pa.table({"code": pa.array([30, 10, 20, None] * 3).dictionary_encode()}),
        [0, 0, 1, 1] * 3,
    )
    expected = HeadDTClassifier().fit(table.to_pandas(), labels)
    assert expected.tree_.n_children[0] == 3
    for rows in (table, table.to_pandas(types_mapper=pd.ArrowDtype)):
        assert_same_tree(HeadDTClassifier().fit(rows, labels), expected)


def test_dates_far_from_now():
    dates = [datetime.date(1, 1, 2), datetime.date(2020, 1, 1), *[datetime.date(9999, 12, 31)] * 2]
    model = HeadDTClassifier().fit(pd.DataFrame({"end": dates}), [0, 0, 1, 1])
    assert model.tree_.value_above[0] == (dates[-1] - datetime.date(1970, 1, 1)).total_seconds()


def test_sparse_rows_past_the_dense_limit_are_predicted():
    rng = np.random.default_rng(0)
    rows = sparse.random_array((15_000, 20_000), density=1e-4, random_state=rng, format="lil")
    rows[::2, 17_000] = 1
    model = HeadDTClassifier().fit(rows[:40], np.arange(40) % 2)
    np.testing.assert_array_equal(model.predict(rows.tocoo())[:1000], np.arange(1000) % 2)
    np.testing.assert_array_equal(model.apply(rows[:50]), model.apply(rows[:50].toarray()))
    with pytest.raises(ValueError, match="expecting 20000 features"):
        model.predict(rows[:, :18_000])


def test_a_subclass_of_criterion_cannot_override_score():
    with pytest.raises(ValueError, match="engine would ignore"):
        type("Own", (Criterion,), {"score": lambda self, table: 0})


@pytest.mark.filterwarnings("ignore:.*numbers as text")
@pytest.mark.parametrize("scoring", ["accuracy", lambda model, X, y: model.score(X, y)])
def test_kinds_are_decided_once_for_all_folds(scoring):
    table = pd.DataFrame({"v": pd.Series([*np.arange(199) % 4, "?"], dtype=object)})
    search = ESCGESearch(scoring=scoring, error_score="raise", **TINY).fit(
        table, np.arange(200) % 2
    )
    assert search.best_score_ > 0.99


@pytest.mark.parametrize(
    ("sizes", "scoring"), [((196, 4), "roc_auc"), ((196, 4), "f1"), ((30, 30, 3), "roc_auc_ovr")]
)
@pytest.mark.parametrize("cv", [None, 0.1])
def test_the_default_folds_test_a_rare_class_in_each_part(sizes, scoring, cv):
    labels = np.repeat(range(len(sizes)), sizes)
    rows = 10 * labels[:, None] + np.random.default_rng(0).random((len(labels), 1))
    assert ESCGESearch(scoring=scoring, cv=cv, **TINY).fit(rows, labels).best_score_ == 1
    stop = len(labels) - sizes[-1] + 1
    with pytest.raises(ValueError, match=f"lacks the class {len(sizes) - 1}, which has 1 row"):
        ESCGESearch(scoring=scoring, cv=cv, **TINY).fit(rows[:stop], labels[:stop])


@before_sklearn_1_10
def test_a_sampler_runs_on_each_training_part_only():
    from imblearn.pipeline import make_pipeline as make_sampling_pipeline
    from imblearn.under_sampling import RandomUnderSampler

    labels = (X["real"] > 0.8).to_numpy()
    pipeline = make_sampling_pipeline(StandardScaler(), RandomUnderSampler(), HeadDTClassifier())
    search = ESCGESearch(pipeline, **TINY)
    assert_equals_grid_search(search, X, labels ^ (np.arange(120) % 9 == 0))
    assert search.decision_path(X).shape == (120, search.best_estimator_[-1].tree_.node_count)


def test_the_configuration_reaches_the_workers():
    def scorer(model, X, y):
        return float(hasattr(model[:-1].transform(X), "columns"))

    pipeline = make_pipeline(SelectKBest(k=1), HeadDTClassifier())
    with config_context(transform_output="pandas"):
        assert ESCGESearch(pipeline, scoring=scorer, n_jobs=2, **TINY).fit(X, y).best_score_ == 1


def test_an_exception_that_cannot_be_unpickled():
    class Picky(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    def scorer(model, X, y):
        if model.criterion != "gain_ratio":
            raise Picky("this", "that")
        return model.score(X, y)

    with warnings.catch_warnings(action="ignore"):
        one, two = (ESCGESearch(scoring=scorer, n_jobs=n, **TINY).fit(X, y) for n in (1, 2))
    assert_same_search(one, two)
    assert two.cv_results_["error"][1] == "Picky: this and that"
    with pytest.raises(Picky, match="this and that") as caught:
        two.set_params(error_score="raise").fit(X, y)
    assert "in scorer" in caught.value.__notes__[0]


@pytest.mark.parametrize(("fits", "scores"), [(True, True), (True, False), (False, True)])
def test_routing_requests_are_followed(fits, scores):
    weights = np.random.default_rng(0).uniform(1, 9, len(y))
    with config_context(enable_metadata_routing=True):
        tree = HeadDTClassifier().set_fit_request(sample_weight=fits)
        scorer = get_scorer("accuracy").set_score_request(sample_weight=scores)
        search = ESCGESearch(tree, scoring=scorer, **TINY)
        assert_equals_grid_search(search, X, y, sample_weight=weights)
    assert search.best_estimator_.tree_.class_weights[0].sum() == pytest.approx(
        weights.sum() if fits else 120
    )


def test_a_scorer_without_weights_draws_a_warning():
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        ESCGESearch(scoring=lambda m, X, y: m.score(X, y), **TINY).fit(X, y, sample_weight=y + 1)


def test_a_monitor_without_refit_nested_parameters_and_groups_with_none():
    name = next(iter(inspect.signature(ScoringMonitor).parameters))  # scikit-learn 1.10 renamed it
    search = ESCGESearch(refit=False, **TINY).set_callbacks(ScoringMonitor(**{name: "accuracy"}))
    assert not hasattr(search.fit(X, y), "best_estimator_")
    assert MOHeadDTSearch().set_params(estimator__max_depth=3).estimator.max_depth == 3
    with pytest.raises(ValueError, match="groups is None or NaN for 1 row"):
        ESCGESearch().fit(X, y, groups=[None, *range(119)])


def test_a_search_offers_its_winners_parts():
    search = MOHeadDTSearch(scoring="roc_auc", cv=2, random_state=0).fit(X, y)
    winner = search.estimator_at(search.best_index_).fit(X, y)
    np.testing.assert_array_equal(search.apply(X), winner.apply(X))
    np.testing.assert_array_equal(search.feature_importances_, winner.feature_importances_)
    assert search.scorer_(winner, X, y) == search.score(X, y)
    assert search.refit_time_ > 0
    with pytest.raises(ValueError, match="index"):
        search.estimator_at(10**6)


def test_the_own_criterion_is_kept_unless_a_rival_wins_on_studies_left_out():
    """The scorer makes the rival's lead on each study exactly what is given."""

    def winner(leads, **params):
        def scorer(model, X, y):
            return 0.5 + leads[int(X[0, 1])] * (model.criterion == "gain")

        studies = [(np.c_[np.arange(10), [place] * 10], np.arange(10) // 5) for place in range(5)]
        search = ESCGESearch(grammar="<c> ::= gain", scoring=scorer, **TINY, **params)
        return search.fit(studies).best_params_["criterion"]

    assert winner([0.02, 0.03, 0.01, 0.02, 0.02]) == "gain"
    assert winner([0.2, 0.1, -0.03, -0.02, 0.0]) == "gain_ratio"
    assert winner([0.2, 0.1, -0.03, -0.02, 0.0], selection="all") == "gain"
