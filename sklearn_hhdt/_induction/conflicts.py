"""Where a skeleton and the rest of a design cannot both be had."""

import numpy as np

from .._kernels.nodes import FREE
from .._model.tests import Test, breadth_first
from .column_choice import BUDGET_SLACK, columns_of
from .data.columns import TrainingData
from .growing.arena import Arena
from .plan import UNLIMITED, Growth


def refuse_conflicts(data: TrainingData, growth: Growth) -> None:
    if data.skeleton == FREE:
        return
    features = data.columns.features
    if (
        cost := features["cost"][columns_of(data.skeleton)].sum()
    ) > growth.column_budget * BUDGET_SLACK:
        raise ValueError(
            f"The columns of skeleton cost {cost:g}, but column_budget is {growth.column_budget:g}."
        )
    sums = [node for node in breadth_first(data.skeleton) if isinstance(node, Test) and node.is_sum]
    if any(features["direction"][term.feature] for test in sums for term in test.terms):
        raise ValueError("A sum in skeleton has a column of monotonic_cst, which no sum can keep.")


def within_reach(
    finishes: np.ndarray, arena: Arena, n_nodes: int
) -> tuple[np.ndarray, dict[int, Exception]]:
    """The errors of the finishes that the fixed tests exceed, which are lifted so as to run."""
    is_fixed, errors = arena.summaries["n_fixed"][:n_nodes] > 0, dict[int, Exception]()
    n_leaves = 1 + (arena.model.nodes["n_branches"][:n_nodes][is_fixed] - 1).sum()
    depth = 1 + arena.summaries["depth"][:n_nodes][is_fixed].max(initial=-1)
    lifted = finishes.copy()
    for field, name, size in (
        ("max_leaves", "max_leaf_nodes", n_leaves),
        ("max_depth", "max_depth", depth),
    ):
        for line in np.flatnonzero(finishes[field] < size).tolist():
            errors[line] = ValueError(
                f"skeleton needs {name}={size}, but it is {finishes[field][line]}. Raise it, or "
                "give fewer tests."
            )
            lifted[field][line] = UNLIMITED
    return lifted, errors
