"""Survival curves: those of a model's groups, and the small ones in a tree's leaves."""

import textwrap
from typing import Any

import numpy as np

from .._checks import check_times
from .._inspect.leaf_table import Evidence
from .._inspect.rows import segments_of
from .._model.curves import Curve
from .._model.times import Times
from .._view.card_view import CardView, view_of
from .._view.view import USUAL, TreeView
from .layouts import Label, height_of, width_of
from .style import BLUE, GREY, PALETTE, PLAIN, axes, printable

CURVE_WIDTH = 7.5  # in multiples of the font size
_COLOURS = [PALETTE[at] for at in (0, 4, 2, 1, 3, 5)]  # from the lowest risk to the highest
_LINE, _MAX_MARKS = 12.5, 150
# Of a column of the legend, in characters, lines and inches; and the lines of one rule.
_LEGEND_CHARACTERS, _LEGEND_LINES, _LEGEND_INCHES, _MAX_RULE_LINES = 46, 28, 3.1, 8


def plot_survival(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    times: Any = None,
    ax: Any = None,
) -> Any:
    """Draw a Kaplan-Meier curve for each leaf, or each range of score; return the axes.

    Each has its 95% band, marks for censoring and its numbers at risk. On rows that the model was
    not fitted on, the log-rank test's p-value is shown.

    Parameters
    ----------
    model : fitted survival model or search, or a Pipeline ending in one
    X : table of shape (n_samples, n_features), default=None
        By default the curves are those of the training rows.
    y : events and times, default=None
    sample_weight : array-like of shape (n_samples,), default=None
    times : sequence of float, default=None
        Where to mark the axis, and count those at risk.
    ax : matplotlib Axes, default=None

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_hhdt import HeadDTSurvival, plot_survival
    >>> X = pd.DataFrame({"stage": ["I"] * 40 + ["IV"] * 40})
    >>> y = pd.DataFrame({"event": True, "time": [*range(21, 61), *range(1, 41)]})
    >>> plot_survival(HeadDTSurvival().fit(X, y)).get_ylabel()
    'Survival probability'
    """
    if not isinstance((view := view_of(model, times=USUAL)).target, Times):
        raise ValueError(
            f"plot_survival is for survival models, not {type(view.estimator).__name__}."
        )
    if (X is None) != (y is None):
        raise ValueError("plot_survival needs both X and y, or neither.")
    evidence = None if X is None else Evidence(view, X, y, sample_weight, "plot_survival")
    return draw_survival(view, evidence, times, lambda inches: axes(ax, inches))


def draw_survival(view: TreeView | CardView, evidence: Any, times: Any, make_axes: Any) -> Any:
    parts = segments_of(view)
    curves = evidence.curves().curves if evidence else [view.target.curves[x] for x in parts.index]
    order = [at for at in np.argsort(parts.answers[:, 0], kind="stable") if len(curves[at].times)]
    order = [at for at in order if evidence or parts.trained[at]]
    is_tree, last = isinstance(view, TreeView), max(curves[at].times[-1] for at in order)
    names = [
        f"Leaf {parts.index[at]}" if is_tree else f"Group {n}" for n, at in enumerate(order, 1)
    ]
    labels = [_label(name, parts.rules[at]) for name, at in zip(names, order, strict=True)]
    n_columns = _legend_columns(labels)
    ax = make_axes((5.9 + n_columns * _LEGEND_INCHES, 4.4 + len(order) * _LINE / 72))
    ax.set(xlim=(0, 1.02 * last or 1), ylim=(0, 1.02), xlabel="Time", ylabel="Survival probability")
    ax.spines[["top", "right"]].set_visible(False)
    ticks = [x for x in ax.get_xticks() if 0 <= x <= last] if times is None else check_times(times)
    ax.set_xticks(ticks)
    _below(ax, 0, 0, "Number at risk", color="black", weight="bold", ha="left")
    groups = zip(order, names, labels, _colours(len(order)), strict=True)
    for line, (at, name, label, colour) in enumerate(groups, 1):
        _draw_curve(ax, curves[at], colour, label, 0.16 if len(order) < 5 else 0.08)
        _below(ax, 0, line, name, shift=-22, color=colour, ha="right", weight="bold")
        for tick, count in zip(ticks, curves[at].n_at_risk(ticks), strict=True):
            _below(ax, tick, line, f"{count:,.0f}", ha="center")
    beside = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "ncols": n_columns}
    legend = ax.legend(frameon=False, fontsize=8, **beside)
    for text in legend.get_texts():
        text.set(**PLAIN)
    if evidence and np.isfinite(
        p_value := evidence.log_rank_p() if not evidence.are_training_rows else np.nan
    ):
        shown = "< 0.001" if p_value < 0.001 else f"= {p_value:.2g}"
        ax.text(0.02, 0.03, f"Log-rank p {shown}", transform=ax.transAxes, fontsize=9)
    return ax


