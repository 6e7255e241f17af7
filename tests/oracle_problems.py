"""Small problems for `bandit_mirror_descent`, with optima from full-batch solvers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import optimize

from fast import bandit_mirror_descent, worst_case


class OracleProblem(NamedTuple):
    """Loss i is `loss(rows[i] @ x - targets[i])`, which also returns its slope."""

    rows: np.ndarray
    targets: np.ndarray
    loss: Callable
    rho: float
    domain: str = "ball"

    def start(self):
        d = self.rows.shape[1]
        return np.full(d, 1 / d if self.domain == "simplex" else 0.0)

    def risk_and_gradient(self, x, **ball):
        losses, slopes = self.loss(self.rows @ x - self.targets)
        p = worst_case(losses, rho=self.rho, **ball)
        return p @ losses, (p * slopes) @ self.rows

    def risk(self, x, **ball):
        return self.risk_and_gradient(x, **ball)[0]

    def optimum(self, **ball):
        x0, options = self.start(), {}
        if x0.size == 1:
            ends = self.targets.min(), self.targets.max()
            return optimize.minimize_scalar(lambda x: self.risk([x], **ball), bounds=ends).fun
        if self.domain == "simplex":
            options["constraints"] = optimize.LinearConstraint(np.ones(x0.size), 1, 1)
            options["bounds"] = optimize.Bounds(0, 1)
        found = optimize.minimize(
            lambda x: self.risk_and_gradient(x, **ball), x0, jac=True, tol=1e-9, **options
        )
        return found.fun

    def solve(self, scale=1.0, offset=0.0, steps=10_000, **options):
        """Algorithm 1's x, when it is shown the losses times `scale` plus `offset`."""

        def oracle(i, x):
            loss, slope = self.loss(self.rows[i] @ x - self.targets[i])
            return scale * loss + offset, scale * slope * self.rows[i]

        options |= {"rho": self.rho, "domain": self.domain, "steps": steps}
        return bandit_mirror_descent(oracle, self.start(), len(self.rows), **options).x


def absolute(error):
    return abs(error), np.sign(error)


def squared(error):
    return error * error, 2 * error


def distance(points):
    return OracleProblem(np.ones((len(points), 1)), np.array(points, float), absolute, 3.0)


def regression(loss, n=200, d=5, noise=1.0, radius=0.3):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(n, d))
    targets = rows @ rng.normal(size=d) * np.sqrt(5 / d) + noise * rng.standard_t(4, n)
    return OracleProblem(rows, targets, loss, radius * n)


def newsvendor():
    """An unsold item costs 1, and a missed sale 4."""

    def cost(surplus):
        slope = 5.0 * (surplus > 0) - 4
        return slope * surplus, slope

    demands = np.random.default_rng(0).lognormal(3, 0.7, 1000)
    return OracleProblem(np.ones((1000, 1)), demands, cost, 100.0)


def portfolio():
    costs = 1 + np.random.default_rng(0).normal(size=(200, 6)) * np.linspace(0.2, 1, 6)
    return OracleProblem(costs, np.zeros(200), lambda cost: (cost, 1.0), 20.0, "simplex")


SMALL = {
    "distance to 0, 10 and 100": distance([0, 10, 100]),
    "absolute error": regression(absolute),
    "squared error": regression(squared),
    "portfolio": portfolio(),
}
