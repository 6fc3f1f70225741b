"""The Python that steers the kernels: it makes room, enforces limits and allows Ctrl-C."""

import functools
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from typing import NamedTuple

import numpy as np

from .. import _limits as limits
from .._criteria import Criterion
from .._criteria.opcodes import Program, compile_formula
from . import nodes
from .data import Table, TrainingData, make_table
from .design import (
    CRITERIA,
    FINISH,
    FORMULA,
    GAIN_RATIO,
    INFO_GAIN,
    J48_SLACK,
    Design,
    Finish,
    Growth,
    finishes_as_c45,
    growth_extras,
)
from .divide import RowStack
from .finish import Results, finish_trees, list_breadth_first
from .grow import grow, plant
from .records import as_bytes
from .workspace import enlarged, new_arena, new_machine, new_pruner, new_stack, new_workspace

NO_STOPS = Finish()

# From this much work on, in the worst case, a kernel may outlast a user's patience.
_LONG_GROWTH = 200_000_000
_LONG_FINISH = 500_000
_MAX_ROWS_SORTED_ONCE = 256
# Room costs nothing until it is used, so there is some to spare at first, within these sizes.
_FIRST_NODE_CELLS = _FIRST_ROW_CELLS = 2**21


class SizeLimitError(ValueError):
    """A tree, or the rows in it, outgrew a stated limit."""


class GrownTree(NamedTuple):
    """An unpruned tree that outlives the engine's next growth."""

    nodes: np.ndarray
    counts: np.ndarray
    groups: np.ndarray

    @property
    def nbytes(self) -> int:
        return self.nodes.nbytes + self.counts.nbytes + self.groups.nbytes


@functools.lru_cache(maxsize=64)
def _program(criterion: Criterion) -> Program | None:
    return None if criterion._formula is None else compile_formula(criterion._formula)


