"""The best tests at a node on other columns."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._design.parameters import to_plan
from .._induction.data.columns import RealWeights, TrainingData, index_columns
from .._induction.designing import Designer
from .._induction.equivalence import essential_growth
from .._induction.induce import finish_tree, fitted_tree
from .._kernels.nodes import FREE
from .._model.running import ends_of
from .._model.tree import Tree, terms_at
from .._view.answers import words_for
from .._view.view import TreeView
from .bench import Bench, branches_at, reading_order

_STUMP = {"max_depth": 1, "max_terms": 1, "leaf_terms": 0, "growth": "greedy", "pruning": None}
_STUMP |= dict.fromkeys(
    ("column_budget", "max_leaf_nodes", "min_fraction_split", "max_node_accuracy")
)
_SPARE = 3  # the design's criterion proposes so many more, as it may rank them otherwise


def find_rivals(bench: Bench, tree: Tree, node: int, n: int) -> list[tuple[Any, ...]]:
    """For each: the column, the test, its merit, its agreement, and the present test's merit."""
    whole = bench.training
    branches = branches_at(tree, reading_order(tree), node, ends_of(tree, whole.table.X))
    rows = np.flatnonzero(branches >= 0)
    if not len(real := rows[rows < len(whole.real.y)]):
        return []
    data = _part_of(whole, rows, real)
    # The error loss would collapse a test that changes no class.
    loss = {"loss": "log_loss"} if bench.params["loss"] == "error" else {}
    plan = to_plan(bench.params | _STUMP | loss)
    growth = plan.growth._replace(min_leaf=plan.growth.least_rows(len(whole.real.y)))
    designer, allowed, found = Designer(data), np.ones(data.table.X.shape[1], bool), list[Any]()
    allowed[[term.feature for term in terms_at(tree, node)]] = False
    engine, present = (
        designer.engine,
        _merit(data, branches[real]) if tree.n_children[node] else np.nan,
    )
    while len(found) < n + _SPARE and allowed.any():
        engine.grow(essential_growth(growth, data.traits), plan.finish.stops, allowed)
        finish_tree(designer, plan)
        stump = fitted_tree(designer, plan)
        if stump.node_count == 1:
            break
        allowed[stump.feature[0]], view = False, TreeView(bench.holding(stump))
        name, test = view.features[stump.feature[0]], words_for(view).test(0)
        sides = branches[real], ends_of(stump, data.real.X) - 1
        agreement = _agreement(*sides) if tree.n_children[node] else np.nan
        found.append((name, test, _merit(data, sides[1]), agreement, present))
    return sorted(found, key=lambda rival: -rival[2])[:n]


def _part_of(data: TrainingData, rows: np.ndarray, real: np.ndarray) -> TrainingData:
    table = data.table.take(rows)
    given = RealWeights(data.given.weights[real], data.given.cases[real], data.given.unit)
    columns = index_columns(table, data.columns.features.copy())
    return data._replace(
        table=table, columns=columns, real=data.real.take(real), skeleton=FREE, given=given
    )


def _merit(data: TrainingData, branches: np.ndarray) -> float:
    """The share of the real rows' loss of amounts, or Gini impurity, that parting them removes."""
    real = data.real

    def impurity(parts: np.ndarray) -> float:
        weights = np.maximum(np.bincount(parts, real.weights), 1e-300)
        if data.scale is None:
            cells = np.bincount(parts * (width := int(real.y.max()) + 1) + real.y, real.weights)
            return weights.sum() - np.sum(cells**2 / weights[np.arange(len(cells)) // width])
        means = np.bincount(parts, real.weights * real.amounts) / weights
        means = np.maximum(means, 1e-300) if data.scale.loss.power else means
        return np.sum(real.weights * data.scale.loss.of(real.amounts, means[parts]))

    whole = impurity(np.zeros_like(branches))
    return float(np.clip(1 - impurity(branches) / whole, 0, 1)) if whole > 0 else 0.0


def _agreement(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Under the best matching of the two tests' branches."""
    counts = np.zeros((ours.max() + 1, theirs.max() + 1))
    np.add.at(counts, (ours, theirs), 1)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(ours))
