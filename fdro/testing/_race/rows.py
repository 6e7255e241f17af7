"""Products with some rows of X. SciPy takes 100 microseconds to select even one row of a matrix."""

from typing import Any

import numpy as np

from fast.internal import Vector, kernel
from fdro._core.arrays import Indices


def scores_of(X: Any, rows: Indices, coef: Vector) -> Vector:
    """X[rows] @ coef. The rows must be in range, and coef must have an entry for each column."""
    if isinstance(X, np.ndarray):
        return np.asarray(X.take(rows, axis=0) @ coef)
    return _sparse_scores(X.indptr, X.indices, X.data, rows, coef)


def sum_of(X: Any, rows: Indices, factors: Vector) -> Vector:
    """factors @ X[rows]. The rows must be in range, and each must have a factor."""
    if isinstance(X, np.ndarray):
        return np.asarray(factors @ X.take(rows, axis=0))
    return _sparse_sum(X.indptr, X.indices, X.data, rows, factors, X.shape[1])


@kernel
def _sparse_scores(
    starts: Indices, columns: Indices, values: Vector, rows: Indices, coef: Vector
) -> Vector:
    scores = np.zeros(rows.size)
    for i in range(rows.size):
        for entry in range(starts[:-1][rows[i]], starts[1:][rows[i]]):  # a row may be negative
            scores[i] += values[entry] * coef[columns[entry]]
    return scores


@kernel
def _sparse_sum(
    starts: Indices, columns: Indices, values: Vector, rows: Indices, factors: Vector, width: int
) -> Vector:
    total = np.zeros(width)
    for i in range(rows.size):
        for entry in range(starts[:-1][rows[i]], starts[1:][rows[i]]):
            total[columns[entry]] += factors[i] * values[entry]
    return total
