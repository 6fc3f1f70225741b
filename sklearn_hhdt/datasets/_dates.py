"""ARFF's date patterns, which are Java's, and are read as Java reads them."""

import datetime
import re

_PART = re.compile(r"'([^']*)'|(([A-Za-z])\3*)|(.)", re.DOTALL)
_MONTHS = "january february march april may june july august september october november december"
_NUMERIC = "yMdDHhmsS"
_WORDS = {"a": "[ap]m", "E": "[a-z]+", "M": "[a-z]+"}
_WORDS |= dict.fromkeys("ZX", r"Z|(?:GMT)?[-+]\d\d(?::?\d\d)?")
_YEARS_BACK = 80  # a year of two digits lies in the century that began this long ago


class DatePattern:
    def __init__(self, pattern: str) -> None:
        self._text, self._fields, pieces = pattern, list[str](), []
        parts = [match.groups() for match in _PART.finditer(pattern)]
        for (literal, letters, letter, other), after in zip(
            parts, [*parts[1:], None], strict=False
        ):
            if letters is None:
                pieces.append(re.escape(other or literal or "'").replace("\\ ", r"\s+"))
                continue
            if _is_numeric(letters):  # the count of letters matters only between adjacent numbers
                width = f"{len(letters)}" if after and _is_numeric(after[1]) else "1,9"
                pieces.append(rf"(\d{{{width}}})")
            elif letter in _WORDS:
                # Possessive, so that no pattern can make the search run long.
                pieces.append(f"((?>{_WORDS[letter]}))")
            else:
                raise ValueError(f"{letters!r} in a date format is not supported.")
            self._fields.append(letters)
        if len({letters[0] for letters in self._fields}) < len(self._fields):
            raise ValueError(f"the date format {pattern!r} has a field twice.")
        self._regex = re.compile("".join(pieces), re.IGNORECASE | re.ASCII)
        self.has_zone = any(letters[0] in "ZX" for letters in self._fields)

    def read(self, cell: str) -> datetime.datetime:
        if (match := self._regex.fullmatch(cell)) is None:
            raise ValueError(f"{cell!r} does not match the date format {self._text!r}.")
        found = {
            letters[0]: text for letters, text in zip(self._fields, match.groups(), strict=True)
        }
        try:
            is_short = len(found.get("y", "")) == 2 and {"y", "yy"} & set(self._fields)
            return _in_rolling_century(found) if is_short else _assemble(found)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"{cell!r} is not a date: {error}.") from None


def _is_numeric(letters: str | None) -> bool:
    return letters is not None and letters[0] in _NUMERIC and not letters.startswith("MMM")


def _in_rolling_century(found: dict[str, str]) -> datetime.datetime:
    now = datetime.datetime.now()
    start = now.year - _YEARS_BACK
    year = start + (int(found["y"]) - start) % 100
    moment = _assemble(found | {"y": str(year)})
    is_early = year == start and moment.timetuple()[1:6] < now.timetuple()[1:6]
    return _assemble(found | {"y": str(year + 100)}) if is_early else moment


def _assemble(found: dict[str, str]) -> datetime.datetime:
    year = int(found.get("y", 1970))
    month = found.get("M", "1").lower()
    hour = int(found.get("H", 0))
    if not month.isdecimal():
        places = [at for at, name in enumerate(_MONTHS.split(), 1) if month in (name, name[:3])]
        if not places:
            raise ValueError(f"there is no month {found['M']!r}")
        month = str(places[0])
    if "h" in found:
        if not 1 <= int(found["h"]) <= 12:
            raise ValueError("the hour must be in 1..12")
        hour = int(found["h"]) % 12 + 12 * (found.get("a", "").lower() == "pm")
    minute, second, milliseconds = (int(found.get(letter, 0)) for letter in "msS")
    # Six digits are what other programs write under this pattern, and can only be a fraction.
    is_fine = len(found.get("S", "")) > 3
    micro = int(found["S"].ljust(6, "0")[:6]) if is_fine else 1000 * milliseconds
    time = datetime.time(hour, minute, second, micro, _zone(found.get("Z") or found.get("X")))
    date = datetime.date(year, int(month), int(found.get("d", 1)))
    if "D" in found:
        date = datetime.date(year, 1, 1) + datetime.timedelta(int(found["D"]) - 1)
        if date.year != year:
            raise ValueError("the day is not in the year")
    return datetime.datetime.combine(date, time)


def _zone(text: str | None) -> datetime.timezone | None:
    if text is None:
        return None
    digits = re.sub(r"\D", "", text).ljust(4, "0")
    offset = datetime.timedelta(hours=int(digits[:2]), minutes=int(digits[2:]))
    return datetime.timezone(-offset if "-" in text else offset)
