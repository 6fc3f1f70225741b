"""Keeping the sorted lists sorted as a node's rows go to its children."""

import numpy as np

from .divide import EVERYWHERE, Division, RowStack
from .entries import rank_of, row_of
from .jit import helper, inlined
from .sorted_rows import Labels


@helper
def partition_order(
    stack: RowStack,
    start: int,
    n_rows: int,
    division: Division,
    labels: Labels,
    spare: np.ndarray,
) -> None:
    """Split every list as `deal_rows` has just split the rows."""
    branches, used = division.branches, division.used[: division.outcome.n_used]
    # Of two branches, one stays where the node was; a side then has a bit for each.
    staying = used[0] if branches[used[0]].start == start else used[len(used) - 1]
    moving = branches[used[0] + used[len(used) - 1] - staying]
    for position in range(n_rows):
        row, mark = division.spare_rows[position], division.destinations[position]
        if len(used) == 2:
            side = 0 if mark < 0 else 1 + (mark != staying)
            labels.sides[row] = 3 if mark == EVERYWHERE else side
        else:
            labels.marks[row] = mark

    for slot in range(len(stack.order)):
        line = stack.order[slot]
        entries = line[start : start + n_rows]
        if rank_of(entries[0]) == rank_of(entries[n_rows - 1]):
            # A constant feature is never read again, except for this test of its two ends.
            entry = entries[0]
            for branch in used:
                record = branches[branch]
                line[record.start] = line[record.start + record.n_rows - 1] = entry
        elif len(used) == 2:
            _part_in_two(entries, labels.sides, spare)
            target = line[moving.start : moving.start + moving.n_rows]
            for position in range(len(target)):
                target[position] = spare[position]
        else:
            _part_in_many(line, entries, labels.marks, spare, division)


@inlined
def _part_in_two(entries: np.ndarray, sides: np.ndarray, moved: np.ndarray) -> None:
    n_kept = n_moved = 0
    for position in range(len(entries)):
        entry = entries[position]
        side = int(sides[row_of(entry)])
        entries[np.uint64(n_kept)] = moved[np.uint64(n_moved)] = entry
        n_kept += side & 1
        n_moved += side >> 1


@inlined
def _part_in_many(
    line: np.ndarray, entries: np.ndarray, marks: np.ndarray, spare: np.ndarray, division: Division
) -> None:
    branches, used = division.branches, division.used[: division.outcome.n_used]
    for position in range(len(entries)):
        spare[position] = entries[position]
    for branch in used:
        branches[branch].cursor = branches[branch].start
    for entry in spare[: len(entries)]:
        mark = marks[row_of(entry)]
        if mark >= 0:
            line[branches[mark].cursor] = entry
            branches[mark].cursor += 1
        elif mark == EVERYWHERE:
            for branch in used:
                line[branches[branch].cursor] = entry
                branches[branch].cursor += 1
