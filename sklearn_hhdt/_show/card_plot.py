"""A scorecard drawn with matplotlib. Lengths are in multiples of the font size."""

import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np

from .._model.losses import IDENTITY, SOFTMAX
from .._model.times import Times
from .._view.card_tables import answer_titles, card_notes, points_table
from .._view.card_view import CardView, Line, view_of
from .._view.thresholds import show_exactly
from .._view.view import or_usual
from .style import BLUE, GREY, PALETTE, PLAIN, VERMILION, axes, printable

_FONT_SIZE, _CHARACTER, _LINE, _GUTTER = 9, 0.6, 1.25, 1.3
_WRAPS, _BARS_WIDTH, _SLOPE_HEIGHT, _SCALE_HEIGHT = (26, 30), 17.0, 3.0, 14.0


def plot_card(
    model: Any,
    *,
    feature_names: Any = None,
    class_names: Any = None,
    times: Any = None,
    ax: Any = None,
) -> Any:
    """Draw a scorecard: bands as bars, slopes as lines, and the scale from score to answer.

    It returns the axes.

    Parameters
    ----------
    model : fitted scorecard or search, or a Pipeline ending in one
    feature_names, class_names : sequence of str, default=None
        Names to use in place of those seen in ``fit``.
    times : sequence of float, default=None
        For a survival model: the horizons on the scale. By default one, near the median follow-up.
    ax : matplotlib Axes, default=None
        By default, a new figure of the size that the card needs.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn_hhdt import ScorecardRegressor, plot_card
    >>> ax = plot_card(ScorecardRegressor().fit(*load_diabetes(return_X_y=True, as_frame=True)))
    """
    if not isinstance(
        view := view_of(model, feature_names, class_names, or_usual(times)), CardView
    ):
        raise ValueError("plot_card is for scorecards. For a tree, use plot_tree.")
    return draw_card(view, card_notes(view), lambda inches: axes(ax, inches))


def draw_card(view: CardView, notes: list[str], make_axes: Callable[[Any], Any]) -> Any:
    sheet = _Sheet(view)
    has_scale = view.card.link not in (SOFTMAX, IDENTITY) and bool(view.card.rules)
    note = printable(
        "\n".join(textwrap.fill(x, int(sheet.width / _CHARACTER / 0.8)) for x in notes)
    )
    foot = sheet.edges[-1] + 2.2 + _SCALE_HEIGHT * has_scale
    height = foot + _LINE * 0.85 * (note.count("\n") + 1) * bool(notes) + 0.5
    ax = make_axes((sheet.width * _FONT_SIZE / 72 + 0.1, height * _FONT_SIZE / 72 + 0.1))
    ax.set(xlim=(0, sheet.width), ylim=(height, 0))
    ax.set_axis_off()
    ax.figure.draw_without_rendering()
    room = ax.get_window_extent().size * 72 / ax.figure.dpi
    size = max(1, min(room[0] / sheet.width, room[1] / height, 1.4 * _FONT_SIZE))
    sheet.draw(ax, PLAIN | {"fontsize": size, "in_layout": False})
    if has_scale:
        box = (5.5, sheet.edges[-1] + 3, sheet.width - 7.5, _SCALE_HEIGHT - 5)
        _draw_scale(ax.inset_axes(box, transform=ax.transData), view, size)
    ax.text(0.3, foot, note, va="top", color="0.35", fontsize=0.85 * size, in_layout=False, **PLAIN)
    return ax


