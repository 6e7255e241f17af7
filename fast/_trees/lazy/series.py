"""The step for every k but 2, from a power series in h = t - 1. docs/lazy-engine.md derives it.

With v = e / (1 + (k - 1) e), a weight is g(t e) = u g(h v). So the moments of v give
W(t) = mean (g(t e)^k - 1) / k as a polynomial in h, and W gives the mean and the divergence.
A coordinate's *sensitivity* is max(1, |k - 1|) |v|: its series converges while |h| times that is
below 1.
"""

import math

import numpy as np

from fast._core.checks import Vector
from fast._trees.lazy import near_floor
from fast._trees.lazy.elementary import exp, expm1_over, log1p_over
from fast._trees.lazy.near_floor import ANCHOR, is_listed
from fast._trees.lazy.sampler import LOOSEST_ENVELOPE, cover
from fast._trees.lazy.state import TERMS, E, State, U, W, inline_kernel, lean_kernel

REACH = 0.125  # The largest |h| sensitivity. The series' relative error is then below 2^-53.
NEGLIGIBLE = REACH**TERMS
MOST_SENSITIVE = 16384.0  # It multiplies the rounding error of t, which must stay below 1e-11.
# While the list of `near_floor` is short, it also takes weights that would force many rebuilds.
SENSITIVE, SHORT_LIST = 64.0, 8
LARGEST_LOG = 600.0  # of a weight or its k-th power, which leaves room to sum them
ERROR_GROWTH = 256.0  # The moments may carry this many times the rounding error of a centred sum.
SMALLEST_MEAN = 1e-3  # The mean is 1 plus a polynomial, so below this it has lost three digits.
RECIPROCALS = 1 / np.arange(1.0, TERMS + 1)
NEWTON_STEPS = 60  # Two or three are usual, and some twenty beside a branch point.
NEWTON_ERROR = 1e-14  # in a weight; the next step corrects it, so it does not build up
T_RESOLUTION = 1e-15  # A few ulps: a smaller move of t is rounding.
BALL_ERROR = 1e-11  # of the radius; what is accepted where t cannot resolve more


def prepare(state: State) -> None:
    """Fill in what depends on the ball alone."""
    n, k, radius = int(state.n), float(state.k), float(state.rho / state.n)
    j = np.arange(TERMS - 1)
    state.coefficients = np.cumprod([1 / n, *((1 - j * (k - 1)) / (j + 1))])
    state.magnitude_limit = ERROR_GROWTH * n * min(1.0, math.sqrt(radius))
    if (delta := float(state.delta)) > 0:
        state.limit = radius
        state.floor_e = floor_e = expm1_over(math.log(delta), k - 1)
        state.floor_cost = (delta * floor_e - expm1_over(math.log(delta), k)) / n
    else:
        # For 0 < k < 1 the divergence is bounded, and a larger ball never binds.
        binds = k * (k - 1) * radius > -1
        state.limit = log1p_over(radius, k * (k - 1)) if binds else math.inf


def load(state: State, q: Vector) -> tuple[Vector, Vector]:
    """Fill in the moments for the weights q = n p, and return the cells and their u."""
    k = state.k
    cells = np.zeros((q.size, near_floor.COLUMNS if state.most_listed else W + 1))
    with np.errstate(all="ignore"):  # What is not finite here makes the state stale.
        log_q = np.log(q)
        for column, power in (E, k - 1), (W, k):
            cells[:, column] = log_q if abs(power) < 1e-20 else np.expm1(power * log_q) / power
    cells[:, U] = q
    state.average, state.scale = q.mean(), 1.0
    state.stale = not _admit_all(state, cells)
    return cells, q


def scaled_weights(state: State, cells: Vector) -> Vector:
    """Every g(t e)."""
    q, a, t, e = cells[:, U].copy(), state["k"] - 1, state["t"], cells[:, E]
    if t != 1:  # Otherwise e is not needed, and may have overflowed.
        with np.errstate(all="ignore"):  # for the listed weights, which are overwritten
            y = (t - 1) * e / (1 + a * e)
            q *= np.exp(y if a == 0 else np.log1p(a * y) / a)
    if state["most_listed"]:
        for i in np.flatnonzero(cells[:, ANCHOR]).tolist():
            q[i] = near_floor.weight_at(state, cells, i, t)
    return q


@inline_kernel
def scaled_weight(state: State, cells: Vector, i: int) -> float:
    """g(t e_i)."""
    if is_listed(cells, i):
        return near_floor.weight_at(state, cells, i, state.t)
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
def _sensitivity(e: float, k: float) -> float:
    """max(1, |k - 1|) |v|, which is infinite from the pole or the zero of g onwards."""
    base = 1 + (k - 1) * e
    return max(1.0, abs(k - 1)) * abs(e) / base if 0 < base < 1e200 else math.inf


@inline_kernel
def _belongs_on_list(state: State, e: float) -> bool:
    if state.listed >= state.most_listed or e >= 0:
        return False
    return _sensitivity(e, state.k) > (SENSITIVE if state.listed < SHORT_LIST else MOST_SENSITIVE)


@lean_kernel
def _admit_all(state: State, cells: Vector) -> bool:
    for i in range(state.n):
        e, u = cells[i, E], cells[i, U]
        if _belongs_on_list(state, e):
            near_floor.add(state, cells, i, e, u, math.pow(u, state.k - 1), 1.0)
            continue
        state.sensitivity = max(state.sensitivity, _sensitivity(e, state.k))
        if state.sensitivity > MOST_SENSITIVE:
            return False
        state.magnitude += abs(e * u)
        _add(state, e, u, cells[i, W])
    return True


