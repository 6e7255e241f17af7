"""What a pass says about one point of the path: how far it is from the ball and from the cap.

Write m for the mean of u, so that q = u / m, and h = du / dx. A change of log t scales every dx,
and the normaliser then shifts all x alike to keep the mean of q at 1. To first order, therefore,

    d x / d log t = rate (dx - pivot)    in every row,

where the pivot is the mean of dx weighted by h, and the rate is d log s / d log t. On the relaxed
set nothing is normalised, and the pivot is the dx at which x = 0. The slope of D follows, since the
derivative of f_k(g(x)) is x h.
"""

import math
from typing import NamedTuple

import numpy as np

from fast._core.divergence import f_of_log
from fast._core.lean import subroutine
from fast._search.curve import Curve, Line, Position
from fast._search.sweep import Means

TINY_LOG_MEAN = 1e-5  # below this, two terms of the series of f_k beat its closed form


class Residual(NamedTuple):
    """How far a constraint is exceeded, as a function that rises with log t."""

    value: float
    slope: float
    newton_step: float  # in log t, to where the value would be 0


class Probe(NamedTuple):
    position: Position  # its log_q_top is exact
    log_mean: float  # log m
    rate: float
    pivot: float
    residual: float  # the larger of the ball's and the cap's: positive if either is exceeded
    ball_binds: bool  # whether Newton's method meets the ball before the cap
    first: Residual  # of the constraint that it meets first
    cancellation: float  # the factor by which the subtraction in D magnified rounding errors


@subroutine
def probe_of(curve: Curve, position: Position, line: Line, means: Means) -> Probe:
    if curve.relaxed:
        log_mean, rate, pivot = 0.0, line.base_anchor, -line.x_anchor
    else:
        log_mean = math.log1p(means.excess) if abs(means.excess) < 0.5 else np.log(means.u)
        rate, pivot = line.base_anchor * means.h / means.u, means.h_dx / means.h

    # The mean of f_k(u / m) is m^-k (mean f_k(u) - f_k(m)).
    if abs(log_mean) < TINY_LOG_MEAN:
        difference = means.f - log_mean * log_mean / 2 * (1 + (curve.k + 1) * log_mean / 3)
    else:
        difference = means.f - f_of_log(log_mean, curve.k)
    # The ball's residual is log sqrt(D / rho), which is linear in log t for a small ball.
    if not 0 < means.f < math.inf:  # NaN comes of a q that overflowed
        ball, cancellation = _residual(-math.inf if means.f == 0 else math.inf, math.nan), 1.0
    elif not difference > 0:
        ball, cancellation = _residual(0.0, math.nan), math.inf
    else:
        ratio = difference * curve.n / curve.rho
        log_ratio = np.log(ratio)  # a difference of logarithms would lose a digit
        if not abs(log_ratio) < math.inf:
            log_ratio = math.log(difference) + (math.log(curve.n) - math.log(curve.rho))
        slope = rate * (means.h_x_dx - pivot * means.h_x) / (2 * difference)
        ball = _residual((log_ratio - curve.k * log_mean) / 2, slope)
        cancellation = means.f / difference

    # The cap's residual is 0 where s = 1.
    if not curve.capped:
        cap = _residual(-math.inf, math.nan)
    elif not curve.relaxed:
        cap = _residual(np.log(line.scale) - curve.power * log_mean, rate)
    else:  # s itself hardly moves near the edge. But at s = 1, t is 1 over the anchor's base.
        base = curve.power * position.anchor + (1.0 if curve.origin == 0 else 0.0)
        cap = _residual(position.log_t + math.log(base) if base > 0 else -math.inf, 1.0)

    ball_binds = ball.newton_step <= cap.newton_step
    return Probe(
        Position(position.anchor, position.log_t, position.log_q_top - log_mean),
        log_mean,
        rate,
        pivot,
        cap.value if cap.value > ball.value else ball.value,
        ball_binds,
        ball if ball_binds else cap,
        cancellation,
    )


@subroutine
def moved(curve: Curve, line: Line, probe: Probe, log_t: float) -> Position:
    """The position at another t, with the largest q extrapolated by at most a factor e."""
    dx = line.scale * (curve.top - line.anchor)
    slope = probe.rate * (dx - probe.pivot) / (line.base_anchor + curve.power * dx)
    step = log_t - probe.position.log_t
    change = slope * (step if step > 0 else math.expm1(step))
    log_q_top = probe.position.log_q_top + (change if change < 1 else 1.0)
    return Position(line.anchor, log_t, log_q_top if log_q_top > 0 else 0.0)


@subroutine
def _residual(value: float, slope: float) -> Residual:
    if 0 < slope < math.inf and abs(value) < math.inf:
        return Residual(value, slope, -value / slope)
    return Residual(value, slope, -math.inf if value > 0 else math.inf)
