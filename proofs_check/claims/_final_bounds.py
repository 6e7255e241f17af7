"""Holding a final bound, as the prover states it, against games played by `fast`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from proofs_check import Cases, Claim, Run, at_most, mean_at_most
from proofs_check._prover.numerical import Model
from proofs_check.claims._algorithm1 import best_step, bound_for_best_step
from proofs_check.claims._games import (
    ALL_PATHS,
    INDUCTION,
    SIMULATION,
    SMALL_RHO,
    Unweighted,
    half_ones,
    simulated_regret,
    small_games,
)
from proofs_check.claims._models import parameters, play
from proofs_check.claims._notation import Term, k
from proofs_check.regret import Player, adaptive


@dataclass(frozen=True)
class Tuning:
    """The players of a theorem that ends in Reg <= sqrt(2 rho V T)."""

    V: Term
    constants: Callable[[Player], Mapping[Term, float]] = lambda player: {}  # of the theorem
    weighted: bool = True  # False plants a fault

    def player(self, n: int, index: float, rho: float, steps: int, **more: Any) -> Player:
        untuned = (Player if self.weighted else Unweighted)(n, index, rho, 1.0, **more)
        return replace(untuned, a=self._parameters(untuned, steps)(best_step(k, self.V)))

    def game(self, player: Player, losses: Any, steps: int) -> Model:
        return play(player, losses, steps).with_values(self.constants(player))

    def small_games(self, run: Run, index: float, count: int) -> Iterator[Model]:
        for n, rho, steps, rows in small_games(run, count):
            yield self.game(self.player(n, index, rho, steps), rows, steps)

    def adaptively(self, index: float, steps: int, factor: float) -> Cases:
        """Against the worst adaptive losses at n = 2."""
        player = self.player(2, index, SMALL_RHO, steps)
        left = adaptive(player, steps).regret
        yield at_most(left, factor * self.bound(player, steps), T=steps, **player.inputs)

    def compare(self, regrets: Any, player: Player, steps: int) -> Cases:
        yield mean_at_most(regrets, self.bound(player, steps), T=steps, **player.inputs)

    def bound(self, player: Player, steps: int) -> float:
        return float(self._parameters(player, steps)(bound_for_best_step(self.V).gts))

    def _parameters(self, player: Player, steps: int) -> Model:
        return parameters(player, steps).with_values(self.constants(player))


def add_cross_checks(claim: Claim, index: float) -> None:
    """Add three checks of Reg <= sqrt(2 rho T), the result of Theorems 2 and 3 alike."""
    formula = r"\mathrm{Reg} \leq \sqrt{2 \rho T}"
    options: dict[str, Any] = {"role": "result", "cross_check": True}
    unweighted = {"no importance weight": {"weighted": False}}

    @claim.step(formula, by=ALL_PATHS, **options)
    def theorem_exactly(run: Run) -> Cases:
        """The theorem for small n and T."""
        for game in Tuning(1).small_games(run, index, 6):
            yield game.compare(bound_for_best_step(1))

    too_small = {"0.7 of the bound": {"factor": 0.7}}

    @claim.step(formula, by=INDUCTION, plot="T", faults=too_small | unweighted, **options)
    def theorem_adaptively(run: Run, factor: float = 1.0, weighted: bool = True) -> Cases:
        """The theorem against the worst adaptive losses at n = 2."""
        for steps in (1, 3, 10, 30, 100, 300, 1000, *run.effort((), (3000, 10_000))):
            yield from Tuning(1, weighted=weighted).adaptively(index, steps, factor)

    @claim.step(formula, by=SIMULATION, plot="T", faults=unweighted, **options)
    def theorem_at_scale(run: Run, weighted: bool = True) -> Cases:
        """The theorem for larger n and T, where the regret grows as T to a power in [1/4, 3/4].

        The bound says nothing until T is about 4 n.
        """
        n, tuning, regrets = run.effort(30, 500), Tuning(1, weighted=weighted), []
        for steps in (4 * n, 16 * n, 64 * n):
            player = tuning.player(n, index, n / 10, steps)
            regrets.append(simulated_regret(run, player, half_ones(n), steps))
            yield from tuning.compare(regrets[-1], player, steps)
        slopes = np.log(regrets[-1] / regrets[0]) / np.log(16)
        # Against 0, so that a slope is not counted as a tightness.
        yield mean_at_most(slopes - 0.75, 0, compared="slope of log Reg in log T, less 0.75")
        yield mean_at_most(0.25 - slopes, 0, compared="0.25, less the slope of log Reg in log T")
