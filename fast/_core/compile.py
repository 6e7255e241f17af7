"""Compilation with numba. A kernel is a compiled function."""

import gc
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import compiler

from fast._core.cache import SourceCache

Function = TypeVar("Function", bound=Callable[..., Any])

# The searches rely on division by zero giving infinity or NaN, as it does in NumPy.
OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class Compiler(compiler.Compiler):  # type: ignore[misc]
    """numba's compiler, spared two costs of the interpreter that can add a third to its time."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        collecting = gc.isenabled()
        gc.disable()  # each full collection would visit every object of the program
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()

    # CPython keeps frames in blocks of 16 kB, and maps and unmaps one each time that a call crosses
    # into it. So large a frame gets a block with room for all the calls above it.
    compile_extra.__code__ = compile_extra.__code__.replace(co_stacksize=2**15)


def kernel_with(**options: Any) -> Callable[[Function], Function]:
    """A decorator that compiles with `numba.njit(**options)` and caches the result on disk."""

    def decorate(function: Function) -> Function:
        compiled = numba.njit(**OPTIONS | {"pipeline_class": Compiler} | options)(function)
        if compiled is function:  # under NUMBA_DISABLE_JIT
            # Compiled code does not warn of overflow. An inlined kernel is silenced by its caller.
            inlined = "inline" in options or "forceinline" in options
            return function if inlined else np.errstate(all="ignore")(function)
        with suppress(RuntimeError):  # numba found no folder that it can write to
            compiled._cache = SourceCache(function)
        return cast(Function, compiled)

    return decorate


kernel = kernel_with()
