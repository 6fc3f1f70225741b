"""Shifting a model's answers, on the scale of its link, so that their mean is a given rate."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize
from scipy.special import expit, logit

from .._checks import check_number
from .._data.encoding import Encoded, positive_place
from .._kernels.short_numbers import with_decimals
from .._model.cards import Card
from .._model.losses import IDENTITY, LOG
from .._model.predictor import Predictor
from .._model.targets import Amounts, Target
from .._model.tree import Tree, changed, state_of

_MAX_SHIFT = 60.0  # in log-odds


def checked_rate(rate: Any, target: Target) -> float:
    if isinstance(target, Amounts):
        return check_number("rate", rate, 0 if target.loss.link is LOG else -np.inf, ends="()")
    if len(target.names) != 2:
        raise ValueError("calibrate needs a model of two classes, or of amounts.")
    return check_number("rate", rate, 0, 1, "()")


def _shift(answers_at: Callable[[float], Any], rate: float, encoded: Encoded, label: Any) -> float:
    place = 0 if encoded.scale else positive_place(label, encoded.classes.tolist())

    def mean(shift: float) -> float:
        return float(np.average(answers_at(shift)[:, place], weights=encoded.given.weights))

    if encoded.scale:
        return (
            rate - mean(0) if encoded.scale.loss.link is IDENTITY else float(np.log(rate / mean(0)))
        )
    low, high = sorted((mean(-_MAX_SHIFT), mean(_MAX_SHIFT)))
    if not low < rate < high:
        raise ValueError(
            f"Leaves of one class alone keep the rate between {low:.3g} and {high:.3g}, so it "
            f"cannot be {rate:g}. Fit the tree with smoothing."
        )
    return optimize.brentq(lambda shift: mean(shift) - rate, -_MAX_SHIFT, _MAX_SHIFT, xtol=1e-13)


def calibrated_tree(model: Any, rate: float, encoded: Encoded) -> Tree:
    tree, predictor = model.tree_, model._predictor

    def shifted(shift: float) -> Tree:
        if not encoded.scale:
            odds = logit(tree.probabilities[:, 1:].clip(0, 1)) + shift
            return changed(tree, probabilities=expit(odds * [-1, 1]))
        value = tree.value * np.exp(shift) if tree.is_log else tree.value + shift
        return changed(
            tree, value=value, formula_intercepts=state_of(tree)["formula_intercepts"] + shift
        )

    def answers_at(shift: float) -> np.ndarray:
        return Predictor(predictor.target, shifted(shift), predictor.strategy).answers(
            encoded.table.X
        )

    return shifted(_shift(answers_at, rate, encoded, getattr(model, "positive_class", None)))


def calibrated_card(card: Card, rate: float, encoded: Encoded, params: dict[str, Any]) -> Card:
    """On a lender's scale the base stays whole, so the mean is within half a point of the rate."""
    scores = card.scores(encoded.table.X)
    shift = _shift(
        lambda x: card.answers(scores + x / card.factor),
        rate,
        encoded,
        params.get("positive_class"),
    )
    if params.get("max_points"):
        return card.changed(offset=with_decimals(card.offset + shift, 6))
    decimals = 0 if params.get("scale") else card.decimals + 4
    return card.changed(base=[with_decimals(card.base[0] + shift / card.factor, decimals)])
