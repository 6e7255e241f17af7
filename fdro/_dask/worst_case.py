"""The risk and the worst case at a given model, whatever the solver's multipliers were.

A histogram of the losses bounds the risk from above by moving each row's share to the two ends of
its bin. Each row then takes back the weight that its share received there. Its ratio is thus a mean
of the two ends' ratios, so the weights still sum to 1 and, as f_k is convex, still lie in the set.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import dask.array as da
import numpy as np

from fast.internal import Vector
from fdro._core.arrays import Matrix
from fdro._dask.histogram import bounded_risks, worst_cases_of
from fdro._dask.survey import Surveyed
from fdro._dask.table import Reader, Table
from fdro._linear.design import Design
from fdro._linear.losses import Loss
from fdro._weights.size import Size


class ShardedWorstCase(NamedTuple):
    risk: float  # an upper bound, within the histogram's accuracy
    weights: Any  # a lazy Dask array


@dataclass(frozen=True, eq=False)
class Losses:
    """A reader whose y is the model's loss, less an `origin` that saves the digits of near ties."""

    read: Reader
    loss: type[Loss]
    fit_intercept: bool
    model: Matrix
    origin: float = 0.0

    def __call__(self, *block: Any) -> Table:
        return self.of(self.read(*block))

    def of(self, table: Table) -> Table:
        loss = self.loss(table.y)
        scores = Design(table.X, self.fit_intercept).scores(self.model)
        with np.errstate(under="ignore"):
            losses = loss.values(scores - loss.target) - self.origin
        return table._replace(X=np.empty((losses.size, 0)), y=losses)


def sharded_worst_case(
    data: Surveyed, losses: Losses, size: Size, known: Table
) -> ShardedWorstCase:
    """One pass or two. The `known` rows stand for all at first, and the counts sum to 1."""
    blocks, lengths = data.blocks, data.survey.lengths
    losses = replace(losses, origin=float(losses.of(known).y.min()))
    bounds = bounded_risks(blocks, losses, losses.of(known), partial(worst_cases_of, [size]))
    parts = blocks.map(partial(_weights_of_block, losses, bounds.ends, bounds.ratios[0]))
    arrays = [da.from_delayed(part, (n,), float) for part, n in zip(parts, lengths, strict=True)]
    return ShardedWorstCase(losses.origin + float(bounds.upper[0]), da.concatenate(arrays))


def _weights_of_block(
    losses: Losses, ends: Vector, ratios: Vector, index: int, X: Any, *others: Any
) -> Vector:
    table, weights = losses(index, X, *others), np.zeros(np.shape(X)[0])
    weights[table.places] = table.counts * np.interp(table.y, ends, ratios)
    return weights
