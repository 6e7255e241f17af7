"""Least and greatest entries, in one pass.

Maxima of floats do not vectorise, so these are taken over integers that are in the same order.
"""

import math
from typing import Any, NamedTuple

from fast._core.checks import Vector
from fast._core.instructions import bits_of, float_of
from fast._core.lean import lean_kernel, subroutine

ALL_BUT_SIGN = 2**63 - 1
INFINITY = int(bits_of(math.inf))
MINUS_INFINITY = -INFINITY - 1


class Neighbours(NamedTuple):
    below: float
    above: float


@lean_kernel
def extent(z: Vector) -> tuple[float, float]:
    """The least and the greatest entry. If there is a NaN, it is one of the two."""
    least, greatest = INFINITY, MINUS_INFINITY
    for i in range(z.size):
        key = _ordered(bits_of(z[i]))
        least, greatest = min(least, key), max(greatest, key)
    return _unordered(least), _unordered(greatest)


@subroutine
def neighbours(z: Vector, anchor: float, offset: float) -> Neighbours:
    """The largest z below anchor + offset, and the least that is not. The sum is never rounded."""
    below, above = MINUS_INFINITY, INFINITY
    for i in range(z.size):
        key, is_below = _ordered(bits_of(z[i])), z[i] - anchor < offset
        below = max(below, key if is_below else MINUS_INFINITY)
        above = min(above, INFINITY if is_below else key)
    return Neighbours(_unordered(below), _unordered(above))


@subroutine
def _ordered(bits: Any) -> Any:
    """Map a float's bits to an integer that rises with the float, or back."""
    return bits ^ ((bits >> 63) & ALL_BUT_SIGN)


@subroutine
def _unordered(key: int) -> float:
    return float_of(_ordered(key))
