"""The engines and the grown trees that candidates share, and stopping them in time."""

import contextlib
import itertools
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from typing import Any

from ..._induction.data.columns import TrainingData
from ..._induction.data.table import Table
from ..._induction.designing import Designer
from ..._induction.engine import SizeLimitError
from ..._induction.equivalence import essential_growth
from ..._induction.induce import finish_tree
from ..._induction.plan import Growth, Plan, Stops, loosest
from ..._induction.sizing import with_size_settled
from ..data.cache import Cache
from .jobs import FitJob, TreeJob


class SharedTrees:
    def __init__(self, cache: Cache) -> None:
        self._cache, self._is_cancelled, self.n_grown = cache, False, 0
        self._busy: set[Designer] = set()

    def __reduce__(self) -> Any:
        # Dask copies a workload from a worker that may be busy with it.
        return SharedTrees, (self._cache,)

    def cancel(self) -> None:
        self._is_cancelled = True
        for designer in list(self._busy):
            designer.engine.cancel()

    def check_time(self, deadline: float | None) -> None:
        if self._is_cancelled or (deadline is not None and time.time() >= deadline):
            raise CancelledError

    @contextlib.contextmanager
    def designer(
        self, job: Any, training: TrainingData, deadline: float | None
    ) -> Iterator[Designer]:
        key = ("engine", job.fold, job.preparation.key, threading.get_ident())
        designer = self._cache.take(key) or Designer(training)
        self._busy.add(designer)
        cancel = designer.engine.cancel
        alarm = threading.Timer(deadline - time.time(), cancel) if deadline else None
        try:
            self.check_time(deadline)
            if alarm:
                alarm.start()
            yield designer
        finally:
            self._busy.discard(designer)
            if alarm:
                alarm.cancel()
        self._cache.put(key, designer, designer.engine.nbytes + training.nbytes)

    def _load_tree(self, designer: Designer, job: Any, growth: Growth) -> bool:
        """Have the designer hold the shared tree; False if that is past a limit."""
        key = ("tree", job.fold, job.preparation.key, growth)
        tree = self._cache.get(key)
        stops = loosest(tree.trees.stops, job.stops) if tree else job.stops
        if tree and (tree.trees.stops == stops or growth.evolves):  # which has its own limits
            designer.load(growth, tree)
        elif tree is not False:
            try:
                designer.grow(growth, stops)
                tree = designer.save()
                self.n_grown += 1
            except SizeLimitError:
                tree = False
            self._cache.put(key, tree, tree.nbytes if tree else 0)
        return bool(tree)

    def derive(
        self, designer: Designer, job: TreeJob, test: Table, start: int
    ) -> dict[int, Exception]:
        growth = essential_growth(job.growth, designer.data.traits)
        if self._load_tree(designer, job, growth):
            return designer.finish(job.finishes, test, start)

        # The whole tree is past a limit, but a stop rule may keep a candidate's own within it.
        errors: dict[int, Exception] = {}
        first = 0
        for stops, alike in itertools.groupby(job.finishes[list(Stops._fields)].tolist()):
            end = first + len(list(alike))
            try:
                designer.grow(growth, Stops(*stops))
                by_line = designer.finish(job.finishes[first:end], test, start + first)
            except SizeLimitError as error:
                by_line = dict.fromkeys(range(end - first), error.with_traceback(None))
            errors |= {first + line: cause for line, cause in by_line.items()}
            first = end
        return errors

    def finish(self, designer: Designer, job: FitJob, plan: Plan) -> int:
        """Have the designer hold a candidate's finished tree, and return its cost."""
        plan = plan._replace(growth=essential_growth(plan.growth, designer.data.traits))
        plan = with_size_settled(plan, designer)
        if not self._load_tree(designer, job, plan.growth):
            designer.grow(plan.growth, plan.finish.stops)
        return finish_tree(designer, plan)
