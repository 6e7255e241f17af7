from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fdro._linear.problem import Problem
from fdro._linear.solvers.newton import step
from fdro._linear.solvers.newton.search import Search
from fdro._linear.solvers.newton.step import (
    Direction,
    first_multiplier,
    line_search,
    newton_direction,
)
from tests.linear_problems import small_problem


class Quadratic:
    """The Hessian of a ridge regression at a model that is not the start, with its gradient."""

    def __init__(self, max_norm):
        self.problem = small_problem("squared_error", rho=0.0, max_norm=max_norm)
        self.problem = replace(self.problem, X=self.problem.X * [1, 5])
        self.hessian, *_ = Search(self.problem)._newton()
        self.model, self.gradient = np.array([[0.1, -0.1, 1.0]]), np.array([[3.0, -9.0, 1.0]])

    def direction(self, guess):
        return newton_direction(self.problem, self.hessian, self.model, self.gradient, guess)


@pytest.mark.parametrize("guess", [0.0, 1.0, 1e4])
@pytest.mark.parametrize(("max_norm", "binds"), [(None, False), (50.0, False), (0.3, True)])
def test_the_direction_minimises_the_quadratic_model_in_the_ball(max_norm, binds, guess):
    quadratic = Quadratic(max_norm)
    direction = quadratic.direction(guess if max_norm else 0.0)
    coef = (quadratic.model + direction.model) * [1, 1, 0]
    pull = quadratic.gradient + quadratic.hessian.times(direction.model, 0.05)
    assert_allclose(pull, -direction.multiplier * coef, atol=1e-3 if binds else 1e-10)
    assert (direction.multiplier > 0) == binds
    assert (np.linalg.norm(coef) == pytest.approx(0.3, rel=1e-14)) == binds


@pytest.mark.parametrize(("guess", "norm"), [(0.0, 0.3), (1e9, 0.0)])
def test_a_search_for_the_multiplier_that_is_cut_short_stays_in_the_ball(guess, norm, monkeypatch):
    monkeypatch.setattr(step, "MULTIPLIER_PROBES", 1)
    quadratic = Quadratic(0.3)
    coef = (quadratic.model + quadratic.direction(guess).model)[:, :2]
    assert np.linalg.norm(coef) == pytest.approx(norm, abs=1e-7)


@pytest.mark.parametrize(("max_norm", "expected"), [(None, 0), (2.0, 2.45), (1e3, 0)])
def test_the_first_multiplier(max_norm, expected):
    problem = small_problem("hinge", max_norm=max_norm)
    assert first_multiplier(problem, np.array([[3.0, 4.0]])) == pytest.approx(expected)


def search_along(loss, change, *, multiplier=0.0, start=0.0):
    """One row with x = y = 1, no intercept and alpha = 1. Returns the coefficient and length."""
    search = Search(Problem(np.ones((1, 1)), np.ones(1), loss, 2.0, 0.0, 1.0, None, False))
    model, change = np.array([[start]]), np.array([[change]])
    point = search.smoothing.at(model, model - search.loss.target)
    point, length = line_search(search.smoothing, point, Direction(change, change, multiplier))
    assert_allclose(point.residuals, point.model - search.loss.target, atol=1e-15)
    return point.model.item(), length


@pytest.mark.parametrize(
    ("change", "multiplier", "start", "end"),
    [
        (0.1, 0, 0, 0.1),  # still falling, but a step is never stretched
        (0.7, 0, 0, 0.7),  # just past the least point of (w - 1)^2 + w^2 / 2
        (0.75, 0, 0, 2 / 3),
        (5.0, 0, 0, 2 / 3),
        (5.0, 2, 0, 2 / 5),
        (-9.0, 0, 3, 2 / 3),
        (-1.0, 0, 0, 0),  # uphill
        (0.0, 0, 0, 0),
    ],
)
def test_the_line_search_on_a_parabola(change, multiplier, start, end):
    found, length = search_along("squared_error", change, multiplier=multiplier, start=float(start))
    assert found == pytest.approx(end)
    assert length == pytest.approx((end - start) / (change or 1))


@pytest.mark.parametrize("change", [30.0, 1e6, 1e15])
def test_the_line_search_comes_back_from_any_distance(change):
    found, _ = search_along("log_loss", change)
    assert abs(found - 1 / (1 + np.exp(found))) <= 0.05  # a tenth of the first slope


def test_a_gentle_rise_is_not_taken_for_the_bottom():
    """Far past the kink the slope is a twentieth of the first, but the objective has risen."""
    y = np.array([1.0] * 21 + [-1.0])
    search = Search(Problem(np.ones((22, 1)), y, "hinge", 2.0, 0.0, 0.0, None, False))
    change = np.array([[100.0]])
    point, length = line_search(search.smoothing, search.point, Direction(change, change * y**2, 0))
    assert 0 < length < 0.25
    assert point.rows.values.mean() < search.point.rows.values.mean()


@pytest.mark.parametrize("change", [40.0, 90.0])
def test_nor_is_a_gentle_rise_of_the_ridge(change):
    search = Search(Problem(np.ones((1, 1)), np.ones(1), "hinge", 2.0, 0.0, 1e-3, None, False))
    change = np.array([[change]])
    point, _ = line_search(search.smoothing, search.point, Direction(change, change, 0))
    assert point.rows.values + 1e-3 / 2 * point.model.item() ** 2 < search.point.rows.values


@pytest.mark.parametrize("change", [3.3, 1e12])
def test_the_line_search_stops_just_short_of_a_kink_with_no_level_part(change):
    y = np.array([2.0, 4.0])
    problem = Problem(np.array([[3.0], [1.0]]), y, "absolute_error", 2.0, 0.0, 0.0, None, False)
    search, change = Search(problem), np.array([[change]])
    smoothing = replace(search.smoothing, mu=1e-30)
    start = smoothing.at(search.model, search.point.residuals)
    point, _ = line_search(smoothing, start, Direction(change, change * [3, 1], 0))
    assert 0.999 * 2 / 3 <= point.model.item() <= 2 / 3 + 1e-15


@pytest.mark.parametrize(
    ("low", "high_slope", "probe", "length"),
    [
        pytest.param(0.0, 3.0, 2, 0.25, id="the secant"),
        pytest.param(0.0, 1e9, 0, 0.01, id="kept off the low end"),
        pytest.param(0.0, 1e-9, 4, 0.99, id="and off the high end"),
        pytest.param(0.04, 3.0, 3, 0.2, id="bisection in the logarithm"),
        pytest.param(0.0, 3.0, 3, 1 / 64, id="ever faster while nothing has fallen"),
    ],
)
def test_the_next_length(low, high_slope, probe, length):
    assert step._next_length(low, -1.0, 1.0, high_slope, probe) == pytest.approx(length)


@pytest.mark.parametrize("unit", [2.0**-60, 2.0**60])
def test_a_gentle_rise_is_seen_in_any_units(unit):
    """Past the kinks, 11 residuals grow and 10 shrink."""
    y = unit * np.array([1.0] * 11 + [1e3] * 10)
    search = Search(Problem(np.ones((21, 1)), y, "absolute_error", 2.0, 0.0, 0.0, None, False))
    smoothing, change = replace(search.smoothing, mu=1e-3 * unit), np.array([[500 * unit]])
    start = smoothing.at(search.model, search.point.residuals)
    point, length = line_search(smoothing, start, Direction(change, change * np.ones(21), 0))
    assert length > 0
    assert point.rows.values.mean() < start.rows.values.mean()
