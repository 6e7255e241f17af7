"""Theorem 1's games: the simplex set at any k, with weights that reach 0."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from sympy import Max

from proofs_check import Cases, Claim, Run, at_most
from proofs_check.claims.games.players import (
    ALL_PATHS,
    INDUCTION,
    SMALL_RHO,
    small_games,
    tuned,
    without_underflow,
)
from proofs_check.claims.games.rounds import indices
from proofs_check.claims.symbols.bounds import first_term
from proofs_check.notation import REGRET, a, estimate, k, p_t, power, step_cost
from proofs_check.regret import Player, adaptive, parameters, play
from proofs_check.sums import Model, Result, Term, expected_sum, sum_i

# Half of this game's paths lose their second weight at once, and it has the larger loss from then.
UNSHIFTED, LOSSES, ROUNDS = Player(n=2, k=2.0, rho=1.0, a=0.5, shift=0.0), [(1, 1), (0, 1)], 8
FACTOR, PER_WEIGHT = Max(1, k / 2), a / 2 * power(p_t, 1 - k)


def games(run: Run) -> Iterator[Model]:
    """That game with the shift, two whose cost needs all of the factor k/2, and random ones."""
    yield play(replace(UNSHIFTED, shift=1.0), LOSSES, ROUNDS)
    for index in (3.0, 6.0):
        yield play(Player(2, index, 9.0, 2 ** (1 - index) / index), [0.0, 0.0], 1)
    for index in indices(k):
        for n, rho, steps, rows in small_games(run, 2):
            size, variance = without_underflow(rho, index), 10 ** run.rng.uniform(-2, 1)
            yield play(tuned(n, index, size, steps, variance), rows, steps)


def add_cross_checks(claim: Claim, theorem: Callable[[], Result]) -> None:
    @claim.step(
        r"\mathrm{Reg} \leq \frac{n^{-k} \rho}{a} "
        r"+ \frac{a}{2} \sum_t \mathbb{E} \sum_{i : p_{t,i} > 0} p_{t,i}^{1-k}",
        role="misprint",
        by=ALL_PATHS,
    )
    def printed(run: Run) -> Cases:
        """The printed bound for k >= 2, with no shift and no factor k/2."""
        game = play(UNSHIFTED, LOSSES, ROUNDS)
        yield game.compare(first_term(k) + expected_sum(PER_WEIGHT) >= REGRET)

    @claim.step(role="result", by=ALL_PATHS, cross_check=True)
    def theorem_exactly(run: Run) -> Cases:
        """The theorem for small n and T, with weights that reach 0."""
        yield from (game.test(theorem()) for game in games(run))

    @claim.step(by=ALL_PATHS, cross_check=True, faults={"no factor k/2": {"factor": 1}})
    def second_term_exactly(run: Run, factor: Term = FACTOR) -> Cases:
        """The second term bounds the cost of the steps, and one of these games needs all of it."""
        costs = expected_sum(step_cost(p_t, a * estimate, k)) / a
        yield from (game.compare(costs <= factor * expected_sum(PER_WEIGHT)) for game in games(run))

    @claim.step(
        role="result",
        by=INDUCTION,
        plot="k",
        cross_check=True,
        faults={"the bound halved": {"factor": 0.5}},
    )
    def theorem_adaptively(run: Run, factor: float = 1.0) -> Cases:
        """The theorem against the worst adaptive losses at n = 2, with both terms alike."""

        def allowance(fixed: Model, states: Any) -> Any:
            return factor * fixed.with_values({p_t: states.T[:, None]})(FACTOR * sum_i(PER_WEIGHT))

        steps = run.effort(200, 3000)
        for index in (-3.0, -2.0, -1.0, 0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0):
            player = tuned(2, index, SMALL_RHO, steps, variance=max(1, index / 2))
            fixed = parameters(player, steps)
            worst = adaptive(player, steps, partial(allowance, fixed))
            bound = factor * fixed(first_term(k)) + worst.allowed
            yield at_most(worst.regret, bound, **fixed.inputs)
