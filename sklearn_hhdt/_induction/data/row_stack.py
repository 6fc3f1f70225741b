"""Where the rows of the nodes that are being worked on are kept."""

import numpy as np

from ..._compat.bundle import Bundle


class RowStack(Bundle):
    """Each node has a range of it. Children overlap where rows go to several branches."""

    rows: np.ndarray
    weights: np.ndarray
    order: np.ndarray  # (n_numeric, capacity): the same rows, sorted by each feature
