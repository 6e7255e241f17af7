"""Weighted geometric means and logarithms of affine vectors, as second-order cones.

Clarabel often stalls on hundreds of exponential or power cones, and seldom on second-order cones.
The function that all of them describe is the concave

    B(x, y) = x ((y / x)^a - 1) / a    for a in (0, 1),    and    x log(y / x)    at a = 0.

The geometric mean of x^(1-b) y^b at two exponents b is that at the exponent halfway between them.
So a few bisections give two such means whose exponents lie on either side of a, and whose ratio r
is near 1. Between them, (r^c - 1) / c is the mean of (r - 1) / (1 + t (r - 1)) over t drawn from
Beta(1 - c, 1 + c), and Gauss's quadrature of that needs few nodes. Each bisection and each node is
one cone. At a = 0 this is the method of Fawzi, Saunderson and Parrilo (2019).
"""

from typing import NamedTuple

import cvxpy as cp
from scipy.special import roots_jacobi

# With these, B is right to 2e-8 x wherever y / x lies between 1e-5 and 1e5.
BISECTIONS, NODES = 5, 4
ROUNDING = 1e-12  # an exponent this near the end of an interval differs from it only by rounding


class Bound(NamedTuple):
    """An affine expression, and constraints under which it bounds a function and can equal it."""

    expression: cp.Expression
    constraints: list[cp.Constraint]


def box_cox_perspective(x: cp.Expression, difference: cp.Expression, a: float) -> Bound:
    """A lower bound on B(x, x + difference), entry by entry."""
    # The means at the exponents `low` and `low + width` are x + gain and x + gain + width slope.
    # Differences stand for the means themselves, so that nothing cancels when y is near x.
    low, width, gain, slope = 0.0, 1.0, 0.0, difference
    cones = []
    for _ in range(BISECTIONS):
        # The geometric mean of the two falls short of their arithmetic mean by width^2 shortfall.
        shortfall = cp.Variable(difference.size)
        both = 2 * (x + gain) + width * slope
        cones.append(square_at_most(slope / 2, shortfall, both - width**2 * shortfall))
        lower_slope, upper_slope = slope - 2 * width * shortfall, slope + 2 * width * shortfall
        width /= 2
        if a < low + width - ROUNDING:
            slope = lower_slope
            continue
        low, gain, slope = low + width, gain + width * lower_slope, upper_slope
        if a < low + ROUNDING:
            return Bound(gain / low, cones)

    c = (a - low) / width
    nodes, weights = roots_jacobi(NODES, c, -c)
    rest = slope
    for t, weight in zip((nodes + 1) / 2, weights / weights.sum(), strict=True):
        quotient = cp.Variable(difference.size)
        cones.append(square_at_most(slope, quotient, x + gain + t * width * slope))
        rest = rest - weight * t * width * quotient
    return Bound((gain + (a - low) * rest) / a if low else rest, cones)


def square_at_most(z: cp.Expression, x: cp.Expression, y: cp.Expression) -> cp.Constraint:
    """z^2 <= x y with x and y at least 0, entry by entry."""
    return cp.SOC(x + y, cp.vstack([x - y, 2 * z]), axis=0)
