import numpy as np
import pytest
from support import later_design, mixed_table

from sklearn_hhdt import HeadDTClassifier
from sklearn_hhdt._data.encoding import encode_sample, make_training
from sklearn_hhdt._data.inputs import read_sample
from sklearn_hhdt._design.parameters import data_parameters, to_plan
from sklearn_hhdt._induction.induce import pass_rows
from sklearn_hhdt._model import tests
from sklearn_hhdt._model.running import answers_of, ends_of


@pytest.mark.kernels
@pytest.mark.filterwarnings("ignore:The tree is a single leaf")
@pytest.mark.parametrize("seed", range(80))
def test_a_tree_rebuilt_from_its_tests_and_rows_predicts_as_before(seed):
    rng, (X, y) = np.random.default_rng(seed), mixed_table(seed, 200, 0.15, 2 + seed % 2)
    params = later_design(rng, 2 + seed % 2) | {"max_terms": 1 + seed % 3 // 2}
    params |= {"min_samples_leaf": None if seed % 4 else 3, "random_state": seed}
    model = HeadDTClassifier(**params).fit(X, y)
    params, tree = model.get_params(), model.tree_
    training = make_training(
        encode_sample(read_sample(X, y, None, model._target), data_parameters(params))
    )
    rebuilt = pass_rows(tests.tests_of(tree), training, to_plan(params))[0]
    rows = training.real.X[rng.integers(200, size=(300, 4)), np.arange(4)]
    np.testing.assert_allclose(
        *(answers_of(each, rows, model._predictor.strategy) for each in (rebuilt, tree)), atol=1e-9
    )
    np.testing.assert_array_equal(rebuilt.class_rows, tree.class_rows)
    bare, known = tests.build_tree(tests.tests_of(tree), tree.slack), ~np.isnan(rows).any(axis=1)
    np.testing.assert_array_equal(ends_of(bare, rows[known]), ends_of(tree, rows[known]))
