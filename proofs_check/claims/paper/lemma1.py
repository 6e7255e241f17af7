r"""Lemma 1: the gap against fixed rivals is at most the two players' regrets.

Let each loss be convex, and let $x$ take mirror steps along $S_t$ times the drawn subgradient:
Euclidean ones on a ball, or entropic ones on a simplex. The appendix has $S_t = 1$; the relaxed set
needs the factor. The rivals $u$ and $v$ are fixed before the draws, so this is not the duality gap
of the answer, whose rivals are chosen afterwards.
"""

from functools import partial
from typing import Any

from sympy import Eq, Ge, S, exp, log

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games import descents, saddle
from proofs_check.claims.mathematics import bregman as facts
from proofs_check.claims.mathematics.estimates import DRAW, LAW
from proofs_check.claims.symbols.descent import (
    DIRECTION,
    GAP,
    SLOPE,
    a_x,
    largest,
    loss_at_mean,
    loss_at_v,
    normaliser,
    nu,
    radius,
    subgradient,
    v,
    x_first,
    x_next,
    x_t,
)
from proofs_check.claims.symbols.one_step import MULTIPLIERS
from proofs_check.notation import (
    HALF,
    REGRET,
    bregman,
    comparator,
    drawn,
    g,
    lam,
    loss,
    m,
    mass,
    p,
    p_t,
    r,
    u,
    y,
)
from proofs_check.sums import (
    COORDINATE,
    ENTRY,
    ROUND,
    Argument,
    Result,
    Setting,
    T,
    expected_sum,
    mean,
    sum_i,
    sum_j,
    sum_t,
)

claim = Claim(section="A.1")

TANGENT, JENSEN = loss - SLOPE <= loss_at_v, T * loss_at_mean <= sum_t(loss)
CONVEX = DRAW | Setting([comparator >= 0], {"The losses are convex": [TANGENT, JENSEN]})
LINEAR_REGRET = mean(sum_t(sum_j(DIRECTION * (x_t - v))))
STEP = "Algorithm 1 moves x by a mirror step"
TOO_SMALL = {"0.499 for 1/2": {"half": 0.499}}


@proof(
    claim,
    on=descents.games,
    covers=("(12)", "A.1 unbiased"),
    faults={"the next point, which depends on the draw": {"played": x_next}},
)
def linearised(played: Any = x_t) -> Result:
    """The gap is at most the regret of the weights, plus that of $x$ against linear losses."""
    by, fall = Argument(CONVEX), subgradient * (played - v)
    by.start(GAP)
    by.at_most(
        expected_sum(comparator * loss - p_t * loss_at_v),
        "Apply Jensen's inequality at the average of the $x_t$.",
        mean(sum_i(comparator * by.fact(JENSEN))),
        mean(by.exchange(COORDINATE, ROUND, comparator * loss - p_t * loss_at_v)),
    )
    by.at_most(
        REGRET + expected_sum(p_t * SLOPE),
        "Each loss lies above its tangent at $x_t$. This is (12).",
        expected_sum(p_t * by.fact(TANGENT)),
    )
    by.equals(
        REGRET + expected_sum(mass * drawn * SLOPE),
        "The point and its subgradients are known before the draw.",
        -by.draw(mass * sum_j(fall), by.fact(LAW)),
    )
    by.equals(
        REGRET + LINEAR_REGRET,
        "Sum over the coordinates first.",
        mean(sum_t(by.exchange(COORDINATE, ENTRY, mass * drawn * fall))),
    )
    return by.result()


@proof(claim, faults=TOO_SMALL)
def euclidean_step(half: Any = HALF) -> Proof:
    r"""What a Euclidean step from $p$ to $r$ loses to $u$ is bounded, in each entry.

    The ball shrinks the step by $1 + \lambda$. The slack is $(g - p + r)^2 / 2 + \lambda (u - r)^2
    / 2$.
    """
    nearer = (u - p) ** 2 / 2 - (u - r) ** 2 / 2
    goal = g * (p - u) <= nearer + half * g**2 + lam * (u**2 - r**2) / 2
    return prove(goal, given=[lam >= 0, Eq(r, (p - g) / (1 + lam))])


@proof(
    claim,
    role="result",
    on=partial(descents.games, domains=("ball",)),
    covers="A.1 mirror descent",
    faults=TOO_SMALL,
)
def on_a_ball(half: Any = HALF) -> Result:
    """The lemma holds for Euclidean steps."""
    inside, slack = sum_j(v**2) <= radius**2, Eq(nu * (sum_j(x_next**2) - radius**2), 0)
    formula = Eq(x_next, (x_t - a_x * DIRECTION) / (1 + nu))
    steps = Setting([a_x > 0, nu >= 0], {STEP: [formula], MULTIPLIERS: [nu >= 0, slack]}, [inside])
    by, squares = Argument(CONVEX | steps), a_x * mean(sum_t(sum_j(DIRECTION**2)))
    now, following, first = (
        sum_j((v - x_t.in_round(t)) ** 2) / (2 * a_x) for t in (ROUND, ROUND + 1, 1)
    )
    each = by.use(euclidean_step().at(u=v, p=x_t, r=x_next, g=a_x * DIRECTION, lam=nu))
    square = by.have(
        Ge((v - x_t.in_round(T + 1)) ** 2, 0, evaluate=False), "Squares are at least 0."
    )
    by.start(GAP)
    by.at_most(REGRET + LINEAR_REGRET, "The losses are convex.", by.use(linearised()))
    by.at_most(
        REGRET + mean(sum_t(now - following)) + squares / 2,
        r"Sum over the entries. $v$ is in the ball, and the new $x$ on its edge if $\nu > 0$.",
        mean(sum_t(sum_j(each))) / a_x,
        mean(sum_t(nu * by.fact(inside))) / (2 * a_x),
        -mean(sum_t(by.fact(slack))) / (2 * a_x),
    )
    by.at_most(
        REGRET + mean(first) + half * squares,
        "The differences telescope, and the last squared distance is at least 0.",
        mean(by.telescope(now)),
        mean(sum_j(square)) / (2 * a_x),
    )
    return by.result()


