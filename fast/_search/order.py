"""Least and greatest entries, in one pass.

Maxima of floats do not vectorise, so these are taken over integers that are in the same order.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from fast._core.checks import Vector
from fast._core.compile import kernel_with
from fast._core.subroutine import subroutine

ALL_BUT_SIGN = 2**63 - 1
INFINITY = int(np.float64(math.inf).view(np.int64))
MINUS_INFINITY = -INFINITY - 1


class Neighbours(NamedTuple):
    below: float
    above: float


@kernel_with(_nrt=False, no_cfunc_wrapper=True)
def extent(z: Vector) -> tuple[float, float]:
    """The least and the greatest entry. If there is a NaN, it is one of the two."""
    least, greatest = INFINITY, MINUS_INFINITY
    for i in range(z.size):
        key = _ordered(np.float64(z[i]).view(np.int64))
        least, greatest = min(least, key), max(greatest, key)
    return _unordered(least), _unordered(greatest)


@kernel_with(_nrt=False, no_cfunc_wrapper=True)
def neighbours(z: Vector, anchor: float, offset: float) -> Neighbours:
    """The largest z below anchor + offset, and the least that is not. The sum is never rounded."""
    below, above = MINUS_INFINITY, INFINITY
    for i in range(z.size):
        key, is_below = _ordered(np.float64(z[i]).view(np.int64)), z[i] - anchor < offset
        below = max(below, key if is_below else MINUS_INFINITY)
        above = min(above, INFINITY if is_below else key)
    return Neighbours(_unordered(below), _unordered(above))


@subroutine
def _ordered(bits: Any) -> Any:
    """Map a float's bits to an integer that rises with the float, or back."""
    return bits ^ ((bits >> 63) & ALL_BUT_SIGN)


@subroutine
def _unordered(key: int) -> float:
    return np.int64(_ordered(key)).view(np.float64)
