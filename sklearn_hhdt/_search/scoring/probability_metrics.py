"""AUC, average precision, log-loss and cost, from the groups of test rows that get one answer.

Each tree's score is summed on its own and in order, so it does not depend on the trees beside it.
"""

from typing import NamedTuple

import numpy as np

from ..._induction.finishing.results import Results
from ..._model.running import decisions_of

_EPSILON = float(np.finfo(float).eps)  # scikit-learn clips probabilities to this


class Groups(NamedTuple):
    probabilities: np.ndarray  # by group and class
    actual: np.ndarray  # by group and class: test weight
    lines: np.ndarray  # by group: its tree
    places: np.ndarray  # by group: its place among those of its tree
    n_lines: int

    def by_line(self, values: np.ndarray, padding: float = 0.0) -> np.ndarray:
        table = np.full((self.n_lines, self.places.max(initial=0) + 1), padding)
        table[self.lines, self.places] = values
        return table


def read_groups(results: Results) -> Groups:
    ends = np.maximum.accumulate(results.lines["groups_end"])  # a line that failed has no groups
    sizes, actual = np.diff(ends, prepend=0), results.actual[: ends[-1]]
    probabilities = np.zeros(actual.shape)
    probabilities[:, results.class_places] = results.probabilities[: ends[-1]]
    lines = np.repeat(np.arange(len(sizes)), sizes)
    places = np.arange(ends[-1]) - (ends - sizes)[lines]
    return Groups(probabilities, actual, lines, places, len(ends))


def log_loss(groups: Groups) -> np.ndarray:
    """Summed over the test weight."""
    logs = np.log(np.clip(groups.probabilities, _EPSILON, 1 - _EPSILON))
    return -np.bincount(groups.lines, (groups.actual * logs).sum(axis=1), groups.n_lines)


def error_cost(groups: Groups, costs: np.ndarray) -> np.ndarray:
    """Summed over the test weight. Without costs, an error costs 1."""
    decisions = decisions_of(groups.probabilities, costs)
    costs = costs if costs.size else 1 - np.eye(groups.actual.shape[1])
    totals = (groups.actual * costs.T[decisions]).sum(axis=1)
    return np.bincount(groups.lines, totals, groups.n_lines)


def roc_auc(groups: Groups, label: int) -> np.ndarray:
    positives, negatives, is_last = _ranked(groups, label)
    passed = negatives.cumsum(axis=1)
    down_to_ties = _at_last_tie(passed, is_last)
    above = np.maximum.accumulate(np.where(is_last, passed, 0), axis=1)
    above = np.concatenate([np.zeros((len(above), 1)), above[:, :-1]], axis=1)
    below = passed[:, -1:] - (above + down_to_ties) / 2
    return _share(_total(positives * below), _total(positives) * passed[:, -1])


def average_precision(groups: Groups, label: int) -> np.ndarray:
    positives, negatives, is_last = _ranked(groups, label)
    found, wrong = (_at_last_tie(each.cumsum(axis=1), is_last) for each in (positives, negatives))
    return _share(_total(positives * _share(found, found + wrong)), found[:, -1])


def _ranked(groups: Groups, label: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By tree and falling probability: weight in and outside a class, and where each tie ends."""
    keys = groups.by_line(-groups.probabilities[:, label], np.inf)
    order, inside = keys.argsort(axis=1, kind="stable"), groups.actual[:, label]
    tables = keys, groups.by_line(inside), groups.by_line(groups.actual.sum(axis=1) - inside)
    keys, positives, negatives = (np.take_along_axis(table, order, axis=1) for table in tables)
    following = np.roll(np.where(order == order[:, :1], np.nan, keys), -1, 1)
    return positives, negatives, keys != following


def _at_last_tie(totals: np.ndarray, is_last: np.ndarray) -> np.ndarray:
    return np.minimum.accumulate(np.where(is_last, totals, np.inf)[:, ::-1], axis=1)[:, ::-1]


def _total(table: np.ndarray) -> np.ndarray:
    return table.cumsum(axis=1)[:, -1]


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.where(whole > 0, whole, np.inf)
