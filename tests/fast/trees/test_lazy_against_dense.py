"""The lazy engine takes the dense engine's step, whichever way it gets there."""

import math
import pickle
import sys

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from fast import Adversary, divergence
from fast._algorithm1.adversary import lazy_engine
from fast._algorithm1.dense import DenseEngine
from fast._core.checks import Ball

NEAR = [0, 1e-6, -1e-6, 1e-12, 1, 1 - 1e-6, 1 + 1e-6, 1 + 1e-12, 2, 2 + 1e-9]
KS = st.sampled_from([*NEAR, 2, 2, -3, -1, 0.5, 1.5, 3, 5]) | st.floats(-3, 5)
SIGNS = st.sampled_from([-1.0, 1.0])
INDICES = st.integers(0, 10**6)


def decades(low, high):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


def distance(p, exact):
    """The largest error in q = n p, relative to max(1, q)."""
    return np.max(np.abs(p - exact) / np.maximum(1 / p.size, exact))


class Twins(RuleBasedStateMachine):
    """Both engines take the same updates and are never brought back together.

    Updates can cancel, as when a weight goes to 1e8 and back, and then no two programs agree. So
    two more dense engines are perturbed by a few ulps a step, to measure what rounding alone
    explains. They go in opposite directions, because the floor hides an error that points down.
    """

    @initialize(
        n=st.sampled_from([1, 2, 7, 40, 300]),
        rho=decades(-1, 2) | decades(-10, 8),
        k=KS,
        delta=st.sampled_from([None, None, None, 1.0, 0.5, 0.1, 0.01, 1e-6]),
    )
    def start(self, n, rho, k, delta):
        self.begin(n, rho, k, delta)

    def begin(self, n, rho, k, delta):
        self.n, self.ball = n, Ball(rho, float(k), delta)
        self.lazy = lazy_engine(n, self.ball)
        self.dense, *self.perturbed = (DenseEngine(n, self.ball) for _ in range(3))
        self.rng = np.random.default_rng(0)
        self.spread = min(1.0, math.sqrt(2 * rho / n))
        self.rounding = 0.0

    def increment(self, i, increment):
        error = 1e-15 * self.rng.choice([-1, 1], self.n)
        self.perturbed[0]._p *= 1 + error
        self.perturbed[1]._p *= 1 - error
        # A weight that was raised to the smallest normal float has no correct digit.
        self.perturbed[0]._p[self.dense._p == sys.float_info.min] *= 2
        for engine in self.lazy, self.dense, *self.perturbed:
            engine.update(i % self.n, increment * self.n ** (1 - self.ball.k))
        for engine in self.perturbed:
            self.rounding = max(self.rounding, distance(engine.weights(), self.dense.weights()))

    @rule(i=INDICES, sign=SIGNS, size=decades(-3, 0.5))
    def small_step(self, i, sign, size):
        self.increment(i, sign * size * self.spread)

    @rule(i=INDICES, sign=SIGNS, size=decades(-12, 2) | decades(2, 200))
    def step_of_any_size(self, i, sign, size):
        self.increment(i, sign * size)

    @rule(i=INDICES, sign=SIGNS, size=decades(-2, 0))
    def repeated_step(self, i, sign, size):
        for _ in range(5):
            self.increment(i, sign * size)

    @rule(shift=st.sampled_from([0.0, 0.5, 1.0]))
    def play(self, shift):
        for _ in range(5):
            i = self.lazy.sample(self.rng)
            self.increment(i, self.spread * (i % 5 / 4 - shift))

    @rule()
    def reload(self):
        self.lazy = pickle.loads(pickle.dumps(self.lazy))

    @invariant()
    def agree(self):
        p = self.lazy.weights()
        assert distance(p, self.dense.weights()) <= 1e-9 + 10 * self.rounding
        assert self.lazy.total() == pytest.approx(p.sum(), rel=1e-9, abs=1e-14)
        assert self.lazy.weight(0) == pytest.approx(p[0], rel=1e-13, abs=1e-15 / self.n)

    @invariant()
    def stay_in_the_set(self):
        rho, k, delta = self.ball
        p = self.lazy.weights()
        assert divergence(p, k=k) <= rho * (1 + 1e-9) + 1e-13 * self.n
        assert abs(p.sum() - 1) <= 1e-12 if delta is None else p.min() >= delta / self.n


class ChiSquareOnTheSimplex(Twins):
    @initialize(n=st.sampled_from([1, 2, 3, 7, 40]), radius=decades(-1, 2) | decades(-10, 8))
    def start(self, n, radius):
        self.begin(n, radius * n, 2, None)


