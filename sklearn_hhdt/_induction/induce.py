"""From training data and a plan to a fitted `Tree`."""

from typing import Any

import numpy as np

from .._kernels.interruption import batches
from .._kernels.nodes import GROUPED, SUM
from .._kernels.predict import Survey, survey_rows
from .._model.losses import LOG
from .._model.running import new_stack
from .._model.terms import Formula
from .._model.tests import Test
from .._model.tree import (
    SEVERAL_FEATURES,
    TERM_ARRAYS,
    Tree,
    formula_arrays,
    kernel_model,
)
from .data.columns import TrainingData
from .designing import Designer
from .equivalence import essential_growth
from .growing.arena import Arena
from .plan import AS_J48, J48_SLACK, Plan, as_records
from .sizing import with_size_settled
from .workspace import new_results


def induce(training: TrainingData, plan: Plan) -> tuple[Tree, int]:
    """Fit one tree, using up the training data; return it and its counted cost."""
    plan = plan._replace(growth=essential_growth(plan.growth, training.traits))
    return _fit(Designer(training, only_for=plan), plan)


def pass_rows(tests: Test | int, training: TrainingData, plan: Plan) -> tuple[Tree, int]:
    """The tree of some tests, with the statistics and answers that a design gives it on the rows.

    Free branches are grown and pruned. The training data can be used again.
    """
    plan = plan._replace(growth=essential_growth(plan.growth, training.traits))
    return _fit(Designer(training._replace(skeleton=tests)), plan)


def _fit(designer: Designer, plan: Plan) -> tuple[Tree, int]:
    plan = with_size_settled(plan, designer)
    designer.grow(plan.growth, plan.finish.stops)
    cost = finish_tree(designer, plan)
    return fitted_tree(designer, plan), cost


def finish_tree(designer: Designer, plan: Plan) -> int:
    """Finish the tree that has been grown, and return its counted cost."""
    engine = designer.engine
    engine.results = new_results(1, designer.data)
    if errors := designer.finish(as_records([plan.finish]), engine.no_rows):
        raise errors[0]
    return int(engine.results.lines["cost"][0])


def fitted_tree(designer: Designer, plan: Plan, counts_rows: bool = True) -> Tree:
    """The tree that was last finished. One that is only to predict need not count its rows."""
    engine, training = designer.engine, designer.data
    state = _write_out(*engine.finished(), training, designer.formulas)
    (size, width), given, real = state["class_weights"].shape, training.given, training.real
    survey = Survey(
        rows=np.zeros((size, width), np.int64),
        weights=np.zeros((size, width)),
        totals=np.zeros(size if training.scale else 0),
        below=np.full(size, -np.inf),
        above=np.full(size, np.inf),
    )
    # The tree views these arrays, which the kernel then fills.
    state |= {
        "class_rows": survey.rows,
        "real_weights": survey.weights,
        "real_totals": survey.totals,
    }
    state |= {"value_below": survey.below, "value_above": survey.above}
    state["class_weights"] *= max(1.0, given.unit)
    slack = J48_SLACK if plan.growth.thresholds == AS_J48 else 0.0
    tree = Tree(**state, slack=slack, weight_unit=min(1.0, given.unit))
    by_row = real.X, real.y, real.amounts, given.weights, given.cases
    for rows in batches(len(real.y) * counts_rows, 16 + size // 64 * training.traits.has_gaps):
        X, y, amounts, weights, cases = (each[rows] for each in by_row)
        survey_rows(X, y, amounts, weights, cases, kernel_model(tree), new_stack(tree), survey)
    survey.totals[:] *= training.scale.unit if training.scale else 1
    survey.below[np.isnan(tree.threshold)] = survey.above[np.isnan(tree.threshold)] = np.nan
    return tree


def _write_out(
    arena: Arena, order: np.ndarray, training: TrainingData, formulas: dict[int, Formula]
) -> dict[str, Any]:
    """The arrays of a Tree, with the empty leaves put in. ``formulas`` are by grown node."""
    model = arena.model
    answering, is_empty = _with_empty_leaves(model.nodes, order)
    nodes, size = model.nodes.take(answering), len(answering)
    inner = (nodes["n_children"] > 0) & ~is_empty
    widths = nodes["n_branches"] * inner
    n_listed, n_terms = (nodes["n_items"] * (inner & (nodes["kind"] == x)) for x in (GROUPED, SUM))

    def items(lengths: np.ndarray) -> np.ndarray:
        ends = lengths.cumsum()
        return np.arange(ends[-1]) + (nodes["first_item"] - ends + lengths).repeat(lengths)

    def with_all_classes(values: np.ndarray) -> np.ndarray:
        if values.shape[1] == training.n_all_classes:
            return values
        result = np.zeros((size, training.n_all_classes))
        result[:, training.class_places] = values
        return result

    origins = arena.summaries["line"][answering]
    answers, further = model.probabilities.take(answering, axis=0), {}
    if scale := training.scale:
        class_weights = nodes["weight"][:, None].copy()
        further = {"value": answers[:, 0] * scale.unit, "is_log": scale.loss.link is LOG}
        if formulas:
            losses = np.where(is_empty, 0, arena.summaries["errors"][answering])
            below = np.bincount(np.arange(size).repeat(widths), losses[1:], size)
            factor = 2 * scale.unit ** (2 - scale.loss.power) / scale.loss_scale
            further["test_gains"] = factor * (losses - below) * inner
        leaves = np.flatnonzero(~(inner | is_empty)).tolist() if formulas else []
        further |= formula_arrays({leaf: formulas[origins[leaf]] for leaf in leaves})
    else:
        class_weights = with_all_classes(arena.stats.take(origins, axis=0))
    class_weights[is_empty] = 0
    terms = model.terms[items(n_terms)]
    return {name: terms[field] for field, name in TERM_ARRAYS.items()} | {
        "feature": np.where(n_terms, SEVERAL_FEATURES, np.where(inner, nodes["feature"], -1)),
        "threshold": np.where(inner, nodes["threshold"], np.nan),
        "n_children": widths,
        "class_weights": class_weights,
        "probabilities": answers[:, :0] if scale else with_all_classes(answers),
        "n_listed": n_listed,
        "listed_values": model.listed[items(n_listed)],
        "listed_branch": nodes["listed_branch"] * (n_listed > 0),
        "missing_branch": np.where(inner, nodes["missing_branch"], -1),
        "n_terms": n_terms,
        "costs": training.all_costs,
        **further,
    }


def _with_empty_leaves(nodes: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By node of the `Tree`: the grown node that answers for it, and whether that is its parent."""
    n_children = nodes["n_children"][order]
    widths = nodes["n_branches"][order] * (n_children > 0)
    places = (1 + widths.cumsum() - widths).repeat(n_children) + nodes["branch"][order[1:]]
    answering = np.concatenate([order[:1], order.repeat(widths)])
    is_empty = np.ones(len(answering), bool)
    answering[places], is_empty[places], is_empty[0] = order[1:], False, False
    return answering, is_empty
