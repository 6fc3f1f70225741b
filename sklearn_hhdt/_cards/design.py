"""A card's parameters: their checks, and what they mean for one encoded table."""

import itertools
import math
import warnings
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .._checks import check_choice, check_integer, check_number
from .._data.columns import NOMINAL, NUMERIC, ORDINAL
from .._data.encoding import Encoded, positive_place
from .._data.schema import Schema, place_of
from .._data.skeleton import read_threshold
from .._design.parameters import check_parameters
from .._model.cards import SLOPE, STEP, Rule

Params = Mapping[str, Any]
OWN_DEFAULTS: dict[str, Any] = {"max_rules": 10, "rule_penalty": "auto", "slopes": "auto"}
OWN_DEFAULTS |= {"interactions": 0}
OWN_DEFAULTS |= dict.fromkeys(("max_points", "scale", "special_values", "skeleton"))
_SCALE_KEYS = ("score", "odds", "doubling")
_MAX_RULES, _USUAL_FLOOR = 1_000, 5


class Design(NamedTuple):
    schema: Schema
    slopes: bool
    interactions: int
    floor: int  # real rows in a band
    budget: float
    costs: np.ndarray
    directions: np.ndarray  # of the score of the second class, or of the only one
    specials: dict[int, tuple[float, ...]]
    bands: dict[int, tuple[Any, ...]]  # given cuts, or groups of codes; none keeps a column out
    required: list[int]  # further columns that the card must have
    sign: int  # of points that speak for the positive class
    max_points: int | None
    scale: Mapping[str, float] | None

    def sign_of(self, rule: Rule) -> int:
        """That which a constraint allows its points; 0 for both."""
        direction = int(self.directions[rule.feature]) * (rule.kind in (STEP, SLOPE))
        return -direction if rule.is_negated else direction


def shared_parameters(params: Params) -> dict[str, Any]:
    """Those that mean what they do for a tree."""
    return {name: value for name, value in params.items() if name not in OWN_DEFAULTS}


def check_card_parameters(params: Params) -> None:
    """Any of them, as far as that needs no data."""
    check_parameters(shared_parameters(params))
    p = OWN_DEFAULTS | dict(params)
    check_integer("max_rules", p["max_rules"], 0, _MAX_RULES)
    check_integer("interactions", p["interactions"], 0, _MAX_RULES)
    check_choice("slopes", p["slopes"], ("auto", True, False))
    if not (isinstance(p["rule_penalty"], str) and p["rule_penalty"] == "auto"):
        check_number("rule_penalty, unless it is 'auto',", p["rule_penalty"], 0)
    if p["max_points"] is not None:
        check_integer("max_points", p["max_points"], 1, 1_000)
    if p["scale"] is not None:
        _check_scale(p["scale"])
    whole = [name for name in ("max_points", "scale") if p[name] is not None]
    if len(whole) == 2:
        raise ValueError("max_points and scale are two ways to get whole points. Set only one.")
    if whole and p["slopes"] != "auto" and p["slopes"]:
        raise ValueError(f"{whole[0]} asks for whole points, which slopes=True cannot give.")
    for name in ("special_values", "skeleton"):
        if not isinstance(p[name], Mapping | None):
            raise ValueError(f"{name} must be a dict by column; got {p[name]!r}.")


def _check_scale(scale: Any) -> None:
    if not (isinstance(scale, Mapping) and set(scale) == set(_SCALE_KEYS)):
        raise ValueError(
            f'scale must be like {{"score": 600, "odds": 50, "doubling": 20}}; got {scale!r}.'
        )
    check_number("scale['score']", scale["score"], -1e9, 1e9)
    for key in _SCALE_KEYS[1:]:
        check_number(f"scale[{key!r}]", scale[key], 0, 1e9, "(]")


