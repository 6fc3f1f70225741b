"""Proposing sums: forward selection by ridge regression of one class against the rest.

The terms' Gram matrix is factorised a row at a time, so that each further term costs one pass over
the node's values.

Reads a `Basis` and the node's rows; writes a `Selection`, and the terms of `Sums`.
"""

import math

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import helper, inlined, kernel, vectorised
from ..._kernels.short_numbers import with_digits
from ..data.basis import Basis
from ..data.table import Table
from ..scoring.batch import cleared
from .sums import Sums

_MIN_CLASS_WEIGHT = 2.0
_MIN_VARIANCE = 1e-10  # of a basis feature, whose variance in the whole table is 1
_SAME_FEATURE = 0.999  # a correlation
_TELLING_SHARE_OF_LUCK = 0.75
_LEAST_PRICE = 1e-3
_CLEAR_ERROR = 0.25  # below it, two classes lie some 3.5 standard deviations apart
_ROWS_FOR_A_THIRD_DIGIT = 500


class Selection(Bundle):
    by_row: np.ndarray  # by position in the node: a centred vector, times the row's weight
    scales: np.ndarray  # by feature: 1 / its standard deviation in the node; 0 if it is constant
    means: np.ndarray
    unexplained: np.ndarray  # by feature: its correlation with what the terms leave of the class
    novelty: np.ndarray  # by feature: its variance, with the ridge, that the terms leave
    factors: np.ndarray  # (max_terms, n_features): the rows of the Cholesky factor
    chosen: np.ndarray  # by term: its feature
    steps: np.ndarray  # by term: what it explains, in the orthogonal basis
    slopes: np.ndarray  # by term: its standardised coefficient
    class_weights: np.ndarray
    is_telling: np.ndarray  # by feature: on its own, it follows the class more than luck would


def new_selection(basis: Basis, n_rows: int, n_classes: int, max_terms: int) -> Selection:
    scales, means, unexplained, novelty = np.empty((4, len(basis.features)))
    steps, slopes = np.empty((2, max_terms))
    return Selection(
        *(np.empty(n_rows), scales, means, unexplained, novelty),
        *(np.empty((max_terms, len(scales))), np.empty(max_terms, np.int64), steps, slopes),
        np.empty(n_classes),
        np.empty(len(scales), bool),
    )


@kernel
def propose_sums(
    table: Table,
    rows: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    basis: Basis,
    selection: Selection,
    sums: Sums,
) -> None:
    """One sum for each of the node's heaviest classes, where two or more terms pay."""
    total, n_present = 0.0, 0
    for label in range(len(counts)):
        selection.class_weights[label] = counts[label]
        total, n_present = total + counts[label], n_present + (counts[label] > 0)
    _measure_features(basis.values, rows, weights, total, selection)
    n_rows = min(total, len(rows))
    sums.status.n_sums = sums.bounds[0] = 0
    for _ in range(1 if n_present == 2 else min(n_present, sums.values.shape[1])):
        label = _take_heaviest(selection.class_weights)
        if min(counts[label], total - counts[label]) < _MIN_CLASS_WEIGHT:
            break
        mean = counts[label] / total
        _correlate_class(table, label, mean, rows, weights, total, basis, selection)
        n_terms = _select(basis.values, rows, weights, total, n_rows, selection)
        if n_terms > 1:
            _write_sum(n_terms, 2 + (n_rows >= _ROWS_FOR_A_THIRD_DIGIT), basis, selection, sums)


@inlined
def _take_heaviest(weights: np.ndarray) -> int:
    best = 0
    for label in range(len(weights)):
        best = label if weights[label] > weights[best] else best
    weights[best] = -1.0
    return best


@vectorised
def _measure_features(
    values: np.ndarray, rows: np.ndarray, weights: np.ndarray, total: float, selection: Selection
) -> None:
    means = cleared(selection.means, values.shape[1])
    squares = cleared(selection.scales, values.shape[1])
    for position in range(len(rows)):
        row, share = values[rows[position]], weights[position] / total
        for feature in range(len(row)):
            means[feature] += share * row[feature]
            squares[feature] += share * row[feature] * row[feature]
    for feature in range(len(means)):
        variance = squares[feature] - means[feature] * means[feature]
        selection.scales[feature] = 1 / math.sqrt(variance) if variance > _MIN_VARIANCE else 0.0


@vectorised
def _correlate(values: np.ndarray, rows: np.ndarray, selection: Selection, out: np.ndarray) -> None:
    """Each feature's correlation with ``by_row``, which is centred, so that they need not be."""
    cleared(out, len(out))
    for position in range(len(rows)):
        row, factor = values[rows[position]], selection.by_row[position]
        for feature in range(len(out)):
            out[feature] += factor * row[feature]
    for feature in range(len(out)):
        out[feature] *= selection.scales[feature]


@helper
def _correlate_class(
    table: Table,
    label: int,
    mean: float,
    rows: np.ndarray,
    weights: np.ndarray,
    total: float,
    basis: Basis,
    selection: Selection,
) -> None:
    variance = 0.0
    for position in range(len(rows)):
        row = rows[position]
        share = table.soft[row, label] if len(table.soft) else 1.0 * (table.y[row] == label)
        selection.by_row[position] = (share - mean) * weights[position] / total
        variance += selection.by_row[position] * (share - mean)
    for position in range(len(rows)):
        selection.by_row[position] /= math.sqrt(variance) if variance > _MIN_VARIANCE else np.inf
    _correlate(basis.values, rows, selection, selection.unexplained)


