"""Any encoded table as numbers that a linear model can take."""

from typing import Any

import numpy as np

from .columns import gap_first_codes

MAX_CATEGORIES = 32  # of a column, that get an indicator each
_LARGEST = 1e100
_TAIL, _FAR = 0.05, 5.0  # of a column's values; and times the range of all between the two tails


def _sane_ranges(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By column, without values that lie far out. One 9999 would make all others look alike."""
    last = np.maximum((values == values).sum(axis=0) - 1, 0)
    tail = np.ceil(_TAIL * last).astype(np.intp)
    low, high = np.take_along_axis(np.sort(values, axis=0), np.array([tail, last - tail]), axis=0)
    reach = np.where(low < high, _FAR * (high - low), np.inf)
    sane = np.where((low - reach <= values) & (values <= high + reach), values, np.nan)
    return np.nan_to_num(np.fmin.reduce(sane)), np.nan_to_num(np.fmax.reduce(sane))


class Encoder:
    """Standardised numbers with their tails drawn in, and indicators of gaps and categories."""

    def __init__(self, X: np.ndarray, n_values: np.ndarray, keeps_tails: bool = False) -> None:
        self._bend: Any = np.asarray if keeps_tails else np.arcsinh
        self._numeric = np.flatnonzero(n_values < 0)
        self._ranges: Any = -_LARGEST, _LARGEST
        if not keeps_tails:
            self._ranges = _sane_ranges(self._numbers(X))
        values = self._numbers(X)
        gaps = np.isnan(values)
        self._with_gaps = self._numeric[gaps.any(axis=0)]
        n_known = np.maximum((~gaps).sum(axis=0), 1)
        self._centres = np.nansum(values, axis=0) / n_known
        self._spreads = np.sqrt(np.nansum((values - self._centres) ** 2, axis=0) / n_known)
        self._spreads[self._spreads == 0] = 1
        places, codes = list[int](), list[int]()
        for place in np.flatnonzero(n_values >= 0).tolist():
            sizes = np.bincount(gap_first_codes(X[:, place]))
            n_repeated = min(MAX_CATEGORIES, max(1, (sizes > 1).sum()))
            most = n_repeated if np.count_nonzero(sizes) > 2 else 1
            common = np.argsort(-sizes, kind="stable")[:most] - 1
            places, codes = places + [place] * len(common), [*codes, *common]
        self._places, self._codes = np.array(places, np.intp), np.array(codes, float)
        self.features = np.concatenate([self._numeric, self._with_gaps, self._places])  # by column
        self.width = len(self.features)

    def _numbers(self, X: np.ndarray) -> np.ndarray:
        return np.clip(X[:, self._numeric], *self._ranges)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            numbers = self._bend((self._numbers(X) - self._centres) / self._spreads)
        numbers = np.clip(np.nan_to_num(numbers, copy=False), -20, 20)
        indicators = np.isnan(X[:, self._with_gaps]), np.fmax(X[:, self._places], -1) == self._codes
        return np.concatenate([numbers, *indicators], axis=1, dtype=np.float32)
