"""The robust linear fit as one cone programme."""

from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from reference._checks import Vector, number, row_counts, vector
from reference._solve import SolverFailure, solve

DEGREE_IN_TARGETS = {"squared_error": 2, "absolute_error": 1}
LOSSES = ("log_loss", "hinge", "multinomial", *DEGREE_IN_TARGETS)


class LinearFit(NamedTuple):
    """The optimal model and value, with the dual solution: each row's weight and slope.

    `coef`, `intercept` and `slopes` have a row for each output: one, or one a class.
    """

    coef: Vector
    intercept: Vector
    objective: float
    weights: Vector
    slopes: Vector
    iterations: int


def fit_linear(
    X: Any,
    y: ArrayLike,
    *,
    loss: str,
    rho: float,
    k: float = 2.0,
    alpha: float = 1e-4,
    max_norm: float | None = None,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
) -> LinearFit:
    """Minimise the robust risk + (alpha / 2) |coef|^2 subject to |coef| <= max_norm.

    X is dense or sparse. y is +-1 for "log_loss" and "hinge", class indices for "multinomial",
    and real for "squared_error" and "absolute_error". Raises `SolverFailure` rather than return a
    doubtful answer.
    """
    y = _checked_targets(y, loss)
    counts = row_counts(sample_weight, y.size)
    rho, k, alpha = number("rho", rho, 0), number("k", k, -10, 10), number("alpha", alpha, 0)
    X = _checked_features(X, y.size)
    if not counts.all():
        raise ValueError("sample_weight must be positive: leave out the rows of weight 0")
    shares = counts / counts.sum()

    # The solver's tolerances are partly absolute, so it sees standardised targets.
    degree = DEGREE_IN_TARGETS.get(loss, 0)
    centre = float(shares @ y) if degree and fit_intercept else 0.0
    scale = float(np.sqrt(shares @ (y - centre) ** 2) or 1.0) if degree else 1.0

    outputs = int(y.max()) + 1 if loss == "multinomial" else 1
    coef, intercept = cp.Variable((outputs, X.shape[1])), cp.Variable((outputs, 1))
    scores, ceilings = cp.Variable((outputs, y.size)), cp.Variable(y.size)
    losses = _losses(loss, scores, (y - centre) / scale)
    risk, cones = _robust_risk(ceilings, shares, rho / counts.sum(), k)
    ridge = alpha * scale ** (2 - degree) / 2 * cp.sum_squares(coef)
    linear = coef @ X.T + intercept @ np.ones((1, y.size)) == scores
    covered = losses <= ceilings
    constraints = [linear, covered, *cones]
    if not fit_intercept:
        constraints.append(intercept == 0)
    elif outputs > 1:
        constraints.append(cp.sum(intercept) == 0)  # a common shift changes no probability
    if max_norm is not None:
        constraints.append(cp.norm(coef, "fro") <= number("max_norm", max_norm, 0) / scale)
    problem = cp.Problem(cp.Minimize(risk + ridge), constraints)
    solve(problem)

    # At a saddle point, the dual weights give the model the programme's own value.
    scores.value = coef.value @ X.T + intercept.value
    weights = np.maximum(covered.dual_value, 0.0)
    error = abs(weights @ losses.value + ridge.value - problem.value)
    if not error <= 1e-6 * max(1.0, problem.value):
        raise SolverFailure(f"the primal and dual values of the fit differ by {error:.1e}")
    slopes = np.divide(linear.dual_value, weights, out=np.zeros(scores.shape), where=weights > 0)
    return LinearFit(
        coef=scale * coef.value,
        intercept=(scale * intercept.value[:, 0] + centre) * fit_intercept,
        objective=float(scale**degree * problem.value),
        weights=weights,
        slopes=scale ** (degree - 1) * slopes,
        iterations=problem.solver_stats.num_iters,
    )


def _losses(loss: str, scores: Any, y: Vector) -> Any:
    match loss:
        case "log_loss":
            return cp.logistic(-cp.multiply(y, scores[0]))
        case "hinge":
            return cp.pos(1 - cp.multiply(y, scores[0]))
        case "squared_error":
            return cp.square(scores[0] - y)
        case "absolute_error":
            return cp.abs(scores[0] - y)
    truth = np.arange(scores.shape[0])[:, None] == y
    return cp.log_sum_exp(scores, axis=0) - cp.sum(cp.multiply(truth, scores), axis=0)


def _robust_risk(losses: Any, shares: Vector, radius: float, k: float) -> tuple[Any, list[Any]]:
    """The dual of the worst case, to be minimised subject to its cones.

    It is the least eta + lam radius + mean of lam f*((losses - eta) / lam) over eta and lam >= 0,
    where f*(s) = ((1 + (k - 1) s)^(k / (k - 1)) - 1) / k. The caller's losses are free to rise,
    which supplies the max(0, .) that f* has for k > 1.
    """
    if radius == 0:
        return shares @ losses, []
    eta, lam, power = cp.Variable(), cp.Variable(nonneg=True), cp.Variable(shares.size)
    if k == 2:  # lam has a closed form, and the solver is steadier without it
        deviation = cp.norm(cp.multiply(np.sqrt(shares), losses - eta))
        return shares @ losses + np.sqrt(2 * radius) * deviation, []
    lams = lam * np.ones(shares.size)
    base = lams + (k - 1) * (losses - eta)
    if k == 0:
        return eta + lam * radius + shares @ cp.rel_entr(lams, base), []
    if k > 1:
        cone = cp.PowCone3D(power, lams, base, 1 - 1 / k)
    elif k == 1:
        cone = cp.ExpCone(losses - eta, lams, power)
    elif k > 0:
        cone = cp.PowCone3D(power, base, lams, 1 - k)
    else:
        cone = cp.PowCone3D(base, lams, power, k / (k - 1))
    return eta + lam * radius + (shares @ power - lam) / k, [cone]


def _checked_features(X: Any, rows: int) -> Any:
    X = X if sparse.issparse(X) else np.asanyarray(X)  # SciPy would take a tuple for a shape
    if X.ndim == 2 and X.shape[0] == rows and X.dtype.kind in "biufO" and not np.ma.is_masked(X):
        X = sparse.csr_array(X.astype(float))
        if np.isfinite(X.data).all():
            return X
    raise ValueError(f"X must be a finite matrix of reals with {rows} rows, one for each target")


def _checked_targets(values: ArrayLike, loss: str) -> Vector:
    y = vector("y", values)
    if loss not in LOSSES:
        raise ValueError(f"loss must be one of {', '.join(LOSSES)}, not {loss!r}")
    if loss in ("log_loss", "hinge") and (np.abs(y) != 1).any():
        raise ValueError(f"y must be -1 or 1 for the loss {loss}")
    if loss == "multinomial" and (y != np.abs(np.round(y))).any():
        raise ValueError("y must hold class indices for the loss multinomial")
    return y
