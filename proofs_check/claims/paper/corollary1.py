"""Corollary 1: a square-root rate for k < 1.

Under the hypotheses of Theorem 1, and at the step that minimises each bound,

    0 < k < 1:  Reg <= sqrt(2 rho T)
    k < 0:      Reg <= sqrt(2 rho C^(1-k) T),  with C = (1 - k)(1 - k rho) / (-k).

The second stays true with the smaller C^-k for C^(1-k), which the appendix does not say. Without C
it is false.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sympy import Eq, Symbol

import fast
from proofs_check import Cases, Claim, Run, prove
from proofs_check._prover.numerical import Model
from proofs_check._prover.prove import Proof
from proofs_check._prover.steps import proof
from proofs_check._prover.sums import Argument, Result, Setting, mean, sum_t
from proofs_check.claims._algorithm1 import (
    IN_THE_SET,
    bound_for_any_step,
    in_ball,
    powers,
)
from proofs_check.claims._final_bounds import Tuning
from proofs_check.claims._games import ALL_PATHS, INDUCTION, simulated_regret
from proofs_check.claims._notation import (
    COORDINATE,
    PATH,
    ROUND,
    Statement,
    Term,
    a,
    f,
    k,
    m,
    n,
    p,
    p_t,
    rho,
    x,
)
from proofs_check.claims._regret_steps import at_the_best_step
from proofs_check.claims.paper import lemma2, lemma3, theorem1
from proofs_check.claims.paper.theorem1 import SUM_IS_ONE
from proofs_check.regret import Player

ABOVE_ZERO = r"0 < k < 1: \quad \mathrm{Reg} \leq \sqrt{2 \rho T}"
PRINTED = r"k < 0: \quad \mathrm{Reg} \leq \sqrt{2 \rho C^{1-k} T}"
SHARPENED = r"k < 0: \quad \mathrm{Reg} \leq \sqrt{2 \rho C^{-k} T}"
claim = Claim(ABOVE_ZERO, PRINTED + r", \quad C = \frac{(1 - k)(1 - k \rho)}{-k}", section="A.4")

C = Symbol("C", real=True)
CEILING = (1 - k) * (1 - k * rho) / -k
PRINTED_V, SHARPENED_V = C ** (1 - k), C**-k


def constants(player: Player) -> dict[Term, float]:
    return {m: 1, C: Model({k: player.k, rho: player.rho})(CEILING)}


def games(run: Run, V: Term = 1) -> Iterator[Model]:
    for index in (0.25, 0.75) if V == 1 else (-0.5, -3.0):
        yield from Tuning(V, constants).small_games(run, index, 2)


def from_theorem1(by: Argument, V: Term, small_sum: Statement) -> Result:
    """Theorem 1 has m = 1 here. Put into it that sum p^(1-k) <= V n^k."""
    return by.result(
        bound_for_any_step(k, V),
        by.use(theorem1.theorem()),
        (a / 2 * mean(sum_t(powers(k))), Eq(m, 1)),
        (a / 2, by.summed(small_sum, ROUND, PATH)),
    )


def setting(*ranges: Statement) -> Setting:
    return Setting([*ranges, Eq(m, 1)]) | theorem1.simplex_set(k)


@proof(
    claim,
    r"0 < k < 1: \quad p^{1-k} \leq n^{k-1} (1 + (1 - k)(n p - 1))",
    covers="A.4 Hoelder",
    faults={"0.999 of the bound": {"factor": 0.999}},
)
def hoelder(factor: Any = 1) -> Proof:
    """The power is below its tangent at 1/n. Summed, this is Hoelder's inequality."""
    tangent = n ** (k - 1) * (1 + (1 - k) * (n * p - 1))
    given = [k > 0, k < 1, n > 0, p > 0]
    return prove(p ** (1 - k) <= factor * tangent, given=given, taylor=(p, 1 / n, 2))


@proof(claim, ABOVE_ZERO, role="result", on=games, faults={"0.99 of the bound": {"factor": 0.99}})
def above_zero(factor: Any = 1) -> Result:
    """For 0 < k < 1, the sum of p^(1-k) is therefore at most n^k."""
    by = Argument(setting(k > 0, k < 1))
    tangents = by.summed(by.use(hoelder().at(p=p_t)), COORDINATE)
    small_sum = by.have(powers(k) <= n**k, tangents, (n**k * (1 - k), SUM_IS_ONE))
    return at_the_best_step(from_theorem1(by, 1, small_sum), k, 1, factor)


