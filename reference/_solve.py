"""Hand a cone programme to Clarabel, and accept only an answer that it calls optimal."""

import warnings
from collections.abc import Callable

import cvxpy as cp

# Tolerances on the duality gap, and step fractions, tried in turn. A weight that only just touches
# the floor errs as the square root of the gap, so the default, 1e-8, can leave it 1e-2 off. Tight
# tolerances often stall, and then steps of another length may get through. At each tolerance short
# steps come first: they keep near the central path, where the weights err less.
ATTEMPTS = (
    *((1e-14, 0.9), (1e-13, 0.6), (1e-12, 0.4), (1e-12, 0.9), (1e-11, 0.99)),
    *((1e-10, 0.4), (1e-10, 0.99), (1e-9, 0.4), (1e-9, 0.6)),
)
# Asking more of the residuals stalls the solver before it has closed the gap.
TIGHTEST_RESIDUAL = 1e-9
# Objectives are sums over rows, so a tolerance asks more of each row as n grows. With this many
# variables, rounding in those sums keeps the solver from the tight ones, and at times from 1e-9.
LARGE = 5000
LARGE_ATTEMPTS = tuple((tol, step) for tol in (1e-9, 1e-8) for step in (0.8, 0.7, 0.9, 0.6))


class SolverFailure(RuntimeError):
    """CVXPY gave no answer that `reference` can vouch for."""


def solve(problem: cp.Problem, objection: Callable[[], str] = lambda: "") -> None:
    """Solve in place, until an answer is called optimal and the caller has no `objection`."""
    status = ""
    large = sum(variable.size for variable in problem.variables()) > LARGE
    attempts = LARGE_ATTEMPTS if large else ATTEMPTS
    for tolerance, step_fraction in attempts:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            warnings.simplefilter("ignore", RuntimeWarning)  # CVXPY takes powers of -1e-13
            try:
                problem.solve(
                    solver=cp.CLARABEL,
                    warm_start=False,
                    max_step_fraction=step_fraction,
                    tol_gap_abs=tolerance,
                    tol_gap_rel=tolerance,
                    tol_feas=max(tolerance, TIGHTEST_RESIDUAL),
                )
                status = problem.status
            except cp.SolverError:
                status = "solver error"
        if status == cp.OPTIMAL and not (status := objection()):
            return
    raise SolverFailure(
        f"Clarabel ended with '{status}' after tolerances up to {max(attempts)[0]:g}; "
        "the problem may be badly scaled"
    )
