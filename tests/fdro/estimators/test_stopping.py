"""A fit stops on its own objective, however small that is beside the targets."""

import numpy as np
import pytest

from fdro import RobustClassifier, RobustRegressor
from tests.linear_problems import REGRESSION

SIZES = [{}, {"radius": 0.5}, {"share": 0.2}, {"radius": np.inf}, {"radius": 0.1, "k": -1}]
PENALTIES = [{}, {"alpha": 0}, {"alpha": 0, "max_norm": 100}]


def test_a_strong_signal_does_not_hide_the_noise():
    rng = np.random.default_rng(0)
    x = 1e6 * rng.lognormal(size=(300, 1))
    y = x[:, 0] + rng.standard_t(3, 300) * (1 + x[:, 0] / 1e6)
    model = RobustRegressor(radius=0.5).fit(x, y)
    assert model.objective_ == pytest.approx(101.50, abs=0.005)
    assert model.gap_ <= 1e-6 * model.objective_


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize("loss", REGRESSION)
def test_a_line_that_is_added_to_the_targets_changes_no_residual(loss, size):
    rng = np.random.default_rng(1)
    X, noise = rng.normal(size=(100, 2)), rng.standard_t(3, 100)
    model = RobustRegressor(loss, alpha=0, **size)
    expected = model.fit(X, noise).objective_
    for strength in (1e3, 1e6):
        model.fit(X, noise + strength * X[:, 0])
        assert model.objective_ == pytest.approx(expected, rel=2e-6)


@pytest.mark.parametrize("penalty", PENALTIES, ids=str)
@pytest.mark.parametrize("loss", REGRESSION)
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 1e6)])
def test_an_exact_fit_ends_quickly_and_quietly(scale, offset, loss, penalty):
    X = scale * np.random.default_rng(2).lognormal(size=(80, 3)) + offset
    y = X @ [1.3, -2, 0] + 3 * scale
    for size in SIZES:
        model = RobustRegressor(loss, **size, **penalty).fit(X, y)
        assert model.n_iter_ <= 30
        if model.alpha == 0:
            assert model.coef_ == pytest.approx([1.3, -2, 0], abs=1e-8)


@pytest.mark.parametrize("loss", ["log_loss", "hinge"])
def test_a_tiny_ridge_on_separable_classes_is_proved_to_its_own_scale(loss):
    X = np.random.default_rng(3).normal(size=(80, 2))
    model = RobustClassifier(loss, alpha=1e-10).fit(X, X[:, 0] > 0)
    assert model.gap_ <= 1.01e-6 * model.objective_ < 1e-10


@pytest.mark.parametrize("scale", [1, 1e4, 1e6])
def test_more_features_than_rows_are_interpolated_at_any_scale(scale):
    """At the larger scales, the ridge is lost in the rounding of X'X."""
    rng = np.random.default_rng(4)
    X, y = rng.lognormal(size=(30, 60)), rng.normal(size=30)
    model = RobustRegressor(alpha=1e-8, fit_intercept=False).fit(scale * X, scale * y)
    assert model.n_iter_ <= 20
    assert model.coef_ == pytest.approx(np.linalg.pinv(X) @ y, abs=1e-3)


@pytest.mark.parametrize("scale", [1e2, 1e4])
def test_a_hard_margin_on_unscaled_features_is_found_quietly(scale):
    rng = np.random.default_rng(1)
    X = scale * rng.lognormal(size=(30, 60))
    y = X @ rng.normal(size=60) > 0
    model = RobustClassifier("hinge").fit(X, y)
    assert np.abs(model.decision_function(X)).min() == pytest.approx(1, abs=1e-6)
