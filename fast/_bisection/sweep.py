"""The O(n) passes of the Newton search, in blocks that fit the cache.

NumPy takes the logarithms and exponentials, which numba does not vectorise; numba takes the sums.
"""

import math

import numpy as np

from fast._bisection.path import Path
from fast._core.checks import Vector
from fast._core.compile import kernel, kernel_with
from fast._core.divergence import box_cox

BLOCK = 16_384
RUN = 256  # terms added one by one; among many equal terms, rounding errors do not average out


class Sweep:
    """The mirror coordinates z of a path, and room for u = g(x), where x = t (z - anchor)."""

    def __init__(self, path: Path) -> None:
        self.counts, self.n = path.counts, path.n
        self.k, self.power = path.ball.k, path.ball.k - 1
        self.blocks = [slice(start, start + BLOCK) for start in range(0, path.size, BLOCK)]
        self.z = self._mirror_coordinates(path)
        self.top, self.bottom = self.z.max(), self.z.min()
        self.u = np.empty(path.size)
        self.held_back = 0.0  # 1 while self.u holds u - 1, which keeps small moves exact
        self.to_stored: np.ufunc = np.exp
        self.scratch = np.empty(min(BLOCK, path.size))

    def _mirror_coordinates(self, path: Path) -> Vector:
        if path.mass is None:
            assert path.gain is not None
            return path.gain
        z = path.n * path.mass
        for rows in self.blocks:
            z[rows] = box_cox(np.log(z[rows]), self.power)
            if path.gain is not None:
                z[rows] += np.power(path.n, self.power) * path.gain[rows]
        return z

    def run(self, t: float, anchor: float, log_floor: float) -> Vector:
        """Fill self.u, with log u at least `log_floor`.

        Returns the means of what is stored, x u, h, h x and h x^2, where h = du / dx, and, for k
        near zero, of (u^k - 1) / k.
        """
        power, lowest, floor = (
            self.power,
            t * (self.bottom - anchor),
            box_cox(log_floor, self.power),
        )
        # u - 1 would cost a small u its digits, and from the top the mean u can be small.
        smallest_safe = box_cox(-0.5 if anchor == self.top else -7.0, power)
        self.held_back = float(max(lowest, floor) >= smallest_safe)
        self.to_stored = np.expm1 if self.held_back else np.exp
        stored_floor = self.to_stored(log_floor)
        sums = np.zeros((6, len(self.blocks), math.ceil(self.scratch.size / RUN)))
        for block, rows in enumerate(self.blocks):
            u, counts = self.u[rows], None if self.counts is None else self.counts[rows]
            x = np.subtract(self.z[rows], anchor, out=self.scratch[: u.size])
            x *= t
            if lowest <= floor:
                np.maximum(x, floor, out=x)
            if near_zero(self.k):
                transformed = box_cox(self._log_g(x, out=u), self.k)
                sums[5, block, 0] = (transformed if counts is None else transformed * counts).sum()
            if abs(power) in (0.5, 1, 2):
                _algebraic_g(x, power, bool(self.held_back), u)
            else:
                self.to_stored(u if near_zero(self.k) else self._log_g(x, out=u), out=u)
            _add_sums(x, u, counts, self.held_back, power, floor, stored_floor, sums, block)
        means: Vector = sums.reshape(6, -1).sum(axis=1) / self.n
        return means

    def _log_g(self, x: Vector, out: Vector) -> Vector:
        if not self.power:
            return x
        np.log1p(np.multiply(x, self.power, out=out), out=out)
        out *= 1 / self.power
        return out

    def moments(self, anchor: float) -> tuple[float, float]:
        """The means of z - anchor and of its square."""
        return _moments(self.z, self.counts, anchor, self.n)

    def runner_up(self) -> float:
        """The second largest z, or the only one."""
        return float(np.partition(self.z, -min(2, self.z.size))[-2:][0])

    def distance_to(self, anchor: float, offset: float) -> float:
        """The least distance of any z from anchor + offset."""
        return float(min(np.abs(self.z[rows] - anchor - offset).min() for rows in self.blocks))


def near_zero(k: float) -> bool:
    """Whether to pay for a second transform rather than divide by k."""
    return abs(k) < 0.25


@kernel
def _algebraic_g(x: Vector, power: float, less_one: bool, out: Vector) -> None:
    """g(x) or g(x) - 1 at k = -1, 0, 1/2, 3/2 and 3, where it needs no logarithm."""
    for i in range(x.size):
        y = power * x[i]
        value, gain = max(1 + y, 0.0), y  # (1 + y)^(1 / |power|), and that less 1
        if abs(power) == 2:
            value = math.sqrt(value)
            gain = y / (1 + value)
        elif abs(power) == 0.5:
            value, gain = value * value, y * (2 + y)
        if power > 0:
            out[i] = gain if less_one else value
        else:
            out[i] = (-gain if less_one else 1.0) / value


@kernel_with(fastmath={"reassoc", "contract"})
def _moments(z: Vector, counts: Vector | None, anchor: float, n: float) -> tuple[float, float]:
    total = squares = 0.0
    for i in range(z.size):
        deviation = z[i] - anchor
        weighted = deviation if counts is None else counts[i] * deviation
        total += weighted
        squares += weighted * deviation
    return total / n, squares / n


@kernel_with(fastmath={"reassoc", "contract"})
def _add_sums(
    x: Vector,
    stored: Vector,
    counts: Vector | None,
    held_back: float,
    power: float,
    floor: float,
    stored_floor: float,
    sums: Vector,
    block: int,
) -> None:
    """Write the first five sums of `Sweep.run`, one entry for each run of terms."""
    for run in range((x.size + RUN - 1) // RUN):
        total = xu = h0 = h1 = h2 = 0.0
        # Unsigned indices need no test for wrapping round, so the loop vectorises.
        for i in range(np.uint64(run * RUN), np.uint64(min((run + 1) * RUN, x.size))):
            # Above k = 2, g of the rounded floor is nowhere near the floor.
            stored[i] = stored[i] if x[i] > floor else stored_floor
            count = 1.0 if counts is None else counts[i]
            u = count * (stored[i] + held_back)
            h = u / (1 + power * x[i]) if x[i] > floor else 0.0
            total += count * stored[i]
            xu += x[i] * u
            h0 += h
            h1 += h * x[i]
            h2 += h * x[i] * x[i]
        for row, value in enumerate((total, xu, h0, h1, h2)):
            sums[row, block, run] = value
