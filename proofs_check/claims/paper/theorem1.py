"""Theorem 1: regret on the simplex set, for every k.

Let losses lie in [0, 1] and lhat = (l_I - 1) / p_I at the drawn coordinate I. For a fixed u of
the set, Reg = sum_t E l_t . (u - p_t) satisfies

    Reg <= n^-k rho / a + max(1, k/2) (a / 2) sum_t E sum over p_ti > 0 of p_ti^(1-k).

For k < 2 this is the appendix's bound. For k >= 2 the appendix uses no shift and no factor k/2,
and its bound fails: see e1. This is the repair. Its bound on the cost of the steps is false without
k/2; whether the bound on Reg is, we do not know. Theorems 2 and 3 prove the cases k = 1 and k = 0.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from sympy import And, Eq, Or

from proofs_check import Cases, Claim, Run, at_most, prove
from proofs_check._prover.numerical import Model
from proofs_check._prover.prove import Proof
from proofs_check._prover.steps import include, proof
from proofs_check._prover.sums import Argument, Result, Setting, mean, sum_i, sum_t
from proofs_check.claims import _regret_steps
from proofs_check.claims._algorithm1 import IN_THE_SET, REGRET, first_term, powers, total_cost
from proofs_check.claims._games import ALL_PATHS, INDUCTION, SMALL_RHO, small_games, tuned
from proofs_check.claims._models import indices, parameters, play
from proofs_check.claims._notation import (
    HALF,
    PATH,
    ROUND,
    Statement,
    Term,
    a,
    bregman,
    comparator,
    f,
    g,
    grad_conjugate,
    grad_psi,
    index_range,
    iterate_range,
    k,
    loss,
    m,
    mass,
    p,
    p_t,
    power,
    r,
    shift,
    step_cost,
    x,
)
from proofs_check.claims._regret_steps import shared_setting, shifted_regret
from proofs_check.claims.errata import e1
from proofs_check.claims.paper import lemma3
from proofs_check.regret import Player, adaptive

FORMULA = (
    r"\mathrm{Reg} \leq \frac{n^{-k} \rho}{a} + \max(1, k/2) \, \frac{a}{2} "
    r"\sum_t \mathbb{E} \sum_{i : p_{t,i} > 0} p_{t,i}^{1-k}"
)
claim = Claim(FORMULA, section="A.3", errata=("e1",))
claim.step(e1.BOUND, role="misprint", by=ALL_PATHS)(e1.printed)
include(claim, _regret_steps.claim)


@proof(claim, r"1 + m (x - 1) \leq x^m, \quad m \geq 1", faults={"m >= 0.9": {"least": 0.9}})
def bernoulli(least: Any = 1) -> Proof:
    """Bernoulli's inequality."""
    return prove(1 + m * (x - 1) <= x**m, given=[x > 0, m >= least], taylor=(x, 1, 2))


@proof(claim, r"(x - 1)^2 / k \leq f_k(x), \quad k \geq 2", faults={"0.99 k": {"factor": 0.99}})
def f_is_above_a_square(factor: Any = 1) -> Proof:
    """So f_k is at least quadratic, with equality at x = 0."""
    goal = (x - 1) ** 2 / (factor * k) <= f(x, k)
    return prove(goal, given=[k >= 2, x > 0], using=[bernoulli().at(m=k - 1)])


@proof(
    claim,
    r"g (r - p) - B(r, p) \leq \frac{k}{2} \cdot \frac{1}{2} p^{2-k} g^2, \quad k \geq 2",
    faults={"0.495 k for k/2": {"half": 0.495}},
)
def any_gain(half: Any = HALF) -> Proof:
    """That bounds what any step from p to r can gain, whatever the sign of g."""
    return prove(
        g * (r - p) - bregman(r, p, k) <= half * k * p ** (2 - k) * g**2 / 2,
        given=[k >= 2, p > 0, r > 0],
        using=[p**k * f_is_above_a_square().at(x=r / p)],
    )


@proof(
    claim,
    r"B^*(\nabla\psi(p) + g, \nabla\psi(p)) \leq \frac{m}{2} p^{2-k} g^2",
    covers="(14)",
    faults={"0.499 for 1/2": {"half": 0.499}, "no factor k/2": {"least": 1}},
)
def cost_of_a_step(half: Any = HALF, least: Term = k / 2) -> Proof:
    """(14) has m = 1, by Lemma 3, if (k - 2) g >= 0. For k >= 2 any gain allows m = k/2."""
    moved, flatter = grad_psi(p, k) + g, (k - 2) * g >= 0
    gains = [Or(p > 0, Eq(g, 0)), m >= 1, Or(flatter, And(k >= 2, m >= least))]
    return prove(
        step_cost(p, g, k) <= half * m * power(p, 2 - k) * g**2,
        given=[*index_range(k), *iterate_range(p, k), *gains],
        cases=[p > 0, (k - 1) * moved > 0, flatter],
        using=[
            lemma3.largest_at_v().at(u=moved, v=grad_psi(p, k)),
            any_gain().at(r=grad_conjugate(moved, k)),
        ],
    )


