"""The solvers to beat. Each is called as a user's is, and returns None where it cannot run."""

import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import SGDClassifier, SGDRegressor

from fast.internal import Vector
from fdro.testing._race.problems import ASKED_GAP, Problem
from fdro.testing._race.stochastic import algorithm_1, dual_sgd, mini_batch_dro

Solver: TypeAlias = Callable[..., ArrayLike | None]


def tuned_algorithm_1(problem: Problem, passes: float, seed: int) -> Vector | None:
    if not problem.is_ball_over_rows:
        return None
    return _fit(problem.estimator(solver="bandit", max_iter=passes, random_state=seed), problem)


def certified(problem: Problem, passes: float) -> Vector | None:
    """A Newton step counts as one pass, although it does the work of several."""
    if passes < 1:
        return None
    model = problem.estimator(tol=ASKED_GAP, max_iter=int(passes))
    return _fit(model, problem, sample_group=problem.sample_group)


def gradient_descent(problem: Problem, passes: float) -> Vector | None:
    """With Polyak's step, which is told the optimum: a favour that spares it any tuning."""
    if passes < 1:
        return None
    best = coef = np.zeros(problem.shape[1])
    least = np.inf
    for _ in range(int(passes)):
        value, gradient = problem.value_and_gradient(coef)
        if value < least:
            best, least = coef, value
        if not gradient.any():
            break
        coef = coef - (value - problem.optimum) / (gradient @ gradient) * gradient
    return best


def plain_sgd(problem: Problem, passes: float, seed: int) -> Vector | None:
    """It minimises the mean loss, so it shows what a pass costs and what ignoring rho costs."""
    if passes < 1:
        return None
    options = {"fit_intercept": False, "max_iter": int(passes), "tol": None, "random_state": seed}
    if problem.loss == "squared_error":  # scikit-learn's is half of ours
        model = SGDRegressor(problem.loss, alpha=problem.alpha / 2, **options)
    elif problem.loss == "absolute_error":
        model = SGDRegressor("epsilon_insensitive", epsilon=0, alpha=problem.alpha, **options)
    else:
        model = SGDClassifier(problem.loss, alpha=problem.alpha, **options)
    return _fit(model, problem)


def _fit(model: Any, problem: Problem, **metadata: Any) -> Vector:
    # The race stops a solver early on purpose, and reports how far it got.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.ravel(model.fit(problem.X, problem.y, **metadata).coef_)


BASELINES: dict[str, Solver] = {
    "Algorithm 1": algorithm_1,
    "Algorithm 1, tuned": tuned_algorithm_1,
    "mini-batch DRO": mini_batch_dro,
    "dual SGD": dual_sgd,
    "certified": certified,
    "gradient descent": gradient_descent,
    "plain SGD": plain_sgd,
}
