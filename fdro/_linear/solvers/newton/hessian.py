"""The Hessian of the smoothed objective: its products, and the matrix or parts of it.

For one output it is X' (diag(p l'') + diag(theta) J diag(theta)) X + ridge I, where J is the
Jacobian of the weights p in the losses, and theta and l'' are the losses' slopes and curvatures.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy import linalg

from fast.internal import Vector
from fdro._core.arrays import Indices, Matrix
from fdro._linear.design import Design
from fdro._linear.solvers.newton.smoothing import Iterate
from fdro._weights.base import Jacobian

Solver = Callable[[Matrix], Matrix]

# Shares of the diagonal to add if rounding has left the matrix indefinite: from a few ulps up to
# enough to make the diagonal dominant.
JITTERS = np.logspace(-15, 5, 21)


class Duals(NamedTuple):
    """The rows' weights and slopes, or a change of them."""

    weights: Vector
    slopes: Matrix


class Formed(NamedTuple):
    """The Hessian of the risk as a matrix, and the size of its diagonal before anything cancels."""

    matrix: Matrix
    sizes: Vector


class Hessian:
    """`damping` is added to the diagonal, for directions in which nothing curves."""

    def __init__(
        self, design: Design, iterate: Iterate, jacobian: Jacobian, damping: Vector
    ) -> None:
        self.design, self.jacobian, self.damping = design, jacobian, damping
        self.weights, self.rows = iterate.weights, iterate.rows
        self.shape = iterate.model.shape
        self.penalised = np.arange(design.width) < design.features

    def response(self, scores: Matrix) -> Duals:
        """How the weights and the slopes change, to first order, with this change of scores."""
        losses = np.einsum("ci,ci->i", self.rows.slopes, scores)
        if self.rows.coupled:
            # Less their mean under the chances, in a form that is exact when one chance is near 1.
            scores = scores - np.take_along_axis(scores, self._true_classes, axis=0)
            scores -= losses
        return Duals(self.jacobian.times(losses), self.rows.curvature * scores)

    def times(self, direction: Matrix, added: Vector) -> Matrix:
        """The product with a direction, when this is added to the diagonal."""
        if self.shape[0] == 1 and self.jacobian.pooling is None:  # then one pass over X serves
            product = self.design.gram_times(self.own_curvatures[0], direction[0])[None]
            product -= (self._normal_columns @ direction[0]) @ self._normal_columns
        else:
            weights, multipliers = self.response(self.design.scores(direction))
            multipliers *= self.weights
            multipliers += weights * self.rows.slopes
            product = self.design.column_sums(multipliers)
        product += added * direction
        return product

    def added_diagonal(self, ridge: float) -> Vector:
        return np.asarray(self.damping + ridge * self.penalised)

    @cached_property
    def own_curvatures(self) -> Matrix:
        """Each row's second derivative in each output, but for the Jacobian's normals."""
        from_weights = self.jacobian.own_terms() * self.rows.slopes**2
        return np.asarray(self.weights * self._loss_curvatures + from_weights)

    @cached_property
    def formed(self) -> Formed:
        outputs, width = self.shape
        blocks = np.empty((outputs, width, outputs, width))
        for a, b in combinations_with_replacement(range(outputs), 2):
            blocks[a, :, b] = blocks[b, :, a] = self.design.gram(self._row_weights(a, b))
        matrix = blocks.reshape(outputs * width, -1)
        if self.jacobian.pooling is not None:
            matrix += self.design.pooled_gram(self.jacobian.pooling, self.rows.slopes)
        sizes = matrix.diagonal().copy()
        matrix -= self._normal_columns.T @ self._normal_columns
        return Formed(matrix, sizes)

    def _row_weights(self, a: int, b: int) -> Vector:
        """Each row's second derivative in outputs a and b, if the Jacobian were its diagonal."""
        slopes, curvature = self.rows.slopes, self.rows.curvature
        second = self._loss_curvatures[a] if a == b else -curvature[a] * curvature[b]
        return np.asarray(self.weights * second + self.jacobian.diagonal * slopes[a] * slopes[b])

    @cached_property
    def _loss_curvatures(self) -> Matrix:
        """Each loss's second derivative in each output."""
        slopes, curvature = self.rows.slopes, self.rows.curvature
        if not self.rows.coupled:
            return curvature
        # The true class's slope has the digits of 1 - chance that the subtraction would lose.
        return np.asarray(curvature * np.where(slopes < 0, -slopes, 1 - curvature))

    @cached_property
    def _true_classes(self) -> Indices:
        return np.asarray(np.argmax(self.rows.curvature - self.rows.slopes, axis=0, keepdims=True))

    @cached_property
    def _normal_columns(self) -> Matrix:
        """N, such that the Jacobian's normals take N'N from the Hessian."""
        normals, (outputs, width) = self.jacobian.normals, self.shape
        columns = [self.design.column_sums(normal * self.rows.slopes) for normal in normals]
        return np.reshape(columns, (len(normals), outputs * width))


def cholesky_solver(matrix: Matrix, sizes: Vector, added: Vector) -> Solver:
    """A function that divides by matrix + diag(added), which is semidefinite but for rounding.

    `sizes` is the diagonal of the matrix before anything in it cancelled.
    """
    for jitter in JITTERS:
        factor = matrix.copy().T  # the same matrix, in the order that LAPACK overwrites
        np.fill_diagonal(factor, matrix.diagonal() + (added + jitter * (sizes + added)))
        factor, failed = linalg.lapack.dpotrf(factor, lower=True, clean=False, overwrite_a=True)
        if not failed:
            break

    def solve(right: Matrix) -> Matrix:
        solution: Vector = linalg.lapack.dpotrs(factor, right.ravel(), lower=True)[0]
        return solution.reshape(right.shape)

    return solve
