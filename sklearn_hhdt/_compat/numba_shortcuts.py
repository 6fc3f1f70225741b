"""Shortcuts through Numba's internals that make the first compilation several times shorter.

Importing this module fails if an internal that it needs is gone. `jit` then does without it.
"""

import gc
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from numba.core import typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags
from numba.core.cpu import CPUTargetOptions
from numba.core.dispatcher import Dispatcher
from numba.core.types import unliteral

from .numba_typing import remembering_types

_NEEDED = (
    (JITCodeLibrary, "add_ir_module _optimize_functions _optimize_final_module"),
    (JITCodeLibrary, "finalize get_defined_functions enable_object_caching codegen"),
    (Compiler, "compile_extra define_pipelines"),
    (Flags(), "_values"),
    (CPUTargetOptions, "_nrt no_cfunc_wrapper no_cpython_wrapper forceinline"),
    (Dispatcher, "get_call_template"),
)
for _owner, _names in _NEEDED:
    for _name in _names.split():
        getattr(_owner, _name)

# Without the runtime there is no reference counting, which would cost more than most kernels.
_BARE = {"_nrt": False, "no_cfunc_wrapper": True}
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
# Kernels have no closures, ``with`` blocks, arithmetic on whole arrays, or variables to release.
_UNNEEDED_PASSES = (
    untyped_passes.InlineClosureLikes,
    untyped_passes.WithLifting,
    typed_passes.NopythonRewrites,
    typed_passes.IRLegalization,
)


def kernel_options() -> dict[str, Any]:
    return _BARE | {"forceinline": False, "pipeline_class": _KernelCompiler}


def helper_options(force_inline: bool) -> dict[str, Any]:
    # Unless `forceinline` is stated, it is inherited from the first caller.
    own = {"no_cpython_wrapper": True, "forceinline": force_inline}
    return _BARE | own | {"pipeline_class": _HelperCompiler}


def ignore_literals(dispatcher: Any) -> None:
    """Otherwise each constant argument gets a compilation of its own."""
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: resolve(tuple(map(unliteral, args)), kws)


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Only lightly, as the whole kernel is optimised afterwards."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager(opt=1)
                passes.run(function, builder)


class _HelperLibrary(_Library):
    """Code that is linked and optimised only as part of a kernel, not at every level of calls."""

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

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    @property
    def codegen(self) -> Any:
        """Numba would attach Python globals to the machine code, of which there is none."""
        return SimpleNamespace(set_env=lambda name, environment: None)


class _KernelLibrary(_Library):
    def finalize(self) -> None:
        reached = list(dict.fromkeys(self._linking_libraries))
        for library in reached:
            if isinstance(library, _HelperLibrary):
                callees = dict.fromkeys(library._linking_libraries)
                reached += [callee for callee in callees if callee not in reached]
        helpers = [library for library in reached if isinstance(library, _HelperLibrary)]
        for library in helpers:
            self._final_module.link_in(library._final_module, preserve=True)
        for function in (each for library in helpers for each in library.get_defined_functions()):
            self.get_function(function.name).linkage = "internal"
        self._linking_libraries = [library for library in reached if library not in helpers]
        super().finalize()

    def _optimize_final_module(self) -> None:
        """Numba would do it twice, to remove reference counting, of which there is none."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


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


class _Compiler(Compiler):
    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0] not in _UNNEEDED_PASSES]
        return [pipeline]


class _KernelCompiler(_Compiler):
    def compile_extra(self, func: Callable[..., Any]) -> Any:
        self.state.flags = _QuickFlags(self.state.flags)
        self.state.library = _KernelLibrary(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        # Python would spend an eighth of the time looking for garbage.
        thresholds = gc.get_threshold()
        gc.set_threshold(thresholds[0] and _OBJECTS_BETWEEN_COLLECTIONS)
        try:
            with remembering_types():
                return super().compile_extra(func)
        finally:
            gc.set_threshold(*thresholds)


class _HelperCompiler(_Compiler):
    def compile_extra(self, func: Callable[..., Any]) -> Any:
        self.state.flags = _QuickFlags(self.state.flags)
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.vectorises = hasattr(func, "vectorises")
        return super().compile_extra(func)
