"""Choosing rules one at a time, with swaps. One run gives the card of every size."""

import copy
import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._data.columns import NOMINAL
from .._model.cards import GROUP, SLOPE, STEP, Rule
from .bands import given_rules, sharpened, with_condition_moved
from .bins import OrderedColumn, binner, opposite
from .design import Design
from .gains import Offers, Scan, Screen, ridge_of
from .lesson import Lesson
from .limits import Limits
from .objective import Fit, solve, table_of

# The prior's variance for a step's points, in log-odds or in spreads of an amount, before any are
# seen; and the rules that this counts for.
_FIRST_VARIANCE, _FIRST_RULES = 1.0, 1.0
_RIDGE, _MAX_PRECISION = 0.7, 3.0
_MAX_SCANNED, _MAX_CONDITIONS = 40, 10
_MAX_SWAPS, _LEAST_SWAP_GAIN = 3, 0.2
_TOLERANCE = 1e-3  # of a fit, in nats


class Stage(NamedTuple):
    rules: tuple[Rule, ...]
    charges: tuple[float, ...]
    table: np.ndarray
    fit: Fit
    noise: float  # in the real rows, as in `Objective.noise`
    real_loss: float
    precision: float  # of the prior on the points of the next fit


def further_charge(before: Stage, after: Stage) -> float:
    return sum(after.charges) - sum(before.charges)


