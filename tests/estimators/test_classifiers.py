"""Life inside scikit-learn."""

import numpy as np
import pytest
from sklearn import callback, config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.inspection import permutation_importance
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import assert_same_tree, mixed_table

from sklearn_hhdt import ESCGESearch, EvolvedSplitTreeClassifier, HeadDTClassifier, MOHeadDTSearch

TINY = {"population_size": 4, "n_generations": 2, "random_state": 0}
CLASSIFIERS = [EvolvedSplitTreeClassifier(), HeadDTClassifier()]
SEARCHES = [ESCGESearch(**TINY), MOHeadDTSearch(**TINY)]
IRIS = load_iris(return_X_y=True)


@parametrize_with_checks(
    # Two folds, as each has a teacher to fit, and the checks fit hundreds of times.
    [*CLASSIFIERS, ESCGESearch(**TINY), MOHeadDTSearch(cv=2, **TINY)],
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", CLASSIFIERS + SEARCHES, ids=lambda e: type(e).__name__)
def test_pipeline_cross_validation_and_grid_search(estimator):
    X, y = mixed_table(0, 200, gaps=0.05, n_classes=2)
    assert cross_val_score(make_pipeline(FunctionTransformer(), estimator), X, y).mean() > 0.6
    grid = {"cv": [2, 3]} if hasattr(estimator, "cv") else {"max_depth": [1, 3]}
    assert GridSearchCV(estimator, grid, cv=2, error_score="raise").fit(X, y).best_score_ > 0.6


@pytest.mark.parametrize(
    "wrap", [AdaBoostClassifier, BaggingClassifier, CalibratedClassifierCV, RFE]
)
@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=lambda e: type(e).__name__)
def test_meta_estimators(wrap, classifier):
    assert wrap(classifier).fit(*IRIS).score(*IRIS) > 0.9


def test_importances_find_the_petals():
    model = HeadDTClassifier().fit(*IRIS)
    assert SelectFromModel(model, prefit=True).get_support().tolist() == [False, False, False, True]
    assert permutation_importance(model, *IRIS, random_state=0).importances_mean[:2].tolist() == [
        0,
        0,
    ]


def test_metadata_routing():
    X, y = IRIS
    weights, groups = np.arange(150) % 3 + 1, np.arange(150) % 10
    with config_context(enable_metadata_routing=True):
        search = MOHeadDTSearch(cv=GroupKFold(2), **TINY).set_score_request(sample_weight=False)
        search.set_fit_request(sample_weight=True, groups=True)
        params = {"sample_weight": weights, "groups": groups}
        result = cross_validate(
            search, X, y, params=params, cv=2, return_estimator=True, return_indices=True
        )
    fitted, rows = result["estimator"][0], result["indices"]["train"][0]
    assert not any(set(groups[rows][a]) & set(groups[rows][b]) for a, b in fitted.splits_)
    expected = HeadDTClassifier(**fitted.best_params_).fit(X[rows], y[rows], weights[rows])
    assert_same_tree(fitted.best_estimator_, expected)


class StopAtThird(callback.FitCallback):
    def __init__(self):
        self.events = []

    def setup(self, estimator, context):
        self.events.append("setup")

    def teardown(self, estimator, context):
        self.events.append("teardown")

    def on_fit_task_begin(self, estimator, context):
        pass

    def on_fit_task_end(self, estimator, context, *, X=None, y=None, fitted_estimator=None):
        self.events.append((context.task_name, fitted_estimator.score(X, y) > 0.9))
        return context.task_id == 2


def test_a_callback_follows_and_stops_a_search():
    watcher = StopAtThird()
    search = MOHeadDTSearch.paper().set_params(population_size=10, random_state=0)
    search.set_callbacks(watcher).fit(*IRIS)
    assert search.n_generations_ == 3
    assert watcher.events == ["setup", *[("generation", True)] * 3, ("fit", True), "teardown"]


def test_progress_is_plain_lines_or_a_bar(capsys, monkeypatch):
    ESCGESearch(verbose=1, **TINY).fit(*IRIS)
    lines = capsys.readouterr().err.splitlines()
    assert [line.split("  ")[0] for line in lines] == ["generation 1/2", "generation 2/2"]
    assert all(word in lines[1] for word in ("best score", "nodes", "time left"))
    assert "time left" not in lines[0]
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    ESCGESearch(verbose=1, **TINY).fit(*IRIS)
    assert "━" in capsys.readouterr().err


def test_repr_shows_what_a_search_will_hold():
    tree = HeadDTClassifier(teacher=None, random_state=None)
    assert repr(HeadDTClassifier()) == "HeadDTClassifier()"
    for model in (tree, clone(tree), MOHeadDTSearch(make_pipeline(tree))):
        assert "HeadDTClassifier(teacher=None)" in repr(model)
    assert "max_terms=1" in repr(tree.set_params(max_terms=1))
