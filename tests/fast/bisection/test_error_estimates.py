"""Where the Newton search starts and whether it trusts itself, against direct calculation."""

import math

import mpmath
import numpy as np
import pytest

from fast._bisection.newton_search import ROUNDING, Probe, _anchors, _Search
from fast._bisection.path import Path
from fast._bisection.sweep import Sweep
from fast._core.checks import Ball
from fdro.testing._exact import f, g

Z = np.array([0.7, -2.0, 3.0, 1.5, 0.2])


def search_from(anchor, k, *, z=Z, mass=None, delta=None, rho=1.0):
    path = Path(mass, z, None, z.size, float(z.size), Ball(rho, k, delta))
    return _Search(path, Sweep(path), anchor)


@pytest.mark.parametrize(
    ("k", "anchor", "t", "m", "delta"),
    [
        pytest.param(-1.0, 1.0, 0.249, 1.1, None, id="near the pole"),
        pytest.param(0.5, 3.0, 2.0, 1.0, None, id="nowhere steep"),
        pytest.param(2.5, 3.0, 0.01, 1.0, None, id="no weight near zero"),
        pytest.param(2.0, 3.0, 0.15, 0.3, None, id="a small mean"),
        pytest.param(2.5, 3.0, 0.1333, 0.6, None, id="the lowest weight near zero"),
        pytest.param(5.0, 3.0, 0.1086, 0.4, None, id="a middle weight near zero"),
        pytest.param(5.0, 3.0, 0.1087, 0.4, None, id="a middle weight just past zero"),
        pytest.param(5.0, 3.0, 0.1086, 0.4, 0.5, id="the floor hides the zero"),
    ],
)
def test_the_sensitivity_is_the_steepest_slope_of_any_weight(k, anchor, t, m, delta):
    # Rounding could carry a weight back over its zero, so one past it counts as one short of it.
    bases = np.abs(1 + (k - 1) * t * (Z - anchor))
    q = np.maximum(bases ** (1 / (k - 1)) / m, delta or 0)
    slopes = q / (q * m) ** (k - 1) / np.maximum(1, q)
    found = search_from(anchor, k, delta=delta)._sensitivity(t, m)
    assert found == pytest.approx(slopes.max(), rel=1e-9)


@pytest.mark.parametrize(("z", "second"), [(Z, 1.5), (-Z, -0.2), (Z[:2], -2.0), (Z[:1], 0.7)])
def test_the_runner_up(z, second):
    assert search_from(0.0, 0.5, z=z).sweep.runner_up() == second


@pytest.mark.parametrize(
    ("k", "anchor", "t", "flatter"),
    [(-1.0, 3.0, 1e6, True), (-1.0, 3.0, 9e3, True), (-1.0, 3.0, 1.0, False),
     (-1.0, 2.0, 1e6, False), (1.5, 3.0, 1e6, False)],
)  # fmt: skip
def test_the_rounding_of_z_counts_for_less_only_below_the_top_and_for_k_below_1(
    k, anchor, t, flatter
):
    plain = ROUNDING * t * (1 + anchor) * (1 + math.log1p(anchor))
    base_of_runner_up = 1 + (k - 1) * t * (1.5 - anchor)
    expected = plain / base_of_runner_up if flatter else plain
    assert search_from(anchor, k)._rounding_of_z(t) == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("k", "t", "noise", "slope", "rho", "trusted"),
    [
        (1.0, 0.1, 5e-11, 1.0, 1.0, True),
        pytest.param(1.0, 1e-3, 2e-10, 1.0, 1.0, False, id="D may pass rho"),
        pytest.param(1.0, 1e-5, 2e-7, 1.0, 1e-7, True, id="D is within its absolute allowance"),
        pytest.param(1.0, 0.1, 1e-12, 1e-3, 1.0, False, id="D is too flat to fix t"),
        (-1.0, 0.249, 1e-13, 1.0, 1.0, True),
        pytest.param(-1.0, 0.249, 3.5e-13, 1.0, 1.0, False, id="the pole magnifies the doubt"),
        pytest.param(-1.0, 0.2499999, 0.0, 1.0, 1.0, False, id="and the rounding of t itself"),
    ],
)
def test_a_probe_is_trusted_only_if_its_doubt_cannot_matter(k, t, noise, slope, rho, trusted):
    probe = Probe(0.0, slope, noise, m=1.0, log_scale=-1.0, ball_binds=True)
    assert search_from(1.0, k, rho=rho)._trusted(t, probe) == trusted


