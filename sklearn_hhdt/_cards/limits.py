"""Which sets of rules a design allows. Floors are counted on all the real rows."""

from typing import Any

import numpy as np

from .._model.cards import GROUP, SLOPE, STEP, Rule, part_of
from .design import Design
from .lesson import Lesson

Rules = tuple[Rule, ...]
_SLACK = 1 + 1e-9  # so that 0.1 and 0.2 meet a budget of 0.3


class Limits:
    def __init__(self, lesson: Lesson, design: Design) -> None:
        self._real, self._design = lesson.real, design

    def allow(self, rules: Rules) -> bool:
        """Given that they are allowed without the last."""
        last, design = rules[-1], self._design
        alike = [rule for rule in rules if (rule.feature, rule.when) == (last.feature, last.when)]
        n_interactions = sum(rule.when is not None for rule in rules)
        return (
            all(rule._replace(gap=last.gap) != last for rule in rules[:-1])
            and (last.when is None or n_interactions <= design.interactions)
            and self.cost(rules) <= design.budget * _SLACK
            and self.has_rows(alike)
        )

    def allow_in_place(self, rules: Rules, at: int, rule: Rule) -> bool:
        """Whether a rule may stand instead of the one at a place."""
        return self.allow((*rules[:at], *rules[at + 1 :], rule))

    def has_rows(self, rules: list[Rule]) -> bool:
        """Whether each band of one part has its floor, and any other line with its own points."""
        (part, table), X = part_of(rules), self._real.X
        lines = part.lines_of(np.ascontiguousarray(X[:, part.feature]))
        counts = np.bincount(lines, part.applies(X) * self._real.cases, len(table))
        table = table[:, [rule.kind != SLOPE for rule in rules]]
        totals = (table[:, None] == table).all(axis=2) @ counts
        is_banded = any(rule.kind in (STEP, GROUP) for rule in rules)
        bands: Any = (
            counts[: part.n_bands]
            if is_banded and rules[-1].feature not in self._design.bands
            else []
        )
        is_new = table[:, -1] > 0 if rules[-1].kind != SLOPE else counts < 0
        sizes = [*bands, *totals[is_new], counts.sum()]  # the last meet any further step
        return bool(min(sizes) >= self._design.floor)

    def cost(self, rules: Rules) -> float:
        features = {*self._design.required, *(x for rule in rules for x in rule.features)}
        return float(self._design.costs[sorted(features)].sum())

    def open_columns(self, rules: Rules) -> np.ndarray:
        """A mask of those that the budget affords, if need be in place of another."""
        design, used = self._design, sorted({x for rule in rules for x in rule.features})
        left = design.budget * _SLACK - self.cost(rules) + design.costs[used].max(initial=0)
        is_open = design.costs <= left
        is_open[used] = True
        is_open[[feature for feature, bands in design.bands.items() if not bands]] = False
        return is_open

    def n_held(self, rules: Rules) -> int:
        """Those of the given bands, which come first."""
        bands = self._design.bands
        return sum(rule.feature in bands and rule.kind in (STEP, GROUP) for rule in rules)

    def keeps_required(self, before: Rules, after: Rules) -> bool:
        lost = {rule.feature for rule in before} - {rule.feature for rule in after}
        return lost.isdisjoint(self._design.required)

    def refuse_if_too_many(self, rules: Rules, max_rules: int) -> None:
        if len(rules) > max_rules:
            raise ValueError(
                f"skeleton needs {len(rules)} rules, but max_rules is {max_rules}. Raise max_rules."
            )
        if (cost := self.cost(rules)) > self._design.budget * _SLACK:
            raise ValueError(
                f"The columns of skeleton cost {cost:g}, but column_budget is "
                f"{self._design.budget:g}."
            )
