"""The reader of gene-expression tables."""

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from .._checks import check_choice, check_flag
from ._cells import read_numbers
from ._labels import find_labels
from ._plain_table import read_plain_table
from ._sheet import rows_to_keep
from ._standard_formats import is_gct, is_series_matrix, read_gct, read_series_matrix
from ._text import PathLike, file_error, make_dataset, read_lines


def load_expression(
    path: PathLike,
    *,
    target: Any = None,
    annotation_columns: Any = None,
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    return_X_y: bool = False,
    gene_column: str | int | None = None,
    drop_summaries: bool = False,
) -> Any:
    """Read a table with a gene in each row and a sample in each column, gzipped or not.

    It may be a GCT file, a GEO series matrix, or a plain table whose first column names the genes.
    ``NA`` and empty cells are missing. A repeated gene name gets a suffix: ``.1``, ``.2`` and so
    on. Samples without a class are dropped, with a warning.

    Parameters
    ----------
    path : str or path
    target : str, path, tuple, dict, Series or list, default=None
        Where the classes are: the title of a row, or the tag of a GEO characteristic; a CLS file,
        a sample sheet of two columns, or a file with a label on each line; a dict or Series by
        sample name; a list in the order of the columns; or ``(file, tag)``, for a column of a wider
        sample sheet, or a characteristic in another GEO series matrix. Without it, a plain table
        must have them in its first line, or in the second below the sample names.
    annotation_columns : list of str or int, default=None
        The titles or places (from 0) of the columns that are not samples, besides the first. By
        default they are guessed.
    sep : str, default=None
        The character between cells. By default a tab, semicolon, comma, bar or space.
    decimal : {".", ","}, default=None
        The decimal mark; the other one may then group thousands. By default it is guessed.
    encoding : str, default=None
        By default UTF-8, UTF-16 or UTF-32, or else Windows-1252.
    return_X_y : bool, default=False
        Return ``(data, target)`` rather than a Bunch.
    gene_column : str or int, default=None
        The title or place (from 0) of the column that names the genes. By default the first,
        unless that only numbers or describes them.
    drop_summaries : bool, default=False
        Leave out rows such as ``Total`` and ``__no_feature``, which otherwise draw a warning.

    Returns
    -------
    Bunch
        ``data`` (DataFrame of samples by genes), ``target`` (Series), ``feature_names``, ``name``,
        and ``sample_weight`` (None).
    """
    check_choice("decimal", decimal, (None, ".", ","))
    if sep is not None and not (isinstance(sep, str) and len(sep) == 1 and sep not in '"\r\n'):
        raise ValueError(f"sep must be one character, such as '\\t'; got {sep!r}.")
    path = Path(path)
    lines = read_lines(path, encoding)
    if is_gct(lines):
        sheet = read_gct(path, lines, sep, annotation_columns, gene_column)
    elif is_series_matrix(lines):
        if gene_column not in (None, 0, "ID_REF"):
            raise file_error(path, None, "a series matrix has no gene_column but its first.")
        sheet = read_series_matrix(path, lines, sep)
    else:
        sheet = read_plain_table(path, lines, sep, annotation_columns, target, gene_column)
    if not sheet.genes:
        raise file_error(path, None, "there are no genes below the class labels.")
    labels = find_labels(path, sheet, target, encoding)
    values = read_numbers(path, sheet.genes, decimal)
    kept = rows_to_keep(path, sheet.genes, values, check_flag("drop_summaries", drop_summaries))
    names = _made_unique([sheet.genes[place].cells[0] for place in kept])
    data = pd.DataFrame(values[kept].T, index=sheet.samples, columns=names)
    target = pd.Series(labels, sheet.samples, name="class")
    return make_dataset(path, data, target, None, return_X_y)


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
