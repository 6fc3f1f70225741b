"""The one path from checked rows, and the parameters that shape data, to the engine's arrays."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._checks import check_number
from .._induction.data.anchors import table_of_amounts
from .._induction.data.columns import (
    NO_COSTS,
    RealWeights,
    TrainingData,
    describe_features,
    index_columns,
)
from .._induction.data.scale import Scale, measure_scale
from .._induction.data.survey import hash_rows
from .._induction.data.table import Table, find_traits, make_table
from .._limits import MAX_REPEATED_CELLS
from .._model.curves import RiskSets
from .._model.labels import Labels
from .._model.losses import HAZARD, LOSSES, loss_named_in
from .._model.targets import Amounts, Classes, Target
from .._model.tests import Test
from .._model.times import Times
from .._model.weighing import COUNTS, Weighing, is_scale_free, weigh
from .columns import NOMINAL, NUMERIC
from .costs import costs_of, named_costs
from .frames import Frame
from .inputs import Sample, checked_weights
from .schema import Schema, learn_schema, place_of
from .skeleton import add_named_categories, read_skeleton
from .suspicions import warn_if_measurements

_MAX_ORDERED_ROWS = 20_000


class Encoded(NamedTuple):
    """The rows that have weight, as numbers, but not yet sorted."""

    table: Table  # its classes are places in ``classes``, and its weights include class_weight
    rows: np.ndarray  # where they are in the sample
    schema: Schema
    classes: np.ndarray
    class_factors: np.ndarray
    features: np.ndarray  # FEATURE records
    costs: np.ndarray
    skeleton: Test | int
    target: Target
    scale: Scale | None  # of amounts
    weighing: Weighing
    given: RealWeights
    times: np.ndarray | None = None  # the events and times, of which the amounts are rates

    @property
    def class_places(self) -> np.ndarray:
        """Of the classes that have weight, which are the engine's."""
        return self.classes if self.scale else np.flatnonzero(np.bincount(self.table.y))

    @property
    def case_weights(self) -> np.ndarray:
        """The given weights, on the scale on which a case weighs about 1."""
        return self.given.weights * (self.given.cases.sum() / self.given.weights.sum())

    @property
    def y(self) -> np.ndarray:
        if self.times is not None:
            return self.times
        return self.table.amounts * self.scale.unit if self.scale else self.classes[self.table.y]

    def table_of(self, X: np.ndarray, answers: np.ndarray, weights: np.ndarray) -> Table:
        """Rows with a teacher's answers, which together weigh what the real ones do."""
        real, total = self.table, self.table.weights.sum()
        if self.scale:
            units = np.clip(answers[:, 0] / self.scale.unit, real.amounts.min(), real.amounts.max())
            return table_of_amounts(
                X, units, weights * (total / weights.sum()), self.scale.loss.power
            )
        soft = answers * self.class_factors[self.class_places]
        totals = soft.sum(axis=1)
        weights, soft = weights * totals, soft / totals[:, None]
        return make_table(X, soft.argmax(axis=1), weights * (total / weights.sum()), soft)


def target_named_in(params: Mapping[str, Any]) -> Target:
    """By the loss, among an estimator's checked parameters."""
    if params["loss"] == HAZARD.name:
        return Times()
    return Amounts(loss_named_in(params)) if params["loss"] in LOSSES else Classes()


