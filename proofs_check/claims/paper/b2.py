"""B.2: the projection for the Kullback-Leibler divergence.

With s = 1 / (1 + lambda), the appendix has p(lambda) = w^s / sum w^s, and up to a constant the dual

    L(lambda) = lambda (log n - rho / n) - (1 + lambda) log sum w^s.

The projection of w is p(lambda) where L is largest over lambda >= 0. The last term of
L'(lambda) is partly illegible in the scan, and is derived.
"""

from typing import Any

from sympy import And, Eq, S, log

from fast.internal import Vector, b2_kullback_leibler
from proofs_check import Claim, Run, prove
from proofs_check._prover.prove import Proof
from proofs_check._prover.steps import proof
from proofs_check._prover.sums import Argument, Result, Setting, sum_i
from proofs_check.claims._duality import (
    FORMULAS,
    HERE,
    THERE,
    TOL,
    Lagrangian,
    Point,
    add_reference_check,
    bisections,
    eta,
    lam,
    target,
)
from proofs_check.claims._notation import COORDINATE, Statement, Term, n, p, psi, rho, u, w, y
from proofs_check.claims.paper.lemma2 import divergence_is_nonnegative

SLOPE = (
    r"L'(\lambda) = \log n - \frac{\rho}{n} - \log \sum_i w_i^s + s \sum_i p_i(\lambda) \log w_i"
)
claim = Claim(
    r"p_i(\lambda) = w_i^s / \sum_j w_j^s, \quad s = \frac{1}{1 + \lambda}", SLOPE, section="B.2"
)


def weight(w: Term, lam: Term, y: Term) -> Term:
    """y is the sum of w^s."""
    return w ** (1 / (1 + lam)) / y


def multiplier(lam: Term, y: Term) -> Term:
    """The eta at which the weights sum to 1."""
    return lam * (1 + log(n)) - (1 + lam) * log(y)


def setting(point: Point) -> Setting:
    formulas = [
        Eq(point.y, sum_i(weight(target, point.lam, 1))),
        Eq(point.eta, multiplier(point.lam, point.y)),
        Eq(point.p, weight(target, point.lam, point.y)),
    ]
    ranges = [n > 0, target > 0, point.lam >= 0, point.y > 0, point.p > 0]
    return Setting(ranges, {FORMULAS: formulas})


def least(point: Point, rival: Term) -> Any:
    return stationarity().at(u=rival, w=target, **point._asdict())


L = Lagrangian(S.One, 1 / n, lambda p: psi(n * p, 1), setting, least)


def solve(w: Vector, rho: float, k: float) -> Any:
    return b2_kullback_leibler(w, rho, TOL)


def models(run: Run) -> Any:
    return bisections(run, L, solve, (1.0,))


ONE_WEIGHT = [n > 0, w > 0, lam >= 0, y > 0, Eq(p, weight(w, lam, y))]


@proof(
    claim,
    r"p \propto w^{1 / (1 + \lambda)} \Rightarrow \mathcal{L}(p) \leq \mathcal{L}(u)",
    covers="B.2 Lagrangian",
    faults={"twice lambda": {"factor": 2}},
)
def stationarity(factor: Any = 1) -> Proof:
    """p(lambda) minimises the Lagrangian in each coordinate: u costs (1 + lambda) B(u, p) more."""
    return prove(
        L.term(p, w, eta, factor * lam) <= L.term(u, w, eta, factor * lam),
        given=[*ONE_WEIGHT, Eq(eta, multiplier(lam, y)), u >= 0],
        cases=[u > 0],
        using=[(1 + lam) * divergence_is_nonnegative(L.k).at()],
    )


def sums_to_one(by: Argument, point: Point) -> Statement:
    total, _, each = setting(point).assumed[FORMULAS]
    return by.algebra(Eq(sum_i(point.p), 1), total, by.summed(each, COORDINATE))


@proof(claim, r"\log p = s \log w - \log \sum_j w_j^s", faults={"no s": {"exponent": 0}})
def logarithm(exponent: Any = 1) -> Proof:
    """The logarithm of a weight."""
    return prove(Eq(log(p), log(w) / (1 + lam) ** exponent - log(y)), given=ONE_WEIGHT)


@proof(
    claim,
    r"L(\lambda) = \lambda (\log n - \rho / n) - (1 + \lambda) \log \sum_i w_i^s, \quad " + SLOPE,
    on=models,
    covers=("B.2 dual", "B.2 dual slope"),
    faults={"rho for rho / n": {"exponent": 0}},
)
def printed_forms(exponent: Any = 1) -> Result:
    """The printed L is the Lagrangian at p(lambda), and L' is the constraint's excess."""
    by, (weights, _, lam, y) = Argument(setting(HERE)), HERE
    each = by.use(logarithm().at(p=weights, w=target), *by.setting.assumed[FORMULAS])
    weighted = by.algebra(Eq(weights * each.lhs, weights * each.rhs), each)
    facts, level = (
        (by.summed(weighted, COORDINATE), sums_to_one(by, HERE)),
        log(n) - rho / n**exponent,
    )
    dual = Eq(L.dual(HERE), lam * level - (1 + lam) * log(y) + sum_i(target) - 1)
    slope = Eq(L.excess(weights), level - log(y) + sum_i(weights * log(target)) / (1 + lam))
    return by.result(by.algebra(And(dual, slope), *facts))


@proof(
    claim,
    r"L(\lambda_2) \leq L(\lambda) + (\lambda_2 - \lambda) (D(p(\lambda)) - \rho) / n",
    on=models,
    covers="B.2 dual slope",
    faults={"the slope with the other sign": {"sign": -1}},
)
def dual_is_concave(sign: Any = 1) -> Result:
    """The dual lies below each line with that slope. So the slope falls, and can be bisected."""
    by = L.both_points()
    ones = (THERE.eta, sums_to_one(by, THERE)), (-THERE.eta, sums_to_one(by, HERE))
    return by.result(L.tangent_in_lambda(sign), L.minimised(by, THERE, HERE.p), *ones)


@proof(
    claim,
    r"L'(\lambda) \leq 0, \; \lambda L'(\lambda) = 0 \Rightarrow "
    r"p(\lambda) = \mathrm{argmin}_{u \in \mathcal{P}} B(u, w)",
    role="result",
    on=models,
    covers="(17)",
    faults={"1% nearer than the nearest": {"factor": 0.99}},
)
def projection(factor: Any = 1) -> Result:
    """At the dual's peak, p(lambda) lies in the set, and no point of the set is nearer to w."""
    by = L.at_the_peak(*L.slackness(HERE))
    return L.projection(by, sums_to_one(by, HERE), L.slackness(HERE), factor)


add_reference_check(claim, (1.0,))
