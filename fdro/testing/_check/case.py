"""What a routine should compute, and one input to it."""

import math
from typing import NamedTuple

import numpy as np

from fdro.testing._exact import Vector

VECTORS = {
    "worst_case": ("losses",),
    "risk": ("losses",),
    "project": ("w",),
    "mirror_step": ("p", "gain"),
}
BALLS = ("rho", "radius")
SIZES = (*BALLS, "share", "temperature")


class Task(NamedTuple):
    """An operation, and what the routine's last argument means. With no `size` there is no ball."""

    operation: str
    size: str | None
    k: float
    delta: float | None

    @property
    def takes_losses(self) -> bool:
        return self.operation in ("worst_case", "risk")

    @property
    def parameters(self) -> tuple[str, ...]:
        return (*VECTORS[self.operation], *([self.size] if self.size else []))


class Case(NamedTuple):
    """One call of the routine. `size` is its last argument, or None if it takes only vectors."""

    task: Task
    vectors: tuple[Vector, ...]
    size: float | None

    @property
    def n(self) -> int:
        return self.vectors[0].size

    @property
    def losses(self) -> Vector:
        return self.vectors[0]

    @property
    def rho(self) -> float:
        """Infinite if there is no ball."""
        if self.size is None or self.task.size not in BALLS:
            return math.inf
        return self.size * (self.n if self.task.size == "radius" else 1)

    @property
    def share(self) -> float | None:
        return self.size if self.task.size == "share" else None

    @property
    def temperature(self) -> float | None:
        return self.size if self.task.size == "temperature" else None

    def error(self, p: Vector, expected: Vector) -> float:
        """The largest error in q = n p, relative to max(1, q)."""
        return float(self.errors(p, expected).max())

    def errors(self, p: Vector, expected: Vector) -> Vector:
        return np.asarray(np.abs(p - expected) / np.maximum(1 / self.n, expected))


def unit_of(losses: Vector) -> float:
    """The range of the losses. For equal losses it is their size, and for zeros it is 1."""
    return float(np.ptp(losses) or abs(losses[0]) or 1.0)
