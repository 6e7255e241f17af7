"""The lazy engine. Its kernels take the O(log n) steps; what they refuse is done here in O(n)."""

import sys

import numpy as np

from fast._bisection.twins import mirror_step
from fast._core.checks import Ball, Vector
from fast._trees.lazy import chi_square, series
from fast._trees.lazy.sampler import build_tree, throw
from fast._trees.lazy.state import STATE, State, States, inline_kernel, lean_kernel

LARGEST_PUSH = 1e90
# At least one dart in twelve hits, so this many all miss with probability below 1e-300.
DARTS = 10_000


def serves(ball: Ball) -> bool:
    return (ball.k > 1) == (ball.delta is not None)


@inline_kernel
def height(state: State, cells: Vector, i: int) -> float:
    """Weight i on the scale where the mean weight is `state.average`."""
    return chi_square.height(state, cells, i) if state.k == 2 else series.height(state, cells, i)


@inline_kernel
def try_draw(state: State, cells: Vector, tree: Vector, across: float, up: float) -> int:
    """Throw one dart: the index that it hits, or -1. Hits are in proportion to the weights."""
    i, level = throw(state, tree, across, up)
    return i if level < height(state, cells, i) else -1


@inline_kernel
def try_step(state: State, cells: Vector, tree: Vector, i: int, push: float) -> bool:
    """The mirror step with gain n^(1-k) push at i, or False, after which a rebuild is due."""
    if push == 0 or state.rho == 0:
        return True
    if state.spent or state.age >= state.lifetime or not abs(push) < LARGEST_PUSH:
        return False
    if state.k == 2:
        taken = chi_square.step(state, cells, tree, i, push)
    else:
        taken = series.step(state, cells, tree, i, push)
    state.age += taken
    state.spent = not taken
    return taken


# For calls from Python, where numba takes ten times longer to accept a record than an array of one.


@lean_kernel
def _weight(states: States, cells: Vector, tree: Vector, i: int) -> float:
    state = states[0]
    q = height(state, cells, i) / (state.average if state.delta == 0 else 1.0)
    weight: float = max(q, state.least) / state.n
    return weight


@lean_kernel
def _try_draw(states: States, cells: Vector, tree: Vector, across: float, up: float) -> int:
    return try_draw(states[0], cells, tree, across, up)


@lean_kernel
def _try_step(states: States, cells: Vector, tree: Vector, i: int, push: float) -> bool:
    return try_step(states[0], cells, tree, i, push)


class LazyEngine:
    """For k > 1 on the relaxed set and k <= 1 on the simplex set."""

    def __init__(self, n: int, ball: Ball) -> None:
        self._n, self._ball = n, ball
        self.push_per_gain = float(n) ** (ball.k - 1)
        self._blank = np.zeros(1, STATE)
        state = self._blank[0]
        state.n, state.k, state.rho, state.delta = n, ball.k, ball.rho, ball.delta or 0.0
        state.least = ball.delta or n * sys.float_info.min
        state.t, state.lifetime = 1.0, 8 * n + 1024
        if ball.k != 2:
            series.prepare(state)
        self._load(np.ones(n))
        self.rebuilds = self.dense_steps = 0

    @property
    def parts(self) -> tuple[State, Vector, Vector]:
        """The first three arguments of the kernels, valid until the next rebuild."""
        states, cells, tree = self._arrays
        return states[0], cells, tree

    def update(self, i: int, gain: float) -> None:
        if not self.try_push(i, gain * self.push_per_gain):
            gains = np.zeros(self._n)
            gains[i] = gain
            self.dense_step(gains)

    def try_push(self, i: int, push: float) -> bool:
        """`try_step`, and if that refuses, once more after a rebuild."""
        if _try_step(*self._arrays, i, push):
            return True
        if self.parts[0].age == 0:
            return False
        self._load(self._scaled_weights())
        self.rebuilds += 1
        return _try_step(*self._arrays, i, push)

    def dense_step(self, gains: Vector) -> None:
        """The mirror step with a gain at every coordinate, in O(n)."""
        rho, k, delta = self._ball
        self._load(self._n * mirror_step(self.weights(), gains, rho=rho, k=k, delta=delta))
        self.dense_steps += 1

    def weight(self, i: int) -> float:
        return float(_weight(*self._arrays, i))

    def total(self) -> float:
        return 1.0 if self._ball.delta is None else float(self.parts[0]["average"])

    def weights(self) -> Vector:
        return self._scaled_weights() / self._n

    def sample(self, rng: np.random.Generator) -> int:
        for _ in range(DARTS):
            if (i := _try_draw(*self._arrays, rng.random(), rng.random())) >= 0:
                return int(i)
        raise RuntimeError(f"the sampler rejected {DARTS} draws in a row: is the generator random?")

    def _scaled_weights(self) -> Vector:
        state, cells, _ = self.parts
        q: Vector = (chi_square if state.k == 2 else series).heights(state, cells)
        if self._ball.delta is None:
            q /= state.average
        np.maximum(q, state.least, out=q)
        return q

    def _load(self, q: Vector) -> None:
        """Start afresh from the weights q = n p. One assignment, so Ctrl-C cannot half do it."""
        states = self._blank.copy()
        state = states[0]
        cells, u = (chi_square if state.k == 2 else series).load(state, q)
        self._arrays = states, cells, build_tree(state, u)
