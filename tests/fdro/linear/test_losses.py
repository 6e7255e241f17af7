import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fdro._linear.losses import LOSSES as CLASSES
from fdro._linear.losses import Absolute, loss_named
from fdro._linear.solvers.newton.solve import solve_newton
from tests.linear_problems import LOSSES, problem_of, small_problem

every_loss = pytest.mark.parametrize("name", LOSSES)


def loss_and_residuals(name, spread=2.0):
    loss = small_problem(name).loss
    return loss, spread * np.random.default_rng(1).normal(size=(loss.outputs, 24))


@pytest.mark.parametrize(
    ("name", "y", "scores", "expected"),
    [
        (
            "log_loss",
            [1, -1, 1, 1],
            [[0, 1, 50, -800]],
            [np.log(2), np.log1p(np.e), np.exp(-50), 800],
        ),
        ("hinge", [1, -1, 1, -1], [[0.25, 0.5, 2, -3]], [0.75, 1.5, 0, 0]),
        ("squared_error", [1, 2], [[4, 0]], [9, 4]),
        ("absolute_error", [1, 2], [[4, 0]], [3, 2]),
        (
            "multinomial",
            [2, 0, 1],
            [[0, 50, 800], [0] * 3, [0] * 3],
            [np.log(3), 2 * np.exp(-50), 800],
        ),
    ],
)
def test_values(name, y, scores, expected):
    loss = CLASSES[name](np.array(y), 3) if name == "multinomial" else CLASSES[name](np.array(y))
    assert_allclose(loss.values(np.array(scores, float) - loss.target), expected, rtol=1e-14)


@every_loss
@pytest.mark.parametrize("spread", [2.0, 300.0])
def test_the_conjugate_meets_the_loss_at_its_slope(name, spread):
    loss, residuals = loss_and_residuals(name, spread)
    slopes = loss.slopes(residuals)
    tangents = (slopes * (residuals + loss.target)).sum(axis=0) - loss.conjugate(slopes)
    assert_allclose(tangents, loss.values(residuals), rtol=1e-12, atol=1e-13)
    assert_allclose(loss.tangents(residuals, slopes), tangents, rtol=1e-12, atol=1e-13)


@every_loss
def test_smoothed_derivatives_match_differences(name):
    loss, residuals = loss_and_residuals(name, 0.5)
    centre, change = loss.slopes(-residuals) / 2, 1e-6 * np.cos(7 * residuals)
    below, here, above = (loss.smoothed(residuals + t * change, centre, 0.7) for t in (-1, 0, 1))
    bend = here.curvature * change
    if here.coupled:
        bend -= here.curvature * (here.curvature * change).sum(axis=0)
    assert_allclose((above.values - below.values) / 2, (here.slopes * change).sum(0), atol=1e-14)
    assert_allclose((above.slopes - below.slopes) / 2, bend, atol=1e-14)
    assert np.abs(bend).max() > 1e-8


@every_loss
def test_admissible_slopes_stay_and_others_give_tangents_below_the_loss(name):
    loss, residuals = loss_and_residuals(name)
    assert_allclose(loss.admissible(loss.slopes(residuals)), loss.slopes(residuals), atol=1e-15)
    slopes = loss.admissible(3 * np.sin(5 * residuals))
    for trial in (residuals, 100 * residuals, -100 * residuals):
        tangents = (slopes * (trial + loss.target)).sum(axis=0) - loss.conjugate(slopes)
        assert np.all(tangents <= loss.values(trial) + 1e-12)


@every_loss
@pytest.mark.parametrize("shift", [-1.0, 1.0])
def test_balanced_slopes_are_admissible_and_sum_to_zero(name, shift):
    loss, residuals = loss_and_residuals(name)
    residuals[0] += shift
    weights = np.arange(1, 25) / 300
    balanced = loss.balanced(loss.slopes(residuals), weights)
    assert np.abs(loss.slopes(residuals) @ weights).max() > 0.01
    assert_allclose(balanced @ weights, 0, atol=1e-15)
    assert_allclose(loss.admissible(balanced), balanced, atol=1e-15)
    assert_allclose(loss.balanced(balanced, weights), balanced, atol=1e-14)
    assert np.abs(balanced).max() > 0.3


@every_loss
def test_zero_slopes_are_balanced(name):
    loss, residuals = loss_and_residuals(name)
    assert_array_equal(loss.balanced(0 * residuals, np.full(24, 1 / 24)), 0 * residuals)


@every_loss
def test_no_constant_beats_the_best(name):
    loss, _ = loss_and_residuals(name)
    weights = np.arange(1, 25) ** 3 / 90_000

    def mean_loss(constant):
        return weights @ loss.values(constant[:, None] + np.zeros(24) - loss.target)

    best = loss.best_constant(weights)
    for change in 1e-3 * np.vstack([np.eye(loss.outputs), -np.eye(loss.outputs)]):
        assert mean_loss(best) < mean_loss(best + change)


def test_the_best_constant_for_several_classes_sums_to_zero():
    constant = CLASSES["multinomial"](np.arange(3), 3).best_constant(np.array([0.1, 0.2, 0.7]))
    assert constant.sum() == pytest.approx(0, abs=1e-15)


def test_a_class_that_is_never_wrongly_predicted_can_be_balanced():
    slopes = np.array([[-0.5, 0, 0], [0.5, -0.25, 0.5], [0, 0.25, -0.5]])
    balanced = CLASSES["multinomial"](np.arange(3), 3).balanced(slopes, np.full(3, 1 / 3))
    assert_allclose(balanced.sum(axis=1), 0, atol=1e-15)


def test_wrong_chances_that_rounding_takes_past_1_have_a_finite_conjugate():
    loss = CLASSES["multinomial"](np.arange(100) % 7, 7)
    slopes = loss.admissible(1 + np.random.default_rng(0).random((7, 100)))
    assert slopes.min() < -1
    assert np.isfinite(loss.conjugate(slopes)).all()


def test_an_unknown_loss_is_an_error():
    with pytest.raises(ValueError, match=r"loss must be 'log_loss' or .* not 'cubic'"):
        loss_named("cubic")


def test_a_loss_that_is_defined_later_is_fitted_by_name(monkeypatch):
    monkeypatch.setattr("fdro._linear.losses.LOSSES", dict(CLASSES))

    class UpperQuartile(Absolute):
        name, low, high = "upper_quartile", -0.75, 0.25

    y = np.arange(10.0) ** 2
    problem = problem_of(np.zeros((10, 1)), y, "upper_quartile", rho=0.0)
    assert isinstance(problem.loss, UpperQuartile)
    assert solve_newton(problem, tol=1e-9, max_iter=50).intercept == pytest.approx([49])
