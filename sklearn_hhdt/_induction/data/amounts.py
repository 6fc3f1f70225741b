"""Amounts as statistics that add up, so that one engine serves classes and numbers.

A row gives a share of its weight to a high anchor and the rest to a low one, in proportion to its
amount. A node's two sums then hold its weight and its mean. The shares keep well clear of 0 and 1,
near which the engine takes a weight for nothing.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import entr

from ..._compat.jit import inlined
from ..._kernels.arithmetic import LN2, log2

LOWEST_SHARE, SHARE_RANGE = 0.25, 0.5
NO_EVENTS = 1e-13  # a mean, in units, that is only the residue of rounding
_LEAST_RATE = 1e-3  # of the mean
_MAX_REPEATS = 10


class Amounts(NamedTuple):
    """An amount is ``origin`` plus ``unit`` times a number from 0 to 1."""

    origin: float
    unit: float
    are_rates: bool
    least: float  # answer; a rate is never 0
    loss_scale: float = 1.0  # makes the engine's loss 1 for each unit of weight at the root
    # For judging noise: how many observations a row is, and its noise as a multiple of its loss.
    repeats: float = 1.0
    dispersion: float = 1.0

    def shares(self, amounts: np.ndarray) -> np.ndarray:
        high = LOWEST_SHARE + SHARE_RANGE * np.clip((amounts - self.origin) / self.unit, 0, 1)
        return np.column_stack([1 - high, high])

    def of_units(self, units: np.ndarray) -> np.ndarray:
        return self.origin + self.unit * units

    def of_shares(self, shares: np.ndarray) -> np.ndarray:
        units = in_units(shares)
        return np.where(units > NO_EVENTS, self.of_units(units), self.least)

    def least_loss(self, shares: np.ndarray, weights: np.ndarray) -> float:
        """What the engine's loss would be with a leaf for each row."""
        losses = entr(in_units(shares)) if self.are_rates else shares.prod(axis=1)
        return self.loss_scale * float(np.sum(weights * losses))


def in_units(shares: np.ndarray) -> np.ndarray:
    return np.maximum(shares[:, 1] - LOWEST_SHARE, 0) / SHARE_RANGE


def measure_amounts(values: np.ndarray, weights: np.ndarray, are_rates: bool) -> Amounts:
    """Small whole weights are taken for repeats, and any others for exposure or precision."""
    origin = 0.0 if are_rates else float(values.min())
    unit = float(values.max() - origin) or 1.0
    units = (values - origin) / unit
    mean = float(np.average(units, weights=weights))
    variance = float(np.average((units - mean) ** 2, weights=weights))
    loss, dispersion = SHARE_RANGE**2 * variance, 1.0
    if are_rates:
        loss = float(entr(mean) - np.average(entr(units), weights=weights))
        dispersion = max(1.0, variance / mean / 2 / loss) if loss > 0 else 1.0
    are_repeats = weights.max() <= _MAX_REPEATS and not (weights % 1).any()
    return Amounts(
        origin,
        unit,
        are_rates,
        least=_LEAST_RATE * mean * unit if are_rates else origin,
        loss_scale=1 / loss if loss > 1e-15 else 1.0,
        repeats=float(weights.mean()) if are_repeats else 1.0,
        dispersion=dispersion,
    )


@inlined
def mean_of(high: float, weight: float) -> float:
    """In units, from the weight at the high anchor and the whole weight."""
    return (high / weight - LOWEST_SHARE) / SHARE_RANGE


@inlined
def poisson_loss(high: float, weight: float) -> float:
    """Half the deviance about the mean, but for a sum over the rows that no split changes."""
    mean = mean_of(high, weight)
    return -weight * mean * log2(mean) * LN2 if mean > NO_EVENTS else 0.0
