"""How many of the chosen rules a card keeps."""

import itertools
import math

from .evidence import JointTest, as_one_score
from .selection import Selection, Stage, further_charge

_PATIENCE = 2  # rules in a row that do not pay for themselves
_CHANCE_FACTOR, _LEAST_PENALTY = 1.25, 0.5
_SLIGHT_SHARE, _SLIGHT_PENALTY = 0.004, 4.0  # a rule that adds so little to the rest pays more
# So many next rules may be evidence, and so many need none once there is a first.
_WITNESSES, _FREE_RULES = 3, 2


def best_stage(selection: Selection, max_rules: int, penalty: float | None) -> Stage:
    """The card that is left with most, when each rule has paid the penalty."""
    selection.limits.refuse_if_too_many(selection.first.rules, max_rules)
    stages, best, most, worth = [selection.first], 0, 0.0, 0.0
    for at, (before, after) in enumerate(selection.pairs(max_rules), 1):
        stages.append(after)
        worth += profit(selection, before, after, penalty)
        best, most = (at, worth) if worth > most else (best, most)
        if at - best >= _PATIENCE:
            break
    return stages[best if penalty is not None else _n_supported(selection, stages[:best])]


def profit(selection: Selection, before: Stage, after: Stage, penalty: float | None) -> float:
    """What the real rows gain by one more rule, less its price."""
    if penalty is not None:
        return _gain(before, after) - penalty
    if not before.rules:  # `_n_supported` decides whether there is anything to find
        return _gain(before, after) - _LEAST_PENALTY
    real, share = selection.lesson.real, selection.lesson.teachers_share
    # The more rules have proved real, the less likely the next is to be chance.
    chance = math.log(_CHANCE_FACTOR * real.X.shape[1] / len(after.rules))
    # The teacher places a cut more than the rows' noise does.
    price = max(chance, _LEAST_PENALTY) + (1 - share) * further_charge(before, after)
    so_far = (selection.root.real_loss - before.real_loss) / before.noise
    price += min(_SLIGHT_SHARE * so_far, _SLIGHT_PENALTY)
    return _gain(before, after) - price * (1 - share / 4) - 0.6 * max(real.n_scores - 2, 0)


def _gain(before: Stage, after: Stage) -> float:
    """Of the real rows, in nats."""
    return (before.real_loss - after.real_loss) / math.sqrt(before.noise * after.noise)


def _n_supported(selection: Selection, stages: list[Stage]) -> int:
    """Of the rules added to these stages, how many stay: from any on, one for each nat of evidence.

    Prices that suit weak effects would let a card run on through noise. Chance gives k nats about
    once in e to the k times.
    """
    n_kept, test = len(stages), None
    for at, stage in enumerate(stages):
        granted = at + (_FREE_RULES if stage.rules else 0)
        if n_kept > granted and n_kept > granted + (evidence := _next_evidence(selection, at)):
            test = test or JointTest(selection.lesson.sample, selection.design.schema.n_values())
            joint = test.evidence(stage.table, stage.fit.scores, stage.noise)
            n_kept = min(n_kept, granted + int(max(evidence, joint)))
    return n_kept


def _next_evidence(selection: Selection, n_added: int) -> float:
    """What the next few rules gain beyond the best of all the choices that they had."""
    real = selection.lesson.real
    pairs = selection.pairs(len(selection.first.rules) + n_added + _WITNESSES)
    chance = math.log(real.X.shape[1])
    beyond = [
        as_one_score(_gain(*pair), real.n_scores) - further_charge(*pair) - chance
        for pair in itertools.islice(pairs, n_added, None)
    ]
    return max(itertools.accumulate(beyond))
