"""The O(n) passes of the Newton search, in blocks that fit the cache.

NumPy takes the logarithms and exponentials, which numba does not vectorise, and numba the sums.
A pass finds u = g(x), where x = f_k'(u) is a linear function of z. Every x is written as that of
the anchor plus a rise, and so is u^(k-1) = 1 + (k - 1) x, which is called the base.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from fast._core.checks import Ball, Vector
from fast._core.compile import kernel, kernel_with
from fast._core.divergence import box_cox, f_of_log
from fast._search.coordinates import BLOCK, Coordinates

RUN = 512  # terms added one by one; among many equal terms, rounding errors do not average out
# The closed form of f_k(g(x)) divides by k, and the power of the base by k - 1. Where a divisor is
# below this, a slower form is used, so that no rounding error grows more than 16 times.
SMALL_DIVISOR = 1 / 16
# The closed form also cancels for small x. Where |x| max(1, |k - 1|) is below SERIES_RADIUS, the
# Taylor series takes over. Both are right to about 1e-12 of f_k at that point.
SERIES_RADIUS, SERIES_TERMS = 1 / 32, 8
LEAST_LOG_U = -700.0  # on the simplex set a smaller u counts as 0, which avoids slow subnormals
LEAST_BASE = 1e-300  # for a row that rounding has put on the wrong side of the edge


class Line(NamedTuple):
    """x = x_anchor + rise, where rise = scale (z - anchor)."""

    anchor: float
    scale: float
    x_anchor: float
    base_anchor: float
    least_rise: float  # rows that rise less are on the floor


class Means(NamedTuple):
    """Means over the rows, with h = du / dx, which is 0 on the floor."""

    u: float
    excess: float  # of u - 1, which keeps its digits when u is near 1
    f: float  # of f_k(u)
    h: float
    h_rise: float
    h_x: float
    h_x_rise: float


class Sweep:
    """The passes over one set of rows. `u` holds the result of the last."""

    def __init__(self, rows: Coordinates, n: float, ball: Ball) -> None:
        self.rows, self.n, self.k, self.power = rows, n, ball.k, ball.k - 1
        self.floor = ball.delta or 0.0
        self.x_floor, self.base_floor, self.constants = _constants(self.k, self.floor)
        self.sums = np.empty((len(Means._fields), math.ceil(rows.z.size / RUN)))
        self.u = np.empty(rows.z.size)
        self.rises = np.empty(min(BLOCK, rows.z.size))
        self.transformed = np.empty(self.rises.size) if abs(self.k) < SMALL_DIVISOR else self.rises

    def line(self, anchor: float, t: float, log_u_anchor: float) -> Line:
        """The line on which u is proportional to g(t (z - anchor)), with this u at the anchor."""
        x, base = float(box_cox(log_u_anchor, self.power)), float(np.exp(self.power * log_u_anchor))
        scale = min(t * base, 1 / LEAST_BASE)  # so large a scale leaves only the anchor supported
        if self._needs_log1p(base):
            return Line(anchor, scale, x, base, self.x_floor - x)
        return Line(anchor, scale, x, base, (self.base_floor - base) / self.power)

    def run(self, line: Line) -> Means:
        """Fill `u`, except in the rows that are on the floor."""
        z, counts = self.rows.z, self.rows.counts
        for start in range(0, z.size, BLOCK):
            block = slice(start, start + BLOCK)
            u, block_counts = self.u[block], None if counts is None else counts[block]
            self._fill(z[block], line, u)
            _add_sums(
                u,
                self.rises,
                self.transformed,
                block_counts,
                line[2:],
                self.constants,
                self.sums,
                start // RUN,
            )
        return Means._make(np.add.reduce(self.sums, axis=1) / self.n)

    def finish(self, line: Line, move: float, pivot: float, factor: float) -> Vector:
        """Overwrite `u` with factor g(x + move (rise - pivot)), to first order in `move`."""
        _finish(self.u, self.rows.z, line[:], self.power, self.floor, move, pivot, factor)
        return self.u

    def _needs_log1p(self, base_anchor: float) -> bool:
        return abs(self.power) < SMALL_DIVISOR and base_anchor > 0.5

    def _fill(self, z: Vector, line: Line, u: Vector) -> None:
        """Write one block of `u` and `rises` and, for k near 0, (u^k - 1) / k to `transformed`."""
        power, near_zero = self.power, abs(self.k) < SMALL_DIVISOR
        rise = (line.anchor, line.scale, line.least_rise)
        if power == 0:
            _affine(z, rise, line.x_anchor, 1.0, -math.inf, self.rises, u)
        elif self._needs_log1p(line.base_anchor):
            _affine(z, rise, power * line.x_anchor, power, -1.0, self.rises, u)
            np.log1p(u, out=u)
            u *= 1 / power
        else:
            _affine(z, rise, line.base_anchor, power, LEAST_BASE, self.rises, u)
            if abs(power) in (0.5, 1, 2):  # k = -1, 0, 1/2, 3/2, 2 and 3 need no exponential
                if power < 0:
                    np.reciprocal(u, out=u)
                if abs(power) != 1:
                    (np.sqrt if abs(power) == 2 else np.square)(u, out=u)
                if near_zero:
                    np.log(u, out=self.transformed[: u.size])
                return
            np.log(u, out=u)
            u *= 1 / power
        if near_zero:
            self.transformed[: u.size] = box_cox(u, self.k)
        np.exp(u, out=u)


@functools.lru_cache(maxsize=64)
def _constants(k: float, floor: float) -> tuple[float, float, Vector]:
    """x and the base on the floor, and the constants of `_add_sums`."""
    power, log_floor = k - 1, math.log(floor) if floor else LEAST_LOG_U
    divisor = power if abs(k) < SMALL_DIVISOR else k
    radius = SERIES_RADIUS / max(1.0, abs(power))
    constants = np.array([k, 1 / divisor, floor, f_of_log(log_floor, k), radius, *_series(power)])
    return float(box_cox(log_floor, power)), float(np.exp(power * log_floor)), constants


def _series(power: float) -> list[float]:
    """The Taylor coefficients of f_k(g(x)) from x^2 on, by integrating x g'(x)."""
    of_g, coefficients = 1.0, []
    for j in range(1, SERIES_TERMS + 1):
        coefficients.append(of_g * j / (j + 1))
        of_g *= (1 - j * power) / (j + 1)
    return coefficients


