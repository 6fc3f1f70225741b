"""What a model remembers of its training columns, and the encoding of rows by it."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from .._checks import suggestion
from .._induction.data.survey import recode_columns, survey_columns
from . import columns, suspicions
from .columns import DATETIME, DURATION, EMPTY, NOMINAL, NUMERIC, ORDINAL
from .frames import Categorical, Column, Frame

DAY = 86_400
_HOW_TO_MATCH = (
    "With pandas, pass X.reindex(columns=model.feature_names_in_). It drops further columns and "
    "leaves blank those that X lacks, which does no harm where the model does not read them."
)


class Schema(NamedTuple):
    names: list[str] | None
    kinds: list[str]
    categories: dict[int, list[Any]]  # of the nominal and ordinal columns, by place
    zones: dict[int, str]  # of the datetime columns that had one
    labels: list[str] | None = None  # column labels that are not names, as text
    # By column, of the training rows. Models of formats 1 and 2 lack them.
    missing: list[float] | None = None  # the share without a value
    whole: list[bool] | None = None  # all values are whole numbers, or whole days

    @property
    def n_columns(self) -> int:
        return len(self.kinds)

    def n_values(self) -> np.ndarray:
        """The number of categories in each column; -1 where it is ordered."""
        sizes = np.full(len(self.kinds), -1)
        for place, values in self.categories.items():
            sizes[place] = len(values) if self.kinds[place] == NOMINAL else -1
        return sizes

    def select(self, places: list[int]) -> "Schema":
        """The schema of some of the columns, without names."""
        by_place: list[dict[int, Any]] = [
            {new: facts[old] for new, old in enumerate(places) if old in facts}
            for facts in (self.categories, self.zones)
        ]
        return Schema(None, [self.kinds[place] for place in places], by_place[0], by_place[1])


def settle_kinds(frame: Frame) -> Frame:
    """Give a type to each column of objects, so that any part of the rows has the same kinds."""
    others = dict(frame.others)
    for place, column in others.items():
        if isinstance(column, np.ndarray):
            kind = columns.kind_of(column, frame.title(place))
            if kind == NOMINAL:
                others[place] = columns.as_categorical(column)
            elif kind == DATETIME:
                others[place] = columns.as_instants(column)
    return frame._replace(others=others)


def learn_schema(
    frame: Frame, categorical_features: Any, keeps_order: bool, warn: bool
) -> tuple[Schema, np.ndarray]:
    """Decide the kind of each column, and encode the frame."""
    forced = _forced_nominal(frame, categorical_features)
    schema = Schema(frame.names, [NUMERIC] * frame.n_columns, {}, {}, frame.labels)
    converted: dict[int, Column] = {}
    coded = _as_codes(frame, forced, schema)
    for place in sorted({*frame.others, *forced}) if coded is None else ():
        column, title = frame.column(place), frame.title(place)
        kind = columns.kind_of(column, title)
        schema.kinds[place] = NOMINAL if place in forced or kind == EMPTY else kind
        if schema.kinds[place] == NOMINAL:
            nominal = columns.as_categorical(column)
            if keeps_order and nominal.is_ordered:
                schema.kinds[place] = ORDINAL
            elif warn:
                suspicions.warn_if_identifier(nominal, title)
            if warn and place not in forced and not nominal.is_declared:
                suspicions.warn_of_text(nominal.categories, title)
            column, schema.categories[place] = nominal, nominal.categories
        elif kind == DATETIME:
            column = columns.as_instants(column)
            if column.zone:
                schema.zones[place] = column.zone
        converted[place] = column
    X = _encode(frame, converted, schema) if coded is None else coded
    if warn:
        _warn_if_merged(frame, schema, X)
    missing, whole = survey_columns(X)
    for place in {*converted, *forced}:
        kind = schema.kinds[place]
        if kind in (DATETIME, DURATION):
            whole[place] = place not in schema.zones and survey_columns(X[:, [place]] / DAY)[1][0]
        elif kind != NUMERIC:
            whole[place] = False
    return schema._replace(missing=missing.tolist(), whole=whole.tolist()), X


def _as_codes(frame: Frame, forced: set[int], schema: Schema) -> np.ndarray | None:
    """The quick way for an array whose nominal columns are codes already. It fills the schema."""
    if frame.others or not forced:
        return None
    X, places = np.array(frame.numbers, float, order="C"), sorted(forced)
    occurs = recode_columns(X, np.array(places))
    if occurs is None or occurs.sum(axis=1).max() > suspicions.IDENTIFIER_VALUES:
        return None
    columns, values = np.nonzero(occurs)
    schema.categories.update({place: [] for place in places})
    for column, value in zip(
        columns.tolist(), values.astype(frame.numbers.dtype).tolist(), strict=True
    ):
        schema.categories[places[column]].append(value)
    for place in places:
        schema.kinds[place] = NOMINAL
    return X


def _forced_nominal(frame: Frame, features: Any) -> set[int]:
    if features is None or (isinstance(features, str) and features == "from_dtype"):
        return set()
    items = [] if isinstance(features, str) or not np.iterable(features) else list(features)
    if isinstance(features, str) or not np.iterable(features):
        raise ValueError(
            "categorical_features must be 'from_dtype', or a list of column names, of indices or "
            f"of one boolean for each column; got {features!r}."
        )
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != frame.n_columns:
            raise ValueError(
                f"categorical_features is a mask of length {len(items)}, but X has "
                f"{frame.n_columns} columns."
            )
        return set(np.flatnonzero(items).tolist())
    return {place_of("categorical_features", item, frame) for item in items}


def place_of(parameter: str, item: Any, table: Frame | Schema) -> int:
    """A column by its name, its label or its position; or, without names, as "x0" and so on."""
    n_columns, labels = table.n_columns, table.labels or []
    names = table.names or [f"x{place}" for place in range(n_columns * isinstance(item, str))]
    if isinstance(item, str) and item in names:
        return names.index(item)
    labelled = labels.index(str(item)) if str(item) in labels else None
    if isinstance(item, int | np.integer) and -n_columns <= item < n_columns:
        if labelled not in (None, place := int(item) % n_columns):
            warnings.warn(
                f"{parameter} names {item}, which is read as a position, from 0, but is also the "
                f"label of another column. Write {str(item)!r} for the label, or 'x{place}' for "
                "the position.",
                stacklevel=3,
            )
        return place
    if labelled is not None:
        return labelled
    raise ValueError(
        f"{parameter} names {item!r}, which is not a column of X.{suggestion(item, names)}"
    )


def _warn_if_merged(frame: Frame, schema: Schema, X: np.ndarray) -> None:
    suspects = list(frame.others)
    if frame.numbers.dtype.kind in "iu" and max(X.max(), -X.min()) >= 2.0**53:
        suspects = list(range(frame.n_columns))
    for place in suspects:
        column = frame.column(place)
        if schema.kinds[place] == NUMERIC and isinstance(column, np.ndarray):
            suspicions.warn_if_merged(column, X[:, place], frame.title(place))


def encode(frame: Frame, schema: Schema, owner: str, warn: bool = True) -> np.ndarray:
    """Encode rows to predict, after checking that their columns are those of the training data."""
    check_columns(frame.names, frame.n_columns, schema, owner)
    _check_labels(frame.labels, schema.labels)
    special = {place for place, kind in enumerate(schema.kinds) if kind != NUMERIC}
    converted: dict[int, Column] = {}
    for place in sorted({*frame.others, *special}):
        column, expected = frame.column(place), schema.kinds[place]
        if columns.blanks(column).all() or schema.categories.get(place) == []:
            converted[place] = Categorical(np.full(frame.n_rows, -1), [])
            continue
        found = columns.kind_of(column, frame.title(place))
        if place in schema.categories:
            column = columns.as_categorical(column)
            found, expected = _value_sorts(column.categories, schema.categories[place])
            if warn:
                suspicions.warn_if_respelled(column, schema.categories[place], frame.title(place))
        if found != expected:
            raise ValueError(
                f"{frame.title(place)} was {expected} in fit, but is {found} now. Convert it to "
                "the type that it had."
            )
        converted[place] = column
    return _encode(frame, converted, schema)


def _value_sorts(found: list[Any], expected: list[Any]) -> tuple[str, str]:
    """Describe two lists of categories alike, unless no value of one could be in the other."""
    if found[0] in expected:
        return NOMINAL, NOMINAL
    now, then = (set(map(columns.sort_of, values)) for values in (found, expected))
    return (NOMINAL, NOMINAL) if now & then else (min(now), min(then))


def _check_labels(now: list[str] | None, then: list[str] | None) -> None:
    """Labels that are not names may change, as through an array, but they may not move."""
    if not now or not then or now == then:
        return
    places = {label: place for place, label in enumerate(then)}
    by_default = list(map(str, range(len(now))))
    moved = [label for place, label in enumerate(now) if places.get(label, place) != place]
    if moved and (set(now) == set(then) or by_default not in (now, then)):
        raise ValueError(
            f"Column {moved[0]} is not where it was in fit. The columns must be in the same order "
            "as they were in fit."
        )


def check_columns(names: list[str] | None, n_columns: int, schema: Schema, owner: str) -> None:
    if names and schema.names and names != schema.names:
        unseen, lost = set(names) - set(schema.names), set(schema.names) - set(names)
        message = "The feature names should match those that were passed during fit.\n"
        headings = ("unseen at fit time", "seen at fit time, yet now missing")
        for heading, strays in zip(headings, (sorted(unseen), sorted(lost)), strict=True):
            if strays:
                shown = strays[:5] + ["..."] * (len(strays) > 5)
                message += f"Feature names {heading}:\n" + "".join(f"- {x}\n" for x in shown)
        if not unseen and not lost:
            message += "Feature names must be in the same order as they were in fit.\n"
        raise ValueError(message + _HOW_TO_MATCH)
    if n_columns != len(schema.kinds):
        raise ValueError(
            f"X has {n_columns} features, but {owner} is expecting {len(schema.kinds)} "
            "features as input."
        )
    if bool(names) != bool(schema.names):
        now, then = ("has", "without") if names else ("does not have valid", "with")
        warnings.warn(
            f"X {now} feature names, but {owner} was fitted {then} feature names", stacklevel=2
        )


def _encode(frame: Frame, converted: dict[int, Column], schema: Schema) -> np.ndarray:
    if not converted:
        return np.ascontiguousarray(frame.numbers, dtype=float)
    X = np.empty((frame.n_columns, frame.n_rows))
    X[frame.number_places] = frame.numbers.T
    for place, column in converted.items():
        if isinstance(column, Categorical):
            X[place] = columns.encode_categories(column, schema.categories.get(place, []))
        else:
            X[place] = columns.encode_ordered(column, schema.kinds[place], frame.title(place))
    return np.ascontiguousarray(X.T)
