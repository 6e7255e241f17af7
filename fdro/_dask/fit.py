"""The fit of a linear model to rows that stay on the workers."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from numpy.typing import NDArray

from fast.internal import Vector
from fdro._dask.blocks import Blocks
from fdro._dask.solve import ShardedNewton, Visit
from fdro._dask.survey import Reader, Survey
from fdro._dask.table import Table
from fdro._dask.terms import ETA
from fdro._linear.conditioning import exact_offsets, refuse_extreme, shifted_intercept
from fdro._linear.design import Design
from fdro._linear.losses import Loss
from fdro._linear.problem import LinearProblem, Progress, Solution
from fdro._weights import DivergenceBall
from fdro._weights.size import Size


class Request(NamedTuple):
    """What is to be fitted, and how accurately."""

    loss: type[Loss]
    classes: NDArray[Any] | None  # the two labels, or None for a regression
    size: Size
    alpha: float
    max_norm: float | None
    fit_intercept: bool
    tol: float
    max_passes: int


class ShardedFit(NamedTuple):
    """`solution` is the answer for all the rows, but `problem` holds only a subsample of them."""

    problem: LinearProblem
    solution: Solution
    intercept: Vector  # for the data as they were given
    weights: Any  # a lazy Dask array
    rho: float
    separated: bool  # whether a classifier gets every row strictly right


@dataclass(frozen=True, eq=False)
class Encoding:
    """The data as the solver sees them: labels +-1, counts that sum to 1, and no large offsets."""

    positive: NDArray[Any] | None  # the label that becomes +1
    total: float
    offsets: Vector
    level: float  # the offset of a regression's target
    fit_intercept: bool

    @classmethod
    def of(cls, found: Survey, classes: Any, fit_intercept: bool) -> "Encoding":
        y, level = found.extremes.y, 0.0
        refuse_extreme("X", found.largest_entry)
        if classes is None:
            refuse_extreme("y", float(np.abs(y).max()))
            level = float(exact_offsets(y.min(), y.max())) * fit_intercept
        offsets = exact_offsets(found.low, found.high) * fit_intercept
        positive = None if classes is None else classes[1:]
        return cls(positive, found.total, offsets, level, fit_intercept)

    def encode(self, table: Table) -> Table:
        X = Design(table.X, self.fit_intercept).shifted(self.offsets).X
        y = table.y - self.level if self.positive is None else 2.0 * (table.y == self.positive) - 1
        return Table(X, y, table.counts / self.total, table.ids)

    def read(self, read: Reader, *block: Any) -> Table:
        return self.encode(read(*block))

    def intercept(self, point: Vector) -> Vector:
        """The intercept for the data as they were given."""
        if not self.fit_intercept:
            return np.zeros(1)
        coef, intercept = point[None, : self.offsets.size], point[self.offsets.size : ETA]
        return np.array(shifted_intercept(coef, intercept, -self.offsets, -self.level))

    def storable(self, point: Vector) -> Vector:
        """The point after that intercept is rounded, so that a pass scores the model as stored."""
        coef, point = point[None, : self.offsets.size], point.copy()
        intercept = shifted_intercept(coef, self.intercept(point), self.offsets, self.level)
        point[self.offsets.size : ETA] = intercept  # an empty slice if there is no intercept
        return point


def fit_blocks(
    blocks: Blocks, read: Reader, found: Survey, request: Request, progress: Progress | None
) -> ShardedFit:
    k = float(request.size.k)
    rho, radius = found.rho_and_radius(request.size)
    encoding = Encoding.of(found, request.classes, request.fit_intercept)
    rows = Table.join([found.subsample, found.extremes])  # so that a rare class is among them
    subsample = encoding.encode(rows)._replace(counts=rows.counts / rows.counts.sum())
    problem = LinearProblem(
        Design(subsample.X, request.fit_intercept),
        request.loss(subsample.y),
        DivergenceBall(rows.y.size, subsample.counts, rho=radius, k=k),
        alpha=request.alpha,
        max_norm=request.max_norm,
    )
    # Trial points may overflow. They are then rejected, and prove nothing.
    with np.errstate(all="ignore"):
        data = blocks, partial(encoding.read, read), problem, subsample, encoding.storable
        newton = ShardedNewton(*data, k=k, radius=radius, tol=request.tol)
        status = newton.run(request.max_passes, progress)
    sweep, sums, objective = _zero_model_if_better(problem, newton.best)
    coef, intercept = problem.design.split(sweep.point[None, :ETA])
    gap = max(0.0, objective - newton.bound) if problem.certifiable else math.inf
    solution = Solution(coef, intercept, np.empty(0), objective, gap, newton.passes, status)

    mean_ratio = sums.mean_ratio if sweep.settings.radius else 1.0
    parts = zip(blocks.map(partial(sweep.weights, mean_ratio)), found.lengths, strict=True)
    weights = da.concatenate([da.from_delayed(part, (size,), float) for part, size in parts])
    intercept = encoding.intercept(sweep.point)
    return ShardedFit(problem, solution, intercept, weights, rho, sums.separated)


def _zero_model_if_better(problem: LinearProblem, best: Visit) -> Visit:
    """The zero classifier has one loss on every row, so it can be scored without a pass."""
    losses = problem.loss.values(np.zeros((1, problem.design.rows)) - problem.loss.target)
    if problem.loss.regression or losses.max() > best.objective:
        return best
    point = np.append(np.zeros(problem.design.width), best.sweep.point[ETA:])
    uniform = best.sweep.settings._replace(radius=0.0)
    return Visit(replace(best.sweep, point=point, settings=uniform), best.sums, float(losses.max()))
