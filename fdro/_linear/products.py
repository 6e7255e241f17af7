"""Products with the feature matrix that NumPy and SciPy do not offer."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fast.internal import Vector, kernel, kernel_with
from fdro._linear.problem import Features, Matrix

Indices = NDArray[np.integer]


def unsigned_parts(X: Features) -> tuple[Vector, Indices, Indices]:
    """The arrays of a CSR matrix. Unsigned columns spare a kernel the test for negative indices."""
    return X.data, X.indices.view(f"u{X.indices.itemsize}"), X.indptr


def compensated_product(X: Features, multipliers: Matrix) -> tuple[Matrix, Matrix]:
    """multipliers @ X by Kahan's summation, and |multipliers| @ |X|.

    The first is wrong by at most two ulps of the second, however many rows there are.
    """
    totals, errors, sizes = np.zeros((3, len(multipliers), X.shape[1]))
    for arrays in zip(np.ascontiguousarray(multipliers), totals, errors, sizes, strict=True):
        if sparse.issparse(X):
            _add_sparse_rows(*unsigned_parts(X), *arrays)
        else:
            _add_dense_rows(X, *arrays)
    return totals, sizes


@kernel_with(inline="always")
def _add(term: float, j: int, totals: Vector, errors: Vector, sizes: Vector) -> None:
    corrected = term - errors[j]
    total = totals[j] + corrected
    errors[j] = (total - totals[j]) - corrected
    totals[j] = total
    sizes[j] += abs(term)


@kernel
def _add_dense_rows(
    X: Matrix, multipliers: Vector, totals: Vector, errors: Vector, sizes: Vector
) -> None:
    for i in range(X.shape[0]):
        multiplier = multipliers[i]
        for j in range(X.shape[1]):
            _add(multiplier * X[i, j], j, totals, errors, sizes)


@kernel
def _add_sparse_rows(
    data: Vector,
    columns: Indices,
    starts: Indices,
    multipliers: Vector,
    totals: Vector,
    errors: Vector,
    sizes: Vector,
) -> None:
    for i in range(multipliers.size):
        multiplier = multipliers[i]
        for entry in range(starts[i], starts[i + 1]):
            _add(multiplier * data[entry], columns[entry], totals, errors, sizes)
