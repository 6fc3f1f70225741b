"""A fitted model: the inverse of a link, of a base plus a sum of trees."""

import dataclasses
from typing import Any

import numpy as np

from .._kernels.predict import EXPLORE
from .losses import IDENTITY
from .running import answers_of
from .targets import Target
from .tree import Tree, features_read, formulas_of, narrowed, node_answers, state_of


class Predictor:
    """It reads encoded rows. This class is the case of one tree, whose leaves hold the answers."""

    is_one_tree, link = True, IDENTITY
    scaling = (0.0, 1.0)  # an offset and a factor, between the scores and the link
    strategy = EXPLORE  # at a gap that a test has no branch for

    def __init__(self, target: Target, tree: Tree, strategy: int) -> None:
        self.target, self._tree, self.strategy = target, tree, strategy
        self.base = np.zeros(node_answers(tree).shape[1])

    @property
    def trees(self) -> tuple[Tree, ...]:
        return (self._tree,)

    @property
    def outputs(self) -> tuple[int, ...]:
        """By tree: the first of the scores to which its answers add."""
        return (0,)

    @property
    def features(self) -> list[int]:
        """Those that it reads, ascending."""
        return features_read(self._tree)

    @property
    def sizes(self) -> tuple[int, int, int]:
        """Its nodes, its leaves, and the terms of its tests and formulas."""
        tree = self._tree
        n_terms = int(np.sum(tree.feature >= 0)) + len(tree.term_features)
        n_terms += sum(len(formula.terms) for formula in formulas_of(tree).values())
        return tree.node_count, int(np.sum(tree.n_children == 0)), n_terms

    @property
    def baseline_hazards(self) -> list[float]:
        """If any, each turns the one answer of the link into a further one, of survival."""
        return []

    def narrowed(self, features: list[int]) -> "Predictor":
        return Predictor(self.target, narrowed(self._tree, features), self.strategy)

    def at(self, horizons: tuple[float, ...]) -> "Predictor":
        """Of a survival model: one that also answers with the survival at some times."""
        target: Any = dataclasses.replace(self.target, horizons=horizons)  # type: ignore[type-var]
        survival = [curve.at(horizons) for curve in target.curves]
        state = {name: x for name, x in state_of(self._tree).items() if name != "value"}
        answers = np.column_stack([node_answers(self._tree)[:, 0], survival])
        return Predictor(target, Tree(**state | {"probabilities": answers}), self.strategy)

    def scores(self, X: np.ndarray) -> np.ndarray:
        return self.answers(X)

    def answers(self, X: np.ndarray) -> np.ndarray:
        return answers_of(self._tree, X, self.strategy)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return answers_of(self._tree, X, self.strategy, self.target.predict)


def importances_of(tree: Tree, target: Target, n_features: int) -> np.ndarray:
    """Each feature's share of the loss that tests and formulas save."""
    gains, single, totals = (
        np.maximum(target.gains(tree), 0),
        tree.feature >= 0,
        np.zeros(n_features),
    )
    np.add.at(totals, tree.feature[single], gains[single])
    np.add.at(totals, tree.term_features, np.repeat(gains, tree.n_terms) * tree.term_shares)
    for term in (term for formula in formulas_of(tree).values() for term in formula.terms):
        totals[term.feature] += term.importance
    return totals / (totals.sum() or 1)
