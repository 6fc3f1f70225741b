"""The classes of an expression table's samples, from wherever ``target`` says that they are."""

import itertools
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._checks import suggestion
from ._cells import check_widths, find_delimiter, whole_rows
from ._sheet import NO_LABEL, Sheet
from ._text import dataset_name, file_error, read_lines, suffix_of, warn_of

_MAX_CHOICES = 12


def find_labels(path: Path, sheet: Sheet, target: Any, encoding: str | None) -> list[Any]:
    """A label for each sample; None where it has none."""
    n_samples = len(sheet.genes[0].cells) - 1
    if target is None and sheet.labels is None:
        raise file_error(
            path, None, f"it does not say which are the classes. {_choices(path, sheet)}"
        )
    if target is None:
        given: Any = sheet.labels
    elif isinstance(target, str) and _title(target, sheet) in sheet.annotations:
        given = sheet.annotations[_title(target, sheet)]
    elif isinstance(target, str | os.PathLike):
        given = _read_label_file(_find_file(path, sheet, target), sheet.samples or [], encoding)
    elif (
        isinstance(target, pd.Series) and not isinstance(target.index, pd.RangeIndex)
    ) or isinstance(target, dict):
        given = _by_name(path, list(target.items()), sheet.samples or [])
    elif np.ndim(target) == 1:
        given = list(target)
    else:
        raise file_error(path, None, f"target must be a name, a file or labels; got {target!r}.")
    if len(given) != n_samples:
        message = f"it has {n_samples} samples, but target has {len(given)} labels."
        raise file_error(
            path, None, message + " If some columns are not samples, see annotation_columns=."
        )
    return [None if pd.isna(label) or label in NO_LABEL else label for label in given]


def _title(target: str, sheet: Sheet) -> str:
    """GEO's titles may be given in full, or without their prefix and channel."""
    short = target.lstrip("!").removeprefix("Sample_")
    return next((t for t in (target, short, f"{short}_ch1") if t in sheet.annotations), target)


def _choices(path: Path, sheet: Sheet) -> str:
    """The rows that could be classes, the likeliest first, and the CLS files that lie nearby."""
    values = {title: sorted(set(cells) - NO_LABEL) for title, cells in sheet.annotations.items()}
    titles = sorted(values, key=lambda title: (len(values[title]) < 2, len(values[title])))
    shown = []
    for title in titles[:_MAX_CHOICES]:
        examples = [value[:30] for value in values[title][:3]] + ["..."] * (len(values[title]) > 3)
        shown.append(f"{title!r} ({', '.join(examples)})")
    files = [file for file in path.parent.iterdir() if suffix_of(file) == ".cls"]
    files.sort(key=lambda file: (dataset_name(file) != dataset_name(path), file))
    shown += [repr(file.name) for file in files[:_MAX_CHOICES]]
    others = "a CLS file, a sample sheet, or the labels themselves"
    return f"Pass as target= {'one of ' + '; '.join(shown) + '; or ' if shown else ''}{others}."


def _find_file(path: Path, sheet: Sheet, target: Any) -> Path:
    for file in (Path(target).expanduser(), path.parent / target):
        if os.path.isfile(file):
            return file
    message = f"target={str(target)!r} is neither one of its rows nor a file."
    raise file_error(
        path, None, f"{message}{suggestion(target, sheet.annotations)} {_choices(path, sheet)}"
    )


def _by_name(path: Path, pairs: list[tuple[Any, Any]], samples: list[str]) -> list[Any]:
    labels: dict[str, Any] = {}
    for name, label in pairs:
        if str(labels.setdefault(str(name), label)) != str(label):
            raise file_error(path, None, f"target gives the sample {name!r} two different classes.")
    if labels.keys().isdisjoint(samples):
        message = (
            f"target names none of the samples, such as {samples[:3]}, but {list(labels)[:3]}."
        )
        raise file_error(path, None, message)
    return [labels.get(name) for name in samples]


def _read_label_file(path: Path, samples: list[str], encoding: str | None) -> list[Any]:
    lines = read_lines(path, encoding)
    filled = [line.strip() for line in lines if line.strip()]
    if suffix_of(path) == ".cls" or [line[0] == "#" for line in filled[:2]] == [False, True]:
        return _read_cls(path, filled)
    delimiter = find_delimiter(path, lines, 2)
    rows = whole_rows(path, lines, delimiter or "\t")
    if delimiter is None or (delimiter == " " and not any(row.cells[0] in samples for row in rows)):
        return [line.strip('"') for line in filled]  # one label a line
    if any(any(row.cells[2:]) for row in rows):
        raise file_error(
            path,
            None,
            "a sample sheet must have two columns: sample and class. Or read it with pandas, and "
            "pass one column as target=, indexed by sample.",
        )
    rows = list(itertools.dropwhile(lambda row: len(row.cells) < 2, rows))  # titles
    check_widths(path, rows, 2)
    pairs = [(cells[0], cells[1]) for _, cells in rows]
    if set(samples).isdisjoint(dict(pairs)) and any(second in samples for _, second in pairs):
        pairs = [(second, first) for first, second in pairs]
    return _by_name(path, pairs, samples)


def _read_cls(path: Path, lines: list[str]) -> list[str]:
    """Its lines are the counts of samples and classes, the classes' names, and the labels."""
    if lines and lines[0].startswith("#numeric"):
        raise file_error(path, 1, "this CLS file holds measurements, not classes.")
    counts = lines[0].split() if lines else []
    if len(lines) < 3 or len(counts) != 3 or not lines[1].startswith("#"):
        raise file_error(path, None, "a CLS file has three lines: counts, # and names, and labels.")
    names, labels = lines[1][1:].split(), " ".join(lines[2:]).split()
    seen = list(dict.fromkeys(labels))
    if counts[:2] != [str(len(labels)), str(len(names))] or len(seen) > len(names):
        message = f"the counts do not fit its {len(labels)} labels and {len(names)} names."
        raise file_error(path, 1, message)
    if set(seen) <= set(names):
        return labels
    by_order = dict(zip(seen, names, strict=False))
    by_number = {str(number): name for number, name in enumerate(names)}
    if not set(seen) <= by_number.keys():
        return [by_order[label] for label in labels]
    if any(by_order[label] != by_number[label] for label in seen):
        warn_of(
            path,
            f"0 is read as {names[0]!r}, and so on. GSEA would instead give that name to the label "
            f"that comes first, {seen[0]}. To be sure, write the names in place of the numbers.",
        )
    return [by_number[label] for label in labels]
