"""The lazy engine. Its kernels take the O(log n) steps; what they refuse is done here in O(n)."""

import sys
from typing import Any

import numpy as np

from fast._core.checks import Ball, Vector
from fast._search.twins import mirror_step
from fast._trees.lazy import chi_square, series, simplex
from fast._trees.lazy.sampler import build_tree, propose
from fast._trees.lazy.state import (
    LARGEST_INCREMENT,
    STATE,
    State,
    States,
    inline_kernel,
    lean_kernel,
)

# Even right after the worst step about one proposal in 30 is accepted, so this many are all
# rejected with a probability below 1e-100.
PROPOSALS = 10_000


@inline_kernel
def scaled_weight(state: State, cells: Vector, i: int) -> float:
    """Weight i on the scale where the mean weight is `state.average`."""
    if state.k == 2:
        return chi_square.scaled_weight(state, cells, i)
    return series.scaled_weight(state, cells, i)


@inline_kernel
def try_draw(
    state: State, cells: Vector, tree: Vector, first: float, second: float
) -> tuple[int, float]:
    """One round of rejection sampling, from two draws in [0, 1): an index or -1, and its weight."""
    i, level = propose(state, tree, first, second)
    weight = scaled_weight(state, cells, i)
    return (i if level < weight else -1), weight


@inline_kernel
def try_step(state: State, cells: Vector, tree: Vector, i: int, increment: float) -> bool:
    """Add `increment` to f_k'(n p_i) and project; or return False, and a rebuild is due."""
    if increment == 0 or state.rho == 0:
        return True
    if state.stale or state.age >= state.lifetime or not abs(increment) < LARGEST_INCREMENT:
        return False
    if state.k == 2:
        taken = chi_square.step(state, cells, tree, i, increment)
    else:
        taken = series.step(state, cells, tree, i, increment)
    # Listed weights age the state by their cost, so that a rebuild soon looks at them again.
    state.age += taken * (1 + state.listed)
    state.stale = not taken
    return taken


# For calls from Python, where numba takes ten times longer to accept a record than an array of one.


@lean_kernel
def _scaled_weight(states: States, cells: Vector, tree: Vector, i: int) -> float:
    state = states[0]
    q = scaled_weight(state, cells, i) / (state.average if state.delta == 0 else 1.0)
    return float(max(q, state.least))


@lean_kernel
def _try_draw(states: States, cells: Vector, tree: Vector, first: float, second: float) -> int:
    return try_draw(states[0], cells, tree, first, second)[0]


@lean_kernel
def _try_step(states: States, cells: Vector, tree: Vector, i: int, increment: float) -> bool:
    return try_step(states[0], cells, tree, i, increment)


class LazyEngine:
    """For every ball but chi-square on the simplex set. Threads that share one need a lock.

    Without `lists_near_floor`, a weight that the series cannot hold makes it refuse steps, for a
    caller who would rather batch them than pay for each such weight at each step.
    """

    _weight_kernel: Any = staticmethod(_scaled_weight)
    _draw_kernel: Any = staticmethod(_try_draw)
    _step_kernel: Any = staticmethod(_try_step)

    def __init__(self, n: int, ball: Ball, *, lists_near_floor: bool = True) -> None:
        self._n, self._ball = n, ball
        self.increment_per_gain = float(n) ** (ball.k - 1)
        self._blank = np.zeros(1, STATE)
        state = self._blank[0]
        state.n, state.k, state.rho, state.delta = n, ball.k, ball.rho, ball.delta or 0.0
        state.least = ball.delta or (n * sys.float_info.min if ball.k <= 1 else 0.0)
        state.t, state.lifetime = 1.0, 8 * n + 1024  # so rounding drifts by about 1e-13 at most
        if ball.k != 2:
            series.prepare(state)
            if lists_near_floor and ball.k > 1 and ball.delta is not None:
                state.most_listed = n // 8 + 1  # A longer list would cost more than a dense step.
        self._load(np.ones(n))
        self.rebuilds = self.dense_steps = 0

    @property
    def parts(self) -> tuple[Any, ...]:
        """The first arguments of the kernels, valid until the next rebuild."""
        states, *arrays = self._arrays
        return states[0], *arrays

    def update(self, i: int, gain: float) -> None:
        if not self.try_increment(i, gain * self.increment_per_gain):
            gains = np.zeros(self._n)
            gains[i] = gain
            self.dense_step(gains)

    def try_increment(self, i: int, increment: float) -> bool:
        """`try_step`, and if that refuses, once more after a rebuild."""
        if self._step_kernel(*self._arrays, i, increment):
            return True
        if self.parts[0].age == 0:
            return False
        self._load(self._scaled_weights())
        self.rebuilds += 1
        return bool(self._step_kernel(*self._arrays, i, increment))

    def dense_step(self, gains: Vector) -> None:
        """The mirror step with a gain at every coordinate, in O(n)."""
        rho, k, delta = self._ball
        self._load(self._n * mirror_step(self.weights(), gains, rho=rho, k=k, delta=delta))
        self.dense_steps += 1

    def weight(self, i: int) -> float:
        return float(self._weight_kernel(*self._arrays, i)) / self._n

    def total(self) -> float:
        return 1.0 if self._ball.delta is None else float(self._arrays[0]["average"][0])

    def weights(self) -> Vector:
        return self._scaled_weights() / self._n

    def sample(self, rng: np.random.Generator) -> int:
        for _ in range(PROPOSALS):
            if (i := self._draw_kernel(*self._arrays, rng.random(), rng.random())) >= 0:
                return int(i)
        raise RuntimeError(
            f"the sampler rejected {PROPOSALS} draws in a row: is the generator random?"
        )

    def _scaled_weights(self) -> Vector:
        """All of q = n p."""
        state, cells, _ = self.parts
        q: Vector = (chi_square if self._ball.k == 2 else series).scaled_weights(state, cells)
        if self._ball.delta is None:
            q /= state["average"]
        np.maximum(q, state["least"], out=q)
        return q

    def _load(self, q: Vector) -> None:
        """Start afresh from the weights q. One assignment, so that Ctrl-C cannot half do it."""
        states = self._blank.copy()
        self._arrays: tuple[Any, ...] = states, *self._build(states[0], q)

    def _build(self, state: State, q: Vector) -> tuple[Any, ...]:
        cells, u = (chi_square if state.k == 2 else series).load(state, q)
        return cells, build_tree(state, u)


class SimplexEngine(LazyEngine):
    """For chi-square on the simplex set, whose zeros need arrays and kernels of their own."""

    _weight_kernel = staticmethod(simplex.scaled_weight)
    _draw_kernel = staticmethod(simplex.try_draw)
    _step_kernel = staticmethod(simplex.try_step)

    def _scaled_weights(self) -> Vector:
        states, e, links, tree = self._arrays
        q = np.empty(self._n)
        simplex.fill_scaled_weights(states, e, links, tree, q)
        return q

    def _build(self, state: State, q: Vector) -> tuple[Any, ...]:
        return simplex.load(state, q)


def lazy_engine(n: int, ball: Ball) -> LazyEngine:
    return (SimplexEngine if ball.k == 2 and ball.delta is None else LazyEngine)(n, ball)
