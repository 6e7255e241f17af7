"""One O(n) pass of the Newton search, in runs of rows that stay in the fastest cache."""

import math
import sys
from typing import NamedTuple

import numpy as np

from fast._core.checks import Vector
from fast._core.divergence import NEGLIGIBLE_POWER
from fast._core.lean import subroutine, subroutine_with
from fast._search.curve import SMALL_DIVISOR, Curve, Line
from fast._search.elementary import LEAST_BASE, exponentials, logarithms

RUN = 512  # terms added one by one; among many equal terms, rounding errors do not average out
ONES = np.ones(RUN)  # the counts of any run, if there are no sample weights
# The closed form of f_k(g(x)) cancels for small x. Where |x| max(1, |k - 1|) is below this, eight
# terms of its Taylor series take over. Both are right to about 1e-12 of f_k at that point.
SERIES_RADIUS = 1 / 32
SMALLEST_NORMAL = sys.float_info.min


class Means(NamedTuple):
    """Means over the rows, with h = du / dx, which is 0 on the floor."""

    u: float
    excess: float  # of u - 1, which keeps its digits when u is near 1
    f: float  # of f_k(u)
    h: float
    h_dx: float
    h_x: float
    h_x_dx: float


MEANS = len(Means._fields)


def workspace() -> Vector:
    """Room for the numbers of one run."""
    return np.empty((4, RUN))


@subroutine
def sweep(curve: Curve, line: Line, z: Vector, counts: Vector, u: Vector, room: Vector) -> Means:
    """Fill `u`, except in the rows that are on the floor. `counts` may be `ONES` at any size."""
    power, k = curve.power, curve.k
    near_0 = abs(k) < SMALL_DIVISOR
    algebraic = abs(power) == 0.5 or abs(power) == 1 or abs(power) == 2  # k = -1, 0, 1/2, 3/2, 3
    dx, bases, logs, totals = room[0], room[1], room[2], room[3]
    for j in range(2 * MEANS):  # the sums so far, and then their rounding errors
        totals[j] = 0.0
    for start in range(0, z.size, RUN):
        run = u[start : start + RUN]
        _bases(power, line, z[start : start + RUN], dx, bases)
        if power != 0 and (near_0 or not algebraic):
            logarithms(bases, logs, run.size, power, 1.0 if line.near_1 else 0.0)
        if algebraic:
            _algebraic_power(bases, run, power)
        else:
            exponentials(bases if power == 0 else logs, run, run.size, 1.0, 0.0)
        if near_0 and abs(k) >= NEGLIGIBLE_POWER:
            exponentials(logs, logs, run.size, k, 1.0)
        sums = _sums(curve, line, run, dx, logs, counts[start if counts.size == z.size else 0 :])
        for j in range(MEANS):  # Kahan's compensated summation
            term = sums[j] - totals[MEANS + j]
            total = totals[j] + term
            totals[MEANS + j] = (total - totals[j]) - term if abs(total) < math.inf else 0.0
            totals[j] = total
    n = curve.n
    return Means(
        u=totals[0] / n,
        excess=totals[1] / n,
        f=totals[2] / n,
        h=totals[3] / n,
        h_dx=totals[4] / n,
        h_x=totals[5] / n,
        h_x_dx=totals[6] / n,
    )


@subroutine
def _bases(power: float, line: Line, z: Vector, dxs: Vector, bases: Vector) -> None:
    """Write dx and the base. Near k = 1 write the base less 1, and at k = 1 write x."""
    intercept, slope, least = line.base_anchor, power, LEAST_BASE
    if power == 0:
        intercept, slope, least = line.x_anchor, 1.0, -math.inf
    elif line.near_1:
        intercept, least = power * line.x_anchor, -1.0
    for i in range(z.size):
        dxs[i] = dx = line.scale * (z[i] - line.anchor)
        base = max(intercept + slope * dx, least)
        bases[i] = base if dx >= line.dx_floor else 1.0  # the floor gets a harmless number


