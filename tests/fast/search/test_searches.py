"""Each search alone. They back each other up, so a fault in one could hide behind the next."""

import functools
import itertools

import numpy as np
import pytest

import fast
from fast._search import sweep as _sweep
from fast._search import twins as _twins
from fdro.testing._exact import exact
from tests.calls import Call

LOSSES = np.array([0.3, -1.2, 2.0, 0.3, -0.1, 1.1])
MASS = np.array([0.2, 0.1, 0.3, 0.2, 0.05, 0.25])
COUNTS = np.array([1.0, 2.0, 0.5, 1.0, 0.7, 1.5])

exact_once = functools.cache(exact)  # mutation testing runs these tests thousands of times


def ordinary_calls(k):
    for rho, delta, counts in itertools.product([1e-8, 0.3, 3], [None, 0.6], [None, COUNTS]):
        options = {"rho": rho, "k": k, "delta": delta, "sample_weight": counts}
        yield Call("worst_case", (LOSSES,), options)
        yield Call("project", (MASS,), options)
        yield Call("mirror_step", (MASS, LOSSES * 6.0 ** (1 - k)), options)


def disable(monkeypatch, *searches):
    for search in searches:
        monkeypatch.setattr(_twins, search, lambda path: None)


@pytest.mark.parametrize("k", [2, 1, 0, 0.1, 0.5, -1, 1.5, 2.5, 3])
def test_the_quick_searches_serve_ordinary_input_and_agree_with_the_one_in_logarithms(
    monkeypatch, k
):
    with monkeypatch.context() as patch:
        disable(patch, "log_search")
        quick = [call.on(fast) for call in ordinary_calls(k)]
    disable(monkeypatch, "chi_square_search", "newton_search")
    for call, p in zip(ordinary_calls(k), quick, strict=True):
        assert call.error(call.on(fast), p) <= 1e-12


@pytest.mark.parametrize("k", [-3, -1, 0, 0.5, 1, 1.5, 3])
@pytest.mark.parametrize(("rho", "most_passes"), [(1.92, 3), (4000, 7)])
@pytest.mark.parametrize("delta", [None, 0.9])
def test_newton_steps_need_few_passes(work, k, rho, most_passes, delta):
    losses = np.random.default_rng(0).exponential(size=400) - 1
    counts = np.full(400, 100.0)
    p = fast.worst_case(losses, rho=rho, k=k, delta=delta, sample_weight=counts)
    assert fast.divergence(p, k=k, sample_weight=counts) == pytest.approx(rho, rel=1e-10)
    assert 0 < work.rows <= most_passes * 400


def test_chi_square_sums_span_blocks_and_a_far_first_row(monkeypatch):
    disable(monkeypatch, "log_search")
    losses = np.r_[-1e9, np.random.default_rng(0).normal(size=2500)]
    counts = np.linspace(1, 2, losses.size)
    p = fast.worst_case(losses, rho=3000, sample_weight=counts)
    assert p[0] == 0
    assert p.sum() == pytest.approx(1, abs=1e-14)
    assert fast.divergence(p, sample_weight=counts) == pytest.approx(3000, rel=1e-13)


@pytest.mark.parametrize(
    ("function", "arguments", "rho", "k", "delta"),
    [
        ("worst_case", [[1, 2, 1.9, -3]], 6, 8, None),  # a weight just above zero
        ("worst_case", [[1, -2, -1.9, -3]], 0.4, 9, 0.01),  # one just above the floor
        ("worst_case", [[1e150, 0.999999e150, 1]], 4e4, -1, 0.01),  # a near tie at the pole
        ("worst_case", [[0, 1e-170, 3e-170]], 0.3, 2, 0.5),  # squares underflow
        ("worst_case", [[-1e170, 1e170, 3e170]], 0.3, 2, None),  # squares overflow
        ("worst_case", [[0, 1, 1]], 0.4054651, 0.9999999, None),  # D hardly moves
        ("project", [[30, 31, 1e-3]], 1e3, -10, 0.1),  # z loses q^(k-1)
        ("project", [[30, 31, 1e-3]], 1e3, -10, None),
        ("project", [[1e-4, 2e-4, 0, 1]], 1e9, 6, 1e-6),
        ("mirror_step", [[0.01, 0.02, 0.97], [1e-13, -1e-13, 0]], 1e9, 8, None),
        ("project", [[0, 0.4, 0.5]], 1e4, 1 + 1e-15, None),  # f_k' is -1e15 at a weight of 0
        ("mirror_step", [[0, 0], [0.3, -0.4]], 60, 1 + 1e-15, None),
        ("mirror_step", [[0, 0, 3.8], [2.5, -3, -1]], 1e4, 1 + 4e-12, 0.01),
        ("mirror_step", [[0.2, 0.3, 0.5], [900, 0, 0]], 1e5, -3, 0.5),  # past the pole
        ("mirror_step", [[0.2, 0.3, 0.5], [1e300, -1e300, 0]], 0.5, 1, 0.5),
        ("worst_case", [[-1, 0]], 0.099, 10, 1e-3),  # between two floats, g falls from 0.02 to 0
        ("mirror_step", [[0.5, 0.5], [-1e40, 0]], 0.099, 10, 1e-3),
        ("mirror_step", [[0.2, 0.3, 0.5], [0, 0, -0.004]], 0.17, 6, 1e-3),
        ("project", [[1e125, 1.000001e125, 1.000003e125]], 0.03, 1.99, None),  # z is rounded
        ("project", [[1e-200, 1e200, 1e199]], 1, 0.001, None),  # a ratio overflows
        ("mirror_step", [[0.5, 0.5], [-1e308, 1e308]], 0.2, -1, None),
        ("mirror_step", [[1e307, 2e307], [1.5e307, 0]], 0.2, 2, None),
        ("mirror_step", [[0.2, 0.3, 0.5], [1e3, 999.999, 0]], 300, -3, None),
        ("mirror_step", [[0.01, 0.99], [0.05, 0]], 1, 3, None),  # the ball ends at the vertex
        ("worst_case", [[0, 1, 2]], 1, 1, 1e-300),
        ("worst_case", [[0, 1, 2]], 3000, 0, None),  # the weights underflow
        ("worst_case", [[0, 1, 2]], 1e-40, 0.5, None),
    ],
)
def test_hard_input_is_exact(monkeypatch, function, arguments, rho, k, delta):
    call = Call(function, arguments, {"rho": rho, "k": k, "delta": delta})
    expected = exact_once(function, tuple(map(tuple, arguments)), **call.options)
    assert call.error(call.on(fast), expected) <= 1e-9
    disable(monkeypatch, "chi_square_search", "newton_search")
    assert call.error(call.on(fast), expected) <= 1e-9


