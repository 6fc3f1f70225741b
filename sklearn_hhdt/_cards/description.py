"""A card's design in plain words, and warnings where the rows do not bear it out."""

import warnings
from collections.abc import Sequence
from typing import Any

from .._data.schema import Schema
from .._design.components import DEFAULTS, options_of
from .._design.description import describe_constraints, describe_costs, phrases_of
from .._model.cards import Card
from .design import OWN_DEFAULTS, Design, Params, shared_parameters


def describe_card(params: Params, classes: Sequence[Any], schema: Schema | None) -> str:
    p, shared = OWN_DEFAULTS | dict(params), DEFAULTS | shared_parameters(params)
    is_whole = p["max_points"] is not None or p["scale"] is not None
    has_slopes = not is_whole if p["slopes"] == "auto" else p["slopes"]
    phrases = [
        f"A scorecard of at most {p['max_rules']} steps" + " and slopes" * bool(has_slopes),
        options_of("loss")[p["loss"]].phrase,
        *phrases_of(shared, ["power"] * (p["loss"] == "tweedie")),
        f"up to {p['interactions']} of them under a further step" * bool(p["interactions"]),
        f"whole points up to {p['max_points']}" * bool(p["max_points"]),
        "{score:g} points at odds of {odds:g}, which {doubling:g} more double".format(**p["scale"])
        if p["scale"]
        else "",
        "" if p["rule_penalty"] == "auto" else f"a penalty of {p['rule_penalty']:g} for each rule",
        *phrases_of(shared, ("teacher", "min_samples_leaf", "column_budget", "ordered_categories")),
    ]
    given = (p["skeleton"] or {}).items()
    sentences = [
        ", ".join(filter(None, phrases)).replace("in a leaf", "in a band"),
        describe_constraints(shared, classes, schema),
        describe_costs(shared["cost_matrix"], classes),
        _naming("It must have", [x for x, bands in given if bands is None]),
        _naming(
            "Bands were given for", [x for x, bands in given if bands is not None and len(bands)]
        ),
        _naming(
            "It may not have", [x for x, bands in given if bands is not None and not len(bands)]
        ),
        _naming("There are special values in", list(p["special_values"] or ())),
    ]
    return ". ".join(filter(None, sentences))


def _naming(start: str, columns: list[Any]) -> str:
    return f"{start} {', '.join(map(str, columns))}" if columns else ""


def warn_of_given(card: Card, design: Design, tallies: list[Any], params: Params) -> None:
    def name(feature: int) -> str:
        return repr(design.schema.names[feature] if design.schema.names else feature)

    floor = design.floor if params["min_samples_leaf"] else 1
    for part, tally in zip(card.parts, tallies, strict=True):
        fewest = min(tally["rows"][: part.n_bands])
        if part.feature in design.bands and fewest < floor:
            needs = f", but min_samples_leaf is {floor}" if floor > 1 else ""
            warnings.warn(
                f"A given band of {name(part.feature)} has {fewest:g} row(s){needs}.", stacklevel=3
            )
    for feature in set(design.required).difference(card.features):
        warnings.warn(
            f"skeleton asks for {name(feature)}, but its rows allow no rule on it.", stacklevel=3
        )
