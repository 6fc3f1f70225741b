"""Literals, column values and small expressions in SQL. Imported only on use."""

import functools
import math
import sys
from decimal import Decimal
from typing import Any

from sqlglot import exp

from .._data.columns import DATETIME, DURATION
from .._model.terms import Term, Terms, is_sum
from .._view.lowering import NUMBER, TEXT, Input
from .sql_dialects import DIALECTS, Dialect

MAX_OPERANDS = 32  # in one chain of additions or one call, as parsers have limits on both


def checked_text(text: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the NUL character in {text!r}.")
    return text


def name(text: str) -> exp.Identifier:
    return exp.to_identifier(checked_text(text), quoted=True)


def source_column(column: str) -> Any:
    return exp.Column(this=name(column), table=exp.to_identifier("source"))


def as_double(value: Any) -> Any:
    return exp.Cast(this=value, to=exp.DataType.build("DOUBLE"))


def case(pairs: Any, default: Any = None, subject: Any = None) -> Any:
    ifs = [exp.If(this=test, true=result) for test, result in pairs]
    return exp.Case(this=subject, ifs=ifs, default=default) if ifs else default or exp.Null()


def is_null(value: Any) -> Any:
    return exp.Is(this=value, expression=exp.Null())


class Values:
    def __init__(self, dialect: str) -> None:
        self.dialect, self.rules = dialect, DIALECTS.get(dialect, Dialect())

    def number(self, value: float) -> Any:
        """A literal that every database reads as exactly this double."""
        if math.isinf(value):
            return exp.var("-" * (value < 0) + (self.rules.infinity or repr(sys.float_info.max)))
        text = repr(float(value))
        if self.dialect == "sqlite" and Decimal(text) != Decimal(value):
            text = f"{value:.18g}"  # it may misround the shortest form
        text += "e0" * (self.rules.needs_exponent and "e" not in text)
        return exp.Literal(this=text, is_string=False)

    def literal(self, value: Any) -> Any:
        if isinstance(value, bool):
            return exp.Boolean(this=value)
        if isinstance(value, int | float):
            return self.number(value) if isinstance(value, float) else exp.Literal.number(value)
        return exp.Literal.string(checked_text(str(value)))

    def of_input(self, given: Input) -> Any:
        """A number, or a category's code; NULL if it is missing."""
        value: Any = source_column(given.name)
        rules = self.rules
        if given.sort == TEXT:
            is_padded = any(key.endswith(" ") for key in given.keys or ())
            cast = exp.Cast(this=value, to=exp.DataType.build("TEXT"))
            value = self._filled(rules.padded_text * is_padded or rules.text, value) or cast
        elif given.sort == DATETIME:
            value = as_double(self._filled(rules.seconds, value) or self._seconds(value, given))
        elif given.sort == DURATION and rules.duration:
            value = as_double(self._filled(rules.duration, value))
        elif given.sort == DURATION or (given.sort == NUMBER and given.keys is None):
            value = self._filled(rules.number, value) or self._without_nan(as_double(value))
        if given.keys is None:
            return value
        pairs = [(self.literal(key), self.literal(code)) for code, key in enumerate(given.keys)]
        return case(pairs, subject=value)

    def of_terms(self, terms: Terms, inputs: list[Input]) -> Any:
        if not is_sum(terms):
            return self.of_input(inputs[terms[0].feature])
        parts = (self.of_term(term, self.of_input(inputs[term.feature])) for term in terms)
        return self._without_nan(
            functools.reduce(lambda a, b: exp.Add(this=a, expression=b), parts)
        )

    def of_term(self, term: Term, value: Any) -> Any:
        def bounded(beyond: Any, end: float) -> tuple[Any, Any]:
            return beyond(this=value.copy(), expression=self.number(end)), self.number(end)

        if term.clip is not None:
            gap = is_null(value.copy()), self.number(term.clip.fill)
            value = case(
                [gap, bounded(exp.LT, term.clip.low), bounded(exp.GT, term.clip.high)], value
            )
        if term.floor is not None:
            value = exp.Ln(this=case([bounded(exp.LT, term.floor)], value))
        return exp.Mul(this=self.number(term.coefficient), expression=value)

    def _without_nan(self, value: Any) -> Any:
        if not self.rules.has_nan:
            return self._filled(self.rules.without_nan, value) or value
        return exp.Nullif(this=value, expression=as_double(exp.Literal.string("NaN")))

    def _filled(self, template: str, column: Any) -> Any:
        return exp.var(template.format(x=column.sql(self.dialect))) if template else None

    def _seconds(self, column: Any, given: Input) -> Any:
        seconds = exp.TimeToUnix(this=column)
        if seconds.sql(self.dialect).startswith("TIME_TO_UNIX"):  # sqlglot has no translation
            raise ValueError(
                f"Column {given.name!r} holds dates, for which export_sql knows no function in "
                f"{self.dialect}. Fit the tree on a number instead, such as the days since 1970."
            )
        return seconds


def _in_groups(items: list[Any]) -> list[list[Any]]:
    return [items[start : start + MAX_OPERANDS] for start in range(0, len(items), MAX_OPERANDS)]


def total(terms: list[Any], operator: Any = exp.Add) -> Any:
    if len(terms) > MAX_OPERANDS:
        return total([exp.Paren(this=total(x, operator)) for x in _in_groups(terms)], operator)
    return functools.reduce(lambda a, b: operator(this=a, expression=b), terms)


def greatest(values: list[Any]) -> Any:
    if len(values) > MAX_OPERANDS:
        return greatest([greatest(group) for group in _in_groups(values)])
    return exp.Greatest(this=values[0], expressions=values[1:]) if values[1:] else values[0]


def too_large(reason: str) -> ValueError:
    return ValueError(
        f"A database could not run this tree: its SQL {reason}. Set max_leaf_nodes or max_terms, "
        "use missing_distribute='learned', or use export_python."
    )
