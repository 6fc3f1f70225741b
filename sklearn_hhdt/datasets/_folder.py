"""Reading a folder of datasets."""

from collections.abc import Mapping
from pathlib import Path

from sklearn.utils import Bunch

from .._checks import suggestion
from ._arff import load_arff
from ._expression import load_expression
from ._text import MissingFile, PathLike, dataset_name, file_error

_SUFFIXES = (".arff", ".txt", ".tsv", ".tab", ".csv")


def load_folder(path: PathLike, targets: Mapping[str, str | int] | None = None) -> list[Bunch]:
    """Read every dataset in a folder, in the order of their names.

    ``.arff`` files are read by `load_arff`, and ``.txt``, ``.tsv``, ``.tab`` and ``.csv`` files by
    `load_expression`; any may be gzipped. Other files, hidden files, READMEs and subfolders are
    passed over.

    Parameters
    ----------
    path : str or path
    targets : dict, default=None
        The class attribute of ARFF files where it is not the last, by dataset name: the file name
        without its endings.

    Returns
    -------
    list of Bunch
        Ready for a search's ``fit``, or for `compare`.
    """
    folder, targets = Path(path), dict(targets or {})
    if not folder.is_dir():
        raise MissingFile(f"{folder}: there is no such folder.")
    files = sorted(file for file in folder.iterdir() if _is_dataset(file))
    if not files:
        raise file_error(folder, None, f"it holds no file that ends in {', '.join(_SUFFIXES)}.")
    arff_names = [dataset_name(file) for file in files if _suffix(file) == ".arff"]
    for name in targets:
        if name not in arff_names:
            message = f"targets names {name!r}, which is not an ARFF file here."
            raise file_error(folder, None, message + suggestion(name, arff_names))
    return [
        load_arff(file, targets.get(dataset_name(file)))
        if _suffix(file) == ".arff"
        else load_expression(file)
        for file in files
    ]


def _suffix(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def _is_dataset(file: Path) -> bool:
    is_aside = file.name.lower().startswith((".", "~$", "readme", "license"))
    return file.is_file() and _suffix(file) in _SUFFIXES and not is_aside
