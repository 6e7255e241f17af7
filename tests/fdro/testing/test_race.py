"""Races: certified optima, exact errors, and baselines that do what they are named for."""

import io
from itertools import count

import numpy as np
import pytest
from scipy import optimize, sparse

import reference
from fdro.testing import Problem, race, standard_problems

LOSSES = ["log_loss", "hinge", "squared_error", "absolute_error"]


def small(loss="log_loss", **options):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 3))
    y = X @ [1, -1, 0.5] + rng.normal(size=100)
    y = y if loss.endswith("error") else np.where(y > 0, "yes", "no")
    return Problem(X, y, loss, **{"radius": 0.05, "alpha": 0.1, **options})


def zero(problem, passes):
    return np.zeros(3)


@pytest.mark.parametrize(("loss", "k"), list(zip(LOSSES, [2, 1, 0, 2], strict=True)))
def test_the_optimum_is_that_of_cvxpy_and_the_gradient_is_the_objectives(loss, k):
    problem = small(loss, k=k)
    options = {"loss": loss, "rho": 5, "k": k, "alpha": 0.1, "fit_intercept": False}
    expected = reference.fit_linear(problem.X, problem.y, **options)
    assert problem.optimum == pytest.approx(expected.objective, rel=1e-6)
    assert problem.optimum <= problem.objective(np.ravel(expected.coef)) <= problem.optimum + 1e-6

    coef = np.array([0.3, 0.1, -0.2])
    slopes = optimize.approx_fprime(coef, problem.objective)
    assert problem.value_and_gradient(coef)[1] == pytest.approx(slopes, abs=1e-5)


def test_some_rows_have_the_losses_that_they_have_among_all():
    dense, coef = small(), [1, 2, 3]
    problem = Problem(sparse.coo_array(dense.X), dense.y)
    assert problem.losses(coef, [7, 2]) == pytest.approx(np.array(dense.losses(coef))[:, [7, 2]])


def test_every_standard_problem_is_certified_and_is_not_trivial():
    result = race(baselines=["certified"], passes=[200])
    assert result.problems == list(standard_problems())
    assert all(0 <= point.error < 1e-9 for point in result.points)
    for problem in standard_problems().values():
        assert problem.objective(np.zeros(problem.X.shape[1])) > 1.1 * problem.optimum


@pytest.mark.parametrize("loss", ["log_loss", "squared_error"])
def test_the_robust_baselines_converge_and_plain_sgd_solves_the_plain_problem(loss):
    robust, plain = small(loss, radius=0.2), small(loss, radius=0)
    result = race(problems=robust, passes=[1, 200])
    least = {solver: result.curve(solver)[-1].error for solver in result.solvers}
    assert least["certified"] < 1e-7
    assert max(least["gradient descent"], least["Algorithm 1"]) < 2e-3 < least["plain SGD"]
    assert race(problems=plain, baselines=["plain SGD"], passes=[200]).points[0].error < 1e-3


def test_each_run_is_timed_alone_and_a_solver_stops_at_the_target():
    problem, budgets = small(), []
    best = problem.estimator(tol=1e-10).fit(problem.X, problem.y).coef_[0]

    def solver(problem, passes):
        budgets.append(passes)
        return {0.5: None, 1: np.full(3, np.nan), 2: np.zeros(3)}.get(passes, best)

    options = {"baselines": [], "passes": [8, 4, 2, 1, 0.5], "clock": count().__next__}
    result = race({"mine": solver}, problem, **options)
    assert budgets == [0.5, 1, 1, 2, 4]
    assert [(point.passes, point.seconds) for point in result.points] == [(1, 1), (2, 1), (4, 1)]
    errors = [np.inf, np.log(2) / problem.optimum - 1, 0]
    assert [point.error for point in result.points] == pytest.approx(errors, abs=1e-9)
    assert "| mine   | 4 / 1 | 4 / 1 |" in str(result)
    assert len(race({"slow": zero}, problem, **options, max_seconds=1).points) == 1


def test_the_plot_shows_every_point_and_names_stay_text():
    problems = [small(name=r"$\nonsense$"), small("hinge")]
    result = race({r"$\zero$": zero}, problems, baselines=["gradient descent"], passes=[1, 2])
    figure = result.plot()
    figure.savefig(io.BytesIO(), format="svg")
    curve = result.curve("gradient descent", problems[1].name)
    assert figure.axes[1].lines[0].get_xydata().tolist() == [[p.passes, p.error] for p in curve]
    assert figure.axes[3].lines[0].get_xdata().tolist() == [p.seconds for p in curve]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: small(alpha=0), "alpha must be above 0"),
        (lambda: small(rho=1), "not both"),
        (lambda: small(radius=-1), "radius must"),
        (lambda: small("huber"), "loss must be"),
        (lambda: Problem([[1], [2], [3]], [1, 2, 3]), "two classes, not 3"),
        (lambda: Problem([[1], [2]], [0, 0], "squared_error").optimum, "cannot be certified"),
        (lambda: race(zero), "dict of functions"),
        (lambda: race({"certified": zero}), "name of a baseline"),
        (lambda: race(baselines=["Adam"]), "baselines must"),
        (lambda: race(problems=[small(), small()]), "same name"),
        (lambda: race(problems="digits"), "must be a Problem"),
        (lambda: race(problems=small(), passes=[0]), "passes must"),
        (lambda: race({"f": lambda *_: [0]}, small(), baselines=[]), r"shape \(3,\), not \(1,\)"),
        (lambda: race({"f": zero}, small(), baselines=[]).curve("g"), "name a solver"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises((TypeError, ValueError), match=message):
        attempt()
