from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fast import divergence, worst_case
from fdro._linear.solvers.newton import nearest
from fdro._linear.solvers.newton.nearest import nearest_in_ball

UNIFORM = np.arange(1, 9) / 36
Y = np.array([3.0, -4, 0.5, 9, 1, -1, 2, 0])


@pytest.fixture
def passes(monkeypatch):
    """Counts the passes over the rows."""
    monkeypatch.setattr(nearest, "_solve_rows", Mock(wraps=nearest._solve_rows))
    return nearest._solve_rows


@pytest.mark.parametrize("guess", [0.0, 1e-30, 1e30])
@pytest.mark.parametrize(("scale", "radius"), [(1, 0.01), (1, 0.5), (1e6, 0.5)])
@pytest.mark.parametrize("k", [-10.0, -0.5, 0.0, 2.5, 10.0])
def test_no_point_of_the_ball_is_nearer(k, scale, radius, guess):
    q, lam = nearest_in_ball(scale * Y, UNIFORM, radius, k, guess)
    assert lam > 0
    assert UNIFORM @ q == pytest.approx(1, abs=1e-14)
    assert divergence(UNIFORM * q, k=k, sample_weight=UNIFORM) == pytest.approx(radius, rel=1e-9)
    # q is the nearest point if and only if it is the furthest in the direction y - q.
    outward = Y - q / scale
    furthest = worst_case(outward, rho=radius, k=k, sample_weight=UNIFORM)
    assert (UNIFORM * q) @ outward == pytest.approx(furthest @ outward, abs=1e-9)


@pytest.mark.parametrize("k", [-2.0, 4.0])
def test_a_point_inside_only_moves_onto_the_simplex(k):
    q, lam = nearest_in_ball(Y / 100 + 7, UNIFORM, 0.5, k)
    assert lam == 0
    assert_allclose(q, 1 + (Y - UNIFORM @ Y) / 100)


def test_a_ball_too_wide_for_floating_point_still_holds_the_answer():
    q, _ = nearest_in_ball(10 * Y, UNIFORM, 1e9, 0.0)
    assert q.min() > 0
    assert_allclose(UNIFORM * q, np.eye(8)[3], atol=1e-12)


@pytest.mark.parametrize("k", [-2.0, 0.0, 3.0])
def test_the_nested_searches_take_few_passes(passes, k):
    nearest_in_ball(Y, UNIFORM, 0.01, k)
    assert passes.call_count <= 20


def root_of(rising):
    probed = Mock(wraps=rising)
    found = nearest._root(probed, 0.9, -1.0, 1.0)
    assert found == probed.call_args.args[0]  # the caller keeps the state of the last probe
    return found, probed.call_count


def test_the_root_finder_stops_at_a_jump():
    found, probes = root_of(lambda x: (np.sign(x - 0.3) or 1.0, 0.0))
    assert found == pytest.approx(0.3, abs=1e-16)
    assert probes <= 57  # one for each bit


def test_the_root_finder_stops_when_its_step_is_lost_in_rounding():
    found, probes = root_of(lambda x: (1e20 * (x - 0.3) + 1, 1e20))
    assert found == pytest.approx(0.3, abs=2e-16)
    assert probes == 2


def test_the_root_finder_bisects_where_newtons_method_crawls():
    found, probes = root_of(lambda x: (np.expm1(300 * (x - 0.3)), 300 * np.exp(300 * (x - 0.3))))
    assert found == pytest.approx(0.3, abs=1e-15)
    assert probes <= 20  # Newton's steps alone are 1 / 300 long


def test_the_root_finder_is_bounded(monkeypatch):
    monkeypatch.setattr(nearest, "PROBES", 4)
    assert root_of(lambda x: (x - 0.3, 0.0))[1] == 4


@pytest.mark.parametrize("k", [-2.0, 0.0, 3.0])
def test_a_good_guess_saves_passes(passes, k):
    _, lam = nearest_in_ball(Y, UNIFORM, 0.01, k)
    unaided, passes.call_count = passes.call_count, 0
    assert nearest_in_ball(Y, UNIFORM, 0.01, k, lam)[1] == pytest.approx(lam, rel=1e-9)
    assert passes.call_count <= unaided / 2


@pytest.mark.parametrize("k", [-2.0, 3.0])
def test_a_large_offset_costs_no_digits(k):
    near, far = (nearest_in_ball(Y + offset, UNIFORM, 0.01, k)[0] for offset in (0, 2.0**40))
    assert_allclose(far, near, rtol=1e-12)


@pytest.mark.parametrize("k", [-2.0, 3.0])
def test_a_long_lower_tail_is_within_the_bracket(k):
    q, _ = nearest_in_ball(-Y, UNIFORM, 0.01, k)
    assert divergence(UNIFORM * q, k=k, sample_weight=UNIFORM) == pytest.approx(0.01, rel=1e-9)
