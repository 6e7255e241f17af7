import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from fdro._linear.certificate import evaluate, proved_by_own_slopes
from fdro._linear.solvers.newton.multipliers import MethodOfMultipliers
from fdro._linear.solvers.newton.solve import solve_newton
from fdro._linear.stopping import allowed_gap
from tests.linear_problems import (
    BINARY,
    LOSSES,
    changed,
    problem_of,
    problems,
    sample,
    small_problem,
)

every_loss = pytest.mark.parametrize("loss", LOSSES)
classifiers = pytest.mark.parametrize("loss", [*BINARY, "multinomial"])


def certified(problem, tol=1e-9, max_iter=300):
    solution = solve_newton(problem, tol=tol, max_iter=max_iter)
    assert solution.status == "solved"
    assert 0 <= solution.gap <= allowed_gap(problem, tol, solution.objective, solution.rounding)
    assert solution.objective == evaluate(problem, solution.coef, solution.intercept).objective
    assert np.linalg.norm(solution.coef) <= (problem.max_norm or np.inf) * (1 + 1e-14)
    assert problem.design.fit_intercept or not solution.intercept.any()
    return solution


@pytest.mark.heavy
@every_loss
@settings(max_examples=settings().max_examples // 2)
@given(data=st.data())
def test_unscaled_problems_are_certified_for_every_set(loss, data):
    ks = [2.0, -10.0, -1.0, 0.0, 1e-9, 0.5, 1.0, 1.0001, 1.5, 3.0, 10.0]
    certified(
        data.draw(problems(loss, ks, unscaled=True, other_sets=data.draw(st.booleans()))), tol=1e-6
    )


def test_a_max_norm_far_above_the_model_is_proved_at_a_sharp_smoothing():
    rng = np.random.default_rng(2167)
    X, y = sample("squared_error", rows=40, features=2, seed=2167)
    X, y = X.round() * 10 ** rng.uniform(-2, 4, 2), y * 10 ** rng.uniform(-3, 3)
    settings = {"k": -10.0, "rho": 20.0, "alpha": 0.0, "max_norm": 2.0, "fit_intercept": False}
    certified(problem_of(X, y, "squared_error", **settings), tol=1e-6)


@pytest.mark.parametrize("rounded", [False, True])
def test_the_curvature_of_classes_that_are_almost_certain_is_not_lost(rounded):
    X, y = sample("multinomial", rows=8, features=10, seed=1153)
    X = (X.round() if rounded else X) * 10 ** np.random.default_rng(1153).uniform(-2, 4, 10)
    certified(problem_of(X, y, "multinomial", rho=1.92, alpha=0.0, max_norm=2.0), 1e-6, max_iter=60)


def test_steps_still_descend_when_the_multiplier_of_max_norm_is_lost_in_rounding():
    rng = np.random.default_rng(427)
    X, y = sample("multinomial", rows=8, features=10, seed=427)
    X, counts = sparse.csr_array(X.round() * 10 ** rng.uniform(-2, 4, 10)), rng.integers(1, 5, 8)
    settings = {"rho": 0.0, "alpha": 0.0, "max_norm": 2.0, "sample_weight": counts / counts.mean()}
    certified(problem_of(X, y, "multinomial", **settings), tol=1e-6)


@every_loss
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"k": 1.0, "fit_intercept": False},
        {"max_norm": 0.3},
        {"rho": None, "share": 0.6},
        {"rho": np.inf, "sample_group": [0, 1, 2] * 8},
    ],
    ids=["ball", "k = 1", "max_norm", "share", "worst group"],
)
def test_nine_digits_take_few_steps(loss, settings):
    solution = certified(small_problem(loss, **settings), max_iter=25)
    if "max_norm" in settings:
        assert np.linalg.norm(solution.coef) == pytest.approx(0.3)


@pytest.mark.parametrize("k", [-10.0, 10.0])
def test_a_wide_ball_at_an_extreme_k(k):
    certified(small_problem("absolute_error", k=k, rho=50.0), tol=1e-6, max_iter=30)


