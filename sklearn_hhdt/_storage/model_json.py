"""The JSON form of a fitted estimator. docs/formats.md describes it."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._checks import check_choice, check_integer
from .._criteria import Criterion
from .._data.costs import is_named, named_costs
from .._data.schema import Schema
from .._data.skeleton import flattened, is_deep, unflattened
from .._design.checks import UNSTORED
from .._design.components import options_of
from .._design.parameters import check_parameters
from .._model.cards import Card
from .._model.losses import loss_named_in
from .._model.targets import Amounts, Classes, Target
from .._model.times import Times
from .._model.tree import AMOUNT_ARRAYS, ARRAYS, LATER_ARRAYS, Tree, state_of
from .json_card_checks import check_card, check_survival
from .json_checks import check_costs, check_facts, check_schema, check_shape, check_tree, require
from .json_values import read_value, write_value
from .state import FLAT_SKELETON, loss_of_format_3, with_row_counts

FORMAT, VERSION = "sklearn_hhdt.tree", 4

_VERSION_1_ARRAYS = (
    "feature", "threshold", "n_children", "class_weights", "n_listed", "listed_values",
    "listed_branch", "missing_branch", "value_below", "value_above",
)  # fmt: skip
_TABLES = ("class_weights", "class_rows", "probabilities", "costs", "real_weights")
_NOT_FINITE = {None: math.nan, "inf": math.inf, "-inf": -math.inf}
_CLASS_TYPES = re.compile(r"object|str|bytes|bool|u?int(8|16|32|64)|float(16|32|64)")


def write_model(estimator: Any) -> str:
    params, schema = estimator.get_params(deep=False), estimator._schema
    classes = getattr(estimator, "classes_", np.empty(0))
    if is_deep(params["skeleton"]):
        params[FLAT_SKELETON] = flattened(params.pop("skeleton"))
    if "criterion" in params:
        params["criterion"] = str(Criterion(params["criterion"]))
    if isinstance(params.get("random_state"), np.random.RandomState | np.random.Generator):
        params["random_state"] = None
    if not isinstance(params["teacher"], str | None):
        params["teacher"] = UNSTORED + type(params["teacher"]).__name__
    if is_named(params.get("cost_matrix"), classes.tolist()):
        params["cost_matrix"] = named_costs(params["cost_matrix"], classes.tolist())
    elif params.get("cost_matrix") is not None:
        params["cost_matrix"] = np.asarray(params["cost_matrix"]).tolist()
    features = [
        {"name": schema.names[place] if schema.names else None, "kind": kind}
        for place, kind in enumerate(schema.kinds)
    ]
    for key, by_place in (("categories", schema.categories), ("zone", schema.zones)):
        for place, value in by_place.items():
            features[place][key] = write_value(value)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": type(estimator).__name__,
        "params": {name: write_value(value) for name, value in params.items()},
        "classes": write_value(classes),
        "class_type": {"U": "str", "S": "bytes", "M": "object"}.get(
            classes.dtype.kind, classes.dtype.name
        ),
        "features": features,
        "labels": schema.labels,
        "missing": schema.missing,
        "whole": schema.whole,
        "given": estimator._given,
        "seed": estimator._seed,
        "facts": write_value(dict(estimator._facts)),
        "loss": getattr(estimator, "_loss", None),
        "survival": write_value(getattr(estimator, "_survival", None)),
    }
    if hasattr(estimator, "tree_"):
        document |= {"missing_predict": estimator._missing_predict, "cost": estimator._cost}
        document["tree"] = {
            name: _write_array(part) if isinstance(part, np.ndarray) else part
            for name, part in state_of(estimator.tree_).items()
        }
    else:
        document |= {"card": write_value(estimator._card), "costs": estimator._costs.tolist()}
    return json.dumps(document, allow_nan=False)


def _write_array(array: np.ndarray) -> list[Any]:
    if np.isfinite(array).all():
        return array.tolist()
    return [x if math.isfinite(x) else None if math.isnan(x) else repr(x) for x in array.tolist()]


def read_model(text: str | bytes, estimators: Mapping[str, type]) -> Any:
    try:
        document = json.loads(text)
        require(isinstance(document, dict) and document.get("format") == FORMAT, "wrong format")
        require(
            document["version"] in range(1, VERSION + 1),
            f"it has format version {document['version']!r}, but this release reads versions up "
            f"to {VERSION}; upgrade sklearn_hhdt",
        )
        return _read_estimator(document, estimators)
    except (
        LookupError,
        TypeError,
        ValueError,
        ArithmeticError,
        AttributeError,
        RecursionError,
    ) as error:
        reason = f"{error} is missing or unknown" if isinstance(error, KeyError) else str(error)
        raise ValueError(f"Cannot read this JSON as a model of sklearn_hhdt: {reason}.") from None


def _read_estimator(document: dict[str, Any], estimators: Mapping[str, type]) -> Any:
    params = {name: read_value(value) for name, value in document["params"].items()}
    if FLAT_SKELETON in params:
        params["skeleton"] = unflattened(params.pop(FLAT_SKELETON))
    estimator = estimators[document["estimator"]](**params)
    estimator._checked_params()
    estimator._given = tuple(name for name in document.get("given", ()) if name in params)
    if document.get("seed") is not None:
        estimator._seed = check_integer("seed", document["seed"], 0, 2**32)
    features = document["features"]
    names = [feature["name"] for feature in features]
    schema = Schema(
        names if any(name is not None for name in names) else None,
        [feature["kind"] for feature in features],
        {
            place: read_value(f["categories"])
            for place, f in enumerate(features)
            if "categories" in f
        },
        {place: f["zone"] for place, f in enumerate(features) if "zone" in f},
        *map(document.get, ("labels", "missing", "whole")),
    )
    check_schema(schema)
    if facts := read_value(document.get("facts")):
        estimator._facts = check_facts(facts, len(features))
    classes = _read_classes(document) if estimator._target.decides else np.empty(0)
    (_read_tree if hasattr(estimator, "get_depth") else _read_card)(
        estimator, document, schema, classes
    )
    return estimator


def _read_target(
    estimator: Any, document: dict[str, Any], classes: np.ndarray, n_groups: int
) -> Target:
    if isinstance(estimator._target, Times):
        return check_survival(read_value(document["survival"]), n_groups, "card" in document)
    if estimator._target.decides:
        return Classes(classes)
    check_parameters(document["loss"])
    return Amounts(loss_named_in(document["loss"]))


def _read_card(
    estimator: Any, document: dict[str, Any], schema: Schema, classes: np.ndarray
) -> None:
    card, costs = (
        Card.restored(read_value(document["card"])),
        _read_array("costs", document["costs"], float),
    )
    check_costs(costs, len(classes))
    n_ranges = check_card(card, schema, len(classes), estimator._facts)
    estimator._card, estimator._costs = card.stored(), costs
    estimator._adopt_columns(schema, _read_target(estimator, document, classes, n_ranges))


def _read_tree(
    estimator: Any, document: dict[str, Any], schema: Schema, classes: np.ndarray
) -> None:
    decides, stored = estimator._target.decides, document["tree"]
    types = ARRAYS if decides else ARRAYS | AMOUNT_ARRAYS
    array_names = _VERSION_1_ARRAYS if document["version"] == 1 else types
    arrays = {name: _read_array(name, stored[name], types[name]) for name in array_names}
    check_shape(arrays, len(classes))
    for name in LATER_ARRAYS:
        arrays[name] = _read_array(name, stored.get(name, []), float)
    tree = Tree(
        **arrays,
        slack=stored["slack"],
        weight_unit=stored.get("weight_unit", 1),
        is_log=not decides and stored["is_log"],
    )
    check_tree(tree, schema, len(classes))
    tree = with_row_counts(tree, getattr(estimator, "class_weight", None))
    strategies = options_of("missing_predict")
    strategy = check_choice("missing_predict", document["missing_predict"], strategies)
    cost = check_integer("cost", document["cost"], 0, 2**63)
    document["loss"] = document.get("loss") or loss_of_format_3(tree)
    target = _read_target(estimator, document, classes, tree.node_count)
    estimator._adopt(tree, schema, target, strategy, cost)


def _read_classes(document: dict[str, Any]) -> np.ndarray:
    labels = read_value(document["classes"])
    require(_CLASS_TYPES.fullmatch(document["class_type"]), "unknown class_type")
    require(isinstance(labels, list) and len(set(labels)) == len(labels), "a class is repeated")
    # Text classes are padded to the longest, which a small file could make enormous.
    require(len(labels) * max(len(str(label)) for label in labels) < 10**8, "classes are too long")
    with np.errstate(over="raise"):
        classes = np.array(labels, document["class_type"])
    require(classes.tolist() == labels, "the classes do not fit class_type")
    return classes


def _read_array(name: str, values: Any, dtype: Any) -> np.ndarray:
    require(isinstance(values, list), f"{name} must be a list")
    if name in _TABLES:
        rows = [_read_array(f"a row of {name}", row, dtype) for row in values]
        return np.array(rows) if rows else np.empty((0, 0))
    if dtype is float:
        values = [x if isinstance(x, int | float) else _NOT_FINITE[x] for x in values]
    else:
        require(all(type(x) is int for x in values), f"{name} must hold integers")
    return np.array(values, dtype)
