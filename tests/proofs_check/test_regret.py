"""The three ways of computing a regret, held against one another and against hand calculations."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest

import fast
from proofs_check.regret import Player, adaptive, all_paths, in_hindsight, simulated

pytestmark = pytest.mark.heavy


@dataclass(frozen=True)
class Exploring(Player):
    """Draws from a mixture with the uniform law."""

    share: float = 0.3

    def chances(self, p):
        return (1 - self.share) * p / p.sum() + self.share / self.n


class Lopsided(Player):
    """Its gains touch every coordinate, and favour the last."""

    def gain(self, p, drawn, losses):
        return super().gain(p, drawn, losses) + self.a * np.arange(self.n) / 4


class Impatient(Player):
    """It learns only from the first draw of a batch."""

    def gain(self, p, drawn, losses):
        return super().gain(p, drawn[:1], losses[:1])


def brute_force(player, p, steps, choices, final, allowance=lambda p: 0, totals=(0, 0)):
    """The value of the game, from every pair of losses at every history. It uses no grid."""
    if steps == 0:
        return final(np.array(totals))

    def value(losses):
        later = 0
        for drawn in product((0, 1), repeat=player.batch):
            if chance := player.chances(p).take(drawn).prod():
                gain = player.gain(p, drawn, losses.take(drawn))
                after = fast.mirror_step(p, gain, **player.ball)
                later += chance * brute_force(
                    player, after, steps - 1, choices, final, allowance, totals + losses
                )
        return later - losses @ p - allowance(p)

    return max(value(np.array(losses)) for losses in product(choices, repeat=2))


@pytest.mark.parametrize(
    "player",
    [
        Player(2, -1.0, 0.1, 0.4),
        Player(2, 3.0, 0.1, 0.025),
        Player(2, 2.0, 1.0, 0.5, shift=0.0),  # its weights reach 0
        Exploring(2, 1.0, 0.1, 0.1),
        Lopsided(2, 1.0, 0.1, -0.1, batch=2),
        Exploring(2, 1.0, 0.1, 0.3, batch=2),
        Impatient(2, 1.0, 0.1, 0.3, batch=2),
    ],
)
def test_induction_agrees_with_brute_force(player):
    start, best = np.array([0.5, 0.5]), fast.worst_case([1, 0], **player.ball)

    def allowance(p):
        return p[0] ** 2 / 10

    fixed = max(
        brute_force(player, start, 2, (0, 0.5, 1), p.dot, allowance) for p in (best, best[::-1])
    )
    regret, allowed = adaptive(player, 2, allowance)
    assert regret - allowed == pytest.approx(fixed, abs=1e-5)

    steps = 4 - player.batch
    afterwards = brute_force(player, start, steps, (0, 1), lambda s: max(s @ best, s @ best[::-1]))
    assert in_hindsight(player, steps, points=2001) == pytest.approx(afterwards, abs=1e-4)


def test_a_batch_of_twelve_has_thirteen_outcomes_a_round():
    estimates = []

    class Counting(Player):
        def estimate(self, loss, chance):
            estimates.append(loss)
            return super().estimate(loss, chance)

    adaptive(Counting(2, 1.0, 0.02, 0.1, batch=12), 5, values=[1.0], points=3)
    assert len(estimates) == 3 * 13 * 12


def test_a_constant_allowance_leaves_the_regret_alone():
    player = Player(2, 1.0, 0.02, 0.02)
    found = adaptive(player, 20, lambda p: 0.1 * p.sum(axis=0))
    assert found == pytest.approx((adaptive(player, 20).regret, 2))


def test_a_batch_by_hand():
    """At k = 2 a gain g at one of two weights moves them by g / 2 and -g / 2."""
    paths = all_paths(Player(2, 2.0, 1.0, 0.1, shift=0.0, batch=2), [1.0, 0.0], 1)
    assert [probability for probability, _ in paths] == [0.25] * 4
    assert [now.next_p[0] for _, (now,) in paths] == pytest.approx([0.6, 0.55, 0.55, 0.5])
    assert (paths.regret(), paths.regret([0, 1])) == pytest.approx((0.5, -0.5))


def chase(path):
    return np.arange(3) != path[-1].drawn[0] if path else np.zeros(3)


@pytest.mark.parametrize(
    "player",
    [
        Player(3, 1.0, 0.5, 0.3),
        Player(3, 2.0, 0.5, 0.1, 0.0, 0.2),
        Exploring(3, 0.0, 0.5, 1.0),
        Player(3, 2.0, 0.5, 0.1, batch=2),
    ],
)
def test_simulation_agrees_with_all_paths(player):
    losses = [(0.0, 0.3, 1.0), (0.1, 0.0, 0.9)]
    paths = all_paths(player, losses, 3)
    assert len(paths) == 27**player.batch
    assert sum(probability for probability, _ in paths) == pytest.approx(1)

    samples = simulated(player, losses, 3, runs=300)
    noise = samples.std() / np.sqrt(samples.size)
    assert noise < 0.03 * samples.mean()
    assert samples.mean() == pytest.approx(paths.regret(), abs=4 * noise)


def test_simulation_does_not_overstate_the_regret_under_adaptive_losses():
    player = Player(3, 1.0, 0.5, 0.3)
    exact = all_paths(player, chase, 3).regret()
    samples = simulated(player, chase, 3, runs=300)
    assert samples.mean() == pytest.approx(exact, abs=4 * samples.std() / np.sqrt(samples.size))


class Scalar(Player):
    def gain(self, p, drawn, losses):
        return losses[0]


class Unnormalised(Player):
    def chances(self, p):
        return p + 0.1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Player(0, 1.0, 1.0, 0.1), "n must"),
        (lambda: Player(2, 1.0, -1.0, 0.1), "rho"),
        (lambda: adaptive(Player(3, 1.0, 0.1, 0.1), 5), "needs n = 2"),
        (lambda: adaptive(Player(2, 1.0, 9.0, 0.1), 5), "inside the simplex"),
        (lambda: adaptive(Player(2, 1.0, 0.1, 0.1), 5, points=10), "odd"),
        (lambda: all_paths(Player(2, 1.0, 0.1, 0.1), [1, 2, 3], 5), "n = 2 losses"),
        (lambda: all_paths(Player(99, 1.0, 0.1, 0.1, batch=3), np.ones(99), 5), "use simulated"),
        (lambda: all_paths(Scalar(2, 1.0, 0.1, 0.1), [1, 0], 5), "gain"),
        (lambda: simulated(Unnormalised(2, 1.0, 0.1, 0.1), [1, 0], 5), "chances"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
