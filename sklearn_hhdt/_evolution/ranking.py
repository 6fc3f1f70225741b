"""The strategies: how each ranks a population, and how it picks the final winner."""

from typing import NamedTuple

import numpy as np

from . import pareto

STRATEGIES = ("single", "lexicographic", "pareto", "weighted", "nsga2", "spea2", "random")

# MOHEAD-P counts a tree of one node as this large, or it would dominate on size for ever.
_STUMP_SIZE = 1000
# Means that are equal can differ in their last bits.
_DECIMALS = 12
_SLACK = 1e-11


def leveled(values: np.ndarray) -> np.ndarray:
    return np.where(np.abs(values) < 1e3, values.round(_DECIMALS), values)


class Ranking(NamedTuple):
    strategy: str
    tolerances: np.ndarray
    weights: np.ndarray
    size_column: int | None

    @property
    def keeps_parents(self) -> bool:
        """Whether parents compete with their children for a place, rather than make way."""
        return self.strategy in ("nsga2", "spea2")

    def fitness(self, objectives: np.ndarray) -> np.ndarray:
        """Higher is better, and -inf for a failure. It is relative to this population."""
        sound = ~np.isnan(objectives[:, 0])
        fitness = np.full(len(objectives), -np.inf)
        if sound.any():
            fitness[sound] = self._fitness(objectives[sound])
        return fitness

    def _fitness(self, objectives: np.ndarray) -> np.ndarray:
        match self.strategy:
            case "lexicographic":
                return _wins(objectives, self.tolerances)
            case "pareto":
                if self.size_column is not None:
                    sizes = objectives[:, self.size_column]  # of a copy
                    sizes[sizes == 1] = _STUMP_SIZE
                dominates = pareto.dominance(objectives)
                return dominates.sum(axis=1) - dominates.sum(axis=0)
            case "weighted":
                return leveled(-objectives @ self.weights)
            case "nsga2":
                return pareto.nsga2_fitness(objectives)
            case "spea2":
                return pareto.spea2_fitness(objectives)
        return -objectives[:, 0]

    def survivors(self, objectives: np.ndarray, fitness: np.ndarray, size: int) -> np.ndarray:
        undominated = fitness > -1
        if self.strategy == "spea2" and undominated.sum() > size:
            sound = np.flatnonzero(np.isfinite(fitness))
            members = np.flatnonzero(undominated[sound])
            return sound[pareto.spea2_thinned(objectives[sound], members, size)]
        return best_first(objectives, fitness)[:size]

    def winner(self, objectives: np.ndarray) -> int:
        """The best of everything that was scored."""
        if self.strategy in ("single", "weighted"):
            return int(best_first(objectives, self.fitness(objectives))[0])
        rows = np.flatnonzero(~np.isnan(objectives[:, 0]))
        for column, tolerance in zip(objectives.T[:-1], self.tolerances, strict=False):
            rows = rows[column[rows] <= column[rows].min() + tolerance + _SLACK]
        return int(rows[best_first(objectives[rows], -objectives[rows, -1])[0]])


def best_first(objectives: np.ndarray, fitness: np.ndarray) -> np.ndarray:
    """Order by fitness, then by each objective in turn, then by place."""
    return np.lexsort((*objectives.T[::-1], -fitness))


def _wins(objectives: np.ndarray, tolerances: np.ndarray) -> np.ndarray:
    """How many others each beats. The relation is not transitive, so it cannot sort."""
    leads = [column - column[:, None] for column in objectives.T]
    rules = [*zip(leads, tolerances + _SLACK, strict=True), *((lead, 0.0) for lead in leads)]
    beats = np.zeros(leads[0].shape, bool)
    for lead, margin in reversed(rules):  # an earlier rule overrides the later ones
        ahead = lead > margin
        beats = ahead | (beats & ~ahead.T)
    return beats.sum(axis=1)
