"""A design in the engine's terms: how a tree is grown, and how it is finished."""

import functools
from typing import NamedTuple

import numpy as np

from .._criteria import Criterion
from .._criteria.named import NAMED
from .records import record_type

# Each tuple is in gene order, and the codes below it follow that order.
CRITERIA = tuple(NAMED)
(
    INFO_GAIN, GINI, MUTUAL_INFORMATION, G_STATISTIC, MANTARAS, HYPERGEOMETRIC, CHANDRA_VARGHESE,
    DCSM, CHI_SQUARED, POSTERIOR_IMPROVEMENT, NORMALIZED_GAIN, ORTHOGONALITY, TWOING, CAIR,
    GAIN_RATIO, FORMULA,
) = range(16)  # fmt: skip

BINARY_SPLITS = (False, True, "one_vs_rest")
BY_VALUE, BY_GROUPS, ONE_VS_REST = range(3)

MISSING_SPLIT = ("ignore", "impute", "impute_by_class", "weight")
SCORE_KNOWN, SCORE_FILLED, SCORE_CLASS_FILLED, SCORE_SCALED = range(4)

MISSING_DISTRIBUTE = (
    "fractional", "drop", "impute", "impute_by_class", "all_branches", "largest_branch",
    "largest_for_class",
)  # fmt: skip
SEND_SHARES, SEND_NOWHERE, SEND_FILLED, SEND_CLASS_FILLED = range(4)
SEND_COPIES, SEND_LARGEST, SEND_CLASS_LARGEST = range(4, 7)

MISSING_PREDICT = ("all_branches", "halt", "largest_branch")
EXPLORE, HALT, FOLLOW_HEAVIEST = range(3)

PRUNING = (None, "error_based", "minimum_error", "pessimistic", "cost_complexity", "reduced_error")
NO_PRUNING, ERROR_BASED, MINIMUM_ERROR, PESSIMISTIC, COST_COMPLEXITY, REDUCED_ERROR = range(6)

# Under thresholds="j48": values closer than the gap are never parted, and one that exceeds a
# threshold by no more than the slack still takes the first branch.
J48_GAP = 1e-5
J48_SLACK = float(np.nextafter(1e-6, 0))


class Growth(NamedTuple):
    """The choices that decide which splits are made."""

    criterion: Criterion
    binary_splits: int
    min_branch: int
    missing_split: int
    missing_distribute: int
    j48: bool
    holdout_fraction: float  # 0 for no holdout
    seed: int


class Finish(NamedTuple):
    """The choices that can be applied to a tree that is already grown."""

    min_fraction: float = 0.0
    max_accuracy: float = 2.0
    max_depth: int = 2**31 - 1
    pruning: int = NO_PRUNING
    strength: float = 0.0  # the pruner's parameter: CF, m or s
    quantile: float = 0.0  # the normal deviate that belongs to CF
    raising: bool = False
    missing_predict: int = EXPLORE


class Design(NamedTuple):
    growth: Growth
    finish: Finish


FINISH = record_type(
    min_fraction="f8", max_accuracy="f8", max_depth="i8", pruning="i8", strength="f8",
    quantile="f8", raising="?", missing_predict="i8",
)  # fmt: skip

RULES = record_type(
    criterion="i8",
    is_c45="?",  # information gain or gain ratio, with C4.5's corrections
    binary_splits="i8",
    j48="?",
    min_branch="f8",
    missing_split="i8",
    missing_distribute="i8",
    max_row_copies="i8",
    sorts_once="?",  # nodes filter the root's order rather than keeping their own
    cancelled="?",  # set from another thread, to make a kernel return early
)


# True, or None if a design uses only what C4.5 has. A helper that tests it against None is then
# compiled without that branch, so a default fit does not wait for every component to compile.
Extras = bool | None


def growth_extras(growth: Growth) -> Extras:
    is_c45 = (
        str(growth.criterion) in ("gain_ratio", "info_gain")
        and growth.binary_splits == BY_VALUE
        and (growth.missing_split, growth.missing_distribute) == (SCORE_SCALED, SEND_SHARES)
    )
    return None if is_c45 else True


def finishes_as_c45(design: Design) -> bool:
    return design.finish.pruning <= ERROR_BASED and design.growth.missing_distribute == SEND_SHARES


class Traits(NamedTuple):
    """What decides whether a choice can matter on some training data."""

    has_numeric_gaps: bool
    has_nominal_gaps: bool
    has_nominal: bool
    has_multiway: bool  # a nominal feature with more than two values
    has_many_classes: bool  # more than two

    @property
    def has_gaps(self) -> bool:
        return self.has_numeric_gaps or self.has_nominal_gaps


@functools.lru_cache(maxsize=2**14)
def essential_growth(growth: Growth, traits: Traits) -> Growth:
    """One representative of all the growths that behave alike on data with these traits."""
    name = str(growth.criterion)
    binary = growth.binary_splits or int(name in NAMED and NAMED[name].binary_only)
    if not (traits.has_nominal if binary == ONE_VS_REST else traits.has_multiway):
        binary = BY_VALUE
    two_way = binary != BY_VALUE or not traits.has_multiway
    rankings = {"cair": "mantaras"}
    if two_way:
        rankings["normalized_gain"] = "mutual_information"
    if not (traits.has_numeric_gaps if binary == ONE_VS_REST else traits.has_gaps):
        rankings["g_statistic"] = "mutual_information"
        if not traits.has_many_classes:
            rankings.update(chi_squared="gini", twoing="gini")
        growth = growth._replace(missing_split=SCORE_SCALED, missing_distribute=SEND_SHARES)
    return growth._replace(
        criterion=Criterion(rankings[name]) if name in rankings else growth.criterion,
        binary_splits=binary,
        seed=growth.seed if growth.holdout_fraction else 0,
    )
