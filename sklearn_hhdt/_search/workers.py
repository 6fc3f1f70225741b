"""Sharing jobs through joblib, so that the data reaches each worker once."""

import contextlib
import functools
import pickle
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import joblib
from joblib.parallel import get_active_backend

from .workload import Outcome, Workload

RunJobs = Callable[[list[Any]], list[Outcome]]

_CHUNKS_PER_THREAD = 24
_CHUNKS_PER_PROCESS = 2
_LOCAL_PROCESS_BACKENDS = ("LokyBackend", "MultiprocessingBackend")


@contextlib.contextmanager
def open_workers(workload: Workload, n_jobs: int | None) -> Iterator[RunJobs]:
    # Kernels release the GIL, and threads share the cache; scorers are mostly Python.
    prefer = "threads" if workload.shares_trees else None
    backend, default_n_jobs = get_active_backend(prefer=prefer)
    n_workers = backend.effective_n_jobs(default_n_jobs if n_jobs is None else n_jobs)
    if n_workers == 1:
        yield workload.run
        return

    uses_threads = getattr(backend, "uses_threads", False)
    n_chunks = max(1, n_workers) * (_CHUNKS_PER_THREAD if uses_threads else _CHUNKS_PER_PROCESS)
    pool = joblib.Parallel(n_jobs, prefer=prefer, batch_size=1, pre_dispatch="all")
    with _shipped(workload, backend) as handle, pool:

        def run(jobs: list[Any]) -> list[Outcome]:
            step = max(1, -(-len(jobs) // n_chunks))
            chunks = [jobs[start : start + step] for start in range(0, len(jobs), step)]
            if len(chunks) < 2 and uses_threads:
                return workload.run(jobs)
            results = pool(joblib.delayed(_run)(handle, chunk) for chunk in chunks)
            return [outcome for chunk in results for outcome in chunk]

        try:
            yield run
        finally:
            workload.cancel()  # threads cannot be killed, only told


@contextlib.contextmanager
def _shipped(workload: Workload, backend: Any) -> Iterator[Any]:
    """Something small by which a job finds the workload."""
    if hasattr(backend, "client"):
        # Unlike scattered data, the result of a task can be made again if its workers die.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            future = backend.client.submit(_identity, workload, pure=False)
        yield future
    elif type(backend).__name__ in _LOCAL_PROCESS_BACKENDS:
        with tempfile.TemporaryDirectory(prefix="sklearn_hhdt-") as folder:
            path = Path(folder, "workload.pickle")
            path.write_bytes(_pickled(workload))
            yield path
    else:
        yield workload


def _pickled(workload: Workload) -> bytes:
    # Loky's pickler also handles the lambdas and notebook classes that scorers often are.
    from joblib.externals.loky.backend.reduction import dumps

    return bytes(dumps(workload))


def _identity(workload: Workload) -> Workload:
    return workload


@functools.lru_cache(maxsize=1)
def _load(handle: Any) -> Workload:
    # A Dask future stays one if joblib finds a single worker left, and runs the jobs here.
    return pickle.loads(handle.read_bytes()) if isinstance(handle, Path) else handle.result()


def _run(handle: Any, jobs: list[Any]) -> list[Outcome]:
    return (handle if isinstance(handle, Workload) else _load(handle)).run(jobs)
