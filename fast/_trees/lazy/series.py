"""The step for every other k, from a power series in h = t - 1. docs/lazy-engine.md derives it.

With v = e / (1 + (k - 1) e), a weight is g(t e) = u g(h v). So the moments of v give
W(t) = mean (g(t e)^k - 1) / k as a polynomial in h, and W gives the mean and the divergence.
"""

import math

import numpy as np

from fast._core.checks import Vector
from fast._trees.lazy.elementary import exp, expm1_over, log1p_over
from fast._trees.lazy.sampler import LOOSEST_SLAB, cover
from fast._trees.lazy.state import TERMS, E, State, U, W, inline_kernel, lean_kernel

REACH = 0.125  # The largest |h| speed. The series' relative error is then below 2^-53.
NEGLIGIBLE = REACH**TERMS
FASTEST = 16384.0  # The largest speed: it multiplies the rounding error of t in the weights.
LARGEST_LOG = 600.0  # of a weight or its k-th power
TRAFFIC = 256.0  # The moments may carry this many times the rounding error of a centred sum.
SMALLEST_MEAN = 1e-3  # The mean is 1 plus a polynomial, so below this it has lost three digits.
RECIPROCALS = 1 / np.arange(1.0, TERMS + 1)
NEWTON_STEPS = 60
NEWTON_ERROR = 1e-14  # in a weight; the next step corrects it, so it does not build up


def prepare(state: State) -> None:
    """Fill in what depends on the ball alone."""
    n, k, radius = int(state.n), float(state.k), float(state.rho / state.n)
    j = np.arange(TERMS - 1)
    state.coefficients = np.cumprod([1 / n, *((1 - j * (k - 1)) / (j + 1))])
    state.traffic_limit = TRAFFIC * n * min(1.0, math.sqrt(radius))
    if state.delta > 0:
        log_delta = math.log(state.delta)
        state.limit = radius
        state.floor_e = expm1_over(log_delta, k - 1)
        state.floor_cost = (state.delta * state.floor_e - expm1_over(log_delta, k)) / n
    else:
        # For 0 < k < 1 the divergence is bounded, and a larger ball never binds.
        binds = k * (k - 1) * radius > -1
        state.limit = log1p_over(radius, k * (k - 1)) if binds else math.inf


def load(state: State, q: Vector) -> tuple[Vector, Vector]:
    """Fill in the moments for the weights q = n p, and return the cells and their u."""
    k = state.k
    cells = np.empty((q.size, 3))
    log_q = np.log(q)
    with np.errstate(over="ignore"):
        for column, power in (E, k - 1), (W, k):
            cells[:, column] = log_q if abs(power) < 1e-20 else np.expm1(power * log_q) / power
    cells[:, U] = q
    state.average, state.scale = q.mean(), 1.0
    state.spent = not _admit_all(state, cells)
    return cells, q


def heights(state: State, cells: Vector) -> Vector:
    if state.t == 1:  # Then e is not needed, and may have overflowed.
        return cells[:, U].copy()
    a, e = state.k - 1, cells[:, E]
    y = (state.t - 1) * e / (1 + a * e)
    result: Vector = cells[:, U] * np.exp(y if a == 0 else np.log1p(a * y) / a)
    return result


@inline_kernel
def height(state: State, cells: Vector, i: int) -> float:
    u: float = cells[i, U]
    if state.t == 1:
        return u
    a, e = state.k - 1, cells[i, E]
    return u * exp(log1p_over((state.t - 1) * e / (1 + a * e), a))


@inline_kernel
def _add(state: State, e: float, u: float, w: float) -> None:
    """Add a coordinate to the moments. With u and w negated, take it out."""
    v = e / (1 + (state.k - 1) * e)
    state.sum_w += w
    moments, term = state.moments, e * u
    for j in range(TERMS):
        moments[j] += term
        term *= v


@inline_kernel
def _speed(e: float, k: float) -> float:
    """max(1, |k - 1|) |v|, which is infinite from the pole or the zero of g onwards."""
    base = 1 + (k - 1) * e
    return max(1.0, abs(k - 1)) * abs(e) / base if 0 < base < 1e200 else math.inf


