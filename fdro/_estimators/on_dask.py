"""The estimators' `fit`, `predict` and `score` for Dask input."""

import math
from copy import copy
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

import dask.array as da
import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted, validate_data

from fdro._core.arrays import Matrix
from fdro._dask.blocks import Blocks
from fdro._dask.fit import Request, fit_blocks
from fdro._dask.gather import (
    gather_results,
    gather_rows,
    one_label_a_row,
    require_room_to_fit,
    warn_of_gathering,
)
from fdro._dask.survey import Surveyed, surveyed
from fdro._dask.table import read_features, read_rows
from fdro._linear.losses import loss_named
from fdro._linear.problem import Progress
from fdro._linear.shortfall import warn_of_shortfall
from fdro._weights.size import Size

MOST_FEATURES = 1000  # the driver's subsample then takes 160 MB, and each Hessian 8 MB
MOST_PASSES = 200


def fit_dask(
    estimator: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    sample_group: Any,
    progress: Progress | None,
) -> None:
    """Fit on the workers or, where that is not served or not needed, in memory."""
    started = perf_counter()
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None")
    X = _with_known_width(X)
    columns = _no_rows(X)
    validate_data(copy(estimator), columns, skip_check_array=True)  # bad names fail before the work
    blocks = Blocks(
        X=X, y=y, sample_weight=sample_weight, sample_group=one_label_a_row(sample_group)
    )
    reason = _why_not_served(estimator, columns.shape[1], sample_group)
    if reason and sample_weight is None and isinstance(X._meta, np.ndarray):
        require_room_to_fit(8 * X.size, blocks.rows, reason)  # known without a pass
    data = surveyed(blocks, partial(read_rows, labels=estimator._task != "regression"))
    found = data.survey
    if not found.rows:
        raise ValueError("X must not be empty, nor sample_weight all zero")
    if reason is None and not found.complete:
        fitted = estimator._describe_targets(found.extremes.y)
        if len(fitted.get("classes_", ())) <= 2:
            _fit_on_workers(estimator, columns, data, fitted, progress, started)
            return
        # A target that is not one of classes is refused here, before anything is gathered.
        labels = np.concatenate([found.subsample.y, found.extremes.y])
        estimator._loss_for(labels, **estimator._describe_targets(labels))
        reason = "y has more than two classes"
    if reason:
        require_room_to_fit(found.nbytes, found.rows, reason)
        warn_of_gathering(reason)
    _fit_here(estimator, columns, data, sample_weight is not None, progress)
    estimator.solve_time_ = perf_counter() - started


def scores_by_block(estimator: Any, X: Any) -> Matrix:
    X = _with_known_width(X)
    validate_data(estimator, _no_rows(X), reset=False, skip_check_array=True)
    scores = partial(_scores, estimator.coef_, estimator.intercept_)
    return np.asarray(gather_results(scores, {"X": X})[0])


def predictions_with(estimator: Any, X: Any, y: Any, sample_weight: Any) -> list[Any]:
    """The predictions, the targets and the weights, from one pass."""
    check_is_fitted(estimator)
    return gather_results(estimator.predict, {"X": X}, y=y, sample_weight=sample_weight)


def _scores(coef: Matrix, intercept: Any, X: Any) -> Matrix:
    return np.asarray(read_features(X) @ coef.T + intercept)


def _with_known_width(X: Any) -> Any:
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions, rows and features, not {X.ndim}")
    if isinstance(X, da.Array) and math.isnan(X.shape[1]):  # as after X[:, X.std(axis=0) > 0]
        return X.copy().compute_chunk_sizes()
    return X


def _no_rows(X: Any) -> Any:
    """An empty array or DataFrame with the columns of X."""
    return np.empty((0, X.shape[1])) if isinstance(X, da.Array) else X._meta


def _why_not_served(estimator: Any, features: int, sample_group: Any) -> str | None:
    unserved = {
        f"solver={estimator.solver!r}": estimator.solver != "auto",
        "share": estimator.share is not None,
        "sample_group": sample_group is not None,
        "an infinite radius": estimator.radius == math.inf,
        f"more than {MOST_FEATURES:,} features": features > MOST_FEATURES,
    }
    reasons = [reason for reason, applies in unserved.items() if applies]
    return f"a fit with {reasons[0]} does not work block by block" if reasons else None


def _fit_here(
    estimator: Any, columns: Any, data: Surveyed, weighted: bool, progress: Progress | None
) -> None:
    X, y, counts, groups, places = gather_rows(data)
    if isinstance(columns, pd.DataFrame) and isinstance(X, np.ndarray):
        X = pd.DataFrame(X, columns=columns.columns, copy=False)
    weights = np.zeros(sum(data.survey.lengths))
    estimator._fit(X, y, counts if weighted else None, groups, progress)
    weights[places] = estimator.weights_
    estimator.weights_ = weights


def _fit_on_workers(
    estimator: Any,
    columns: Any,
    data: Surveyed,
    fitted: dict[str, Any],
    progress: Progress | None,
    started: float,
) -> None:
    request = Request(
        loss_named(estimator.loss),
        fitted.get("classes_"),
        Size.of(estimator),
        alpha=float(estimator.alpha),
        max_norm=None if estimator.max_norm is None else float(estimator.max_norm),
        fit_intercept=bool(estimator.fit_intercept),
        tol=float(estimator.tol),
        max_passes=int(estimator.max_iter or MOST_PASSES),
    )
    fit = fit_blocks(data, request, progress)
    estimator._store(
        columns,
        replace(fit.solution, intercept=fit.intercept),
        **fitted,
        weights_=fit.weights,
        rho_=fit.rho,
        solve_time_=perf_counter() - started,
    )
    warn_of_shortfall(fit.problem, fit.solution, request.tol, others_separated=fit.separated)
