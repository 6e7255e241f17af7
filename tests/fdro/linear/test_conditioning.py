from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from fdro._linear.certificate import evaluate, robust_risk
from fdro._linear.conditioning import solve_conditioned
from fdro._linear.problem import Problem
from fdro._linear.solvers.newton.solve import solve_newton
from tests.linear_problems import small_problem

X = np.array([[4.0, -8, 4, 0, 7], [8, -4, 9, 1, 7], [5, -5, 5, 1, 7]])
solve = partial(solve_newton, tol=1e-9, max_iter=100)


def handed_over(problem):
    seen = []

    def spy(conditioned):
        seen.append(conditioned)
        return replace(evaluate(conditioned, np.ones(5), 2.0), gap=0.5, n_iter=3, status="stalled")

    return solve_conditioned(problem, spy), seen[0]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_only_columns_within_a_factor_of_two_are_shifted(form):
    problem = Problem(form(X), np.array([10.0, 12, 11]), "squared_error", 2.0, 1.0, 1.0)
    solution, seen = handed_over(problem)
    assert sparse.issparse(seen.X) == sparse.issparse(problem.X)
    assert_array_equal(seen.X @ np.eye(5), X - [4, -8, 0, 0, 7])
    assert_array_equal(seen.y, [0, 2, 1])
    assert_array_equal(problem.X @ np.eye(5), X)
    assert solution.intercept == [2 + 10 - 3]
    assert (solution.gap, solution.n_iter, solution.status) == (0.5, 3, "stalled")


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_features_are_not_copied_without_need(form):
    problem = Problem(
        form(X), np.array([10.0, 12, 11]), "squared_error", 2.0, 1.0, 1.0, None, False
    )
    assert handed_over(problem)[1] is problem
    problem = replace(problem, X=form(X * [[1], [-1], [0]]), fit_intercept=True)
    assert handed_over(problem)[1].X is problem.X


def test_features_and_targets_are_shifted_independently():
    far, near = np.array([-10.0, -12, -11]), np.array([-1.0, -2.5, -2])
    problem = Problem(X, near, "squared_error", 2.0, 1.0, 1.0)
    _, seen = handed_over(problem)
    assert (seen.X[:, 4].tolist(), seen.y.tolist()) == ([0, 0, 0], near.tolist())
    problem = replace(problem, X=X - X[0])
    assert handed_over(problem)[1] is problem
    assert handed_over(replace(problem, y=far))[1].y.tolist() == [2, 0, 1]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_data_that_are_all_zero_are_not_too_small(form):
    problem = Problem(form(np.zeros((3, 5))), np.zeros(3), "squared_error", 2.0, 1.0, 1.0)
    assert solve_conditioned(problem, solve).objective == 0


def test_an_empty_last_column_survives_the_shift():
    features = sparse.csr_array(X * [1, 1, 1, 1, 0])
    assert handed_over(Problem(features, np.ones(3), "hinge", 2.0, 1.0, 1.0))[1].X.shape == (3, 5)


def test_counts_are_scaled_with_rho():
    counts = np.array([2.0, 4, 6])
    _, seen = handed_over(
        Problem(X, np.array([1.0, -1, 1]), "hinge", 2.0, 8.0, 1.0, None, True, counts)
    )
    assert (seen.rho, seen.sample_weight.tolist(), seen.y.tolist()) == (
        2,
        [0.5, 1, 1.5],
        [1, -1, 1],
    )


def test_offsets_of_a_billion_change_only_the_intercept():
    near = small_problem("absolute_error")
    near = replace(near, X=np.round(64 * near.X) / 64, y=np.round(64 * near.y) / 64)
    far = solve_conditioned(replace(near, X=near.X + 2.0**30, y=near.y - 2.0**30), solve)
    expected = solve(near)
    assert_allclose(far.coef, expected.coef, atol=1e-4)
    assert far.objective - far.gap <= expected.objective
    assert far.gap < 1e-6


@pytest.mark.parametrize("loss", ["squared_error", "hinge"])
def test_the_objective_is_exact_despite_large_offsets(loss):
    near = small_problem(loss)
    far = replace(near, X=near.X + 1e10, y=near.y + 1e10 * near.regression)
    model = solve_conditioned(far, solve)
    rational = np.vectorize(Fraction, otypes=[object])
    scores = rational(far.X) @ rational(model.coef[0]) + Fraction(model.intercept[0])
    y = rational(far.y)
    losses = (scores - y) ** 2 if far.regression else np.maximum(0, 1 - y * scores)
    expected = robust_risk(far, losses.astype(float))[0] + far.penalty(model.coef)
    assert model.objective == pytest.approx(expected, rel=1e-13, abs=0)


@pytest.mark.parametrize("size", [1e200, -1e51, 1e-51])
@pytest.mark.parametrize("name", ["X", "y"])
def test_values_that_would_overflow_or_underflow_are_refused(name, size):
    problem = small_problem("squared_error")
    extreme = replace(problem, **{name: np.full_like(getattr(problem, name), size)})
    message = rf"largest value in {name} has size .* outside the 1e-50 to 1e\+50 .* scale {name}"
    with pytest.raises(ValueError, match=message):
        solve_conditioned(extreme, solve)


@pytest.mark.parametrize("size", [1e50, -1e-50])
def test_the_limits_themselves_are_allowed(size):
    problem = small_problem("squared_error", fit_intercept=False)
    extreme = replace(problem, y=np.full_like(problem.y, size))
    assert solve_conditioned(extreme, lambda problem: problem) is extreme
