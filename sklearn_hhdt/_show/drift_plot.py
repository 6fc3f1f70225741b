"""What `drift_report` found, drawn."""

from typing import Any

import numpy as np

from .._inspect.shifts import STATUSES
from .style import BLUE, GREY, ORANGE, PLAIN, VERMILION, axes, shortened

_COLOURS = dict(zip(STATUSES, (BLUE, ORANGE, VERMILION), strict=True))
_MAX_BARS, _MAX_PERIODS_NAMED = 20, 12


def plot_drift(result: Any) -> Any:
    """Draw how the rows and each column have shifted, and any periods; return the figure.

    Parameters
    ----------
    result : Bunch
        From `drift_report`.
    """
    if not (hasattr(result, "keys") and {"leaves", "columns", "status"} <= result.keys()):
        raise ValueError(f"Expected the result of drift_report; got {type(result).__name__}.")
    has_periods, n_bars = (
        result.periods is not None,
        min(max(len(result.leaves), len(result.columns)), _MAX_BARS),
    )
    figure = axes(None, (10, (top := 1.8 + 0.25 * n_bars) + 2.6 * has_periods)).figure
    figure.clear()
    grid = figure.add_gridspec(1 + has_periods, 2, height_ratios=[top, 2.6][: 1 + has_periods])
    _draw_shares(figure.add_subplot(grid[0, 0]), result.leaves)
    _draw_columns(figure.add_subplot(grid[0, 1]), result.columns)
    if has_periods:
        has_outcomes = "observed" in result.periods
        _draw_periods(
            figure.add_subplot(grid[1, 0] if has_outcomes else grid[1, :]), result.periods
        )
        if has_outcomes:
            _draw_outcomes(figure.add_subplot(grid[1, 1]), result.periods)
    figure.suptitle(f"Status: {result.status}")
    return figure


def _draw_shares(ax: Any, leaves: Any) -> None:
    moved = (leaves["share"] - leaves["training_share"].fillna(0)).abs().nlargest(_MAX_BARS)
    leaves, places = leaves[leaves.index.isin(moved.index)], -np.arange(len(moved))
    ax.barh(places + 0.2, 100 * leaves["training_share"], 0.4, color=GREY, label="training")
    ax.barh(places - 0.2, 100 * leaves["share"], 0.4, color=BLUE, label="now")
    names = (
        [f"leaf {node}" for node in leaves.index] if leaves.index.name == "node" else leaves["rule"]
    )
    ax.set_yticks(places, list(map(shortened, names)), **PLAIN)
    ax.set_xlabel("Share of the rows (%)")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)


def _draw_columns(ax: Any, columns: Any) -> None:
    from matplotlib.patches import Patch

    columns = columns.sort_values("psi", ascending=False, kind="stable")[:_MAX_BARS]
    places = -np.arange(len(columns))
    ax.barh(places, columns["psi"].astype(float), color=[_COLOURS[x] for x in columns["status"]])
    ax.set_yticks(places, list(map(shortened, columns.index)), **PLAIN)
    ax.set(xlabel="Population stability index of the column", xlim=(0, max(0.3, ax.get_xlim()[1])))
    keys = [Patch(color=colour, label=status) for status, colour in _COLOURS.items()]
    ax.legend(handles=keys, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False)


def _name_periods(ax: Any, periods: Any) -> np.ndarray:
    ax.set_xlabel("Period")
    places, every = np.arange(len(periods)), -(-len(periods) // _MAX_PERIODS_NAMED)
    names = [shortened(str(label).removesuffix(" 00:00:00"), 14) for label in periods.index]
    slant = {"rotation": 40, "ha": "right"} if max(map(len, names)) > 4 else {}
    ax.set_xticks(places[::every], names[::every], **slant, **PLAIN)
    return places


def _draw_periods(ax: Any, periods: Any) -> None:
    ax.bar(
        _name_periods(ax, periods), periods["psi"], color=[_COLOURS[x] for x in periods["status"]]
    )
    ax.set(ylabel="Index of the rows' shares", ylim=(0, max(0.3, ax.get_ylim()[1])))


def _draw_outcomes(ax: Any, periods: Any) -> None:
    places = _name_periods(ax, periods)
    ax.plot(places, periods["expected"], "s-", color=GREY, markersize=4, label="expected")
    ax.vlines(places, periods["lower"], periods["upper"], BLUE, alpha=0.4)
    ax.plot(places, periods["observed"], "o", color=BLUE, label="observed, with its 95% interval")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
