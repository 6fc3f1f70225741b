"""A scorecard as LaTeX's tables."""

import re

from .._view.card_tables import TextTable, card_notes, points_table, scale_table
from .._view.card_view import CardView
from .latex_text import escaped

_SHORT, _WIDTHS = 18, (0.2, 0.28)  # in characters; what is longer wraps, in this share of the line
_ROWS_OF_A_PAGE = 24  # a page can break only between tables


def card_as_latex(view: CardView) -> str:
    tables = [
        _tabular(table._replace(rows=table.rows[start : start + _ROWS_OF_A_PAGE]))
        for table in filter(None, (points_table(view), scale_table(view)))
        for start in range(0, len(table.rows), _ROWS_OF_A_PAGE)
    ]
    return "".join(tables) + "".join(f"{_cell(note)}\n" for note in card_notes(view))


def _tabular(table: TextTable) -> str:
    kinds = ["l" if at < table.n_texts else "r" for at in range(len(table.titles))]
    for at, width in enumerate(_WIDTHS * (table.n_texts == 2)):
        if max(len(row[at]) for row in table.rows) > _SHORT:
            kinds[at] = rf"p{{{width}\linewidth}}"
    head, *rows = (
        "{}" + " & ".join(map(_cell, row)) + r" \\" for row in (table.titles, *table.rows)
    )
    lines = [
        rf"\begin{{tabular}}{{{''.join(kinds)}}}",
        r"\hline",
        head,
        r"\hline",
        *rows,
        r"\hline",
    ]
    return "\n".join([r"\begin{center}\small", *lines, r"\end{tabular}", r"\end{center}", ""])


def _cell(text: str) -> str:
    if re.fullmatch(r"[-+][\d.]+", text):
        return f"${text}$"
    return escaped(text.replace("<=", "≤").replace(">=", "≥"))
