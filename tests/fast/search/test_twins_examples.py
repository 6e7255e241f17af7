"""Small inputs that break similar programs, and bad input. `reference` faces the same."""

import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import fast
from fast._search.twins import scaled_mirror_step

LOSSES = np.array([1.0, 2.0, 3.0, 4.0])
EVERY_K = [-10, -1, 0, 0.5, 1, 1.5, 2, 3, 10]


@pytest.fixture(params=["fast", pytest.param("reference", marks=pytest.mark.heavy)])
def twins(request):
    return __import__(request.param)


def close_to(expected, twins):
    return pytest.approx(expected, abs=1e-6 if twins is fast else 1e-5)


@pytest.mark.parametrize(
    ("k", "risk"),
    [(0, 3.045733), (1, 3.05099355), (1.0001, 3.050994), (1.5, 3.054431), (2, 3.05901699)],
)
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e9, 0), (1e-9, 0), (1, 1e6), (1, -5)])
def test_risk_at_any_scale_and_shift(twins, k, risk, scale, shift):
    weights = twins.worst_case(scale * LOSSES + shift, rho=0.5, k=k)
    assert weights @ LOSSES == pytest.approx(risk, abs=1e-6)


@pytest.mark.parametrize(("rho", "risk"), [(0.5, 1003.05099355), (6, 1004)])
def test_large_losses_do_not_overflow_the_exponential(rho, risk):
    weights = fast.worst_case(LOSSES + 1000, rho=rho, k=1)
    assert weights @ (LOSSES + 1000) == pytest.approx(risk, abs=1e-8)


@pytest.mark.parametrize("k", EVERY_K)
@pytest.mark.parametrize(("losses", "rho"), [([0, 0, 0], 1), ([7, 7], 1), ([3], 1), ([1, 5], 0)])
def test_nothing_to_gain_gives_uniform_weights(twins, losses, rho, k):
    assert twins.worst_case(losses, rho=rho, k=k) == pytest.approx(1 / len(losses), rel=1e-15)


@pytest.mark.parametrize(
    ("function", "values", "options", "expected"),
    [
        ("worst_case", [0, 0, 1, 1], {"rho": 3}, [0, 0, 0.5, 0.5]),
        ("project", [0, 1], {"rho": 0.25}, [0.25, 0.75]),
        ("project", [0.9, 0.6, -0.2], {"rho": 100}, [0.65, 0.35, 0]),
        ("project", [0.9, 0.6, -0.2], {"rho": 0.25}, [0.470116, 0.382184, 0.147700]),
        ("project", [0.2, 0.5], {"rho": 0.02, "delta": 0.5}, [0.4, 0.5]),
        ("worst_case", [1, 2, 3, 100], {"rho": 1e3, "sample_weight": [1, 1, 1, 0]}, [0, 0, 1, 0]),
    ],
)
def test_chi_square_by_default(twins, function, values, options, expected):
    assert getattr(twins, function)(values, **options) == close_to(expected, twins)


@pytest.mark.parametrize(
    ("function", "values", "options", "expected"),
    [
        ("worst_case", [0, 1], {"k": 10, "rho": 11.2}, [0.00137567247, 0.99862432753]),
        ("worst_case", [1, 2], {"k": -10, "rho": 10, "delta": 0.5}, [0.5325205447, 55.540853428]),
        ("project", [0.001, 0.002, 0.997], {"k": 10, "rho": 1e9}, [0.001, 0.002, 0.997]),
        ("worst_case", [-1.7e308, 1.7e308], {"rho": 0.25}, [0.25, 0.75]),
        ("worst_case", [0, 5e-324], {"rho": 0.25}, [0.25, 0.75]),
        ("project", [-1.7e308, 1.7e308], {"rho": 0.25}, [0.25, 0.75]),
    ],
)
def test_at_the_edges_of_float64(function, values, options, expected):
    assert getattr(fast, function)(values, **options) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("k", EVERY_K)
def test_risk_rises_with_rho(k):
    risks = [fast.worst_case(LOSSES, rho=rho, k=k) @ LOSSES for rho in np.logspace(-12, 9, 8)]
    assert risks[0] == pytest.approx(2.5 + math.sqrt(2e-12 * 1.25 / 4), abs=1e-11)
    assert np.all(np.diff(risks) >= -1e-15)
    assert risks[-1] == pytest.approx(3.869327 if k == -10 else 4, abs=1e-6)


@pytest.mark.parametrize("k", EVERY_K)
@pytest.mark.parametrize("delta", [None, 0.5])
@pytest.mark.parametrize("scale", [1e-130, 1, 1e130])
def test_the_smallest_and_the_largest_rho(k, delta, scale):
    assert fast.worst_case(scale * LOSSES, rho=5e-324, k=k, delta=delta) == pytest.approx(0.25)
    weights = fast.worst_case(scale * LOSSES, rho=1.7e308, k=k, delta=delta)
    assert np.isfinite(weights).all()
    assert weights[-1] == pytest.approx(1) if delta is None else weights[-1] > 1e30


