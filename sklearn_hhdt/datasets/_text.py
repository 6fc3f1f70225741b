"""What all readers share: files as people save them, errors that give the place, and results."""

import gzip
import json
import os
import re
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from bs4 import UnicodeDammit
from sklearn.utils import Bunch

from .. import _limits as limits

PathLike = str | os.PathLike[str]

_WINDOWS = "cp1252"  # what spreadsheets there write
_CHUNK = 2**24


def file_error(path: Path, line: int | None, message: str) -> ValueError:
    return ValueError(f"{path}{f', line {line}' if line else ''}: {message}")


def warn_of(path: Path, message: str) -> None:
    warnings.warn(f"{path}: {message}", stacklevel=4)


def read_lines(path: Path, encoding: str | None) -> list[str]:
    text = _decode(path, _read_bytes(path), encoding)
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


def _decode(path: Path, raw: bytes, encoding: str | None) -> str:
    if encoding is not None:
        try:
            return raw.decode(encoding).removeprefix("\ufeff")
        except (UnicodeError, LookupError) as error:
            raise file_error(
                path, None, f"it cannot be read with encoding={encoding!r}: {error}."
            ) from None
    # A fixed list, in order: a statistical guess takes short Western files for Chinese.
    known = [json.detect_encoding(raw), _WINDOWS]
    found = UnicodeDammit(raw, user_encodings=known)
    if raw and (
        found.contains_replacement_characters
        or not str(found.original_encoding).startswith(("utf", _WINDOWS))
    ):
        raise file_error(
            path, None, "the text cannot be decoded. Pass encoding=, or save it as UTF-8."
        )
    return (found.unicode_markup or "") if raw else ""


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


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
        names = [x for x in target.index[~labelled][:5] if isinstance(x, str)]
        warn_of(
            path,
            f"dropped {(~labelled).sum()} row(s) without a class"
            + f": {names}" * bool(names)
            + ".",
        )
        data, target = data[labelled], target[labelled]
        weights = None if weights is None else weights[labelled]
    if return_X_y and weights is not None:
        warn_of(path, "return_X_y=True leaves out the file's row weights.")
    if return_X_y:
        return data, target
    names, name = list(data.columns), dataset_name(path)
    return Bunch(data=data, target=target, feature_names=names, name=name, sample_weight=weights)
