"""The paper's own bisections, against both twins."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fast
from fast.internal import (
    b1_power,
    b2_kullback_leibler,
    b3_empirical_likelihood,
    b4_relaxed,
    scaled_mirror_step,
)

W = np.array([0.05, 0.1, 0.2, 0.25, 0.9])
KS = {
    "below 1": st.integers(-100, 9).map(lambda x: x / 10),
    "0": st.just(0.0),
    "1": st.just(1.0),
    "above 1": st.just(2.0) | st.integers(11, 100).map(lambda x: x / 10),
}
DELTAS = {"simplex": st.none(), "relaxed": st.sampled_from([0.05, 0.8, 1.0])}


@st.composite
def projections(draw, kind_of_k=None, kind_of_set=None):
    """(w, options), scaled so that a cone solver can answer too."""
    k = draw(KS[kind_of_k or draw(st.sampled_from(list(KS)))])
    delta = draw(DELTAS[kind_of_set or draw(st.sampled_from(list(DELTAS)))])
    logarithms = np.array(draw(st.lists(st.integers(-15, 15), min_size=1, max_size=10))) / 10
    n = logarithms.size
    w = np.exp(logarithms / max(1, abs(k - 1))) / n
    rho = n * 10 ** draw(st.floats(-4, 0.5))
    return w, {"rho": rho, "k": k, "delta": delta}


def error(p, expected):
    return np.max(np.abs(p - expected) / np.maximum(1 / p.size, expected))


def step_of_smallest_weight(p, k):
    """How far the smallest positive q moves when q^(k - 1) moves by an ulp of the largest."""
    q = p.size * p[p > 0]
    return np.spacing(q.max() ** (k - 1)) * q.min() ** (2 - k) / (k - 1) if k > 2 else 0.0


def assert_matches_or_cannot_be_resolved(w, options, expected, tolerance):
    try:
        assert error(fast.project_by_bisection(w, **options), expected) <= tolerance
    except ArithmeticError:
        assert options["delta"] is None
        assert step_of_smallest_weight(fast.project(w, **options), options["k"]) > 1e-10


def test_a_weight_that_eta_cannot_resolve_is_refused_until_tol_is_raised():
    w, options = np.exp(np.array([1, 14, 15, 15, 15]) / 54) / 5, {"rho": 5.0, "k": 6.4}
    expected = fast.project(w, **options)
    assert step_of_smallest_weight(expected, 6.4) > 1e-10
    with pytest.raises(ArithmeticError, match="Raise tol"):
        fast.project_by_bisection(w, **options)
    assert error(fast.project_by_bisection(w, tol=1e-7, **options), expected) <= 1e-7


@pytest.mark.parametrize("kind_of_set", DELTAS)
@pytest.mark.parametrize("kind_of_k", KS)
def test_it_matches_the_tuned_search_in_every_section(kind_of_k, kind_of_set):
    ball_binds = set()

    @given(projections(kind_of_k, kind_of_set))
    def compare(case):
        w, options = case
        expected = fast.project(w, **options)
        k, rho = options["k"], options["rho"]
        assert_matches_or_cannot_be_resolved(w, options, expected, 2e-9)
        ball_binds.add(fast.divergence(expected, k=k) > rho * (1 - 1e-9))

    compare()
    assert ball_binds == {True, False}


@pytest.mark.heavy
@settings(max_examples=settings().max_examples // 2)
@given(projections())
def test_it_matches_reference(case):
    import reference

    w, options = case
    assert_matches_or_cannot_be_resolved(w, options, reference.project(w, **options), 1e-4)


@pytest.mark.parametrize(("k", "delta"), [(-1, None), (0, None), (1, None), (3, None), (3, 0.9)])
@pytest.mark.parametrize("tol", [1e-2, 1e-6, 1e-12])
def test_tol_bounds_the_error(k, delta, tol):
    options = {"rho": 0.3, "k": k, "delta": delta}
    found = error(fast.project_by_bisection(W, tol=tol, **options), fast.project(W, **options))
    assert tol / 1e4 <= found <= tol


@pytest.mark.parametrize("k", [-2.0, 0.0, 0.5, 1.0, 3.0])
def test_the_dictionary_from_the_multipliers_to_s_and_t(k):
    n, rho, tol = W.size, 0.3, 1e-12
    z = np.log(n * W) if k == 1 else ((n * W) ** (k - 1) - 1) / (k - 1)
    if k == 1:
        found = b2_kullback_leibler(W, rho, tol)
        u, p = np.exp(z / (1 + found.lam)), found.weights
        assert np.log(p / W) + found.lam * (1 + np.log(n * p)) == pytest.approx(found.eta)
    else:
        found = b1_power(W, rho, k, tol) if k else b3_empirical_likelihood(W, rho, tol)
        t = n ** (1 - k) / (W.max() ** (k - 1) + (k - 1) * found.eta)
        u = np.maximum(0, 1 + (k - 1) * t * (z - z.max())) ** (1 / (k - 1))
    assert u / u.sum() == pytest.approx(fast.project(W, rho=rho, k=k))
    assert 1 / (1 + found.lam) == pytest.approx(scaled_mirror_step(W, 0 * W, rho=rho, k=k).scale)

    relaxed = scaled_mirror_step(W, 0 * W, rho=rho, k=k, delta=0.9)
    assert 1 / (1 + n**k * b4_relaxed(W, rho, k, 0.9, tol).lam) == pytest.approx(relaxed.scale)


@pytest.mark.parametrize(
    ("w", "options", "expected"),
    [
        ([0.9, 0.6, -0.2], {"rho": 100}, [0.65, 0.35, 0]),
        ([0.9, -0.2], {"rho": 100, "delta": 0.5}, [0.9, 0.25]),
        ([0.1, 0.9], {"rho": 0, "k": -1}, [0.5, 0.5]),
        ([0.1, 0.9], {"rho": 1e6, "k": 0.5}, [0.1, 0.9]),
        ([0, 0], {"rho": 1, "k": 3}, [0.5, 0.5]),
    ],
)
def test_known_answers(w, options, expected):
    assert fast.project_by_bisection(w, **options) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("w", "k"), [([30, 31, 1e-3], 10), ([1e-200, 1], -10), ([1e200, 1], 10), ([1e-9, 2e-9], -3)]
)
@pytest.mark.parametrize("delta", [None, 0.5])
@pytest.mark.parametrize("rho", [0.1, 1e6])
def test_badly_scaled_input_is_answered_rightly_or_refused(w, k, delta, rho):
    options = {"rho": rho, "k": k, "delta": delta}
    try:
        p = fast.project_by_bisection(w, **options)
    except ArithmeticError:
        return
    assert error(p, fast.project(w, **options)) <= 1e-8


def test_a_tolerance_out_of_reach_is_an_error():
    with pytest.raises(ArithmeticError, match=r"use fast\.project"):
        fast.project_by_bisection(W, rho=0.3, k=-1, tol=1e-20)


@pytest.mark.parametrize(
    ("name", "value"), [("tol", 0), ("tol", "1"), ("k", 1 + 1e-9), ("k", -1e-9), ("w", [-1, 1])]
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises((ValueError, TypeError), match=f"^{name} must"):
        fast.project_by_bisection(**{"w": W, "rho": 1, "k": 3, name: value})
