"""The units in which the engine counts amounts and their loss."""

import math
from typing import NamedTuple

import numpy as np

from ..._model.losses import Loss


class Scale(NamedTuple):
    loss: Loss
    unit: float  # a power of two, so that no digit is lost, which brings every amount within ±1
    loss_scale: float  # makes the loss 1 for each unit of weight at the root
    half_event: float  # half of what a row with events holds, as weight times amount
    cases: np.ndarray  # by real row


def measure_scale(values: np.ndarray, weights: np.ndarray, cases: np.ndarray, loss: Loss) -> Scale:
    loss.check(values)
    if loss.power and not values.any():
        raise ValueError(f"loss={loss.name!r} needs some events, but y is 0 in every row.")
    unit = math.ldexp(1.0, math.frexp(np.abs(values).max())[1])
    units = values / unit
    mean = np.average(units, weights=weights)
    at_root = float(np.average(loss.of(units, mean), weights=weights))
    half_event = float(mean * weights.sum() / (2 * max(1.0, cases[units != 0].sum())))
    return Scale(loss, unit, 1 / at_root if at_root > 0 else 1.0, half_event, cases)
