"""The tokens and the header of an ARFF file. Errors here gain their place in `_arff`."""

import re
from typing import NamedTuple

from ._dates import DatePattern

_TOKEN = re.compile(
    r"""'(?P<single>(?:[^'\\]|\\.)*+)'|"(?P<double>(?:[^"\\]|\\.)*+)"|(?P<comment>%.*)"""
    r"""|(?P<mark>[{},])|(?P<word>[^ \t{},%'"][^ \t{},%]*)|(?P<open>['"])"""
)
_SPECIAL = re.compile(r"""[ \t{}%'"]""")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[0-3][0-7]{2}|.)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class Quoted(str):
    """Text that stood in quotes, so that ``?``, ``{`` and ``}`` mean only themselves."""


class Attribute(NamedTuple):
    name: str
    kind: str  # numeric, nominal, string or date
    values: tuple[str, ...] = ()
    dates: DatePattern | None = None


def is_mark(token: str, mark: str) -> bool:
    return token == mark and not isinstance(token, Quoted)


def tokens_of(line: str) -> list[str]:
    """Split a line as Weka does: commas and blanks both separate, and % starts a comment."""
    if not _SPECIAL.search(line):
        return [token for token in line.split(",") if token]
    tokens: list[str] = []
    for match in _TOKEN.finditer(line):
        kind = str(match.lastgroup)
        if kind == "open":
            raise ValueError("a quote is not closed.")
        if kind in ("single", "double"):
            tokens.append(Quoted(_ESCAPE.sub(_unescape, match[kind])))
        elif kind != "comment" and match[kind] != ",":
            tokens.append(match[kind])
    return tokens


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if len(code) > 1:
        return chr(int(code[1:], 16) if code[0] == "u" else int(code, 8))
    return _ESCAPES.get(code, code)


def read_attribute(tokens: list[str]) -> Attribute:
    """Read what follows ``@attribute``."""
    if len(tokens) < 2:
        raise ValueError("an attribute needs a name and a type.")
    name, kind, rest = str(tokens[0]), tokens[1].lower(), tokens[2:]
    if is_mark(tokens[1], "{"):
        ends = [place for place, token in enumerate(rest) if is_mark(token, "}")]
        if not ends:
            raise ValueError(f"the values of attribute {name!r} lack their closing brace.")
        after = rest[ends[0] + 1 :]
        if after and not (
            len(after) == 3 and is_mark(after[0], "{")
        ):  # Weka's weight of an attribute
            raise ValueError(f"{after[0]!r} follows the values of attribute {name!r}. Remove it.")
        values = tuple(map(str, rest[: ends[0]]))
        if len(set(values)) < len(values):
            raise ValueError(f"attribute {name!r} declares a value twice.")
        return Attribute(name, "nominal", values)
    if re.split(r"[\[(]", kind)[0] in ("numeric", "real", "integer"):
        return Attribute(name, "numeric")
    if kind == "string":
        return Attribute(name, kind)
    if kind == "date":
        if len(rest) > 1 and not is_mark(rest[1], "{"):
            raise ValueError(f"the date format of attribute {name!r} must be quoted.")
        pattern = rest[0] if rest else "yyyy-MM-dd'T'HH:mm:ss"
        return Attribute(name, kind, dates=DatePattern(pattern))
    if kind == "relational":
        raise ValueError(f"attribute {name!r} is relational, which a table cannot hold.")
    raise ValueError(f"attribute {name!r} has the unknown type {tokens[1]!r}.")
