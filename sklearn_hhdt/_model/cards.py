"""A fitted scorecard: its rules, and the parts in which they are merged, shown and added up."""

import itertools
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._kernels.short_numbers import with_decimals
from .losses import IDENTITY, LOG, LOGIT, SOFTMAX

STEP, GROUP, SLOPE, MISSING, SPECIAL = KINDS = "step", "group", "slope", "missing", "special"
LINKS = {link.name: link for link in (IDENTITY, LOG, LOGIT, SOFTMAX)}


class Rule(NamedTuple):
    """A number for each encoded row: 1 or 0, or under a slope its distance above ``low``."""

    feature: int
    kind: str
    low: float = 0.0  # a step's cut, or the special value
    high: float = 0.0
    codes: tuple[int, ...] = ()
    is_negated: bool = False  # it holds of the other known values
    gap: float = 0.0  # its number for a gap, and for any of the specials
    specials: tuple[float, ...] = ()
    when: Any = None  # a further step that the row must meet

    def of(self, X: np.ndarray) -> np.ndarray:
        found = self.of_values(X[:, self.feature])
        return found if self.when is None else found * self.when.of(X)

    def of_values(self, values: np.ndarray) -> np.ndarray:
        if self.kind == SPECIAL:
            return 1.0 * (values == self.low)
        if self.kind == SLOPE:
            known = np.clip(values, self.low, self.high) - self.low
        elif self.kind == MISSING:
            known = np.zeros(len(values))
        else:
            holds = values > self.low if self.kind == STEP else np.isin(values, self.codes)
            known = holds != self.is_negated
        return np.where(is_gap(values, self.specials), self.gap, known)

    @property
    def span(self) -> float:
        return self.high - self.low if self.kind == SLOPE else 1.0

    @property
    def features(self) -> tuple[int, ...]:
        return (self.feature,) if self.when is None else (self.feature, self.when.feature)

    def under(self, when: "Rule | None") -> "Rule":
        return Rule(*self[:-1], when)

    def moved(self, places: dict[int, int]) -> "Rule":
        return self._replace(
            feature=places[self.feature], when=self.when and self.when.moved(places)
        )

    def stored(self) -> dict[str, Any]:
        return self._asdict() | {"when": self.when and self.when.stored()}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "Rule":
        return cls(**stored).under(stored["when"] and cls.restored(stored["when"]))


def is_gap(values: np.ndarray, specials: tuple[float, ...]) -> np.ndarray:
    return np.isnan(values) | np.isin(values, specials) if specials else np.isnan(values)


class Part(NamedTuple):
    """The rules on one column, under one further step if any.

    Its *lines* are its bands, then the gaps, then each special value.
    """

    feature: int
    when: Rule | None
    cuts: tuple[float, ...]  # between the bands of an ordered column
    groups: tuple[
        tuple[int, ...], ...
    ]  # or the codes in each band but the first, which has the rest
    specials: tuple[float, ...]
    points: np.ndarray  # by line and score
    slopes: tuple[tuple[Rule, np.ndarray], ...]  # with their points for each unit, in any band

    @property
    def n_bands(self) -> int:
        return 1 + len(self.cuts) + len(self.groups)

    def lines_of(self, values: np.ndarray) -> np.ndarray:
        lines = np.zeros(len(values), np.intp)
        for cut in self.cuts:
            lines += values > cut
        for line, codes in enumerate(self.groups, 1):
            lines[np.isin(values, codes)] = line
        lines[np.isnan(values)] = self.n_bands
        for line, code in enumerate(self.specials, self.n_bands + 1):
            lines[values == code] = line
        return lines

    def own_points(self, X: np.ndarray) -> np.ndarray:
        """As if every row met the further step."""
        lines = self.lines_of(values := np.ascontiguousarray(X[:, self.feature]))
        points = self.points.take(lines, axis=0)
        for slope, for_a_unit in self.slopes:
            rise = np.clip(values, slope.low, slope.high) - slope.low
            points += np.where(lines < self.n_bands, rise, 0)[:, None] * for_a_unit
        return points

    def applies(self, X: np.ndarray) -> np.ndarray:
        return np.ones(len(X)) if self.when is None else self.when.of(X)

    def of(self, X: np.ndarray) -> np.ndarray:
        points = self.own_points(X)
        return points if self.when is None else points * self.when.of(X)[:, None]


