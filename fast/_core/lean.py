"""Quick compilation of lean code: loops and arithmetic that allocate no array and raise no error.

numba optimises every function and makes machine code of it, and does both again in each caller.
A *subroutine* is only translated, and is optimised once, inside the kernel that calls it. Called
from Python, it is a plain function.
"""

import functools
from collections.abc import Callable
from copy import copy
from types import FunctionType
from typing import Any

from numba import extending, types
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import PassManager
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global

from fast._core.compile import OPTIONS, Compiler, Function, kernel_with

# Counting references to the arrays would cost more than a short loop over them.
LEAN = {"_nrt": False}
# numba's other passes serve closures, exceptions and array expressions.
PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
    typed_passes.PreLowerStripPhis,
    typed_passes.NativeLowering,
    typed_passes.NoPythonBackend,
)


class LeanCompiler(Compiler):
    def __init__(self, typing: Any, *others: Any) -> None:
        super().__init__(typing, *others)
        self.state.typingctx = copy(typing)
        self.state.typingctx.resolve_function_type = _signature_of_call

    def define_pipelines(self) -> list[PassManager]:
        pipeline = PassManager("lean")
        for step in PASSES:
            pipeline.add_pass(step)
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        # numba would compile its own `min` and `max` afresh for each set of options.
        names = function.__globals__ | {"min": _min, "max": _max}
        twin = FunctionType(function.__code__, names, closure=function.__closure__)
        twin.__qualname__ = function.__qualname__  # which names the machine code
        return super().compile_extra(twin)


class Translation(JITCodeLibrary):  # type: ignore[misc]
    """LLVM code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _signature_of_call(callee: Any, arguments: Any, keywords: Any) -> Any:
    """numba would search all the meanings of an operator again wherever it occurs."""
    return _remembered_signature(callee, *arguments, **dict(keywords))


@functools.cache
def _remembered_signature(callee: Any, /, *arguments: Any, **keywords: Any) -> Any:
    return cpu_target.typing_context.resolve_function_type(callee, arguments, keywords)


def lean_kernel_with(**options: Any) -> Callable[[Function], Function]:
    """`kernel_with`, for lean code."""
    return kernel_with(**LEAN, pipeline_class=LeanCompiler, **options)


def subroutine_with(**options: Any) -> Callable[[Function], Function]:
    """A decorator that lets kernels call a function. It takes the options of `numba.njit`."""
    flags = cpu_target.options.parse_as_flags(compiler.Flags(), OPTIONS | LEAN | options)
    flags.no_compile = flags.no_cpython_wrapper = True

    def decorate(function: Function) -> Function:
        @functools.cache
        def translated(argument_types: tuple[Any, ...]) -> Any:
            typing, target = cpu_target.typing_context, cpu_target.target_context
            library = Translation(target.codegen(), function.__name__)
            pipeline = LeanCompiler(typing, target, library, argument_types, None, flags, {})
            return pipeline.compile_extra(function)

        class Typing(AbstractTemplate):  # type: ignore[misc]
            key = function

            def generic(self, argument_types: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
                return translated(tuple(map(types.unliteral, argument_types))).signature

        def call(context: Any, builder: Any, signature: Any, arguments: list[Any]) -> Any:
            callee = translated(signature.args)
            context.add_linking_libs([callee.library])
            return context.call_internal(builder, callee.fndesc, signature, arguments)

        infer_global(function, types.Function(Typing))
        extending.lower_builtin(function, types.VarArg(types.Any))(call)
        return function

    return decorate


lean_kernel = lean_kernel_with()
subroutine = subroutine_with()


@subroutine
def _min(first: float, second: float) -> float:
    return second if second < first else first


@subroutine
def _max(first: float, second: float) -> float:
    return second if second > first else first
