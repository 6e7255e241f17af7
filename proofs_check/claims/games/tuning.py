"""Holding a bound Reg <= sqrt(2 rho V T) against games that `fast` plays at the best step size."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import fast
from proofs_check import Cases, Claim, Run, at_most, mean_at_most
from proofs_check.claims.games.players import (
    ALL_PATHS,
    INDUCTION,
    SIMULATION,
    SMALL_RHO,
    Unweighted,
    half_ones,
    simulated_regret,
    small_games,
    without_underflow,
)
from proofs_check.claims.symbols.bounds import best_step, square_root
from proofs_check.notation import k, p_t
from proofs_check.regret import Player, adaptive, parameters, play
from proofs_check.sums import Model, Result, Term, n, sum_i

TOO_SMALL = {"0.7 of the bound": {"factor": 0.7}}
UNWEIGHTED = {"no importance weight": {"weighted": False}}
CROSS_CHECK: dict[str, Any] = {"role": "result", "cross_check": True}


@dataclass(frozen=True)
class Tuning:
    """The players whose step size is the best for this V."""

    V: Term
    constants: Callable[[Player], Mapping[Term, float]] = lambda player: {}  # of the theorem
    weighted: bool = True  # False plants a fault

    def player(self, n: int, index: float, rho: float, steps: int, **more: Any) -> Player:
        untuned = (Player if self.weighted else Unweighted)(n, index, rho, 1.0, **more)
        return replace(untuned, a=self._parameters(untuned, steps)(best_step(k, self.V)))

    def games(self, *indices: float, count: int = 2) -> Callable[[Run], Iterator[Model]]:
        """Small games on the simplex set, for a proof's `on`."""
        return lambda run: (
            play(self.player(n, index, without_underflow(rho, index), steps), rows, steps)
            for index in indices
            for n, rho, steps, rows in small_games(run, count)
        )

    def adaptively(self, index: float, steps: int, factor: float) -> Cases:
        """Against the worst adaptive losses at n = 2."""
        player = self.player(2, index, SMALL_RHO, steps)
        left = adaptive(player, steps).regret
        yield at_most(left, factor * self.bound(player, steps), T=steps, **player.inputs)

    def compare(self, regrets: Any, player: Player, steps: int) -> Cases:
        yield mean_at_most(regrets, self.bound(player, steps), T=steps, **player.inputs)

    def bound(self, player: Player, steps: int) -> float:
        return float(self._parameters(player, steps)(square_root(self.V)))

    def _parameters(self, player: Player, steps: int) -> Model:
        return parameters(player, steps).with_values(self.constants(player))


def add_cross_checks(claim: Claim, theorem: Callable[[], Result], index: float) -> None:
    """Add three checks of Reg <= sqrt(2 rho T), the result of Theorems 2 and 3 alike."""

    @claim.step(by=ALL_PATHS, **CROSS_CHECK)
    def theorem_exactly(run: Run) -> Cases:
        """The theorem for small n and T."""
        yield from (game.test(theorem()) for game in Tuning(1).games(index, count=6)(run))

    @claim.step(by=INDUCTION, plot="T", faults=TOO_SMALL | UNWEIGHTED, **CROSS_CHECK)
    def theorem_adaptively(run: Run, factor: float = 1.0, weighted: bool = True) -> Cases:
        """The theorem against the worst adaptive losses at n = 2."""
        for steps in (1, 3, 10, 30, 100, 300, 1000, *run.effort((), (3000, 10_000))):
            yield from Tuning(1, weighted=weighted).adaptively(index, steps, factor)

    @claim.step(by=SIMULATION, plot="T", faults=UNWEIGHTED, **CROSS_CHECK)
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


def add_corollary_checks(claim: Claim, printed_v: Term, sharpened_v: Term) -> None:
    @claim.step(by=INDUCTION, plot="k", faults=TOO_SMALL, **CROSS_CHECK)
    def corollary_adaptively(run: Run, factor: float = 1.0) -> Cases:
        """The three bounds, against the worst adaptive losses at n = 2."""
        for index in (0.75, 0.5, 0.25, -0.25, -1.0, -3.0):
            for V in (1,) if index > 0 else (printed_v, sharpened_v):
                yield from Tuning(V).adaptively(index, run.effort(300, 5000), factor)

    @claim.step(by=ALL_PATHS, cross_check=True, faults={"C deleted": {"V": 1}})
    def large_ball(run: Run, V: Term = sharpened_v) -> Cases:
        """In a large ball the sum of p^(1-k) needs C, and so does the bound.

        The second takes `--thorough`: its losses knock two heavy weights down whenever they near
        their best values.
        """
        if run.thorough:
            player, heavy = Tuning(V).player(6, -10.0, 0.3, 4000), np.arange(6) < 2
            best = fast.worst_case(1.0 * heavy, **player.ball)

            def losses(past: Any) -> Any:
                return 1.0 * (heavy & (past[-1].next_p < 0.96 * best) if past else heavy)

            yield from Tuning(V).compare(simulated_regret(run, player, losses, 4000), player, 4000)
        game = play(Player(3, -3.0, rho=2.0, a=20.0), [1.0, 0.0, 0.0], 3)
        yield game.compare(sum_i(p_t ** (1 - k)) <= V * n**k)
