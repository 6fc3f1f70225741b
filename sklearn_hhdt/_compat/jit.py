"""The project's one way to compile a function."""

import importlib
import logging
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

_PLAIN: dict[str, Any] = {"nogil": True, "error_model": "numpy"}


def _optional(module: str, consequence: str) -> Any:
    try:
        return importlib.import_module(f"{__package__}.{module}")
    except (ImportError, AttributeError, TypeError) as error:
        logging.getLogger("sklearn_hhdt").warning(
            "sklearn_hhdt: Numba %s lacks an internal that we use (%s), so %s.",
            *(numba.__version__, error, consequence),
        )
        return None


_shortcuts = _optional("numba_shortcuts", "plain njit compiles the engine, which takes longer")
_cache = _optional("numba_cache", "each process compiles the engine anew")
_linking = _optional("numba_linking", "options are compiled whether or not they are used")


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and cache it on disk."""
    return _cached(function)


def on_demand(function: Function) -> Function:
    """Like `helper`, but compiled and cached on its own, when a kernel first comes to call it.

    It returns nothing, a number or a named tuple of numbers.
    """
    if not (_linking and _shortcuts) or vars(numba.config)["DISABLE_JIT"]:
        return helper(function)
    _linking.link_on_first_call(function, _cached(function, no_cpython_wrapper=True))
    return function


def _cached(function: Function, **options: Any) -> Function:
    options |= _shortcuts.kernel_options() if _shortcuts else {}
    dispatcher: Any = numba.njit(**_PLAIN, **options)(function)
    if _cache and dispatcher is not function:  # NUMBA_DISABLE_JIT returns the function itself
        _cache.attach(dispatcher, function)
    return dispatcher


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return _internal(function)


def helper_if(is_needed: Callable[[Any], bool], otherwise: Any) -> Callable[[Function], Function]:
    """Like `helper` where the arguments' types need it; elsewhere it only gives ``otherwise``."""

    def register(function: Function) -> Function:
        options: Any = _PLAIN | (_shortcuts.helper_options(False) if _shortcuts else {})
        overload(function, options, strict=False)(
            lambda *types: function if is_needed(types) else lambda *_: otherwise
        )
        return function

    return register


also_in_python = helper_if(lambda _: True, None)  # any other helper crashes if Python calls it


def vectorised(function: Function) -> Function:
    """Like `helper`, for a function whose loops are worth compiling to vector instructions."""
    vars(function)["vectorises"] = True
    return _internal(function)


def inlined(function: Function) -> Function:
    """Like `helper`, for code on a path so hot that passing the arrays would show."""
    return _internal(function, force_inline=True)


def view(function: Function) -> Function:
    """Like `inlined`, for a function that returns part of an array."""
    return _internal(function, inline="always")


def _internal(function: Function, force_inline: bool = False, **options: Any) -> Function:
    if _shortcuts:
        options |= _shortcuts.helper_options(force_inline)
    dispatcher: Any = numba.njit(**_PLAIN, **options)(function)
    if _shortcuts and dispatcher is not function:
        _shortcuts.ignore_literals(dispatcher)
    return dispatcher
