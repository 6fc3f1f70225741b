"""Amounts as statistics that add up, so that the scans for classes serve numbers too.

A row gives a share of its weight to a high anchor and the rest to a low one, in proportion to its
amount. Two sums then hold a weight and a mean. The shares keep well clear of 0 and 1, near which
the scans take a weight for nothing. They only choose among cuts: whatever is kept or compared later
comes from the amounts themselves.
"""

import math
from typing import Any

import numpy as np

from ..._compat.jit import also_in_python, helper, inlined
from ..._kernels.arithmetic import LN2, log2
from .table import Table, make_table

_LOWEST_SHARE, _SHARE_RANGE = 0.25, 0.5
_NO_EVENTS = 1e-12  # a mean, as a share of the span, that is only the residue of rounding
_TINY = 1e-300


def table_of_amounts(X: np.ndarray, amounts: np.ndarray, weights: Any, power: float) -> Table:
    origin = origin_of(amounts.min(), power)
    high = share_of(amounts, origin, amounts.max() - origin)
    return make_table(X, np.zeros(len(X)), weights, np.column_stack([1 - high, high]), amounts)


@also_in_python
def origin_of(lowest: float, power: float) -> float:
    """Only the squared error does not depend on where 0 is."""
    return 0.0 if power else lowest


@also_in_python
def share_of(amount: Any, origin: float, span: float) -> Any:
    return _LOWEST_SHARE + _SHARE_RANGE * (amount - origin) / max(span, _TINY)


@inlined
def mean_of(high: float, weight: float) -> float:
    """As a share of the span, from the weight at the high anchor and the whole weight."""
    mean = (high / weight - _LOWEST_SHARE) / _SHARE_RANGE
    return mean if mean > _NO_EVENTS else 0.0


@inlined
def potential(mean: float, power: float) -> float:
    """Rows lose, as half their deviance, this function of their mean less its mean over them."""
    mean = max(mean, _TINY)
    if 1 < power < 2:
        return math.exp((2 - power) * LN2 * log2(mean)) / ((power - 1) * (2 - power))
    return log2(mean) * LN2 * (1.0 if power == 2 else -mean)


@inlined
def as_merit(loss: float, span: float, power: float) -> float:
    """A loss for each unit of weight, on the scale of a node's scans."""
    span = max(span, _TINY)
    return loss / span ** (2 - power) if power else 2 * _SHARE_RANGE**2 * loss / span / span


@inlined
def excess(mean: float, answer: float, power: float) -> float:
    """What rows of some mean lose, for each unit of weight, by being given another answer."""
    if not power:
        return (mean - answer) ** 2 / 2
    answer = max(answer, _TINY)
    slope = -LN2 * log2(answer) - 1 if power == 1 else math.pow(answer, 1 - power) / (power - 1)
    return potential(answer, power) + slope * (mean - answer) - potential(mean, power)


@helper
def clipping(high: float, weight: float, lowest: float, highest: float, power: float) -> float:
    """The merit that some rows lose if their share at the high anchor is held within a range."""
    share = min(max(high / weight, lowest), highest)
    if share == high / weight:
        return 0.0
    return weight * as_merit(
        excess(mean_of(high, weight), (share - _LOWEST_SHARE) / _SHARE_RANGE, power), 1.0, power
    )
