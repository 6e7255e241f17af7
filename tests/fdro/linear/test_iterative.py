"""The iterative methods inside a Newton step, against dense linear algebra and SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, optimize, sparse

from fdro._linear.certificate import evaluate
from fdro._linear.solvers.newton import preconditioners
from fdro._linear.solvers.newton.hessian import Hessian, cholesky_solver
from fdro._linear.solvers.newton.smoothing import Smoothing
from fdro._linear.solvers.newton.step import Direction, line_search, step_in_ball
from fdro._linear.solvers.newton.systems import Costs, LinearSystems, conjugate_gradients
from tests.linear_problems import changed, problem_of, sample, small_problem


def hessian_at_zero(problem):
    design, loss, weight_set = problem.design, problem.loss, problem.weight_set
    model, slopes = np.zeros((loss.outputs, design.width)), np.zeros((loss.outputs, design.rows))
    smoothing = Smoothing(loss, weight_set, weight_set.uniform, slopes, mu=1.5, nu=0.8)
    iterate = smoothing.at(model, design.scores(model) - loss.target)
    return Hessian(design, iterate, smoothing.jacobian(iterate), np.zeros(design.width))


def matrix_of(function, shape):
    units = np.eye(np.prod(shape))
    return np.array([function(unit.reshape(shape)).ravel() for unit in units])


def both_matrices(problem, preconditioner, ridge):
    """The Hessian, and the preconditioner's approximation of its inverse."""
    hessian = hessian_at_zero(problem)
    added = hessian.added_diagonal(ridge)
    exact = matrix_of(lambda direction: hessian.times(direction, added), hessian.shape)
    return exact, matrix_of(preconditioner(hessian, added), hessian.shape)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_scaling_by_column_inverts_the_hessian_of_uncorrelated_features(fit_intercept, form):
    X = linalg.hadamard(8)[:, 1:4] * [1e-2, 1, 1e3] + fit_intercept * np.array([0.3, -9, 0])
    options = {"rho": 0.0, "fit_intercept": fit_intercept}
    problem = problem_of(form(X), np.arange(8.0), "squared_error", **options)
    exact, inverse = both_matrices(problem, preconditioners.by_column, ridge=0.01)
    assert_allclose(inverse @ exact, np.eye(len(exact)), atol=1e-6)


def test_with_more_columns_than_rows_it_keeps_the_eigenvalues_of_the_ridge_together():
    X = np.random.default_rng(0).normal(size=(6, 40)) * np.r_[1e3, np.linspace(0.5, 2, 39)]
    problem = problem_of(X, np.arange(6.0), "squared_error", rho=0.0, fit_intercept=False)
    exact, inverse = both_matrices(problem, preconditioners.by_column, ridge=1e-3)
    eigenvalues = np.sort(np.linalg.eigvals(inverse @ exact).real)
    assert_allclose(eigenvalues[1:34], eigenvalues[1], rtol=1e-3)
    assert 0.2 < eigenvalues[34] <= eigenvalues[-1] < 3


def test_scaling_by_class_inverts_each_block_on_the_diagonal():
    problem = small_problem("multinomial", rho=0.0)
    exact, inverse = both_matrices(problem, preconditioners.by_class, ridge=0.01)
    blocks = exact * np.kron(np.eye(3), np.ones((3, 3)))
    assert_allclose(inverse @ blocks, np.eye(9), atol=1e-9)


@pytest.mark.parametrize("unit", [1e-9, 1.0, 1e9])
def test_conjugate_gradients_take_one_iteration_for_each_distinct_eigenvalue(unit):
    rng = np.random.default_rng(0)
    axes, scales = linalg.qr(rng.normal(size=(9, 9)))[0], np.logspace(-3, 3, 9)
    matrix = axes * np.repeat([1.0, 30, 900], 3) @ axes.T * np.outer(scales, scales)
    right = unit * scales * rng.normal(size=(1, 9))
    found, iterations = conjugate_gradients(lambda x: x @ matrix, lambda r: r / scales**2, right, 9)
    assert iterations == 3
    assert_allclose(found @ matrix, right, rtol=1e-6)


