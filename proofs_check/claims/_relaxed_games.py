"""Theorem 4's games, with its constants and the multipliers of each step."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.optimize import brentq
from sympy import Symbol

from proofs_check import Run
from proofs_check._prover.numerical import Model
from proofs_check._prover.sums import variable
from proofs_check.claims._algorithm1 import V
from proofs_check.claims._final_bounds import Tuning
from proofs_check.claims._games import small_games
from proofs_check.claims._mirror import f
from proofs_check.claims._notation import COORDINATE, PATH, ROUND, Term, gain, p_t
from proofs_check.regret import Player

REGIMES = ((2.0, 1), (3.0, 1), (1.5, -1), (2.0, -1))  # k, and the sign of the losses

C = Symbol("C", real=True)
ball_multiplier = variable("lambda", ROUND, PATH)
floor_multiplier = variable("mu", COORDINATE, ROUND, PATH)


def constants(player: Player) -> dict[Term, float]:
    def root(function: Callable[[float], float]) -> float:
        return float(brentq(function, 1, 20 + player.rho, xtol=1e-15))

    radius, crossing = player.rho / player.n, root(lambda t: f(t, player.k) - t)
    return {C: max(radius, crossing), V: root(lambda t: f(t, player.k) - radius)}


def games(run: Run, signs: tuple[int, ...] = (1, -1), tuning: Term = None) -> Iterator[Model]:
    """Small games, the tightest first. Their step is the best for V = `tuning`, or else long."""
    for k, sign in (regime for regime in REGIMES if regime[1] in signs):
        tightest, to_the_floor = (2, 1e-4, 1, np.ones((1, 2))), (2, 1.0, 2, np.eye(2)[:1])
        deltas = [0.95, 0.01, *run.rng.uniform(0.01, 0.95, run.effort(2, 40))]
        for (n, rho, steps, rows), delta in zip(
            [tightest, to_the_floor, *small_games(run, 2)], deltas, strict=True
        ):
            player = Player(n, k, rho, a=1.0, shift=0.0, delta=delta)
            if tuning is not None:
                player = Tuning(tuning, constants).player(n, k, rho, steps, shift=0.0, delta=delta)
            game = Tuning(V, constants).game(player, sign * rows, steps)
            yield game.with_values(_multipliers(game, player))


def _multipliers(game: Model, player: Player) -> dict[Term, Any]:
    """lambda is fitted to the weights above the floor, and mu is what remains on the floor."""
    assert player.delta is not None
    q = player.n * game.values[p_t]
    slopes = (q ** (player.k - 1) - 1) / (player.k - 1)
    target, after = slopes[:, :-1] + player.n ** (player.k - 1) * game.values[gain], slopes[:, 1:]
    free = q[:, 1:] > player.delta * (1 + 1e-9)
    pull, norm = (np.sum(free * after * x, axis=2, keepdims=True) for x in (target, after))
    scale = np.maximum(1, pull / np.maximum(norm, 1e-20))  # where the weights stay at 1/n, it is 1
    return {
        ball_multiplier: scale - 1,
        floor_multiplier: ~free * np.maximum(scale * after - target, 0),
    }