def test_weights_that_underflow_stay_positive():
    for counts in (None, [1e-30, 1]):
        weights = fast.worst_case([0, 1], rho=1e9, k=1, sample_weight=counts)
        assert weights.tolist() == [np.finfo(float).tiny, 1]


def test_a_zero_loss_keeps_its_weight_on_the_relaxed_set():
    for k in EVERY_K:
        assert fast.worst_case([0, 1], rho=1, k=k, delta=0.5)[0] == pytest.approx(0.5, rel=1e-13)
        assert fast.worst_case([0, 0], rho=1, k=k, delta=0.5).tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("k", "value"),
    [
        (2, 0.25),
        (3, 0.25),
        (-1, 1 / 3),
        (0, -math.log(0.75)),
        (1, 1.5 * math.log(1.5) - math.log(2) / 2),
    ],
)
def test_divergence(twins, k, value):
    assert twins.divergence([0.25, 0.75], k=k) == pytest.approx(value, rel=1e-14)
    assert twins.divergence([0.25, 0.75], k=k + 1e-13) == pytest.approx(value, rel=1e-12)
    doubled = twins.divergence([0.25, 0, 0.75], k=k, sample_weight=[2, 0, 2])
    assert doubled == pytest.approx(2 * value, rel=1e-14)


def test_divergence_at_the_boundary(twins):
    assert twins.divergence([-0.5, 1.5]) == 4
    assert twins.divergence([0, 0.5], k=0.25) == 4
    assert twins.divergence([0, 0.5], k=1) == 1
    assert twins.divergence([0, 1], k=0) == twins.divergence([0, 1], k=-1) == math.inf
    assert twins.divergence([0.5, 0.5], sample_weight=[1, 0]) == math.inf
    assert twins.divergence([1e308, 1e308], k=3) == math.inf


@pytest.mark.parametrize("k", EVERY_K)
@pytest.mark.parametrize("delta", [None, 0.1])
@pytest.mark.parametrize("gain", [0.01, 1e200])
def test_scale_is_the_slope_of_the_path(k, delta, gain):
    gains = np.array([0, gain * 2.0 ** (1 - k)])
    weights, scale = scaled_mirror_step([0.5, 0.5], gains, rho=0.001, k=k, delta=delta)
    z = np.log(2 * weights) if k == 1 else (2 * weights) ** (k - 1) / (k - 1)
    assert scale == pytest.approx((z[1] - z[0]) / gain, rel=1e-10, abs=0)
    assert (scale == 1) == (gain < 1)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize(
    "losses",
    [
        [1, 2, 3, 4],
        LOSSES.astype(np.float32),
        LOSSES.astype(np.uint8),
        LOSSES.astype(object),
        np.repeat(LOSSES, 2)[::2],
        read_only(LOSSES.copy()),
        pd.Series(LOSSES, index=[3, 2, 1, 0]),
    ],
)
def test_any_array_like_gives_the_float64_answer(twins, losses, k):
    weights = twins.worst_case(losses, rho=0.5, k=k)
    assert weights.dtype == np.float64
    assert weights.tolist() == twins.worst_case(LOSSES, rho=0.5, k=k).tolist()
    assert list(losses) == [1, 2, 3, 4]


def test_decimals_are_numbers():
    numbers = [Decimal("0.25"), Decimal("1.5"), 3]
    found = fast.mirror_step(numbers, numbers, rho=Decimal("0.5"), sample_weight=numbers)
    floats = [0.25, 1.5, 3.0]
    assert (
        found.tolist() == fast.mirror_step(floats, floats, rho=0.5, sample_weight=floats).tolist()
    )
    with pytest.raises(ValueError, match=r"losses\[1\] is nan"):
        fast.worst_case([Decimal(1), Decimal("NaN")], rho=1)


@pytest.mark.parametrize(
    "bad",
    [[1, math.nan], [1, math.inf], [-math.inf, 1], [], [[1, 2]], [[1], [1, 2]], 1.0, "12",
     ["1", "2"], [1, None], [1j, 2], np.ma.array([1.0, 2.0], mask=[0, 1])],
)  # fmt: skip
def test_a_bad_vector_is_named(twins, bad):
    calls = {
        "p": lambda: twins.divergence(bad),
        "w": lambda: twins.project(bad, rho=1),
        "p ": lambda: twins.mirror_step(bad, [0, 0], rho=1),
        "gain": lambda: twins.mirror_step([0.5, 0.5], bad, rho=1),
        "losses": lambda: twins.worst_case(bad, rho=1),
        "sample_weight": lambda: twins.worst_case([1, 2], rho=1, sample_weight=bad),
    }
    for name, call in calls.items():
        with pytest.raises((ValueError, TypeError), match=f"^{name.strip()} (must|has)"):
            call()


