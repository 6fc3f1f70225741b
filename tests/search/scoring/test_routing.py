import numpy as np
import pytest
from sklearn import config_context
from sklearn.metrics import get_scorer
from support import assert_equals_grid_search, mixed_table

from sklearn_hhdt import ESCGESearch, HeadDTClassifier

TINY = {"population_size": 4, "n_generations": 1, "random_state": 0}
X, y = mixed_table(0, 120, gaps=0, n_classes=2, n_values=())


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
