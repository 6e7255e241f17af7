"""The problem in the units in which Algorithm 1 steps, which precondition it.

It is the same problem. The new features are combinations of the old along orthogonal directions, so
the penalty stays a weighted sum of squares, and centring moves into the intercept.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fast.internal import Vector, kernel
from fdro._core.arrays import Features, Matrix
from fdro._linear.problem import LinearProblem

# Whitening costs O(n d^2 + d^3) and fills in every row. So it is for at most this many features,
# and only if a step's work, with the adversary's as STEP_WORK non-zeros, at most doubles.
MOST_WHITENED = 512
STEP_WORK = 16
# Of the correlation matrix. A smaller one marks features that depend on each other, up to rounding.
SMALLEST_EIGENVALUE = 1e-10
SMALLEST_SCALE = 1e-100  # The penalty divides by its square.
NEAR_ONE = 0.05  # Scales this close to 1 would hardly change a step.
# A sparse column is centred if its mean squared is this share of its mean square. At least that
# share of it is then stored already.
FAR_FROM_ZERO = 0.8
MOST_REPEATS = 10**7  # rows that sample weights may add, since each takes a row's memory


class Rows(NamedTuple):
    """A CSR matrix and its targets. Unsigned indices spare numba its test for negative ones."""

    starts: NDArray[np.uint64]
    columns: NDArray[np.uint32]
    values: Vector
    y: Vector


@dataclass(frozen=True)
class Units:
    """The new features are (X - centres) @ basis, whose columns are orthogonal."""

    basis: Any  # a matrix, dense or sparse
    centres: Vector
    target_centre: float
    target_scale: float
    alpha: float  # of |basis @ w|^2 / 2
    max_norm: float  # of basis @ w

    @property
    def penalty_weights(self) -> Vector:
        """|basis @ w|^2 is the sum of these times w^2."""
        return np.asarray((self.basis * self.basis).sum(axis=0))

    def model(self, w: Vector, b: float) -> tuple[Vector, float]:
        """The original problem's coef and intercept."""
        coef = self.basis @ w
        if (norm := np.linalg.norm(coef)) > self.max_norm:  # by the tolerance of the projections
            coef *= self.max_norm / norm
        coef *= self.target_scale
        return coef, float(self.target_centre + self.target_scale * b - self.centres @ coef)


def standardise(problem: LinearProblem) -> tuple[Rows, Units]:
    """Rows that count once each, with features and targets of about size 1."""
    y, target_centre, target_scale = _targets(problem)
    alpha = problem.alpha * target_scale ** (2 - (problem.loss.degree or 2))
    X, centre = problem.design.X, problem.design.fit_intercept
    if (counts := problem.weight_set.counts) is not None:
        repeated = _repeated_rows(counts)
        X, y = X[repeated], y[repeated]
    n, d = X.shape
    stored = X.nnz if sparse.issparse(X) else np.count_nonzero(X)
    whiten = d <= min(MOST_WHITENED, 2 * stored / n + STEP_WORK)
    X, basis, centres = (_whitened if whiten else _scaled)(X, centre, alpha)
    columns = X.indices.astype(np.int32, copy=False).view(np.uint32)
    rows = Rows(X.indptr.astype(np.uint64), columns, X.data, y)
    max_norm = np.inf if problem.max_norm is None else problem.max_norm / target_scale
    return rows, Units(basis, centres, target_centre, target_scale, alpha, max_norm)


def _repeated_rows(counts: Vector) -> NDArray[np.intp]:
    if np.any(counts % 1) or counts.sum() > counts.size + MOST_REPEATS:
        raise ValueError(
            "the solver 'bandit' repeats each row sample_weight times, so it takes only whole "
            f"numbers that add at most {MOST_REPEATS:,} rows: use the solver 'auto'"
        )
    return np.repeat(np.arange(counts.size), counts.astype(np.intp))


def _targets(problem: LinearProblem) -> tuple[Vector, float, float]:
    y = np.array(problem.loss.y, dtype=np.float64)
    if not problem.loss.degree:
        return y, 0.0, 1.0
    centre = problem.design.split(problem.constant_model)[1][0]
    scale = float(np.abs(y - centre).mean()) or 1.0
    return (y - centre) / scale, float(centre), scale


def _whitened(X: Features, centre: bool, alpha: float) -> tuple[Features, Matrix, Vector]:
    """Principal component analysis: features whose covariance plus the ridge is the identity."""
    X = X.toarray() if sparse.issparse(X) else X
    n, d = X.shape
    centres = X.mean(axis=0) if centre else np.zeros(d)
    X = X - centres
    covariance = X.T @ X / n + alpha * np.eye(d)
    # Go by way of the correlations, so that a huge column does not drown the others in rounding.
    scales = np.sqrt(np.diag(covariance))
    scales[scales < SMALLEST_SCALE] = 1.0
    variances, axes = np.linalg.eigh(covariance / scales / scales[:, None])
    basis = axes / np.sqrt(np.maximum(variances, SMALLEST_EIGENVALUE)) / scales[:, None]
    # Any rotation of that whitens too. This one makes its columns orthogonal.
    basis = basis @ np.linalg.svd(basis)[2].T
    parts = (X @ basis).ravel(), np.tile(np.arange(d, dtype=np.int32), n), d * np.arange(n + 1)
    return sparse.csr_array(parts, (n, d)), basis, centres


def _scaled(X: Features, centre: bool, alpha: float) -> tuple[Features, Features, Vector]:
    """Features that are as sparse as before, without the empty ones."""
    X = sparse.csr_array(X)
    n, d = X.shape
    counts, sums, squares = _column_moments(X.data, X.indices, d)
    centres = np.where(centre & (sums**2 > FAR_FROM_ZERO * n * squares), sums / n, 0.0)
    if centres.any():
        X = X - sparse.csr_array(np.ones((n, 1))) @ sparse.csr_array(centres[None, :])
        counts, _, squares = _column_moments(X.data, X.indices, d)
    # The size of a column's non-zeros, so that a rare feature does not become a huge one. A column
    # too small to outweigh its penalty stays small.
    scales = np.sqrt(squares / np.maximum(counts, 1) + alpha)
    scales[scales < SMALLEST_SCALE] = 1.0
    used = np.flatnonzero(counts)
    places = np.cumsum(counts > 0, dtype=np.int32) - 1
    columns = X.indices if used.size == d else places[X.indices]
    if np.allclose(scales[used], 1.0, rtol=NEAR_ONE):  # as for 0/1 features; it saves a copy of X
        values, scales = X.data, np.ones(d)
    else:
        values = X.data / scales[X.indices]
    basis = sparse.csr_array((1 / scales[used], (used, np.arange(used.size))), (d, used.size))
    return sparse.csr_array((values, columns, X.indptr), (n, used.size)), basis, centres


@kernel
def _column_moments(values: Vector, columns: NDArray[np.integer], d: int) -> Matrix:
    """The count, the sum and the sum of squares of each column's stored values, in one pass."""
    moments = np.zeros((3, d))
    for at in range(values.size):
        moments[0, columns[at]] += 1
        moments[1, columns[at]] += values[at]
        moments[2, columns[at]] += values[at] ** 2
    return moments
