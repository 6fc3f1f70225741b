"""Following the real rows through growth, for ``min_samples_leaf``.

A real row counts in one node of each level, its *home*: as in ``decision_path``, the heaviest child
where it lacks the tested value.

Reads a node's test and rows; writes the homes, and the marks of a `Routing`.
"""

import numpy as np

from ..._compat.jit import helper
from ..._kernels.nodes import (
    MULTIWAY,
    NO_BRANCH,
    Model,
    Node,
    branch_of,
    child_at,
    heaviest_child,
    tested_value,
)
from ..data.table import Table
from ..splitting.cut_queue import SearchState
from .routing import Routing


@helper
def mark_fed_branches(
    node: Node,
    table: Table,
    rows: np.ndarray,
    home: np.ndarray,
    state: SearchState,
    routing: Routing,
) -> None:
    """Have the next routing leave empty each multiway branch that no real row takes."""
    if node.kind != MULTIWAY or not state.min_rows:
        return
    routing.outcome.needed_mark = state.visit
    for row in rows:
        value = table.X[row, node.feature]
        branch = np.int64(node.missing_branch) if np.isnan(value) else int(value)
        if branch != NO_BRANCH and home[row] == state.node:
            routing.branches[branch].mark = state.visit


@helper
def move_homes(index: int, table: Table, rows: np.ndarray, model: Model, home: np.ndarray) -> None:
    """From a node to its new children."""
    node = model.nodes[index]
    heaviest = heaviest_child(model.nodes, node)
    for row in rows:
        if home[row] == index:
            branch = branch_of(node, tested_value(node, table.X[row], model), model.listed)
            home[row] = heaviest if branch == NO_BRANCH else child_at(model.nodes, node, branch)
