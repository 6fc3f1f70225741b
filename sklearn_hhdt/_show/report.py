"""One page about a tree, for the people who sign it off."""

import html
import importlib.resources
import io
import string
from functools import partial
from typing import Any

import numpy as np

from .._compat.extras import need
from .._compat.filters import kept_filters
from .._data.encoding import costs_of_columns
from .._design.components import DEFAULTS
from .._design.description import describe_constraints, describe_costs, phrases_of
from .._inspect.leaf_table import endings_of, leaf_report
from .._view.answers import Words, words_for
from .._view.conditions import subject_at
from .._view.outline import footnotes
from .._view.unwrapping import making_of
from .._view.view import TreeView
from .._view.wording import percent
from .style import BLUE, GREY, printable
from .tree_plot import draw_tree

_MAX_NODES_DRAWN = 200


def export_report(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    sample_weight: Any = None,
    title: str = "Decision tree",
) -> str:
    """Return an HTML page that opens offline and prints well. It needs the ``plot`` extra.

    It has the figure, the rules, how the tree was made, its constraints and costs, and where gaps
    go. Given rows, it adds the leaf report and a calibration plot. The text is ASCII, so any
    encoding can save it.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    X : table of shape (n_samples, n_features), default=None
        Rows that the tree was neither fitted nor edited on.
    y : array-like of shape (n_samples,), default=None
    sample_weight : array-like of shape (n_samples,), default=None
        Such as their exposure.
    title : str, default="Decision tree"

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, export_report
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> export_report(tree).splitlines()[0]
    '<!DOCTYPE html>'
    """
    if (X is None) != (y is None):
        raise ValueError("export_report needs both X and y, or neither.")
    view = TreeView(model)
    words = words_for(view, numbers=True)
    words.shows_level = words.has_one_scale
    sections = {
        "The tree": _figure(model, words),
        "Rules": _rules(words),
        "How it was made": _making(view),
        "Constraints and costs": _policy(words),
        "Missing values": _gaps(words),
    }
    if X is not None:
        report = leaf_report(model, X, y, sample_weight=sample_weight)
        sections["On the rows given"] = _evidence(words, report)
    body = "".join(f"<h2>{name}</h2>\n{text}\n" for name, text in sections.items())
    template = importlib.resources.files(__package__) / "report.html"
    page = string.Template(template.read_text("utf-8")).substitute(title=_text(title), body=body)
    return page.encode("ascii", "xmlcharrefreplace").decode()


def _text(text: Any) -> str:
    return html.escape(printable(str(text)))


def _paragraphs(*texts: str) -> str:
    return "".join(f"<p>{_text(text.removesuffix('.'))}.</p>" for text in texts if text)


def _table(titles: list[str], rows: list[list[Any]]) -> str:
    head = "".join(f"<th>{_text(title)}</th>" for title in titles)
    lines = ("".join(f"<td>{_text(cell)}</td>" for cell in row) for row in rows)
    body = "".join(f"<tr>{line}</tr>\n" for line in lines)
    return f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table>"


def _new_axes(inches: tuple[float, float]) -> Any:
    figure = need("matplotlib.figure", "plot", "export_report").Figure(inches, layout="constrained")
    return figure.subplots()


def _as_svg(ax: Any) -> str:
    import matplotlib

    file, unsigned = io.StringIO(), dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "tree"}):
        ax.figure.savefig(file, format="svg", metadata=unsigned)
    return f"<figure><svg{file.getvalue().partition('<svg')[2]}</figure>"


def _figure(model: Any, words: Words) -> str:
    depths = words.view.tree.depth
    if len(depths) > _MAX_NODES_DRAWN:
        view = TreeView(model, max_depth=max(1, int(depths[_MAX_NODES_DRAWN]) - 1))
        words = words_for(view, words.shows_level, words.numbers)
    with kept_filters("Glyph .* missing from"):  # the browser brings its own fonts
        return _as_svg(draw_tree(words, [], _new_axes))


def _rules(words: Words) -> str:
    rows = [
        [node, words.rule(conditions), *words.cells(node).values(), words.own_rows(node)]
        for node, conditions in words.view.rules()
    ]
    notes = _paragraphs(*footnotes(words, on_gaps=False))
    return _table(["Leaf", "Rule", *words.cells(0), "Training"], rows) + notes


