"""Deciding which branches a node's training rows take. Growing and pruning both do it this way.

Reads a test and the node's rows; writes a `Routing`.
"""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, inlined, on_demand
from ..._kernels.arithmetic import EPSILON, sort_keys
from ..._kernels.nodes import NO_BRANCH, SUM, Model, Node, branch_of, exceeds, sum_of_terms
from ..._kernels.records import Record, f8, i8
from .. import plan
from ..builds import Build
from ..data.entries import prefetch_row
from ..data.fills import find_fills
from ..data.table import Table

# Destinations other than a single branch.
EVERYWHERE, NOWHERE, _UNDECIDED = -1, -2, -3


class Branch(Record):
    known: f8  # the weight of its rows that have a value
    share: f8  # the factor on the weight of a row that goes everywhere
    n_rows: i8
    start: i8  # on the row stack
    cursor: i8
    mark: i8


class RoutingOutcome(Record):
    n_used: i8
    n_rows: i8
    has_gaps: bool
    needed_mark: i8  # if it is set beforehand, the branches without this mark stay empty


class Routing(Bundle):
    destinations: np.ndarray  # by position in the node
    branches: np.ndarray  # Branch records, of which only the used ones are not zero
    used: np.ndarray  # the branches that get rows, ascending
    targets: np.ndarray  # by class: the destination of a row that lacks the value
    fills: np.ndarray
    votes: np.ndarray  # by value or branch; 0 between uses
    sum_values: np.ndarray  # (n_rows, 1): the value of a tested sum, by row
    marks: np.ndarray  # by row: its destination
    sides: np.ndarray  # the same for two branches, in a byte, so that more rows fit in the cache
    spare_rows: np.ndarray
    spare_weights: np.ndarray
    outcome: RoutingOutcome
    build: Build


@helper
def route_rows(
    node: Node,
    table: Table,
    rows: np.ndarray,
    weights: np.ndarray,
    model: Model,
    strategy: int,
    routing: Routing,
) -> None:
    """Decide where each row goes, and so which branches are used and how many rows they get."""
    outcome, branches = routing.outcome, routing.branches
    for branch in routing.used[: outcome.n_used]:
        branches[branch].known, branches[branch].n_rows = 0.0, 0
    column = table.X[:, node.feature]
    if node.kind == SUM:
        column = routing.sum_values[:, 0]
        for row in rows:
            column[row] = sum_of_terms(model.terms, node.first_item, node.n_items, table.X[row])
    if node.kind <= SUM:
        n_missing = _route_numbers(node, column, rows, weights, routing)
    else:
        n_missing = _route_values(node, column, rows, weights, model.listed, routing)
    known = _drop_weightless(routing, len(rows))
    outcome.has_gaps = n_missing > 0

    n_everywhere = 0
    if n_missing and outcome.n_used:
        for label in range(len(routing.targets)):
            routing.targets[label] = NOWHERE if strategy == plan.SEND_NOWHERE else EVERYWHERE
        if strategy > plan.SEND_NOWHERE and strategy != plan.SEND_COPIES:
            _choose_targets(node, column, table.y, rows, weights, model, strategy, routing)
        for position in range(len(rows)):
            if routing.destinations[position] == _UNDECIDED:
                target = routing.destinations[position] = routing.targets[table.y[rows[position]]]
                n_everywhere += target == EVERYWHERE
                if target >= 0:
                    branches[target].n_rows += 1
    outcome.n_rows = 0
    for branch in routing.used[: outcome.n_used]:
        record = branches[branch]
        record.share = record.known / known if strategy == plan.SEND_SHARES else 1.0
        record.n_rows += n_everywhere
        outcome.n_rows += record.n_rows


