"""What every kind of expression file is read into, and the checks that all of them get."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._checks import suggestion
from ._cells import Row
from ._text import file_error, warn_of

NO_LABEL = frozenset(("", "NA", "N/A", "#N/A", "NaN", "?"))
_MAX_NAMED = 12
_NOT_A_GENE = re.compile(
    r"(grand |sub)?totals?([ ._-]?(mapped )?(reads?|counts?|fragments|umis?))?:?|sums?|"
    r"_*(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)|unassigned_\w+|"
    r"mean|average|median|class(es)?|labels?|eweight|lib(rary)?.?size"
    r"|__[a-z_]+|N_(unmapped|multimapping|noFeature|ambiguous)",
    re.IGNORECASE,
)


class Sheet(NamedTuple):
    samples: list[str] | None  # their names
    genes: list[Row]  # a name, and then a cell for each sample
    annotations: dict[str, list[str]]  # rows that describe the samples, by title
    labels: list[str] | None = None  # if the file shows by itself which are the classes
    tags: tuple[str, ...] = ()  # the annotations that are GEO's characteristics


def given_columns(
    path: Path, header: list[str], given: Any, option: str = "annotation_columns"
) -> set[int]:
    """The places of the columns that an option names, in a line of the table."""
    places = set()
    for item in [given] if isinstance(given, str | int) else given:
        if isinstance(item, str) and item in header:
            places |= {place for place, name in enumerate(header) if name == item}
        elif isinstance(item, int | np.integer) and -len(header) <= item < len(header):
            places.add(int(item) % len(header))
        else:
            message = f"{option} names {item!r}, which is not one of its columns."
            raise file_error(path, None, message + suggestion(item, header))
    return places


def without_columns(rows: list[Row], dropped: set[int]) -> list[Row]:
    if not dropped:
        return rows
    return [
        Row(line, [x for at, x in enumerate(cells) if at not in dropped]) for line, cells in rows
    ]


def named_by(rows: list[Row], place: int) -> list[Row]:
    """With a copy of one column first, so that every other place moves on by one."""
    return [Row(line, [cells[place], *cells]) for line, cells in rows]


def rows_to_keep(path: Path, genes: list[Row], values: np.ndarray, drops: bool) -> list[int]:
    """Rows that are hardly genes are left out, or else draw a warning."""
    suspects = {at for at, row in enumerate(genes) if _NOT_A_GENE.fullmatch(row.cells[0])}
    with np.errstate(all="ignore"):
        for end in (0, len(genes) - 1):
            totals = np.nansum(values, axis=0) - np.nan_to_num(values[end])
            if len(genes) > 3 and totals.all() and np.allclose(values[end], totals, rtol=1e-4):
                suspects.add(end)
    if suspects and not drops:
        shown = [genes[at] for at in sorted(suspects)[:_MAX_NAMED]]
        warn_of(
            path,
            f"{', '.join(repr(row.cells[0]) for row in shown)} (line {shown[0].line}) is read as a "
            "gene, but seems to be a summary or an annotation. Pass drop_summaries=True, or if it "
            "holds the classes, name it in target=.",
        )
    return [at for at in range(len(genes)) if not (drops and at in suspects)]
