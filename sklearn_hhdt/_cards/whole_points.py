"""Small whole points, which with one factor and one base lose least."""

import itertools

import numpy as np

from .._model.cards import part_of, places_by_part
from .objective import curvatures
from .selection import Stage

_N_SCALES, _MAX_MOVES = 24, 100


def whole_points(stage: Stage, signs: np.ndarray, most: int) -> tuple[np.ndarray, float]:
    """And the score that one of them is worth.

    The points are rounded at many scales, and the best is improved by moving one or two at a time.
    The loss is the quadratic around the best unrounded points, with the base left free.
    """
    best = stage.fit.points[1:, 0]
    if not best.any():
        return np.zeros(len(best)), 1.0
    (full,) = curvatures(stage.table, stage.fit.local.hessian, np.zeros(len(stage.table)))
    curvature = full[1:, 1:] - np.outer(full[0, 1:], full[0, 1:]) / full[0, 0]
    lines = _lines(stage)

    def merits(tried: np.ndarray) -> np.ndarray:
        """The root of twice the loss that each saves, at its best factor."""
        is_allowed = (np.abs(tried @ lines.T) <= most).all(axis=1) & (tried * signs >= 0).all(
            axis=1
        )
        sizes = np.sqrt(np.sum(tried @ curvature * tried, axis=1).clip(1e-300))
        return np.where(is_allowed, tried @ curvature @ best / sizes, -np.inf).astype(np.float32)

    scales = np.geomspace(0.4, 2.5, _N_SCALES) * most / np.abs(lines @ best).max()
    starts = np.vstack([np.rint(scales[:, None] * best).clip(-most, most), np.zeros(len(best))])
    found, moves = starts[merits(starts).argmax()], _moves(len(best))
    for _ in range(_MAX_MOVES):
        if not (move := merits(found + moves).argmax()):
            break
        found = found + moves[move]
    return found + 0.0, float(
        found @ curvature @ best / (found @ curvature @ found)
    ) if found.any() else 1.0


def _lines(stage: Stage) -> np.ndarray:
    """Each rule, and each line of the card, as a sum of the rules' points."""
    blocks = [np.eye(len(stage.rules))]
    for places in places_by_part(stage.rules):
        blocks.append(part_of([stage.rules[at] for at in places])[1] @ blocks[0][places])
    return np.vstack(blocks)


def _moves(n_rules: int) -> np.ndarray:
    """The first is none."""
    singles = np.vstack([np.eye(n_rules), -np.eye(n_rules)])
    pairs = [a + b for a, b in itertools.combinations(singles[:80], 2)]
    return np.vstack([np.zeros(n_rules), singles, *pairs])
