"""The power series in h = t - 1, and the search for t that it makes O(1).

With v = e / (1 + (k - 1) e), a weight is g(t e) = u g(h v). So the moments of v give
W(t) = mean (g(t e)^k - 1) / k as a polynomial in h, and W gives the mean and the divergence.
A coordinate's *sensitivity* is max(1, |k - 1|) |v|: its series converges while |h| times that is
below 1. docs/lazy-engine.md derives all this.
"""

import math
from typing import NamedTuple

import numpy as np

from fast._core.checks import Vector
from fast._trees.lazy import near_floor
from fast._trees.lazy.elementary import exp, log1p_over
from fast._trees.lazy.state import State, inline_kernel, inline_subroutine

TERMS = 18
REACH = 0.125  # The largest |h| sensitivity. The series' relative error is then below 2^-53.
NEGLIGIBLE = REACH**TERMS
RECIPROCALS = 1 / np.arange(1.0, TERMS + 1)
NEWTON_STEPS = 60  # Two or three are usual, and some twenty beside a branch point.
NEWTON_ERROR = 1e-14  # in a weight; the next step corrects it, so it does not build up
T_RESOLUTION = 1e-15  # A few ulps: a smaller move of t is rounding.
BALL_ERROR = 1e-11  # of the radius; what is accepted where t cannot resolve more


class Expansion(NamedTuple):
    """W(t) and its first two derivatives."""

    w: float
    slope: float
    bend: float


class Point(NamedTuple):
    """A value of t, with the mean of g(t e) and the scale of e in the mirror coordinate there."""

    t: float
    mean: float
    scale: float


@inline_subroutine
def add(state: State, e: float, u: float, w: float) -> None:
    """Add a coordinate to the moments. With u and w negated, take it out."""
    v = e / (1 + (state.k - 1) * e)
    state.sum_w += w
    moments, term = state.moments, e * u
    for j in range(TERMS):
        moments[j] += term
        term *= v


@inline_kernel
def expand(state: State, t: float) -> Expansion:
    """Sum the series. This needs |t - 1| sensitivity <= REACH."""
    h, moments, coefficients = t - 1, state.moments, state.coefficients
    ratio = abs(h) * state.sensitivity
    area = slope = coefficients[0] * moments[0]
    bend, power, size = 0.0, 1.0, ratio
    for j in range(1, TERMS):
        term = coefficients[j] * moments[j] * power
        bend += j * term
        slope += h * term
        area += h * term * RECIPROCALS[j]
        size *= ratio
        if size <= NEGLIGIBLE:
            break
        power *= h
    return Expansion(state.sum_w / state.n + h * area, slope, bend)


@inline_subroutine
def _renyi(k: float, w: float, t_slope: float, mean: float, log_mean: float) -> float:
    """log(mean q^k) / (k (k - 1)) on the simplex set, in the form that is smooth near this k."""
    if k < 0.5:
        return (log1p_over(w, k) - log_mean) / (k - 1)
    return (log1p_over(t_slope / mean, k - 1) - log_mean) / k


@inline_subroutine
def solve(state: State, cells: Vector, t: float, limit: float) -> Point:
    """The largest t with its scale at most `state.scale` and its divergence at most `limit`.

    Both rise with t, so each iteration takes the lower of their two Newton steps. The answer is
    all zeros if the search leaves the range where the series is accurate.
    """
    k = state.k
    for _ in range(NEWTON_STEPS):
        v = state.sensitivity
        if not (t > 0 and abs(t - 1) * v <= REACH and t * state.magnitude <= state.magnitude_limit):
            break
        w, slope, bend = expand(state, t)
        if state.listed > 0:
            listed = near_floor.expand(state, cells, t)
            w, slope, bend = w + listed.w, slope + listed.slope, bend + listed.bend
            v = max(v, listed.largest_sensitivity)
            if not bend < math.inf:
                break
        excess = k * w - (k - 1) * t * slope
        mean, mean_slope = 1 + excess, slope - (k - 1) * t * bend
        if state.delta > 0:
            scale, scale_slope = t, 1.0
            divergence, divergence_slope = t * slope - w, t * bend
        elif 0.5 <= mean <= 2:
            log_mean = log1p_over(excess, 1.0)
            unit = exp((1 - k) * log_mean)
            scale, scale_slope = t * unit, unit * (1 + (1 - k) * t * mean_slope / mean)
            divergence = _renyi(k, w, t * slope, mean, log_mean)
            divergence_slope = t * (bend - slope * slope / (1 + k * w)) / mean
        else:
            break
        move = (state.scale - scale) / scale_slope
        scale_after = state.scale
        if divergence + divergence_slope * move > limit:
            if not divergence_slope > 0:
                break
            move = (limit - divergence) / divergence_slope
            scale_after = scale + scale_slope * move
            if state.listed > 0 and abs(move) < T_RESOLUTION * t:
                if abs(limit - divergence) <= BALL_ERROR * limit:
                    return Point(t, mean, scale)
                move = math.copysign(T_RESOLUTION * t, move)
        # Newton's next move would be about move^2 (v + 1 / t), and v turns that into a weight.
        if move * move * (v + 1 / t) * v <= NEWTON_ERROR and abs(move) < 1e-3 * t:
            return Point(t + move, mean + mean_slope * move, scale_after)
        t += move
    return Point(0.0, 0.0, 0.0)
