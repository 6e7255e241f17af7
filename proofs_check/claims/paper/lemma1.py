"""Lemma 1: the saddle-point gap is at most the two players' regrets.

Let each l_i be convex with subgradient g_i, let S_t = sum p_t, and let x take mirror steps of size
a_x with S_t g_I. For every fixed x and u, the averages xbar and pbar satisfy

    T E[u . l(xbar) - pbar . l(x)] <= B_x(x, x_1) / a_x + (a_x / 2) sum_t E S_t^2 |g_I|^2 + Reg,

where Reg = sum_t E l(x_t) . (u - p_t). The appendix has S = 1; the relaxed set needs the factor.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Eq, S

from proofs_check import Cases, Claim, Run, close, prove
from proofs_check._prover.prove import Proof
from proofs_check._prover.steps import proof
from proofs_check._prover.sums import Argument, Result, Setting, mean, sum_i, sum_t
from proofs_check.claims._algorithm1 import DRAW, REGRET, draw_law
from proofs_check.claims._descents import (
    a_x,
    descent,
    descents,
    direction,
    distance,
    games,
    loss_at_mean,
    loss_at_x,
    norm,
    slope,
    steps_of_x,
    x_after,
    x_before,
    x_fixed,
)
from proofs_check.claims._games import ALL_PATHS, Unweighted
from proofs_check.claims._notation import (
    COORDINATE,
    HALF,
    PATH,
    ROUND,
    Statement,
    T,
    Term,
    bregman,
    comparator,
    drawn,
    loss,
    m,
    mass,
    p,
    p_t,
    r,
)
from proofs_check.claims._saddle import add_saddle_problem
from proofs_check.claims.paper.lemma2 import ascent

FORMULA = (
    r"T \, \mathbb{E} [u \cdot \ell(\bar x) - \bar p \cdot \ell(x)] \leq \frac{B_x(x, x_1)}{a_x} "
    r"+ \frac{a_x}{2} \sum_t \mathbb{E} \, S_t^2 \| g_{I_t} \|_*^2 + \mathrm{Reg}"
)
claim = Claim(FORMULA, section="A.1")

STEP = r"g \cdot (x_t - x) + B_x(x, x_{t+1}) \leq B_x(x, x_t) + \| g \|_%s^2 / 2"
OPTIMAL = "first-order optimality of each mirror step"
THIS_STEP = {"u": x_fixed, "p": x_before, "r": x_after, "g": direction}


def euclidean(u: Term, p: Term, r: Term, g: Term) -> tuple[Term, Term]:
    """In one coordinate of x: what a step from p to r loses to u, and its objective's slope."""
    return g * (p - u) + (u - r) ** 2 / 2 - (u - p) ** 2 / 2, (p - g - r) * (u - r)


def entropic(u: Term, p: Term, r: Term, g: Term) -> tuple[Term, Term]:
    return g * (p - u) + bregman(u, r, 1) - bregman(u, p, 1), ascent(u, p, r, -g, 1)


@proof(
    claim,
    STEP % "2",
    on=lambda run: steps_of_x(run, "ball"),
    covers="A.1 mirror descent",
    faults={"0.499 for 1/2": {"half": 0.499}},
)
def euclidean_step(half: Any = HALF) -> Result:
    """A Euclidean step of x on any convex set, in any dimension. The step size is part of g."""
    lost, rise = euclidean(**THIS_STEP)
    by = Argument(Setting(assumed={OPTIMAL: [sum_i(rise) <= 0]}))
    each = by.algebra(lost <= half * direction**2 + rise)
    goal = sum_i(lost) <= half * sum_i(direction**2)
    return by.result(goal, by.summed(each, COORDINATE), sum_i(rise) <= 0)


@proof(
    claim,
    r"\frac{3 (r - p)^2}{2 r + 4 p} \leq r \log(r / p) - r + p",
    faults={"3.01 for 3": {"three": 3.01}},
)
def pinsker(three: Any = 3) -> Proof:
    """The inequality in one coordinate from which Pinsker's follows."""
    goal = three * (r - p) ** 2 / (2 * r + 4 * p) <= bregman(r, p, 1)
    return prove(goal, given=[p > 0, r > 0], taylor=(r, p, 2))


@proof(
    claim,
    STEP % r"\infty",
    on=lambda run: steps_of_x(run, "simplex"),
    covers="A.1 mirror descent",
    faults={"0.499 for 1/2": {"half": 0.499}},
)
def entropic_step(half: Any = HALF) -> Result:
    """An entropic step of x on the simplex, in any dimension. m bounds each entry of g."""
    (lost, rise), ones = entropic(**THIS_STEP), [Eq(sum_i(x), 1) for x in (x_after, x_before)]
    ranges = [x_fixed >= 0, x_before > 0, x_after > 0, direction**2 <= m**2]
    by = Argument(Setting(ranges, {OPTIMAL: [sum_i(rise) <= 0], "x stays on the simplex": ones}))
    share = (x_after + 2 * x_before) / 6
    each = by.have(
        lost <= m**2 * share + rise,
        by.use(pinsker().at(p=x_before, r=x_after)),
        (share, direction**2 <= m**2),
    )
    facts = by.summed(each, COORDINATE), sum_i(rise) <= 0, (m**2 / 6, ones[0]), (m**2 / 3, ones[1])
    return by.result(sum_i(lost) <= half * m**2, *facts)


