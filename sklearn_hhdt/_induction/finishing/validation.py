"""How a grown tree of amounts, cut back by each of many penalties, does on rows that were held out.

Reads a finished tree and the rows; writes only the arrays that are named as outputs.
"""

import numpy as np

from ..._compat.jit import kernel
from ..._kernels.nodes import Model
from ..._kernels.predict import FOLLOW_HEAVIEST, next_node
from ..._kernels.records import Record, f8
from ..data.table import Table


class Trial(Record):
    loss: f8  # of a node as a leaf, in training
    held: f8  # and on the held rows
    best: f8  # the loss and penalties of its best subtree
    held_by_best: f8


@kernel
def total_by_node(table: Table, rows: np.ndarray, root: int, model: Model, out: np.ndarray) -> None:
    """Add up the weight, and weight times amount, of the rows that pass each node."""
    for row in rows:
        index = root
        while index >= 0:
            node = model.nodes[index]
            out[index, 0] += table.weights[row]
            out[index, 1] += table.weights[row] * table.amounts[row]
            index = next_node(node, table.X[row], model, FOLLOW_HEAVIEST) if node.n_children else -1


@kernel
def along_penalties(
    nodes: np.ndarray, order: np.ndarray, trials: np.ndarray, penalties: np.ndarray, out: np.ndarray
) -> None:
    """The held rows' loss under the best subtree for each penalty. It writes ``trials`` too."""
    for place in range(len(penalties)):
        for step in range(len(order) - 1, -1, -1):
            node, trial = nodes[order[step]], trials[order[step]]
            trial.best, trial.held_by_best = 0.0, 0.0
            for child in range(node.first_child, node.first_child + node.n_children):
                trial.best += trials[child].best
                trial.held_by_best += trials[child].held_by_best
            if not node.n_children or trial.loss + penalties[place] <= trial.best:
                trial.best, trial.held_by_best = trial.loss + penalties[place], trial.held
        out[place] = trials[order[0]].held_by_best
