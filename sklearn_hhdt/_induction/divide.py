"""Sending a node's training rows to its branches. Growing and pruning both do it this way."""

import numpy as np

from . import design
from .arithmetic import EPSILON, sort_keys
from .bundle import Bundle
from .data import Table
from .fills import find_fills
from .jit import helper, inlined
from .nodes import NUMERIC, Arena, branch_of, exceeds, lacks
from .prefetch import prefetch_row
from .records import Record, record_type

# Destinations other than a single branch.
EVERYWHERE, NOWHERE, _UNDECIDED = -1, -2, -3

BRANCH = record_type(
    known="f8",  # the weight of its rows that have a value
    share="f8",  # the factor on the weight of a row that goes everywhere
    n_rows="i8",
    start="i8",  # on the row stack
    cursor="i8",
)
OUTCOME = record_type(n_used="i8", n_rows="i8", has_gaps="?")


class RowStack(Bundle):
    """The rows of the pending nodes. Children overlap where rows go to several branches."""

    rows: np.ndarray
    weights: np.ndarray
    order: np.ndarray  # (n_numeric, capacity): the same rows, sorted by each feature


class Division(Bundle):
    destinations: np.ndarray  # by position in the node
    branches: np.ndarray  # BRANCH records, of which only the used ones are not zero
    used: np.ndarray  # the branches that get rows, ascending
    targets: np.ndarray  # by class: the destination of a row that lacks the value
    fills: np.ndarray
    votes: np.ndarray  # by value or branch; 0 between uses
    spare_rows: np.ndarray
    spare_weights: np.ndarray
    outcome: Record


@helper
def divide(
    node: Record,
    table: Table,
    rows: np.ndarray,
    weights: np.ndarray,
    arena: Arena,
    strategy: int,
    division: Division,
    extras: design.Extras,
) -> None:
    """Decide where each row goes, and so which branches are used and how many rows they get."""
    outcome, branches = division.outcome, division.branches
    for branch in division.used[: outcome.n_used]:
        branches[branch].known, branches[branch].n_rows = 0.0, 0
    if node.kind == NUMERIC:
        n_missing = _route_numbers(node, table.X, rows, weights, arena.usage.slack, division)
    else:
        n_missing = _route_values(node, table.X, rows, weights, arena.groups, division)
    known = _drop_weightless(division, len(rows))
    outcome.has_gaps = n_missing > 0

    n_everywhere = 0
    if n_missing and outcome.n_used:
        for label in range(len(division.targets)):
            division.targets[label] = NOWHERE if strategy == design.SEND_NOWHERE else EVERYWHERE
        if extras is not None:  # noqa: SIM102
            if strategy > design.SEND_NOWHERE and strategy != design.SEND_COPIES:
                _choose_targets(node, table, rows, weights, arena, strategy, division)
        for position in range(len(rows)):
            if division.destinations[position] == _UNDECIDED:
                target = division.destinations[position] = division.targets[table.y[rows[position]]]
                n_everywhere += target == EVERYWHERE
                if target >= 0:
                    branches[target].n_rows += 1
    outcome.n_rows = 0
    for branch in division.used[: outcome.n_used]:
        record = branches[branch]
        record.share = record.known / known if strategy == design.SEND_SHARES else 1.0
        record.n_rows += n_everywhere
        outcome.n_rows += record.n_rows


@helper
def _route_numbers(
    node: Record,
    X: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    slack: float,
    division: Division,
) -> int:
    column, threshold = X[:, node.feature], node.threshold
    n_missing = n_right = 0
    left = right = 0.0
    for position in range(len(rows)):
        prefetch_row(column, rows, position)
        value = column[rows[position]]
        is_missing, goes_right = np.isnan(value), exceeds(value, threshold, slack)
        division.destinations[position] = _UNDECIDED * is_missing + goes_right
        n_missing, n_right = n_missing + is_missing, n_right + goes_right
        left += weights[position] * (not (is_missing | goes_right))
        right += weights[position] * goes_right
    first, second = division.branches[0], division.branches[1]
    first.known, first.n_rows = left, len(rows) - n_missing - n_right
    second.known, second.n_rows = right, n_right
    division.used[0], division.used[1], division.outcome.n_used = 0, 1, 2
    return n_missing


