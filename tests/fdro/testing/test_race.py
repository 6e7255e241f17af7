"""Races: certified optima, exact errors, and baselines that do what they are named for."""

import io
from itertools import count

import numba
import numpy as np
import pytest
from scipy import optimize, sparse

import reference
from fdro import robust_risk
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


def errors_after(passes, problem, **options):
    """The first budget is a small one, because a race makes that run twice."""
    result = race(problems=problem, passes=[1, passes], seeds=1, **options)
    assert not result.failures
    return {point.solver: point.error for point in result.points}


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


GROUPS = np.arange(100) % 7 // 3
SIZES = [
    {"share": 0.6},
    {"temperature": 1.0, "k": 1},
    {"temperature": 0.5},
    {"sample_group": GROUPS},
    {"sample_group": GROUPS, "radius": 0.1},
    {"sample_group": GROUPS, "temperature": 0.1, "k": 0},
]


@pytest.mark.parametrize("size", SIZES)
def test_a_problem_takes_every_size_and_groups(size):
    problem, coef = small(**{"radius": None, **size}), np.array([0.3, 0.1, -0.2])
    losses = np.logaddexp(0, -problem.y * (problem.X @ coef))
    assert problem.objective(coef) == pytest.approx(robust_risk(losses, **size) + 0.007)
    slopes = optimize.approx_fprime(coef, problem.objective)
    assert problem.value_and_gradient(coef)[1] == pytest.approx(slopes, abs=1e-5)

    errors = errors_after(100, problem)
    assert 0 <= errors.pop("certified") < 1e-7
    del errors["plain SGD"]
    dual = [] if "sample_group" in size else ["dual SGD"]
    assert list(errors) == ["mini-batch DRO", *dual, "gradient descent"]
    assert max(errors.values()) < 0.02


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("form", [np.asarray, sparse.coo_array])
def test_some_rows_have_the_losses_and_gradients_that_they_have_among_all(loss, form):
    dense, coef = small(loss), [1, 2, 3]
    X = dense.X * (dense.X > -0.5)
    problem = Problem(form(X), dense.y, loss)
    everything = np.array(problem.losses(coef))
    for rows in [7, 2, 7], [-1], [4], slice(3, 9), np.arange(100) < 2:
        losses, slopes = problem.losses(coef, rows)
        assert np.array([losses, slopes]) == pytest.approx(everything[:, rows])
        assert problem.gradient(slopes, rows) == pytest.approx(slopes @ X[rows])
    for rows in [100], [-101], [0.5]:
        with pytest.raises(IndexError):
            problem.losses(coef, rows)


def test_every_standard_problem_is_certified_and_is_not_trivial():
    solvers = {"zero": lambda problem, passes: np.zeros(problem.shape[1])}
    result = race(solvers, baselines=["certified"], passes=[1, 200])
    assert result.problems == list(standard_problems())
    for problem in result.problems:
        assert 0 <= result.curve("certified", problem)[-1].error < 1e-9
        assert result.curve("zero", problem)[0].error > 0.1


@pytest.mark.parametrize("loss", ["log_loss", "squared_error"])
def test_the_robust_baselines_converge_and_plain_sgd_solves_the_plain_problem(loss):
    robust, plain = small(loss, radius=0.2), small(loss, radius=0)
    least = errors_after(200, robust)
    assert least["certified"] < 1e-7
    assert max(least["gradient descent"], least["Algorithm 1, tuned"]) < 2e-3
    assert max(least["Algorithm 1"], least["mini-batch DRO"], least["dual SGD"]) < 6e-3
    assert least["plain SGD"] > 6e-3
    assert errors_after(200, plain, baselines=["plain SGD"])["plain SGD"] < 1e-3


@pytest.mark.parametrize("size", [{"k": 0}, {"k": -1}, {"k": 3}, {"radius": 0}, {"radius": np.inf}])
def test_the_dual_serves_every_ball(size):
    problem = small("absolute_error", **size)
    assert errors_after(400, problem, baselines=["dual SGD"])["dual SGD"] < 0.03


def test_the_rows_that_a_solver_asks_for_are_counted_whatever_its_budget():
    def ignores_its_budget(problem, passes):
        for _ in range(7):
            problem.value_and_gradient(np.zeros(3))
        problem.losses(np.zeros(3), np.arange(50))
        return np.zeros(3)

    result = race({"greedy": ignores_its_budget, "zero": zero}, small(), baselines=[], passes=[1])
    assert [(p.budget, p.passes, p.counted) for p in result.points] == [
        (1, 7.5, True),
        (1, 1, False),
    ]
    assert "| 7.5 " in str(result)
    assert "| 1* " in str(result)


