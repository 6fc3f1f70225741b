"""Reading and checking what users pass to ``fit``."""

from typing import Any, NamedTuple

import numpy as np

from .._limits import MAX_TOTAL_WEIGHT
from .._model.labels import Labels
from .._model.targets import Target
from .frames import Frame, read_frame


class Sample(NamedTuple):
    """Checked rows, whose columns are not yet encoded."""

    frame: Frame
    labels: Labels
    weights: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Sample":
        weights = None if self.weights is None else self.weights[rows]
        return Sample(self.frame.take(rows), self.labels.take(rows), weights)


def read_sample(X: Any, y: Any, sample_weight: Any, target: Target) -> Sample:
    frame = read_frame(X)
    return Sample(frame, target.read(y, frame.n_rows), read_weights(sample_weight, frame.n_rows))


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    try:
        weights = np.asarray(sample_weight, dtype=float)
        if np.ma.is_masked(sample_weight):
            weights = np.where(sample_weight.mask, np.nan, weights)
    except (TypeError, ValueError):
        raise ValueError("sample_weight must hold numbers.") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows.")
    return checked_weights(weights, "sample_weight")


def checked_weights(weights: np.ndarray, name: str) -> np.ndarray:
    if not 0 <= weights.min() <= (most := weights.max()) < np.inf:
        row = np.argmax(~np.isfinite(weights) | (weights < 0))
        raise ValueError(
            f"{name} must be finite and not negative, but is {weights[row]} in row {row}."
        )
    if not most:
        raise ValueError(f"{name} is zero for all rows; at least one weight must be non-zero.")
    if most > MAX_TOTAL_WEIGHT or weights.sum() > MAX_TOTAL_WEIGHT:
        raise ValueError(f"{name} totals more than the limit of 2**53. Scale it down.")
    return weights