@helper
def _route_values(
    node: Record,
    X: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    division: Division,
) -> int:
    n_missing = n_used = 0
    for position in range(len(rows)):
        value = X[rows[position], node.feature]
        if lacks(node, value):
            division.destinations[position] = _UNDECIDED
            n_missing += 1
            continue
        branch = division.destinations[position] = branch_of(node, value, groups, 0.0)
        record = division.branches[branch]
        if record.n_rows == 0:
            division.used[n_used] = branch
            n_used += 1
        record.known += weights[position]
        record.n_rows += 1
    sort_keys(division.used[:n_used])
    division.outcome.n_used = n_used
    return n_missing


@inlined
def _drop_weightless(division: Division, n_rows: int) -> float:
    """Stop using the branches that would be empty leaves; return the weight in the others."""
    n_used, n_dropped, known = 0, 0, 0.0
    for branch in division.used[: division.outcome.n_used]:
        record = division.branches[branch]
        if record.known >= EPSILON:
            division.used[n_used] = branch
            n_used, known = n_used + 1, known + record.known
        else:
            n_dropped += record.n_rows
            record.known, record.n_rows = 0.0, 0
    division.outcome.n_used = n_used
    for position in range(n_rows if n_dropped else 0):
        branch = division.destinations[position]
        if branch >= 0 and division.branches[branch].n_rows == 0:
            division.destinations[position] = NOWHERE
    return known


@helper
def _choose_targets(
    node: Record,
    table: Table,
    rows: np.ndarray,
    weights: np.ndarray,
    arena: Arena,
    strategy: int,
    division: Division,
) -> None:
    targets, branches = division.targets, division.branches
    largest = division.used[0]
    for branch in division.used[: division.outcome.n_used]:
        if branches[branch].known > branches[largest].known + EPSILON:
            largest = branch
    imputes = design.SEND_FILLED <= strategy <= design.SEND_CLASS_FILLED
    by_class = strategy == design.SEND_CLASS_FILLED
    fill = np.nan
    if imputes and node.kind == NUMERIC:
        find_fills(table, node.feature, rows, weights, by_class, division.fills)
    elif imputes:
        fill = _vote(node.feature, -1, table, rows, weights, division)

    for label in range(len(targets)):
        target = largest
        if imputes:
            value = division.fills[label].value if node.kind == NUMERIC else fill
            if by_class and node.kind != NUMERIC:
                mode = _vote(node.feature, label, table, rows, weights, division)
                value = mode if mode >= 0 else fill
            target = branch_of(node, value, arena.groups, arena.usage.slack)
        elif strategy == design.SEND_CLASS_LARGEST:
            target = _vote(-1, label, table, rows, weights, division)
        targets[label] = target if target >= 0 and branches[target].n_rows else largest


@helper
def _vote(
    feature: int,
    label: int,
    table: Table,
    rows: np.ndarray,
    weights: np.ndarray,
    division: Division,
) -> int:
    """The heaviest value of a feature (or branch, for -1) in a class (or all, for -1); else -1."""
    winner, most = -1, 0.0
    for counting in (True, False):
        for position in range(len(rows)):
            row, branch = rows[position], division.destinations[position]
            if branch < 0 or (label >= 0 and table.y[row] != label):
                continue
            choice = int(table.X[row, feature]) if feature >= 0 else branch
            if counting:
                division.votes[choice] += weights[position]
                continue
            weight, division.votes[choice] = division.votes[choice], 0.0
            if weight > most + EPSILON or (weight > most - EPSILON and choice < winner):
                winner, most = choice, weight
    return winner


@helper
def deal_rows(stack: RowStack, start: int, n_rows: int, division: Division) -> None:
    """Write each used branch's rows from its ``start`` on. They may overwrite the node's own."""
    branches, used = division.branches, division.used[: division.outcome.n_used]
    rows, weights = stack.rows[start:], stack.weights[start:]
    for position in range(n_rows):
        division.spare_rows[position] = rows[position]
        division.spare_weights[position] = weights[position]
    for branch in used:
        branches[branch].cursor = branches[branch].start
    for position in range(n_rows):
        destination = division.destinations[position]
        row, weight = division.spare_rows[position], division.spare_weights[position]
        if destination >= 0:
            _append(stack, branches[np.uint32(destination)], row, weight)
        elif destination == EVERYWHERE:
            for branch in used:
                record = branches[branch]
                _append(stack, record, row, max(weight * record.share, 1e-300))


@inlined
def _append(stack: RowStack, branch: Record, row: int, weight: float) -> None:
    cursor = np.uint64(branch.cursor)
    stack.rows[cursor], stack.weights[cursor] = row, weight
    branch.cursor += 1
