"""The form that `reference` solves, against the Bregman divergence as the paper defines it."""

import cvxpy as cp
import numpy as np
import pytest

import reference

pytestmark = pytest.mark.heavy

START, GAIN = np.array([0.5, 0.3, 0.4]), np.array([0.0, 0.2, -0.1])
BREGMAN = {
    2: lambda p, w: cp.sum_squares(p - w) / 2,
    1: lambda p, w: cp.sum(cp.kl_div(p, w)),
    0: lambda p, w: cp.sum(p / w - cp.log(p / w) - 1),
    3: lambda p, w: cp.sum(p**3 - w**3) / 6 - w**2 / 2 @ (p - w),
}


@pytest.mark.parametrize("k", BREGMAN)
@pytest.mark.parametrize("rho", [0.01, 10])
def test_a_mirror_step_is_its_definition(k, rho):
    p = cp.Variable(3, nonneg=True)
    in_the_set = [cp.sum(p) == 1, 3**k * BREGMAN[k](p, np.full(3, 1 / 3)) <= rho]
    cp.Problem(cp.Maximize(GAIN @ p - BREGMAN[k](p, START)), in_the_set).solve()
    assert reference.mirror_step(START, GAIN, rho=rho, k=k) == pytest.approx(p.value, abs=1e-4)