class LowFloor(Twins):
    @initialize(
        n=st.sampled_from([2, 7, 40]),
        rho=decades(-1, 2),
        k=st.sampled_from([2.5, 3, 5]),
        delta=st.sampled_from([1e-3, 1e-6]),
    )
    def start(self, n, rho, k, delta):
        self.begin(n, rho, k, delta)
        self.increment(0, -9.0)


@pytest.mark.heavy
@pytest.mark.parametrize("machine", [Twins, ChiSquareOnTheSimplex, LowFloor])
def test_the_engines_stay_together(machine):
    examples = settings().max_examples // 2
    run_state_machine_as_test(
        machine, settings=settings(max_examples=examples, stateful_step_count=12)
    )


def run_both(n, ball, increments):
    """The lazy engine after the increments, having checked each against the dense engine."""
    lazy, dense = lazy_engine(n, ball), DenseEngine(n, ball)
    for i, increment in increments:
        for engine in lazy, dense:
            engine.update(i, float(increment) * n ** (1 - ball.k))
        assert distance(lazy.weights(), dense.weights()) < 1e-12
        assert lazy.total() == pytest.approx(dense.total(), rel=1e-12)
        assert lazy.weight(i) == pytest.approx(dense.weight(i), rel=1e-11)
        assert lazy.weights().min() >= (ball.delta or 0) / n
    return lazy


@pytest.mark.parametrize("size", [1e-3, 0.007])
@pytest.mark.parametrize("k", [-1.0, 0.0, 1e-9, 0.3, 0.5, 1 - 1e-9, 1.0, 1.5, 2.0, 3.0])
def test_slack_and_binding_steps_need_no_dense_step(k, size):
    rng = np.random.default_rng(1)
    increments = zip(rng.integers(12, size=25), size * rng.normal(size=25), strict=True)
    ball = Ball(3 * size**2, k, 0.1 if k > 1 else None)
    lazy = run_both(12, ball, increments)
    assert lazy.state.t < 0.9
    assert (lazy.rebuilds, lazy.dense_steps) == (0, 0)


@pytest.mark.parametrize("k", [1.5, 2.0, 3.0])
@pytest.mark.parametrize(
    ("room", "overshoot", "floored"),
    [(2.0, 20.0, True), (0.97, 20.0, True), (0.9, 1.001, False), (-0.5, 1.01, False)],
    ids=["slack", "binding", "lifted off by the shrinking", "outside the ball"],
)
def test_the_floor(k, room, overshoot, floored):
    """The ball holds the divergence of one floored weight, and `room` times that of the others."""
    others = [(1 + (k - 1) * 0.03) ** (1 / (k - 1))] * 4
    cost, rest = (divergence(np.array(q) / len(q), k=k) for q in ([0.9], others))
    increment = overshoot * (0.9 ** (k - 1) - 1) / (k - 1)
    increments = [(0, 0.03), (1, 0.03), (2, 0.03), (3, 0.03), (4, increment)]
    lazy = run_both(6, Ball(cost + room * rest, k, 0.9), increments)
    assert (lazy.weight(4) == pytest.approx(0.9 / 6, rel=1e-13)) == floored
    assert lazy.dense_steps == 0


@pytest.mark.parametrize("k", [-1.0, 0.0, 1.0, 1.5, 2.0, 5.0])
@pytest.mark.parametrize(
    "increment", [1e3, 1e60, 1e120, pytest.param(1e300, marks=pytest.mark.heavy)]
)
def test_huge_gains_cost_time_and_not_accuracy(k, increment):
    increments = [(0, 0.1), (1, increment), (2, 0.1), (0, -increment), (2, 0.1), (1, 0.05)]
    run_both(5, Ball(0.3, k, 0.2 if k > 1 else None), increments)


@pytest.mark.parametrize("k", [1.5, 2.0, 3.0])
def test_a_weight_that_goes_to_1e16_and_back_leaves_no_trace(k):
    ball = Ball(1e60, k, 0.5)
    far = 1e16 ** (k - 1)
    lazy = run_both(4, ball, [(0, 0.1), (1, far), (2, 0.3), (1, -9 * far), (3, 0.2)])
    assert lazy.weight(1) == pytest.approx(0.5 / 4)


@pytest.mark.parametrize("k", [1.1, 2.0])
def test_every_weight_on_a_low_floor(k):
    lazy = run_both(8, Ball(100.0, k, 0.01), [(i, -100.0) for i in range(8)])
    assert lazy.total() == pytest.approx(0.01)
    state = lazy.state
    assert state.offset + state.factor * state.top <= 8 * lazy.total()  # so proposals are accepted


