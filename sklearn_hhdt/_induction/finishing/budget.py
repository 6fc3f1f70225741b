"""The subtree of least loss within a budget of leaves: a knapsack on a tree.

A *table* gives the least loss for at most 0, 1, 2, ... spare leaves, which are those beyond one for
each subtree that it covers. Each node has a table for its subtree, and one for its subtree together
with its elder siblings'.

Reads the ledger's ``as_leaf``; writes a `Knapsack`, and makes leaves.
"""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, inlined, view
from ..._kernels.nodes import Node
from ..._kernels.records import Record, i8
from ..plan import FinishRecord


class Tables(Record):
    own: i8  # where the node's table starts
    n_own: i8
    joint: i8  # and where the one with its elder siblings does
    n_joint: i8
    spare: i8  # the spare leaves that it is granted


class Knapsack(Bundle):
    tables: np.ndarray  # by node
    losses: np.ndarray  # the tables themselves, one after another


@view
def _own(knapsack: Knapsack, index: int) -> np.ndarray:
    entry = knapsack.tables[index]
    return knapsack.losses[entry.own : entry.own + entry.n_own]


@view
def _joint(knapsack: Knapsack, index: int) -> np.ndarray:
    entry = knapsack.tables[index]
    return knapsack.losses[entry.joint : entry.joint + entry.n_joint]


@helper
def keep_within_budget(
    nodes: np.ndarray,
    order: np.ndarray,
    ledger: np.ndarray,
    finish: FinishRecord,
    tolerance: float,
    margin: float,
    knapsack: Knapsack,
) -> bool:
    """Return False if the knapsack is too small. Of equally good subtrees, the smallest is kept."""
    end = 0
    for place in range(len(order) - 1, -1, -1):
        index = order[place]
        as_leaf = ledger[index].as_leaf
        end = _tabulate(nodes[index], index, as_leaf, finish.max_leaves, end, knapsack)
        if end < 0:
            return False
    losses, best = _own(knapsack, order[0]), 0
    for spare in range(len(losses)):
        if losses[spare] * margin + finish.leaf_penalty * (spare - best) < losses[best] - tolerance:
            best = spare
    for index in order:
        knapsack.tables[index].spare = 0
    knapsack.tables[order[0]].spare = best
    for index in order:
        _grant(nodes[index], index, tolerance, margin, knapsack)
    return True


@helper
def _tabulate(
    node: Node, index: int, as_leaf: float, max_leaves: int, end: int, knapsack: Knapsack
) -> int:
    """Append a node's tables, given its children's own; return the new end, or -1 without room."""
    tables, n_own, first = knapsack.tables, 1, node.first_child
    taken, last = node.n_branches - 1, first + node.n_children - 1
    if node.n_children and taken < max_leaves:
        tables[first].joint, tables[first].n_joint = tables[first].own, tables[first].n_own
        for child in range(first + 1, last + 1):
            elder, own = _joint(knapsack, child - 1), _own(knapsack, child)
            length = min(len(elder) + len(own) - 1, max_leaves - taken)
            if end + length > len(knapsack.losses):
                return -1
            tables[child].joint, tables[child].n_joint = end, length
            for spare in range(length):
                knapsack.losses[end + spare] = _best_share(elder, own, spare)[0]
            end += length
        n_own = min(taken + tables[last].n_joint, max_leaves)
    if end + n_own > len(knapsack.losses):
        return -1
    tables[index].own, tables[index].n_own = end, n_own
    for spare in range(n_own):
        as_tree = _joint(knapsack, last)[spare - taken] if spare >= max(taken, 1) else np.inf
        knapsack.losses[end + spare] = min(as_leaf, as_tree)
    return end + n_own


@inlined
def _best_share(elder: np.ndarray, own: np.ndarray, spare: int) -> tuple[float, int]:
    """The least loss of two tables that share some spare leaves, and the second one's share."""
    least, share = np.inf, 0
    for mine in range(max(0, spare - len(elder) + 1), min(spare, len(own) - 1) + 1):
        if elder[spare - mine] + own[mine] < least:
            least, share = elder[spare - mine] + own[mine], mine
    return least, share


@helper
def _grant(node: Node, index: int, tolerance: float, margin: float, knapsack: Knapsack) -> None:
    """Make the node a leaf, or pass its spare leaves on to its children."""
    losses, spare = _own(knapsack, index), knapsack.tables[index].spare
    if losses[spare] * margin >= losses[0] - tolerance:
        node.n_children = 0
        return
    spare -= node.n_branches - 1
    for child in range(node.first_child + node.n_children - 1, node.first_child, -1):
        share = _best_share(_joint(knapsack, child - 1), _own(knapsack, child), spare)[1]
        knapsack.tables[child].spare = share
        spare -= share
    knapsack.tables[node.first_child].spare = spare
