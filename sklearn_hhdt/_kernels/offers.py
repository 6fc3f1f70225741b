"""What each candidate rule would save a card, by the quadratic around its fit."""

from typing import NamedTuple

import numpy as np

from .._compat.jit import inlined, kernel


class Quadratic(NamedTuple):
    """A line is the base or a rule of the card."""

    crossed: np.ndarray  # by offer and score: its gradient, then its curvature with each line
    squared: np.ndarray  # by offer and score: its own curvature; infinite if it is not allowed
    signs: np.ndarray  # by offer: that which its points may have; 0 for both
    shadows: np.ndarray  # by score, offer and line: how much of the line mimics the offer
    points: np.ndarray  # by score and line
    doubts: np.ndarray  # by score and line: the variance of its points


@kernel
def add_by_bin(sums: np.ndarray, bins: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """``sums`` are by row, and ``out`` by bin."""
    for row in rows:
        source, target = sums[row], out[bins[row]]
        for place in range(len(source)):
            target[place] += source[place]


@kernel
def add_gains(loss: Quadratic, out: np.ndarray) -> None:
    """By offer: when it is added, and then in place of each rule. Each score is taken alone."""
    for offer in range(len(out)):
        for score in range(len(loss.points)):
            slope, curvature = loss.crossed[offer, score, 0], _left_over(loss, offer, score)
            for line in range(out.shape[1]):
                stays = line == 0  # the base, whose place is for the plain addition
                shadow = 0.0 if stays else loss.shadows[score, offer, line]
                points = 0.0 if stays else loss.points[score, line]
                doubt = loss.doubts[score, line]
                pull = slope - points * shadow / doubt
                saved = pull * pull / (curvature + shadow * shadow / doubt)
                out[offer, line] += (saved - points * points / doubt) / 2
                if pull * loss.signs[offer] > 0 or curvature == np.inf:
                    out[offer, line] = -np.inf


@inlined
def _left_over(loss: Quadratic, offer: int, score: int) -> float:
    """The curvature of an offer that the card's lines do not account for."""
    own, shared = loss.squared[offer, score], 0.0
    for line in range(loss.points.shape[1]):
        shared += loss.shadows[score, offer, line] * loss.crossed[offer, score, line + 1]
    return max(own - shared, 1e-6 * own)
