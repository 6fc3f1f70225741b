"""A plain expression table, in which it has to be worked out what is where.

Each guess is checked against the rest of the file. Where two readings stay plausible, there is a
warning or a refusal that names the option that settles it.
"""

import itertools
import re
from collections import Counter
from pathlib import Path
from typing import Any

from ._cells import Row, check_widths, find_delimiter, is_number, usual_width, whole_rows
from ._sheet import NO_LABEL, Sheet, given_columns, named_by, without_columns
from ._text import file_error, warn_of

_SAMPLED_GENES = 200
_CLASS_TITLE = re.compile(
    r"|genes|y|(class|label|group|target|status|condition|phenotype|diagnosis|outcome|response|"
    r"(sub)?type)(e?s)?",
    re.IGNORECASE,
)
_ANNOTATION_TITLE = re.compile(
    r"((entrez|ncbi|ensembl|hgnc|unigene|refseq|gene|transcript|probe|effective|exonic)[ ._-]*)*"
    r"(|ids?|name|symbol|description|length|size|type|biotype|accession)"
    r"|gweight|gorder|uid|desc|chr|chrom(osome)?|start|end|stop|strand|width|pos(ition)?|gc"
    r"|total|sum|mean|average|basemean|log2?fc|p.?val(ue)?|padj|fdr",
    re.IGNORECASE,
)
_DESCRIBING_TITLE = re.compile(
    r"(gene[ ._-]*)?(biotype|length)|gene[ ._-]*type|chr|chrom(osome)?|seqnames?|strand|start",
    re.IGNORECASE,
)
_USE_PANDAS = "If each row is a sample, read the file with pandas, and pass (X, y)."


def read_plain_table(
    path: Path,
    lines: list[str],
    sep: str | None,
    annotation_columns: Any,
    target: Any,
    gene_column: Any,
) -> Sheet:
    rows = _table_rows(path, lines, sep)
    given = given_columns(
        path, rows[0].cells, () if annotation_columns is None else annotation_columns
    )
    if gene_column is not None:
        naming = min(given_columns(path, rows[0].cells, [gene_column], "gene_column"))
    else:
        naming = 0 if annotation_columns is not None else _naming_column(path, rows)
    given |= {naming, 0} if _numbers_the_rows(rows) else {naming}
    rows = without_columns(named_by(rows, naming), {1 + place for place in given})
    titles = [row.cells[0] for row in rows]
    named = titles.index(target) if isinstance(target, str) and target in titles else None
    dropped: set[int] = set()
    if annotation_columns is None:
        dropped = _annotation_columns(path, rows, checks_labels=target is None or named == 0)
    rows = without_columns(rows, dropped)
    if len(rows[0].cells) < 3:
        raise file_error(path, None, f"found fewer than two samples. {_USE_PANDAS}")
    at = (
        _label_row(path, rows, has_annotations=bool(dropped or given - {0, naming}))
        if target is None
        else 0
    )
    if annotation_columns is gene_column is None:
        _warn_if_nameless(path, rows)
    if target is None:
        return Sheet(rows[0].cells[1:] if at else None, rows[at + 1 :], {}, rows[at].cells[1:])
    n_head = next((at for at, row in enumerate(rows) if at and not _is_text(row)), len(rows))
    head = rows[:n_head] + ([rows[named]] if named is not None and named >= n_head else [])
    genes = [row for at, row in enumerate(rows) if at >= n_head and at != named]
    annotations = {row.cells[0]: row.cells[1:] for row in reversed(head)}
    if named is None:
        _refuse_measurements(path, rows[0])
    return Sheet(None if named == 0 else rows[0].cells[1:], genes, annotations)


def _table_rows(path: Path, lines: list[str], sep: str | None) -> list[Row]:
    """The rows of the table, all as wide as each other, without titles or empty margins."""
    lines = ["" if line.lower().startswith("sep=") else line.rstrip(" ") for line in lines]
    if (delimiter := sep or find_delimiter(path, lines, 3)) is None:
        raise file_error(path, None, "found no table of genes with two or more samples.")
    rows = whole_rows(path, lines, delimiter)
    width = usual_width(rows)
    while rows and (len(rows[0].cells) < width - 1 or sum(map(bool, rows[0].cells)) < 2):
        rows.pop(0)  # a title
    n_short = 0  # R writes no cell above the row names
    while n_short < min(2, len(rows)) and len(rows[n_short].cells) == width - 1:
        n_short += 1
    check_widths(path, rows[n_short:], width)
    rows = [Row(line, ([""] * (width - len(cells)) + cells)[:width]) for line, cells in rows]
    filled = [any(row.cells[place] for row in rows) for place in range(width)]
    if len(rows) < 2 or sum(filled) < 3:
        raise file_error(path, None, "expected a line of class labels, then a line for each gene.")
    first, last = filled.index(True), width - filled[::-1].index(True)
    return [Row(line, cells[first:last]) for line, cells in rows]


