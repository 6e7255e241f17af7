"""The design matrix: the features, dense or sparse, with a column of ones for the intercept.

Every use of X goes through this class. The column of ones is never stored. A model is a matrix
with a row for each output: the coefficients, then the intercept if there is one.
"""

import numpy as np
from scipy import sparse

from fast.internal import Vector
from fdro._core.arrays import Features, Matrix
from fdro._linear.products import bordered_gram, compensated_product, squared_product


class Design:
    """`rows` by `width`, where the width counts the `features` and the intercept."""

    def __init__(self, X: Features, fit_intercept: bool) -> None:
        self.X, self._transposed = X, X.T
        self.fit_intercept = fit_intercept
        self.rows, self.features = X.shape
        self.width = self.features + fit_intercept

    def join(self, coef: Matrix, intercept: Vector) -> Matrix:
        """The model with these coefficients and this intercept."""
        return np.column_stack([coef, intercept]) if self.fit_intercept else coef

    def split(self, model: Matrix) -> tuple[Matrix, Vector]:
        """The coefficients and the intercept, which is 0 if none is fitted."""
        intercept = model[:, -1] if self.fit_intercept else np.zeros(len(model))
        return model[:, : self.features], intercept

    def scores(self, model: Matrix) -> Matrix:
        """The design times the model, with shape (outputs, rows)."""
        scores = np.ascontiguousarray((self.X @ model[:, : self.features].T).T)
        if self.fit_intercept:
            scores += model[:, -1:]
        return scores

    def column_sums(self, multipliers: Matrix) -> Matrix:
        """`multipliers` times the design: the transpose of `scores`."""
        return self._with_intercept((self._transposed @ multipliers.T).T, multipliers)

    def column_squares(self, multipliers: Matrix) -> Matrix:
        """`column_sums` with every feature squared."""
        return self._with_intercept(squared_product(self.X, multipliers), multipliers)

    def compensated_sums(self, multipliers: Matrix) -> tuple[Matrix, Matrix]:
        """multipliers @ X and |multipliers| @ |X|; the first within two ulps of the second."""
        return compensated_product(self.X, multipliers)

    def gram(self, weights: Vector) -> Matrix:
        """The design's transpose, times diag(weights), times the design."""
        return bordered_gram(self.X, weights)[: self.width, : self.width]

    def pooled_gram(self, pooling: sparse.csr_array, multipliers: Matrix) -> Matrix:
        """M'M, where M has the columns pooling @ diag(m) @ design for each row m of multipliers."""
        form = sparse.csr_array if sparse.issparse(self.X) else np.asarray
        blocks = []
        for row in multipliers:
            entries = pooling.data * row[pooling.indices]
            scaled = sparse.csr_array((entries, pooling.indices, pooling.indptr), pooling.shape)
            blocks.append(scaled @ self.X)
            if self.fit_intercept:
                blocks.append(form(scaled.sum(axis=1)[:, None]))
        pooled = sparse.hstack(blocks, "csr") if sparse.issparse(self.X) else np.hstack(blocks)
        return bordered_gram(pooled, np.ones(pooling.shape[0]))[:-1, :-1]

    def largest_entry(self) -> float:
        """The greatest absolute value in X."""
        entries = self.X.data if sparse.issparse(self.X) else self.X
        return float(max(entries.max(initial=0), -entries.min(initial=0)))

    def stored_ranges(self) -> tuple[Vector, Vector]:
        """The least and greatest value of each feature; both 0 if it is not stored in full."""
        X = self.X
        if not sparse.issparse(X):
            return X.min(axis=0), X.max(axis=0)
        full = np.bincount(X.indices, minlength=self.features) == self.rows
        low, high = np.zeros((2, self.features))
        if full.any():
            columns = X.data[full[X.indices]].reshape(self.rows, -1)
            low[full], high[full] = columns.min(axis=0), columns.max(axis=0)
        return low, high

    def shifted(self, offsets: Vector) -> "Design":
        """The design of X - offsets. Only a feature that is stored in full may have an offset."""
        X = self.X
        if not offsets.any():
            return self
        if sparse.issparse(X):
            moved = sparse.csr_array((X.data - offsets[X.indices], X.indices, X.indptr), X.shape)
        else:
            moved = X - offsets
        return Design(moved, self.fit_intercept)

    def _with_intercept(self, columns: Matrix, multipliers: Matrix) -> Matrix:
        if not self.fit_intercept:
            return columns
        return np.concatenate([columns, multipliers.sum(axis=1, keepdims=True)], axis=1)
