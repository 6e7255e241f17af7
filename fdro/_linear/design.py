"""The feature matrix with a column of ones for the intercept, which is never stored.

A model is a matrix with a row for each output: the coefficients, then the intercept if any.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from fast.internal import Vector, kernel
from fdro._linear.problem import Features, Matrix
from fdro._linear.products import Indices, unsigned_parts

BLOCK_ENTRIES = 2**16  # dense rows are copied in blocks that stay in the cache


class Design:
    def __init__(self, X: Features, fit_intercept: bool) -> None:
        self.X, self.transposed = X, X.T
        self.fit_intercept = fit_intercept
        self.rows, self.features = X.shape
        self.width = self.features + fit_intercept

    def scores(self, model: Matrix) -> Matrix:
        scores = np.ascontiguousarray((self.X @ model[:, : self.features].T).T)
        if self.fit_intercept:
            scores += model[:, -1:]
        return scores

    def pull_back(self, multipliers: Matrix) -> Matrix:
        """The transpose of `scores`."""
        return self._with_sums((self.transposed @ multipliers.T).T, multipliers)

    def pull_back_squares(self, multipliers: Matrix) -> Matrix:
        """`pull_back` with every feature squared."""
        if sparse.issparse(self.X):
            return self._with_sums((self._sparse_squares @ multipliers.T).T, multipliers)
        return self._with_sums(np.einsum("ki,ij,ij->kj", multipliers, self.X, self.X), multipliers)

    def gram(self, weights: Vector) -> Matrix:
        """X' diag(weights) X."""
        gram = np.zeros((self.features + 1, self.features + 1))
        if sparse.issparse(self.X):
            _add_sparse_gram(*unsigned_parts(self.X), weights, gram)
            gram += np.tril(gram, -1).T
        else:
            self._add_dense_gram(weights, gram)
        return gram[: self.width, : self.width]

    def _add_dense_gram(self, weights: Vector, gram: Matrix) -> None:
        height = max(512, BLOCK_ENTRIES // self.width)
        for sign in (1.0, -1.0):
            rows = np.flatnonzero(sign * weights > 0)
            for start in range(0, rows.size, height):
                block = _scaled_rows(self.X, rows[start : start + height], weights)
                gram += sign * (block.T @ block)  # NumPy sees the symmetry and halves the work

    def _with_sums(self, columns: Matrix, multipliers: Matrix) -> Matrix:
        if not self.fit_intercept:
            return columns
        return np.concatenate([columns, multipliers.sum(axis=1, keepdims=True)], axis=1)

    @cached_property
    def _sparse_squares(self) -> Features:
        return sparse.csc_array(
            (np.square(self.X.data), self.X.indices, self.X.indptr), shape=self.transposed.shape
        )


@kernel
def _scaled_rows(X: Matrix, rows: Indices, weights: Vector) -> Matrix:
    block = np.empty((rows.size, X.shape[1] + 1))
    for place in range(rows.size):
        i = rows[place]
        root = np.sqrt(abs(weights[i]))
        for j in range(X.shape[1]):
            block[place, j] = root * X[i, j]
        block[place, -1] = root
    return block


@kernel
def _add_sparse_gram(
    data: Vector, columns: Indices, starts: Indices, weights: Vector, lower: Matrix
) -> None:
    for i in range(weights.size):
        if weights[i] == 0:
            continue
        values, places = data[starts[i] : starts[i + 1]], columns[starts[i] : starts[i + 1]]
        lower[-1, -1] += weights[i]
        for a in range(values.size):
            scaled, row = weights[i] * values[a], lower[places[a]]
            lower[-1, places[a]] += scaled
            for b in range(a + 1):
                row[places[b]] += scaled * values[b]
