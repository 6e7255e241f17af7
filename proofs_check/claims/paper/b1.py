r"""B.1: the projection for k < 1, k != 0.

The projection of $w$ minimises $\sum_i B(p_i, w_i)$ over the simplex set. For each $\eta$ the
appendix gives the multiplier $\lambda(\eta)$ and the weights $p(\eta)$ in closed form, and bisects
on the slope of the dual $L(\eta)$. Its display of that slope is illegible in the scan, so it is
derived: $L'(\eta) = 1 - \sum_i p_i(\eta)$. For $0 < k < 1$ a large ball holds the whole simplex,
and then $\lambda = 0$. With the positive part of $b$, the weights serve $k > 1$.
"""

from typing import Any

from sympy import And, Derivative, Eq, Max, Ne, Or

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games import projections
from proofs_check.claims.mathematics import bregman as facts
from proofs_check.claims.mathematics import optimality
from proofs_check.claims.symbols.one_step import (
    FORMULAS,
    PEAK,
    eta_2,
    excess,
    lagrangian,
    lam_2,
    stationary,
    target,
    weights,
    weights_2,
    y_2,
)
from proofs_check.notation import (
    bregman,
    comparator,
    divergence,
    eta,
    grad_psi,
    index_range,
    k,
    lam,
    p,
    power,
    psi,
    rho,
    theta,
    u,
    w,
    weight_range,
    x,
    y,
)
from proofs_check.sums import Argument, Guard, Result, Setting, Term, define, n, sum_i

claim = Claim(section="B.1")

K_STAR, RANGES = k / (k - 1), [k < 1, Ne(k, 0), n > 0, rho > 0]
b = define("b", w, eta, body=w ** (k - 1) + (k - 1) * eta, meaning="B.1's shifted power of $w$.")
BUDGET = define(
    "A", body=k * (k - 1) * rho + n, meaning=r"The ball's bound on $\sum_i (n p_i)^k$, in B.1."
)()
scaled_norm = define(
    "N",
    y,
    body=(n**k / BUDGET * y) ** (1 / K_STAR),
    meaning="The norm of $b$ with the exponent $k/(k-1)$, scaled. $y$ is the sum of the powers.",
)
multiplier = define(
    "lambda_B1",
    y,
    body=Guard(BUDGET, Max(0, scaled_norm(y) - 1)),
    tex=r"\lambda_{B.1}",
    meaning=r"B.1's $\lambda(\eta)$.",
)
weight = define(
    "p_B1",
    x,
    lam,
    body=power(x / (1 + lam), 1 / (k - 1)),
    tex="p_{B.1}",
    meaning="B.1's weight, at $x = b$.",
)


def formulas(p: Term, eta: Term, lam: Term, y: Term) -> Setting:
    each = b(target, eta)
    equations = [Eq(y, sum_i(each**K_STAR)), Eq(lam, multiplier(y)), Eq(p, weight(each, lam))]
    return Setting([*RANGES, target > 0, each > 0, y > 0, lam >= 0, p > 0], {FORMULAS: equations})


HERE, THERE = formulas(weights, eta, lam, y), formulas(weights_2, eta_2, lam_2, y_2)
SUM, _, _ = HERE.assumed[FORMULAS]
models = projections.Bisection((-2.0, -0.5, 0.5), HERE | THERE)


@proof(claim, covers="B.1 stationarity", faults={"eta with the other sign": {"sign": -1}})
def stationarity(sign: Any = 1) -> Proof:
    r"""The weight is stationary, for every k but 0 and 1.

    Where it is positive, $(1 + \lambda) \nabla\psi(p) = \theta + \eta$. For $k > 1$ it is 0 where
    $\theta + \eta \leq 0$.
    """
    base = (k - 1) * (theta + eta)
    return prove(
        stationary(theta, p, u, sign * eta, lam, k),
        given=[*index_range(k), lam >= 0, u >= 0, Or(k > 1, base > 0), Eq(p, weight(base, lam))],
        cases=[base > 0],
    )


@proof(claim, faults={"b^k": {"exponent": k}})
def use_of_the_ball(exponent: Term = K_STAR) -> Proof:
    """At $x = b$, a weight's term in the constraint is a multiple of a term of $y$."""
    goal = Eq(psi(p, k), (1 + lam) ** -K_STAR * x**exponent / (k * (k - 1)))
    return prove(goal, given=[*RANGES[:2], x > 0, lam >= 0, Eq(p, weight(x, lam))])


@proof(claim, covers="B.1 lambda", faults={"2 rho for rho": {"share": 2}})
def choice_of_lambda(share: Any = 1) -> Proof:
    r"""$\lambda(\eta)$ meets the constraint, and with equality if it is positive."""
    over = ((1 + lam) ** -K_STAR * y - n ** (1 - k)) / (k * (k - 1)) - share * n**-k * rho
    return prove(
        And(over <= 0, Eq(lam * over, 0)),
        given=[*RANGES, y > 0, lam >= 0, Eq(lam, multiplier(y))],
        cases=[BUDGET > 0, Guard(BUDGET, scaled_norm(y) - 1) > 0, k < 0],
        using=[
            facts.powers_are_monotone().at(x=1, y=scaled_norm(y), m=K_STAR),
            facts.powers_are_monotone().at(x=scaled_norm(y), y=1, m=K_STAR),
        ],
    )


