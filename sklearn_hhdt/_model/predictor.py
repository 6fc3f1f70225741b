"""A fitted model: the inverse of a link, of a base plus a sum of trees."""

from typing import NamedTuple

import numpy as np

from .._kernels.predict import EXPLORE
from .losses import IDENTITY, Link
from .running import answers_of
from .targets import Target
from .tree import Tree, features_read, formulas_of, narrowed, node_answers


class Predictor(NamedTuple):
    """It reads encoded rows."""

    target: Target
    trees: tuple[Tree, ...]
    outputs: tuple[int, ...]  # by tree: the first of the scores to which its answers add
    base: np.ndarray  # by score
    link: Link = IDENTITY
    strategy: int = EXPLORE  # at a gap that a test has no branch for

    @classmethod
    def of_tree(cls, target: Target, tree: Tree, strategy: int) -> "Predictor":
        return cls(target, (tree,), (0,), np.zeros(node_answers(tree).shape[1]), IDENTITY, strategy)

    @property
    def is_one_tree(self) -> bool:
        """Whose leaves hold the answers as they are."""
        return len(self.trees) == 1 and self.link is IDENTITY and not self.base.any()

    @property
    def features(self) -> list[int]:
        """Those that it reads, ascending."""
        return sorted({feature for tree in self.trees for feature in features_read(tree)})

    def narrowed(self, features: list[int]) -> "Predictor":
        return self._replace(trees=tuple(narrowed(tree, features) for tree in self.trees))

    def scores(self, X: np.ndarray) -> np.ndarray:
        totals = np.tile(self.base, (len(X), 1))
        for tree, first in zip(self.trees, self.outputs, strict=True):
            part = answers_of(tree, X, self.strategy)
            totals[:, first : first + part.shape[1]] += part
        return totals

    def answers(self, X: np.ndarray) -> np.ndarray:
        if self.is_one_tree:
            return answers_of(self.trees[0], X, self.strategy)
        return self.link.inverse(self.scores(X))

    def predict(self, X: np.ndarray) -> np.ndarray:
        if self.is_one_tree:
            return answers_of(self.trees[0], X, self.strategy, self.target.predict)
        return self.target.predict(self.answers(X))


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
