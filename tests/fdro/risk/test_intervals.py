"""`confidence_interval`. Its coverage is checked by the claim `coverage`."""

import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special
from scipy.stats import binomtest, norm
from statsmodels.emplike.descriptive import DescStatUV

from fdro import confidence_interval
from fdro._risk.betting import PRIOR, STAKES

LOSSES = [1, 2, 3, 4]
SKEWED = np.random.default_rng(0).lognormal(size=60)
EVERY_K = [-10, -1, 0, 0.5, 1, 1.5, 2, 3, 10]


@pytest.mark.parametrize("convert", [list, np.float32, np.int8, np.uint8, pd.Series])
def test_owens_interval(convert):
    low, high = confidence_interval(convert(LOSSES), calibrate=False)
    assert (low, high) == pytest.approx((1.511622062, 3.488377938), abs=1e-9)
    assert type(low) is type(high) is float


def test_owens_interval_of_a_rare_event():
    interval = confidence_interval(np.arange(199) < 2, calibrate=False)
    assert interval == pytest.approx((0.001678, 0.030709), abs=1e-6)


@pytest.mark.parametrize("value", [0.1, -7e300, 0.0])
@pytest.mark.parametrize("size", [1, 10, 49])
def test_equal_values_give_owens_interval_no_width(value, size):
    assert confidence_interval([value] * size, calibrate=False) == (value, value)


@pytest.mark.parametrize("level", [0.5, 0.95, 0.99])
def test_empirical_likelihood_matches_statsmodels(level):
    expected = DescStatUV(SKEWED).ci_mean(sig=1 - level)
    assert confidence_interval(SKEWED, level=level, calibrate=False) == pytest.approx(
        expected, rel=1e-8
    )


@pytest.mark.parametrize("k", EVERY_K)
def test_intervals_nest_and_tend_to_the_normal_one(k):
    inner, outer = (confidence_interval(SKEWED, level=level, k=k) for level in (0.9, 0.99))
    assert SKEWED.min() < outer[0] < inner[0] < SKEWED.mean() < inner[1] < outer[1] < SKEWED.max()
    low, high = confidence_interval(
        SKEWED, k=k, sample_weight=np.full(60, 1e8), weights_are="counts"
    )
    assert high - low == pytest.approx(2 * norm.ppf(0.975) * SKEWED.std() / 6e9**0.5, rel=1e-4)


def test_an_offset_costs_only_the_last_place():
    values = np.arange(1000.0)
    expected = 1e15 + np.array(confidence_interval(values))
    assert confidence_interval(1e15 + values) == pytest.approx(expected, abs=0.125, rel=0)


def test_the_largest_floats_do_not_overflow():
    values = np.array(10 * [-1.0, 1, 1, 1])
    expected = 1.7e308 * np.array(confidence_interval(values))
    assert confidence_interval(1.7e308 * values) == pytest.approx(expected, rel=1e-9)


def test_an_interval_loads_no_heavy_library():
    code = "import sys, fdro; fdro.confidence_interval([1, 2]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "fdro._risk.intervals" in loaded
    assert not {"cvxpy", "matplotlib", "pandas", "scipy.stats", "sklearn", "torch"} & set(loaded)


def test_decimals_and_one_weight_for_all_rows():
    decimals = [Decimal(value) for value in LOSSES]
    assert confidence_interval(decimals, sample_weight=2.0, weights_are="counts") == pytest.approx(
        confidence_interval(2 * LOSSES)
    )


@pytest.mark.parametrize(("ones", "n"), [(0, 30), (1, 1), (2, 199), (7, 10), (30, 30)])
@pytest.mark.parametrize("level", [0.8, 0.95])
def test_zeros_and_ones_get_the_exact_interval(ones, n, level):
    expected = binomtest(ones, n).proportion_ci(level, method="exact")
    assert confidence_interval(np.arange(n) < ones, level=level) == pytest.approx(expected)


@pytest.mark.parametrize("sample", [[3.0], [2.5] * 10, [-1, -1]])
def test_any_other_constant_sample_needs_bounds(sample):
    with pytest.raises(ValueError, match="give bounds"):
        confidence_interval(sample)
    low, high = confidence_interval(sample, bounds=(-5, 5))
    assert -5 < low < sample[0] < high < 5


@pytest.mark.parametrize("values", [[1, 2, 5, 100], [0, 1, 1, 7]])
@pytest.mark.parametrize("options", [{}, {"k": 2}, {"calibrate": False}, {"bounds": (0, 5)}])
def test_counts_are_repeated_values(values, options):
    counts = [3, 1, 2, 0]
    interval = confidence_interval(values, sample_weight=counts, weights_are="counts", **options)
    assert interval == pytest.approx(confidence_interval(np.repeat(values, counts), **options))


