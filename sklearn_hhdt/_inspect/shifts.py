"""Whether a batch is spread over some cells as the training rows were, allowing for both sizes."""

from typing import NamedTuple

import numpy as np
from scipy import stats

STATUSES = STEADY, LOOK, ACT = "steady", "look", "act"

_LEAST_SHARE = 1e-4  # keeps the index finite where a cell is empty
_LOOK_PSI, _ACT_PSI = 0.1, 0.25  # by custom
_LOOK_LEVEL, _ACT_LEVEL = 0.02, 0.001  # for all the comparisons of a report together
_LEAST_EXPECTED = 5
_NEW_FACTOR, _NEW_SHARE = 10, 0.005  # a cell that changes so much needs a look


class Shift(NamedTuple):
    psi: float
    p_value: float
    excess: float  # the part of the index that chance does not explain

    def status(self, n_comparisons: int) -> str:
        chance = self.p_value * n_comparisons
        if chance < _ACT_LEVEL and self.excess > _ACT_PSI:
            return ACT
        return LOOK if chance < _LOOK_LEVEL and self.excess >= _LOOK_PSI else STEADY


UNKNOWN = Shift(np.nan, np.nan, np.nan)


def shift_between(trained: np.ndarray, seen: np.ndarray, moved: np.ndarray | float = 0.0) -> Shift:
    """Of two sets of counts. ``moved`` shifts those of training, for the tests alone."""
    if np.isnan(trained).any() or not seen.any():
        return UNKNOWN
    before, after = (np.maximum(each / each.sum(), _LEAST_SHARE) for each in (trained, seen))
    psi = float((after - before) @ np.log(after / before))
    is_filled = trained + moved + seen > 0
    trained, seen = np.rint(trained + moved)[is_filled], seen[is_filled]
    n, m = trained.sum(), seen.sum()
    # Fisher's test catches one small cell that changes much, and χ² many that change a little.
    cells = (
        stats.hypergeom(n + m, m, trained + seen)
        if n + m < 2_000
        else stats.binom(trained + seen, m / (n + m))
    )
    by_cell = 2 * np.minimum(cells.cdf(seen), cells.sf(seen - 1))
    p_value = min(1.0, 2 * len(seen) * by_cell.min(), 2 * _chi_squared(trained, seen))
    before, after = (
        np.maximum(trained / n, _LEAST_SHARE),
        np.maximum(seen / m, 0.5 / m * (trained / n > 0.5 / m)),
    )
    after = np.maximum(after, _LEAST_SHARE)
    excess = (after - before) @ np.log(after / before) - (len(seen) - 1) * (1 / n + 1 / m)
    is_new = (np.abs(np.log(after / before)) > np.log(_NEW_FACTOR)) & (
        np.abs(after - before) > _NEW_SHARE
    )
    if (is_new & (by_cell * len(seen) < _ACT_LEVEL)).any():
        excess = max(excess, _LOOK_PSI)
    return Shift(psi, float(p_value), float(excess))


def shift_with_unseen(trained: np.ndarray, seen: np.ndarray, singles: float) -> Shift:
    """Of a column, whose last two cells are gaps and unseen categories.

    ``singles`` is the number of categories that training saw only once. Unseen ones may be as
    common, give or take that number's error; fewer are no change.
    """
    if not singles:
        return shift_between(trained, seen)
    n_known, unseen = trained[:-2].sum(), seen[-1] / max(seen[:-2].sum() + seen[-1], 1)
    share = min(1.0, singles / n_known)
    allowed = min(unseen, share + 2 * np.sqrt(share * (1 - share) / n_known))
    moved = allowed * np.append(-trained[:-2], [0, n_known])
    shift = shift_between(trained, seen, moved)
    # Training overstates the cells that hold its singles, which adds at most their odds.
    joined = shift_between(*(np.append(x[:-2].sum(), x[-2:]) for x in (trained, seen, moved)))
    return shift._replace(excess=max(shift.excess - share / max(1 - share, 1e-9), joined.excess))


def _chi_squared(trained: np.ndarray, seen: np.ndarray) -> float:
    """Its p-value, with neighbouring cells joined until each is large enough."""
    pooled = trained + seen
    expected = pooled * min(trained.sum(), seen.sum()) / pooled.sum()
    starts, held = [0], 0.0
    for cell, (size, left) in enumerate(zip(expected, expected[::-1].cumsum()[::-1], strict=True)):
        if min(held, left) >= _LEAST_EXPECTED:
            starts, held = [*starts, cell], 0.0
        held += size
    table = np.add.reduceat([trained, seen], starts, axis=1)
    return float(stats.chi2_contingency(table, correction=False).pvalue)
