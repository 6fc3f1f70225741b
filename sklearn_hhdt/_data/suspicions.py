"""Warnings about input that can be used as it is, but hardly as its owner means it."""

import re
import warnings
from numbers import Integral
from typing import Any

import numpy as np

from .._model.labels import Labels
from .frames import Categorical

IDENTIFIER_VALUES, _IDENTIFIER_ROWS_PER_VALUE = 100, 10
_MAX_STRAYS, _MIN_DATES = 5, 4
_FEW_CLASSES, _MANY_CLASSES = 20, 50
_DATE = re.compile(
    r"\s*(\d{4}[-/]\d\d?[-/]\d\d?|(19|20)\d\d-(0\d|1[012])|\d\d?([-/])\d\d?\4(\d\d){1,2}"
    r"|\d\d?\.\d\d?\.\d{4}|\d\d?[- ]?[A-Za-z]{3,9}[- ]?(\d\d){1,2}|[A-Za-z]{3,9} \d\d?, \d{4})"
    r"([ T]\d\d?:\d\d.*)?\s*"
)


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)


def warn_if_measurements(labels: Labels) -> None:
    """Classes that hardly repeat; or very many numbers, other than the codes from 0 or 1."""
    classes, n_rows = labels.classes, len(labels.codes)
    are_amounts = (
        classes.dtype.kind in "iuf"
        and len(classes) > _MANY_CLASSES
        and not 0 <= classes[0] <= classes[-1] <= 1.1 * len(classes)
    )
    if are_amounts or len(classes) > max(_FEW_CLASSES, n_rows / 2):
        _warn(
            f"y has {len(classes):,} different values in {n_rows:,} rows, and each is taken for a "
            "class of its own. If they are amounts, this is a regression: use HeadDTRegressor."
        )


def warn_if_merged(column: np.ndarray, encoded: np.ndarray, title: str) -> None:
    large = np.abs(encoded) >= 2.0**53
    if column.dtype.kind == "f" or not large.any():
        return
    integers = {int(value) for value in column[large] if isinstance(value, Integral)}
    if len({float(value) for value in integers}) < len(integers):
        _warn(
            f"{title} holds different integers above 2**53 that are equal in double precision. "
            "Subtract an offset, or list the column in categorical_features."
        )


def warn_if_identifier(column: Categorical, title: str) -> None:
    if len(column.categories) <= IDENTIFIER_VALUES:
        return
    sizes = np.bincount(column.codes + 1)[1:]
    n_values = np.count_nonzero(sizes)
    if n_values > IDENTIFIER_VALUES and sizes.sum() < _IDENTIFIER_ROWS_PER_VALUE * n_values:
        _warn(
            f"{title} looks like an identifier: it has {n_values} values in {sizes.sum()} rows. "
            "A tree can memorise it but learns nothing from it; consider dropping it."
        )


def warn_of_text(categories: list[Any], title: str) -> None:
    """For a column that nobody has declared nominal."""
    strays = [value for value in categories if not _reads_as_number(value)]
    n_numbers = len(categories) - len(strays)
    if len(strays) <= min(_MAX_STRAYS, n_numbers - 1) and (strays or n_numbers > 4 * _MAX_STRAYS):
        apart = f", apart from {', '.join(map(repr, strays))}" if strays else ""
        _warn(
            f"{title} holds numbers as text{apart}, so it is treated as nominal. To have it "
            "ordered, convert it: pandas.to_numeric(column, errors='coerce')."
        )
    dates = [value for value in strays if isinstance(value, str) and _DATE.fullmatch(value)]
    if len(dates) >= max(_MIN_DATES, len(categories) / 2):
        _warn(
            f"{title} holds dates as text, such as {dates[0]!r}, so each is a category of its own. "
            "To have them ordered, convert them: pandas.to_datetime(column)."
        )
    spellings = _by_spelling(categories)
    if twins := [value for value in categories if spellings.get(_plain(value), value) != value]:
        _warn(
            f"{title} has the categories {twins[0]!r} and {spellings[_plain(twins[0])]!r}, which "
            "differ only in case or spaces. Spell them alike; or if they do differ, make the "
            "column a categorical."
        )


def warn_if_respelled(column: Categorical, known: list[Any], title: str) -> None:
    if column.categories == known or not (unseen := set(column.categories).difference(known)):
        return
    spellings = _by_spelling(known)
    for code, value in enumerate(column.categories):
        if value in unseen and _plain(value) in spellings and (column.codes == code).any():
            _warn(
                f"{title} holds {value!r}, which was not seen in fit and so counts as missing. It "
                f"differs from {spellings[_plain(value)]!r} only in case or spaces."
            )
            return


def _plain(value: Any) -> str | None:
    return "".join(value.casefold().split()) if isinstance(value, str) else None


def _by_spelling(categories: list[Any]) -> dict[str | None, str]:
    return {_plain(value): value for value in categories if isinstance(value, str)}


def _reads_as_number(value: Any) -> bool:
    try:
        return not isinstance(value, bool) and not np.isnan(float(value))
    except (TypeError, ValueError, OverflowError):
        return False
