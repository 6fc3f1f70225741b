"""How strongly the rows say that a card has left something out, in nats."""

import math

import numpy as np
from scipy.special import chdtrc, chdtri

from .._induction.data.encoder import Encoder
from .objective import Objective

_MAX_CELLS = 10_000_000


def as_one_score(gain: float, n_scores: int) -> float:
    """The gain that is as rare by chance for a rule with one score. Many classes gain more."""
    if n_scores == 1 or not (chance := chdtrc(n_scores - 1, 2 * max(gain, 0))):
        return gain
    return float(chdtri(1, chance)) / 2


class JointTest:
    """Goeman's global test: whether the columns together say more, though none stands out.

    It adds up the squared trend of the residuals along each column. Under chance that sum is taken
    to be a multiple of a chi-square, with the right mean and variance. With more columns than rows
    that errs on the side of less evidence.
    """

    def __init__(self, rows: Objective, n_values: np.ndarray) -> None:
        self._rows, encode = rows, Encoder(rows.X, n_values)
        self._some = slice(0, len(rows.X), math.ceil(len(rows.X) * encode.width / _MAX_CELLS))
        shares = rows.weights[self._some] / rows.weights[self._some].sum()
        columns = encode(rows.X[self._some]).astype(float)
        columns -= shares @ columns
        self._columns = columns / (np.sqrt(shares @ columns**2) + 1e-6)

    def evidence(self, table: np.ndarray, scores: np.ndarray, noise: float) -> float:
        """Minus the log of the p-value, beside some rules. Any synthetic rows come last."""
        rows, some = self._rows, self._some
        local = rows.at(scores[: len(rows.y)])
        curvatures = local.hessian[some] + 1e-12
        roots = np.sqrt(curvatures.sum(axis=1, keepdims=True))
        columns, rules = self._columns * roots, table.T[some] * roots
        columns -= rules @ (np.linalg.pinv(rules.T @ rules, hermitian=True) @ (rules.T @ columns))

        # Several classes add up as in Pearson's statistic, and have one degree of freedom fewer.
        freedom, shares = max(rows.n_scores - 1, 1), curvatures.sum(axis=0) / curvatures.sum()
        trends = np.sum((columns.T @ (local.gradient[some] / roots)) ** 2, axis=0)
        total = np.sum(trends / shares) / noise * freedom / rows.n_scores
        products = columns.T @ columns if len(columns) > columns.shape[1] else columns @ columns.T
        mean = np.trace(products) * freedom
        if mean < 1e-9 * curvatures.sum():  # the rules leave nothing of any column
            return 0.0
        unit = np.sum(products**2) / np.trace(products)
        return -math.log(chdtrc(mean / unit, total / unit) + 1e-300)