@proof(claim, on=models, faults={"a constraint that never binds": {"margin": 0.01}})
def slackness(margin: Any = 0) -> Result:
    r"""Complementary slackness holds at every $\eta$."""
    by, over = Argument(HERE), excess(weights, k) + margin
    used = by.use(use_of_the_ball().at(p=weights, x=b(target, eta)))
    slack = by.have(
        And(over <= 0, Eq(lam * over, 0)),
        "Sum the use of the ball over the coordinates.",
        sum_i(used),
        by.fact(SUM),
        by.use(choice_of_lambda()),
    )
    return by.result(slack)


@proof(claim, covers="B.1 lambda slope", faults={"k for k - 1": {"less": 0}})
def slope_of_lambda(less: Any = 1) -> Proof:
    r"""The printed slope of a positive $\lambda$ is right, term by term of the chain rule."""
    chain_rule = Derivative(scaled_norm(y), y) * Derivative(b(w, eta) ** K_STAR, eta)
    printed = (k - less) * (n**k / BUDGET) ** (1 / K_STAR) * y ** (1 / K_STAR - 1)
    goal = Eq(chain_rule, printed * b(w, eta) ** (K_STAR - 1))
    return prove(goal, given=[*RANGES, BUDGET > 0, y > 0, w > 0, b(w, eta) > 0])


@proof(
    claim,
    on=models,
    covers=("B.1 Lagrangian", "B.1 dual", "B.1 dual slope"),
    faults={"the slope with the other sign": {"sign": -1}},
)
def dual_is_concave(sign: Any = 1) -> Result:
    r"""The dual lies below its line of slope $1 - \sum_i p_i$, as bisection needs."""
    return below_the_tangent(HERE | THERE, k, stationarity(), slackness(), sign)


def below_the_tangent(
    setting: Setting, k: Any, stationary_weight: Proof, slack_weights: Result, sign: Any
) -> Result:
    """The proof of that step, from a section's stationarity and slackness. B.3 uses it too."""
    by, theta = Argument(setting), grad_psi(target, k)
    second = {"theta": theta, "eta": eta_2, "lam": lam_2, "p": weights_2, "u": weights}
    slack, over = by.use(slack_weights), excess(weights, k)
    inside = by.have(over <= 0, "The weights meet the constraint.", slack)
    tight = by.have(Eq(lam * over, 0), r"They meet it with equality unless $\lambda = 0$.", slack)
    by.start(lagrangian(theta, weights_2, eta_2, lam_2, k))
    by.at_most(
        lagrangian(theta, weights, eta_2, lam_2, k),
        "At its own multipliers $q$ is stationary, and so minimises the Lagrangian.",
        by.use(optimality.least(k).at(**second), by.use(stationary_weight.at(**second))),
    )
    by.at_most(
        lagrangian(theta, weights, eta, lam, k) + sign * (eta_2 - eta) * (1 - sum_i(weights)),
        "The Lagrangian is linear in the multipliers.",
        lam_2 * inside,
        -tight,
    )
    return by.result()


@proof(claim, role="result", on=models, covers="(17)", faults=optimality.NEARER)
def projection(factor: Any = 1) -> Result:
    """Where the dual's slope is 0, $p$ is the point of the set nearest to $w$."""
    return nearest_at_the_peak(HERE, k, stationarity(), slackness(), factor)


def nearest_at_the_peak(
    setting: Setting, k: Any, stationary_weight: Proof, slack_weights: Result, factor: Any
) -> Result:
    """The proof of that step, which B.3 also uses."""
    peak, same_sum = Eq(sum_i(weights), 1), Eq(sum_i(comparator), 1)
    rival = Setting(weight_range(comparator, k), where=[same_sum, divergence(comparator, k) <= rho])
    by = Argument(setting | rival | Setting(assumed={PEAK: [peak]}))
    used = divergence(weights, k)
    member = by.have(
        And(used <= rho, Eq(lam * (used - rho), 0)),
        "The weights sum to 1, so the constraint is the ball's.",
        by.use(slack_weights),
        by.use(optimality.constraint(k).at(u=weights)),
        by.fact(peak),
    )
    each = by.use(stationary_weight.at(theta=grad_psi(target, k), p=weights, u=comparator))
    by.start(sum_i(bregman(weights, target, k)))
    by.at_most(
        factor * sum_i(bregman(comparator, target, k)),
        "So the KKT conditions hold.",
        by.use(optimality.nearest(k), each, member, by.fact(peak), by.fact(same_sum)),
    )
    return by.result(member)


models.add_reference_check(claim)
