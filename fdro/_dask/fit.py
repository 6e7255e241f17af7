"""The fit of a linear model to rows that stay on the workers."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fast.internal import Vector
from fdro._dask.solve import ShardedNewton
from fdro._dask.start import Found, Start, standing_for_all
from fdro._dask.support import fit_support_vectors
from fdro._dask.survey import Survey, Surveyed
from fdro._dask.table import Reader, Table
from fdro._dask.worst_case import Losses, sharded_worst_case
from fdro._linear.conditioning import exact_offsets, refuse_extreme, shifted_intercept
from fdro._linear.design import Design
from fdro._linear.losses import Loss
from fdro._linear.problem import LinearProblem, Progress, Solution
from fdro._weights.rows import checked_rows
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
    rho: float | None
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

    def intercept(self, model: Vector) -> Vector:
        """The intercept for the data as they were given."""
        if not self.fit_intercept:
            return np.zeros(1)
        coef, intercept = model[None, : self.offsets.size], model[self.offsets.size :]
        return np.array(shifted_intercept(coef, intercept, -self.offsets, -self.level))

    def storable(self, model: Vector) -> Vector:
        """The model after that intercept is rounded, so that a pass scores it as it is stored."""
        coef, model = model[None, : self.offsets.size], model.copy()
        intercept = shifted_intercept(coef, self.intercept(model), self.offsets, self.level)
        model[self.offsets.size :] = intercept  # an empty slice if there is no intercept
        return model


def fit_blocks(data: Surveyed, request: Request, progress: Progress | None) -> ShardedFit:
    size, rho = data.survey.resolved(request.size)
    encoding = Encoding.of(data.survey, request.classes, request.fit_intercept)
    data = data._replace(read=partial(encoding.read, data.read))
    subsample = data.subsample_with_features()
    subsample = subsample._replace(counts=subsample.counts / subsample.counts.sum())
    problem = LinearProblem(
        Design(subsample.X, request.fit_intercept),
        request.loss(subsample.y),
        checked_rows(subsample.y.size, subsample.counts).weight_set(size),
        alpha=request.alpha,
        max_norm=request.max_norm,
        offsets=encoding.offsets,
        level=encoding.level,
    )
    # Trial points may overflow. They are then rejected, and prove nothing.
    with np.errstate(all="ignore"):
        start = Start.of(problem, subsample, size)
        found = _solve(data, start, encoding, request, progress or (lambda done, total: None))
    found = _zero_model_if_better(problem, found)
    losses = Losses(data.read, request.loss, request.fit_intercept, found.model[None])
    risk, weights = sharded_worst_case(data, losses, size, standing_for_all(subsample, found.held))

    coef, intercept = problem.design.split(losses.model)
    objective = min(found.objective, risk + problem.penalty(coef))  # both are upper bounds
    gap = max(0.0, objective - found.bound) if problem.certifiable else math.inf
    solution = Solution(
        coef,
        intercept,
        np.empty(0),
        objective,
        gap,
        found.passes,
        found.status,
        rounding=found.rounding,
    )
    intercept = encoding.intercept(found.model)
    return ShardedFit(problem, solution, intercept, weights, rho, found.separated)


def _solve(
    data: Surveyed, start: Start, encoding: Encoding, request: Request, progress: Progress
) -> Found:
    given, limit = (data, start, encoding.storable, request.tol), request.max_passes
    tried = fit_support_vectors(*given, limit - 1, progress)  # Newton's method needs one pass
    if isinstance(tried, Found):
        return tried
    found = ShardedNewton(*given).run(limit - tried, progress)
    return found._replace(passes=tried + found.passes)


def _zero_model_if_better(problem: LinearProblem, found: Found) -> Found:
    """The zero classifier has one loss on every row, so it can be scored without a pass."""
    losses = problem.loss.values(np.zeros((1, problem.design.rows)) - problem.loss.target)
    if problem.loss.regression or losses.max() > found.objective:
        return found
    return found._replace(model=np.zeros_like(found.model), objective=float(losses.max()))
