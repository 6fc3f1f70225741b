"""The default teacher's regressions. Their sums avoid BLAS, whose results vary with its threads."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sparse
from sklearn import config_context
from sklearn.linear_model import LogisticRegression, Ridge

from .._compat.filters import kept_filters

# The warnings of models that the user cannot steer.
_UNHEEDED = ("lbfgs failed to converge", "The number of unique classes is greater")


class Linear(NamedTuple):
    slopes: np.ndarray  # (n_scores, n_columns)
    intercepts: np.ndarray

    @property
    def nbytes(self) -> int:
        return self.slopes.nbytes

    def __call__(self, Z: np.ndarray) -> np.ndarray:
        return np.einsum("ij,kj->ik", Z.astype(float), self.slopes) + self.intercepts


def _fit(model: Any, Z: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Linear:
    with kept_filters(*_UNHEEDED), config_context(skip_parameter_validation=True):
        model.fit(sparse.csr_array(Z, dtype=float), y, weights)
    return Linear(np.atleast_2d(model.coef_), np.atleast_1d(model.intercept_))


def fit_ridge(Z: np.ndarray, y: np.ndarray, weights: np.ndarray, ridge: float) -> Linear:
    return _fit(Ridge(ridge), Z, y, weights)


def fit_logistic(Z: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> Linear:
    y = Y.argmax(axis=1) if Y.shape[1] > 1 else Y[:, 0]
    return _fit(LogisticRegression(tol=1e-3, max_iter=50), Z, y, weights)
