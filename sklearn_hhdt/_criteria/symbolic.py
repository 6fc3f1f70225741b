"""Formulas in SymPy, in bounded time.

SymPy reasons about every function that it builds, which can take minutes on an evolved formula.
So its algebra sees only sums, products and small powers: everything else hides behind a
placeholder, and is put back unevaluated at the end.
"""

import math
from collections.abc import Callable
from typing import Any

import sympy as sp

from .expression import SUMS, Expression
from .notation import COUNTS, RANGES
from .protected import apply_operator

_MAX_FACTORED_SIZE = 24
_MAX_ALGEBRA_SIZE = 120
_MAX_OPEN_EXPONENT = 4
_MAX_EXACT_BITS = 64

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "log10": lambda x: sp.log(x) / sp.log(10),
    "log2": lambda x: sp.log(x) / sp.log(2),
    "sqrt": sp.sqrt,
    "exp": sp.exp,
    "sin": sp.sin,
    "cos": sp.cos,
    "abs": sp.Abs,
    "min": sp.Min,
    "max": sp.Max,
    "**": sp.Pow,
}


def formula_form(formula: Expression, simplify: bool) -> tuple[Any, tuple[Any, ...]]:
    """Return the SymPy expression of a formula, and its guards."""
    translator = _Translator(simplify)
    try:
        form = translator.reveal(translator.tidy(translator.translate(formula)))
        return form, tuple(translator.reveal(guard) for guard in translator.guards)
    except RecursionError:
        raise ValueError(
            "This formula is nested too deeply for SymPy; str() still gives its text."
        ) from None


def _size(expression: Any) -> int:
    return sum(1 for _ in sp.preorder_traversal(expression))


def _number(value: float) -> Any:
    if not math.isfinite(value):
        return sp.Symbol("overflow")
    exact = sp.Rational(repr(value))
    return exact if abs(exact.p) < 10**9 and exact.q <= 10**6 else sp.Float(value, 17)


def _is_small(expression: Any) -> bool:
    """Whether raising to a power keeps the exponents and numbers of an expression small."""
    return all(abs(power.exp) <= 2 for power in expression.atoms(sp.Pow)) and all(
        (abs(x.p) * x.q).bit_length() <= _MAX_EXACT_BITS for x in expression.atoms(sp.Rational)
    )


