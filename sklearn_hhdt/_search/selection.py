"""``selection="auto"``: choosing a winner when the scores are too noisy to rank by alone."""

import numpy as np
from scipy import stats

from .execution.objectives import BRIER, SCORE
from .run import Run

_MIN_STUDIES = 3
_SIGNIFICANCE = 0.05
_STEADY_TOLERANCE = 0.005


def with_brier_score(run: Run) -> int | None:
    """The usual rule, on the mean of the score and a Brier score of the same scale.

    A hit or a miss says less about a row than its probability does, so this mean is less noisy,
    and its tolerance is narrower.
    """
    archive, settings = run.archive, run.settings
    brier = archive.by_dataset(archive.measures)[:, :, BRIER].mean(axis=1)
    objectives = archive.objectives[:, settings.columns]
    if np.isnan(brier[~np.isnan(objectives[:, 0])]).any():
        return None
    objectives[:, 0] = (objectives[:, 0] + brier / 2) / 2
    return settings.with_score_tolerance(_STEADY_TOLERANCE).ranking.winner(objectives)


def unless_unproven(run: Run, winner: int) -> int:
    """Row 0, unless choosing pays on studies that had no part in the choice.

    Each study in turn is left out, and the best candidate on the others is tried on it. With too
    few studies, folds take their place.
    """
    archive = run.archive
    by_fold = archive.measures[:, :, SCORE]
    by_study = archive.by_dataset(archive.measures)[:, :, SCORE]
    scores = by_study if by_study.shape[1] >= _MIN_STUDIES else by_fold
    n = scores.shape[1]
    if n < 2 or not np.isfinite(scores[0]).all():
        return winner
    gains = scores - scores[0]
    sound = gains[np.isfinite(gains).all(axis=1)]
    chosen = (sound.sum(axis=1, keepdims=True) - sound).round(12).argmax(axis=0)
    left_out = sound[chosen, np.arange(n)]
    noise = stats.t.isf(_SIGNIFICANCE, n - 1) * left_out.std(ddof=1) / np.sqrt(n)
    return winner if left_out.mean() > noise else 0
