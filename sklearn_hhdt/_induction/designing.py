"""Growth that takes several trees: within a budget of columns, by evolution, or for formulas."""

import math
from typing import NamedTuple

import numpy as np

from .._kernels.nodes import FREE
from .._model.terms import Formula
from .._model.tests import Test, is_complete
from . import plan
from .column_choice import (
    BUDGET_SLACK,
    choose_columns,
    columns_of,
    merits_of_columns,
    most_promising,
)
from .conflicts import refuse_conflicts, within_reach
from .data.columns import TrainingData
from .data.table import Table
from .engine import Engine, GrownTree
from .evolving.evolution import Evolution
from .evolving.rivals import as_they_are, choose_rivals
from .formulas.growth import FormulaGrower
from .plan import Growth, Plan, Stops
from .workspace import new_results

# A free tree need only be so deep to show which columns matter.
_SURVEY = Stops(max_depth=7)
_MAX_FORMULA_COLUMNS = 48
_PENALTY_STEPS = 12


def chance_gain(data: TrainingData) -> float:
    """About the most loss that a split of pure noise saves."""
    assert data.scale is not None
    return (2 + math.log(data.scale.cases.sum() * data.table.X.shape[1])) * data.scale.noise


class Grown(NamedTuple):
    """All that a growth leaves."""

    trees: GrownTree
    roots: list[int]  # of the evolved trees, after the greedy one
    work: int
    formulas: dict[int, Formula]  # by node

    @property
    def nbytes(self) -> int:
        return self.trees.nbytes


class Designer:
    """Grows and finishes the trees of any plan, on one engine."""

    def __init__(self, data: TrainingData, only_for: Plan | None = None) -> None:
        is_plain = only_for is not None and not (
            only_for.growth.evolves
            or only_for.growth.leaf_terms
            or only_for.growth.column_budget < np.inf
            or only_for.finish.pruning.leaf_penalty == plan.AUTO_PENALTY
        )
        self.data, self.engine = data, Engine(data, only_for if is_plain else None)
        self._roots, self._work, self.formulas = list[int](), 0, dict[int, Formula]()

    def grow(self, growth: Growth, stops: Stops) -> None:
        data, engine, merits, allowed = self.data, self.engine, None, None
        self._roots, self._work, self.formulas = [], 0, {}
        refuse_conflicts(data, growth)
        if growth.leaf_terms:
            return self._grow_for_formulas(growth, stops)
        if is_complete(data.skeleton):
            return engine.grow(growth, stops)
        if growth.column_budget < np.inf:
            merits, allowed = self._survey(growth, data.skeleton)
        engine.grow(growth, growth.limits if growth.evolves else stops, allowed)
        if growth.evolves and data.n_classes > 1:
            if merits is None:
                merits = merits_of_columns(engine.arena, engine.n_grown, data)
            evolution = Evolution(data, engine.table, growth, engine.rules, merits, engine.arena)
            self._roots = engine.add_trees(evolution.run())
            self._work = evolution.n_offspring * data.table.X.size

    def _survey(self, growth: Growth, tests: Test | int) -> tuple[np.ndarray, np.ndarray]:
        """Each column's merit in a shallow tree, and a mask of those that the budget buys."""
        engine = self.engine
        costs = self.data.columns.features["cost"]
        budget = growth.column_budget
        engine.grow(growth, _SURVEY, costs <= budget * BUDGET_SLACK, tests)
        merits = merits_of_columns(engine.arena, engine.n_grown, self.data)
        if budget == np.inf:
            return merits, np.ones(len(costs), bool)
        return merits, choose_columns(merits, costs, budget, columns_of(self.data.skeleton))

    def _grow_for_formulas(self, growth: Growth, stops: Stops) -> None:
        """The formulas' losses stand in for the nodes' errors, which the finishes then count."""
        data, engine = self.data, self.engine
        features = list(range(len(data.columns.features)))
        if growth.column_budget < np.inf or len(features) > _MAX_FORMULA_COLUMNS:
            choice = self._survey(growth, FREE)
            features = most_promising(data.table.X, data.table.soft, *choice, _MAX_FORMULA_COLUMNS)
        root = FormulaGrower(data, growth, sorted(features), engine.rules).grow()
        engine.grow(growth, stops, tests=root.tests())
        for node, fit in root.places_in(engine.arena):
            engine.arena.summaries["errors"][node], self.formulas[node] = fit.loss, fit.write()

    def save(self) -> Grown:
        return Grown(self.engine.save(), self._roots, self._work, self.formulas)

    def load(self, growth: Growth, grown: Grown) -> None:
        self.engine.load(growth, grown.trees)
        _, self._roots, self._work, self.formulas = grown

    def try_finishes(self, finishes: np.ndarray) -> np.ndarray:
        """The lines of some finishes, without test rows."""
        engine, results = self.engine, self.engine.results
        engine.results = new_results(len(finishes), self.data)
        engine.finish(finishes, engine.no_rows)
        lines, engine.results = engine.results.lines, results
        return lines

    def _settle_penalty(self, finish: np.ndarray) -> None:
        """A leaf must save some times the loss of one row, in the tree that this penalty leaves.

        From that of the root, the penalty falls until it stands still.
        """
        data, scale = self.data, self.data.scale
        assert scale is not None
        # A handful of rows could otherwise not pay even for a perfect split.
        factor, left = min(chance_gain(data) / scale.cases.sum(), 0.5), data.real.weights.sum()
        spared = 0.0  # the noise that a teacher has taken out of the amounts
        if data.table is not data.real:
            taught = data.table.amounts[: len(data.real.y)] + 1e-3 * scale.half_event * bool(
                scale.loss.power
            )
            spared = np.sqrt(
                scale.loss_scale
                * np.sum(data.real.weights * scale.loss.of(data.real.amounts, taught))
            )
        for _ in range(_PENALTY_STEPS):
            finish["leaf_penalty"] = factor * left
            loss = max(self.try_finishes(finish)["loss"][0], 0.0)  # rounding may leave it below
            before, left = left, (np.sqrt(loss) + spared) ** 2
            if left > 0.98 * before:
                break

    def finish(self, finishes: np.ndarray, test: Table, start: int = 0) -> dict[int, Exception]:
        """As the engine's, but where an evolved tree beats the greedy one, it stands in."""
        engine, refused = self.engine, dict[int, Exception]()
        if self.data.skeleton != FREE:
            finishes, refused = within_reach(finishes, engine.arena, engine.n_grown)
        if self.data.scale:
            finishes = finishes.copy()
            for line in np.flatnonzero(finishes["leaf_penalty"] == plan.AUTO_PENALTY):
                self._settle_penalty(finishes[line : line + 1])
        if self._roots:
            roots = np.array(self._roots)
            trials = [finishes, as_they_are(finishes[:1], roots)]
            lines = self.try_finishes(np.concatenate(trials, dtype=finishes.dtype))
            greedy, rivals = np.split(lines, [len(finishes)])
            finishes = choose_rivals(finishes, greedy, rivals, roots, engine.rules)
        errors = engine.finish(finishes, test, start)
        engine.results.lines["cost"][start : start + len(finishes)] += self._work
        return errors | refused
