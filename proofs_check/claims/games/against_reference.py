"""Holding a formula of Appendix B against `reference.project`."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

import reference
from fast.internal import Vector
from proofs_check import Cases, Run, close

REFERENCE = "against reference.project"
TOLERANCE = 1e-4  # in n p: the accuracy of the cone solver


def points(run: Run, count: int) -> Iterator[tuple[Vector, float]]:
    """(w, rho), in turn far outside a small ball and well inside a large one."""
    for case in range(run.effort(count, 15 * count)):
        n = int(run.rng.integers(3, 7))
        reach, rho = (1.5, run.rng.uniform(0.02, 0.1)) if case % 2 == 0 else (0.5, 2.0)
        logarithms = run.rng.permutation(np.linspace(-reach, reach, n)) + run.rng.normal(0, 0.1, n)
        yield np.exp(logarithms) / n, rho


def agrees(p: Any, w: Any, **ball: Any) -> Cases:
    """p is the projection of w."""
    n, solved = len(w), _projection(tuple(map(float, w)), **ball)
    yield close(n * np.array(p, dtype=float), n * solved, TOLERANCE, w=list(w), **ball)


@cache
def _projection(w: tuple[float, ...], **ball: Any) -> Vector:
    """Cached, because each planted fault meets the same points again."""
    return reference.project(w, **ball)
