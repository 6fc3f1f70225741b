import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler
from support import assert_equals_grid_search, before_sklearn_1_10, mixed_table

from sklearn_hhdt import ESCGESearch, HeadDTClassifier

TINY = {"population_size": 4, "n_generations": 1, "random_state": 0}
X, y = mixed_table(0, 120, gaps=0, n_classes=2, n_values=())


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
