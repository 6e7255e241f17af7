"""How far any linear model is from the optimum, with a witness that others can check."""

import json
import math
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from fast.internal import Vector, finite_vector
from fdro._core.arrays import Matrix, is_dask
from fdro._core.warn import warn
from fdro._estimators.fitting import NEWTON_STEPS, check_settings
from fdro._estimators.linear_model import RobustLinearModel
from fdro._linear.certificate import zero_bound
from fdro._linear.conditioning import conditioned, shifted_intercept
from fdro._linear.problem import LinearProblem, LowerBound
from fdro._linear.solvers.newton.solve import solve_newton
from fdro._linear.stopping import allowed_gap, rounding_error_at
from fdro._risk.multipliers import Multipliers, multipliers
from fdro._weights.size import Size

FORMAT = 1  # docs/certificates.md defines it
SAME_OBJECTIVE = 1e-4  # relative; a fit on Dask, or of float32 data, is far nearer
TIGHT = 1e-8  # the relative gap to which the problem is solved, so that the gap is the model's own
LARGEST_COEF = 1e100  # times the largest feature that a fit takes, its square is still finite
ROUNDED_NORM = 1e-9  # a norm that exceeds max_norm by a smaller share is taken for rounding


@dataclass(frozen=True)
class Certificate:
    """`lower` <= the optimum <= the model's objective <= `upper`, and `gap` is their difference."""

    lower: float
    upper: float
    gap: float
    _witness: dict[str, Any] = field(repr=False, compare=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the witness as JSON, for `reference.check_certificate`.

        The file holds a weight and a slope for each row, and the slope reveals the row's label.
        """
        text = json.dumps(self._witness, allow_nan=False, default=np.ndarray.tolist)
        Path(path).write_text(text + "\n", encoding="utf-8")


def certify(
    model: RobustLinearModel,
    X: Any,
    y: ArrayLike,
    *,
    coef: ArrayLike | None = None,
    intercept: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    sample_group: Any = None,
) -> Certificate:
    """Bound the distance of a linear model's objective from the optimum, whoever fitted it.

    The lower bound comes from solving the problem afresh, so this takes about as long as two fits.

    Parameters
    ----------
    model : RobustClassifier or RobustRegressor
        Its settings state the problem. Without `coef` it must be fitted, and is the model that is
        certified. It is not changed.
    X : array-like or sparse matrix of shape (n_samples, n_features)
        The features, in memory.
    y : array-like of shape (n_samples,)
        The targets or labels.
    coef : array-like of shape (n_features,) or (n_classes, n_features), optional
        The coefficients to certify, laid out as in scikit-learn: with two classes they score the
        later one in sorted order, and with more there is a row for each class.
    intercept : float or array-like of shape (n_classes,), optional
        The intercept that goes with `coef`. It is 0 if left out.
    sample_weight, sample_group : optional
        As for `fit`.

    Returns
    -------
    Certificate
        `lower` <= the optimum <= the model's objective <= `upper`, and `gap` is their difference.
        These allow for rounding by an estimate. `save(path)` writes a witness, from which
        `reference.check_certificate` proves such bounds rigorously. That file holds a weight and
        a slope for each row, and the slope reveals the row's label.

    Raises
    ------
    ValueError
        If alpha is 0 and there is no `max_norm`, since nothing can then be proved; or if the model
        does not fit the data, or breaks the problem's constraints.

    Examples
    --------
    >>> from fdro import RobustRegressor
    >>> X, y = [[0], [1], [2], [3]], [0, 1, 1, 3]
    >>> problem = RobustRegressor(share=0.5)
    >>> round(certify(problem, X, y, coef=[0.9], intercept=-0.1).gap, 3)
    0.075
    >>> certify(problem.fit(X, y), X, y).gap < 1e-6
    True
    """
    if not isinstance(model, RobustLinearModel):
        raise TypeError(
            "model must be a RobustClassifier or a RobustRegressor, whose settings state the "
            f"problem, not a {type(model).__name__}: give another model as coef and intercept"
        )
    check_settings(model)
    if model.alpha == 0 and model.max_norm is None:
        raise ValueError("nothing can be proved at alpha = 0: give alpha > 0 or a max_norm")
    if is_dask(X):
        raise ValueError("certify needs the rows in memory: call .compute() on the Dask input")
    if coef is None and intercept is not None:
        raise ValueError("intercept goes with coef: give both, or neither")
    with np.errstate(under="ignore"):
        problem, rows, targets = model._problem(X, y, sample_weight, sample_group)
        reported = getattr(model, "objective_", None) if coef is None else None
        if coef is None:
            coef, intercept = _fitted_model(model, X, targets.get("classes_"))
        coef, intercept = _feasible_model(problem, coef, intercept)
        problem = conditioned(problem)
        upper, best_multipliers = _upper_bound(problem, coef, intercept, reported)
        bound = _lower_bound(problem, float(model.tol))
    witness = {
        "format": FORMAT,
        "problem": {
            "loss": problem.loss.name,
            "k": float(model.k),
            **_size(model, problem),
            "alpha": problem.alpha,
            "max_norm": problem.max_norm,
            "fit_intercept": problem.design.fit_intercept,
            "weighted": rows.counts is not None,
            "grouped": rows.groups is not None,
        },
        "coef": coef,
        "intercept": intercept,
        **best_multipliers._asdict(),
        "weights": bound.weights,
        "slopes": bound.slopes,
    }
    return Certificate(bound.value, upper, max(0.0, upper - bound.value), witness)


def _fitted_model(model: RobustLinearModel, X: Any, classes: Any) -> tuple[Any, Any]:
    check_is_fitted(model, msg="This %(name)s is not fitted: call fit, or give coef")
    validate_data(model, X, reset=False, skip_check_array=True)
    if classes is not None and not np.array_equal(classes, model.classes_):
        raise ValueError(f"y has the classes {classes}, but the model has {model.classes_}")
    return model.coef_, model.intercept_


def _feasible_model(problem: LinearProblem, coef: Any, intercept: Any) -> tuple[Matrix, Vector]:
    """Checked copies, in the shapes of a `Solution`."""
    shape = problem.loss.outputs, problem.design.features
    coef = coef.toarray() if sparse.issparse(coef) else coef  # after scikit-learn's sparsify()
    coef = check_array(np.atleast_2d(coef), dtype=np.float64, copy=True, input_name="coef")
    if coef.shape != shape:
        raise ValueError(f"coef must have shape {shape} for these data, not {coef.shape}")
    intercept = np.zeros(shape[0]) if intercept is None else np.array(intercept, ndmin=1)
    intercept = finite_vector("intercept", intercept)
    if intercept.size != shape[0]:
        raise ValueError(f"intercept must have {shape[0]} entries, not {intercept.size}")
    if max(np.abs(coef).max(), np.abs(intercept).max()) > LARGEST_COEF:
        raise ValueError(f"coef and intercept must be at most {LARGEST_COEF:g} in size")
    if intercept.any() and not problem.design.fit_intercept:
        raise ValueError("the model has an intercept, but the problem has fit_intercept=False")
    if problem.max_norm is not None:
        norm = math.hypot(*coef.flat)
        if norm > problem.max_norm * (1 + ROUNDED_NORM):
            raise ValueError(f"coef has the norm {norm}, above max_norm = {problem.max_norm}")
        inside = problem.max_norm * (1 - 4 * math.ulp(1.0))  # the checker allows no rounding
        coef *= inside / max(norm, inside)
    return coef, intercept


def _upper_bound(
    problem: LinearProblem, coef: Matrix, intercept: Vector, reported: float | None
) -> tuple[float, Multipliers]:
    """The objective with room for its rounding. The problem is conditioned, and the model not.

    `reported` is the objective that the model's own fit found.
    """
    intercept = np.array(
        shifted_intercept(coef, intercept, np.asarray(problem.offsets), problem.level)
    )
    problem = replace(problem, offsets=0.0, level=0.0)  # they were moved without rounding
    losses = problem.loss.values(problem.residuals(coef, intercept))
    risk, weights = problem.weight_set.risk(losses)
    rounding = rounding_error_at(problem, problem.design.join(coef, intercept), weights)
    objective = risk + problem.penalty(coef)
    if reported is not None and abs(objective - reported) > SAME_OBJECTIVE * reported + rounding:
        warn(
            f"the model's objective is {objective:.4g} here, but was {reported:.4g} in its fit, so "
            "this certifies another problem: give the fit's X, y, sample_weight and sample_group "
            "or, if you mean another problem, give coef and intercept"
        )
    return objective + rounding, multipliers(problem.weight_set, losses)


def _lower_bound(problem: LinearProblem, tol: float) -> LowerBound:
    """The better of a fit's own bound, so that its `gap_` is borne out, and a tighter solve's."""
    best = solve_newton(problem, tol=tol, max_iter=NEWTON_STEPS)
    if best.gap > TIGHT * best.objective and best.status == "solved":
        best = best.proved_by(solve_newton(problem, tol=TIGHT, max_iter=NEWTON_STEPS).bound)
    if best.gap > allowed_gap(problem, tol, best.objective, best.rounding):
        warn(
            f"the optimum was found only to within {best.gap:.2g}, so the gap, though true, may "
            "overstate the model's distance by that much: raise alpha, or scale the data",
            ConvergenceWarning,
        )
    return best.bound or zero_bound(problem)


def _size(model: RobustLinearModel, problem: LinearProblem) -> dict[str, Any]:
    """The size as it was given, or as the default came out. JSON has no infinite number."""
    definition = problem.weight_set.definition()
    if definition.get("rho") == math.inf:
        return {"radius": "inf"}
    given = {name: float(getattr(model, name)) for name in Size.of(model).given}
    return given or {"rho": definition["rho"]}
