"""Teachers of survival. Their answers are hazard ratios."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sparse
from scipy import optimize
from scipy.special import ndtri
from sklearn.ensemble import HistGradientBoostingRegressor

from .._model.curves import RiskSets

_RIDGE, _RIDGE_OF_A_COLUMN = 10.0, 0.5
_BOOSTING_EVENTS, _BOOSTING_COLUMNS = 40, 300


def fit_cox(Z: Any, y: np.ndarray, weights: np.ndarray, ridge: float) -> np.ndarray:
    """The coefficients of a Cox model, with Breslow's ties."""
    sets, events = RiskSets(y), weights * y["event"]

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        hazards = np.exp(scores := np.clip(Z @ coefficients, -30, 30))
        jumps = sets.jumps(weights, hazards)
        total = -np.sum(events * scores) - np.sum(sets.events(weights) * np.log(jumps))
        slope = Z.T @ (weights * sets.exposures(jumps) * hazards - events) + ridge * coefficients
        return (total + ridge * np.sum(coefficients**2) / 2) / events.sum(), slope / events.sum()

    return optimize.minimize(loss, np.zeros(Z.shape[1]), jac=True, method="L-BFGS-B", tol=1e-7).x


class HazardEnsemble:
    """The mean log hazard of a Cox model with a ridge, and of a little boosting on its baseline."""

    def fit(self, Z: np.ndarray, y: np.ndarray, weights: np.ndarray, seed: int) -> "HazardEnsemble":
        rows, sets = sparse.csr_array(Z, dtype=float), RiskSets(y)
        self._linear = fit_cox(rows, y, weights, _RIDGE + _RIDGE_OF_A_COLUMN * Z.shape[1])
        self._boosting = None
        if (n_events := y["event"].sum()) >= _BOOSTING_EVENTS and Z.shape[1] <= _BOOSTING_COLUMNS:
            exposures = sets.exposures(sets.jumps(weights, np.exp(rows @ self._linear)))
            self._boosting = HistGradientBoostingRegressor(
                loss="poisson",
                learning_rate=0.12,
                max_iter=int(np.clip(np.sqrt(n_events) * 2, 20, 60)),
                max_leaf_nodes=4,
                l2_regularization=5.0,
                max_features=0.5,
                max_bins=31,
                early_stopping=False,
                random_state=seed,
            ).fit(Z, y["event"] / exposures, weights * exposures)
        return self

    def predict(self, Z: np.ndarray) -> np.ndarray:
        scores = sparse.csr_array(Z, dtype=float) @ self._linear
        if self._boosting is not None:
            scores = (scores + np.log(self._boosting.predict(Z))) / 2
        return np.exp(np.clip(scores, -30, 30))


def as_hazards(risks: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Callable[[Any], Any]:
    """From a stranger's risks, of which only the order is known, given those of the real rows."""
    levels, places, sizes = np.unique(risks.ravel(), return_inverse=True, return_counts=True)
    scores = ndtri((sizes.cumsum() - sizes / 2) / sizes.sum())
    (slope,) = fit_cox(scores[places, None], y, weights, 1.0)
    return lambda new: np.exp(np.clip(slope, 0, 2) * np.interp(new, levels, scores))