def read_design(params: Params, encoded: Encoded, warn: bool = True) -> Design:
    p, schema, n_rows = OWN_DEFAULTS | dict(params), encoded.schema, encoded.given.cases.sum()
    whole = [name for name in ("max_points", "scale") if p[name] is not None]
    classes = encoded.classes.tolist()
    if whole and len(classes) != 2:
        raise ValueError(f"{whole[0]} needs two classes, but y has {len(classes)}.")
    floor = p["min_samples_leaf"] or min(_USUAL_FLOOR, max(1, n_rows // 20))
    given = {place_of("skeleton", x, schema): bands for x, bands in (p["skeleton"] or {}).items()}
    specials = (p["special_values"] or {}).items()
    return Design(
        schema=schema,
        slopes=not whole if p["slopes"] == "auto" else bool(p["slopes"]),
        interactions=p["interactions"],
        floor=math.ceil(floor * n_rows - 1e-9 if floor < 1 else floor),
        budget=math.inf if p["column_budget"] is None else p["column_budget"],
        costs=encoded.features["cost"],
        directions=encoded.features["direction"],
        specials=dict(_read_specials(column, codes, schema) for column, codes in specials),
        bands={at: read_bands(at, x, schema, warn) for at, x in given.items() if x is not None},
        required=[at for at, bands in given.items() if bands is None],
        sign=1 if positive_place(p.get("positive_class"), classes) else -1,
        max_points=p["max_points"],
        scale=p["scale"],
    )


def _read_specials(column: Any, codes: Any, schema: Schema) -> tuple[int, tuple[float, ...]]:
    place = place_of("special_values", column, schema)
    codes = list(codes) if np.iterable(codes) and not isinstance(codes, str) else [codes]
    if schema.kinds[place] != NUMERIC:
        raise ValueError(f"special_values is for numbers, but {column!r} is {schema.kinds[place]}.")
    if not all(isinstance(code, Real) and math.isfinite(code) for code in codes):
        raise ValueError(f"special_values[{column!r}] must list finite numbers; got {codes!r}.")
    return place, tuple(sorted(set(map(float, codes))))


def read_bands(place: int, given: Any, schema: Schema, warn: bool) -> tuple[Any, ...]:
    title, kind = repr(schema.names[place] if schema.names else place), schema.kinds[place]
    if isinstance(given, str | Mapping) or not np.iterable(given):
        raise ValueError(f"skeleton must give {title} a list of cuts or of groups; got {given!r}.")
    items = list(given)
    are_groups = [isinstance(item, list | tuple | set) for item in items]
    if kind != NOMINAL and not any(are_groups):
        cuts = [read_threshold(item, place, title, schema) for item in items]
        if not np.isfinite(cuts).all() or len(set(cuts)) < len(cuts):
            raise ValueError(f"The cuts of {title} in skeleton must be finite, and not repeat.")
        return tuple(sorted(cuts))
    if not all(are_groups) or kind not in (NOMINAL, ORDINAL):
        needs = "groups of categories, such as [['a', 'b'], ['c']]" if kind == NOMINAL else "cuts"
        raise ValueError(f"{title} is {kind}, so skeleton must give it {needs}.")
    groups = _as_codes(items, title, schema.categories[place], warn)
    if kind == NOMINAL:
        return groups
    groups = tuple(sorted(filter(None, groups)))
    if any(first[-1] > second[0] for first, second in itertools.pairwise(groups)):
        raise ValueError(f"{title} is ordered, so its groups in skeleton must follow its order.")
    return tuple(x[-1] + 0.5 for x in groups if x[-1] + 1 < len(schema.categories[place]))


def _as_codes(groups: list[Any], title: str, known: list[Any], warn: bool) -> tuple[Any, ...]:
    named = [value for group in groups for value in group]
    if not all(isinstance(value, Hashable) for value in named) or len(set(named)) < len(named):
        raise ValueError(f"The groups of {title} in skeleton must name each category at most once.")
    code_of = {value: code for code, value in enumerate(known)}
    if warn and (strays := [value for value in named if value not in code_of]):
        warnings.warn(f"skeleton names {strays[0]!r}, which {title} never holds.", stacklevel=4)
    return tuple(tuple(sorted(code_of[x] for x in group if x in code_of)) for group in groups)
