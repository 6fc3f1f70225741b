"""What each grower supports. Refusals, descriptions, the editor and the searches follow from it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from .._data.skeleton import is_whole
from .checks import by_column
from .components import options_of


class Support(NamedTuple):
    """Of one parameter, of which a grower follows only some values."""

    follows: tuple[Any, ...]
    reason: str
    accepts: tuple[Any, ...] = ()  # other values, under which a search does not choose the grower
    is_implied: bool = False  # then they stand for the first that it follows
    needs_groups: bool = False  # it matters only for a column of three categories or more


class Grower(NamedTuple):
    title: str
    limits: Mapping[str, Support]


_OWN_SEARCH = "its splits have a search of their own"
GREEDY = Grower("growth='greedy'", {})
EVOLVED = Grower(
    "growth='evolved'",
    {
        "missing_distribute": Support(
            ("learned",), "each test takes its own gaps along", ("fractional",), is_implied=True
        ),
        "thresholds": Support(("midpoint", "rounded"), "it cuts between bins"),
        "binary_splits": Support((True, "one_vs_rest"), "", accepts=(False,)),
        "skeleton": Support((None,), "it moves every test, unless all are given", ("whole",)),
    },
)
FORMULAS = Grower(
    "leaf_terms",
    {
        "growth": Support(("greedy",), _OWN_SEARCH),
        "max_terms": Support((1,), _OWN_SEARCH),
        "binary_splits": Support((True,), _OWN_SEARCH, is_implied=True, needs_groups=True),
        "missing_distribute": Support(("learned",), "each row needs its one formula"),
        "monotonic_cst": Support((None,), "formulas need not meet at a cut"),
    },
)
# For these only the kind of value matters.
_KINDS: dict[str, Callable[[Any], Any]] = {
    "skeleton": lambda given: "whole" if is_whole(given) else "...",
    "monotonic_cst": lambda given: "..." if any(x for _, x in by_column("", given)) else None,
}


def _kind(name: str, value: Any) -> Any:
    return _KINDS[name](value) if name in _KINDS and value is not None else value


def grower_of(params: Mapping[str, Any]) -> Grower:
    if params.get("leaf_terms"):
        return FORMULAS
    return EVOLVED if params.get("growth") == "evolved" else GREEDY


def implied_by(params: Mapping[str, Any]) -> dict[str, Any]:
    """The values that the grower goes by, whatever was given."""
    limits = grower_of(params).limits
    return {name: limit.follows[0] for name, limit in limits.items() if limit.is_implied}


def refuse_unsupported(params: Mapping[str, Any], has_groups: bool) -> None:
    grower = grower_of(params)
    for name, limit in grower.limits.items():
        if name not in params or (limit.needs_groups and not has_groups):
            continue
        if (kind := _kind(name, params[name])) not in limit.follows + limit.accepts:
            raise ValueError(
                f"{grower.title} cannot work with {name}={'...' if name in _KINDS else repr(kind)}"
                f", as {limit.reason}. Use {name}={limit.follows[-1]!r}, or drop {grower.title}."
            )


def follows_all(grower: Grower, grid: Callable[[str], Sequence[Any]]) -> bool:
    """Given the values that are asked for, by parameter."""
    for name, limit in grower.limits.items():
        overridden = options_of(name)[limit.follows[0]].overrides if limit.is_implied else ()
        if any(map(grid, overridden)) or any(
            _kind(name, x) not in limit.follows for x in grid(name)
        ):
            return False
    return True


def below_given_tests(params: Mapping[str, Any]) -> dict[str, Any]:
    """The changes that let a design grow there."""
    is_limited = "skeleton" in grower_of(params).limits
    return implied_by(params) | {"growth": "greedy"} if is_limited else {}
