"""A tree in Graphviz's DOT language."""

from typing import Any

from .._view.answers import words_for
from .._view.outline import footnotes
from .._view.view import TreeView
from .style import MAX_CATEGORIES_DRAWN, leaf_colour, printable

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})
# Graphviz refuses a string of more than 16,384 bytes, and a box that is too wide.
_MAX_LINE = 200


def export_graphviz(
    model: Any,
    *,
    feature_names: Any = None,
    class_names: Any = None,
    max_depth: int | None = None,
    missing_note: bool = True,
    times: Any = None,
) -> str:
    """Return a tree as DOT text, for ``dot -Tsvg`` or ``graphviz.Source``.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    feature_names, class_names : sequence of str, default=None
        Names to use in place of those seen in ``fit``.
    max_depth : int, default=None
        Sum up what lies deeper.
    missing_note : bool, default=True
        Say below the tree what becomes of missing values and unseen categories.
    times : sequence of float, default=None
        For a survival model: the horizons to show.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, export_graphviz
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> export_graphviz(tree).splitlines()[0]
    'digraph tree {'
    """
    view = TreeView(model, feature_names, class_names, max_depth, times=times)
    words = words_for(view)
    notes = _quoted(*footnotes(words, missing_note))
    lines = [
        f'graph [label={notes}, fontname="Helvetica", fontsize=10]',
        "graph [ordering=out]",
        'node [shape=box, style="rounded,filled", fillcolor=white, fontname="Helvetica"]',
        'edge [fontname="Helvetica", fontsize=11]',
    ]
    for node in view.walk():
        box = words.box(node, in_full=True)
        fill = "" if view.children(node) else f', fillcolor="{leaf_colour(words, node)}"'
        lines.append(f"{node} [label={_quoted(*box)}{fill}]")
        if node:
            outcome = words.outcome(view.condition(node), MAX_CATEGORIES_DRAWN)
            lines.append(f"{view.tree.parent[node]} -> {node} [label={_quoted(f' {outcome} ')}]")
    return "digraph tree {\n" + "".join(f"    {line};\n" for line in lines) + "}\n"


def _quoted(*lines: str) -> str:
    text = printable("\n".join(lines))
    pieces = [text[start : start + _MAX_LINE] for start in range(0, len(text), _MAX_LINE)] or [""]
    pieces = [piece + "\n" * ("\n" not in piece) for piece in pieces[:-1]] + pieces[-1:]
    return " + ".join(f'"{piece.translate(_ESCAPES)}"' for piece in pieces)
