"""How often a plain `.solve()` fails on the robust risk, over generated portfolios."""

import warnings

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import minimize

import fdro
import fdro.cvxpy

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


def own_atoms(losses, radius, k):
    """The risk at k = 2 while no weight is 0, from CVXPY's own atoms."""
    return cp.mean(losses) + np.sqrt(2 * radius) * cp.std(losses)


def outcome(seed, scales=(0.01, 1, 1e4, 1e7), budget=1, atom=fdro.cvxpy.robust_risk):
    rng = np.random.default_rng(seed)
    days, assets = rng.choice([60, 250, 500]), rng.choice([3, 5, 10])
    noise = rng.standard_t(rng.choice([4, 100]), size=(days, assets))
    returns = np.linspace(0.2, 1, assets) + np.linspace(1, 4, assets) * noise
    returns /= returns.std()
    scale = rng.choice(scales)
    size = {"k": EVERY_K[seed % len(EVERY_K)], "radius": rng.choice([0.01, 0.1, 1])}

    holdings = cp.Variable(assets, nonneg=True)
    risk = atom(-scale * returns @ holdings, **size)
    problem = cp.Problem(cp.Minimize(risk), [cp.sum(holdings) == budget])
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve()
    except cp.SolverError:
        return "not solved"
    if problem.status != cp.OPTIMAL:
        return "not solved"
    if atom is own_atoms:
        return "solved"
    error = abs(risk.value / (scale * budget) - least_risk(returns, **size))
    return "right" if error <= 1e-5 else "called optimal, but off by over 1e-5 deviations"


CASES = {
    "300 portfolios": (300, {}),
    "40 with holdings that sum to 1e6": (40, {"scales": [0.01], "budget": 1e6}),
    "those 40 by CVXPY's own atoms": (40, {"scales": [0.01], "budget": 1e6, "atom": own_atoms}),
}


@pytest.mark.parametrize("name", CASES)
def test_failures_of_a_plain_solve(name, figure):
    count, options = CASES[name]
    outcomes = [outcome(seed, **options) for seed in range(count)]
    for kind in sorted(set(outcomes)):
        figure(f"`fdro.cvxpy`, {name}: {kind}", outcomes.count(kind))
