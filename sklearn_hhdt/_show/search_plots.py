"""Plots of a search."""

import itertools
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._meta import final_step
from .._search.execution.objectives import OBJECTIVES
from .._search.fitted import FittedSearch
from .style import BLUE, GREEN, GREY, ORANGE, VERMILION, axes

_LABEL_WIDTH, _LABEL_HEIGHT = 15, 9  # in points
_PLAIN_LOOK = {"s": 10, "color": GREY}
_LOOKS = [{"s": 55, "color": GREY, "marker": "^"}, {"s": 45, "color": ORANGE, "marker": "s"}]
_TITLES = {"cost": "Mean work of a fit", "length": "Length of the criterion"}
_TITLES |= {"column_cost": "Mean cost of the columns tested"}
_TITLES |= {f"n_{unit}": f"Mean number of {unit}" for unit in ("nodes", "leaves", "terms", "rules")}


def _fitted_search(search: Any) -> Any:
    search = final_step(search)[0]
    if not isinstance(search, FittedSearch):
        raise ValueError(
            f"Expected a fitted ESCGESearch or MOHeadDTSearch; got {type(search).__name__}."
        )
    check_is_fitted(search)
    return search


def _title(search: Any, name: str = "score") -> str:
    first, scorer = next(iter(search._scorings().items()))
    if name == "score":
        name = scorer if isinstance(scorer, str) and first == name else first
    return _TITLES.get(name, f"Validation {name}")


def _column(search: Any, name: str) -> str:
    for column in (f"mean_test_{name}", f"mean_{name}", name):
        if column in search.cv_results_ and (name in _TITLES or column.startswith("mean_test")):
            return column
    raise ValueError(f"{name!r} is neither one of the search's scores nor one of {OBJECTIVES}.")


def plot_history(search: Any, *, ax: Any = None) -> Any:
    """Plot the best and the mean score by generation, and return the axes.

    Parameters
    ----------
    search : fitted search
    ax : matplotlib Axes, default=None

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_hhdt import MOHeadDTSearch, plot_history
    >>> search = MOHeadDTSearch(n_generations=3).fit(*load_iris(return_X_y=True))
    >>> plot_history(search).get_xlabel()
    'Generation'
    """
    search, ax = _fitted_search(search), axes(ax)
    history, start = search.history_, search.cv_results_["mean_test_score"][0]
    marker = "o" if len(history) < 30 else None
    for column, colour, label in (
        ("best_score", BLUE, "Best so far"),
        ("mean_score", ORANGE, "Mean of the generation"),
    ):
        look = {"color": colour, "marker": marker, "ms": 3, "label": label}
        ax.plot(history["generation"], history[column], **look)
    ax.axhline(start, color=GREY, linestyle="--", label="Starting design")
    ax.set(xlabel="Generation", ylabel=_title(search))
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.legend()
    return ax


def plot_pareto_front(
    search: Any, *, ax: Any = None, x: str | None = None, y: str | None = None
) -> Any:
    """Plot two objectives, with the front, the winner and the start; return the axes.

    Each point of the front is labelled with its index, for ``estimator_at``.

    Parameters
    ----------
    search : fitted search
    ax : matplotlib Axes, default=None
    x, y : str, default=None
        Any two objectives or scores. By default the search's second and first.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_hhdt import MOHeadDTSearch, plot_pareto_front
    >>> search = MOHeadDTSearch(n_generations=3).fit(*load_iris(return_X_y=True))
    >>> plot_pareto_front(search).get_xlabel()
    'Mean number of nodes'
    """
    search, ax = _fitted_search(search), axes(ax)
    objectives = [*np.atleast_1d(search._objectives).tolist(), "n_nodes"]
    x, y = x or objectives[1], y or objectives[0]
    column, upward = _column(search, x), _column(search, y)
    sizes, scores = search.cv_results_[column], search.cv_results_[upward]
    front = search.pareto_front_.sort_values(column)
    _draw_candidates(ax, search.cv_results_["params"], sizes, scores)
    # With further objectives the front is not a staircase in these two.
    is_staircase = front[upward].is_monotonic_increasing or front[upward].is_monotonic_decreasing
    line = "-" if is_staircase else ""
    steps = {"drawstyle": "steps-post", "color": BLUE, "ms": 4, "label": "Pareto front"}
    ax.plot(front[column], front[upward], "o" + line, **steps)
    for row, marker, area, colour, label in (
        (0, "D", 60, GREEN, "Starting design"),
        (search.best_index_, "*", 220, VERMILION, "Winner"),
    ):
        look = {"s": area, "marker": marker, "color": colour, "edgecolors": "black", "zorder": 3}
        ax.scatter(sizes[row], scores[row], label=label, **look)
    if x in _TITLES and np.nanmax(sizes) > 30 * np.nanmin(sizes) > 0:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
    ax.set(xlabel=_title(search, x), ylabel=_title(search, y))
    ax.legend(loc="lower right" if x in _TITLES else "lower left")
    ax.margins(x=0.08, y=0.15)
    _label_points(ax, {row: (sizes[row], scores[row]) for row in front.index})
    return ax


def _draw_candidates(ax: Any, params: list[Any], sizes: np.ndarray, scores: np.ndarray) -> None:
    """Those of each class of estimator have a look of their own."""
    kinds = np.array(
        [type(final_step(x["estimator"])[0]).__name__ if "estimator" in x else "" for x in params]
    )
    for kind, look in zip(
        dict.fromkeys(kinds), itertools.cycle(_LOOKS if kinds[0] else [_PLAIN_LOOK])
    ):
        label, rows = kind or "Candidates", kinds == kind
        ax.scatter(sizes[rows], scores[rows], alpha=0.7, linewidths=0, label=label, **look)


def _label_points(ax: Any, points: dict[int, tuple[float, float]]) -> None:
    """Each label goes above its point, and higher up if another is in its way."""
    ax.figure.draw_without_rendering()
    taken: list[Any] = []
    for row, point in points.items():
        x, y = ax.transData.transform(point) * 72 / ax.figure.dpi
        rise = 1.6 * _LABEL_HEIGHT  # clear of the winner's star
        while any(
            abs(x - a) < _LABEL_WIDTH and abs(y + rise - b) < _LABEL_HEIGHT for a, b in taken
        ):
            rise += _LABEL_HEIGHT
        taken.append((x, y + rise))
        place = {"xytext": (0, rise), "textcoords": "offset points", "ha": "center", "va": "center"}
        leader = {"arrowstyle": "-", "color": GREY, "linewidth": 0.4}
        ax.annotate(str(row), point, fontsize=7, color=BLUE, arrowprops=leader, **place)
