"""``leaf_penalty="auto"``: the size of a regression tree, chosen on a few inner folds."""

import math

import numpy as np

from .._model.losses import HAZARD
from .._model.tests import is_complete
from .data.columns import TrainingData, index_columns
from .data.scale import Scale
from .data.table import Table
from .data.trends import find_trends
from .designing import Designer, chance_gain
from .finishing.validation import Trial, along_penalties, total_by_node
from .plan import AUTO_PENALTY, UNLIMITED, Finish, Growth, Plan, Pruning, as_records

_PENALTIES = np.geomspace(1e-4, 1e3, 71)  # on a scale where the root loses 1 for each row
_BLUR = np.array([1, 4, 8, 10, 8, 4, 1]) / 36  # neighbouring penalties lend each other evidence
_N_FOLDS, _MIN_ROWS = 3, 24
_ENOUGH_TESTED = 2_000  # rows, past which no further fold is tried
_ROOM_BELOW = 8  # later folds try penalties down to so many steps below the first one's best
_LEAST_GAIN = 4  # times the noise of one row, or the folds have found nothing
_CAUTION, _EVIDENCE = 1.25, 0.5
_TAUGHT_CHANCE, _TAUGHT_SHARE = 0.6, 0.008  # of a needless leaf's gain, and of all that is taught
_USUAL_BRANCH = 2  # any other is the user's
_FLOOR, _FLOOR_ALLOWANCE = 1.0, 0.06  # the second is of the loss that is left


def with_size_settled(plan: Plan, designer: Designer) -> Plan:
    """It uses the designer, which itself works out a penalty for formulas and for few rows."""
    (growth, (stops, pruning, answering)), data = plan, designer.data
    if pruning.leaf_penalty != AUTO_PENALTY or data.scale is None or growth.leaf_terms:
        return plan
    if len(data.real.y) < _MIN_ROWS or is_complete(data.skeleton):
        return plan
    if data.table is not data.real and data.scale.loss is HAZARD:
        penalty = _under_taught_hazards(data, data.scale, pruning.max_leaves != UNLIMITED)
    elif data.table is not data.real:  # a teacher has seen every row, so its answers test nothing
        columns = index_columns(data.real, data.columns.features.copy())
        penalty = _choose(plan, Designer(data._replace(table=data.real, columns=columns)))[0]
    else:
        penalty, min_leaf = _choose(plan, designer)
        growth = growth._replace(min_leaf=min_leaf)
        designer.engine.hold_out(np.zeros(len(data.real.y), bool))
    pruning = pruning._replace(leaf_penalty=penalty)
    finish = Finish(stops._replace(min_errors=penalty), pruning, answering)
    return Plan(growth._replace(charges_groups=True), finish)


def _under_taught_hazards(data: TrainingData, scale: Scale, has_budget: bool) -> float:
    """Their noise is smoothed away, so a small gain is real, unless all of it could be chance."""
    hazards, weights = data.table.amounts, data.table.weights
    mean = np.average(hazards, weights=weights)
    taught = scale.loss_scale * float(weights @ scale.loss.of(hazards, mean))
    if has_budget:  # the user has said how many groups there may be
        return _TAUGHT_SHARE * taught
    # A teacher finds something in any rows. The likelier that is chance, the more a leaf must save.
    trends = find_trends(data.real, scale.cases, data.columns.features["n_values"])
    share = max(_TAUGHT_SHARE, trends.chance_of_strongest / 2)
    return max(_TAUGHT_CHANCE * scale.noise, share * taught)


