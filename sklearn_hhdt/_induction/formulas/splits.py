"""The test under which two formulas fit a node's rows best.

Each column is cut into a few bins, whose cross-products add up to those of either side of a cut.
The best cut is then sought again between its neighbours.
"""

import math

import numpy as np
import scipy.sparse as sparse

from ..._kernels.nodes import LEAF, LOOSE
from ..._model.terms import on_column
from ..._model.tests import Test
from .fitting import Fit, Fitter

_N_CUTS, _N_REFINEMENTS = 12, 2
_MAX_ROWS, _MAX_TERMS = 2_000, 16
_CATEGORY_PRIOR = 5  # rows, towards which a category's mean residual is shrunk


class SplitFinder:
    def __init__(self, fitter: Fitter, rows: np.ndarray, fit: Fit, floors: tuple[float, float]):
        """``floors`` are the weight and the real rows that a side needs."""
        self._fitter, data = fitter, fitter.data
        sample = np.random.default_rng(len(rows)).permutation(len(rows))[:_MAX_ROWS]
        self._rows, self._residuals = rows[sample], fit.residuals[sample]
        self._weights = fit.weights[sample]
        self._floors = np.array(floors) * len(sample) / len(rows)
        terms = self._promising(fitter.centred(self._rows)[0], fit.target[sample])
        table = np.column_stack([np.ones(len(sample)), terms, fit.target[sample]])
        self._pairs = np.triu_indices(table.shape[1])
        products = (table * self._weights[:, None])[:, self._pairs[0]] * table[:, self._pairs[1]]
        counts = fitter.counts(self._rows)
        tallies = data.table.weights[self._rows], counts
        self._by_row = np.ascontiguousarray(np.column_stack([products, *tallies]))

    def _promising(self, terms: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Those that follow the target or the residuals, or whose slope may differ by side."""
        if terms.shape[1] <= _MAX_TERMS:
            return terms

        def ranks(columns: np.ndarray, values: np.ndarray) -> np.ndarray:
            columns, values = columns - columns.mean(axis=0), values - values.mean()
            spreads = np.einsum("ij,ij->j", columns, columns) + 1e-300
            return (-(np.einsum("i,ij->j", values, columns) ** 2) / spreads).argsort().argsort()

        sizes = ranks(np.abs(terms), np.abs(self._residuals))
        best = np.minimum.reduce([ranks(terms, target), ranks(terms, self._residuals), 2 * sizes])
        return terms[:, np.argsort(best, kind="stable")[:_MAX_TERMS]]

    def best(self, features: list[int]) -> Test | None:
        values, charges = map(np.array, zip(*map(self._ordered, features), strict=True))
        ordered, n_known = np.sort(values, axis=1), np.count_nonzero(values == values, axis=1)
        places = np.arange(1, _N_CUTS + 1) * n_known[:, None] // (_N_CUTS + 1)
        errors = self._errors(values, np.take_along_axis(ordered, places, axis=1))
        errors *= charges[:, None, None]
        at, cut, gaps_left = np.unravel_index(errors.argmin(), errors.shape)
        if errors[at, cut, gaps_left] == np.inf:
            return None
        if cut == _N_CUTS:
            return _loose(features[at])._replace(threshold=math.inf, missing_branch=1)
        places, ends = places[at], (0, n_known[at] - 1)
        for _ in range(_N_REFINEMENTS):
            equal = np.flatnonzero(ordered[at, places] == ordered[at, places[cut]])
            ends = np.append(ends[0], places)[equal[0]], np.append(places, ends[1])[equal[-1] + 1]
            places = np.sort(np.append(np.linspace(*ends, _N_CUTS - 1).astype(int), places[cut]))
            errors = self._errors(values[at, None], ordered[at, places][None])[0, :-1]
            cut, gaps_left = np.unravel_index(errors.argmin(), errors.shape)
        return self._test(features[at], values[at], ordered[at, places[cut]], bool(gaps_left))

    def _ordered(self, feature: int) -> tuple[np.ndarray, float]:
        """Its values; or for categories their mean residuals, with a charge for that freedom."""
        data = self._fitter.data
        values = data.table.X[self._rows, feature]
        if data.columns.features["n_values"][feature] < 0:
            return values, 1.0
        codes, weights = np.fmax(values, -1).astype(np.intp) + 1, self._weights
        totals = np.bincount(codes, weights)
        means = np.bincount(codes, weights * self._residuals) / (
            totals + _CATEGORY_PRIOR * weights.mean()
        )
        ranks = np.append(np.nan, means[1:].argsort(kind="stable").argsort())
        return ranks[codes], math.exp(2 * max(0, int(np.count_nonzero(totals)) - 2) / len(codes))

    def _errors(self, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """By column, cut and whether gaps go left. After the edges' cuts comes that of the gaps."""
        (n_columns, n_rows), width = values.shape, _N_CUTS + 2
        bins = np.array([1 + np.searchsorted(*pair) for pair in zip(edges, values, strict=True)])
        bins = np.where(np.isnan(values), 0, bins) + width * np.arange(n_columns)[:, None]
        layout = np.ones(bins.size), bins.T.ravel(), n_columns * np.arange(n_rows + 1)
        totals = sparse.csc_array(layout, shape=(width * n_columns, n_rows)) @ self._by_row
        totals = totals.reshape(n_columns, width, -1)
        known = totals[:, 1:].cumsum(axis=1)
        left = np.stack([known, known + totals[:, :1]], axis=2)
        sides = np.stack([left, left[:, -1:, 1:] - left])
        is_sound = (sides[..., -2:] >= self._floors - 1e-6).all(axis=(0, -1))
        is_sound[:, :, 1] &= totals[:, :1, -2] > 0
        is_sound[:, :-1] &= totals[:, 1:-1, -2, None] > 0  # or it repeats the cut before it
        chosen, size = sides[:, is_sound].reshape(-1, sides.shape[-1]), self._pairs[0][-1] + 1
        products = np.empty((len(chosen), size, size))
        products[:, *self._pairs] = products[:, *self._pairs[::-1]] = chosen[:, :-2]
        errors = np.full(is_sound.shape, np.inf)
        n_rows = chosen[:, -1]
        errors[is_sound] = (
            self._fitter.selector.select(products, n_rows)[0].reshape(2, -1).sum(axis=0)
        )
        return errors

    def _test(self, feature: int, values: np.ndarray, edge: float, gaps_left: bool) -> Test:
        data, is_left = self._fitter.data, values <= edge
        larger = int(2 * is_left.sum() <= len(values))
        test = _loose(feature)._replace(
            missing_branch=int(not gaps_left) if np.isnan(values).any() else larger
        )
        if data.columns.features["n_values"][feature] < 0:
            return test._replace(threshold=float(edge))
        codes = data.table.X[self._rows[is_left if larger else values > edge], feature]
        if not len(codes):
            return test._replace(threshold=math.inf, missing_branch=1)
        return test._replace(listed=tuple(map(int, np.unique(codes))), listed_branch=1 - larger)


def _loose(feature: int) -> Test:
    return Test(on_column(feature), (LEAF, LEAF), role=LOOSE)