def test_ridge_regression_has_its_closed_form():
    problem = small_problem("squared_error", rho=0.0, fit_intercept=False)
    X, y = problem.design.X, problem.loss.y
    solution = certified(problem)
    assert_allclose(solution.coef[0], np.linalg.solve(X.T @ X + 24 * 0.05 / 2 * np.eye(2), X.T @ y))
    assert solution.n_iter == 1


@every_loss
@pytest.mark.parametrize("groups", [None, np.arange(24) % 5], ids=["rows", "groups"])
def test_too_many_features_to_factorise_reach_the_same_optimum(loss, groups):
    problem = small_problem(loss, max_norm=0.6, sample_group=groups)
    wide = changed(problem, X=np.pad(problem.design.X, [(0, 0), (0, 2000)]))
    assert certified(wide).objective == pytest.approx(certified(problem).objective, rel=2e-9)


@every_loss
def test_empty_columns_get_a_coefficient_of_zero(loss):
    problem = small_problem(loss)
    spread = sparse.csr_array(np.insert(problem.design.X, [0, 1, 1, 2], 0, axis=1))
    expected = np.insert(certified(problem).coef, [0, 1, 1, 2], 0, axis=1)
    assert_allclose(certified(changed(problem, X=spread)).coef, expected, atol=1e-6)


@pytest.mark.heavy
def test_a_million_sparse_features_need_no_dense_matrix():
    rng = np.random.default_rng(0)
    X = sparse.random_array(
        (20_000, 1_000_000), density=2e-6, format="csr", rng=rng
    )  # 160 GB dense
    certified(problem_of(X, rng.normal(size=20_000), "squared_error", 2.0, 0.0, 1e-2), tol=1e-4)


@every_loss
def test_an_early_stop_says_so_and_its_gap_still_holds(loss):
    problem = small_problem(loss)
    early = solve_newton(problem, tol=1e-12, max_iter=2)
    assert (early.status, early.n_iter) == ("out of iterations", 2)
    assert 0 < early.objective - certified(problem).objective <= early.gap


def test_an_early_stop_proves_at_least_what_its_own_slopes_do():
    problem = small_problem("log_loss", rho=0.0)
    early = solve_newton(problem, tol=1e-12, max_iter=1)
    alone = proved_by_own_slopes(problem, evaluate(problem, early.coef, early.intercept))
    assert early.gap <= alone.gap < 0.1


def test_a_tolerance_below_rounding_is_met_as_far_as_rounding_allows():
    solution = certified(small_problem("log_loss"), tol=1e-17, max_iter=20)
    assert solution.gap < 1e-13


@every_loss
def test_without_a_penalty_it_converges_but_proves_nothing(loss):
    problem = small_problem(loss, alpha=0.0)
    problem = changed(problem, X=problem.design.X[:, [0, 1, 1]] * [1, 1, 2])  # a singular Hessian
    free = solve_newton(problem, tol=1e-7, max_iter=100)
    assert (free.status, free.gap) == ("solved", np.inf)
    confined = certified(changed(problem, max_norm=100.0), tol=1e-8)
    assert free.objective == pytest.approx(confined.objective, rel=1e-7)


@classifiers
def test_a_huge_ball_gives_exactly_the_constant_model(loss):
    solution = certified(problem_of(*sample(loss, noise=2), loss, 2.0, 500.0, 0.05), tol=1e-6)
    assert not solution.coef.any()
    assert not solution.intercept.any()
    assert not np.signbit([*solution.coef.flat, *solution.intercept]).any()  # -0 would be printed


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error"])
def test_a_feature_of_no_use_leaves_exactly_the_intercept(loss):
    """Each target comes with both signs of the feature."""
    X, y = np.array([[0.1], [-0.1], [0.7], [-0.7], [0.3], [-0.3]]), np.repeat([3.0, 4.1, 9.0], 2)
    solution = certified(problem_of(X, y, loss, 2.0, 1.0, 0.05))
    assert not solution.coef.any()
    assert solution.intercept > 4


