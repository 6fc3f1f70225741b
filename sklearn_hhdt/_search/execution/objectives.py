"""From what is measured on each fold to what a search minimises."""

from typing import Any

import numpy as np

from ..._evolution.ranking import leveled
from .jobs import MEASURES

# Checkpoints hold objectives in this order, so only append.
# Any further scores follow them.
OBJECTIVES = ("score", "n_nodes", "cost", "length", "n_leaves", "n_terms", "column_cost")
_LENGTH = OBJECTIVES.index("length")
_MEASURED = [MEASURES.index(name) for name in OBJECTIVES if name != "length"]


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
        means = self.by_dataset(measures).mean(axis=1)
        means = np.column_stack([means[:, _MEASURED], -means[:, len(MEASURES) :]])
        means[:, 0] *= -1
        result = np.insert(leveled(means), _LENGTH, lengths, axis=1)
        scores = means[:, [0, *range(len(_MEASURED), means.shape[1])]]
        result[~np.isfinite(scores).all(axis=1)] = np.nan
        return result
