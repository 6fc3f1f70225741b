"""The reader of gene-expression tables."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ._text import PathLike, file_error, make_dataset, read_lines

_DELIMITERS = ("\t", ";", ",", "|", " ")
_MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "?"))
_NO_LABEL = frozenset(("", "NA", "N/A", "#N/A", "NaN", "?"))
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_SAMPLED_LINES = 200


class _Row(NamedTuple):
    line: int
    cells: list[str]


def load_expression(path: PathLike, *, return_X_y: bool = False) -> Any:
    """Read a table with a gene in each row and a sample in each column, gzipped or not.

    The first column names the genes. Above them is a line of class labels, and perhaps a line of
    sample names above that. Cells may be parted by tabs, semicolons, commas or spaces; ``NA`` and
    empty cells are missing. A repeated gene name gets a suffix: ``.1``, ``.2`` and so on. Samples
    without a class are dropped, with a warning.

    Parameters
    ----------
    path : str or path
    return_X_y : bool, default=False
        Return ``(data, target)`` rather than a Bunch.

    Returns
    -------
    Bunch
        ``data`` (DataFrame of samples by genes), ``target`` (Series of strings),
        ``feature_names``, ``name``, and ``sample_weight`` (None).
    """
    path = Path(path)
    rows = _table_rows(path, read_lines(path))
    has_names = _has_sample_names(path, rows)
    labels, genes = rows[has_names], rows[has_names + 1 :]
    if not genes:
        raise file_error(path, labels.line, "there are no genes below the class labels.")
    index = rows[0].cells[1:] if has_names else None
    names = _made_unique([row.cells[0] for row in genes])
    data = pd.DataFrame(_numbers(path, genes).T, index=index, columns=names)
    classes = [None if label in _NO_LABEL else label for label in labels.cells[1:]]
    return make_dataset(path, data, pd.Series(classes, index=index, name="class"), None, return_X_y)


def _split(path: Path, lines: list[str], delimiter: str, strict: bool) -> list[_Row]:
    text = (line + "\n" for line in lines)  # a quoted name may go on in the next line
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict)
    try:
        rows = [_Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise file_error(path, reader.line_num, f"the quoting is broken ({error}).") from None
    return [row for row in rows if any(row.cells)]


def _usual_width(rows: list[_Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _table_rows(path: Path, lines: list[str]) -> list[_Row]:
    """The rows of the table, all as wide as each other, without titles or empty margins."""
    lines = ["" if line.lower().startswith("sep=") else line.rstrip(" ") for line in lines]
    sample = [line for line in lines if line.strip()][:_SAMPLED_LINES]
    for delimiter in _DELIMITERS:
        if _usual_width(_split(path, sample, delimiter, strict=False)) > 2:
            break
    else:
        raise file_error(path, None, "found no table of genes with two or more samples.")
    rows = _split(path, lines, delimiter, strict=delimiter == ",")
    width = _usual_width(rows)

    while rows and _is_title(rows[0], width):
        rows.pop(0)
    for place, row in enumerate(rows):
        if place < 2 and len(row.cells) == width - 1 and len(rows[0].cells) != width:
            continue  # R writes no cell above the row names
        if len(row.cells) < width or any(row.cells[width:]):
            message = f"expected {width} cells, as in most lines, but found {len(row.cells)}."
            raise file_error(path, row.line, message)
    rows = [_Row(line, ([""] * (width - len(cells)) + cells)[:width]) for line, cells in rows]
    filled = [any(row.cells[place] for row in rows) for place in range(width)]
    if len(rows) < 2 or sum(filled) < 3:
        raise file_error(path, None, "expected a line of class labels, then a line for each gene.")
    first, last = filled.index(True), width - filled[::-1].index(True)
    return [_Row(line, cells[first:last]) for line, cells in rows]


def _is_title(row: _Row, width: int) -> bool:
    return len(row.cells) < width - 1 or sum(map(bool, row.cells)) < 2


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return cell.lower() in _MISSING
    return True


def _has_sample_names(path: Path, rows: list[_Row]) -> bool:
    """Whether the class labels are in the second row, not the first."""
    first, second = rows[0].cells[1:], rows[1].cells[1:]
    if sum(map(_is_number, second)) * 2 < len(second):
        # Sample names hardly repeat, and class labels do.
        if len(set(first)) * 2 <= len(first) or len(set(second)) == len(second) > len(set(first)):
            message = "this line is text, but the one above seems to hold the class labels."
            raise file_error(
                path, rows[1].line, message + " Only sample names may stand above them."
            )
        return True
    if all(map(_is_number, first)) and any(re.search(r"[.,]\d*[1-9]", cell) for cell in first):
        raise file_error(path, rows[0].line, "expected class labels, but found measurements.")
    if len(set(first)) < len(first) or len(first) < 4:
        return False
    # Labels that all differ are sample names; the next row then has to hold numbered classes.
    is_titled = rows[1].cells[0].lower() in ("", "class", "classes", "label", "labels", "genes")
    if is_titled and len(set(second)) < len(second):
        return True
    raise file_error(
        path,
        rows[0].line,
        "all labels differ, so they seem to be sample names. Put a line of class labels below "
        "them, with an empty first cell.",
    )


def _numbers(path: Path, genes: list[_Row]) -> np.ndarray:
    cells = [row.cells[1:] for row in genes]
    if not any("_" in "".join(row) for row in cells):  # Python would read 1_0 as 10
        try:
            return np.array(cells, dtype=float)
        except ValueError:
            pass
    _check_commas(path, genes)
    return np.array([[_number(path, row, cell) for cell in row.cells[1:]] for row in genes])


def _check_commas(path: Path, genes: list[_Row]) -> None:
    """Refuse commas in numbers unless they are plainly decimal commas."""
    marked = [(row.line, cell) for row in genes for cell in row.cells[1:] if "," in cell]
    has_points = any("." in cell for row in genes for cell in row.cells[1:])
    if marked and (has_points or all(_THOUSANDS.fullmatch(cell) for _, cell in marked)):
        line, cell = marked[0]
        raise file_error(
            path,
            line,
            f"the comma in {cell!r} may mark decimals or thousands. Save the numbers with decimal "
            "points and without thousands separators.",
        )


def _number(path: Path, row: _Row, cell: str) -> float:
    if cell.lower() in _MISSING:
        return np.nan
    if "_" in cell or not _is_number(cell):
        message = f"{cell!r} in gene {row.cells[0]!r} is not a number. Write NA if it is missing."
        raise file_error(path, row.line, message)
    return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))


def _made_unique(names: list[str]) -> list[str]:
    taken, repeats, result = set(names), Counter[str](), []
    for name in names:
        unique = name
        while repeats[name] and (unique := f"{name}.{repeats[name]}") in taken:
            repeats[name] += 1
        repeats[name] += 1
        taken.add(unique)
        result.append(unique)
    return result
