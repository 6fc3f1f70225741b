"""How many of the chosen rules a card keeps."""

import functools
import itertools
import math

from scipy.special import chdtri

from .._model.cards import Rule
from .evidence import JointTest, as_one_score
from .selection import Selection, Stage, further_charge

_PATIENCE = 2  # rules in a row that do not pay for themselves
_CHANCE_FACTOR, _LEAST_PENALTY = 1.25, 0.5
_SLIGHT_SHARE, _SLIGHT_PENALTY = 0.004, 4.0  # a rule that adds so little to the rest pays more
# So many next rules may be evidence, and so many need none once there is a first.
_WITNESSES, _FREE_RULES = 3, 2
_ROWS_FOR_A_COLUMN = 10  # with fewer, a table is wide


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
    if penalty is not None:
        return stages[best]
    real = selection.lesson.real
    if real.cases.sum() >= _ROWS_FOR_A_COLUMN * real.X.shape[1]:
        return stages[_n_supported(selection, stages[:best], _FREE_RULES)]
    # On a wide table, a rule without evidence is only that of the luckiest column.
    n_kept = _n_supported(selection, stages[:best], n_free=0)
    return _with_rules_that_stand_alone(selection, n_kept, max_rules) if n_kept else stages[0]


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


def _n_supported(selection: Selection, stages: list[Stage], n_free: int) -> int:
    """Of the rules added to these stages, how many stay: from any on, one for each nat of evidence.

    Prices that suit weak effects would let a card run on through noise. Chance gives k nats about
    once in e to the k times.
    """
    n_kept, test = len(stages), None
    for at, stage in enumerate(stages):
        granted = at + (n_free if stage.rules else 0)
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


def _with_rules_that_stand_alone(selection: Selection, n_kept: int, max_rules: int) -> Stage:
    """A card that is perhaps larger, for a wide table.

    The best of so many columns fit the rows too well to show what a further one adds. But if that
    is evidence by itself, it evens out their noise. Each such column counts for a card, and each
    other rule against it.
    """
    real, root = selection.lesson.real, selection.root
    chance = chdtri(1, 1 / real.X.shape[1]) / 2  # which one column of the table gains

    @functools.cache
    def stands_alone(rule: Rule) -> bool:
        return as_one_score(_gain(root, selection.alone(rule)), real.n_scores) > chance

    def worth(stage: Stage) -> int:
        return 2 * len({x.feature for x in stage.rules if stands_alone(x)}) - len(stage.rules)

    stages = (after for _, after in itertools.islice(selection.pairs(max_rules), n_kept - 1, None))
    best = next(stages)
    for stage in stages:
        best = max(best, stage, key=worth)
        if len(stage.rules) - len(best.rules) >= _WITNESSES:
            break
    return best