def encode_sample(
    sample: Sample, params: Mapping[str, Any], warn: bool = True, is_exact: bool = False
) -> Encoded:
    """With ``is_exact``, whole weights give what repeated rows do, in whatever order they come."""
    (frame, read, given), target = sample, target_named_in(params)
    # To the scans, amounts are two classes.
    labels = read if target.decides else Labels(np.arange(2), np.zeros_like(read.codes))
    classes, matrix = labels.classes.tolist(), params["cost_matrix"]
    costs = NO_COSTS if matrix is None else costs_of(matrix, classes, warn)
    if warn:
        warn_if_measurements(labels)
    weighing = weigh(params["weight_kind"], given, target)
    given = np.ones(frame.n_rows) if given is None else given
    factors = _class_factors(params["class_weight"], labels, given)
    weights = checked_weights(given * factors[labels.codes], "sample_weight × class_weight")
    rows, kind = np.flatnonzero(weights), weighing.kind if is_exact else weighing.declared
    room = MAX_REPEATED_CELLS if weighing.declared == COUNTS else MAX_REPEATED_CELLS // 10
    if is_repeated := kind == COUNTS and given.sum() * frame.n_columns <= room:
        rows, given = np.repeat(rows, given[rows].astype(np.intp)), np.minimum(given, 1)
    if len(rows) != frame.n_rows or is_repeated:
        frame = frame.take(rows)
    schema, X = learn_schema(
        frame, params["categorical_features"], params["ordered_categories"], warn
    )
    if is_exact and len(rows) <= _MAX_ORDERED_ROWS:
        order = _own_order(X, read.y[rows] if isinstance(target, Times) else read.codes[rows])
        X, rows = X[order], rows[order]
    given = given[rows]
    is_free = is_scale_free(kind, target)
    weights, weight_unit = _in_units(given, factors[labels.codes[rows]], is_free)
    cases = given if kind == COUNTS else np.ones(len(rows))
    directions = _directions(params["monotonic_cst"], frame, schema, labels.classes)
    directions *= 1 if positive_place(params["positive_class"], classes) else -1
    is_numeric = np.ones(frame.n_columns, bool)
    is_numeric[[place for place in frame.others if schema.kinds[place] != NUMERIC]] = False
    if (added := add_named_categories(params["skeleton"], schema)) and warn:
        warnings.warn(
            f"skeleton names {added[0][1]!r}, which {added[0][0]!r} never holds.", stacklevel=3
        )
    features = describe_features(schema.n_values(), directions, is_numeric)
    features["cost"] = costs_of_columns(params["column_costs"], schema)
    times = read.y[rows] if isinstance(target, Times) else None
    if times is not None:
        values, weights = _as_rates(times, weights)
        scale = measure_scale(values, weights, cases, HAZARD)
        table = table_of_amounts(X, values / scale.unit, weights, HAZARD.power)
    elif isinstance(target, Amounts):
        scale = measure_scale(values := read.y[rows], weights, cases, target.loss)
        table = table_of_amounts(X, values / scale.unit, weights, target.loss.power)
    else:
        scale, target = None, Classes(labels.classes, costs)
        table = make_table(X, labels.codes[rows], weights)
    further = features, costs, read_skeleton(params["skeleton"], schema), target, scale
    weighed = weighing, RealWeights(np.array(given), cases.astype(np.int64), weight_unit)
    return Encoded(table, rows, schema, labels.classes, factors, *further, *weighed, times)


