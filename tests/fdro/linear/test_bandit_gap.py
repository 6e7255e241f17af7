"""What the solver "bandit" proves about its model, and when it warns, starts again or refuses."""

import re
from dataclasses import replace

import numpy as np
import pytest

from fdro._linear.certificate import evaluate
from fdro._linear.solvers.bandit import solve
from fdro._linear.solvers.bandit.gap import bandit_shortfall, with_gap
from fdro._linear.solvers.bandit.solve import solve_bandit
from fdro._linear.solvers.newton.solve import solve_newton
from tests.linear_problems import BINARY, REGRESSION, changed, small_problem


def off_the_optimum(problem, distance):
    """A model as a run of 10 epochs might leave it, and its true error."""
    best = solve_newton(problem, tol=1e-10, max_iter=99)
    model = evaluate(problem, best.coef + distance, best.intercept)
    return replace(model, n_iter=10), model.objective - best.objective


@pytest.mark.parametrize("distance", [3e-4, 0.3])
@pytest.mark.parametrize("loss", [*BINARY, *REGRESSION])
def test_the_gap_is_near_the_true_error_and_warns_only_short_of_three_digits(loss, distance):
    problem = small_problem(loss, alpha=1e-3)
    model, error = off_the_optimum(problem, distance)
    proved = with_gap(problem, model)
    assert error <= proved.gap <= 1.5 * error + 1e-9
    assert (bandit_shortfall(problem, proved) is None) == (error < 1e-3 * model.objective)


def test_a_model_that_is_exact_to_rounding_does_not_warn():
    problem = small_problem("absolute_error", alpha=0.0, max_norm=9.0)
    problem = changed(problem, y=problem.design.X @ [1.3, -2] + 3)
    proved = with_gap(problem, evaluate(problem, [1.3, -2], 3 + 2e-15))
    assert proved.gap > 1e-15
    assert bandit_shortfall(problem, proved) is None


def test_the_warning_gives_the_gap_and_advises_only_a_run_that_is_longer_but_feasible():
    problem = small_problem("log_loss")
    model, _ = off_the_optimum(problem, 0.1)
    message = bandit_shortfall(problem, replace(model, gap=0.02 * model.objective))
    assert re.match(r"after 10 epochs, .* by 2\.00% of its objective", message)
    # The error must fall 20 times, and falls at a rate between 1 / steps and its root.
    assert 10 * 20 <= int(re.search(r"max_iter=(\d+)$", message)[1]) <= 10 * 20**2
    hopeless = replace(model, gap=model.objective / 2, n_iter=1e6)
    assert bandit_shortfall(problem, hopeless).endswith("use the solver 'auto'")


def test_without_a_penalty_it_proves_nothing_and_says_so():
    problem = small_problem("log_loss", alpha=0.0)
    found = solve_bandit(problem, epochs=1, seed=0)
    assert found.gap == np.inf
    assert "cannot tell how far" in bandit_shortfall(problem, found)


@pytest.mark.parametrize(
    ("alpha", "distances", "runs"),
    [(0.05, [0], 1), (0.05, [0.3, 0], 2), (0.0, [0.3], 1), (0.05, [0.3] * 9, None)],
    ids=["near at once", "near at the second try", "nothing to prove", "never near"],
)
@pytest.mark.parametrize("count", [None, 4.0])
def test_by_default_it_starts_again_until_it_is_near_or_has_run_for_seconds(
    monkeypatch, alpha, distances, runs, count
):
    problem = small_problem("log_loss", alpha=alpha, sample_weight=count and np.full(24, count))
    best, steps = solve_newton(problem, tol=1e-8, max_iter=99), []

    def run(problem, epochs, seed, progress):
        assert (seed, progress) == (7, print)
        steps.append(epochs * 24 * (count or 1))
        model = evaluate(problem, best.coef + distances[len(steps) - 1], best.intercept)
        return replace(model, n_iter=epochs)

    monkeypatch.setattr(solve, "best_average", run)
    found = solve_bandit(problem, epochs=None, seed=7, progress=print)
    assert len(steps) == runs if runs else steps[-1] > 10 * steps[0]
    assert steps == sorted(set(steps))
    assert 1e5 < steps[0] < 1e6
    assert steps[-1] < 5e7
    assert (bandit_shortfall(problem, found) is None) == (distances[-1] == 0)


@pytest.mark.parametrize(
    ("changes", "epochs", "message"),
    [
        ({}, 0, "max_iter must be above 0, not 0"),
        ({}, np.nan, "max_iter must be finite"),
        ({"loss": "multinomial", "y": np.arange(24) % 2}, 1, "Only binary classification"),
        ({"rho": None, "share": 0.5}, 1, "takes no share"),
        ({"sample_weight": np.r_[1.5, np.ones(23)]}, 1, "takes only whole numbers"),
        ({"sample_weight": np.r_[1e7 + 2, np.ones(23)]}, 1, "add at most 10,000,000 rows"),
    ],
)
def test_what_it_cannot_serve_is_refused(changes, epochs, message):
    with pytest.raises(ValueError, match=message):
        solve_bandit(changed(small_problem("hinge"), **changes), epochs=epochs, seed=0)
