"""Friedman's test, with Iman and Davenport's statistic and comparisons of pairs."""

import itertools
import math
from typing import Any

import numpy as np
from scipy import stats
from sklearn.utils import Bunch

from .._checks import check_flag, check_number

_ROUNDING = 1e-12  # the relative difference that the order of a sum can make


def friedman_test(table: Any, higher_is_better: bool = True, alpha: float = 0.05) -> Bunch:
    """Test whether methods differ over several datasets.

    Values that differ only by rounding tie. Ties share their average rank, and the statistics are
    not corrected for them.

    Parameters
    ----------
    table : DataFrame or array-like of shape (n_datasets, n_methods)
        Such as the ``scores`` of `compare`.
    higher_is_better : bool, default=True
    alpha : float, default=0.05
        The significance level of the critical difference.

    Returns
    -------
    Bunch
        ``ranks``, a Series of mean ranks, 1 being the best; Friedman's ``chi2``; Iman and
        Davenport's ``f_statistic`` and its ``p_value``; Nemenyi's ``critical_difference`` and
        ``pairwise_p``, a DataFrame; ``wilcoxon_p``, the same from signed-rank tests with Holm's
        correction; and ``alpha``. If all datasets agree on a strict order, the F
        statistic is infinite, and ``p_value`` is the exact chance of such agreement.

    Examples
    --------
    >>> from sklearn_hhdt import friedman_test
    >>> friedman_test([[0.9, 0.8], [0.7, 0.6], [0.8, 0.9], [0.9, 0.5]]).ranks.tolist()
    [1.25, 1.75]
    """
    import pandas as pd

    check_flag("higher_is_better", higher_is_better)
    check_number("alpha", alpha, 0, 1, "()")
    frame = pd.DataFrame(table).astype(float)
    n, k = frame.shape
    if n < 2 or k < 2:
        raise ValueError(f"table needs at least 2 datasets (rows) and 2 methods; got {n} and {k}.")
    if len(gaps := np.argwhere(frame.isna())):
        row, column = gaps[0]
        raise ValueError(f"table lacks a value for {frame.columns[column]} on {frame.index[row]}.")

    frame = frame.apply(_leveled, axis=1, raw=True)
    ranks = frame.rank(axis=1, ascending=not higher_is_better)
    # Rank sums are multiples of a half, so this is exact and unanimity is not missed.
    spread = ((ranks.sum() - n * (k + 1) / 2) ** 2).sum()
    chi2 = float(12 * spread / (n * k * (k + 1)))
    if chi2 < n * (k - 1):
        f_statistic = (n - 1) * chi2 / (n * (k - 1) - chi2)
        p_value = float(stats.f.sf(f_statistic, k - 1, (k - 1) * (n - 1)))
    else:
        f_statistic, p_value = math.inf, math.exp(-(n - 1) * math.lgamma(k + 1))

    means, unit = ranks.mean(), math.sqrt(k * (k + 1) / (12 * n))
    distances = np.abs(means.to_numpy()[:, None] - means.to_numpy())
    pairwise = stats.studentized_range.sf(distances / unit, k, np.inf)
    return Bunch(
        ranks=means,
        chi2=chi2,
        f_statistic=f_statistic,
        p_value=p_value,
        critical_difference=float(stats.studentized_range.isf(alpha, k, np.inf) * unit),
        pairwise_p=pd.DataFrame(pairwise, index=frame.columns, columns=frame.columns),
        wilcoxon_p=pd.DataFrame(_wilcoxon_holm(frame.to_numpy()), frame.columns, frame.columns),
        alpha=alpha,
    )


def _leveled(values: np.ndarray, scale: float = 0.0) -> np.ndarray:
    """With neighbours that differ only by rounding made equal."""
    order = np.argsort(values)
    ranked, result = values[order], np.empty(len(values))
    rises = ~np.isclose(ranked[1:], ranked[:-1], rtol=_ROUNDING, atol=_ROUNDING * scale)
    result[order] = ranked[np.maximum.accumulate(np.arange(len(values)) * np.append(True, rises))]
    return result


def _wilcoxon_holm(table: np.ndarray) -> np.ndarray:
    pairs, raw = list(itertools.combinations(range(table.shape[1]), 2)), []
    for a, b in pairs:
        differs = table[:, a] != table[:, b]
        gaps, both = table[differs, a] - table[differs, b], np.abs(table[:, [a, b]])
        gaps = np.sign(gaps) * _leveled(np.abs(gaps), both[np.isfinite(both)].max(initial=0))
        raw.append(stats.wilcoxon(gaps).pvalue if len(gaps) else 1.0)
    order, result = np.argsort(raw), np.ones((table.shape[1],) * 2)
    adjusted = np.maximum.accumulate(np.take(raw, order) * np.arange(len(raw), 0, -1))
    for place, p_value in zip(order, np.minimum(adjusted, 1), strict=True):
        result[pairs[place]] = result[pairs[place][::-1]] = p_value
    return result
