"""A design in the engine's terms. Equal tuples mean equal work, so they are the keys of caches."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._criteria import Criterion
from .._criteria.named import NAMED
from .._kernels.predict import EXPLORE
from .._kernels.records import Record

CRITERIA = tuple(NAMED)
(
    INFO_GAIN, GINI, MUTUAL_INFORMATION, G_STATISTIC, MANTARAS, HYPERGEOMETRIC, CHANDRA_VARGHESE,
    DCSM, CHI_SQUARED, POSTERIOR_IMPROVEMENT, NORMALIZED_GAIN, ORTHOGONALITY, TWOING, CAIR,
    GAIN_RATIO, FORMULA,
) = range(16)  # fmt: skip

BY_VALUE, BY_GROUPS, ONE_VS_REST = range(3)
SCORE_KNOWN, SCORE_FILLED, SCORE_CLASS_FILLED, SCORE_SCALED = range(4)
SEND_SHARES, SEND_NOWHERE, SEND_FILLED, SEND_CLASS_FILLED = range(4)
SEND_COPIES, SEND_LARGEST, SEND_CLASS_LARGEST, SEND_LEARNED = range(4, 8)
NO_PRUNING, ERROR_BASED, MINIMUM_ERROR, PESSIMISTIC, COST_COMPLEXITY, REDUCED_ERROR = range(6)
LEAF_PENALTY = 6
ERROR_LOSS, LOG_LOSS, SQUARED_LOSS, DEVIANCE = range(4)
AUTO_OFFSPRING = AUTO_PENALTY = -1
AT_MIDPOINT, AS_J48, ROUNDED = range(3)

UNLIMITED = 2**31 - 1

# Under thresholds="j48": values closer than the gap are never parted, and one that exceeds a
# threshold by no more than the slack still takes the first branch.
J48_GAP = 1e-5
J48_SLACK = float(np.nextafter(1e-6, 0))


class Stops(NamedTuple):
    """Rules that make a node a leaf, in growing or afterwards. Each default stops nothing."""

    min_fraction: float = 0.0
    max_accuracy: float = 2.0
    max_depth: int = UNLIMITED
    # These two only spare the growth of what a budget or a penalty is sure to cut.
    max_path_leaves: int = UNLIMITED
    min_errors: float = 0.0


class Growth(NamedTuple):
    """The choices that decide which splits are made."""

    criterion: Criterion
    binary_splits: int = BY_VALUE
    min_branch: float = 2
    missing_split: int = SCORE_SCALED
    missing_distribute: int = SEND_SHARES
    min_leaf: float = 0.0  # real rows; below 1, a share of them
    thresholds: int = AT_MIDPOINT
    max_terms: int = 1
    column_budget: float = np.inf
    holdout_fraction: float = 0.0
    holdout_seed: int = 0
    evolves: bool = False
    n_offspring: int = AUTO_OFFSPRING
    evolution_seed: int = 0
    grown_for: int = ERROR_LOSS  # what evolution lowers; a loss of amounts is the criterion too
    charges_groups: bool = False  # a grouping of amounts pays for its number of categories
    leaf_terms: int = 0
    ridge: float = 0.0  # the weight of a prior of 0 on a formula's coefficients
    min_events: int = 0  # real rows with an amount above 0, in a leaf of greedy growth
    limits: Stops = Stops()  # for growth that is best first, whose trees cannot be cut back to them

    def least_rows(self, n_real: int) -> int:
        """In a leaf."""
        return math.ceil(self.min_leaf * n_real - 1e-9 if self.min_leaf < 1 else self.min_leaf)


class Pruning(NamedTuple):
    pruner: int = NO_PRUNING
    confidence: float = 0.0
    quantile: float = 0.0  # the normal deviate that belongs to the confidence
    raising: bool = False
    m_estimate: float = 0.0
    n_std_errors: float = 0.0
    leaf_penalty: float = 0.0
    loss: int = ERROR_LOSS
    max_leaves: int = UNLIMITED


class Answering(NamedTuple):
    """The choices that leave the shape of the tree alone."""

    smoothing: float = 0.0
    missing_predict: int = EXPLORE


class Finish(NamedTuple):
    """The choices that can be applied to a tree that is already grown."""

    stops: Stops = Stops()
    pruning: Pruning = Pruning()
    answering: Answering = Answering()


class Plan(NamedTuple):
    growth: Growth
    finish: Finish


class FinishRecord(Record, parts=(Stops, Pruning, Answering)):
    repeats_tree: bool
    root: int  # of the grown tree, if the arena holds several

    def __getattr__(self, name_in_a_part: str) -> Any: ...


class Rules(Record, parts=(Growth,)):
    is_c45: bool  # information gain or gain ratio, with C4.5's corrections
    is_constrained: bool  # some feature has a monotone direction
    n_real: int  # rows, which come before any synthetic ones
    min_rows: int  # the real rows that a leaf needs, as heads
    loss_unit: float  # the least cost of an error, to which the tolerances of pruning are scaled
    loss_margin: float  # amounts have this instead: losses within such a factor are equal
    power: float  # of their deviance
    loss_scale: float  # this and the next are as in Scale
    half_event: float
    max_row_copies: int
    sorts_once: bool  # nodes filter the root's order rather than keeping their own
    met_unknown_code: bool
    cancelled: bool  # set from another thread, to make a kernel return early

    def __getattr__(self, name_in_a_part: str) -> Any: ...


def as_records(finishes: Sequence[Finish]) -> np.ndarray:
    """Sort the finishes first, so that neighbours can share a pruned tree."""
    rows, previous = [], None
    for stops, pruning, answering in finishes:
        # The holdout pruners send rows down the tree, so they depend on the answering too.
        holds_out = pruning.pruner in (COST_COMPLEXITY, REDUCED_ERROR)
        repeats = previous == (stops, pruning) and not holds_out
        rows.append((*stops, *pruning, *answering, repeats, 0))
        previous = stops, pruning
    return np.array(rows, FinishRecord.dtype)


@functools.lru_cache(maxsize=2**10)
def loosest(*several: Stops) -> Stops:
    """Stops under which growth gives a tree that each of several can be cut from."""
    ranges = zip(zip(*several, strict=True), Stops(), strict=True)
    return Stops(*(max(values) if off > 0 else min(values) for values, off in ranges))
