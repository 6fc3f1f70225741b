"""A digest of data, settings and code that is the same in every process.

It follows a value to the end, or refuses it: a digest that missed a difference would let one run
report another's scores. It reads nothing of this package but parameters by name.
"""

import copyreg
import dis
import hashlib
import sys
import types
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import scipy.sparse as sparse

from .._criteria import Criterion
from .._data.frames import Categorical, Instants, read_frame
from .state import PlainState, constructor_defaults

_PLAIN = (type(None), bool, int, float, complex, str, bytes, range, slice, type(...))
_MUTATORS = frozenset(("add", "append", "extend", "insert", "pop", "setdefault", "update", "write"))


def fingerprint(value: Any) -> str:
    digest = hashlib.sha256()
    try:
        for piece in _pieces(value, []):
            is_text = isinstance(piece, str)
            digest.update(piece.encode(errors="backslashreplace") if is_text else piece)
            digest.update(b"\0")
    except RecursionError:
        raise _refusal(value) from None
    return digest.hexdigest()


def changed_parameters(estimator: Any) -> dict[str, Any]:
    """Those away from their defaults, so that a new parameter changes no key."""
    defaults = {name: repr(x) for name, x in constructor_defaults(type(estimator)).items()}
    params = estimator.get_params(deep=False).items()
    return {name: value for name, value in params if repr(value) != defaults.get(name)}


def _refusal(value: Any) -> ValueError:
    return ValueError(
        f"checkpoint cannot tell whether a {type(value).__name__} in the estimator, the scorer or "
        "the data is the same in the next run, as it cannot be pickled. Remove it, or search "
        "without a checkpoint."
    )


def _pieces(value: Any, ancestors: list[int]) -> Iterator[Any]:
    if isinstance(value, np.generic) and value.dtype.kind in "biufcUS":
        value = value.item()
    if type(value) in _PLAIN:
        yield repr(value)
    elif isinstance(value, np.ndarray) and not (value.dtype.hasobject or value.dtype.names):
        yield f"{value.dtype.str}{value.shape}"
        yield np.ascontiguousarray(value).tobytes()
        yield np.ma.getmask(value).tobytes()
    elif id(value) in ancestors:
        yield f"^{ancestors.index(id(value))}"
    else:
        parts, lineage = _parts(value), [*ancestors, id(value)]
        yield f"[{type(value).__name__} {len(parts)}"
        for part in parts:
            yield from _pieces(part, lineage)


def _parts(value: Any) -> Any:
    if isinstance(value, np.ndarray):  # by field, as the padding of records is arbitrary
        return [value[name] for name in value.dtype.names] if value.dtype.names else value.tolist()
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, set | frozenset):
        return sorted(map(fingerprint, value))
    if type(value) is dict:
        return list(value.items())
    if sparse.issparse(value):
        rows = value.tocsr()
        return rows.shape, rows.indptr, rows.indices, rows.data
    if isinstance(value, types.ModuleType | type | types.FunctionType | types.CodeType):
        return _parts_of_code(value)
    if isinstance(value, Criterion):
        return [str(value)]
    if isinstance(value, PlainState) and not any(name.endswith("_") for name in vars(value)):
        requests = str(value.get_metadata_routing())  # type: ignore[attr-defined]
        return type(value), sorted(changed_parameters(value).items()), requests
    if hasattr(type(value), "columns") and hasattr(value, "to_numpy"):
        return _columns(value)
    if hasattr(type(value), "to_numpy") and hasattr(value, "__len__"):
        return [value.to_numpy()]
    return _pickled_parts(value)


def _columns(table: Any) -> list[Any]:
    frame = read_frame(table)
    parts: list[Any] = [frame.names or frame.labels]
    for column in map(frame.column, range(frame.n_columns)):
        if isinstance(column, Categorical):
            parts.append([column.codes.astype(np.int64), column.categories, column.is_ordered])
        else:
            parts.append([column.values, column.zone] if isinstance(column, Instants) else column)
    return parts


def _pickled_parts(value: Any) -> Any:
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, types.MethodType):
        return value.__func__, value.__self__
    try:
        reduce: Any = copyreg.dispatch_table.get(type(value))
        recipe = reduce(value) if reduce else value.__reduce_ex__(4)
    except Exception as error:
        raise _refusal(value) from error
    if isinstance(recipe, str):  # pickled by name, like a cached function
        return recipe, getattr(value, "__wrapped__", None)
    parts = [list(part) if isinstance(part, Iterator) else part for part in recipe]
    if len(parts) > 2 and isinstance(parts[2], Mapping):
        state = {name: x for name, x in parts[2].items() if name != "_sklearn_version"}
        parts[2] = sorted(state.items(), key=lambda item: repr(item[0]))
    return parts


def _is_installed(module_name: str | None) -> bool:
    """Code of the standard library or of an installed package is known by its name."""
    package = (module_name or "").partition(".")[0]
    path = getattr(sys.modules.get(package), "__file__", None) or ""
    is_known = package in ("sklearn_hhdt", *sys.stdlib_module_names) and package != "__main__"
    return is_known or "site-packages" in path or "dist-packages" in path


def _parts_of_code(value: Any) -> Any:
    if isinstance(value, types.CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, types.ModuleType):
        return [value.__name__]
    if _is_installed(value.__module__) and "<" not in value.__qualname__:
        return [value.__module__.partition(".")[0], value.__qualname__]
    if isinstance(value, type):
        members = {n: x for n, x in vars(value).items() if n[0] != "_" or _is_code(x)}
        members = {n: x for n, x in members.items() if not n.endswith("_request")}
        return value.__qualname__, value.__bases__, members
    code = value.__code__
    steps = list(_instructions(code))
    bound = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    used = {name: value.__globals__.get(name) for name in sorted(bound)}
    cells = (cell.cell_contents for cell in value.__closure__ or ())
    used |= zip(code.co_freevars, cells, strict=True)
    for name, module in list(used.items()):
        if isinstance(module, types.ModuleType) and not _is_installed(module.__name__):
            loaded = (step.argval for step in steps if "LOAD_" in step.opname)
            used[name] = [vars(module).get(each) for each in loaded if isinstance(each, str)]
    written = _written_names(steps)
    read = {name: x for name, x in used.items() if name not in written}
    return code, value.__defaults__, value.__kwdefaults__, read


def _is_code(member: Any) -> bool:
    return isinstance(member, types.FunctionType | staticmethod | classmethod | property)


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _written_names(steps: list[dis.Instruction]) -> set[str]:
    """The outer variables that a function changes: its counts and logs, not its settings."""

    def start(step: Any) -> tuple[int, int]:
        return step.positions.lineno, step.positions.col_offset

    # `log.append(x)` and `count[0] += 1` start where their variable does.
    changes = {
        start(step)
        for step in steps
        if step.opname in ("STORE_SUBSCR", "STORE_ATTR")
        or (step.opname in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in _MUTATORS)
    }
    return {
        step.argval
        for step in steps
        if step.opname in ("STORE_GLOBAL", "STORE_DEREF")
        or (step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") and start(step) in changes)
    }
