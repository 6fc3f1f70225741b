"""Weights that count rows, as in a table of frequencies.

Such a row stands for many, which folds must part as they would part the rows themselves. A weight
that only marks a row as important must stay whole, or the row would be tested on its own copies. So
unless the estimator declares counts, folds part only what is plainly a table of frequencies.
"""

import warnings
from typing import Any

import numpy as np

from ..._compat.libraries import take_rows
from ..._data.frames import read_frame
from ..._data.schema import learn_schema
from ..._model.labels import Labels
from ..._model.weighing import COUNTS
from .dataset import Dataset

# A larger total is dealt in parcels of several rows.
_MAX_ROWS, _MAX_CELLS = 200_000, 20_000_000
# A small grid of values, most of which have a row, with large weights.
_MAX_GRID, _MIN_FILLED, _MIN_MEAN_COUNT = 200, 0.25, 5


def with_counts_dealt(dataset: Dataset, cv: Any, declared: str) -> Dataset:
    """The dataset with each row repeated by its count, if it has counts and the folds are ours."""
    dataset = dataset._replace(weight_kind=declared)
    if dataset.weights is None or dataset.groups is not None or (dataset.weights == 1).all():
        return dataset
    if dataset.is_scale_free:
        return dataset
    rows = np.flatnonzero(dataset.weights)
    weights, is_ours = dataset.weights[rows], cv is None or isinstance(cv, float)
    if declared == COUNTS:
        return repeated(dataset) if is_ours else dataset
    try:
        X = learn_schema(read_frame(dataset.X).take(rows), None, False, warn=False)[1]
    except (ValueError, TypeError):  # it is no table until a pipeline makes it one
        return dataset
    cells = np.unique((X + 0.0).view(f"V{8 * X.shape[1]}").ravel(), return_inverse=True)[1]
    shares_cells = 2 * np.count_nonzero(np.bincount(cells)[cells] > 1) >= len(rows)
    is_tally = len(np.unique([cells, dataset.labels.codes[rows]], axis=1).T) == len(rows)
    are_counts = not (weights % 1).any() and weights.max() > 1
    fills_grid = are_counts and weights.mean() >= _MIN_MEAN_COUNT and _fills_grid(X)
    if is_ours and are_counts and (shares_cells or fills_grid):
        return repeated(dataset)
    if is_tally and shares_cells and not isinstance(cv, list):
        warnings.warn(
            "The rows look like the cells of a table of frequencies, but the folds keep each row "
            "whole, so a test part holds just what its training part lacks. Give the counts as "
            "whole numbers and leave cv=None, or repeat each row by its count.",
            stacklevel=4,
        )
    return dataset


def _fills_grid(X: np.ndarray) -> bool:
    if len(X) > _MAX_GRID:
        return False
    return np.log([len(np.unique(column)) for column in X.T]).sum() <= np.log(len(X) / _MIN_FILLED)


def repeated(dataset: Dataset) -> Dataset:
    assert dataset.weights is not None
    rows, width = np.flatnonzero(dataset.weights), np.prod(getattr(dataset.X, "shape", ())[1:])
    counts, most = dataset.weights[rows], min(_MAX_ROWS, _MAX_CELLS // width)
    copies = np.ceil(counts / max(1, counts.sum() / most)).astype(np.intp)
    rows, weights = np.repeat(rows, copies), np.repeat(counts / copies, copies)
    if dataset.weight_kind == COUNTS:  # whose parcels must be whole too
        weights = np.diff(np.rint(weights.cumsum()), prepend=0)
    return dataset._replace(
        X=take_rows(dataset.X, rows),
        labels=Labels(dataset.labels.classes, dataset.labels.codes[rows]),
        weights=weights,
        test_weights=None if dataset.test_weights is None else weights,
        groups=None if dataset.groups is None else dataset.groups[rows],
        original=dataset,
        origins=rows,
    )
