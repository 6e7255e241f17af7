"""The design matrix: the features, dense or sparse, with a column of ones for the intercept.

The solver "auto" and the certificate use X only through this class. The solver "bandit" makes its
own scaled copy of the rows, and "reference" hands X to CVXPY. The column of ones is never stored.
A model is a matrix with a row for each output: the coefficients, then the intercept if any.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from fast.internal import Vector
from fdro._core.arrays import Features, Matrix
from fdro._linear.products import (
    Sums,
    bordered_gram,
    compensated_product,
    sparse_gram_product,
    squared_product,
)


class Parameters(NamedTuple):
    coef: Matrix
    intercept: Vector


class Ranges(NamedTuple):
    low: Vector
    high: Vector


class Design:
    """`rows` by `width`, where the width counts the `features` and the intercept."""

    def __init__(self, X: Features, fit_intercept: bool) -> None:
        self.X, self._transposed = X, X.T
        self.fit_intercept = fit_intercept
        self.rows, self.features = X.shape
        self.width = self.features + fit_intercept
        self.is_sparse = sparse.issparse(X)

    @property
    def entries(self) -> int:
        """The number of values that X stores."""
        return int(self.X.nnz if self.is_sparse else self.X.size)

    @property
    def pairs(self) -> float:
        """The number of products of two entries of a row, which is the work of a `gram`."""
        lengths = np.diff(self.X.indptr) if self.is_sparse else np.full(self.rows, self.features)
        return float(lengths @ (lengths + 1.0)) / 2

    def join(self, coef: Matrix, intercept: Vector) -> Matrix:
        """The model with these coefficients and this intercept."""
        return np.column_stack([coef, intercept]) if self.fit_intercept else coef

    def split(self, model: Matrix) -> Parameters:
        """The coefficients and the intercept, which is 0 if none is fitted."""
        intercept = model[:, -1] if self.fit_intercept else np.zeros(len(model))
        return Parameters(model[:, : self.features], intercept)

    def scores(self, model: Matrix) -> Matrix:
        """The design times the model, with shape (outputs, rows)."""
        coef = model[:, : self.features]
        scores: Matrix = (
            np.ascontiguousarray((self.X @ coef.T).T) if self.is_sparse else coef @ self.X.T
        )
        if self.fit_intercept:
            scores += model[:, -1:]
        return scores

    def column_sums(self, multipliers: Matrix) -> Matrix:
        """`multipliers` times the design: the transpose of `scores`."""
        sums = (self._transposed @ multipliers.T).T if self.is_sparse else multipliers @ self.X
        return self._with_intercept(sums, multipliers)

    def column_squares(self, multipliers: Matrix) -> Matrix:
        """`column_sums` with every feature squared."""
        return self._with_intercept(squared_product(self.X, multipliers), multipliers)

    def compensated_sums(self, multipliers: Matrix) -> Sums:
        """multipliers @ X and |multipliers| @ |X|; the first within two ulps of the second."""
        return compensated_product(self.X, multipliers)

    def gram(self, weights: Vector) -> Matrix:
        """The design's transpose, times diag(weights), times the design."""
        return bordered_gram(self.X, weights)[: self.width, : self.width]

    def gram_times(self, weights: Vector, vector: Vector) -> Vector:
        """gram(weights) @ vector, without the matrix."""
        if not self.is_sparse:
            return np.asarray(self.column_sums(weights * self.scores(vector[None]))[0])
        return sparse_gram_product(self.X, weights, vector)

    def pooled_gram(self, pooling: sparse.csr_array, multipliers: Matrix) -> Matrix:
        """M'M, where M has the columns pooling @ diag(m) @ design for each row m of multipliers."""
        form = sparse.csr_array if self.is_sparse else np.asarray
        blocks = []
        for row in multipliers:
            entries = pooling.data * row[pooling.indices]
            scaled = sparse.csr_array((entries, pooling.indices, pooling.indptr), pooling.shape)
            blocks.append(scaled @ self.X)
            if self.fit_intercept:
                blocks.append(form(scaled.sum(axis=1)[:, None]))
        pooled = sparse.hstack(blocks, "csr") if self.is_sparse else np.hstack(blocks)
        return bordered_gram(pooled, np.ones(pooling.shape[0]))[:-1, :-1]

    def largest_entry(self) -> float:
        """The greatest absolute value in X."""
        entries = self.X.data if self.is_sparse else self.X
        return float(max(entries.max(initial=0), -entries.min(initial=0)))

    def stored_ranges(self) -> Ranges:
        """The least and greatest value of each feature; both 0 if it is not stored in full."""
        X = self.X
        if not self.is_sparse:
            return Ranges(X.min(axis=0), X.max(axis=0))
        full = np.bincount(X.indices, minlength=self.features) == self.rows
        low, high = np.zeros((2, self.features))
        if full.any():
            columns = X.data[full[X.indices]].reshape(self.rows, -1)
            low[full], high[full] = columns.min(axis=0), columns.max(axis=0)
        return Ranges(low, high)

    def shifted(self, offsets: Vector) -> "Design":
        """The design of X - offsets. Only a feature that is stored in full may have an offset."""
        X = self.X
        if not offsets.any():
            return self
        if self.is_sparse:
            moved = sparse.csr_array((X.data - offsets[X.indices], X.indices, X.indptr), X.shape)
        else:
            moved = X - offsets
        return Design(moved, self.fit_intercept)

    def stored_columns(self) -> NDArray[np.bool_]:
        """Whether each feature has any stored entry."""
        if not self.is_sparse:
            return np.ones(self.features, dtype=bool)
        stored = np.zeros(self.features, dtype=bool)
        stored[self.X.indices] = True
        return stored

    def only(self, stored: NDArray[np.bool_]) -> "Design":
        """The design of the `stored_columns` of a sparse X. It shares their values."""
        X = self.X
        places = (np.cumsum(stored, dtype=X.indices.dtype) - 1)[X.indices]
        kept = sparse.csr_array((X.data, places, X.indptr), (self.rows, np.count_nonzero(stored)))
        return Design(kept, self.fit_intercept)

    def _with_intercept(self, columns: Matrix, multipliers: Matrix) -> Matrix:
        if not self.fit_intercept:
            return columns
        return np.concatenate([columns, multipliers.sum(axis=1, keepdims=True)], axis=1)
