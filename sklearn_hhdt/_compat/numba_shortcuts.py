"""Shortcuts through Numba's internals that make the first compilation several times shorter.

Importing this module fails if an internal that it needs is gone. `jit` then does without it.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags
from numba.core.cpu import CPUTargetOptions
from numba.core.dispatcher import Dispatcher
from numba.core.types import unliteral

_NEEDED = (
    (JITCodeLibrary, "add_ir_module _optimize_final_module _finalize_final_module codegen"),
    (Compiler, "compile_extra"),
    (Flags(), "_values"),
    (CPUTargetOptions, "_nrt no_cfunc_wrapper no_cpython_wrapper forceinline"),
    (Dispatcher, "get_call_template"),
)
for _owner, _names in _NEEDED:
    for _name in _names.split():
        getattr(_owner, _name)

# Without the runtime there is no reference counting, which would cost more than most kernels.
KERNEL_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}


def helper_options(force_inline: bool) -> dict[str, Any]:
    # Unless `forceinline` is stated, it is inherited from the first caller.
    own = {"no_cpython_wrapper": True, "forceinline": force_inline}
    return KERNEL_OPTIONS | own | {"pipeline_class": _HelperCompiler}


def ignore_literals(dispatcher: Any) -> None:
    """Otherwise each constant argument gets a compilation of its own."""
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda args, kws: resolve(tuple(map(unliteral, args)), kws)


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
