"""What `check_stability` found, drawn."""

from typing import Any

import numpy as np

from .style import BLUE, GREY, ORANGE, PLAIN, VERMILION, axes, shortened

_MAX_COLUMNS, _MAX_CUT_COLUMNS = 12, 4


def plot_stability(result: Any) -> Any:
    """Draw which columns the refits use, where they cut, and which rows waver; return the figure.

    Parameters
    ----------
    result : Bunch
        From `check_stability`.
    """
    check_stability_result(result)
    return draw_stability(result, axes(None, (10, 6)).figure)


def check_stability_result(result: Any) -> None:
    if not (hasattr(result, "keys") and {"rows", "columns", "thresholds"} <= result.keys()):
        raise ValueError(f"Expected the result of check_stability; got {type(result).__name__}.")


def draw_stability(result: Any, figure: Any) -> Any:
    columns = result.columns[(result.columns["used"] > 0) | result.columns["in_model"]]
    n_cuts = result.thresholds["column"].value_counts()
    cut = [name for name in columns.index if n_cuts.get(name, 0) > 2][:_MAX_CUT_COLUMNS]
    figure.clear()
    grid = figure.add_gridspec(1, 1 + bool(cut))
    left = grid[0].subgridspec(2, 1, height_ratios=[5, 2])
    first = "most important" if result.refitted == "card" else "at the root"
    _draw_columns(figure.add_subplot(left[0]), columns[:_MAX_COLUMNS], first)
    ax = figure.add_subplot(left[1])
    ax.hist(100 * result.rows, np.linspace(0, 100, 11), color=GREY)
    ax.set(xlabel="Refits that repeat a row's prediction (%)", ylabel="Rows")
    for name, cell in zip(cut, grid[-1].subgridspec(max(len(cut), 1), 1), strict=False):
        _draw_cuts(figure.add_subplot(cell), name, result.thresholds, name == cut[0])
    title = f"Refits of the {result.refitted} repeat {result.agreement:.1%} of its predictions"
    if result.refitted == "leaves":
        title = (
            f"With the rules held, refitted leaves repeat {result.agreement:.1%} of its predictions"
        )
    elif result.get("n_held"):
        title += f", with {result.n_held} given test(s) or column(s) held"
    figure.suptitle(title)
    return figure


def _draw_columns(ax: Any, columns: Any, first: str) -> None:
    places = -np.arange(len(columns))
    ax.barh(places, 100 * columns["used"], color=BLUE, label="anywhere")
    ax.barh(places, 100 * columns["at_root"], height=0.4, color=ORANGE, label=first)
    names = [shortened(name) + " *" * is_in for name, is_in in columns["in_model"].items()]
    ax.set_yticks(places, names, **PLAIN)
    ax.set(xlim=(0, 100), xlabel="Refits that use it (%); * in the model")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)


def _draw_cuts(ax: Any, name: str, thresholds: Any, has_legend: bool) -> None:
    cuts = thresholds[thresholds["column"] == name]
    own, others = cuts[cuts["resample"] < 0], cuts[cuts["resample"] >= 0]
    ax.hist(others["threshold"], 30, color=BLUE, label="the refits' cuts")
    ax.vlines(
        own["threshold"], 0, 1, VERMILION, transform=ax.get_xaxis_transform(), label="the model's"
    )
    ax.set_xlabel(shortened(name), **PLAIN)
    ax.yaxis.get_major_locator().set_params(integer=True)
    if has_legend:
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
