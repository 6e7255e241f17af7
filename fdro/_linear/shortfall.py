"""The warnings for a fit whose answer is not what its caller will take it for."""

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from fdro._core.warn import warn
from fdro._linear.problem import LinearProblem, Solution
from fdro._linear.stopping import allowed_gap


def warn_of_shortfall(
    problem: LinearProblem, solution: Solution, tol: float | None, *, others_separated: bool = True
) -> None:
    """Warn if there is no best model, if the solver stopped short of it, or if it is constant.

    `tol` is None for a solver that takes none. If `problem` holds only some of the rows,
    `others_separated` speaks for the rest.
    """
    if not problem.certifiable and others_separated and problem.is_separated_by(solution):
        warn(
            "the classes are separable and alpha is 0, so ever larger coefficients do at least "
            "as well and no model is the best: give alpha > 0 or a max_norm",
            ConvergenceWarning,
        )
    elif tol is not None and (message := _unfinished(problem, solution, tol)):
        warn(message, ConvergenceWarning)
    elif not problem.weight_set.is_point and solution.objective > 0 and not np.any(solution.coef):
        warn(
            "the best model is constant (every coefficient is 0): the worst case cancels "
            "whatever the features predict, or they predict nothing. Try "
            f"{problem.weight_set.milder} or, if the features are tiny for this alpha, scale them."
        )


def _unfinished(problem: LinearProblem, solution: Solution, tol: float) -> str | None:
    allowed = allowed_gap(problem, tol, solution.objective, solution.rounding)
    if solution.gap <= allowed if problem.certifiable else solution.status == "solved":
        return None
    reached = "before it had converged"
    if problem.certifiable:
        reached = f"with a gap of {solution.gap:.2g} where tol asks for {allowed:.2g}"
    if solution.status == "out of iterations":
        cause, remedy = "reached max_iter", "raise max_iter or tol"
    else:
        cause, remedy = "was stopped by rounding", "raise tol or alpha"
        if problem.max_norm is not None:
            remedy += ", lower max_norm"
    return (
        f"the solver {cause} after {solution.n_iter} steps, {reached}: "
        f"{remedy}, or centre and scale the data"
    )
