r"""B.2: the projection for the Kullback-Leibler divergence.

Let $k = 1$. The projection of $w$ minimises $\sum_i B(p_i, w_i)$ over the simplex set. Its
Lagrangian $\mathcal{L}$ has a multiplier $\lambda \geq 0$ for the ball, and $\eta$ for the sum. The
slope of $\mathcal{L}$ in $p_i$ is 0 where $(1 + \lambda) \log p_i = \log w_i + \eta - \lambda$. So
the weights are powers of the $w_i$, divided by their sum $y$, and that settles $\eta$.

What is left is a concave dual $L(\lambda)$, whose slope is $(D(p) - \rho) / n$. The appendix
bisects on that slope, and the KKT conditions hold at the peak. The slope's last term is partly
illegible in the scan, and is derived.
"""

from typing import Any

from sympy import Eq, S, log

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games import projections
from proofs_check.claims.mathematics import optimality
from proofs_check.claims.symbols.one_step import (
    FORMULAS,
    PEAK,
    excess,
    lagrangian,
    lam_2,
    stationary,
    target,
    weights,
    weights_2,
    y_2,
)
from proofs_check.notation import bregman, comparator, divergence, grad_psi, lam, p, rho, u, w, y
from proofs_check.sums import Argument, Result, Setting, Term, define, n, sum_i

claim = Claim(section="B.2")

k = S.One
weight = define(
    "p_B2",
    w,
    lam,
    y,
    body=w ** (1 / (1 + lam)) / y,
    tex="p_{B.2}",
    meaning="B.2's weight, where $y$ makes the weights sum to 1.",
)
multiplier = define(
    "eta_B2",
    lam,
    y,
    body=lam - (1 + lam) * log(y),
    tex=r"\eta_{B.2}",
    meaning=r"The $\eta$ at which B.2's weights are stationary.",
)
dual = define(
    "L_B2",
    lam,
    y,
    body=lam * (log(n) - rho / n) - (1 + lam) * log(y),
    tex="L_{B.2}",
    meaning="B.2's dual function, as printed.",
)


def formulas(p: Term, lam: Term, y: Term) -> Setting:
    equations = [Eq(y, sum_i(target ** (1 / (1 + lam)))), Eq(p, weight(target, lam, y))]
    return Setting([n > 0, target > 0, lam >= 0, y > 0, p > 0], {FORMULAS: equations})


HERE, THERE = formulas(weights, lam, y), formulas(weights_2, lam_2, y_2)
SUM, WEIGHTS = HERE.assumed[FORMULAS]
ONE_WEIGHT = [w > 0, lam >= 0, y > 0, Eq(p, weight(w, lam, y))]
THETA, ETA = grad_psi(target, k), multiplier(lam, y)
SLOPE = define(
    "L'_B2",
    body=log(n) - rho / n - log(y) + sum_i(weights * log(target)) / (1 + lam),
    tex="L'_{B.2}",
    meaning=r"The slope of B.2's dual function at $\lambda$.",
)()
models = projections.Bisection((1.0,), HERE | THERE)


@proof(claim, faults={"no power": {"exponent": 0}})
def logarithm(exponent: Any = 1) -> Proof:
    r"""The logarithm of a weight is linear in $\log w$."""
    return prove(Eq(log(p), log(w) / (1 + lam) ** exponent - log(y)), given=ONE_WEIGHT)


@proof(claim, covers="B.2 Lagrangian", faults={"twice lambda": {"factor": 2}})
def stationarity(factor: Any = 1) -> Proof:
    r"""B.2's weight is stationary.

    The first factor is minus the slope of the Lagrangian in $p$. It is 0, by the formula for
    $\log p$ and because $\nabla\psi(x) = 1 + \log x$.
    """
    goal = stationary(grad_psi(w, k), p, u, multiplier(lam, y), factor * lam, k)
    return prove(goal, given=ONE_WEIGHT, using=[(1 + lam) * (p - u) * logarithm()])


@proof(claim, on=models, faults={"a sum of 2": {"total": 2}})
def sums_to_one(total: Any = 1) -> Result:
    """B.2's weights sum to 1."""
    by = Argument(HERE)
    by.start(sum_i(weights))
    by.equals(total, "$y$ is the sum of the powers.", sum_i(by.fact(WEIGHTS)), -by.fact(SUM) / y)
    return by.result()


