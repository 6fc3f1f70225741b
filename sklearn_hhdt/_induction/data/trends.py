"""Whether any column has a bearing on the real rows' amounts."""

import math

import numpy as np
from scipy.special import chdtrc

from .encoder import Encoder
from .table import Table

_MAX_CELLS = 5_000_000


def chance_of_strongest_trend(real: Table, cases: np.ndarray, n_values: np.ndarray) -> float:
    """The p-value of the best column, or of its distance from its mean, with Bonferroni's factor.

    Of two variances for each it takes the larger: the usual one is too small where a few rows have
    hardly any exposure, and the sandwich where they have no event.
    """
    some = slice(0, len(real.X), math.ceil(real.X.size / _MAX_CELLS))
    X, amounts, weights = real.X[some], real.amounts[some], real.weights[some]
    columns = Encoder(X, n_values)(X).astype(float)
    columns = np.hstack([columns, np.abs(columns[:, : np.sum(n_values < 0)])])
    columns -= np.average(columns, axis=0, weights=weights)
    residuals = weights * (amounts - np.average(amounts, weights=weights))
    squares = residuals**2 / cases[some]
    variances = np.max(np.array([squares, weights * squares.sum() / weights.sum()]) @ columns**2, 0)
    strongest = np.max((residuals @ columns) ** 2 / (variances + 1e-9 * squares.sum() + 1e-300))
    return min(1.0, float(chdtrc(1, strongest)) * columns.shape[1])
