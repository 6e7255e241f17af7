"""Between an estimator and its solver: checking the settings, choosing, timing and warning."""

from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

from numba.core import event
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from fast.internal import finite_number, positive_integer
from fdro._core.warn import warn
from fdro._linear.losses import loss_names
from fdro._linear.problem import LinearProblem, Progress, Solution
from fdro._linear.shortfall import warn_of_shortfall
from fdro._linear.solvers.newton.solve import solve_newton
from fdro._weights.size import Size

SOLVERS = ("auto", "bandit", "reference")
NEWTON_STEPS = 1000


def check_settings(estimator: Any) -> None:
    losses = loss_names(estimator._task)
    for name, choices in (("loss", losses), ("solver", SOLVERS), ("fit_intercept", (True, False))):
        if (value := getattr(estimator, name)) not in choices:
            raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
    Size.of(estimator)
    if finite_number("alpha", estimator.alpha) < 0:
        raise ValueError(f"alpha must be at least 0, not {estimator.alpha}")
    if finite_number("tol", estimator.tol) <= 0:
        raise ValueError(f"tol must be above 0, not {estimator.tol}")
    if estimator.max_norm is not None and finite_number("max_norm", estimator.max_norm) < 1e-50:
        raise ValueError(
            f"max_norm must be positive (1e-50 or more) or None, not {estimator.max_norm}"
        )
    if estimator.max_iter is not None and estimator.solver != "bandit":  # which checks its own
        positive_integer("max_iter", estimator.max_iter)


def chosen_solver(estimator: Any, progress: Progress | None) -> Callable[[LinearProblem], Solution]:
    """The solver that the estimator names. Two of them are slow to import, and wait till now."""
    if estimator.solver == "auto":
        steps = estimator.max_iter or NEWTON_STEPS
        return partial(solve_newton, tol=float(estimator.tol), max_iter=steps, progress=progress)
    if estimator.solver == "reference":
        from fdro._linear.solvers.by_reference import solve_by_reference

        return solve_by_reference
    from fdro._linear.solvers.bandit.solve import solve_bandit

    seed = int(check_random_state(estimator.random_state).randint(2**31 - 1))
    return partial(solve_bandit, epochs=estimator.max_iter, seed=seed, progress=progress)


class Timed(NamedTuple):
    solution: Solution
    seconds: float


def timed(solve: Callable[[], Solution]) -> Timed:
    """The solution and its seconds, less those that numba took to compile or load kernels."""
    compiling: list[float] = []
    start = perf_counter()
    with event.install_timer("numba:compiler_lock", compiling.append):
        solution = solve()
    return Timed(solution, max(0.0, perf_counter() - start - sum(compiling)))


def warn_about(estimator: Any, problem: LinearProblem, solution: Solution) -> None:
    """Warn if the answer is not what its caller will take it for."""
    if estimator.solver == "bandit":
        from fdro._linear.solvers.bandit.gap import bandit_shortfall

        if message := bandit_shortfall(problem, solution):
            warn(message, ConvergenceWarning)
        return
    tol = float(estimator.tol) if estimator.solver == "auto" else None
    warn_of_shortfall(problem, solution, tol)