@proof(
    claim,
    on=models,
    covers=("B.2 dual", "B.2 dual slope"),
    faults={"the slope 0.001 too large": {"error": 0.001}},
)
def printed_forms(error: Any = 0) -> Result:
    """At these weights the excess over the ball is $L'$, and the Lagrangian is $L - 1$."""
    by = Argument(HERE)
    logarithms = sum_i(weights * by.use(logarithm().at(p=weights, w=target)))
    one = by.use(sums_to_one())
    slope = by.have(
        Eq(excess(weights, k), SLOPE + error),
        r"$X_1(p)$ is $\sum_i p_i \log p_i + \log n - \rho / n$. Put in the formula for $\log p$.",
        logarithms,
        -log(y) * one,
    )
    value = by.have(
        Eq(lagrangian(THETA, weights, ETA, lam, k), dual(lam, y) - 1),
        r"The Lagrangian has $\sum_i p_i \log p_i$ with the factor $1 + \lambda$, so the same "
        r"formula cancels its terms in $p_i \log w_i$.",
        (1 + lam) * logarithms,
        -(1 + lam) * one,
    )
    return by.result(slope, value)


@proof(
    claim,
    on=models,
    covers="B.2 dual slope",
    faults={"the slope with the other sign": {"sign": -1}},
)
def dual_is_concave(sign: Any = 1) -> Result:
    r"""The dual lies below its line of slope $L'$.

    This holds for any $\lambda$ and $\lambda_2$. Adding it to itself with the two exchanged shows
    that $L'$ does not rise with $\lambda$, so bisection finds the peak.
    """
    by, eta_2 = Argument(HERE | THERE), multiplier(lam_2, y_2)
    second = {"p": weights_2, "lam": lam_2}
    each = by.use(stationarity().at(w=target, u=weights, y=y_2, **second))
    least = by.have(
        lagrangian(THETA, weights_2, eta_2, lam_2, k)
        <= lagrangian(THETA, weights, eta_2, lam_2, k),
        "At its own multipliers $q$ is stationary, and so minimises the Lagrangian.",
        by.use(optimality.least(k).at(theta=THETA, u=weights, eta=eta_2, **second), each),
    )
    tangent = by.have(
        dual(lam_2, y_2) <= dual(lam, y) + sign * (lam_2 - lam) * SLOPE,
        r"Add 1 to each side. At $p$, which sums to 1, the Lagrangian is free of $\eta$, and is "
        r"linear in $\lambda$ with the slope $X_1(p) = L'$.",
        least,
        by.use(sums_to_one()),
        by.use(printed_forms()),
        by.use(printed_forms().at(y=y_2, **second)),
    )
    return by.result(tangent)


@proof(claim, role="result", on=models, covers="(17)", faults=optimality.NEARER)
def projection(factor: Any = 1) -> Result:
    r"""At the dual's peak over $\lambda \geq 0$, $p$ is the point of the set nearest to $w$."""
    peak, same_sum = [SLOPE <= 0, Eq(lam * SLOPE, 0)], Eq(sum_i(comparator), 1)
    rival = Setting([comparator >= 0], where=[same_sum, divergence(comparator, k) <= rho])
    by, used = Argument(HERE | rival | Setting(assumed={PEAK: peak})), divergence(weights, k)
    one = by.have(Eq(sum_i(weights), 1), "The weights sum to 1.", by.use(sums_to_one()))
    slope = by.have(
        Eq((used - rho) / n, SLOPE),
        "So the slope measures how far they lie outside the ball.",
        by.use(optimality.constraint(k).at(u=weights)),
        by.use(printed_forms()),
        one,
    )
    inside = by.have(used <= rho, r"At the peak, $L' \leq 0$.", n * slope, n * by.fact(peak[0]))
    slack = by.have(
        Eq(lam * (used - rho), 0),
        r"At the peak, $L' = 0$ unless $\lambda = 0$.",
        lam * n * slope,
        n * by.fact(peak[1]),
    )
    each = by.use(stationarity().at(w=target, p=weights, u=comparator))
    by.start(sum_i(bregman(weights, target, k)))
    by.at_most(
        factor * sum_i(bregman(comparator, target, k)),
        "With stationarity, these are the KKT conditions.",
        by.use(optimality.nearest(k).at(eta=ETA), each, slack, one, by.fact(same_sum)),
    )
    return by.result(one, inside)


models.add_reference_check(claim)
