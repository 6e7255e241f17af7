"""Compilation with numba. A kernel is a compiled function."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba

from fast._core.cache import SourceCache

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel_with(**options: Any) -> Callable[[Function], Function]:
    """A decorator that compiles with `numba.njit(**options)` and caches the result on disk."""

    def decorate(function: Function) -> Function:
        # The searches rely on division by zero giving infinity or NaN, as it does in NumPy.
        compiled = numba.njit(error_model="numpy", **options)(function)
        if compiled is not function:  # NUMBA_DISABLE_JIT leaves the function as it is
            with suppress(RuntimeError):  # numba found no folder that it can write to
                compiled._cache = SourceCache(function)
        return cast(Function, compiled)

    return decorate


kernel = kernel_with()
