"""The one table of components. A row for each parameter of the trees."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from statistics import NormalDist
from typing import Any, NamedTuple

from .._checks import check_choice, check_flag, check_integer, check_number, check_seed
from .._criteria import Criterion
from .._data import costs
from .._data.skeleton import check_skeleton
from .._induction import plan
from .._kernels.predict import EXPLORE, FOLLOW_HEAVIEST, HALT
from .._model.losses import AMOUNT_LOSSES, HAZARD
from .._model.weighing import WEIGHT_KINDS
from . import checks

as_criterion = lru_cache(maxsize=2**12)(Criterion)


class Option(NamedTuple):
    """One value of a parameter that is a choice."""

    code: int
    phrase: str = ""
    uses: tuple[str, ...] = ()  # parameters that matter only under the options that use them
    overrides: tuple[str, ...] = ()  # parameters that do not matter under this option
    growth: tuple[tuple[str, Any], ...] = ()  # fields of the plan's `Growth` that it fixes


class Component(NamedTuple):
    name: str
    default: Any
    # The field of the engine's `Plan` that it sets, or a function from its value to several.
    # Without one it shapes the training data instead. A value of None sets nothing.
    sets: str | Callable[[Any], dict[str, Any]] | None
    check: Callable[[str, Any], Any] | None = None  # None for a choice, or if the data decides
    phrase: str | Callable[[Any], str] = ""  # for a value other than the default
    options: Mapping[Any, Option] | None = None
    grid: Sequence[Any] = ()  # what a search tries, if the published genome does not say


def _choice(name: str, default: Any, sets: str, options: Mapping[Any, Option]) -> Component:
    return Component(name, default, sets, options=options)


def _percent(template: str) -> Callable[[float], str]:
    return lambda share: template.format(f"{100 * share:g}%")


_count, _size = partial(check_integer, low=1), partial(check_number, low=0)
_LACKING = "training rows without a value"

_ROWS = (
    Component(
        "criterion",
        "gain_ratio",
        lambda text: {"criterion": as_criterion(text)},
        lambda _, value: Criterion(value),
    ),
    _choice(
        "binary_splits",
        False,
        "binary_splits",
        {
            False: Option(plan.BY_VALUE, "multiway splits"),
            True: Option(plan.BY_GROUPS, "binary splits"),
            "one_vs_rest": Option(plan.ONE_VS_REST, "one-against-the-rest splits"),
        },
    ),
    Component("max_terms", 1, "max_terms", checks.check_max_terms, "sums of up to {} features"),
    Component("leaf_terms", 0, "leaf_terms", checks.check_leaf_terms, "formulas of up to {} terms"),
    Component("ordered_categories", False, None, check_flag, "ordered categories cut in order"),
    Component("monotonic_cst", None, None, checks.check_directions),
    Component("positive_class", None, None, checks.check_label),
    Component("teacher", None, None, checks.check_teacher, checks.describe_teacher),
    Component("n_synthetic", "auto", None, checks.check_count_or_auto, "{:,} synthetic rows"),
    _choice(
        "growth",
        "greedy",
        "evolves",
        {"greedy": Option(False), "evolved": Option(True, "evolved growth", ("n_offspring",))},
    ),
    Component(
        "n_offspring",
        "auto",
        lambda count: {"n_offspring": plan.AUTO_OFFSPRING if count == "auto" else count},
        checks.check_count_or_auto,
        "{:,} offspring",
    ),
    Component("column_budget", None, "column_budget", _size, "a budget of {:g} for columns"),
    Component("column_costs", None, None, checks.check_column_costs),
    Component("skeleton", None, None, check_skeleton),
    # Stop rules.
    Component("min_samples_branch", 2, "min_branch", _count, "branches of {} or more rows"),
    Component(
        "min_samples_leaf", None, "min_leaf", checks.check_min_rows, checks.describe_min_rows
    ),
    Component("min_events_leaf", None, "min_events", _count, "at least {:,} events in a leaf"),
    Component(
        "min_fraction_split",
        None,
        "min_fraction",
        partial(check_number, low=0, high=1),
        _percent("no split of a node with at most {} of the rows"),
    ),
    Component(
        "max_node_accuracy",
        None,
        "max_accuracy",
        partial(check_number, low=0, high=1, ends="(]"),
        _percent("no split of a node that is {} pure"),
    ),
    Component("max_depth", None, "max_depth", _count, "depth at most {}"),
    Component("max_leaf_nodes", None, "max_leaves", _count, "at most {} leaves"),
    # Missing values.
    _choice(
        "missing_split",
        "weight",
        "missing_split",
        {
            "ignore": Option(plan.SCORE_KNOWN, "missing values ignored in choosing splits"),
            "impute": Option(plan.SCORE_FILLED, "missing values imputed in choosing splits"),
            "impute_by_class": Option(
                plan.SCORE_CLASS_FILLED, "missing values imputed by class in choosing splits"
            ),
            "weight": Option(plan.SCORE_SCALED),
        },
    ),
    _choice(
        "missing_distribute",
        "fractional",
        "missing_distribute",
        {
            "fractional": Option(plan.SEND_SHARES),
            "drop": Option(plan.SEND_NOWHERE, f"{_LACKING} dropped"),
            "impute": Option(plan.SEND_FILLED, f"{_LACKING} sent with the mean or mode"),
            "impute_by_class": Option(
                plan.SEND_CLASS_FILLED, f"{_LACKING} sent with their class's mean or mode"
            ),
            "all_branches": Option(plan.SEND_COPIES, f"{_LACKING} copied to every branch"),
            "largest_branch": Option(plan.SEND_LARGEST, f"{_LACKING} sent to the largest branch"),
            "largest_for_class": Option(
                plan.SEND_CLASS_LARGEST, f"{_LACKING} sent with most of their class"
            ),
            "learned": Option(
                plan.SEND_LEARNED,
                "a learned branch for missing values",
                overrides=("missing_split", "missing_predict"),
            ),
        },
    ),
    _choice(
        "missing_predict",
        "all_branches",
        "missing_predict",
        {
            "all_branches": Option(EXPLORE),
            "halt": Option(HALT, "prediction halts at a missing value"),
            "largest_branch": Option(
                FOLLOW_HEAVIEST, "prediction follows the largest branch at a missing value"
            ),
        },
    ),
    _choice(
        "thresholds",
        "midpoint",
        "thresholds",
        {
            "midpoint": Option(plan.AT_MIDPOINT),
            "j48": Option(plan.AS_J48, "J48's thresholds"),
            "rounded": Option(plan.ROUNDED, "rounded thresholds"),
        },
    ),
    # Pruning and answers.
    _choice(
        "loss",
        "error",
        "loss",
        {
            "error": Option(plan.ERROR_LOSS),
            "log_loss": Option(plan.LOG_LOSS, "log-loss"),
            **{
                name: Option(
                    plan.DEVIANCE if loss.power else plan.SQUARED_LOSS, loss.title, loss.uses
                )
                for name, loss in AMOUNT_LOSSES.items()
            },
            # A row weighs its exposure, and those at the highest risk have hardly any.
            HAZARD.name: Option(
                plan.DEVIANCE,
                HAZARD.title,
                overrides=("min_samples_branch",),
                growth=(("min_branch", 1e-3), ("charges_groups", True)),
            ),
        },
    ),
    Component("power", 1.5, None, partial(check_number, low=1, high=2, ends="()"), "power {:g}"),
    Component("cost_matrix", None, None, costs.check_costs),
    Component("smoothing", 0.0, "smoothing", _size, "smoothing {:g}"),
    _choice(
        "pruning",
        "error_based",
        "pruner",
        {
            None: Option(plan.NO_PRUNING, "no pruning"),
            "error_based": Option(
                plan.ERROR_BASED, "error-based pruning", ("confidence_factor", "subtree_raising")
            ),
            "minimum_error": Option(plan.MINIMUM_ERROR, "minimum-error pruning", ("m_estimate",)),
            "pessimistic": Option(plan.PESSIMISTIC, "pessimistic pruning", ("n_std_errors",)),
            "cost_complexity": Option(
                plan.COST_COMPLEXITY,
                "cost-complexity pruning",
                ("n_std_errors", "holdout_fraction"),
            ),
            "reduced_error": Option(
                plan.REDUCED_ERROR, "reduced-error pruning", ("holdout_fraction",)
            ),
            "leaf_penalty": Option(plan.LEAF_PENALTY, "leaf-penalty pruning", ("leaf_penalty",)),
        },
    ),
    Component(
        "confidence_factor",
        0.25,
        lambda level: {"confidence": level, "quantile": -NormalDist().inv_cdf(level)},
        partial(check_number, low=0, high=0.5, ends="(]"),
        "confidence {:g}",
    ),
    Component("subtree_raising", True, "raising", check_flag, "no subtree raising"),
    Component("m_estimate", 2, "m_estimate", _size, "m = {:g}"),
    Component("n_std_errors", 1.0, "n_std_errors", _size, "{:g} standard errors"),
    Component(
        "holdout_fraction",
        0.3,
        "holdout_fraction",
        partial(check_number, low=0, high=1, ends="()"),
        "{:.0%} held out",
    ),
    Component(
        "leaf_penalty",
        1.0,
        lambda size: {"leaf_penalty": plan.AUTO_PENALTY if size == "auto" else size},
        lambda name, size: (isinstance(size, str) and size == "auto") or _size(name, size),
        lambda size: "chosen on inner folds" if size == "auto" else f"{size:g} a leaf",
        grid=(0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0),
    ),
    # The data.
    Component("categorical_features", "from_dtype", None),
    Component("class_weight", None, None),
    Component("weight_kind", "auto", None, partial(check_choice, options=WEIGHT_KINDS)),
    Component("random_state", None, None, lambda _, value: check_seed(value)),
)

COMPONENTS = {row.name: row for row in _ROWS}
DEFAULTS = {row.name: row.default for row in _ROWS}


def options_of(name: str) -> Mapping[Any, Option]:
    return COMPONENTS[name].options or {}
