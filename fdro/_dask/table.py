"""Rows in one process's memory: a block that has been checked, or rows chosen from many blocks."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from fast.internal import Vector, finite_vector
from fdro._core.arrays import Features

ROWS_PER_BLOCK = 2**40  # a row's id is its block's index times this, plus its place in the block


class Table(NamedTuple):
    X: Features
    y: NDArray[Any]
    counts: Vector
    ids: NDArray[np.int64]

    def take(self, rows: Any) -> "Table":
        """These rows, with their features dense and in C order."""
        X = self.X[rows]
        X = X.toarray() if sparse.issparse(X) else np.ascontiguousarray(X)
        return Table(X, self.y[rows], self.counts[rows], self.ids[rows])

    @classmethod
    def join(cls, tables: Sequence["Table"]) -> "Table":
        """The rows of dense tables, each row once."""
        filled = [table for table in tables if table.ids.size] or tables[:1]
        joined = cls._make(np.concatenate(column) for column in zip(*filled, strict=True))
        return joined.take(np.unique(joined.ids, return_index=True)[1])


class Ranked(NamedTuple):
    """The rows with the highest scores, in the order of their ids, and those scores."""

    table: Table
    scores: Vector

    @classmethod
    def top(cls, table: Table, scores: Vector, count: int, above: float = -math.inf) -> "Ranked":
        """At most `count` rows, of those whose score is above the given one."""
        rows = np.flatnonzero(scores > above)
        rows = np.sort(rows[largest(scores[rows], count)])
        return cls(table.take(rows), scores[rows])

    @classmethod
    def merge(cls, parts: Sequence["Ranked"], count: int) -> "Ranked":
        """The parts must come in the order of their rows."""
        scores = np.concatenate([part.scores for part in parts])
        chosen = np.zeros(scores.size, dtype=bool)
        chosen[largest(scores, count)] = True
        # Each part is cut down before the join, which would otherwise copy all their rows.
        masks = np.split(chosen, np.cumsum([part.scores.size for part in parts[:-1]], dtype=int))
        tables = [part.table.take(mask) for part, mask in zip(parts, masks, strict=True)]
        return cls(Table.join(tables), scores[chosen])


def largest(values: Vector, count: int) -> NDArray[np.intp]:
    """The places of the `count` largest values, or of all if there are fewer."""
    if values.size <= count:
        return np.arange(values.size)
    return np.argpartition(values, -count)[-count:]


def read_rows(index: int, X: Any, y: Any, sample_weight: Any, *, labels: bool) -> Table:
    """A block of a fit. y holds class labels or, without `labels`, numbers."""
    with _in_block(index):
        X = _features(X)
        y = np.asanyarray(y)
        y = y[:, 0] if y.shape[1:] == (1,) else y
        _check_length("y", y, X.shape[0])
        if not labels:
            y = _numbers("y", y)
        elif (missing := pd.isna(y) | np.ma.getmaskarray(y)).any():
            raise ValueError(
                f"y must not have missing labels, but y[{missing.argmax()}] is missing"
            )
        return _table(index, X, np.asarray(y), sample_weight)


def read_values(index: int, values: Any, sample_weight: Any, *, name: str) -> Table:
    """A block of plain numbers, as the y of a table without features."""
    with _in_block(index):
        values = _numbers(name, values)
        return _table(index, np.empty((values.size, 0)), values, sample_weight)


def read_features(index: int, X: Any) -> Features:
    with _in_block(index):
        return _features(X)


@contextmanager
def _in_block(index: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"in block {index} of the Dask input: {error}") from None


def _table(index: int, X: Features, y: NDArray[Any], sample_weight: Any) -> Table:
    if sample_weight is None or np.isscalar(sample_weight):
        sample_weight = np.full(y.size, 1.0 if sample_weight is None else sample_weight)
    counts = _numbers("sample_weight", sample_weight)
    _check_length("sample_weight", counts, y.size)
    if counts.min(initial=0) < 0:
        raise ValueError(f"sample_weight must not be negative, but holds {counts.min()}")
    table = Table(X, y, counts, index * ROWS_PER_BLOCK + np.arange(y.size))
    present = np.flatnonzero(counts)
    return table if present.size == y.size else Table._make(column[present] for column in table)


def _features(block: Any) -> Features:
    if np.ma.is_masked(block):
        raise ValueError("X has masked entries: fill them in, or leave out their rows")
    X = check_array(
        block, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False, ensure_min_samples=0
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


def _numbers(name: str, values: Any) -> Vector:
    return finite_vector(name, values) if np.size(values) else np.empty(0)


def _check_length(name: str, column: NDArray[Any], rows: int) -> None:
    if column.shape != (rows,):
        raise ValueError(
            f"{name} must have one entry for each of the block's {rows} rows, not shape "
            f"{column.shape}. If its blocks are cut elsewhere, give arrays of known lengths, as "
            "from to_dask_array(lengths=True)"
        )
