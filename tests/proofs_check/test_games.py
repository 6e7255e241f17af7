"""The three ways of computing a regret, held against one another."""

from itertools import product

import numpy as np
import pytest

import fast
from proofs_check import Run
from proofs_check.regret._induction import Grid, adaptive_regret, hindsight_regret
from proofs_check.regret._paths import Player, schedule, worst_regret
from proofs_check.regret._simulation import simulated_regret

pytestmark = pytest.mark.heavy


def brute_force(player, p, steps, choices, final, allowance=lambda p: 0, totals=(0, 0)):
    """The value of the game, from every pair of losses at every history. It uses no grid."""
    if steps == 0:
        return final(np.array(totals))

    def value(losses):
        later = 0
        for i in (0, 1):
            gain = player.a * player.estimate(losses[i], p[i]) * (np.arange(2) == i)
            after = fast.mirror_step(p, gain, **player.ball)
            later += p[i] * brute_force(
                player, after, steps - 1, choices, final, allowance, totals + losses
            )
        return later - losses @ p - allowance(p)

    return max(value(np.array(losses)) for losses in product(choices, repeat=2))


@pytest.mark.parametrize("k", [-1.0, 1.0, 3.0])
def test_induction_agrees_with_brute_force(k):
    player, start = Player(2, k, 0.1, 0.2 * 2**-k), np.array([0.5, 0.5])
    best = fast.worst_case([1, 0], **player.ball)

    def allowance(p):
        return p[0] ** 2

    fixed = brute_force(player, start, 2, (0, 0.5, 1), lambda totals: totals @ best, allowance)
    regret, allowed = adaptive_regret(player, 2, allowance)
    assert regret - allowed == pytest.approx(fixed, abs=1e-5)

    afterwards = brute_force(player, start, 3, (0, 1), lambda s: max(s @ best, s @ best[::-1]))
    assert hindsight_regret(player, 3, 2001) == pytest.approx(afterwards, abs=1e-4)


def test_a_constant_allowance_leaves_the_regret_alone():
    player = Player(2, 1.0, 0.02, 0.02)
    regret, allowed = adaptive_regret(player, 20, lambda p: 0.1 * p.sum(axis=0))
    assert (regret, allowed) == pytest.approx((adaptive_regret(player, 20)[0], 2))


def test_the_grid_refuses_a_ball_that_reaches_zero():
    with pytest.raises(ValueError, match="inside the simplex"):
        Grid(Player(2, 2.0, 1.0, 0.1), 11)


@pytest.mark.parametrize("player", [Player(3, 1.0, 0.5, 0.3), Player(3, 2.0, 0.5, 0.1, 0.0, 0.2)])
def test_simulation_agrees_with_all_paths(player, monkeypatch):
    losses = np.array([0.0, 0.3, 1.0])
    paths = player.paths(schedule(losses), 5)
    assert len(paths) == 3**5
    assert sum(probability for probability, _ in paths) == pytest.approx(1)

    monkeypatch.setattr("proofs_check.regret._simulation.STRIDE", 2)
    run = Run(np.random.default_rng(0))
    samples = np.concatenate([simulated_regret(run, player, losses, 5) for _ in range(100)])
    noise = samples.std() / np.sqrt(samples.size)
    assert noise < 0.03 * samples.mean()
    assert samples.mean() == pytest.approx(worst_regret(paths, player), abs=4 * noise)