def test_one_counted_call_does_not_hide_the_work_done_on_the_matrix():
    def least_squares(problem, passes):
        coef = np.linalg.lstsq(problem.X, problem.y)[0]
        for _ in range(2):
            problem.objective(coef)
        return coef

    result = race({"f": least_squares}, small("squared_error"), baselines=[], passes=[1, 16])
    assert [(point.passes, point.counted) for point in result.points] == [(2, False), (16, False)]


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_a_change_to_the_data_in_place_falsifies_no_result(form):
    def rescales(problem, passes):
        X = problem.X
        X *= 2
        problem.y *= 3
        return np.ones(3)

    data = small("squared_error")
    X, y = form(data.X), data.y.copy()
    problem = Problem(X, y, "squared_error", radius=0.05, alpha=0.1)
    X *= 5
    y += 1
    result = race({"f": rescales}, problem, baselines=[], passes=[1, 2])
    error = data.objective(np.ones(3)) / data.optimum - 1
    assert [point.error for point in result.points] == pytest.approx([error, error])


def test_the_keys_of_a_dict_name_the_problems():
    result = race({"f": zero}, {"a": small(), "b": small(alpha=1)}, baselines=[], passes=[1])
    assert result.curve("f", "a")[0].error > result.curve("f", "b")[0].error


def test_a_budget_at_which_one_seed_raises_has_no_median():
    def solver(problem, passes, seed):
        return 1 / 0 if (passes, seed) == (2, 1) else np.zeros(3)

    result = race({"f": solver}, small(), baselines=[], passes=[1, 2])
    assert [point.budget for point in result.curve("f")] == [1]


def test_a_solver_that_raises_loses_only_its_own_later_runs():
    def fragile(problem, passes):
        return np.zeros(3) if passes < 2 else 1 / 0

    solvers = {"fragile": fragile, "misshapen": lambda *_: [0], "zero": zero}
    result = race(solvers, [small(), small("hinge")], baselines=[], passes=[1, 2, 4])
    for problem in result.problems:
        assert [len(result.curve(solver, problem)) for solver in solvers] == [1, 0, 3]
    assert [(each.solver, each.budget) for each in result.failures[2:]] == [
        ("fragile", 2),
        ("misshapen", 1),
    ]
    assert "fragile failed with a budget of 2: ZeroDivisionError" in str(result)
    assert "shape (3,), not (1,)" in str(result)
    assert "| misshapen | no result" in str(result)


@pytest.mark.heavy
def test_compiling_is_left_out_even_if_only_a_later_budget_needs_it():
    kernel, now = numba.njit(lambda x: x), [0]

    def solver(problem, passes):
        known = len(kernel.signatures)
        kernel(1 if passes == 1 else 1.0)
        now[0] += 1 + 100 * (len(kernel.signatures) - known)
        return np.zeros(3)

    result = race({"f": solver}, small(), baselines=[], passes=[1, 2, 4], clock=lambda: now[0])
    assert now[0] > 200
    assert [point.seconds for point in result.points] == [1, 1, 1]


def test_a_solver_that_takes_a_seed_gets_a_median_and_a_band():
    def solver(problem, passes, seed):
        return np.full(3, -(1, 5, 0, 2, 3)[seed] / passes)

    problem = small()
    result = race({"f": solver}, problem, baselines=[], passes=[1, 2], seeds=5)
    assert [point.seed for point in result.points] == 2 * [0, 1, 2, 3, 4]
    low, middle, high = (problem.objective([-c] * 3) / problem.optimum - 1 for c in (0, 2, 5))
    assert result.curve("f")[0].error == pytest.approx(middle)
    (band,) = result.plot().axes[0].collections
    heights = band.get_paths()[0].vertices[:, 1]
    assert (heights.min(), heights.max()) == pytest.approx((low, high))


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
    assert "| mine   | 4* / 1 | 4* / 1 |" in str(result)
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
        (lambda: race(problems=small(), seeds=0), "seeds must"),
        (lambda: small(share=0.5), "not both"),
        (lambda: small(sample_group=[1, 2]), "100 entries"),
        (lambda: small().losses([1, 2], [0]), r"coef must have the shape \(3,\)"),
        (lambda: small().gradient([1, 2], [0]), r"slopes must have the shape \(1,\)"),
        (lambda: race({"f": zero}, small(), baselines=[]).curve("g"), "name a solver"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises((TypeError, ValueError), match=message):
        attempt()
