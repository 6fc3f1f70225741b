"""The classes of an expression table's samples, from wherever ``target`` says that they are."""

import itertools
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._checks import suggestion
from ._cells import Row, check_widths, find_delimiter, usual_width, whole_rows
from ._sheet import NO_LABEL, Sheet, given_columns
from ._standard_formats import is_series_matrix, read_series_matrix
from ._text import dataset_name, file_error, read_lines, suffix_of, warn_of

_MAX_CHOICES, _MIN_UNREPEATED = 12, 4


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
    elif isinstance(target, str | os.PathLike) or _is_file_and_tag(path, target):
        name, tag = target if isinstance(target, tuple) else (target, None)
        given = _read_label_file(_find_file(path, sheet, name), tag, sheet.samples or [], encoding)
    elif isinstance(target, dict) or _is_indexed_by_name(path, target, sheet.samples or []):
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


def _is_file_and_tag(path: Path, target: Any) -> bool:
    is_pair = isinstance(target, tuple) and len(target) == 2
    return is_pair and isinstance(target[0], str | os.PathLike) and bool(_files(path, target[0]))


def _is_indexed_by_name(path: Path, target: Any, samples: list[str]) -> bool:
    """pandas makes a range of any index that counts evenly, be it of places or of names."""
    if not isinstance(target, pd.Series) or not isinstance(target.index, pd.RangeIndex):
        return isinstance(target, pd.Series)
    index, names = target.index, [str(number) for number in target.index]
    if not samples or not (set(samples) <= set(names) or set(names) <= set(samples)):
        return False
    if index.name is not None or (index.start, index.step) != (0, 1):
        return True
    if names != samples:
        warn_of(
            path,
            "target is matched by position, as its index is 0, 1, 2 and so on, but those are also "
            "the samples' names. To match by name, pass target.to_dict(); by position, a list.",
        )
    return False


def _title(target: str, sheet: Sheet) -> str:
    """GEO's titles may be given in full, or without their prefix and channel."""
    short = target.lstrip("!").removeprefix("Sample_")
    titles = (target, f"!Sample_{short}", short, f"{short}_ch1")
    return next((title for title in titles if title in sheet.annotations), target)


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


def _files(path: Path, name: Any) -> list[Path]:
    return [file for file in (Path(name).expanduser(), path.parent / name) if os.path.isfile(file)]


def _find_file(path: Path, sheet: Sheet, target: Any) -> Path:
    if found := _files(path, target):
        return found[0]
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


def _from_series_matrix(path: Path, lines: list[str], tag: Any, samples: list[str]) -> list[Any]:
    """Its samples are matched by whichever of their names the table of counts uses."""
    sheet = read_series_matrix(path, lines, None, needs_genes=False)
    rows = sheet.annotations
    tags = [each for each in sheet.tags if 1 < len(set(rows[each])) < len(rows[each])]
    if tag is None and len(tags) == 1:
        tag = tags[0]
    if not isinstance(tag, str) or _title(tag, sheet) not in rows:
        choices = "; ".join(f"({str(path)!r}, {each!r})" for each in tags or rows)
        raise file_error(
            path, None, f"say which are the classes. Pass as target= one of {choices}."
        )
    namings = [sheet.samples or [], *rows.values()]
    names = max(namings, key=lambda names: len(set(names) & set(samples)))
    return _by_name(path, list(zip(names, rows[_title(tag, sheet)], strict=True)), samples)


def _from_wide_sheet(path: Path, rows: list[Row], tag: Any, samples: list[str]) -> list[Any]:
    """The samples are in whichever column names most of them."""
    width = usual_width(rows)
    rows = list(itertools.dropwhile(lambda row: sum(map(bool, row.cells)) < min(2, width), rows))
    if width < 2 or not rows:
        message = f"only a sample sheet or a GEO series matrix has characteristics like {tag!r}."
        raise file_error(path, None, message)
    header = [""] * (width - len(rows[0].cells)) + rows[0].cells  # R writes none above row names
    check_widths(path, rows[1:], width)
    place = min(given_columns(path, header[:width], [tag], "target"))
    columns = [[row.cells[at] for row in rows[1:]] for at in range(width)]
    names = max(columns, key=lambda names: len(set(names) & set(samples)))
    return _by_name(path, list(zip(names, columns[place], strict=True)), samples)


