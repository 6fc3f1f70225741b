"""Where the parts of a drawn tree go. Lengths are in multiples of the font size."""

import textwrap
from typing import NamedTuple

from .._view.answers import SurvivalWords, Words
from .style import MAX_CATEGORIES_DRAWN, printable

_CHARACTER, _LINE, _PADDING = 0.62, 1.25, 1.6
_NOTE_SCALE = 0.8
_WIDEST_IN_COLUMNS = 100  # about 14 inches
_INDENT, _SUM_CHARACTERS, _MIN_NOTE_CHARACTERS = 1.6, 72, 60

_BOX_CHARACTERS = 40

Point = tuple[float, float]


class Label(NamedTuple):
    x: float  # of its left edge
    y: float
    text: str
    node: int | None = None  # whose box it is, if any
    anchor: str = "center"
    scale: float = 1.0


class Layout(NamedTuple):
    labels: list[Label]
    lines: list[list[Point]]
    width: float
    height: float


def lay_out(words: Words, notes: list[str]) -> Layout:
    layout = _in_columns(words)
    if layout.width > _WIDEST_IN_COLUMNS and words.view.children(0):
        layout = min(layout, _as_outline(words), key=lambda each: each.width)
    if not notes:
        return layout
    room = max(int(layout.width / _CHARACTER / _NOTE_SCALE), _MIN_NOTE_CHARACTERS)
    text = printable("\n".join(textwrap.fill(note, room) for note in notes))
    note = Label(0.2, layout.height + 0.3, text, anchor="top", scale=_NOTE_SCALE)
    width, height = max(layout.width, _NOTE_SCALE * width_of(text)), _NOTE_SCALE * height_of(text)
    return Layout([*layout.labels, note], layout.lines, width, layout.height + height)


def _folded(lines: list[str], most: int) -> str:
    return printable("\n".join(textwrap.fill(x, most) if len(x) > most else x for x in lines))


def width_of(text: str) -> float:
    return _CHARACTER * max(map(len, text.split("\n"))) + _PADDING


def height_of(text: str) -> float:
    return _LINE * (text.count("\n") + 1) + 1.1


def _in_columns(words: Words) -> Layout:
    """The root is on the left, and each level has a column."""
    view, depth = words.view, words.view.tree.depth
    boxes = {
        node: _folded(words.box(node), _BOX_CHARACTERS if view.children(node) else _SUM_CHARACTERS)
        for node in view.walk()
    }
    outcomes = {
        node: printable(words.outcome(view.condition(node), MAX_CATEGORIES_DRAWN)) if node else ""
        for node in boxes
    }
    levels: dict[int, list[int]] = {}
    for node in boxes:
        levels.setdefault(int(depth[node]), []).append(node)
    starts, forks, x, right = {}, {}, 0.6, 0.0
    for level, nodes in sorted(levels.items()):
        starts[level] = x = x + max(width_of(outcomes[node]) if node else 0 for node in nodes)
        right = max(right, x + max(width_of(boxes[node]) for node in nodes))
        forks[level] = x = x + max(width_of(boxes[n]) if view.children(n) else 0 for n in nodes)

    middles, height = _stack_vertically(words, boxes)
    labels, lines = [], []
    for node, text in boxes.items():
        x, y = starts[int(depth[node])], middles[node]
        labels.append(Label(x, y, text, node))
        if node:
            parent = int(view.tree.parent[node])
            start, fork = starts[int(depth[parent])], forks[int(depth[parent])]
            lines.append([(start, middles[parent]), (fork, middles[parent]), (fork, y), (x, y)])
            labels.append(Label(fork + 0.4, y - 0.15, outcomes[node], anchor="bottom"))
    return Layout(labels, lines, right, height)


def _stack_vertically(words: Words, boxes: dict[int, str]) -> tuple[dict[int, float], float]:
    """Each subtree has a band that is high enough for its leaves, and for its own box."""
    children, bands = words.view.children, dict[int, float]()
    for node in reversed(boxes):
        bands[node] = max(height_of(boxes[node]), sum(bands[child] for child in children(node)))
    tops = {0: 0.0}
    for node in boxes:
        y = tops[node] + (bands[node] - sum(bands[child] for child in children(node))) / 2
        for child in children(node):
            tops[child], y = y, y + bands[child]
    middles: dict[int, float] = {}
    for node in reversed(boxes):
        below, half = children(node), height_of(boxes[node]) / 2
        wanted = (middles[below[0]] + middles[below[-1]]) / 2 if below else 0
        middles[node] = min(max(wanted, tops[node] + half), tops[node] + bands[node] - half)
    return middles, bands[0]


def _as_outline(words: Words) -> Layout:
    """A row for each branch, indented by its depth. A sum is written out once, under a name."""
    view, y = words.view, 0.2
    labels, leaves, lines = list[Label](), list[Label](), list[list[Point]]()
    trunks, sum_names = {0: 0.4}, dict[int, str]()  # a trunk is where a node's branches hang from
    for node in view.walk():
        x = 0.6 + _INDENT * int(view.tree.depth[node])
        if node:
            parent, condition = int(view.tree.parent[node]), view.condition(node)
            subject = sum_names.get(parent) or words.subject(condition)
            text = f"{subject} {words.outcome(condition, MAX_CATEGORIES_DRAWN)}"
            text += (
                f"  ({words.level_text(node)})" if words.shows_level and view.children(node) else ""
            )
            text = _folded([text], _SUM_CHARACTERS)
            joint = "\n" if node in view.formulas or isinstance(words, SurvivalWords) else ", "
            box = "" if view.children(node) else printable(joint.join(words.box(node)))
            height = max(height_of(text), height_of(box)) - (0.3 if box else 0.9)
            middle, y, left = y + height / 2, y + height, x - _INDENT + 0.4
            labels.append(Label(x, middle, text))
            lines.append([(left, trunks[parent]), (left, middle), (x - 0.25, middle)])
            trunks[node] = y
            if box:
                leaves.append(Label(x + width_of(text) - 1.2, middle, box, node))
        if view.children(node) and view.tree.n_terms[node]:
            sum_names[node] = f"sum {len(sum_names) + 1}"
            text = printable(_wrapped([f"{sum_names[node]} =", *words.box(node)[:-1]]))
            labels.append(Label(x + 0.3, y + height_of(text) / 2, text, node))
            trunks[node] = y = y + height_of(text)
    column = max(leaf.x for leaf in leaves) + 1.2
    lines += [[(leaf.x, leaf.y), (column, leaf.y)] for leaf in leaves]
    labels += [leaf._replace(x=column) for leaf in leaves]
    return Layout(labels, lines, max(label.x + width_of(label.text) for label in labels), y)


def _wrapped(parts: list[str]) -> str:
    lines = [parts[0]]
    for part in parts[1:]:
        if len(lines[-1]) + len(part) < _SUM_CHARACTERS:
            lines[-1] += f" {part}"
        else:
            lines.append(f"    {part}")
    return "\n".join(lines)
