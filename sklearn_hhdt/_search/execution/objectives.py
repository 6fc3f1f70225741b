"""From what is measured on each fold to what a search minimises."""

from typing import Any

import numpy as np

from ..._evolution.ranking import leveled

# What is measured of a candidate on a fold. Checkpoints hold them in this order, so only append.
# The scores of any further scorers follow them.
MEASURES = ("score", "n_nodes", "cost", "n_leaves", "n_terms", "brier", "column_cost")
SCORE, N_NODES, COST, N_LEAVES, N_TERMS, BRIER, COLUMN_COST = range(len(MEASURES))
# Checkpoints hold objectives in this order, so only append.
# Any further scores follow them.
OBJECTIVES = ("score", "n_nodes", "cost", "length", "n_leaves", "n_terms", "column_cost")
_LENGTH = OBJECTIVES.index("length")
_PLACES = np.array([MEASURES.index(name) if name in MEASURES else 0 for name in OBJECTIVES])


class Means:
    def __init__(self, datasets: list[int]) -> None:
        """Given the dataset of each fold."""
        self._dataset_starts = np.flatnonzero(np.diff(datasets, prepend=-1))
        self._dataset_sizes = np.bincount(datasets)

    def by_dataset(self, measures: np.ndarray) -> np.ndarray:
        """Average the second axis, of folds, within each dataset."""
        totals = np.add.reduceat(measures, self._dataset_starts, axis=1)
        return totals / self._dataset_sizes[:, None]

    def objectives(self, measures: np.ndarray, lengths: Any) -> np.ndarray:
        """All of OBJECTIVES, to be minimised. Datasets count equally."""
        means = leveled(self.by_dataset(measures).mean(axis=1))
        scores = np.concatenate([means[:, :1], means[:, len(MEASURES) :]], axis=1)
        result = np.concatenate([means[:, _PLACES], -scores[:, 1:]], axis=1)
        result[:, 0], result[:, _LENGTH] = -scores[:, 0], lengths
        result[~np.isfinite(scores).all(axis=1)] = np.nan
        return result
