from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from fdro._linear.certificate import evaluate
from fdro._linear.conditioning import solve_conditioned
from fdro._linear.solvers.newton.solve import solve_newton
from tests.linear_problems import changed, problem_of, settings_of, small_problem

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
    problem = problem_of(form(X), np.array([10.0, 12, 11]), "squared_error", 2.0, 1.0, 1.0)
    solution, seen = handed_over(problem)
    assert sparse.issparse(seen.design.X) == sparse.issparse(problem.design.X)
    assert_array_equal(seen.design.X @ np.eye(5), X - [4, -8, 0, 0, 7])
    assert_array_equal(seen.loss.y, [0, 2, 1])
    assert_array_equal(problem.design.X @ np.eye(5), X)
    assert solution.intercept == [2 + 10 - 3]
    assert (solution.gap, solution.n_iter, solution.status) == (0.5, 3, "stalled")


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_features_are_not_copied_without_need(form):
    problem = problem_of(
        form(X), np.array([10.0, 12, 11]), "squared_error", 2.0, 1.0, 1.0, None, False
    )
    assert handed_over(problem)[1] is problem
    problem = changed(problem, X=form(X * [[1], [-1], [0]]), fit_intercept=True)
    assert handed_over(problem)[1].design.X is problem.design.X


def test_features_and_targets_are_shifted_independently():
    far, near = np.array([-10.0, -12, -11]), np.array([-1.0, -2.5, -2])
    problem = problem_of(X, near, "squared_error", 2.0, 1.0, 1.0)
    _, seen = handed_over(problem)
    assert (seen.design.X[:, 4].tolist(), seen.loss.y.tolist()) == ([0, 0, 0], near.tolist())
    problem = changed(problem, X=X - X[0])
    assert handed_over(problem)[1] is problem
    assert handed_over(changed(problem, y=far))[1].loss.y.tolist() == [2, 0, 1]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_data_that_are_all_zero_are_not_too_small(form):
    problem = problem_of(form(np.zeros((3, 5))), np.zeros(3), "squared_error", 2.0, 1.0, 1.0)
    assert solve_conditioned(problem, solve).objective == 0


def test_an_empty_last_column_survives_the_shift():
    features = sparse.csr_array(X * [1, 1, 1, 1, 0])
    assert handed_over(problem_of(features, np.ones(3), "hinge", 2.0, 1.0, 1.0))[
        1
    ].design.X.shape == (3, 5)


def test_offsets_of_a_billion_change_only_the_intercept():
    near = small_problem("absolute_error")
    near = changed(near, X=np.round(64 * near.design.X) / 64, y=np.round(64 * near.loss.y) / 64)
    far = solve_conditioned(
        changed(near, X=near.design.X + 2.0**30, y=near.loss.y - 2.0**30), solve
    )
    expected = solve(near)
    assert_allclose(far.coef, expected.coef, atol=1e-4)
    assert far.objective - far.gap <= expected.objective
    assert far.gap < 1e-6


@pytest.mark.parametrize("loss", ["squared_error", "hinge"])
def test_the_objective_is_exact_despite_large_offsets(loss):
    near = small_problem(loss)
    far = changed(near, X=near.design.X + 1e10, y=near.loss.y + 1e10 * near.loss.regression)
    model = solve_conditioned(far, solve)
    rational = np.vectorize(Fraction, otypes=[object])
    scores = rational(far.design.X) @ rational(model.coef[0]) + Fraction(model.intercept[0])
    y = rational(far.loss.y)
    losses = (scores - y) ** 2 if far.loss.regression else np.maximum(0, 1 - y * scores)
    expected = far.weight_set.risk(losses.astype(float))[0] + far.penalty(model.coef)
    assert model.objective == pytest.approx(expected, rel=1e-13, abs=0)


@pytest.mark.parametrize("size", [1e200, -1e51, 1e-51])
@pytest.mark.parametrize("name", ["X", "y"])
def test_values_that_would_overflow_or_underflow_are_refused(name, size):
    problem = small_problem("squared_error")
    extreme = changed(problem, **{name: np.full_like(settings_of(problem)[name], size)})
    message = rf"largest value in {name} has size .* outside the 1e-50 to 1e\+50 .* scale {name}"
    with pytest.raises(ValueError, match=message):
        solve_conditioned(extreme, solve)


@pytest.mark.parametrize("size", [1e50, -1e-50])
def test_the_limits_themselves_are_allowed(size):
    problem = small_problem("squared_error", fit_intercept=False)
    extreme = changed(problem, y=np.full_like(problem.loss.y, size))
    assert solve_conditioned(extreme, lambda problem: problem) is extreme
