"""Algorithm 1 on linear models: the cost of a step, its error, its gap and where it wins."""

from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_svmlight_file
from sklearn.linear_model import SGDClassifier

from fdro._linear.solvers.bandit.game import Game
from fdro._linear.solvers.bandit.gap import bandit_shortfall, with_gap
from fdro._linear.solvers.bandit.schedule import Schedule
from fdro._linear.solvers.bandit.solve import best_average, solve_bandit
from fdro._linear.solvers.newton.solve import solve_newton
from tests import linear_problems
from tests.benchmarks.charts import Mark
from tests.ordinary_problems import ordinary_problem


def problem_of(X, y, *, k=2.0, rho=1.92, loss="log_loss"):
    return linear_problems.problem_of(X, y, loss, k, rho, alpha=1e-3, fit_intercept=False)


def error_of(problem, solution):
    """An upper bound on the true error, from the certified solver."""
    best = solve_newton(problem, tol=1e-7, max_iter=1000)
    error = solution.objective - best.objective
    assert error <= solution.gap
    return error + best.gap


def test_a_step_beside_scikit_learn(adult, time_ratio, figure):
    problem = problem_of(adult.X, adult.y)
    sgd = SGDClassifier("log_loss", alpha=1e-3, fit_intercept=False, max_iter=30, tol=None)
    ratio = time_ratio(
        lambda: best_average(problem, 30, 0), lambda: sgd.fit(adult.X, adult.y), rounds=4
    )
    error = error_of(problem, solve_bandit(problem, epochs=30, seed=0))
    figure(
        f"a step of Algorithm 1 / of `SGDClassifier`, {adult.name}",
        ratio,
        at_most=1.1,
        accuracy=f"{error:.0e} above the optimum after 30 epochs",
    )


@pytest.mark.parametrize("exponent", [4, 5, 6])
def test_a_step_beside_uniform_draws(exponent, adult, time_ratio, figure):
    n, steps = 10**exponent, 10**6
    drawn = np.random.default_rng(0).integers(adult.y.size, size=n)
    X, y = sparse.csr_array(adult.X)[drawn], adult.y[drawn]
    games = []
    for rho in 1.92, 0.0:  # At rho = 0 the loop skips the adversary and draws uniformly.
        problem = problem_of(X, y, rho=rho)
        games.append(Game(problem, seed=0))
        Schedule(games[-1], problem.loss, 100 * n).begin_stage(0.5)
    robust, uniform = games
    robust.engine.dense_step(np.random.default_rng(1).normal(size=n))  # so that the ball binds
    ratio = time_ratio(
        lambda: robust.advance(robust.run.done + steps),
        lambda: uniform.advance(uniform.run.done + steps),
    )
    figure(
        f"a step of Algorithm 1 / the same loop drawing uniformly, n = 1e{exponent}",
        ratio,
        at_most=2,
        accuracy=f"{robust.engine.dense_steps - 1} steps delayed",
        mark=Mark("Algorithm 1's step over uniform SGD's", "k = 2", "n", f"1e{exponent}"),
    )


@pytest.mark.parametrize(
    ("loss", "k", "target"),
    [("log_loss", 2.0, 1e-4), ("hinge", 2.0, 3e-4), ("log_loss", 1.0, 2e-3)],
)
def test_the_error_after_100_epochs(loss, k, target, adult, figure):
    problem = problem_of(adult.X, adult.y, k=k, rho=0.1 * adult.y.size, loss=loss)
    solution = solve_bandit(problem, epochs=100, seed=0)
    figure(
        f"Algorithm 1, {adult.name}, {loss}, k = {k:g}, rho = 0.1 n: error after 100 epochs",
        error_of(problem, solution),
        at_most=target,
        accuracy=f"proved gap {solution.gap:.0e}",
    )


def test_kullback_leibler_beside_chi_square(adult, time_ratio, figure):
    def fit(k):
        problem = problem_of(adult.X, adult.y, k=k, rho=0.1 * adult.y.size)
        return lambda: best_average(problem, 30, 0)

    ratio = time_ratio(fit(1.0), fit(2.0), rounds=2, warm_up=False)
    figure(f"Algorithm 1, {adult.name}, rho = 0.1 n: time at k = 1 / at k = 2", ratio, at_most=5)


