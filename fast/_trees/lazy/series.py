"""The step for every k but 2. It changes one coordinate's share of `moments`, and solves for t."""

import math
import sys

import numpy as np

from fast._core.checks import Ball, Vector
from fast._core.divergence import box_cox, f_of_log
from fast._trees.lazy import moments, near_floor
from fast._trees.lazy.elementary import exp, expm1_over, log1p_over
from fast._trees.lazy.engine import LazyEngine
from fast._trees.lazy.near_floor import ANCHOR, E, U, W, is_listed
from fast._trees.lazy.sampler import LOOSEST_ENVELOPE, build_tree, cover, propose
from fast._trees.lazy.state import (
    State,
    States,
    inline_kernel,
    inline_subroutine,
    lean_kernel,
    must_refuse,
    state_type,
    subroutine,
)

MOST_SENSITIVE = 16384.0  # It multiplies the rounding error of t, which must stay below 1e-11.
# While the list of `near_floor` is short, it also takes weights that would force many rebuilds.
SENSITIVE, SHORT_LIST = 64.0, 8
LARGEST_LOG = 600.0  # of a weight or its k-th power, which leaves room to sum them
ERROR_GROWTH = 256.0  # The moments may carry this many times the rounding error of a centred sum.
SMALLEST_MEAN = 1e-3  # The mean is 1 plus a polynomial, so below this it has lost three digits.

STATE = state_type(
    ("k", "f8"),
    ("least", "f8"),  # q is never reported below this
    ("scale", "f8"),  # of e in the mirror coordinate
    ("limit", "f8"),  # the ball's radius, in the units of the divergence that is evaluated
    ("floor_e", "f8"),  # f_k'(delta)
    ("floor_cost", "f8"),  # f_k(delta) / n
    ("sensitivity", "f8"),  # at least every max(1, |k - 1|) |v|
    ("magnitude", "f8"),  # the sum of |e u| over all that has entered the moments
    ("magnitude_limit", "f8"),
    ("listed", "i8"),  # coordinates that are kept out of the moments: see `near_floor`
    ("most_listed", "i8"),
    ("sum_w", "f8"),
    ("moments", "f8", moments.TERMS),  # the sums of e u v^j
    ("coefficients", "f8", moments.TERMS),  # of g's Taylor series, over n
)


@inline_subroutine
def _unnormalised_weight(state: State, cells: Vector, i: int) -> float:
    """g(t e_i)."""
    if is_listed(cells, i):
        return near_floor.weight_at(state, cells, i, state.t)
    u: float = cells[i, U]
    if state.t == 1:
        return u
    a, e = state.k - 1, cells[i, E]
    return u * exp(log1p_over((state.t - 1) * e / (1 + a * e), a))


@lean_kernel
def scaled_weight(states: States, cells: Vector, tree: Vector, i: int) -> float:
    state = states[0]
    q = _unnormalised_weight(state, cells, i) / (state.average if state.delta == 0 else 1.0)
    return float(max(q, state.least))


@inline_kernel
def try_draw(
    states: States, cells: Vector, tree: Vector, first: float, second: float
) -> tuple[int, float]:
    i, level = propose(states[0], tree, first, second)
    weight = _unnormalised_weight(states[0], cells, i)
    return (i if level < weight else -1), weight


@inline_subroutine
def _sensitivity(e: float, k: float) -> float:
    """max(1, |k - 1|) |v|, which is infinite from the pole or the zero of g onwards."""
    base = 1 + (k - 1) * e
    return max(1.0, abs(k - 1)) * abs(e) / base if 0 < base < 1e200 else math.inf


@inline_subroutine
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
        moments.add(state, e, u, cells[i, W])
    return True


@inline_subroutine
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
    moments.add(state, e, u, w)
    return u, w


@inline_subroutine
def _meet_floor(state: State, cells: Vector, e: float) -> tuple[float, float]:
    """For a coordinate that is below the floor at the present t: its e, and a t that floors it.

    That t is the answer unless the ball demands a smaller one, which lifts the weight again. It is
    0 if the series cannot tell.
    """
    t_floor = state.floor_e / e
    if not state.floor_cost < state.limit:
        return e, t_floor
    t = moments.solve(state, cells, state.t, state.limit - state.floor_cost).t
    if t == 0:
        return e, 0.0
    return (state.floor_e / t, t) if t > t_floor else (e, t_floor)


