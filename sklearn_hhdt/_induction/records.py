"""Structured arrays whose elements the kernels read and write by attribute."""

from typing import Any

import numpy as np

# One element of such an array. Kernels get it by reference, so writes reach the array.
Record = Any


def record_type(**fields: str) -> np.dtype:
    """No field may be named as an attribute of ``np.record``, which hides it when interpreted."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def new_record(dtype: np.dtype) -> Record:
    return np.zeros(1, dtype)[0]


def as_bytes(records: np.ndarray) -> np.ndarray:
    """A view that NumPy copies far faster than it does records."""
    return records.view(np.uint8)


def frozen(array: np.ndarray, dtype: Any) -> np.ndarray:
    """A contiguous, read-only view, so that nothing can alter what the user passed."""
    result = np.require(array, dtype, ["C", "A", "E"]).view()
    result.flags.writeable = False
    return result
