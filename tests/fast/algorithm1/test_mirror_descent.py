"""The algorithm of the theorems, which `loss_bound` selects, and the arguments."""

import math

import numpy as np
import pytest
from scipy import optimize

from fast import bandit_mirror_descent, mirror_step, worst_case

POINTS = np.array([0.0, 0.05, 0.1, 0.15, 0.2, 0.9])
COSTS = np.array([[0.1, 0.5], [0.0, 0.5], [0.2, 0.4], [1.0, 0.3]])


def squared_distance(i, x):
    return (x[0] - POINTS[i]) ** 2, 2 * (x - POINTS[i])


def visited(oracle, x0, **options):
    """The point after each step, where the weights stay uniform."""
    points = []
    options["callback"] = lambda step, x, adversary: points.append(x)
    bandit_mirror_descent(oracle, x0, 1, rho=0, loss_bound=1, **options)
    return np.array(points)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("k", "delta", "shift"), [(0, None, None), (1, None, None), (2, 0.01, None), (2, 0.01, "learn")]
)
def test_it_finds_the_robust_optimum(k, delta, shift):
    def risk(x):
        losses = (x - POINTS) ** 2
        return worst_case(losses, rho=0.3, k=k, delta=None if shift else delta) @ losses

    best = optimize.minimize_scalar(risk, bounds=(0, 1)).x
    options = {"rho": 0.3, "k": k, "delta": delta, "shift": shift, "loss_bound": 0.4, "seed": 0}
    result = bandit_mirror_descent(squared_distance, [0.0], 6, steps=8000, **options)
    assert best - POINTS.mean() > 0.05
    assert result.x[0] == pytest.approx(best, abs=0.015)
    assert (result.steps, result.engine, result.weights) == (8000, "lazy", None)


@pytest.mark.heavy
def test_on_a_simplex_the_averages_nearly_close_the_duality_gap():
    options = {"rho": 1.0, "k": 1, "domain": "simplex", "average_weights": True, "seed": 0}
    options["loss_bound"] = 1
    result = bandit_mirror_descent(
        lambda i, x: (COSTS[i] @ x, COSTS[i]), [0.9, 0.1], 4, steps=8000, **options
    )
    losses = COSTS @ result.x
    gap = worst_case(losses, rho=1.0, k=1) @ losses - (result.weights @ COSTS).min()
    assert 0 <= gap < 2 * math.sqrt(2 / 8000)  # about each player's regret bound


@pytest.mark.parametrize(
    ("ball", "options", "shift", "step_p"),
    [
        ({"k": 1}, {"loss_bound": 2}, 2.0, math.sqrt(2 * 0.5 / 3) / 6 / 2),
        ({"k": 2}, {"loss_bound": 1}, 1.0, math.sqrt(2 * 0.5 / 3) / 36),
        ({"k": 3, "delta": 0.1}, {"step_p": 0.01}, 0.0, 0.01),
        ({"k": 0}, {"shift": 0.25, "step_p": 1}, 0.25, 1.0),
        ({"k": 2, "delta": 0.1}, {"shift": "learn", "step_p": 0.01, "loss_bound": 3}, 1.5, 0.01),
    ],
)
def test_three_steps_as_the_algorithm_states_them(ball, options, shift, step_p):
    drawn = []

    def oracle(i, x):
        drawn.append(i)
        return squared_distance(i, x)

    options = {**ball, **options, "step_x": 0.1, "average_weights": True, "seed": 0}
    result = bandit_mirror_descent(oracle, [0.6], 6, rho=0.5, steps=3, **options)

    xs, ps = [np.array([0.6])], [np.full(6, 1 / 6)]
    for i in drawn[:2]:
        x, p = xs[-1], ps[-1]
        loss, slope = squared_distance(i, x)
        estimate = np.eye(6)[i] * p.sum() * (loss - shift) / p[i]
        ps.append(mirror_step(p, step_p * estimate, rho=0.5, **ball))
        xs.append(x - 0.1 * p.sum() * slope)
    assert result.x == pytest.approx(np.mean(xs, axis=0), rel=1e-12)
    assert result.weights == pytest.approx(np.mean(ps, axis=0), rel=1e-12)