def _column(rows: list[Row], place: int) -> list[str]:
    return [row.cells[place] for row in rows[1 : _SAMPLED_GENES + 1] if not _is_heading(row)]


def _numbers_the_rows(rows: list[Row]) -> bool:
    """As pandas and R do by default, perhaps after some rows were filtered out."""
    is_untitled = re.fullmatch(r"|X|index|Unnamed: 0|\.\.\.1|#|no\.?", rows[0].cells[0])
    return bool(is_untitled) and all(map(str.isdecimal, _column(rows, 0)))


def _naming_column(path: Path, rows: list[Row]) -> int:
    """The first, unless it plainly names no genes and another column does."""
    header, first = rows[0].cells, _column(rows, 0)
    others = {
        place: _column(rows, place)
        for place in range(1, len(header))
        if header.count(header[place]) == 1
    }
    naming = [
        place
        for place, cells in others.items()
        if len(set(cells)) > max(1, 0.8 * len(cells))
        and 2 * sum(map(is_number, cells)) < len(cells)
    ]
    if not naming:
        return 0
    counts_up = _numbers_the_rows(rows) and all(
        int(b) - int(a) == 1 for a, b in itertools.pairwise(first)
    )
    if counts_up or _DESCRIBING_TITLE.fullmatch(header[0]):
        return naming[0]
    is_id = header[0] and _ANNOTATION_TITLE.fullmatch(header[0])
    if 2 * len(set(first)) <= len(first) or (all(map(is_number, first)) and not is_id):
        warn_of(
            path,
            f"the first column, {header[0]!r}, is read as the genes' names, but they seem to be in "
            f"{header[naming[0]]!r}. Say which with gene_column=.",
        )
    return 0


def _is_text(row: Row) -> bool:
    return sum(map(is_number, row.cells[1:])) * 2 < len(row.cells) - 1


def _annotation_columns(path: Path, rows: list[Row], checks_labels: bool) -> set[int]:
    """Columns of text, and those whose title says that they describe the genes."""
    header = rows[0].cells
    body = [row for row in rows[1 : _SAMPLED_GENES + 1] if not _is_heading(row)]
    uses, dropped = Counter(header[1:]), dict[int, bool]()
    for place, title in enumerate(header):
        cells = [row.cells[place] for row in body if row.cells[place] not in NO_LABEL]
        if place and uses[title] == 1:
            is_text = 2 * sum(map(is_number, cells)) < len(cells)
            is_titled = bool(title and _ANNOTATION_TITLE.fullmatch(title))
            if is_titled or (is_text and (len(cells) > 1 or place == len(dropped) + 1)):
                dropped[place] = is_text and is_titled
    if unsure := [header[place] for place, is_sure in dropped.items() if not is_sure]:
        warn_of(
            path,
            f"the column(s) {', '.join(map(repr, unsure))} seem to describe the genes, and are "
            "left out. Say which do with annotation_columns=.",
        )
    if checks_labels:
        _warn_of_odd_samples(path, without_columns([rows[0], *body], set(dropped)))
    return set(dropped)


def _is_heading(row: Row) -> bool:
    """A further line above the genes has hardly a number, though it may have blanks."""
    return not any(is_number(cell) and cell not in NO_LABEL for cell in row.cells[1:])


def _warn_of_odd_samples(path: Path, rows: list[Row]) -> None:
    """The only sample of its class, where it stands or looks as an annotation would."""
    labels, body = rows[0].cells[1:], [row.cells[1:] for row in rows[1:]]
    uses = Counter(labels)
    alone = [
        place for place, label in enumerate(labels) if uses[label] == 1 and label not in NO_LABEL
    ]
    if not alone or len(labels) - len(alone) < max(4, len(alone)):
        return
    is_whole = [all(row[place].isdecimal() for row in body) for place in range(len(labels))]
    for count, place in enumerate(alone):
        if place == count or (is_whole[place] and len(body) > 1 and sum(is_whole) <= len(alone)):
            warn_of(
                path,
                f"the column {labels[place]!r} is read as the only sample of its class. If it "
                "describes the genes, name it in annotation_columns=; if not, pass "
                "annotation_columns=[].",
            )


