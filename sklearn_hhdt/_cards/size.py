"""How many of the chosen rules a card keeps."""

import functools
import itertools
import math

from scipy.special import chdtri

from .._model.cards import Rule
from .evidence import JointTest, as_one_score
from .lesson import with_capped_weights
from .objective import Objective
from .selection import Selection, Stage, further_charge

_PATIENCE = 2  # rules in a row that do not pay for themselves
_CHANCE_FACTOR, _LEAST_PENALTY = 1.25, 0.5
_SLIGHT_SHARE, _SLIGHT_PENALTY = 0.004, 4.0  # a rule that adds so little to the rest pays more
# So many next rules may be evidence, and so many need none once there is a first.
_WITNESSES, _FREE_RULES = 3, 2
_ROWS_FOR_A_COLUMN = 10  # with fewer, a table is wide
_CHANCE_COLUMNS = 0.5  # of a table of noise that stand alone, on average


def best_stage(selection: Selection, max_rules: int, penalty: float | None) -> Stage:
    """The card that is left with most, when each rule has paid the penalty."""
    selection.limits.refuse_if_too_many(selection.first.rules, max_rules)
    judges = [Judge(selection)]
    # A few heavy rows hide how much the many others bear a rule out.
    if penalty is None and (capped := with_capped_weights(selection.lesson)):
        judges.append(Judge(selection, capped))
    stages = (judge.best_stage(max_rules, penalty) for judge in judges)
    return max(stages, key=lambda stage: len(stage.rules))


class Judge:
    """What the real rows say of a selection's cards; by default, under their own weights."""

    def __init__(self, selection: Selection, rows: Objective | None = None) -> None:
        self._selection, self._rows = selection, rows or selection.lesson.sample
        self._n_columns, self._n_scores = self._rows.X.shape[1], self._rows.n_scores

    def best_stage(self, max_rules: int, penalty: float | None) -> Stage:
        stages, best, most, worth = [self._selection.first], 0, 0.0, 0.0
        for at, (before, after) in enumerate(self._selection.pairs(max_rules), 1):
            stages.append(after)
            worth += self.profit(before, after, penalty)
            best, most = (at, worth) if worth > most else (best, most)
            if at - best >= _PATIENCE:
                break
        if penalty is not None:
            return stages[best]
        if self._selection.lesson.real.cases.sum() >= _ROWS_FOR_A_COLUMN * self._n_columns:
            return stages[self._n_supported(stages[:best], _FREE_RULES)]
        # On a wide table, a rule without evidence is only that of the luckiest column.
        n_kept = self._n_supported(stages[:best], n_free=0)
        return self._with_rules_that_stand_alone(n_kept, max_rules) if n_kept else stages[0]

    def profit(self, before: Stage, after: Stage, penalty: float | None) -> float:
        """What the real rows gain by one more rule, less its price."""
        gain = self._gain(before, after)
        if penalty is not None:
            return gain - penalty
        if not before.rules:  # `_n_supported` decides whether there is anything to find
            return gain - _LEAST_PENALTY
        share = self._selection.lesson.teachers_share
        # The more rules have proved real, the less likely the next is to be chance.
        chance = math.log(_CHANCE_FACTOR * self._n_columns / len(after.rules))
        # The teacher places a cut more than the rows' noise does.
        price = max(chance, _LEAST_PENALTY) + (1 - share) * further_charge(before, after)
        loss, noise = self._loss_and_noise(before)
        so_far = (self._loss_and_noise(self._selection.root)[0] - loss) / noise
        price += min(_SLIGHT_SHARE * so_far, _SLIGHT_PENALTY)
        return gain - price * (1 - share / 4) - 0.6 * max(self._n_scores - 2, 0)

    def _loss_and_noise(self, stage: Stage) -> tuple[float, float]:
        if self._rows is self._selection.lesson.sample:
            return stage.real_loss, stage.noise
        local = self._rows.at(stage.fit.scores[: len(self._rows.y)])
        return local.loss, self._rows.noise(local, len(stage.table))

    def _gain(self, before: Stage, after: Stage) -> float:
        """In nats."""
        losses, noises = zip(*map(self._loss_and_noise, (before, after)), strict=True)
        return (losses[0] - losses[1]) / math.sqrt(math.prod(noises))

    @functools.cached_property
    def _joint_test(self) -> JointTest:
        return JointTest(self._rows, self._selection.design.schema.n_values())

    def _n_supported(self, stages: list[Stage], n_free: int) -> int:
        """Of the rules added to these stages, how many stay: from any on, one for each nat.

        Prices that suit weak effects would let a card run on through noise. Chance gives k nats of
        evidence about once in e to the k times.
        """
        n_kept = len(stages)
        for at, stage in enumerate(stages):
            granted = at + (n_free if stage.rules else 0)
            if n_kept > granted and n_kept > granted + (evidence := self._next_evidence(at)):
                noise = self._loss_and_noise(stage)[1]
                joint = self._joint_test.evidence(stage.table, stage.fit.scores, noise)
                n_kept = min(n_kept, granted + int(max(evidence, joint)))
        return n_kept

    def _next_evidence(self, n_added: int) -> float:
        """What the next few rules gain beyond the best of all the choices that they had."""
        pairs = self._selection.pairs(len(self._selection.first.rules) + n_added + _WITNESSES)
        chance = math.log(self._n_columns)
        beyond = [
            as_one_score(self._gain(*pair), self._n_scores) - further_charge(*pair) - chance
            for pair in itertools.islice(pairs, n_added, None)
        ]
        return max(itertools.accumulate(beyond))

    def _with_rules_that_stand_alone(self, n_kept: int, max_rules: int) -> Stage:
        """A card that is perhaps larger, for a wide table.

        The best of so many columns fit the rows too well to show what a further one adds. But if
        that is evidence by itself, it evens out their noise. Each such column counts for a card,
        and each other rule against it.
        """
        selection = self._selection
        chance = chdtri(1, _CHANCE_COLUMNS / self._n_columns) / 2

        @functools.cache
        def gain_alone(rule: Rule) -> float:
            return as_one_score(self._gain(selection.root, selection.alone(rule)), self._n_scores)

        def worth(stage: Stage) -> int:
            charged = zip(stage.rules, stage.charges, strict=True)
            columns = {x.feature for x, charge in charged if gain_alone(x) - charge > chance}
            return 2 * len(columns) - len(stage.rules)

        stages = itertools.islice(
            (after for _, after in selection.pairs(max_rules)), n_kept - 1, None
        )
        best = next(stages)
        for stage in stages:
            best = max(best, stage, key=worth)
            if len(stage.rules) - len(best.rules) >= _WITNESSES:
                break
        return best
