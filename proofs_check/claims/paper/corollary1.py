r"""Corollary 1: a square-root rate for k < 1.

Take Theorem 1, bound its sum of $p_{t,i}^{1-k}$, and choose the best step size. For $k < 0$ the
appendix's $C^{1-k}$ can be lowered to $C^{-k}$, which it does not say. Without $C$ the bound is
false.
"""

from typing import Any

from sympy import S

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games import tuning
from proofs_check.claims.mathematics import bregman as facts
from proofs_check.claims.mathematics import step_size
from proofs_check.claims.paper import theorem1, weights
from proofs_check.claims.symbols.bounds import first_term, for_any_step
from proofs_check.notation import REGRET, a, f, k, p, p_t, rho, x
from proofs_check.sums import Argument, Result, Setting, Term, define, mean, n, sum_i, sum_t

claim = Claim(section="A.4")

C = define("C_1", body=(1 - k) * (1 - k * rho) / -k, meaning="Corollary 1's bound on $n p_i$.")()
PRINTED_V, SHARPENED_V, POWERS = C ** (1 - k), C**-k, sum_i(p_t ** (1 - k))
ABOVE_ZERO = Setting([k > 0, k < 1, p_t > 0]) | theorem1.algorithm(k)
BELOW_ZERO = Setting([k < 0, p_t > 0]) | theorem1.algorithm(k)
POSITIVE, NEGATIVE = (0.25, 0.75), (-0.5, -3.0)  # values of k for the games


def from_theorem1(powers: Result, V: Term, factor: Any = 1) -> Result:
    """Theorem 1, with a result that the sum of the powers is at most V n^k."""
    by = Argument(powers.setting | step_size.choice(k, V))
    by.start(REGRET)
    theorem = first_term(k) + a / 2 * mean(sum_t(POWERS))
    by.at_most(theorem, "This is Theorem 1, whose factor is 1 here.", by.use(theorem1.theorem()))
    bounded = a / 2 * mean(sum_t(by.use(powers)))
    by.at_most(for_any_step(k, V), "Bound the sum of the powers in each round.", bounded)
    return step_size.finish(by, k, V, factor)


@proof(claim, faults={"0.999 of the bound": {"factor": 0.999}})
def tangent(factor: Any = 1) -> Proof:
    """For $0 < k < 1$ the power $p^{1-k}$ lies below its tangent at $1/n$.

    It is concave.
    """
    line = n ** (k - 1) * (1 + (1 - k) * (n * p - 1))
    given = [k > 0, k < 1, n > 0, p > 0]
    return prove(p ** (1 - k) <= factor * line, given=given, taylor=(p, 1 / n, 2))


@proof(
    claim,
    on=tuning.Tuning(1).games(*POSITIVE),
    covers="A.4 Hoelder",
    faults={"0.999 of the bound": {"factor": 0.999}},
)
def hoelder(factor: Any = 1) -> Result:
    """For $0 < k < 1$ the sum of the powers is largest at the uniform weights."""
    by = Argument(ABOVE_ZERO)
    by.start(POWERS)
    by.at_most(
        factor * n**k,
        "Sum the tangents. The weights sum to 1.",
        sum_i(by.use(tangent().at(p=p_t))),
        n**k * (1 - k) * by.use(weights.sum_is_one()),
    )
    return by.result()


@proof(
    claim,
    role="result",
    on=tuning.Tuning(1).games(*POSITIVE),
    faults={"0.99 of the bound": {"factor": 0.99}},
)
def above_zero(factor: Any = 1) -> Result:
    """The corollary holds for $0 < k < 1$."""
    return from_theorem1(hoelder(), S.One, factor)


@proof(claim, covers="A.4 constraint", faults={"C 0.1% too small": {"factor": 0.999}})
def weights_are_bounded(factor: Any = 1) -> Proof:
    """For $k < 0$ a weight is bounded, even if it alone uses all of the ball.

    Drop the positive term $x^k$ from $f_k(x)$, and solve for $x$.
    """
    return prove(x <= factor * C, given=[k < 0, x > 0, f(x, k) <= rho])


NO_C = {"C deleted": {"V": 1}}


@proof(claim, on=tuning.Tuning(SHARPENED_V).games(*NEGATIVE), faults=NO_C)
def sum_of_powers(V: Term = SHARPENED_V) -> Result:
    """For $k < 0$ the bound on each weight bounds the sum of the powers."""
    by, used = Argument(BELOW_ZERO), f(n * p_t, k)
    convex = by.use(facts.convexity(k).at(p=n * p_t, w=1))
    positive = by.have(used >= 0, "The divergence lies above its tangent at 1.", convex)
    because = "So each weight's use of the ball is at most that of all of them."
    alone = by.have(used <= rho, because, by.one_term(positive), by.use(weights.in_the_ball(k)))
    ceiling = by.use(weights_are_bounded().at(x=n * p_t), alone)
    largest = by.use(facts.powers_are_monotone().at(x=C, y=n * p_t, m=-k), ceiling)
    by.start(POWERS)
    by.at_most(
        V * n**k,
        "This is the mean of $p_i^{-k}$ under $p$, and no weight exceeds $C_1 / n$.",
        sum_i(n**k * p_t * largest),
        n**k * C**-k * by.use(weights.sum_is_one()),
    )
    return by.result()


@proof(
    claim,
    role="result",
    on=tuning.Tuning(PRINTED_V).games(*NEGATIVE),
    covers="A.4 regret",
    faults=NO_C,
)
def printed(V: Term = PRINTED_V) -> Result:
    """The corollary holds for $k < 0$, as printed.

    It gives away a factor of $C_1$, which is at least 1.
    """
    return from_theorem1(sum_of_powers(), V)


@proof(claim, role="result", on=tuning.Tuning(SHARPENED_V).games(*NEGATIVE), faults=NO_C)
def sharpened(V: Term = SHARPENED_V) -> Result:
    """The corollary holds for $k < 0$ with a smaller power of $C_1$."""
    return from_theorem1(sum_of_powers(), V)


tuning.add_corollary_checks(claim, PRINTED_V, SHARPENED_V)
