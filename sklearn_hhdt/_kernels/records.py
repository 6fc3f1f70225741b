"""Structured arrays whose elements the kernels read and write by attribute."""

from typing import Annotated, Any, ClassVar, Self

import numpy as np

# The types of fields, by NumPy's names for them.
f8 = Annotated[float, "f8"]
i8 = Annotated[int, "i8"]
i4 = Annotated[int, "i4"]
i1 = Annotated[int, "i1"]
u4 = Annotated[int, "u4"]

# Widens an index, so that a helper is compiled once, whatever the field that it came from.
as_index: Any = np.int64


class Record:
    """Describes one element of such an array. Kernels get it by reference, so writes reach it.

    No field may be named as an attribute of ``np.record``, which hides it when interpreted.
    """

    dtype: ClassVar[np.dtype]

    def __init_subclass__(cls, parts: tuple[type, ...] = ()) -> None:
        """It also has the fields of ``parts``, in which anything but a number is a code."""
        plain, fields = {float: "f8", bool: "?"}, {}
        for name, kind in (item for each in (*parts, cls) for item in each.__annotations__.items()):
            fields[name] = getattr(kind, "__metadata__", [plain.get(kind, "i8")])[0]
        assert not any(hasattr(np.record, name) for name in fields)
        cls.dtype = np.dtype((np.record, np.dtype(list(fields.items()), align=True)))

    @classmethod
    def new(cls) -> Self:
        return np.zeros(1, cls.dtype)[0]

    def __getitem__(self, name: str) -> Any:
        """Python reads and writes fields by name, which is quicker."""

    def __setitem__(self, name: str, value: Any) -> None: ...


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
