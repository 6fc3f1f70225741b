"""The datasets that a search or a comparison is given, each with its folds."""

import contextlib
from collections.abc import Iterator, Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import GroupShuffleSplit, StratifiedGroupKFold, check_cv
from sklearn.utils import _safe_indexing, indexable

from .._checks import check_integer, check_number
from .._classifiers.frames import read_frame
from .._classifiers.inputs import Labels, read_labels, read_weights
from .._induction.engine import draw_holdout

Split = tuple[np.ndarray, np.ndarray]

N_FOLDS = 5


class Task(NamedTuple):
    name: str | None  # None for the only dataset of the specific framework
    X: Any
    labels: Labels
    weights: np.ndarray | None
    groups: Any

    @property
    def y(self) -> np.ndarray:
        return self.labels.classes[self.labels.codes]

    def rows(self, rows: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray | None]:
        weights = None if self.weights is None else self.weights[rows]
        return _safe_indexing(self.X, rows), self.y[rows], weights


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


def read_task(name: str | None, X: Any, y: Any, weights: Any, groups: Any, is_raw: bool) -> Task:
    """Check one dataset. ``is_raw`` means that X need not be a table until it is transformed."""
    with naming(name):
        n_rows = (X.shape[0] if hasattr(X, "shape") else len(X)) if is_raw else read_frame(X).n_rows
        labels, weights = read_labels(y, n_rows), read_weights(weights, n_rows)
        if groups is not None and len(groups := np.asarray(groups)) != n_rows:
            raise ValueError(f"groups has {len(groups)} entries, but X has {n_rows} rows.")
        return Task(name, indexable(X)[0], labels, weights, groups)


def read_tasks(datasets: Any, is_raw: bool) -> list[Task]:
    items = datasets.items() if isinstance(datasets, Mapping) else enumerate(datasets)
    tasks = []
    for key, item in items:
        if _is_pair(item):
            item = {"data": item[0], "target": item[1]}
        if not (isinstance(item, Mapping) and "data" in item and "target" in item):
            raise ValueError(
                f"Dataset {key} must be a pair (X, y), or a Bunch with data and target."
            )
        name = str(key if isinstance(datasets, Mapping) else item.get("name", key))
        weights, groups = item.get("sample_weight"), item.get("groups")
        tasks.append(read_task(name, item["data"], item["target"], weights, groups, is_raw))
    if not tasks:
        raise ValueError("The list of datasets is empty.")
    return tasks


def check_folds(cv: Any, n_tasks: int) -> Any:
    """Check ``cv``, and read it once if it is a generator."""
    if isinstance(cv, Integral):
        return check_integer("cv", cv, 2)
    if isinstance(cv, Real):
        return check_number("cv", cv, 0, 1, "()")
    if cv is None or (hasattr(cv, "split") and not isinstance(cv, str)):
        return cv
    if isinstance(cv, str) or not np.iterable(cv):
        raise ValueError(f"cv must be None, a number, a splitter or a list of splits; got {cv!r}.")
    if n_tasks > 1:
        raise ValueError("cv lists the rows of each fold, which cannot suit several datasets.")
    return list(cv)


def make_splits(task: Task, cv: Any, seed: int) -> list[Split]:
    with naming(task.name):
        if cv is None or isinstance(cv, float):
            return _own_splits(task, cv, seed)
        splitter = check_cv(cv, task.y, classifier=True)
        rows = np.arange(len(task.labels.codes))
        try:
            splits = [(rows[a], rows[b]) for a, b in splitter.split(task.X, task.y, task.groups)]
        except IndexError as error:
            raise ValueError(f"cv names rows that do not exist: {error}") from error
        if not splits or not all(len(train) and len(test) for train, test in splits):
            raise ValueError("cv must give at least one split, with rows on both sides.")
        return splits


def _own_splits(task: Task, fraction: float | None, seed: int) -> list[Split]:
    """Stratified folds, or one holdout. The only row of a class is never tested."""
    codes = task.labels.codes
    rows = np.arange(len(codes)) if task.weights is None else np.flatnonzero(task.weights)
    codes = codes[rows]
    if task.groups is not None:
        groups = task.groups[rows]
        n_folds = min(N_FOLDS, len(set(groups.tolist())), np.bincount(codes).max())
        if n_folds < 2:
            raise ValueError("groups must hold at least two groups, and a class at least two rows.")
        splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
        if fraction is not None:
            splitter = GroupShuffleSplit(1, test_size=fraction, random_state=seed)
        return [(rows[a], rows[b]) for a, b in splitter.split(codes, codes, groups) if len(b)]

    shuffled = np.random.default_rng(seed).permutation(len(rows))
    dealt = shuffled[np.argsort(codes[shuffled], kind="stable")]
    dealt = dealt[np.bincount(codes)[codes[dealt]] > 1]
    if not len(dealt):
        raise ValueError(
            f"Each class has only 1 sample (n_samples={len(rows)}), so no design can be tested."
        )
    if fraction is None:
        tests = [dealt[fold::N_FOLDS] for fold in range(min(N_FOLDS, len(dealt)))]
    else:
        held = np.flatnonzero(draw_holdout(codes, fraction, seed))
        tests = [held if len(held) else dealt[:1]]
    return [(np.delete(rows, test), rows[np.sort(test)]) for test in tests]
