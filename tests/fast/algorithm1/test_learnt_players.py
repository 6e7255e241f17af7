"""Without `loss_bound`, each player alone finds its own optimum, in runs that are short."""

import numpy as np
import pytest

from fast import bandit_mirror_descent, worst_case
from tests.lattice import LATTICE, Scripted

LOSSES = np.array([0.3, -0.4, 0.5, 1.0, 3.0])
EVERY_SHIFT = [{}, {"delta": 0.1}, {"delta": 0.1, "shift": 0.7}, {"delta": 0.1, "shift": "learn"}]


def against(losses, **options):
    """The adversary's average weights on fixed losses. Evenly spread draws leave little noise."""
    options |= {"average_weights": True, "seed": Scripted(LATTICE[:, ::-1] * [1, 5000] % 1)}
    return bandit_mirror_descent(lambda i, x: (losses[i], x), [0.0], len(losses), **options).weights


def alone(oracle, x0, steps, **options):
    """The average x on a single loss."""
    return bandit_mirror_descent(lambda i, x: oracle(x), x0, 1, rho=0, steps=steps, **options).x


@pytest.mark.parametrize("k", [-2, 0, 0.5, 1, 2, 3])
def test_the_adversary_finds_the_worst_case(k):
    found = against(1e3 + LOSSES, rho=0.3, k=k, steps=300)
    assert found == pytest.approx(worst_case(LOSSES, rho=0.3, k=k), abs=0.02)


@pytest.mark.parametrize("shift", [None, 2.0, "learn"])
@pytest.mark.parametrize("rho", [0.003, 0.3])
def test_on_the_relaxed_set_it_finds_the_worst_case_of_the_shifted_losses(rho, shift):
    if shift == "learn":
        expected = worst_case(LOSSES, rho=rho)
    else:
        expected = worst_case(LOSSES - (shift or 0), rho=rho, delta=0.1)
    found = against(LOSSES, rho=rho, delta=0.1, shift=shift, steps=600)
    assert found == pytest.approx(expected, abs=0.06 * np.ptp(expected))


@pytest.mark.parametrize("shift", [-7.0, 9.0])
def test_on_the_relaxed_set_equal_losses_move_all_weights_alike(shift):
    found = against([7.0] * 4, rho=0.1, delta=0.1, shift=shift, steps=100)
    assert found == pytest.approx(worst_case([7 - shift] * 4, rho=0.1, delta=0.1), abs=0.01)


@pytest.mark.parametrize("k", [-1, 0, 0.5, 1, 2])
def test_one_large_loss_cannot_make_its_item_dominate(k):
    losses, weights = iter([0.0] * 99 + [1e9]), []
    options = {"rho": 500.0, "k": k, "steps": 100, "seed": 0}
    options["callback"] = lambda step, x, adversary: weights.append(adversary.weights())
    bandit_mirror_descent(lambda i, x: (next(losses), x), [0.0], 40, **options)
    assert 1.3 < 40 * weights[-1].max() < 5


def test_a_ball_beyond_the_simplex_acts_as_one_that_just_holds_it():
    assert against(LOSSES, rho=1e12, steps=30) == pytest.approx(against(LOSSES, rho=10, steps=30))


@pytest.mark.parametrize("options", EVERY_SHIFT, ids=str)
@pytest.mark.parametrize("domain", ["ball", "simplex"])
def test_the_unit_of_the_losses_changes_nothing(domain, options):
    def run(unit):
        def oracle(i, x):
            return unit * (x[0] - LOSSES[i]) ** 2, unit * 2 * (x[0] - LOSSES[i]) * np.array([1, 0])

        shift = {"shift": 0.7 * unit} if options.get("shift") == 0.7 else {}
        settings = {"rho": 0.5, "steps": 50, "domain": domain, "average_weights": True, "seed": 0}
        result = bandit_mirror_descent(oracle, [0.5, 0.5], 5, **settings | options | shift)
        return np.r_[result.x, result.weights]

    assert run(2.0**-600) == pytest.approx(run(1.0), rel=1e-9)
    assert run(2.0**600) == pytest.approx(run(1.0), rel=1e-9)


@pytest.mark.parametrize(("start", "size"), [(0, 1e-6), (0, 1), (0, 1e6), (1e9, 1), (1e9, 1e9)])
def test_x_finds_the_minimum_at_any_distance(start, size):
    target = start + size * np.array([3.0, -4.0])
    found = alone(lambda x: (0.0, np.sign(x - target)), [start, start], steps=600)
    assert found == pytest.approx(target, rel=0, abs=0.01 * size)


@pytest.mark.parametrize("max_norm", [1e-12, 30.0])
def test_x_finds_the_minimum_in_a_norm_ball(max_norm):
    found = alone(lambda x: (0.0, [3.0, -4.0]), [max_norm, 0], steps=300, max_norm=max_norm)
    assert found / max_norm == pytest.approx([-0.6, 0.8], abs=0.01)


@pytest.mark.parametrize("offset", [0, 1e6, -1e6])
def test_x_finds_the_minimum_in_a_simplex_whatever_the_offset_of_the_subgradient(offset):
    target = np.array([0.7, 0.1, 0.2])
    found = alone(lambda x: (0.0, x - target + offset), [0.1, 0.5, 0.4], 100, domain="simplex")
    assert found == pytest.approx(target, abs=1e-4)


def test_a_given_step_p_moves_the_weights_in_proportion():
    moves = [against(LOSSES, rho=9.0, steps=100, step_p=step) - 0.2 for step in (1e-9, 3e-9)]
    assert moves[1] == pytest.approx(3 * moves[0], rel=1e-4)
    assert moves[0].argmax() == LOSSES.argmax()