@pytest.mark.heavy
def test_shrinking_the_scale_tenfold_thousands_of_times():
    lazy = run_both(7, Ball(0.02, 2.0, 0.1), [(step % 7, 2.0) for step in range(3000)])
    assert 50 <= lazy.rebuilds <= 70  # one in fifty steps, where t reaches 1e-50
    assert lazy.dense_steps == 0


@pytest.mark.parametrize(("k", "delta"), [(0.0, None), (2.0, 0.5)])
def test_rounding_errors_are_cleared_at_the_end_of_a_lifetime(k, delta):
    lazy = lazy_engine(3, Ball(1.0, k, delta))
    lazy.update(0, 0.01)
    lazy.state.age = 8 * 3 + 1023
    lazy.update(1, 0.01)
    assert lazy.rebuilds == 0
    lazy.update(2, 0.01)
    assert (lazy.rebuilds, lazy.dense_steps, lazy.state.age) == (1, 0, 1)


@pytest.mark.parametrize("k", [0.0, 1.0])
def test_a_drift_that_all_weights_share_is_taken_out(k):
    lazy = run_both(3, Ball(5.0, k, None), [(step % 3, -0.2) for step in range(24)])
    assert 2 <= lazy.rebuilds <= 5
    assert lazy.dense_steps == 0


@pytest.mark.heavy
@pytest.mark.parametrize("k", [-1, 0, 0.5, 1, 1.5, 2, 3])
@pytest.mark.parametrize(("rho", "most"), [(1.92, 8), (25.0, 40)])
def test_rebuilds_are_rare_at_the_theorems_step_sizes(k, rho, most):
    n, steps = 1000, 10_000
    adversary = Adversary(n, rho=rho, k=k, delta=0.1 if k > 1 else None, seed=0)
    losses = np.random.default_rng(0).integers(2, size=n) - float(k <= 1)
    step = n**-k * math.sqrt(2 * rho / steps)
    for _ in range(steps):
        i = adversary.sample()
        adversary.update(i, step * adversary.total() * losses[i] / adversary.weight(i))
    assert divergence(adversary.weights(), k=k) > 0.28 * rho
    assert adversary._engine.rebuilds <= most
    assert adversary._engine.dense_steps == 0


@pytest.mark.parametrize("rho", [12.0, 15.0, 100.0])
def test_a_ball_wider_than_the_simplex_never_binds(rho):
    lazy = run_both(3, Ball(rho, 0.5, None), [(0, 0.2), (1, -0.1)])
    assert (lazy.state.scale, lazy.dense_steps) == (1, 0)


def test_a_ball_nearly_as_wide_as_the_simplex_still_binds():
    lazy = run_both(6, Ball(12.0, 0.5, None), [(0, 1e3), (0, 0.001), (0, 0.001)])
    assert divergence(lazy.weights(), k=0.5) == pytest.approx(12, rel=1e-12)
    assert lazy.dense_steps == 1


@pytest.mark.parametrize(("k", "delta"), [(0.0, None), (2.0, 0.5), (3.0, 0.5)])
@pytest.mark.parametrize(("rho", "increment"), [(0.0, 5.0), (1.0, 0.0)])
def test_a_step_that_cannot_move_costs_nothing(k, delta, rho, increment):
    lazy = run_both(3, Ball(rho, k, delta), [(0, increment)])
    assert (lazy.state.age, lazy.dense_steps) == (0, 0)


@pytest.mark.parametrize("k", [-1.0, 0.0, 0.3, 0.7, 1.0])
def test_a_single_weight_in_a_ball_smaller_than_rounding(k):
    run_both(1, Ball(1e-40, k, None), [(0, 0.1), (0, -0.3), (0, 0.07)])


def test_steps_are_not_lost_beside_a_weight_whose_square_is_huge():
    lazy = run_both(3, Ball(1e300, 2.0, 0.5), [(0, 1e120), (1, 0.25)])
    assert lazy.weight(1) == pytest.approx(1.25 / 3)


def test_a_weight_whose_power_would_overflow_is_left_to_the_dense_step():
    assert run_both(3, Ball(1.0, 1.3, 0.5), [(0, 1e77)]).dense_steps == 1


@pytest.mark.parametrize("increment", [-4.0, -5.0, -9.0])
def test_an_increment_past_the_floor_but_short_of_zero(increment):
    assert run_both(8, Ball(100.0, 1.1, 0.01), [(0, increment)]).weight(0) == pytest.approx(
        0.01 / 8
    )


