"""The Python that steers the kernels: it gives them what they ask for, and enforces the limits."""

import functools
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any, NamedTuple

import numpy as np

from .. import _limits as limits
from .._criteria import Criterion
from .._criteria.opcodes import Program, compile_formula
from .._kernels.arithmetic import TIE
from .._kernels.interruption import call_aside
from .._kernels.nodes import FREE
from .._kernels.records import enlarged
from .._model.terms import on_column
from .._model.tests import Test, is_complete
from . import plan, status, workspace
from .builds import CLASSES, choose_builds
from .data.columns import TrainingData
from .data.entries import RowStack
from .data.table import Table, draw_holdout
from .finishing.finish import finish_trees
from .finishing.space import Finisher
from .growing.arena import Arena
from .growing.given import Given, as_given
from .growing.grow import Bud, Grower, grow, plant
from .plan import Finish, Growth, Plan, Stops
from .splitting.best_split import Splitter
from .splitting.heads import ONE_EVENT
from .splitting.proposer import Proposer

# From this much work on, in the worst case, a kernel may outlast a user's patience.
_LONG_GROWTH = 200_000_000
_LONG_FINISH = 500_000
_MAX_ROWS_SORTED_ONCE = 256
# There is room to spare at first, within these sizes.
_FIRST_NODES = 2**17
_FIRST_NODE_CELLS = _FIRST_ROW_CELLS = 2**21
_ALL_FREE = as_given(FREE)
_GROWTH_RULES = [*Growth._fields[:-1], "is_c45"]


class SizeLimitError(ValueError):
    """A tree, or the rows in it, outgrew a stated limit."""


class GrownTree(NamedTuple):
    """An unpruned tree that outlives the engine's next growth."""

    stops: Stops
    n_nodes: int
    n_listed: int
    n_terms: int
    contents: list[np.ndarray]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.contents)


@functools.lru_cache(maxsize=64)
def _program(criterion: Criterion) -> Program | None:
    return None if criterion._formula is None else compile_formula(criterion._formula)


@functools.lru_cache(maxsize=2**12)
def _rule_values(growth: Growth) -> tuple[Any, ...]:
    """Those of `_GROWTH_RULES`."""
    criterion = growth.criterion
    code = plan.CRITERIA.index(str(criterion)) if criterion._formula is None else plan.FORMULA
    return code, *growth[1:-1], code in (plan.INFO_GAIN, plan.GAIN_RATIO)


@functools.lru_cache(maxsize=256)
def _stop_record(stops: Stops) -> plan.FinishRecord:
    return plan.as_records([Finish(stops)])[0]


