"""The x-player of Algorithm 1: mirror steps on a norm ball or on a simplex.

Without a given step size, each uses AdaGrad's scalar step (Duchi, Hazan and Singer, 2011): the
domain's radius over the root of the sum of the squared subgradients so far. Its regret is that of
the best constant step, up to a small factor.
"""

import math

import numpy as np

from fast._core.checks import Vector

SLACK = 1e-6  # by which a start may miss its domain, as one rounded to float32 does


def _read_only(x: Vector) -> Vector:
    x.flags.writeable = False
    return x


def _norm(x: Vector) -> float:
    """The Euclidean norm, also where the squares would overflow or vanish."""
    largest = float(np.abs(x).max())
    return largest * float(np.linalg.norm(x / largest)) if largest > 0 else 0.0


class Euclidean:
    """Projected subgradient steps. With no `max_norm`, the radius is the farthest x has gone."""

    def __init__(self, x0: Vector, max_norm: float | None, step: float | None) -> None:
        self._max_norm, self._step = max_norm or math.inf, step
        if _norm(x0) > self._max_norm * (1 + SLACK):
            raise ValueError(f"x0 has norm {_norm(x0):g}, which is above max_norm={max_norm:g}")
        self._radius = max_norm or max(1.0, _norm(x0))
        self._root_sum = 0.0
        self.x = self._start = self._project(x0)

    def descend(self, subgradient: Vector) -> None:
        self._root_sum = math.hypot(self._root_sum, _norm(subgradient))
        if self._root_sum > 0:
            self.x = self._project(
                self.x - (self._step or self._radius / self._root_sum) * subgradient
            )
        if self._max_norm == math.inf:
            self._radius = max(self._radius, _norm(self.x - self._start) / 2)

    def _project(self, x: Vector) -> Vector:
        norm = _norm(x)
        return _read_only(x * (self._max_norm / norm) if norm > self._max_norm else x)


class Entropic:
    """Multiplicative steps, kept as logarithms so that an entry that underflows can come back."""

    def __init__(self, x0: Vector, step: float | None) -> None:
        if x0.min() <= 0 or abs(x0.sum() - 1) > SLACK:
            raise ValueError("x0 must be positive and sum to 1 when domain is 'simplex'")
        self._step = step
        self.x = _read_only(x0 / x0.sum())
        self._logs = np.log(self.x)
        self._radius = math.sqrt(-2 * self._logs.min())
        self._root_sum = 0.0

    def descend(self, subgradient: Vector) -> None:
        self._root_sum = math.hypot(self._root_sum, np.abs(subgradient).max())
        if self._root_sum > 0:
            self._logs -= (self._step or self._radius / self._root_sum) * subgradient
            self._logs -= self._logs.max()
            x = np.exp(self._logs)
            self.x = _read_only(x / x.sum())


def checked_domain(
    domain: str, x0: Vector, max_norm: float | None, step: float | None
) -> Euclidean | Entropic:
    if domain == "ball":
        return Euclidean(x0, max_norm, step)
    if domain != "simplex":
        raise ValueError(f"domain must be 'ball' or 'simplex', not {domain!r}")
    if max_norm is not None:
        raise ValueError("max_norm applies to domain='ball', not to 'simplex'")
    return Entropic(x0, step)
