"""The one place that calls numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel_with(**options: Any) -> Callable[[Function], Function]:
    """A decorator that compiles with `numba.njit(**options)` and caches the result on disk."""

    def decorate(function: Function) -> Function:
        try:
            compiled = numba.njit(cache=True, error_model="numpy", **options)(function)
        except RuntimeError:  # numba found no folder that it can write to
            compiled = numba.njit(error_model="numpy", **options)(function)
        return cast(Function, compiled)

    return decorate


kernel = kernel_with()
