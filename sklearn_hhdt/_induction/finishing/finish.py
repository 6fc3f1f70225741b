"""From one grown tree to the finished trees of many designs, and their test results.

Reads the grown tree; writes a copy of it after it in the `Arena`, a `Finisher` and `Results`.
"""

import numpy as np

from ..._compat.jit import inlined, kernel, on_demand
from ..._kernels.arithmetic import EPSILON
from ..._kernels.nodes import list_breadth_first
from ..._kernels.records import as_index
from .. import plan, status
from ..data.table import Table
from ..growing.arena import Arena, copy_tree, restore_fixed
from ..plan import FinishRecord
from .answers import write_answers
from .budget import keep_within_budget
from .error_based import prune_error_based
from .floor import enforce_floor
from .losses import collapse, loss_of, loss_unit
from .pruners import prune_by_cutting
from .results import Results, measure_size, test_amounts, test_tree
from .space import Finisher


@kernel
def finish_trees(
    n_grown: int,
    table: Table,
    holdout: Table,
    test: Table,
    finishes: np.ndarray,
    arena: Arena,
    finisher: Finisher,
    results: Results,
    start: int,
) -> int:
    """Finish and test the tree in the first ``n_grown`` nodes, once for each of ``finishes``.

    The last finished tree is left in ``finisher.order``. Lines that are done are passed over, so a
    second call carries on.
    """
    is_current, order = False, finisher.order[:0]
    for index in range(len(finishes)):
        finish, line = finishes[index], results.lines[start + index]
        if finisher.rules.cancelled:
            return status.CANCELLED
        if line.n_nodes:
            is_current = False
            continue
        if results.usage.n_groups + len(test.y) > len(results.actual):
            return status.NEEDS_GROUPS
        if not (is_current and finish.repeats_tree):
            outcome = _prune(n_grown, table, holdout, finish, arena, finisher)
            if outcome == status.DONE and finisher.rules.min_rows > 1 - finish.raising:
                _count_and_cut(n_grown, table, arena, finisher)
            if outcome == status.DONE and finish.max_leaves < plan.UNLIMITED:
                outcome = _limit_leaves(n_grown, finish, arena, finisher)
            if outcome != status.DONE:
                return outcome
            order = finisher.order[: list_breadth_first(arena.model.nodes, n_grown, finisher.order)]
            is_current = True
        write_answers(order, arena, finish.smoothing, finisher)
        test_tree(order, test, arena, finish.missing_predict, finisher, results, start + index)
        if len(test.amounts):
            test_amounts(n_grown, test, arena, finish.missing_predict, results, line)
        measure_size(arena.model, order, finisher.features, finisher.is_paid, line)
        line.loss, is_needed = 0.0, finisher.rules.evolves or finisher.rules.loss_scale > 0
        for node in order[: len(order) * is_needed]:
            if not arena.model.nodes[node].n_children:
                line.loss += loss_of(arena, as_index(node), finish.loss, finisher)
        line.cost, arena.usage.n_finished = arena.usage.cost, len(order)
    return status.DONE


@inlined
def _prune(
    root: int, table: Table, holdout: Table, finish: FinishRecord, arena: Arena, finisher: Finisher
) -> int:
    usage, ledger = arena.usage, finisher.ledger
    usage.n_nodes, arena.pending.height.n = root, 0
    if 2 * root > len(arena.summaries):
        return status.NEEDS_NODES
    usage.cost = copy_tree(arena, finish, table.X.shape[1])
    for index in range(root, usage.n_nodes):
        ledger[index].as_leaf = loss_of(arena, index, finish.loss, finisher)
    collapse(
        arena, root, ledger, loss_unit(finish.loss, finisher.rules), finisher.rules.loss_margin
    )
    restore_fixed(arena, root)
    usage.cost += (usage.n_nodes - root) * (1 if finish.pruner == plan.NO_PRUNING else 2)
    if finish.pruner == plan.NO_PRUNING:
        return status.DONE
    if finish.pruner == plan.ERROR_BASED:
        return prune_error_based(root, table, arena, finish, finisher.raiser)
    outcome = prune_by_cutting(root, holdout, finish, arena, finisher)
    restore_fixed(arena, root)
    return outcome


@on_demand
def _count_and_cut(root: int, table: Table, arena: Arena, finisher: Finisher) -> None:
    order = finisher.order[: list_breadth_first(arena.model.nodes, root, finisher.order)]
    enforce_floor(order, table, arena.model, finisher.rules, finisher.group_of)
    restore_fixed(arena, root)


@on_demand
def _limit_leaves(root: int, finish: FinishRecord, arena: Arena, finisher: Finisher) -> int:
    nodes, ledger = arena.model.nodes, finisher.ledger
    order = finisher.order[: list_breadth_first(nodes, root, finisher.order)]
    for index in order:  # anew, as raising changes what the nodes hold
        ledger[index].as_leaf = loss_of(arena, as_index(index), finish.loss, finisher)
        if arena.summaries[index].n_fixed:
            ledger[index].as_leaf = np.inf
    tolerance = EPSILON * loss_unit(finish.loss, finisher.rules)
    margin = finisher.rules.loss_margin
    fits = keep_within_budget(nodes, order, ledger, finish, tolerance, margin, finisher.knapsack)
    return status.DONE if fits else status.NEEDS_BUDGET_ROOM