@pytest.mark.parametrize("k", [1.5, 3.0])
def test_a_floor_that_takes_nearly_all_of_the_ball(k):
    """The others must shrink by more than the series can follow."""
    cost = divergence([0.7], k=k)
    run_both(4, Ball(1.001 * cost, k, 0.7), [(0, 0.2), (1, -100.0)])


@pytest.mark.parametrize("k", [1.5, 2.0])
def test_the_floor_moves_with_the_scale(k):
    increments = [(0, 0.2), (1, 0.1), (2, 0.05), (3, -0.0105), (4, -0.0097), (5, -0.011)]
    assert run_both(6, Ball(0.02, k, 0.99), increments).state.t < 0.95


def test_a_refused_increment_that_is_never_made_good_leaves_no_trace():
    ball = Ball(100.0, 1.0, None)
    lazy, dense = lazy_engine(3, ball), DenseEngine(3, ball)
    assert not lazy.try_increment(0, 1.5)  # it would take the mean past 2
    for engine in lazy, dense:
        engine.update(1, -1.0)
    assert distance(lazy.weights(), dense.weights()) < 1e-12


def test_a_step_towards_a_low_floor_that_is_refused_and_then_taken_densely():
    """The ball binds, and must shrink the other weights by more than the series can follow."""
    increments = [(step % 12, 0.05) for step in range(62)]
    ball = Ball(0.3, 3.0, 1e-3)
    assert run_both(12, ball, increments).state.t < 1
    assert run_both(12, ball, [*increments, (0, -9.0)]).dense_steps == 1


def test_a_weight_on_the_floor_is_never_rounded_below_it():
    for delta in np.linspace(0.02, 0.09, 8):
        lazy = lazy_engine(3, Ball(9.0, 1.5, delta))
        lazy.update(0, -9.0)
        assert lazy.weights()[0] >= delta / 3


def test_a_weight_that_returns_to_the_floor_counts_in_the_total_as_it_is_reported():
    lazy = lazy_engine(2, Ball(1.0, 5.0, 1e-3))
    for increment in [-9.0] + 5 * [0.1] + 5 * [-0.1]:
        lazy.update(0, increment / 2**4)
    assert lazy.total() == pytest.approx(lazy.weights().sum(), rel=1e-13)


def test_the_total_keeps_its_digits_when_every_weight_falls_far():
    lazy = lazy_engine(16, Ball(1000.0, 2.0, 0.01))
    for rise in -1.0, 3.0, 0.8253004595957147, 0.23164494588068928, 0.7003873445676403, -1, -2, -2:
        for i in range(16):
            lazy.update(i, rise / 16)
    assert lazy.total() == pytest.approx(0.01, rel=1e-13, abs=0)


def bandit_run(n, ball, size, shift, steps):
    """Importance-weighted steps on fixed losses, and how often a zero weight came back."""
    lazy, dense, rng = lazy_engine(n, ball), DenseEngine(n, ball), np.random.default_rng(0)
    losses, revived = rng.random(n), 0
    for _ in range(steps):
        i, zeros = lazy.sample(rng), lazy.weights() == 0
        gain = size * n**-ball.k * lazy.total() * (losses[i] - shift) / lazy.weight(i)
        for engine in lazy, dense:
            engine.update(i, gain)
        revived += np.count_nonzero(lazy.weights()[zeros])
        assert distance(lazy.weights(), dense.weights()) < 1e-10
    return lazy, revived


@pytest.mark.heavy
@pytest.mark.parametrize(("rho", "shift"), [(30.0, 1.0), (30.0, 0.5), (1e4, 1.0), (200.0, 0.8)])
def test_zeros_come_and_go_on_the_simplex_without_a_dense_step(rho, shift):
    lazy, revived = bandit_run(100, Ball(rho, 2.0, None), 0.4, shift, 1500)
    assert revived > 50
    assert lazy.dense_steps == 0
    assert lazy.rebuilds <= 12


@pytest.mark.parametrize(("rho", "shift"), [(4.0, 1.0), (1e4, 1.0), (20.0, 0.8)])
def test_zeros_come_and_go_among_a_few_weights(rho, shift):
    lazy, revived = bandit_run(12, Ball(rho, 2.0, None), 0.6, shift, 150)
    assert revived > 5
    assert lazy.dense_steps == 0


def test_a_weight_that_reaches_zero_is_exactly_zero():
    lazy = run_both(5, Ball(50.0, 2.0, None), [(0, -1e80), (1, -9.0), (2, 0.5), (3, 70.0)])
    assert lazy.weights().tolist() == [0, 0, 0, pytest.approx(1), 0]
    assert lazy.dense_steps == 0