@helper
def _select(
    values: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    total: float,
    n_rows: float,
    selection: Selection,
) -> int:
    """Add terms while each pays for itself, and return their number.

    A term pays by lowering the error more than luck would. A feature that follows the class on its
    own need only lower it at all: it is a second witness, which steadies the sum on new rows.
    """
    n_features = values.shape[1]
    # Near 1 for a gene table, where correlations are mostly noise, and near 0 for a tall one.
    ridge = n_features / (n_features + n_rows)
    # The fall in the logarithm of the error that the luckiest of so many useless features offers.
    luck = (2 + 2 * math.log(n_features)) / n_rows
    telling = 1 - math.exp(-_TELLING_SHARE_OF_LUCK * luck)
    for feature in range(n_features):
        selection.novelty[feature] = 1 + ridge
        selection.is_telling[feature] = selection.unexplained[feature] ** 2 > telling
    n_terms, error = 0, 1.0
    while n_terms < len(selection.chosen):
        price = 0.0
        if n_terms:
            _absorb(values, rows, weights, total, n_terms - 1, ridge, selection)
            # While the classes overlap, the ridge does part of the guarding against luck.
            price = luck if error < _CLEAR_ERROR else luck * (1 - ridge) + ridge / n_rows
        new_error = _try_term(n_terms, False, ridge, selection)
        if not new_error < error * math.exp(-price) - 1e-9:
            new_error = _try_term(n_terms, True, ridge, selection)
            if not new_error < error * math.exp(-_LEAST_PRICE) - 1e-9:
                break
        n_terms, error = n_terms + 1, new_error
    _solve(n_terms, ridge, selection)
    return n_terms


@helper
def _try_term(place: int, only_telling: bool, ridge: float, selection: Selection) -> float:
    """Put the most promising feature in a place; return the error of the sum up to there."""
    unexplained, novelty = selection.unexplained, selection.novelty
    best, most = -1, 1e-12
    for feature in range(len(novelty)):
        is_better = unexplained[feature] * unexplained[feature] > most * novelty[feature]
        if is_better and (selection.is_telling[feature] or not only_telling):
            best, most = feature, (1 + 1e-9) * unexplained[feature] ** 2 / novelty[feature]
    if best < 0:
        return np.inf
    pivot = math.sqrt(novelty[best])
    selection.chosen[place], selection.factors[place, best] = best, pivot
    selection.steps[place] = unexplained[best] / pivot
    return _solve(place + 1, ridge, selection)


@vectorised
def _absorb(
    values: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    total: float,
    term: int,
    ridge: float,
    selection: Selection,
) -> None:
    """Take what a chosen term explains out of the class and out of every other feature."""
    own, factor, novelty = selection.chosen[term], selection.factors[term], selection.novelty
    pivot, mean, scale = factor[own], selection.means[own], selection.scales[own]
    for position in range(len(rows)):
        centred = (values[rows[position], own] - mean) * scale
        selection.by_row[position] = centred * weights[position] / total
    _correlate(values, rows, selection, factor)
    for feature in range(len(factor)):
        # A ridge would reward a copy of the term, though it adds nothing.
        novelty[feature] = np.inf if abs(factor[feature]) > _SAME_FEATURE else novelty[feature]
    factor[own] += ridge
    for earlier in range(term):
        row, overlap = selection.factors[earlier], selection.factors[earlier, own]
        for feature in range(len(factor)):
            factor[feature] -= overlap * row[feature]
    step = selection.steps[term]
    for feature in range(len(factor)):
        factor[feature] /= pivot
        selection.unexplained[feature] -= step * factor[feature]
        novelty[feature] -= factor[feature] * factor[feature]


@helper
def _solve(n_terms: int, ridge: float, selection: Selection) -> float:
    """Set the slopes; return 1 less the squared correlation of their sum with the class."""
    covariance = penalty = 0.0
    for term in range(n_terms - 1, -1, -1):
        row, rest = selection.factors[term], selection.steps[term]
        for later in range(term + 1, n_terms):
            rest -= row[selection.chosen[later]] * selection.slopes[later]
        selection.slopes[term] = rest / row[selection.chosen[term]]
        covariance += selection.steps[term] ** 2
        penalty += ridge * selection.slopes[term] ** 2
    return 1 - covariance * covariance / (covariance - penalty)


@helper
def _write_sum(n_terms: int, digits: int, basis: Basis, selection: Selection, sums: Sums) -> None:
    """Append the sum in the user's units, scaled so that its first coefficient is 1."""
    start, unit, total = sums.bounds[sums.status.n_sums], 1.0, 0.0
    for place in range(n_terms):
        total += abs(selection.slopes[place])
    for place in range(n_terms):
        term = sums.terms[start + place]
        own = selection.chosen[place]
        slope = selection.slopes[place]
        coefficient = slope * selection.scales[own] / basis.spreads[own]
        unit = unit if place else coefficient
        term.feature, term.floor = basis.features[own], basis.floors[own]
        term.coefficient = with_digits(coefficient / unit, digits)
        term.share = abs(slope) / total
    sums.status.n_sums += 1
    sums.bounds[sums.status.n_sums] = start + n_terms
