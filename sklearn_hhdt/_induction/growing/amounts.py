"""The amounts of a node's rows: their mean and their loss, and their anchors for its scans.

Reads the table's amounts; writes a node's summary and statistics, and the table's shares.
"""

import numpy as np

from ..builds import AMOUNTS, only_in
from ..data.anchors import as_merit, excess, origin_of, potential, share_of
from ..data.table import Table
from ..splitting.cut_queue import CutQueue
from .arena import Arena


@only_in(AMOUNTS)
def measure_amounts(
    index: int,
    parent: int,
    table: Table,
    rows: np.ndarray,
    weights: np.ndarray,
    arena: Arena,
    queue: CutQueue,
) -> None:
    if not len(table.amounts):  # interpreted, every build has everything
        return
    summary, rules = arena.summaries[index], queue.rules
    weight, total, low, high = 0.0, 0.0, np.inf, -np.inf
    for position in range(summary.n_rows):
        amount = table.amounts[rows[position]]
        weight += weights[position]
        total += weights[position] * amount
        low, high = min(low, amount), max(high, amount)
    mean, loss = min(max(total / weight, low), high), 0.0
    at_mean = potential(mean, rules.power) if rules.power else 0.0
    for position in range(summary.n_rows):
        amount = table.amounts[rows[position]]
        own = at_mean - potential(amount, rules.power) if rules.power else (amount - mean) ** 2 / 2
        loss += weights[position] * own
    if rules.power and not mean:  # the parent's rate counts as a prior of half an event
        above = arena.summaries[parent].level
        mean = above * rules.half_event / (rules.half_event + above * weight)
    arena.model.nodes[index].weight, summary.level = weight, mean
    summary.errors, summary.is_pure = max(0.0, loss) * rules.loss_scale, low == high
    summary.origin = origin_of(low, rules.power)
    summary.span = high - summary.origin


@only_in(AMOUNTS)
def set_anchors(
    index: int, table: Table, rows: np.ndarray, weights: np.ndarray, arena: Arena, queue: CutQueue
) -> None:
    """To the node's own range, so that its scans tell apart whatever its rows do."""
    if not len(table.amounts):
        return
    summary, stats, state = arena.summaries[index], arena.stats[index], queue.state
    stats[0], stats[1], n_real = 0.0, 0.0, 0
    for position in range(len(rows)):
        row = rows[position]
        share = share_of(table.amounts[row], summary.origin, summary.span)
        table.soft[row, 0], table.soft[row, 1] = 1 - share, share
        stats[0] += weights[position] * (1 - share)
        stats[1] += weights[position] * share
        n_real += row < queue.rules.n_real
    state.lowest = share_of(state.lowest, summary.origin, summary.span)
    state.highest = share_of(state.highest, summary.origin, summary.span)
    loss = summary.errors / queue.rules.loss_scale / arena.model.nodes[index].weight
    state.spread, state.n_real = as_merit(loss, summary.span, queue.rules.power), n_real


@only_in(AMOUNTS)
def count_clipping(
    index: int, lowest: float, highest: float, arena: Arena, queue: CutQueue
) -> None:
    """Add to a node's loss what it costs to answer within a range."""
    summary, rules = arena.summaries[index], queue.rules
    answer = min(max(summary.level, lowest), highest)
    if answer != summary.level:
        lost = arena.model.nodes[index].weight * excess(summary.level, answer, rules.power)
        summary.errors += lost * rules.loss_scale
