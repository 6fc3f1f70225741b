"""Formulas in plain NumPy: the definition of the protected operators.

NaN stands for "not finite", and survives every operator so that it disqualifies the split.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .expression import CANCELLATION, SUMS, Expression
from .named import entropy, gini_gain, info_gain, without_empty


def _cancel(total: Any, largest: Any) -> Any:
    return np.where(np.abs(total) < CANCELLATION * largest, 0.0, total)


def _add(a: Any, b: Any) -> Any:
    return _cancel(a + b, np.maximum(np.abs(a), np.abs(b)))


def _power(a: Any, b: Any) -> Any:
    base = np.where(b == np.floor(b), a, np.abs(a))
    return np.where((a == 0) & (b < 0), 0.0, np.power(base, b))


_OPERATORS: dict[str, Callable[..., Any]] = {
    "+": _add,
    "-": lambda a, b: _add(a, -b),
    "*": np.multiply,
    "/": lambda a, b: np.where(b == 0, 0.0, np.divide(a, b)),
    "**": _power,
    "neg": np.negative,
    "log10": lambda a: np.where(a == 0, 0.0, np.log10(np.abs(a))),
    "log2": lambda a: np.where(a == 0, 0.0, np.log2(np.abs(a))),
    "sqrt": lambda a: np.sqrt(np.abs(a)),
    "exp": np.exp,
    "sin": np.sin,
    "cos": np.cos,
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
}


def apply_operator(op: str, *args: Any) -> Any:
    with np.errstate(all="ignore"):
        result = _OPERATORS[op](*args)
    finite = np.isfinite(result)
    for arg in args:
        finite = finite & np.isfinite(arg)
    return np.where(finite, result, np.nan)


def formula_score(expression: Expression, table: np.ndarray, values: dict[str, float]) -> float:
    present = without_empty(table)
    statistics = {"gain": info_gain, "gini_gain": gini_gain, "split_info": _split_info}
    terms = {
        "N": table.sum(),
        "B": float(table.shape[0]),
        "K": float(table.shape[1]),
        **values,
        "n_bc": table,
        "n_b": table.sum(1, keepdims=True),
        "n_c": table.sum(0, keepdims=True),
    }
    for name, statistic in statistics.items():
        terms[name] = _cancel(statistic(present), 1.0) if present.size else 0.0
    score = float(_evaluate(expression, terms))
    return score if np.isfinite(score) else -np.inf


def _split_info(table: np.ndarray) -> float:
    return entropy(table.sum(1))


def _evaluate(node: Expression, terms: dict[str, Any]) -> Any:
    if not node.args:
        return node.value if node.op == "number" else terms[node.op]
    args = [_evaluate(arg, terms) for arg in node.args]
    if node.op not in SUMS:
        return apply_operator(node.op, *args)
    summands = np.broadcast_to(args[0], terms[SUMS[node.op][0]].shape)
    with np.errstate(all="ignore"):
        return _cancel(summands.sum(), np.abs(summands).max())