@pytest.mark.parametrize("k", [2, 0.5, 3])
@pytest.mark.parametrize("delta", [None, 0.5])
@pytest.mark.parametrize("gain", [0, 0.01, 0.12, 50])
def test_every_search_finds_the_same_scale(monkeypatch, k, delta, gain):
    def scale():
        gains = [0, gain * 2.0 ** (1 - k)]
        return _twins.scaled_mirror_step([0.5, 0.5], gains, rho=0.002, k=k, delta=delta).scale

    quick = scale()
    disable(monkeypatch, "chi_square_search", "newton_search")
    assert scale() == pytest.approx(quick, rel=1e-11)
    assert (scale() == 1) == (quick == 1) == (gain < 0.1)


@pytest.mark.parametrize("k", [-1, 0, 1, 1.5, 3])
def test_a_few_heavy_rows_among_a_million_need_no_search_in_logarithms(monkeypatch, k):
    disable(monkeypatch, "log_search")
    options = {"rho": 1.92, "k": k, "delta": None, "sample_weight": np.array([1e6, 1, 1])}
    call = Call("worst_case", ([0, 1, 0.9],), options)
    expected = exact(call.function, call.arguments, **options)
    assert call.error(call.on(fast), expected) <= 1e-11


def test_ties_need_no_search_in_logarithms(monkeypatch):
    disable(monkeypatch, "log_search", "newton_search")
    assert fast.worst_case([0, 0.1, 0.1, 0.1], rho=9).tolist() == [0, 1 / 3, 1 / 3, 1 / 3]
    assert fast.worst_case([0, -1], rho=9, delta=0.5).tolist() == [0.5, 0.25]
    ulp_apart = fast.worst_case([1, 1 + 2.0**-52], rho=0.25)
    assert ulp_apart.tolist() == [0.25, 0.75]


def test_a_weight_past_the_pole_needs_no_search_in_logarithms(monkeypatch):
    disable(monkeypatch, "log_search")
    for delta in (None, 0.5):
        options = {"rho": 300, "k": -3, "delta": delta}
        call = Call("mirror_step", (tuple(MASS), tuple(1e9 * LOSSES)), options)
        expected = exact_once(call.function, call.arguments, **options)
        assert call.q(expected).max() > 5
        assert call.error(call.on(fast), expected) <= 1e-9


def test_losses_some_ulps_apart_at_the_pole_cost_no_more_than_two_ulps(monkeypatch):
    def answer(ulps):
        losses = (2.0**500, 2.0**500 * (1 - ulps * 2.0**-53), 0)
        return exact_once("worst_case", (losses,), **options), losses

    disable(monkeypatch, "newton_search")
    options = {"rho": 1e5, "k": -2, "delta": 0.5}
    (expected, losses), (nudged, _) = answer(900), answer(902)
    call = Call("worst_case", (losses,), options)
    assert call.error(call.on(fast), expected) <= call.error(nudged, expected)


@pytest.mark.parametrize("size", [_sweep.RUN - 1, _sweep.RUN, _sweep.RUN + 1])
def test_the_last_row_counts_wherever_a_run_ends(monkeypatch, size):
    disable(monkeypatch, "log_search")
    p = fast.worst_case(np.linspace(0, 1, size), rho=5, k=1)
    assert p.sum() == pytest.approx(1, abs=1e-14)


@pytest.mark.parametrize("delta", [None, 0.5])
def test_a_gain_near_overflow_does_not_rescale_the_others(monkeypatch, delta):
    disable(monkeypatch, "chi_square_search")
    p = fast.mirror_step([0.0, 0.5, 0.5], [-1e308, 0.1, -0.1], rho=9, delta=delta)
    assert p == pytest.approx([(delta or 0) / 3, 0.6, 0.4], abs=1e-12)


def test_the_search_in_logarithms_never_rounds_below_the_floor(monkeypatch):
    disable(monkeypatch, "newton_search")
    for delta in np.linspace(0.01, 0.2, 8):
        assert fast.worst_case([-1, 0, 0], rho=9, k=3, delta=delta)[0] >= delta / 3