def test_a_learnt_shift_follows_the_surplus_of_weight():
    totals = []
    options = {"rho": 9.0, "delta": 0.1, "shift": "learn", "step_p": 0.1, "loss_bound": 4}
    options["callback"] = lambda step, x, adversary: totals.append(adversary.total())
    bandit_mirror_descent(lambda i, x: (3.0, [0.0]), [0.0], 1, steps=4, **options)
    # The shift starts at 2, and its step size is 2.
    assert totals == pytest.approx([1.1, 1.2, 1.28, 1.32])


@pytest.mark.parametrize(("shift", "gain"), [(None, 0.3), (1.0, 0.2)])
def test_any_other_shift_stays_put(shift, gain):
    totals = []
    options = {"rho": 9.0, "delta": 0.1, "shift": shift, "step_p": 0.1}
    options["callback"] = lambda step, x, adversary: totals.append(adversary.total())
    bandit_mirror_descent(lambda i, x: (3.0, [0.0]), [0.0], 1, steps=4, **options)
    assert np.diff(totals) == pytest.approx([gain] * 3)


def test_a_step_p_of_zero_leaves_the_weights_uniform():
    options = {"rho": 1, "k": 1, "steps": 3, "step_p": 0, "average_weights": True}
    result = bandit_mirror_descent(lambda i, x: (i / 6, [0.0]), [0.5], 6, seed=0, **options)
    assert result.weights == pytest.approx([1 / 6] * 6)


def test_a_run_is_seeded_and_averages_the_weights_only_if_asked():
    same, again, other = (
        bandit_mirror_descent(squared_distance, [0.5], 6, rho=1, k=1, steps=12, seed=seed)
        for seed in (1, 1, 2)
    )
    assert same.x == again.x != other.x
    assert (same.weights, same.engine) == (None, "lazy")


def test_euclidean_steps_adapt_and_stay_in_the_ball():
    def slope(i, x):
        return 0.0, [-3.0, -4.0]

    points = visited(slope, [-1.2, -1.6], steps=3, max_norm=2)
    assert points @ [0.6, 0.8] == pytest.approx([0, math.sqrt(2), 2])
    free = visited(slope, [0, 0], steps=5) @ [0.6, 0.8]
    assert free[:3] == pytest.approx(np.cumsum([1, 2**-0.5, 3**-0.5]))
    assert free[3] - free[2] == pytest.approx(free[2] / 2 / 2)
    assert visited(slope, [0.3, 0.4], steps=5) @ [0.6, 0.8] == pytest.approx(free + 0.5)
    assert visited(slope, [-6, -8], steps=1)[0] == pytest.approx([0, 0])
    assert visited(slope, [0, 0], steps=1, max_norm=0.1)[0] == pytest.approx([0.06, 0.08])


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_the_scale_of_the_subgradients_does_not_matter(size):
    assert visited(lambda i, x: (0.0, [size, 0]), [0, 0], steps=1)[0] == pytest.approx([-1, 0])


@pytest.mark.parametrize("domain", ["ball", "simplex"])
def test_a_zero_subgradient_leaves_x_alone(domain):
    points = visited(lambda i, x: (0.0, [0, 0]), [0.5, 0.5], steps=1, domain=domain)
    assert points.tolist() == [[0.5, 0.5]]


def test_entropic_steps():
    slopes = iter([[math.log(3), 0], [1e4, 0], [-1e4, 0], [0, -7]])

    def oracle(i, x):
        return 0.0, next(slopes)

    points = visited(oracle, [0.5, 0.5], steps=3, domain="simplex", step_x=1)
    assert points[:, 0] == pytest.approx([0.25, 0, 0.25])
    [[first, second]] = visited(oracle, [0.25, 0.75], steps=1, domain="simplex")
    assert second / first == pytest.approx(3 * math.exp(math.sqrt(2 * math.log(4))))


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_entropic_steps_shrink_like_a_root_at_any_scale(size):
    points = visited(lambda i, x: (0.0, [size, 0]), [0.5, 0.5], steps=3, domain="simplex")
    log_odds = np.log(points[:, 1] / points[:, 0])
    assert log_odds / log_odds[0] == pytest.approx(np.cumsum([1, 2**-0.5, 3**-0.5]))


def test_a_huge_entropic_step_does_not_overflow():
    points = visited(lambda i, x: (0.0, [-1e4, 0]), [0.5, 0.5], steps=1, domain="simplex", step_x=1)
    assert points.tolist() == [[1, 0]]


