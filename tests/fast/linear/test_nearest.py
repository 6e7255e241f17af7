from unittest.mock import Mock

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fast import divergence, worst_case
from fast._linear import nearest
from fast._linear.nearest import nearest_in_ball

UNIFORM = np.arange(1, 9) / 36
Y = np.array([3.0, -4, 0.5, 9, 1, -1, 2, 0])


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
def test_the_nested_searches_take_few_passes(monkeypatch, k):
    passes = Mock(wraps=nearest._solve_rows)
    monkeypatch.setattr(nearest, "_solve_rows", passes)
    nearest_in_ball(Y, UNIFORM, 0.01, k)
    assert passes.call_count <= 20