@subroutine
def _step(state: State, cells: Vector, tree: Vector, i: int, increment: float) -> bool:
    """A refused step leaves the moments spoilt, but the cells, and so the weights, as they were."""
    a, t, was_listed = state.k - 1, state.t, is_listed(cells, i)
    old_e, old_u, old_w = cells[i, E], cells[i, U], cells[i, W]
    e = old_e + increment / state.scale
    if was_listed:
        near_floor.remove(state, cells, i)
        power = near_floor.power_at(state, cells, i, t) + a * increment
        floored = power < math.pow(state.delta, a)
    else:
        moments.add(state, old_e, -old_u, -old_w)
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
    t, mean, scale = moments.solve(state, cells, t, state.limit)
    highest_listed = near_floor.expand(state, cells, t).largest_weight if state.listed > 0 else 0.0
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


@inline_kernel
def try_step(states: States, cells: Vector, tree: Vector, i: int, increment: float) -> bool:
    state = states[0]
    if increment == 0 or state.rho == 0:
        return True
    if must_refuse(state, increment):
        return False
    taken = _step(state, cells, tree, i, increment)
    # Listed weights age the state by their cost, so that a rebuild soon looks at them again.
    state.age += taken * (1 + state.listed)
    state.stale = not taken
    return taken


class Engine(LazyEngine):
    """Without `lists_near_floor`, a weight that the series cannot hold makes it refuse steps.

    That suits a caller who would rather batch them than pay for each such weight at each step.
    """

    _weight_kernel = staticmethod(scaled_weight)
    _draw_kernel = staticmethod(try_draw)
    _step_kernel = staticmethod(try_step)

    def __init__(self, n: int, ball: Ball, *, lists_near_floor: bool = True) -> None:
        super().__init__(n, ball, STATE)
        state, k, radius = self._blank[0], ball.k, ball.rho / n
        state.k, state.least = k, ball.delta or (n * sys.float_info.min if k <= 1 else 0.0)
        j = np.arange(moments.TERMS - 1)
        state.coefficients = np.cumprod([1 / n, *((1 - j * (k - 1)) / (j + 1))])
        state.magnitude_limit = ERROR_GROWTH * n * min(1.0, math.sqrt(radius))
        if ball.delta is None:
            # For 0 < k < 1 the divergence is bounded, and a larger ball never binds.
            binds = k * (k - 1) * radius > -1
            state.limit = log1p_over(radius, k * (k - 1)) if binds else math.inf
        else:
            state.limit = radius
            with np.errstate(all="ignore"):
                state.floor_e = box_cox(math.log(ball.delta), k - 1)
                state.floor_cost = f_of_log(math.log(ball.delta), k) / n
            if lists_near_floor and k > 1:
                state.most_listed = n // 8 + 1  # A longer list would cost more than a dense step.
        self._load(np.ones(n))

    def _build(self, state: State, q: Vector) -> tuple[Vector, Vector]:
        cells = np.zeros((q.size, near_floor.COLUMNS if state.most_listed else W + 1))
        with np.errstate(all="ignore"):  # What is not finite here makes the state stale.
            log_q = np.log(q)
            cells[:, E], cells[:, W] = box_cox(log_q, state.k - 1), box_cox(log_q, state.k)
        cells[:, U] = q
        state.average, state.scale = q.mean(), 1.0
        state.stale = not _admit_all(state, cells)
        return cells, build_tree(state, q)

    def _scaled_weights(self) -> Vector:
        (state,), cells, _ = self.parts
        q: Vector = cells[:, U].copy()
        a, t, e = state["k"] - 1, state["t"], cells[:, E]
        if t != 1:  # Otherwise e is not needed, and may have overflowed.
            with np.errstate(all="ignore"):  # for the listed weights, which are overwritten
                y = (t - 1) * e / (1 + a * e)
                q *= np.exp(y if a == 0 else np.log1p(a * y) / a)
        if state["most_listed"]:
            for i in np.flatnonzero(cells[:, ANCHOR]).tolist():
                q[i] = near_floor.weight_at(state, cells, i, t)
        if self._ball.delta is None:
            q /= state["average"]
        np.maximum(q, state["least"], out=q)
        return q
