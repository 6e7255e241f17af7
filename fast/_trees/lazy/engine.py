"""What every lazy engine does in Python: the O(n) work that follows when a kernel refuses."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from fast._core.checks import Ball, Vector
from fast._search.twins import mirror_step
from fast._trees.lazy.state import State

# Even right after the worst step about one proposal in 30 is accepted, so this many are all
# rejected with a probability below 1e-100.
PROPOSALS = 10_000
BLOCK = 64  # pairs of random numbers at a time: one call of the generator costs as much as a kernel


class LazyEngine(ABC):
    """`parts` holds the first arguments of the kernels: the states, and then the engine's arrays.

    A rebuild replaces them. Threads that share an engine need a lock.
    """

    # q_i = n p_i.
    _weight_kernel: Callable[..., float]
    # One round of rejection sampling, from two draws in [0, 1): an index or -1, and its g(t e).
    _draw_kernel: Callable[..., tuple[int, float]]
    # Add an increment to f_k'(q_i) and project. False means that the weights have not moved.
    _step_kernel: Callable[..., bool]

    def __init__(self, n: int, ball: Ball, state_type: np.dtype[Any]) -> None:
        self._n, self._ball = n, ball
        self.increment_per_gain = float(n) ** (ball.k - 1)
        self.rebuilds = self.dense_steps = 0
        self._pairs: list[list[float]] = []
        self._blank = np.zeros(1, state_type)
        state = self._blank[0]
        state.n, state.rho, state.delta = n, ball.rho, ball.delta or 0.0
        state.t, state.lifetime = 1.0, 8 * n + 1024  # so rounding drifts by about 1e-13 at most

    @abstractmethod
    def _build(self, state: State, q: Vector) -> tuple[Any, ...]:
        """Fill in a blank state for the weights q, and return the engine's arrays."""

    @abstractmethod
    def _scaled_weights(self) -> Vector:
        """All of q = n p."""

    @property
    def state(self) -> State:
        return self.parts[0][0]

    def update(self, i: int, gain: float) -> None:
        if not self.try_increment(i, gain * self.increment_per_gain):
            gains = np.zeros(self._n)
            gains[i] = gain
            self.dense_step(gains)

    def try_increment(self, i: int, increment: float) -> bool:
        """Try the kernel's step, and if it refuses, once more after a rebuild."""
        if self._step_kernel(*self.parts, i, increment):
            return True
        if self.state.age == 0:
            return False
        self._load(self._scaled_weights())
        self.rebuilds += 1
        return self._step_kernel(*self.parts, i, increment)

    def dense_step(self, gains: Vector) -> None:
        """The mirror step with a gain at every coordinate, in O(n)."""
        rho, k, delta = self._ball
        self._load(self._n * mirror_step(self.weights(), gains, rho=rho, k=k, delta=delta))
        self.dense_steps += 1

    def weight(self, i: int) -> float:
        return self._weight_kernel(*self.parts, i) / self._n

    def total(self) -> float:
        return 1.0 if self._ball.delta is None else float(self.parts[0]["average"][0])

    def weights(self) -> Vector:
        return self._scaled_weights() / self._n

    def sample(self, rng: np.random.Generator) -> int:
        for _ in range(PROPOSALS):
            if not self._pairs:
                self._pairs = rng.random((BLOCK, 2))[::-1].tolist()
            i, _ = self._draw_kernel(*self.parts, *self._pairs.pop())
            if i >= 0:
                return i
        raise RuntimeError(
            f"the sampler rejected {PROPOSALS} draws in a row: is the generator random?"
        )

    def _load(self, q: Vector) -> None:
        """Start afresh from the weights q. One assignment, so that Ctrl-C cannot half do it."""
        states = self._blank.copy()
        self.parts: tuple[Any, ...] = states, *self._build(states[0], q)