class Engine:
    """Grows and finishes trees on one training set, one at a time.

    An engine made ``only_for`` one plan compiles less, and grows its one tree in the data's own
    sorted lists, to save their copy. `finish` writes to ``results``, which the caller sets.
    """

    results: Any = None
    _finisher: Finisher

    def __init__(self, data: TrainingData, only_for: Plan | None = None) -> None:
        self.data, table = data, data.table
        if data.scale:  # each node writes its own shares
            table = table.replace(soft=table.soft.copy())
        X, n_rows = table.X, len(table.y)
        build, finishing_build = choose_builds(data, only_for)
        self.rules = _new_rules(data)
        self._growth_rules = self.rules.base[_GROWTH_RULES]
        self._grower: Grower | None = None
        self._splitter = workspace.new_splitter(data, self.rules, build)
        self._idle_machine = workspace.IDLE_MACHINE if build is CLASSES else None
        self._index, routing = workspace.new_node_index(data), workspace.new_routing(data, build)
        self._routing = self._rerouting = routing
        if finishing_build is not build:
            self._rerouting = routing.replace(build=finishing_build)
        self._proposer: Proposer | None = None
        self._bars_columns = False
        self.no_rows = table.take(slice(0))
        self._parts = {(0.0, 0): (table, self.no_rows)}
        has_spare = data.traits.has_gaps and X.size < _FIRST_ROW_CELLS
        self._consumes = only_for is not None and not has_spare
        n_held = n_rows * (4 if has_spare else 1)
        self._stack = workspace.new_row_stack(n_held, data.columns.order[:0])
        self._max_nodes = min(limits.MAX_NODES, limits.MAX_NODE_CELLS // data.n_classes)
        capacity = min(_FIRST_NODES, _FIRST_NODE_CELLS // data.n_classes, self._max_nodes)
        capacity = min(capacity, 4 * n_rows + 64)
        self.arena = workspace.new_arena(capacity, data)
        self._buds = np.empty(capacity, Bud.dtype)
        self._renew_finisher(self._stack)
        self.n_grown, self._is_long = 0, False

    def grow(
        self,
        growth: Growth,
        stops: Stops,
        allowed: np.ndarray | None = None,
        tests: Test | int | None = None,
    ) -> None:
        """``allowed`` is a mask of the features to test; ``tests`` replace the skeleton."""
        tests = self.data.skeleton if tests is None else tests
        self._adopt(growth)
        data, order, program = self.data, self.data.columns.order, _program(growth.criterion)
        splitter, machine = self._splitter, self._idle_machine
        if program is not None:
            machine, splitter = workspace.new_machine(program, splitter, data)
        is_barred = False if allowed is None else ~allowed
        splitter.queue.candidates["is_barred"][: len(data.columns.features)] = is_barred
        if growth.max_terms > 1:
            if self._proposer is None or allowed is not None or self._bars_columns:
                self._proposer = Proposer(data, True if allowed is None else allowed)
            self._bars_columns = allowed is not None
            splitter = splitter.replace(sums=self._proposer.sums_of(growth.max_terms))
            splitter.sums.status["node"] = -1
        # Such a formula usually reaches its bound within a few features of a wide table.
        is_wide = order.shape[1] <= min(_MAX_ROWS_SORTED_ONCE, len(order))
        sorts_once = is_wide and program is not None and program.is_cell_sum
        sorts_once |= is_complete(tests)  # then no node reads the sorted lists
        self.rules["sorts_once"] = sorts_once

        if self._consumes and not (growth.thresholds == plan.AS_J48 or sorts_once):
            self._stack = self._stack.replace(order=order)
        elif not sorts_once and len(self._stack.order) < len(order):
            own_order = np.empty((len(order), len(self._stack.rows)), np.int64)
            self._stack = self._stack.replace(order=own_order)
        self._stops, slack = stops, plan.J48_SLACK * (growth.thresholds == plan.AS_J48)
        given = _ALL_FREE if tests == FREE else as_given(tests, slack)
        self._grow_from(0, given, splitter, machine)

    def hold_out(self, held: np.ndarray) -> None:
        """Grow later trees without the rows of a mask."""
        table = self._parts[0.0, 0][0]
        weights = np.where(held, 0.0, self.data.table.weights)
        self._parts[0.0, 0] = table.replace(weights=weights), self.no_rows

    def add_trees(self, trees: list[Test]) -> list[int]:
        """Pass the rows through trees that leave nothing to grow; return their roots."""
        self.rules["sorts_once"], roots = True, []
        # As branches of one tree, since making one takes as long as growing a small one.
        given = as_given(Test(on_column(0), tuple(trees), 0.0))
        for place in range(1, len(trees) + 1):
            roots.append(root := self.n_grown)
            if root == len(self._buds):
                self._reserve(2 * root)
            self._grow_from(root, given, self._splitter, self._idle_machine, place)
        return roots

    def _grow_from(
        self, root: int, given: Given, splitter: Splitter, machine: Any, place: int = 0
    ) -> None:
        """The root follows the given test at ``place``."""
        data, stop_record = self.data, _stop_record(self._stops)
        plant(
            root, place, self.table, data.columns, self._stack, self._buds, self.arena, self.rules
        )
        self._index.home[: len(data.real.y)] = root
        order, sorts_once = data.columns.order, self.rules["sorts_once"]

        def step() -> int:
            stack = self._stack.replace(order=order) if sorts_once else self._stack
            grower = self._grower_of(stack, splitter, given)
            arguments = self.table, data.columns, self.arena, stop_record, grower, machine
            while (outcome := grow(*arguments)) == status.NEEDS_SUMS:
                splitter.sums.status["node"] = self._propose_sums()
            return outcome

        def widen() -> None:
            self._stack = self._wider(self._stack)

        self._run(step, widen, self._max_nodes, self._is_long)
        self.n_grown = int(self.arena.usage["n_nodes"])

    def _grower_of(self, stack: RowStack, splitter: Splitter, given: Given) -> Grower:
        """Kept between trees, as making a bundle takes as long as growing a small one."""
        old = self._grower
        is_same = old and (old.stack, old.splitter, old.given) == (stack, splitter, given)
        if not (old and is_same and old.buds is self._buds):
            old = Grower(stack, self._buds, self._index, splitter, self._routing, given)
        self._grower = old
        return old

    def _propose_sums(self) -> int:
        """For the node that the grower stopped at, which is returned."""
        assert self._proposer is not None
        arena = self.arena
        node = arena.pending.nodes[arena.pending.height["n"] - 1]
        start = self._buds["start"][node]
        span = slice(start, start + arena.summaries["n_rows"][node])
        rows, weights = self._stack.rows[span], self._stack.weights[span]
        self._proposer.propose(self.table, rows, weights, arena.stats[node])
        return node

    def cancel(self) -> None:
        """From another thread, make the running kernel and all later ones give up."""
        self.rules["cancelled"] = True

    def save(self) -> GrownTree:
        n_nodes, usage = self.n_grown, self.arena.usage
        n_listed, n_terms = int(usage["n_listed"]), int(usage["n_terms"])
        lengths = n_nodes, n_nodes, n_nodes, n_listed, n_terms
        contents = [part[:n].copy() for part, n in zip(self.arena.contents, lengths, strict=True)]
        return GrownTree(self._stops, n_nodes, n_listed, n_terms, contents)

    def load(self, growth: Growth, tree: GrownTree) -> None:
        self._adopt(growth)
        sizes = tree.n_nodes, tree.n_listed, tree.n_terms
        self.n_grown = tree.n_nodes
        self._reserve(*sizes)
        for target, source in zip(self.arena.contents, tree.contents, strict=True):
            if len(source):
                target[: len(source)] = source

    def finish(self, finishes: np.ndarray, test: Table, start: int = 0) -> dict[int, Exception]:
        """Finish the grown tree in several ways, and test each, into lines from ``start`` on.

        Returns the errors of those that pass a limit.
        """
        if 2 * self.n_grown + 64 > len(self._buds):
            self._reserve(2 * self.n_grown + 64)
        sizes, errors = self.results.lines["n_nodes"][start : start + len(finishes)], {}

        def step() -> int:
            tables = self.table, self._holdout, test
            while True:
                work = self.arena, self._finisher, self.results
                outcome = finish_trees(self.n_grown, *tables, finishes, *work, start)
                if outcome != status.NEEDS_GROUPS:
                    return outcome
                self._add_groups(len(test.y))

        def widen() -> None:
            raiser = self._finisher.raiser
            self._finisher = self._finisher.replace(
                raiser=raiser.replace(stack=self._wider(raiser.stack))
            )

        is_long = self._is_long or len(finishes) * self.n_grown > _LONG_FINISH
        while 0 in sizes.tolist():
            try:
                self._run(step, widen, 4 * self._max_nodes, is_long)
            except SizeLimitError as error:
                line = int(np.argmin(sizes != 0))
                errors[line], sizes[line] = error.with_traceback(None), -1
        # Empty leaves take no room here, but would in a fitted tree.
        too_large = [line for line, size in enumerate(sizes.tolist()) if size > self._max_nodes]
        return {**errors, **{line: self._too_many_nodes() for line in too_large}}

    def finished(self) -> tuple[Arena, np.ndarray]:
        """The arena, and the nodes of the last finished tree in breadth-first order."""
        return self.arena, self._finisher.order[: self.arena.usage["n_finished"]]

    @property
    def nbytes(self) -> int:
        parts = sum(held.nbytes + table.weights.nbytes for table, held in self._parts.values())
        rooms = self._splitter, self._index, self._stack, self.arena, self._buds, self._finisher
        return parts + sum(room.nbytes for room in (*rooms, self._proposer) if room is not None)

    def _adopt(self, growth: Growth) -> None:
        table, values = self.data.table, _rule_values(growth)
        self._growth_rules[0] = values
        self.rules["min_rows"] = growth.least_rows(len(self.data.real.y))
        self.rules["min_rows"] += growth.min_events * ONE_EVENT
        # An odd formula may peel off a few rows at a time, and so make a very deep tree.
        passes = max(40 * self.data.n_classes, len(table.y) if values[0] == plan.FORMULA else 0)
        self._is_long = table.X.size * passes > _LONG_GROWTH
        key = growth.holdout_fraction, growth.holdout_seed
        if key not in self._parts:
            held = draw_holdout(table.y, *key)
            weights = np.where(held, 0.0, table.weights)
            self._parts[key] = table.replace(weights=weights), table.take(held)
        self.table, self._holdout = self._parts[key]

    def _run(
        self, step: Callable[[], int], widen: Callable[[], None], max_nodes: int, is_long: bool
    ) -> None:
        def work() -> None:
            while (outcome := step()) != status.DONE:
                if outcome == status.NEEDS_ROWS:
                    widen()
                else:
                    self._answer(outcome, max_nodes)

        if is_long:
            call_aside(work, self.cancel)
        else:
            work()

    def _answer(self, outcome: int, max_nodes: int) -> None:
        """Give a kernel the room that it asks for, or raise what it could not."""
        model = self.arena.model
        if outcome == status.NEEDS_NODES:
            if len(model.nodes) >= max_nodes:
                raise self._too_many_nodes()
            self._reserve(min(2 * len(model.nodes), max_nodes))
        elif outcome == status.NEEDS_ITEMS:
            self._reserve(0, 2 * len(model.listed), 2 * len(model.terms))
        elif outcome == status.NEEDS_BUDGET_ROOM:
            knapsack = self._finisher.knapsack
            if len(knapsack.losses) > limits.MAX_NODE_CELLS:
                raise self._too_many_nodes()
            knapsack = knapsack.replace(losses=np.empty(4 * len(knapsack.losses)))
            self._finisher = self._finisher.replace(knapsack=knapsack)
        elif outcome == status.CANCELLED:
            raise CancelledError
        elif outcome == status.TOO_MANY_COPIES:
            raise SizeLimitError(
                "missing_distribute='all_branches' made more than the limit of "
                f"{self.rules['max_row_copies']:,} copies of rows. Set max_depth, or choose "
                "another missing_distribute."
            )
        else:
            raise NotImplementedError("The engine has no kernel for this criterion or pruner.")

    def _too_many_nodes(self) -> SizeLimitError:
        return SizeLimitError(
            f"The tree outgrew the limit of {self._max_nodes:,} nodes. Set max_depth, raise "
            "min_samples_branch, or use binary_splits=True for features with many values."
        )

    def _reserve(self, n_nodes: int, n_listed: int = 0, n_terms: int = 0) -> None:
        self.arena = workspace.with_room(self.arena, n_nodes, n_listed, n_terms)
        if n_nodes > len(self._buds):
            self._buds = enlarged(self._buds, n_nodes)
            self._renew_finisher(self._finisher.raiser.stack)

    def _renew_finisher(self, stack: RowStack) -> None:
        capacity, routing = len(self._buds), self._rerouting
        self._finisher = workspace.new_finisher(self.data, capacity, stack, routing, self.rules)

    def _add_groups(self, n_rows: int) -> None:
        old = self.results
        room = 2 * len(old.actual) + n_rows
        self.results = old.replace(
            probabilities=enlarged(old.probabilities, room), actual=enlarged(old.actual, room)
        )

    def _wider(self, stack: RowStack) -> RowStack:
        rows, weights, order = stack.rows, stack.weights, stack.order
        n_rows, width = len(self.data.table.y), len(order) + 2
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


def _new_rules(data: TrainingData) -> plan.Rules:
    """The rules that follow from the data. Those of a growth are added for each tree."""
    rules, costs = plan.Rules.new(), data.costs
    copies = limits.MAX_ROW_COPIES_PER_ROW * len(data.table.y)
    rules["max_row_copies"] = max(copies, limits.MIN_ROW_COPIES_LIMIT)
    rules["n_real"] = len(data.real.y)
    rules["is_constrained"] = data.n_classes == 2 and data.columns.features["direction"].any()
    rules["loss_unit"] = costs[costs > 0].min(initial=1.0)
    rules["loss_margin"] = 1.0
    if scale := data.scale:
        rules["loss_unit"], rules["loss_margin"] = 0.0, 1 + TIE
        rules["power"], rules["loss_scale"] = scale.loss.power, scale.loss_scale
        rules["half_event"] = scale.half_event
    return rules
