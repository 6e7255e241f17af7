"""A fit warns exactly when its model is not the best one, or is constant."""

import re
import warnings
from dataclasses import replace

import pytest
from sklearn.exceptions import ConvergenceWarning

from fdro._linear.shortfall import warn_of_shortfall
from fdro._linear.solvers.newton.solve import solve_newton
from tests.linear_problems import BINARY, changed, problem_of, sample, small_problem


def warnings_of(problem, solution, tol, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        warn_of_shortfall(problem, solution, tol, **options)
    return [(warning.category, str(warning.message)) for warning in caught]


def fitted(problem, max_iter=99):
    return solve_newton(problem, tol=1e-6, max_iter=max_iter)


@pytest.mark.parametrize("alpha", [0.0, 0.05])
def test_only_an_unfinished_fit_warns(alpha):
    problem = small_problem("log_loss", alpha=alpha)
    assert warnings_of(problem, fitted(problem), 1e-6) == []
    early = fitted(problem, max_iter=1)
    [(category, message)] = warnings_of(problem, early, 1e-6)
    reached = f"a gap of {early.gap:.2g} where" if alpha else "before it had converged"
    assert category is ConvergenceWarning
    assert re.search(f"reached max_iter after 1 steps, .*{reached}.*: raise max_iter", message)
    assert warnings_of(problem, early, None) == []


@pytest.mark.parametrize("max_norm", [None, 9.0])
def test_the_gap_decides_whatever_the_solver_says(max_norm):
    problem = small_problem("squared_error", max_norm=max_norm)
    model = replace(fitted(problem), status="stalled", rounding=0.0)
    gap = 1e-3 * model.objective
    assert warnings_of(problem, replace(model, gap=0.99 * gap), 1e-3) == []
    assert warnings_of(problem, replace(model, gap=1.5 * gap, rounding=0.6 * gap), 1e-3) == []
    for status in ("solved", "stalled"):
        [(_, message)] = warnings_of(problem, replace(model, gap=1.01 * gap, status=status), 1e-3)
        assert re.search(f"stopped by rounding.* asks for {gap:.2g}: raise tol or alpha", message)
        assert ("lower max_norm" in message) == bool(max_norm)


@pytest.mark.parametrize("loss", [*BINARY, "multinomial"])
def test_separable_classes_have_no_best_model_without_a_penalty(loss):
    problem = problem_of(*sample(loss, noise=0), loss, rho=1.0, alpha=0.0)
    model = fitted(problem)
    assert (model.status, model.n_iter < 50) == ("solved", True)
    [(category, message)] = warnings_of(problem, model, 1e-6)
    assert (category, "classes are separable" in message) == (ConvergenceWarning, True)
    assert warnings_of(problem, model, 1e-6, others_separated=False) == []
    confined = changed(problem, alpha=1e-4)
    assert warnings_of(confined, fitted(confined), 1e-6) == []


def test_a_constant_model_warns_if_the_worst_case_may_be_its_cause():
    problem = problem_of(*sample("log_loss", noise=2), "log_loss", rho=500.0)
    [(category, message)] = warnings_of(problem, fitted(problem), 1e-6)
    assert (category, "the best model is constant" in message) == (UserWarning, True)
    plain = changed(problem, X=0 * problem.design.X, rho=0.0)
    exact = changed(problem, y=0 * problem.loss.y, loss="squared_error")
    for other in (plain, exact):
        assert warnings_of(other, fitted(other), 1e-6) == []
