"""The checked settings that both searches share."""

import os
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from .._checks import check_choice, check_flag, check_integer, check_number, check_seed
from .._evolution.loop import Breeding
from .._evolution.ranking import Ranking
from .execution.objectives import OBJECTIVES

TOLERANCES = {"score": 0.01, "n_nodes": 2.0, "cost": 0.0, "length": 0.0}
TOLERANCES |= {"n_leaves": 1.0, "n_terms": 1.0, "column_cost": 0.0}
WEIGHTS = {"score": 1.0, "n_nodes": 1e-3, "cost": 1e-8, "length": 1e-3}
WEIGHTS |= {"n_leaves": 2e-3, "n_terms": 1e-3, "column_cost": 2e-3}

_MAX_POPULATION = 10_000  # rankings compare every pair


class Settings(NamedTuple):
    ranking: Ranking
    breeding: Breeding
    columns: list[int]  # of the objectives, within OBJECTIVES and then the further scores
    scorings: dict[str, Any]

    @property
    def scoring(self) -> Any:
        """The scorer of the first objective."""
        return list(self.scorings.values())[max(0, self.columns[0] + 1 - len(OBJECTIVES))]

    @property
    def front_columns(self) -> list[int]:
        """A front needs two objectives, so a lone score is set against the nodes."""
        return self.columns + [OBJECTIVES.index("n_nodes")] * (len(self.columns) == 1)

    def with_score_tolerance(self, tolerance: float) -> "Settings":
        tolerances = np.array([tolerance, *self.ranking.tolerances[1:]])
        return self._replace(ranking=self.ranking._replace(tolerances=tolerances))


def check_settings(search: Any) -> Settings:
    check_choice("strategy", search.strategy, search._strategies)
    check_choice("selection", search.selection, ("auto", "all", "last_generation"))
    check_choice("initialization", search.initialization, ("seeded", "random"))
    check_integer("n_generations", search.n_generations, 1)
    check_integer("max_cache_bytes", search.max_cache_bytes, 0, 2**62)
    if not isinstance(search.verbose, bool):
        check_integer("verbose", search.verbose, 0)
    check_seed(search.random_state)
    scorings = search._scorings()
    if not (callable(search.refit) or (isinstance(search.refit, str) and search.refit in scorings)):
        check_flag("refit", search.refit)
    if search.max_time is not None:
        check_number("max_time", search.max_time, 0)
    if search.n_iter_no_change is not None:
        check_integer("n_iter_no_change", search.n_iter_no_change, 1)
    if search.n_jobs is not None and (not isinstance(search.n_jobs, Integral) or not search.n_jobs):
        raise ValueError(f"n_jobs must be None or an integer other than 0; got {search.n_jobs!r}.")
    if not isinstance(search.error_score, Real) and search.error_score != "raise":
        raise ValueError(f"error_score must be a number or 'raise'; got {search.error_score!r}.")
    if not isinstance(search.checkpoint, str | os.PathLike | None):
        raise ValueError(f"checkpoint must be the path of a folder; got {search.checkpoint!r}.")

    places = _places_of_objectives(list(scorings))
    columns = _check_objectives(search._objectives, places)
    if isinstance(search.refit, str) and columns[0] == 0:  # as in GridSearchCV, it names the score
        columns = list(dict.fromkeys([places[search.refit], *columns[1:]]))
    sizes = [places["n_nodes"], places["n_leaves"]]
    sizes += [places["n_rules"]] * ("n_rules" in np.atleast_1d(search._objectives))
    ranking = Ranking(
        search.strategy,
        _per_objective("tolerances", search.tolerances, TOLERANCES, places)[columns],
        _per_objective("objective_weights", search.objective_weights, WEIGHTS, places)[columns],
        next((place for place, column in enumerate(columns) if column in sizes), None),
    )
    return Settings(ranking, _breeding(search, ranking), columns, scorings)


def _places_of_objectives(scores: list[str]) -> dict[str, int]:
    places = {name: place for place, name in enumerate((*OBJECTIVES, *scores[1:]))}
    if len(places) < len(OBJECTIVES) + len(scores) - 1 or places.get(scores[0]):
        raise ValueError(f"scoring may not use the names of other objectives: {OBJECTIVES}.")
    return {"n_rules": places["n_terms"]} | places | {scores[0]: 0}


def _check_objectives(objectives: Any, places: dict[str, int]) -> list[int]:
    names = list(objectives) if isinstance(objectives, list | tuple) else [objectives]
    columns = [places[check_choice("Each of objectives", name, places)] for name in names]
    if not columns or 0 < columns[0] < len(OBJECTIVES) or len(set(columns)) < len(columns):
        raise ValueError(f"objectives must start with 'score' and not repeat; got {objectives!r}.")
    return columns


def _per_objective(
    title: str, given: Any, defaults: dict[str, float], places: dict[str, int]
) -> np.ndarray:
    if not isinstance(given, Mapping | None):
        raise ValueError(f"{title} must be a dict by objective, such as {defaults}; got {given!r}.")
    values = np.full(max(places.values()) + 1, defaults["score"])
    for name, value in (defaults | dict(given or {})).items():
        check_choice(f"Each key of {title}", name, places)
        values[places[name]] = check_number(f"{title}[{name!r}]", value, 0)
    return values


def _breeding(search: Any, ranking: Ranking) -> Breeding:
    size = check_integer("population_size", search.population_size, 2, _MAX_POPULATION)
    crossover = check_number("crossover_rate", search.crossover_rate, 0, 1)
    mutation = check_number("mutation_rate", search.mutation_rate, 0, 1)
    if crossover + mutation > 1 + 1e-9:
        raise ValueError(
            f"crossover_rate + mutation_rate must be at most 1; got {crossover} + {mutation}."
        )
    tournament, n_elite = search._published_selection()
    n_elite = 0 if ranking.keeps_parents else min(n_elite, size - 1)
    if search.tournament_size is not None:
        tournament = check_integer("tournament_size", search.tournament_size, 1, _MAX_POPULATION)
    if search.n_elite is not None:
        n_elite = check_integer("n_elite", search.n_elite, 0, size - 1)
    return Breeding(size, crossover, mutation, tournament, n_elite)