def draw_holdout(y: np.ndarray, fraction: float, seed: int) -> np.ndarray:
    """A mask of the rows set aside: a share of each class, but never its last row."""
    shuffled = np.random.RandomState(seed).permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    sizes = np.bincount(y)
    quotas = np.minimum(np.floor(fraction * sizes + 0.5 + 1e-9), sizes - 1)
    places = np.arange(len(y)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    mask = np.zeros(len(y), bool)
    mask[by_class] = places < np.repeat(quotas, sizes)
    return mask


class Engine:
    """Grows and finishes trees on one training set, one at a time.

    An engine made ``only_for`` one design compiles less, and grows its one tree in the data's own
    sorted lists, to save their copy.
    """

    def __init__(self, data: TrainingData, only_for: Design | None = None) -> None:
        self._data, self._consume = data, only_for is not None
        self._work = new_workspace(data, growth_extras(only_for.growth) if only_for else True)
        is_c45 = only_for is not None and finishes_as_c45(only_for)
        X, y = data.table.X, data.table.y
        self.no_rows = Table(X[:0], y[:0], data.table.weights[:0])
        self._parts = {(0.0, 0): (data.table, self.no_rows)}
        has_spare = data.traits.has_gaps and X.size < _FIRST_ROW_CELLS
        self._consume &= not has_spare
        self._stack = new_stack(len(y) * (4 if has_spare else 1), data.columns.order[:0])
        self._pruner = new_pruner(self._stack, self._work, None if is_c45 else True)
        self._fixed_bytes = sum(part.nbytes for part in self._work)
        self._max_nodes = min(limits.MAX_NODES, limits.MAX_NODE_CELLS // data.n_classes)
        capacity = min(4 * len(y) + 64, _FIRST_NODE_CELLS // data.n_classes, self._max_nodes)
        self._arena = new_arena(capacity, data.n_classes, len(self._work.division.branches) + 256)
        self._n_grown = 0
        self._is_long = False
        copies = max(limits.MAX_ROW_COPIES_PER_ROW * len(y), limits.MIN_ROW_COPIES_LIMIT)
        self._work.rules["max_row_copies"] = copies

    def grow(self, growth: Growth, stops: Finish = NO_STOPS) -> None:
        self._adopt(growth)
        data, work, rules = self._data, self._work, self._work.rules
        order, program = data.columns.order, _program(growth.criterion)
        machine, splitter = None, work.splitter
        if program is not None:
            machine, splitter = new_machine(program, splitter, data)
        # Such a formula usually reaches its bound within a few features of a wide table.
        is_wide = order.shape[1] <= min(_MAX_ROWS_SORTED_ONCE, len(order))
        sorts_once = is_wide and program is not None and program.is_cell_sum
        rules["sorts_once"] = sorts_once

        if self._consume and not (growth.j48 or sorts_once):
            self._stack = self._stack.replace(order=order)
        elif not sorts_once and len(self._stack.order) < len(order):
            own_order = np.empty((len(order), len(self._stack.rows)), np.int64)
            self._stack = self._stack.replace(order=own_order)
        plant(self._table, data.columns, self._stack, self._arena, rules)
        stop_record = np.array([stops], FINISH)[0]

        def step() -> int:
            stack = self._stack.replace(order=order) if sorts_once else self._stack
            return grow(
                self._table,
                data.columns,
                stack,
                self._arena,
                stop_record,
                work.labels,
                splitter,
                work.division,
                machine,
            )

        def widen() -> None:
            self._stack = self._wider(self._stack)

        self._run(step, widen, self._max_nodes, self._is_long)
        self._n_grown = int(self._arena.usage["n_nodes"])

    def cancel(self) -> None:
        """From another thread, make the running kernel and all later ones give up."""
        self._work.rules["cancelled"] = True

    def save(self) -> GrownTree:
        arena, end = self._arena, self._n_grown
        groups = arena.groups[: arena.usage["n_groups"]]
        return GrownTree(
            as_bytes(arena.nodes[:end]).copy(), arena.counts[:end].copy(), groups.copy()
        )

    def load(self, growth: Growth, tree: GrownTree) -> None:
        self._adopt(growth)
        self._n_grown = len(tree.counts)
        self._reserve(self._n_grown, len(tree.groups))
        as_bytes(self._arena.nodes[: self._n_grown])[:] = tree.nodes
        self._arena.counts[: self._n_grown] = tree.counts
        self._arena.groups[: len(tree.groups)] = tree.groups

    def new_results(self, n_lines: int) -> Results:
        hits, predicted = np.zeros((2, n_lines, self._data.n_classes))
        return Results(hits, predicted, np.zeros(n_lines, np.int64), np.zeros(n_lines, np.int64))

    def finish(
        self, finishes: np.ndarray, test: Table, results: Results, start: int = 0
    ) -> dict[int, Exception]:
        """Finish the grown tree in several ways, and test each, into lines from ``start`` on.

        Returns the errors of those that pass a limit.
        """
        self._reserve(2 * self._n_grown + 64, 0)
        sizes, errors = results.n_nodes[start : start + len(finishes)], {}

        def step() -> int:
            return finish_trees(
                self._n_grown,
                self._table,
                self._holdout,
                test,
                finishes,
                self._arena,
                self._pruner,
                results,
                start,
            )

        def widen() -> None:
            self._pruner = self._pruner.replace(stack=self._wider(self._pruner.stack))

        while not sizes.all():
            try:
                self._run(step, widen, 4 * self._max_nodes, self._finish_is_long(len(finishes)))
            except SizeLimitError as error:
                line = int(np.argmin(sizes != 0))
                errors[line], sizes[line] = error.with_traceback(None), -1
        # Empty leaves take no room here, but would in a fitted tree.
        for line in (sizes > self._max_nodes).nonzero()[0].tolist():
            errors[line] = self._too_many_nodes()
        return dict(errors)

    def _finish_is_long(self, n_finishes: int) -> bool:
        return self._is_long or n_finishes * self._n_grown > _LONG_FINISH

    @property
    def nbytes(self) -> int:
        parts = sum(held.nbytes + table.weights.nbytes for table, held in self._parts.values())
        return (
            self._fixed_bytes
            + self._stack.nbytes
            + self._pruner.stack.nbytes
            + self._arena.nbytes
            + parts
        )

    def finished(self) -> tuple[nodes.Arena, np.ndarray]:
        """The arena, and the nodes of the last finished tree in breadth-first order."""
        order = self._arena.pending
        return self._arena, order[: list_breadth_first(self._arena.nodes, self._n_grown, order)]

    def _too_many_nodes(self) -> SizeLimitError:
        return SizeLimitError(
            f"The tree outgrew the limit of {self._max_nodes:,} nodes. Set max_depth, raise "
            "min_samples_branch, or use binary_splits=True for features with many values."
        )

    def _adopt(self, growth: Growth) -> None:
        name, table = str(growth.criterion), self._data.table
        X, y, weights = table.X, table.y, table.weights
        code = CRITERIA.index(name) if name in CRITERIA else FORMULA
        rules = self._work.rules
        rules["criterion"], rules["is_c45"] = code, code in (INFO_GAIN, GAIN_RATIO)
        for field in ("binary_splits", "j48", "min_branch", "missing_split", "missing_distribute"):
            rules[field] = getattr(growth, field)
        self._arena.usage["slack"] = J48_SLACK if growth.j48 else 0.0
        # An odd formula may peel off a few rows at a time, and so make a very deep tree.
        passes = max(40 * self._data.n_classes, len(y) if code == FORMULA else 0)
        self._is_long = X.size * passes > _LONG_GROWTH
        key = (growth.holdout_fraction, growth.seed if growth.holdout_fraction else 0)
        if key not in self._parts:
            held = draw_holdout(y, *key)
            self._parts[key] = (
                make_table(X, y, np.where(held, 0.0, weights)),
                make_table(X[held], y[held], weights[held]),
            )
        self._table, self._holdout = self._parts[key]

    def _run(
        self, step: Callable[[], int], widen: Callable[[], None], max_nodes: int, is_long: bool
    ) -> None:
        while (status := self._call_aside(step) if is_long else step()) != nodes.DONE:
            arena = self._arena
            if status == nodes.NEEDS_NODES:
                if len(arena.nodes) >= max_nodes:
                    raise self._too_many_nodes()
                self._reserve(min(2 * len(arena.nodes), max_nodes), 0)
            elif status == nodes.NEEDS_GROUPS:
                self._reserve(0, 2 * len(arena.groups))
            elif status == nodes.NEEDS_ROWS:
                widen()
            elif status == nodes.CANCELLED:
                raise CancelledError
            else:
                raise SizeLimitError(
                    "missing_distribute='all_branches' made more than the limit of "
                    f"{self._work.rules.max_row_copies:,} copies of rows. Set max_depth, or choose "
                    "another missing_distribute."
                )

    def _call_aside(self, step: Callable[[], int]) -> int:
        """Run a kernel in a thread of its own, as Python cannot notice Ctrl-C inside one."""
        if threading.current_thread() is not threading.main_thread():
            return step()
        pool = ThreadPoolExecutor(1)
        try:
            future = pool.submit(step)
            while not wait([future], timeout=0.1).done:
                pass
            return future.result()
        except BaseException:
            self.cancel()
            raise
        finally:
            pool.shutdown(wait=False)

    def _reserve(self, n_nodes: int, n_groups: int) -> None:
        arena = self._arena
        if n_nodes > len(arena.nodes):
            fields = ("nodes", "counts", "pending", "shares")
            arena = arena.replace(**{f: enlarged(getattr(arena, f), n_nodes) for f in fields})
        if n_groups > len(arena.groups):
            arena = arena.replace(groups=enlarged(arena.groups, n_groups))
        self._arena = arena

    def _wider(self, stack: RowStack) -> RowStack:
        rows, weights, order = stack.rows, stack.weights, stack.order
        n_rows, width = len(self._data.table.y), len(order) + 2
        most = max(limits.MAX_HELD_CELLS_PER_CELL * n_rows, limits.MIN_HELD_CELLS_LIMIT // width)
        if len(rows) >= most:
            raise SizeLimitError(
                f"Rows with missing values were sent down so many branches that more than the "
                f"limit of {most:,} were held at once. Use binary_splits=True, or "
                "missing_distribute='largest_branch'."
            )
        capacity = min(most, len(rows) * 3 // 2 + 64)
        return RowStack(
            enlarged(rows, capacity), enlarged(weights, capacity), enlarged(order, capacity, axis=1)
        )
