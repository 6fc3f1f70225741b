"""Letting Ctrl-C end a long kernel, inside which Python cannot notice it."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

_CELLS_PER_CALL = 2**21


def batches(n_rows: int, cells_per_row: int) -> list[slice]:
    """Slices short enough that Ctrl-C is noticed between them."""
    step = max(1, _CELLS_PER_CALL // cells_per_row)
    return [slice(start, start + step) for start in range(0, n_rows, step)]


def call_aside(work: Callable[[], None], cancel: Callable[[], None]) -> None:
    """Work in a thread of its own, while this one listens."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    pool = ThreadPoolExecutor(1)
    try:
        future = pool.submit(work)
        while not wait([future], timeout=0.1).done:
            pass
    except BaseException:
        cancel()
        raise
    finally:
        pool.shutdown(wait=False)
    return future.result()
