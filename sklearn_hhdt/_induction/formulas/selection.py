"""Forward selection of a few terms, for many sets of rows at once, from their cross-products.

The columns of a table of cross-products are a constant, the candidate terms, and the target.
"""

from typing import NamedTuple

import numpy as np

_ROWS_PER_TERM = 4
_LEAST_NEW = 1e-3  # the share of a term's variance that those before it must leave
_EXACT = 1e-13  # the share of the target's squares that is only rounding
NO_TERM = -1


class Selector(NamedTuple):
    max_terms: int
    n_candidates: int
    ridge: float

    def charge(self, n_terms: int, n_rows: np.ndarray | float) -> np.ndarray:
        """The factor on a squared error that makes terms pay for being chosen among many."""
        n_rows = np.maximum(n_rows, 2)
        return np.exp(np.minimum(n_terms * np.log(n_rows * self.n_candidates**2) / n_rows, 50))

    def select(self, products: np.ndarray, n_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each table: its least charged squared error, and its terms, padded with NO_TERM."""
        lines, weights = np.arange(len(products)), np.maximum(products[:, 0, 0], 1e-300)
        means = products[:, 0, 1:] / weights[:, None]
        # A line for each term so far holds what it takes out of every cross-product.
        taken = [means * np.sqrt(weights)[:, None]]
        squares = products[:, 1:, 1:].diagonal(0, 1, 2)
        left = squares - taken[0] ** 2
        with_target = products[:, 1:, -1] - taken[0] * taken[0][:, -1:]
        least_left = _LEAST_NEW * left[:, :-1] + _EXACT * squares[:, :-1]
        left[:, :-1] *= 1 + self.ridge / weights[:, None]
        rounding = _EXACT * squares[:, -1]
        best = np.maximum(left[:, -1], rounding)
        chosen = np.full((len(lines), self.max_terms), NO_TERM)
        order = chosen.copy()
        for step in range(min(self.max_terms, left.shape[1] - 1)):
            is_new = left[:, :-1] > least_left
            is_new &= (n_rows >= _ROWS_PER_TERM * (step + 2))[:, None]
            gains = with_target[:, :-1] ** 2 / np.where(is_new, left[:, :-1], np.inf)
            order[:, step] = term = gains.argmax(axis=1)
            line = products[lines, 1 + term, 1:] - sum(x * x[lines, term, None] for x in taken)
            line /= np.sqrt(np.where(is_new, left[:, :-1], np.inf)[lines, term, None])
            taken.append(line)
            left, with_target = left - line**2, with_target - line * line[:, -1:]
            left[lines, term] = 0
            charged = np.maximum(left[:, -1], rounding) * self.charge(step + 1, n_rows)
            pays = charged < best
            best[pays], chosen[pays] = charged[pays], order[pays]
        return best, chosen
