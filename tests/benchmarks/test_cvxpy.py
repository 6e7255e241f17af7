"""How often a plain `.solve()` fails on the robust risk, over generated portfolios."""

import warnings

import cvxpy as cp
import numpy as np
from scipy.optimize import minimize

import fdro
import fdro.cvxpy

PORTFOLIOS = 300
EVERY_K = [-1, -0.01, 0, 0.5, 0.99, 1, 1.01, 1.5, 2, 3]


def least_risk(returns, **size):
    """By another method, on returns whose deviation is 1."""

    def risk_and_gradient(holdings):
        gradient = -fdro.robust_weights(-returns @ holdings, **size) @ returns
        return gradient @ holdings, gradient

    assets = returns.shape[1]
    limits = {
        "bounds": [(0, 1)] * assets,
        "constraints": {"type": "eq", "fun": lambda h: sum(h) - 1},
    }
    start = np.full(assets, 1 / assets)
    return minimize(risk_and_gradient, start, jac=True, method="SLSQP", tol=1e-13, **limits).fun


def outcome(seed):
    rng = np.random.default_rng(seed)
    days, assets = rng.choice([60, 250, 500]), rng.choice([3, 5, 10])
    noise = rng.standard_t(rng.choice([4, 100]), size=(days, assets))
    returns = np.linspace(0.2, 1, assets) + np.linspace(1, 4, assets) * noise
    returns /= returns.std()
    scale, budget = [(0.01, 1), (1, 1), (1e4, 1), (1e7, 1), (0.01, 1e6)][rng.integers(5)]
    size = {"k": EVERY_K[seed % len(EVERY_K)], "radius": rng.choice([0.01, 0.1, 1])}

    holdings = cp.Variable(assets, nonneg=True)
    risk = fdro.cvxpy.robust_risk(-scale * returns @ holdings, **size)
    problem = cp.Problem(cp.Minimize(risk), [cp.sum(holdings) == budget])
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve()
    except cp.SolverError:
        return "not solved"
    if problem.status != cp.OPTIMAL:
        return "not solved"
    error = abs(risk.value / (scale * budget) - least_risk(returns, **size))
    return "right" if error <= 1e-5 else "called optimal, but off by over 1e-5 deviations"


def test_failures_of_a_plain_solve(figure):
    outcomes = [outcome(seed) for seed in range(PORTFOLIOS)]
    for kind in sorted(set(outcomes)):
        figure(f"`fdro.cvxpy`, of {PORTFOLIOS} portfolios: {kind}", outcomes.count(kind))
    assert set(outcomes) <= {"right", "not solved"}