def _own_order(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """One that does not depend on how the rows came, nor on the unit of time."""
    keys = [labels[name] for name in labels.dtype.names] if labels.dtype.names else [labels]
    return np.lexsort((hash_rows(X), *keys))


def _as_rates(times: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Events over exposure, and weights that count that exposure but have the same total."""
    if not times["event"].any():
        raise ValueError("y has no events: every row is censored, so there is nothing to learn.")
    sets = RiskSets(times)
    exposures = sets.exposures(sets.jumps(weights))
    return times["event"] / exposures, weights * exposures / np.average(exposures, weights=weights)


def _in_units(
    given: np.ndarray, factors: np.ndarray, is_relative: bool
) -> tuple[np.ndarray, float]:
    """The engine's weights, and what 1 of them is.

    Relative weights average 1. Others stay, as they always have, unless they average below 1.
    """

    def mean(weights: np.ndarray) -> float:
        # Equal weights become exactly 1, which division by their rounded mean would miss.
        return float(weights[0] if (weights == weights[0]).all() else weights.mean())

    unit = mean(given) if is_relative else 1.0
    weights = given / unit * factors
    least = min(1.0, mean(weights))
    return weights / least, unit * least


def make_training(encoded: Encoded, taught: Table | None = None) -> TrainingData:
    """Sort the rows, or those of a teacher, for the engine."""
    real, places, n_classes = encoded.table, encoded.class_places, len(encoded.classes)
    table = real if taught is None else taught
    if taught is None and len(places) < n_classes:
        table = make_table(real.X, np.searchsorted(places, real.y), real.weights)
    columns = index_columns(table, encoded.features.copy())
    traits = find_traits(columns.features["n_values"], columns.features["has_gaps"], len(places))
    further = encoded.costs, encoded.skeleton, encoded.scale, encoded.given
    return TrainingData(table, columns, traits, real, places, n_classes, *further)


def positive_place(label: Any, classes: list[Any]) -> int:
    if label is None or len(classes) < 2:
        return 1
    if len(classes) > 2:
        raise ValueError(f"positive_class needs two classes, but y has {len(classes)}.")
    if label not in classes:
        raise ValueError(f"positive_class is {label!r}, but the classes are {classes}.")
    return classes.index(label)


def for_any_part(params: Mapping[str, Any], classes: list[Any]) -> dict[str, Any]:
    """The parameters that speak of classes, checked, in forms that suit rows that lack some."""
    changes: dict[str, Any] = {}
    if isinstance(params["class_weight"], Mapping):
        changes["class_weight"] = _named_factors(params["class_weight"], classes)
    if params["cost_matrix"] is not None:
        changes["cost_matrix"] = named_costs(params["cost_matrix"], classes)
    return changes


def _class_factors(class_weight: Any, labels: Labels, weights: np.ndarray) -> np.ndarray:
    if class_weight is None:
        return np.ones(len(labels.classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(labels.codes, weights)
        return totals.sum() / np.count_nonzero(totals) / np.where(totals > 0, totals, np.inf)
    if not isinstance(class_weight, Mapping):
        raise ValueError(f"class_weight must be None, 'balanced' or a dict; got {class_weight!r}.")
    return np.array(list(_named_factors(class_weight, labels.classes.tolist()).values()))


def _named_factors(class_weight: Mapping[Any, Any], classes: list[Any]) -> dict[Any, float]:
    # A fold may lack a class, so a stray key is a mistake only if some class has no key.
    strays = [key for key in class_weight if key not in classes]
    if strays and not all(label in class_weight for label in classes):
        raise ValueError(
            f"class_weight names {strays}, but the classes are {classes}. If a fold may lack a "
            "class, give a weight for every class."
        )
    return {c: check_number(f"class_weight[{c!r}]", class_weight.get(c, 1), 0) for c in classes}


def costs_of_columns(column_costs: Any, schema: Schema) -> np.ndarray:
    return _by_column("column_costs", column_costs, schema, 1.0)


def _by_column(name: str, given: Any, schema: Schema, default: float) -> np.ndarray:
    values = np.full(len(schema.kinds), default)
    if hasattr(given, "items"):
        for column, value in given.items():
            values[place_of(name, column, schema)] = value
    elif given is not None and len(given) != len(values):
        raise ValueError(f"{name} has {len(given)} entries, but X has {len(values)} columns.")
    elif given is not None:
        values[:] = given
    return values


def _directions(given: Any, frame: Frame, schema: Schema, classes: np.ndarray) -> np.ndarray:
    directions = _by_column("monotonic_cst", given, schema, 0)
    if directions.any() and len(classes) > 2:
        raise ValueError(f"monotonic_cst needs two classes, but y has {len(classes)}.")
    for place in np.flatnonzero(directions).tolist():
        if schema.kinds[place] == NOMINAL and schema.categories[place]:
            raise ValueError(
                f"monotonic_cst constrains a column without an order. {frame.title(place)} is "
                "nominal; make it an ordered categorical, and set ordered_categories=True."
            )
    return directions
