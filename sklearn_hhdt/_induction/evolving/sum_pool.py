"""New sums for evolving trees to test: fitted to a node's rows, or varied from one in use."""

import itertools
from typing import Any

import numpy as np

from ..._kernels.nodes import TermRecord
from ..._kernels.short_numbers import with_digits
from ..._model.terms import Term, Terms, read_terms
from ..data.columns import TrainingData
from ..splitting.proposer import Proposer

_RIDGE, _JITTER, _DIGITS = 0.05, 0.35, 2
_MAX_FITTED_ROWS = 2_000


class SumBreeder:
    def __init__(self, data: TrainingData, allowed: np.ndarray, max_terms: int) -> None:
        self._table, self._proposer = data.table, Proposer(data, allowed)
        self._basis, self._sums = self._proposer.basis, self._proposer.sums_of(max_terms)
        self._max_terms = min(max_terms, len(self._basis.features))
        self._place_of = {feature: at for at, feature in enumerate(self._basis.features.tolist())}

    def breed(self, rows: np.ndarray, stats: np.ndarray, tested: Terms, rng: Any) -> list[Terms]:
        """For a node, given its rows, their statistics, and what it tests now."""
        if self._max_terms < 2:
            return []
        rows, stats = (each[:: 1 + len(rows) // _MAX_FITTED_ROWS] for each in (rows, stats))
        found = self._selected(rows, stats) if rng.random() < 0.3 else []
        if len(tested) > 1:
            scales = np.exp(_JITTER * rng.normal(size=len(tested))).tolist()
            found.append(_tidy(tuple(map(_scaled, tested, scales))))
        own = [self._place_of[term.feature] for term in tested if term.feature in self._place_of]
        return found + self._refitted(rng.permutation(own)[: self._max_terms - 1], rows, stats, rng)

    def _selected(self, rows: np.ndarray, stats: np.ndarray) -> list[Terms]:
        """What greedy growth would propose."""
        sums, weights = self._sums, stats.sum(axis=1)
        self._proposer.propose(self._table, rows.astype(np.uint32), weights, stats.sum(axis=0))
        bounds = sums.bounds[: sums.status["n_sums"] + 1].tolist()
        return [read_terms(sums.terms[a:b]) for a, b in itertools.pairwise(bounds)]

    def _refitted(
        self, own: np.ndarray, rows: np.ndarray, stats: np.ndarray, rng: Any
    ) -> list[Terms]:
        """A ridge regression on some terms and a further one, drawn by what it adds."""
        weights, totals = stats.sum(axis=1), stats.sum(axis=0)
        roots = np.sqrt(weights / weights.sum())
        target = stats[:, rng.choice(len(totals), p=totals / totals.sum())] / weights
        Z = np.column_stack([self._basis.values[rows], target])
        Z = (Z - np.einsum("i,ij->j", roots**2, Z)) * roots[:, None]
        spreads = np.sqrt(np.einsum("ij,ij->j", Z, Z)) + 1e-12
        Z /= spreads
        chosen = own.astype(int).tolist()
        for is_last in [False] * (2 - min(len(chosen), 1)) + [True]:
            gram = np.einsum("ij,ik->jk", Z[:, chosen], Z)
            fits = np.linalg.solve(gram[:, chosen] + _RIDGE * np.eye(len(chosen)), gram)
            if not is_last:
                unexplained = np.einsum("i,ij->j", Z[:, -1], Z) - np.einsum(
                    "j,jk->k", fits[:, -1], gram
                )
                merits = unexplained[:-1] ** 2 * rng.exponential(size=len(spreads) - 1)
                merits[chosen] = -1
                chosen.append(int(merits.argmax()))
        slopes, basis = fits[:, -1], self._basis
        if np.abs(slopes).min() < 1e-3:
            return []
        terms = np.zeros(len(chosen), TermRecord.dtype)
        terms["feature"], terms["floor"] = basis.features[chosen], basis.floors[chosen]
        terms["coefficient"] = slopes / spreads[chosen] / basis.spreads[chosen]
        terms["share"] = abs(slopes) / abs(slopes).sum()
        return [_tidy(read_terms(terms))]


def _scaled(term: Term, factor: float) -> Term:
    return term._replace(coefficient=term.coefficient * factor)


def _tidy(terms: Terms) -> Terms:
    """With the weightiest term first and its coefficient 1, and the others rounded."""
    ordered = sorted(terms, key=lambda term: -term.importance)
    unit = ordered[0].coefficient
    return tuple(
        x._replace(coefficient=with_digits(x.coefficient / unit, _DIGITS)) for x in ordered
    )
