"""Exponentials and logarithms of short runs of numbers, written so that the loops vectorise.

numba calls the C library for `exp` and `log`, one number at a time. Here each is a polynomial on a
short interval, and the power of two is moved in or out through the bits of the float. Both are
right to about two ulps.
"""

import math

from fast._core.checks import Vector
from fast._core.instructions import bits_of, float_of
from fast._core.lean import subroutine_with

# log 2 in two parts. The first ends in zeros, so that its product with an exponent is exact.
LOG_2_HIGH = 11629080 / 2**24
LOG_2_LOW = -1.904654299957768e-09
LEAST_EXPONENT, LARGEST_EXPONENT = -708.0, 709.0  # between these, exp is a normal float
# Adding this rounds a float to a whole number, which then stands in the low bits of the sum.
ROUNDER = 1.5 * 2.0**52
MANTISSA_BITS, EXPONENT_BIAS = 52, 1023
MANTISSA = 2**MANTISSA_BITS - 1
BITS_OF_1, BITS_OF_ROOT_HALF, BITS_OF_ROUNDER = map(bits_of, (1.0, math.sqrt(0.5), ROUNDER))
# For |r| <= log(2) / 2, the first term of exp(r) that is left out is below 5e-18.
E2, E3, E4, E5, E6, E7, E8, E9, E10, E11, E12, E13 = (1 / math.factorial(j) for j in range(2, 14))
# For |s| <= 0.172, the first term of atanh(s) / s that is left out is below 3e-17.
A3, A5, A7, A9, A11, A13, A15, A17, A19 = (1 / j for j in range(3, 20, 2))

LEAST_BASE = 1e-300  # stands for a number that rounding has made 0 or negative


@subroutine_with(fastmath={"contract"})
def exponentials(y: Vector, out: Vector, size: int, a: float, less: float) -> None:
    """Write (exp(a y) - less) / a for the first `size` entries. `less` is 0, or 1 for expm1."""
    per_a = 1 / a
    for i in range(size):
        exponent = a * y[i]
        bounded = min(max(exponent, LEAST_EXPONENT), LARGEST_EXPONENT)
        # exp(y) = 2^m exp(r), where m is the whole number nearest to y / log 2.
        shifted = bounded * (1 / math.log(2)) + ROUNDER
        m = shifted - ROUNDER
        r = (bounded - m * LOG_2_HIGH) - m * LOG_2_LOW
        biased = bits_of(shifted) + (EXPONENT_BIAS - BITS_OF_ROUNDER)
        two_to_m = float_of(biased << MANTISSA_BITS)
        r2 = r * r  # Estrin's scheme, whose multiplications can overlap
        r4 = r2 * r2
        low = E2 + E3 * r + (E4 + E5 * r) * r2
        middle = E6 + E7 * r + (E8 + E9 * r) * r2
        high = E10 + E11 * r + (E12 + E13 * r) * r2
        expm1_of_r = r + r2 * (low + r4 * (middle + r4 * high))
        value = ((two_to_m - less) + two_to_m * expm1_of_r) * per_a
        out[i] = math.inf * per_a if exponent > LARGEST_EXPONENT else value


@subroutine_with(fastmath={"contract"})
def logarithms(y: Vector, out: Vector, size: int, a: float, plus: float) -> None:
    """Write log(plus + y) / a for the first `size` entries. `plus` is 0, or 1 for log1p."""
    per_a = 1 / a
    for i in range(size):
        v = max(plus + y[i], LEAST_BASE)
        # v = 2^m w with w between sqrt(1/2) and sqrt(2), and log w = 2 atanh((w - 1) / (w + 1)).
        bits = bits_of(v) + (BITS_OF_1 - BITS_OF_ROOT_HALF)
        m = float_of((bits >> MANTISSA_BITS) + BITS_OF_ROUNDER)
        m -= ROUNDER + EXPONENT_BIAS
        w = float_of((bits & MANTISSA) + BITS_OF_ROOT_HALF)
        # Near 1, y itself has the digits of w - 1 that were lost in forming v.
        excess = y[i] if plus == 1 and m == 0 else w - 1
        s = excess / (2 + excess)
        s2 = s * s
        s4 = s2 * s2
        low = A3 + A5 * s2 + (A7 + A9 * s2) * s4
        high = A11 + A13 * s2 + (A15 + A17 * s2 + A19 * s4) * s4
        log_w = 2 * (s + s * s2 * (low + s4 * s4 * high))
        out[i] = (m * LOG_2_HIGH + (log_w + m * LOG_2_LOW)) * per_a
