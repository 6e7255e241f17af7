import subprocess
import sys
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from statsmodels.emplike.descriptive import DescStatUV

import fdro
from fdro import confidence_interval, robust_risk

LOSSES = [1, 2, 3, 4]
SKEWED = np.random.default_rng(0).lognormal(size=60)
EVERY_K = [-10, -1, 0, 0.5, 1, 1.5, 2, 3, 10]


@pytest.mark.parametrize(
    ("k", "risk"),
    [(0, 3.045733), (1, 3.050994), (1.0001, 3.050994), (1.5, 3.054431), (2, 3.059017)],
)
def test_known_risks(k, risk):
    assert robust_risk(LOSSES, rho=0.5, k=k) == pytest.approx(risk, abs=1e-6)
    assert robust_risk(LOSSES, radius=0.125, k=k) == pytest.approx(risk, abs=1e-6)


def test_chi_square_adds_a_multiple_of_the_standard_error():
    margin = norm.ppf(0.975) * SKEWED.std() / np.sqrt(SKEWED.size)
    assert robust_risk(SKEWED) == pytest.approx(SKEWED.mean() + margin, rel=1e-12)


@pytest.mark.parametrize("k", [0, 2])
def test_sample_weights_are_counts(k):
    values, counts = [1, 2, 5, 100], [3, 1, 2, 0]
    repeated = np.repeat(values, counts)
    for size in ({}, {"rho": 0.5}, {"radius": 0.1}):
        weighted = robust_risk(values, k=k, sample_weight=counts, **size)
        assert weighted == pytest.approx(robust_risk(repeated, k=k, **size), rel=1e-9)
    interval = confidence_interval(values, k=k, sample_weight=counts)
    assert interval == pytest.approx(confidence_interval(repeated, k=k), rel=1e-9)


def test_a_row_of_weight_zero_is_absent():
    assert robust_risk([1, 2, 3, 100], rho=1e9, sample_weight=[1, 1, 1, 0]) == 3


@pytest.mark.parametrize("function", [partial(robust_risk, rho=1), confidence_interval])
def test_normalised_weights_warn_at_the_caller(function):
    with pytest.warns(UserWarning, match="weights are counts") as caught:
        function(LOSSES, sample_weight=[0.25] * 4)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("convert", [list, np.float32, np.int8, np.uint8, pd.Series])
def test_known_interval(convert):
    low, high = confidence_interval(convert(LOSSES))
    assert (low, high) == pytest.approx((1.511622062, 3.488377938), abs=1e-9)
    assert type(low) is type(high) is float


def test_interval_of_a_rare_event():
    assert confidence_interval(np.arange(199) < 2) == pytest.approx((0.001678, 0.030709), abs=1e-6)


@pytest.mark.parametrize("value", [0.1, -7e300, 0.0])
@pytest.mark.parametrize("size", [1, 10, 49])
def test_equal_values_give_exactly_that_value(value, size):
    assert confidence_interval([value] * size) == (value, value)


@pytest.mark.parametrize("level", [0.5, 0.95, 0.99])
def test_empirical_likelihood_matches_statsmodels(level):
    expected = DescStatUV(SKEWED).ci_mean(sig=1 - level)
    assert confidence_interval(SKEWED, level=level) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("k", EVERY_K)
def test_intervals_nest_and_tend_to_the_normal_one(k):
    inner, outer = (confidence_interval(SKEWED, level=level, k=k) for level in (0.9, 0.99))
    assert SKEWED.min() < outer[0] < inner[0] < SKEWED.mean() < inner[1] < outer[1] < SKEWED.max()
    low, high = confidence_interval(SKEWED, k=k, sample_weight=np.full(60, 1e8))
    assert high - low == pytest.approx(2 * norm.ppf(0.975) * SKEWED.std() / 6e9**0.5, rel=1e-4)


def test_an_offset_costs_only_the_last_place():
    values = np.arange(1000.0)
    expected = 1e15 + np.array(confidence_interval(values))
    assert confidence_interval(1e15 + values) == pytest.approx(expected, abs=0.125, rel=0)


def test_the_largest_floats_do_not_overflow():
    values = np.array([-1.0, 1, 1, 1])
    expected = 1.7e308 * np.array(confidence_interval(values))
    assert confidence_interval(1.7e308 * values) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("bad", [[], [1, np.nan], [1, np.inf], [[1, 2]], ["1", "2"], [1, None]])
def test_bad_values_are_named(bad):
    with pytest.raises((TypeError, ValueError), match=r"^losses"):
        robust_risk(bad)
    with pytest.raises((TypeError, ValueError), match=r"^sample "):
        confidence_interval(bad)


def test_every_public_name_resolves():
    assert [getattr(fdro, name).__name__ for name in fdro.__all__] == fdro.__all__
    assert set(fdro.__all__) <= set(dir(fdro))
    assert not hasattr(fdro, "Missing")


def test_an_interval_loads_no_heavy_library():
    code = "import sys, fdro; fdro.confidence_interval([1, 2]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "fdro._risk.risk" in loaded
    assert not {"cvxpy", "matplotlib", "pandas", "sklearn", "torch"} & set(loaded)


def test_decimals_and_one_weight_for_all_rows():
    decimals = [Decimal(value) for value in LOSSES]
    assert confidence_interval(decimals, sample_weight=2.0) == pytest.approx(
        confidence_interval(2 * LOSSES)
    )


@pytest.mark.parametrize("size", [{"k": 1, "radius": 3}, {"k": 1, "radius": 50}, {"share": 0.3}])
def test_underflow_is_no_error_whatever_numpy_is_told(size):
    losses = np.append(SKEWED**4, 1e-310)
    expected = robust_risk(losses, **size), confidence_interval(losses, k=1)
    with np.errstate(all="raise"):
        assert (robust_risk(losses, **size), confidence_interval(losses, k=1)) == expected


@pytest.mark.parametrize("weights", [[0.5, 0.9, 0.9], [0.6, 1.2, 1.2], [10.5, 20, 20]])
def test_importance_weights_are_not_counts_at_any_scale(weights):
    with pytest.warns(UserWarning, match=r"not counts at any scale.*np\.average"):
        confidence_interval([0, 1, 1], sample_weight=weights)


def test_the_advice_for_importance_weights_keeps_the_coverage():
    """Draws from N(0, 1), weighted towards N(0.7, 1)."""
    advised, as_counts = [], []
    for x in np.random.default_rng(0).normal(size=(400, 1000)):
        w = np.exp(0.7 * x)
        m = np.average(x, weights=w)
        advised.append(confidence_interval(m + w / w.mean() * (x - m), k=2))
        with pytest.warns(UserWarning, match="not counts"):
            as_counts.append(confidence_interval(x, k=2, sample_weight=w / w.mean()))
    good, bad = (np.mean([a < 0.7 < b for a, b in each]) for each in (advised, as_counts))
    assert bad < 0.85 < 0.92 < good < 0.98


def test_a_cvxpy_expression_is_sent_to_its_own_function():
    import cvxpy as cp

    with pytest.raises(TypeError, match=r"fdro\.cvxpy\.robust_risk"):
        robust_risk(cp.abs(cp.Variable(3)))
