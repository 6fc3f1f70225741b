"""A node's rows in the order of one numeric candidate, as the scans need them.

Reads the node's sorted lists and a column of values by row; writes `SpareLists`.
"""

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import inlined, on_demand, view
from ..data.entries import MISSING_RANK, prefetch_list, rank_of, row_of
from ..data.fills import find_fills
from ..plan import AS_J48, J48_GAP, SCORE_CLASS_FILLED, SCORE_FILLED, Rules
from .cut_queue import CutQueue
from .split import NodeRows


class SpareLists(Bundle):
    filtered: np.ndarray
    rebuilt: np.ndarray
    fills: np.ndarray


@view
def node_entries(
    node: NodeRows, slot: int, lists: SpareLists, rules: Rules, visit: int
) -> np.ndarray:
    entries = node.stack.order[slot, node.start : node.start + len(node.rows)]
    if rules.sorts_once:
        _filter(node.stack.order[slot], node.lookup.visit_of, visit, lists.filtered)
        entries = lists.filtered[: len(node.rows)]
    else:
        prefetch_list(node.stack.order, slot + 2, node.start, node.start + len(node.rows))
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
        is_missing = rank_of(entries[middle]) == MISSING_RANK
        low, high = (low, middle) if is_missing else (middle + 1, high)
    return low


@inlined
def value_of(entry: int, column: np.ndarray, y: np.ndarray, fills: np.ndarray) -> float:
    value = column[row_of(entry)]
    return fills[y[row_of(entry)]].value if np.isnan(value) else value


@view
def scannable(
    entries: np.ndarray,
    column: np.ndarray,
    y: np.ndarray,
    is_crowded: bool,
    node: NodeRows,
    lists: SpareLists,
    queue: CutQueue,
) -> np.ndarray:
    """The entries to scan: missing ones dropped or filled in, ranks rising just at the cuts."""
    n_known, rules = count_known(entries), queue.rules
    fills_gaps = SCORE_FILLED <= rules.missing_split <= SCORE_CLASS_FILLED
    fills_gaps &= n_known < len(entries)
    result = entries[:n_known]
    if fills_gaps:
        result = lists.rebuilt[: len(entries)]
        _merge_filled(entries, column, y, node, lists, queue)
    if fills_gaps or (rules.thresholds == AS_J48 and is_crowded):
        source, result = result, lists.rebuilt[: len(result)]
        _rerank(source, column, y, lists.fills, J48_GAP * (rules.thresholds == AS_J48), result)
    return result


@on_demand
def _merge_filled(
    entries: np.ndarray,
    column: np.ndarray,
    y: np.ndarray,
    node: NodeRows,
    lists: SpareLists,
    queue: CutQueue,
) -> None:
    """Rebuild the list with the missing entries where their fill values belong."""
    fills, out, n_known = lists.fills, lists.rebuilt[: len(entries)], count_known(entries)
    by_class = queue.rules.missing_split == SCORE_CLASS_FILLED
    find_fills(column, y, node.rows, node.weights, by_class, fills)
    n_read = n_written = 0
    fill = np.nan
    while n_written < len(out):
        previous, fill = fill, np.inf
        for label in range(len(fills) - 1):
            if not fills[label].value <= previous:
                fill = min(fill, fills[label].value)
        while n_read < n_known and column[row_of(entries[n_read])] <= fill:
            out[n_written] = entries[n_read]
            n_read, n_written = n_read + 1, n_written + 1
        for entry in entries[n_known:]:
            if fills[y[row_of(entry)]].value == fill:
                out[n_written] = entry
                n_written += 1


@on_demand
def _rerank(
    entries: np.ndarray,
    column: np.ndarray,
    y: np.ndarray,
    fills: np.ndarray,
    gap: float,
    out: np.ndarray,
) -> None:
    rank, previous = rank_of(entries[0]), np.inf  # a bulk stays one
    for position in range(len(entries)):
        value = value_of(entries[position], column, y, fills)
        rank += previous + gap < value
        out[position], previous = (rank << 32) | row_of(entries[position]), value