def _warn_if_nameless(path: Path, rows: list[Row]) -> None:
    """Numbers may name genes, but seldom with fractions, or under a title like the samples'."""
    names = [row.cells[0] for row in rows[1:_SAMPLED_GENES] if not _is_heading(row)]
    title, *others = (re.sub(r"\d+", "0", cell) for cell in rows[0].cells)
    is_like_a_sample = (title and title in others) or any(map(_has_fraction, names))
    if is_like_a_sample and all(map(is_number, names)) and set(names) - NO_LABEL:
        warn_of(
            path,
            "the first column is read as the genes' names, but looks like a sample. Name the "
            "right one in gene_column=; or if these are names, pass annotation_columns=[].",
        )


def _has_fraction(cell: str) -> bool:
    return bool(re.search(r"[.,]\d*[1-9]", cell))


def _label_row(path: Path, rows: list[Row], has_annotations: bool) -> int:
    """Whether the class labels are in the first row or, below sample names, in the second."""
    first, second = rows[0].cells[1:], rows[1].cells[1:]
    n, n_first, n_second = len(first), len(set(first)), len(set(second))
    is_titled = bool(_CLASS_TITLE.fullmatch(rows[1].cells[0])) and n_second < n
    if _is_text(rows[1]):
        # Sample names hardly repeat, and class labels do.
        says_class = is_titled and rows[1].cells[0] and not _says_class(rows[0])
        if not says_class and (n_first * 2 <= n or n_second == n > n_first):
            message = (
                "this line is text, but the one above seems to hold the class labels. Only sample "
                "names may stand above them, unless target= gives their first cell."
            )
            raise file_error(path, rows[1].line, message)
        return 1
    is_coded = n_second < n and all(
        re.fullmatch(r"[-+]?\d\d?(\.0*)?", x) or x in NO_LABEL for x in second
    )
    _refuse_measurements(path, rows[0])
    if is_titled and not _says_class(rows[0]) and (is_coded or n_first == n >= 4):
        return 1
    _check_first_row(path, rows, has_annotations)
    others = [cell for row in rows[2:_SAMPLED_GENES] for cell in row.cells[1:]]
    if is_coded and 2 <= n_second <= n / 2 and 2 * sum("." in x for x in others) > len(others) > 0:
        warn_of(
            path,
            f"{rows[1].cells[0]!r} is read as a gene, but may hold the classes. Give the first "
            "cell of their line as target=.",
        )
    return 0


def _says_class(row: Row) -> bool:
    title, labels = row.cells[0], row.cells[1:]
    is_titled = title.lower() not in ("", "genes") and _CLASS_TITLE.fullmatch(title)
    return bool(is_titled) and len(set(labels)) < len(labels)


def _refuse_measurements(path: Path, row: Row) -> None:
    cells = row.cells[1:]
    has_fractions = any(map(_has_fraction, cells))
    has_no_title = row.cells[0] not in NO_LABEL and is_number(row.cells[0])
    if all(map(is_number, cells)) and (has_fractions or has_no_title):
        message = f"expected class labels or sample names, but found measurements. {_USE_PANDAS}"
        raise file_error(path, row.line, message)


def _check_first_row(path: Path, rows: list[Row], has_annotations: bool) -> None:
    """Labels that hardly repeat are the names of samples, or of the columns of another table."""
    labels = [label for label in rows[0].cells[1:] if label not in NO_LABEL]
    n, n_distinct = len(labels), len(set(labels))
    are_numbered = all(re.search(r"\D.*\d", label) for label in labels)
    has_no_gene_names = all(is_number(row.cells[0]) for row in rows[1:])
    if n_distinct == n:
        is_refused = n >= 4 or has_no_gene_names or has_annotations or are_numbered
    else:
        is_refused = n_distinct >= 0.7 * n and (n >= 6 or are_numbered or has_no_gene_names)
    if is_refused and n:
        raise file_error(
            path,
            rows[0].line,
            "the labels hardly repeat, so they seem to be sample names. Give the classes as "
            f"target=, or in a line below whose first cell is 'class'. {_USE_PANDAS}",
        )
    if n_distinct >= 0.7 * n > 0 or (are_numbered and n_distinct >= max(3, n / 3)):
        warn_of(
            path,
            f"line {rows[0].line} is read as class labels, but {n_distinct} classes in {n} samples "
            f"may be names of samples or patients. If they are classes, pass "
            f"target={rows[0].cells[0]!r}.",
        )
