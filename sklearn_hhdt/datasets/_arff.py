"""The ARFF reader."""

import contextlib
import datetime
import math
import re
from collections.abc import Iterator
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import _limits as limits
from .._checks import suggestion
from ._arff_syntax import Attribute, Quoted, is_mark, read_attribute, tokens_of
from ._text import PathLike, file_error, make_dataset, read_lines, warn_of

Lines = Iterator[tuple[int, str]]

_MEKA_LABELS = re.compile(r":.*?(?<!\S)-C\s+(-?\d{1,9})")
_EPOCH = Quoted("\0")  # stands for the date that a sparse row leaves out; no file holds it


class Header(NamedTuple):
    relation: str
    attributes: list[Attribute]
    inputs: list[str]  # these two are KEEL's
    outputs: list[str]


def load_arff(
    path: PathLike,
    target: str | int | None = None,
    *,
    encoding: str | None = None,
    return_X_y: bool = False,
) -> Any:
    """Read an ARFF file, gzipped or not.

    Nominal attributes become categoricals with their declared values, and a numeric target stays
    numbers. Rows without a class are
    dropped, with a warning. A fault in the file gives a ``ValueError`` with its line.

    Parameters
    ----------
    path : str or path
    target : str or int, default=None
        The name or place of the class attribute; by default the one that KEEL's ``@outputs`` or
        MEKA's ``-C`` names, or else the last.
    encoding : str, default=None
        By default UTF-8, UTF-16 or UTF-32, or else Windows-1252.
    return_X_y : bool, default=False
        Return ``(data, target)`` rather than a Bunch.

    Returns
    -------
    Bunch
        ``data`` (DataFrame), ``target`` (Series), ``feature_names``, ``name``, and
        ``sample_weight`` (None unless the file gives weights).
    """
    path = Path(path)
    lines = enumerate(read_lines(path, encoding), 1)
    header = _read_header(path, lines)
    attributes, class_name = header.attributes, _class_name(path, header, target)
    numbers, rows, weights = _read_rows(path, lines, attributes)
    data = pd.DataFrame(
        {
            attribute.name: _convert(path, attribute, cells, numbers)
            for attribute, cells in zip(attributes, zip(*rows, strict=True), strict=True)
        }
    )
    labels = data.pop(class_name)
    if header.inputs:
        data = data[[name for name in data if name in header.inputs + header.outputs]]
    row_weights = np.array(weights) if set(weights) != {1.0} else None
    return make_dataset(path, data, labels, row_weights, return_X_y)


