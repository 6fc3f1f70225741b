"""Whether any column has a bearing on the real rows' amounts."""

import numpy as np
from scipy.special import chdtrc

from ..._kernels.interruption import batches
from .encoder import Encoder
from .table import Table


def chance_of_strongest_trend(real: Table, cases: np.ndarray, n_values: np.ndarray) -> float:
    """The p-value of the best column, or of its distance from its mean, with Bonferroni's factor.

    Of two variances for each it takes the larger: the usual one is too small where a few rows have
    hardly any exposure, and the sandwich where they have no event.
    """
    shares = real.weights / real.weights.sum()
    residuals = shares * (real.amounts - shares @ real.amounts)
    squares = residuals**2 / cases
    spreads, least = np.array([squares, shares * squares.sum()]), 1e-9 * squares.sum() + 1e-300

    def chi_squares(places: slice) -> np.ndarray:
        X, kinds = real.X[:, places], n_values[places]
        columns = Encoder(X, kinds)(X).astype(float)
        columns = np.hstack([columns, np.abs(columns[:, : np.sum(kinds < 0)])])
        columns -= shares @ columns
        return (residuals @ columns) ** 2 / (np.max(spreads @ columns**2, axis=0) + least)

    found = np.concatenate(list(map(chi_squares, batches(len(n_values), len(shares)))))
    return min(1.0, float(chdtrc(1, found.max())) * len(found))
