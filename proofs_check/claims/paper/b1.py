"""B.1: the projection for k < 1, k != 0.

With b = w^(k-1) + (k - 1) eta, k* = k / (k - 1) and R = n^k / (k (k - 1) rho + n), the appendix has

    lambda(eta) = max(0, R^(1/k*) |b|_k* - 1),   p(eta) = (1 + lambda)^(1-k*) b^(k*-1),

and the projection of w is p(eta) where the dual L(eta) is stationary. Its display of L'(eta) is
illegible in the scan, so that is derived: L'(eta) = 1 - sum p(eta). The formulas need R > 0; for
0 < k < 1 and a larger rho the ball holds the whole simplex, and lambda = 0.
"""

from typing import Any

from sympy import And, Eq, Ne

from fast.internal import Vector, b1_power
from proofs_check import Claim, Run, prove
from proofs_check._prover.prove import Proof
from proofs_check._prover.steps import proof
from proofs_check._prover.sums import Argument, Result, Setting, sum_i
from proofs_check.claims._duality import (
    FORMULAS,
    HERE,
    TOL,
    Lagrangian,
    Point,
    add_reference_check,
    bisections,
    eta,
    lam,
    target,
)
from proofs_check.claims._notation import (
    COORDINATE,
    Guard,
    Statement,
    Term,
    k,
    n,
    p,
    positive_part,
    power,
    rho,
    u,
    w,
    weight_range,
    y,
)
from proofs_check.claims.paper.lemma2 import divergence_is_nonnegative
from proofs_check.claims.paper.lemma3 import powers_are_monotone

claim = Claim(
    r"\lambda(\eta) = \left( \left( \frac{n^k}{k (k - 1) \rho + n} \right)^{1 / k_*} "
    r"\| w^{k-1} + (k - 1) \eta \|_{k_*} - 1 \right)_+",
    r"p(\eta) = (1 + \lambda(\eta))^{1 - k_*} (w^{k-1} + (k - 1) \eta)^{k_* - 1}",
    section="B.1",
)

K_STAR, BUDGET = k / (k - 1), k * (k - 1) * rho + n
RANGES = [k < 1, Ne(k, 0), n > 0]


def b(w: Term, eta: Term) -> Term:
    return w ** (k - 1) + (k - 1) * eta


def weight(w: Term, eta: Term, lam: Term) -> Term:
    return (1 + lam) ** (1 - K_STAR) * b(w, eta) ** (K_STAR - 1)


def scaled_norm(y: Term) -> Term:
    """R^(1/k*) |b|_k*, where y is the sum of b^k*."""
    return (n**k / BUDGET * y) ** (1 / K_STAR)


def multiplier(y: Term) -> Term:
    return Guard(BUDGET, positive_part(scaled_norm(y) - 1))


def used(p: Term) -> Term:
    return (power(n * p, k) - 1) / (k * (k - 1))


def setting(point: Point) -> Setting:
    ranges = [
        rho > 0,
        target > 0,
        b(target, point.eta) > 0,
        point.y > 0,
        point.lam >= 0,
        point.p > 0,
    ]
    formulas = [
        Eq(point.y, sum_i(b(target, point.eta) ** K_STAR)),
        Eq(point.lam, multiplier(point.y)),
        Eq(point.p, weight(target, point.eta, point.lam)),
    ]
    return Setting([*RANGES, *ranges], {FORMULAS: formulas})


def least(point: Point, rival: Term) -> Any:
    return stationarity().at(p=point.p, u=rival, w=target, eta=point.eta, lam=point.lam)


L = Lagrangian(k, n**-k, used, setting, least)
INDICES = (-2.0, -0.5, 0.5)


def solve(w: Vector, rho: float, k: float) -> Any:
    return b1_power(w, rho, k, TOL)


def models(run: Run) -> Any:
    return bisections(run, L, solve, INDICES)


ONE_WEIGHT = [*RANGES, w > 0, b(w, eta) > 0, lam >= 0, Eq(p, weight(w, eta, lam))]


@proof(
    claim,
    r"(1 + \lambda) p^{k-1} = w^{k-1} + (k - 1) \eta "
    r"\Rightarrow \mathcal{L}(p) \leq \mathcal{L}(u)",
    covers=("B.1 Lagrangian", "B.1 stationarity"),
    faults={"eta with the other sign": {"sign": -1}},
)
def stationarity(sign: Any = 1) -> Proof:
    """p(eta) minimises the Lagrangian in each coordinate: u costs (1 + lambda) B(u, p) more."""
    return prove(
        L.term(p, w, sign * eta, lam) <= L.term(u, w, sign * eta, lam),
        given=[*ONE_WEIGHT, *weight_range(u, k)],
        cases=[u > 0],
        using=[(1 + lam) * divergence_is_nonnegative(k).at()],
    )


