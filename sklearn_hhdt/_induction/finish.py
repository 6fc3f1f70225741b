"""From one grown tree to the finished trees of many designs, and their test results."""

import numpy as np

from . import design
from .bundle import Bundle
from .data import Table
from .error_based import Pruner, prune_error_based
from .jit import helper, inlined, kernel
from .nodes import CANCELLED, DONE, NEEDS_NODES, Arena, copy_tree, count_nodes
from .predict import predict_label
from .prune import (
    collapse,
    count_holdout_errors,
    prune_cost_complexity,
    prune_minimum_error,
    prune_pessimistic,
    prune_reduced_error,
)
from .records import Record


class Results(Bundle):
    """A line for each finish."""

    hits: np.ndarray  # by class: the test weight that is predicted as it, and rightly
    predicted: np.ndarray  # by class: all the test weight that is predicted as it
    n_nodes: np.ndarray
    cost: np.ndarray


@kernel
def finish_trees(
    n_grown: int,
    table: Table,
    holdout: Table,
    test: Table,
    finishes: np.ndarray,
    arena: Arena,
    pruner: Pruner,
    results: Results,
    start: int,
) -> int:
    """Finish and test the tree in the first ``n_grown`` nodes, once for each of ``finishes``.

    The last finished tree is left with its root at ``n_grown``. ``n_nodes`` marks the lines that
    are done, so a second call carries on.
    """
    is_current = False
    for index in range(len(finishes)):
        finish, line = finishes[index], start + index
        if pruner.rules.cancelled:
            return CANCELLED
        if results.n_nodes[line]:
            is_current = False
            continue
        if not (is_current and _gives_same_tree(finish, finishes[index - 1])):
            status = _finish(n_grown, table, holdout, finish, arena, pruner)
            if status != DONE:
                return status
            is_current = True
        hits, predicted = results.hits[line], results.predicted[line]
        _test(
            pruner.extras,
            n_grown,
            test,
            arena,
            finish.missing_predict,
            pruner.counts,
            hits,
            predicted,
        )
        results.n_nodes[line], results.cost[line] = count_nodes(arena, n_grown), arena.usage.cost
    return DONE


@inlined
def _gives_same_tree(a: Record, b: Record) -> bool:
    return (
        a.pruning == b.pruning < design.COST_COMPLEXITY  # holdouts use missing_predict
        and a.strength == b.strength
        and a.raising == b.raising
        and a.max_depth == b.max_depth
        and a.min_fraction == b.min_fraction
        and a.max_accuracy == b.max_accuracy
    )


@inlined
def _finish(
    root: int, table: Table, holdout: Table, finish: Record, arena: Arena, pruner: Pruner
) -> int:
    usage = arena.usage
    usage.n_nodes, usage.n_pending = root, 0
    if 2 * root > len(arena.nodes):
        return NEEDS_NODES
    usage.cost = copy_tree(arena, 0, finish, table.X.shape[1])
    nodes = arena.nodes[: usage.n_nodes]
    collapse(nodes, root)
    usage.cost += (len(nodes) - root) * (1 if finish.pruning == design.NO_PRUNING else 2)
    if finish.pruning == design.ERROR_BASED:
        return prune_error_based(root, table, arena, finish, pruner)
    _prune_otherwise(pruner.extras, root, holdout, finish, arena)
    return DONE


@helper
def _prune_otherwise(
    extras: design.Extras, root: int, holdout: Table, finish: Record, arena: Arena
) -> None:
    if extras is None:
        return
    nodes = arena.nodes[: arena.usage.n_nodes]
    if finish.pruning == design.MINIMUM_ERROR:
        prune_minimum_error(nodes, root, arena.counts, finish.strength)
    elif finish.pruning == design.PESSIMISTIC:
        prune_pessimistic(nodes, root, finish.strength)
    elif finish.pruning != design.NO_PRUNING and len(holdout.y):
        weight = count_holdout_errors(root, holdout, arena, finish.missing_predict)
        if finish.pruning == design.REDUCED_ERROR:
            prune_reduced_error(nodes, root)
        else:
            prune_cost_complexity(arena, root, weight, finish.strength)


@helper
def _test(
    extras: design.Extras,
    root: int,
    test: Table,
    arena: Arena,
    strategy: int,
    spare: np.ndarray,
    hits: np.ndarray,
    predicted: np.ndarray,
) -> None:
    if extras is None:
        return
    for row in range(len(test.y)):
        label = predict_label(test.X[row], root, arena, strategy, spare)
        predicted[label] += test.weights[row]
        hits[label] += test.weights[row] * (label == test.y[row])


@kernel
def list_breadth_first(nodes: np.ndarray, root: int, out: np.ndarray) -> int:
    out[0], place, end = root, 0, 1
    while place < end:
        node = nodes[out[place]]
        for child in range(node.first_child, node.first_child + node.n_children):
            out[end] = child
            end += 1
        place += 1
    return end
