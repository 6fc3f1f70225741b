"""GCT files and GEO series matrices, whose own lines say what is where."""

import itertools
import re
from pathlib import Path
from typing import Any

from ._cells import Row, check_widths, split_cells, whole_rows
from ._sheet import Sheet, given_columns, named_by, without_columns
from ._text import file_error, warn_of

_Rows = dict[str, list[str]]

_GCT_VERSION = re.compile(r'"?#1\.([23])"?([\t ,;]|$)')
_GEO_BEGIN, _GEO_END = "!series_matrix_table_begin", "!series_matrix_table_end"


def is_gct(lines: list[str]) -> bool:
    return bool(_GCT_VERSION.match(next((line for line in lines if line.strip()), "")))


def is_series_matrix(lines: list[str]) -> bool:
    starts = "!Series_", "!Sample_", _GEO_BEGIN
    return any(line.lstrip('"').startswith(starts) for line in lines[:200])


def _delimiter(header: str, sep: str | None) -> str:
    """Tabs by the standards, unless a spreadsheet has saved the file."""
    return sep or next((each for each in "\t;," if each in header), "\t")


def read_gct(
    path: Path, lines: list[str], sep: str | None, annotation_columns: Any, gene_column: Any
) -> Sheet:
    """The second line counts genes and samples; in 1.3, also annotation columns and rows."""
    filled = [at for at, line in enumerate(lines) if line.strip("\t ,;")]
    if len(filled) < 4:
        raise file_error(path, None, "the GCT file ends before its first gene.")
    counts = re.findall(r'[^\t ,;"]+', lines[filled[1]])
    if len(counts) not in (2, 4) or not all(re.fullmatch("[0-9]{1,9}", each) for each in counts):
        raise file_error(path, filled[1] + 1, "expected the numbers of genes and of samples.")
    is_old = "#1.2" in lines[filled[0]]
    n_genes, n_samples, n_columns, n_rows = [*map(int, counts), int(is_old), 0][:4]
    body = [""] * filled[2] + lines[filled[2] :]
    rows = whole_rows(path, body, _delimiter(lines[filled[2]], sep))
    width = 1 + n_columns + n_samples
    if not rows or len(rows[0].cells) < width or any(rows[0].cells[width:]) or not n_samples:
        message = f"line {filled[1] + 1} promises {n_samples} samples, but the header differs."
        raise file_error(path, filled[2] + 1, message)
    check_widths(path, rows, width)
    if len(rows) != 1 + n_rows + n_genes:
        found = len(rows) - 1 - n_rows
        raise file_error(path, filled[1] + 1, f"it promises {n_genes} genes, but has {found}.")
    given = given_columns(path, rows[0].cells, annotation_columns or ())
    naming = min(given_columns(path, rows[0].cells, [gene_column or 0], "gene_column"))
    rows = [Row(line, cells[:width]) for line, cells in rows]
    rows = named_by(rows[: 1 + n_rows], 0) + named_by(rows[1 + n_rows :], naming)
    rows = without_columns(rows, {1 + place for place in (*range(1 + n_columns), *given)})
    annotations = {
        row.cells[0]: ["" if cell in ("na", "-666") else cell for cell in row.cells[1:]]
        for row in rows[1 : 1 + n_rows]
    }
    return Sheet(rows[0].cells[1:], rows[1 + n_rows :], annotations)


def read_series_matrix(
    path: Path, lines: list[str], sep: str | None, needs_genes: bool = True
) -> Sheet:
    marks = [line.strip('"\t ,;').lower() for line in lines]
    if _GEO_BEGIN not in marks or _GEO_END not in marks[marks.index(_GEO_BEGIN) :]:
        raise file_error(
            path, None, f"there is no table from {_GEO_BEGIN} to {_GEO_END}. Is it cut short?"
        )
    start = marks.index(_GEO_BEGIN) + 1
    body = [""] * start + lines[start : marks.index(_GEO_END, start)]
    delimiter = _delimiter("".join(body[start : start + 2]), sep)
    rows = whole_rows(path, body, delimiter)
    if len(rows) < 1 + needs_genes:
        raise file_error(
            path,
            start,
            "the series matrix has no genes, as is usual for sequencing. Load the series' table of "
            "counts instead, with target=(this file, the tag of a characteristic).",
        )
    width = max(place for place, cell in enumerate(rows[0].cells) if cell) + 1
    check_widths(path, rows, width)
    rows = [Row(line, cells[:width]) for line, cells in rows]
    by_tag, by_title = _sample_annotations(_sample_lines(path, lines[:start], delimiter, width))
    samples = rows[0].cells[1:]
    if by_title.get("geo_accession", samples) != samples:
        raise file_error(
            path, rows[0].line, "the samples differ from those of !Sample_geo_accession."
        )
    lines_too = {f"!Sample_{t}" if t in by_tag else t: cells for t, cells in by_title.items()}
    return Sheet(samples, rows[1:], by_tag | lines_too, tags=tuple(by_tag))


def _sample_lines(path: Path, lines: list[str], delimiter: str, width: int) -> list[list[str]]:
    """GEO puts quotes round its cells, but leaves any quote or line break within them as it is."""
    starts = [at for at, line in enumerate(lines) if line.lstrip('"').startswith("!")]
    described = []
    for first, stop in itertools.pairwise(starts):
        line = " ".join(lines[first:stop]).strip(" ")
        if not line.lstrip('"').startswith("!Sample_"):
            continue
        cells = [cell.strip() for cell in line.split(delimiter)]
        if delimiter == "\t" and not any(cells[width:]):
            cells = [re.sub(r'^"(.*)"$', r"\1", x).replace('""', '"').strip() for x in cells]
        else:
            cells = split_cells(path, [line], delimiter)[0].cells
        if any(cells[width:]) or any(f'"{delimiter}"' in cell for cell in cells):
            warn_of(
                path, f"line {first + 1} is left out: a stray quote or separator shifts its cells."
            )
        else:
            described.append((cells + [""] * width)[:width])
    return described


def _sample_annotations(described: list[list[str]]) -> tuple[_Rows, _Rows]:
    """Characteristics go by their tags, as a line may hold different ones for each sample."""
    by_tag: _Rows = {}
    by_title: dict[str, list[list[str]]] = {}
    for title, *cells in described:
        title = title.removeprefix("!Sample_")
        is_characteristic, channel = title.startswith("characteristics"), title[-4:]
        for place, cell in enumerate(cells if is_characteristic else ()):
            tag, colon, value = cell.partition(":")
            if colon:
                tag = tag.strip() + ("" if channel != "_ch2" else channel)
                values = by_tag.setdefault(tag, [""] * len(cells))
                values[place] = "; ".join(filter(None, (values[place], value.strip())))
        tags = {cell.partition(":")[0] for cell in cells if cell}
        has_one_tag = is_characteristic and len(tags) == 1
        shown = [cell.partition(":")[2].strip() or cell for cell in cells] if has_one_tag else cells
        by_title.setdefault(title, []).append(shown)
    return by_tag, {title: each[0] for title, each in by_title.items() if len(each) == 1}
