r"""Lemma 3: the cost of a step is at most quadratic.

Let $k$ be neither 0 nor 1, and let $u$ and $v$ lie inside the conjugate's domain. The appendix
takes the largest curvature between $u$ and $v$, which is at one of the two ends. Both of its sides
are sums over coordinates, so one coordinate is enough.
"""

from typing import Any

from sympy import Derivative, Eq, Max, Min, Symbol

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games import curvatures
from proofs_check.claims.mathematics import bregman as facts
from proofs_check.notation import HALF, dual_bregman, index_range, k, s, u
from proofs_check.sums import Term, define

claim = Claim(section="A.3", errata=("e2",))

v = Symbol("v", real=True)
INSIDE = [*index_range(k), (k - 1) * u > 0, (k - 1) * v > 0]
EXPONENT, cost = k / (k - 1) - 2, dual_bregman(u, v, k)
curvature = define(
    "H", s, body=((k - 1) * s) ** EXPONENT, meaning="The curvature of the mirror map's conjugate."
)


@proof(claim, covers="A.3 Taylor", faults={"the curvature taken at u": {"at": u}})
def remainder(at: Term = v) -> Proof:
    """The cost has the slope in $v$ of Taylor's remainder.

    Both are 0 at $v = u$. The remainder is the integral of $(u - s) H(s)$ from $v$ to $u$.
    """
    return prove(Eq(Derivative(cost, v), -(u - v) * curvature(at)), given=INSIDE)


@proof(claim, covers="A.3 exponent", faults={"k - 1 for k - 2": {"two": 1}})
def curvature_is_monotone(two: Any = 2) -> Proof:
    r"""The curvature rises with $s$ for $k \leq 2$, and falls for $k \geq 2$."""
    return prove(
        curvature(u) <= curvature(v),
        given=[*INSIDE, (k - two) * (u - v) >= 0],
        using=[facts.powers_are_monotone().at(x=(k - 1) * v, y=(k - 1) * u, m=EXPONENT)],
    )


@proof(claim, faults={"0.499 for 1/2": {"half": 0.499}})
def largest_at_v(half: Any = HALF) -> Proof:
    """The cost is at most quadratic where the curvature is largest at $v$.

    The slack and its slope are 0 at $u = v$, and its second derivative in $u$ is $H(v) - H(u)$.
    """
    return prove(
        cost <= half * (u - v) ** 2 * curvature(v),
        given=[*INSIDE, (k - 2) * (u - v) >= 0],
        taylor=(u, v, 2),
        using=[curvature_is_monotone()],
    )


@proof(claim, faults={"0.499 for 1/2": {"half": 0.499}})
def largest_at_u(half: Any = HALF) -> Proof:
    """The cost is at most quadratic where the curvature is largest at $u$.

    The slack is 0 at $v = u$, and its slope in $v$ is $(v - u) (H(u) - H(v))$.
    """
    return prove(
        cost <= half * (u - v) ** 2 * curvature(u),
        given=[*INSIDE, (k - 2) * (u - v) <= 0],
        taylor=(v, u, 1),
        using=[curvature_is_monotone().at(u=v, v=u)],
    )


@proof(
    claim,
    role="result",
    covers="Lemma 3",
    faults={"0.499 for 1/2": {"half": 0.499}, "the least curvature": {"extreme": Min}},
)
def lemma(half: Any = HALF, extreme: Any = Max) -> Proof:
    """The cost is at most quadratic, with the larger of the two curvatures.

    One of the last two steps applies.
    """
    return prove(
        cost <= half * (u - v) ** 2 * extreme(curvature(u), curvature(v)),
        given=INSIDE,
        cases=[(k - 2) * (u - v) >= 0, curvature(u) > curvature(v)],
        using=[largest_at_v(), largest_at_u()],
    )


curvatures.add_search(claim)
