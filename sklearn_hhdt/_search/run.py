"""One run of a search, step by step, whatever its strategy."""

import contextlib
import logging
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._evolution.loop import Population, evolve
from .._evolution.ranking import best_first
from .archive import INVALID, Archive
from .execution.evaluation import Evaluator
from .execution.jobs import OutOfTime
from .execution.objectives import OBJECTIVES
from .exhaustive import N_BEST_KEPT, Enumeration
from .settings import Settings
from .spaces.design_space import Space

_UNITS = {"n_nodes": "nodes", "n_leaves": "leaves", "n_terms": "rules"}


class Run:
    def __init__(
        self, space: Any, evaluator: Evaluator, settings: Settings, n_generations: int, seed: int
    ) -> None:
        self.archive = Archive(space, evaluator)
        self.n_steps, self.workload = n_generations, evaluator.workload
        self.space: Space = space
        self._evaluator, self.settings, self._seed = evaluator, settings, seed
        self._population: Population | None = None
        self.checkpoint, self.is_out_of_time = evaluator.checkpoint, False
        self._enumeration = None
        if settings.ranking.strategy == "exhaustive":
            self._enumeration = Enumeration(space, evaluator, settings.columns)
            self.n_steps = self._enumeration.n_steps
        self.n_steps_needed = self.n_steps if self._enumeration else 1  # for a result to mean much

    def announce(self, verbose: int) -> None:
        """Show the work ahead of an exhaustive search; if there is much, even unasked."""
        if (plan := self._enumeration) is None:
            return
        message = (
            f"Exhaustive search of {self.space.size:,} designs: {plan.n_plans:,} distinct "  # type: ignore[attr-defined]
            f"plans from {plan.n_trees:,} trees, on each of "
            f"{len(self._evaluator.workload.folds.all)} fold(s), in {plan.n_steps:,} steps."
        )
        if verbose:
            print(message, file=sys.stderr, flush=True)
        elif plan.n_plans > N_BEST_KEPT:
            logging.getLogger("sklearn_hhdt").warning(message)

    @property
    def is_used_up(self) -> bool:
        """Whether every design of a default space has been scored."""
        space: Any = self.space
        return getattr(space, "is_default", False) and len(self.archive.params) >= space.n_distinct

    def size_of_the_best(self) -> str:
        """In the unit of the user's objective, or else of the budget."""
        template, columns = self.workload.template, self.settings.columns
        implied = "n_leaves" if template.own_params.get("max_leaf_nodes") else "n_nodes"
        implied = "n_terms" if template.is_card else implied
        asked = (name for name in ("n_terms", "n_leaves") if OBJECTIVES.index(name) in columns)
        name = next(asked, implied)
        return f"{self._leaders()[:, OBJECTIVES.index(name)].min():.1f} {_UNITS[name]}"

    def _seen(self) -> np.ndarray:
        """The objectives of all that has been scored."""
        seen = self.archive.objectives
        return np.concatenate([seen, self._enumeration.objectives]) if self._enumeration else seen

    def _leaders(self) -> np.ndarray:
        seen = self._seen()
        return seen[seen[:, 0] == np.nanmin(seen[:, 0])]

    def describe_work(self) -> str:
        grown = self.workload.trees.n_grown  # in this process
        scored = f"candidates scored: {len(self.archive.params):,}"
        return f"{scored}, trees grown: {grown:,}" if grown else scored

    def steps(self, deadline: float | None) -> Iterator[dict[str, Any]]:
        """Do a generation for each row of history that is asked for, until the deadline."""
        self._start(deadline)
        for means in self._until(
            deadline, self._enumeration.steps() if self._enumeration else self._generations()
        ):
            self._refuse_total_failure(seen := self._seen())
            leaders = self._leaders()
            yield {
                "best_score": -leaders[0, 0],
                "best_n_nodes": leaders[:, 1].min(),
                "mean_score": -means[0],
                "mean_n_nodes": means[1],
                "n_candidates": len(seen),
            }

    def _start(self, deadline: float | None) -> None:
        """Score the estimator's own design; first one that suits the scorer, if time is short."""
        if deadline is not None and self.space.stopgap is not None:
            self.archive.score_early(self.space.stopgap)
            self._evaluator.deadline = deadline
        with contextlib.suppress(OutOfTime):
            self.archive.add([self.space.baseline])

    def _until(self, deadline: float | None, steps: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        """A generation that is cut short is the last. What it had scored is kept."""
        if not np.isnan(self.archive.objectives[:1, 0]).all():  # or there would be no best so far
            self._evaluator.deadline = deadline
        try:
            if not self.archive.params:
                raise OutOfTime
            for means in steps:
                yield means
                self._evaluator.deadline = deadline
        except OutOfTime:
            self.is_out_of_time = True
            if self.space.stopgap is not None:
                self.archive.add([self.space.stopgap])
            yield np.full(2, np.nan)

    def _generations(self) -> Iterator[np.ndarray]:
        ranking, breeding, columns, _ = self.settings
        space, rng = self.space, np.random.default_rng(self._seed)

        def evaluate(genomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """A genome is judged by the best candidate on its path."""
            keys = space.decode(genomes)
            if not space.has_paths:
                rows, objectives = self.archive.add(keys)
                return rows, objectives[:, columns]
            paths = {key: space.path(key) for key in dict.fromkeys(keys)}
            rows, objectives = self.archive.add([each for path in paths.values() for each in path])
            objectives, best, start = objectives[:, columns], {}, 0
            for key, path in paths.items():
                on_path = objectives[start : start + len(path)]
                is_choice = not np.isnan(on_path[:, 0]).all()
                best[key] = start + (ranking.winner(on_path) if is_choice else 0)
                start += len(path)
            places = [best[key] for key in keys]
            return rows[places], objectives[places]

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
        if self._enumeration:
            deadline, self._evaluator.deadline = self._evaluator.deadline, None
            self.archive.add(self._enumeration.kept)
            self._evaluator.deadline = deadline
        last, objectives = self._population, self.archive.objectives[:, self.settings.columns]
        if selection == "last_generation" and last is not None and np.isfinite(last.fitness).any():
            winner = last.ids[best_first(last.objectives, last.fitness)[0]]
            return int(winner), np.unique(last.ids[last.ids != INVALID])
        return self.settings.ranking.winner(objectives), np.arange(len(objectives))
