"""Text to a syntax tree. Python's parser finds the structure; nothing is ever executed."""

import ast
import math
import re

from .._checks import suggestion
from .._limits import MAX_FORMULA_CHARACTERS, MAX_FORMULA_DEPTH, MAX_FORMULA_TOKENS
from .expression import COUNT_TERMS, FUNCTIONS, SPLIT_TERMS, SUMS, Expression
from .named import NAMED

_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<name>[A-Za-z_]\w*)|(?P<sign>\*\*|[-+*/(),])|\S"
)
_WORDS = (*SPLIT_TERMS, *COUNT_TERMS, *SUMS, *FUNCTIONS)
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"}
_TOO_DEEP = f"it is nested deeper than the limit of {MAX_FORMULA_DEPTH} levels."


def parse(text: str) -> Expression:
    try:
        return _convert(_python_tree(_tokens(text)), None, 1)
    except ValueError as error:
        shown = text if len(text) <= 120 else text[:117] + "..."
        raise ValueError(f"Invalid criterion {shown!r}: {error}") from None


def _tokens(text: str) -> list[str]:
    if len(text) > MAX_FORMULA_CHARACTERS:
        raise ValueError(f"it is longer than the limit of {MAX_FORMULA_CHARACTERS} characters.")
    tokens = [_checked_token(match) for match in _TOKEN.finditer(text)]
    if len(tokens) > MAX_FORMULA_TOKENS:
        raise ValueError(f"it is longer than the limit of {MAX_FORMULA_TOKENS} tokens.")
    if not tokens:
        raise ValueError("it is empty.")
    return tokens


def _checked_token(match: re.Match[str]) -> str:
    token = match.group()
    if match.lastgroup == "number":
        if not math.isfinite(float(token)):
            raise ValueError(f"the number {token[:30]} is too large.")
        return repr(float(token))
    if match.lastgroup is None:
        hint = " Write powers as **." if token == "^" else ""
        raise ValueError(f"unexpected {token!r} at position {match.start() + 1}.{hint}")
    if token in NAMED:
        raise ValueError(f"{token!r} is a whole criterion and cannot be part of a formula.")
    if match.lastgroup == "name" and token not in _WORDS:
        raise ValueError(
            f"unknown name {token[:60]!r}.{suggestion(token, (*NAMED, *_WORDS))} A criterion is "
            f"one of {', '.join(NAMED)}, esc_ge_2014, or a formula over {', '.join(_WORDS)}."
        )
    return token


def _python_tree(tokens: list[str]) -> ast.expr:
    try:
        return ast.parse(" ".join(tokens), mode="eval").body
    except (RecursionError, MemoryError):
        raise ValueError(_TOO_DEEP) from None
    except SyntaxError as error:
        raise ValueError(_TOO_DEEP if "nested" in error.msg else f"{error.msg}.") from None


def _convert(node: ast.expr, inside: str | None, depth: int) -> Expression:
    """Convert one node; ``inside`` names the sum that encloses it."""
    if depth > MAX_FORMULA_DEPTH:
        raise ValueError(_TOO_DEEP)
    match node:
        case ast.Constant(value=float(value)):
            return Expression("number", value=value)
        case ast.Name(id=name):
            _check_term(name, inside)
            return Expression(name)
        case ast.UnaryOp(op=ast.UAdd(), operand=operand):
            return _convert(operand, inside, depth + 1)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            op, args = "neg", [operand]
        case ast.BinOp(left=left, op=operator, right=right):
            op, args = _OPERATORS[type(operator)], [left, right]
        case ast.Call(func=ast.Name(id=op), args=args, keywords=[]):
            _check_call(op, len(args), inside)
            inside = op if op in SUMS else inside
        case _:
            raise ValueError("only numbers, terms, operators and function calls are allowed.")
    converted = [_convert(arg, inside, depth + 1) for arg in args]
    return Expression(op, tuple(converted))


def _check_term(name: str, inside: str | None) -> None:
    if name in SUMS or name in FUNCTIONS:
        raise ValueError(f"{name} is a function; write {name}(...).")
    if name in COUNT_TERMS and (inside is None or name not in SUMS[inside]):
        homes = " or ".join(f"{home}(...)" for home, terms in SUMS.items() if name in terms)
        raise ValueError(f"{name} can only stand inside {homes}.")


def _check_call(name: str, n_args: int, inside: str | None) -> None:
    if name not in SUMS and name not in FUNCTIONS:
        raise ValueError(f"{name} is not a function.")
    if name in SUMS and inside is not None:
        raise ValueError(f"sums cannot be nested, but {name} stands inside {inside}.")
    if n_args != FUNCTIONS.get(name, 1):
        raise ValueError(f"{name} takes {FUNCTIONS.get(name, 1)} argument(s), not {n_args}.")
