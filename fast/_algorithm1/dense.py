"""The dense engine: every update is one call of `mirror_step`."""

import numpy as np

from fast._core.checks import Ball, Vector
from fast._search.twins import mirror_step


class DenseEngine:
    """O(n) a step, for every ball. The other engines are tested against it."""

    def __init__(self, n: int, ball: Ball) -> None:
        self._ball = ball
        self._p = np.full(n, 1 / n)

    def update(self, i: int, gain: float) -> None:
        gains = np.zeros(self._p.size)
        gains[i] = gain
        rho, k, delta = self._ball
        self._p = mirror_step(self._p, gains, rho=rho, k=k, delta=delta)

    def weight(self, i: int) -> float:
        return float(self._p[i])

    def total(self) -> float:
        return float(self._p.sum())

    def weights(self) -> Vector:
        return self._p.copy()

    def sample(self, rng: np.random.Generator) -> int:
        ends = self._p.cumsum()
        # A draw below 1 stays below the last end, and "right" passes over zero weights.
        return int(ends.searchsorted(rng.random() * ends[-1], side="right"))