@helper
def _route_numbers(
    node: Node,
    column: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    routing: Routing,
) -> int:
    threshold, slack = node.threshold, node.slack
    leaves_gaps, gaps_go_right = node.missing_branch == NO_BRANCH, node.missing_branch == 1
    n_missing = n_right = 0
    left = right = 0.0
    for position in range(len(rows)):
        prefetch_row(column, rows, position)
        value = column[rows[position]]
        is_missing = np.isnan(value) & leaves_gaps
        goes_right = exceeds(value, threshold, slack) | (np.isnan(value) & gaps_go_right)
        routing.destinations[position] = _UNDECIDED * is_missing + goes_right
        n_missing, n_right = n_missing + is_missing, n_right + goes_right
        left += weights[position] * (not (is_missing | goes_right))
        right += weights[position] * goes_right
    first, second = routing.branches[0], routing.branches[1]
    first.known, first.n_rows = left, len(rows) - n_missing - n_right
    second.known, second.n_rows = right, n_right
    routing.used[0], routing.used[1], routing.outcome.n_used = 0, 1, 2
    return n_missing


@helper
def _route_values(
    node: Node,
    column: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    listed: np.ndarray,
    routing: Routing,
) -> int:
    n_missing = n_used = 0
    for position in range(len(rows)):
        branch = branch_of(node, column[rows[position]], listed)
        if branch == NO_BRANCH:
            routing.destinations[position] = _UNDECIDED
            n_missing += 1
            continue
        routing.destinations[position] = branch
        record = routing.branches[branch]
        if record.n_rows == 0:
            routing.used[n_used] = branch
            n_used += 1
        record.known += weights[position]
        record.n_rows += 1
    sort_keys(routing.used[:n_used])
    routing.outcome.n_used = n_used
    return n_missing


@inlined
def _drop_weightless(routing: Routing, n_rows: int) -> float:
    """Stop using the branches that would be empty leaves; return the weight in the others."""
    n_used, n_dropped, known = 0, 0, 0.0
    needed_mark, routing.outcome.needed_mark = routing.outcome.needed_mark, 0
    for branch in routing.used[: routing.outcome.n_used]:
        record = routing.branches[branch]
        if record.known >= EPSILON and record.mark >= needed_mark:
            routing.used[n_used] = branch
            n_used, known = n_used + 1, known + record.known
        else:
            n_dropped += record.n_rows
            record.known, record.n_rows = 0.0, 0
    routing.outcome.n_used = n_used
    for position in range(n_rows if n_dropped else 0):
        branch = routing.destinations[position]
        if branch >= 0 and routing.branches[branch].n_rows == 0:
            routing.destinations[position] = NOWHERE
    return known


@on_demand
def _choose_targets(
    node: Node,
    column: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    model: Model,
    strategy: int,
    routing: Routing,
) -> None:
    targets, branches = routing.targets, routing.branches
    largest = routing.used[0]
    for branch in routing.used[: routing.outcome.n_used]:
        if branches[branch].known > branches[largest].known + EPSILON:
            largest = branch
    imputes = plan.SEND_FILLED <= strategy <= plan.SEND_CLASS_FILLED
    by_class = strategy == plan.SEND_CLASS_FILLED
    fill = np.nan
    if imputes and node.kind <= SUM:
        find_fills(column, y, rows, weights, by_class, routing.fills)
    elif imputes:
        fill = _vote(True, -1, column, y, rows, weights, routing)

    for label in range(len(targets)):
        target = largest
        if imputes:
            value = routing.fills[label].value if node.kind <= SUM else fill
            if by_class and node.kind > SUM:
                mode = _vote(True, label, column, y, rows, weights, routing)
                value = mode if mode >= 0 else fill
            target = branch_of(node, value, model.listed)
        elif strategy == plan.SEND_CLASS_LARGEST:
            target = _vote(False, label, column, y, rows, weights, routing)
        targets[label] = target if target >= 0 and branches[target].n_rows else largest


@helper
def _vote(
    by_value: bool,
    label: int,
    column: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    routing: Routing,
) -> int:
    """The heaviest value or branch in a class (in all, for -1); -1 if there is none."""
    winner, most = -1, 0.0
    for counting in (True, False):
        for position in range(len(rows)):
            row, branch = rows[position], routing.destinations[position]
            if branch < 0 or (label >= 0 and y[row] != label):
                continue
            choice = int(column[row]) if by_value else branch
            if counting:
                routing.votes[choice] += weights[position]
                continue
            weight, routing.votes[choice] = routing.votes[choice], 0.0
            if weight > most + EPSILON or (weight > most - EPSILON and choice < winner):
                winner, most = choice, weight
    return winner
