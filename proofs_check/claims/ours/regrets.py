"""The three ways of computing a regret agree.

The theorems are checked on the sum over all sample paths, on backward induction and on simulation.
A method that understated the regret would pass every upper bound, so here each is held against
another, from above and from below.
"""

from functools import partial
from itertools import product
from math import tanh
from typing import Any

import numpy as np

from fast.internal import Vector
from proofs_check import Cases, Claim, Run, close, mean_at_most
from proofs_check.claims.games.players import ALL_PATHS, INDUCTION, SIMULATION, simulated_regret
from proofs_check.regret import Player, Round, adaptive, all_paths

claim = Claim()

HALVED = {"the regret halved": {"factor": 0.5}}


class Steady(Player):
    """Whatever it draws, its first weight gains a. So its regret is not random."""

    def gain(self, p: Vector, drawn: tuple[int, ...], losses: Vector) -> Vector:
        return np.where(np.arange(self.n) == 0, self.a, 0.0)


@claim.step(
    r"\mathrm{Reg} = \sum_{t < T} (1 - \tanh(a t / 2)) / 2",
    by=f"{ALL_PATHS}, {SIMULATION}",
    faults={"the regret 0.1% too small": {"factor": 0.999}},
)
def closed_form(run: Run, factor: float = 1.0) -> Cases:
    """A player that ignores its draws has a known regret, at k = 1 with the losses (1, 0)."""
    player, losses, steps = Steady(2, 1.0, 9.0, 0.3), np.array([1.0, 0.0]), 6
    known = sum(1 - tanh(player.a * t / 2) for t in range(steps)) / 2
    yield close(factor * all_paths(player, losses, steps).regret(), known, 1e-9)
    yield close(factor * simulated_regret(run, player, losses, steps).mean(), known, 1e-9)


@claim.step(
    r"|\mathbb{E} \, \mathrm{simulated} - \mathrm{Reg}| \leq \mathrm{Reg} / 5",
    role="result",
    by=f"{ALL_PATHS}, {SIMULATION}",
    faults=HALVED,
)
def simulation(run: Run, factor: float = 1.0) -> Cases:
    """The mean of the simulated regrets is the sum over all paths."""
    losses, steps = np.array([0.0, 0.3, 1.0]), 4
    for player in (Player(3, 1.0, 0.5, 0.3), Player(3, 2.0, 0.5, 0.1, shift=0.0, delta=0.2)):
        exact = all_paths(player, losses, steps).regret()
        games = [simulated_regret(run, player, losses, steps) for _ in range(25)]
        errors = factor * np.concatenate(games) / exact - 1
        for sign in (1, -1):  # against 0, so that an error is not counted as a tightness
            yield mean_at_most(sign * errors - 0.2, 0, sign=sign, **player.inputs)


def respond(strategy: Any, path: tuple[Round, ...]) -> Any:
    """The first pair of losses, and then the pair for the index that was drawn."""
    return strategy[1 + path[0].drawn[0]] if path else strategy[0]


@claim.step(
    r"\max_{\ell_1, \, \ell_2(I_1)} \mathrm{Reg}",
    role="result",
    by=f"{ALL_PATHS}, {INDUCTION}",
    faults={"the regret 0.1% too small": {"factor": 0.999}},
)
def induction(run: Run, factor: float = 1.0) -> Cases:
    """Backward induction finds the best of all 64 strategies of two rounds, with losses 0 or 1."""
    pairs = list(product((0.0, 1.0), repeat=2))
    for player in (Player(2, 1.0, 0.1, 0.3), Player(2, 2.0, 1.0, 0.5, shift=0.0)):
        strategies = product(pairs, repeat=3)
        best = max(all_paths(player, partial(respond, s), 2).regret() for s in strategies)
        found = factor * adaptive(player, 2, values=(0, 1)).regret
        yield close(found, best, 1e-5, **player.inputs)
