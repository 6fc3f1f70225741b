"""Which columns a greedy tree may test within a budget: those that do most in a free one."""

import numpy as np

from .._kernels.nodes import SUM
from .._model.tests import Test, breadth_first
from .data.columns import TrainingData
from .growing.arena import Arena

BUDGET_SLACK = 1 + 1e-9  # 0.1 + 0.2 is within a budget of 0.3
_MAX_CELLS = 2_000_000


def merits_of_columns(arena: Arena, n_nodes: int, data: TrainingData) -> np.ndarray:
    """By feature: the loss of amounts, or squared error of classes, that its tests remove."""
    nodes, stats = arena.model.nodes[:n_nodes], arena.stats[:n_nodes]
    n_features, losses = len(data.columns.features), arena.summaries["errors"][:n_nodes]
    own = -losses if data.scale else (stats**2).sum(axis=1) / nodes["weight"]
    purity = np.concatenate([[0], np.cumsum(own)])
    inner = np.flatnonzero(nodes["n_children"])
    first, tests = nodes["first_child"][inner], nodes[inner]
    below = purity[first + tests["n_children"]] - purity[first]
    gains = below - (purity[inner + 1] - purity[inner])
    gains, is_sum = np.maximum(gains, 0), tests["kind"] == SUM
    merits = np.bincount(tests["feature"][~is_sum], gains[~is_sum], n_features).astype(float)
    for test, gain in zip(tests[is_sum], gains[is_sum], strict=True):
        terms = arena.model.terms[test["first_item"] :][: test["n_items"]]
        merits[terms["feature"]] += gain * terms["share"]
    return merits


def columns_of(root: Test | int) -> list[int]:
    tests = (node for node in breadth_first(root) if isinstance(node, Test))
    return sorted({term.feature for test in tests for term in test.terms})


def most_promising(
    X: np.ndarray, stats: np.ndarray, merits: np.ndarray, allowed: np.ndarray, most: int
) -> list[int]:
    """The allowed columns that a free tree uses, then those that follow the rows' statistics."""
    step = 1 + X.size // _MAX_CELLS
    X, stats = X[::step], stats[::step]
    X = np.clip(np.nan_to_num(X - np.nan_to_num(np.fmin.reduce(X, axis=0))), 0, 1e100)
    X, stats = X - X.mean(axis=0), stats / stats.sum(axis=1, keepdims=True)
    between = (np.einsum("ij,ik->jk", X, stats) ** 2).sum(axis=1)
    order = np.lexsort((-between / (np.einsum("ij,ij->j", X, X) + 1e-300), -merits))
    return order[allowed[order]][:most].tolist()


def choose_columns(
    merits: np.ndarray, costs: np.ndarray, budget: float, needed: list[int]
) -> np.ndarray:
    """A mask: the better of filling the budget by merit, and by merit for the money."""

    def filled(priorities: np.ndarray) -> np.ndarray:
        chosen = costs == 0
        chosen[needed] = True
        left = budget * BUDGET_SLACK - costs[chosen].sum()
        for feature in np.argsort(-priorities, kind="stable")[: np.count_nonzero(merits)]:
            if not chosen[feature] and costs[feature] <= left:
                chosen[feature], left = True, left - costs[feature]
        return chosen

    choices = filled(merits), filled(merits / np.where(costs > 0, costs, 1))
    return max(choices, key=lambda chosen: merits[chosen].sum())
