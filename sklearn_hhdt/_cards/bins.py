"""A column in bins, and the rules on it as a matrix with a number for each bin."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._data.columns import DATETIME, DURATION, NOMINAL, NUMERIC
from .._data.schema import DAY
from .._kernels.short_numbers import with_decimals
from .._model.cards import GROUP, MISSING, SLOPE, SPECIAL, STEP, Rule, is_gap
from .design import Design
from .lesson import Lesson

_CUTS = np.array([0.2, 0.5, 1, 2.5, *np.linspace(5, 95, 19), 97.5, 99, 99.5, 99.8]) / 100
_KNOTS = np.array([1, 10, 25, 50, 75, 90, 99]) / 100
_MAX_CATEGORIES, _MAX_SINGLED, _FEW_CATEGORIES = 200, 12, 4
# The loss, in nats, that the best rule of a kind saves by chance, beyond what one fixed rule does.
_CHARGE_OF_A_CHOICE, _CHARGE_OF_A_CATEGORY, _MAX_CHARGE = 0.6, 0.45, 2.0


class Candidates(NamedTuple):
    values: np.ndarray  # by candidate and bin, from 0 to 1
    charges: np.ndarray
    signs: np.ndarray  # that monotonic_cst allows the points; 0 for both
    ridges: np.ndarray  # as in `ridge_factors`; infinite if a side lacks the floor of rows
    rules: list[Rule]


def ridge_factors(values: np.ndarray, weights: np.ndarray, is_slope: Any) -> np.ndarray:
    """A slope's points are held as those of a step across two standard deviations."""
    shares = weights / weights.sum()
    return np.where(
        is_slope, 4 * np.maximum(values**2 @ shares - (values @ shares) ** 2, 1e-4), 1.0
    )


def _with_opposites(listed: Candidates) -> Candidates:
    """Under a further step, it matters which side gets the points."""
    places = [at for at, rule in enumerate(listed.rules) if rule.kind in (STEP, GROUP)]
    return Candidates(
        np.vstack([listed.values, 1 - listed.values[places]]),
        np.append(listed.charges, listed.charges[places]),
        np.append(listed.signs, -listed.signs[places]),
        np.append(listed.ridges, listed.ridges[places]),
        listed.rules + [opposite(listed.rules[at]) for at in places],
    )


def opposite(step: Rule) -> Rule:
    return step._replace(is_negated=not step.is_negated, gap=1 - step.gap)


def round_between(low: float, high: float) -> float:
    """The number of fewest digits from ``low`` up to, but not at, ``high``."""
    if not math.isfinite(high - low):
        return low if math.isfinite(low) else math.nextafter(min(high, 1e300), -math.inf)
    first = -math.floor(math.log10(high - low)) - 1
    for decimals in range(first, first + 3):
        if low <= (cut := with_decimals(low + (high - low) * 0.499, decimals)) < high:
            return cut
    return low


class Column:
    """Its bins are those of known values, then one for gaps, then one for each special value.

    No step holds of the *usual* bin, that of the median or the mode, so that it gets no points.
    """

    def __init__(self, feature: int, lesson: Lesson, design: Design) -> None:
        self.feature, self._design = feature, design
        self.specials, self.kind = design.specials.get(feature, ()), design.schema.kinds[feature]
        values, n_real = lesson.taught.X[:, feature], len(lesson.counts)
        is_known = ~is_gap(values, self.specials)
        real, counts = values[:n_real][is_known[:n_real]], lesson.counts[is_known[:n_real]]
        self.bins, n_known = self._bin(np.where(is_known, values, 0), real, counts)
        self.bins[~is_known] = self.n_known = n_known
        for place, code in enumerate(self.specials, n_known + 1):
            self.bins[values == code] = place
        size = n_known + 1 + len(self.specials)
        self.counts = np.bincount(self.bins[:n_real], lesson.counts, size)
        self.has_gaps = self.counts[n_known:].sum() >= design.floor
        self._values = values

    def _bin(
        self, values: np.ndarray, real: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, int]:
        raise NotImplementedError

    def candidates(self, leanings: Callable[[], np.ndarray], both_ways: bool) -> Candidates:
        """``leanings`` says, by bin, where its points should go."""
        raise NotImplementedError

    def rule(self, kind: str, **fields: object) -> Rule:
        return Rule(self.feature, kind, specials=self.specials)._replace(**fields)  # type: ignore[arg-type]

    def _listed(self, entries: list[tuple[Rule, np.ndarray, float]]) -> Candidates:
        """From each rule, its numbers for the bins of known values, and its charge."""
        if self.has_gaps:
            entries.append((self.rule(MISSING, gap=1.0), np.zeros(self.n_known), 0.0))
        entries += [(self.rule(SPECIAL, low=x), np.zeros(self.n_known), 0.0) for x in self.specials]
        rules, values = [rule for rule, *_ in entries], np.zeros((len(entries), len(self.counts)))
        for line, (rule, known, _) in zip(values, entries, strict=True):
            line[: self.n_known], line[self.n_known :] = known, rule.gap / rule.span
            if rule.kind == SPECIAL:
                line[self.n_known + 1 + self.specials.index(rule.low)] = 1
        signs = np.array([self._design.sign_of(rule) for rule in rules])
        charges, counts = np.array([each[2] for each in entries]), self.counts
        ridges = ridge_factors(values, counts, [rule.kind == SLOPE for rule in rules])
        fewest = np.minimum((values > 0) @ counts, (values < 1) @ counts)
        ridges[fewest < self._design.floor - 1e-9] = np.inf
        return Candidates(values, charges, signs, ridges, rules)


