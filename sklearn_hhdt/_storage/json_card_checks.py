"""Checks of a scorecard, and of survival curves, from a file."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._checks import check_integer, check_number
from .._data.columns import NOMINAL, NUMERIC
from .._data.schema import Schema
from .._model.cards import GROUP, KINDS, SLOPE, STEP, Card, Rule
from .._model.curves import Curve
from .._model.losses import IDENTITY, LOG, LOGIT, SOFTMAX
from .._model.times import Times
from .json_checks import require


def check_card(card: Card, schema: Schema, n_classes: int, facts: Mapping[str, Any]) -> int:
    """Return the number of its ranges of score."""
    links = [LOGIT if n_classes == 2 else SOFTMAX] if n_classes else [IDENTITY, LOG]
    width = n_classes if card.link is SOFTMAX else 1
    require(card.link in links and card.base.shape == (width,), "the link does not fit the target")
    numbers = [*card.points.flat, *card.base, card.offset, card.factor]
    require(np.isfinite(numbers).all(), "points are not finite")
    check_integer("decimals", card.decimals, -400, 400)
    for rule in card.rules:
        _check_rule(rule, schema)
        if rule.when is not None:
            require(
                rule.when.kind in (STEP, GROUP) and not rule.when.when, "a further step is no step"
            )
            _check_rule(rule.when, schema)
    for part, tally in zip(card.parts, facts["parts"], strict=True):
        shapes = [
            np.array(tally[name], float).shape
            for name in ("rows", "weights", "totals", "mean", "own_mean")
        ]
        require(
            shapes == [(len(part.points),)] * 3 + [(width,)] * 2, "a tally does not fit its part"
        )
    ranges = facts["ranges"]
    size, answers = width + len(ranges["cuts"]), np.array(ranges["answers"], float)
    require(
        len(ranges["rows"]) == size and answers.shape == (size, n_classes or 1), "ranges are amiss"
    )
    return size


def _check_rule(rule: Rule, schema: Schema) -> None:
    kind = schema.kinds[check_integer("feature", rule.feature, 0, len(schema.kinds) - 1)]
    suits = {GROUP: kind == NOMINAL, STEP: kind != NOMINAL, SLOPE: kind == NUMERIC}
    require(rule.kind in KINDS and suits.get(rule.kind, True), "a rule does not fit its feature")
    for number in (rule.low, rule.high, rule.gap, *rule.specials):
        check_number("A rule's number", number, -np.inf)
    for code in rule.codes:
        check_integer("A code", code, 0, len(schema.categories[rule.feature]) - 1)
    require(rule.span > 0 and isinstance(rule.is_negated, bool), "a rule is amiss")
    require(bool(rule.codes) == (rule.kind == GROUP), "a rule's codes do not fit its kind")


def check_survival(stored: dict[str, Any], n_groups: int, has_baseline: bool) -> Times:
    curves, events = tuple(map(_curve, stored["curves"])), tuple(map(float, stored["events"]))
    require(len(curves) == len(events) == n_groups, "there must be a curve for each node or range")
    usual, last = map(float, stored["follow_up"])
    return Times(
        curves, events, _curve(stored["baseline"]) if has_baseline else None, (usual, last)
    )


def _curve(stored: Any) -> Curve:
    curve = Curve(*np.array(stored, float).reshape(len(Curve._fields), -1))
    is_falling = (np.diff(curve.survival, prepend=1, append=0) <= 0).all()
    require(is_falling and (np.diff(curve.times) > 0).all(), "a survival curve does not fall")
    return curve