@pytest.mark.parametrize("options", [{"domain": "simplex"}, {"max_norm": 1}], ids=str)
def test_a_start_that_rounding_put_outside_is_moved_in(options):
    result = bandit_mirror_descent(squared_distance, [1 + 1e-7], 1, rho=0, steps=1, **options)
    assert result.x == pytest.approx([1], abs=1e-15)


def test_the_callback_can_stop_the_run():
    def stop(step, x, adversary):
        if step == 2:
            raise StopIteration

    result = bandit_mirror_descent(
        lambda i, x: (0.0, [1.0]), [0.0], 1, rho=0, steps=9, step_x=1, callback=stop
    )
    assert (result.steps, result.x.tolist()) == (2, [-0.5])


def test_a_run_that_is_stopped_averages_the_steps_that_it_took():
    seen = [np.r_[0.5, np.full(6, 1 / 6)]]

    def stop(step, x, adversary):
        if step == 3:
            raise StopIteration
        seen.append(np.r_[x, adversary.weights()])

    options = {"loss_bound": 1, "average_weights": True, "callback": stop, "seed": 0}
    result = bandit_mirror_descent(squared_distance, [0.5], 6, rho=1, steps=9, **options)
    assert np.r_[result.x, result.weights] == pytest.approx(np.mean(seen, axis=0), rel=1e-12)


def test_the_oracle_cannot_change_x_and_x0_is_untouched():
    x0 = np.zeros(1)
    with pytest.raises(ValueError, match="read-only"):
        bandit_mirror_descent(lambda i, x: x.fill(1), x0, 1, rho=0, steps=1)
    with pytest.raises(ValueError, match="read-only"):
        bandit_mirror_descent(
            squared_distance, x0, 1, rho=0, steps=1, callback=lambda *a: a[1].fill(1)
        )
    assert x0.flags.writeable


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"steps": 0}, ValueError, "steps must be at least 1"),
        ({"x0": [np.nan]}, ValueError, "x0 must be finite"),
        ({"x0": [1.01], "max_norm": 1}, ValueError, "x0 has norm 1.01, which is above max_norm=1"),
        ({"max_norm": 0}, ValueError, "max_norm must be positive"),
        ({"step_x": -1}, ValueError, "step_x must be positive"),
        ({"step_p": -0.1}, ValueError, "step_p must be at least 0"),
        ({"step_p": np.nan}, ValueError, "^step_p must be finite"),
        ({"step_x": np.inf}, ValueError, "^step_x must be finite"),
        ({"loss_bound": 0}, ValueError, "loss_bound must be positive"),
        ({"shift": "auto"}, ValueError, "shift must be a number, 'learn' or None"),
        ({"shift": np.inf}, ValueError, "shift must be finite"),
        ({"shift": "learn"}, ValueError, "needs a delta"),
        ({"domain": "box"}, ValueError, "domain must be 'ball' or 'simplex', not 'box'"),
        ({"domain": "simplex"}, ValueError, "x0 must be positive and sum to 1"),
        ({"domain": "simplex", "x0": [0, 1]}, ValueError, "x0 must be positive and sum to 1"),
        ({"domain": "simplex", "max_norm": 1}, ValueError, "max_norm applies to domain='ball'"),
        ({"engine": "bst"}, ValueError, "engine 'bst' serves"),
        ({"oracle": lambda i, x: 1.0}, TypeError, r"must return \(loss, subgradient\), not 1.0"),
        ({"oracle": lambda i, x: (np.nan, x)}, ValueError, "loss for item 0 must be finite"),
        ({"oracle": lambda i, x: (1, [np.inf])}, ValueError, "subgradient for item 0 must be fin"),
        ({"oracle": lambda i, x: (1, x * np.nan)}, ValueError, "subgradient for item 0 must be"),
        (
            {"oracle": lambda i, x: (1, [0, np.nan]), "x0": [0.5, 0.5], "domain": "simplex"},
            ValueError,
            "subgradient for item 0 must be finite",
        ),
        ({"oracle": lambda i, x: (1, x[None])}, ValueError, "must be one-dimensional"),
        ({"oracle": lambda i, x: (0, [1]), "steps": 10_000}, ValueError, "x overflowed"),
        ({"oracle": lambda i, x: (1, [1, 2])}, ValueError, "must have 1 entries, like x0, not 2"),
    ],
)
def test_bad_arguments(options, error, message):
    arguments = {"oracle": squared_distance, "x0": [0.5], "n": 1, "rho": 1, "steps": 1}
    with pytest.raises(error, match=message):
        bandit_mirror_descent(**{**arguments, **options})
