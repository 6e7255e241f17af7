"""The step at k = 2 on the relaxed set (B.4), where n p_i = 1 + t e_i and t has a closed form."""

import math

import numpy as np

from fast._core.checks import Vector
from fast._trees.lazy.sampler import LOOSEST_ENVELOPE, cover
from fast._trees.lazy.state import SMALLEST_T, E, State, inline_kernel

LARGEST_SQUARES = 1e200  # of q - 1; with SMALLEST_T, this keeps the squares of e finite
LARGEST_FALL = 32.0  # A running sum keeps the rounding errors of its peak, however far it falls.


def load(state: State, q: Vector) -> tuple[Vector, Vector]:
    """Fill in the sums for the weights q = n p, and return the cells and their u."""
    e = q - 1
    u = np.maximum(1 + e, state.delta)
    with np.errstate(over="ignore"):
        state.sum_squares = np.square(e).sum()
    state.sum_u = u.sum()
    state.average = state.peak = state.sum_u / state.n
    return e.reshape(-1, 1), u


def scaled_weights(state: State, cells: Vector) -> Vector:
    result: Vector = np.maximum(1 + state["t"] * cells[:, E], state["delta"])
    return result


@inline_kernel
def scaled_weight(state: State, cells: Vector, i: int) -> float:
    result: float = max(1 + state.t * cells[i, E], state.delta)
    return result


@inline_kernel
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
def step(state: State, cells: Vector, tree: Vector, i: int, increment: float) -> bool:
    """Add `increment` to n p_i and project. False means that the weights have not moved."""
    t, old = state.t, cells[i, E]
    if not t * t * state.sum_squares < LARGEST_SQUARES:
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

    cells[i, E] = e
    state.t, state.average, state.peak = t, mean, max(state.peak, mean)
    state.sum_u, state.sum_squares = sum_u, others + e * e
    state.offset, state.factor = 1 - t, t
    cover(state, tree, i, max(1 + old, state.delta), max(1 + e, state.delta))
    return True
