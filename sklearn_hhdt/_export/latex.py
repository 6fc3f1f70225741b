"""A tree as a formula for a paper."""

import re
from typing import Any

from .conditions import Condition, Terms
from .style import printable
from .view import TreeView
from .wording import Wording

_TERMS_PER_LINE = 3
_SYMBOLS = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
_SYMBOLS |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
_RELATIONS = {"<=": r"\le", ">=": r"\ge", ">": ">", "=": "=", "!=": r"\ne"}


def export_latex(model: Any, *, feature_names: Any = None, class_names: Any = None) -> str:
    """Return a tree as LaTeX: its sums, then a case for each leaf, then any notes.

    The result is an ``align*`` environment, which needs the package amsmath.

    Parameters
    ----------
    model : fitted classifier or search, or a Pipeline ending in one
    feature_names, class_names : sequence of str, default=None
        Names to use in place of those seen in ``fit``.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, export_latex
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> print(export_latex(tree, feature_names=["dose"]).splitlines()[2])
    \\text{low} & \\text{if } \\text{dose} \\le 2.5 \\\\
    """
    view = TreeView(model, feature_names, class_names)
    words, names, cases = Wording(view), dict[Terms, str](), []
    for node, conditions in view.rules():
        for condition in conditions:
            if condition.is_sum:
                names.setdefault(condition.terms, f"s_{{{len(names) + 1}}}")
        tests = r",\ ".join(_condition(words, each, names) for each in conditions)
        when = rf"\text{{if }} {tests}" if tests else r"\text{always}"
        cases.append(f"{_text(view.classes[view.labels[node]])} & {when}")
    lines = [f"{name} &= {_sum(view, terms)}" for terms, name in names.items()]
    lines.append("\\hat{y} &= \\begin{cases}\n" + " \\\\\n".join(cases) + "\n\\end{cases}")
    formula = "\\begin{align*}\n" + " \\\\\n".join(lines) + "\n\\end{align*}\n"
    return formula + "".join(f"{_escaped(note)}\n" for note in words.notes())


def _escaped(text: str) -> str:
    return re.sub(r"[\\^~<>|\n#$%&_{}]", lambda m: _SYMBOLS.get(m[0], "\\" + m[0]), printable(text))


def _text(text: str) -> str:
    return rf"\text{{{_escaped(text)}}}"


def _sum(view: TreeView, terms: Terms) -> str:
    import sympy

    parts: list[str] = []
    for feature, coefficient, floor in terms:
        symbol = sympy.Symbol("x")
        value = symbol if floor is None else sympy.log(symbol)
        term = value if abs(coefficient) == 1 else sympy.Float(abs(coefficient)) * value
        text = sympy.latex(
            term, symbol_names={symbol: _text(view.features[feature])}, mul_symbol=r"\,"
        )
        sign = "- " if coefficient < 0 else "+ " * bool(parts)
        starts_line = parts and len(parts) % _TERMS_PER_LINE == 0
        parts.append("\\\\\n&\\quad " * bool(starts_line) + sign + text)
    return " ".join(parts)


def _condition(words: Wording, condition: Condition, names: dict[Terms, str]) -> str:
    subject, outcome = (
        names.get(condition.terms) or _text(words.subject(condition)),
        words.outcome(condition),
    )
    relation, _, rest = outcome.partition(" ")
    if relation not in _RELATIONS or " and " in rest or " or " in rest:
        above, at_most = condition.above, condition.at_most
        if above and at_most and outcome == f"> {above.text} and <= {at_most.text}":
            return rf"{_value(above.text)} < {subject} \le {_value(at_most.text)}"
        return rf"{subject}\ {_text(outcome)}"
    return f"{subject} {_RELATIONS[relation]} {_value(rest)}"


def _value(text: str) -> str:
    return text if re.fullmatch(r"-?[\d.]+", text) else _text(text)
