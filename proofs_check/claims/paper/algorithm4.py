r"""Algorithm 4: one descent finds the projection, for k = 2 on the relaxed set.

Write $q = n w$ for a weight to project. By B.4 the projection moves it a share $\alpha$ of the way
to 1, and then applies the floor. That $\alpha$ is the least in $[0, 1]$ at which the divergence $D$
is at most $\rho$. The tree holds the weights in their order, so the descent is a binary search for
the least weight that ends above the floor. Any number of weights may end on it.

A weight at or above the floor stays there, so at such a node the descent goes left. At any other,
it computes $D$ at the node's breakpoint $\beta$. By induction on its depth, all the nodes to the
left of the present subtree end on the floor, and all those to its right end at or above it. At the
bottom, a closed form gives $\alpha$. For the printed version, see E5 and E6.
"""

from typing import Any

from sympy import And, Eq, Implies, Max, sqrt, symbols

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games.algorithm4 import add_checks
from proofs_check.notation import delta, rho
from proofs_check.sums import Term, define

claim = Claim(section="C", errata=("e5", "e6"))

q, r, alpha, beta = symbols("q r alpha beta", real=True)
FLOOR = [delta > 0, delta <= 1]
AT_THE_BREAKPOINT = [*FLOOR, q < delta, Eq(beta, (delta - q) / (1 - q))]

shrunk = define(
    "shrunk",
    q,
    alpha,
    body=(1 - alpha) * q + alpha,
    tex=r"\mathrm{shrunk}",
    meaning="A weight on its way to 1, before the floor is applied.",
)
charge = define(
    "charge",
    q,
    alpha,
    body=(Max(delta, shrunk(q, alpha)) - 1) ** 2 / 2,
    tex=r"\mathrm{charge}",
    meaning="What that weight adds to $D$, after the floor is applied.",
)


@proof(claim, faults={"alpha above 1": {"largest": 1.01}})
def stays_above(largest: Term = 1) -> Proof:
    """A weight at or above the floor stays there, because it moves part of the way to 1."""
    given = [*FLOOR, q >= delta, alpha >= 0, alpha <= largest]
    return prove(shrunk(q, alpha) >= delta, given=given)


@proof(claim, faults={"D rises with alpha": {"sign": -1}})
def monotone(sign: int = 1) -> Proof:
    r"""Each term of $D$ falls as $\alpha$ rises."""
    given = [*FLOOR, alpha >= 0, alpha <= beta, beta <= 1]
    return prove(sign * charge(q, beta) <= sign * charge(q, alpha), given=given)


@proof(claim, faults={"a weight above 1, which line 4 allows": {"where": q > 1}})
def breakpoint_of_a_weight(where: Any = q < delta) -> Proof:
    r"""A weight under the floor reaches it at its breakpoint $\beta$, which lies in $(0, 1]$."""
    goal = And(Eq(shrunk(q, beta), delta), beta > 0, beta <= 1)
    return prove(goal, given=[delta > 0, delta < 1, where, Eq(beta, (delta - q) / (1 - q))])


@proof(claim, faults={"the floored weights not charged": {"share": 0}})
def divergence_at_a_breakpoint(share: int = 1) -> Proof:
    """There the smaller weights $r$ lie on the floor, and the floor leaves the larger ones alone.

    So $D$ at the breakpoint needs only the count and the sum of squares of the larger weights,
    which the descent keeps.
    """
    smaller = Implies(r <= q, Eq(charge(r, beta), share * (1 - delta) ** 2 / 2))
    larger = Implies(r >= q, Eq(charge(r, beta), (1 - beta) ** 2 * (r - 1) ** 2 / 2))
    return prove(And(smaller, larger), given=AT_THE_BREAKPOINT)


@proof(
    claim,
    covers="Algorithm 4",
    faults={"the branches swapped, as the comments have them": {"sign": -1}},
)
def which_way(sign: int = 1) -> Proof:
    r"""If $D$ at the breakpoint exceeds $\rho$, the larger weights end at or above the floor.

    The descent then goes left. Otherwise the smaller weights end on the floor, and it goes right.
    Of the two implications in the range, the first says that $D$ falls, and the second that
    $\alpha$ is the least that is feasible.
    """
    D_alpha, D_beta = symbols("D_alpha D_beta", real=True)
    least = [Implies(alpha <= beta, D_beta <= D_alpha), Implies(D_beta <= rho, alpha <= beta)]
    left = Implies(And(sign * D_beta > sign * rho, r >= q), shrunk(r, alpha) >= delta)
    right = Implies(And(sign * D_beta <= sign * rho, r <= q), shrunk(r, alpha) <= delta)
    given = [*AT_THE_BREAKPOINT, alpha >= 0, alpha <= 1, D_alpha <= rho, *least]
    return prove(And(left, right), given=given)


@proof(claim, covers="Algorithm 4", faults={"the floored weights not charged": {"share": 0}})
def closed_form(share: Term = 1) -> Proof:
    r"""Once the floored weights are known, a closed form makes $D = \rho$.

    Here $m$ is their number, and $Q$ is the sum of $(q - 1)^2$ over the others. If it gives a
    negative $\alpha$, the ball is slack, and $\alpha$ is 0.
    """
    m, Q = symbols("m Q", real=True)
    left = 2 * rho - share * m * (1 - delta) ** 2
    goal = Eq((1 - alpha) ** 2 * Q / 2 + m * (1 - delta) ** 2 / 2, rho)
    return prove(goal, given=[Q > 0, left > 0, Eq(alpha, 1 - sqrt(left / Q))])


add_checks(claim)
