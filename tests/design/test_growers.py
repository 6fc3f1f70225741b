import numpy as np
import pytest
from sklearn.exceptions import FitFailedWarning
from support import amount_table

from sklearn_hhdt import HeadDTRegressor, MOHeadDTSearch


@pytest.mark.parametrize("splits", [False, "one_vs_rest"])
def test_formulas_refuse_a_kind_of_split_only_where_it_matters(splits):
    (X, y), model = amount_table(0), HeadDTRegressor(leaf_terms=1, binary_splits=splits)
    with pytest.raises(ValueError, match=r"leaf_terms cannot work with binary_splits.*=True"):
        model.fit(X, y)
    assert "binary splits" in model.describe()
    X = X.drop(columns="nominal1")
    expected = HeadDTRegressor(leaf_terms=1).fit(X, y).predict(X)
    np.testing.assert_array_equal(model.fit(X, y).predict(X), expected)


def test_a_search_fails_only_the_candidates_that_a_grower_refuses():
    tree = HeadDTRegressor(monotonic_cst={"real": 1}, teacher=None, leaf_penalty=1)
    search = MOHeadDTSearch(tree, search_space={"leaf_terms": [0, 1]}, cv=2, random_state=0)
    with pytest.warns(FitFailedWarning, match="leaf_terms cannot work with monotonic_cst"):
        rows = search.fit(*amount_table(0)).cv_results_
    assert np.isnan(rows["mean_test_score"]).tolist() == [x == 1 for x in rows["param_leaf_terms"]]
