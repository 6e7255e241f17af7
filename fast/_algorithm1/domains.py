"""The x-player of Algorithm 1: compiled mirror steps on a norm ball or on a simplex.

Without a given step size, the step is a radius over the root of the sum of the squared subgradients
so far. With the domain's radius, that is AdaGrad's scalar step (Duchi, Hazan and Singer, 2011).

A *learnt* radius on the ball is the farthest that x has gone from its start, as in "distance over
gradients" (Ivgi, Hinder and Carmon, 2023). Each subgradient enters the sum in proportion to the
radius at its time, the variant known as DoWG. Without that, noise keeps a tiny radius from growing.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fast._core.checks import Vector
from fast._core.compile import kernel, kernel_with

SLACK = 1e-6  # by which a start may miss its domain, as one rounded to float32 does
# A learnt radius grows quickly and never shrinks, so it starts far too small, but above rounding.
FIRST_RADIUS, FIRST_RELATIVE_RADIUS = 1e-8, 1e-12
RESTART_RADIUS = 0.01  # of the radius before

# The rows of `points`. On the ball, WORK is scratch; on the simplex it is log x.
X, START, WORK, SUM = range(4)
Points = NDArray[np.float64]

States = Any  # an array of one record of this type
STATE = np.dtype(
    (
        np.record,
        [
            ("step", "f8"),  # 0 if none is given
            ("radius", "f8"),
            ("root_sum", "f8"),
            ("max_norm", "f8"),
            ("learns", "?"),
        ],
    ),
    align=True,
)


class Domain:
    """The point `x`, which is a new read-only array after each step, and a sum of past points."""

    def __init__(self, x0: Vector, move: Callable[..., bool], **state: float) -> None:
        self._move, self._states = move, np.zeros(1, STATE)
        for name, value in state.items():
            self._states[name] = value
        self.points = np.array([x0, x0, x0, np.zeros_like(x0)])
        self._current, self.x = self.points[X], x0.copy()
        self.x.setflags(write=False)

    def descend(self, subgradient: Vector, factor: float, share: float) -> bool:
        """Add `share` times x to the sum, and step against `factor` times the subgradient.

        False means that the subgradient is not finite.
        """
        finite = self._move(self._states, self.points, subgradient, factor, share)
        self.x = self._current.copy()
        self.x.setflags(False)  # write=False, but a keyword would double the cost
        return finite

    def restart(self) -> None:
        """Learn the radius afresh from here, so that a far start does not keep the steps long."""
        if self._move is _euclidean_step:
            self.points[START] = self.x
            above_rounding = FIRST_RELATIVE_RADIUS * _norm(self._current)
            self._states["radius"] = max(RESTART_RADIUS * self._states["radius"][0], above_rounding)
            self._states["root_sum"] = 0.0


def checked_domain(
    domain: str, x0: Vector, max_norm: float | None, step: float | None, learns: bool
) -> Domain:
    if domain == "ball":
        return _ball(x0, max_norm, step or 0.0, learns)
    if domain != "simplex":
        raise ValueError(f"domain must be 'ball' or 'simplex', not {domain!r}")
    if max_norm is not None:
        raise ValueError("max_norm applies to domain='ball', not to 'simplex'")
    return _simplex(x0, step or 0.0, learns)


def _ball(x0: Vector, max_norm: float | None, step: float, learns: bool) -> Domain:
    norm, limit = _norm(x0), max_norm or math.inf
    if norm > limit * (1 + SLACK):
        raise ValueError(f"x0 has norm {norm:g}, which is above max_norm={limit:g}")
    if learns:
        radius = max(FIRST_RADIUS * min(1.0, limit), FIRST_RELATIVE_RADIUS * norm)
    else:
        radius = max_norm or max(1.0, norm)
    start = x0 * (limit / norm) if norm > limit else x0
    return Domain(start, _euclidean_step, step=step, radius=radius, max_norm=limit, learns=learns)


def _simplex(x0: Vector, step: float, learns: bool) -> Domain:
    if x0.min() <= 0 or abs(x0.sum() - 1) > SLACK:
        raise ValueError("x0 must be positive and sum to 1 when domain is 'simplex'")
    start = x0 / x0.sum()
    radius = math.sqrt(-2 * math.log(start.min()))
    domain = Domain(start, _entropic_step, step=step, radius=radius, learns=learns)
    domain.points[WORK] = np.log(start)
    return domain


@kernel_with(fastmath={"reassoc"})  # so that the sum is vectorised
def _norm(x: Vector) -> float:
    """The Euclidean norm, also where the squares would overflow or vanish."""
    squares = 0.0
    for j in range(x.size):
        squares += x[j] * x[j]
    if 1e-200 < squares < 1e200:
        return math.sqrt(squares)
    norm = 0.0
    for j in range(x.size):
        if x[j] != 0:
            norm = math.hypot(norm, x[j])
    return norm


@kernel
def _step_size(states: States, norm: float) -> float:
    state = states[0]
    state.root_sum = math.hypot(state.root_sum, norm)
    if state.step > 0 or state.root_sum == 0:
        return float(state.step)
    return float(state.radius / state.root_sum)


@kernel
def _euclidean_step(states: States, points: Points, g: Vector, factor: float, share: float) -> bool:
    state, x, slope = states[0], points[X], _norm(g)
    if not slope < math.inf:
        return False
    step = factor * _step_size(states, factor * slope)
    for j in range(x.size):
        points[SUM, j] += share * x[j]
        x[j] -= step * g[j]
    norm = _norm(x)
    if norm > state.max_norm:
        for j in range(x.size):
            x[j] *= state.max_norm / norm
    for j in range(x.size):
        points[WORK, j] = x[j] - points[START, j]
    distance = _norm(points[WORK])
    if state.learns and distance > state.radius:
        state.root_sum *= state.radius / distance
        state.radius = distance
    elif state.max_norm == math.inf:
        state.radius = max(state.radius, distance / 2)
    return True


@kernel
def _entropic_step(states: States, points: Points, g: Vector, factor: float, share: float) -> bool:
    """It works on log x, so that an entry that underflows can come back."""
    x, logs, low, high = points[X], points[WORK], g[0], g[0]
    for j in range(x.size):
        if not abs(g[j]) < math.inf:
            return False
        low, high = min(low, g[j]), max(high, g[j])
    # On the simplex a constant in g is only an offset of the loss, and moves nothing.
    centre = low / 2 + high / 2 if states[0].learns else 0.0
    step = factor * _step_size(states, factor * max(high - centre, centre - low))
    top, total = -math.inf, 0.0
    for j in range(x.size):
        points[SUM, j] += share * x[j]
        logs[j] -= step * (g[j] - centre)
        top = max(top, logs[j])
    for j in range(x.size):
        logs[j] -= top
        x[j] = math.exp(logs[j])
        total += x[j]
    for j in range(x.size):
        x[j] /= total
    return True
