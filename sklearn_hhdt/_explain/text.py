"""A tree as indented text."""

from typing import Any

from .view import TreeView


def export_text(
    model: Any, *, feature_names: Any = None, class_names: Any = None, max_depth: int | None = None
) -> str:
    """Return a tree as text, with a line for each branch.

    A leaf shows its class, its training rows and their class shares. Thresholds have as many
    digits as it takes to part the training rows as the tree does.

    Parameters
    ----------
    model : fitted classifier or search, or a Pipeline ending in one
    feature_names, class_names : sequence of str, default=None
        Names to use in place of those seen in ``fit``.
    max_depth : int, default=None
        Sum up what lies deeper.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, export_text
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> print(export_text(tree, feature_names=["dose"]))
    dose <= 2.5: low (2 rows)
    dose > 2.5: high (2 rows)
    <BLANKLINE>
    A row that lacks a tested value follows every branch, in proportion.
    """
    view = TreeView(model, feature_names, class_names, max_depth)
    if not view.children(0):
        return _leaf(view, 0)
    lines = []
    for node in view.walk():
        if node:
            line = "|   " * (view.tree.depth[node] - 1) + view.condition(view.test(node))
            lines.append(line if view.children(node) else f"{line}: {_leaf(view, node)}")
    return "\n".join([*lines, "", view.missing_note])


def _leaf(view: TreeView, node: int) -> str:
    shares, cut = view.shares(node), view.cut_note(node)
    mix = f": {', '.join(shares)}" if len(shares) > 1 else ""
    return f"{view.classes[view.label(node)]} ({view.rows(node)}{mix})" + f" [{cut}]" * bool(cut)