class _Translator:
    def __init__(self, simplify: bool) -> None:
        self._simplify = simplify
        self.guards: dict[Any, None] = {}
        self._placeholders: dict[tuple[Any, ...], Any] = {}
        self._meanings: dict[Any, Any] = {sp.Symbol(name): x for name, x in COUNTS.items()}
        self._signed: set[Any] = set()
        self._counts = set(self._meanings)  # symbols that vary inside a sum

    def translate(self, node: Expression) -> Any:
        if not node.args:
            return _number(node.value) if node.op == "number" else sp.Symbol(node.op)
        args = [self.translate(arg) for arg in node.args]
        if node.op in ("+", "-", "*", "/", "neg"):
            return self._arithmetic(node.op, *args)
        if node.op in SUMS:
            return self._sum(node.op, self.tidy(args[0]))
        if all(arg.is_Number for arg in args):
            value = float(apply_operator(node.op, *map(float, args)))
            if node.op == "**" or not math.isfinite(value) or value == round(value, 6):
                return _number(value)
        return self._function(node.op, *[self.tidy(arg) for arg in args])

    def tidy(self, expression: Any) -> Any:
        """The shortest of an expression and its factored forms."""
        if not self._simplify or expression.is_Atom:
            return expression
        forms = [expression, sp.factor_terms(expression)]
        if _size(expression) <= _MAX_FACTORED_SIZE and _is_small(expression):
            forms.append(sp.factor(expression))
        return min(forms, key=_size)

    def reveal(self, expression: Any) -> Any:
        with sp.evaluate(False):
            return expression.xreplace(self._meanings)

    def _arithmetic(self, op: str, a: Any, b: Any = None) -> Any:
        if op == "neg":
            return -a
        if op == "/":
            self._guard(b)
            result = sp.S.Zero if b.is_Number and b.is_zero else a / b
        else:
            result = a * b if op == "*" else a + b if op == "+" else a - b
        if _size(result) <= _MAX_ALGEBRA_SIZE:
            return result
        return self._hide("group", (self.tidy(result),), lambda x: x, not self._nonnegative(result))

    def _function(self, op: str, *args: Any) -> Any:
        if op == "**":
            return self._power(*args)
        if op == "abs":
            return self._magnitude(args[0])
        if op in ("min", "max") and args[0] == args[1]:
            return args[0]
        if op in ("log10", "log2"):
            self._guard(args[0])
        if op in ("log10", "log2", "sqrt"):
            args = (self._magnitude(args[0]),)
        known_signs = [self._nonnegative(arg) for arg in args]
        nonnegative = {"sqrt": True, "exp": True, "min": all(known_signs), "max": any(known_signs)}
        return self._hide(op, args, _FUNCTIONS[op], signed=not nonnegative.get(op, False))

    def _power(self, base: Any, exponent: Any) -> Any:
        if base.is_Number and base.is_zero:
            self._guard(exponent)
            return sp.S.Zero
        if not self._nonnegative(exponent):
            self._guard(base)
        if exponent.is_Integer and abs(exponent) <= _MAX_OPEN_EXPONENT and _is_small(base):
            return base**exponent
        if exponent.is_Number and float(exponent).is_integer():
            return self._hide("**", (base, exponent), sp.Pow, not self._nonnegative(base))
        if not exponent.is_Number and not self._nonnegative(base):
            # A negative base keeps its sign exactly where the exponent is whole.
            self._guard(self._hide("whole", (exponent,), lambda x: sp.sin(sp.pi * x), True))
        return self._hide("**", (self._magnitude(base), exponent), sp.Pow, signed=False)

    def _sum(self, op: str, summand: Any) -> Any:
        ranges = RANGES[op]
        if not summand.free_symbols & self._counts:
            return summand * sp.Mul(*[upper for _, _, upper in ranges])
        constant = sp.S.One
        if self._simplify:
            constant, summand = summand.as_independent(*self._counts, as_Add=False)
            if summand == sp.Symbol(SUMS[op][0]):
                return constant * sp.Symbol("N")
        signed = not self._nonnegative(summand)
        total = self._hide(op, (summand,), lambda x: _sum_over(x, ranges), signed)
        self._counts.discard(total)
        return constant * total

    def _magnitude(self, expression: Any) -> Any:
        for candidate in (expression, -expression):
            if self._nonnegative(candidate):
                return candidate
        return self._hide("abs", (expression,), sp.Abs, signed=False)

    def _nonnegative(self, expression: Any) -> bool:
        if expression.is_Atom:
            return bool(expression >= 0) if expression.is_Number else expression not in self._signed
        if expression.is_Pow:
            return bool(expression.exp.is_even) or self._nonnegative(expression.base)
        return all(self._nonnegative(arg) for arg in expression.args)

    def _guard(self, expression: Any) -> None:
        if not expression.is_Number:
            self.guards[expression] = None

    def _hide(self, op: str, args: tuple[Any, ...], build: Callable[..., Any], signed: bool) -> Any:
        key = (op, *args)
        if key not in self._placeholders:
            symbol = self._placeholders[key] = sp.Symbol(f"_{len(self._placeholders)}")
            with sp.evaluate(False):
                self._meanings[symbol] = build(*[self.reveal(arg) for arg in args])
            if signed:
                self._signed.add(symbol)
            if any(arg.free_symbols & self._counts for arg in args):
                self._counts.add(symbol)
        return self._placeholders[key]


def _sum_over(summand: Any, ranges: tuple[Any, ...]) -> Any:
    with sp.evaluate(True):  # otherwise Sum leaves a factor of 1 in its summand
        return sp.Sum(summand, *ranges)
