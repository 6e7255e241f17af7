"""The players and the losses on which the regret bounds are checked."""

from collections.abc import Iterator
from dataclasses import asdict
from math import sqrt
from typing import Any

import numpy as np

from fast.internal import Vector
from proofs_check import Run
from proofs_check.regret import Paths, Player, Round, simulated

ALL_PATHS = "all sample paths"
INDUCTION = "backward induction on a grid"
SIMULATION = "simulation on fast.Adversary"

# Two weights and a small ball leave the final bounds the least slack.
SMALL_RHO = 0.02


class Unweighted(Player):
    """A planted fault: the loss estimate lacks its importance weight."""

    def estimate(self, loss: Any, chance: Any) -> Any:
        return loss - self.shift

    @classmethod
    def like(cls, player: Player) -> Player:
        return cls(**asdict(player))


def tuned(n: int, k: float, rho: float, steps: int, variance: float = 1.0) -> Player:
    """The player whose step minimises n^-k rho / a + a n^k variance T / 2."""
    return Player(n, k, rho, n**-k * sqrt(2 * rho / (variance * steps)))


def spread(now: Round, k: float, power: int = 1) -> float:
    """S^power times the sum of p_i^(1 - k) over the positive weights."""
    return float(now.p.sum() ** power * np.sum(now.p[now.p > 0] ** (1 - k)))


def total_spread(paths: Paths, k: float, power: int = 1) -> float:
    """The expected sum over t of `spread`: the second term of a regret bound, over a / 2."""
    return float(paths.expected_sum(lambda now: spread(now, k, power)))


def half_ones(n: int) -> Vector:
    """The losses in [0, 1] with the most variance, and so the most to learn."""
    return (np.arange(n) % 2).astype(np.float64)


def without_underflow(rho: float, k: float) -> float:
    """A ball in which float64 can follow every path.

    For 0 < k <= 1 a weight may come as near to 0 as it likes unless rho < f_k(0) = 1 / k, and then
    a few draws make it underflow. That path would no longer follow the formulas of Appendix B.
    """
    return min(rho, 0.9 / k) if 0 < k <= 1 else rho


def small_games(run: Run, count: int) -> Iterator[tuple[int, float, int, Vector]]:
    """(n, rho, T, losses) with at most 32 paths, or 256 when thorough."""
    for game in range(run.effort(count, 5 * count)):
        n, steps = run.effort([(2, 5), (3, 3)], [(2, 8), (4, 4)])[game % 2]
        rows = run.rng.random((steps, n)) if game % 3 == 2 else run.rng.permutation(n)[None] % 2
        yield n, 10 ** run.rng.uniform(-2, 0.5), steps, rows.astype(float)


def simulated_regret(run: Run, player: Player, losses: Any, steps: int) -> Vector:
    return simulated(player, losses, steps, runs=run.effort(12, 24), seed=run.rng)
