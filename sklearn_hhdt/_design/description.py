"""A design in plain words."""

from typing import Any

from .._criteria import Criterion
from .._criteria.named import NAMED
from .components import COMPONENTS, DEFAULTS, options_of
from .parameters import Params, idle_parameters, is_default


def describe(params: Params) -> str:
    """Name the criterion, the kind of split, the pruner and all that differs from the defaults."""
    p = {**DEFAULTS, **params}
    text = str(Criterion(p["criterion"]))
    named = NAMED.get(text)
    title = named.title if named else f"the criterion {text}"
    binary = p["binary_splits"] or (named is not None and named.binary_only)
    pruner = options_of("pruning")[p["pruning"]]
    apart = {"criterion", "binary_splits", "pruning", *pruner.uses, *idle_parameters(p)}
    details = _phrases(p, pruner.uses)
    if p["pruning"] is None and p["loss"] == "error":
        details = ["splits that change no class are collapsed"]
    return ", ".join(
        [
            title[0].upper() + title[1:],
            options_of("binary_splits")[binary].phrase,
            *_phrases(p, [name for name in COMPONENTS if name not in apart]),
            pruner.phrase + (f" ({', '.join(details)})" if details else ""),
        ]
    )


def _phrases(params: Params, names: Any) -> list[str]:
    changed = [name for name in names if not is_default(name, params[name])]
    return list(filter(None, (_phrase(name, params[name]) for name in changed)))


def _phrase(name: str, value: Any) -> str:
    row = COMPONENTS[name]
    if row.options is not None:
        return row.options[value].phrase
    return row.phrase.format(value) if isinstance(row.phrase, str) else row.phrase(value)