SAME_SUM = Eq(sum_i(comparator), sum_i(p_t))
SUM_IS_ONE = Eq(sum_i(p_t), 1)


def simplex_set(k: Any) -> Setting:
    ranges = [loss >= 0, loss <= 1, Eq(shift, 1), Eq(mass, 1)]
    return (
        Setting(ranges) | shared_setting(k) | Setting(assumed={IN_THE_SET: [SAME_SUM, SUM_IS_ONE]})
    )


def per_round(k: Any, m: Term) -> Term:
    return m * a / 2 * powers(k)


def bound(k: Any, m: Term) -> Statement:
    return first_term(k) + mean(sum_t(per_round(k, m))) >= REGRET


def derive_bound(by: Argument, k: Any, cost: Proof, m: Term) -> Statement:
    """On the simplex set the shift cancels, and S is 1."""
    unit_mass = by.have(mass * powers(k) <= powers(k), (powers(k), Eq(mass, 1)))
    return by.have(
        bound(k, m),
        shifted_regret(by, k, cost, m),
        (shift, by.summed(SAME_SUM, ROUND, PATH)),
        (m * a / 2, by.summed(unit_mass, ROUND, PATH)),
    )


def games(run: Run, indices: tuple[float, ...] = indices(k), shift: float = 1) -> Iterator[Model]:
    """E1's game, which reaches a weight of 0, one whose cost needs all of k/2, and random ones."""
    hard: list[tuple[Player, Any, int]] = [(replace(e1.PRINTED, shift=shift), e1.LOSSES, 8)]
    hard += [(Player(2, x, 9.0, 2 ** (1 - x) / x, shift), [0.0, 0.0], 1) for x in (3.0, 6.0)]
    for index in indices:
        for n, rho, steps, rows in small_games(run, 2):
            player = tuned(n, index, rho, steps, variance=10 ** run.rng.uniform(-2, 1))
            hard.append((player, rows, steps))
    for player, losses, steps in hard:
        yield play(player, losses, steps).with_values({m: max(1, player.k / 2)})


NO_FACTOR = {"no factor k/2": {"factor": 1}}


@proof(claim, FORMULA, role="result", on=games, faults=NO_FACTOR)
def theorem(factor: Term = m) -> Result:
    """The theorem for every k but 0 and 1, where m is max(1, k/2) or more."""
    by = Argument(simplex_set(k) | Setting([m >= 1, m >= k / 2]))
    return by.result(derive_bound(by, k, cost_of_a_step(), factor))


@claim.step(
    FORMULA,
    role="result",
    by=ALL_PATHS,
    cross_check=True,
    faults={"the printed theorem: no shift, and no factor k/2": {"shift": 0, "factor": 1}},
)
def theorem_exactly(run: Run, shift: float = 1, factor: Term = m) -> Cases:
    """The theorem for small n and T, with weights that reach 0."""
    for game in games(run, (*indices(k), 0.0, 1.0), shift):
        yield game.compare(bound(k, factor))


@claim.step(
    r"\frac{1}{a} \mathbb{E} \sum_t B^*(\ldots) \leq \max(1, k/2) \, \frac{a}{2} "
    r"\sum_t \mathbb{E} \sum_{i : p_{t,i} > 0} p_{t,i}^{1-k}",
    by=ALL_PATHS,
    cross_check=True,
    faults=NO_FACTOR,
)
def second_term_exactly(run: Run, factor: Term = m) -> Cases:
    """The second term bounds the cost of the steps, and one of these games needs all of it."""
    for game in games(run):
        yield game.compare(total_cost(k) / a <= mean(sum_t(per_round(k, factor))))


@claim.step(
    FORMULA,
    role="result",
    by=INDUCTION,
    plot="k",
    cross_check=True,
    faults={"the bound halved": {"factor": 0.5}},
)
def theorem_adaptively(run: Run, factor: float = 1.0) -> Cases:
    """The theorem against the worst adaptive losses at n = 2, with both terms alike."""

    def allowance(fixed: Model, states: Any) -> Any:
        return factor * fixed.with_values({p_t: states.T[:, None]})(per_round(k, m))

    steps = run.effort(200, 3000)
    for index in (-3.0, -2.0, -1.0, 0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0):
        player = tuned(2, index, SMALL_RHO, steps, variance=max(1, index / 2))
        fixed = parameters(player, steps).with_values({m: max(1, index / 2)})
        worst = adaptive(player, steps, partial(allowance, fixed))
        yield at_most(worst.regret, factor * fixed(first_term(k)) + worst.allowed, **fixed.inputs)