def total_used(y: Term, lam: Term, count: Term = n) -> Term:
    return (n**k * (1 + lam) ** -K_STAR * y - count) / (k * (k - 1))


@proof(claim, r"p^k = (1 + \lambda)^{-k_*} b^{k_*}", faults={"b^k": {"exponent": k}})
def use_of_the_ball(exponent: Term = K_STAR) -> Proof:
    """So the constraint depends on b only through its norm."""
    return prove(Eq(used(p), total_used(b(w, eta) ** exponent, lam, 1)), given=ONE_WEIGHT)


@proof(
    claim,
    r"D(p(\eta)) \leq \rho, \quad \lambda(\eta) (D(p(\eta)) - \rho) = 0",
    covers="B.1 lambda",
    faults={"2 rho for rho": {"share": 2}},
)
def complementarity(share: Any = 1) -> Proof:
    """With lambda(eta) the constraint holds, and with equality if lambda(eta) > 0."""
    excess = total_used(y, lam) - share * rho
    return prove(
        And(excess <= 0, Eq(lam * excess, 0)),
        given=[*RANGES, rho > 0, y > 0, lam >= 0, Eq(lam, multiplier(y))],
        cases=[BUDGET > 0, Guard(BUDGET, scaled_norm(y) - 1) > 0, k < 0],
        using=[
            powers_are_monotone().at(x=1, y=scaled_norm(y), m=K_STAR),
            powers_are_monotone().at(x=scaled_norm(y), y=1, m=K_STAR),
        ],
    )


def slackness(by: Argument, point: Point) -> list[Statement]:
    total, *formulas = setting(point).assumed[FORMULAS]
    each = use_of_the_ball().at(p=point.p, w=target, eta=point.eta, lam=point.lam)
    summed = by.summed(by.use(each, *formulas), COORDINATE)
    met = by.use(complementarity().at(y=point.y, lam=point.lam), *formulas)
    return [by.algebra(goal, total, summed, met) for goal in L.slackness(point)]


@proof(
    claim,
    r"\lambda'(\eta) = (k - 1) R^{1 / k_*} \left( \sum_i b_i^{k_*} \right)^{1 / k_* - 1} "
    r"\sum_i b_i^{k_* - 1}",
    covers="B.1 lambda slope",
    faults={"k for k - 1": {"less": 0}},
)
def slope_of_lambda(less: Any = 1) -> Proof:
    """The printed slope of a positive lambda is right, term by term."""
    printed = (k - less) * (n**k / BUDGET) ** (1 / K_STAR) * y ** (1 / K_STAR - 1)
    chain_rule = scaled_norm(y).diff(y) * (b(w, eta) ** K_STAR).diff(eta)
    goal = Eq(chain_rule, printed * b(w, eta) ** (K_STAR - 1))
    return prove(goal, given=[*RANGES, BUDGET > 0, y > 0, w > 0, b(w, eta) > 0])


@proof(
    claim,
    r"L(\eta_2) \leq L(\eta) + (\eta_2 - \eta) (1 - \sum_i p_i(\eta))",
    on=models,
    covers=("B.1 dual", "B.1 dual slope"),
    faults={"the slope with the other sign": {"sign": -1}},
)
def dual_is_concave(sign: Any = 1) -> Result:
    """The dual lies below each line of slope 1 - sum p. So the slope falls, and can be bisected."""
    return L.concave_in_eta(slackness, sign)


@proof(
    claim,
    r"\sum_i p_i(\eta) = 1 \Rightarrow p(\eta) = \mathrm{argmin}_{u \in \mathcal{P}} B(u, w)",
    role="result",
    on=models,
    covers="(17)",
    faults={"1% nearer than the nearest": {"factor": 0.99}},
)
def projection(factor: Any = 1) -> Result:
    """Where the slope is 0, p(eta) lies in the set, and no point of the set is nearer to w."""
    peak = Eq(sum_i(HERE.p), 1)
    by = L.at_the_peak(peak)
    return L.projection(by, peak, slackness(by, HERE), factor)


add_reference_check(claim, INDICES)
