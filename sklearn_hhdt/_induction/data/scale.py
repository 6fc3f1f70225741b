"""The units in which the engine counts amounts and their loss."""

import math
from typing import NamedTuple

import numpy as np

from ..._model.losses import Loss

_MAX_REPEATS = 10


class Scale(NamedTuple):
    loss: Loss
    unit: float  # a power of two, so that no digit is lost, which brings every amount within ±1
    loss_scale: float  # makes the loss 1 for each unit of weight at the root
    half_event: float  # half of what a row with events holds, as weight times amount
    # For judging noise: how many observations a row is, and its noise as a multiple of its loss.
    repeats: float
    dispersion: float


def measure_scale(values: np.ndarray, weights: np.ndarray, loss: Loss) -> Scale:
    """Small whole weights are taken for repeats, and any others for exposure or precision."""
    loss.check(values)
    if loss.power and not values.any():
        raise ValueError(f"loss={loss.name!r} needs some events, but y is 0 in every row.")
    unit = math.ldexp(1.0, math.frexp(np.abs(values).max())[1])
    units = values / unit
    mean = np.average(units, weights=weights)
    at_root = float(np.average(loss.of(units, mean), weights=weights))
    pearson = np.average((units - mean) ** 2, weights=weights) / mean**loss.power
    are_repeats = weights.max() <= _MAX_REPEATS and not (weights % 1).any()
    repeats = float(weights.mean()) if are_repeats else 1.0
    return Scale(
        loss,
        unit,
        loss_scale=1 / at_root if at_root > 0 else 1.0,
        half_event=float(
            mean * weights.sum() / (2 * repeats * max(1, int(np.count_nonzero(units))))
        ),
        repeats=repeats,
        dispersion=max(1.0, pearson / 2 / at_root) if at_root > 0 else 1.0,
    )
