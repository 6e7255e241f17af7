"""Theorem 4's games, on the relaxed set."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import brentq

from proofs_check import Cases, Claim, Run
from proofs_check.claims.games.players import (
    ALL_PATHS,
    SIMULATION,
    half_ones,
    simulated_regret,
    small_games,
)
from proofs_check.claims.games.precise import f
from proofs_check.claims.games.tuning import CROSS_CHECK, UNWEIGHTED, Tuning
from proofs_check.claims.symbols.bounds import C, V
from proofs_check.notation import delta, k, mass, p_t
from proofs_check.regret import Player, play
from proofs_check.sums import Model, Result, Term, n, sum_i

REGIMES = ((2.0, 1), (3.0, 1), (1.5, -1), (2.0, -1))  # k, and the sign of the losses
SHARP_V = {1: V, -1: delta ** (1 - k)}  # by the sign of the losses
HALVED = {"half the bound": {"factor": 0.5}}

Theorem = Callable[[], Result]


def constants(player: Player) -> dict[Term, float]:
    def root(function: Callable[[float], float]) -> float:
        return float(brentq(function, 1, 20 + player.rho, xtol=1e-15))

    radius, crossing = player.rho / player.n, root(lambda t: f(t, player.k) - t)
    return {C: max(radius, crossing), V: root(lambda t: f(t, player.k) - radius)}


def games(run: Run, signs: tuple[int, ...] = (1, -1), tuning: Term = None) -> Iterator[Model]:
    """Small games, the tightest first. Their step is the best for V = `tuning`, or else long."""
    for index, sign in (regime for regime in REGIMES if regime[1] in signs):
        tightest, to_the_floor = (2, 1e-4, 1, np.ones((1, 2))), (2, 1.0, 2, np.eye(2)[:1])
        tables = [tightest, to_the_floor, *small_games(run, 2)]
        floors = [0.95, 0.01, *run.rng.uniform(0.01, 0.95, len(tables) - 2)]
        for (size, rho, steps, rows), floor in zip(tables, floors, strict=True):
            player = Player(size, index, rho, a=1.0, shift=0.0, delta=floor)
            if tuning is not None:
                players = Tuning(tuning, constants)
                player = players.player(size, index, rho, steps, shift=0.0, delta=floor)
            yield play(player, sign * rows, steps).with_values(constants(player))


def add_printed_checks(claim: Claim, first_display: Theorem, printed: Theorem) -> None:
    def tuned_games(run: Run) -> Iterator[Model]:
        return (game for sign in SHARP_V for game in games(run, (sign,), SHARP_V[sign]))

    @claim.step(by=ALL_PATHS, faults=HALVED, **CROSS_CHECK)
    def first_display_exactly(run: Run, factor: float = 1.0) -> Cases:
        """The first bound, for small n and T."""
        yield from (game.test(first_display(), factor) for game in tuned_games(run))

    @claim.step(
        role="printed",
        by=ALL_PATHS,
        cross_check=True,
        faults={"a thousandth of the bound": {"factor": 1e-3}},
    )
    def printed_exactly(run: Run, factor: float = 1.0) -> Cases:
        """The printed bound, in such games."""
        yield from (game.test(printed(), factor) for game in tuned_games(run))


def add_sharpened_checks(claim: Claim, for_gains: Theorem, for_costs: Theorem) -> None:
    @claim.step(
        by=ALL_PATHS,
        cross_check=True,
        faults={
            "V = 1 for losses >= 0": {"bounds": SHARP_V | {1: 1}},
            "the root of V for losses <= 0": {"bounds": SHARP_V | {-1: delta ** ((1 - k) / 2)}},
        },
    )
    def second_moment_on_paths(run: Run, bounds: dict[int, Term] = SHARP_V) -> Cases:
        """V bounds the second moment in every round, also with a weight on a low floor."""
        for sign, bound in bounds.items():
            for game in games(run, (sign,)):
                yield game.compare(mass * sum_i(p_t ** (1 - k)) <= bound * n**k)

    @claim.step(by=ALL_PATHS, faults=HALVED, **CROSS_CHECK)
    def sharpened_exactly(run: Run, factor: float = 1.0) -> Cases:
        """Both bounds, for small n and T."""
        for sign, theorem in ((1, for_gains), (-1, for_costs)):
            yield from (game.test(theorem(), factor) for game in games(run, (sign,), SHARP_V[sign]))

    @claim.step(by=SIMULATION, faults=UNWEIGHTED, **CROSS_CHECK)
    def sharpened_at_scale(run: Run, weighted: bool = True) -> Cases:
        """Both bounds, for larger n and T."""
        size = run.effort(30, 500)
        for index, sign in REGIMES:
            tuning, steps = Tuning(SHARP_V[sign], constants, weighted), 30 * size
            player = tuning.player(size, index, size / 10, steps, shift=0.0, delta=0.5)
            regrets = simulated_regret(run, player, sign * half_ones(size), steps)
            yield from tuning.compare(regrets, player, steps)
