"""A fit stops on its own objective, however small that is beside the targets."""

import numpy as np
import pytest

import reference
from fdro import RobustClassifier, RobustRegressor, certify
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


@pytest.mark.parametrize("size", [{}, {"share": 0.2}, {"temperature": 1, "k": 0}], ids=str)
@pytest.mark.parametrize("shape", [(100, 4), (30, 60)], ids=str)
def test_a_hard_margin_is_the_same_model_at_any_scale(shape, size, tmp_path):
    """At the larger scales, the whole objective is below the rounding of a margin."""
    rng = np.random.default_rng(5)
    X, counts = rng.normal(size=shape), rng.lognormal(size=shape[0])
    y = X @ rng.normal(size=shape[1]) > 0
    expected = RobustClassifier("hinge", alpha=1e-6, rho=0, solver="reference").fit(X, y).coef_
    for scale in (1e3, 1e8):
        model = RobustClassifier("hinge", **size).fit(scale * X, y, counts)
        assert scale * model.coef_ == pytest.approx(expected, abs=2e-3 * np.linalg.norm(expected))
        assert model.gap_ <= 1e-6 * model.objective_
    certify(model, scale * X, y, sample_weight=counts).save(tmp_path / "proof.json")
    checked = reference.check_certificate(
        tmp_path / "proof.json", scale * X, y, sample_weight=counts
    )
    assert checked.lower == pytest.approx(model.objective_, rel=1e-6, abs=0)


@pytest.mark.parametrize(("alpha", "offset"), [(1e-200, 0), (1e-12, 1e9)])
def test_a_hard_margin_leaves_no_loss_and_no_false_gap(alpha, offset):
    X, y = np.array([[0.0], [0.375], [0.75], [2]]) + offset, [0, 0, 1, 1]
    model, optimum = RobustClassifier("hinge", alpha=alpha).fit(X, y), alpha / 2 * (2 / 0.375) ** 2
    assert model.objective_ - model.gap_ <= optimum <= model.objective_ <= 1.0001 * optimum


def test_a_logistic_objective_below_an_ulp_is_proved_to_its_own_scale():
    X = np.random.default_rng(3).normal(size=(80, 2))
    model = RobustClassifier().fit(1e9 * X, X[:, 0] > 0)
    assert model.gap_ <= 1e-6 * model.objective_ < 1e-21


@pytest.mark.parametrize("alpha", [0, 1e-4])
@pytest.mark.parametrize("loss", [*REGRESSION, "log_loss", "hinge"])
def test_a_huge_common_offset_without_an_intercept_acts_as_a_large_one(loss, alpha):
    rng = np.random.default_rng(6)
    X = rng.normal(size=(100, 3))
    y = X @ [1, -2, 1] + rng.normal(size=100)
    kind, y = (RobustRegressor, y) if loss in REGRESSION else (RobustClassifier, y > 0)
    model = kind(loss, alpha=alpha, fit_intercept=False, max_iter=200)
    expected = model.fit(X + 1e6, y).objective_
    assert model.fit(X + 1e9, y).objective_ == pytest.approx(expected, rel=1e-5)


def outlier_of_weight(weight):
    rng = np.random.default_rng(7)
    X = rng.normal(size=(40, 2))
    y, counts = X[:, 0] + rng.normal(size=40), np.full(40, 2.0)
    y[0], counts[0] = 9, weight
    return X, y, counts


@pytest.mark.parametrize(
    "size",
    [{"temperature": 1, "k": 0}, {"temperature": 0.01, "k": -2}, {"radius": 2, "k": 0}],
    ids=str,
)
def test_the_worst_case_reaches_a_row_of_tiny_sample_weight(size):
    model = RobustRegressor(**size, max_iter=150).fit(*outlier_of_weight(1e-11))
    assert model.gap_ <= 1e-6 * model.objective_


@pytest.mark.parametrize("weight", [1e-11, 1e-100, 1e-320])
def test_the_worst_row_does_not_depend_on_sample_weights(weight):
    X, y, counts = outlier_of_weight(weight)
    model = RobustRegressor(radius=np.inf)
    expected = model.fit(X, y).objective_
    assert model.fit(X, y, counts).objective_ == pytest.approx(expected, rel=2e-6)
