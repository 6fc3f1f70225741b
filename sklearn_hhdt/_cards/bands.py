"""Steps whose cuts are not the bins': those given, and those moved to their best place."""

from typing import Any

import numpy as np

from .._model.cards import GROUP, Rule, is_gap
from .bins import Column, NominalColumn, OrderedColumn
from .design import Design
from .objective import Fit, Objective, column_of

_LEAST_GAIN, _LEAST_SHARE = 3.0, 0.1  # in nats; and what a shorter cut may lose of that gain


def given_rules(column: Any, design: Design) -> list[Rule]:
    """One fewer than the bands. Gaps go with the band of the median, or with the largest group."""
    bands = design.bands[column.feature]
    if not isinstance(column, NominalColumn):
        return [column.step(cut) for cut in bands]
    rest = sorted(set(np.flatnonzero(column.sizes).tolist()).difference(*bands))
    groups = list(filter(None, (*bands, tuple(rest)))) if bands else []
    groups.sort(key=lambda codes: -column.sizes[list(codes)].sum())
    return [column.rule(GROUP, codes=codes) for codes in groups[1:]]


def sharpened(
    rules: tuple[Rule, ...], at: int, column: Column, objective: Objective, fit: Fit, noise: float
) -> Rule:
    """A step, with its cut moved within the bins on either side if that clearly pays."""
    assert isinstance(column, OrderedColumn)
    step, edges = rules[at], np.concatenate([[-np.inf], column.cuts, [np.inf]])
    values = objective.X[:, step.feature]
    low, high = edges[edges < step.low].max(), edges[edges > step.low].min()
    is_near = (values > low) & (values <= high) & ~is_gap(values, step.specials)
    rows = np.flatnonzero(is_near if step.when is None else is_near * step.when.of(objective.X))
    rise = fit.points[1 + at] * (-1 if step.is_negated else 1)
    return step._replace(low=_best_cut(step, rows, rise, column, objective, fit, noise))


def with_condition_moved(
    rules: tuple[Rule, ...], at: int, column: Column, objective: Objective, fit: Fit, noise: float
) -> tuple[Rule, ...]:
    """With the cut of a rule's further step at its best place, in all the rules that share it."""
    assert isinstance(column, OrderedColumn)
    step, X = rules[at].when, objective.X
    sharers = [
        place
        for place, rule in enumerate(rules)
        if rule.when and (rule.when.feature, rule.when.low) == (step.feature, step.low)
    ]
    rise = np.zeros_like(fit.scores)
    for place in sharers:
        rule, sign = rules[place], -1 if rules[place].when.is_negated else 1
        rise += sign * np.outer(column_of(rule.under(None), X), fit.points[1 + place])
    rows = np.flatnonzero(rise.any(axis=1) & ~np.isnan(X[:, step.feature]))
    cut = _best_cut(step, rows, rise[rows], column, objective, fit, noise)
    return tuple(
        rule.under(rule.when._replace(low=cut)) if place in sharers else rule
        for place, rule in enumerate(rules)
    )


def _best_cut(
    step: Rule,
    rows: np.ndarray,
    rise: np.ndarray,
    column: OrderedColumn,
    objective: Objective,
    fit: Fit,
    noise: float,
) -> float:
    """Among some rows, whose scores are higher by ``rise`` above the cut. It must clearly pay."""
    values = objective.X[:, step.feature]
    levels, places = np.unique(values[rows], return_inverse=True)
    if len(levels) < 3:
        return step.low
    if_below = fit.scores[rows] - (values[rows] > step.low)[:, None] * rise
    changes = objective.by_row(if_below, rows, fit.local) - objective.by_row(
        if_below + rise, rows, fit.local
    )
    losses = np.bincount(places, changes).cumsum()[:-1] / noise  # by the last level below the cut
    gain = changes[values[rows] <= step.low].sum() / noise - losses.min()
    if gain < _LEAST_GAIN:
        return step.low
    best, is_poor = int(losses.argmin()), losses > losses.min() + min(1.0, _LEAST_SHARE * gain)
    first = np.flatnonzero(is_poor[:best]).max(initial=-1) + 1
    last = best + np.flatnonzero(is_poor[best:]).min(initial=len(losses) - best) - 1
    return float(column.between(*levels[[first, last + 1]].tolist()))
