"""A tree drawn with matplotlib."""

import warnings
from typing import Any, NamedTuple

from .style import GREY, MAX_CATEGORIES_DRAWN, axes, class_colour
from .view import TreeView

# Sizes in multiples of the font size.
_CHARACTER, _LINE, _PADDING = 0.62, 1.25, 1.6
_FONT_SIZE, _LEGIBLE_SIZE = 10, 4
_MAX_INCHES = 40


class _Layout(NamedTuple):
    """The root is on the left and each leaf has a row, which leaves room for long names."""

    places: dict[int, tuple[float, float]]  # of the left edge of each box
    edges: dict[int, float]  # where the branches of each level start
    width: float
    height: float


def plot_tree(
    model: Any,
    *,
    feature_names: Any = None,
    class_names: Any = None,
    max_depth: int | None = None,
    ax: Any = None,
) -> Any:
    """Draw a tree from left to right, and return the axes.

    Parameters
    ----------
    model : fitted classifier or search, or a Pipeline ending in one
    feature_names, class_names : sequence of str, default=None
        Names to use in place of those seen in ``fit``.
    max_depth : int, default=None
        Sum up what lies deeper.
    ax : matplotlib Axes, default=None
        By default, a new figure of the size that the tree needs.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn_hhdt import HeadDTClassifier, plot_tree
    >>> ax = plot_tree(HeadDTClassifier().fit(*load_iris(return_X_y=True, as_frame=True)))
    """
    view = TreeView(model, feature_names, class_names, max_depth)
    boxes = {node: "\n".join(view.box(node)) for node in view.walk()}
    outcomes = {n: view.outcome(view.test(n), MAX_CATEGORIES_DRAWN) for n in boxes if n}
    layout = _lay_out(view, boxes, outcomes)
    width, height = (min(x * _FONT_SIZE / 72 + 0.1, _MAX_INCHES) for x in layout[2:])
    ax = axes(ax, (width, height))
    ax.set(xlim=(0, layout.width), ylim=(layout.height, 0))
    ax.set_axis_off()
    ax.figure.draw_without_rendering()
    room = ax.get_window_extent().size * 72 / ax.figure.dpi
    size = min(room[0] / layout.width, room[1] / layout.height, 1.4 * _FONT_SIZE)
    if size < _LEGIBLE_SIZE:
        warnings.warn("The tree is too large to read at this size; pass max_depth.", stacklevel=2)
    font = {"fontsize": max(size, 1), "parse_math": False, "usetex": False, "in_layout": False}

    segments: list[tuple[float, float]] = []
    for node, (x, y) in layout.places.items():
        fill = "white" if view.children(node) else class_colour(view.label(node), view.share(node))
        frame = {"boxstyle": "round,pad=0.35", "facecolor": fill, "edgecolor": "0.35"}
        ax.text(x, y, boxes[node], va="center", bbox=frame, **font)
        if node:
            parent = int(view.tree.parent[node])
            (start, level), fork = layout.places[parent], layout.edges[view.tree.depth[parent]]
            segments += [(start, level), (fork, level), (fork, y), (x, y), (float("nan"),) * 2]
            ax.text(fork + 0.4, y - 0.15, outcomes[node], va="bottom", **font)
    ax.plot([x for x, _ in segments], [y for _, y in segments], color=GREY, linewidth=1, zorder=1)
    if outcomes:
        note = font | {"fontsize": max(0.8 * size, 1)}
        ax.text(0.2, layout.height - 0.2, view.missing_note, va="bottom", color="0.35", **note)
    return ax


def _width(text: str) -> float:
    return _CHARACTER * max(map(len, text.split("\n"))) + _PADDING


def _lay_out(view: TreeView, boxes: dict[int, str], outcomes: dict[int, str]) -> _Layout:
    levels: dict[int, list[int]] = {}
    for node in boxes:
        levels.setdefault(int(view.tree.depth[node]), []).append(node)
    starts, edges, x, right = {}, {}, 0.6, 0.8 * _width(view.missing_note)
    for depth, nodes in sorted(levels.items()):
        starts[depth] = x = x + max(_width(outcomes[node]) if node else 0 for node in nodes)
        right = max(right, x + max(_width(boxes[node]) for node in nodes))
        edges[depth] = x = x + max(_width(boxes[n]) if view.children(n) else 0 for n in nodes)

    heights, y = {}, 0.0
    for node in (node for node in boxes if not view.children(node)):
        extent = _LINE * (boxes[node].count("\n") + 1) + 1.1
        heights[node], y = y + extent / 2, y + extent
    for node in reversed(boxes):
        if children := view.children(node):
            heights[node] = (heights[children[0]] + heights[children[-1]]) / 2
    places = {node: (starts[int(view.tree.depth[node])], heights[node]) for node in boxes}
    return _Layout(places, edges, right, y + 1.5)
