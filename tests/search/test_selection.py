import numpy as np
from sklearn.model_selection import cross_val_score
from support import mixed_table

from sklearn_hhdt import ESCGESearch, HeadDTClassifier, MOHeadDTSearch

TINY = {"population_size": 4, "n_generations": 1, "random_state": 0}
X, y = mixed_table(0, 120, gaps=0, n_classes=2, n_values=())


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


def test_a_rival_is_not_chosen_on_the_study_that_tests_it():
    """One rival is steady. But whichever study is left out, a lucky one beats it on the rest."""
    lucky = ["gini_gain", "2 * gain", "3 * gain"]

    def scorer(model, X, y):
        if model.criterion in lucky:
            return 0.45 if lucky.index(model.criterion) == X[0, 1] else 0.53
        return 0.52 if model.criterion == "gain" else 0.5

    studies = [(np.c_[np.arange(10), [place] * 10], np.arange(10) // 5) for place in range(3)]
    settings = {"grammar": "<c> ::= gain | " + " | ".join(lucky), "population_size": 40}
    search = ESCGESearch(scoring=scorer, **TINY | settings).fit(studies)
    assert (search.cv_results_["mean_test_score"] > 0.501).sum() == 4
    assert search.best_params_["criterion"] == "gain_ratio"


def test_the_default_winner_is_the_smallest_near_the_best_mean_of_f_and_brier_score():
    rows, labels = mixed_table(3, 200, n_classes=2)
    search = MOHeadDTSearch(HeadDTClassifier(teacher=None, growth="greedy"), cv=3, random_state=0)
    results = search.fit(rows, labels).cv_results_
    brier = [
        cross_val_score(search.estimator_at(row), rows, labels, cv=3, scoring="neg_brier_score")
        for row in range(len(results["params"]))
    ]
    means = (results["mean_test_score"] + np.mean(brier, axis=1)) / 2
    is_near = means >= means.max() - 0.005
    assert is_near[search.best_index_]
    assert results["mean_n_nodes"][search.best_index_] == results["mean_n_nodes"][is_near].min()
