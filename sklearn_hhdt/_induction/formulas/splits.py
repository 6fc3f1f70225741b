"""The test under which two formulas fit a node's rows best.

Each column is cut into a few bins, whose cross-products add up to those of either side of a cut.
The best cut is then sought again between its neighbours.
"""

import math

import numpy as np

from ..._kernels.nodes import LEAF, LOOSE
from ..._model.terms import on_column
from ..._model.tests import Test
from ..data.columns import gap_first_codes
from .fitting import MAX_TERMS_FOR_SPLITS, Fit, Fitter
from .products import N_SPARE_LINES, add_products, errors_of_cuts

_N_CUTS, _N_REFINEMENTS = 12, 2
_MAX_ROWS = 2_000
_CATEGORY_PRIOR = 5  # rows, towards which a category's mean residual is shrunk


class SplitFinder:
    def __init__(self, fitter: Fitter, rows: np.ndarray, fit: Fit, floors: tuple[float, float]):
        """``floors`` are the weight and the real rows that a side needs."""
        self._fitter, data = fitter, fitter.data
        sample = np.arange(len(rows))
        if len(rows) > _MAX_ROWS:
            sample = np.random.default_rng(len(rows)).permutation(len(rows))[:_MAX_ROWS]
        self._rows, self._residuals = rows[sample], fit.residuals[sample]
        self._weights = fit.weights[sample]
        self._floors = np.array(floors) * len(sample) / len(rows)
        table = fitter.table(self._rows)[0]
        table[:, -1] = fit.target[sample]
        if table.shape[1] > MAX_TERMS_FOR_SPLITS + 2:
            table = table.take([0, *1 + self._promising(table[:, 1:-1], table[:, -1]), -1], axis=1)
        self._by_row = np.zeros((len(sample), math.comb(table.shape[1] + 1, 2) + 2))
        add_products(table, self._weights, self._by_row)
        self._by_row[:, -2] = data.table.weights[self._rows]
        self._by_row[:, -1] = fitter.counts(self._rows)

    def _promising(self, terms: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Those that follow the target or the residuals, or whose slope may differ by side."""

        def ranks(columns: np.ndarray, values: np.ndarray) -> np.ndarray:
            columns, values = columns - columns.mean(axis=0), values - values.mean()
            spreads = np.einsum("ij,ij->j", columns, columns) + 1e-300
            return (-(np.einsum("i,ij->j", values, columns) ** 2) / spreads).argsort().argsort()

        sizes = ranks(np.abs(terms), np.abs(self._residuals))
        best = np.minimum.reduce([ranks(terms, target), ranks(terms, self._residuals), 2 * sizes])
        return np.argsort(best, kind="stable")[:MAX_TERMS_FOR_SPLITS]

    def best(self, features: list[int]) -> Test | None:
        values, charges = self._ordered(features)
        ordered, n_known = np.sort(values, axis=1), (values == values).sum(axis=1)
        places = np.arange(1, _N_CUTS + 1) * n_known[:, None] // (_N_CUTS + 1)
        errors = self._errors(values, ordered[np.arange(len(values))[:, None], places])
        errors *= charges[:, None, None]
        at, cut, gaps_left = np.unravel_index(errors.argmin(), errors.shape)
        if errors[at, cut, gaps_left] == np.inf:
            return None
        if cut == _N_CUTS:
            return _loose(features[at])._replace(threshold=math.inf, missing_branch=1)
        line, near, ends = ordered[at], places[at].tolist(), (0, int(n_known[at]) - 1)
        for _ in range(_N_REFINEMENTS):
            equal = np.flatnonzero(line[near] == line[near[cut]])
            ends = [ends[0], *near][equal[0]], [*near, ends[1]][equal[-1] + 1]
            steps = ((ends[1] - ends[0]) * step // (_N_CUTS - 2) for step in range(_N_CUTS - 1))
            near = sorted([near[cut], *(ends[0] + step for step in steps)])
            errors = self._errors(values[at, None], line[near][None])[0, :-1]
            cut, gaps_left = divmod(errors.argmin(), 2)
        return self._test(features[at], values[at], line[near[cut]], bool(gaps_left))

    def _ordered(self, features: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """By feature: its values, or its categories' ranks; and a charge for that freedom."""
        data, charges = self._fitter.data, np.ones(len(features))
        values = np.ascontiguousarray(data.table.X[self._rows[:, None], features].T)
        for place in np.flatnonzero(data.columns.features["n_values"][features] >= 0):
            values[place], charges[place] = self._by_mean_residual(values[place])
        return values, charges

    def _by_mean_residual(self, values: np.ndarray) -> tuple[np.ndarray, float]:
        codes, weights = gap_first_codes(values), self._weights
        totals = np.bincount(codes, weights)
        means = np.bincount(codes, weights * self._residuals) / (
            totals + _CATEGORY_PRIOR * weights.sum() / len(weights)
        )
        ranks = np.concatenate([[np.nan], means[1:].argsort(kind="stable").argsort()])
        return ranks[codes], math.exp(2 * max(0, int(np.count_nonzero(totals)) - 2) / len(codes))

    def _errors(self, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
        room = np.empty((N_SPARE_LINES + _N_CUTS + 2, self._by_row.shape[1]))
        errors, selector = np.empty((len(values), _N_CUTS + 1, 2)), self._fitter.selector_for_splits
        errors_of_cuts(values, edges, self._by_row, self._floors, selector, room, errors)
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
