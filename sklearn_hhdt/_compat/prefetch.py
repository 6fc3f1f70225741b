"""Asking the processor for memory before it is needed."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable

_INT = ir.IntType(32)
_FOR_READING, _KEEP_CLOSE, _IS_DATA = _INT(0), _INT(3), _INT(1)


def prefetch(array: np.ndarray, index: int | np.int64) -> None:
    """A hint about the start of ``array[index]``, which changes no result."""


@type_callable(prefetch)
def _type_prefetch(context: Any) -> Any:
    return lambda array, index: types.none


@lower_builtin(prefetch, types.Array, types.int64)
def _lower_prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    offset = builder.mul(arguments[1], builder.extract_value(array.strides, 0))
    address = cgutils.pointer_add(builder, array.data, offset, cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, _FOR_READING, _KEEP_CLOSE, _IS_DATA])
    return context.get_dummy_value()
