"""A tree drawn with matplotlib."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .._model.times import Times
from .._view.answers import Words, words_for
from .._view.outline import footnotes
from .._view.view import TreeView
from .layouts import lay_out
from .style import GREY, PLAIN, axes, leaf_colour, printable
from .survival_plot import CURVE_WIDTH, draw_small_curves

LEGEND_WIDTH, LEGEND_HEIGHT = 30.0, 6.5  # in multiples of the font size
_TINTS = ("#ffffff", "#fdd9a8", "#f08a4b")  # all light enough for black text

_FONT_SIZE, _LEGIBLE_SIZE = 10, 4
_MAX_INCHES = 40


def plot_tree(
    model: Any,
    *,
    feature_names: Any = None,
    class_names: Any = None,
    max_depth: int | None = None,
    missing_note: bool = True,
    risk: bool = False,
    merge: bool = False,
    node_ids: bool | None = None,
    ax: Any = None,
    times: Any = None,
) -> Any:
    """Draw a tree from left to right, or as an outline if it is deep; return the axes.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    feature_names, class_names : sequence of str, default=None
        Names to use in place of those seen in ``fit``.
    max_depth : int, default=None
        Sum up what lies deeper.
    missing_note : bool, default=True
        Say below the tree what becomes of missing values and unseen categories.
    risk : bool, default=False
        With two classes, show the risk of the estimator's ``positive_class`` at every node, on
        one colour scale, with the cut-off that turns a risk into a decision. A regression tree
        always has such a scale.
    merge : bool, default=False
        Draw as one box each subtree whose leaves all give one decision.
    node_ids : bool, default=None
        Number the leaves, as ``apply`` and the tables do. None does so with ``risk``.
    ax : matplotlib Axes, default=None
        By default, a new figure of the size that the tree needs.
    times : sequence of float, default=None
        For a survival model: the horizons to show. Each leaf also has its curve.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_hhdt import HeadDTClassifier, plot_tree
    >>> ax = plot_tree(HeadDTClassifier().fit(*load_iris(return_X_y=True, as_frame=True)))
    """
    view = TreeView(model, feature_names, class_names, max_depth, merges=merge, times=times)
    shows_level = risk or not view.target.decides
    words = words_for(view, shows_level, risk if node_ids is None else node_ids)
    if risk and not words.has_one_scale:
        raise ValueError(f"risk=True needs two classes, but the tree has {len(view.classes)}.")
    return draw_tree(words, footnotes(words, missing_note), lambda inches: axes(ax, inches))


def draw_tree(words: Words, notes: list[str], make_axes: Callable[[Any], Any]) -> Any:
    if isinstance(words.view.target, Times):
        last = float(f"{words.view.target.follow_up[1]:.3g}")
        notes = [
            *notes,
            f"Each curve is survival from 1 to 0, until time {last:g}; that of all rows is grey.",
        ]
    view, layout = words.view, lay_out(words, notes)
    if has_curves := isinstance(view.target, Times):
        layout = layout._replace(width=layout.width + CURVE_WIDTH + 1)
    if words.shows_level:
        width = max(layout.width, LEGEND_WIDTH + 0.5 * max(map(len, view.classes), default=0))
        layout = layout._replace(width=width, height=layout.height + LEGEND_HEIGHT)
    sides = layout.width, layout.height
    ax = make_axes(tuple(min(x * _FONT_SIZE / 72 + 0.1, _MAX_INCHES) for x in sides))
    scale = ColourScale(words) if words.shows_level else None
    ax.set(xlim=(0, layout.width), ylim=(layout.height, 0))
    ax.set_axis_off()
    ax.figure.draw_without_rendering()
    room = ax.get_window_extent().size * 72 / ax.figure.dpi
    size = min(room[0] / layout.width, room[1] / layout.height, 1.4 * _FONT_SIZE)
    if size < _LEGIBLE_SIZE:
        warnings.warn("The tree is too large to read at this size; pass max_depth.", stacklevel=3)
    for label in layout.labels:
        font = _font(label.scale * size)
        if label.node is not None:
            fill = "white" if view.children(label.node) else leaf_colour(words, label.node)
            fill = scale.colour(label.node) if scale else fill
            font["bbox"] = {"boxstyle": "round,pad=0.35", "facecolor": fill, "edgecolor": "0.35"}
        colour = "black" if label.scale == 1 else "0.35"
        ax.text(
            label.x, label.y, label.text, va=label.anchor, color=colour, in_layout=False, **font
        )
    points = [point for line in layout.lines for point in (*line, (float("nan"),) * 2)]
    ax.plot([x for x, _ in points], [y for _, y in points], color=GREY, linewidth=1, zorder=1)
    if has_curves:
        leaves = [x for x in layout.labels if x.node is not None and not view.children(x.node)]
        draw_small_curves(ax, view.target, leaves)
    if scale:
        scale.draw_legend(ax, layout.height - LEGEND_HEIGHT, _font(0.9 * size))
    return ax


def _font(size: float) -> dict[str, Any]:
    return PLAIN | {"fontsize": max(size, 1)}


class ColourScale:
    def __init__(self, words: Words) -> None:
        from matplotlib import cm, colors, ticker

        self._words = words
        levels = [*map(words.level, words.view.walk()), *words.scale_marks()]
        ends = min(levels), max(levels)
        self._ticks = ticker.MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(*ends)
        tints = colors.LinearSegmentedColormap.from_list("tints", _TINTS)
        self._map = cm.ScalarMappable(colors.Normalize(self._ticks[0], self._ticks[-1]), tints)

    def colour(self, node: int) -> Any:
        return self._map.to_rgba(np.array(self._words.level(node)))

    def draw_legend(self, ax: Any, top: float, font: dict[str, Any]) -> None:
        words = self._words
        bar = ax.inset_axes((1.5, top + 2.2, LEGEND_WIDTH - 4, 0.9), transform=ax.transData)
        bar.set_in_layout(False)
        ax.figure.colorbar(self._map, cax=bar, orientation="horizontal")
        percents = [f"{np.round(100 * tick, 6):g}%" for tick in self._ticks]
        labels = percents if words.scale_unit else list(map(words.number, self._ticks))
        for mark in words.scale_marks()[1:]:
            bar.axvline(mark, color="black", linewidth=2.5)
        bar.set_xticks(self._ticks, labels, **font)
        ax.text(1.5, top + 1.8, printable(words.scale_title), va="bottom", in_layout=False, **font)
