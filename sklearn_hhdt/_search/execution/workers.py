"""Sharing jobs through joblib, so that the data reaches each worker once."""

import contextlib
import functools
import itertools
import pickle
import tempfile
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
    with kept_filters(), _shipped(workload, backend) as handle, pool:

        def run(jobs: list[Any], deadline: float | None) -> list[Outcome]:
            chunks = _chunks(jobs, -(-len(jobs) // n_chunks), n_workers)
            results = pool(delayed(_run)(handle, jobs[chunk], deadline) for chunk in chunks)
            if None in results:
                raise OutOfTime
            in_order = sorted(zip(chunks, results, strict=True), key=lambda pair: pair[0].start)
            return [outcome for _, outcomes in in_order for outcome in outcomes]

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
def _shipped(workload: Workload, backend: Any) -> Iterator[Any]:
    """Something small by which a job finds the workload."""
    if hasattr(backend, "client"):
        # Unlike scattered data, the result of a task can be made again if its workers die.
        with kept_filters("Sending large graph"):
            future = backend.client.submit(_identity, workload, pure=False)
        yield future
    elif local_backend(backend):
        with tempfile.TemporaryDirectory(prefix="sklearn_hhdt-") as folder:
            path = Path(folder, "workload.pickle")
            path.write_bytes(dumps(workload))
            yield path
    else:
        yield workload


def _identity(workload: Workload) -> Workload:
    return workload


@functools.lru_cache(maxsize=4)
def _load(handle: Any) -> Workload:
    # A Dask future stays one if joblib finds a single worker left, and runs the jobs here.
    return pickle.loads(handle.read_bytes()) if isinstance(handle, Path) else handle.result()


def _run(handle: Any, jobs: list[Any], deadline: float | None) -> list[Outcome] | None:
    try:
        with kept_filters():  # a thread may outlast a search that is interrupted
            return (handle if isinstance(handle, Workload) else _load(handle)).run(jobs, deadline)
    except OutOfTime:  # raised through joblib, it would kill the pool of processes
        return None
