"""Logarithms and exponentials that are smooth through k = 0 and k = 1.

Most arguments are small. There seven Taylor terms are exact to rounding, and quicker than libm.
"""

import math

from fast._trees.lazy.state import inline_subroutine

SMALL = 2.0**-8  # The first term left out is below SMALL^7 / 8 = 2^-59.


@inline_subroutine
def log1p_over(x: float, a: float) -> float:
    """log(1 + a x) / a, and its limit at a = 0."""
    y = a * x
    if abs(y) > SMALL:
        return math.log1p(y) / a
    square = y * y
    rest = (-1 / 4 + y * 0.2) + square * (-1 / 6 + y * (1 / 7))
    return x + x * y * ((-1 / 2 + y * (1 / 3)) + square * rest)


@inline_subroutine
def expm1_over(x: float, a: float) -> float:
    """(exp(a x) - 1) / a, and its limit at a = 0."""
    y = a * x
    if abs(y) > SMALL:
        return math.expm1(y) / a
    square = y * y
    rest = (1 / 24 + y * (1 / 120)) + square * (1 / 720 + y * (1 / 5040))
    return x + x * y * ((1 / 2 + y * (1 / 6)) + square * rest)


@inline_subroutine
def exp(x: float) -> float:
    return math.exp(x) if abs(x) > SMALL else 1 + expm1_over(x, 1.0)
