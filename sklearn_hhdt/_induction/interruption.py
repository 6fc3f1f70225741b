"""Letting Ctrl-C end a long kernel, inside which Python cannot notice it."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait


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