@pytest.mark.parametrize(
    ("name", "value"),
    [("rho", -1e-9), ("rho", math.inf), ("rho", math.nan), ("rho", "1"), ("rho", None),
     ("k", 10.5), ("k", -10.5), ("k", math.nan), ("k", "2"),
     ("delta", 0), ("delta", 1.5), ("delta", -1), ("delta", "1"),
     ("sample_weight", [1]), ("sample_weight", [1, -0.5]), ("sample_weight", [0, 0])],
)  # fmt: skip
def test_a_bad_option_is_named(twins, name, value):
    with pytest.raises((ValueError, TypeError), match=f"^{name} must"):
        twins.worst_case([1, 2], **{"rho": 1, name: value})


@pytest.mark.parametrize(("k", "least"), [(3, -0.1), (1.5, -0.1), (1, 0), (0, 0), (-1, -0.1)])
def test_a_point_outside_the_domain_is_named(twins, k, least):
    with pytest.raises(ValueError, match=r"^w must"):
        twins.project([least, 1], rho=1, k=k)
    with pytest.raises(ValueError, match=r"^p must"):
        twins.mirror_step([least, 1], [0, 0], rho=1, k=k)
    with pytest.raises(ValueError, match=r"^p must not be negative"):
        twins.divergence([-0.1, 1], k=k)


@pytest.mark.parametrize(
    ("w", "options", "message"),
    [
        ([0, 1], {"k": 1}, "w must be positive for k <= 1, but holds 0"),
        ([-1, 1], {"k": 1.5}, "w must not be negative unless k = 2, but holds a negative value"),
        ([0, 1], {"k": 0, "sample_weight": [1, 2]}, "w must be positive for k <= 1, but holds 0"),
        ([1, 1, math.nan], {}, "w must be finite, but w[2] is nan"),
        ([1, 1], {"k": "2"}, "k must be a real number, not str"),
        ([1, 1], {"sample_weight": [1e308, 1e308]},
         "sample_weight must not be all zero, and its sum must be finite"),
    ],
)  # fmt: skip
def test_an_error_says_what_is_wrong(w, options, message):
    with pytest.raises((ValueError, TypeError)) as caught:
        fast.project(w, rho=1, **options)
    assert str(caught.value) == message


def test_the_ends_of_each_range_are_allowed(twins):
    assert twins.project([0, 1], rho=9, k=1.5) == pytest.approx([0, 1], abs=1e-4)
    assert twins.worst_case([-1, 1], rho=0.5, delta=1) == close_to([0.5, 1], twins)
    assert scaled_mirror_step([0.5, 0.5], [1, 0], rho=0, k=2, sample_weight=[1, 1]).scale == 0


def test_the_floor_is_met_exactly():
    for k, scale in [(0.5, 1), (3, 1), (2, 1e-200)]:
        assert fast.worst_case([-scale, 0, scale], rho=9, k=k, delta=0.1)[0] >= 0.1 / 3


def test_a_count_is_a_repeated_row(twins):
    merged = twins.mirror_step([0.6, 0.4], [0.1, 0], rho=9, sample_weight=[2, 1])
    assert merged == close_to([0.6 + 0.2 / 3, 0.4 - 0.2 / 3], twins)
    assert twins.project([0.8, 0.5], rho=9, sample_weight=[2, 1]) == close_to([0.6, 0.4], twins)


def test_gain_must_match_p(twins):
    with pytest.raises(ValueError, match=r"^gain must have 2 entries"):
        twins.mirror_step([0.5, 0.5], [1], rho=1)


@pytest.mark.parametrize("k", [-1, 0, 0.5, 1, 1.5, 2, 3])
@pytest.mark.parametrize("offset", [1e12, -1e12])
def test_a_common_offset_in_the_gains_costs_no_digits(k, offset):
    p, gain = [0.2, 0.3, 0.5], np.array([0.25, 0, -0.5])
    shifted = fast.mirror_step(p, gain + offset, rho=0.3, k=k)
    assert shifted == pytest.approx(fast.mirror_step(p, gain, rho=0.3, k=k), abs=1e-13)


@pytest.mark.parametrize("counts", [[1, 1, 1e-250], [1e-320] * 3])
def test_sample_weights_that_float64_cannot_serve_are_refused(counts):
    with pytest.raises(ValueError, match=r"^sample_weight"):
        fast.worst_case([0, 0.1, 5], rho=1, k=-1, sample_weight=counts)