@classifiers
def test_a_ridge_keeps_separable_classes_off_the_boundary(loss):
    problem = problem_of(*sample(loss, noise=0), loss, 2.0, 1.0, 1e-5)
    solution = certified(problem, tol=1e-6)
    assert problem.is_separated_by(solution)
    confined = certified(changed(problem, max_norm=1e4), tol=1e-6)
    assert confined.objective == pytest.approx(solution.objective, rel=1e-5)


@classifiers
def test_separable_classes_end_on_the_boundary(loss):
    problem = problem_of(*sample(loss, noise=0), loss, 2.0, 1.0, 0.0, max_norm=1e4)
    solution = certified(problem, tol=1e-6)
    assert problem.is_separated_by(solution)
    assert np.linalg.norm(solution.coef) == pytest.approx(1e4)


@every_loss
def test_overlapping_classes_and_regressions_are_not_separated(loss):
    problem = small_problem(loss)
    solution = certified(problem, tol=1e-3)
    assert not problem.is_separated_by(solution)
    assert not problem.is_separated_by(evaluate(problem, 0 * solution.coef, 0 * solution.intercept))


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error"])
def test_targets_of_zero_are_fitted_at_once(loss):
    solution = certified(changed(small_problem(loss), y=np.zeros(24)))
    assert (solution.objective, solution.n_iter) == (0, 1)


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error"])
def test_a_regression_with_every_sign_right_is_not_separated(loss):
    problem = problem_of(np.array([[1.0], [-1]]), np.array([1.0, -1]), loss, 2.0, 1.0, 0.0)
    assert not problem.is_separated_by(evaluate(problem, [1], 0))
    assert changed(problem, loss="hinge").is_separated_by(evaluate(problem, [0.5], 0))


def test_progress_counts_digits_up_to_a_hundred_per_cent():
    calls = []
    solution = solve_newton(
        small_problem("log_loss"), tol=1e-9, max_iter=50, progress=lambda *call: calls.append(call)
    )
    assert len(calls) == solution.n_iter
    assert calls == sorted(calls)
    assert calls[0][0] >= 0
    assert calls[-1] == (100, 100)
    assert 30 < calls[-2][0] < 100


@pytest.mark.parametrize("alpha", [0.0, 1e-6])
def test_progress_is_never_negative(alpha):
    calls = []
    problem = small_problem("hinge", alpha=alpha)
    solve_newton(problem, tol=1e-9, max_iter=1, progress=lambda *call: calls.append(call))
    assert calls == [(0, 100)]


@every_loss
def test_features_of_zero_in_a_norm_ball(loss):
    problem = small_problem(loss, max_norm=1.0)
    assert not certified(changed(problem, X=0 * problem.design.X), tol=1e-6).coef.any()


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error"])
@pytest.mark.parametrize("unit", [2.0**-60, 2.0**60])
def test_other_units_change_neither_the_model_nor_the_work(loss, unit):
    problem = small_problem(loss, alpha=0.0)
    other = changed(problem, X=problem.design.X * 2.0**-30, y=problem.loss.y * unit)
    plain, scaled = (solve_newton(each, tol=1e-6, max_iter=50) for each in (problem, other))
    assert (scaled.status, scaled.n_iter) == ("solved", plain.n_iter)
    assert_allclose(scaled.coef, plain.coef * unit * 2.0**30, rtol=1e-12)


@every_loss
def test_a_few_steps_bring_another_solvers_gap_near_its_true_error(loss):
    problem = problem_of(*sample(loss, rows=400, features=4), loss, 2.0, 10.0, 1e-4)
    best = certified(problem)
    rough = evaluate(problem, best.coef * [1.05, 0.95, 1, 1], best.intercept)
    rough = proved_by_own_slopes(problem, rough)
    error, method = rough.objective - best.objective, MethodOfMultipliers(problem, 1e-9, rough)
    for _ in range(10):
        method.step(always_bound=True)
    assert rough.gap > 20 * error
    assert error <= rough.objective - method.bound <= 1.5 * error
