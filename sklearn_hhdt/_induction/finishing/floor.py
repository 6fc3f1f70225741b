"""The last word on ``min_samples_leaf``.

Growth keeps it for the rows that it holds. Raising, a holdout and dropped rows can still bring a
few rows to a new or an empty leaf, so the finished tree is counted.

Reads the table; writes ``n_rows``, and makes leaves.
"""

import numpy as np

from ..._compat.jit import helper
from ..._kernels.nodes import NO_BRANCH, Model, branch_of, child_at, heaviest_child, tested_value
from ..data.table import Table
from ..plan import Rules
from ..splitting.heads import ONE_EVENT


@helper
def enforce_floor(
    order: np.ndarray, table: Table, model: Model, rules: Rules, n_rows: np.ndarray
) -> None:
    """Make a leaf of each node that sends too few real rows down a branch."""
    nodes, floor = model.nodes, rules.min_rows % ONE_EVENT
    for index in order:
        n_rows[index] = 0
    for row in range(rules.n_real):
        index = np.int64(order[0])
        while index >= 0:
            node = nodes[index]
            n_rows[index] += 1
            if not node.n_children:
                break
            branch = branch_of(node, tested_value(node, table.X[row], model), model.listed)
            is_gap = branch == NO_BRANCH
            index = heaviest_child(nodes, node) if is_gap else child_at(nodes, node, branch)
    for index in order:
        node, in_children, fewest = nodes[index], 0, floor
        for child in range(node.first_child, node.first_child + node.n_children):
            in_children, fewest = in_children + n_rows[child], min(fewest, n_rows[child])
        # Any rows that no child has are in empty leaves.
        if fewest < floor or (in_children < n_rows[index] and floor > 1):
            node.n_children = 0
