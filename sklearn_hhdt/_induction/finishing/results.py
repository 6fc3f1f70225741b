"""What finished trees measure, and how they do on test rows.

Test rows that get one answer form a *group*: all that end at a node, or one row that is blended.

Reads a finished tree and the test rows; writes `Results`.
"""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, inlined, on_demand
from ..._kernels.decisions import decide
from ..._kernels.nodes import SUM, Model
from ..._kernels.predict import blend, descend
from ..._kernels.records import Record, as_index, f8, i8
from ..builds import CLASSES, only_in
from ..data.table import Table
from ..growing.arena import Arena
from .space import Finisher


class Line(Record):
    n_nodes: i8  # 0 until the line is done
    n_leaves: i8
    n_terms: i8
    cost: i8
    column_cost: f8
    loss: f8  # on the table that it was grown on; only for evolution and amounts
    squared_error: f8  # of the probabilities or amounts, summed over the test weight
    groups_end: i8


class GroupsUsage(Record):
    n_groups: i8
    keeps_groups: bool
    unit: f8  # in which the tree counts amounts


class Results(Bundle):
    """A line for each finish. The classes here are the test rows', which may be more."""

    lines: np.ndarray
    hits: np.ndarray  # by line and class: the test weight that is predicted as it, and rightly
    predicted: np.ndarray  # by line and class: all the test weight that is predicted as it
    class_places: np.ndarray  # of each of the tree's classes
    decision_places: np.ndarray  # of each result of `decide`
    probabilities: np.ndarray  # by group and the tree's class
    actual: np.ndarray  # by group and class: its test weight
    usage: GroupsUsage


@helper
def measure_size(
    model: Model, order: np.ndarray, features: np.ndarray, is_paid: np.ndarray, line: Line
) -> None:
    line.n_nodes, line.n_leaves, line.n_terms, line.column_cost = 1, 1, 0, 0.0
    for is_counting in (True, False):
        for index in order:
            node = model.nodes[index]
            if not node.n_children:
                continue
            line.n_nodes += node.n_branches * is_counting
            line.n_leaves += (node.n_branches - 1) * is_counting
            for term in range(node.n_items if node.kind == SUM else 1):
                at = node.first_item + term
                feature = model.terms[at].feature if node.kind == SUM else node.feature
                line.n_terms += is_counting
                line.column_cost += features[feature].cost * (is_counting and not is_paid[feature])
                is_paid[feature] = is_counting


@only_in(CLASSES)
def test_tree(
    order: np.ndarray,
    test: Table,
    arena: Arena,
    strategy: int,
    finisher: Finisher,
    results: Results,
    line: int,
) -> None:
    """The caller makes sure of room for a group for each row."""
    model, usage, costs, group_of = arena.model, results.usage, finisher.costs, finisher.group_of
    start = usage.n_groups
    for index in order:
        group_of[index] = -1
    for row in range(len(test.y)):
        index, forks = descend(test.X[row], as_index(order[0]), model, strategy)
        group = group_of[index]
        if forks or group < 0:
            group = _new_group(results, model.probabilities[index])
            if forks:
                blend(test.X[row], index, model, arena.pending, results.probabilities[group])
            else:
                group_of[index] = group
        results.actual[group, test.y[row]] += test.weights[row]
    for group in range(start, usage.n_groups):
        _tally(results.probabilities[group], results.actual[group], costs, results, line)
    usage.n_groups = results.lines[line].groups_end = usage.n_groups if usage.keeps_groups else 0


@on_demand
def test_amounts(
    root: int, test: Table, arena: Arena, strategy: int, results: Results, line: Line
) -> None:
    model, blended = arena.model, results.probabilities[0]
    for row in range(len(test.y)):
        index, forks = descend(test.X[row], root, model, strategy)
        if forks:
            blend(test.X[row], index, model, arena.pending, blended)
        answer = results.usage.unit * (blended[0] if forks else model.probabilities[index, 0])
        line.squared_error += test.weights[row] * (test.amounts[row] - answer) ** 2


@inlined
def _new_group(results: Results, probabilities: np.ndarray) -> int:
    group = results.usage.n_groups
    results.usage.n_groups += 1
    for label in range(len(probabilities)):
        results.probabilities[group, label] = probabilities[label]
    for label in range(results.actual.shape[1]):
        results.actual[group, label] = 0.0
    return group


@inlined
def _tally(
    probabilities: np.ndarray, actual: np.ndarray, costs: np.ndarray, results: Results, line: int
) -> None:
    weight = error = 0.0
    for label in range(len(actual)):
        weight += actual[label]
    for label in range(len(probabilities)):
        right = actual[results.class_places[label]]
        error += probabilities[label] * (probabilities[label] * weight - 2 * right)
    decision = results.decision_places[decide(probabilities, costs)]
    results.hits[line, decision] += actual[decision]
    results.predicted[line, decision] += weight
    results.lines[line].squared_error += error + weight
