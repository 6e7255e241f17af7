"""Checks that the proofs of Theorems 1 to 3 and Corollary 1 share."""

from collections.abc import Iterator
from dataclasses import replace
from math import sqrt
from typing import Any

from sympy import Symbol, diff, symbols
from sympy import sqrt as root

from proofs_check import Cases, Run, at_most, identity
from proofs_check._induction import adaptive_regret
from proofs_check._mirror import bregman, f
from proofs_check._paths import Player, Vector, schedule, worst_regret

# Two weights and a small ball leave the final bounds the least slack.
SMALL_RHO = 0.02


def distance_from_start(k: Any, power: Any) -> Cases:
    """B(p, uniform) = n^power D(p), one coordinate at a time."""
    p, n = symbols("p n", positive=True)
    yield identity(bregman(p, 1 / n, k), n**power * f(n * p, k))


def best_step(first: Any, second: Any, a: Any, value: Any) -> Cases:
    """first / a + second a, which is convex, is least at `a`, where it is `value`."""
    step = Symbol("a", positive=True)
    bound = first / step + second * step
    yield identity(diff(bound, step).subs(step, a), 0)
    yield identity(bound.subs(step, a), value)
    yield identity(2 * root(first * second), value)


def tuned(n: int, k: float, rho: float, steps: int, variance: float = 1.0) -> Player:
    """The player whose step minimises n^-k rho / a + a n^k variance T / 2."""
    return Player(n, k, rho, n**-k * sqrt(2 * rho / (variance * steps)))


def small_games(run: Run, count: int) -> Iterator[tuple[int, float, int, Vector]]:
    """(n, rho, T, losses) with at most 32 paths, or 256 when thorough."""
    for game in range(run.effort(count, 20 * count)):
        n, steps = run.effort([(2, 5), (3, 3)], [(2, 8), (4, 4)])[game % 2]
        rows = run.rng.random((steps, n)) if game % 3 == 2 else run.rng.permutation(n)[None] % 2
        yield n, 10 ** run.rng.uniform(-2, 0.5), steps, rows.astype(float)


def exact_bound(run: Run, k: float, games: int = 6) -> Cases:
    """Reg <= sqrt(2 rho T) over all sample paths."""
    for n, rho, steps, rows in small_games(run, games):
        player = tuned(n, k, rho, steps)
        left = worst_regret(player.paths(schedule(rows), steps), player)
        yield at_most(left, sqrt(2 * rho * steps), T=steps, losses=rows, **player.inputs)


def adaptive_bound(run: Run, k: float, factor: float, **changes: Any) -> Cases:
    """Reg <= factor sqrt(2 rho T) against the worst adaptive losses."""
    for steps in (1, 3, 10, 30, 100, 300, 1000, *run.effort((), (3000, 10_000))):
        player = replace(tuned(2, k, SMALL_RHO, steps), **changes)
        left, _ = adaptive_regret(player, steps)
        yield at_most(left, factor * sqrt(2 * SMALL_RHO * steps), T=steps, **player.inputs)
