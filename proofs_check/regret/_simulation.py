"""Regret of the p-player on `fast.Adversary`, at sizes where the paths cannot be listed."""

from collections.abc import Callable

import numpy as np

import fast
from proofs_check._runner.cases import Cases, mean_at_most
from proofs_check._runner.run import Run
from proofs_check.regret._paths import Player, Vector

LAZY_ENGINE = "fast.Adversary, lazy engine"
STRIDE = 20


def simulated_regret(run: Run, player: Player, losses: Vector, steps: int) -> Vector:
    """Independent, unbiased estimates of the regret against the best p, for constant losses."""
    best = float(fast.worst_case(losses, **player.ball) @ losses)
    table = losses.tolist()

    def trial(rng: np.random.Generator) -> float:
        # Reading all the weights costs O(n), so only every STRIDE-th step does, from a random one.
        phase, total = int(rng.integers(STRIDE)), 0.0
        seed = int(rng.integers(2**63))
        adversary = fast.Adversary(player.n, **player.ball, engine="lazy", seed=seed)
        for t in range(steps):
            if t % STRIDE == phase:
                total += best - float(adversary.weights() @ losses)
            i = adversary.sample()
            chance = adversary.weight(i) / adversary.total()
            adversary.update(i, player.a * player.estimate(table[i], chance))
        return STRIDE * total

    return run.repeat(trial, run.effort(12, 24))


def half_ones(n: int) -> Vector:
    """The losses in [0, 1] with the most variance, and so the most to learn."""
    return (np.arange(n) % 2).astype(np.float64)


def square_root_rate(run: Run, tuned: Callable[[int, float, int], Player]) -> Cases:
    """Reg <= sqrt(2 rho T) at three horizons, and Reg grows as T to a power in [1/4, 3/4].

    `tuned(n, rho, T)` is the player. Its bound says nothing until T is about 4 n.
    """
    n = run.effort(50, 500)
    rho, horizons, regrets = n / 10, [4 * n, 16 * n, 64 * n], []
    for steps in horizons:
        player = tuned(n, rho, steps)
        regrets.append(simulated_regret(run, player, half_ones(n), steps))
        yield mean_at_most(regrets[-1], np.sqrt(2 * rho * steps), T=steps, **player.inputs)
    slopes = np.log(regrets[-1] / regrets[0]) / np.log(horizons[-1] / horizons[0])
    # Against 0, so that a slope is not counted as a tightness.
    yield mean_at_most(slopes - 0.75, 0, compared="slope of log Reg in log T, less 0.75")
    yield mean_at_most(0.25 - slopes, 0, compared="0.25, less the slope of log Reg in log T")