@pytest.fixture(scope="module", params=["Adult", "w8a"])
def data(request, adult):
    """Adult, and w8a if a file of that name lies beside it."""
    if request.param == "Adult":
        return adult
    path = request.config.getoption("--adult")
    if not (files := sorted(Path(path).parent.glob("w8a*")) if path else []):
        pytest.skip("no file w8a lies beside the file of --adult")
    X, y = load_svmlight_file(str(files[0]))
    return type(adult)(sparse.csr_matrix((X.data, X.indices, X.indptr)), y, "w8a")


@pytest.mark.parametrize("radius", [None, 0.1])
@pytest.mark.parametrize("loss", ["log_loss", "hinge"])
def test_the_gap_beside_the_true_error(data, loss, radius, time_ratio, figure):
    problem = problem_of(data.X, data.y, loss=loss, rho=radius * data.y.size if radius else 1.92)
    model = best_average(problem, 100, 0)
    solution = with_gap(problem, model)
    share = time_ratio(
        lambda: with_gap(problem, model),
        lambda: best_average(problem, 100, 0),
        rounds=2,
        warm_up=False,
    )
    error = error_of(problem, solution)
    label = f"Algorithm 1, {data.name}, {loss}, {'radius 0.1' if radius else 'rho = 1.92'}"
    accuracy = f"relative error {error / solution.objective:.0e}"
    figure(f"{label}: gap / true error", solution.gap / error, at_most=1.5, accuracy=accuracy)
    figure(f"{label}: time for the gap / for 100 epochs", share, at_most=0.15)


def test_raw_breast_cancer(figure):
    X, y = load_breast_cancer(return_X_y=True)
    problem = linear_problems.problem_of(X, 2.0 * y - 1, "log_loss", rho=1.92, alpha=1e-4)
    solution = solve_bandit(problem, epochs=None, seed=0)
    error = error_of(problem, solution) / solution.objective
    figure("Algorithm 1, raw breast-cancer, logistic: relative error", error, at_most=1e-3)


def test_a_survey_of_ordinary_problems(figure):
    errors, warned = [], []
    for seed in range(1000, 1200):  # The step sizes were tuned on the seeds below 80.
        problem = ordinary_problem(seed)
        solution = solve_bandit(problem, epochs=None, seed=0)
        best = solve_newton(problem, tol=1e-6, max_iter=1000)
        assert solution.objective - best.objective <= solution.gap
        errors.append(solution.objective / best.objective - 1)
        warned.append(bandit_shortfall(problem, solution) is not None)
    far, silent = np.array(errors) > 0.01, ~np.array(warned)
    figure(
        f"Algorithm 1's defaults on {far.size} generated problems: over 1.01 times the optimum",
        far.sum(),
        accuracy=f"median error {np.median(errors):.0e}, worst {max(errors):.0e}; "
        f"{sum(warned)} warnings",
    )
    figure("of those, without a warning", (far & silent).sum(), at_most=0)
    assert not (far & silent).any()


def test_a_fraction_of_an_epoch_beside_the_certified_solver(adult, time_ratio, figure):
    drawn = np.random.default_rng(0).integers(adult.y.size, size=2 * 10**6)
    problem = problem_of(sparse.csr_array(adult.X)[drawn], adult.y[drawn])
    found = {}
    ratio = time_ratio(
        lambda: found.update(auto=solve_newton(problem, tol=1e-3, max_iter=100)),
        lambda: found.update(bandit=solve_bandit(problem, epochs=0.3, seed=0)),
        rounds=2,
        warm_up=False,
    )
    share = found["bandit"].gap / found["bandit"].objective
    figure(
        f"2e6 rows from {adult.name}, rho = 1.92: `auto` to a gap of 1e-3 / 0.3 epoch with its gap",
        ratio,
        at_least=2,
        accuracy=f"proved relative gap {share:.1e}",
    )
