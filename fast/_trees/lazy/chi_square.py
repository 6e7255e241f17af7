"""The step at k = 2 on the relaxed set (B.4), where n p_i = 1 + t e_i and t has a closed form."""

import math

import numpy as np

from fast._core.checks import Ball, Vector
from fast._trees.lazy.engine import LazyEngine
from fast._trees.lazy.sampler import LOOSEST_ENVELOPE, build_tree, cover, propose
from fast._trees.lazy.state import (
    SMALLEST_T,
    State,
    States,
    inline_kernel,
    inline_subroutine,
    must_refuse,
    state_type,
)

LARGEST_SQUARES = 1e200  # of q - 1; with SMALLEST_T, this keeps the squares of e finite
LARGEST_FALL = 32.0  # A running sum keeps the rounding errors of its peak, however far it falls.

STATE = state_type(
    ("sum_u", "f8"),  # of u = 1 + e
    ("sum_squares", "f8"),  # of e
    ("peak", "f8"),  # the largest average since the rebuild
)


@inline_kernel
def scaled_weight(states: States, es: Vector, tree: Vector, i: int) -> float:
    q: float = max(1 + states[0].t * es[i], states[0].delta)
    return q


@inline_kernel
def try_draw(
    states: States, es: Vector, tree: Vector, first: float, second: float
) -> tuple[int, float]:
    i, level = propose(states[0], tree, first, second)
    weight = scaled_weight(states, es, tree, i)
    return (i if level < weight else -1), weight


@inline_subroutine
def _shrinkage(others: float, z: float, rho: float, delta: float) -> float:
    """1 - alpha: the largest s <= 1 with s^2 others + max(s z, delta - 1)^2 <= 2 rho."""
    squares = others + z * z
    if squares <= 2 * rho:
        return 1.0
    factor = 2 * rho / squares
    if z < delta - 1:
        room = 2 * rho - (1 - delta) ** 2
        if others <= room:
            return 1.0
        if room > factor * others:
            factor = room / others
    return math.sqrt(factor)


@inline_kernel
def try_step(states: States, es: Vector, tree: Vector, i: int, increment: float) -> bool:
    state = states[0]
    if increment == 0 or state.rho == 0:
        return True
    t, old = state.t, es[i]
    if must_refuse(state, increment) or not t * t * state.sum_squares < LARGEST_SQUARES:
        return False
    others = max(state.sum_squares - old * old, 0.0)
    z = t * old + increment
    e = old + increment / t
    t *= _shrinkage(t * t * others, z, state.rho, state.delta)
    if t < SMALLEST_T:
        return False
    if t * e < state.delta - 1:
        e = (state.delta - 1) / t
    sum_u = state.sum_u + (e - old)
    mean = 1 - t + t * sum_u / state.n
    if LOOSEST_ENVELOPE * mean < 1 - t + t * state.cap or LARGEST_FALL * mean < state.peak:
        return False

    es[i] = e
    state.age += 1
    state.t, state.average, state.peak = t, mean, max(state.peak, mean)
    state.sum_u, state.sum_squares = sum_u, others + e * e
    state.offset, state.factor = 1 - t, t
    cover(state, tree, i, max(1 + old, state.delta), max(1 + e, state.delta))
    return True


class Engine(LazyEngine):
    _weight_kernel = staticmethod(scaled_weight)
    _draw_kernel = staticmethod(try_draw)
    _step_kernel = staticmethod(try_step)

    def __init__(self, n: int, ball: Ball) -> None:
        super().__init__(n, ball, STATE)
        self._load(np.ones(n))

    def _build(self, state: State, q: Vector) -> tuple[Vector, Vector]:
        es = q - 1
        u = np.maximum(1 + es, state.delta)
        with np.errstate(over="ignore"):
            state.sum_squares = np.square(es).sum()
        state.sum_u = u.sum()
        state.average = state.peak = state.sum_u / state.n
        return es, build_tree(state, u)

    def _scaled_weights(self) -> Vector:
        (state,), es, _ = self.parts
        q: Vector = np.maximum(1 + state["t"] * es, state["delta"])
        return q