def _choose(plan: Plan, designer: Designer) -> tuple[float, float]:
    """A penalty, and the fewest rows of a leaf."""
    data, scale = designer.data, designer.data.scale
    assert scale is not None
    folds, growth = _deal(data.table), plan.growth._replace(evolves=False, charges_groups=True)

    def tried(growth: Growth, fold: int, start: int) -> np.ndarray:
        losses = np.full(len(_PENALTIES), np.inf)
        trial = plan._replace(growth=growth)
        losses[start:] = _held_out_losses(designer, trial, folds == fold, _PENALTIES[start:])
        return losses

    losses, weight = tried(growth, 0, 0), data.table.weights[folds == 0].sum()
    left = float(np.clip(1 + losses.min() / weight, 0, 1))
    start = max(0, min(int(_PENALTIES.searchsorted(left)), _best(losses) - _ROOM_BELOW))
    # On a noisy table the best cuts peel off a few rows, unless branches must be larger.
    floor = round(_FLOOR * left * math.sqrt(len(folds)))
    has_floor = growth.min_branch == _USUAL_BRANCH < floor and growth.min_leaf <= 1
    floored = growth._replace(min_leaf=floor) if has_floor else growth
    if has_floor:
        others = tried(floored, 0, start)
        if others.min() < losses.min() + _FLOOR_ALLOWANCE * left * weight:
            growth, losses = floored, others
    for fold in range(1, min(_N_FOLDS, math.ceil(_N_FOLDS * _ENOUGH_TESTED / len(folds)))):
        losses += tried(growth, fold, start)
    # The folds must give some evidence for each step below the penalty that chance calls for.
    steps_below = np.maximum(np.log(chance_gain(data) * max(left, 1e-9) / _PENALTIES), 0)
    best = _best(losses + _EVIDENCE * left * scale.noise * steps_below)
    if -losses[best] > _LEAST_GAIN * scale.noise:
        return float(_PENALTIES[best]), growth.min_leaf
    return _CAUTION * chance_gain(data), floored.min_leaf


def _best(losses: np.ndarray) -> int:
    """The place of the best penalty; of equals the middle one, which is furthest from a change."""
    start, reach = int(np.isinf(losses).sum()), len(_BLUR) // 2
    padded = losses[np.arange(start - reach, len(losses) + reach).clip(start, len(losses) - 1)]
    blurred = np.convolve(padded, _BLUR, "valid")
    ties = np.flatnonzero(blurred <= blurred.min() + 1e-9)
    return start + int(ties[len(ties) // 2])


def _deal(table: Table) -> np.ndarray:
    """A fold for each row, in turn by amount. Neither its unit nor the rows' order matters."""
    X, amounts = table.X, table.amounts - table.amounts.min()
    mixed = np.einsum("ij,j->i", np.where(np.isfinite(X), X, 0), np.cos(np.arange(X.shape[1])))
    # Were ties broken by anything smooth, neighbours would vouch for each other across folds.
    scrambled = np.clip(mixed, -1e38, 1e38).astype(np.float32).view(np.uint32) * np.uint32(
        2_654_435_761
    )
    order = np.lexsort((scrambled, (amounts / (amounts.max() or 1)).astype(np.float32)))
    return order.argsort() % _N_FOLDS


def _held_out_losses(
    designer: Designer, plan: Plan, held: np.ndarray, penalties: np.ndarray
) -> np.ndarray:
    """By penalty: the loss of some rows under a tree of the others, less that under one leaf."""
    engine, table, scale = designer.engine, designer.data.table, designer.data.scale
    assert scale is not None
    if scale.loss.power and not table.amounts[~held].any():
        return np.zeros(len(penalties))
    stops = plan.finish.stops._replace(min_errors=penalties[0])
    engine.hold_out(held)
    designer.grow(plan.growth, stops)
    whole = Finish(stops, Pruning(loss=plan.finish.pruning.loss), plan.finish.answering)
    designer.try_finishes(as_records([whole]))
    arena, order = engine.finished()
    totals = np.zeros((order.max() + 1, 2))
    total_by_node(table, np.flatnonzero(held), int(order[0]), arena.model, totals)
    (weights, sums), answers = totals[order].T, arena.model.probabilities[order, 0]
    means = np.divide(sums, weights, out=answers.copy(), where=weights > 0)
    trials, summaries = np.zeros(len(totals), Trial.dtype), arena.summaries
    trials["loss"][order] = np.where(
        summaries["n_fixed"][order], np.inf, summaries["errors"][order]
    )
    worse = scale.loss.of(means, answers) - scale.loss.of(means, answers[0])
    trials["held"][order] = scale.loss_scale * weights * worse
    losses = np.empty(len(penalties))
    along_penalties(arena.model.nodes, order, trials, penalties, losses)
    return losses
