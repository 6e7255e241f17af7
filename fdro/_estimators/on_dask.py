"""The estimators' `fit` and `predict` for Dask input."""

import math
from copy import copy
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

import dask.array as da
import numpy as np
from sklearn.utils.validation import validate_data

from fdro._core.arrays import Matrix
from fdro._dask.blocks import Blocks, gather
from fdro._dask.fit import Request, fit_blocks
from fdro._dask.survey import Reader, Survey, survey
from fdro._dask.table import read_features, read_rows
from fdro._estimators.fitting import warn_about
from fdro._linear.losses import loss_named
from fdro._linear.problem import Progress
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


def scores_by_block(estimator: Any, X: Any) -> Matrix:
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


def _fit_blocks(
    estimator: Any,
    columns: Any,
    blocks: Blocks,
    read: Reader,
    found: Survey,
    fitted: dict[str, Any],
    progress: Progress | None,
    started: float,
) -> None:
    validate_data(copy(estimator), columns, skip_check_array=True)  # bad names fail before the work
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
    fit = fit_blocks(blocks, read, found, request, progress)
    estimator._store(
        columns,
        replace(fit.solution, intercept=fit.intercept),
        **fitted,
        weights_=fit.weights,
        rho_=fit.rho,
        solve_time_=perf_counter() - started,
    )
    warn_about(estimator, fit.problem, fit.solution, others_separated=fit.separated)
