"""``teacher="auto"``: a few small models, behind an encoding that takes any table."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax

from .._data.encoding import Encoded
from .._induction.data.encoder import Encoder
from .._induction.data.trends import find_trends
from .._kernels.interruption import batches
from .._model.losses import LOG, LOSSES
from .effects import Effects, fit_effects
from .forests import Planter, Trees
from .hazards import fit_hazards
from .linear import Linear, fit_logistic, fit_ridge

# A probability needs more votes than a class does, and an amount fewer.
_TREES_FOR_RISKS, _TREES_FOR_CLASSES, _TREES_FOR_AMOUNTS = 50, 25, 16
# These bound the time and the memory on any table.
_MAX_ROWS, _MAX_CELLS, _MIN_ROWS = 30_000, 3_000_000, 100
_MAX_ROWS_OF_A_MEMBER = 5_000  # of one tree, or of the regression
_MAX_ANSWERS_OF_A_TREE = 100_000  # leaves × classes
_MAX_CLASSES_OF_REGRESSION = 50
# Boosting needs many rows, and costs much for each column and class.
_BOOSTING_ROWS, _BOOSTING_COLUMNS, _BOOSTING_CLASSES = 500, 300, 4
_DEEP_BOOSTING_ROWS = 10_000  # so many show how more than three columns interact
_RIDGE = 10.0
_MAX_EFFECTS = 8  # a column of many categories gets its effects on so many classes
_MAX_HAZARD_COLUMNS, _MIN_HAZARD_COLUMNS, _FALSE_SHARE = 100, 10, 0.2


class Member(NamedTuple):
    model: Trees | Linear
    say: float = 1.0
    then: Any = np.asarray  # from its scores to its answers


class Ensemble(NamedTuple):
    encode: Encoder
    effects: Effects
    members: list[Member]
    finish: Any  # from the members' total to the answers
    width: int  # of the answers
    features: Any = slice(None)  # that it reads

    @property
    def nbytes(self) -> int:
        return self.effects.nbytes + sum(member.model.nbytes for member in self.members)

    def answer(self, X: np.ndarray) -> np.ndarray:
        parts = batches(len(X), self.encode.width + len(self.effects.tables) + self.width)
        return np.concatenate([self._answer(X[rows, self.features]) for rows in parts])

    def _answer(self, X: np.ndarray) -> np.ndarray:
        Z = np.column_stack([self.encode(X), *self.effects(X)])
        return self.finish(sum(say * then(model(Z)) for model, say, then in self.members))


def fit_ensemble(encoded: Encoded, weights: np.ndarray, seed: int, loss: str) -> Ensemble:
    """For classes it follows the rows closely; for probabilities and rates it smooths them."""
    features = _features_to_read(encoded)
    X, y = encoded.table.X[:, features], np.searchsorted(encoded.class_places, encoded.table.y)
    y = y if encoded.times is None else encoded.times["event"].astype(np.intp)
    n_classes, order = int(y.max()) + 1, _classes_first(y, seed)
    rows = order[: max(n_classes, _MIN_ROWS, min(_MAX_ROWS, _MAX_CELLS // X.shape[1]))]
    X, n_values = X[rows], encoded.features["n_values"][features]
    encode = Encoder(X, n_values)
    effects, held_out = fit_effects(X, n_values, *_effect_targets(encoded, y, weights, rows))
    some = slice(max(n_classes, _MIN_ROWS, _MAX_CELLS // (encode.width + len(held_out))))
    Z, rows = np.column_stack([encode(X[some]), *(each[some] for each in held_out)]), rows[some]
    planter = Planter(Z, weights[rows] / weights[rows].mean(), seed)
    if encoded.times is not None:
        models = fit_hazards(planter, encoded.times[rows])
        members = [Member(model, 1 / len(models)) for model in models]
        return Ensemble(
            encode, effects, members, lambda total: np.exp(np.clip(total, -30, 30)), 1, features
        )
    if encoded.target.decides:
        members = _class_members(planter, y[rows], loss == "log_loss")
        return Ensemble(
            encode, effects, members, lambda total: _shares(total, n_classes), n_classes
        )
    origin, span = encoded.y.min(), np.ptp(encoded.y) or 1.0
    members = _amount_members(planter, (encoded.y[rows] - origin) / span, LOSSES[loss].link is LOG)
    return Ensemble(encode, effects, members, lambda total: origin + span * total, 1)


def _features_to_read(encoded: Encoded) -> Any:
    """Among very many columns, a model of hazards would drown the few that matter."""
    n_values = encoded.features["n_values"]
    if encoded.times is None or len(n_values) <= _MAX_HAZARD_COLUMNS:
        return slice(None)
    trends = find_trends(encoded.table, encoded.given.cases, n_values)
    return trends.promising(_MIN_HAZARD_COLUMNS, _MAX_HAZARD_COLUMNS, _FALSE_SHARE)


def _effect_targets(
    encoded: Encoded, y: np.ndarray, weights: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of some rows, with their weights. Times count as rates, which their exposures weigh."""
    if encoded.scale:
        return encoded.table.amounts[None, rows], encoded.table.weights[rows]
    common = np.argsort(-np.bincount(y), kind="stable")
    return y[rows] == common[: _MAX_EFFECTS if len(common) > 2 else 1, None], weights[rows]


