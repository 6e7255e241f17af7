"""Compiled products with a dense or sparse matrix that NumPy and SciPy do not offer."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from fast.internal import Vector, kernel_with
from fdro._core.arrays import Features, Indices, Matrix

BLOCK_ENTRIES = 2**16  # dense rows are copied in blocks of 512 kB, which stay in the cache

threaded_kernel = kernel_with(nogil=True)  # so that threads can work on blocks of rows at once


class Sums(NamedTuple):
    """Sums, and the same sums of their terms' absolute values."""

    totals: Matrix
    sizes: Matrix


def bordered_gram(X: Features, weights: Vector) -> Matrix:
    """[X 1]' diag(weights) [X 1], where 1 is a column of ones. Rows of weight 0 cost nothing."""
    width = X.shape[1] + 1
    gram = np.zeros((width, width))
    if sparse.issparse(X):
        _add_each_pair_once(*_unsigned_parts(X), weights, gram)
        return np.asarray(gram + (gram - np.diag(gram.diagonal())).T)
    height = max(512, BLOCK_ENTRIES // width)
    buffer = np.empty((min(height, weights.size), width))
    for sign, rows in ((1, np.flatnonzero(weights > 0)), (-1, np.flatnonzero(weights < 0))):
        for start in range(0, rows.size, height):
            block = _scaled_rows(X, rows[start : start + height], weights, buffer)
            gram += sign * (block.T @ block)  # NumPy sees the symmetry and halves the work
    return gram


def sparse_gram_product(X: Features, weights: Vector, vector: Vector) -> Vector:
    """`bordered_gram` times a vector, or X' diag(weights) X times it if it has no extra entry."""
    product = np.zeros(vector.size)
    _add_gram_product(*_unsigned_parts(X), weights, vector, vector.size > X.shape[1], product)
    return product


def squared_product(X: Features, multipliers: Matrix) -> Matrix:
    """multipliers @ X**2, without a copy of X."""
    totals = np.zeros((len(multipliers), X.shape[1]))
    if not sparse.issparse(X):
        height = max(8, BLOCK_ENTRIES // X.shape[1])
        for start in range(0, len(X), height):
            totals += multipliers[:, start : start + height] @ np.square(X[start : start + height])
        return totals
    for arrays in zip(np.ascontiguousarray(multipliers), totals, strict=True):
        _add_squared_rows(*_unsigned_parts(X), *arrays)
    return totals


def compensated_product(X: Features, multipliers: Matrix) -> Sums:
    """multipliers @ X by Kahan's summation, and |multipliers| @ |X|.

    The first is wrong by at most two ulps of the second, however many rows there are.
    """
    totals, errors, sizes = np.zeros((3, len(multipliers), X.shape[1]))
    for arrays in zip(np.ascontiguousarray(multipliers), totals, errors, sizes, strict=True):
        if sparse.issparse(X):
            _add_sparse_rows(*_unsigned_parts(X), *arrays)
        else:
            _add_dense_rows(X, *arrays)
    return Sums(totals, sizes)


def _unsigned_parts(X: Features) -> tuple[Vector, Indices, Indices]:
    """The arrays of a CSR matrix. Unsigned columns spare a kernel the test for negative indices."""
    return X.data, X.indices.view(f"u{X.indices.itemsize}"), X.indptr


@threaded_kernel
def _scaled_rows(X: Matrix, rows: Indices, weights: Vector, buffer: Matrix) -> Matrix:
    block = buffer[: rows.size]
    for place in range(rows.size):
        i = rows[place]
        root = np.sqrt(abs(weights[i]))
        for j in range(X.shape[1]):
            block[place, j] = root * X[i, j]
        block[place, -1] = root
    return block


@threaded_kernel
def _add_each_pair_once(
    data: Vector, columns: Indices, starts: Indices, weights: Vector, gram: Matrix
) -> None:
    for i in range(weights.size):
        if weights[i] == 0:
            continue
        values, places = data[starts[i] : starts[i + 1]], columns[starts[i] : starts[i + 1]]
        gram[-1, -1] += weights[i]
        for a in range(values.size):
            scaled, row = weights[i] * values[a], gram[places[a]]
            gram[-1, places[a]] += scaled
            for b in range(a + 1):
                row[places[b]] += scaled * values[b]


@kernel_with(nogil=True, fastmath={"reassoc", "contract"})
def _add_gram_product(
    data: Vector,
    columns: Indices,
    starts: Indices,
    weights: Vector,
    vector: Vector,
    bordered: bool,
    product: Vector,
) -> None:
    for i in range(weights.size):
        if weights[i] == 0:
            continue
        values, places = data[starts[i] : starts[i + 1]], columns[starts[i] : starts[i + 1]]
        score = vector[-1] if bordered else 0.0
        for a in range(values.size):
            score += values[a] * vector[places[a]]
        score *= weights[i]
        for a in range(values.size):
            product[places[a]] += score * values[a]
        if bordered:
            product[-1] += score


@threaded_kernel
def _add_squared_rows(
    data: Vector, columns: Indices, starts: Indices, multipliers: Vector, totals: Vector
) -> None:
    for i in range(multipliers.size):
        multiplier = multipliers[i]
        for entry in range(starts[i], starts[i + 1]):
            totals[columns[entry]] += multiplier * data[entry] ** 2


@kernel_with(inline="always")
def _add(term: float, j: int, totals: Vector, errors: Vector, sizes: Vector) -> None:
    corrected = term - errors[j]
    total = totals[j] + corrected
    errors[j] = (total - totals[j]) - corrected
    totals[j] = total
    sizes[j] += abs(term)


@threaded_kernel
def _add_dense_rows(
    X: Matrix, multipliers: Vector, totals: Vector, errors: Vector, sizes: Vector
) -> None:
    for i in range(X.shape[0]):
        multiplier = multipliers[i]
        for j in range(X.shape[1]):
            _add(multiplier * X[i, j], j, totals, errors, sizes)


@threaded_kernel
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
