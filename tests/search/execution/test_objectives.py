import numpy as np

from sklearn_hhdt._search.execution.objectives import MEASURES, Means


def test_datasets_count_equally_whatever_their_folds():
    measures = np.zeros((1, 4, len(MEASURES)))
    measures[0, :, 0] = 0.25, 0.25, 0.25, 0.75
    assert Means([0, 0, 0, 1]).objectives(measures, [0])[0, 0] == -0.5
