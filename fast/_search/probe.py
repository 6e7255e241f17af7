"""One point of the path: how far it is from the constraints, and whether it can be the last."""

import math
from typing import NamedTuple

import numpy as np

from fast._core.divergence import f_of_log
from fast._search.coordinates import Coordinates, neighbours
from fast._search.path import EDGE_MATTERS_FROM_K, Path, Solution
from fast._search.sweep import Line, Means, Sweep

EPSILON = 2.0**-52
# The error in q, relative to max(1, q), that each approximation may add. It leaves more than two
# digits of the promised 1e-9 for the constants that the estimates below ignore.
TOLERANCE = 4e-12
# The last Newton step is taken to first order, without another pass, if it moves no log q by more
# than this. The error is about half the square, so that ordinary input keeps thirteen digits.
LARGEST_LAST_MOVE = 3e-7
LARGEST_LOG_T = 700.0  # exp overflows soon after
LARGEST_RISE = 1e280  # of t (z - anchor); it leaves room for the counts in a sum
# D is a difference that cancels unless the mean of u is near 1. Where it has lost more than this
# factor, a pass can steer the search but not end it.
LARGEST_CANCELLATION = 16.0
# No row whose q is above 1e-17 of the largest has a log q that moves faster with log t than this.
LARGEST_ELASTICITY = 40.0
TINY_LOG_MEAN = 1e-5  # below this, two terms of the series of f_k beat its closed form


class Position(NamedTuple):
    """A point of the path: q is proportional to g(t (z - anchor))."""

    anchor: float
    log_t: float
    log_q_top: float = 0.0  # a guess at the largest log q, which normalises u on the simplex set


class Probe(NamedTuple):
    """What a pass found. The ball and the cap each have a residual that rises with log t."""

    position: Position  # its log_q_top is now exact
    line: Line
    log_mean: float  # q = u / exp(log_mean)
    rate: float  # d log s / d log t
    pivot: float  # in each row, dx / d log t = rate (rise - pivot)
    residual: float  # the larger of the two; positive outside the set or beyond the cap
    ball_binds: bool  # whether Newton's method meets the ball before the cap
    newton_step: float  # in log t, to the one that it meets first
    slope: float  # of that one's residual
    cancellation: float  # the factor by which the subtraction in D magnified rounding errors


