"""The estimators' `fit` and `predict` for Dask input."""

import math
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import Any

import dask.array as da
import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import validate_data

from fast.internal import Vector
from fdro._core.arrays import Matrix
from fdro._dask.blocks import Blocks, gather
from fdro._dask.solve import ShardedNewton, Visit
from fdro._dask.survey import Reader, Survey, survey
from fdro._dask.table import Table, read_features, read_rows
from fdro._dask.terms import ETA
from fdro._estimators.fitting import warn_about
from fdro._estimators.linear_model import RobustLinearModel
from fdro._linear.conditioning import exact_offsets, refuse_extreme, shifted_intercept
from fdro._linear.design import Design
from fdro._linear.problem import LinearProblem, Progress, Solution
from fdro._weights import DivergenceBall
from fdro._weights.size import Size

MOST_FEATURES = 1000  # the driver's subsample then takes 160 MB, and each Hessian 8 MB
MOST_PASSES = 200


def fit_dask(
    estimator: RobustLinearModel,
    X: Any,
    y: Any,
    sample_weight: Any,
    sample_group: Any,
    progress: Progress | None,
) -> None:
    """Fit on the workers or, where that is not served or not needed, in memory."""
    started, columns = perf_counter(), _no_rows(X)
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    reason = _why_not_served(estimator, columns.shape[1], sample_group)
    if reason is None:
        blocks = Blocks(X=X, y=y, sample_weight=sample_weight)
        read = partial(read_rows, labels=estimator._task != "regression")
        found = survey(blocks, read)
        if not found.complete:
            fitted = estimator._describe_targets(found.extremes.y)
            if len(fitted.get("classes_", ())) <= 2:
                _fit_blocks(estimator, columns, blocks, read, found, fitted, progress, started)
                return
            # A target that is not one of classes is refused here, before anything is gathered.
            estimator._loss_for(found.subsample.y, **estimator._describe_targets(found.subsample.y))
            reason = "y has more than two classes"
    X, y, sample_weight, sample_group = gather(X, y, sample_weight, sample_group, because=reason)
    estimator._fit(X, y, sample_weight, sample_group, progress)


def scores_by_block(estimator: RobustLinearModel, X: Any) -> Matrix:
    validate_data(estimator, _no_rows(X), reset=False, skip_check_array=True)
    # Only the coefficients go to the workers, as the estimator's weights_ may hold a whole graph.
    scores = partial(_scores, estimator.coef_, estimator.intercept_)
    return np.concatenate(gather(*Blocks(X=X).map(scores)))


def _scores(coef: Matrix, intercept: Any, index: int, X: Any) -> Matrix:
    return np.asarray(read_features(index, X) @ coef.T + intercept)


def _no_rows(X: Any) -> Any:
    """An empty array or DataFrame with the columns of X."""
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows and features, not {X.ndim}")
    return np.empty((0, X.shape[1])) if isinstance(X, da.Array) else X._meta


def _why_not_served(estimator: RobustLinearModel, features: int, sample_group: Any) -> str | None:
    unserved = {
        f"solver={estimator.solver!r}": estimator.solver != "auto",
        "share": estimator.share is not None,
        "sample_group": sample_group is not None,
        "an infinite radius": estimator.radius == math.inf,
        f"more than {MOST_FEATURES:,} features": features > MOST_FEATURES,
    }
    reasons = [reason for reason, applies in unserved.items() if applies]
    return f"a fit with {reasons[0]} does not work block by block" if reasons else None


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


def _fit_blocks(
    estimator: RobustLinearModel,
    columns: Any,
    blocks: Blocks,
    read: Reader,
    found: Survey,
    fitted: dict[str, Any],
    progress: Progress | None,
    started: float,
) -> None:
    validate_data(copy(estimator), columns, skip_check_array=True)  # bad names fail before the work
    k, fit_intercept = float(estimator.k), bool(estimator.fit_intercept)
    rho, radius = found.rho_and_radius(Size.of(estimator))
    encoding = Encoding.of(found, fitted.get("classes_"), fit_intercept)
    rows = Table.join([found.subsample, found.extremes])  # so that a rare class is among them
    subsample = encoding.encode(rows)._replace(counts=rows.counts / rows.counts.sum())
    problem = LinearProblem(
        Design(subsample.X, fit_intercept),
        type(estimator._loss_for(rows.y, **fitted))(subsample.y),
        DivergenceBall(rows.y.size, subsample.counts, rho=radius, k=k),
        alpha=float(estimator.alpha),
        max_norm=None if estimator.max_norm is None else float(estimator.max_norm),
    )
    # Trial points may overflow. They are then rejected, and prove nothing.
    with np.errstate(all="ignore"):
        data = blocks, partial(encoding.read, read), problem, subsample, encoding.storable
        newton = ShardedNewton(*data, k=k, radius=radius, tol=float(estimator.tol))
        status = newton.run(int(estimator.max_iter or MOST_PASSES), progress)
    sweep, sums, objective = _zero_model_if_better(problem, newton.best)
    coef, intercept = problem.design.split(sweep.point[None, :ETA])
    gap = max(0.0, objective - newton.bound) if problem.certifiable else math.inf
    solution = Solution(coef, intercept, np.empty(0), objective, gap, newton.passes, status)

    mean_ratio = sums.mean_ratio if sweep.settings.radius else 1.0
    parts = zip(blocks.map(partial(sweep.weights, mean_ratio)), found.lengths, strict=True)
    estimator._store(
        columns,
        replace(solution, intercept=encoding.intercept(sweep.point)),
        **fitted,
        weights_=da.concatenate([da.from_delayed(part, (size,), float) for part, size in parts]),
        rho_=rho,
        solve_time_=perf_counter() - started,
    )
    warn_about(estimator, problem, solution, others_separated=sums.separated)


def _zero_model_if_better(problem: LinearProblem, best: Visit) -> Visit:
    """The zero classifier has one loss on every row, so it can be scored without a pass."""
    losses = problem.loss.values(np.zeros((1, problem.design.rows)) - problem.loss.target)
    if problem.loss.regression or losses.max() > best.objective:
        return best
    point = np.append(np.zeros(problem.design.width), best.sweep.point[ETA:])
    uniform = best.sweep.settings._replace(radius=0.0)
    return Visit(replace(best.sweep, point=point, settings=uniform), best.sums, float(losses.max()))
