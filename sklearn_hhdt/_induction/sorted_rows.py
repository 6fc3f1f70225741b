"""A node's rows in the order of one numeric feature, as the scans need them."""

from typing import NamedTuple

import numpy as np

from .bundle import Bundle
from .data import Table
from .design import J48_GAP, SCORE_CLASS_FILLED, SCORE_FILLED, Extras
from .divide import RowStack
from .entries import MISSING_RANK, rank_of, row_of
from .fills import find_fills
from .jit import helper, inlined, view
from .records import Record


class Labels(Bundle):
    """Facts about the node that is being split, by row and by class."""

    weight_of: np.ndarray  # by row
    visit_of: np.ndarray  # by row: the visit of the last node that held it
    marks: np.ndarray  # by row: the branch that it goes to
    sides: np.ndarray  # the same for two branches, in a byte, so that more rows fit in the cache
    local: np.ndarray  # by class: its place among the classes that occur here
    totals: np.ndarray  # by local class


class NodeRows(NamedTuple):
    """The node that is being split."""

    rows: np.ndarray
    weights: np.ndarray
    start: int  # on the stack
    stack: RowStack
    labels: Labels


class Lists(Bundle):
    filtered: np.ndarray
    rebuilt: np.ndarray
    fills: np.ndarray


@view
def node_entries(node: NodeRows, slot: int, lists: Lists, rules: Record, visit: int) -> np.ndarray:
    entries = node.stack.order[slot, node.start : node.start + len(node.rows)]
    if rules.sorts_once:
        _filter(node.stack.order[slot], node.labels.visit_of, visit, lists.filtered)
        entries = lists.filtered[: len(node.rows)]
    return entries


@inlined
def _filter(entries: np.ndarray, visit_of: np.ndarray, visit: int, out: np.ndarray) -> None:
    count = 0
    for entry in entries:
        out[np.uint64(count)] = entry
        count += visit_of[row_of(entry)] == visit


@inlined
def count_known(entries: np.ndarray) -> int:
    low, high = 0, len(entries)
    if rank_of(entries[high - 1]) != MISSING_RANK:
        return high
    while low < high:
        middle = (low + high) // 2
        low, high = (
            (low, middle) if rank_of(entries[middle]) == MISSING_RANK else (middle + 1, high)
        )
    return low


@inlined
def value_of(entry: int, table: Table, feature: int, fills: np.ndarray) -> float:
    value = table.X[row_of(entry), feature]
    return fills[table.y[row_of(entry)]].value if np.isnan(value) else value


@view
def scannable(
    entries: np.ndarray,
    table: Table,
    feature: int,
    is_crowded: bool,
    node: NodeRows,
    lists: Lists,
    rules: Record,
    extras: Extras,
) -> np.ndarray:
    """The entries to scan: missing ones dropped or filled in, ranks rising just at the cuts."""
    n_known = count_known(entries)
    fills_gaps = (
        n_known < len(entries) and SCORE_FILLED <= rules.missing_split <= SCORE_CLASS_FILLED
    )
    result = entries[:n_known]
    if fills_gaps:
        result = lists.rebuilt[: len(entries)]
        _merge_filled(extras, entries, table, feature, node, lists, rules)
    if fills_gaps or (rules.j48 and is_crowded):
        source, result = result, lists.rebuilt[: len(result)]
        _rerank(source, table, feature, lists.fills, J48_GAP if rules.j48 else 0.0, result)
    return result


@helper
def _merge_filled(
    extras: Extras,
    entries: np.ndarray,
    table: Table,
    feature: int,
    node: NodeRows,
    lists: Lists,
    rules: Record,
) -> None:
    """Rebuild the list with the missing entries where their fill values belong."""
    if extras is None:
        return
    fills, out, n_known = lists.fills, lists.rebuilt[: len(entries)], count_known(entries)
    by_class = rules.missing_split == SCORE_CLASS_FILLED
    find_fills(table, feature, node.rows, node.weights, by_class, fills)
    n_read = n_written = 0
    fill = np.nan
    while n_written < len(out):
        previous, fill = fill, np.inf
        for label in range(len(fills) - 1):
            if not fills[label].value <= previous:
                fill = min(fill, fills[label].value)
        while n_read < n_known and table.X[row_of(entries[n_read]), feature] <= fill:
            out[n_written] = entries[n_read]
            n_read, n_written = n_read + 1, n_written + 1
        for entry in entries[n_known:]:
            if fills[table.y[row_of(entry)]].value == fill:
                out[n_written] = entry
                n_written += 1


@helper
def _rerank(
    entries: np.ndarray, table: Table, feature: int, fills: np.ndarray, gap: float, out: np.ndarray
) -> None:
    rank, previous = 0, np.inf
    for position in range(len(entries)):
        value = value_of(entries[position], table, feature, fills)
        rank += previous + gap < value
        out[position], previous = (rank << 32) | row_of(entries[position]), value
