"""Checks that the proofs of Theorems 1 to 3 and Corollary 1 share."""

from dataclasses import replace
from math import sqrt
from typing import Any

from sympy import Symbol, diff, symbols
from sympy import sqrt as root

from proofs_check import Cases, Claim, Run, at_most, identity
from proofs_check.claims._games import (
    ALL_PATHS,
    INDUCTION,
    SIMULATION,
    SMALL_RHO,
    Unweighted,
    small_games,
    square_root_rate,
    tuned,
)
from proofs_check.claims._mirror import bregman, f
from proofs_check.regret import adaptive, all_paths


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


def exact_bound(run: Run, k: float, games: int = 6) -> Cases:
    """Reg <= sqrt(2 rho T) over all sample paths."""
    for n, rho, steps, rows in small_games(run, games):
        player = tuned(n, k, rho, steps)
        left = all_paths(player, rows, steps).regret()
        yield at_most(left, sqrt(2 * rho * steps), T=steps, losses=rows, **player.inputs)


def add_final_bound(claim: Claim, k: float) -> None:
    """Add three checks of Reg <= sqrt(2 rho T), the result of Theorems 2 and 3 alike."""
    unweighted = {"no importance weight": {"change": Unweighted.like}}

    @claim.step(role="result", by=ALL_PATHS)
    def theorem_exactly(run: Run) -> Cases:
        """The theorem for small n and T."""
        yield from exact_bound(run, k)

    @claim.step(
        role="result",
        by=INDUCTION,
        plot="T",
        faults={"0.7 of the bound": {"factor": 0.7}, **unweighted},
    )
    def theorem_adaptively(run: Run, factor: float = 1.0, change: Any = replace) -> Cases:
        """The theorem against the worst adaptive losses at n = 2."""
        for steps in (1, 3, 10, 30, 100, 300, 1000, *run.effort((), (3000, 10_000))):
            player = change(tuned(2, k, SMALL_RHO, steps))
            left, _ = adaptive(player, steps)
            yield at_most(left, factor * sqrt(2 * SMALL_RHO * steps), T=steps, **player.inputs)

    @claim.step(role="result", by=SIMULATION, plot="T", faults=unweighted)
    def theorem_at_scale(run: Run, change: Any = replace) -> Cases:
        """The theorem, and its square-root rate, for larger n and T."""
        yield from square_root_rate(run, lambda n, rho, T: change(tuned(n, k, rho, T)))
