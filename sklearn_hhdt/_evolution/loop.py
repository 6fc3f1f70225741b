"""The generation loop."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import numpy as np

from .ranking import Ranking, best_first

Rng = np.random.Generator


class Species(Protocol):
    """A kind of genome. Every method works on an array with a genome at each first index."""

    def random(self, count: int, rng: Rng) -> np.ndarray: ...

    def cross(self, mothers: np.ndarray, fathers: np.ndarray, rng: Rng) -> np.ndarray:
        """Two children of each pair: all the first ones, then all the second."""

    def mutate(self, genomes: np.ndarray, rng: Rng) -> np.ndarray: ...

    def replicate(self, genomes: np.ndarray, rng: Rng) -> np.ndarray:
        """What happens to a parent that is neither crossed nor mutated."""


class Breeding(NamedTuple):
    population_size: int
    crossover_rate: float
    mutation_rate: float
    tournament_size: int
    n_elite: int


class Population(NamedTuple):
    genomes: np.ndarray
    ids: np.ndarray
    objectives: np.ndarray
    fitness: np.ndarray


# From genomes to an id for each, and their objectives.
Evaluate = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def evolve(
    species: Species,
    evaluate: Evaluate,
    ranking: Ranking,
    breeding: Breeding,
    founders: np.ndarray,
    rng: Rng,
) -> Iterator[Population]:
    """Yield generation after generation. The first is random, or up to half ``founders``."""
    size = breeding.population_size
    genomes = np.concatenate([founders[: size // 2], species.random(size, rng)])[:size]
    parents = None
    while True:
        members = (genomes, *evaluate(genomes))
        if ranking.keeps_parents and parents is not None:
            pairs = zip(parents, members, strict=False)
            members = tuple(np.concatenate(pair) for pair in pairs)  # type: ignore[assignment]
        parents = Population(*members, ranking.fitness(members[2]))
        if len(parents.ids) > size:
            kept = ranking.survivors(parents.objectives, parents.fitness, size)
            parents = Population(*(field[kept] for field in parents))
        yield parents
        if ranking.strategy == "random":
            genomes = species.random(size, rng)
        else:
            genomes = _offspring(parents, species, breeding, rng)


def _offspring(parents: Population, species: Species, breeding: Breeding, rng: Rng) -> np.ndarray:
    def select(count: int) -> np.ndarray:
        return parents.genomes[tournaments(parents.fitness, count, breeding.tournament_size, rng)]

    elite = best_first(parents.objectives, parents.fitness)[: breeding.n_elite]
    vacancies = breeding.population_size - len(elite)
    # Operators are drawn until the vacancies are filled; a crossover fills two.
    edges = [breeding.crossover_rate, breeding.crossover_rate + breeding.mutation_rate]
    operators = np.searchsorted(edges, rng.random(vacancies), side="right")
    n_drawn = np.searchsorted(np.cumsum(1 + (operators == 0)), vacancies) + 1
    n_crossed, n_mutated, n_replicated = np.bincount(operators[:n_drawn], minlength=3)
    children = [
        parents.genomes[elite],
        species.mutate(select(n_mutated), rng),
        species.replicate(select(n_replicated), rng),
        species.cross(select(n_crossed), select(n_crossed), rng),  # last, as it has the surplus
    ]
    return np.concatenate(children)[: breeding.population_size]


def tournaments(fitness: np.ndarray, count: int, size: int, rng: Rng) -> np.ndarray:
    """The winners of ``count`` tournaments, drawn with replacement; the first drawn wins ties."""
    entrants = rng.integers(len(fitness), size=(count, size))
    return entrants[np.arange(count), fitness[entrants].argmax(axis=1)]
