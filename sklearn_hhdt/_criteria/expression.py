"""The formula language: its vocabulary, its syntax tree and its canonical text."""

from collections.abc import Iterator
from typing import NamedTuple

# Fractional weights leave rounding residue where the exact answer is 0.
EMPTY_COUNT = 1e-6
CANCELLATION = 1e-12

VALUE_TERMS = ("margin", "separation")  # these depend on a feature's values, not on the table
SPLIT_TERMS = ("N", "K", "B", "gain", "split_info", "gini_gain", *VALUE_TERMS)
COUNT_TERMS = ("n_bc", "n_b", "n_c")
SUMS = {"sum_cells": COUNT_TERMS, "sum_branches": ("n_b",), "sum_classes": ("n_c",)}
FUNCTIONS = {
    **dict.fromkeys(("log10", "log2", "sqrt", "exp", "sin", "cos", "abs"), 1),
    **dict.fromkeys(("min", "max"), 2),
}

_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, "neg": 3, "**": 4}
_ATOM = 5


class Expression(NamedTuple):
    """A term, a "number" with its value, or an operator or function with its arguments."""

    op: str
    args: tuple["Expression", ...] = ()
    value: float = 0.0


def walk(expression: Expression) -> Iterator[Expression]:
    pending = [expression]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(node.args)


def vocabulary(expression: Expression) -> set[str]:
    return {node.op for node in walk(expression)}


def to_text(node: Expression) -> str:
    """Write a formula with just the brackets that it needs to read back as the same tree."""
    if node.op == "number":
        return repr(node.value).removesuffix(".0")
    if not node.args:
        return node.op
    if node.op not in _PRECEDENCE:
        return f"{node.op}({', '.join([to_text(arg) for arg in node.args])})"
    level = _PRECEDENCE[node.op]
    if node.op == "neg":
        return "-" + _operand(node.args[0], level)
    left, right = node.args
    if node.op == "**":
        return f"{_operand(left, _ATOM)}**{_operand(right, _PRECEDENCE['neg'])}"
    return f"{_operand(left, level)} {node.op} {_operand(right, level + 1)}"


def _operand(node: Expression, level: int) -> str:
    text = to_text(node)
    return text if _PRECEDENCE.get(node.op, _ATOM) >= level else f"({text})"
