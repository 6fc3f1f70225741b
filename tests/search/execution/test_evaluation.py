import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris, make_classification
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GridSearchCV,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from support import assert_same_search, mixed_table

from sklearn_hhdt import (
    ESCGESearch,
    HeadDTClassifier,
    MOHeadDTSearch,
)
from sklearn_hhdt._evolution.ranking import STRATEGIES
from sklearn_hhdt._search.data.cache import Cache
from sklearn_hhdt._search.execution.workload import Workload

SMALL = {"population_size": 10, "n_generations": 3, "random_state": 0}
FROM_TOTALS = [
    *(
        name + end
        for name in ("f1", "precision", "recall", "jaccard")
        for end in ("", "_weighted", "_macro")
    ),
    *("accuracy", "balanced_accuracy", "matthews_corrcoef", "f1_micro", "precision_micro"),
]
SEARCHES = [ESCGESearch, MOHeadDTSearch]
X, y = mixed_table(0, 90)


def naive_bayes():
    numbers = make_column_transformer((SimpleImputer(), ["ties", "real"]))
    return make_pipeline(numbers, GaussianNB())


def assert_rows_are_plain_fits(search, X, y, weights=None, prefix=""):
    results, scorer = search.cv_results_, search.scorer_
    X = pd.DataFrame(X)
    rows = list(enumerate(results["params"]))
    # The default space has many rows, each of which would fit a teacher here.
    for row, params in (
        rows[::17] if "param_teacher" in "".join(results).replace(prefix, "") else rows
    ):
        sizes = []
        for fold, (train, test) in enumerate(search.splits_):
            fit, score = {}, {}
            if weights is not None:
                fit, score = (
                    {prefix + "sample_weight": weights[train]},
                    {"sample_weight": weights[test]},
                )
            model = (
                clone(search._estimator()).set_params(**params).fit(X.iloc[train], y[train], **fit)
            )
            expected = scorer(model, X.iloc[test], y[test], **score)
            assert results[f"split{fold}_test_score"][row] == pytest.approx(expected, abs=1e-12)
            sizes.append((model[-1] if prefix else model).tree_.node_count)
        assert results["mean_n_nodes"][row] == pytest.approx(np.mean(sizes))


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("cls", SEARCHES)
def test_rows_equal_plain_fits_whatever_n_jobs(cls, strategy):
    settings = SMALL | {"strategy": strategy, "cv": 2, "random_state": len(strategy)}
    settings["initialization"] = "random"  # the default space would be covered before any breeding
    weights = np.random.default_rng(0).integers(3, size=len(y)) if len(strategy) % 2 else None
    search = cls(**settings).fit(X, y, sample_weight=weights)
    assert_rows_are_plain_fits(search, X, y, weights)
    assert search.history_["n_candidates"].iloc[-1] > search.history_["n_candidates"][0]
    assert_same_search(search, cls(n_jobs=2, **settings).fit(X, y, sample_weight=weights))


@pytest.mark.parametrize("cls", SEARCHES)
def test_paper_settings(cls):
    search = cls.paper(**SMALL).fit(*load_iris(return_X_y=True))
    assert [len(part) for part in search.splits_[0]] == [105, 45]
    assert search.best_estimator_.thresholds == "j48"
    assert_rows_are_plain_fits(search, *load_iris(return_X_y=True))