@kernel
def _affine(
    z: Vector,
    line: tuple[float, float, float],
    intercept: float,
    slope: float,
    least: float,
    rises: Vector,
    out: Vector,
) -> None:
    """Write the rises, and max(least, intercept + slope rise). The floor gets a harmless 1."""
    anchor, scale, least_rise = line
    for i in range(z.size):
        rises[i] = rise = scale * (z[i] - anchor)
        out[i] = max(intercept + slope * rise, least) if rise >= least_rise else 1.0


@kernel_with(fastmath={"reassoc", "contract"})
def _add_sums(
    us: Vector,
    rises: Vector,
    transformed: Vector,
    counts: Vector | None,
    line: tuple[float, float, float],
    constants: Vector,
    sums: Vector,
    first_run: int,
) -> None:
    """Write the terms of `Means` for one block, with a column of `sums` for each run of rows."""
    x_anchor, base_anchor, least_rise = line
    k, reciprocal, floor, f_floor, series_radius, c0, c1, c2, c3, c4, c5, c6, c7 = constants
    power, near_zero = k - 1, abs(k) < SMALL_DIVISOR
    for run in range((us.size + RUN - 1) // RUN):
        sum_u = sum_excess = sum_f = sum_h = sum_h_rise = sum_h_x = sum_h_x_rise = 0.0
        # Unsigned indices need no test for wrapping round, so the loop vectorises.
        for i in range(np.uint64(run * RUN), np.uint64(min((run + 1) * RUN, us.size))):
            u, rise, box_cox_of_u = us[i], rises[i], transformed[i]
            count = 1.0 if counts is None else counts[i]
            free = rise >= least_rise
            rise = rise if free else 0.0
            x = x_anchor + rise
            square = x * x  # Estrin's scheme, whose multiplications can overlap
            head, tail = c0 + c1 * x + (c2 + c3 * x) * square, c4 + c5 * x + (c6 + c7 * x) * square
            taylor = (head + tail * (square * square)) * square
            # k f_k(u) = u x - (u - 1), and (k - 1) f_k(u) = (u^k - 1) / k - (u - 1).
            closed = ((box_cox_of_u if near_zero else u * x) - (u - 1)) * reciprocal
            small = abs(x) < series_radius
            f, excess = (taylor, u * x - k * taylor) if small else (closed, u - 1)
            sum_u += count * (u if free else floor)
            sum_excess += count * (excess if free else floor - 1)
            sum_f += count * (f if free else f_floor)

            mass = count * u if free else 0.0
            per_base = 1 / max(base_anchor + power * rise, LEAST_BASE)
            h_rise = mass * (rise * per_base)  # h alone may underflow
            sum_h += mass * per_base
            sum_h_rise += h_rise
            sum_h_x += mass * (x * per_base)
            sum_h_x_rise += h_rise * x
        totals = sum_u, sum_excess, sum_f, sum_h, sum_h_rise, sum_h_x, sum_h_x_rise
        for row, total in enumerate(totals):
            sums[row, first_run + run] = total


@kernel
def _finish(
    u: Vector,
    z: Vector,
    line: tuple[float, float, float, float, float],
    power: float,
    floor: float,
    move: float,
    pivot: float,
    factor: float,
) -> None:
    anchor, scale, _, base_anchor, least_rise = line
    for i in range(z.size):
        rise = scale * (z[i] - anchor)
        relative_move = move * (rise - pivot) / max(base_anchor + power * rise, LEAST_BASE)
        moved = u[i] + u[i] * min(max(relative_move, -1.0), 1.0)
        u[i] = factor * (max(moved, floor) if rise >= least_rise else floor)
