"""How C4.5 chooses among the features' best cuts.

Reads the candidates, and lowers their merits by the cost of naming a cut; writes the search's best.
"""

import numpy as np

from ..._compat.jit import helper, inlined
from ..._kernels.arithmetic import EPSILON, log2, xlog2x
from ..plan import GAIN_RATIO, SCORE_SCALED, Rules
from .cut_queue import Candidate, SearchState

_MANY_VALUES_PER_ROW = 0.3
_AVERAGE_SLACK = 1e-3


@helper
def choose_c45(
    candidates: np.ndarray, first: int, rules: Rules, state: SearchState, root_weight: float
) -> None:
    """Of equals, the earliest wins, counting round from the candidate ``first``."""
    weight = state.weight
    many = _MANY_VALUES_PER_ROW * root_weight - EPSILON
    all_many = True
    for candidate in candidates:
        all_many &= candidate.n_values >= 0 and candidate.n_values > many
    total, count = 0.0, 0
    for candidate in candidates:
        n_values = candidate.n_values
        if candidate.n_cuts > 1 and n_values < 0:
            # Naming one of the admissible cuts has a cost in bits.
            cost = log2(float(candidate.n_cuts)) / _basis(candidate, rules, weight)
            candidate.n_cuts *= candidate.merit - cost > EPSILON
            # Beside sums it only bars a cut. A sum has no ties and so the most cuts, and would
            # lose to any single feature that did as well by luck.
            candidate.merit -= 0.0 if len(candidates) > first else cost
        if candidate.n_cuts and (all_many or n_values < 0 or n_values <= many):
            total, count = total + candidate.merit, count + 1

    by_ratio = rules.criterion == GAIN_RATIO
    if by_ratio and not count:
        return
    least = total / count - _AVERAGE_SLACK if by_ratio else -np.inf
    state.merit = 0.0
    for step in range(first, first + len(candidates)):
        index = step if step < len(candidates) else step - len(candidates)
        candidate = candidates[index]
        if candidate.n_cuts and candidate.merit >= least:
            merit = candidate.merit
            if by_ratio:
                merit = _gain_ratio(candidate, _basis(candidate, rules, weight))
            if merit > state.merit + EPSILON:
                state.best, state.merit = index, merit


@inlined
def _basis(candidate: Candidate, rules: Rules, weight: float) -> float:
    return weight if rules.missing_split == SCORE_SCALED else candidate.known


@inlined
def _gain_ratio(candidate: Candidate, basis: float) -> float:
    sides = candidate.side_sum
    if np.isnan(sides):
        sides = xlog2x(candidate.left) + xlog2x(candidate.known - candidate.left)
    bits = xlog2x(basis) - sides - xlog2x(basis - candidate.known)
    return candidate.merit * basis / bits if abs(bits) >= EPSILON else 0.0
