"""One run of a search, step by step, whatever its strategy."""

import logging
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._evolution.loop import Population, evolve
from .._evolution.ranking import best_first
from .archive import INVALID, Archive
from .evaluation import Evaluator, Space
from .exhaustive import N_BEST_KEPT, Sweep
from .settings import Settings


class Run:
    def __init__(
        self, space: Any, evaluator: Evaluator, settings: Settings, n_generations: int, seed: int
    ) -> None:
        self.archive = Archive(space, evaluator)
        self.n_steps, self.workload = n_generations, evaluator.workload
        self._space: Space = space
        self._evaluator, self._settings, self._seed = evaluator, settings, seed
        self._population: Population | None = None
        self._sweep = None
        if settings.ranking.strategy == "exhaustive":
            self._sweep = Sweep(space, evaluator, settings.columns)
            self.n_steps = self._sweep.n_steps

    def announce(self, verbose: int) -> None:
        """Show the work ahead of an exhaustive search; if there is much, even unasked."""
        if (sweep := self._sweep) is None:
            return
        message = (
            f"Exhaustive search of {self._space.size:,} designs: {sweep.n_behaviours:,} distinct "  # type: ignore[attr-defined]
            f"behaviours from {sweep.n_trees:,} trees, on each of "
            f"{len(self._evaluator.workload.folds)} fold(s), in {sweep.n_steps:,} steps."
        )
        if verbose:
            print(message, file=sys.stderr, flush=True)
        elif sweep.n_behaviours > N_BEST_KEPT:
            logging.getLogger("sklearn_hhdt").warning(message)

    def steps(self) -> Iterator[dict[str, Any]]:
        """Do a generation for each row of history that is asked for."""
        self.archive.add([self._space.baseline])
        for means in self._sweep.steps() if self._sweep else self._generations():
            seen = self.archive.objectives
            if self._sweep:
                seen = np.concatenate([seen, self._sweep.objectives])
            self._refuse_total_failure(seen)
            leaders = seen[seen[:, 0] == np.nanmin(seen[:, 0])]
            yield {
                "best_score": -leaders[0, 0],
                "best_n_nodes": leaders[:, 1].min(),
                "mean_score": -means[0],
                "mean_n_nodes": means[1],
                "n_candidates": len(seen),
            }

    def _generations(self) -> Iterator[np.ndarray]:
        ranking, breeding, columns, _ = self._settings
        space, rng = self._space, np.random.default_rng(self._seed)

        def evaluate(genomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            rows, objectives = self.archive.add(space.decode(genomes))
            return rows, objectives[:, columns]

        for population in evolve(space.species, evaluate, ranking, breeding, space.founders, rng):
            self._population = population
            sound = population.ids[np.isfinite(population.fitness)]
            yield self.archive.objectives[sound].mean(axis=0) if len(sound) else np.full(2, np.nan)

    def _refuse_total_failure(self, objectives: np.ndarray) -> None:
        if np.isnan(objectives[:, 0]).all():
            errors = (result.error for result in self.archive.results if result.error)
            cause = next(errors, "the scorer gave NaN or an infinity.")
            message = f"Every candidate failed. The first cause: {cause}"
            raise ValueError(message) from self._evaluator.first_error

    def finish(self, selection: str) -> tuple[int, np.ndarray]:
        """Return the winner's row, and the rows that it was chosen from."""
        if self._sweep:
            self.archive.add(self._sweep.kept)
        last, objectives = self._population, self.archive.objectives[:, self._settings.columns]
        if selection == "last_generation" and last is not None and np.isfinite(last.fitness).any():
            winner = last.ids[best_first(last.objectives, last.fitness)[0]]
            return int(winner), np.unique(last.ids[last.ids != INVALID])
        return self._settings.ranking.winner(objectives), np.arange(len(objectives))
