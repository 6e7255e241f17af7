"""With a faint ridge on separable classes, the hinge loss gives the shortest separating model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fdro._linear.solvers.newton.solve import solve_newton
from fdro._linear.stopping import allowed_gap
from tests.linear_problems import problem_of

# The nearest points of the two classes are (1, 1) and (2.5, 3), which lie 2.5 apart.
X = np.array([[1.0, 1], [0, 1], [1, -2], [-3, 0], [2.5, 3], [4, 2.5], [2, 5]])
Y = np.array([-1.0, -1, -1, -1, 1, 1, 1])
COEF = np.array([1.5, 2]) * 2 / 2.5**2


@pytest.mark.parametrize(
    "options",
    [
        {"rho": 1.0},
        {"share": 0.3, "sample_weight": np.linspace(0.01, 3, 7)},
        {"rho": 1.0, "k": 0.0, "max_norm": 0.81},
    ],
    ids=["ball", "share", "max_norm"],
)
@pytest.mark.parametrize("alpha", [1e-3, 1e-8, 1e-30, 1e-200])
@pytest.mark.parametrize("tol", [1e-4, 1e-16])
def test_it_is_found_and_proved_to_its_own_scale(alpha, tol, options):
    problem, calls = problem_of(X, Y, "hinge", alpha=alpha, **options), []
    found = solve_newton(problem, tol=tol, max_iter=60, progress=lambda *call: calls.append(call))
    optimum = alpha / 2 * COEF @ COEF
    assert found.objective - found.gap <= optimum <= found.objective * (1 + 1e-15)
    assert found.gap <= allowed_gap(problem, tol, found.objective, found.rounding)
    assert found.gap <= (tol + 1e-9) * optimum
    assert found.rounding <= 1e-9 * optimum  # It excuses a gap, so it must not be inflated.
    assert_allclose([*found.coef[0], *found.intercept], [*COEF, -1 - COEF.sum()], atol=0.02)
    assert found.n_iter - 1 <= len(calls) <= found.n_iter


def test_a_norm_ball_too_small_for_the_margin_leaves_a_loss():
    problem = problem_of(X, Y, "hinge", rho=0.0, alpha=1e-30, max_norm=0.76)
    found = solve_newton(problem, tol=1e-8, max_iter=60)
    assert_allclose(found.coef[0], 0.95 * COEF, atol=1e-3)
    assert found.objective == pytest.approx(2 * 0.05 / 7)


@pytest.mark.parametrize("max_iter", [1, 2, 3, 4, 6])
def test_it_keeps_to_max_iter_and_its_gap_still_holds(max_iter):
    problem = problem_of(X, Y, "hinge", rho=1.0, alpha=1e-30)
    found = solve_newton(problem, tol=1e-12, max_iter=max_iter)
    assert found.objective - found.gap <= 1e-30 / 2 * COEF @ COEF
    assert found.rounding <= 1e-9 * found.objective
    if found.status != "solved":
        assert (found.status, found.n_iter) == ("out of iterations", max_iter)
    else:
        assert (found.n_iter <= max_iter, found.gap < 1e-40) == (True, True)
