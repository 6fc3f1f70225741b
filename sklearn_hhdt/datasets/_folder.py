"""Reading a folder of datasets."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sklearn.utils import Bunch

from .._checks import suggestion
from ._arff import load_arff
from ._expression import load_expression
from ._text import MissingFile, PathLike, dataset_name, file_error, suffix_of

_SUFFIXES = (".arff", ".txt", ".tsv", ".tab", ".csv", ".gct")


def load_folder(
    path: PathLike, targets: Mapping[str, Any] | None = None, *, encoding: str | None = None
) -> list[Bunch]:
    """Read every dataset in a folder, in the order of their names.

    ``.arff`` files are read by `load_arff`, and ``.gct``, ``.txt``, ``.tsv``, ``.tab`` and
    ``.csv`` files by `load_expression`; any may be gzipped. A GCT file takes its classes from
    the ``.cls`` file of its own name, if there is one. Other files, files of labels, hidden files,
    READMEs and subfolders are passed over.

    Parameters
    ----------
    path : str or path
    targets : dict, default=None
        The ``target`` for each reader that needs one, by dataset name: the file name without its
        endings.
    encoding : str, default=None
        For all the files.

    Returns
    -------
    list of Bunch
        Ready for a search's ``fit``, or for `compare`.
    """
    folder, targets = Path(path), dict(targets or {})
    if not folder.is_dir():
        raise MissingFile(f"{folder}: there is no such folder.")
    named = [Path(x) for x in targets.values() if isinstance(x, str | os.PathLike)]
    of_labels = {place.resolve() for file in named for place in (file, folder / file)}
    everything = sorted(folder.iterdir())
    files = [file for file in everything if _is_dataset(file) and file.resolve() not in of_labels]
    if not files:
        raise file_error(folder, None, f"it holds no file that ends in {', '.join(_SUFFIXES)}.")
    names = [dataset_name(file) for file in files]
    for name in targets:
        if name not in names:
            message = f"targets names {name!r}, which is not a dataset here."
            raise file_error(folder, None, message + suggestion(name, names))
    companions = {dataset_name(file): file for file in everything if suffix_of(file) == ".cls"}

    def load(file: Path, name: str) -> Bunch:
        if suffix_of(file) == ".arff":
            return load_arff(file, targets.get(name), encoding=encoding)
        default = companions.get(name) if suffix_of(file) == ".gct" else None
        return load_expression(file, target=targets.get(name, default), encoding=encoding)

    return list(map(load, files, names))


def _is_dataset(file: Path) -> bool:
    is_aside = file.name.lower().startswith((".", "~$", "readme", "license"))
    return file.is_file() and suffix_of(file) in _SUFFIXES and not is_aside
