"""Passes over all training columns at once, where one for each would take longer than a fit."""

import numpy as np

from ..._compat.jit import kernel, vectorised
from ..._kernels.records import frozen

_MAX_CODE, _ROWS_IN_CACHE = 255, 256
_ODD, _HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
_MAGNITUDE, _INFINITY = np.uint64(2**63 - 1), np.uint64(0x7FF << 52)  # as a double's bits


def survey_columns(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By column: the share of missing values, and whether all others are whole numbers."""
    n_missing, n_fractions = np.zeros((2, X.shape[1]))
    _count(frozen(X, np.float64), n_missing, n_fractions)
    return n_missing / len(X), n_fractions == 0


@kernel
def _count(X: np.ndarray, n_missing: np.ndarray, n_fractions: np.ndarray) -> None:
    for row in range(len(X)):
        _count_row(X[row], n_missing, n_fractions)


@vectorised
def _count_row(values: np.ndarray, n_missing: np.ndarray, n_fractions: np.ndarray) -> None:
    for column in range(len(values)):
        n_missing[column] += np.isnan(values[column])
        n_fractions[column] += values[column] > np.floor(values[column])


def recode_columns(X: np.ndarray, places: np.ndarray) -> np.ndarray | None:
    """Renumber small whole numbers from 0, in place; return which occur in each column.

    If a column has any other value, nothing is changed.
    """
    codes = np.zeros((len(places), _MAX_CODE + 1))
    occurs = np.zeros(codes.shape, bool)
    return occurs if _recode(X, places, occurs, codes) else None


@kernel
def _recode(X: np.ndarray, places: np.ndarray, occurs: np.ndarray, codes: np.ndarray) -> bool:
    for row in range(len(X)):
        for column in range(len(places)):
            value = X[row, np.uint64(places[column])]
            if 0 <= value <= _MAX_CODE and value == int(value):
                occurs[column, np.uint8(value)] = True
            elif not np.isnan(value):
                return False
    for column in range(len(places)):
        count, is_renumbered = 0, False
        for value in range(_MAX_CODE + 1):
            codes[column, value] = count
            is_renumbered |= occurs[column, value] and count != value
            count += occurs[column, value]
        for row in range(len(X) if is_renumbered else 0):
            if not np.isnan(X[row, places[column]]):
                X[row, places[column]] = codes[column, int(X[row, places[column]])]
    return True


def tally_bins(
    X: np.ndarray, weights: np.ndarray, features: np.ndarray, edges: np.ndarray, widths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By feature: the weight up to each of its edges and past the last; and its range.

    ``widths`` are the numbers of edges. With none, the values are their own bins.
    """
    totals, ranges = np.zeros((len(features), edges.shape[1] + 1)), np.empty((len(features), 2))
    ranges[:] = np.inf, -np.inf
    X, weights, room = frozen(X, float), frozen(weights, float), np.empty((2, _ROWS_IN_CACHE))
    _tally_bins(X, weights, features, edges, widths, totals, ranges, room)
    return totals, ranges


@kernel
def _tally_bins(
    X: np.ndarray,
    weights: np.ndarray,
    features: np.ndarray,
    edges: np.ndarray,
    widths: np.ndarray,
    totals: np.ndarray,
    ranges: np.ndarray,
    room: np.ndarray,
) -> None:
    for start in range(0, len(X), _ROWS_IN_CACHE):
        block, block_weights = X[start : start + _ROWS_IN_CACHE], weights[start:]
        values, bins = room[0, : len(block)], room[1, : len(block)]
        for at in range(len(features)):
            for row in range(len(block)):
                values[row] = block[row, np.uint64(features[at])]
            _find_bins(values, edges[at, : widths[at]], bins)
            low, high = ranges[at, 0], ranges[at, 1]
            for row in range(len(block)):
                if not np.isnan(values[row]):
                    totals[at, np.uint32(bins[row])] += block_weights[row]
                    low, high = min(low, values[row]), max(high, values[row])
            ranges[at, 0], ranges[at, 1] = low, high


@vectorised
def _find_bins(values: np.ndarray, cuts: np.ndarray, bins: np.ndarray) -> None:
    for row in range(len(values)):
        bins[row] = 0.0 if len(cuts) else values[row]
    for cut in cuts:
        for row in range(len(values)):
            bins[row] += 1.0 if cut < values[row] else 0.0


def hash_rows(X: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(X), np.uint64)
    _hash_rows(frozen(X, np.float64).view(np.uint64), hashes)
    return hashes


@kernel
def _hash_rows(bits: np.ndarray, hashes: np.ndarray) -> None:
    for row in range(len(bits)):
        total, factor = np.uint64(0), _ODD
        for column in range(bits.shape[1]):
            cell, size = bits[row, column], bits[row, column] & _MAGNITUDE
            if size == 0 or size > _INFINITY:  # there is one zero, and one NaN
                cell = _MAGNITUDE if size else size
            total, factor = total + (cell ^ cell >> _HALF) * factor, factor * _ODD
        total = (total ^ total >> _HALF) * _ODD
        hashes[row] = total ^ total >> _HALF
