"""The merits of the named criteria, for a batch of tables. docs/components.md has the formulas.

Each function writes one merit per table to ``out``. A class whose total is 0 does not count.
"""

import math

import numpy as np

from . import design
from .arithmetic import LN2, exp_of_fraction, log2, log_factorial
from .jit import helper, vectorised
from .tables import Tables, cell_lane, cleared, fill, gini_gain, information_gain, side_lane


@helper
def named_merits(criterion: int, tables: Tables, out: np.ndarray) -> None:
    n_present = 0
    for label in range(tables.shape.n_present):
        n_present += tables.totals[label] > 0
    fill(out, 0.0)
    if n_present < 2:
        return
    if criterion == design.GINI:
        gini_gain(tables, out)
    elif criterion == design.HYPERGEOMETRIC:
        _hypergeometric(tables, out)
    elif criterion == design.CHANDRA_VARGHESE:
        _chandra_varghese(tables, n_present, out)
    elif criterion == design.DCSM:
        _dcsm(tables, n_present, out)
    elif criterion == design.CHI_SQUARED:
        _chi_squared(tables, out)
    elif criterion == design.POSTERIOR_IMPROVEMENT:
        _posterior_improvement(tables, out)
    elif criterion == design.ORTHOGONALITY:
        _orthogonality(tables, out)
    elif criterion == design.TWOING:
        _twoing(tables, out)
    else:
        _scaled_information(criterion, tables, out)


@vectorised
def _scaled_information(criterion: int, tables: Tables, out: np.ndarray) -> None:
    information_gain(tables, out)
    if criterion == design.MANTARAS or criterion == design.CAIR:
        joint_entropy = tables.lanes[0]
        for t in range(len(out)):
            out[t] /= joint_entropy[t]
        return
    factor = LN2
    if criterion == design.G_STATISTIC:
        factor = 2 * tables.shape.known * LN2
    elif criterion == design.NORMALIZED_GAIN:
        factor = 1 / log2(float(tables.shape.n_branches))
    for t in range(len(out)):
        out[t] *= factor


@vectorised
def _add_log_factorials(weights: np.ndarray, sign: float, out: np.ndarray) -> None:
    for t in range(len(out)):
        out[t] += sign * log_factorial(weights[t])


@helper
def _hypergeometric(tables: Tables, out: np.ndarray) -> None:
    shape = tables.shape
    constant = log_factorial(shape.known)
    for label in range(shape.n_present):
        constant -= log_factorial(tables.totals[label])
    fill(out, constant)
    for branch in range(shape.n_branches):
        _add_log_factorials(side_lane(tables, branch), -1.0, out)
        for label in range(shape.n_present):
            _add_log_factorials(cell_lane(tables, branch, label), 1.0, out)


@vectorised
def _count_classes(tables: Tables, branch: int, out: np.ndarray) -> None:
    fill(out, 0.0)
    for label in range(tables.shape.n_present):
        cell = cell_lane(tables, branch, label)
        for t in range(len(out)):
            out[t] += cell[t] > 0


@vectorised
def _chandra_varghese(tables: Tables, n_present: int, out: np.ndarray) -> None:
    classes = tables.lanes[0, : len(out)]
    for branch in range(tables.shape.n_branches):
        _count_classes(tables, branch, classes)
        side = side_lane(tables, branch)
        for label in range(tables.shape.n_present):
            if tables.totals[label] > 0:
                cell, inverse = cell_lane(tables, branch, label), 1 / tables.totals[label]
                for t in range(len(out)):
                    out[t] += side[t] * classes[t] * cell[t] * inverse
    unsplit = tables.shape.known * n_present * n_present
    for t in range(len(out)):
        out[t] = LN2 * log2(unsplit / out[t])


@vectorised
def _dcsm(tables: Tables, n_present: int, out: np.ndarray) -> None:
    # The factors exp(D_i) are kept relative to the largest so far, as they can overflow.
    shape = tables.shape
    classes, most = tables.lanes[0, : len(out)], cleared(tables.lanes[1], len(out))
    for branch in range(shape.n_branches):
        _count_classes(tables, branch, classes)
        side, spread = side_lane(tables, branch), cleared(tables.lanes[2], len(out))
        for label in range(shape.n_present):
            cell, per_class = cell_lane(tables, branch, label), 1 / n_present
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
        total = tables.totals[label]
        unsplit += n_present * total * exp_of_fraction(1 - (total / shape.known) ** 2)
    for t in range(len(out)):
        out[t] = LN2 * log2(unsplit / out[t]) + n_present - most[t]


@vectorised
def _chi_squared(tables: Tables, out: np.ndarray) -> None:
    known = tables.shape.known
    for branch in range(tables.shape.n_branches):
        side, deviation = side_lane(tables, branch), cleared(tables.lanes[0], len(out))
        for label in range(tables.shape.n_present):
            if tables.totals[label] > 0:
                cell, share = cell_lane(tables, branch, label), tables.totals[label] / known
                inverse = 1 / share
                for t in range(len(out)):
                    deviation[t] += (cell[t] - side[t] * share) ** 2 * inverse
        for t in range(len(out)):
            out[t] += deviation[t] / side[t]


@vectorised
def _posterior_improvement(tables: Tables, out: np.ndarray) -> None:
    # With two branches this is χ² p₁p₂ / N.
    _chi_squared(tables, out)
    left, right, scale = side_lane(tables, 0), side_lane(tables, 1), 1 / tables.shape.known**3
    for t in range(len(out)):
        out[t] *= left[t] * right[t] * scale


@vectorised
def _orthogonality(tables: Tables, out: np.ndarray) -> None:
    left_norm, right_norm = cleared(tables.lanes[0], len(out)), cleared(tables.lanes[1], len(out))
    for label in range(tables.shape.n_present):
        left, right = cell_lane(tables, 0, label), cell_lane(tables, 1, label)
        for t in range(len(out)):
            out[t] += left[t] * right[t]
            left_norm[t] += left[t] * left[t]
            right_norm[t] += right[t] * right[t]
    for t in range(len(out)):
        out[t] = 1 - out[t] / math.sqrt(left_norm[t] * right_norm[t])


@vectorised
def _twoing(tables: Tables, out: np.ndarray) -> None:
    left_side, right_side = side_lane(tables, 0), side_lane(tables, 1)
    for label in range(tables.shape.n_present):
        left, right = cell_lane(tables, 0, label), cell_lane(tables, 1, label)
        for t in range(len(out)):
            out[t] += abs(left[t] * right_side[t] - right[t] * left_side[t])
    scale = 4 * tables.shape.known**2
    for t in range(len(out)):
        out[t] = out[t] * out[t] / (scale * left_side[t] * right_side[t])
