"""Fitting a model again, on half of its rows."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone

from .._meta import open_seeds
from .._search.data.dataset import Dataset
from .._search.scoring.routing import fit_parameters

AGREEING = 0.25  # two amounts agree within this multiple of the spread of the predictions
_FLOORS = {"min_samples_leaf": 2, "min_samples_branch": 2}  # up to these they stay as they are


def for_half(model: Any) -> Any:
    """An unfitted copy, in which each floor that counts rows is halved."""

    def halved(name: Any, value: Any) -> Any:
        name = str(name).rpartition("__")[2]
        if name in ("search_space", "param_grid") and isinstance(value, Mapping):
            return {key: halved(key, each) for key, each in value.items()}
        if name in _FLOORS and isinstance(value, list | tuple | range | np.ndarray):
            return [halved(name, each) for each in value]
        is_count = name in _FLOORS and isinstance(value, Integral) and int(value) > _FLOORS[name]
        return max(_FLOORS[name], int(value) // 2) if is_count else value

    params = model.get_params()
    changes = {name: halved(name, value) for name, value in params.items()}
    return clone(model).set_params(**{x: new for x, new in changes.items() if new is not params[x]})


def draw_half(dataset: Dataset, seed: int, is_second: bool) -> np.ndarray:
    """A mask. The two halves of one seed share only a class, or a group, that has no other."""
    rng, strata = np.random.default_rng(seed), dataset.strata
    if dataset.groups is not None:
        groups = np.unique(dataset.groups, return_inverse=True)[1]
        return (rng.permutation(groups.max() + 1) % 2 == is_second)[groups] | (not groups.any())
    weighty = np.arange(len(strata)) if dataset.weights is None else np.flatnonzero(dataset.weights)
    shuffled, is_drawn = rng.permutation(weighty), np.zeros(len(strata), bool)
    is_drawn[shuffled[np.argsort(strata[shuffled], kind="stable")][int(is_second) :: 2]] = True
    return is_drawn | (np.bincount(strata[weighty], minlength=strata.max() + 1) == 1)[strata]


def fitted_on(model: Any, dataset: Dataset, rows: np.ndarray, seed: int) -> Any:
    """A copy. The seed is for any that the model leaves open."""
    (X, y, weights), copy = dataset.rows(rows), clone(model)
    groups = None if dataset.groups is None else dataset.groups[rows]
    extra = fit_parameters(
        copy, None if weights is None or (weights == 1).all() else weights, groups
    )
    return copy.set_params(**open_seeds(copy, seed)).fit(X, y, **extra)
