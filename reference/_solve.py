"""Hand a cone programme to Clarabel, and accept only an answer that it calls optimal."""

import warnings

import cvxpy as cp

# The default, 1e-8, can leave weights 1e-2 off; the tightest often ends "inaccurate".
TOLERANCES = (1e-12, 1e-11, 1e-10, 1e-9)


class SolverFailure(RuntimeError):
    """CVXPY gave no answer that `reference` can vouch for."""


def solve(problem: cp.Problem) -> None:
    """Solve in place, at the tightest tolerance that Clarabel can meet."""
    status = ""
    for tolerance in TOLERANCES:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            warnings.filterwarnings(
                "ignore", category=RuntimeWarning
            )  # CVXPY takes powers of -1e-13
            try:
                problem.solve(
                    solver=cp.CLARABEL,
                    warm_start=False,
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
        f"Clarabel ended with '{status}' at every tolerance up to {TOLERANCES[-1]:g}; "
        "the problem may be badly scaled"
    )
