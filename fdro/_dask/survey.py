"""The first pass: it checks every block, counts the rows and draws a subsample."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fast.internal import Vector
from fdro._dask.blocks import Blocks
from fdro._dask.table import Ranked, Table
from fdro._linear.design import Design
from fdro._weights.size import Size

SUBSAMPLE = 20_000  # rows. A model fitted to them is within a few Newton steps of the optimum.

Reader = Callable[..., Table]


class Survey(NamedTuple):
    """What the driver knows about all the rows. A row whose count is 0 is absent."""

    lengths: list[int]  # of the blocks, with the absent rows
    rows: int
    total: float  # of the counts: the paper's n
    drawn: Ranked  # by a uniform draw for each row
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
        return self.rows <= SUBSAMPLE

    def rho_and_radius(self, size: Size) -> tuple[float, float]:
        """Both, for a size that describes a ball."""
        rho = size.ball_rho(self.rows, self.total)
        return rho, rho / self.total if size.radius is None else float(size.radius)


def survey(blocks: Blocks, read: Reader) -> Survey:
    found = blocks.reduce(partial(_survey_block, read), _merge)
    if not math.isfinite(found.total):
        raise ValueError("the sum of sample_weight must be finite")
    return found


def _survey_block(read: Reader, index: int, *parts: Any) -> Survey:
    table = read(index, *parts)
    design = Design(table.X, fit_intercept=False)
    priorities = np.random.default_rng(index).random(design.rows)  # the same on any worker
    infinite = np.full(design.features, math.inf)
    low, high = design.stored_ranges() if design.rows else (infinite, -infinite)
    return Survey(
        [np.shape(parts[0])[0]],
        design.rows,
        float(table.counts.sum()),
        Ranked.top(table, priorities, SUBSAMPLE),
        _extremes(table),
        low,
        high,
        design.largest_entry(),
    )


def _merge(parts: Sequence[Survey]) -> Survey:
    return Survey(
        [length for part in parts for length in part.lengths],
        sum(part.rows for part in parts),
        sum(part.total for part in parts),
        Ranked.merge([part.drawn for part in parts], SUBSAMPLE),
        _extremes(Table.join([part.extremes for part in parts])),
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
