"""How C4.5 chooses among the features' best cuts."""

import numpy as np

from .arithmetic import EPSILON, log2, xlog2x
from .design import GAIN_RATIO, SCORE_SCALED
from .jit import helper, inlined
from .records import Record

NO_FEATURE = -1
_MANY_VALUES_PER_ROW = 0.3
_AVERAGE_SLACK = 1e-3


@helper
def choose_c45(
    candidates: np.ndarray, features: np.ndarray, rules: Record, weight: float, root_weight: float
) -> int:
    many = _MANY_VALUES_PER_ROW * root_weight - EPSILON
    all_many = True
    for feature in features:
        all_many &= feature.n_values >= 0 and feature.n_values > many
    total, count = 0.0, 0
    for index in range(len(candidates)):
        candidate, n_values = candidates[index], features[index].n_values
        if candidate.n_cuts > 1 and n_values < 0:
            # Naming one of the admissible cuts has a cost in bits.
            candidate.merit -= log2(float(candidate.n_cuts)) / _basis(candidate, rules, weight)
            candidate.n_cuts *= candidate.merit > EPSILON
        if candidate.n_cuts and (all_many or n_values < 0 or n_values <= many):
            total, count = total + candidate.merit, count + 1

    by_ratio = rules.criterion == GAIN_RATIO
    if by_ratio and not count:
        return NO_FEATURE
    least = total / count - _AVERAGE_SLACK if by_ratio else -np.inf
    winner, best = NO_FEATURE, 0.0
    for index in range(len(candidates)):
        candidate = candidates[index]
        if candidate.n_cuts and candidate.merit >= least:
            merit = candidate.merit
            if by_ratio:
                merit = _gain_ratio(candidate, _basis(candidate, rules, weight))
            if merit > best + EPSILON:
                winner, best = index, merit
    return winner


@inlined
def _basis(candidate: Record, rules: Record, weight: float) -> float:
    return weight if rules.missing_split == SCORE_SCALED else candidate.known


@inlined
def _gain_ratio(candidate: Record, basis: float) -> float:
    sides = candidate.side_sum
    if np.isnan(sides):
        sides = xlog2x(candidate.left) + xlog2x(candidate.known - candidate.left)
    bits = xlog2x(basis) - sides - xlog2x(basis - candidate.known)
    return candidate.merit * basis / bits if abs(bits) >= EPSILON else 0.0