@proof(claim, faults={"3.01 for 3": {"three": 3.01}})
def pinsker(three: Any = 3) -> Proof:
    """The entropic divergence is at least quadratic, which gives Pinsker's inequality.

    The slack and its slope are 0 at $r = p$, and it is convex in $r$.
    """
    goal = three * (r - p) ** 2 / (2 * r + 4 * p) <= bregman(r, p, 1)
    return prove(goal, given=[p > 0, r > 0], taylor=(r, p, 2))


@proof(claim, faults={"7 for 6": {"six": 7}})
def young(six: Any = 6) -> Proof:
    """The divergence pays for what a step loses, if $m$ bounds the size of $g$.

    Use the last bound, and complete the square in $r - p$.
    """
    goal = g * (p - r) - bregman(r, p, 1) <= m**2 * (r + 2 * p) / six
    given = [p > 0, r > 0, g**2 <= m**2]
    return prove(goal, given=given, using=[pinsker()])


@proof(claim, faults={"6.01 for 6": {"six": 6.01}})
def entropic_step(six: Any = 6) -> Proof:
    r"""What an entropic step from $p$ to $r$ loses to $u$ is bounded, in each entry.

    Write out each $B$, with $\log r = \log p - g - \log y$.
    """
    nearer = bregman(u, p, 1) - bregman(u, r, 1)
    goal = g * (p - u) <= nearer + m**2 * (r + 2 * p) / six + (u - r) * log(y)
    given = [u >= 0, p > 0, r > 0, y > 0, g**2 <= m**2, Eq(r, p * exp(-g) / y)]
    return prove(goal, given=given, using=[young()])


@proof(
    claim,
    role="result",
    on=partial(descents.games, domains=("simplex",)),
    covers="A.1 mirror descent",
    faults=TOO_SMALL,
)
def on_a_simplex(half: Any = HALF) -> Result:
    """The lemma holds for entropic steps."""
    start, after, fixed = (Eq(sum_j(x), 1) for x in (x_first, x_next, v))
    formula, bounded = (
        Eq(x_next, x_t * exp(-a_x * DIRECTION) / normaliser),
        largest**2 >= DIRECTION**2,
    )
    ranges = [a_x > 0, v >= 0, x_t > 0, x_next > 0, normaliser > 0]
    assumed = {STEP: [formula], MULTIPLIERS: [normaliser > 0, after]}
    by = Argument(CONVEX | Setting(ranges, assumed, where=[start, fixed, bounded]))
    by.give(by.in_round(1, by.fact(x_t > 0)))
    by.give(by.in_round(T, by.fact(x_next > 0)))
    because = "The entries sum to 1 at first, and after each step."
    before = by.induction(Eq(sum_j(x_t), 1), because, by.fact(start), by.fact(after))
    now, following, first = (sum_j(bregman(v, x, 1)) / a_x for x in (x_t, x_next, x_first))
    entry = entropic_step().at(
        u=v, p=x_t, r=x_next, g=a_x * DIRECTION, m=a_x * largest, y=normaliser
    )
    step = by.have(
        sum_j(DIRECTION * (x_t - v)) <= now - following + a_x * largest**2 / 2,
        "Sum the bound for one entry. Each of the three points has the sum 1.",
        sum_j(by.use(entry, by.fact(bounded))) / a_x,
        a_x * largest**2 / 3 * before,
        (a_x * largest**2 / 6 - log(normaliser) / a_x) * by.fact(after),
        log(normaliser) / a_x * by.fact(fixed),
    )
    by.start(GAP)
    by.at_most(REGRET + LINEAR_REGRET, "The losses are convex.", by.use(linearised()))
    by.at_most(
        REGRET + mean(first) + half * a_x * mean(sum_t(largest**2)),
        "Sum over the rounds. The divergences telescope, and the last is at least 0.",
        mean(sum_t(step)),
        mean(by.telescope(now)),
        mean(sum_j(by.use(facts.nonnegative(S.One).at(u=v, p=x_t.in_round(T + 1))))) / a_x,
    )
    return by.result()


descents.add_cross_checks(claim, {"ball": on_a_ball, "simplex": on_a_simplex})
saddle.add_saddle_problem(claim)