@subroutine
def _algebraic_power(bases: Vector, u: Vector, power: float) -> None:
    """Raise to the power 1 / `power`, where that takes at most a division and a square root."""
    if abs(power) == 2:
        for i in range(u.size):
            u[i] = math.sqrt(1 / bases[i] if power < 0 else bases[i])
    else:
        for i in range(u.size):
            root = 1 / bases[i] if power < 0 else bases[i]
            u[i] = root if abs(power) == 1 else root * root


@subroutine_with(fastmath={"reassoc", "contract"})
def _sums(
    curve: Curve, line: Line, us: Vector, dxs: Vector, box_coxes: Vector, counts: Vector
) -> Means:
    """The terms of `Means`, summed over one run. For k near 0, `box_coxes` holds (u^k - 1) / k."""
    k, power, floor = curve.k, curve.power, curve.floor
    near_0 = abs(k) < SMALL_DIVISOR
    per_divisor = 1 / (power if near_0 else k)
    series_radius = SERIES_RADIUS / max(1.0, abs(power))
    # The derivative of f_k(g(x)) is x g'(x), and g1 to g7 are the Taylor coefficients of g'.
    g1 = 1 - power
    g2 = g1 * (1 - 2 * power) / 2
    g3 = g2 * (1 - 3 * power) / 3
    g4 = g3 * (1 - 4 * power) / 4
    g5 = g4 * (1 - 5 * power) / 5
    g6 = g5 * (1 - 6 * power) / 6
    g7 = g6 * (1 - 7 * power) / 7

    sum_u = sum_excess = sum_f = sum_h = sum_h_dx = sum_h_x = sum_h_x_dx = 0.0
    for i in range(us.size):
        u, dx, box_cox_of_u, count = us[i], dxs[i], box_coxes[i], counts[i]
        free = dx >= line.dx_floor
        dx = dx if free else 0.0
        x = line.x_anchor + dx
        square = x * x
        head = 1 / 2 + g1 / 3 * x + (g2 / 4 + g3 / 5 * x) * square
        tail = g4 / 6 + g5 / 7 * x + (g6 / 8 + g7 / 9 * x) * square
        taylor = (head + tail * (square * square)) * square
        # k f_k(u) = u x - (u - 1), and (k - 1) f_k(u) = (u^k - 1) / k - (u - 1).
        closed = ((box_cox_of_u if near_0 else u * x) - (u - 1)) * per_divisor
        small = abs(x) < series_radius
        f, excess = taylor if small else closed, u * x - k * taylor if small else u - 1
        sum_u += count * (u if free else floor)
        sum_excess += count * (excess if free else floor - 1)
        sum_f += count * (f if free else curve.f_floor)

        mass = count * u if free else 0.0
        per_base = 1 / max(line.base_anchor + power * dx, LEAST_BASE)
        h_dx = mass * (dx * per_base)  # h alone may underflow
        sum_h += mass * per_base
        sum_h_dx += h_dx
        sum_h_x += mass * (x * per_base)
        sum_h_x_dx += h_dx * x
    return Means(sum_u, sum_excess, sum_f, sum_h, sum_h_dx, sum_h_x, sum_h_x_dx)


@subroutine
def finish(
    curve: Curve, line: Line, z: Vector, u: Vector, move: float, pivot: float, factor: float
) -> None:
    """Overwrite `u` with factor g(x + move (dx - pivot)), to first order in `move`."""
    # For k <= 1, a weight of 0 would end a run of mirror steps, and make D infinite at k <= 0.
    least = SMALLEST_NORMAL if curve.k <= 1 else 0.0
    for i in range(z.size):
        dx = line.scale * (z[i] - line.anchor)
        relative_move = move * (dx - pivot) / max(line.base_anchor + curve.power * dx, LEAST_BASE)
        moved = u[i] + u[i] * min(max(relative_move, -1.0), 1.0)
        q = max(moved, curve.floor) if dx >= line.dx_floor else curve.floor
        u[i] = max(factor * q, least)
