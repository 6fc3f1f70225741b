"""What a card remembers of its training rows: by line, by part and by range of score."""

from typing import Any

import numpy as np

from .._data.encoding import Encoded
from .._model.card_predictor import CardPredictor
from .._model.cards import Card, Part
from .._model.losses import SOFTMAX
from .bins import round_between

_MAX_RANGES, _MAX_RISK_GROUPS, _ROWS_OF_A_RANGE = 8, 4, 30


def tally(card: Card, encoded: Encoded) -> tuple[dict[str, Any], np.ndarray]:
    """Plain data for the estimator's facts, and the rows' scores."""
    X, weights, cases = encoded.table.X, encoded.given.weights, encoded.given.cases
    outcomes, scores = _outcomes(card, encoded), card.scores(X)
    most = _MAX_RANGES if encoded.times is None else _MAX_RISK_GROUPS
    cuts = [] if card.link is SOFTMAX else _cuts(scores[:, 0], cases, card.decimals, most)
    places, size = ranges_of(card, cuts, scores), len(card.base) + len(cuts)
    answers = CardPredictor(encoded.target, card).answers_at(scores)
    totals = np.maximum(np.bincount(places, weights, size), 1e-300)
    means = [np.bincount(places, weights * each, size) / totals for each in answers.T]
    ranges: dict[str, Any] = {"cuts": cuts, "rows": np.bincount(places, cases, size).tolist()}
    ranges |= {
        "answers": np.transpose(means).tolist(),
        "ends": [float(scores.min()), float(scores.max())],
    }
    parts = [_of_part(part, X, weights, cases, outcomes) for part in card.parts]
    return {"parts": parts, "ranges": ranges}, scores


def ranges_of(card: Card, cuts: list[float], scores: np.ndarray) -> np.ndarray:
    """By row: the range of its score, which starts at a cut; with several scores, the highest."""
    if card.link is SOFTMAX:
        return scores.argmax(axis=1)
    return np.searchsorted(cuts, scores[:, 0] + 1e-6 * 10.0**-card.decimals, "right")


def _cuts(scores: np.ndarray, cases: np.ndarray, decimals: int, most: int) -> list[float]:
    """Short numbers near some quantiles, with rows between any two."""
    levels, places = np.unique(np.round(scores * 10.0**decimals, 4), return_inverse=True)
    levels, passed = levels / 10.0**decimals, np.bincount(places, cases).cumsum() / cases.sum()
    count, cuts, done = int(np.clip(cases.sum() // _ROWS_OF_A_RANGE, 2, most)), [], -1
    for share in np.arange(1, count) / count:
        first, last = passed.searchsorted([share - 0.25 / count, share + 0.25 / count]).tolist()
        first, last = (min(x, len(levels) - 2) for x in (first, max(first, last - 1)))
        if first > done:
            cuts.append(-round_between(-levels[last + 1], -levels[first]) + 0.0)
            done = int(levels.searchsorted(cuts[-1] - 1e-6 * 10.0**-decimals)) - 1
    return cuts


def _outcomes(card: Card, encoded: Encoded) -> np.ndarray:
    """By row: its amount, or whether it has an event or the second class."""
    if encoded.times is not None:
        return 1.0 * encoded.times["event"]
    return encoded.y if encoded.scale else 1.0 * (encoded.table.y == 1)


def _of_part(part: Part, X: np.ndarray, weights: Any, cases: Any, outcomes: Any) -> dict[str, Any]:
    lines, applies = part.lines_of(np.ascontiguousarray(X[:, part.feature])), part.applies(X)
    own, shares = part.own_points(X), weights / weights.sum()
    by_line = {"rows": cases, "weights": weights, "totals": weights * outcomes}
    mean = (shares * applies) @ own
    return {
        **{
            x: np.bincount(lines, each * applies, len(part.points)).tolist()
            for x, each in by_line.items()
        },
        "mean": mean.tolist(),
        "own_mean": (shares @ own).tolist(),  # as if every row met the further step
        "share": float(shares @ applies),
        "spread": float(np.sum(shares @ np.abs(own * applies[:, None] - mean))),
    }