@pytest.mark.parametrize("rho", [1.0, 1 - 1e-9, 1 + 1e-9, 1e-300, 1e308])
def test_a_ball_that_just_touches_a_corner_or_is_extreme(rho):
    run_both(2, Ball(rho, 2.0, None), [(0, -5.0), (1, 0.1), (0, 0.3), (1, -1e80), (0, 1e80)])


@pytest.mark.heavy
@pytest.mark.parametrize(("k", "delta"), [(-1, 0.3), (0, 0.3), (1, 0.3), (1.5, None), (3, None)])
def test_the_series_serves_the_other_set_too(k, delta):
    lazy, _ = bandit_run(60, Ball(0.3, float(k), delta), 0.1, 0.5 if delta is None else 0.7, 300)
    assert divergence(lazy.weights(), k=k) > 0.28
    assert lazy.dense_steps == 0


@pytest.mark.parametrize(("k", "delta"), [(-1, 0.3), (0, 0.3), (1, 0.3), (1.5, None), (3, None)])
def test_the_series_serves_a_few_weights_of_the_other_set(k, delta):
    lazy, _ = bandit_run(12, Ball(0.05, float(k), delta), 0.04, 0.5 if delta is None else 0.7, 80)
    assert divergence(lazy.weights(), k=k) > 0.045
    assert lazy.dense_steps == 0


@pytest.mark.heavy
@pytest.mark.parametrize(("k", "delta"), [(3.0, 1e-3), (3.0, 1e-6), (5.0, 0.01), (10.0, 0.01)])
@pytest.mark.parametrize("rho", [1.0, 100.0], ids=["binding", "slack"])
def test_weights_on_a_low_floor_do_not_make_steps_dense(k, delta, rho):
    n, rng = 200, np.random.default_rng(0)
    lazy, dense = lazy_engine(n, Ball(rho, k, delta)), DenseEngine(n, Ball(rho, k, delta))
    small = zip(rng.integers(2, n, 200), rng.normal(0, 0.001, 200), strict=True)
    for i, increment in [(0, -9.0), (1, -9.0), (0, -0.1), (2, -9.0), (2, 0.05), *small]:
        for engine in lazy, dense:
            engine.update(i, increment * n ** (1 - k))
        assert distance(lazy.weights(), dense.weights()) < 1e-9
    assert lazy.weight(1) == pytest.approx(delta / n)
    for step in range(300):  # The smaller ball binds on the way, which lifts the floored weights.
        for engine in lazy, dense:
            engine.update(10 + step % 190, 0.1 * n ** (1 - k))
        assert distance(lazy.weights(), dense.weights()) < 1e-9
    assert (lazy.weight(1) > 2 * delta / n) == (rho == 1)
    assert lazy.dense_steps <= 5  # of 505: the few where t leaps, or cannot resolve a weight


@pytest.mark.parametrize(("k", "delta"), [(3.0, 1e-3), (5.0, 0.01)])
@pytest.mark.parametrize("rho", [1.0, 100.0], ids=["binding", "slack"])
def test_a_few_weights_reach_a_low_floor_and_leave_it(k, delta, rho):
    n = 24
    lazy, dense = lazy_engine(n, Ball(rho, k, delta)), DenseEngine(n, Ball(rho, k, delta))
    falls = [(0, -9.0), (1, -9.0), (0, -0.1), (2, -9.0), (5, 0.001), (0, 0.05), (2, -0.1)]
    for i, increment in falls + [(4 + step % 20, 0.1) for step in range(60)]:
        for engine in lazy, dense:
            engine.update(i, increment * n ** (1 - k))
        assert distance(lazy.weights(), dense.weights()) < 1e-9
        assert lazy.total() == pytest.approx(dense.total(), rel=1e-9)
    assert (lazy.weight(1) > 2 * delta / n) == (rho == 1)
    assert lazy.dense_steps <= 5


def test_a_weight_is_lifted_off_the_floor_where_an_ulp_of_t_moves_it():
    ball = Ball(1.001 * divergence([0.1], k=10), 10.0, 0.1)
    lazy, dense = lazy_engine(8, ball), DenseEngine(8, ball)
    for i, increment in [(0, -9.0)] + [(1 + step % 7, 0.002) for step in range(21)]:
        for engine in lazy, dense:
            engine.update(i, increment / lazy.increment_per_gain)
        assert distance(lazy.weights(), dense.weights()) < 1e-9
    assert lazy.weight(0) > 1.001 * 0.1 / 8
