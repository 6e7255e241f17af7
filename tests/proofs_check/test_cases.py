"""The comparisons and the search that every verdict rests on."""

from fractions import Fraction
from math import inf, nan

import numpy as np
import pytest
import sympy
from mpmath import mp, mpf
from scipy import stats

from proofs_check import Run, at_most, close, identity, mean_at_most


@pytest.mark.parametrize(
    ("left", "right", "verdict"),
    [
        (1.0, 1.0, "holds"),
        (1 + 1e-12, 1.0, "holds"),
        (1 + 1e-8, 1.0, "refuted"),
        (2e-300, 1e-300, "refuted"),
        (-1.0, -2.0, "refuted"),
        (1 + Fraction(1, 10**40), 1, "refuted"),
        (nan, 1.0, "inconclusive"),
        (1.0, inf, "inconclusive"),
    ],
)
def test_at_most_allows_for_rounding_and_no_more(left, right, verdict):
    assert at_most(left, right).verdict == verdict


def test_at_most_is_stricter_in_high_precision():
    with mp.workdps(60):
        assert at_most(1 + mpf("1e-25"), mpf(1)).verdict == "refuted"
        assert at_most(1 + mpf("1e-45"), mpf(1)).verdict == "holds"
        assert at_most(mpf(1), 2.0).evidence == "float64"


def test_tightness_needs_a_positive_right_side():
    assert at_most(1, 4).tightness == 0.25
    assert at_most(-1, 0).tightness is None
    assert at_most(-2, -1).tightness is None


def test_inputs_are_copied_as_plain_numbers():
    w = np.array([1.0, 2.0])
    case = at_most(1, 2, w=w, x=mpf(0.5), left="a name")
    w[0] = 9
    assert case.inputs == {"w": [1.0, 2.0], "x": 0.5, "left": "a name"}


def test_close_looks_at_every_entry():
    assert close([1, 2], [1, 2.05], 0.1).verdict == "holds"
    assert close([1, 2], [1, 2.5], 0.1).verdict == "refuted"
    assert close([1, 2], [1, nan], 0.1).verdict == "inconclusive"
    with pytest.raises(ValueError, match="shapes"):
        close([1, 1], 1, 0.1)


def test_identity_counts_as_proved_only_with_the_kernels_theorem():
    x = sympy.Symbol("x", positive=True)
    logarithms = identity(sympy.log(x**2), 2 * sympy.log(x))
    assert logarithms.proved
    assert str(logarithms.proof.record().given) == "(x > 0,)"
    outside_the_language = identity(sympy.sin(2 * x), 2 * sympy.sin(x) * sympy.cos(x))
    assert (outside_the_language.verdict, outside_the_language.proved) == ("holds", False)


def test_identity_is_proved_refuted_or_left_open():
    x, negative = sympy.Symbol("x", real=True), sympy.Symbol("y", negative=True)
    assert identity(sympy.sin(x) ** 2 + sympy.cos(x) ** 2, 1).verdict == "holds"
    assert identity(abs(negative), -negative).verdict == "holds"
    assert identity(abs(negative), -negative).statement.endswith("for negative y")
    refuted = identity((x + 1) ** 2, x**2 + 1)
    assert refuted.verdict == "refuted"
    assert refuted.left == pytest.approx((refuted.inputs["x"] + 1) ** 2)
    # True at the point tried, but not everywhere.
    assert identity(abs(x), x).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("bound", "verdict"),
    [(0.6, "holds"), (0.4, "inconclusive"), (-0.4, "inconclusive"), (-0.6, "refuted")],
)
def test_a_mean_within_the_noise_is_inconclusive(bound, verdict):
    samples = np.tile([-1.0, 1.0], 50)
    case = mean_at_most(samples, bound)
    assert case.verdict == verdict
    assert case.error == pytest.approx(stats.t.isf(1e-6, 99) * stats.sem(samples))


@pytest.mark.parametrize("hits", [0, 30, 100])
def test_booleans_get_the_exact_binomial_interval(hits):
    events = np.arange(100) < hits
    low, high = stats.binomtest(hits, 100).proportion_ci(1 - 2e-6)
    assert mean_at_most(events, high + 1e-6).verdict == "holds"
    assert mean_at_most(events, high - 1e-6).verdict == "inconclusive"
    assert mean_at_most(events, low + 1e-6).verdict == "inconclusive"
    assert mean_at_most(events, low - 1e-6).verdict == "refuted"


def test_samples_that_do_not_vary_settle_nothing():
    """They could be the usual value of a variable whose mean lies in its rare one."""
    for seed in range(10):
        samples = (np.random.default_rng(seed).random(12) < 0.01) / 0.01
        assert mean_at_most(samples, 0.1).verdict == "inconclusive"
        assert mean_at_most(samples, 0.1, within=(0, 100)).verdict == "inconclusive"
    assert mean_at_most([0.3, 0.1 + 0.2] * 6, 0.1).verdict == "inconclusive"
    assert "normal" in mean_at_most([0.0, 1.0], 1).evidence


@pytest.mark.parametrize("hits", [0, 30, 100])
def test_bounded_samples_are_judged_no_more_boldly_than_coins_of_the_same_range(hits):
    samples = np.where(np.arange(100) < hits, 5.0, -3.0)
    low, high = -3 + 8 * np.array(stats.binomtest(hits, 100).proportion_ci(1 - 2e-6))
    bounds = low - 0.4, low + 1e-6, high - 1e-6, high + 0.4
    verdicts = [mean_at_most(samples, bound, within=(-3, 5)).verdict for bound in bounds]
    assert verdicts == ["refuted", "inconclusive", "inconclusive", "holds"]
    with pytest.raises(ValueError, match="holds the samples"):
        mean_at_most(samples, 0, within=(0, 1))


def test_a_mean_needs_two_finite_samples():
    assert mean_at_most([0.0, nan], 1).verdict == "inconclusive"
    with pytest.raises(ValueError, match="2 or more"):
        mean_at_most([0.0], 1)


@pytest.mark.parametrize("seed", range(5))
def test_search_climbs_to_a_narrow_violation_and_stays_in_its_box(seed):
    def sides(x, y):
        return 1.0001 - (x - 0.3) ** 2 - mp.log10(y * 1e4) ** 2 / 100, 1

    cases = list(Run(np.random.default_rng(seed)).search(sides, x=(-1, 1), y=(1e-6, 1)))
    assert any(case.verdict == "refuted" for case in cases)
    assert all(-1 <= case.inputs["x"] <= 1 and 1e-6 <= case.inputs["y"] <= 1 for case in cases)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "sides",
    [
        lambda x: (x - mp.log(1 + x) - x**2 / 2, 0),  # false only below 0
        lambda x: (1e-7 - (x - 0.3) ** 2, 0),
        lambda x: (-1 + 1e-7 - (x - 0.3) ** 2, -1),
        lambda x: (0, (x - 0.3) ** 2 - 1e-7),
        lambda x: (2 * (x > 0.9999), 1),  # nothing leads to it
    ],
)
def test_search_climbs_whatever_the_signs_of_the_sides(sides, seed):
    cases = Run(np.random.default_rng(seed)).search(sides, x=(-0.001, 1))
    assert any(case.verdict == "refuted" for case in cases)


def test_repeated_trials_differ_but_do_not_depend_on_the_cores():
    one, two = (
        Run(np.random.default_rng(0), _jobs=jobs).repeat(lambda rng: rng.random(), 6)
        for jobs in (1, 2)
    )
    assert len(set(one)) == 6
    assert list(one) == list(two)
