"""Tests that the grower is given, rather than has to search for.

Reads a `Given` and the node's rows; writes the node's test, and ``sums`` as working space.
"""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, inlined, on_demand
from ..._kernels.nodes import FREE, NO_BRANCH, NUMERIC, SUM, Model, Node, branch_of, tested_value
from ..._model.tests import Test, build_tree, roles_of
from ..._model.tree import kernel_model
from ..data.columns import Columns
from ..data.table import Table, add_row
from ..plan import ROUNDED, Rules
from ..scoring.batch import cleared
from ..splitting.thresholds import decimal_midpoint, round_midpoint

NOT_GIVEN = -1


class Given(Bundle):
    """Tests as the grower reads them."""

    model: Model
    roles: np.ndarray  # by node


def as_given(root: Test | int, slack: float = 0.0) -> Given:
    return Given(kernel_model(build_tree(root, slack)), np.array(roles_of(root), np.int8))


@inlined
def role_of(given: Given, place: int) -> int:
    return FREE if place == NOT_GIVEN else int(given.roles[place])


@inlined
def given_child(given: Given, place: int, branch: int) -> int:
    if place == NOT_GIVEN or branch >= given.model.nodes[place].n_children:
        return NOT_GIVEN
    return given.model.nodes[place].first_child + branch


@helper
def centre_test(
    node: Node, model: Model, table: Table, rows: np.ndarray, columns: Columns, rules: Rules
) -> None:
    """Leave of a loose test only what its rows show: which of them go where."""
    below, above, has_gaps = -np.inf, np.inf, False
    for row in rows:
        value = tested_value(node, table.X[row], model)
        has_gaps |= np.isnan(value)
        below = max(below, value if value <= node.threshold else -np.inf)
        above = min(above, value if value > node.threshold else np.inf)
    if not has_gaps:
        node.missing_branch = NO_BRANCH
    if node.kind <= SUM and below > -np.inf and above < np.inf:
        is_number = node.kind == NUMERIC and columns.features[node.feature].is_number
        rounds = node.kind == SUM or (is_number and rules.thresholds == ROUNDED)
        node.threshold = round_midpoint(below, above) if rounds else decimal_midpoint(below, above)


@on_demand
def learn_gap_branch(
    node: Node, model: Model, table: Table, rows: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> None:
    """Of two branches, the one whose statistics the rows without a value disturb least."""
    n_stats = sums.shape[1] - 1
    for side in range(3):
        cleared(sums[side], n_stats + 1)
    for position in range(len(rows)):
        branch = branch_of(node, tested_value(node, table.X[rows[position]], model), model.listed)
        side = sums[2 if branch == NO_BRANCH else branch]
        add_row(side[:n_stats], table, rows[position], weights[position])
        side[n_stats] += weights[position]
    gaps, least = sums[2], np.inf
    for branch in range(2 if gaps[n_stats] else 0):
        side, rise = sums[branch], 0.0
        for stat in range(n_stats):
            rise += (side[stat] / side[n_stats] - gaps[stat] / gaps[n_stats]) ** 2
        rise *= side[n_stats] / (side[n_stats] + gaps[n_stats])
        if rise < least:
            node.missing_branch, least = branch, rise
