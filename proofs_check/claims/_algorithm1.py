"""What the regret theorems assume about Algorithm 1, and the forms that their bounds take."""

from typing import Any

from sympy import Eq, Or, Symbol, sqrt

from proofs_check._prover.sums import Setting, mean, sum_i, sum_t
from proofs_check.claims._notation import (
    Statement,
    T,
    Term,
    a,
    comparator,
    drawn,
    f,
    gain,
    loss,
    mass,
    n,
    p_first,
    p_t,
    power,
    rho,
    shift,
    step_cost,
)
from proofs_check.claims.paper.lemma2 import mirror_steps

V = Symbol("V", real=True)  # a bound on the second moment of the estimated losses


def expected(term: Term) -> Term:
    """E sum_t sum_i."""
    return mean(sum_t(sum_i(term)))


REGRET = expected(loss * (comparator - p_t))


def estimate(p: Term, loss: Term, drawn: Term, mass: Term) -> Term:
    """lhat in one coordinate. A weight of 0 is never drawn."""
    return drawn * mass * (loss - shift) * power(p, -1)


GAIN = Eq(gain, a * estimate(p_t, loss, drawn, mass))
DRAW = "the draw: I is i with chance p_i / S, whatever is known before it"


def draw_law(known: Term) -> Statement:
    """For a term that is known before the draw, S 1{I = i} counts as p_i in the mean."""
    return Eq(expected(mass * drawn * known), expected(p_t * known))


def in_ball(p: Term, k: Any) -> Statement:
    return sum_i(f(n * p, k)) <= rho


def one_round() -> Setting:
    ranges = [n >= 1, T >= 1, a > 0, rho > 0, mass > 0, p_t >= 0, Or(Eq(drawn, 0), Eq(drawn, 1))]
    return Setting(ranges, {"Algorithm 1's gain is a lhat": [GAIN]})


START = Eq(p_first, 1 / n)
IN_THE_SET = "the comparator and the iterates lie in the set"


def algorithm(k: Any) -> Setting:
    facts = {
        "Algorithm 1 starts at the uniform weights": [START],
        IN_THE_SET: [in_ball(comparator, k)],
    }
    return one_round() | mirror_steps(k) | Setting(assumed=facts)


def powers(k: Any) -> Term:
    """The sum of p_ti^(1-k) over the positive weights."""
    return sum_i(power(p_t, 1 - k))


def total_cost(k: Any) -> Term:
    return expected(step_cost(p_t, gain, k))


def first_term(k: Any) -> Term:
    return n**-k * rho / a


def bound_for_any_step(k: Any, V: Term) -> Statement:
    return first_term(k) + a * V * n**k * T / 2 >= REGRET


def best_step(k: Any, V: Term) -> Term:
    return n**-k * sqrt(2 * rho / (V * T))


def bound_for_best_step(V: Term, factor: Any = 1) -> Statement:
    return factor * sqrt(2 * rho * V * T) >= REGRET