def _classes_first(y: np.ndarray, seed: int) -> np.ndarray:
    """The rows in a random order, in which any long enough start has every class."""
    order = np.random.default_rng(seed).permutation(len(y))
    firsts = np.unique(y[order], return_index=True)[1]
    return np.concatenate([order[firsts], np.delete(order, firsts)])


def _forest_habits(
    n_trees: int, n_rows: int, n_answers: int, n_tried: int, leaf: int
) -> list[dict[str, Any]]:
    """Of a random forest, and of extra trees."""
    drawn = min(n_rows, _MAX_ROWS_OF_A_MEMBER)
    leaf = max(leaf, math.ceil(drawn * n_answers / _MAX_ANSWERS_OF_A_TREE))
    bagged = {"n_trees": n_trees, "n_drawn": drawn, "n_tried": max(1, n_tried), "min_rows": leaf}
    return [bagged, bagged | {"cuts_at_random": True, "n_drawn": drawn if drawn < n_rows else 0}]


def _amount_members(planter: Planter, y: np.ndarray, are_rates: bool) -> list[Member]:
    """Extra trees learn what a trend leaves, as they would follow a slope in steps.

    But a straight trend could take a rate below 0.
    """
    Z, weights, some = planter.Z, planter.weights, slice(_MAX_ROWS_OF_A_MEMBER)
    n_tried, leaf = int(0.6 * Z.shape[1]), 10 if are_rates else 2
    bagged, extra = _forest_habits(_TREES_FOR_AMOUNTS, len(y), 1, n_tried, leaf)
    members = [Member(planter.forest(0, y, **bagged), 0.5)]
    if not are_rates:
        trend = fit_ridge(Z[some], y[some], weights[some], _RIDGE)
        members, y = [*members, Member(trend, 0.5)], y - trend(Z)[:, 0]
    return [*members, Member(planter.forest(0, y, **extra), 0.5)]


def _class_members(planter: Planter, y: np.ndarray, smooths: bool) -> list[Member]:
    """Their says add up to 1. Of two classes, they answer for the second alone."""
    (n_rows, n_columns), n_classes = planter.Z.shape, int(y.max()) + 1
    labels, values, link = (y, 1.0, _softmax) if n_classes > 2 else (0, y, expit)
    boosts = smooths and n_rows >= _BOOSTING_ROWS and n_columns <= _BOOSTING_COLUMNS
    boosts &= 1 < n_classes <= _BOOSTING_CLASSES
    n_trees, leaf = _TREES_FOR_RISKS if smooths else _TREES_FOR_CLASSES, 5 if boosts else 1
    bagged, extra = _forest_habits(n_trees, n_rows, n_classes, math.isqrt(n_columns), leaf)
    members = [Member(planter.forest(labels, values, **bagged), 2 if boosts else 1)]
    if boosts:
        members.append(Member(_boosted(planter, _indicators(y, n_classes), link), 2, link))
    else:
        members.append(Member(planter.forest(labels, values, **extra)))
    if 1 < n_classes <= _MAX_CLASSES_OF_REGRESSION:
        some = slice(_MAX_ROWS_OF_A_MEMBER)
        rows = planter.Z[some], _indicators(y[some], n_classes), planter.weights[some]
        members.append(Member(fit_logistic(*rows), 1, link))
    total = sum(member.say for member in members)
    return [member._replace(say=member.say / total) for member in members]


def _boosted(planter: Planter, Y: np.ndarray, link: Any) -> Trees:
    def slopes(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shares = link(scores)
        return shares - Y, shares * (1 - shares)

    means = np.clip(np.average(Y, axis=0, weights=planter.weights), 1e-9, 1 - 1e-9)
    base = np.log(means / (1 - means) if link is expit else means)
    depth = 5 if len(Y) >= _DEEP_BOOSTING_ROWS else 3
    habit = {"max_depth": depth, "min_rows": 20, "ridge": 1.0, "n_tried": planter.Z.shape[1]}
    return planter.boosted(base, slopes, 40, 0.15, **habit)


def _indicators(y: np.ndarray, n_classes: int) -> np.ndarray:
    return 1.0 * (y[:, None] == (range(n_classes) if n_classes > 2 else 1))


def _softmax(scores: np.ndarray) -> np.ndarray:
    return softmax(scores, axis=1)


def _shares(totals: np.ndarray, n_classes: int) -> np.ndarray:
    if n_classes <= 2:
        return np.clip(np.column_stack([1 - totals, totals]), 0, 1)[:, :n_classes]
    # Without the least shares, a node holds few classes, and is quick to split.
    totals[totals < 1e-2 * totals.max(axis=1, keepdims=True) * (n_classes > 4)] = 0
    return totals / totals.sum(axis=1, keepdims=True)