@pytest.mark.parametrize("loss", ["log_loss", "multinomial"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "costs", [Costs(np.inf, np.inf), Costs(np.inf, 0.0), Costs(2.0, np.inf)], ids=str
)
def test_every_way_to_solve_a_system_gives_nearly_the_newton_step(loss, form, costs):
    X, y = sample(loss, features=6)
    problem = problem_of(form(X @ np.triu(np.ones((6, 6)))), y, loss, rho=1.0)
    hessian, systems = hessian_at_zero(problem), LinearSystems(problem)
    systems.costs, systems.expected = costs, 1
    step = np.random.default_rng(0).normal(size=hessian.shape)
    step -= step.mean(axis=0) * (len(step) > 1)
    hessian.damping += 1e-6
    added = hessian.added_diagonal(0.05)
    right = hessian.times(step, added)
    for _ in range(2):  # the second time, it may have changed its preconditioner
        error = systems.solver(hessian, 0.05)(right) - step
        assert np.vdot(error, hessian.times(error, added)) < 0.01 * np.vdot(step, right)


def test_a_matrix_that_rounding_left_indefinite_is_factorised():
    matrix = np.array([[1.0, 1 + 1e-12], [1 + 1e-12, 1.0]])
    solve = cholesky_solver(matrix, np.ones(2), np.zeros(2))
    assert_allclose(solve(np.array([[2.0, 2.0]])), [[1, 1]], rtol=1e-3)


@pytest.mark.parametrize("guess", [0.0, 1e-3, 1e3])
@pytest.mark.parametrize("radius", [0.05, 1.0, 99.0])
def test_a_step_within_the_norm_ball_is_the_least_point_of_the_quadratic(radius, guess):
    matrix = np.array([[4.0, 1, 1], [1, 0.5, 0], [1, 0, 1]])
    model, gradient = np.array([[0.03, 0.0, 2.0]]), np.array([[1.0, -2, 0.5]])
    penalised = np.array([True, True, False])

    def solver_with(multiplier):
        return lambda right: right @ np.linalg.inv(matrix + np.diag(multiplier * penalised))

    step, multiplier = step_in_ball(solver_with, penalised, radius, model, gradient, guess)
    expected = optimize.minimize(
        lambda s: gradient[0] @ s + s @ matrix @ s / 2,
        np.zeros(3),
        constraints={"type": "ineq", "fun": lambda s: radius - np.hypot(*(model[0] + s)[:2])},
        tol=1e-13,
    ).x
    assert_allclose(step[0], expected, atol=1e-4 * radius)
    assert np.linalg.norm(penalised * (model + step)) <= radius * (1 + 1e-14)
    assert_allclose(-gradient - step @ matrix, multiplier * penalised * (model + step), atol=1e-3)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_constant_feature_leaves_the_preconditioner_positive(form):
    problem = changed(small_problem("squared_error", rho=0.0), X=form(np.ones((24, 1))))
    _, inverse = both_matrices(problem, preconditioners.by_column, ridge=0.0)
    assert np.isfinite(inverse).all()
    assert (inverse.diagonal() > 0).all()


def test_a_step_stays_in_the_norm_ball_though_its_search_runs_out(monkeypatch):
    monkeypatch.setattr("fdro._linear.solvers.newton.step.PROBES", 1)
    model, gradient, penalised = np.zeros((1, 2)), np.array([[3.0, 4.0]]), np.ones(2, bool)
    step, _ = step_in_ball(lambda m: lambda r: r / (1 + m), penalised, 0.5, model, gradient, 0.0)
    assert_allclose(step, [[-0.3, -0.4]])


@pytest.mark.parametrize("stretch", [-1.0, 0.1, 3.0, 30.0, 1e6])
@pytest.mark.parametrize("alpha", [0.01, 1.0])
def test_a_line_search_gets_nearly_all_of_the_fall_along_its_line(alpha, stretch):
    problem = small_problem("log_loss", rho=0.0, alpha=alpha)
    design, weight_set = problem.design, problem.weight_set
    model = np.array([[0.5, 0.2, 0.0]])

    def objective(model):
        return evaluate(problem, *design.split(model.reshape(1, 3))).objective

    step = -stretch * optimize.approx_fprime(model[0], objective)[None]
    smoothing = Smoothing(problem.loss, weight_set, weight_set.uniform, np.zeros((1, 24)), 1.0, 1.0)
    start = smoothing.at(model, design.scores(model))
    end, length = line_search(problem, smoothing, start, Direction(step, design.scores(step), 0.0))
    least = min(objective(model + t * step) for t in [0, *np.geomspace(1e-7, 1, 80)])
    assert 0 <= length <= 1
    assert_allclose(end.model, model + length * step)
    assert objective(end.model) - least <= 0.1 * (objective(model) - least)
