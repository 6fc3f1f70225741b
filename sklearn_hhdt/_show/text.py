"""A tree as indented text, and a scorecard as tables."""

import html
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from .._compat.display import tree_as_html
from .._view.answers import words_for
from .._view.card_tables import TextTable, card_notes, points_table, scale_table
from .._view.card_view import CardView, view_of
from .._view.outline import outline
from .._view.view import TreeView, or_usual
from .style import printable

_MAX_NOTEBOOK_NODES, _MAX_WIDTH = 80, 48


def export_text(
    model: Any,
    *,
    feature_names: Any = None,
    class_names: Any = None,
    max_depth: int | None = None,
    missing_note: bool = True,
    node_ids: bool = False,
    times: Any = None,
) -> str:
    """Return a tree as text, with a line for each branch; or a scorecard, as tables.

    A leaf shows its class, its real training rows, any weight, and its probabilities. Thresholds
    are exact; ``thresholds="rounded"`` in the estimator keeps them short.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    feature_names, class_names : sequence of str, default=None
        Names to use in place of those seen in ``fit``.
    max_depth : int, default=None
        Sum up what lies deeper.
    missing_note : bool, default=True
        Say below the tree what becomes of missing values, unseen categories and fractions.
    node_ids : bool, default=False
        Number the nodes, as ``apply`` and the tables do.
    times : sequence of float, default=None
        For a survival model: the horizons to show.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, export_text
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> print(export_text(tree, feature_names=["dose"]))
    dose <= 2: low (2 rows)
    dose >= 3: high (2 rows)
    <BLANKLINE>
    A row that lacks a tested value follows every branch, in proportion.
    A value between two whole bounds goes with the nearer, or else the lower.
    """
    view = view_of(model, feature_names, class_names, times, max_depth=max_depth)
    if isinstance(view, CardView):
        return card_as_text(
            CardView(model, feature_names, class_names, or_usual(times)), missing_note
        )
    return outline(words_for(view, numbers=node_ids), missing_note)


def card_as_text(view: CardView, on_gaps: bool = True) -> str:
    tables = map(_aligned, filter(None, (points_table(view), scale_table(view))))
    return "\n\n".join([*tables, "\n".join(card_notes(view, on_gaps))])


def _aligned(table: TextTable) -> str:
    """A very long cell pushes its own line alone."""
    rows = [list(map(printable, row)) for row in (table.titles, *table.rows)]
    widths = [
        max(len(x) for x in (*column, "") if len(x) <= _MAX_WIDTH)
        for column in zip(*rows, strict=True)
    ]
    aligns = [str.ljust if at < table.n_texts else str.rjust for at in range(len(widths))]
    cells = (zip(aligns, row, widths, strict=True) for row in rows)
    return "\n".join(
        "  ".join(align(x, width) for align, x, width in row).rstrip() for row in cells
    )


@tree_as_html.register(BaseEstimator)
def _as_html(model: Any) -> str:
    """The tree for a notebook, down to the depth that keeps it short."""
    depths = view.tree.depth if isinstance(view := view_of(model), TreeView) else np.zeros(1)
    too_deep = np.append(depths, depths[-1] + 1)[min(len(depths), _MAX_NOTEBOOK_NODES)]
    text = export_text(model, max_depth=int(too_deep) - 1)
    return f"<pre style='text-align:left'>{html.escape(text)}</pre>"
