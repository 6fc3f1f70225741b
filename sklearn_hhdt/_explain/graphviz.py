"""A tree in Graphviz's DOT language."""

from typing import Any

from .style import MAX_CATEGORIES_DRAWN, class_colour
from .view import TreeView

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "", "&": "&amp;", "\0": ""})


def export_graphviz(
    model: Any, *, feature_names: Any = None, class_names: Any = None, max_depth: int | None = None
) -> str:
    """Return a tree as DOT text, for ``dot -Tsvg`` or ``graphviz.Source``.

    Parameters
    ----------
    model : fitted classifier or search, or a Pipeline ending in one
    feature_names, class_names : sequence of str, default=None
        Names to use in place of those seen in ``fit``.
    max_depth : int, default=None
        Sum up what lies deeper.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, export_graphviz
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], [0, 0, 1, 1])
    >>> export_graphviz(tree).splitlines()[0]
    'digraph tree {'
    """
    view = TreeView(model, feature_names, class_names, max_depth)
    lines = [
        f'graph [label={_quoted(view.missing_note)}, fontname="Helvetica", fontsize=10]',
        "graph [ordering=out]",
        'node [shape=box, style="rounded,filled", fillcolor=white, fontname="Helvetica"]',
        'edge [fontname="Helvetica", fontsize=11]',
    ]
    for node in view.walk():
        box, fill = view.box(node), ""
        if not view.children(node):
            fill = f', fillcolor="{class_colour(view.label(node), view.share(node))}"'
            box += view.shares(node)[1:]
        lines.append(f"{node} [label={_quoted(*box)}{fill}]")
        if node:
            outcome = view.outcome(view.test(node), MAX_CATEGORIES_DRAWN)
            lines.append(f"{view.tree.parent[node]} -> {node} [label={_quoted(f' {outcome} ')}]")
    return "digraph tree {\n" + "".join(f"    {line};\n" for line in lines) + "}\n"


def _quoted(*lines: str) -> str:
    return '"' + "\n".join(lines).translate(_ESCAPES) + '"'