def test_whole_weights_must_say_what_they_are():
    sample, weights = [0, 1, 0, 1], np.array([1000, 2000, 1500, 3000])
    with pytest.raises(ValueError, match=r"weights_are='counts'.*weights_are='importance'"):
        confidence_interval(sample, sample_weight=weights)
    survey = confidence_interval(sample, sample_weight=weights, weights_are="importance")
    assert survey == pytest.approx(confidence_interval(sample, sample_weight=weights / 7))
    assert survey[0] < 0.1 < 0.9 < survey[1]


@pytest.mark.parametrize("weights", [[0.2, 0.2, 0.2, 0], [1, 1, 1, 0]])
@pytest.mark.parametrize("bounds", [None, (0, 1)])
def test_equal_importance_weights_change_nothing(weights, bounds):
    interval = confidence_interval([0, 0, 1, 9], sample_weight=weights, bounds=bounds)
    assert interval == confidence_interval([0, 0, 1], bounds=bounds)


@pytest.mark.parametrize("heavy", [20.5, 80.5, 300.5])
def test_a_heavy_row_does_not_hide_its_own_error(heavy):
    weights = np.append(heavy, np.ones(99))
    samples = np.random.default_rng(0).normal(size=(200, 100))
    low, high = np.transpose([confidence_interval(x, sample_weight=weights) for x in samples])
    assert np.mean((low < 0) & (high > 0)) >= 0.95


@pytest.mark.parametrize("n", [1e14, 1e15, 1e18])
def test_a_rate_is_covered_after_any_number_of_trials(n):
    ends = confidence_interval([0, 1], sample_weight=[0.75 * n, 0.25 * n], weights_are="counts")
    low, high = (np.array(ends) - 0.25) / np.sqrt(0.25 * 0.75 / n)
    assert -5 < low < -1.9599 < 1.9599 < high < 5


def exact_lower_end(distances, risk):
    def excess(mean):
        with np.errstate(divide="ignore"):
            logs = np.log1p(np.outer(STAKES, distances / mean - 1)).sum(axis=1)
        return special.logsumexp(logs, b=PRIOR) + np.log(risk)

    return optimize.brentq(excess, 1e-9 * distances.mean(), distances.mean(), xtol=1e-300)


@pytest.mark.parametrize(
    "sample",
    [SKEWED, SKEWED**8 / 1e7, 500 + SKEWED / 1e3, np.r_[-0.0, 0, 1e-320, 1000], np.arange(1000.0)],
    ids=["skewed", "many scales", "narrow", "at the bounds", "even"],
)
def test_condensing_the_sample_widens_the_guarantee_by_a_hair(sample):
    low, high = confidence_interval(sample, bounds=(0, 1000))
    exact = exact_lower_end(sample, 0.025), 1000 - exact_lower_end(1000 - sample, 0.025)
    for end, wanted in zip((low, high), exact, strict=True):
        assert 1 - 1e-9 < (end - sample.mean()) / (wanted - sample.mean()) < 1.002


def test_the_guarantee_keeps_narrowing_at_any_n():
    for n in (1e3, 1e9, 1e14):
        interval = confidence_interval([0, 1], sample_weight=n, weights_are="counts", bounds=(0, 1))
        assert 1.5 < np.ptp(interval) / (1.96 / np.sqrt(2 * n)) < 2.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": (0, 3)}, r"holds 4.0, which is outside the bounds \(0.0, 3.0\)"),
        ({"bounds": (2, 9)}, "holds 1.0, which is outside"),
        ({"bounds": (5, 0)}, "low < high"),
        ({"bounds": (0, np.inf)}, "bounds must be finite"),
        ({"bounds": (-1e308, 1e308)}, "finite width"),
        ({"bounds": 5}, "must be a pair"),
        ({"bounds": (0, 5), "calibrate": False}, "not both"),
        ({"bounds": (0, 5), "sample_weight": [0.5, 1, 1, 1]}, "no guarantee with importance"),
        ({"sample_weight": [0.5, 1, 1, 1], "weights_are": "counts"}, "whole numbers"),
        ({"sample_weight": [97.5, 1, 1, 0.5]}, "one value has 98% of the importance weight"),
        ({"weights_are": "survey"}, "weights_are must be"),
        ({"calibrate": "no"}, "calibrate must be"),
        ({"level": 95}, "level must"),
    ],
)
def test_what_cannot_be_served_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        confidence_interval(LOSSES, **options)


def test_no_errors_with_importance_weights_is_refused():
    with pytest.raises(ValueError, match="every value is 0"):
        confidence_interval([0, 0, 0], sample_weight=[0.5, 1, 2])
