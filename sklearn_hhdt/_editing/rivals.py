"""The best tests at a node on other columns."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._design.parameters import to_plan
from .._induction.column_choice import merits_of_columns
from .._induction.data.columns import RealWeights, TrainingData, index_columns
from .._induction.designing import Designer
from .._induction.equivalence import essential_growth
from .._induction.induce import finish_tree
from .._kernels.nodes import FREE
from .._model.running import ends_of
from .._model.tree import Tree, terms_at
from .._view.answers import words_for
from .._view.view import TreeView
from .bench import Bench, branches_below

_STUMP = {"max_depth": 1, "max_terms": 1, "leaf_terms": 0, "growth": "greedy", "pruning": None}
_STUMP |= dict.fromkeys(
    ("column_budget", "max_leaf_nodes", "min_fraction_split", "max_node_accuracy")
)
_SPARE = 3  # the design's criterion proposes so many more, as it may rank them otherwise


def find_rivals(bench: Bench, tree: Tree, node: int, n: int) -> list[tuple[str, str, float, float]]:
    """For each: the column, the test, its merit and its agreement."""
    whole = bench.training
    branches = branches_below(tree, node)[ends_of(tree, whole.table.X)]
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
    engine = designer.engine
    while len(found) < n + _SPARE and allowed.any():
        engine.grow(essential_growth(growth, data.traits), plan.finish.stops, allowed)
        merit = merits_of_columns(engine.arena, engine.n_grown, data).sum()
        impurity = engine.arena.summaries["errors"][0] if data.scale else _impurity(data)
        stump = finish_tree(designer, plan)[0]
        if stump.node_count == 1:
            break
        allowed[stump.feature[0]], view = False, TreeView(bench.holding(stump))
        name, is_binary = view.features[stump.feature[0]], stump.n_children[0] == 2
        test = (
            words_for(view).condition(view.condition(1)) if is_binary else f"each value of {name}"
        )
        sides = branches[real], ends_of(stump, data.real.X) - 1
        agreement = _agreement(*sides) if tree.n_children[node] else np.nan
        found.append((name, test, float(merit / impurity), agreement))
    return sorted(found, key=lambda rival: -rival[2])[:n]


def _part_of(data: TrainingData, rows: np.ndarray, real: np.ndarray) -> TrainingData:
    table = data.table.take(rows)
    given = RealWeights(data.given.weights[real], data.given.cases[real], data.given.unit)
    columns = index_columns(table, data.columns.features.copy())
    return data._replace(
        table=table, columns=columns, real=data.real.take(real), skeleton=FREE, given=given
    )


def _impurity(data: TrainingData) -> float:
    """The squared error of the rows' statistics about their mean."""
    table, weight = data.table, data.table.weights.sum()
    if not len(table.soft):
        return weight - (np.bincount(table.y, table.weights) ** 2).sum() / weight
    deviations = table.soft - np.average(table.soft, axis=0, weights=table.weights)
    return table.weights @ (deviations**2).sum(axis=1)


def _agreement(ours: np.ndarray, theirs: np.ndarray) -> float:
    """Under the best matching of the two tests' branches."""
    counts = np.zeros((ours.max() + 1, theirs.max() + 1))
    np.add.at(counts, (ours, theirs), 1)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(ours))
