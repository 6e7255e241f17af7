from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fdro._linear.certificate import evaluate, lower_bound, proved_by_own_slopes
from fdro._linear.products import compensated_product
from fdro._linear.solvers.by_reference import solve_by_reference
from fdro._linear.solvers.newton.solve import solve_newton
from tests.linear_problems import LOSSES, changed, problem_of, small_problem

ONE_ROW = problem_of(
    np.array([[2.0]]), np.array([3.0]), "squared_error", 2.0, 1.0, 4.0, None, False
)


def certify(problem, coef, intercept):
    return proved_by_own_slopes(problem, evaluate(problem, coef, intercept))


def test_the_objective_is_the_robust_risk_plus_the_ridge():
    problem = problem_of(
        np.eye(4)[:, :1], np.array([2.0, 1, 2, 3]), "absolute_error", 2.0, 0.5, 0.5
    )
    model = evaluate(problem, [2.0], -1.0)  # the losses are 1, 2, 3, 4
    assert model.objective == pytest.approx(3.05901699 + 1)
    assert model.weights @ [1, 2, 3, 4] == pytest.approx(3.05901699)
    assert (model.coef.shape, model.intercept.shape) == ((1, 1), (1,))
    assert (model.gap, model.n_iter) == (np.inf, 0)


@pytest.mark.parametrize(
    ("alpha", "max_norm", "coef", "optimum"),
    [(4.0, None, 1.0, 3.0), (4.0, 1.5, 1.0, 3.0), (4.0, 0.5, 0.5, 4.5), (0.0, 0.5, 0.5, 4.0)],
)
def test_the_bound_is_tight_at_the_optimum_and_rounds_down(alpha, max_norm, coef, optimum):
    problem = changed(ONE_ROW, alpha=alpha, max_norm=max_norm)  # (2 w - 3)^2 + alpha w^2 / 2
    model = certify(problem, [coef], 0.0)
    assert model.objective == optimum
    assert 0 < model.gap < 2e-13


def test_a_model_keeps_the_better_bound():
    assert certify(ONE_ROW, [0.0], 0.0).gap == 9  # no loss is negative
    model = evaluate(ONE_ROW, [0.0], 0.0).proved_by(certify(ONE_ROW, [1.0], 0.0).bound)
    assert proved_by_own_slopes(ONE_ROW, model).gap == pytest.approx(6)


def test_nothing_is_proved_without_alpha_or_max_norm():
    assert certify(changed(ONE_ROW, alpha=0.0), [1.5], 0.0).gap == np.inf


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("loss", LOSSES)
def test_no_weights_or_slopes_give_a_bound_above_the_optimum(loss, fit_intercept):
    """They are pushed from the optimal ones in the ways that would pay if they went unchecked."""
    problem = small_problem(loss, fit_intercept=fit_intercept)
    best = solve_newton(problem, tol=1e-9, max_iter=100)
    residuals = problem.residuals(best.coef, best.intercept)
    slopes = problem.loss.slopes(residuals)
    tilt = np.linspace(1, -1, len(slopes))[:, None]
    bounds = [
        lower_bound(problem, 2 * best.weights**power, growth * slopes + shift * tilt).value
        for power in (1, 1.5)
        for growth in (1, 1.2)
        for shift in (-0.1, 0, 0.1)
    ]
    assert 0.5 * best.objective < max(bounds) <= best.objective


@pytest.mark.parametrize("loss", LOSSES)
def test_a_solution_carries_the_weights_and_slopes_that_prove_its_gap(loss):
    problem = small_problem(loss)
    best = solve_newton(problem, tol=1e-9, max_iter=100)
    again = lower_bound(problem, best.bound.weights, best.bound.slopes)
    assert again.value == pytest.approx(best.objective - best.gap, rel=1e-13)
    assert_allclose(best.bound.slopes @ best.bound.weights, 0, atol=1e-15)


@pytest.mark.parametrize(
    ("loss", "options"),
    [("hinge", {"max_norm": 0.3, "fit_intercept": False}), ("squared_error", {"k": 1.0})],
)
def test_the_answer_of_cvxpy_is_certified(loss, options):
    problem = small_problem(loss, **options)
    found, best = solve_by_reference(problem), solve_newton(problem, tol=1e-10, max_iter=100)
    assert -best.gap <= found.objective - best.objective <= found.gap < 1e-5
    assert np.linalg.norm(found.coef) <= (problem.max_norm or np.inf) * (1 + 1e-15)
    assert found.n_iter > 0


def test_weights_outside_the_ball_are_drawn_towards_its_centre():
    problem = problem_of(
        np.zeros((2, 1)), np.array([0.0, 1]), "absolute_error", 2.0, 0.5, 1, None, False
    )
    assert lower_bound(problem, np.array([0.0, 5]), [-1, -1]).value == pytest.approx(0.75)


def test_a_count_is_as_good_as_repeating_the_row():
    counts = np.arange(24) % 3 + 1
    weighted = small_problem("log_loss", sample_weight=counts.astype(float))
    X, y = (np.repeat(each, counts, axis=0) for each in (weighted.design.X, weighted.loss.y))
    repeated = changed(weighted, X=X, y=y, sample_weight=None)
    best = solve_newton(repeated, tol=1e-9, max_iter=100)
    found = certify(weighted, best.coef, best.intercept)
    assert found.objective == pytest.approx(best.objective, rel=1e-13)
    assert found.weights == pytest.approx(np.bincount(np.repeat(range(24), counts), best.weights))
    assert found.gap < 1e-6
    assert evaluate(weighted, found.coef, found.intercept).objective == found.objective


@pytest.mark.parametrize("coef", 2.0 ** np.arange(44, 53))
def test_the_bound_holds_for_a_pull_as_small_as_rounding(coef):
    """The features differ by a few ulps, which a huge coefficient can use to fit both rows."""
    X, y = np.array([[1.0], [1 + 1 / coef]]), np.array([0.0, 1.0])
    problem = problem_of(X, y, "absolute_error", 2.0, 0.0, 0.0, max_norm=coef)
    assert evaluate(problem, [coef], -coef).objective == 0
    assert lower_bound(problem, np.ones(2), [1, -1]).value == 0


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_compensated_product_keeps_what_a_plain_sum_loses(form):
    X = np.array([[1.0, 0, -2]] + [[2.0**-54, 3, 0]] * 200)
    multipliers = np.array([np.ones(201), np.full(201, -2.0)])
    totals, sizes = compensated_product(form(X), multipliers)
    first = float(1 + Fraction(200, 2**54))
    assert first > 1
    assert totals.tolist() == [[first, 600, -2], [-2 * first, -1200, 4]]
    assert_allclose(sizes, np.abs(totals))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_each_row_has_its_own_multiplier(form):
    X, multipliers = np.array([[1.0, 0], [0, 0], [-3, 5]]), np.array([[2.0, 7, 4]])
    totals, sizes = compensated_product(form(X), multipliers)
    assert (totals.tolist(), sizes.tolist()) == ([[-10, 20]], [[14, 20]])
