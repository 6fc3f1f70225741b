"""A fitted classifier as JSON. docs/formats.md describes the format."""

import json
import math
import re
from typing import Any

import numpy as np

from .._checks import check_choice, check_integer
from .._classifiers import EvolvedSplitTreeClassifier, HeadDTClassifier
from .._classifiers.schema import Schema
from .._criteria import Criterion
from .._induction.design import MISSING_PREDICT
from .._induction.tree import ARRAYS, Tree
from .json_checks import check_schema, check_tree, require
from .json_values import read_value, write_value
from .view import find_classifier

FORMAT, VERSION = "sklearn_hhdt.tree", 1

_CLASSIFIERS = {cls.__name__: cls for cls in (EvolvedSplitTreeClassifier, HeadDTClassifier)}
_NOT_FINITE = {None: math.nan, "inf": math.inf, "-inf": -math.inf}
_CLASS_TYPES = re.compile(r"object|str|bytes|bool|u?int(8|16|32|64)|float(16|32|64)")


def to_json(model: Any) -> str:
    """Return a fitted classifier, or a search's winner, as JSON text.

    Parameters
    ----------
    model : fitted classifier or search

    Examples
    --------
    >>> from sklearn_hhdt import HeadDTClassifier, from_json, to_json
    >>> tree = HeadDTClassifier().fit([[1], [2], [3], [4]], ["a", "a", "b", "b"])
    >>> from_json(to_json(tree)).predict([[3.5]]).tolist()
    ['b']
    """
    classifier, transformers = find_classifier(model)
    if transformers:
        raise ValueError(
            "JSON cannot hold a pipeline's transformers. Pickle the pipeline, or pass only its "
            "last step and transform the rows yourself."
        )
    if type(classifier) not in _CLASSIFIERS.values():
        raise ValueError(f"JSON cannot hold the subclass {type(classifier).__name__}; pickle it.")
    params, schema, tree = classifier.get_params(), classifier._schema, classifier.tree_
    params["criterion"] = str(Criterion(params["criterion"]))
    if isinstance(params.get("random_state"), np.random.RandomState | np.random.Generator):
        params["random_state"] = None
    features = [
        {"name": schema.names[place] if schema.names else None, "kind": kind}
        for place, kind in enumerate(schema.kinds)
    ]
    for key, by_place in (("categories", schema.categories), ("zone", schema.zones)):
        for place, value in by_place.items():
            features[place][key] = write_value(value)
    classes = classifier.classes_
    document = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": type(classifier).__name__,
        "params": {name: write_value(value) for name, value in params.items()},
        "classes": write_value(classes),
        "class_type": {"U": "str", "S": "bytes", "M": "object"}.get(
            classes.dtype.kind, classes.dtype.name
        ),
        "features": features,
        "missing_predict": classifier._missing_predict,
        "cost": classifier._cost,
        "tree": {name: _write_array(getattr(tree, name)) for name in ARRAYS}
        | {"slack": tree.slack},
    }
    return json.dumps(document, allow_nan=False)


def _write_array(array: np.ndarray) -> list[Any]:
    if np.isfinite(array).all():
        return array.tolist()
    return [x if math.isfinite(x) else None if math.isnan(x) else repr(x) for x in array.tolist()]


def from_json(text: str | bytes) -> Any:
    """Return the fitted classifier that `to_json` wrote.

    The text is checked in full, and nothing in it is executed. Damaged text, or a newer format,
    gives a ``ValueError``.

    Parameters
    ----------
    text : str or bytes
        The JSON itself, not the name of a file.
    """
    try:
        document = json.loads(text)
        require(isinstance(document, dict) and document.get("format") == FORMAT, "wrong format")
        require(
            document["version"] == VERSION,
            f"it has format version {document['version']!r}, but this release reads versions up "
            f"to {VERSION}; upgrade sklearn_hhdt",
        )
        return _read_classifier(document)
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


def _read_classifier(document: dict[str, Any]) -> Any:
    params = {name: read_value(value) for name, value in document["params"].items()}
    classifier = _CLASSIFIERS[document["estimator"]](**params)
    classifier._tree_params()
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
    )
    check_schema(schema)
    classes, stored = _read_classes(document), document["tree"]
    arrays = {name: _read_array(name, stored[name], dtype) for name, dtype in ARRAYS.items()}
    tree = Tree(**arrays, slack=stored["slack"])
    check_tree(tree, schema.n_values(), len(classes))
    strategy = check_choice("missing_predict", document["missing_predict"], MISSING_PREDICT)
    classifier._adopt(
        tree, schema, classes, strategy, check_integer("cost", document["cost"], 0, 2**63)
    )
    return classifier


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
    if name == "class_weights":
        return np.array([_read_array("a row of class_weights", row, dtype) for row in values])
    if dtype is np.float64:
        values = [x if isinstance(x, int | float) else _NOT_FINITE[x] for x in values]
    else:
        require(all(type(x) is int for x in values), f"{name} must hold integers")
    return np.array(values, dtype)
