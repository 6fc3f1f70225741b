"""From the trees' parameters to the engine's plan, and to a key for their training data."""

import functools
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._checks import check_choice, draw_seed
from .._induction import plan
from .._induction.plan import Answering, Finish, Growth, Plan, Pruning, Stops
from .._model.losses import LOSSES
from .components import COMPONENTS, DEFAULTS, as_criterion, options_of
from .growers import implied_by

Params = Mapping[str, Any]

DATA_PARAMETERS = tuple(name for name, row in COMPONENTS.items() if row.sets is None)
PREPARING_PARAMETERS = (*DATA_PARAMETERS, "loss")
# The choices whose options decide whether other parameters matter.
_SWITCHES = tuple(
    name for name in COMPONENTS if any(o.uses or o.overrides for o in options_of(name).values())
)
_read_switches = operator.itemgetter(*_SWITCHES)


def is_default(name: str, value: Any, defaults: Params = DEFAULTS) -> bool:
    default = defaults[name]
    return value is default or (np.isscalar(value) and value == default)


def check_parameters(params: Params) -> None:
    for name, value in params.items():
        row = COMPONENTS.get(name)
        if row is None or value is row.default:
            continue
        if row.options is not None:
            check_choice(name, value, row.options)
        elif row.check is not None:
            row.check(name, value)


def idle_parameters(params: Params) -> frozenset[str]:
    """Those that cannot matter under the options chosen."""
    return _idle(_read_switches(params), params["teacher"] is not None)


@functools.cache
def _idle(choices: tuple[Any, ...], has_teacher: bool) -> frozenset[str]:
    idle = set() if has_teacher else {"n_synthetic"}
    for name, value in zip(_SWITCHES, choices, strict=True):
        options = options_of(name)
        idle |= {used for each in options.values() for used in each.uses} - {*options[value].uses}
        idle |= {*options[value].overrides}
    return frozenset(idle)


def _fields(name: str, value: Any) -> dict[str, Any]:
    row = COMPONENTS[name]
    if row.options is not None:
        value = row.options[value].code
    if value is None or row.sets is None:
        return {}
    return {row.sets: value} if isinstance(row.sets, str) else row.sets(value)


def fields_set_by(name: str) -> set[str]:
    """The fields of the plan that a parameter sets."""
    sets = COMPONENTS[name].sets
    return {sets} if isinstance(sets, str) else set(_fields(name, DEFAULTS[name]))


# By part of the plan: the parameters that set it. One that fits no part is an error in the table.
_PARTS: dict[Any, list[str]] = {Growth: [], Stops: [], Pruning: [], Answering: []}
for _name in (name for name in COMPONENTS if name not in DATA_PARAMETERS):
    (_owner,) = (part for part in _PARTS if fields_set_by(_name) <= set(part._fields))
    _PARTS[_owner].append(_name)
_READERS = [operator.itemgetter(*names) for names in _PARTS.values()]


@functools.lru_cache(maxsize=2**14)
def _part(part: Any, values: tuple[Any, ...], idle: frozenset[str]) -> Any:
    fields: dict[str, Any] = {}
    for name, value in zip(_PARTS[part], values, strict=True):
        fields |= {} if name in idle else _fields(name, value)
    return part(**fields)


def to_plan(params: Params, changes: Params | None = None) -> Plan:
    """The plan of checked parameters. Those that cannot matter leave no trace in it."""
    p = {**DEFAULTS, **params, **(changes or {})}
    p |= implied_by(p)
    idle, (growing, stopping, pruning, answering) = idle_parameters(p), _READERS
    growth, stops = _part(Growth, growing(p), idle), _part(Stops, stopping(p), idle)
    cuts = _part(Pruning, pruning(p), idle)
    if growth.holdout_fraction:
        growth = growth._replace(holdout_seed=draw_seed(p["random_state"]))
    if growth.evolves:
        seed = draw_seed(p["random_state"])
        growth = growth._replace(evolution_seed=seed, grown_for=cuts.loss, limits=stops)
    if cuts.loss >= plan.SQUARED_LOSS:
        growth = growth._replace(grown_for=cuts.loss, criterion=as_criterion("gini"))
    if fixed := options_of("loss")[p["loss"]].growth:
        growth = growth._replace(**dict(fixed))
    if growth.leaf_terms:
        limits = stops._replace(max_path_leaves=cuts.max_leaves)
        growth = growth._replace(limits=limits, ridge=p["smoothing"])
    # Other pruners judge a node by all that grows below it, whether or not that is kept.
    is_budgeted = cuts.pruner == plan.NO_PRUNING and cuts.max_leaves < plan.UNLIMITED
    if is_budgeted or cuts.pruner == plan.LEAF_PENALTY:
        counts_errors = cuts.loss == plan.ERROR_LOSS and p["cost_matrix"] is None
        min_errors = cuts.leaf_penalty if counts_errors else 0.0
        stops = stops._replace(max_path_leaves=cuts.max_leaves, min_errors=min_errors)
    return Plan(growth, Finish(stops, cuts, _part(Answering, answering(p), idle)))


def data_parameters(params: Params) -> dict[str, Any]:
    """Those that shape the training data, with the default for each that cannot matter."""
    p = {**DEFAULTS, **params}
    unused: tuple[str, ...] = () if p["teacher"] is not None else ("n_synthetic", "random_state")
    # The loss chooses our ensemble, and the scale of amounts.
    unused += () if isinstance(p["teacher"], str) or p["loss"] in LOSSES else ("loss",)
    return {name: DEFAULTS[name] if name in unused else p[name] for name in PREPARING_PARAMETERS}


def as_key(value: Any) -> Any:
    """Equal for equal values; an estimator is known by its identity, so keep it alive."""
    if value is None or isinstance(value, str | int | float | np.generic):
        return type(value), value  # True as a mask is not 1 as an index
    if isinstance(value, Mapping):
        return "dict", *((key, as_key(item)) for key, item in value.items())
    return tuple(map(as_key, value)) if isinstance(value, list | tuple | np.ndarray) else id(value)