class _Sheet:
    """The table of points, with a column of bars at its right."""

    def __init__(self, view: CardView) -> None:
        self._view, table = view, points_table(view)
        wraps = [*_WRAPS, *[12] * len(table.titles)]
        self._rows = [
            [
                printable(textwrap.fill(x, most))
                if len(x) > most and (at < 2 or row is table.titles)
                else printable(x)
                for at, (x, most) in enumerate(zip(row, wraps, strict=False))
            ]
            for row in (table.titles, *table.rows)
        ]
        widths = [
            max(len(x) for cell in column for x in cell.split("\n"))
            for column in zip(*self._rows, strict=True)
        ]
        self._starts = np.append(
            0.3, 0.3 + np.cumsum(_CHARACTER * 1.08 * np.array(widths) + _GUTTER)
        )
        self.width = self._starts[-1] + _BARS_WIDTH + 0.5
        self.edges = np.append(0, np.cumsum(self._heights()))
        self._reach = [x.points * (x.slope.span if x.slope else 1) for x in view.lines]
        self._ends = min([0, *map(np.min, self._reach)]), max([0, *map(np.max, self._reach)])

    def _heights(self) -> np.ndarray:
        lines, n_scores = self._view.lines, len(self._view.card.base)
        heights = np.array(
            [_LINE * max(x.count("\n") + 1 for x in row[1:]) + 0.45 for row in self._rows]
        )
        heights[2:] = np.maximum(
            heights[2:], [_SLOPE_HEIGHT if x.slope else 0.3 * n_scores for x in lines]
        )
        for part in range(
            len(self._view.card.parts)
        ):  # a long name takes the height of all its lines
            rows = [at for at, line in enumerate(lines, 2) if line.part == part]
            needed = _LINE * (self._rows[rows[0]][0].count("\n") + 1) + 0.7
            heights[rows[-1]] += max(0, needed - heights[rows].sum())
        return heights

    def _across(self, points: Any) -> Any:
        low, high = self._ends
        return self._starts[-1] + 2.5 + (_BARS_WIDTH - 5) * (points - low) / (high - low or 1)

    def draw(self, ax: Any, font: dict[str, Any]) -> None:
        view, edges = self._view, self.edges
        for place, (row, top) in enumerate(zip(self._rows, edges, strict=False)):
            for at, cell in enumerate(row):
                x, side = (
                    (self._starts[at], "left")
                    if at < 2
                    else (self._starts[at + 1] - _GUTTER, "right")
                )
                is_class = (
                    place == 0 and view.card.link is SOFTMAX and 2 <= at < 2 + len(view.classes)
                )
                look = {
                    "weight": "bold" if place == 0 or at == 0 else "normal",
                    "ha": side,
                    "va": "top",
                }
                ax.text(
                    x,
                    top + 0.35,
                    cell,
                    color=_colour(at - 2) if is_class else "black",
                    **look,
                    **font,
                )
            if row[0]:
                ax.hlines(
                    top,
                    0,
                    self.width,
                    "black" if place < 2 else "0.8",
                    linewidth=0.8,
                    clip_on=False,
                )
        ax.hlines(edges[-1], 0, self.width, "black", linewidth=0.8)
        if view.lines:
            ax.vlines(self._across(0), edges[2], edges[-1], GREY, linewidth=0.7)
            small = font | {"fontsize": 0.8 * font["fontsize"], "color": "0.35"}
            for end in dict.fromkeys(self._ends):
                ax.text(
                    self._across(end), edges[-1] + 0.3, f"{end:.3g}", ha="center", va="top", **small
                )
            ax.text(
                self._across(np.mean(self._ends)),
                0.35,
                "Points",
                ha="center",
                va="top",
                weight="bold",
                **font,
            )
            for line, reach, top, bottom in zip(
                view.lines, self._reach, edges[2:], edges[3:], strict=False
            ):
                self._draw_line(ax, line, reach, top, bottom, small)

    def _draw_line(
        self, ax: Any, line: Line, reach: Any, top: float, bottom: float, font: Any
    ) -> None:
        sign = self._view.risk_sign() or 1
        colours = (
            [_colour(at) for at in range(len(reach))]
            if len(reach) > 1
            else [VERMILION if sign * reach[0] > 0 else BLUE]
        )
        if line.slope is None:
            height = min(bottom - top - 0.5, max(1.1, 0.3 * len(reach))) / len(reach)
            middles = top + 0.3 + height * (np.arange(len(reach)) + 0.5)
            ax.barh(
                middles,
                self._across(reach) - self._across(0),
                height,
                self._across(0),
                color=colours,
            )
            return
        first, last, zero = top + 0.6, top + _SLOPE_HEIGHT - 0.6, self._across(0)
        for end, colour in zip(self._across(reach), colours, strict=True):
            ax.plot([zero, end], [first, last], "o-", color=colour, markersize=2.5, linewidth=1.3)
        side = 1 if reach[np.abs(reach).argmax()] > 0 else -1
        far = self._across(reach.max() if side > 0 else reach.min())
        for x, y, value, way in (
            (zero, first, line.slope.low, -side),
            (far, last, line.slope.high, side),
        ):
            ax.text(
                x + 0.4 * way,
                y,
                show_exactly(value),
                ha="left" if way > 0 else "right",
                va="center",
                **font,
            )


def _colour(place: int) -> str:
    return PALETTE[place % len(PALETTE)]


def _draw_scale(ax: Any, view: CardView, size: float) -> None:
    low, high = view.facts["ranges"]["ends"]
    scores = np.linspace(low, high, 200)
    answers, titles = view.predictor.answers_at(scores[:, None]), answer_titles(view)
    if is_survival := isinstance(view.target, Times):
        answers, titles = answers[:, 1:], titles[1:]
    elif view.classes:
        answers = answers[:, [view.positive]]
    for at, (curve, title) in enumerate(zip(answers.T, titles, strict=True)):
        ax.plot(scores, curve, color=_colour(at), label=title)
    if view.classes or is_survival:
        ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    if len(titles) > 1:
        ax.legend(frameon=False, fontsize=0.9 * size)
    ax.set_xlabel("Score", fontsize=size)
    ax.set_ylabel(
        printable(textwrap.fill(titles[0] if len(titles) == 1 else "Survival", 18)),
        fontsize=size,
        **PLAIN,
    )
    ax.xaxis.get_major_locator().set_params(integer=view.card.decimals <= 0)
    ax.set(ylim=(0, None), in_layout=False)
    ax.tick_params(labelsize=0.9 * size)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="0.92")
