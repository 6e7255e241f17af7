"""The Hessian of the smoothed objective, and linear systems in it.

For one output it is X' diag(p l'' + h theta^2) X + ridge I, less a term of rank two.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

from fast.internal import Vector
from fdro._linear.design import Design
from fdro._linear.problem import Matrix
from fdro._linear.solvers.newton.smoothing import Point, Sensitivity

Solver = Callable[[Matrix], Matrix]

LARGEST_FACTORISED = 1024  # unknowns; with more, no matrix is formed
CG_TOLERANCE = 0.02
CG_ITERATIONS = 1000


class Hessian:
    """`damping` is added to the diagonal, for directions in which nothing curves."""

    def __init__(
        self, design: Design, point: Point, sensitivity: Sensitivity, damping: Vector
    ) -> None:
        self.design, self.damping = design, damping
        self.weights, self.rows = point.weights, point.rows
        self.stiffness, self.ties = sensitivity
        self.shape = point.model.shape
        self.penalised = np.arange(design.width) < design.features

    def response(self, scores: Matrix) -> tuple[Vector, Matrix]:
        """How the weights and the slopes change, to first order, with this change of scores."""
        losses = (self.rows.slopes * scores).sum(axis=0)
        slopes = self.rows.curvature * scores
        if self.rows.coupling is not None:
            slopes -= self.rows.coupling * (self.rows.coupling * scores).sum(axis=0)
        return self.stiffness * losses - (self.ties @ losses) @ self.ties, slopes

    def times(self, direction: Matrix, ridge: float) -> Matrix:
        weights, slopes = self.response(self.design.scores(direction))
        pulled = self.design.pull_back(weights * self.rows.slopes + self.weights * slopes)
        return np.asarray(pulled + self._added_diagonal(ridge) * direction)

    def solver(self, ridge: float) -> Solver:
        """A function that divides by the Hessian."""
        small = self.shape[0] * self.shape[1] <= LARGEST_FACTORISED
        return self._cholesky(ridge) if small else self._conjugate_gradients(ridge)

    def _added_diagonal(self, ridge: float) -> Vector:
        return self.damping + np.where(self.penalised, ridge, 0.0)

    def _row_weights(self, a: int, b: int) -> Vector:
        """Each row's second derivative in outputs a and b, leaving out the ties."""
        slopes, coupling = self.rows.slopes, self.rows.coupling
        curvature = self.rows.curvature[a] if a == b else 0.0
        if coupling is not None:
            curvature = curvature - coupling[a] * coupling[b]
        return np.asarray(self.weights * curvature + self.stiffness * slopes[a] * slopes[b])

    @cached_property
    def _matrix(self) -> tuple[Matrix, Vector]:
        """The Hessian of the risk, and the size of its diagonal before anything cancels."""
        outputs, width = self.shape
        blocks = np.empty((outputs, width, outputs, width))
        for a, b in combinations_with_replacement(range(outputs), 2):
            blocks[a, :, b] = blocks[b, :, a] = self.design.gram(self._row_weights(a, b))
        matrix = blocks.reshape(outputs * width, -1)
        sizes = matrix.diagonal().copy()
        for tie in self.ties:
            column = self.design.pull_back(tie * self.rows.slopes).ravel()
            matrix -= np.outer(column, column)
        return matrix, sizes

    def _cholesky(self, ridge: float) -> Solver:
        matrix, sizes = self._matrix
        added = np.tile(self._added_diagonal(ridge), self.shape[0])
        # Rounding can leave the matrix indefinite. The last jitter makes its diagonal dominant.
        for jitter in np.logspace(-15, 5, 21):
            factor, failed = linalg.lapack.dpotrf(
                matrix + np.diag(added + jitter * (sizes + added))
            )
            if not failed:
                break
        return lambda right: linalg.lapack.dpotrs(factor, right.ravel())[0].reshape(self.shape)

    def _conjugate_gradients(self, ridge: float) -> Solver:
        hessian = self._operator(lambda direction: self.times(direction, ridge))
        inverse = self._operator(self._preconditioner(ridge))

        def solve(right: Matrix) -> Matrix:
            # Every iterate is a direction of descent, so running out of them is no failure.
            found, _ = cg(
                hessian, right.ravel(), rtol=CG_TOLERANCE, maxiter=CG_ITERATIONS, M=inverse
            )
            return np.reshape(found, self.shape)

        return solve

    def _preconditioner(self, ridge: float) -> Solver:
        """Jacobi's, for features that are centred if there is an intercept."""
        row_weights = np.array([self._row_weights(a, a) for a in range(self.shape[0])])
        squares = self.design.pull_back_squares(row_weights)
        diagonal = squares + self._added_diagonal(ridge)
        if not self.design.fit_intercept:
            return lambda right: right / diagonal
        means = self.design.pull_back(row_weights) * self.penalised / diagonal[:, -1:]
        diagonal = np.maximum(diagonal - diagonal[:, -1:] * means**2, 1e-12 * diagonal)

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
