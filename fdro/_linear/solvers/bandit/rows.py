"""The problem in the units in which Algorithm 1 steps: columns and targets of about size 1.

It is the same problem. Rescaling a column moves into that coefficient's penalty, and centring one
moves into the intercept.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fast.internal import Vector
from fdro._linear.problem import Problem


class Rows(NamedTuple):
    """A CSR matrix and its targets. Unsigned indices spare numba its test for negative ones."""

    starts: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    values: Vector
    y: Vector


@dataclass(frozen=True)
class Units:
    """coef[used] = target_scale w / scales. The other columns are zero, as are their coef."""

    size: int
    used: NDArray[np.intp]
    centres: Vector
    scales: Vector
    target_centre: float
    target_scale: float
    alpha: float  # of |w / scales|^2 / 2
    max_norm: float  # of w / scales

    def model(self, w: Vector, b: float) -> tuple[Vector, float]:
        """The original problem's coef and intercept."""
        coef = np.zeros(self.size)
        coef[self.used] = self.target_scale * w / self.scales
        norm = np.linalg.norm(w / self.scales)
        if norm > self.max_norm:  # by the tolerance of the projections
            coef *= self.max_norm / norm
        intercept = self.target_centre + self.target_scale * b - self.centres @ coef[self.used]
        return coef, float(intercept)


def standardise(problem: Problem) -> tuple[Rows, Units]:
    y, target_centre, target_scale = _targets(problem)
    alpha = problem.alpha * (1.0 if problem.loss.degree == 2 else target_scale)
    X = sparse.csr_array(problem.design.X)
    used = np.flatnonzero(np.bincount(X.indices, minlength=X.shape[1]))
    X = X[:, used] if used.size < X.shape[1] else X
    centres = np.zeros(used.size)
    if problem.design.fit_intercept:
        X, centres = _centred(X)
    # The size of a column's non-zeros, so that a rare feature does not become a huge one. A column
    # too small to outweigh its penalty stays small.
    counts = np.maximum(np.bincount(X.indices, minlength=used.size), 1)
    scales = np.sqrt(np.bincount(X.indices, np.square(X.data), used.size) / counts + alpha)
    scales[scales < 1e-100] = 1.0  # The penalty divides by their squares.
    rows = Rows(
        X.indptr.astype(np.uint64), X.indices.astype(np.uint32), X.data / scales[X.indices], y
    )
    max_norm = np.inf if problem.max_norm is None else problem.max_norm / target_scale
    size = problem.design.X.shape[1]
    return rows, Units(size, used, centres, scales, target_centre, target_scale, alpha, max_norm)


def _targets(problem: Problem) -> tuple[Vector, float, float]:
    y = np.array(problem.loss.y, dtype=np.float64)
    if not problem.loss.regression:
        return y, 0.0, 1.0
    centre = problem.design.split(problem.constant_model)[1][0]
    scale = float(np.abs(y - centre).mean()) or 1.0
    return (y - centre) / scale, float(centre), scale


def _centred(X: sparse.csr_array) -> tuple[sparse.csr_array, Vector]:
    """Centre the columns that are far from zero. They are nearly full, so X stays as sparse."""
    n, d = X.shape
    means = np.bincount(X.indices, X.data, d) / n
    squares = np.bincount(X.indices, np.square(X.data), d) / n
    centres = np.where(np.square(means) > 0.8 * squares, means, 0.0)
    if centres.any():
        X = X - sparse.csr_array(np.ones((n, 1))) @ sparse.csr_array(centres[None, :])
    return X, centres
