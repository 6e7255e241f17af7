"""Without `loss_bound`, Algorithm 1 nears the optimum whatever the scale and offset."""

import numpy as np
import pytest

from fast import bandit_mirror_descent
from tests.oracle_problems import SMALL, absolute, distance, newsvendor, regression, squared

pytestmark = pytest.mark.heavy


def error(problem, x, **ball):
    return problem.risk(x, **ball) / problem.optimum(**ball) - 1


@pytest.mark.parametrize("name", SMALL)
@pytest.mark.parametrize(("k", "scale", "offset"), [(2, 1e-4, 1e3), (1, 1e4, -1e9), (0, 1, 0)])
def test_small_problems(name, k, scale, offset):
    x = SMALL[name].solve(scale, offset, k=k, seed=0)
    assert abs(error(SMALL[name], x, k=k)) < 0.03


@pytest.mark.parametrize("name", SMALL)
def test_on_the_relaxed_set_the_default_shift_is_zero(name):
    x = SMALL[name].solve(1e3, delta=0.1, seed=0)
    assert abs(error(SMALL[name], x, delta=0.1)) < 0.03


@pytest.mark.parametrize("name", SMALL)
def test_on_the_relaxed_set_a_learnt_shift_solves_the_simplex_problem(name):
    x = SMALL[name].solve(1e-3, 50.0, delta=0.01, shift="learn", seed=0)
    assert abs(error(SMALL[name], x)) < 0.03


def test_a_stopped_run_returns_weights_that_sum_to_one():
    def stop(step, x, adversary):
        if step == 5:
            raise StopIteration

    options = {"rho": 1, "steps": 100, "average_weights": True, "callback": stop}
    result = bandit_mirror_descent(lambda i, x: (i, [0.0]), [3.0], 4, **options)
    assert (result.x[0], result.weights.sum()) == pytest.approx((3, 1))


def test_a_newsvendor():
    assert abs(error(newsvendor(), newsvendor().solve(steps=50_000, seed=0))) < 0.003


@pytest.mark.parametrize("scale", [0.01, 100])
def test_the_docstrings_example_in_other_units(scale):
    x = distance([0, 0.1, 1]).solve(scale, steps=5000, k=1, seed=0)
    assert x == pytest.approx([0.5], abs=0.025)


@pytest.mark.parametrize("size", [1e-9, 1e9])
def test_x_in_other_units(size):
    x = distance([0, 0.1 * size, size]).solve(k=1, seed=0)
    assert x / size == pytest.approx([0.5], abs=0.015)


@pytest.mark.parametrize(
    "problem",
    [
        distance([1e4, 1e4 + 10, 1e4 + 100]),
        regression(absolute, noise=0.01),
        regression(squared, n=1000, d=60, radius=0.01),
    ],
    ids=["a far start", "a nearly exact fit", "subgradients that are mostly noise"],
)
def test_the_step_of_x_finds_its_own_length(problem):
    assert abs(error(problem, problem.solve(seed=0))) < 0.03


@pytest.mark.parametrize("loss", [absolute, squared])
def test_a_start_that_is_a_million_times_too_far(loss):
    near = distance(np.random.default_rng(1).lognormal(size=100))._replace(loss=loss, rho=10.0)
    far = near._replace(targets=near.targets + 1e6)
    assert abs(error(near, far.solve(seed=0) - 1e6)) < 0.01


def test_outliers_that_share_a_heavy_weight():
    problem = regression(squared, radius=0.1)
    x = problem.solve(steps=4000, k=-1, engine="dense", seed=0)
    assert abs(error(problem, x, k=-1)) < 0.03


def test_a_ball_that_is_far_larger_than_the_simplex():
    problem = distance([0, 10, 100])._replace(rho=1e12)
    assert abs(error(problem, problem.solve(seed=0))) < 0.03


def test_losses_with_no_minimum_are_named():
    with pytest.raises(ValueError, match="no minimum"):
        bandit_mirror_descent(lambda i, x: (x[0], [1.0]), [0.0], 5, rho=1, steps=10_000, seed=0)


@pytest.mark.parametrize("scale", [2.0**-700, 2.0**700])
@pytest.mark.parametrize("options", [{}, {"delta": 0.1}, {"delta": 0.1, "shift": "learn"}], ids=str)
@pytest.mark.parametrize("name", ["squared error", "portfolio"])
def test_a_scale_whose_square_is_out_of_range_changes_nothing(name, options, scale):
    plain, scaled = (SMALL[name].solve(s, steps=200, seed=0, **options) for s in (1, scale))
    assert scaled == pytest.approx(plain, rel=1e-9)


def test_on_the_simplex_an_offset_may_come_through_the_subgradient():
    plain = SMALL["portfolio"]
    raised = plain._replace(rows=plain.rows + 1000)
    assert raised.solve(steps=200, seed=0) == pytest.approx(plain.solve(steps=200, seed=0))


@pytest.mark.parametrize("max_norm", [1e-12, 30.0])
def test_a_norm_ball_that_binds(max_norm):
    x = distance([90, 100, 110]).solve(steps=1000, max_norm=max_norm, seed=0)
    assert x / max_norm == pytest.approx([1], abs=1e-3)


@pytest.mark.parametrize("options", [{}, {"rho": 0}, {"delta": 0.1, "shift": "learn"}], ids=str)
def test_equal_losses_leave_the_weights_uniform(options):
    options = {"rho": 1, "steps": 20, "average_weights": True, **options}
    result = bandit_mirror_descent(lambda i, x: (7.0, [0.0]), [3.0], 4, **options)
    assert np.r_[result.x, result.weights] == pytest.approx([3, 0.25, 0.25, 0.25, 0.25])
