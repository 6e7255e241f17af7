"""The Hessian of the smoothed objective, and linear systems in it.

For one output it is X' (diag(p l'') + diag(theta) J diag(theta)) X + ridge I, where J is the
Jacobian of the weights p in the losses, and theta and l'' are the losses' slopes and curvatures.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from fast.internal import Vector
from fdro._core.arrays import Matrix
from fdro._linear.design import Design
from fdro._linear.solvers.newton.smoothing import Iterate
from fdro._weights.base import Jacobian

Solver = Callable[[Matrix], Matrix]

LARGEST_FACTORISED = 1024  # unknowns; beyond that, forming the matrix costs more than it saves
CG_TOLERANCE = 0.02  # an inexact Newton step: each gains nearly two digits, for few iterations
CG_ITERATIONS = 1000  # every iterate is a direction of descent, so running out is no failure
# Shares of the diagonal to add if rounding has left the matrix indefinite: from a few ulps up to
# enough to make the diagonal dominant.
JITTERS = np.logspace(-15, 5, 21)
CANCELLED = 1e-12  # of a column's squares; what centring leaves below this is rounding


class Hessian:
    """`damping` is added to the diagonal, for directions in which nothing curves."""

    def __init__(
        self, design: Design, iterate: Iterate, jacobian: Jacobian, damping: Vector
    ) -> None:
        self.design, self.jacobian, self.damping = design, jacobian, damping
        self.weights, self.rows = iterate.weights, iterate.rows
        self.shape = iterate.model.shape
        self.penalised = np.arange(design.width) < design.features

    def response(self, scores: Matrix) -> tuple[Vector, Matrix]:
        """How the weights and the slopes change, to first order, with this change of scores."""
        losses = (self.rows.slopes * scores).sum(axis=0)
        slopes = self.rows.curvature * scores
        if self.rows.coupling is not None:
            slopes -= self.rows.coupling * (self.rows.coupling * scores).sum(axis=0)
        return self.jacobian.times(losses), slopes

    def times(self, direction: Matrix, ridge: float) -> Matrix:
        weights, slopes = self.response(self.design.scores(direction))
        product = self.design.column_sums(weights * self.rows.slopes + self.weights * slopes)
        return np.asarray(product + self._added_diagonal(ridge) * direction)

    def solver(self, ridge: float) -> Solver:
        """A function that divides by the Hessian."""
        small = self.shape[0] * self.shape[1] <= LARGEST_FACTORISED
        return self._cholesky(ridge) if small else self._conjugate_gradients(ridge)

    def _added_diagonal(self, ridge: float) -> Vector:
        return self.damping + np.where(self.penalised, ridge, 0.0)

    def _row_weights(self, a: int, b: int, diagonal: Vector) -> Vector:
        """Each row's second derivative in outputs a and b, if the Jacobian were this diagonal."""
        slopes, coupling = self.rows.slopes, self.rows.coupling
        curvature = self.rows.curvature[a] if a == b else 0.0
        if coupling is not None:
            curvature = curvature - coupling[a] * coupling[b]
        return np.asarray(self.weights * curvature + diagonal * slopes[a] * slopes[b])

    @cached_property
    def _matrix(self) -> tuple[Matrix, Vector]:
        """The Hessian of the risk, and the size of its diagonal before anything cancels."""
        outputs, width = self.shape
        diagonal, normals, pooling = self.jacobian
        blocks = np.empty((outputs, width, outputs, width))
        for a, b in combinations_with_replacement(range(outputs), 2):
            blocks[a, :, b] = blocks[b, :, a] = self.design.gram(self._row_weights(a, b, diagonal))
        matrix = blocks.reshape(outputs * width, -1)
        if pooling is not None:
            matrix += self.design.pooled_gram(pooling, self.rows.slopes)
        sizes = matrix.diagonal().copy()
        for normal in normals:
            column = self.design.column_sums(normal * self.rows.slopes).ravel()
            matrix -= np.outer(column, column)
        return matrix, sizes

    def _cholesky(self, ridge: float) -> Solver:
        return cholesky_solver(*self._matrix, np.tile(self._added_diagonal(ridge), self.shape[0]))

    def _conjugate_gradients(self, ridge: float) -> Solver:
        hessian = self._operator(lambda direction: self.times(direction, ridge))
        inverse = self._operator(self._preconditioner(ridge))

        def solve(right: Matrix) -> Matrix:
            found, _ = cg(
                hessian, right.ravel(), rtol=CG_TOLERANCE, maxiter=CG_ITERATIONS, M=inverse
            )
            return np.reshape(found, self.shape)

        return solve

    def _preconditioner(self, ridge: float) -> Solver:
        """Jacobi's, for features that are centred if there is an intercept."""
        own_terms = self.jacobian.own_terms()
        row_weights = np.array([self._row_weights(a, a, own_terms) for a in range(self.shape[0])])
        squares = self.design.column_squares(row_weights)
        diagonal = squares + self._added_diagonal(ridge)
        if not self.design.fit_intercept:
            return lambda right: right / diagonal
        means = self.design.column_sums(row_weights) * self.penalised / diagonal[:, -1:]
        diagonal = np.maximum(diagonal - diagonal[:, -1:] * means**2, CANCELLED * diagonal)

        def divide(right: Matrix) -> Matrix:
            result = (right - means * right[:, -1:]) / diagonal
            result[:, -1] -= (means * result).sum(axis=1)
            return np.asarray(result)

        return divide

    def _operator(self, function: Solver) -> LinearOperator:
        size = self.shape[0] * self.shape[1]
        return LinearOperator(
            (size, size), lambda flat: function(flat.reshape(self.shape)).ravel(), dtype=float
        )


def cholesky_solver(matrix: Matrix, sizes: Vector, added: Vector) -> Solver:
    """A function that divides by matrix + diag(added), which is semidefinite but for rounding.

    `sizes` is the diagonal of the matrix before anything in it cancelled.
    """
    for jitter in JITTERS:
        factor, failed = linalg.lapack.dpotrf(matrix + np.diag(added + jitter * (sizes + added)))
        if not failed:
            break
    return lambda right: linalg.lapack.dpotrs(factor, right.ravel())[0].reshape(right.shape)
