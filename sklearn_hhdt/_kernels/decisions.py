"""From class probabilities to a class. Prediction, exports and searches all decide here.

Reads probabilities and costs; writes only ``out``, and the argument of `level_ties`.
"""

import numpy as np

from .._compat.jit import helper, inlined, kernel
from .arithmetic import TIE, first_heaviest


@helper
def decide(probabilities: np.ndarray, costs: np.ndarray) -> int:
    """The column of least expected cost, or without costs the likeliest; the first of equals."""
    if not len(costs):
        return first_heaviest(probabilities)
    best, least = 0, np.inf
    for decision in range(costs.shape[1]):
        cost = expected_cost(probabilities, costs, decision)
        if cost * (1 + TIE) < least:
            best, least = decision, cost
    return best


@inlined
def expected_cost(weights: np.ndarray, costs: np.ndarray, decision: int) -> float:
    total = 0.0
    for label in range(len(weights)):
        total += weights[label] * costs[label, decision]
    return total


@helper
def level_ties(probabilities: np.ndarray) -> None:
    """Make the classes that tie for the lead exactly equal, so that an argmax picks the first."""
    lead = 0.0
    for label in range(len(probabilities)):
        lead = max(lead, probabilities[label])
    for label in range(len(probabilities)):
        if probabilities[label] * (1 + TIE) >= lead:
            probabilities[label] = lead


@kernel
def decide_rows(probabilities: np.ndarray, costs: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        out[row] = decide(probabilities[row], costs)
