"""Cheap approximations of the Hessian's inverse, for conjugate gradients."""

import numpy as np

from fast.internal import Vector
from fdro._core.arrays import Matrix
from fdro._linear.solvers.newton.hessian import Hessian, Solver, cholesky_solver

CANCELLED = 1e-12  # of a column's squares; what centring leaves below this is rounding
MINOR = 0.1  # of a class's mean curvature: rows below it, often most, add to its diagonal only


def by_class(hessian: Hessian, added: Vector) -> Solver:
    """Block Jacobi: the Hessian without the terms that join two classes."""
    design, curvatures = hessian.design, hessian.own_curvatures
    minor = curvatures * (curvatures < MINOR * curvatures.mean(axis=1, keepdims=True))
    solvers = []
    for major, diagonal in zip(curvatures - minor, design.column_squares(minor), strict=True):
        block = design.gram(major)
        solvers.append(cholesky_solver(block, block.diagonal(), added + diagonal))
    return lambda right: np.array([solve(row) for solve, row in zip(solvers, right, strict=True)])


def by_column(hessian: Hessian, added: Vector) -> Solver:
    """Jacobi's, for features that are centred if there is an intercept, and with a floor."""
    design, curvatures = hessian.design, hessian.own_curvatures
    squares = design.column_squares(curvatures)
    floors = [
        _floor(columns[: design.features], int(np.count_nonzero(rows)))
        for columns, rows in zip(squares, curvatures, strict=True)
    ]
    least = np.maximum(np.outer(floors, hessian.penalised), CANCELLED * squares)
    if not design.fit_intercept:
        inverse = 1 / (np.maximum(squares, least) + added)
        return lambda right: right * inverse
    total = squares[:, -1:] + added[-1]
    means = design.column_sums(curvatures) * hessian.penalised / total
    diagonal = np.maximum(squares - total * means**2, least) + added

    def divide(right: Matrix) -> Matrix:
        result = (right - means * right[:, -1:]) / diagonal
        result[:, -1] -= np.einsum("cj,cj->c", means, result)
        return np.asarray(result)

    return divide


def _floor(squares: Vector, rank: int) -> float:
    """The mean nonzero eigenvalue of X' diag(curvatures) X, once no column's squares exceed it.

    With more columns than curved rows, most eigenvalues of the Hessian equal the ridge, and cost
    one iteration in all. Scaling every column would spread them. So only the columns above this
    floor are scaled, down to it. It solves sum min(squares, floor) = rank floor, and is 0 if the
    columns do not outnumber the rows.
    """
    if not 0 < rank < np.count_nonzero(squares):
        return 0.0
    floor = np.inf
    while True:  # Newton's method, on a concave and piecewise linear function
        below = squares <= floor
        lower = float(squares @ below) / max(1, rank - int(np.count_nonzero(~below)))
        if not lower < floor:
            return floor
        floor = lower
