"""A kernel that refuses a step leaves every weight as it was, for the rebuild to start from."""

import copy

import numpy as np
import pytest

from fast import mirror_step
from fast._algorithm1.adversary import lazy_engine
from fast._core.checks import Ball

N = 12


def after_small_steps(ball, floored):
    """The ball binds, so that the stored values are not the weights. Two may be on the floor."""
    lazy = lazy_engine(N, ball)
    for i, increment in [(0, -9.0), (1, -9.0)] * floored + [(2 + j % 10, 0.03) for j in range(99)]:
        lazy.update(i, increment / lazy.increment_per_gain)
        if lazy.state.t < 0.999:
            assert lazy.dense_steps == 0
            return lazy
    pytest.fail("the ball never binds")


@pytest.mark.parametrize(
    ("rho", "k", "delta", "floored"),
    [
        (0.3, 3.0, 1e-3, False),
        (0.75, 3.0, 1e-3, True),
        (0.5, 5.0, 0.01, True),
        (0.02, 0.0, None, False),
        (0.1, 2.0, 0.1, False),
        (0.02, 2.0, None, False),
    ],
)
def test_a_refused_step_moves_no_weight_and_is_then_taken_in_full(rho, k, delta, floored):
    start = after_small_steps(Ball(rho, k, delta), floored)
    before, refused = start.weights(), 0
    for i in (0, 2):
        for increment in (-1e95, -9.0, -0.01, 1e-4, 0.3, 9.0, 1e60):
            probed, updated = copy.deepcopy(start), copy.deepcopy(start)
            if not probed._step_kernel(*probed.parts, i, increment):
                refused += 1
                assert probed.weights().tolist() == before.tolist()
            gains = np.eye(N)[i] * increment / start.increment_per_gain
            updated.update(i, gains[i])
            expected = mirror_step(before, gains, rho=rho, k=k, delta=delta)
            assert updated.weights() == pytest.approx(expected, rel=1e-9, abs=1e-11)
    assert refused >= 2


def test_a_weight_that_is_kept_near_the_floor_stays_so_after_a_refused_step():
    lazy = after_small_steps(Ball(0.75, 3.0, 1e-3), floored=True)
    lazy.update(0, -9.0 / lazy.increment_per_gain)
    before = lazy.weights()
    lazy.state.magnitude_limit = 0.0  # as if the moments had lost their digits
    assert not lazy._step_kernel(*lazy.parts, 0, 1e-4)
    assert lazy.weights().tolist() == before.tolist()
