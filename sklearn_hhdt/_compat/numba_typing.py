"""Remembering the types of built-in operations, which Numba works out anew at every use.

Importing this module fails if an internal that it needs is gone. `jit` then does without the
shortcuts.
"""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

from numba.core import types

_BUILT_IN = ("_operator", "builtins", "math", "numpy")
_Function: Any = types.Function
_work_out = _Function.get_call_type


@functools.cache
def _remembered(function: Any, context: Any, arguments: tuple[Any, ...]) -> tuple[Any, Any]:
    signature = _work_out(function, context, arguments, {})
    return signature, function.get_impl_key(signature)


def _call_type(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
    if keywords or getattr(function.typing_key, "__module__", "") not in _BUILT_IN:
        return _work_out(function, context, arguments, keywords)
    signature, implementation = _remembered(function, context, tuple(arguments))
    # Other code may since have chosen one that was compiled with its own options.
    function._impl_keys[signature.args] = implementation
    return signature


@contextlib.contextmanager
def remembering_types() -> Iterator[None]:
    """Numba compiles under one lock, so no other code meets the change."""
    before, _Function.get_call_type = _Function.get_call_type, _call_type
    try:
        yield
    finally:
        _Function.get_call_type = before