class Card:
    """The link applies to ``offset + factor * (base + the parts' points)``."""

    def __init__(
        self,
        rules: Any,
        points: Any,  # by rule and score
        base: Any,
        link: str,
        decimals: int,  # of the points of every line
        offset: float = 0.0,
        factor: float = 1.0,
    ) -> None:
        self.rules: tuple[Rule, ...] = tuple(rules)
        self.base, self.link, self.decimals = np.array(base, float), LINKS[link], decimals
        self.points = np.array(points, float).reshape(len(self.rules), len(self.base))
        self.offset, self.factor = float(offset), float(factor)

    def stored(self) -> dict[str, Any]:
        return {
            "rules": [rule.stored() for rule in self.rules],
            "points": self.points.tolist(),
            "base": self.base.tolist(),
            "link": self.link.name,
            "decimals": self.decimals,
            "offset": self.offset,
            "factor": self.factor,
        }

    @classmethod
    def restored(cls, stored: dict[str, Any], **changes: Any) -> "Card":
        rules: dict[str, Any] = {"rules": map(Rule.restored, stored["rules"])}
        return cls(**stored | rules | changes)

    def changed(self, **changes: Any) -> "Card":
        return Card.restored(self.stored(), **changes)

    @property
    def features(self) -> list[int]:
        return sorted({feature for rule in self.rules for feature in rule.features})

    @cached_property
    def parts(self) -> list[Part]:
        """In the order of their first rules."""
        return [
            _merged([self.rules[at] for at in places], self.points[places], self.decimals)
            for places in places_by_part(self.rules)
        ]

    def scores(self, X: np.ndarray) -> np.ndarray:
        totals = np.tile(self.base, (len(X), 1))
        for part in self.parts:
            totals += part.of(X)
        return totals

    def answers(self, scores: np.ndarray) -> np.ndarray:
        linked = self.offset + self.factor * scores
        return self.link.inverse(linked * [-1, 1] if self.link is LOGIT else linked)


def places_by_part(rules: Any) -> list[list[int]]:
    places: dict[Any, list[int]] = {}
    for at, rule in enumerate(rules):
        places.setdefault((rule.feature, rule.when), []).append(at)
    return list(places.values())


def part_of(rules: list[Rule]) -> tuple[Part, np.ndarray]:
    """The part without its points, and by line and rule: how many times that rule's count there."""
    cuts = sorted({rule.low for rule in rules if rule.kind == STEP})
    sets = [set(rule.codes) for rule in rules if rule.kind == GROUP]

    def signature(code: int) -> list[bool]:
        return [code in each for each in sets]

    listed = sorted(set[int]().union(*sets), key=lambda code: (signature(code), code))
    groups = sorted(tuple(codes) for _, codes in itertools.groupby(listed, signature))
    typical = [-1, *(codes[0] for codes in groups)] if groups else [*cuts, np.inf]
    values = np.array([*typical, np.nan, *(specials := rules[0].specials)], float)
    # A cut may be a special value, which here stands for its band.
    table = np.column_stack([rule.of_values(values) for rule in rules])
    for at, rule in enumerate(rules):
        is_banded = rule.kind in (STEP, GROUP)
        table[: len(typical), at] = (
            rule._replace(specials=()).of_values(values[: len(typical)]) * is_banded
        )
    return Part(
        rules[0].feature, rules[0].when, tuple(cuts), tuple(groups), specials, table, ()
    ), table


def _merged(rules: list[Rule], points: np.ndarray, decimals: int) -> Part:
    part, table = part_of(rules)
    slopes = [pair for pair in zip(rules, points, strict=True) if pair[0].kind == SLOPE]
    slopes.sort(key=lambda pair: (pair[0].low, pair[0].high))
    return part._replace(points=rounded(table @ points, decimals), slopes=tuple(slopes))


def rounded(numbers: np.ndarray, decimals: int) -> np.ndarray:
    return np.reshape([with_decimals(x, decimals) for x in numbers.ravel().tolist()], numbers.shape)
