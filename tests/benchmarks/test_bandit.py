"""Algorithm 1 on linear models: the cost of a step, and the error after 100 epochs."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import SGDClassifier

from fdro._linear.solvers.bandit.game import Game
from fdro._linear.solvers.bandit.solve import Schedule, solve_bandit
from fdro._linear.solvers.newton.solve import solve_newton
from tests import linear_problems
from tests.benchmarks.charts import Mark


def problem_of(X, y, *, k=2.0, rho=1.92, loss="log_loss"):
    return linear_problems.problem_of(X, y, loss, k, rho, alpha=1e-3, fit_intercept=False)


def error_of(problem, solution):
    """An upper bound on the true error, from the certified solver."""
    best = solve_newton(problem, tol=1e-7, max_iter=1000)
    error = solution.objective - best.objective
    assert error <= solution.gap
    return error + best.gap


def test_a_step_beside_scikit_learn(adult, time_ratio, figure):
    problem = problem_of(adult.X, adult.y)
    sgd = SGDClassifier("log_loss", alpha=1e-3, fit_intercept=False, max_iter=30, tol=None)
    ratio = time_ratio(
        lambda: solve_bandit(problem, epochs=30, seed=0), lambda: sgd.fit(adult.X, adult.y)
    )
    error = error_of(problem, solve_bandit(problem, epochs=30, seed=0))
    figure(
        f"a step of Algorithm 1 / of `SGDClassifier`, {adult.name}",
        ratio,
        at_most=1.5,
        accuracy=f"{error:.0e} above the optimum after 30 epochs",
    )


@pytest.mark.parametrize("exponent", [4, 5, 6, 7])
def test_a_step_beside_uniform_draws(exponent, adult, time_ratio, figure):
    n, steps = 10**exponent, 10**6
    drawn = np.random.default_rng(0).integers(adult.y.size, size=n)
    X, y = sparse.csr_array(adult.X)[drawn], adult.y[drawn]
    games = []
    for rho in 1.92, 0.0:  # At rho = 0 the loop skips the adversary and draws uniformly.
        problem = problem_of(X, y, rho=rho)
        games.append(Game(problem, seed=0))
        Schedule(problem, games[-1], epochs=100).begin_stage(0.5)
    robust, uniform = games
    robust.engine.dense_step(np.random.default_rng(1).normal(size=n))  # so that the ball binds
    ratio = time_ratio(
        lambda: robust.advance(robust.run.done + steps),
        lambda: uniform.advance(uniform.run.done + steps),
    )
    figure(
        f"a step of Algorithm 1 / the same loop drawing uniformly, n = 1e{exponent}",
        ratio,
        at_most=2,
        accuracy=f"{robust.engine.dense_steps - 1} steps delayed",
        mark=Mark("Algorithm 1's step over uniform SGD's", "k = 2", "n", f"1e{exponent}"),
    )


@pytest.mark.parametrize(
    ("loss", "k", "target"),
    [("log_loss", 2.0, 1e-4), ("hinge", 2.0, 3e-4), ("log_loss", 1.0, 2e-3)],
)
def test_the_error_after_100_epochs(loss, k, target, adult, figure):
    problem = problem_of(adult.X, adult.y, k=k, rho=0.1 * adult.y.size, loss=loss)
    solution = solve_bandit(problem, epochs=100, seed=0)
    figure(
        f"Algorithm 1, {adult.name}, {loss}, k = {k:g}, rho = 0.1 n: error after 100 epochs",
        error_of(problem, solution),
        at_most=target,
        accuracy=f"proved gap {solution.gap:.0e}",
    )


def test_kullback_leibler_beside_chi_square(adult, time_ratio, figure):
    def fit(k):
        problem = problem_of(adult.X, adult.y, k=k, rho=0.1 * adult.y.size)
        return lambda: solve_bandit(problem, epochs=100, seed=0)

    ratio = time_ratio(fit(1.0), fit(2.0), rounds=2, warm_up=False)
    figure(f"Algorithm 1, {adult.name}, rho = 0.1 n: time at k = 1 / at k = 2", ratio, at_most=5)
