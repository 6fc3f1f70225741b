"""Structured arrays whose elements the kernels read and write by attribute."""

from typing import Any

import numpy as np

# One element of such an array. Kernels get it by reference, so writes reach the array.
Record = Any

# Widens an index, so that a helper is compiled once, whatever the field that it came from.
as_index: Any = np.int64


def record_type(**fields: str) -> np.dtype:
    """No field may be named as an attribute of ``np.record``, which hides it when interpreted."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def new_record(dtype: np.dtype) -> Record:
    return np.zeros(1, dtype)[0]


def as_bytes(records: np.ndarray) -> np.ndarray:
    """A view that NumPy copies far faster than it does records."""
    return records.view(np.uint8)


def enlarged(array: np.ndarray, length: int, axis: int = 0) -> np.ndarray:
    shape = (*array.shape[:axis], length, *array.shape[axis + 1 :])
    result = np.empty(shape, array.dtype)
    source, target = (as_bytes(x) if x.dtype.names else x for x in (array, result))
    target[tuple(map(slice, source.shape))] = source
    return result


def frozen(array: np.ndarray, dtype: Any) -> np.ndarray:
    """A contiguous, read-only view, so that nothing can alter what the user passed."""
    result = np.asarray(array, dtype, order="C")
    result = result.view() if result.flags.aligned else result.copy()
    result.setflags(write=False)
    return result
