"""Teachers of survival. Their answers are hazard ratios."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sparse
from scipy import optimize
from scipy.special import ndtri

from .._model.curves import RiskSets
from .forests import Planter, Trees
from .linear import Linear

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


def fit_hazards(planter: Planter, y: np.ndarray) -> list[Linear | Trees]:
    """Models of the log hazard: Cox's with a ridge, and a little boosting."""
    Z, weights, sets, events = planter.Z, planter.weights, RiskSets(y), y["event"][:, None]
    ridge = _RIDGE + _RIDGE_OF_A_COLUMN * Z.shape[1]
    cox = Linear(fit_cox(sparse.csr_array(Z, dtype=float), y, weights, ridge)[None], np.zeros(1))
    if events.sum() < _BOOSTING_EVENTS or Z.shape[1] > _BOOSTING_COLUMNS:
        return [cox]

    def slopes(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """On its own baseline: where effects are strong, that of another model misleads it."""
        hazards = np.exp(scores)
        expected = sets.exposures(sets.jumps(weights, hazards[:, 0]))[:, None] * hazards
        return expected - events, expected

    n_rounds = int(np.clip(np.sqrt(events.sum()) * 2, 20, 60))
    habit = {"max_depth": 2, "min_rows": 20, "ridge": 5.0, "n_tried": (Z.shape[1] + 1) // 2}
    return [cox, planter.boosted(np.zeros(1), slopes, n_rounds, 0.12, **habit)]


def as_hazards(risks: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Callable[[Any], Any]:
    """From a stranger's risks, of which only the order is known, given those of the real rows."""
    levels, places, sizes = np.unique(risks.ravel(), return_inverse=True, return_counts=True)
    scores = ndtri((sizes.cumsum() - sizes / 2) / sizes.sum())
    (slope,) = fit_cox(scores[places, None], y, weights, 1.0)
    return lambda new: np.exp(np.clip(slope, 0, 2) * np.interp(new, levels, scores))
