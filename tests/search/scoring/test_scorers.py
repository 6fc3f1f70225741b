import functools

import numpy as np
import pytest
import sklearn
from sklearn import metrics
from sklearn.datasets import load_iris, load_wine, make_classification
from sklearn.metrics import make_scorer
from sklearn.model_selection import GroupKFold, cross_val_score, cross_validate
from support import assert_same_search

from sklearn_hhdt import ESCGESearch, HeadDTClassifier, HeadDTRegressor, MOHeadDTSearch
from sklearn_hhdt._model.targets import Amounts, Classes
from sklearn_hhdt._search.data.dataset import read_dataset
from sklearn_hhdt._search.scoring.scorers import score_tolerance

X, y = load_wine(return_X_y=True)
UNTAUGHT = HeadDTClassifier(teacher=None)
SOFT = {"response_method": "predict_proba"}


@pytest.mark.parametrize(
    ("name", "made"),
    [
        ("accuracy", make_scorer(metrics.accuracy_score, normalize=True)),
        ("f1_weighted", make_scorer(metrics.f1_score, average="weighted", zero_division=0)),
        ("neg_log_loss", make_scorer(metrics.log_loss, greater_is_better=False, **SOFT)),
        ("roc_auc_ovr", make_scorer(metrics.roc_auc_score, multi_class="ovr", **SOFT)),
    ],
)
def test_a_metric_by_name_and_made_get_one_search(name, made):
    searches = [MOHeadDTSearch(scoring=each, cv=3, random_state=0) for each in (name, made)]
    assert_same_search(*(search.fit(X, y) for search in searches))


def test_the_tolerance_of_a_loss_is_a_share_of_what_the_plainest_answer_loses():
    rare, amounts = np.arange(400) < 20, np.arange(400.0) * 1e3
    plain = metrics.log_loss(rare, np.full(400, 0.05))
    found = score_tolerance("neg_log_loss", dataset_of(rare, Classes()), True, UNTAUGHT)
    assert found == pytest.approx(0.004 * plain)
    labels, free = dataset_of(amounts, Amounts()), HeadDTRegressor()
    found = score_tolerance("neg_mean_squared_error", labels, False, free)
    assert found == pytest.approx(0.025 * amounts.var())
    assert score_tolerance("r2", labels, False, HeadDTRegressor(max_leaf_nodes=8)) == 0.01
    large = dataset_of(np.arange(4900.0), Amounts())
    assert score_tolerance("r2", large, False, free) == pytest.approx(1.1 / 70)


def _confidence(model, X, y):
    return model.predict_log_proba(X).max(axis=1).mean()


class _Confidence:
    def __call__(self, model, X, y):
        return _confidence(model, X, y)


def _mentions_it(model, X, y):
    return model.score(X, y) if len(y) else model.predict_proba(X)


@pytest.mark.parametrize(
    ("scorer", "is_soft"),
    [
        (lambda *arguments: _confidence(*arguments), True),
        (_Confidence(), True),
        (functools.partial(_Confidence()), True),
        (_mentions_it, False),
    ],
)
def test_a_callable_is_known_by_what_it_asks_of_the_model(scorer, is_soft):
    search = MOHeadDTSearch(UNTAUGHT, scoring=scorer, cv=2, refit=False, strategy="single")
    assert (search.fit(X, y).cv_results_["params"][-1].get("loss") == "log_loss") == is_soft


def test_costs_are_scored_or_warned_of():
    rows, labels = make_classification(
        400, 5, weights=[0.85], flip_y=0.1, class_sep=0.7, random_state=2
    )
    costs = np.array([[0, 1], [10, 0]])
    search = MOHeadDTSearch(HeadDTClassifier(cost_matrix=costs), random_state=0)
    with pytest.warns(UserWarning, match="scoring='neg_error_cost'"):
        blind = search.fit(rows, labels).best_estimator_
    search.set_params(scoring="neg_error_cost").fit(rows, labels)
    by_hand = make_scorer(lambda true, said: -costs[true, said].mean())
    found, before = (
        cross_val_score(model, rows, labels, cv=search.splits_, scoring=by_hand).mean()
        for model in (search.best_estimator_, blind)
    )
    assert search.best_score_ == pytest.approx(found)
    assert found > before + 0.05
    assert search.score(rows, labels) == pytest.approx(by_hand(search, rows, labels))


@pytest.mark.filterwarnings("ignore:The least populated class", "ignore:The estimator has a cost")
@pytest.mark.parametrize("scoring", ["f1_weighted", "neg_error_cost"])
@pytest.mark.parametrize("cls", [HeadDTClassifier, type("Own", (HeadDTClassifier,), {})])
@pytest.mark.parametrize("params", [{"class_weight": {2: 5}}, {"cost_matrix": 1 - np.eye(3)}])
def test_a_fold_may_lack_a_class_that_a_parameter_names(params, cls, scoring):
    rows, labels = (part[:101] for part in load_iris(return_X_y=True))
    search = MOHeadDTSearch(cls(teacher=None, **params), cv=5, scoring=scoring).fit(rows, labels)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()


@pytest.mark.parametrize("cv", [GroupKFold(3), None])
def test_routing_needs_no_request_of_the_search_itself(cv):
    groups, weights = np.arange(len(y)) % 12, 1.5 + y
    with sklearn.config_context(enable_metadata_routing=True):
        tree = HeadDTClassifier(teacher=None).set_fit_request(sample_weight=True)
        scorer = metrics.get_scorer("accuracy").set_score_request(sample_weight=True)
        found = cross_validate(
            MOHeadDTSearch(tree, cv=cv, scoring=scorer),
            *(X, y),
            cv=GroupKFold(2),
            params={"groups": groups, "sample_weight": weights},
            return_estimator=True,
            return_indices=True,
        )
    search, rows = found["estimator"][0], found["indices"]["train"][0]
    assert not any(set(groups[rows][a]) & set(groups[rows][b]) for a, b in search.splits_)
    assert search.best_estimator_.tree_.class_weights[0].sum() == weights[rows].sum()


@pytest.mark.parametrize(("objective", "column"), [("length", "length"), ("cost", "mean_cost")])
def test_the_front_is_that_of_the_objectives_asked_for(objective, column):
    search = ESCGESearch(objectives=("score", objective), n_generations=2, random_state=0).fit(X, y)
    scores, other = search.cv_results_["mean_test_score"].round(12), search.cv_results_[column]
    points = set(zip(scores, other, strict=True))
    front = [p for p in points if not any(q != p and q[0] >= p[0] and q[1] <= p[1] for q in points)]
    assert sorted((scores[row], other[row]) for row in search.pareto_front_.index) == sorted(front)


def dataset_of(y, target):
    return read_dataset(None, np.zeros((len(y), 1)), y, None, None, False, target)
