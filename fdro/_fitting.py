"""Between an estimator and its solver: checking the settings, choosing, and warning."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from fast.internal import finite_number, positive_integer
from fdro._linear.certificate import certify, lower_bound
from fdro._linear.problem import Problem, Progress, Solution
from fdro._linear.solvers.newton.search import gap_scale, starting_loss
from fdro._linear.solvers.newton.solve import separates, solve_newton

SOLVERS = ("auto", "bandit", "reference")
NEWTON_STEPS = 1000
EPOCHS = 100


def check_settings(estimator: Any, losses: tuple[str, ...]) -> None:
    for name, choices in (("loss", losses), ("solver", SOLVERS), ("fit_intercept", (True, False))):
        if (value := getattr(estimator, name)) not in choices:
            raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
    if finite_number("alpha", estimator.alpha) < 0:
        raise ValueError(f"alpha must be at least 0, not {estimator.alpha}")
    if finite_number("tol", estimator.tol) <= 0:
        raise ValueError(f"tol must be above 0, not {estimator.tol}")
    if estimator.max_norm is not None and finite_number("max_norm", estimator.max_norm) < 1e-50:
        raise ValueError(
            f"max_norm must be positive (1e-50 or more) or None, not {estimator.max_norm}"
        )
    if estimator.max_iter is not None:
        positive_integer("max_iter", estimator.max_iter)


def chosen_solver(
    estimator: Any, problem: Problem, progress: Progress | None
) -> Callable[[Problem], Solution]:
    """The solver that the estimator names, if it can serve the problem."""
    if estimator.solver == "auto":
        steps = estimator.max_iter or NEWTON_STEPS
        return partial(solve_newton, tol=float(estimator.tol), max_iter=steps, progress=progress)
    if estimator.solver == "reference":
        from reference import fit_linear  # loads CVXPY, which is slow

        return partial(_solve_with_reference, fit_linear)
    if problem.loss == "multinomial":
        raise ValueError(
            "Only binary classification is supported by the solver 'bandit': "
            "use the solver 'auto' for more classes"
        )
    if problem.sample_weight is not None:
        raise ValueError("the solver 'bandit' takes no sample_weight: use the solver 'auto'")
    from fdro._linear.solvers.bandit.solve import solve_bandit

    seed = int(check_random_state(estimator.random_state).randint(2**31 - 1))
    return partial(solve_bandit, epochs=estimator.max_iter or EPOCHS, seed=seed, progress=progress)


def _solve_with_reference(fit_linear: Callable[..., Any], problem: Problem) -> Solution:
    fit = fit_linear(
        problem.X,
        problem.y,
        loss=problem.loss,
        rho=problem.rho,
        k=problem.k,
        alpha=problem.alpha,
        max_norm=problem.max_norm,
        fit_intercept=problem.fit_intercept,
        sample_weight=problem.sample_weight,
    )
    bound = lower_bound(problem, fit.weights, fit.slopes)
    coef, norm = fit.coef, float(np.linalg.norm(fit.coef))
    if problem.max_norm is not None and norm > problem.max_norm:  # by CVXPY's tolerance
        coef = coef * (problem.max_norm / norm)
    return certify(problem, coef, fit.intercept, n_iter=fit.iterations, bound=bound)


def warn_about(estimator: Any, problem: Problem, solution: Solution, *, stacklevel: int) -> None:
    """Warn if the answer is not what its caller will take it for."""
    if estimator.solver == "bandit":  # it runs its epochs, and promises only its gap
        return
    warn = partial(warnings.warn, stacklevel=stacklevel + 1)
    allowed = estimator.tol * gap_scale(solution.objective, starting_loss(problem))
    unfinished = solution.gap > allowed if problem.certifiable else solution.status != "solved"
    if not problem.certifiable and separates(problem, solution):
        warn(
            "the classes are separable and alpha is 0, so ever larger coefficients do at least "
            "as well and no model is the best: give alpha > 0 or a max_norm",
            ConvergenceWarning,
        )
    elif unfinished and estimator.solver == "auto":
        warn(_shortfall(problem, solution, allowed), ConvergenceWarning)
    elif problem.rho > 0 and solution.objective > 0 and not np.any(solution.coef):
        warn(
            "the best model is constant (every coefficient is 0): the worst case cancels "
            "whatever the features predict, or they predict nothing. Try a smaller rho or radius "
            "or, if the features are tiny for this alpha, scale them.",
            UserWarning,
        )


def _shortfall(problem: Problem, solution: Solution, allowed: float) -> str:
    reached = "before it had converged"
    if problem.certifiable:
        reached = f"with a gap of {solution.gap:.2g} where tol asks for {allowed:.2g}"
    if solution.status == "out of iterations":
        cause, remedy = "reached max_iter", "raise max_iter or tol"
    else:
        cause, remedy = "was stopped by rounding", "raise tol or alpha"
    return (
        f"the solver {cause} after {solution.n_iter} steps, {reached}: "
        f"{remedy}, or centre and scale the data"
    )
