"""What a card learns from: the real rows, a sample of them, and that sample under a teacher."""

from typing import Any, NamedTuple

import numpy as np

from .._data.encoding import Encoded
from .._induction.data.table import Table
from .._model.losses import HAZARD, IDENTITY, LOGIT, SOFTMAX, LogLoss
from .objective import CoxObjective, Objective

# Rules are chosen on at most so much. Their points then come from all rows.
_MAX_ROWS, _MAX_CELLS, _MAX_ANSWERS, _MIN_ROWS = 30_000, 10_000_000, 200_000, 2_000
# The teacher's share of all weight is at most this, and it counts for at most so many rows.
_TEACHERS_SHARE, _TEACHERS_ROWS = 0.6, 1_500
_EVEN_SHARE = 0.9  # of all weight, if capping leaves more, the weights are about even


class Lesson(NamedTuple):
    real: Objective
    sample: Objective
    taught: Objective  # the sample itself, if there is no teacher
    counts: np.ndarray  # by row of the sample, which come first among those taught: its real rows
    teachers_share: float
    origin: float  # the scores are those of (y - origin) / unit
    unit: float

    @property
    def nbytes(self) -> int:
        return 3 * self.taught.X.nbytes


def needs_no_teacher(encoded: Encoded) -> bool:
    """With so many rows, a few rules have nothing to learn from a small ensemble."""
    return len(encoded.rows) > _MAX_ROWS // 2


def make_lesson(encoded: Encoded, taught: Table | None) -> Lesson:
    real, origin, unit = _real_objective(encoded)
    rows, factors = _sample_of(real)
    sample = real if len(rows) == len(real.y) else real.take(rows, factors)
    counts = real.cases[rows] * factors
    if taught is None:
        return Lesson(real, sample, sample, counts, 0.0, origin, unit)
    share = min(_TEACHERS_SHARE, _TEACHERS_ROWS / (_TEACHERS_ROWS + real.cases.sum()))
    share /= 2 if real.n_scores > 1 else 1  # its forests blur many classes
    said = _teachers_answers(encoded, taught, origin, unit)
    mixed = _mixed(real, taught, said, share)
    if sample is not real:
        synthetic = np.arange(len(real.y), len(mixed.y))
        mixed = mixed.take(np.append(rows, synthetic), np.append(factors, np.ones(len(synthetic))))
    return Lesson(real, sample, mixed, counts, share, origin, unit)


def with_capped_weights(lesson: Lesson) -> Objective | None:
    """The real rows, none heavier than the mean of its class; None if that is of no use.

    Each class keeps its total, so a card's base still suits them. The weight of an amount tells
    how precise it is, and rows that had to be sampled are too many to lack evidence.
    """
    real = lesson.real
    if lesson.sample is not real or (classes := real.classes()) is None:
        return None

    def of_class(values: np.ndarray) -> np.ndarray:
        return np.bincount(classes, values)[classes]

    totals = of_class(real.weights)
    capped = np.minimum(real.weights, real.cases * totals / of_class(real.cases))
    if capped.sum() > _EVEN_SHARE * real.weights.sum():
        return None
    return real.take(np.arange(len(classes)), capped / real.weights * totals / of_class(capped))


def _real_objective(encoded: Encoded) -> tuple[Objective, float, float]:
    X, weights, cases = encoded.table.X, encoded.table.weights, 1.0 * encoded.given.cases
    if encoded.times is not None:
        return CoxObjective(X, encoded.times, encoded.case_weights, cases, HAZARD), 0.0, 1.0
    if encoded.scale is None:
        y = _scored(encoded.table.y[:, None] == np.arange(len(encoded.classes)))
        loss = LogLoss(LOGIT if len(encoded.classes) == 2 else SOFTMAX)
        return Objective(X, y, weights, cases, loss), 0.0, 1.0
    y, origin = encoded.y, 0.0
    unit = float(np.average(y, weights=weights))
    if encoded.scale.loss.link is IDENTITY:
        origin = unit if np.ptp(y) else float(y[0])
        unit = float(np.sqrt(np.average((y - origin) ** 2, weights=weights))) or abs(origin) or 1.0
    return (
        Objective(X, ((y - origin) / unit)[:, None], weights, cases, encoded.scale.loss),
        origin,
        unit,
    )


def _scored(shares: np.ndarray) -> np.ndarray:
    return (shares[:, 1:] if shares.shape[1] == 2 else shares).astype(float)


def _teachers_answers(encoded: Encoded, taught: Table, origin: float, unit: float) -> np.ndarray:
    if encoded.scale:
        return ((taught.amounts * encoded.scale.unit - origin) / unit)[:, None]
    shares = np.zeros((len(taught.y), len(encoded.classes)))
    shares[:, encoded.class_places] = taught.soft
    return _scored(shares)


def _mixed(real: Objective, taught: Table, said: np.ndarray, share: float) -> Objective:
    """A real row has both its label and the teacher's answer."""
    n_real, own_weights, own_y = len(real.y), real.weights, real.y
    weights: Any = taught.weights
    if isinstance(real, CoxObjective):  # the teacher's baseline gives each row its exposure
        exposures = real.exposures(np.maximum(said[:n_real, 0], 1e-9))
        own_weights, own_y = real.weights * exposures, (real.y["event"] / exposures)[:, None]
    weights = weights * (share * own_weights.sum() / weights.sum())
    totals = said * weights[:, None]
    totals[:n_real] += own_y * ((1 - share) * own_weights)[:, None]
    weights[:n_real] += (1 - share) * own_weights
    return Objective(taught.X, totals / weights[:, None], weights, np.ones(len(weights)), real.loss)


def _sample_of(real: Objective) -> tuple[np.ndarray, np.ndarray]:
    """Some rows, and the factors on their weights. Those of a rare outcome are all kept."""
    n_rows, n_columns = real.X.shape
    most = max(_MIN_ROWS, min(_MAX_ROWS, _MAX_CELLS // n_columns, _MAX_ANSWERS // real.n_scores))
    if n_rows <= most:
        return np.arange(n_rows), np.ones(n_rows)
    y = 1.0 * real.y["event"][:, None] if isinstance(real, CoxObjective) else real.y
    surprise = real.weights * np.abs(y - np.average(y, 0, real.weights)).sum(axis=1) + 1e-300
    chances = np.minimum(1, most * (surprise / surprise.sum() + 1 / n_rows) / 2)
    rows = np.flatnonzero(np.random.default_rng(0).random(n_rows) < chances)
    return rows, 1 / chances[rows]
