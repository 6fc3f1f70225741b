"""A tree as a formula for a paper."""

import re
from typing import Any

from .._model.terms import Terms
from .._view.answers import SurvivalWords, Words, words_for
from .._view.card_view import CardView, view_of
from .._view.conditions import Condition
from .._view.outline import footnotes
from .._view.thresholds import show_exactly
from .._view.view import TreeView, or_usual
from .._view.wording import comparisons
from .card_latex import card_as_latex
from .latex_text import escaped

# In characters; what is longer goes into a paragraph of this share of the line.
_SHORT_CLASS, _SHORT_RULE, _SHORT_SUM = 16, 52, 56
_CLASS_WIDTH, _RULE_WIDTH, _SUM_WIDTH = 0.2, 0.62, 0.85
_LINES_PER_BRACE = 24  # a page can break only between braces
_RELATIONS = {"<=": r"\le", ">=": r"\ge", "<": "<", ">": ">", "=": "=", "!=": r"\ne"}


def export_latex(
    model: Any, *, feature_names: Any = None, class_names: Any = None, times: Any = None
) -> str:
    """Return a tree as LaTeX: its sums, then a case for each leaf, then any notes.

    The result is an ``align*`` environment, which needs the package amsmath. Long lines wrap. In
    scripts other than Latin and Greek, pdfLaTeX prints each letter's Unicode number. A scorecard
    is two ``tabular`` environments.

    Parameters
    ----------
    model : fitted tree or search, or a Pipeline ending in one
    feature_names, class_names : sequence of str, default=None
        Names to use in place of those seen in ``fit``.
    times : sequence of float, default=None
        For a survival model: the horizons to show.

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, export_latex
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["low", "low", "high", "high"])
    >>> print(export_latex(tree, feature_names=["dose"]).splitlines()[2])
    \\text{low} & \\text{if } \\text{dose} \\le 2 \\\\
    """
    if isinstance(view := view_of(model, feature_names, class_names, times), CardView):
        return card_as_latex(CardView(model, feature_names, class_names, or_usual(times)))
    words, names, braces, room = words_for(view), dict[Terms, str](), list[list[str]](), 0
    formulas: list[str] = []
    for node, conditions in view.rules():
        for condition in conditions:
            if condition.is_sum:
                names.setdefault(condition.terms, f"s_{{{len(names) + 1}}}")
        tests = [_condition(words, each, names) for each in conditions]
        length = sum(_length(part) + 2 for test in tests for part in test)
        when = r"\text{if } " + r",\ ".join(map(_in_line, tests)) if tests else r"\text{always}"
        if length > _SHORT_RULE:
            when = _paragraph("if " + ", ".join(map(_in_paragraph, tests)), _RULE_WIDTH)
        label, name = (
            _answer(words, node, formulas),
            ", ".join(
                [words.answer(node), *words.details(node) * isinstance(words, SurvivalWords)]
            ),
        )
        if label is None:
            is_short = len(name) <= _SHORT_CLASS
            label = _text(name) if is_short else _paragraph(escaped(name), _CLASS_WIDTH)
        if (room := room - 1 - length // _SHORT_RULE) < 0:
            braces, room = [*braces, []], _LINES_PER_BRACE - length // _SHORT_RULE
        braces[-1].append(f"{label} & {when}")
    lines = [f"{name} &= {_sum(view, terms)}" for terms, name in names.items()] + formulas
    lines += ["\\hat{y} &= \\begin{cases}\n" + " \\\\\n".join(b) + "\n\\end{cases}" for b in braces]
    joint = " \\displaybreak[0]\\\\\n" if len(braces) > 1 or formulas else " \\\\\n"
    formula = "\\begin{align*}\n" + joint.join(lines) + "\n\\end{align*}\n"
    return formula + "".join(f"{escaped(note)}\n" for note in footnotes(words))


def _answer(words: Words, node: int, formulas: list[str]) -> str | None:
    """The name of a leaf's formula, which is added to those that stand above the cases."""
    if node not in words.view.formulas:
        return None
    text = (
        escaped(f"{words.answer(node)}, {words.below(node)}")
        .replace(" * ", r" $\cdot$ ")
        .replace(" - ", " $-$ ")
    )
    formulas.append(f"f_{{{node}}} &= {_paragraph(text, _SUM_WIDTH)}")
    return f"f_{{{node}}}"


class _Math(str):
    """A part that is LaTeX already. Any other is the user's text."""


def _length(part: str) -> int:
    return len(re.sub(r"\\[a-z]+|[{}]", "", part) if isinstance(part, _Math) else part)


def _text(text: str) -> str:
    return rf"\text{{{escaped(text)}}}"


def _in_line(parts: list[str]) -> str:
    line = " ".join(part if isinstance(part, _Math) else _text(part) for part in parts)
    return line.replace("} \\text{", "}\\ \\text{")


def _in_paragraph(parts: list[str]) -> str:
    return " ".join(f"${part}$" if isinstance(part, _Math) else escaped(part) for part in parts)


def _paragraph(text: str, width: float) -> str:
    return rf"\parbox[t]{{{width}\linewidth}}{{\raggedright {text}\strut}}"


def _sum(view: TreeView, terms: Terms) -> str:
    parts: list[str] = []
    for feature, coefficient, floor, *_ in terms:
        sign = "- " if coefficient < 0 else "+ " * bool(parts)
        factor = "" if abs(coefficient) == 1 else _number(show_exactly(abs(coefficient))) + r"\,"
        opening, closing = ("", []) if floor is None else (r"\log(", [_Math(")")])
        parts += [*filter(None, [_Math(sign + factor + opening)]), view.features[feature], *closing]
    if sum(map(_length, parts)) <= _SHORT_SUM:
        return _in_line(parts)
    return _paragraph(_in_paragraph(parts), _SUM_WIDTH)


def _condition(words: Words, condition: Condition, names: dict[Terms, str]) -> list[str]:
    subject = _Math(names[condition.terms]) if condition.is_sum else words.subject(condition)
    outcome, sides = words.outcome(condition, says_gaps=False), comparisons(condition)
    relation, _, rest = outcome.partition(" ")
    if len(sides) == 2:
        (rising, low), (falling, high) = sides
        first, second = _Math(_RELATIONS[rising.replace(">", "<")]), _Math(_RELATIONS[falling])
        parts = [_value(low), first, subject, second, _value(high)]
    elif relation in _RELATIONS and " and " not in rest:
        parts = [subject, _Math(_RELATIONS[relation]), _value(rest)]
    else:
        parts = [subject, outcome]
    is_either = words.admits_gaps(condition) and not condition.takes_no_value
    return [*parts, *["or missing"] * is_either]


def _number(text: str) -> str:
    digits, _, exponent = text.partition("e")
    return rf"{digits} \cdot 10^{{{int(exponent)}}}" if exponent else digits


def _value(text: str) -> str:
    return _Math(_number(text)) if re.fullmatch(r"-?[\d.]+(e[-+]\d+)?", text) else text
