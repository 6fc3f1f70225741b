"""Forests and boosting for the default teacher. scikit-learn's take far longer on small tables."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._kernels.forest import N_BINS, N_RANKS, SUMS, Fork, Habit, Plot, Span, add_answers, grow

_HABIT = {"min_rows": 1, "max_depth": 64}


class Trees:
    """A sum of trees, on rows of float32 without gaps."""

    def __init__(self, base: Any) -> None:
        self._base, self._trees = np.atleast_1d(base), list[tuple[np.ndarray, np.ndarray]]()

    def add(self, plot: Plot, say: Any) -> None:
        n_nodes = grow(plot)
        self._trees.append((plot.forks[:n_nodes].copy(), plot.answers[:n_nodes] * say))

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for tree in self._trees for part in tree)

    def __call__(self, Z: np.ndarray) -> np.ndarray:
        return self.added_to(np.tile(self._base, (len(Z), 1)), Z, 0)

    def added_to(self, totals: np.ndarray, Z: np.ndarray, first: int) -> np.ndarray:
        room = np.empty((2, len(Z)), np.uint32)
        for forks, answers in self._trees[first:]:
            add_answers(Z, forks, answers, room, totals)
        return totals


class Planter:
    """Ranks a table once, for all the trees that grow on it."""

    def __init__(self, Z: np.ndarray, weights: np.ndarray, seed: int) -> None:
        self.Z, self.weights, self._rng = Z, weights, np.random.default_rng(seed)
        self._cells = np.ascontiguousarray(Z.T)
        self._ranks = _ranks(self._cells)

    def forest(self, labels: Any, values: Any, n_trees: int, **habit: Any) -> Trees:
        """For each label, the mean of the values, where a row of another label counts as 0."""
        plot = self._plot(labels, values, habit)
        trees = Trees(np.zeros(plot.answers.shape[1]))
        for _ in range(n_trees):
            trees.add(plot, 1 / n_trees)
        return trees

    def boosted(
        self,
        base: np.ndarray,
        slopes: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
        n_rounds: int,
        rate: float,
        **habit: Any,
    ) -> Trees:
        """Newton's steps. ``slopes`` gives the loss's gradients and Hessians at some scores."""
        plot, trees = self._plot(0, 0.0, habit), Trees(base)
        scores, says = trees(self.Z), rate * np.eye(len(base))
        for _ in range(n_rounds):
            gradients, hessians = slopes(scores)
            for gradient, hessian, say in zip(gradients.T, hessians.T + 1e-9, says, strict=True):
                plot.values[:], plot.weights[:] = -gradient / hessian, hessian * self.weights
                trees.add(plot, say)
            trees.added_to(scores, self.Z, -len(base))
        return trees

    def _plot(self, labels: Any, values: Any, given: dict[str, Any]) -> Plot:
        (n_columns, n_rows), habit = self._cells.shape, Habit.new()
        for name, value in (_HABIT | given | {"random": self._rng.integers(1, 2**32)}).items():
            habit[name] = value
        n_nodes = 2 * max(1, (habit["n_drawn"] or n_rows) // habit["min_rows"])
        n_answers = int(np.max(labels)) + 1
        return Plot(
            cells=self._cells,
            ranks=self._ranks,
            labels=np.full(n_rows, labels, np.uint32),
            values=np.full(n_rows, values, float),
            weights=self.weights.copy(),
            drawn=np.empty(n_rows),
            rows=np.empty(n_rows, np.uint32),
            spare_rows=np.empty(n_rows, np.uint32),
            columns=np.arange(n_columns, dtype=np.uint32),
            histogram=np.zeros((N_BINS, SUMS + n_answers)),
            sums=np.empty((2, SUMS + n_answers)),
            spans=np.empty(n_nodes, Span.dtype),
            forks=np.zeros(n_nodes, Fork.dtype),
            answers=np.empty((n_nodes, n_answers)),
            habit=habit,
        )


def _ranks(cells: np.ndarray) -> np.ndarray:
    """Equal values share their middle rank, which keeps a rare one apart from a common one."""
    order = np.argsort(cells, axis=1) + cells.shape[1] * np.arange(len(cells))[:, None]
    ordered, is_first = cells.ravel()[order], np.ones(cells.shape, bool)
    is_first[:, 1:] = ordered[:, 1:] > ordered[:, :-1]
    starts = np.flatnonzero(is_first)
    sizes = np.diff(starts, append=cells.size)
    middles = (2 * (starts % cells.shape[1]) + sizes) * N_RANKS // (2 * cells.shape[1])
    ranks = np.empty(cells.size, np.uint8)
    ranks[order.ravel()] = np.repeat(middles.astype(np.uint8), sizes)
    return ranks.reshape(cells.shape)