@pytest.mark.parametrize("mass", [None, np.full(5, 0.2)])
@pytest.mark.parametrize(("m", "trusted"), [(1.0, True), (1e-3, False)])
def test_a_small_mean_magnifies_the_doubt(mass, m, trusted):
    probe = Probe(0.0, 1.0, 5e-11, m, log_scale=-1.0, ball_binds=True)
    assert search_from(Z.max(), 1.0, mass=mass)._trusted(10.0, probe) == trusted


def exact_overshoot(search, t):
    """log sqrt(D / rho) at this point of the path."""
    rho, k, delta = search.path.ball
    k, anchor = mpmath.mpf(k), mpmath.mpf(search.anchor)
    u = [g(t * (z - anchor), k) for z in search.path.gain.tolist()]
    m = sum(u) / len(u) if delta is None else g(-t * anchor, k)
    return mpmath.log(sum(f(max(each / m, delta or 0), k) for each in u) / rho) / 2


@pytest.mark.parametrize("k", [-9.0, -1.0, 0.1, 0.26, 0.9, 1.1, 3.0])
@pytest.mark.parametrize("delta", [None, 0.99])
@pytest.mark.parametrize("anchor", [0.0, 3.0])
def test_the_noise_of_a_probe_is_near_its_true_error(k, delta, anchor):
    search, shares = search_from(anchor, k, delta=delta), []
    for t in np.geomspace(1e-5, 0.03, 12):
        with mpmath.workdps(50):
            rho = float(mpmath.exp(2 * exact_overshoot(search, t)))
            binding = search_from(anchor, k, delta=delta, rho=rho)
            with np.errstate(all="ignore"):
                probe = binding._probe(t)
            shares.append(float(abs(probe.residual - exact_overshoot(binding, t))) / probe.noise)
    assert 0.01 < max(shares) <= 1


@pytest.mark.parametrize(
    ("k", "rho", "delta", "shift", "anchors"),
    [
        pytest.param(3.0, 1e-4, None, 0, [Z.mean(), 3], id="a small ball: the mean, then the top"),
        pytest.param(3.0, 1.0, None, 0, [3], id="a large ball: the top"),
        pytest.param(0.5, 1e-4, 0.5, 0, [0, 3], id="the centre of the relaxed set is 0"),
        pytest.param(0.5, 1.0, 0.5, -2.5, [0.5], id="a positive top can reach the pole"),
        pytest.param(0.5, 1.0, 0.5, -4, [0], id="a negative one cannot"),
        pytest.param(1.5, 1.0, 0.5, 0, [0], id="above k = 1 there is no pole"),
    ],
)
def test_the_anchors(k, rho, delta, shift, anchors):
    search = search_from(0.0, k, z=Z + shift, delta=delta, rho=rho)
    assert list(_anchors(search.path, search.sweep)) == pytest.approx(anchors)


@pytest.mark.parametrize("k", [-1.0, 0.5, 1.5])
@pytest.mark.parametrize("delta", [None, 0.5])
@pytest.mark.parametrize("anchor", [0.0, 3.0])
def test_the_first_guess_is_nearly_exact_for_a_small_ball(k, delta, anchor):
    search = search_from(anchor, k, delta=delta, rho=1e-6)
    with mpmath.workdps(50):
        assert abs(exact_overshoot(search, math.exp(search._first_guess()))) < 1e-3
