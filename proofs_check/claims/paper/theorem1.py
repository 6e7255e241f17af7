r"""Theorem 1: regret on the simplex set, for every k.

Let the losses lie in $[0, 1]$, and shift them by 1. For $k < 2$ this is the appendix's bound. For
$k \geq 2$ the appendix uses no shift and no factor $k/2$, and its bound fails: see E1. This is the
repair. Its bound on the cost of the steps is false without $k/2$; whether the bound on the regret
is, we do not know. Theorems 2 and 3 prove the cases $k = 1$ and $k = 0$.
"""

from typing import Any

from sympy import And, Eq, Max, Or

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games import any_index
from proofs_check.claims.mathematics import estimates
from proofs_check.claims.paper import lemma2, lemma3, weights
from proofs_check.claims.symbols.bounds import first_term
from proofs_check.notation import (
    HALF,
    REGRET,
    a,
    bregman,
    comparator,
    estimate,
    f,
    g,
    grad_conjugate,
    grad_psi,
    index_range,
    iterate_range,
    k,
    loss,
    m,
    p,
    p_t,
    power,
    r,
    shift,
    step_cost,
    x,
)
from proofs_check.sums import Argument, Result, Setting, Term, expected_sum, mean, sum_t

claim = Claim(section="A.3", errata=("e1",))

FACTOR = Max(1, k / 2)


def algorithm(k: Any) -> Setting:
    """Algorithm 1 on the simplex set, with losses in [0, 1] and the shift 1."""
    losses = Setting([loss >= 0, loss <= 1, Eq(shift, 1)])
    return losses | weights.simplex_set(k) | estimates.ESTIMATES


def up_to_the_costs(by: Argument, k: Any) -> None:
    """Under `algorithm(k)`, begin the chain of Theorems 1 to 3. It reaches the steps' costs."""
    by.start(REGRET)
    by.equals(
        expected_sum((loss - shift) * (comparator - p_t)),
        "The weights sum to 1, so the shift cancels.",
        by.use(weights.shift_cancels()),
    )
    by.at_most(
        mean(lemma2.GAINED),
        "The estimates are unbiased, except at a weight of 0, where they can be too high."
        if k.is_Symbol
        else "No weight is 0, so the estimates are unbiased, and nothing is lost here.",
        by.use(estimates.unbiased()),
    )
    by.at_most(
        first_term(k) + mean(lemma2.costs(k)) / a,
        r"Take the mean of Lemma 2, in which $\sum_i B(u_i, p_{1,i}) \leq \rho n^{-k}$.",
        mean(by.use(lemma2.on_the_simplex_set(k))),
        mean(by.use(weights.distance_from_start(k))) / a,
    )


@proof(claim, faults={"m >= 0.9": {"least": 0.9}})
def bernoulli(least: Any = 1) -> Proof:
    r"""Bernoulli's inequality holds.

    For $m \geq 1$ the power is convex, and this is its tangent at 1.
    """
    return prove(1 + m * (x - 1) <= x**m, given=[x > 0, m >= least], taylor=(x, 1, 2))


@proof(claim, faults={"0.99 k": {"factor": 0.99}})
def f_is_above_a_square(factor: Any = 1) -> Proof:
    r"""For $k \geq 2$ the divergence is at least quadratic.

    Multiply Bernoulli's inequality for $m = k - 1$ by $x$.
    """
    goal = (x - 1) ** 2 / (factor * k) <= f(x, k)
    return prove(goal, given=[k >= 2, x > 0], using=[bernoulli().at(m=k - 1)])


@proof(claim, faults={"0.495 k for k/2": {"half": 0.495}})
def any_gain(half: Any = HALF) -> Proof:
    r"""For $k \geq 2$, what a step from $p$ to $r$ can gain is bounded, whatever the sign of $g$.

    $B(r, p)$ is $p^k f_k(r / p)$. Bound that by a square, and complete the square.
    """
    return prove(
        g * (r - p) - bregman(r, p, k) <= half * k * p ** (2 - k) * g**2 / 2,
        given=[k >= 2, p > 0, r > 0],
        using=[p**k * f_is_above_a_square().at(x=r / p)],
    )


@proof(
    claim,
    covers="(14)",
    faults={"0.499 for 1/2": {"half": 0.499}, "no factor k/2": {"least": 1}},
)
def cost_of_a_step(half: Any = HALF, least: Term = k / 2) -> Proof:
    r"""The cost of a step is at most quadratic.

    If $(k - 2) g \geq 0$, Lemma 3 gives (14), with $m = 1$. Otherwise the cost is what the best
    step gains, and $m = k/2$.
    """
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


@proof(
    claim,
    role="result",
    on=any_index.games,
    covers="(16)",
    faults={"no factor k/2": {"factor": 1}},
)
def theorem(factor: Term = FACTOR) -> Result:
    """The theorem holds for every $k$ but 0 and 1."""
    by, gain, first = Argument(algorithm(k)), a * estimate, first_term(k)
    by.give(by.use(estimates.sign().at(**estimates.THIS_DRAW)))
    by.give(by.use(estimates.cost_is_finite().at(p=p_t, g=gain)))
    up_to_the_costs(by, k)
    by.at_most(
        first + factor * a / 2 * expected_sum(power(p_t, 2 - k) * estimate**2),
        "The shift makes each gain at most 0, so the cost of a step is at most quadratic.",
        expected_sum(by.use(cost_of_a_step().at(p=p_t, g=gain, m=factor))) / a,
    )
    by.at_most(
        first + factor * a / 2 * mean(sum_t(estimates.powers(k))),
        "Bound the second moment of the estimates, with $S_t = 1$.",
        factor * a / 2 * by.use(estimates.second_moment()),
        factor * a / 2 * mean(sum_t(estimates.powers(k) * by.use(weights.sum_is_one()))),
    )
    return by.result()


any_index.add_cross_checks(claim, theorem)