@contextlib.contextmanager
def _at(path: Path, line: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise file_error(path, line, str(error)) from None


def _read_header(path: Path, lines: Lines) -> Header:
    attributes: dict[str, Attribute] = {}
    relation, roles = "", {"@input": list[str](), "@output": list[str]()}
    for number, line in lines:
        with _at(path, number):
            tokens = tokens_of(line)
            keyword = tokens[0].lower() if tokens else ""
            if keyword == "@relation":
                relation = " ".join(tokens[1:])
            elif keyword.removesuffix("s") in roles:
                if strays := [name for name in tokens[1:] if name not in attributes]:
                    raise ValueError(f"{tokens[0]} names {strays[0]!r}, which is not an attribute.")
                roles[keyword.removesuffix("s")] += tokens[1:]
            elif keyword == "@data" and attributes and len(tokens) == 1:
                return Header(relation, list(attributes.values()), *roles.values())
            elif keyword == "@attribute":
                while (
                    _is_unclosed(tokens) and (more := next(lines, None)) and not _declares(more[1])
                ):
                    tokens += tokens_of(more[1])
                attribute = read_attribute(tokens[1:])
                if attribute.name in attributes:
                    raise ValueError(f"attribute {attribute.name!r} is declared twice.")
                attributes[attribute.name] = attribute
            elif tokens:
                raise ValueError(f"expected @attribute, or @data alone, but found {line[:40]!r}.")
    raise file_error(path, None, "there is no @data line, so this is not an ARFF file.")


def _declares(line: str) -> bool:
    return line.lstrip().lower().startswith(("@attribute", "@data"))


def _is_unclosed(tokens: list[str]) -> bool:
    return len(tokens) > 2 and is_mark(tokens[2], "{") and not any(is_mark(t, "}") for t in tokens)


def _class_name(path: Path, header: Header, target: Any) -> str:
    names = [attribute.name for attribute in header.attributes]
    if target is None:
        return _declared_class(path, header, names)
    if isinstance(target, Integral) and -len(names) <= int(target) < len(names):
        return names[int(target)]
    if target not in names:
        message = f"target={target!r} is not one of its attributes.{suggestion(target, names)}"
        raise file_error(path, None, message)
    return target


def _declared_class(path: Path, header: Header, names: list[str]) -> str:
    # Weka's filters add themselves to the relation's name, and may have removed the labels.
    own_name, is_filtered, _ = header.relation.partition("-weka.")
    match = _MEKA_LABELS.search(own_name)
    count, labels = int(match[1]) if match else 0, header.outputs
    if count and not labels and abs(count) < (2 if is_filtered else len(names)):
        labels = names[:count] if count > 0 else names[count:]
    if len(labels) == 1 and (header.outputs or not is_filtered):
        return labels[0]
    if labels and labels != names[-1:]:
        chosen = labels[-1] if header.outputs else names[-1]
        warn_of(
            path,
            f"it names {len(labels)} attribute(s) as classes, from {labels[0]!r} on, but "
            f"{chosen!r} alone is taken as the class. Choose one with target=.",
        )
        return chosen
    return names[-1]


def _read_rows(
    path: Path, lines: Lines, attributes: list[Attribute]
) -> tuple[list[int], list[list[str]], list[float]]:
    """The line number, the cells and the weight of each row."""
    numbers, rows, weights = [], [], []
    implicit = [_implicit_value(attribute) for attribute in attributes]
    remaining = [(number, line) for number, line in lines if line.strip()]
    if len(remaining) * len(attributes) > limits.MAX_DENSE_CELLS:
        raise file_error(
            path, None, f"it has more than the limit of {limits.MAX_DENSE_CELLS:,} cells."
        )
    for number, line in remaining:
        with _at(path, number):
            if not (cells := tokens_of(line)):
                continue
            weight = 1.0
            if len(cells) > 3 and is_mark(cells[-3], "{") and is_mark(cells[-1], "}"):
                cells, weight = cells[:-3], _number(cells[-2])
                if not 0 <= weight < math.inf:
                    raise ValueError(f"the weight {weight} is negative or not finite.")
            if is_mark(cells[0], "{"):
                cells = _expand_sparse(cells, implicit)
            if len(cells) != len(attributes):
                raise ValueError(
                    f"expected {len(attributes)} values, but found {len(cells)}. Write ? for a "
                    "missing value, and quote values that hold spaces or commas."
                )
        numbers.append(number)
        rows.append(cells)
        weights.append(weight)
    if not rows:
        raise file_error(path, None, "there are no rows after @data.")
    return numbers, rows, weights


def _implicit_value(attribute: Attribute) -> str:
    """What a sparse row means by leaving an attribute out: Weka's internal 0."""
    if attribute.kind == "date":
        return _EPOCH
    if attribute.kind == "nominal" and attribute.values:
        return Quoted(attribute.values[0])
    return "0" if attribute.kind == "numeric" else "?"


def _expand_sparse(tokens: list[str], implicit: list[str]) -> list[str]:
    if not is_mark(tokens[-1], "}") or len(tokens) % 2:
        raise ValueError("a sparse row must be {index value, index value, ...}.")
    cells, previous = list(implicit), -1
    for index, value in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        if not (index.isdecimal() and previous < int(index) < len(cells)):
            raise ValueError(f"the sparse index {index!r} is out of order or out of range.")
        previous = int(index)
        cells[previous] = value
    return cells


def _number(cell: str) -> float:
    try:
        return float(cell.replace("_", "not"))  # Python alone would read 1_0 as 10
    except ValueError:
        raise ValueError(f"{cell!r} is not a number.") from None


def _is_missing(cell: str, declared: dict[str, int]) -> bool:
    return is_mark(cell, "?") or (is_mark(cell, "<null>") and cell not in declared)  # KEEL's


def _convert(path: Path, attribute: Attribute, cells: tuple[str, ...], lines: list[int]) -> Any:
    code_of = {value: code for code, value in enumerate(attribute.values)}

    def code(cell: str) -> int:
        if cell not in code_of:
            raise ValueError(f"{cell!r} is not among its declared values.")
        return code_of[cell]

    def date(cell: str) -> datetime.datetime:
        assert attribute.dates is not None
        zone = datetime.UTC if attribute.dates.has_zone else None
        epoch = datetime.datetime(1970, 1, 1, tzinfo=zone)
        return epoch if cell == _EPOCH else attribute.dates.read(cell)

    read: Any = {"numeric": _number, "nominal": code, "date": date, "string": str}[attribute.kind]
    missing = {"numeric": np.nan, "nominal": -1}.get(attribute.kind)
    values: list[Any] = []
    try:
        for cell in cells:
            values.append(missing if _is_missing(cell, code_of) else read(cell))
    except ValueError as error:
        raise file_error(
            path, lines[len(values)], f"attribute {attribute.name!r}: {error}"
        ) from None
    if attribute.kind == "nominal":
        return pd.Categorical.from_codes(values, list(attribute.values))
    if attribute.dates is not None:
        try:
            return pd.to_datetime(values, utc=attribute.dates.has_zone)
        except (ValueError, OverflowError) as error:
            raise file_error(path, None, f"attribute {attribute.name!r}: {error}") from None
    return np.array(values, float if attribute.kind == "numeric" else object)
