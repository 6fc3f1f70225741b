"""The critical-difference diagram."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._show.style import BLUE, VERMILION, axes
from .friedman import friedman_test


def plot_critical_difference(result: Any, *, ax: Any = None) -> Any:
    """Plot mean ranks, joining the methods that Nemenyi's test cannot tell apart.

    Parameters
    ----------
    result : Bunch or table
        What `friedman_test` or `compare` returned, or a table of scores.
    ax : matplotlib Axes, default=None

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> from sklearn_hhdt import friedman_test, plot_critical_difference
    >>> ax = plot_critical_difference(friedman_test([[0.9, 0.8], [0.7, 0.6], [0.8, 0.9]]))
    """
    if not (isinstance(result, Mapping) and "ranks" in result):
        is_comparison = isinstance(result, Mapping) and "scores" in result
        result = friedman_test(result["scores"] if is_comparison else result)
    ranks, difference = result["ranks"].sort_values(kind="stable"), result["critical_difference"]
    k, groups = len(ranks), _alike(ranks.to_numpy(), difference)
    top = 1 + 0.35 * len(groups)
    ax = axes(ax, (6.4, 1.2 + 0.3 * (k + top)))
    for row, (name, rank) in enumerate(ranks.items()):
        ax.plot([rank, rank, k + 0.05], [0, top + row, top + row], color="0.3", linewidth=1)
        ax.plot(rank, 0, "o", color="0.3", ms=4, clip_on=False)
        ax.text(k + 0.08, top + row, f"{name} ({rank:.2f})", va="center", parse_math=False)
    for row, (low, high) in enumerate(groups):
        ax.plot([low - 0.02, high + 0.02], [0.45 + 0.35 * row] * 2, color=BLUE, linewidth=4)
    bottom = top + k
    ax.plot([1, min(1 + difference, k)], [bottom] * 2, "|-", color=VERMILION, clip_on=False)
    ax.text(1, bottom + 0.25, f"critical difference {difference:.2f}", va="top")
    ax.set(xlim=(0.95, k + 0.05), ylim=(bottom + 1, 0), yticks=[], xticks=range(1, k + 1))
    ax.set_xlabel("Mean rank (1 is best)")
    ax.xaxis.tick_top()
    ax.xaxis.set_label_position("top")
    ax.spines[["left", "right", "bottom"]].set_visible(False)
    return ax


def _alike(ranks: np.ndarray, difference: float) -> list[tuple[float, float]]:
    """The longest runs of sorted ranks that lie within the critical difference."""
    ends = np.searchsorted(ranks, ranks + difference, side="left") - 1
    is_longest = np.diff(ends, prepend=-1) > 0
    return [(ranks[a], ranks[b]) for a, b in enumerate(ends) if is_longest[a] and b > a]