class Prober:
    """Probes of one path. Only the last can be finished, since each overwrites the weights."""

    def __init__(self, path: Path, rows: Coordinates) -> None:
        self.rows, self.sweep = rows, Sweep(rows, path.n, path.ball)
        self.n, self.rho, self.k = path.n, path.ball.rho, path.ball.k
        self.power, self.log_radius = self.k - 1, math.log(self.rho) - math.log(self.n)
        self.relaxed, self.capped = path.ball.delta is not None, path.mass is not None
        self.largest_log_t = min(LARGEST_LOG_T, math.log(LARGEST_RISE) - math.log(rows.width))
        if self.capped and self.power < 0:  # the cap keeps the rises finite
            self.largest_log_t = LARGEST_LOG_T
        self.anchor_is_lowest = False  # once set, all rows below the anchor are put on the floor

    def at(self, position: Position) -> Probe:
        """A probe, repeated with a better normaliser if cancellation could matter."""
        for _ in range(3):  # the first repeat corrects the normaliser, the second its rounding
            probe = self._once(position)
            if probe.cancellation <= LARGEST_CANCELLATION:
                break
            if abs(probe.residual) > max(math.sqrt(TOLERANCE), TOLERANCE * probe.cancellation):
                break  # it is too far to be the last, and its sign is certain
            position = probe.position
        return probe

    def moved(self, probe: Probe, log_t: float) -> Position:
        """The position at another t, with the largest q extrapolated by at most a factor e."""
        (anchor, old_log_t, log_q_top), line = probe.position, probe.line
        rise = line.scale * (self.rows.top - anchor)
        slope = probe.rate * (rise - probe.pivot) / (line.base_anchor + self.power * rise)
        step = log_t - old_log_t
        change = slope * (step if step > 0 else math.expm1(step))
        return Position(anchor, log_t, max(0.0, log_q_top + (change if change < 1 else 1.0)))

    def step_errors(self, probe: Probe, step: float) -> tuple[float, float]:
        """The errors in q from taking `step` to first order, and from rounding at the edge."""
        power, (anchor, scale, _, base_anchor, least_rise) = self.power, probe.line
        elasticity = min(scale * self.rows.width, LARGEST_ELASTICITY, 1 / abs(power or EPSILON))
        move = abs(step) * max(1.0, elasticity)
        if not move <= LARGEST_LAST_MOVE:
            return math.inf, 0.0
        has_kink = (self.relaxed or self.k >= EDGE_MATTERS_FROM_K) and math.isfinite(least_rise)
        if not has_kink or (self.anchor_is_lowest and least_rise <= 0):
            return move**2, 0.0

        # The row nearest to the floor may cross it, and for k > 2 it has the steepest q.
        below, above = neighbours(self.rows.z, anchor, least_rise / scale)
        clearance = min(abs(scale * (z - anchor) - least_rise) for z in (below, above))
        slide = abs(step * probe.rate * (least_rise - probe.pivot))  # of that row's x
        error_in_x = 2 * EPSILON * abs(least_rise)
        if above >= anchor and clearance > max(slide, error_in_x):
            return move**2, 0.0  # no row crosses, and no supported row's base is a difference
        truncation = move**2 * max(1.0, base_anchor) * max(1.0, base_anchor)
        if slide > 0:
            base = self.sweep.base_floor + abs(power) * clearance
            nonlinear_share = 1.0 if slide >= clearance else abs(power) * slide / base
            truncation += nonlinear_share * slide * self._slope_of_q(max(clearance, slide))
        if power <= 0 or self.anchor_is_lowest:
            return truncation, 0.0
        return truncation, error_in_x * max(1.0, self._slope_of_q(max(clearance, error_in_x)))

    def is_vertex(self, probe: Probe) -> bool:
        """Whether this is the end of an uncapped path: only the anchor is above the floor."""
        (anchor, scale, _, base, least_rise), rows = probe.line, self.rows
        if self.capped or rows.top > anchor or (self.relaxed and anchor != rows.origin):
            return False
        rise = scale * (neighbours(rows.z, anchor, 0.0)[0] - anchor)  # of the runner-up
        return bool(rise < least_rise or self.log_g(rise / base) < 2 * math.log(TOLERANCE))

    def finish(self, probe: Probe, step: float) -> Solution:
        """The answer, which lies `step` further along the path than the last probe."""
        factor = math.exp(-probe.log_mean) / self.n
        weights = self.sweep.finish(probe.line, step * probe.rate, probe.pivot, factor)
        if not self.relaxed and self.k > 2 and step:  # the steep rows at the edge upset the sum
            counts = self.rows.counts
            weights /= weights.sum() if counts is None else (counts * weights).sum()
        if not (self.capped and probe.ball_binds):
            return Solution(weights, 1.0)
        log_scale = math.log(probe.line.scale) - self.power * probe.log_mean + step * probe.rate
        return Solution(weights, math.exp(min(log_scale, 0.0)))

    def log_g(self, x: float) -> float:
        return float(np.log1p(self.power * x) / self.power if self.power and x else x)

    def _slope_of_q(self, distance: float) -> float:
        """dq / dx at this distance in x above the floor, or at q = 1 if that is nearer."""
        if self.power <= 0:
            return float(self.sweep.floor ** (1 - self.power))
        base = np.float64(min(1.0, self.sweep.base_floor + self.power * distance))
        return float(base ** (1 / self.power - 1))

    def _once(self, position: Position) -> Probe:
        line = self._line(position)
        means = self.sweep.run(line)
        if self.relaxed:
            log_mean, rate, pivot = 0.0, line.base_anchor, -line.x_anchor
        else:
            log_mean = math.log1p(means.excess) if abs(means.excess) < 0.5 else np.log(means.u)
            rate, pivot = line.base_anchor * means.h / means.u, means.h_rise / means.h
        ball, ball_slope, cancellation = self._ball_residual(means, log_mean, rate, pivot)
        cap, cap_slope = self._cap_residual(position, line, log_mean, rate)
        to_ball, to_cap = _newton_step(ball, ball_slope), _newton_step(cap, cap_slope)
        first = (True, to_ball, ball_slope) if to_ball <= to_cap else (False, to_cap, cap_slope)
        exact = Position(position.anchor, position.log_t, position.log_q_top - log_mean)
        return Probe(exact, line, log_mean, rate, pivot, max(ball, cap), *first, cancellation)

    def _line(self, position: Position) -> Line:
        """The line on which u is q, as nearly as is known before the pass."""
        anchor, t = position.anchor, math.exp(position.log_t)
        z, log_q = (self.rows.origin, 0.0) if self.relaxed else (self.rows.top, position.log_q_top)
        line = self.sweep.line(anchor, t, log_q - self.log_g(t * (z - anchor)))
        if self.anchor_is_lowest:
            return line._replace(least_rise=max(line.least_rise, 0.0))
        return line

    def _ball_residual(
        self, means: Means, log_mean: float, rate: float, pivot: float
    ) -> tuple[float, float, float]:
        """log sqrt(D / rho), which is linear in log t for a small ball; its slope; cancellation."""
        if not 0 < means.f < math.inf:  # NaN comes of a q that overflowed
            return -math.inf if means.f == 0 else math.inf, math.nan, 1.0
        # With m the mean of u, the mean of f_k(u / m) is m^-k (mean f_k(u) - f_k(m)).
        if abs(log_mean) < TINY_LOG_MEAN:
            difference = means.f - log_mean**2 / 2 * (1 + (self.k + 1) * log_mean / 3)
        else:
            difference = means.f - f_of_log(log_mean, self.k)
        if not difference > 0:
            return 0.0, math.nan, math.inf
        ratio = difference * self.n / self.rho  # a difference of logarithms would lose a digit
        log_ratio = (
            math.log(ratio) if 0 < ratio < math.inf else math.log(difference) - self.log_radius
        )
        residual = (log_ratio - self.k * log_mean) / 2
        slope = rate * (means.h_x_rise - pivot * means.h_x) / (2 * difference)
        return residual, slope, means.f / difference

    def _cap_residual(
        self, position: Position, line: Line, log_mean: float, rate: float
    ) -> tuple[float, float]:
        """A function that is zero where s = 1, and its slope."""
        if not self.capped:
            return -math.inf, math.nan
        if not self.relaxed:
            return np.log(line.scale) - self.power * log_mean, rate
        # s itself hardly moves near the edge. But at s = 1, t is 1 over the anchor's base.
        base = self.power * position.anchor + (0.0 if self.rows.origin else 1.0)
        return position.log_t + math.log(base) if base > 0 else -math.inf, 1.0


def _newton_step(residual: float, slope: float) -> float:
    if 0 < slope < math.inf and math.isfinite(residual):
        return float(-residual / slope)
    return -math.inf if residual > 0 else math.inf