def _making(view: TreeView) -> str:
    estimator, n_rows = view.estimator, view.n_rows(0)
    rows = f" on {n_rows:,} rows" if n_rows else ""
    edits = "".join(f"<li>{_text(edit)}.</li>" for edit in view.facts.get("edits", ()))
    return _paragraphs(
        f"{type(estimator).__name__} was fitted{rows}. It has {estimator.get_n_leaves():,} leaves, "
        f"and reads {len(view.predictor.features):,} of {len(view.features):,} columns",
        *making_of(view.found),
    ) + (f"<p>It was then edited by hand:</p><ol>{edits}</ol>" if edits else "")


def _policy(words: Words) -> str:
    view = words.view
    params = DEFAULTS | view.estimator._tree_params()
    (classes, schema) = view.estimator._known_data()
    limits = ("max_leaf_nodes", "max_depth", "min_samples_leaf", "column_budget")
    prices = costs_of_columns(params["column_costs"], schema)[view.predictor.features]
    phrases = ", ".join(phrases_of(params, limits))
    found = _paragraphs(
        describe_constraints(params, classes, schema),
        f"The tree is held to {phrases}" * bool(phrases),
        f"The columns that it reads cost {prices.sum():g}" * (params["column_costs"] is not None),
        describe_costs(params["cost_matrix"], classes),
        f"The classes are weighted: {params['class_weight']}" * bool(params["class_weight"]),
    )
    return found or _paragraphs("There are none")


def _gaps(words: Words) -> str:
    view, notes, rows = words.view, footnotes(words), []
    for node in np.flatnonzero(view.tree.n_children > 0).tolist():
        if (branch := view.gap_branches[node]) >= 0 and view.had_gaps(subject_at(view.tree, node)):
            condition = view.condition(view.children(node)[branch])
            rows.append([node, words.subject(condition), words.outcome(condition, says_gaps=False)])
    on_gaps = notes[: len(notes) - len(footnotes(words, on_gaps=False))]
    table = _table(["Node", "Test", "A gap goes with"], rows) if rows else ""
    return _paragraphs(*on_gaps or ["The tree tests no column"]) + table


def _evidence(words: Words, report: Any) -> str:
    """Of the amount or the risk; or with more classes, of each leaf's own decision."""
    view, report = words.view, report[report["rows"] > 0]
    show = partial(percent, decimals=1) if words.scale_unit else words.number
    shown, rows, subject = [], [], "the prediction"
    if view.classes and words.has_one_scale:
        subject = f"the risk of {view.classes[view.positive]}"
    for node, line in report.iterrows():
        ending = endings_of(view)[words.column_of_level(node)]
        shown.append([line[x + ending] for x in ("predicted", "observed", "lower", "upper")])
        said, seen, low, high = map(show, shown[-1])
        interval = (
            "none: too few rows carry the weight" if np.isnan(shown[-1][2]) else f"{low} to {high}"
        )
        seen = "no weight" if np.isnan(shown[-1][1]) else seen
        rows.append([node, line["rule"], f"{line['rows']:,}", said, seen, interval])
    note = _paragraphs(
        f"These {report['rows'].sum():,} rows test {subject} in each leaf that they reach. They "
        "are a fair test only if the tree was neither fitted nor edited on them"
    )
    titles = ["Leaf", "Rule", "Rows", "Predicted", "Observed", "95% interval"]
    factor, unit = words.scale_factor, words.scale_unit
    return note + _table(titles, rows) + _calibration(report.index, factor * np.array(shown), unit)


def _calibration(leaves: Any, shown: np.ndarray, unit: str) -> str:
    ax, (said, seen, low, high) = _new_axes((5, 4.4)), shown.T
    ax.axline((said[0], said[0]), slope=1, color=GREY, linewidth=1, label="perfect calibration")
    ax.vlines(said, low, high, BLUE, alpha=0.35)
    ax.plot(said, seen, "o", color=BLUE, label="leaf, with its 95% interval")
    for leaf, point in list(zip(leaves, shown[:, :2], strict=True)) * (len(leaves) <= 16):
        ax.annotate(str(leaf), point, (5, 2), textcoords="offset points", fontsize=8)
    ax.set(xlabel=f"Predicted{unit}", ylabel=f"Observed{unit}", title="Calibration")
    ax.figure.legend(loc="outside lower center", ncols=2, frameon=False, fontsize=9)
    return _as_svg(ax)
