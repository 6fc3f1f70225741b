"""From the lines of a delimited table to rows of cells, and from cells to numbers."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ._text import file_error, warn_of

_DELIMITERS = ("\t", ";", ",", "|", " ")
_MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "?"))
_SPACED = re.compile(r"(?<=\d)[ \u00a0\u2009\u202f](?=\d{3}(?!\d))")  # between thousands
_SAMPLED_LINES = 200


class Row(NamedTuple):
    line: int
    cells: list[str]


def split_cells(path: Path, lines: list[str], delimiter: str, strict: bool = False) -> list[Row]:
    """Not by pandas, which pads short rows silently, and knows no line numbers."""
    text = (line + "\n" for line in lines)  # a quoted name may go on in the next line
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        rows = [Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise file_error(path, reader.line_num, f"the quoting is broken ({error}).") from None
    return [row for row in rows if any(row.cells)]


def usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_delimiter(path: Path, lines: list[str], min_width: int) -> str | None:
    sample = [
        line.replace('"', "") if line.count('"') % 2 else line for line in lines if line.strip()
    ]
    widths = (usual_width(split_cells(path, sample[:_SAMPLED_LINES], each)) for each in _DELIMITERS)
    return next((each for each, n in zip(_DELIMITERS, widths, strict=True) if n >= min_width), None)


def whole_rows(path: Path, lines: list[str], delimiter: str) -> list[Row]:
    """The rows, unless a stray quote has made one cell of several lines."""
    rows = split_cells(path, lines, delimiter, strict=delimiter == ",")
    fewest = max(1, usual_width(rows) - 2)
    for row in rows if len(rows) < sum(map(bool, lines)) else ():
        for cell in row.cells:
            if "\n" in cell and cell.count(delimiter) >= fewest:
                message = (
                    "a quote opens here and runs over the lines below. Remove it, or close it."
                )
                raise file_error(path, row.line - cell.count("\n"), message)
    return rows


def check_widths(path: Path, rows: list[Row], width: int) -> None:
    for row in rows:
        if len(row.cells) < width or any(row.cells[width:]):
            message = f"expected {width} cells, as in most lines, but found {len(row.cells)}."
            raise file_error(path, row.line, message)


def is_number(cell: str) -> bool:
    """In any notation; a missing value counts as one."""
    try:
        float(re.sub("[,.]", "", _SPACED.sub("", cell)).replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return cell.lower() in _MISSING
    return "_" not in cell  # Python alone would read 1_0 as 10


def _grouped(mark: str) -> re.Pattern[str]:
    """A whole number with thousands separators."""
    return re.compile(rf"[-+\N{{MINUS SIGN}}]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+")


def read_numbers(path: Path, genes: list[Row], decimal: str | None) -> np.ndarray:
    """Each row has a gene's name, and then its values."""
    cells = [row.cells[1:] for row in genes]
    if decimal != "," and not any("_" in "".join(row) for row in cells):
        try:
            values = np.array(cells, dtype=float)
        except ValueError:
            pass
        else:
            if decimal is None:
                _warn_if_points_group(path, genes)
            return values
    if decimal is None and (
        spaced := next(((r.line, x) for r in genes for x in r.cells[1:] if _SPACED.search(x)), None)
    ):
        message = f"a space or no-break space marks the thousands in {spaced[1]!r}. "
        message += "Pass decimal=',' or '.'."
        raise file_error(path, spaced[0], message)
    decimal = decimal or _find_decimal_mark(path, genes)
    grouping = _grouped("." if decimal == "," else ",")
    return np.array(
        [[_number(path, row, x, decimal, grouping) for x in row.cells[1:]] for row in genes]
    )


def _marked(genes: list[Row], mark: str) -> list[tuple[int, str]]:
    return [(row.line, cell) for row in genes for cell in row.cells[1:] if mark in cell]


def _find_decimal_mark(path: Path, genes: list[Row]) -> str:
    """Commas in numbers are refused unless they are plainly decimal commas."""
    marked = [(line, cell) for line, cell in _marked(genes, ",") if is_number(cell)]
    if marked and (_marked(genes, ".") or all(_grouped(",").fullmatch(x) for _, x in marked)):
        line, cell = marked[0]
        message = f"the comma in {cell!r} may mark decimals or thousands. Pass decimal=',' or '.'."
        raise file_error(path, line, message)
    return "," if marked else "."


def _warn_if_points_group(path: Path, genes: list[Row]) -> None:
    """Counts such as 987 and 1.234, where a point comes just with the fourth digit."""
    grouped, n_plain, n_grouped = _grouped("."), 0, 0
    for cell in (cell for row in genes for cell in row.cells[1:]):
        if grouped.fullmatch(cell):
            n_grouped, example = n_grouped + 1, cell
        elif "." in cell or len(cell) > 3:
            return
        n_plain += len(cell) == 3 and cell.isdecimal()
    if n_grouped and n_plain:
        warn_of(
            path,
            f"the point in {example!r} is read as a decimal point, but may mark thousands. "
            "Pass decimal='.' or ','.",
        )


def _number(path: Path, row: Row, cell: str, decimal: str, grouping: re.Pattern[str]) -> float:
    if cell.lower() in _MISSING:
        return np.nan
    whole, mark, rest = _SPACED.sub("", cell).partition(decimal)
    whole = re.sub("[,.]", "", whole) if grouping.fullmatch(whole) else whole
    try:
        if re.search("[,._]", whole + rest):
            raise ValueError
        return float((whole + "." * bool(mark) + rest).replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        message = (
            f"{cell!r} in gene {row.cells[0]!r} is not a number. Write NA if it is missing; or see "
            "sep=, decimal=, target= and annotation_columns=."
        )
        raise file_error(path, row.line, message) from None
