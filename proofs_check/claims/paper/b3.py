r"""B.3: the projection for empirical likelihood.

The projection of $w$ minimises $\sum_i B(p_i, w_i)$ over the simplex set. As in B.1, the appendix
gives $\lambda(\eta)$ and $p(\eta)$ in closed form, and bisects on the slope of the dual $L(\eta)$.
Its displays of the dual and its slope are partly illegible in the scan, so those are derived:
$L'(\eta) = 1 - \sum_i p_i(\eta)$.
"""

from typing import Any

from sympy import And, Derivative, Eq, Max, S, exp, log

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games import projections
from proofs_check.claims.mathematics import optimality
from proofs_check.claims.paper import b1
from proofs_check.claims.symbols.one_step import (
    FORMULAS,
    eta_2,
    excess,
    lam_2,
    stationary,
    target,
    weights,
    weights_2,
    y_2,
)
from proofs_check.notation import eta, lam, p, psi, rho, theta, u, w, x, y
from proofs_check.sums import Argument, Result, Setting, Term, define, n, sum_i

claim = Claim(section="B.3")

k = S.Zero
SCALE = exp(y / n - rho / n)
multiplier = define(
    "lambda_B3",
    y,
    body=Max(0, SCALE - 1),
    tex=r"\lambda_{B.3}",
    meaning=r"B.3's $\lambda(\eta)$, where $y$ is the sum of $\log((1/w_i - \eta)/n)$.",
)
weight = define(
    "p_B3", x, lam, body=(1 + lam) / x, tex="p_{B.3}", meaning=r"B.3's weight, at $x = 1/w - \eta$."
)


def formulas(p: Term, eta: Term, lam: Term, y: Term) -> Setting:
    each = 1 / target - eta
    equations = [Eq(y, sum_i(log(each / n))), Eq(lam, multiplier(y)), Eq(p, weight(each, lam))]
    return Setting([n > 0, target > 0, each > 0, lam >= 0, p > 0], {FORMULAS: equations})


HERE, THERE = formulas(weights, eta, lam, y), formulas(weights_2, eta_2, lam_2, y_2)
SUM, _, _ = HERE.assumed[FORMULAS]
models = projections.Bisection((0.0,), HERE | THERE)


@proof(claim, covers="B.3 Lagrangian", faults={"eta with the other sign": {"sign": -1}})
def stationarity(sign: Any = 1) -> Proof:
    r"""The weight is stationary, because $(1 + \lambda) \nabla\psi(p) = \theta + \eta$."""
    given = [lam >= 0, theta + eta < 0, p > 0, Eq(p, weight(-theta - eta, lam))]
    return prove(stationary(theta, p, u, sign * eta, lam, k), given=given)


@proof(claim, faults={"a flipped sign": {"sign": 1}})
def use_of_the_ball(sign: Any = -1) -> Proof:
    r"""The constraint depends on $\eta$ only through the sum $y$ of these logarithms."""
    goal = Eq(psi(p, k) - psi(1 / n, k), log(x / n) + sign * log(1 + lam))
    return prove(goal, given=[n > 0, x > 0, lam >= 0, Eq(p, weight(x, lam))])


@proof(claim, covers="B.3 lambda", faults={"-rho for rho": {"sign": -1}})
def choice_of_lambda(sign: Any = 1) -> Proof:
    r"""$\lambda(\eta)$ meets the constraint, and with equality if it is positive."""
    over = y - n * log(1 + lam) - sign * rho
    given = [n > 0, lam >= 0, Eq(lam, multiplier(y))]
    return prove(And(over <= 0, Eq(lam * over, 0)), given=given, cases=[SCALE > 1])


@proof(claim, on=models, faults={"a constraint that never binds": {"margin": 0.01}})
def slackness(margin: Any = 0) -> Result:
    r"""Complementary slackness holds at every $\eta$."""
    by, over = Argument(HERE), excess(weights, k) + margin
    used = by.use(use_of_the_ball().at(p=weights, x=1 / target - eta))
    slack = by.have(
        And(over <= 0, Eq(lam * over, 0)),
        "Sum the use of the ball over the coordinates.",
        sum_i(used),
        by.fact(SUM),
        by.use(choice_of_lambda()),
    )
    return by.result(slack)


@proof(claim, covers="B.3 lambda slope", faults={"no 1/n": {"exponent": 0}})
def slope_of_lambda(exponent: Any = 1) -> Proof:
    r"""The printed slope of a positive $\lambda$ is right, term by term of the chain rule."""
    chain_rule = Derivative(SCALE, y) * Derivative(log((1 / w - eta) / n), eta)
    goal = Eq(chain_rule, -SCALE / n**exponent / (1 / w - eta))
    return prove(goal, given=[n > 0, w > 0, eta < 1 / w])


@proof(
    claim,
    on=models,
    covers=("B.3 dual", "B.3 dual slope"),
    faults={"the slope with the other sign": {"sign": -1}},
)
def dual_is_concave(sign: Any = 1) -> Result:
    r"""The dual lies below its line of slope $1 - \sum_i p_i$, as bisection needs."""
    return b1.below_the_tangent(HERE | THERE, k, stationarity(), slackness(), sign)


@proof(claim, role="result", on=models, covers="(17)", faults=optimality.NEARER)
def projection(factor: Any = 1) -> Result:
    """Where the dual's slope is 0, $p$ is the point of the set nearest to $w$."""
    return b1.nearest_at_the_peak(HERE, k, stationarity(), slackness(), factor)


models.add_reference_check(claim)
