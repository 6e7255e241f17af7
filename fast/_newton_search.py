"""The path for any k (B.1 to B.4), by bisection on log t accelerated with Newton steps.

This is the quick search. It works on z itself, in blocks that fit the cache, and estimates its own
rounding error. Where that is too large it declines, and `_log_search` answers instead.
"""

import math
from typing import NamedTuple

import numpy as np

from fast._checks import Vector
from fast._compile import kernel_with
from fast._divergence import box_cox, f_of_log
from fast._path import Path, Point

MAX_PROBES = 50
BLOCK = 16_384
ROUNDING = 4e-16  # the relative error of a short formula
TOLERANCE = 1e-10  # on the estimated error of q, relative to max(1, q), and of D / rho


class Probe(NamedTuple):
    """One point of the path. Its residual rises with log t and is zero at the answer."""

    residual: float
    slope: float
    noise: float  # the rounding error of the residual
    m: float
    log_scale: float
    ball_binds: bool


def newton_search(path: Path) -> Point | None:
    """The answer, or None if rounding errors might exceed TOLERANCE."""
    with np.errstate(all="ignore"):  # whatever overflows ends as NaN, which is declined
        search = _Search(path)
        log_t, low, high, reach = search.first_guess(), -math.inf, math.inf, 2.0
        for _ in range(MAX_PROBES):
            if not abs(log_t) < 600:
                break
            probe = search.probe(math.exp(log_t))
            if math.isnan(probe.residual):
                break
            resolution = ROUNDING * max(1, abs(log_t))
            if abs(probe.residual) <= probe.noise + resolution * probe.slope < math.inf:
                return search.accept(math.exp(log_t), probe)
            low, high = (low, log_t) if probe.residual > 0 else (log_t, high)
            if high - low <= resolution:
                break
            step = -probe.residual / probe.slope
            if not abs(step) <= reach:
                step, reach = math.copysign(reach, -probe.residual), 2 * reach
            log_t = log_t + step if low < log_t + step < high else (low + high) / 2
    return None


def _mirror_coordinates(path: Path) -> Vector:
    if path.mass is None:
        assert path.gain is not None
        return path.gain
    z, power = path.n * path.mass, path.ball.k - 1
    for start in range(0, z.size, BLOCK):
        block = z[start : start + BLOCK]
        block[:] = box_cox(np.log(block), power)
    if path.gain is not None:
        z += np.power(path.n, power) * path.gain
    return z


