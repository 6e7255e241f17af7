"""The solvers that `convergence` compares. Each yields ever better answers, with their CPU time."""

import warnings
from collections.abc import Callable, Iterator
from time import process_time
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import SGDClassifier

from experiments._data import Objective
from fdro import RobustClassifier
from reference import SolverFailure

EPOCHS = (1, 2, 4, 8, 16, 32, 64, 128)


class Point(NamedTuple):
    seconds: float
    error: float  # the objective minus the optimum


Method = Callable[[Objective, float], Iterator[Point]]


def estimator(objective: Objective, **options: Any) -> RobustClassifier:
    return RobustClassifier(
        objective.loss, rho=objective.rho, alpha=objective.alpha, fit_intercept=False, **options
    )


def optimum_of(objective: Objective) -> float:
    """A proved lower bound within 1e-9 of the optimum, so that no error is understated."""
    model = estimator(objective, tol=1e-9).fit(objective.data.X, objective.data.y)
    return model.objective_ - model.gap_


def timed_fit(model: Any, objective: Objective, optimum: float) -> Point:
    """A whole fit from scratch, validation and certificate included."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        start = process_time()
        model.fit(objective.data.X, objective.data.y)
        seconds = process_time() - start
    return Point(seconds, objective(model.coef_[0])[0] - optimum)


def algorithm_1(objective: Objective, optimum: float) -> Iterator[Point]:
    for epochs in EPOCHS:
        model = estimator(objective, solver="bandit", max_iter=epochs, random_state=0)
        yield timed_fit(model, objective, optimum)


def certified(objective: Objective, optimum: float) -> Iterator[Point]:
    for steps in (1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256):
        model = estimator(objective, tol=1e-8, max_iter=steps)
        yield timed_fit(model, objective, optimum)
        if model.n_iter_ < steps:
            return


def gradient_descent(objective: Objective, optimum: float) -> Iterator[Point]:
    """With Polyak's step, which is told the optimum: a favour that spares it any tuning."""
    coef, error, seconds = np.zeros(objective.data.X.shape[1]), np.inf, 0.0
    for _ in range(1000):
        start = process_time()
        value, gradient, _ = objective(coef)
        coef = coef - (value - optimum) / (gradient @ gradient) * gradient
        seconds, error = seconds + process_time() - start, min(error, value - optimum)
        yield Point(seconds, error)
        if error < 1e-8:
            return


def cvxpy(objective: Objective, optimum: float) -> Iterator[Point]:
    start = process_time()
    try:
        yield timed_fit(estimator(objective, solver="reference"), objective, optimum)
    except SolverFailure as error:
        print(f"CVXPY gave up after {process_time() - start:.0f} s: {error}")


def plain_sgd(objective: Objective, optimum: float) -> Iterator[Point]:
    """It minimises the mean loss, so it shows what a pass costs and what ignoring rho costs."""
    for epochs in EPOCHS:
        options = {"fit_intercept": False, "max_iter": epochs, "tol": None, "random_state": 0}
        model = SGDClassifier(objective.loss, alpha=objective.alpha, **options)
        yield timed_fit(model, objective, optimum)


METHODS: dict[str, Method] = {
    "Algorithm 1": algorithm_1,
    "certified": certified,
    "gradient descent": gradient_descent,
    "CVXPY": cvxpy,
    "plain SGD": plain_sgd,
}
