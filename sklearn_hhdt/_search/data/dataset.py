"""The datasets that a search or a comparison is given."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import indexable

from ..._compat.libraries import take_rows
from ..._data.frames import read_frame
from ..._data.inputs import read_weights
from ..._model.labels import Labels, is_missing
from ..._model.targets import Target
from ..._model.weighing import AUTO, is_scale_free

Split = tuple[np.ndarray, np.ndarray]


class Dataset(NamedTuple):
    name: str | None  # None for the only dataset of the specific framework
    X: Any
    labels: Labels
    weights: np.ndarray | None
    groups: Any
    test_weights: np.ndarray | None  # the weights, unless the scorer does not get them
    target: Target
    weight_kind: str = AUTO  # as the estimator declares it
    original: Any = None  # as it was given, if this one repeats its rows by their counts
    origins: Any = None  # then the place of each row there

    @property
    def y(self) -> np.ndarray:
        return self.labels.y

    @property
    def strata(self) -> np.ndarray:
        return self.target.strata(self.labels)

    @property
    def is_scale_free(self) -> bool:
        return is_scale_free(self.weight_kind, self.target)

    def rows(self, rows: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray | None]:
        weights = None if self.weights is None else self.weights[rows]
        return take_rows(self.X, rows), self.y[rows], weights


@contextlib.contextmanager
def naming(name: str | None) -> Iterator[None]:
    """Say which of several datasets an error is about."""
    try:
        yield
    except (ValueError, TypeError) as error:
        if name is None:
            raise
        raise ValueError(f"Dataset {name}: {error}") from error


def is_collection(X: Any, y: Any) -> bool:
    if y is not None or not isinstance(X, list | tuple):
        return False
    return not X or any(isinstance(item, Mapping) or _is_pair(item) for item in X)


def _is_pair(item: Any) -> bool:
    is_two = isinstance(item, list | tuple) and len(item) == 2
    return is_two and (isinstance(item[0], list | tuple) or len(getattr(item[0], "shape", ())) > 0)


def read_dataset(
    name: str | None,
    X: Any,
    y: Any,
    weights: Any,
    groups: Any,
    is_raw: bool,
    target: Target,
) -> Dataset:
    """Check one dataset. ``is_raw`` means that X need not be a table until it is transformed."""
    with naming(name):
        n_rows = (X.shape[0] if hasattr(X, "shape") else len(X)) if is_raw else read_frame(X).n_rows
        labels, weights = target.read(y, n_rows), read_weights(weights, n_rows)
        groups = None if groups is None else _read_groups(np.asarray(groups), n_rows)
        return Dataset(name, indexable(X)[0], labels, weights, groups, weights, target)


def _read_groups(groups: np.ndarray, n_rows: int) -> np.ndarray:
    if groups.ndim == 0 or len(groups) != n_rows:
        raise ValueError(f"groups has {groups.size} entries, but X has {n_rows} rows.")
    if (n_missing := is_missing(groups).sum()) > 0:
        raise ValueError(
            f"groups is None or NaN for {n_missing} row(s). Give each of them a group of its own, "
            "or drop them."
        )
    return groups


def read_datasets(given: Any, is_raw: bool, target: Target) -> list[Dataset]:
    items = given.items() if isinstance(given, Mapping) else enumerate(given)
    datasets = []
    for key, item in items:
        if _is_pair(item):
            item = {"data": item[0], "target": item[1]}
        if not (isinstance(item, Mapping) and "data" in item and "target" in item):
            raise ValueError(
                f"Dataset {key} must be a pair (X, y), or a Bunch with data and target."
            )
        name = str(key if isinstance(given, Mapping) else item.get("name", key))
        weights, groups = item.get("sample_weight"), item.get("groups")
        X, y = item["data"], item["target"]
        datasets.append(read_dataset(name, X, y, weights, groups, is_raw, target))
    if not datasets:
        raise ValueError("The list of datasets is empty.")
    return datasets
