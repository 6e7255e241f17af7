"""B.3: the projection for empirical likelihood.

The appendix has

    lambda(eta) = max(0, exp(mean log((1 / w - eta) / n) - rho / n) - 1),
    p(eta) = (1 + lambda) / (1 / w - eta),

and the projection of w is p(eta) where the dual L(eta) is stationary. Its displays of L and L'
are partly illegible in the scan, so those are derived: L'(eta) = 1 - sum p(eta).
"""

from typing import Any

from sympy import And, Eq, S, exp, log

from fast.internal import Vector, b3_empirical_likelihood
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
    Statement,
    Term,
    n,
    p,
    positive_part,
    rho,
    u,
    w,
    y,
)
from proofs_check.claims.paper.lemma2 import divergence_is_nonnegative

claim = Claim(
    r"\lambda(\eta) = \left( \exp \left( \frac{1}{n} \sum_i \log \frac{1 / w_i - \eta}{n} "
    r"- \frac{\rho}{n} \right) - 1 \right)_+",
    r"p_i(\eta) = \frac{1 + \lambda(\eta)}{1 / w_i - \eta}",
    section="B.3",
)


def weight(w: Term, eta: Term, lam: Term) -> Term:
    return (1 + lam) / (1 / w - eta)


def logarithm(w: Term, eta: Term) -> Term:
    """y is the sum of these."""
    return log((1 / w - eta) / n)


def scale(y: Term) -> Term:
    return exp(y / n - rho / n)


def setting(point: Point) -> Setting:
    formulas = [
        Eq(point.y, sum_i(logarithm(target, point.eta))),
        Eq(point.lam, positive_part(scale(point.y) - 1)),
        Eq(point.p, weight(target, point.eta, point.lam)),
    ]
    ranges = [n > 0, target > 0, point.eta < 1 / target, point.lam >= 0, point.p > 0]
    return Setting(ranges, {FORMULAS: formulas})


def least(point: Point, rival: Term) -> Any:
    return stationarity().at(p=point.p, u=rival, w=target, eta=point.eta, lam=point.lam)


L = Lagrangian(S.Zero, 1, lambda p: -log(n * p), setting, least)


def solve(w: Vector, rho: float, k: float) -> Any:
    return b3_empirical_likelihood(w, rho, TOL)


def models(run: Run) -> Any:
    return bisections(run, L, solve, (0.0,))


ONE_WEIGHT = [n > 0, w > 0, eta < 1 / w, lam >= 0, Eq(p, weight(w, eta, lam))]


@proof(
    claim,
    r"p = (1 + \lambda) / (1 / w - \eta) \Rightarrow \mathcal{L}(p) \leq \mathcal{L}(u)",
    covers="B.3 Lagrangian",
    faults={"eta with the other sign": {"sign": -1}},
)
def stationarity(sign: Any = 1) -> Proof:
    """p(eta) minimises the Lagrangian in each coordinate: u costs (1 + lambda) B(u, p) more."""
    goal = L.term(p, w, sign * eta, lam) <= L.term(u, w, sign * eta, lam)
    return prove(
        goal, given=[*ONE_WEIGHT, u > 0], using=[(1 + lam) * divergence_is_nonnegative(L.k).at()]
    )


@proof(
    claim,
    r"-\log(n p) = \log \frac{1 / w - \eta}{n} - \log(1 + \lambda)",
    faults={"a flipped sign": {"sign": 1}},
)
def use_of_the_ball(sign: Any = -1) -> Proof:
    """So the constraint depends on eta only through the sum of these logarithms."""
    return prove(Eq(L.used(p), logarithm(w, eta) + sign * log(1 + lam)), given=ONE_WEIGHT)


@proof(
    claim,
    r"D(p(\eta)) \leq \rho, \quad \lambda(\eta) (D(p(\eta)) - \rho) = 0",
    covers="B.3 lambda",
    faults={"-rho for rho": {"sign": -1}},
)
def complementarity(sign: Any = 1) -> Proof:
    """With lambda(eta) the constraint holds, and with equality if lambda(eta) > 0."""
    excess = y - n * log(1 + lam) - sign * rho
    return prove(
        And(excess <= 0, Eq(lam * excess, 0)),
        given=[n > 0, lam >= 0, Eq(lam, positive_part(scale(y) - 1))],
        cases=[scale(y) > 1],
    )


def slackness(by: Argument, point: Point) -> list[Statement]:
    total, *formulas = setting(point).assumed[FORMULAS]
    each = use_of_the_ball().at(p=point.p, w=target, eta=point.eta, lam=point.lam)
    summed = by.summed(by.use(each, *formulas), COORDINATE)
    met = by.use(complementarity().at(y=point.y, lam=point.lam), *formulas)
    return [by.algebra(goal, total, summed, met) for goal in L.slackness(point)]


@proof(
    claim,
    r"\lambda'(\eta) = -\frac{1 + \lambda(\eta)}{n} \sum_i \frac{1}{1 / w_i - \eta}",
    covers="B.3 lambda slope",
    faults={"no 1/n": {"exponent": 0}},
)
def slope_of_lambda(exponent: Any = 1) -> Proof:
    """The printed slope of a positive lambda is right, term by term."""
    chain_rule = scale(y).diff(y) * logarithm(w, eta).diff(eta)
    goal = Eq(chain_rule, -scale(y) / n**exponent / (1 / w - eta), evaluate=False)
    return prove(goal, given=[n > 0, w > 0, eta < 1 / w])


@proof(
    claim,
    r"L(\eta_2) \leq L(\eta) + (\eta_2 - \eta) (1 - \sum_i p_i(\eta))",
    on=models,
    covers=("B.3 dual", "B.3 dual slope"),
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


add_reference_check(claim, (0.0,))