def _label(name: str, rule: str) -> str:
    wrapping: Any = {"subsequent_indent": "   ", "max_lines": _MAX_RULE_LINES, "placeholder": " …"}
    return printable(textwrap.fill(f"{name}: {rule}", _LEGEND_CHARACTERS, **wrapping))


def _legend_columns(labels: list[str]) -> int:
    """The fewest that are no taller than the curves and the numbers at risk below them."""
    heights, n_columns = [label.count("\n") + 1.4 for label in labels], 1
    while max(map(sum, np.array_split(heights, n_columns))) > _LEGEND_LINES + len(labels):
        n_columns += 1
    return n_columns


def _colours(count: int) -> list[Any]:
    if count <= len(_COLOURS):
        return [_COLOURS[at] for at in np.linspace(0, len(_COLOURS) - 1, count).round().astype(int)]
    import matplotlib

    return list(
        matplotlib.colormaps["turbo"](np.linspace(0.03, 0.97, count)) * [0.85, 0.85, 0.85, 1]
    )


def _draw_curve(ax: Any, curve: Curve, colour: Any, label: str, tint: float) -> None:
    times = np.append(0, curve.times)
    low, high = (np.append(1, each) for each in curve.interval(curve.times))
    ax.fill_between(times, low, high, step="post", color=colour, alpha=tint, linewidth=0)
    ax.step(
        times, np.append(1, curve.survival), where="post", color=colour, label=label, linewidth=1.4
    )
    marks = curve.times[curve.censored > 0]
    marks = marks[:: 1 + len(marks) // _MAX_MARKS]
    ax.plot(marks, curve.at(marks), "|", color=colour, markersize=4.5, markeredgewidth=0.7)


def _below(ax: Any, time: float, line: int, text: str, shift: float = 0, **font: Any) -> None:
    place = {"xycoords": ax.get_xaxis_transform(), "textcoords": "offset points"}
    ax.annotate(
        text,
        (time, 0),
        (shift, -48 - _LINE * line),
        fontsize=9,
        annotation_clip=False,
        **place,
        **font,
    )


def draw_small_curves(ax: Any, target: Times, leaves: list[Label]) -> None:
    """To the right of the leaves' boxes, in the units of a tree's layout."""
    for leaf in leaves:
        left, height = leaf.x + width_of(leaf.text) - 0.6, min(height_of(leaf.text) - 0.9, 4.5)
        top, right = leaf.y - height / 2, left + CURVE_WIDTH
        ax.plot([left, left, right], [top, top + height, top + height], color="0.35", linewidth=0.6)
        for node, look in ((0, {"color": GREY, "linewidth": 0.7}), (leaf.node, {"color": BLUE})):
            curve = target.curves[node or 0]
            times = np.append(0, curve.times) / (target.follow_up[1] or 1)
            ax.step(
                left + CURVE_WIDTH * times,
                top + height * np.append(0, 1 - curve.survival),
                where="post",
                **look,
            )
