"""Functions that are compiled into the kernels that call them, and are plain Python otherwise.

They have no entry from Python and no cache of their own, so they compile sooner than kernels.
"""

from collections.abc import Callable
from typing import Any, cast

from numba.extending import register_jitable

from fast._core.compile import Function


def subroutine_with(**options: Any) -> Callable[[Function], Function]:
    """A decorator that takes the options of `numba.njit`. The function may not allocate arrays."""
    shared = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
    return cast(Callable[[Function], Function], register_jitable(**shared | options))


subroutine = subroutine_with()
