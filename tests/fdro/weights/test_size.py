import numpy as np
import pytest
from scipy.stats import chi2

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


@pytest.mark.parametrize("rho", [None, 1.0])
def test_rho_with_normalised_weights_warns(rho):
    with pytest.warns(UserWarning, match=r"sample_weight averages 0\.25") as caught:
        resolve_rho(rho, None, 4, np.full(4, 0.25))
    assert caught[0].filename == __file__


def test_no_warning_where_the_scale_of_the_weights_is_harmless():
    assert resolve_rho(None, 2, 4, np.full(4, 0.25)) == 2
    assert resolve_rho(0, None, 4, np.full(4, 0.25)) == 0
    assert resolve_rho(1, None, 3, np.ones(3)) == 1
