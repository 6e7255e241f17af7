"""The solver "auto" stops at the optimum and no sooner, also where rounding hides the way."""

import numpy as np
import pytest

from fdro._linear.conditioning import solve_conditioned
from fdro._linear.shortfall import warn_of_shortfall
from fdro._linear.solvers.newton.solve import solve_newton
from tests.linear_problems import BINARY, REGRESSION, changed, problem_of, sample, small_problem


def solved(problem, tol=1e-6):
    found = solve_newton(problem, tol=tol, max_iter=100)
    assert found.status == "solved"
    return found


@pytest.mark.parametrize("cell", [1e9, 1e15])
@pytest.mark.parametrize("loss", BINARY)
def test_a_huge_cell_that_the_other_rows_fit_does_not_fake_convergence(loss, cell):
    X, y = sample(loss, noise=1.5)
    others = solved(problem_of(X, y, loss, rho=0.0, alpha=0.0, max_norm=99.0))
    X, y = np.r_[X, [[cell * np.sign(others.coef[0, 0]), 0]]], np.r_[y, 1]
    found = solved(problem_of(X, y, loss, rho=0.0, alpha=0.0))
    assert found.objective == pytest.approx(others.objective * 24 / 25, rel=3e-6)


def test_a_row_that_hides_two_features_from_the_hessian_is_not_called_solved():
    X, y = sample("squared_error")
    X[0] = 1e18
    found = solve_newton(problem_of(X, y, "squared_error", rho=0.0, alpha=0), tol=1e-6, max_iter=40)
    # The huge row is fitted by any model whose two coefficients nearly cancel.
    others = np.linalg.lstsq(np.c_[X[1:, 0] - X[1:, 1], np.ones(23)], y[1:])[1][0] / 24
    assert found.status != "solved" or found.objective <= others * (1 + 1e-5)


@pytest.mark.parametrize("loss", BINARY)
def test_a_feature_that_occurs_in_one_class_only_removes_its_rows(loss):
    X, y = sample(loss, noise=1.5)
    rare = (np.arange(24) < 6) & (y > 0)
    others = solved(problem_of(X[~rare], y[~rare], loss, rho=0.0, alpha=0.0, max_norm=99.0))
    found = solved(problem_of(np.c_[X, rare], y, loss, rho=0.0, alpha=0.0))
    assert found.objective == pytest.approx(others.objective * np.mean(~rare), rel=3e-6)


def test_a_huge_cell_against_the_other_rows_removes_its_feature_beside_a_rare_one():
    X, y = sample("log_loss", noise=1.5)
    rare = (np.arange(24) < 6) & (y > 0)
    others = problem_of(X[~rare, 1:], y[~rare], "log_loss", rho=0.0, alpha=0.0, max_norm=99.0)
    X = np.r_[np.c_[X, rare], [[-1e12 * np.sign(X[:, 0] @ y), 0, 0]]]
    found = solved(problem_of(X, np.r_[y, 1], "log_loss", rho=0.0, alpha=0.0))
    assert found.objective == pytest.approx(solved(others).objective * sum(~rare) / 25, rel=3e-6)


@pytest.mark.parametrize("loss", [*BINARY, *REGRESSION])
def test_nearly_collinear_features_reach_the_optimum_of_their_differences(loss):
    X, y = sample(loss, noise=1.5)
    X += 2.0**30
    plain = np.c_[X[:, 0] - X[:, 1], X[:, 1] / 2.0**30]
    problem = problem_of(X, y, loss, rho=1.0, alpha=0.0, fit_intercept=False)
    expected = solved(changed(problem, X=plain, max_norm=99.0)).objective
    assert solved(problem).objective == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("penalty", [{"alpha": 0.0}, {"alpha": 0.0, "max_norm": 9.0}], ids=str)
@pytest.mark.parametrize("loss", REGRESSION)
def test_an_exact_fit_ends_at_rounding(loss, penalty):
    X, _ = sample(loss)
    found = solved(problem_of(X, X @ [1.3, -2] + 3, loss, rho=1.0, **penalty))
    assert [*found.coef[0], *found.intercept] == pytest.approx([1.3, -2, 3], abs=1e-12)
    assert found.n_iter <= 30


@pytest.mark.parametrize("loss", ["log_loss", "multinomial"])
def test_separable_classes_with_huge_features_are_proved_as_far_as_their_loss_allows(loss):
    X, y = sample(loss, noise=0)
    found = solved(problem_of(1e12 * X, y, loss, rho=1.0, alpha=1e-4))
    assert found.gap <= (1e-6 * found.objective if loss == "log_loss" else 1e-15)
    assert loss == "log_loss" or found.n_iter < 50


@pytest.mark.parametrize("tol", [1e-2, 1e-4, 1e-8])
@pytest.mark.parametrize("loss", ["log_loss", "absolute_error"])
def test_without_a_proof_tol_still_bounds_the_error(loss, tol):
    problem = small_problem(loss, alpha=0.0)
    best = solved(changed(problem, max_norm=99.0), tol=1e-10)
    assert solved(problem, tol).objective <= best.objective * (1 + tol)


@pytest.mark.parametrize(("offset", "level"), [(0.0, 40.0), (1e6 / 3, 0.0), (1e6 / 3, 1e9 / 7)])
@pytest.mark.parametrize("loss", REGRESSION)
def test_an_exact_fit_whose_error_is_the_rounding_of_its_intercept_does_not_warn(
    loss, offset, level
):
    X, _ = sample(loss)
    X += offset
    problem = problem_of(X, X @ [1.3, -2] + level, loss, rho=1.0, alpha=0.0, max_norm=9.0)
    found = solve_conditioned(problem, solved)
    warn_of_shortfall(problem, found, 1e-6)
    assert found.coef[0] == pytest.approx([1.3, -2], abs=1e-6)
