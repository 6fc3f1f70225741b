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
    nodes = model.nodes.take(order)
    inner = nodes["n_children"] > 0
    widths = np.where(inner, nodes["n_branches"], 0)
    firsts = np.repeat(1 + np.cumsum(widths) - widths, nodes["n_children"])
    places = np.concatenate([[0], firsts + nodes["branch"][1:]])
    size = 1 + int(widths.sum())

    def spread(values: np.ndarray, where: np.ndarray, default: float) -> np.ndarray:
        result = np.full(size, default, values.dtype)
        result[places[where]] = values[where]
        return result

    def items(where: np.ndarray) -> np.ndarray:
        starts, lengths = nodes["first_item"][where], nodes["n_items"][where]
        if not len(starts):
            return starts
        return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)

    def with_all_classes(values: np.ndarray) -> np.ndarray:
        if values.shape[1] == training.n_all_classes:
            return values
        result = np.zeros((size, training.n_all_classes))
        result[:, training.class_places] = values
        return result

    # An empty leaf has no weight, and its parent's answer.
    answering, is_empty = np.concatenate([order[:1], np.repeat(order, widths)]), np.ones(size, bool)
    answering[places], is_empty[places] = order, False
    origins = arena.summaries["line"][answering]
    answers, further = model.probabilities.take(answering, axis=0), {}
    if scale := training.scale:
        class_weights = model.nodes["weight"][answering, None]
        further = {"value": answers[:, 0] * scale.unit, "is_log": scale.loss.link is LOG}
        if formulas:
            losses = np.where(is_empty, 0, arena.summaries["errors"][answering])
            below = np.bincount(np.repeat(places, widths), losses[1:], size)
            factor = 2 * scale.unit ** (2 - scale.loss.power) / scale.loss_scale
            further["test_gains"] = factor * (losses - below) * (spread(widths, inner, 0) > 0)
        leaves = places[~inner].tolist() if formulas else []
        further |= formula_arrays({leaf: formulas[origins[leaf]] for leaf in leaves})
    else:
        class_weights = with_all_classes(arena.stats.take(origins, axis=0))
    class_weights[is_empty] = 0
    grouped, summed = (inner & (nodes["kind"] == kind) for kind in (GROUPED, SUM))
    terms = model.terms[items(summed)]
    return {name: terms[field] for field, name in TERM_ARRAYS.items()} | {
        "feature": spread(np.where(summed, SEVERAL_FEATURES, nodes["feature"]), inner, -1),
        "threshold": spread(nodes["threshold"], inner, np.nan),
        "n_children": spread(widths, inner, 0),
        "class_weights": class_weights,
        "probabilities": answers[:, :0] if scale else with_all_classes(answers),
        "n_listed": spread(nodes["n_items"], grouped, 0),
        "listed_values": model.listed[items(grouped)],
        "listed_branch": spread(nodes["listed_branch"], grouped, 0),
        "missing_branch": spread(nodes["missing_branch"], inner, -1),
        "n_terms": spread(nodes["n_items"], summed, 0),
        "costs": training.all_costs,
        **further,
    }
