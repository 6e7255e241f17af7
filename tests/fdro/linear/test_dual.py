"""The lower bound from sums that are taken block by block."""

import numpy as np
import pytest

from fdro._linear.design import Design
from fdro._linear.dual import DualSums
from fdro._linear.solvers.newton.solve import solve_newton
from tests.linear_problems import BINARY, REGRESSION, small_problem


def bound_by_blocks(problem, weights, slopes):
    parts = []
    for rows in (slice(0, 1), slice(1, 1), slice(1, 10), slice(10, 24)):
        design = Design(problem.design.X[rows], fit_intercept=True)
        loss = type(problem.loss)(problem.loss.y[rows])
        admissible = loss.admissible(slopes[:, rows])
        parts.append(DualSums.by_sign(design, loss, 5 * weights[rows], admissible))
    rising, falling = map(DualSums.total, zip(*parts, strict=True))
    return DualSums.balanced(rising, falling).scaled(1 / 5).bound(problem.alpha, problem.max_norm)


def optimum_and_slopes(problem):
    best = solve_newton(problem, tol=1e-13, max_iter=100)
    return best, problem.loss.slopes(problem.residuals(best.coef, best.intercept))


@pytest.mark.parametrize("loss", ["log_loss", "squared_error"])
def test_it_meets_the_optimum(loss):
    problem = small_problem(loss)
    best, slopes = optimum_and_slopes(problem)
    assert 0 < best.objective - bound_by_blocks(problem, best.weights, slopes) < 1e-7


@pytest.mark.parametrize("loss", [*BINARY, *REGRESSION])
def test_unbalanced_slopes_never_lift_it_above_the_optimum(loss):
    problem = small_problem(loss, alpha=1.0)
    best, slopes = optimum_and_slopes(problem)
    shifts = np.linspace(-0.5, 0.5, 11)
    bounds = [bound_by_blocks(problem, best.weights, slopes + shift) for shift in shifts]
    assert 0.5 * best.objective < max(bounds) <= best.objective
