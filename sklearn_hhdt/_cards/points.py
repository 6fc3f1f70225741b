"""From chosen rules to a card: the last fit of their points, and their rounding."""

import math
from typing import Any

import numpy as np

from .._kernels.short_numbers import shortest, with_digits
from .._model.cards import GROUP, SLOPE, STEP, Card, Rule, rounded
from .._model.losses import IDENTITY, LOG
from .gains import ridge_of
from .objective import CoxObjective, solve, table_of
from .selection import Selection, Stage
from .whole_points import whole_points

_TOLERANCE = 1e-7


def finish(selection: Selection, stage: Stage) -> Card:
    lesson, design, rules = selection.lesson, selection.design, stage.rules
    objective = lesson.taught if lesson.teachers_share else lesson.real
    table = stage.table if objective is lesson.taught else table_of(rules, objective.X)
    # A sample's noise is that of its fewer rows.
    noise = stage.noise
    if lesson.sample is not lesson.real and objective is lesson.real:
        noise = objective.noise(objective.at(table.T @ stage.fit.points), len(table))
    ridge = ridge_of(rules, table, objective, noise * stage.precision)
    signs = np.array([0, *map(design.sign_of, rules)])
    if design.max_points is not None:
        return _bedside_card(selection, stage, signs[1:])
    points = solve(objective, table, stage.fit.points, ridge, signs, _TOLERANCE * noise).points[1:]
    link, spans = objective.loss.link, np.array([rule.span for rule in rules]).reshape(-1, 1)
    offset, factor, decimals = _scale_of(selection, noise)
    points = points * (lesson.unit if link is IDENTITY else 1) / factor / spans
    for line, rule in zip(points, rules, strict=True):
        tolerance = 10.0**-decimals / rule.span
        line[:] = (
            [shortest(x, tolerance) for x in line]
            if rule.kind == SLOPE
            else rounded(line, decimals)
        )
    card = _without_idle(
        Card(rules, points, np.zeros(objective.n_scores), link.name, decimals), selection
    )
    base = (_base(selection, factor * card.scores(lesson.real.X), stage) - offset) / factor
    if not rules and link is IDENTITY:
        return card.changed(base=[with_digits(base[0], 12)])
    return card.changed(base=rounded(base, decimals), offset=offset, factor=factor)


def _scale_of(selection: Selection, noise: float) -> tuple[float, float, int]:
    """The offset and the factor from points to the link, and the decimals of the points."""
    lesson, sign, scale = selection.lesson, selection.design.sign, selection.design.scale
    if scale is not None:
        factor = -sign * math.log(2) / scale["doubling"]
        odds = 1.0 if isinstance(lesson.real, CoxObjective) else scale["odds"]
        return -sign * math.log(odds) - factor * scale["score"], factor, 0
    if lesson.real.loss.link is IDENTITY:
        return 0.0, 1.0, -math.floor(math.log10(lesson.unit * max(math.sqrt(noise) / 20, 1e-4)))
    return 0.0, float(sign), 3 if lesson.real.loss.link is LOG else 2


def _base(selection: Selection, scores: np.ndarray, stage: Stage) -> np.ndarray:
    """That which suits the real rows; for survival, it gives them a mean log hazard of 0."""
    lesson, real = selection.lesson, selection.lesson.real
    if isinstance(real, CoxObjective):
        return -np.average(scores, axis=0, weights=real.weights)
    if real.loss.link is IDENTITY:
        return lesson.origin - np.average(scores, axis=0, weights=real.weights)
    ones, start = np.ones((1, len(scores))), stage.fit.points[:1]
    found = solve(real, ones, start, np.full(1, 1e-6), np.zeros(1), _TOLERANCE, scores).points[0]
    return found + math.log(lesson.unit)


def _without_idle(card: Card, selection: Selection) -> Card:
    """Rules without points go, unless they were given."""
    design = selection.design

    def is_given(rule: Rule) -> bool:
        is_banded = rule.feature in design.bands and rule.kind in (STEP, GROUP)
        others = [at for at, each in enumerate(card.rules) if each.feature == rule.feature]
        return is_banded or (rule.feature in design.required and not card.points[others].any())

    kept = [at for at, rule in enumerate(card.rules) if card.points[at].any() or is_given(rule)]
    return card.changed(rules=[card.rules[at] for at in kept], points=card.points[kept])


def _bedside_card(selection: Selection, stage: Stage, signs: np.ndarray) -> Card:
    lesson, design = selection.lesson, selection.design
    real: Any = lesson.real
    whole, unit = whole_points(stage, signs, design.max_points or 1)
    card = _without_idle(
        Card(stage.rules, design.sign * whole, [0.0], real.loss.link.name, 0), selection
    )
    factor = design.sign * with_digits(unit, 3)
    offset = _base(selection, factor * card.scores(real.X), stage)
    return card.changed(offset=rounded(offset, 3)[0], factor=factor)