class _Search:
    """Probes of one path. Each leaves its u in `self.u`, so the last one is the answer."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.k, self.power = path.ball.k, path.ball.k - 1
        self.radius = np.float64(path.ball.rho) / path.n
        self.log_cap = math.inf if path.mass is None else 0.0
        self.z = _mirror_coordinates(path)
        self.top, self.bottom = self.z.max(), self.z.min()
        # Measured from the top, no t reaches the pole of g.
        from_top = path.ball.delta is None or (self.power < 0 and self.top > 0)
        self.anchor = self.top if from_top else np.float64(0.0)
        self.u = np.empty(self.z.size)
        self.held_back = 0.0  # 1 while self.u holds u - 1, which keeps small moves exact
        self.scratch = np.empty(min(BLOCK, self.z.size))

    @property
    def _to_stored(self) -> np.ufunc:
        return np.expm1 if self.held_back else np.exp

    def first_guess(self) -> float:
        """log t from the quadratic approximation of D."""
        mean, mean_square = _moments(self.z, self.path.counts, self.anchor, self.path.n)
        centre = mean if self.path.ball.delta is None else -self.anchor
        variance = mean_square - centre * (2 * mean - centre)
        scale = np.fmin(np.sqrt(2 * self.radius / variance), np.exp(self.log_cap))
        anchor_base = 1 - self.power * scale * centre
        if self.power < 0:
            rho = self.path.ball.rho
            anchor_base = max(anchor_base, (1 + math.sqrt(2 * rho)) ** self.power)
        return float(np.log(scale / anchor_base))

    def probe(self, t: float) -> Probe:
        k, power, delta = self.k, self.power, self.path.ball.delta
        widest = t * max(self.top - self.anchor, self.anchor - self.bottom)
        self.held_back = float(widest * max(1, abs(power)) < 0.5)
        if delta is None:
            log_floor = -math.inf
        else:
            centre = -t * self.anchor
            log_m = np.log1p(power * centre) / power if power else centre
            log_floor = log_m + math.log(delta)
        stored, mean_xu, h0, h1, h2, mean_box_cox = self._sweep(t, log_floor)
        excess = stored + (self.held_back - 1)  # mean u - 1
        if delta is None:
            log_m, centre = np.log1p(stored) if self.held_back else np.log(stored), h1 / h0

        # f_k(u / m) = m^-k (f_k(u) - f_k(m) - f_k'(m) (u - m)), and the mean of f_k(u) is:
        leading, divisor = (mean_box_cox, power) if _near_zero(k) else (mean_xu, k)
        mean_f = (leading - excess) / divisor
        stored_m = self._to_stored(log_m)
        tangent = 0.0 if delta is None else box_cox(log_m, power)
        magnify = np.exp(-k * log_m)
        mean_divergence = magnify * (mean_f - f_of_log(log_m, k) - tangent * (stored - stored_m))
        # Terms of both signs can hide in a sum on the relaxed set; sqrt(h2) stands for their size.
        terms = abs(leading) + abs(excess) + (1 - self.held_back) + np.sqrt(h2) * self.held_back
        tangent_terms = abs(tangent) * (abs(stored) + abs(stored_m)) * (1 + abs(log_m))
        error = ROUNDING * magnify * (terms / abs(divisor) + tangent_terms)

        log_scale = math.log(t) - power * log_m
        scale_slope = 1 / (1 + power * centre)
        m = np.exp(log_m)
        overshoot = np.log(max(mean_divergence, error) / self.radius) / 2
        if log_scale - self.log_cap >= overshoot:
            noise = ROUNDING * (1 + abs(power)) * (1 + abs(log_m))
            return Probe(log_scale, scale_slope, noise, m, log_scale, ball_binds=False)
        growth = magnify * (h2 - centre * (2 * h1 - centre * h0)) * scale_slope
        slope, noise = growth / (2 * mean_divergence), error / self.radius
        return Probe(overshoot, slope, noise, m, log_scale, ball_binds=True)

    def _sweep(self, t: float, log_floor: float) -> Vector:
        """Fill self.u with g(x), where x = t (z - anchor) or the floor; return a probe's means."""
        counts, power = self.path.counts, self.power
        floor, stored_floor = box_cox(log_floor, power), self._to_stored(log_floor)
        floored = t * (self.bottom - self.anchor) <= floor
        sums = np.zeros(6)
        for start in range(0, self.z.size, BLOCK):
            rows = slice(start, start + BLOCK)
            u = self.u[rows]
            x = self.scratch[: u.size]
            block_counts = None if counts is None else counts[rows]
            np.subtract(self.z[rows], self.anchor, out=x)
            x *= t
            if floored:
                np.maximum(x, floor, out=x)
            log_u = x
            if power:
                log_u = np.log1p(np.multiply(x, power, out=u), out=u)
                log_u *= 1 / power
            if _near_zero(self.k):
                transformed = box_cox(log_u, self.k)
                sums[5] += (transformed if counts is None else transformed * counts[rows]).sum()
            self._to_stored(log_u, out=u)
            _add_sums(x, u, block_counts, self.held_back, power, floor, stored_floor, sums)
        return sums / self.path.n

    def accept(self, t: float, probe: Probe) -> Point | None:
        """The weights of the last probe, unless its errors could have moved them too far."""
        doubt = abs(probe.residual) + probe.noise
        drift = doubt / abs(probe.slope) + ROUNDING
        widest = t * max(self.top - self.anchor, self.anchor - self.bottom)
        error_in_x = drift * min(widest, 1 + abs(np.log(probe.m)))
        if self.path.mass is not None:
            error_in_x += self._rounding_of_z(t)
        feasible = not probe.ball_binds or doubt <= TOLERANCE + 1e-14 / self.radius
        if not (feasible and error_in_x * self._sensitivity(t, probe.m) <= TOLERANCE):
            return None
        weights, (_, _, delta) = self.u, self.path.ball
        if self.held_back:
            weights += 1
        weights *= 1 / (probe.m * self.path.n)
        if delta is not None:
            np.maximum(weights, delta / self.path.n, out=weights)
        return Point(weights, math.exp(min(probe.log_scale, 0.0)) if probe.ball_binds else 1.0)

    def _rounding_of_z(self, t: float) -> float:
        """How far the rounding of f_k'(n mass) can move log u."""
        rounding = ROUNDING * t * (1 + abs(self.anchor)) * (1 + np.log1p(abs(self.anchor)))
        if rounding > TOLERANCE / 10 and self.power < 0 and self.anchor == self.top:
            # The top has u = 1 exactly, and g is flatter from the runner-up downwards.
            runner_up = np.partition(self.z, -min(2, self.z.size))[-2:][0]
            rounding /= 1 + self.power * t * (runner_up - self.top)
        return float(rounding)

    def _sensitivity(self, t: float, m: float) -> float:
        """The largest dq / dx, relative to max(1, q). Above k = 2, g is steep near its zero."""
        power, delta = self.power, self.path.ball.delta
        sensitivity = max(1.0, m**-power)
        if power <= 1:
            return float(sensitivity)
        nearest = 1 + power * t * (self.bottom - self.anchor)
        if nearest <= 0:
            distances = (
                np.abs(self.z[start : start + BLOCK] - self.anchor + 1 / (power * t)).min()
                for start in range(0, self.z.size, BLOCK)
            )
            nearest = power * t * min(distances)
        smallest_q = max(nearest ** (1 / power) / m, np.float64(delta or 0.0))
        return float(sensitivity * max(1.0, smallest_q ** (1 - power)))


def _near_zero(k: float) -> bool:
    """Whether to pay for a second transform rather than divide by k."""
    return abs(k) < 0.25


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
) -> None:
    """Add the sums of `stored`, of x u, and of h, h x and h x^2, where h = du / dx."""
    total = xu = h0 = h1 = h2 = 0.0
    for i in range(x.size):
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
    sums[0] += total
    sums[1] += xu
    sums[2] += h0
    sums[3] += h1
    sums[4] += h2
