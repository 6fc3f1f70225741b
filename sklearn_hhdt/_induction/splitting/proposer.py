"""Supplying the grower with sums, which are remembered: they depend on a node's rows alone."""

import hashlib

import numpy as np

from ..._kernels.nodes import TermRecord
from ..._kernels.records import as_bytes
from ..data.basis import make_basis
from ..data.columns import TrainingData
from ..data.table import Table
from .sums import Sums, SumsStatus, sort_by_sums
from .term_selection import new_selection, propose_sums

MAX_SUMS = 16  # at one node
_MAX_REMEMBERED_BYTES = 2**22
_BYTES_PER_MEMO = 400  # the Python objects around the arrays


def new_sums(n_rows: int, max_sums: int, max_terms: int) -> Sums:
    return Sums(
        np.zeros(max_sums * max_terms, TermRecord.dtype),
        np.zeros(max_sums + 1, np.int64),
        np.empty((n_rows, max_sums)),
        np.empty((max_sums + 1, n_rows), np.int64),
        SumsStatus.new(),
    )


class Proposer:
    def __init__(self, data: TrainingData, allowed: np.ndarray | bool = True) -> None:
        self._data, self.basis = data, make_basis(data, allowed)
        self._known: dict[bytes, tuple[np.ndarray, np.ndarray]] = {}
        self._known_bytes = self._max_terms = 0

    def sums_of(self, max_terms: int) -> Sums:
        """From now on, propose sums of this many terms at most, into the result."""
        max_terms = max(1, min(max_terms, len(self.basis.features)))
        if max_terms != self._max_terms:
            n_rows, k = len(self._data.table.y), self._data.n_classes
            self._selection = new_selection(self.basis, n_rows, k, max_terms)
            self._sums = new_sums(n_rows, min(k, MAX_SUMS) if k > 2 else 1, max_terms)
            self._max_terms = max_terms
        return self._sums

    def propose(
        self, table: Table, rows: np.ndarray, weights: np.ndarray, counts: np.ndarray
    ) -> None:
        sums = self._sums
        if self._max_terms < 2:
            return
        node = b"%d %b%b" % (self._max_terms, rows.tobytes(), weights.tobytes())
        key = hashlib.blake2b(node, digest_size=16).digest()
        if key in self._known:
            terms, bounds = self._known[key]
            as_bytes(sums.terms)[: len(terms)], sums.bounds[: len(bounds)] = terms, bounds
            sums.status["n_sums"] = len(bounds) - 1
        else:
            propose_sums(table, rows, weights, counts, self.basis, self._selection, sums)
            if self._known_bytes < _MAX_REMEMBERED_BYTES:
                bounds = sums.bounds[: sums.status["n_sums"] + 1].copy()
                self._known[key] = terms, _ = as_bytes(sums.terms[: bounds[-1]]).copy(), bounds
                self._known_bytes += terms.nbytes + _BYTES_PER_MEMO
        sort_by_sums(table.X, rows, sums)

    @property
    def nbytes(self) -> int:
        return self.basis.nbytes + self._selection.nbytes + self._sums.nbytes + self._known_bytes
