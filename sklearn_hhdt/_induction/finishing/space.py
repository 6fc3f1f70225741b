"""The working space of finishing. Each pass has records of its own, by node."""

import numpy as np

from ..._compat.bundle import Bundle
from ..builds import Build
from ..plan import Rules
from .budget import Knapsack
from .error_based import Raiser


class Finisher(Bundle):
    order: np.ndarray  # the nodes of the finished tree, breadth first
    ledger: np.ndarray
    holdout_errors: np.ndarray
    ranges: np.ndarray
    group_of: np.ndarray  # the group of the test rows that end at each node
    is_paid: np.ndarray  # by feature; False between uses
    raiser: Raiser
    knapsack: Knapsack
    features: np.ndarray
    costs: np.ndarray
    rules: Rules
    build: Build
