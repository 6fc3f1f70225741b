"""A digest of data and settings that is the same in every process and release."""

import functools
import hashlib
import types
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import scipy.sparse as sparse

from .._classifiers.frames import read_frame

_MAX_DEPTH = 12
_PLAIN = (type(None), bool, int, float, str, bytes)


def fingerprint(value: Any) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(value, _MAX_DEPTH):
        digest.update(piece.encode(errors="backslashreplace") if isinstance(piece, str) else piece)
        digest.update(b"\0")
    return digest.hexdigest()


def _pieces(value: Any, depth: int) -> Iterator[Any]:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, _PLAIN):
        yield repr(value)
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biufmM":
        yield f"{value.dtype.str}{value.shape}"
        yield np.ascontiguousarray(value).tobytes()
    elif depth:
        parts = _parts(value)
        yield f"[{len(parts)}"
        for part in parts:
            yield from _pieces(part, depth - 1)


def _parts(value: Any) -> Any:
    """What an object consists of, as far as it can change a score."""
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return value
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Mapping):
        return sorted(value.items(), key=lambda item: repr(item[0]))
    if sparse.issparse(value):
        rows = value.tocsr()
        return rows.shape, rows.indptr, rows.indices, rows.data
    if isinstance(value, type | types.ModuleType):
        return [value.__name__]
    if hasattr(value, "get_params"):
        return type(value).__name__, value.get_params(deep=False)
    if hasattr(value, "columns"):
        return tuple(read_frame(value))
    if hasattr(value, "to_numpy") and hasattr(value, "__len__"):
        return [value.to_numpy()]
    return _parts_of_code(value)


def _parts_of_code(value: Any) -> Any:
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if isinstance(value, types.MethodType):
        return value.__func__, value.__self__
    if isinstance(value, types.CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, types.FunctionType):
        if value.__module__.partition(".")[0] in ("sklearn", "numpy", "scipy"):
            return [value.__qualname__]
        code, cells = value.__code__, [cell.cell_contents for cell in value.__closure__ or ()]
        used = [value.__globals__.get(name) for name in code.co_names]
        # Not lists or dicts, in which a scorer may well keep a count or a log.
        bound = [x for x in (*cells, *used) if not isinstance(x, list | dict) and x is not value]
        return code, value.__defaults__, value.__kwdefaults__, bound
    state = getattr(value, "__dict__", None)
    text = repr(value)
    return type(value).__name__, state or ("" if " at 0x" in text else text)
