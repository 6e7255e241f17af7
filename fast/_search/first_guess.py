"""Where a search starts: the answer for a small ball, from three moments of z."""

import math
from typing import NamedTuple

import numpy as np

from fast._core.checks import Vector
from fast._core.divergence import box_cox
from fast._core.lean import subroutine, subroutine_with
from fast._search.curve import Curve, Position, log_g
from fast._search.sweep import RUN

LARGEST_CORRECTION = 0.3  # a larger one shows that the series diverges


class Moments(NamedTuple):
    """The means of the first three powers of (z - centre) / width."""

    first: float
    second: float
    third: float


@subroutine
def first_guess(curve: Curve, z: Vector, counts: Vector) -> Position:
    """For small x, f_k(g(x)) is about x^2 / 2 + (2 - k) x^3 / 3."""
    power, width, centre = curve.power, curve.width, curve.origin
    if not curve.relaxed:
        centre = curve.top + width * _moments(curve, z, counts, curve.top).first
    mean, variance, third = _moments(curve, z, counts, centre)
    log_width, log_radius = math.log(width), math.log(curve.rho) - math.log(curve.n)
    log_range = (log_radius - np.log(variance / 2)) / 2  # of x: the scale times the width
    skew = (1 - power) / 3 * np.exp(log_range) * third / variance
    log_range -= skew if abs(skew) < LARGEST_CORRECTION else 0.0
    log_range = min(log_range, log_width + (0.0 if curve.capped else curve.largest_log_t))

    x_range = np.exp(log_range)
    x_top = x_range * ((curve.top - centre) / width)
    if not curve.relaxed:
        offset = x_range * (mean + (1 - power) / 2 * x_range * variance)  # keeps the mean q at 1
        x_top -= offset if abs(offset) < LARGEST_CORRECTION * x_top else 0.0
    elif power >= 0 or x_top <= 0:  # no row can meet a pole
        return Position(curve.origin, log_range - log_width, 0.0)
    if power < 0:  # stay short of the pole, at about the largest q that one row can afford
        x_top = min(x_top, box_cox(math.log1p(2 * math.sqrt(curve.rho)), power))
    log_q_top = min(log_g(x_top, power), math.log1p(curve.n))
    return Position(curve.top, log_range - log_width - power * log_q_top, log_q_top)


@subroutine_with(fastmath={"reassoc", "contract"})
def _moments(curve: Curve, z: Vector, counts: Vector, centre: float) -> Moments:
    per_width, first, second, third = 1 / curve.width, 0.0, 0.0, 0.0
    for start in range(0, z.size, RUN):
        first_count = start if counts.size == z.size else 0
        for i in range(min(RUN, z.size - start)):
            # An unsigned index needs no test for wrapping round, so the loop vectorises.
            deviation = (z[np.uint64(start + i)] - centre) * per_width
            weighted = counts[np.uint64(first_count + i)] * deviation
            first += weighted
            second += weighted * deviation
            third += weighted * deviation * deviation
    return Moments(first / curve.n, second / curve.n, third / curve.n)
