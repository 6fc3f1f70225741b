"""The project's one way to compile a function."""

import contextlib
import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

import numba
from numba.core import caching
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags
from numba.core.types import unliteral

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Without the runtime there is no reference counting, which would cost more than most kernels.
_SHARED: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_INTERNAL: dict[str, Any] = {**_SHARED, "no_cpython_wrapper": True}


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls, on first use, and cache it on disk."""
    dispatcher: Any = numba.njit(**_SHARED)(function)
    if dispatcher is not function:  # NUMBA_DISABLE_JIT returns the function itself
        dispatcher._cache = _KernelCache(function)
    return dispatcher


def helper(function: _Function) -> _Function:
    """Compile a function that only kernels call."""
    return _internal(function)


def vectorised(function: _Function) -> _Function:
    """Like `helper`, for a function whose loops are worth compiling to vector instructions."""
    vars(function)["vectorises"] = True
    return _internal(function)


def inlined(function: _Function) -> _Function:
    """Like `helper`, for code on a path so hot that passing the arrays would show."""
    return _internal(function, forceinline=True)


def view(function: _Function) -> _Function:
    """Like `inlined`, for a function that returns part of an array."""
    return _internal(function, inline="always")


def _internal(function: _Function, **options: Any) -> _Function:
    options.setdefault("forceinline", False)  # or it is inherited from the first caller
    dispatcher: Any = numba.njit(pipeline_class=_HelperCompiler, **_INTERNAL, **options)(function)
    if dispatcher is not function:
        # Otherwise each constant argument gets a compilation of its own.
        resolve = dispatcher.get_call_template
        dispatcher.get_call_template = lambda args, kws: resolve(tuple(map(unliteral, args)), kws)
    return dispatcher


class _HelperLibrary(JITCodeLibrary):
    """Code that is optimised only as part of a kernel, not again at every level of calls."""

    vectorises = False

    def add_ir_module(self, module: Any) -> None:
        # Left to itself, LLVM would inline everything into one function, at great cost.
        for function in module.functions:
            if function.blocks and "alwaysinline" not in function.attributes:
                function.attributes.add("noinline")
                if not self.vectorises:
                    function.attributes.add("optsize")
                _forbid_unrolling(function)
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        """Numba would attach Python globals to the machine code, of which there is none."""
        return SimpleNamespace(set_env=lambda name, environment: None)


def _forbid_unrolling(function: Any) -> None:
    """Unrolled vector loops take long to compile, and our lanes are too short to gain by them."""
    module = function.module
    hint = module.add_metadata(["llvm.loop.unroll.disable"])
    loop = module.add_metadata([function.name, hint])
    loop.operands = (loop, hint)
    for block in function.blocks:
        if block.terminator.opname == "br":
            block.terminator.set_metadata("llvm.loop", loop)


class _QuickFlags(Flags):
    """Numba compares flags for every call that it types, and spends a fifth of its time on it."""

    def __hash__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _QuickFlags) and self._values == other._values


class _HelperCompiler(Compiler):
    def compile_extra(self, func: Callable[..., Any]) -> Any:
        self.state.flags = _QuickFlags(self.state.flags)
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.vectorises = hasattr(func, "vectorises")
        return super().compile_extra(func)


@functools.cache
def _sources_digest() -> str:
    """Numba notices edits to a kernel's own file only, not to its callees or constants."""
    package = Path(__file__).parent.parent
    digest = hashlib.sha256(repr(vars(numba.config)["BOUNDSCHECK"]).encode())
    for path in sorted([*package.glob("_induction/*.py"), *package.glob("_criteria/*.py")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()


@functools.cache
def _announce() -> None:
    logging.getLogger("sklearn_hhdt").warning(
        "sklearn_hhdt: compiling the tree engine. This takes some seconds, and is kept for next "
        "time if the cache folder is writable."
    )


class _FilePerSignature:
    """Numba numbers a function's cache files, so two processes may claim the same one."""

    def __init__(self, folder: str, stem: str) -> None:
        self._folder, self._stem = folder, stem

    def _file(self, key: Any) -> Any:
        name = f"{self._stem}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}"
        return caching.IndexDataCacheFile(self._folder, name, _sources_digest())

    def load(self, key: Any) -> Any:
        return self._file(key).load(key)

    def save(self, key: Any, code: Any) -> None:
        file = self._file(key)
        # A fresh index must never point at code from older sources, even for a moment.
        for stale in Path(file._index_path).parent.glob(Path(file._index_path).stem + ".*.nbc"):
            stale.unlink(missing_ok=True)
        file.flush()
        file.save(key, code)


class _KernelCache(caching.NullCache):
    """A disk cache for which any failure, from no folder to a damaged file, is just a miss."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @functools.cached_property
    def _disk(self) -> Any:
        disk: Any = caching.FunctionCache(self._function)
        disk._cache_file = _FilePerSignature(disk.cache_path, disk._impl.filename_base)
        return disk

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with contextlib.suppress(Exception):
            if (compiled := self._disk.load_overload(sig, target_context)) is not None:
                return compiled
        _announce()
        return None

    def save_overload(self, sig: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            self._disk.save_overload(sig, compiled)
