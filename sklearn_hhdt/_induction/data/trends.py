"""Which columns have a bearing on the real rows' amounts, each by itself."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc
from scipy.stats import false_discovery_control

from ..._kernels.interruption import batches
from .encoder import Encoder
from .table import Table


class Trends(NamedTuple):
    """A test for each number, its distance from the mean, and each indicator; strongest first."""

    features: np.ndarray
    chances: np.ndarray  # p-values

    @property
    def chance_of_strongest(self) -> float:
        return min(1.0, float(self.chances[0]) * len(self.chances))

    def promising(self, least: int, most: int, false_share: float) -> np.ndarray:
        """The features that pass Benjamini and Hochberg's procedure, within some numbers."""
        n_passed = np.sum(false_discovery_control(self.chances) <= false_share)
        firsts = np.sort(np.unique(self.features, return_index=True)[1])
        return np.sort(self.features[firsts[: np.clip(np.sum(firsts < n_passed), least, most)]])


def find_trends(real: Table, cases: np.ndarray, n_values: np.ndarray) -> Trends:
    """Score tests, each with the larger of two variances.

    The usual one is too small where a few rows have hardly any exposure, and the sandwich where
    they have no event.
    """
    shares = real.weights / real.weights.sum()
    residuals = shares * (real.amounts - shares @ real.amounts)
    squares = residuals**2 / cases
    spreads, least = np.array([squares, shares * squares.sum()]), 1e-9 * squares.sum() + 1e-300

    def tested(places: slice) -> tuple[np.ndarray, np.ndarray]:
        X, n_numbers = real.X[:, places], np.sum(n_values[places] < 0)
        encode = Encoder(X, n_values[places])
        columns = encode(X).astype(float)
        columns = np.hstack([columns, np.abs(columns[:, :n_numbers])])
        columns -= shares @ columns
        return (
            places.start + np.append(encode.features, encode.features[:n_numbers]),
            (residuals @ columns) ** 2 / (np.max(spreads @ columns**2, axis=0) + least),
        )

    parts = map(tested, batches(len(n_values), len(shares)))
    features, chi_squares = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(-chi_squares.astype(np.float32), kind="stable")
    return Trends(features[order], chdtrc(1, chi_squares[order]))
