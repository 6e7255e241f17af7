import numpy as np
import pytest
from numpy.testing import assert_allclose

from fast import divergence, worst_case
from fdro._weights import euclidean_projection
from fdro._weights.euclidean_projection import nearest_in_ball

UNIFORM = np.arange(1, 9) / 36
Y = np.array([3.0, -4, 0.5, 9, 1, -1, 2, 0])
HEAVY_TAILED = 100 * np.random.default_rng(0).standard_t(3, 20_000) ** 2


def assert_nearest(y, uniform, radius, k, guess=0.0):
    q, lam = nearest_in_ball(y, uniform, radius, k, guess)
    assert lam > 0
    assert uniform @ q == pytest.approx(1, abs=1e-14)
    assert divergence(uniform * q, k=k, sample_weight=uniform) == pytest.approx(radius, rel=1e-9)
    # q is the nearest point if and only if it is the furthest in the direction y - q.
    outward = (y - q) / np.abs(y).max()
    furthest = worst_case(outward, rho=radius, k=k, sample_weight=uniform)
    assert (uniform * q) @ outward == pytest.approx(furthest @ outward, abs=1e-10)


@pytest.mark.parametrize("guess", [0.0, 1e-30, 1e30])
@pytest.mark.parametrize(("scale", "radius"), [(1, 0.01), (-1, 0.01), (1, 0.5), (1e6, 0.5)])
@pytest.mark.parametrize("k", [-10.0, -1.0, -0.5, 0.0, 2.5, 10.0])
def test_no_point_of_the_ball_is_nearer(k, scale, radius, guess):
    assert_nearest(scale * Y, UNIFORM, radius, k, guess)


@pytest.mark.parametrize("k", [-2.0, -1.0, -0.5, 0.0, 3.0])
def test_many_rows_take_few_passes(k, monkeypatch):
    sizes, solve_rows = [], euclidean_projection.solve_rows

    def counted(y, *rest):
        sizes.append(y.size)
        solve_rows(y, *rest)

    monkeypatch.setattr(euclidean_projection, "solve_rows", counted)
    assert_nearest(HEAVY_TAILED, np.full(20_000, 1 / 20_000), 0.1, k)
    assert sizes.count(20_000) <= 10


@pytest.mark.parametrize("k", [-2.0, 4.0])
def test_a_point_inside_only_moves_onto_the_simplex(k):
    q, lam = nearest_in_ball(Y / 100 + 7, UNIFORM, 0.5, k)
    assert lam == 0
    assert_allclose(q, 1 + (Y - UNIFORM @ Y) / 100)


def test_a_ball_too_wide_for_floating_point_still_holds_the_answer():
    q, _ = nearest_in_ball(10 * Y, UNIFORM, 1e9, 0.0)
    assert q.min() > 0
    assert_allclose(UNIFORM * q, np.eye(8)[3], atol=1e-12)


@pytest.mark.parametrize("k", [-2.0, 3.0])
def test_a_large_offset_costs_no_digits(k):
    near, far = (nearest_in_ball(Y + offset, UNIFORM, 0.01, k)[0] for offset in (0, 2.0**40))
    assert_allclose(far, near, rtol=1e-12)
