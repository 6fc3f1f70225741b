"""A design in plain words."""

from collections.abc import Sequence
from typing import Any

from .._criteria import Criterion
from .._criteria.named import NAMED
from .._data.costs import is_named, named_costs
from .._data.schema import Schema, place_of
from .._data.skeleton import describe_skeleton
from .._model.losses import HAZARD, LOSSES
from .components import COMPONENTS, DEFAULTS, options_of
from .growers import implied_by
from .parameters import Params, idle_parameters, is_default

_MAX_COSTS_NAMED = 12


def describe(params: Params, classes: Sequence[Any] = (), schema: Schema | None = None) -> str:
    """Name the criterion, the kind of split, the pruner and all that differs from the defaults.

    The classes and the schema are those of a fit, if there has been one.
    """
    p = {**DEFAULTS, **params}
    p |= implied_by(p)
    text = str(Criterion(p["criterion"]))
    named = NAMED.get(text)
    title = named.title if named else f"the criterion {text}"
    binary = p["binary_splits"] or (named is not None and named.binary_only)
    pruner = options_of("pruning")[p["pruning"]]
    apart = {"criterion", "binary_splits", "pruning", *pruner.uses, *idle_parameters(p)}
    if p["loss"] in LOSSES:
        title, apart = options_of("loss")[p["loss"]].phrase, apart | {"loss"}
    details = phrases_of(p, pruner.uses)
    if p["pruning"] is None and p["loss"] == "error":
        details = ["splits that change no class are collapsed"]
    has_nominal = schema is None or (schema.n_values() >= 0).any()
    design = [
        title[0].upper() + title[1:],
        *[options_of("binary_splits")[binary].phrase] * bool(has_nominal),
        *phrases_of(p, [name for name in COMPONENTS if name not in apart]),
        pruner.phrase + (f" ({', '.join(details)})" if details else ""),
    ]
    policy = describe_constraints(p, classes, schema), describe_costs(p["cost_matrix"], classes)
    return ". ".join(filter(None, (", ".join(design), *policy, describe_skeleton(p["skeleton"]))))


def describe_constraints(params: Params, classes: Sequence[Any], schema: Schema | None) -> str:
    given, label = params["monotonic_cst"], params["positive_class"]
    if given is None:
        return ""
    names, parts = schema and schema.names, []
    for column, direction in given.items() if hasattr(given, "items") else enumerate(given):
        place = column if schema is None else place_of("monotonic_cst", column, schema)
        name = place if isinstance(place, str) else names[place] if names else f"x{place}"
        if direction:
            parts.append(f"never {'falls' if direction > 0 else 'rises'} as {name} rises")
    if label is None:
        label = classes[1] if len(classes) == 2 else "the second class"
    subject = label if isinstance(label, str) else f"class {label}"
    subject = "prediction" if params["loss"] in LOSSES else f"probability of {subject}"
    subject = "hazard" if params["loss"] == HAZARD.name else subject
    return f"The {subject} {', and '.join(parts)}" * bool(parts)


def describe_costs(cost_matrix: Any, classes: Sequence[Any]) -> str:
    if cost_matrix is None:
        return ""
    if not len(classes) and not is_named(cost_matrix):
        classes = [f"the class at place {place}" for place in range(len(cost_matrix))]
    parts = [
        f"{cost:g} for {predicted} when it is {true}"
        for true, row in named_costs(cost_matrix, classes).items()
        for predicted, cost in row.items()
        if cost or true != predicted
    ]
    if len(parts) > _MAX_COSTS_NAMED:
        parts[_MAX_COSTS_NAMED:] = [f"and {len(parts) - _MAX_COSTS_NAMED} more"]
    return f"A prediction costs {', '.join(parts)}" * bool(parts)


def phrases_of(params: Params, names: Any) -> list[str]:
    changed = [name for name in names if not is_default(name, params[name])]
    return list(filter(None, (_phrase(name, params[name]) for name in changed)))


def _phrase(name: str, value: Any) -> str:
    row = COMPONENTS[name]
    if row.options is not None:
        return row.options[value].phrase
    return row.phrase.format(value) if isinstance(row.phrase, str) else row.phrase(value)
