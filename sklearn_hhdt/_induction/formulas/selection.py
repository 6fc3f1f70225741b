"""Forward selection of a few terms, from the cross-products of some rows.

The columns of the cross-products are a constant, the candidate terms, and the target.
Only a `Selector`'s working space is written.
"""

import math

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import also_in_python, helper, inlined, kernel
from ..._kernels.records import Record, f8, i8

_ROWS_PER_TERM = 4
_LEAST_NEW = 1e-3  # the share of a term's variance that those before it must leave
_EXACT = 1e-13  # the share of the target's squares that is only rounding


class Choice(Record):
    n_candidates: i8
    ridge: f8
    n_terms: i8  # that the last selection chose


class Selector(Bundle):
    places: np.ndarray  # by two columns: the place of their product
    taken: np.ndarray  # by step, from the constant's: what its term takes out of every product
    left: np.ndarray  # of each column's squares
    least_left: np.ndarray
    with_target: np.ndarray
    terms: np.ndarray  # in the order of their choice
    choice: Choice


def new_selector(n_terms: int, max_terms: int, n_candidates: int, ridge: float) -> Selector:
    """For products in the order of ``np.triu_indices``."""
    pairs, places = np.triu_indices(n_terms + 2), np.empty((n_terms + 2,) * 2, np.uint32)
    places[pairs] = places[pairs[::-1]] = np.arange(len(pairs[0]))
    choice, terms = Choice.new(), np.empty(min(max_terms, n_terms), np.int64)
    choice["n_candidates"], choice["ridge"] = n_candidates, ridge
    taken = np.empty((len(terms) + 1, n_terms + 1))
    left, least_left, with_target = np.empty((3, n_terms + 1))
    return Selector(places, taken, left, least_left, with_target, terms, choice)


@also_in_python
def charge(n_terms: int, n_rows: float, n_candidates: int) -> float:
    """The factor on a squared error that makes terms pay for being chosen among many."""
    n_rows = max(n_rows, 2.0)
    return math.exp(min(n_terms * math.log(n_rows * n_candidates * n_candidates) / n_rows, 50.0))


@kernel
def choose_terms(products: np.ndarray, n_rows: float, selector: Selector) -> int:
    """Return how many of ``selector.terms`` pay."""
    least_error(products, n_rows, selector)
    return selector.choice.n_terms


@helper
def least_error(products: np.ndarray, n_rows: float, selector: Selector) -> float:
    """The least squared error, with its charge."""
    left, choice, target = selector.left, selector.choice, len(selector.left) - 1
    _take_out_constant(products, selector)
    rounding = _EXACT * products[selector.places[target + 1, target + 1]]
    best, choice.n_terms = max(left[target], rounding), 0
    for step in range(len(selector.terms)):
        term = _most_useful(selector) if n_rows >= _ROWS_PER_TERM * (step + 2) else -1
        if term < 0:
            break
        selector.terms[step] = term
        _take_out(term, step + 1, products, selector)
        charged = max(left[target], rounding) * charge(step + 1, n_rows, choice.n_candidates)
        if charged < best:
            best, choice.n_terms = charged, step + 1
    return best


@inlined
def _take_out_constant(products: np.ndarray, selector: Selector) -> None:
    places, line, left = selector.places, selector.taken[0], selector.left
    weight, target = max(products[0], 1e-300), len(left) - 1
    for column in range(len(left)):
        line[column] = products[places[0, column + 1]] / math.sqrt(weight)
    for column in range(len(left)):
        squares = products[places[column + 1, column + 1]]
        left[column] = squares - line[column] ** 2
        with_target = products[places[column + 1, target + 1]]
        selector.with_target[column] = with_target - line[column] * line[target]
        selector.least_left[column] = _LEAST_NEW * left[column] + _EXACT * squares
        left[column] *= 1 + selector.choice.ridge / weight * (column < target)


@inlined
def _most_useful(selector: Selector) -> int:
    left, best, most = selector.left, -1, 0.0
    for term in range(len(left) - 1):
        gain = selector.with_target[term] ** 2 / left[term]
        if left[term] > selector.least_left[term] and gain > most:
            best, most = term, gain
    return best


@inlined
def _take_out(term: int, step: int, products: np.ndarray, selector: Selector) -> None:
    taken, left, line = selector.taken, selector.left, selector.taken[step]
    size = math.sqrt(left[term])
    for column in range(len(left)):
        known = 0.0
        for earlier in range(step):
            known += taken[earlier, column] * taken[earlier, term]
        line[column] = (products[selector.places[term + 1, column + 1]] - known) / size
    for column in range(len(left)):
        left[column] -= line[column] ** 2
        selector.with_target[column] -= line[column] * line[len(left) - 1]
    left[term] = 0.0
