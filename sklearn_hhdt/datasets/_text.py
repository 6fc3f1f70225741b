"""What all readers share: files as people save them, errors that give the place, and results."""

import codecs
import gzip
import os
import re
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import Bunch

from .. import _limits as limits

PathLike = str | os.PathLike[str]

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CHUNK = 2**24


def file_error(path: Path, line: int | None, message: str) -> ValueError:
    return ValueError(f"{path}{f', line {line}' if line else ''}: {message}")


def read_lines(path: Path) -> list[str]:
    raw = _read_bytes(path)
    try:
        text = _decode(raw)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise file_error(path, line, "the text cannot be decoded. Save it as UTF-8.") from None
    if "\0" in text:
        raise file_error(path, None, "this is not a text file. Save it as plain text in UTF-8.")
    # Not splitlines(), which also breaks at characters that a value may hold.
    return re.split(r"\r*\n|\r", text.removesuffix("\x1a"))


def _read_bytes(path: Path) -> bytes:
    if path.is_dir():
        raise file_error(path, None, "this is a folder; use load_folder.")
    if not path.exists():
        raise MissingFile(f"{path}: there is no such file.")
    with path.open("rb") as file:
        is_gzip = file.read(2) == b"\x1f\x8b"
    chunks, size = [], 0
    try:
        with gzip.open(path) if is_gzip else path.open("rb") as stream:
            while size <= limits.MAX_FILE_BYTES and (chunk := stream.read(_CHUNK)):
                chunks.append(chunk)
                size += len(chunk)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise file_error(path, None, f"the gzip data is damaged ({error}).") from None
    if size > limits.MAX_FILE_BYTES:
        raise file_error(
            path, None, f"it holds more than the limit of {limits.MAX_FILE_BYTES:,} bytes."
        )
    return b"".join(chunks)


class MissingFile(FileNotFoundError, ValueError):
    """Caught by those who expect either."""


def _decode(raw: bytes) -> str:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return raw.decode(encoding)
    head = raw[:200]
    for offset, encoding in enumerate(("utf-16-be", "utf-16-le")):
        if head[offset::2].count(0) > len(head) // 4 and not head[1 - offset :: 2].count(0):
            return raw.decode(encoding)
    try:
        return raw.decode("utf-8")
    except UnicodeDecodeError:
        return raw.decode("cp1252")  # what spreadsheets on Windows write


def dataset_name(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def make_dataset(
    path: Path, data: Any, target: Any, weights: np.ndarray | None, return_X_y: bool
) -> Any:
    """A Bunch, or ``(X, y)``, without the rows that lack a class."""
    labelled = target.notna().to_numpy()
    if not labelled.any():
        raise file_error(path, None, "no row has a class.")
    if not labelled.all():
        warnings.warn(f"{path}: dropped {(~labelled).sum()} row(s) without a class.", stacklevel=3)
        data, target = data[labelled], target[labelled]
        weights = None if weights is None else weights[labelled]
    if return_X_y and weights is not None:
        warnings.warn(f"{path}: return_X_y=True leaves out the file's row weights.", stacklevel=3)
    if return_X_y:
        return data, target
    names, name = list(data.columns), dataset_name(path)
    return Bunch(data=data, target=target, feature_names=names, name=name, sample_weight=weights)
