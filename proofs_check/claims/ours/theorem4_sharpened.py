r"""Theorem 4, sharpened: a square root with small constants.

Losses of one sign push every weight to one side of $1/n$. Losses in $[0, 1]$ then give the $V > 1$
that solves $f_k(V) = \rho / n$, and losses in $[-1, 0]$ give $V = \delta^{1-k}$. The appendix has
$16 C^3 \delta^{1-k}$ for both.
"""

from functools import partial
from typing import Any

from sympy import Eq, Implies

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games import relaxed
from proofs_check.claims.mathematics import bregman as facts
from proofs_check.claims.mathematics import estimates, step_size
from proofs_check.claims.paper import b4, theorem4, weights
from proofs_check.claims.symbols.bounds import V
from proofs_check.claims.symbols.one_step import stationary
from proofs_check.notation import (
    a,
    delta,
    estimate,
    f,
    g,
    grad_psi,
    k,
    lam,
    lam_t,
    loss,
    mass,
    p,
    p_next,
    p_t,
    r,
    rho,
    w,
)
from proofs_check.sums import Argument, Result, Setting, Statement, Term, n, sum_i

claim = Claim()

FLOOR_V, SIGNS = delta ** (1 - k), (1, -1)


def beyond(weight: Term, middle: Term, sign: int) -> Statement:
    return weight >= middle if sign > 0 else weight <= middle


@proof(claim, each=SIGNS, faults={"a gain of the other sign": {"flip": -1}})
def one_step(sign: int, flip: Any = 1) -> Proof:
    """A stationary step from $p$ to $r$ shrinks towards the uniform weight $w$, never past it.

    If it passed $w$, both factors of the stationarity condition would have one sign.
    """
    is_stationary = stationary(grad_psi(p, k) + g, r, w, lam * grad_psi(w, k), lam, k)
    given = [k > 1, p > 0, r > 0, w > 0, lam >= 0, flip * sign * g >= 0, is_stationary]
    return prove(Implies(beyond(p, w, sign), beyond(r, w, sign)), given=given)


@proof(
    claim,
    each=SIGNS,
    on=lambda run, sign: relaxed.games(run, (sign,)),
    faults={"the other side": {"flip": -1}},
)
def one_side(sign: int, flip: Any = 1) -> Result:
    """The weights stay on the side of $1/n$ to which the losses push them."""
    by = Argument(theorem4.ALGORITHM | Setting([sign * loss >= 0]))
    pushed = by.use(estimates.sign().at(**estimates.THIS_DRAW))
    kkt = by.use(b4.stationarity(k).at(theta=weights.theta(k), p=p_next, u=1 / n, lam=lam_t))
    step = one_step(sign).at(p=p_t, r=p_next, w=1 / n, g=a * estimate, lam=n**k * lam_t)
    side = by.induction(
        beyond(n * p_t, 1, flip * sign),
        "They start at $1/n$, and B.4's formula makes each step stationary.",
        by.fact(weights.UNIFORM),
        by.use(step, pushed, kkt),
    )
    return by.result(side)


@proof(
    claim,
    role="result",
    on=partial(relaxed.games, signs=(1,), tuning=V),
    faults={"V = 1": {"bound": 1}},
)
def for_gains(bound: Term = V) -> Result:
    """The bound holds for losses of at least 0."""
    root = Eq(rho, n * f(V, k))
    constant = Setting([loss >= 0, V > 1], where=[root])
    by = Argument(theorem4.ALGORITHM | constant | step_size.choice(k, bound))
    slope = grad_psi(V, k) - grad_psi(1, k)
    by.give(by.have(slope > 0, "The divergence rises at $V$."))
    light = by.have(
        mass <= V,
        "Sum its tangents at $V$. The weights lie in the ball, which $V$ alone would fill.",
        sum_i(by.use(facts.convexity(k).at(p=n * p_t, w=V))) / (n * slope),
        by.use(weights.in_the_ball(k)) / (n * slope),
        by.fact(root) / (n * slope),
    )
    theorem4.from_bounds(by, bound, light, by.use(one_side(1)))
    return step_size.finish(by, k, bound)


@proof(
    claim,
    role="result",
    on=partial(relaxed.games, signs=(-1,), tuning=FLOOR_V),
    faults={"the square root of V": {"bound": delta ** ((1 - k) / 2)}},
)
def for_costs(bound: Term = FLOOR_V) -> Result:
    """The bound holds for losses of at most 0."""
    by = Argument(theorem4.ALGORITHM | Setting([loss <= 0]) | step_size.choice(k, bound))
    light = by.have(mass <= 1, "No weight exceeds $1/n$.", sum_i(by.use(one_side(-1))) / n)
    theorem4.from_bounds(by, bound, light, by.use(theorem4.above_the_floor()))
    return step_size.finish(by, k, bound)


relaxed.add_sharpened_checks(claim, for_gains, for_costs)
