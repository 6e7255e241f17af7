"""The path for any k (B.1 to B.4), by bisection on log t accelerated with Newton steps.

This is the quick search. It works on z itself and estimates its own rounding error. Where that is
too large it declines, and `_log_search` answers instead.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fast._bisection.path import Path, Point
from fast._bisection.sweep import Sweep, near_zero
from fast._core.divergence import box_cox, f_of_log

MAX_PROBES = 50
ROUNDING = 4e-16  # the relative error of a short formula
TOLERANCE = 1e-10  # on the estimated error of q, relative to max(1, q), and of D / rho
SMALL_RADIUS = 1e-3  # of rho / n; most weights are then near 1 / n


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
        sweep = Sweep(path)
        for anchor in _anchors(path, sweep):
            if point := _Search(path, sweep, anchor).run():
                return point
    return None


def _anchors(path: Path, sweep: Sweep) -> Iterator[float]:
    """From the centre, a small D does not cancel. From the top, no t reaches the pole of g."""
    rho, k, delta = path.ball
    top_may_serve = delta is None or (k < 1 and sweep.top > 0)
    if rho < SMALL_RADIUS * path.n or not top_may_serve:
        yield sweep.top + sweep.moments(sweep.top)[0] if delta is None else np.float64(0.0)
    if top_may_serve:
        yield sweep.top


class _Search:
    """Probes of one path from one anchor. Each leaves its u in the sweep, so the last is kept."""

    def __init__(self, path: Path, sweep: Sweep, anchor: float) -> None:
        self.path, self.sweep, self.anchor = path, sweep, anchor
        self.k, self.power = path.ball.k, path.ball.k - 1
        self.radius = np.float64(path.ball.rho) / path.n
        self.log_cap = math.inf if path.mass is None else 0.0
        self.rise, self.fall = sweep.top - anchor, anchor - sweep.bottom

    def run(self) -> Point | None:
        pole = -np.log(-self.power * self.rise) if self.power < 0 else math.inf
        log_t, low, high, reach = min(self._first_guess(), pole - 0.3), -math.inf, pole, 2.0
        for _ in range(MAX_PROBES):
            if not abs(log_t) < 600:
                break
            probe = self._probe(math.exp(log_t))
            if math.isnan(probe.residual):
                break
            resolution = ROUNDING * max(1, abs(log_t))
            if abs(probe.residual) <= probe.noise + resolution * probe.slope < math.inf:
                return self._point(probe) if self._trusted(math.exp(log_t), probe) else None
            low, high = (low, log_t) if probe.residual > 0 else (log_t, high)
            if high - low <= resolution:
                break
            step = -probe.residual / probe.slope
            if not abs(step) <= reach:
                step, reach = math.copysign(reach, -probe.residual), 2 * reach
            log_t = log_t + step if low < log_t + step < high else (low + high) / 2
        return None

    def _first_guess(self) -> float:
        """log t from the quadratic approximation of D."""
        mean, mean_square = self.sweep.moments(self.anchor)
        centre = mean if self.path.ball.delta is None else -self.anchor
        variance = mean_square - centre * (2 * mean - centre)
        scale = np.fmin(np.sqrt(2 * self.radius / variance), np.exp(self.log_cap))
        anchor_base = 1 - self.power * scale * centre
        if self.power < 0:
            anchor_base = max(anchor_base, (1 + math.sqrt(2 * self.path.ball.rho)) ** self.power)
        return float(np.log(scale / anchor_base))

    def _probe(self, t: float) -> Probe:
        k, power, delta, sweep = self.k, self.power, self.path.ball.delta, self.sweep
        if delta is None:
            log_floor = -math.inf
        else:
            centre = -t * self.anchor
            log_m = np.log1p(power * centre) / power if power else centre
            log_floor = log_m + math.log(delta)
        stored, mean_xu, h0, h1, h2, mean_box_cox = sweep.run(t, self.anchor, log_floor)
        excess = stored + (sweep.held_back - 1)  # mean u - 1
        if delta is None:
            log_m, centre = np.log1p(stored) if sweep.held_back else np.log(stored), h1 / h0

        # f_k(u / m) = m^-k (f_k(u) - f_k(m) - f_k'(m) (u - m)), and mean f_k(u) is a quotient.
        leading, divisor = (mean_box_cox, power) if near_zero(k) else (mean_xu, k)
        mean_f = (leading - excess) / divisor
        stored_m = sweep.to_stored(log_m)
        tangent = 0.0 if delta is None else box_cox(log_m, power)
        magnify = np.exp(-k * log_m)
        mean_divergence = magnify * (mean_f - f_of_log(log_m, k) - tangent * (stored - stored_m))
        # Terms of both signs can hide in a sum of u - 1; sqrt(h2) stands for their size.
        terms = abs(leading) + abs(excess) + (np.sqrt(h2) if sweep.held_back else 1)
        tangent_terms = abs(tangent) * (abs(stored) + abs(stored_m)) * (1 + abs(log_m))
        error = ROUNDING * magnify * (terms / abs(divisor) + tangent_terms)

        m, log_scale = np.exp(log_m), math.log(t) - power * log_m
        scale_slope = 1 / (1 + power * centre)
        overshoot = np.log(max(mean_divergence, error) / self.radius) / 2
        if log_scale - self.log_cap >= overshoot:
            noise = ROUNDING * (1 + abs(power)) * (1 + abs(log_m))
            return Probe(log_scale, scale_slope, noise, m, log_scale, ball_binds=False)
        growth = magnify * (h2 - centre * (2 * h1 - centre * h0)) * scale_slope
        slope, noise = growth / (2 * mean_divergence), error / self.radius
        return Probe(overshoot, slope, noise, m, log_scale, ball_binds=True)

    def _point(self, probe: Probe) -> Point:
        weights, delta = self.sweep.u, self.path.ball.delta
        if self.sweep.held_back:
            weights += 1
        weights *= 1 / (probe.m * self.path.n)
        if delta is not None:
            np.maximum(weights, delta / self.path.n, out=weights)
        return Point(weights, math.exp(min(probe.log_scale, 0.0)) if probe.ball_binds else 1.0)

    def _trusted(self, t: float, probe: Probe) -> bool:
        """Whether the probe is feasible, and its errors cannot have moved a weight too far."""
        doubt = abs(probe.residual) + probe.noise
        if probe.ball_binds and not doubt <= TOLERANCE + 1e-14 / self.radius:
            return False
        drift = doubt / abs(probe.slope) + ROUNDING
        error_in_x = drift * min(t * max(self.rise, self.fall), 1 + abs(np.log(probe.m)))
        if self.path.mass is not None:
            error_in_x += self._rounding_of_z(t)
        error_at_top = drift * t * self.rise / (1 + self.power * t * self.rise)
        return bool(error_in_x * self._sensitivity(t, probe.m) + error_at_top <= TOLERANCE)

    def _rounding_of_z(self, t: float) -> float:
        """How far the rounding of f_k'(n mass) can move log u."""
        rounding = ROUNDING * t * (1 + abs(self.anchor)) * (1 + np.log1p(abs(self.anchor)))
        if rounding > TOLERANCE / 10 and self.power < 0 and self.rise == 0:
            # The top has u = 1 exactly, and g is flatter from the runner-up downwards.
            rounding /= 1 + self.power * t * (self.sweep.runner_up() - self.anchor)
        return float(rounding)

    def _sensitivity(self, t: float, m: float) -> float:
        """The largest dq / dx over max(1, q). g is steep at its pole and, above k = 2, its zero."""
        power, delta = self.power, self.path.ball.delta
        sensitivity = max(1.0, m**-power, 1 / (1 + power * t * self.rise))
        if power <= 1:
            return float(sensitivity)
        nearest: float = 1 - power * t * self.fall
        if nearest <= 0:
            nearest = power * t * self.sweep.distance_to(self.anchor, -1 / (power * t))
        smallest_q = max(nearest ** (1 / power) / m, np.float64(delta or 0.0))
        return float(sensitivity * max(1.0, smallest_q ** (1 - power)))
