"""The merits of the named criteria, for a batch of tables. docs/components.md has the formulas.

Each function writes one merit per table to ``out``. A class whose total is 0 does not count.

Reads a batch's cells; writes its working lanes, and ``out``.
"""

import math

import numpy as np

from ..._compat.jit import helper, on_demand, vectorised
from ..._kernels.arithmetic import LN2, exp_of_fraction, log2, log_factorial
from .. import plan
from ..data.anchors import mean_of, potential
from .batch import Batch, cell_lane, cleared, fill, gini_gain, information_gain, side_lane

_OF_INFORMATION = (
    plan.MUTUAL_INFORMATION, plan.G_STATISTIC, plan.MANTARAS, plan.NORMALIZED_GAIN, plan.CAIR
)  # fmt: skip


@helper
def named_merits(criterion: int, batch: Batch, out: np.ndarray) -> bool:
    """Return whether the criterion is a known one."""
    n_present = 0
    for label in range(batch.shape.n_present):
        n_present += batch.totals[label] > 0
    fill(out, 0.0)
    if n_present < 2:
        return True
    if criterion == plan.GINI:
        gini_gain(batch, out)
    elif criterion in _OF_INFORMATION:
        _scaled_information(criterion, batch, out)
    else:
        return _rarer_merits(criterion, batch, n_present, out)
    return True


@on_demand
def _rarer_merits(criterion: int, batch: Batch, n_present: int, out: np.ndarray) -> bool:
    if criterion == plan.HYPERGEOMETRIC:
        _hypergeometric(batch, out)
    elif criterion == plan.CHANDRA_VARGHESE:
        _chandra_varghese(batch, n_present, out)
    elif criterion == plan.DCSM:
        _dcsm(batch, n_present, out)
    elif criterion == plan.CHI_SQUARED:
        _chi_squared(batch, out)
    elif criterion == plan.POSTERIOR_IMPROVEMENT:
        _posterior_improvement(batch, out)
    elif criterion == plan.ORTHOGONALITY:
        _orthogonality(batch, out)
    elif criterion == plan.TWOING:
        _twoing(batch, out)
    else:
        return False
    return True


@helper
def amount_merits(power: float, batch: Batch, out: np.ndarray) -> None:
    """The fall in a loss of amounts, for each unit of weight."""
    known, high = batch.shape.known, batch.totals[1]
    fill(out, potential(mean_of(high, known), power) if power else 0.0)
    for branch in range(batch.shape.n_branches):
        cells, sides = cell_lane(batch, branch, 1), side_lane(batch, branch)
        for t in range(len(out)):
            if power:
                out[t] -= sides[t] / known * potential(mean_of(cells[t], sides[t]), power)
            else:
                out[t] += sides[t] / known * (cells[t] / sides[t] - high / known) ** 2


@vectorised
def _scaled_information(criterion: int, batch: Batch, out: np.ndarray) -> None:
    information_gain(batch, out)
    if criterion == plan.MANTARAS or criterion == plan.CAIR:
        joint_entropy = batch.lanes[0]
        for t in range(len(out)):
            out[t] /= joint_entropy[t]
        return
    factor = LN2
    if criterion == plan.G_STATISTIC:
        factor = 2 * batch.shape.known * LN2
    elif criterion == plan.NORMALIZED_GAIN:
        factor = 1 / log2(float(batch.shape.n_branches))
    for t in range(len(out)):
        out[t] *= factor


@vectorised
def _add_log_factorials(weights: np.ndarray, sign: float, out: np.ndarray) -> None:
    for t in range(len(out)):
        out[t] += sign * log_factorial(weights[t])


@helper
def _hypergeometric(batch: Batch, out: np.ndarray) -> None:
    shape = batch.shape
    constant = log_factorial(shape.known)
    for label in range(shape.n_present):
        constant -= log_factorial(batch.totals[label])
    fill(out, constant)
    for branch in range(shape.n_branches):
        _add_log_factorials(side_lane(batch, branch), -1.0, out)
        for label in range(shape.n_present):
            _add_log_factorials(cell_lane(batch, branch, label), 1.0, out)


@vectorised
def _count_classes(batch: Batch, branch: int, out: np.ndarray) -> None:
    fill(out, 0.0)
    for label in range(batch.shape.n_present):
        cell = cell_lane(batch, branch, label)
        for t in range(len(out)):
            out[t] += cell[t] > 0


