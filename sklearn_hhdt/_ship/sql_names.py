"""Names that a database can tell apart."""

import itertools
import warnings

from .._view.lowering import Lowered
from .sql_dialects import Dialect


def _cut(name: str, n_bytes: int | None) -> str:
    return name.encode(errors="replace")[:n_bytes].decode(errors="ignore")


def _as_read(name: str, dialect: Dialect) -> str:
    name = _cut(name, dialect.name_bytes)
    return name.lower() if dialect.ignores_case else name


def _confusion(first: str, second: str, dialect: Dialect) -> str:
    is_case = dialect.ignores_case and first.lower() == second.lower()
    cut = f"reads only their first {dialect.name_bytes} bytes"
    cause = "ignores their case" if is_case else cut
    return f"The database cannot tell the names {first!r} and {second!r} apart, as it {cause}."


def check_input_names(tree: Lowered, keep: list[str], dialect: Dialect) -> None:
    """Of two columns whose names it confuses, a database reads the first, or has only one."""
    names = [given.name for given in tree.inputs]
    used, firsts = {*keep, *(names[place] for place in tree.tested)}, dict[str, str]()
    if "" in used:
        raise ValueError("SQL cannot name a column whose name is empty. Rename it, and refit.")
    for name in dict.fromkeys([*names, *keep]):
        first = firsts.setdefault(_as_read(name, dialect), name)
        if first != name and name in used:
            raise ValueError(f"{_confusion(first, name, dialect)} Rename one of them, and refit.")
        if first != name and first in used:
            message = f"{_confusion(first, name, dialect)} Make sure that it holds {first!r} first."
            warnings.warn(message, stacklevel=3)


def result_names(titles: list[str], keep: list[str], dialect: Dialect) -> list[str]:
    """The titles; one that would be confused with an earlier one gets a number."""
    kept, names = {_as_read(name, dialect): name for name in keep}, dict[str, str]()
    for title in titles:
        if (clash := kept.get(_as_read(title, dialect))) is not None:
            raise ValueError(f"keep names {clash!r}, which is also a column of the result.")
        for number in itertools.count(1):
            ending = f"_{number}" * (number > 1)
            name = _cut(title, dialect.name_bytes and dialect.name_bytes - len(ending)) + ending
            if _as_read(name, dialect) not in names.keys() | kept.keys():
                break
        if ending:
            first = names[_as_read(title, dialect)]
            message = f"{_confusion(first, title, dialect)} The second is called {name!r}."
            warnings.warn(message, stacklevel=3)
        names[_as_read(name, dialect)] = name
    return list(names.values())