GAP = sum_i(T * comparator * loss_at_mean - sum_t(p_t) * loss_at_x)  # T times the gap
SUBGRADIENT, JENSEN = loss - slope <= loss_at_x, T * loss_at_mean <= sum_t(loss)
CONVEX = Setting(
    [comparator >= 0, p_t >= 0],
    {"the losses are convex: the subgradient inequality, and Jensen's": [SUBGRADIENT, JENSEN]},
)


@proof(
    claim,
    r"T [u \cdot \ell(\bar x) - \bar p \cdot \ell(x)] \leq \sum_t \ell(x_t) \cdot (u - p_t) "
    r"+ p_t^\top g(x_t) (x_t - x)",
    on=games,
    covers="(12)",
    faults={"x - x_t for x_t - x": {"sign": -1}},
)
def convexity(sign: Any = 1) -> Result:
    """(12): Jensen's inequality at xbar, and the subgradient inequality at each x_t."""
    by, term = Argument(CONVEX), loss * (comparator - p_t) + sign * p_t * slope
    at_mean = by.have(comparator * JENSEN.lhs <= comparator * JENSEN.rhs, (comparator, JENSEN))
    at_x = by.have(p_t * SUBGRADIENT.lhs <= p_t * loss_at_x, (p_t, SUBGRADIENT))
    return by.result(
        sum_t(sum_i(term)) >= GAP,
        by.summed(at_mean, COORDINATE),
        by.summed(at_x, ROUND, COORDINATE),
        by.exchange(COORDINATE, ROUND, term),
    )


def at_round(t: Term) -> Term:
    return distance.xreplace({ROUND: S(t)})


def allowance(factor: Any = 1) -> Term:
    """The x-player's part of the bound."""
    return factor * (mean(at_round(1)) / a_x + a_x / 2 * mean(sum_t(mass**2 * norm**2)))


def bound(factor: Any = 1) -> Statement:
    return mean(GAP) - REGRET <= allowance(factor)


TOO_SMALL = {"the bound 0.1% too small": {"factor": 0.999}}


@proof(claim, FORMULA, role="result", on=games, covers="A.1 unbiased", faults=TOO_SMALL)
def lemma(factor: Any = 1) -> Result:
    """S g_I is unbiased, and the steps of x telescope."""
    lost = a_x * sum_i(mass * drawn * slope) + at_round(ROUND + 1) - distance
    step, end, unbiased = (
        lost <= (a_x * mass * norm) ** 2 / 2,
        at_round(T + 1) >= 0,
        draw_law(slope),
    )
    mirror = "the mirror step of x, proved above for the Euclidean and the entropic one"
    by = Argument(CONVEX | Setting([a_x > 0, end], {DRAW: [unbiased], mirror: [step]}))
    return by.result(
        bound(factor),
        by.summed(by.use(convexity()), PATH),
        (-1, unbiased),
        (1 / a_x, by.summed(step, ROUND, PATH)),
        (1 / a_x, by.summed(by.telescope(distance), PATH)),
        (1 / a_x, by.summed(end, PATH)),
    )


@claim.step(FORMULA, role="result", by=ALL_PATHS, cross_check=True, faults=TOO_SMALL)
def lemma_exactly(run: Run, factor: float = 1.0) -> Cases:
    """The lemma for small n and T, with Reg moved to the left.

    It is an equality for linear losses of one slope, on the simplex set, with x = x_(T+1).
    """
    yield from (game.compare(bound(factor)) for game in games(run))


@claim.step(
    r"p_{t+1} = \mathrm{step}(p_t, a \hat\ell_t), \quad x_{t+1} = \mathrm{step}(x_t, a_x S_t g_I)",
    by="fast.bandit_mirror_descent",
    cross_check=True,
    faults={
        "the adversary frozen": {"change": lambda player: replace(player, a=1e-12)},
        "no importance weight": {"change": Unweighted.like},
    },
)
def same_paths(run: Run, change: Any = lambda player: player) -> Cases:
    """`fast.bandit_mirror_descent` follows the paths on which the lemma was evaluated."""
    for problem in descents(run):
        game = problem._replace(player=change(problem.player)).game()
        for _ in range(run.effort(2, 20)):
            draws, weights, losses = descent(problem, run.rng)
            distances = np.abs(game.values[drawn].argmax(axis=2) - draws).sum(axis=1)
            path = int(distances.argmin())
            expected = np.hstack([game.values[p_t][path, 1:], game.values[loss][path]])
            yield close(np.hstack([weights, losses]), expected, 1e-9, draws=draws, **game.inputs)


add_saddle_problem(claim)