@vectorised
def _chandra_varghese(batch: Batch, n_present: int, out: np.ndarray) -> None:
    classes = batch.lanes[0, : len(out)]
    for branch in range(batch.shape.n_branches):
        _count_classes(batch, branch, classes)
        side = side_lane(batch, branch)
        for label in range(batch.shape.n_present):
            if batch.totals[label] > 0:
                cell, inverse = cell_lane(batch, branch, label), 1 / batch.totals[label]
                for t in range(len(out)):
                    out[t] += side[t] * classes[t] * cell[t] * inverse
    unsplit = batch.shape.known * n_present * n_present
    for t in range(len(out)):
        out[t] = LN2 * log2(unsplit / out[t])


@vectorised
def _dcsm(batch: Batch, n_present: int, out: np.ndarray) -> None:
    # The factors exp(D_i) are kept relative to the largest so far, as they can overflow.
    shape = batch.shape
    classes, most = batch.lanes[0, : len(out)], cleared(batch.lanes[1], len(out))
    for branch in range(shape.n_branches):
        _count_classes(batch, branch, classes)
        side, spread = side_lane(batch, branch), cleared(batch.lanes[2], len(out))
        for label in range(shape.n_present):
            cell, per_class = cell_lane(batch, branch, label), 1 / n_present
            for t in range(len(out)):
                share = cell[t] / side[t]
                spread[t] += cell[t] * exp_of_fraction(classes[t] * per_class * (1 - share * share))
        for t in range(len(out)):
            term, lead = classes[t] * spread[t], classes[t] - most[t]
            damping = math.exp(-abs(lead)) if branch and lead else 1.0
            out[t] = out[t] * damping + term if lead > 0 else out[t] + term * damping
            most[t] = max(most[t], classes[t])
    unsplit = 0.0
    for label in range(shape.n_present):
        total = batch.totals[label]
        unsplit += n_present * total * exp_of_fraction(1 - (total / shape.known) ** 2)
    for t in range(len(out)):
        out[t] = LN2 * log2(unsplit / out[t]) + n_present - most[t]


@vectorised
def _chi_squared(batch: Batch, out: np.ndarray) -> None:
    known = batch.shape.known
    for branch in range(batch.shape.n_branches):
        side, deviation = side_lane(batch, branch), cleared(batch.lanes[0], len(out))
        for label in range(batch.shape.n_present):
            if batch.totals[label] > 0:
                cell, share = cell_lane(batch, branch, label), batch.totals[label] / known
                inverse = 1 / share
                for t in range(len(out)):
                    deviation[t] += (cell[t] - side[t] * share) ** 2 * inverse
        for t in range(len(out)):
            out[t] += deviation[t] / side[t]


@vectorised
def _posterior_improvement(batch: Batch, out: np.ndarray) -> None:
    # With two branches this is χ² p₁p₂ / N.
    _chi_squared(batch, out)
    left, right, scale = side_lane(batch, 0), side_lane(batch, 1), 1 / batch.shape.known**3
    for t in range(len(out)):
        out[t] *= left[t] * right[t] * scale


@vectorised
def _orthogonality(batch: Batch, out: np.ndarray) -> None:
    left_norm, right_norm = cleared(batch.lanes[0], len(out)), cleared(batch.lanes[1], len(out))
    for label in range(batch.shape.n_present):
        left, right = cell_lane(batch, 0, label), cell_lane(batch, 1, label)
        for t in range(len(out)):
            out[t] += left[t] * right[t]
            left_norm[t] += left[t] * left[t]
            right_norm[t] += right[t] * right[t]
    for t in range(len(out)):
        out[t] = 1 - out[t] / math.sqrt(left_norm[t] * right_norm[t])


@vectorised
def _twoing(batch: Batch, out: np.ndarray) -> None:
    left_side, right_side = side_lane(batch, 0), side_lane(batch, 1)
    for label in range(batch.shape.n_present):
        left, right = cell_lane(batch, 0, label), cell_lane(batch, 1, label)
        for t in range(len(out)):
            out[t] += abs(left[t] * right_side[t] - right[t] * left_side[t])
    scale = 4 * batch.shape.known**2
    for t in range(len(out)):
        out[t] = out[t] * out[t] / (scale * left_side[t] * right_side[t])
