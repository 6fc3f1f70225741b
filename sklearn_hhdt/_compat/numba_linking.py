"""Calls from a kernel to code that is compiled only when a call is first reached.

The caller holds an empty slot for the address, and asks Python to fill it. So a kernel can offer
many options, and compile only those that are used.

Importing this module fails if an internal that it needs is gone. `jit` then does without it.
"""

import ctypes
import logging
import pickle
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

_SYMBOL = "sklearn_hhdt_find_code"
_FAILED, _INTERRUPTED = 0, 1  # in place of an address
_WORD = ir.IntType(64)
_SCALARS = {None: types.none, bool: types.boolean, int: types.int64, float: types.float64}
_dispatchers: dict[str, Any] = {}


def link_on_first_call(function: Callable[..., Any], dispatcher: Any) -> None:
    """The function's annotation says what it returns, as callers are typed without its code."""
    name = f"{function.__module__}.{function.__qualname__}"
    returned = _numba_type(function.__annotations__["return"])
    _dispatchers[name] = dispatcher

    class Typing(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return returned(*map(types.unliteral, arguments))

    infer_global(function, types.Function(Typing))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention = context.call_conv
        address = _address(context, builder, pickle.dumps((name, returned, signature.args)))
        kind = convention.get_function_type(returned, signature.args)
        code = builder.inttoptr(address, kind.as_pointer())
        status, result = convention.call_function(
            builder, code, returned, signature.args, arguments
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result


def _numba_type(annotation: Any) -> Any:
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    fields = [_SCALARS[each] for each in annotation.__annotations__.values()]
    return types.BaseTuple.from_types(fields, annotation)


def _address(context: Any, builder: Any, request: bytes) -> Any:
    module = builder.module
    slot = cgutils.add_global_variable(module, _WORD, "address")
    slot.linkage, slot.initializer = "internal", _WORD(0)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(slot))):
        text = cgutils.global_constant(module, "request", cgutils.make_bytearray(request))
        find = cgutils.get_or_insert_function(module, ir.FunctionType(_WORD, [_WORD] * 2), _SYMBOL)
        found = builder.call(find, [builder.ptrtoint(text, _WORD), _WORD(len(request))])
        with cgutils.if_unlikely(builder, builder.icmp_unsigned("==", found, _WORD(_INTERRUPTED))):
            context.call_conv.return_user_exc(builder, KeyboardInterrupt)
        with cgutils.if_unlikely(builder, builder.icmp_unsigned("==", found, _WORD(_FAILED))):
            message = "A part of the engine could not be compiled; the log has the cause."
            context.call_conv.return_user_exc(builder, RuntimeError, (message,))
        builder.store(found, slot)
    return builder.load(slot)


@ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64)
def _find_code(request: int, length: int) -> int:
    """No exception can pass through the kernel that calls this."""
    try:
        name, returned, arguments = pickle.loads(ctypes.string_at(request, length))
        dispatcher = _dispatchers[name]
        dispatcher.compile(returned(*arguments))
        compiled = dispatcher.overloads[arguments]
        return compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BaseException:
        logging.getLogger("sklearn_hhdt").exception("sklearn_hhdt: compiling failed.")
        return _FAILED


llvm.add_symbol(_SYMBOL, ctypes.cast(_find_code, ctypes.c_void_p).value)
