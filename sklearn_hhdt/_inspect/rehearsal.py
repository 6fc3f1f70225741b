"""How far halves misjudge a regression tree's stability, learned where fresh samples can be had.

A half grows a coarser tree than a fresh sample would, and shares its luck with the model. The net
of the two depends on the data, so it is measured on a population that is made to resemble them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .._compat.filters import kept_filters
from .._compat.libraries import take_rows
from .._data.columns import NOMINAL
from .._estimators.scorecards import ScorecardRegressor
from .._model.losses import LOG
from .._search.data.dataset import Dataset
from .._view.view import ModelView
from .halves import AGREEING, draw_half, fitted_on
from .rows import read_rows

_MAX_RULES, _MAX_INTERACTIONS = 20, 6
_N_FRESH = 5  # other samples that each is compared with


class Population(NamedTuple):
    """A row may have the error of any other that is expected to have about the same outcome."""

    dataset: Dataset
    is_log: bool  # then an error is a factor
    ranked: np.ndarray  # the rows with weight, by what is expected; the rest is in their order
    expected: np.ndarray
    errors: np.ndarray
    usual: np.ndarray  # the mean error nearby: chance, which every sample would take for a pattern

    def draw(self, seed: int) -> tuple[np.ndarray, Dataset]:
        """The rows whose columns a sample has, and that sample."""
        given, rng, n_rows = self.dataset, np.random.default_rng(seed), len(self.ranked)
        places, width = rng.integers(n_rows, size=n_rows), math.isqrt(n_rows)
        near = rng.integers(np.maximum(places - width, 0), np.minimum(places + width, n_rows))
        expected, errors, usual = self.expected[places], self.errors[near], self.usual[places]
        if self.is_log:
            y = expected * errors / np.where(usual > 0, usual, 1)
        else:
            y = expected + errors - usual
        rows, labels = self.ranked[places], given.target.read(y, n_rows)
        weights = None if given.weights is None else given.weights[self.ranked[near]]
        return rows, given._replace(X=take_rows(given.X, rows), labels=labels, weights=weights)


def _means_nearby(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Over the places from which `Population.draw` takes an error."""
    width = math.isqrt(len(values))
    totals = (np.convolve(x, np.ones(2 * width)) for x in (weights * values, weights))
    return np.divide(*totals)[width - 1 : -width]


def population_like(view: ModelView, dataset: Dataset, held_out: np.ndarray) -> Population:
    """It expects what the best of two cards and the tree does, by Schwarz's criterion.

    The tree is judged by ``held_out``: what refits predict for rows that they have not seen.
    """
    weights = np.ones(len(held_out)) if dataset.weights is None else dataset.weights
    rows, read = np.flatnonzero(weights), read_rows(view, dataset.X)
    price, params = math.log(len(rows)), view.estimator.get_params()

    def misfit(said: np.ndarray) -> float:
        return len(rows) / 2 * math.log(weights @ view.target.loss.of(dataset.y, said) + 1e-300)

    card = ScorecardRegressor(
        max_rules=_MAX_RULES,
        rule_penalty=price,
        categorical_features=[kind == NOMINAL for kind in view.schema.kinds],
        **{name: params[name] for name in ("loss", "power", "weight_kind")},
    )
    options = [(misfit(held_out), read.answers[:, 0])]
    with kept_filters(".*"):  # the user has heard whatever there is to say of these rows
        for interactions in (0, _MAX_INTERACTIONS):
            card.set_params(interactions=interactions).fit(read.encoded, dataset.y, dataset.weights)
            said = card.predict(read.encoded)
            options.append((misfit(said) + price * card.n_rules_, said))
    expected = min(options, key=lambda option: option[0])[1]
    ranked = rows[np.argsort(expected[rows], kind="stable")]
    expected, is_log = expected[ranked], view.target.loss.link is LOG
    errors = (np.divide if is_log else np.subtract)(dataset.y[ranked], expected)
    usual = _means_nearby(errors, weights[ranked])
    return Population(dataset, is_log, ranked, expected, errors, usual)


class Rehearsal(NamedTuple):
    rows: np.ndarray
    predictions: np.ndarray  # of the fit on the whole sample, for all the real rows
    by_halves: float  # the agreement that they give


def rehearse(model: Any, for_half: Any, population: Population, seed: int) -> Rehearsal:
    rows, sample = population.draw(seed)
    whole = fitted_on(model, sample, np.arange(len(rows)), seed).predict(population.dataset.X)
    agreements = []
    for is_second in (False, True):
        is_drawn = draw_half(sample, seed, is_second)
        half = fitted_on(for_half, sample, np.flatnonzero(is_drawn), seed ^ 1)
        differ = sample.target.differ(whole[rows], half.predict(sample.X), AGREEING, sample.y)
        agreements.append(1 - np.average(differ, weights=~is_drawn + 1e-9))
    return Rehearsal(rows, whole, float(np.mean(agreements)))


def corrected(by_row: np.ndarray, dataset: Dataset, rehearsals: list[Rehearsal]) -> np.ndarray:
    """The mean moves by the halves' error, and each row goes the same part of its way."""
    agreements = []
    for at, (rows, own, by_halves) in enumerate(rehearsals):
        y = dataset.y[rows]
        for fresh in (rehearsals[at + 1 :] + rehearsals[:at])[:_N_FRESH]:
            differ = dataset.target.differ(own[rows], fresh.predictions[rows], AGREEING, y)
            agreements.append((1 - differ.mean(), by_halves))
    true, by_halves = np.mean(agreements, axis=0)
    goal = np.clip((mean := by_row.mean()) + true - by_halves, 0, 1)
    if goal < mean:
        return by_row * goal / mean
    return 1 - (1 - by_row) * (1 - goal) / (1 - mean) if goal > mean else by_row