def _read_label_file(path: Path, tag: Any, samples: list[str], encoding: str | None) -> list[Any]:
    lines = read_lines(path, encoding)
    if is_series_matrix(lines):
        return _from_series_matrix(path, lines, tag, samples)
    filled = [line.strip() for line in lines if line.strip()]
    if suffix_of(path) == ".cls" or [line[0] == "#" for line in filled[:2]] == [False, True]:
        return _read_cls(path, filled)
    delimiter = find_delimiter(path, lines, 2)
    rows = whole_rows(path, lines, delimiter or "\t")
    if tag is not None:
        return _from_wide_sheet(path, rows, tag, samples)
    if delimiter == " ":  # which may as well stand within a label, or within a sheet's classes
        rows = _around_sample_names(rows, samples)
    if delimiter is None or not rows:
        if len(set(filled)) == len(filled) >= _MIN_UNREPEATED:
            warn_of(
                path,
                "each line is read as a label, but none repeats. If it is a sample sheet, it must "
                f"name the samples as the table does, such as {samples[:3]}.",
            )
        return [line.strip('"') for line in filled]
    if any(any(row.cells[2:]) for row in rows):
        raise file_error(
            path,
            None,
            "a sample sheet has two columns, sample and class, unless you name that of the "
            f"classes: target=({path.name!r}, title), with one of {rows[0].cells}.",
        )
    rows = list(itertools.dropwhile(lambda row: len(row.cells) < 2, rows))  # titles
    check_widths(path, rows, 2)
    pairs = [(cells[0], cells[1]) for _, cells in rows]
    if set(samples).isdisjoint(dict(pairs)) and any(second in samples for _, second in pairs):
        pairs = [(second, first) for first, second in pairs]
    return _by_name(path, pairs, samples)


def _around_sample_names(rows: list[Row], samples: list[str]) -> list[Row]:
    """As a sample and its class, if the lines start or end with different samples; else none."""
    for place in (0, -1):
        named = [row.cells[place] for row in rows if row.cells[place] in samples]
        if named and (len(set(named)) == len(named) or not named[0].isdecimal()):
            if place == 0 or all(len(row.cells) <= 2 for row in rows):
                return rows
            return [Row(line, [cells[place], " ".join(cells[:-1])]) for line, cells in rows]
    return []


def _match_names(labels: list[str], names: list[str]) -> dict[str, str]:
    """The name of each label that is plainly another spelling of it, or the only one left."""

    def plain(text: str) -> str:
        return re.sub(r"[\W_]", "", text.casefold())

    matched: dict[str, str] = {}
    for fits in (str.__eq__, lambda a, b: a.startswith(b) or b.startswith(a)):
        for label in (each for each in labels if each not in matched):
            found = [name for name in names if plain(label) and fits(plain(label), plain(name))]
            if len(found) == 1 and found[0] not in matched.values():
                matched[label] = found[0]
    left = [name for name in names if name not in matched.values()]
    if matched and len(left) == len(labels) - len(matched) == 1:
        matched[next(label for label in labels if label not in matched)] = left[0]
    return matched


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
        matched = _match_names(seen, names)
        if len(matched) < len(seen) and seen != [str(n + 1) for n in range(len(seen))]:
            unmatched = [label for label in seen if label not in matched]
            matched |= zip(unmatched, [n for n in names if n not in matched.values()], strict=False)
            warn_of(
                path,
                f"its labels are not its names, so they are matched in order of appearance, as in "
                f"GSEA: {matched}. To be sure, write the names in place of the labels.",
            )
        return [(matched if len(matched) == len(seen) else by_order)[label] for label in labels]
    if any(by_order[label] != by_number[label] for label in seen):
        warn_of(
            path,
            f"0 is read as {names[0]!r}, and so on. GSEA would instead give that name to the label "
            f"that comes first, {seen[0]}. To be sure, write the names in place of the numbers.",
        )
    return [by_number[label] for label in labels]
