"""The few summaries of its training columns that a model keeps, to tell when they drift."""

import math
from collections import Counter
from typing import Any

import numpy as np

from .._induction.data.columns import gap_first_codes
from .._induction.data.survey import hash_rows, tally_bins
from .schema import Schema

_N_BINS, _MAX_CATEGORIES, _SAMPLED = 10, 30, 500

_SKETCH_SIZE, _SKETCH_SHIFT = 32, np.uint64(32)
Profile = dict[str, Any]


def profile_columns(
    X: np.ndarray, weights: np.ndarray, features: list[int], schema: Schema
) -> dict[int, Profile]:
    """By feature: the ``shares`` of all weight in the bins between ``edges``, and its ``range``.

    A category's code is its value.
    """
    sizes = [len(schema.categories.get(feature, ())) for feature in features]
    edges, widths = np.empty((len(features), _MAX_CATEGORIES)), np.zeros(len(features), np.intp)
    edges[:] = np.arange(_MAX_CATEGORIES)
    if numeric := [at for at, size in enumerate(sizes) if not size]:
        edges[numeric, : _N_BINS - 1] = _quantiles(X, weights, [features[at] for at in numeric])
        widths[numeric] = _N_BINS - 1
    for at in (at for at, size in enumerate(sizes) if size > _MAX_CATEGORIES):
        edges[at] = np.linspace(0, sizes[at] - 1, _MAX_CATEGORIES).round()
        widths[at] = _MAX_CATEGORIES
    totals, ranges = tally_bins(X, weights, np.array(features, np.intp), edges, widths)
    profiles, whole = {}, float(weights.sum())
    n_bins = max([_N_BINS, *sizes])
    listed = edges[:, :n_bins].tolist(), totals[:, :n_bins].tolist(), ranges.tolist()
    for feature, size, cuts, tallies, ends in zip(features, sizes, *listed, strict=True):
        filled = [at for at, tally in enumerate(tallies) if tally]
        profiles[feature] = {
            "edges": [cuts[at] for at in filled[:-1]],
            "shares": [tallies[at] / whole for at in filled] or [0.0],
            "range": ends,
        }
        if size > _MAX_CATEGORIES:
            tallies = np.bincount(gap_first_codes(X[:, feature]), weights)[1:].tolist()
        if feature in schema.categories:  # about as many new rows will have an unseen category
            profiles[feature]["singles"] = tallies.count(1)
    return profiles


def _quantiles(X: np.ndarray, weights: np.ndarray, features: list[int]) -> np.ndarray:
    passed = weights.cumsum()
    size = min(_SAMPLED, math.ceil(passed[-1]))
    sample = passed.searchsorted(np.arange(0.5, size) * (passed[-1] / size))
    ordered = np.sort(X.take(sample * X.shape[1] + np.array(features)[:, None]), axis=1)
    places = (ordered == ordered).sum(axis=1)[:, None] * np.arange(1, _N_BINS) // _N_BINS
    return ordered[np.arange(len(features))[:, None], places]


def fingerprint_of_rows(X: np.ndarray, cases: np.ndarray) -> str:
    """It is the same for the same encoded rows in any order, and however they are counted."""
    return _digest(hash_rows(X), cases)


def summarise_rows(X: np.ndarray, y: np.ndarray, cases: np.ndarray) -> dict[str, Any]:
    """A fingerprint, which ends with that of ``y``; and a few hashes of rows that occur once."""
    hashes = hash_rows(X)
    labelled = hash_rows(y[:, None]) * (hashes | np.uint64(1))
    short = np.sort(hashes >> _SKETCH_SHIFT)[: 4 * _SKETCH_SIZE + 1]
    differs = short[1:] != short[:-1]
    sketch = short[1:-1][differs[:-1] & differs[1:]][:_SKETCH_SIZE].tolist()
    return {"fingerprint": f"{_digest(hashes, cases)}-{_digest(labelled, cases)}", "sketch": sketch}


def includes_sketched(sketch: list[int], X: np.ndarray) -> bool:
    """Fresh rows may repeat those of a coarse table, but hardly each of them just once."""
    if len(sketch) < _SKETCH_SIZE // 2:
        return False
    short = hash_rows(X) >> _SKETCH_SHIFT
    counts = Counter(short[short <= max(sketch)].tolist())
    return sum(counts[each] == 1 for each in sketch) > 0.9 * len(sketch)


def _digest(hashes: np.ndarray, cases: np.ndarray) -> str:
    return f"{int(hashes @ cases.astype(np.uint64)):016x}"[:10]
