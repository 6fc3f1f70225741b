"""Columns in bins, and the way back from a gene to a test."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._kernels.nodes import LOOSE
from ..._model.terms import Terms
from ..._model.tests import Test
from .state import ABSENT_BIN, GAP_BIN, ORDERED, SINGLES

_N_QUANTILES, _MAX_OWN_BINS, _MAX_KNOWN_CUTS = 48, 64, 32
MAX_BINS = 2 + max(_MAX_OWN_BINS, _N_QUANTILES + _MAX_KNOWN_CUTS)
_ROUNDING = 1e-10  # sums closer than this share of their size may be equal on paper


class Binned(NamedTuple):
    terms: Terms
    kind: int
    edges: np.ndarray  # the thresholds between ordered bins; or else the bin of each code
    bins: np.ndarray  # by row
    n_bins: int

    def test(self, cut: int, mask: int, branches: tuple[Any, Any]) -> Test:
        terms, edges, for_gaps = self.terms, self.edges, int(not mask & 1 << GAP_BIN)
        if self.kind == ORDERED:
            is_known_against_missing = cut > len(edges)
            threshold = math.inf if is_known_against_missing else edges[cut - 1]
            return Test(terms, branches, threshold, (), 0, for_gaps, LOOSE)
        side = 0 if self.kind == SINGLES else mask >> ABSENT_BIN & 1
        if listed := tuple(np.flatnonzero(mask >> edges & 1 != side).tolist()):
            return Test(terms, branches, math.nan, listed, side, for_gaps, LOOSE)
        branches = branches if side else branches[::-1]  # the gaps alone are listed
        return Test(terms, branches, math.inf, (), 0, 1, LOOSE)


def bin_numbers(terms: Terms, values: np.ndarray, known_cuts: Any = ()) -> Binned:
    """A bin for each value if they are few; otherwise by quantiles, and at cuts that did well."""
    ordered = np.sort(values)[: np.count_nonzero(values == values)]
    noise = _ROUNDING * np.abs(ordered).max(initial=0) if len(terms) > 1 else 0
    ends = np.flatnonzero(ordered[1:] > ordered[:-1] + noise)
    if len(ends) >= _MAX_OWN_BINS:
        quantiles = np.arange(1, _N_QUANTILES) * len(ordered) // _N_QUANTILES
        at_cuts = np.searchsorted(ordered, known_cuts[:_MAX_KNOWN_CUTS], "right") - 1
        places = np.searchsorted(ends, np.concatenate([quantiles, at_cuts]))
        ends = ends[np.unique(np.minimum(places, len(ends) - 1))]
    edges = ordered[ends] + noise / 2
    bins = np.where(np.isnan(values), GAP_BIN, 1 + np.searchsorted(edges, values))
    return Binned(terms, ORDERED, edges, bins, len(edges) + 2)


def bin_codes(terms: Terms, codes: np.ndarray, n_values: int, kind: int) -> Binned:
    """The commonest categories get a bin each, and the rest share one."""
    known = np.fmax(codes, -1).astype(np.intp)
    sizes = np.bincount(known + 1, minlength=n_values + 1)[1:]
    common = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    bin_of = np.full(n_values, ABSENT_BIN)
    bin_of[common] = np.minimum(1 + np.arange(len(common)), ABSENT_BIN - 1)
    n_bins = min(len(common) + 1, ABSENT_BIN)
    return Binned(terms, kind, bin_of, np.append(bin_of, GAP_BIN)[known], n_bins)
