"""The pieces of an HTML page. Whatever text they are given stays text."""

import html
import io
from collections.abc import Callable
from typing import Any

from .._compat.extras import need
from .._compat.filters import kept_filters
from .style import printable

_ROWS_KEPT_TOGETHER = 45  # as many as fit on A4, below their headings


def text(words: Any) -> str:
    return html.escape(printable(str(words)))


def paragraphs(*texts: str) -> str:
    return "".join(f"<p>{text(each.removesuffix('.'))}.</p>" for each in texts if each)


def listing(items: Any, tag: str = "ul") -> str:
    lines = "".join(f"<li>{text(each.removesuffix('.'))}.</li>" for each in items)
    return f"<{tag}>{lines}</{tag}>" if lines else ""


def headed(title: str, body: str, level: int = 2) -> str:
    """Nothing, if there is nothing to say."""
    return f"<h{level}>{text(title)}</h{level}>\n{body}\n" if body else ""


def table(titles: list[str], rows: list[list[Any]], words: Any = (0,)) -> str:
    """``words`` are the places of the columns that may wrap."""

    def line(cells: list[Any], tag: str) -> str:
        kinds = (' class="words"' if at in words else "" for at in range(len(cells)))
        return (
            "<tr>"
            + "".join(
                f"<{tag}{x}>{text(cell)}</{tag}>" for x, cell in zip(kinds, cells, strict=True)
            )
            + "</tr>\n"
        )

    kind, body = (
        ' class="whole"' * (len(rows) <= _ROWS_KEPT_TOGETHER),
        "".join(line(row, "td") for row in rows),
    )
    return (
        f"<table{kind}><thead>{line(titles, 'th')}</thead><tbody>\n{body}</tbody></table>"
        if rows
        else ""
    )


def figure(draw: Callable[[Callable[[Any], Any]], Any]) -> str:
    """``draw`` gets a function from inches to new axes, and returns them or their figure."""
    figures = need("matplotlib.figure", "plot", "export_report")
    import matplotlib

    file, unsigned = io.StringIO(), dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with kept_filters("Glyph .* missing from"):  # the browser brings its own fonts
        drawn = draw(lambda inches: figures.Figure(inches, layout="constrained").subplots())
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tree"}):
            drawn.figure.savefig(file, format="svg", metadata=unsigned)
    return f"<figure><svg{file.getvalue().partition('<svg')[2]}</figure>"