class OrderedColumn(Column):
    def _bin(
        self, values: np.ndarray, real: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, int]:
        self._levels, places = np.unique(real, return_inverse=True)
        passed = np.bincount(places, counts, len(self._levels)).cumsum()
        self._shares = passed / passed.max(initial=1e-300)
        self.median = float(self._levels[self._shares.searchsorted(0.5)]) if len(real) else 0.0
        below = range(len(self._levels) - 1)
        cuts = (
            map(self._near, _CUTS) if len(below) > len(_CUTS) else (self.cut(x, x) for x in below)
        )
        self.cuts = np.unique(list(cuts))
        return self.cuts.searchsorted(values), len(self.cuts) + 1

    def _near(self, share: float) -> float:
        reach = min(share, 1 - share, 0.05) / 3
        first, last = self._shares.searchsorted([share - reach, share + reach]).tolist()
        top = len(self._levels) - 2
        return self.cut(min(first, top), min(max(first, last - 1), top))

    def cut(self, first: int, last: int) -> float:
        """A short number, from one of the distinct values on, but below that after another."""
        return self.between(*self._levels[[first, last + 1]].tolist())

    def between(self, low: float, high: float) -> float:
        if self.kind in (DATETIME, DURATION) and math.isfinite(high - low):
            unit = next((x for x in (DAY, 3600, 60, 1) if math.ceil(low / x) * x < high), 0)
            return (
                unit * max(math.ceil(low / unit), (low + high) // (2 * unit) - 1) if unit else low
            )
        return 0.5 if self._levels.tolist() == [0, 1] else round_between(low, high)

    def step(self, cut: float, gap: float = 0.0) -> Rule:
        return self.rule(STEP, low=float(cut), is_negated=bool(cut < self.median), gap=gap)

    def candidates(self, leanings: Callable[[], np.ndarray], both_ways: bool) -> Candidates:
        return self._fixed_both_ways if both_ways else self._fixed

    @functools.cached_property
    def _fixed_both_ways(self) -> Candidates:
        return _with_opposites(self._fixed)

    @functools.cached_property
    def _fixed(self) -> Candidates:
        is_free = self.feature not in self._design.bands
        return self._listed([*self._steps(), *self._slopes()] if is_free else [])

    def _steps(self) -> list[tuple[Rule, np.ndarray, float]]:
        charge = min(_MAX_CHARGE, _CHARGE_OF_A_CHOICE * math.log(max(len(self.cuts), 1)))
        rules = [(at, self.step(cut)) for at, cut in enumerate(self.cuts.tolist())]
        places = np.arange(self.n_known)
        return [
            (rule._replace(gap=gap), (places > at) != rule.is_negated, charge + 0.3 * gap)
            for at, rule in rules
            for gap in (0.0, 1.0)[: 1 + self.has_gaps]
        ]

    def _slopes(self) -> list[tuple[Rule, np.ndarray, float]]:
        levels = self._levels
        if not (self._design.slopes and self.kind == NUMERIC and len(levels) > 2):
            return []
        knots = sorted(filter(lambda x: abs(x) < 1e100, set(map(self._knot, _KNOTS))))
        is_known, entries = self.bins < self.n_known, []
        values = np.clip(self._values[is_known], *(knots[:1] + knots[-1:] or (0, 0)))
        sizes = np.maximum(np.bincount(self.bins[is_known], minlength=self.n_known), 1)
        centres = np.bincount(self.bins[is_known], values, self.n_known) / sizes
        for at, low in enumerate(knots):
            for high in knots[at + 1 :]:
                known = (np.clip(centres, low, high) - low) / (high - low)
                charge = _CHARGE_OF_A_CHOICE * ((low > knots[0]) + (high < knots[-1]))
                usual = min(max(self.median, low), high) - low
                for gap in dict.fromkeys((usual, 0.0, high - low) if self.has_gaps else (usual,)):
                    rule = self.rule(SLOPE, low=low, high=high, gap=gap)
                    entries.append((rule, known, charge + 0.5 * (gap != usual)))
        return entries

    def _knot(self, share: float) -> float:
        """A short number near a quantile. The outer ones may reach to the last value."""
        is_outer, top = share in (_KNOTS[0], _KNOTS[-1]), len(self._levels) - 1
        reach = 0.01 if is_outer else 0.03
        first, last = self._shares.searchsorted([share - reach, share + reach]).clip(0, top)
        if not is_outer and (last == 0 or first == top):  # no row would lie between the two knots
            return self._knot(_KNOTS[0] if last == 0 else _KNOTS[-1])
        low, high = self._levels[[first, last]].tolist()
        with np.errstate(over="ignore"):
            step = float(np.diff(self._levels[max(first - 1, 0) : last + 2]).min())
        if is_outer and math.isfinite(high - low):  # outwards, so that few rows are clipped
            slack = (abs((low if share > 0.5 else high) - self.median) or step) / 50
            low, high = (high, high + slack) if share > 0.5 else (low - slack, low)
        elif low == high:
            low, high = low - step / 50, high + step / 50
        return float(round_between(low, math.nextafter(high, math.inf)) if low < high else low)


class NominalColumn(Column):
    """The first bin has the commonest category, and those that are too rare for points."""

    def _bin(
        self, values: np.ndarray, real: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, int]:
        size = max(1, len(self._design.schema.categories[self.feature]))
        self.sizes = np.bincount(real.astype(np.intp), counts, size)
        common = np.argsort(-self.sizes, kind="stable")[:_MAX_CATEGORIES]
        self._codes = common[: max(1, np.sum(self.sizes[common] >= min(3, self._design.floor)))]
        places = np.zeros(size, np.intp)
        places[self._codes] = np.arange(len(self._codes))
        self._known: dict[tuple[Any, ...], Candidates] = {}
        return places[values.astype(np.intp)], len(self._codes)

    def candidates(self, leanings: Callable[[], np.ndarray], both_ways: bool) -> Candidates:
        if self.feature in self._design.bands:
            return self._listed([])
        by_bin = leanings()[: self.n_known + self.has_gaps]
        singled = np.argsort(-np.abs(by_bin))[:_MAX_SINGLED]
        ranks = by_bin.round(9).argsort(kind="stable").argsort()
        if len(ranks) > _FEW_CATEGORIES:
            return self._groups(singled, ranks, both_ways)
        # So few come in the same orders again and again.
        if (key := (singled.tobytes(), ranks.tobytes(), both_ways)) not in self._known:
            self._known[key] = self._groups(singled, ranks, both_ways)
        return self._known[key]

    def _groups(self, singled: np.ndarray, ranks: np.ndarray, both_ways: bool) -> Candidates:
        n_known, size = self.n_known, len(ranks)
        charge = math.log(max(size - 1, 1))
        masks = [(np.arange(size) == at, charge) for at in singled]
        charge = max(charge, _CHARGE_OF_A_CATEGORY * (size - 2))
        masks += [(ranks < count, charge) for count in range(2, size - 1, 1 + size // 40)]
        entries = {}
        for mask, charge in masks:
            mask = mask != mask[0]
            codes = tuple(sorted(self._codes[mask[:n_known]].tolist()))
            rule = self.rule(GROUP, codes=codes, gap=float(mask[n_known:].any()))
            if codes and rule not in entries:
                entries[rule] = rule, mask[:n_known], charge
        listed = self._listed(list(entries.values()))
        return _with_opposites(listed) if both_ways else listed


def binner(lesson: Lesson, design: Design) -> Callable[[int], Column]:
    """Each column is binned when it is first wanted."""

    @functools.cache
    def column(feature: int) -> Column:
        kind = NominalColumn if design.schema.kinds[feature] == NOMINAL else OrderedColumn
        return kind(feature, lesson, design)

    return column
