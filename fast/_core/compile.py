"""Compilation with numba. A kernel is a compiled function."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

from fast._core.cache import SourceCache

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel_with(**options: Any) -> Callable[[Function], Function]:
    """A decorator that compiles with `numba.njit(**options)` and caches the result on disk."""

    def decorate(function: Function) -> Function:
        # The searches rely on division by zero giving infinity or NaN, as it does in NumPy.
        compiled = numba.njit(error_model="numpy", **options)(function)
        if compiled is function:  # under NUMBA_DISABLE_JIT
            # Compiled code does not warn of overflow. An inlined kernel is silenced by its caller.
            inlined = "inline" in options or "forceinline" in options
            return function if inlined else np.errstate(all="ignore")(function)
        with suppress(RuntimeError):  # numba found no folder that it can write to
            compiled._cache = SourceCache(function)
        return cast(Function, compiled)

    return decorate


kernel = kernel_with()
