"""The first pass checks every block, counts the rows and draws a subsample.

Each later pass must find the same rows, or nothing that is said of them would hold.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import dask
import numpy as np
import pandas as pd
from scipy import sparse

from fast.internal import Vector
from fdro._dask.blocks import PERSIST, Blocks
from fdro._dask.table import ROWS_PER_BLOCK, Ranked, Reader, Table
from fdro._linear.design import Design
from fdro._weights.size import Size

SUBSAMPLE = 20_000  # rows. A model fitted to them is within a few Newton steps of the optimum.


class Resolved(NamedTuple):
    size: Size  # with any rho as a radius, which means the same for a subsample or a histogram
    rho: float | None  # for all the rows; None if the set is not a ball


class Survey(NamedTuple):
    """What the driver knows about all the rows. A row whose count is 0 is absent."""

    lengths: list[int]  # of the blocks, with the absent rows
    checksums: list[int]  # of the blocks
    rows: int
    total: float  # of the counts: the paper's n
    nbytes: int  # of the features, as float64
    drawn: Ranked  # by a uniform draw for each row, and without the features
    extremes: Table  # a row with the least y, one with the greatest, and one between if any
    low: Vector  # the range of each feature, as `Design.stored_ranges` gives it
    high: Vector
    largest_entry: float

    @property
    def subsample(self) -> Table:
        return self.drawn.table

    @property
    def complete(self) -> bool:
        """Whether the subsample holds every row."""
        return self.rows == self.subsample.y.size

    def resolved(self, size: Size) -> Resolved:
        if size.share is not None or size.temperature is not None:
            return Resolved(size, None)
        rho = size.ball_rho(self.rows, self.total)
        radius = rho / self.total if size.radius is None else float(size.radius)
        return Resolved(Size(radius=radius, k=size.k), rho)


class Surveyed(NamedTuple):
    """Blocks after their first pass, and a reader that refuses any that has changed since."""

    blocks: Blocks
    read: Reader
    survey: Survey

    def subsample_with_features(self) -> Table:
        """One pass. Drawing the features at first would have taken a subsample of every block.

        The extremes are added, so that a rare class is among the rows.
        """
        ids = np.union1d(self.survey.subsample.ids, self.survey.extremes.ids)
        return Table.stack(dask.compute(*self.blocks.map(partial(_rows_with, ids, self.read))))


def surveyed(blocks: Blocks, read: Reader) -> Surveyed:
    found = blocks.reduce(partial(_survey_block, read), _merge)
    if not math.isfinite(found.total):
        raise ValueError("the sum of sample_weight must be finite")
    return Surveyed(blocks, partial(read_again, read, found.checksums), found)


def _survey_block(read: Reader, index: int, *parts: Any) -> Survey:
    table = read(index, *parts)
    design, X = Design(table.X, fit_intercept=False), table.X
    priorities = np.random.default_rng(index).random((1, design.rows))  # the same on any worker
    infinite = np.full(design.features, math.inf)
    low, high = design.stored_ranges() if design.rows else (infinite, -infinite)
    return Survey(
        [np.shape(parts[0])[0]],
        [checksum(table)],
        design.rows,
        float(table.counts.sum()),
        X.data.nbytes + X.indices.nbytes if sparse.issparse(X) else X.nbytes,
        Ranked.top(table._replace(X=np.empty((design.rows, 0))), priorities, SUBSAMPLE),
        _extremes(table),
        low,
        high,
        design.largest_entry(),
    )


def _merge(parts: Sequence[Survey]) -> Survey:
    return Survey(
        [length for part in parts for length in part.lengths],
        [each for part in parts for each in part.checksums],
        sum(part.rows for part in parts),
        sum(part.total for part in parts),
        sum(part.nbytes for part in parts),
        Ranked.merge([part.drawn for part in parts], SUBSAMPLE),
        _extremes(Table.stack([part.extremes for part in parts])),
        np.min([part.low for part in parts], axis=0),
        np.max([part.high for part in parts], axis=0),
        max(part.largest_entry for part in parts),
    )


def _extremes(table: Table) -> Table:
    """Enough rows to tell the range of a target, or two classes from one and from more."""
    y = table.y
    if not y.size:
        return table.take(slice(0))
    least, greatest = y.argmin(), y.argmax()
    between = np.argmax((y != y[least]) & (y != y[greatest]))
    return table.take(np.unique([least, between, greatest]))


def _rows_with(ids: Any, read: Reader, index: int, *parts: Any) -> Table:
    table = read(index, *parts)
    return table.take(np.searchsorted(table.ids, ids[ids // ROWS_PER_BLOCK == index]))


def read_again(read: Reader, checksums: list[int], index: int, *parts: Any) -> Table:
    table = read(index, *parts)
    if checksum(table) != checksums[index]:
        raise ValueError(
            f"block {index} of the Dask input has other rows than when it was first read, as "
            f"happens if its files change or its graph draws random numbers: {PERSIST}"
        )
    return table


def checksum(table: Table) -> int:
    """The sum of a hash of each row, modulo 2^64. A row's place counts only if it has features."""
    X, hashed = table.X, pd.util.hash_array
    rows = hashed(table.y) + table.counts.view(np.uint64)
    if X.shape[1]:
        factors = hashed(np.arange(X.shape[1])) | np.uint64(1)  # odd, so that no bit is lost
        # The bytes are reversed, or two changes of sign in a row would cancel in the top bit.
        if sparse.issparse(X):
            bits = sparse.csr_array(
                (X.data.view(np.uint64).byteswap(), X.indices, X.indptr), X.shape
            )
            rows += bits @ factors
        else:
            rows += np.einsum("ij,j->i", X.view(">u8"), factors)
        rows += table.ids.view(np.uint64)
    return int(hashed(rows).sum())
