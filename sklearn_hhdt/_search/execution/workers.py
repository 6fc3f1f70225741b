"""Sharing jobs through joblib, so that the data reaches each worker once."""

import contextlib
import functools
import itertools
import pickle
import tempfile
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from ..._compat.filters import kept_filters
from ..._compat.libraries import dumps, local_backend
from .jobs import Outcome, OutOfTime
from .workload import Workload

# From jobs and a deadline to their outcomes.
RunJobs = Callable[[list[Any], float | None], list[Outcome]]

_CHUNKS_PER_THREAD = 24
_CHUNKS_PER_PROCESS = 2


@contextlib.contextmanager
def open_workers(workload: Workload, n_jobs: int | None) -> Iterator[RunJobs]:
    # Kernels release the GIL, and threads share the cache; scorers are mostly Python.
    prefer = "threads" if workload.scores_in_bulk else None
    backend, default_n_jobs = get_active_backend(prefer=prefer)
    n_workers = backend.effective_n_jobs(default_n_jobs if n_jobs is None else n_jobs)
    if n_workers == 1:
        yield workload.run
        return

    uses_threads, n_workers = getattr(backend, "uses_threads", False), max(1, n_workers)
    n_chunks = n_workers * (_CHUNKS_PER_THREAD if uses_threads else _CHUNKS_PER_PROCESS)
    pool = Parallel(n_jobs, prefer=prefer, batch_size=1, pre_dispatch="all")
    with kept_filters(), _shipped(workload, backend) as handles, pool:

        def run(jobs: list[Any], deadline: float | None) -> list[Outcome]:
            chunks = _chunks(jobs, -(-len(jobs) // n_chunks), n_workers)
            done: dict[int, list[Outcome]] = {}
            for handle in handles:
                left = [chunk for chunk in chunks if not done.get(chunk.start)]
                if not left:
                    break
                results = pool(delayed(_run)(handle, jobs[chunk], deadline) for chunk in left)
                if None in results:
                    raise OutOfTime
                done.update(zip((chunk.start for chunk in left), results, strict=True))
            return [outcome for start in sorted(done) for outcome in done[start]]

        try:
            yield run
        finally:
            workload.trees.cancel()  # threads cannot be killed, only told


def _chunks(jobs: list[Any], size: int, n_workers: int) -> list[slice]:
    """Runs of jobs on one fold. Each worker starts on a fold of its own, so that none waits."""
    turns, start = [], 0
    for place, (_, alike) in enumerate(itertools.groupby(job.fold for job in jobs)):
        stop = start + len(list(alike))
        for turn, first in enumerate(range(start, stop, size)):
            turns.append((place // n_workers, turn, first, min(first + size, stop)))
        start = stop
    return [slice(*turn[2:]) for turn in sorted(turns)]


@contextlib.contextmanager
def _shipped(workload: Workload, backend: Any) -> Iterator[list[Any]]:
    """Small things by which a job may find the workload, to try in turn; the last one will do."""
    if hasattr(backend, "client"):
        # Unlike scattered data, the result of a task can be made again if its workers die.
        with kept_filters("Sending large graph"):
            future = backend.client.submit(_identity, workload, pure=False)
        name = uuid.uuid4().hex
        try:
            # Dask drops spare copies every few seconds, and sends them anew for any job that holds
            # the future. So each worker keeps its own, and jobs first go without.
            yield [(name, None), (name, future)]
        finally:
            _forget(name)
            with contextlib.suppress(OSError):  # the cluster may be gone
                backend.client.run(_forget, name, on_error="ignore")
    elif local_backend(backend):
        with tempfile.TemporaryDirectory(prefix="sklearn_hhdt-") as folder:
            path = Path(folder, "workload.pickle")
            path.write_bytes(dumps(workload))
            yield [path]
    else:
        yield [workload]


def _identity(workload: Workload) -> Workload:
    return workload


@functools.lru_cache(maxsize=4)
def _load(path: Path) -> Workload:
    return pickle.loads(path.read_bytes())


@functools.lru_cache(maxsize=4)
def _shelf(name: str) -> list[Workload]:
    """Where a Dask worker keeps the workload of a search."""
    return []


def _forget(name: str) -> None:
    _shelf(name).clear()


def _find(handle: Any) -> Workload | None:
    if not isinstance(handle, tuple):
        return _load(handle) if isinstance(handle, Path) else handle
    name, sent = handle
    shelf = _shelf(name)
    if not shelf and sent is not None:
        # A Dask future stays one if joblib finds a single worker left, and runs the jobs here.
        shelf.append(sent if isinstance(sent, Workload) else sent.result())
    return shelf[0] if shelf else None


def _run(handle: Any, jobs: list[Any], deadline: float | None) -> list[Outcome] | None:
    """The outcomes: none if the workload is not at hand, and None if the time is up."""
    try:
        with kept_filters():  # a thread may outlast a search that is interrupted
            workload = _find(handle)
            return [] if workload is None else workload.run(jobs, deadline)
    except OutOfTime:  # raised through joblib, it would kill the pool of processes
        return None
