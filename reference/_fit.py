"""The robust linear fit as one cone programme."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from reference._checks import Vector, number, row_counts
from reference._losses import loss_and_targets
from reference._risk import ConicSet
from reference._solve import SolverFailure, solve

# At these sizes a fit takes minutes and over a gigabyte. Where memory runs out, CVXPY's compiled
# code ends the process and raises nothing.
MOST_ROWS, MOST_ENTRIES = 100_000, 2_000_000
# How far the primal and dual values may differ: 100 times the solver's loosest tolerance.
DUALITY_GAP = 1e-6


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
    rho: float | None = None,
    share: float | None = None,
    temperature: float | None = None,
    k: float = 2.0,
    alpha: float = 1e-4,
    max_norm: float | None = None,
    fit_intercept: bool = True,
    sample_weight: ArrayLike | None = None,
    sample_group: Iterable[Hashable] | None = None,
) -> LinearFit:
    """Minimise the robust risk + (alpha / 2) |coef|^2 subject to |coef| <= max_norm.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n, d)
        At most 100,000 rows, and at most 2,000,000 nonzeros and columns together. The multinomial
        loss counts each of these once for each class.
    y : array-like of shape (n,)
        -1 or 1 for "log_loss" and "hinge", class indices for "multinomial", and any reals for
        "squared_error" and "absolute_error".
    loss : str
        One of those five.
    rho : float, optional
        The size of the ball, which may be infinite. Give exactly one of the three sizes.
    share : float in (0, 1], optional
        The risk is the mean loss of the worst `share` of the rows.
    temperature : float above 0, optional
        The weights are free, and temperature D(p) / n is subtracted from their mean loss.
    k : float from -10 to 10, default 2
        The divergence f_k. It has no effect with a `share`.
    alpha : float, default 1e-4
        The strength of the ridge penalty, 0 or more.
    max_norm : float, optional
        A bound on the Euclidean norm of the coefficients.
    fit_intercept : bool, default True
        Whether to fit an intercept, which is neither penalised nor bounded.
    sample_weight : array-like of shape (n,), optional
        Positive counts: 2 is a repeated row.
    sample_group : iterable of n hashable labels, optional
        The worst case reweights whole groups. With an infinite `rho` it is the worst group.

    Returns
    -------
    LinearFit
        `coef`, `intercept` and `objective`; the dual solution, which is each row's worst-case
        weight in `weights` and the derivative of its loss in `slopes`; and `iterations`.

    Raises
    ------
    SolverFailure
        If no answer passes its checks.

    Examples
    --------
    The worst of all the rows, fitted by absolute error, gives the minimax line.

    >>> fit = fit_linear([[0], [1], [2]], [0, 2, 2], loss="absolute_error", rho=np.inf, alpha=0)
    >>> fit.coef.round(6), fit.intercept.round(6), round(fit.objective, 6)
    (array([[1.]]), array([0.5]), 0.5)
    """
    formula, y = loss_and_targets(loss, y)
    outputs, degree = formula.outputs(y), formula.degree
    X = _checked_features(X, y.size, outputs)
    alpha = number("alpha", alpha, 0)
    counts = row_counts(sample_weight, y.size)
    if not counts.all():
        raise ValueError("sample_weight must be positive: leave out the rows of weight 0")

    # The solver's tolerances are partly absolute, so it sees standardised targets.
    centre = float(np.average(y, weights=counts)) if degree and fit_intercept else 0.0
    scale = float(np.sqrt(np.average((y - centre) ** 2, weights=counts)) or 1.0) if degree else 1.0
    if temperature is not None:
        temperature = number("temperature", temperature, 0) / scale**degree
    weight_set = ConicSet(y.size, rho, share, k, counts, sample_group, temperature)

    coef, intercept = cp.Variable((outputs, X.shape[1])), cp.Variable((outputs, 1))
    scores, ceilings = cp.Variable((outputs, y.size)), cp.Variable(weight_set.sizes.size)
    losses = formula.of(scores, (y - centre) / scale)
    risk, cones = weight_set.dual(ceilings)
    ridge = alpha * scale ** (2 - degree) / 2 * cp.sum_squares(coef)
    linear = coef @ X.T + intercept @ np.ones((1, y.size)) == scores
    covered = weight_set.group_means @ losses <= ceilings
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
    masses = np.maximum(covered.dual_value, 0.0)
    weights = weight_set.for_rows(masses)
    error = abs(weights @ losses.value - weight_set.charge(masses) + ridge.value - problem.value)
    if not error <= DUALITY_GAP * max(1.0, problem.value):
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


def _checked_features(X: Any, rows: int, outputs: int) -> Any:
    X = X if sparse.issparse(X) else np.asanyarray(X)  # SciPy would take a tuple for a shape
    if X.ndim == 2 and X.shape[0] == rows and X.dtype.kind in "biufO" and not np.ma.is_masked(X):
        _refuse_if_large(X, outputs)
        X = sparse.csr_array(X.astype(float))
        if np.isfinite(X.data).all():
            return X
    raise ValueError(f"X must be a finite matrix of reals with {rows} rows, one for each target")


def _refuse_if_large(X: Any, outputs: int) -> None:
    entries = (X.nnz if sparse.issparse(X) else np.count_nonzero(X)) + X.shape[1]
    limits = ("rows", X.shape[0], MOST_ROWS), ("nonzeros and columns", entries, MOST_ENTRIES)
    for what, size, most in limits:
        if size * outputs > most:
            classes = f" with {outputs} classes" if outputs > 1 else ""
            raise ValueError(
                f"X has {size:,} {what}, and the reference solver takes at most "
                f"{most // outputs:,}{classes}: use the solver 'auto', or a subsample"
            )