@inline_kernel
def _admit(state: State, e: float) -> tuple[float, float]:
    """Add a new coordinate to the moments, and return its u and w; u = 0 if it cannot be held."""
    k = state.k
    state.sensitivity = max(state.sensitivity, _sensitivity(e, k))
    if state.sensitivity > MOST_SENSITIVE:
        return 0.0, 0.0
    log_u = log1p_over(e, k - 1)
    if abs(log_u) * max(1.0, abs(k)) > LARGEST_LOG:
        return 0.0, 0.0
    u, w = exp(log_u), expm1_over(log_u, k)
    state.magnitude += abs(e * u)
    _add(state, e, u, w)
    return u, w


@inline_kernel
def expand(state: State, t: float) -> tuple[float, float, float]:
    """W(t) and its first two derivatives, from the moments. Needs |t - 1| sensitivity <= REACH."""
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
    return state.sum_w / state.n + h * area, slope, bend


@inline_kernel
def _renyi(k: float, w: float, t_slope: float, mean: float, log_mean: float) -> float:
    """log(mean q^k) / (k (k - 1)) on the simplex set, in the form that is smooth near this k."""
    if k < 0.5:
        return (log1p_over(w, k) - log_mean) / (k - 1)
    return (log1p_over(t_slope / mean, k - 1) - log_mean) / k


@inline_kernel
def _solve(state: State, cells: Vector, t: float, limit: float) -> tuple[float, float, float]:
    """The largest t with its scale at most `state.scale` and its divergence at most `limit`.

    Both rise with t, so each iteration takes the lower of their two Newton steps. Returns t, the
    mean and the scale, or zeros if the search leaves the range where the series is accurate.
    """
    k = state.k
    for _ in range(NEWTON_STEPS):
        v = state.sensitivity
        if not (t > 0 and abs(t - 1) * v <= REACH and t * state.magnitude <= state.magnitude_limit):
            break
        w, slope, bend = expand(state, t)
        if state.listed > 0:
            more = near_floor.expand(state, cells, t)
            w, slope, bend, v = w + more[0], slope + more[1], bend + more[2], max(v, more[3])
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
                    return t, mean, scale
                move = math.copysign(T_RESOLUTION * t, move)
        # Newton's next move would be about move^2 (v + 1 / t), and v turns that into a weight.
        if move * move * (v + 1 / t) * v <= NEWTON_ERROR and abs(move) < 1e-3 * t:
            return t + move, mean + mean_slope * move, scale_after
        t += move
    return 0.0, 0.0, 0.0


@inline_kernel
def _meet_floor(state: State, cells: Vector, e: float) -> tuple[float, float]:
    """For a coordinate that is below the floor at the present t: its e, and a t that floors it.

    That t is the answer unless the ball demands a smaller one, which lifts the weight again. It is
    0 if the series cannot tell.
    """
    t_floor = state.floor_e / e
    if not state.floor_cost < state.limit:
        return e, t_floor
    t = _solve(state, cells, state.t, state.limit - state.floor_cost)[0]
    if t == 0:
        return e, 0.0
    return (state.floor_e / t, t) if t > t_floor else (e, t_floor)


@lean_kernel
def step(state: State, cells: Vector, tree: Vector, i: int, increment: float) -> bool:
    """Add `increment` to f_k'(n p_i) and project. False means that the weights have not moved."""
    a, t, was_listed = state.k - 1, state.t, is_listed(cells, i)
    old_e, old_u, old_w = cells[i, E], cells[i, U], cells[i, W]
    e = old_e + increment / state.scale
    if was_listed:
        near_floor.remove(state, cells, i)
        power = near_floor.power_at(state, cells, i, t) + a * increment
        floored = power < math.pow(state.delta, a)
    else:
        _add(state, old_e, -old_u, -old_w)
        power, floored = 1 + a * t * e, state.delta > 0 and t * e < state.floor_e
    if floored:
        e, t = _meet_floor(state, cells, e)
        if t == 0:
            return False

    joins_list, old_anchor = _belongs_on_list(state, e), cells[i, ANCHOR] if was_listed else 0.0
    if joins_list:
        floor_power = math.pow(state.delta, a)
        floored = floored or power < floor_power  # 1 + a t e may have rounded to below the floor
        w = floor_power if floored else power
        u = state.delta if floored else math.pow(w, 1 / a)
        near_floor.add(state, cells, i, e, u, w, t)
    else:
        u, w = _admit(state, e)
        if u == 0:
            return False
    t, mean, scale = _solve(state, cells, t, state.limit)
    highest_listed = near_floor.expand(state, cells, t)[4] if state.listed > 0 else 0.0
    if mean < SMALLEST_MEAN or LOOSEST_ENVELOPE * mean < state.cap + highest_listed:
        if joins_list:
            cells[i, E], cells[i, U], cells[i, W] = old_e, old_u, old_w
            cells[i, ANCHOR] = old_anchor
        return False

    cells[i, E], cells[i, U], cells[i, W] = e, u, w
    if was_listed and not joins_list:
        cells[i, ANCHOR] = 0.0
    state.t, state.average, state.scale = t, mean, scale
    state.offset = highest_listed
    state.factor = 1 / (1 - abs(t - 1) * state.sensitivity)  # at least every g(h v)
    cover(state, tree, i, old_u, u)
    return True
