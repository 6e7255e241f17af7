"""Rows in one process's memory: a block that has been checked, or rows chosen from many blocks."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from fast.internal import Vector, finite_vector
from fdro._core.arrays import Features, Matrix

ROWS_PER_BLOCK = 2**40  # a row's id is its block's index times this, plus its place in the block


class Table(NamedTuple):
    X: Features
    y: NDArray[Any]
    counts: Vector
    ids: NDArray[np.int64]

    @property
    def places(self) -> NDArray[np.int64]:
        """Where each row stands in its block."""
        return self.ids % ROWS_PER_BLOCK

    def take(self, rows: Any) -> "Table":
        """These rows, with their features dense and in C order."""
        X = self.X[rows]
        X = X.toarray() if sparse.issparse(X) else np.ascontiguousarray(X)
        return Table(X, self.y[rows], self.counts[rows], self.ids[rows])

    def without(self, ids: NDArray[np.int64]) -> "Table":
        """The other rows of a dense table."""
        left_out = np.isin(self.ids, ids)
        return self.take(~left_out) if left_out.any() else self

    @classmethod
    def stack(cls, tables: Sequence["Table"]) -> "Table":
        """The rows of dense tables, one table after the other."""
        filled = [table for table in tables if table.ids.size] or tables[:1]
        return cls._make(np.concatenate(column) for column in zip(*filled, strict=True))

    @classmethod
    def union(cls, tables: Sequence["Table"]) -> "Table":
        """The rows of dense tables, each row once."""
        stacked = cls.stack(tables)
        return stacked.take(np.unique(stacked.ids, return_index=True)[1])


# (a block's index, its part of each collection) -> its rows of positive sample weight
Reader = Callable[..., Table]


class Ranked(NamedTuple):
    """The rows that are among the highest by any of several scores, and those scores."""

    table: Table
    scores: Matrix  # a row for each ranking; -inf keeps a row of the table out of that ranking

    @classmethod
    def top(cls, table: Table, scores: Matrix, count: int) -> "Ranked":
        chosen = _among_the_highest(scores, count)
        return cls(table.take(np.flatnonzero(chosen)), scores[:, chosen])

    @classmethod
    def merge(cls, parts: Sequence["Ranked"], count: int) -> "Ranked":
        """`top` of the rows of all the parts, which must have no row in common."""
        scores = np.hstack([part.scores for part in parts])
        chosen = _among_the_highest(scores, count)
        # Each part is cut down first, as stacking would copy all their rows.
        masks = np.split(chosen, np.cumsum([part.table.y.size for part in parts[:-1]], dtype=int))
        tables = [part.table.take(mask) for part, mask in zip(parts, masks, strict=True)]
        return cls(Table.stack(tables), scores[:, chosen])


def _among_the_highest(scores: Matrix, count: int) -> NDArray[np.bool_]:
    chosen = np.zeros(scores.shape[1], dtype=bool)
    for ranking in scores:
        rows = np.flatnonzero(ranking > -math.inf)
        if rows.size > count:
            rows = rows[np.argpartition(ranking[rows], -count)[-count:]]
        chosen[rows] = True
    return chosen


def read_rows(index: int, X: Any, y: Any, sample_weight: Any, *_: Any, labels: bool) -> Table:
    """A block of a fit. y holds class labels or, without `labels`, numbers."""
    with in_block(index):
        X = read_features(X)
        y = np.asanyarray(y)
        y = y[:, 0] if y.shape[1:] == (1,) else y
        check_length("y", y, X.shape[0])
        if not labels:
            y = _numbers("y", y)
        elif (missing := pd.isna(y) | np.ma.getmaskarray(y)).any():
            raise ValueError(
                f"y must not have missing labels, but y[{missing.argmax()}] is missing"
            )
        return _table(index, X, np.asarray(y), sample_weight)


def read_values(index: int, values: Any, sample_weight: Any, *, name: str) -> Table:
    """A block of plain numbers, as the y of a table without features."""
    with in_block(index):
        values = _numbers(name, values)
        return _table(index, np.empty((values.size, 0)), values, sample_weight)


def read_features(block: Any) -> Features:
    if np.ma.is_masked(block):
        raise ValueError("X has masked entries: fill them in, or leave out their rows")
    X = check_array(
        as_scipy(block),
        accept_sparse="csr",
        dtype=np.float64,
        ensure_all_finite=False,
        ensure_min_samples=0,
    )
    if sparse.issparse(X) and not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    if not np.isfinite(X.data if sparse.issparse(X) else X).all():
        entries = sparse.coo_array(X)
        first = np.isfinite(entries.data).argmin()
        row, column = int(entries.row[first]), int(entries.col[first])
        name = block.columns.tolist()[column] if isinstance(block, pd.DataFrame) else column
        raise ValueError(f"X must be finite, but X[{row}, {name!r}] is {entries.data[first]}")
    return X


@contextmanager
def in_block(index: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in block {index} of the Dask input: {error}") from None


def check_length(name: str, column: Any, rows: int) -> None:
    if np.shape(column) != (rows,):
        raise ValueError(
            f"{name} must have one entry for each of the block's {rows} rows, not shape "
            f"{np.shape(column)}. So that all are cut into the same blocks, take the features, "
            "the target and the weights from one DataFrame, after any filter, and pass them as "
            "columns, not as arrays"
        )


def as_scipy(block: Any) -> Any:
    """A block of the package `sparse` as one of SciPy's, and any other as it is."""
    return block.tocsr() if hasattr(type(block), "tocsr") else block


def _table(index: int, X: Features, y: NDArray[Any], sample_weight: Any) -> Table:
    if not np.ndim(sample_weight):
        sample_weight = np.full(y.size, 1.0 if sample_weight is None else sample_weight)
    counts = _numbers("sample_weight", sample_weight)
    check_length("sample_weight", counts, y.size)
    if counts.min(initial=0) < 0:
        raise ValueError(f"sample_weight must not be negative, but holds {counts.min()}")
    table = Table(X, y, counts, index * ROWS_PER_BLOCK + np.arange(y.size))
    present = np.flatnonzero(counts)
    return table if present.size == y.size else Table._make(column[present] for column in table)


def _numbers(name: str, values: Any) -> Vector:
    return finite_vector(name, values) if np.size(values) else np.empty(0)
