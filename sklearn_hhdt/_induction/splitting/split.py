"""What the search for a split is given, and what it returns.

`add_local` reads a table and writes its ``counts``.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._compat.bundle import Bundle
from ..._compat.jit import inlined
from ..._kernels.nodes import NUMERIC
from ..data.entries import RowStack
from ..data.table import Table

NO_FEATURE = NO_HOME = -1


class NodeIndex(Bundle):
    """Lookups for the node that is being split. A *local* class is one of those in the node."""

    weight_of: np.ndarray  # by row
    visit_of: np.ndarray  # by row: the visit of the last node that held it
    home: np.ndarray  # by row: the one node in which it counts as a real row, or NO_HOME
    heads: np.ndarray  # by row: what it counts for there
    local: np.ndarray  # by class: its local class, or -1
    classes: np.ndarray  # by local class: its class
    totals: np.ndarray  # by local class


class NodeRows(NamedTuple):
    """The node that is being split."""

    rows: np.ndarray
    weights: np.ndarray
    start: int  # on the stack
    stack: RowStack
    lookup: NodeIndex


class Split(NamedTuple):
    """A test, with the fields of a Node, and its merit. ``n_branches`` is 0 if there is none.

    Its listed values are in the splitter's ``listed``, and its terms in ``sums.terms``, from
    ``first_item`` on.
    """

    merit: float
    kind: int
    feature: int
    threshold: float
    slack: float
    n_branches: int
    first_item: int
    n_items: int
    listed_branch: int
    missing_branch: int


NO_SPLIT = Split(-np.inf, NUMERIC, NO_FEATURE, np.nan, 0.0, 0, 0, 0, 0, 0)


@inlined
def known_against_missing(merit: float, feature: int) -> Split:
    return Split(merit, NUMERIC, feature, np.inf, 0.0, 2, 0, 0, 0, 1)


@inlined
def add_local(
    counts: np.ndarray,
    n_present: int,
    table: Table,
    index: NodeIndex,
    row: int | np.uint32,
    weight: float,
) -> None:
    """Add a row's weight to ``counts``, by local class."""
    if len(table.soft):
        for label in range(n_present):
            counts[label] += weight * table.soft[row, np.uint32(index.classes[label])]
    else:
        counts[np.uint32(index.local[table.y[row]])] += weight


@inlined
def heads_of(lookup: NodeIndex, row: Any, node: int) -> int:
    return lookup.heads[row] * (lookup.home[row] == node)
