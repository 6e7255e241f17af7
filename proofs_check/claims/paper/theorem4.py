r"""Theorem 4: regret on the relaxed set.

The weights are at least $\delta / n$ and may have any sum $S_t$, and the losses are not shifted.
Let $k \geq 2$ with losses in $[0, 1]$, or $1 < k \leq 2$ with losses in $[-1, 0]$. The appendix's
$C$ is the larger of $\rho / n$ and the largest $t$ with $f_k(t) \leq t$. Its bound holds, though
one display does not carry over to negative losses: see E3. The same argument gives much more: see
`theorem4_sharpened`.
"""

from typing import Any

from sympy import Eq

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games import relaxed
from proofs_check.claims.mathematics import bregman as facts
from proofs_check.claims.mathematics import estimates, step_size
from proofs_check.claims.paper import b4, lemma2, theorem1, weights
from proofs_check.claims.symbols.bounds import C, first_term, for_any_step
from proofs_check.notation import (
    REGRET,
    a,
    comparator,
    delta,
    divergence,
    estimate,
    f,
    k,
    lam_t,
    loss,
    mass,
    p_next,
    p_t,
    power,
    rho,
    shift,
    x,
)
from proofs_check.sums import (
    Argument,
    Fact,
    Result,
    Setting,
    Term,
    expected_sum,
    mean,
    n,
    sum_i,
    sum_t,
)

claim = Claim(section="A.7", errata=("e3",))

LOSSES = Setting([k > 1, Eq(shift, 0), loss**2 <= 1, (k - 2) * loss >= 0])
ALGORITHM = LOSSES | weights.relaxed_set(k) | estimates.ESTIMATES
PRINTED_V, POWERS = 16 * C**3 * delta ** (1 - k), sum_i(p_t ** (1 - k))


@proof(
    claim,
    role="result",
    on=relaxed.games,
    covers="A.7 first bound",
    faults={"S^3, as printed, for both signs of the losses": {"exponent": 3}},
)
def first_display(exponent: Any = 1) -> Result:
    """The regret is bounded in terms of the weights."""
    by, first = Argument(ALGORITHM), first_term(k)
    by.give(by.use(estimates.sign().at(**estimates.THIS_DRAW)))
    by.start(REGRET)
    by.at_most(
        mean(lemma2.GAINED),
        "The floor keeps the estimates unbiased, and there is no shift.",
        by.use(estimates.unbiased()),
        expected_sum(comparator - p_t) * by.fact(Eq(shift, 0)),
    )
    by.at_most(
        first + mean(lemma2.costs(k)) / a,
        r"Take the mean of Lemma 2, in which $\sum_i B(u_i, p_{1,i}) \leq \rho n^{-k}$.",
        mean(by.use(lemma2.on_the_relaxed_set(k))),
        mean(by.use(weights.distance_from_start(k))) / a,
    )
    by.at_most(
        first + a / 2 * expected_sum(power(p_t, 2 - k) * estimate**2),
        "Each gain has the sign of $k - 2$, so the cost of a step is at most quadratic.",
        expected_sum(by.use(theorem1.cost_of_a_step().at(p=p_t, g=a * estimate, m=1))) / a,
    )
    by.at_most(
        first + a / 2 * mean(sum_t(mass**exponent * POWERS)),
        "Bound the second moment of the estimates.",
        a / 2 * by.use(estimates.second_moment()),
    )
    return by.result()


@proof(claim, on=relaxed.games, faults={"a floor 1% higher": {"factor": 1.01}})
def above_the_floor(factor: Any = 1) -> Result:
    """The weights are at least the floor in every round."""
    by = Argument(weights.relaxed_set(k))
    step = by.use(b4.stationarity(k).at(theta=weights.theta(k), p=p_next, lam=lam_t))
    goal, because = n * p_t >= factor * delta, "They are at first, and after each step."
    return by.result(by.induction(goal, because, by.fact(weights.UNIFORM), step))


def from_bounds(by: Argument, V: Term, light: Fact, floor: Fact) -> None:
    """Begin a chain that reaches `for_any_step(k, V)`, from S_t <= heaviest and n p >= least."""
    heaviest, least = light.statement.gts, floor.statement.lts
    each = by.use(facts.powers_are_monotone().at(x=least, y=n * p_t, m=1 - k), floor)
    spread = by.have(
        mass * POWERS <= heaviest * least ** (1 - k) * n**k,
        "The power falls as a weight grows, so its least value bounds each term.",
        mass * n ** (k - 1) * sum_i(each),
        least ** (1 - k) * n**k * light,
    )
    by.start(REGRET)
    by.at_most(first_display().goal.rhs, "Bound it by the weights.", by.use(first_display()))
    by.at_most(for_any_step(k, V), "Use that in each round.", a / 2 * mean(sum_t(spread)))


@proof(claim, faults={"C alone": {"share": 0}})
def each_weight(share: Any = 1) -> Proof:
    r"""Each weight is at most $C$ plus its use of the ball.

    Below $C$ this holds because $f_k \geq 0$. From $C$ on, convexity gives $f_k(x) \geq x$.
    """
    tangents = [facts.convexity(k).at(p=point, w=at) for point, at in ((x, 1), (x, C), (1, C))]
    given = [k > 1, x > 0, C > 1, f(C, k) >= C]
    return prove(x <= C + share * f(x, k), given=given, using=tangents)


@proof(
    claim,
    role="printed",
    on=relaxed.games,
    covers=("A.7 mass", "A.7 regret"),
    faults={"1/2 for 8 C^3": {"V": delta ** (1 - k)}},
)
def printed(V: Term = PRINTED_V) -> Result:
    """The printed bound holds.

    The proof would give $C$ in place of $8 C^3$.
    """
    by = Argument(ALGORITHM | Setting([C > 1], where=[f(C, k) >= C, rho <= n * C]))
    summed = by.have(
        n * mass <= n * C + divergence(p_t, k),
        "Sum the bound on each weight.",
        sum_i(by.use(each_weight().at(x=n * p_t))),
    )
    light = by.have(
        mass <= 2 * C,
        r"The weights lie in the ball, and $\rho \leq n C$.",
        summed / n,
        by.use(weights.in_the_ball(k)) / n,
        by.fact(rho <= n * C) / n,
    )
    from_bounds(by, V, light, by.use(above_the_floor()))
    return by.result()


@proof(
    claim,
    role="printed",
    on=lambda run: relaxed.games(run, tuning=PRINTED_V),
    faults={"0.99 of the bound": {"factor": 0.99}},
)
def printed_at_its_best_step(factor: Any = 1) -> Result:
    """At A.7's choice of step, the printed bound is a square root."""
    return step_size.tuned(printed(), k, PRINTED_V, factor)


relaxed.add_printed_checks(claim, first_display, printed)
