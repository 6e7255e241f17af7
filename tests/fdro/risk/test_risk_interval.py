"""`risk_interval`. Its coverage is checked by the claim `coverage`."""

import numpy as np
import pytest

from fdro import confidence_interval, risk_interval, robust_risk

RNG = np.random.default_rng(0)
LOSSES = RNG.beta(2, 5, 20_000)
GROUPS = RNG.integers(4, size=LOSSES.size)
SIZES = [{"share": 0.1}, {"radius": 0.05}, {"radius": 3.0}, {"radius": 1.0, "k": 4}]


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_the_width_is_that_of_the_jackknife(size):
    losses = LOSSES[:5000]
    left_out = [robust_risk(np.delete(losses, np.s_[i::250]), **size) for i in range(250)]
    low, high = risk_interval(losses, **size)
    assert low < robust_risk(losses, **size) < high
    assert high - low == pytest.approx(2 * 1.96 * np.std(left_out) * np.sqrt(249), rel=0.15)


@pytest.mark.parametrize("size", [*SIZES, {"radius": 0.1, "k": 1}], ids=str)
@pytest.mark.parametrize("grouped", [False, True])
def test_a_guarantee_holds_the_estimate_and_narrows(size, grouped):
    widths = []
    for n in (200, 20_000):
        groups = {"sample_group": GROUPS[:n] if grouped else None}
        low, high = risk_interval(LOSSES[:n], bounds=(0, 1), **size, **groups)
        assert 0 <= low < robust_risk(LOSSES[:n], **size, **groups) < high <= 1
        widths.append(high - low)
    assert widths[1] < widths[0] / 4


@pytest.mark.parametrize("bounds", [None, (0, 1)])
def test_the_error_in_the_shares_of_groups_is_allowed_for(bounds):
    """Each group's mean is known almost exactly, so only their shares are in doubt."""
    groups = np.arange(4000) % 2
    losses = 0.1 + 0.8 * groups + 1e-6 * LOSSES[:4000]
    low, high = risk_interval(losses, share=0.9, sample_group=groups, bounds=bounds)
    for rate in (0.485, 0.515):  # within two standard errors of one half
        assert low < robust_risk([0.1, 0.9], share=0.9, sample_weight=[1 - rate, rate]) < high


def test_groups_without_a_size_mean_the_worst_group():
    errors, groups = np.r_[np.zeros(30), np.arange(100) < 40], ["a"] * 30 + ["b"] * 100
    low, high = risk_interval(errors, sample_group=groups)
    assert (low, high) == risk_interval(errors, radius=np.inf, sample_group=groups)
    assert low == pytest.approx(confidence_interval(errors[30:], level=0.975)[0])
    assert high == pytest.approx(confidence_interval(errors[30:])[1])


@pytest.mark.parametrize("size", [{"share": 1}, {"radius": 0, "k": 1}, {"radius": 1e-13}], ids=str)
def test_the_smallest_set_gives_the_interval_of_the_mean(size):
    assert risk_interval(LOSSES, **size) == pytest.approx(confidence_interval(LOSSES), abs=1e-6)


def test_a_worst_case_that_leans_on_a_few_losses_is_covered():
    size = {"radius": 1.0, "k": 1.01}
    truth = robust_risk(-np.log(np.linspace(0, 1, 200_001)[1::2]), **size)
    samples = np.random.default_rng(0).exponential(size=(300, 1000))
    low, high = np.transpose([risk_interval(losses, **size) for losses in samples])
    assert np.mean((low < truth) & (truth < high)) > 0.89


def test_no_errors_in_thirty():
    rate = confidence_interval([0] * 30)[1]
    assert risk_interval([0] * 30, share=0.5) == pytest.approx((0, 2 * rate))


def test_the_worst_loss_lies_between_the_worst_seen_and_the_bound():
    assert risk_interval([1, 3, 2], radius=np.inf, bounds=(0, 5)) == (3, 5)


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (1, -1e6)])
def test_units_do_not_matter(size, scale, offset):
    found = np.array(risk_interval(scale * LOSSES[:1000] + offset, **size))
    assert (found - offset) / scale == pytest.approx(risk_interval(LOSSES[:1000], **size))


@pytest.mark.parametrize(
    ("losses", "options", "message"),
    [
        (LOSSES, {}, "give radius, share or sample_group"),
        (LOSSES, {"radius": 0.1, "k": 1}, "k <= 1.*give bounds"),
        (LOSSES, {"radius": np.inf}, "only 0 of the 20000 losses.*bounds"),
        (LOSSES[:50], {"share": 0.1}, "only 5 of the 50 losses.*bounds"),
        (np.arange(1000) % 3, {"share": 0.1}, "worst losses all equal 2.*bounds"),
        (np.arange(1000) % 3, {"radius": 5}, "worst losses all equal 2.*bounds"),
        ([2.5] * 100, {"radius": 0.1}, "all equal 2.5.*bounds"),
        ([1, 2, 0, 0], {"sample_group": list("aabb")}, r"group of losses\[2\].*bounds"),
        ([1, 2], {"share": 0.5, "bounds": (0, 1)}, "losses holds 2.0, which is outside"),
        ([1, 2], {"share": 0.5, "radius": 1}, "not both"),
        ([1, 2], {"sample_group": ["a"]}, "must have 2 entries"),
    ],
)
def test_what_cannot_be_promised_is_refused(losses, options, message):
    with pytest.raises(ValueError, match=message):
        risk_interval(losses, **options)