SOFT = {
    "roc_auc": 2, "average_precision": 2, "neg_log_loss": 2, "neg_brier_score": 2, "roc_auc_ovr": 3,
    "roc_auc_ovr_weighted": 3,
}  # fmt: skip
MADE = [
    (make_scorer(metrics.roc_auc_score, response_method="predict_proba"), 2),
    (make_scorer(metrics.average_precision_score, response_method="predict_proba", pos_label=0), 2),
    (make_scorer(metrics.log_loss, response_method="predict_proba", greater_is_better=False), 3),
    (make_scorer(metrics.brier_score_loss, response_method="predict_proba"), 3),
    (make_scorer(metrics.f1_score, pos_label=0), 2),
]
IN_BULK = [*((n, 3 if "_" in n else 2) for n in FROM_TOTALS), *SOFT.items(), *MADE]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("scoring", "n_classes"), IN_BULK, ids=str)
def test_scores_from_totals_equal_the_scorers(scoring, n_classes, monkeypatch):
    labels, weights = y % n_classes, np.random.default_rng(0).uniform(1, 2, len(y))
    settings = SMALL | {"n_generations": 1, "scoring": scoring}
    search = MOHeadDTSearch.paper(
        search_space={"smoothing": [0, 5], "loss": ["error", "log_loss"]}, **settings
    )
    monkeypatch.setattr(Workload, "_each", lambda *_: pytest.fail("a tree was refitted"))
    assert_rows_are_plain_fits(search.fit(X, labels, sample_weight=weights), X, labels, weights)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("scoring", "held", "space"),
    [
        ("f1_weighted", {}, {}),
        ("roc_auc_ovo", {"max_leaf_nodes": 5}, {"teacher": [None, naive_bayes()]}),
        ("neg_log_loss", {"max_terms": 2}, {"class_weight": [None, "balanced"], "teacher": None}),
        ("f1_macro", {"cost_matrix": [[0, 1, 4], [1, 0, 1], [2, 3, 0]]}, {"n_synthetic": [0, 50]}),
    ],
)
def test_rows_equal_grid_search_with_weights(scoring, held, space):
    weights = None if "ovo" in scoring else np.random.default_rng(0).uniform(0.1, 1, len(y))
    tree, space = HeadDTClassifier(**held), space | {"leaf_penalty": [0.5, 2]}
    search = MOHeadDTSearch(tree, search_space=space, scoring=scoring, cv=2, random_state=0)
    extra = {} if weights is None else {"sample_weight": weights}
    grid = [
        {k: [v] for k, v in params.items()}
        for params in search.fit(X, y, **extra).cv_results_["params"]
    ]
    peer = GridSearchCV(tree, grid, scoring=scoring, cv=search.splits_, refit=False)
    for name, column in peer.fit(X, y, **extra).cv_results_.items():
        if name.endswith("test_score") and name != "rank_test_score":
            np.testing.assert_allclose(search.cv_results_[name], column, atol=1e-12)


def test_subclass_takes_the_ordinary_route():
    class Own(HeadDTClassifier):
        def predict(self, X):
            return np.zeros(len(X), int)

    own = MOHeadDTSearch.paper(estimator=Own(), **SMALL).fit(X, y)
    assert own.cv_results_["mean_test_score"].max() < 0.2


def test_cost_is_what_the_docs_define():
    """Rows times features at each node searched, plus the nodes that collapsing visits."""
    rows = np.c_[np.arange(16), np.zeros(16), np.ones(16)]
    labels, everything = np.repeat([0, 1, 2], [8, 4, 4]), [(np.arange(16), np.arange(16))]
    space = {"pruning": None, "max_depth": [1, 2], "teacher": None, "criterion": "gini"}
    space |= {"growth": "greedy"}
    for estimator in (None, type("Own", (HeadDTClassifier,), {})()):
        search = MOHeadDTSearch(estimator, search_space=space, cv=everything).fit(rows, labels)
        costs = dict(
            zip(search.cv_results_["param_max_depth"], search.cv_results_["mean_cost"], strict=True)
        )
        assert costs == {1: 16 * 3 + 3, 2: 16 * 3 + 8 * 3 + 5}


def test_pipeline_transformers_see_each_training_part_once():
    X, y = make_classification(60, 12, random_state=0)
    sizes = []

    def scores(X, y):
        sizes.append(len(X))
        return np.abs(X[y == 0].mean(0) - X[y == 1].mean(0))

    pipeline = make_pipeline(SelectKBest(scores, k=3), HeadDTClassifier())
    search = MOHeadDTSearch(pipeline, search_space={"max_depth": [1, 2]}, **SMALL).fit(X, y)
    assert sizes == [48] * 5 + [60]
    assert search.best_params_["headdtclassifier__max_depth"] in (1, 2)
    assert_rows_are_plain_fits(search, X, y, prefix="headdtclassifier__")


def test_a_small_cache_changes_nothing_and_is_respected(monkeypatch):
    sizes, put = [], Cache.put
    expected = MOHeadDTSearch(**SMALL).fit(X, y)
    monkeypatch.setattr(Cache, "put", lambda self, *a: (put(self, *a), sizes.append(self.n_bytes)))
    assert_same_search(MOHeadDTSearch(max_cache_bytes=30_000, **SMALL).fit(X, y), expected)
    assert 0 < max(sizes) <= 30_000
