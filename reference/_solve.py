"""Hand a cone programme to Clarabel, and accept only an answer that it calls optimal."""

import warnings

import cvxpy as cp

# Tolerances and step fractions, tried in turn. The default tolerance, 1e-8, can leave weights 1e-2
# off, but tight ones often stall, and then steps of another length may get through.
ATTEMPTS = ((1e-12, 0.9), (1e-12, 0.6), (1e-11, 0.99), (1e-10, 0.8), (1e-9, 0.99), (1e-9, 0.6))
# With more variables than this the tight tolerances are rarely met, so they are tried last.
LARGE = 5000


class SolverFailure(RuntimeError):
    """CVXPY gave no answer that `reference` can vouch for."""


def solve(problem: cp.Problem) -> None:
    """Solve in place, to a tolerance of 1e-9 or tighter."""
    status = ""
    large = sum(variable.size for variable in problem.variables()) > LARGE
    for tolerance, step_fraction in sorted(ATTEMPTS, reverse=True) if large else ATTEMPTS:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            warnings.filterwarnings(
                "ignore", category=RuntimeWarning
            )  # CVXPY takes powers of -1e-13
            try:
                problem.solve(
                    solver=cp.CLARABEL,
                    warm_start=False,
                    max_step_fraction=step_fraction,
                    tol_gap_abs=tolerance,
                    tol_gap_rel=tolerance,
                    tol_feas=tolerance,
                )
                status = problem.status
            except cp.SolverError:
                status = "solver error"
        if status == cp.OPTIMAL:
            return
    raise SolverFailure(
        f"Clarabel ended with '{status}' at every tolerance up to {max(ATTEMPTS)[0]:g}; "
        "the problem may be badly scaled"
    )
