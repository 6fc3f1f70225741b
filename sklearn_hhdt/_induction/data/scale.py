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
    noise: float  # the loss that one needless leaf saves at the root, with weights and dispersion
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
    if at_root <= 0:
        return Scale(loss, unit, 1.0, half_event, 1.0, cases)
    # Unlike Pearson's statistic, this sum is not swayed by one short exposure.
    spread = np.sum((weights * (units - mean)) ** 2 / cases) / weights.sum() / mean**loss.power
    return Scale(loss, unit, 1 / at_root, half_event, float(spread / 2 / at_root), cases)