@proof(
    claim,
    r"k < 0, \; f_k(x) \leq \rho \Rightarrow x \leq C",
    covers="A.4 constraint",
    faults={"C 0.1% too small": {"factor": 0.999}},
)
def weights_are_bounded(factor: Any = 1) -> Proof:
    """For k < 0 no weight exceeds C / n, even if it alone uses all of rho."""
    return prove(x <= factor * C, given=[k < 0, x > 0, f(x, k) <= rho, Eq(C, CEILING)])


BELOW_ZERO = setting(k < 0, C >= 1) | Setting(
    assumed={IN_THE_SET: [in_ball(p_t, k)], "the definition of C": [Eq(C, CEILING)]}
)


def below_zero(V: Term) -> Result:
    """The sum of p^(1-k) is the p-average of p^-k, and each term of the ball's sum is >= 0."""
    by = Argument(BELOW_ZERO)
    nonnegative = by.have(f(n * p_t, k) >= 0, by.use(lemma2.convexity(k).at(p=n * p_t, w=1)))
    alone = by.have(f(n * p_t, k) <= rho, by.one_term(nonnegative), in_ball(p_t, k))
    ceiling = by.use(weights_are_bounded().at(x=n * p_t), alone, Eq(C, CEILING))
    largest = by.use(lemma3.powers_are_monotone().at(x=C, y=n * p_t, m=-k), ceiling)
    term = by.have(p_t ** (1 - k) <= n**k * C**-k * p_t, (n**k * p_t, largest))
    small_sum = by.have(
        powers(k) <= V * n**k, by.summed(term, COORDINATE), (n**k * C**-k, SUM_IS_ONE)
    )
    return at_the_best_step(from_theorem1(by, V, small_sum), k, V)


NO_C = {"C deleted": {"V": 1}}


@proof(
    claim,
    PRINTED,
    role="result",
    on=lambda run: games(run, PRINTED_V),
    covers="A.4 regret",
    faults=NO_C,
)
def printed(V: Term = PRINTED_V) -> Result:
    """For k < 0, the sum of p^(1-k) is therefore at most n^k C^(1-k)."""
    return below_zero(V)


@proof(claim, SHARPENED, role="result", on=lambda run: games(run, SHARPENED_V), faults=NO_C)
def sharpened(V: Term = SHARPENED_V) -> Result:
    """It is even at most n^k C^-k, because the weights sum to 1."""
    return below_zero(V)


@claim.step(
    r"\mathrm{Reg} \leq \sqrt{2 \rho V T}",
    role="result",
    by=INDUCTION,
    plot="k",
    cross_check=True,
    faults={"0.7 of the bound": {"factor": 0.7}},
)
def corollary_adaptively(run: Run, factor: float = 1.0) -> Cases:
    """The three bounds, against the worst adaptive losses at n = 2."""
    for index in (0.75, 0.5, 0.25, -0.25, -1.0, -3.0):
        for V in (1,) if index > 0 else (PRINTED_V, SHARPENED_V):
            yield from Tuning(V, constants).adaptively(index, run.effort(300, 5000), factor)


@claim.step(SHARPENED, by=ALL_PATHS, cross_check=True, faults=NO_C)
def large_ball(run: Run, V: Term = SHARPENED_V) -> Cases:
    """In a large ball the sum of p^(1-k) needs C, and so does the bound.

    The second takes `--thorough`: its losses knock two heavy weights down whenever they near their
    best values.
    """
    tuning = Tuning(V, constants)
    if run.thorough:
        player, heavy = tuning.player(6, -10.0, 0.3, 4000), np.arange(6) < 2
        best = fast.worst_case(1.0 * heavy, **player.ball)

        def losses(past: Any) -> Any:
            return 1.0 * (heavy & (past[-1].next_p < 0.96 * best) if past else heavy)

        yield from tuning.compare(simulated_regret(run, player, losses, 4000), player, 4000)
    game = tuning.game(Player(3, -3.0, rho=2.0, a=20.0), [1.0, 0.0, 0.0], 3)
    yield game.compare(powers(k) <= V * n**k)
