"""Hand a cone programme to Clarabel, and accept only an answer that is known to be optimal."""

import math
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
    """CVXPY gave no answer that `reference` can vouch for.

    At every tolerance tried, Clarabel reported no optimum, or its answer failed the check of
    feasibility or of optimality. That happens now and then from about n = 1e4. It is also raised
    for k within 5e-5 of 0 or 1 but not equal, where f_k cancels below the solver's tolerance.

    Examples
    --------
    >>> from reference import SolverFailure, worst_case
    >>> try:
    ...     worst_case([1, 2, 4], rho=0.5, k=1e-9)
    ... except SolverFailure as error:
    ...     print(error)
    k = 1e-09 is too near 0 for a cone solver; use k = 0
    """


def solve(
    problem: cp.Problem,
    objection: Callable[[], str] = lambda: "",
    duality_gap: Callable[[], float] = lambda: math.inf,
) -> None:
    """Solve in place, until an answer meets a tolerance and the caller has no `objection` to it.

    Clarabel often stalls on the residuals of its own auxiliary variables, at an excellent answer.
    Such an answer counts if the caller's `duality_gap` proves that it meets the tolerance.
    """
    large = sum(variable.size for variable in problem.variables()) > LARGE
    attempts = LARGE_ATTEMPTS if large else ATTEMPTS
    status, least_gap, best = "", math.inf, None
    for tolerance, step_fraction in attempts:
        if least_gap > tolerance:
            status = _attempt(problem, tolerance, step_fraction)
            if status in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
                status = objection() or status
            if status == cp.OPTIMAL:
                return
            if status == cp.OPTIMAL_INACCURATE and (gap := duality_gap()) < least_gap:
                least_gap, best = gap, problem.solution
        if least_gap <= tolerance:
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                problem.unpack(best)
            return
    raise SolverFailure(
        f"Clarabel ended with '{status}' after tolerances up to {max(attempts)[0]:g}; "
        "the problem may be badly scaled"
    )


def _attempt(problem: cp.Problem, tolerance: float, step_fraction: float) -> str:
    """Run Clarabel once, and return its status."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        warnings.simplefilter("ignore", RuntimeWarning)  # CVXPY takes powers of -1e-13
        try:
            problem.solve(
                solver=cp.CLARABEL,
                warm_start=False,
                accept_unknown=True,  # hand back the last iterate after "insufficient progress"
                max_step_fraction=step_fraction,
                tol_gap_abs=tolerance,
                tol_gap_rel=tolerance,
                tol_feas=max(tolerance, TIGHTEST_RESIDUAL),
            )
        except cp.SolverError:
            return "solver error"
    return str(problem.status)
