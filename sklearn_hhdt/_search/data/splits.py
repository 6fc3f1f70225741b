"""Dividing a dataset into training and test rows."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.model_selection import GroupShuffleSplit, StratifiedGroupKFold, check_cv

from ..._checks import check_integer, check_number
from ..._induction.data.table import draw_holdout
from ..._model.times import Times
from ..scoring.scorers import (
    is_undefined_without_a_class,
    is_undefined_without_events,
    needs_every_class,
)
from .dataset import Dataset, Split, naming

N_FOLDS = 5
_GROUPED_ATTEMPTS = 20


def check_folds(cv: Any, n_datasets: int) -> Any:
    """Check ``cv``, and read it once if it is a generator."""
    if isinstance(cv, Integral):
        return check_integer("cv", cv, 2)
    if isinstance(cv, Real):
        return check_number("cv", cv, 0, 1, "()")
    if cv is None or (hasattr(cv, "split") and not isinstance(cv, str)):
        return cv
    if isinstance(cv, str) or not np.iterable(cv):
        raise ValueError(f"cv must be None, a number, a splitter or a list of splits; got {cv!r}.")
    if n_datasets > 1:
        raise ValueError("cv lists the rows of each fold, which cannot suit several datasets.")
    return list(cv)


def make_splits(dataset: Dataset, cv: Any, seed: int, scorings: list[Any]) -> list[Split]:
    needs_events = any(map(is_undefined_without_events, scorings))
    scorings = scorings if dataset.target.decides else []
    with naming(dataset.name):
        if not (cv is None or isinstance(cv, float)):
            splits = _given_splits(dataset, cv)
            is_strict = any(map(is_undefined_without_a_class, scorings))
        else:
            n_classes = len(dataset.labels.classes)
            is_strict = any(needs_every_class(each, n_classes) for each in scorings)
            splits = _own_splits(dataset, cv, seed, is_strict)
        if needs_events:
            _check_for_deviance(dataset.y, splits)
        if is_strict and (code := _untested_class(dataset, splits)) is not None:
            raise ValueError(
                f"The scorer needs every class in every test part, but one lacks the class "
                f"{dataset.labels.classes.tolist()[code]!r}, which has "
                f"{np.sum(dataset.labels.codes == code)} row(s). Use fewer folds, merge or drop "
                "that class, or score by 'neg_log_loss' or 'f1_weighted'."
            )
        return splits


def _check_for_deviance(y: np.ndarray, splits: list[Split]) -> None:
    """A share of the deviance of the mean can be explained only where there is some."""
    if not all(y[test].any() for _, test in splits):
        raise ValueError(
            f"y has events in {np.count_nonzero(y)} row(s), but the share of deviance "
            f"explained needs some in each of the {len(splits)} test part(s). Our own folds, "
            f"of cv=None, deal them out if there are {N_FOLDS}. With fewer, fit one tree."
        )
    for _, test in splits:
        if not np.ptp(y[test]):
            raise ValueError(
                f"y is {y[test[0]]:g} in all {len(test)} row(s) of a test part, so there is no "
                "deviance to explain. Use fewer folds, or a loss as the score, such as "
                "scoring='neg_mean_poisson_deviance'."
            )


def _untested_class(dataset: Dataset, splits: list[Split]) -> int | None:
    for _, test in splits:
        sizes = np.bincount(dataset.labels.codes[test], minlength=len(dataset.labels.classes))
        if not sizes.all():
            return int(sizes.argmin())
    return None


def _given_splits(dataset: Dataset, cv: Any) -> list[Split]:
    is_by_events = isinstance(dataset.target, Times) and isinstance(cv, int)
    y = dataset.strata if is_by_events else dataset.y
    splitter = check_cv(cv, y, classifier=dataset.target.decides or is_by_events)
    rows = np.arange(len(dataset.labels.codes))
    try:
        given = splitter.split(dataset.X, y, dataset.groups)
        splits = [(rows[train], rows[test]) for train, test in given]
    except IndexError as error:
        raise ValueError(f"cv names rows that do not exist: {error}") from error
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise ValueError("cv must give at least one split, with rows on both sides.")
    return splits


def _own_splits(
    dataset: Dataset, fraction: float | None, seed: int, tests_all: bool
) -> list[Split]:
    """Stratified folds, or one holdout. The only row of a class is never tested.

    ``tests_all`` puts each class in each test part where that can be done, by using fewer folds.
    """
    codes = dataset.strata
    rows = np.arange(len(codes)) if dataset.weights is None else np.flatnonzero(dataset.weights)
    if dataset.groups is not None:
        return _grouped_splits(dataset, rows, fraction, seed, tests_all)
    codes, sizes = codes[rows], np.bincount(codes[rows])
    shuffled = np.random.default_rng(seed).permutation(len(rows))
    dealt = shuffled[np.argsort(codes[shuffled], kind="stable")]
    dealt = dealt[sizes[codes[dealt]] > 1]
    if not len(dealt):
        raise ValueError(
            f"Each class has only 1 sample (n_samples={len(rows)}), so no design can be tested."
        )
    if fraction is None:
        n_folds = min(N_FOLDS, sizes[sizes > 1].min()) if tests_all else N_FOLDS
        if not dataset.target.decides:  # R² needs two rows
            n_folds = max(2, min(n_folds, len(rows) // 2))
        tests = [dealt[fold::n_folds] for fold in range(min(n_folds, len(dealt)))]
    else:
        held = np.flatnonzero(draw_holdout(codes, fraction, seed))
        if tests_all:
            firsts = dealt[np.diff(codes[dealt], prepend=-1) > 0]
            held = np.concatenate([held, firsts[~np.isin(codes[firsts], codes[held])]])
        tests = [held if len(held) else dealt[:1]]
    return [(np.delete(rows, test), rows[np.sort(test)]) for test in tests]


def _grouped_splits(
    dataset: Dataset, rows: np.ndarray, fraction: float | None, seed: int, tests_all: bool
) -> list[Split]:
    codes, groups = dataset.strata[rows], dataset.groups[rows]
    most = min(N_FOLDS, len(set(groups.tolist())), np.bincount(codes).max())
    if most < 2:
        raise ValueError("groups must hold at least two groups, and a class at least two rows.")
    if fraction is None:
        splitters = [
            StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
            for n_folds in range(most, 1, -1)
        ]
    else:
        seeds = [(seed + attempt) % 2**32 for attempt in range(_GROUPED_ATTEMPTS)]
        splitters = [GroupShuffleSplit(1, test_size=fraction, random_state=each) for each in seeds]
    for splitter in splitters:
        splits = [(rows[a], rows[b]) for a, b in splitter.split(codes, codes, groups) if len(b)]
        if not tests_all or _untested_class(dataset, splits) is None:
            break
    return splits
