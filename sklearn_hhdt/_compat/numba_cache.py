"""A disk cache of kernels that notices every edit, and for which any failure is just a miss.

Importing this module fails if an internal that it needs is gone. `jit` then does without it.
"""

import functools
import hashlib
import importlib.resources
import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile, NullCache

_COMPILED_PACKAGES = ("_compat", "_criteria", "_induction", "_kernels")
_logger = logging.getLogger("sklearn_hhdt")


def attach(dispatcher: Any, function: Callable[..., Any]) -> None:
    dispatcher._cache = _KernelCache(function)


def _sources(folder: Any) -> Iterator[bytes]:
    """Read through importlib, as the package may be in a zip, perhaps as bytecode alone."""
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_dir() and entry.name != "__pycache__":
            yield from _sources(entry)
        elif entry.name.endswith((".py", ".pyc")):
            yield entry.read_bytes()


@functools.cache
def _sources_digest() -> str:
    """Numba notices edits to a kernel's own file only, not to its callees or constants."""
    package = importlib.resources.files(__name__.partition(".")[0])
    sources = [source for name in _COMPILED_PACKAGES for source in _sources(package / name)]
    if not sources:
        raise OSError("the package's sources cannot be read")
    bounds_check = repr(vars(numba.config)["BOUNDSCHECK"]).encode()
    return hashlib.sha256(b"\0".join([bounds_check, *sources])).hexdigest()


@functools.cache
def _log_once(message: str) -> None:
    _logger.warning("sklearn_hhdt: %s", message)


def _log_failure(action: str, error: Exception) -> None:
    _logger.debug("The kernel cache failed.", exc_info=error)
    _log_once(
        f"the kernel cache could not be {action} ({type(error).__name__}). If this goes on, set "
        "NUMBA_CACHE_DIR to a writable folder."
    )


class _FilePerSignature:
    """Numba numbers a function's cache files, so two processes may claim the same one."""

    def __init__(self, folder: str, stem: str) -> None:
        self._folder, self._stem = folder, stem

    def _file(self, key: Any) -> Any:
        name = f"{self._stem}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}"
        return IndexDataCacheFile(self._folder, name, _sources_digest())

    def load(self, key: Any) -> Any:
        return self._file(key).load(key)

    def save(self, key: Any, code: Any) -> None:
        file = self._file(key)
        # A fresh index must never point at code from older sources, even for a moment.
        for stale in Path(file._index_path).parent.glob(Path(file._index_path).stem + ".*.nbc"):
            stale.unlink(missing_ok=True)
        file.flush()
        file.save(key, code)


class _WithoutWriting(CompileResultCacheImpl):
    """Numba passes over a folder that it cannot write to, though root may have filled it."""

    _locator_classes: ClassVar[Any] = [  # type: ignore[misc]
        type(each.__name__, (each,), {"ensure_cache_path": lambda self: None})
        for each in vars(CompileResultCacheImpl.__base__)["_locator_classes"]
    ]


class _ReadOnlyCache(FunctionCache):
    _impl_class = _WithoutWriting


class _KernelCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _open(self, kind: Any) -> Any:
        disk = kind(self._function)
        disk._cache_file = _FilePerSignature(disk.cache_path, disk._impl.filename_base)
        return disk

    @functools.cached_property
    def _disk(self) -> Any:
        return self._open(FunctionCache)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        for disk in (lambda: self._open(_ReadOnlyCache), lambda: self._disk):
            try:
                if (compiled := disk().load_overload(sig, target_context)) is not None:
                    return compiled
            except Exception as error:
                _log_failure("read", error)
        _log_once(
            "compiling on first use: about 10 seconds for a scorecard or a tree, and up to half a "
            "minute for a search. The code is kept if the cache folder is writable."
        )
        return None

    def save_overload(self, sig: Any, compiled: Any) -> None:
        try:
            self._disk.save_overload(sig, compiled)
        except Exception as error:
            _log_failure("written", error)
