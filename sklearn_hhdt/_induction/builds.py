"""The engine's builds, each of which compiles only what its users need.

Working space carries the build in its type, so a helper marked `only_in` can see it.
"""

from collections.abc import Callable
from typing import Any

from .._compat.bundle import Bundle, find_bundle
from .._compat.jit import Function, helper_if
from .._kernels.nodes import FREE
from . import plan
from .data.columns import TrainingData


class Build(Bundle):
    """Only its class matters."""


C45, CLASSES, AMOUNTS = _ALL = [
    type(name, (Build,), {})() for name in ("C45", "Classes", "Amounts")
]


def only_in(*builds: Build, otherwise: Any = None) -> Callable[[Function], Function]:
    """Like `helper`; but in any other build the function only returns ``otherwise``."""
    return helper_if(lambda types: find_bundle(types, _ALL) in builds, otherwise)


def choose_builds(data: TrainingData, only_for: plan.Plan | None = None) -> tuple[Build, Build]:
    """For growing and for finishing. A lone plan may need no more than C4.5 has."""
    if data.scale:
        return AMOUNTS, AMOUNTS
    is_constrained = data.skeleton != FREE or data.columns.features["direction"].any()
    if only_for is None or data.costs.size or is_constrained:
        return CLASSES, CLASSES
    growth, (_, pruning, answering) = only_for
    c45 = plan.Growth(growth.criterion, min_branch=growth.min_branch, thresholds=growth.thresholds)
    scored_as_c45 = {"binary_splits": plan.BY_VALUE, "missing_split": plan.SCORE_SCALED}
    grows = growth._replace(holdout_fraction=0.0, holdout_seed=0) == c45
    grows &= str(growth.criterion) in ("gain_ratio", "info_gain")
    finishes = (
        growth._replace(**scored_as_c45) == c45  # type: ignore[arg-type]
        and pruning.pruner in (plan.NO_PRUNING, plan.ERROR_BASED)
        and (pruning.loss, pruning.max_leaves) == (plan.ERROR_LOSS, plan.UNLIMITED)
        and not answering.smoothing
    )
    return C45 if grows else CLASSES, C45 if finishes else CLASSES
