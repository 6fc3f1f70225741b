import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from sklearn_hhdt import HeadDTClassifier, compare, friedman_test, plot_critical_difference


@pytest.mark.parametrize(
    ("paper", "table", "measure", "ranks", "f_statistic", "difference"),
    [
        ("ESC-GE", 3, "accuracy", [1.467, 2.433, 2.100], 4.448, 0.856),
        ("ESC-GE", 4, "f_measure", [1.467, 2.433, 2.100], 4.448, 0.856),
        ("ESC-GE", 5, "nodes", [2.600, 1.733, 1.667], 5.207, 0.856),
        ("MOHEAD-DT", 3, "f_measure", [1.875, 2.625, 1.500], 9.279, 0.741),
        ("MOHEAD-DT", 3, "nodes", [2.000, 1.250, 2.750], 24.429, 0.741),
        ("MOHEAD-DT", 4, "f_measure", [1.825, 2.250, 1.925], 0.987, 0.741),
        ("MOHEAD-DT", 4, "nodes", [1.700, 1.625, 2.675], 9.925, 0.741),
    ],
)
def test_the_papers_statistics(shared, paper, table, measure, ranks, f_statistic, difference):
    rows = pd.read_csv(shared / "reference/paper_tables.csv")
    rows = rows[(rows.paper == paper) & (rows.table == table) & (rows.measure == measure)]
    values = rows.pivot(index="dataset", columns="method", values="value")[rows.method.unique()]
    result = friedman_test(values, higher_is_better=measure != "nodes")
    found = [*result.ranks, result.f_statistic, result.critical_difference]
    np.testing.assert_allclose(found, [*ranks, f_statistic, difference], atol=6e-4)


def test_chi2_is_scipys_without_ties():
    table = np.random.default_rng(0).random((12, 4))
    assert friedman_test(table).chi2 == pytest.approx(stats.friedmanchisquare(*table.T).statistic)


def test_two_methods_reduce_to_a_sign_test():
    result = friedman_test([[1, 0]] * 12 + [[0, 1]] * 4)
    assert result.chi2 == pytest.approx((12 - 4) ** 2 / 16)
    assert result.pairwise_p.iloc[0, 1] == pytest.approx(2 * stats.norm.sf(2))
    assert result.critical_difference == pytest.approx(stats.norm.isf(0.025) / 4)


def test_all_ties_and_unanimity():
    tied, unanimous = friedman_test(np.ones((5, 3))), friedman_test([[3, 2, 1]] * 7)
    assert (tied.chi2, tied.f_statistic, tied.p_value) == (0, 0, 1)
    assert (unanimous.f_statistic, unanimous.p_value) == (np.inf, pytest.approx(6.0**-6))


@pytest.mark.parametrize("table", [[[1, 2]], [[1], [2]], [[1, np.nan], [1, 2]]])
def test_unusable_tables(table):
    with pytest.raises(ValueError, match="table"):
        friedman_test(table)


def test_diagram_joins_only_what_the_test_cannot_part():
    ax = plot_critical_difference(friedman_test([[3, 2, 1]] * 7))  # the difference is 1.25
    bars = [np.round(line.get_xdata()).tolist() for line in ax.lines if line.get_linewidth() == 4]
    assert bars == [[1, 2], [2, 3]]


def test_compare_is_cross_validation():
    methods = {"tree": HeadDTClassifier(max_depth=1), "bayes": GaussianNB()}
    result = compare(methods, {"iris": load_iris(), "wine": load_wine(return_X_y=True)}, cv=3)
    scores = cross_val_score(GaussianNB(), *load_wine(return_X_y=True), cv=3, scoring="f1_weighted")
    assert result.scores.loc["wine", "bayes"] == pytest.approx(scores.mean())
    np.testing.assert_array_equal(result.n_nodes, [[3, np.nan]] * 2)
