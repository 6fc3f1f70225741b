"""Named groups of arrays that kernels receive as a single pointer.

Numba passes a named tuple as seven words for each array, at every call. With the sixty arrays of
a split search, that takes minutes to compile. A bundle reads the same in a kernel, but only Python
can make one, and it must stay alive while the kernel runs.
"""

import array
import ctypes
import dataclasses
import functools
import hashlib
from collections.abc import Iterable
from typing import Any, ClassVar, Self, dataclass_transform

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, lower_getattr_generic, models, register_model, unbox

# The header of a bundle gives each field three words: its address or value, and its shape.
_WORDS_PER_FIELD = 3
_WORD = ir.IntType(64)
# As NumPy's C interface has it, an array's address is the word after the object's head. Reading it
# there is far quicker than ``.ctypes``.
_word_at, _HEAD = ctypes.c_size_t.from_address, object.__basicsize__
_TYPES: dict[tuple[Any, ...], "_BundleType"] = {}


@dataclass_transform(frozen_default=True)
class Bundle:
    """Base class. Fields are contiguous arrays of one or two axes, records, flags or bundles."""

    _address: ClassVar[int]
    _numba_type_: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        # Only mypy holds them frozen: at run time that would make each slower to build.
        dataclasses.dataclass(eq=False)(cls)

    def __post_init__(self) -> None:
        """A small fit makes some twenty, so this is written for speed."""
        fields = vars(self)
        words: list[int] = []
        key: list[Any] = [type(self)]
        for value in fields.values():
            if isinstance(value, np.ndarray):
                assert value.flags.c_contiguous
                shape = value.shape
                words += _word_at(id(value) + _HEAD).value, shape[0], shape[-1]
                key += value.dtype, len(shape)
            elif isinstance(value, Bundle):
                words += value._address, 0, 0
                key.append(value._numba_type_.name)
            elif isinstance(value, np.void):  # a record, the only one in its array
                words += _word_at(id(value.base) + _HEAD).value, 0, 0
                key.append(value.dtype)
            else:
                words += bool(value), 0, 0
                key.append(bool)
        if (kind := _TYPES.get(tuple(key))) is None:
            kind = _TYPES[tuple(key)] = _BundleType(type(self).__name__, _field_types(fields))
        header = array.array("q", words)
        fields.update(_header=header, _address=header.buffer_info()[0], _numba_type_=kind)

    @functools.cached_property
    def nbytes(self) -> int:
        return sum(getattr(value, "nbytes", 0) for value in self._values())

    def _values(self) -> tuple[Any, ...]:
        return tuple(map(vars(self).get, self.__dataclass_fields__))  # type: ignore[attr-defined]

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)  # type: ignore[type-var]

    def __reduce__(self) -> Any:
        """Addresses mean nothing in a copy, so rebuild it from the fields."""
        return type(self), self._values()


class _BundleType(types.Type):
    def __init__(self, title: str, fields: dict[str, Any]) -> None:
        self.fields = fields
        super().__init__(f"{title}_{hashlib.sha256(repr(fields).encode()).hexdigest()[:12]}")


def find_bundle(kinds: Iterable[Any], bundles: list[Bundle]) -> Bundle:
    """The first of some bundles whose type is among Numba's ``kinds``, or in their fields."""
    pending, by_type = list(kinds), {bundle._numba_type_: bundle for bundle in bundles}
    for kind in pending:
        pending += kind.fields.values() if isinstance(kind, _BundleType) else ()
    return next(by_type[kind] for kind in pending if kind in by_type)


def _field_types(fields: dict[str, Any]) -> dict[str, Any]:
    def type_of(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return types.Array(numba.from_dtype(value.dtype), value.ndim, "C")
        return numba.typeof(value if isinstance(value, Bundle | np.void) else bool(value))

    return {name: type_of(value) for name, value in fields.items()}


register_model(_BundleType)(models.OpaqueModel)


@unbox(_BundleType)
def _unbox(kind: _BundleType, bundle: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(bundle, "_address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _BundleType

    def generic_resolve(self, kind: _BundleType, name: str) -> Any:  # type: ignore[override]
        return kind.fields.get(name)


@lower_getattr_generic(_BundleType)
def _read_field(context: Any, builder: Any, kind: _BundleType, pointer: Any, name: str) -> Any:
    field, start = kind.fields[name], _WORDS_PER_FIELD * list(kind.fields).index(name)

    def word(index: int, as_type: Any = _WORD) -> Any:
        address = cgutils.pointer_add(builder, pointer, 8 * (start + index), as_type.as_pointer())
        value = builder.load(address)
        # Headers never change, which lets LLVM move these loads out of loops.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if field == types.boolean:
        return builder.icmp_unsigned("!=", word(0), _WORD(0))
    if not isinstance(field, types.Array):
        return word(0, context.get_value_type(field))
    shape = [word(1 + axis) for axis in range(field.ndim)]
    element = context.get_data_type(field.dtype)
    size = _WORD(context.get_abi_sizeof(element))
    members = {
        "nitems": functools.reduce(builder.mul, shape),
        "itemsize": size,
        "data": word(0, element.as_pointer()),
        "shape": cgutils.pack_array(builder, shape),
        "strides": cgutils.pack_array(builder, [*(builder.mul(size, n) for n in shape[1:]), size]),
    }
    model, result = context.data_model_manager[field], context.get_constant_null(field)
    for member, value in members.items():
        result = model.set(builder, result, value, member)
    return result
