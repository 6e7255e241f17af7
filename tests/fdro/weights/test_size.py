import warnings

import numpy as np
import pytest
from scipy.stats import chi2
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import AdaBoostClassifier

from fdro import RobustClassifier, RobustRegressor, robust_risk, robust_weights
from fdro._weights.size import Size, rho_for_level


def resolve_rho(rho, radius, rows, counts=None):
    return Size(rho, radius).ball_rho(rows, None if counts is None else counts.sum())


@pytest.mark.parametrize("level", [0.01, 0.5, 0.95, 1 - 1e-12])
def test_a_level_gives_half_the_chi_square_quantile(level):
    assert rho_for_level(level) == pytest.approx(chi2.isf(1 - level, 1) / 2, rel=1e-12)


@pytest.mark.parametrize("level", [0, 1, 95, -0.5, np.nan])
def test_a_level_outside_the_unit_interval_is_refused(level):
    with pytest.raises(ValueError, match=r"^level must"):
        rho_for_level(level)


def test_the_default_is_the_95_percent_value():
    assert resolve_rho(None, None, 10) == pytest.approx(1.920729410347062, rel=1e-14)


def test_rho_is_kept_and_radius_is_multiplied_by_n():
    assert resolve_rho(3, None, 10) == 3
    assert resolve_rho(None, 0.5, 10) == 5
    assert resolve_rho(None, 0.5, 2, np.array([3.0, 5.0])) == 4
    assert resolve_rho(0, None, 10) == resolve_rho(None, 0, 10) == 0


@pytest.mark.parametrize(
    ("rho", "radius", "message"),
    [
        (0, 0, "not both"),
        (-1, None, "rho must be at least 0"),
        (None, -1, "radius must be at least 0"),
        (None, np.nan, "radius must be finite"),
        (None, 1e308, "radius is too large"),
    ],
)
def test_a_bad_size_is_named(rho, radius, message):
    with pytest.raises(ValueError, match=message):
        resolve_rho(rho, radius, 10)


def test_rho_with_normalised_weights_warns():
    with pytest.warns(UserWarning, match=r"sample_weight averages 0\.25") as caught:
        resolve_rho(1.0, None, 4, np.full(4, 0.25))
    assert caught[0].filename == __file__


def test_no_warning_where_the_scale_of_the_weights_is_harmless():
    assert resolve_rho(None, 2, 4, np.full(4, 0.25)) == 2
    assert resolve_rho(0, None, 4, np.full(4, 0.25)) == 0
    assert resolve_rho(1, None, 3, np.ones(3)) == 1


def test_groups_with_no_size_mean_the_worst_group():
    losses, groups = [1] * 5 + [0] * 995, [0] * 5 + [1] * 995
    assert robust_risk(losses, sample_group=groups) == 1
    assert robust_weights(losses, sample_group=groups)[:5].sum() == pytest.approx(1)
    assert robust_risk(losses, rho=1.9207, sample_group=groups) == pytest.approx(0.0094, abs=1e-4)
    X = np.linspace(-1, 1, 1000)[:, None] ** 2
    model = RobustRegressor(max_norm=1e-3).fit(X, losses, sample_group=groups)
    assert (model.rho_, model.intercept_) == (np.inf, pytest.approx(0.5, abs=1e-3))


@pytest.mark.parametrize("total", [1, 1e-200, 2.9])
def test_with_no_size_small_weights_count_the_rows_that_are_present(total):
    losses, weights = [1, 2, 5, 100], np.array([0.5, 0.3, 0.2, 0])
    expected = robust_risk(losses, sample_weight=3 * weights, rho=rho_for_level(0.95))
    assert robust_risk(losses, sample_weight=total * weights) == pytest.approx(expected, rel=1e-12)


def test_weights_that_sum_to_one_are_ordinary_in_a_fit():
    X, y = load_breast_cancer(return_X_y=True)
    X = X[:, :2]
    weighted = RobustClassifier().fit(X, y, sample_weight=np.full(y.size, 1 / y.size))
    assert weighted.objective_ == pytest.approx(RobustClassifier().fit(X, y).objective_, rel=1e-6)
    assert weighted.score(X, y) == pytest.approx(0.89, abs=0.005)
    with warnings.catch_warnings():  # boosting ends with weights under which nothing predicts
        warnings.filterwarnings("ignore", "the best model is constant")
        assert AdaBoostClassifier(RobustClassifier(), n_estimators=5).fit(X, y).score(X, y) > 0.88


@pytest.mark.parametrize("size", [{"radius": 0.5}, {"temperature": 0.1}], ids=str)
@pytest.mark.parametrize("k", [-10, 0, 0.5])
def test_a_vanishing_sample_weight_gives_the_limit_or_is_refused(k, size):
    def risk(weight):
        return robust_risk([9, 1, 2], sample_weight=[weight, 2, 2], k=k, **size)

    assert risk(1e-149) == pytest.approx(risk(1e-40), rel=1e-12)
    with pytest.raises(ValueError, match="set its weight to 0"):
        risk(1e-305)


def test_sample_weights_that_have_all_underflowed_are_refused():
    with pytest.raises(ValueError, match="scale it up"):
        robust_risk([1, 2], sample_weight=[1e-320, 1e-320])