class Selection:
    def __init__(self, lesson: Lesson, design: Design, rules: Any = None) -> None:
        """It starts with some rules; by default, with those that the skeleton asks for."""
        self.lesson, self.design = lesson, design
        self.column, self.limits = binner(lesson, design), Limits(lesson, design)
        self._is_over = False
        self._screen = Screen(lesson.taught.X) if lesson.real.X.shape[1] > _MAX_SCANNED else None
        self._offered: tuple[Stage, Offers] | None = None
        stage = self.root = self._fitted((), (), None)
        if rules is None:
            rules = [x for at in design.bands for x in given_rules(self.column(at), design)]
        stage = self._fitted(tuple(rules), (0.0,) * len(rules), stage) if rules else stage
        for feature in design.required:
            if all(rule.feature != feature for rule in stage.rules):
                stage = self.added(stage, self.offers(stage, [feature]), -np.inf) or stage
        self.first = self.settled(stage)
        self._stages = [self.first]

    def settled(self, stage: Stage) -> Stage:
        """Fitted again, with the ridge that its own noise and points call for."""
        return self._fitted(stage.rules, stage.charges, stage) if stage.rules else stage

    def alone(self, rule: Rule) -> Stage:
        return self._fitted((rule,), (0.0,), self.root)

    def pairs(self, max_rules: int) -> Iterator[tuple[Stage, Stage]]:
        """Each card from the first on, with the one that has one more rule."""
        for at in range(max_rules - len(self._stages[0].rules)):
            if at + 1 == len(self._stages) and not self._extend():
                return
            yield self._stages[at], self._stages[at + 1]

    def _extend(self) -> bool:
        last = self._stages[-1]
        is_exact = last.noise < 1e-9 * self.root.noise
        stage = None if self._is_over or is_exact else self.added(last, self.offers(last), 1e-6)
        self._is_over = stage is None
        if stage is not None:
            for _ in range(_MAX_SWAPS):
                if (swapped := self._swapped(stage) or self._widened(stage)) is None:
                    break
                stage = swapped
            self._stages.append(self._or_additive(stage))
        return not self._is_over

    def _or_additive(self, stage: Stage) -> Stage:
        """The card of that size without interactions, if it is better.

        One interaction can stand in for two plain rules, and no single swap leads back to those.
        """
        if self.design.interactions:
            for _, rival in self._additive.pairs(len(stage.rules)):
                if len(rival.rules) == len(stage.rules) and self._improves(stage, rival):
                    return rival
        return stage

    @functools.cached_property
    def _additive(self) -> "Selection":
        other = copy.copy(self)  # which shares the binned columns
        other.design, other._stages = self.design._replace(interactions=0), [self.first]
        other._offered = None
        return other

    def _fitted(
        self, rules: tuple[Rule, ...], charges: tuple[float, ...], near: Stage | None
    ) -> Stage:
        taught, sample = self.lesson.taught, self.lesson.sample
        table, noise = table_of(rules, taught.X), 1e-6 if near is None else near.noise
        start = np.zeros((len(table), taught.n_scores))
        if near is not None:
            known = dict(zip((None, *near.rules), near.fit.points, strict=True))
            start = np.array([known.get(rule, start[0]) for rule in (None, *rules)])
        ridge = ridge_of(rules, table, taught, noise * (near.precision if near else 1))
        signs = np.array([0, *map(self.design.sign_of, rules)])
        fit = solve(taught, table, start, ridge, signs, _TOLERANCE * noise)
        local = fit.local if sample is taught else sample.at(fit.scores[: len(sample.y)])
        # Where effects are large, further ones are held back less.
        squares = ridge_of(rules, table, taught, 1.0)[1:] @ np.mean(fit.points[1:] ** 2, axis=1)
        precision = (len(rules) + _FIRST_RULES) / (squares + _FIRST_RULES * _FIRST_VARIANCE)
        noise = sample.noise(local, len(table))
        precision = _RIDGE * min(precision, _MAX_PRECISION) * (1 - self.lesson.teachers_share)
        return Stage(rules, charges, table, fit, noise, local.loss, precision)

    def offers(self, stage: Stage, features: list[int] | None = None) -> Offers:
        """On some columns; by default on the most promising, and with any interactions."""
        if features is None and self._offered and self._offered[0] is stage:
            return self._offered[1]
        strength, X = stage.noise * stage.precision, self.lesson.taught.X
        ridge = ridge_of(stage.rules, stage.table, self.lesson.taught, strength)
        columns = list(map(self.column, self._promising(stage) if features is None else features))
        if not columns:
            return Offers([], np.empty(0), np.empty((0, len(stage.table))))
        scan = Scan(stage.table, stage.fit, ridge, strength, columns)
        found = [scan.offers()]
        if features is None and self.design.interactions:
            steps = self._conditions(stage, found[0])
            free = [column for column in columns if column.feature not in self.design.bands]
            for step in steps:
                others = [column for column in free if column.feature != step.feature]
                for more in scan.offers_under(step, X, others) if others else ():
                    found.append(more._replace(charges=more.charges + math.log(2 * len(steps)) + 1))
        rules = [rule for each in found for rule in each.rules]
        charges, gains = (np.concatenate([each[at] for each in found]) for at in (1, 2))
        offers = Offers(rules, charges, gains / stage.noise)
        self._offered = (stage, offers) if features is None else self._offered
        return offers

    def _promising(self, stage: Stage) -> list[int]:
        is_open = self.limits.open_columns(stage.rules)
        if self._screen is None:
            return np.flatnonzero(is_open).tolist()
        merits, schema = (
            np.where(is_open, self._screen.merits(stage.fit.local), -1),
            self.design.schema,
        )
        best = np.argsort(-merits, kind="stable")[: _MAX_SCANNED * 2 // 3].tolist()
        # Codes have no order for the screen to go by.
        unordered = [
            at for at, x in schema.categories.items() if schema.kinds[at] == NOMINAL and len(x) > 3
        ]
        wanted = {*best, *unordered[: 5 * _MAX_SCANNED], *(rule.feature for rule in stage.rules)}
        return [feature for feature in sorted(wanted) if is_open[feature]]

    def _conditions(self, stage: Stage, plain: Offers) -> list[Rule]:
        """The card's steps and further steps, and one near the middle of the best other columns."""
        steps: list[Rule] = []
        for step in (x for rule in stage.rules for x in (rule.when, rule.under(None))):
            if step and step.kind in (STEP, GROUP) and not {step, opposite(step)} & {*steps}:
                steps.append(step)
        for at in np.argsort(-plain.gains[:, 0].round(9), kind="stable").tolist():
            rule = plain.rules[at]
            if rule.kind in (STEP, GROUP) and all(x.feature != rule.feature for x in steps):
                column = self.column(rule.feature)
                if isinstance(column, OrderedColumn):
                    rule = column.step(column.cuts[np.abs(column.cuts - column.median).argmin()])
                steps.append(rule)
        steps = [x for x in steps if not (x.specials or self.design.directions[x.feature])]
        return steps[:_MAX_CONDITIONS]

    def _net(self, gains: np.ndarray, charges: Any) -> np.ndarray:
        """Rounded, so that equal offers stay equal however their sums were added."""
        net = gains - charges * (1 - self.lesson.teachers_share)
        return net.astype(np.float32)

    def added(self, stage: Stage, offers: Offers, least: float) -> Stage | None:
        """With the best offer that the limits allow, and that gains more than the least."""
        for at in np.argsort(
            -self._net(offers.gains[:, 0], offers.charges), kind="stable"
        ).tolist():
            rules = (*stage.rules, offers.rules[at])
            if offers.gains[at, 0] > least and self.limits.allow(rules):
                return self._sharpened(
                    self._fitted(rules, (*stage.charges, offers.charges[at]), stage)
                )
        return None

    def _swapped(self, stage: Stage) -> Stage | None:
        offers, n_held = self.offers(stage), self.limits.n_held(stage.rules)
        net = self._net(offers.gains[:, 1:], offers.charges[:, None] - stage.charges)
        net[:, :n_held] = -np.inf
        places = np.flatnonzero(net > _LEAST_SWAP_GAIN)
        for place in places[np.argsort(-net.flat[places], kind="stable")][:100].tolist():
            at, out = divmod(place, net.shape[1])
            rules = (*stage.rules[:out], *stage.rules[out + 1 :], offers.rules[at])
            if self._allows(stage, rules):
                return self._replaced(stage, out, offers.rules[at], offers.charges[at])
        return None

    def _widened(self, stage: Stage) -> Stage | None:
        """A slope in place of the two that the best offer would make. Bins blur such a swap."""
        offers, n_held = self.offers(stage), self.limits.n_held(stage.rules)
        if not offers.rules:
            return None
        best = offers.rules[self._net(offers.gains[:, 0], offers.charges).argmax()]
        for out, rule in list(enumerate(stage.rules))[n_held:]:
            if best.kind == rule.kind == SLOPE and best.feature == rule.feature:
                wide = rule._replace(low=min(rule.low, best.low), high=max(rule.high, best.high))
                for at, x in enumerate(offers.rules):
                    if x.feature == wide.feature and x._replace(gap=wide.gap) == wide != rule:
                        return self._replaced(stage, out, x, offers.charges[at])
        return None

    def _replaced(self, stage: Stage, out: int, rule: Rule, charge: float) -> Stage | None:
        """With one rule in place of another, if the limits allow that and it is better."""
        rules = (*stage.rules[:out], *stage.rules[out + 1 :], rule)
        if not self._allows(stage, rules):
            return None
        charges = (*stage.charges[:out], *stage.charges[out + 1 :], charge)
        tried = self._sharpened(self._fitted(rules, charges, stage))
        return tried if self._improves(stage, tried) else None

    def _allows(self, stage: Stage, rules: tuple[Rule, ...]) -> bool:
        return self.limits.allow(rules) and self.limits.keeps_required(stage.rules, rules)

    def _improves(self, stage: Stage, other: Stage) -> bool:
        gain = (stage.fit.local.loss - other.fit.local.loss) / stage.noise
        return bool(self._net(np.array(gain), further_charge(stage, other)) > 0.01)

    def _sharpened(self, stage: Stage) -> Stage:
        """With the cuts of its steps at their best places between the bins."""
        stage = self._reconditioned(stage)
        rules = list(stage.rules)
        for at in range(self.limits.n_held(stage.rules), len(rules)):
            if rules[at].kind == STEP:
                column = self.column(rules[at].feature)
                moved = sharpened(
                    stage.rules, at, column, self.lesson.taught, stage.fit, stage.noise
                )
                if moved != rules[at] and self.limits.allow_in_place(tuple(rules), at, moved):
                    rules[at] = moved
        return self._recut(stage, tuple(rules))

    def _reconditioned(self, stage: Stage) -> Stage:
        """A further step is offered at one cut only, and finds its own once it has rules."""
        for at in range(len(stage.rules)):
            when = stage.rules[at].when
            if when and when.kind == STEP and when.feature not in self.design.bands:
                column, taught = self.column(when.feature), self.lesson.taught
                rules = with_condition_moved(
                    stage.rules, at, column, taught, stage.fit, stage.noise
                )
                moved = [place for place, rule in enumerate(rules) if rule != stage.rules[place]]
                if all(self.limits.allow_in_place(rules, x, rules[x]) for x in moved):
                    stage = self._recut(stage, rules)
        return stage

    def _recut(self, stage: Stage, rules: tuple[Rule, ...]) -> Stage:
        """The same rules but for their cuts, fitted from the points that they have."""
        if rules == stage.rules:
            return stage
        return self._fitted(rules, stage.charges, stage._replace(rules=rules))
