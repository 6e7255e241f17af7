"""When a round ends, and what that does to the smoothing."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fdro._linear.certificate import lower_bound
from fdro._linear.solvers.newton.search import Search
from tests.linear_problems import small_problem


def scripted_step(monkeypatch, *, length, decrement, biases=(0.1, 0.1), steps=0, k=2.0):
    """One real step, of which the search hears what the test dictates."""
    search = Search(small_problem("hinge", k=k))
    search.smoothing = replace(search.smoothing, mu=1.0, nu=2.0)
    search.round_steps, search.objective = steps, 0.5
    hessian, direction, _ = search._newton()
    moved = search.smoothing.at(direction.model, search.point.residuals + direction.scores)
    monkeypatch.setattr(search, "_newton", lambda: (hessian, direction, decrement))
    monkeypatch.setattr(search, "_measure", lambda: biases)
    monkeypatch.setattr(
        "fdro._linear.solvers.newton.search.line_search", lambda *_: (moved, length)
    )
    return search, moved, search.step(1e-6)


@pytest.mark.parametrize(
    ("length", "decrement", "over"),
    [(1, 0.2, True), (1, 0.21, False), (0.9, 1e-3, False), (0.9, 1e-5, True), (0, 5, True)],
)
def test_a_round_ends_when_the_decrement_is_below_the_bias(length, decrement, over, monkeypatch):
    search, moved, useful = scripted_step(monkeypatch, length=length, decrement=decrement)
    assert np.array_equal(search.smoothing.slopes, moved.rows.slopes) == over
    assert np.array_equal(search.smoothing.weights, moved.weights) == over
    assert search.round_steps == (0 if over else 1)
    assert search.estimate == pytest.approx(0.2 + decrement)
    assert useful == (length > 0)


@pytest.mark.parametrize(
    ("steps", "biases", "length", "decrement", "prices"),
    [
        (1, (0.1, 0.1), 1, 0, (0.2, 0.4)),
        (2, (0.1, 0.1), 1, 0, (1, 2)),
        (0, (0.1, 0.002), 1, 0, (0.2, 0.4)),
        (0, (0.1, 0.0005), 1, 0, (1, 0.4)),
        (0, (0.002, 0.1), 1, 0, (0.2, 0.4)),
        (0, (0.0005, 0.1), 1, 0, (0.2, 2)),
        (7, (0.1, 0.1), 0.05, 1, (5, 10)),
        (7, (0.1, 0.1), 0.1, 1, (1, 2)),
        (8, (0.1, 0.1), 0.05, 1, (1, 2)),
    ],
)
def test_easy_rounds_sharpen_and_hard_ones_soften(
    steps, biases, length, decrement, prices, monkeypatch
):
    search, *_ = scripted_step(
        monkeypatch, length=length, decrement=decrement, biases=biases, steps=steps
    )
    assert (search.smoothing.mu, search.smoothing.nu) == pytest.approx(prices)


@pytest.mark.parametrize(("bias", "share"), [(0.1, 0.02), (3.0, 0.1), (-1e-17, 0)])
def test_below_k_2_the_centre_keeps_a_share_for_every_row(bias, share, monkeypatch):
    search, moved, _ = scripted_step(monkeypatch, length=1, decrement=0, biases=(bias, 0.1), k=1.0)
    assert_allclose(search.smoothing.weights, (1 - share) * moved.weights + share / 24)


def test_a_step_below_rounding_is_called_noise(monkeypatch):
    assert not scripted_step(monkeypatch, length=0.5, decrement=9e-16)[-1]
    assert scripted_step(monkeypatch, length=0.5, decrement=1.1e-15)[-1]


@pytest.mark.parametrize("max_norm", [None, 0.3])
def test_the_decrement_is_the_fall_that_the_hessian_predicts(max_norm):
    search = Search(small_problem("log_loss", max_norm=max_norm))
    search.step(1e-6)
    hessian, direction, decrement = search._newton()
    curved = hessian.times(direction.model, search.problem.alpha + direction.multiplier)
    assert decrement == pytest.approx(np.vdot(direction.model, curved) / 2, rel=1e-3)


def test_predicted_weights_and_slopes_prove_more_than_present_ones():
    """With so small a ridge, a bound is of use only if the gradient very nearly vanishes."""
    search = Search(small_problem("log_loss", alpha=1e-9))
    for _ in range(4):
        search.step(1e-6)
    search.bound = 0.0
    hessian, direction, _ = search._newton()
    search._raise_bound(hessian, direction)
    assert lower_bound(search.problem, hessian.weights, hessian.rows.slopes) == 0
    assert 0.5 * search.objective < search.bound <= search.objective


@pytest.mark.parametrize(("loss", "degree"), [("squared_error", 2), ("absolute_error", 1)])
@pytest.mark.parametrize("unit", [2.0**-60, 2.0**60])
def test_every_step_is_the_same_in_other_units(loss, degree, unit):
    problem = small_problem(loss, alpha=0.0)
    plain = Search(problem)
    scaled = Search(replace(problem, X=problem.X * 2.0**-30, y=problem.y * unit))
    for _ in range(8):
        assert plain.step(1e-6) == scaled.step(1e-6)
        assert_array_equal(scaled.model, plain.model * unit * [2.0**30, 2.0**30, 1])
        assert scaled.error == plain.error * unit**degree


@pytest.mark.parametrize(
    ("k", "euclidean"), [(-4.0, False), (1.0, False), (-4.0, True), (5.0, True)]
)
def test_equal_losses_leave_the_weights_at_the_centre(k, euclidean):
    search = Search(small_problem("log_loss", k=k, fit_intercept=False))
    centre = np.linspace(0.9, 1.1, 24) / 24
    smoothing = replace(search.smoothing, weights=centre, euclidean=euclidean)
    assert_allclose(smoothing.at(search.model, search.point.residuals).weights, centre)


def test_a_flat_mirror_map_gives_way_to_the_euclidean_distance():
    search = Search(small_problem("absolute_error", k=10.0, rho=50.0))
    assert not search.smoothing.euclidean
    for _ in range(4):
        search.step(1e-6)
    assert search.smoothing.euclidean


@pytest.mark.parametrize(
    ("k", "ratio", "flat"),
    [
        (-1.0, 5.0, True),
        (-1.0, 4.0, False),
        (0.0, 11.0, True),
        (0.5, 1e3, False),
        (2.5, 1e-5, True),
        (2.5, 1e-3, False),
    ],
)
def test_the_mirror_map_is_too_flat_where_its_curvature_is_below_a_hundredth(k, ratio, flat):
    search = Search(small_problem("log_loss", k=k))
    point = search.point._replace(weights=np.r_[ratio, np.ones(23)] / 24, lam=0.0)
    assert search.smoothing.too_flat(point) == flat


@pytest.mark.parametrize(
    ("decrement", "bias", "tried"),
    [(4e-4, 4e-7, True), (6e-4, 4e-7, False), (4e-4, 6e-7, False), (0.1, 0.2, True)],
)
def test_a_bound_is_tried_only_near_the_answer_or_at_the_end_of_a_round(
    decrement, bias, tried, monkeypatch
):
    monkeypatch.setattr(Search, "_raise_bound", raise_bound := Mock())
    scripted_step(monkeypatch, length=1, decrement=decrement, biases=(bias, 0.0))
    assert raise_bound.called == tried


@pytest.mark.parametrize(("k", "ties"), [(-1.0, 1), (0.0, 1), (0.5, 2)])
def test_only_up_to_k_0_does_a_vanished_weight_free_the_others_from_the_ball(k, ties):
    search = Search(small_problem("log_loss", k=k))
    point = search.point._replace(weights=np.r_[1e-30, np.linspace(0.5, 1.5, 23)] / 23, lam=1.0)
    assert len(search.smoothing.sensitivity(point).ties) == ties