@lean_kernel
def _admit_all(state: State, cells: Vector) -> bool:
    for i in range(state.n):
        e, u = cells[i, E], cells[i, U]
        state.speed = max(state.speed, _speed(e, state.k))
        if state.speed > FASTEST:
            return False
        state.traffic += abs(e * u)
        _add(state, e, u, cells[i, W])
    return True


@inline_kernel
def _admit(state: State, e: float) -> tuple[float, float]:
    """Add a new coordinate to the moments, and return its u and w; u = 0 if it cannot be held."""
    k = state.k
    state.speed = max(state.speed, _speed(e, k))
    if state.speed > FASTEST:
        return 0.0, 0.0
    log_u = log1p_over(e, k - 1)
    if abs(log_u) * max(1.0, abs(k)) > LARGEST_LOG:
        return 0.0, 0.0
    u, w = exp(log_u), expm1_over(log_u, k)
    state.traffic += abs(e * u)
    _add(state, e, u, w)
    return u, w


@inline_kernel
def expand(state: State, t: float) -> tuple[float, float, float]:
    """W(t) and its first two derivatives. Needs |t - 1| speed <= REACH."""
    h, moments, coefficients = t - 1, state.moments, state.coefficients
    ratio = abs(h) * state.speed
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
    return state.sum_w / state.n + h * area, slope, bend


@inline_kernel
def _renyi(k: float, w: float, tilt: float, mean: float, log_mean: float) -> float:
    """log(mean q^k) / (k (k - 1)) on the simplex set, in the form that is smooth near this k."""
    if k < 0.5:
        return (log1p_over(w, k) - log_mean) / (k - 1)
    return (log1p_over(tilt / mean, k - 1) - log_mean) / k


@inline_kernel
def _solve(state: State, t: float, limit: float) -> tuple[float, float, float]:
    """The largest t with its scale at most `state.scale` and its divergence at most `limit`.

    Both rise with t, so each iteration takes the lower of their two Newton steps. Returns t, the
    mean and the scale, or zeros if the search leaves the range where the series is accurate.
    """
    k, speed = state.k, state.speed
    for _ in range(NEWTON_STEPS):
        if not (t > 0 and abs(t - 1) * speed <= REACH and t * state.traffic <= state.traffic_limit):
            break
        w, slope, bend = expand(state, t)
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
        # Newton's next move would be about move^2 (speed + 1 / t), and v turns that into a weight.
        if move * move * (speed + 1 / t) * speed <= NEWTON_ERROR and abs(move) < 1e-3 * t:
            return t + move, mean + mean_slope * move, scale_after
        t += move
    return 0.0, 0.0, 0.0


@lean_kernel
def step(state: State, cells: Vector, tree: Vector, i: int, push: float) -> bool:
    """Add `push` to f_k'(n p_i) and project. False means that the weights have not moved."""
    old_u = cells[i, U]
    _add(state, cells[i, E], -old_u, -cells[i, W])
    e = cells[i, E] + push / state.scale
    t = state.t
    if state.delta > 0 and t * e < state.floor_e and state.floor_cost < state.limit:
        # Suppose that it lands on the floor. If the others then shrink t enough to lift it off,
        # the supposition was wrong, and t is a good start.
        t = _solve(state, t, state.limit - state.floor_cost)[0]
        if t == 0:
            return False
        e = max(e, state.floor_e / t)
    u, w = _admit(state, e)
    if u == 0:
        return False
    t, mean, scale = _solve(state, t, state.limit)
    if mean < SMALLEST_MEAN or LOOSEST_SLAB * mean < state.cap:
        return False

    cells[i, E], cells[i, U], cells[i, W] = e, u, w
    state.t, state.average, state.scale = t, mean, scale
    state.stretch = 1 / (1 - abs(t - 1) * state.speed)  # at least every g(h v)
    cover(state, tree, i, old_u, u)
    return True
