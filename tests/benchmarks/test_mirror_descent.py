"""`bandit_mirror_descent` at its defaults: the cost of a step, and how near it comes."""

import math

import numpy as np
import pytest

from fast import bandit_mirror_descent, worst_case
from fdro import RobustClassifier
from tests.oracle_problems import SMALL, newsvendor


@pytest.mark.parametrize("k", [2, 1])
def test_a_step_beside_its_oracle(k, time_ratio, figure):
    rng, n, steps = np.random.default_rng(0), 1000, 2000
    X, y, x0 = rng.normal(size=(n, 20)), rng.normal(size=n), np.zeros(20)

    def oracle(i, x):
        error = X[i] @ x - y[i]
        return error**2, 2 * error * X[i]

    def oracle_alone():
        for step in range(
            5 * steps
        ):  # about as long as the run, so a busy machine slows both alike
            oracle(step % n, x0)

    ratio = 5 * time_ratio(
        lambda: bandit_mirror_descent(oracle, x0, n, rho=1.92, k=k, steps=steps, seed=0),
        oracle_alone,
        rounds=30,
    )
    figure(f"`bandit_mirror_descent`, k = {k}: step / its 20-feature oracle", ratio, at_most=5)


@pytest.mark.parametrize("name", SMALL)
def test_small_problems_at_any_scale_and_offset(name, figure):
    problem, errors = SMALL[name], []
    for k in 2, 1, 0:
        optimum = problem.optimum(k=k)
        for seed, (scale, offset) in enumerate([(1e-4, 1e3), (1, 0), (1e4, -1e9)]):
            x = problem.solve(scale, offset, k=k, seed=seed)
            errors.append(100 * (problem.risk(x, k=k) / optimum - 1))
    figure(f"`bandit_mirror_descent`, {name}: worst error of 9 runs, %", max(errors), at_most=3)


def test_a_newsvendor(figure):
    problem = newsvendor()
    errors = [
        100
        * (problem.risk(problem.solve(steps=50_000, k=k, seed=0), k=k) / problem.optimum(k=k) - 1)
        for k in (2, 1, 0)
    ]
    figure(
        "`bandit_mirror_descent`, newsvendor: worst error of 3 runs, %", max(errors), at_most=0.3
    )


def test_logistic_regression_after_five_epochs(adult, figure):
    rows, alpha = adult.X.toarray() * adult.y[:, None], 1e-3
    n, d = rows.shape

    def oracle(i, x):
        odds = math.exp(-rows[i] @ x)
        return math.log1p(odds) + alpha / 2 * (x @ x), alpha * x - odds / (1 + odds) * rows[i]

    x = bandit_mirror_descent(oracle, np.zeros(d), n, rho=0.1 * n, steps=5 * n, seed=0).x
    losses = np.logaddexp(0, -rows @ x) + alpha / 2 * (x @ x)
    best = RobustClassifier(radius=0.1, alpha=alpha, fit_intercept=False).fit(adult.X, adult.y)
    error = 100 * (worst_case(losses, rho=0.1 * n) @ losses / best.objective_ - 1)
    figure(f"`bandit_mirror_descent`, {adult.name}, 5 epochs: error, %", error, at_most=0.6)
