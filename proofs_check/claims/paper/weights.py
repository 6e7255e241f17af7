r"""The weights: they stay in the set, and each step is optimal.

This joins Appendix B to Appendix A. The weights start uniform, and each step applies the formulas
of Appendix B, which `fast` computes, to $\theta = \nabla\psi(p_t) + a \hat\ell_t$. Their
multipliers are assumed to exist. The estimates $\hat\ell_t$ may be any reals.
"""

from typing import Any

from sympy import Eq, Or, exp

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games import rounds
from proofs_check.claims.mathematics import bregman as facts
from proofs_check.claims.mathematics import optimality
from proofs_check.claims.paper import b1, b2, b3, b4
from proofs_check.claims.symbols.one_step import MULTIPLIERS
from proofs_check.notation import (
    EVERY_K,
    REGRET,
    a,
    bregman,
    delta,
    divergence,
    estimate,
    eta_t,
    f,
    grad_psi,
    index_range,
    iterate_range,
    lam_t,
    loss,
    mass,
    p_first,
    p_next,
    p_t,
    rho,
    shift,
    w,
    weight_range,
    y_t,
)
from proofs_check.notation import comparator as u
from proofs_check.sums import (
    Argument,
    Result,
    Setting,
    Statement,
    T,
    Term,
    expected_sum,
    mean,
    n,
    sum_i,
    sum_t,
)

claim = Claim()

UNIFORM, NEXT_SUM, RIVAL_SUM = Eq(p_first, 1 / n), Eq(sum_i(p_next), 1), Eq(sum_i(u), 1)
START = Setting([n >= 1, UNIFORM], {"Algorithm 1 starts at the uniform weights": [UNIFORM]})
SUMS = START | Setting(assumed={MULTIPLIERS: [NEXT_SUM]})
STEP = "Algorithm 1 steps by the formulas of Appendix B"


def theta(k: Any) -> Term:
    return grad_psi(p_t, k) + a * estimate


def optimal(k: Any) -> Statement:
    """The first-order condition of the step from p_t, towards u."""
    return sum_i((theta(k) - grad_psi(p_next, k)) * (u - p_next)) <= 0


def slackness(k: Any) -> list[Statement]:
    return [divergence(p_next, k) <= rho, Eq(lam_t * (divergence(p_next, k) - rho), 0)]


def steps(k: Any, ranges: list[Statement], formula: Term, *finite: Statement) -> Setting:
    """What both sets share. The formula is defined where the multipliers meet `finite`."""
    given = [*index_range(k), T >= 1, a > 0, rho > 0, *ranges, lam_t >= 0, *finite]
    assumed = {STEP: [Eq(p_next, formula)], MULTIPLIERS: [lam_t >= 0, *finite, *slackness(k)]}
    return START | Setting(given, assumed, where=[divergence(u, k) <= rho])


def simplex_set(k: Any) -> Setting:
    """Algorithm 1's steps on the simplex set, with a comparator u in that set."""
    if k == 1:
        formula, finite = b2.weight(p_t * exp(a * estimate), lam_t, y_t), y_t > 0
    elif k == 0:
        formula, finite = b3.weight(-theta(k) - eta_t, lam_t), theta(k) + eta_t < 0
    else:
        base = (k - 1) * (theta(k) + eta_t)
        formula, finite = b1.weight(base, lam_t), Or(k > 1, base > 0)
    ranges = [*weight_range(u, k), *iterate_range(p_t, k), *iterate_range(p_next, k)]
    return steps(k, ranges, formula, finite) | SUMS | Setting(where=[RIVAL_SUM])


def relaxed_set(k: Any) -> Setting:
    """Algorithm 1's steps on the relaxed set, with a comparator u in that set."""
    ranges = [delta > 0, delta <= 1, u >= delta / n, p_t > 0, p_next > 0]
    return steps(k, ranges, b4.weight(theta(k), lam_t, k), *b4.finite(theta(k), lam_t, k))


@proof(claim, on=rounds.on_the_simplex_set, faults={"a sum of 2": {"total": 2}})
def sum_is_one(total: Any = 1) -> Result:
    """On the simplex set the weights sum to 1 in every round."""
    by = Argument(SUMS)
    facts = sum_i(by.fact(UNIFORM)), by.fact(NEXT_SUM)
    return by.result(
        by.induction(Eq(mass, total), "They do at first, and after each step.", *facts)
    )


@proof(claim, on=rounds.on_the_simplex_set, covers="(15)", faults={"a sum of 2": {"total": 2}})
def shift_cancels(total: Any = 1) -> Result:
    """On the simplex set a shift of the losses leaves the regret as it is."""
    rival_sum = Eq(sum_i(u), total)
    by = Argument(SUMS | Setting(where=[rival_sum]))
    by.start(REGRET)
    by.equals(
        expected_sum((loss - shift) * (u - p_t)),
        "Both $u$ and $p_t$ sum to 1.",
        shift * mean(sum_t(by.fact(rival_sum))),
        -shift * mean(sum_t(by.use(sum_is_one()))),
    )
    return by.result()


@proof(claim, each=EVERY_K, faults={"twice the uniform weight": {"factor": 2}})
def centre(k: Any, factor: Any = 1) -> Proof:
    """The uniform weight uses none of the ball."""
    return prove(Eq(f(n * w, k), 0), given=[*index_range(k), n > 0, w > 0, Eq(w, factor / n)])


@proof(claim, each=EVERY_K, on=rounds.on_both_sets, faults={"half of rho": {"share": 0.5}})
def in_the_ball(k: Any, share: Any = 1) -> Result:
    """On either set the weights lie in the ball in every round."""
    inside, _ = slackness(k)
    ranges = [*index_range(k), rho > 0, *weight_range(p_t, k), *weight_range(p_next, k)]
    by = Argument(START | Setting(ranges, {MULTIPLIERS: [inside]}))
    facts = sum_i(by.use(centre(k).at(w=p_first))), by.fact(inside)
    goal = divergence(p_t, k) <= share * rho
    return by.result(by.induction(goal, "They do at first, and after each step.", *facts))


@proof(claim, each=EVERY_K, on=rounds.on_both_sets, faults={"0.99 rho": {"share": 0.99}})
def distance_from_start(k: Any, share: Any = 1) -> Result:
    """The ball bounds how far the comparator is from the first weights."""
    inside = divergence(u, k) <= rho
    by = Argument(START | Setting([*index_range(k), *weight_range(u, k)], where=[inside]))
    by.start(sum_i(bregman(u, p_first, k)))
    each = by.use(facts.from_uniform(k).at(u=u, w=p_first), by.fact(UNIFORM))
    by.equals(n**-k * divergence(u, k), "The first weights are uniform.", sum_i(each))
    by.at_most(share * n**-k * rho, "$u$ lies in the ball.", n**-k * by.fact(inside))
    return by.result()


@proof(
    claim,
    role="result",
    each=EVERY_K,
    on=rounds.on_the_simplex_set,
    faults={"a margin of 0.001": {"margin": 0.001}},
)
def optimal_on_the_simplex_set(k: Any, margin: Any = 0) -> Result:
    """Each step on the simplex set meets its first-order condition."""
    by, step = Argument(simplex_set(k)), {"p": p_next, "u": u, "lam": lam_t}
    if k == 1:
        lemma = b2.stationarity().at(w=p_t * exp(a * estimate), y=y_t, **step)
    else:
        lemma = (b3 if k == 0 else b1).stationarity().at(theta=theta(k), eta=eta_t, **step)
    eta = b2.multiplier(lam_t, y_t) if k == 1 else eta_t
    kkt = by.use(lemma), by.fact(slackness(k)[1]), by.fact(NEXT_SUM), by.fact(RIVAL_SUM)
    by.start(optimal(k).lhs)
    by.at_most(
        -margin,
        "The formula makes the new weights stationary, so the KKT conditions hold.",
        by.use(optimality.first_order(k).at(theta=theta(k), eta=eta, **step), *kkt),
    )
    return by.result()


@proof(
    claim,
    role="result",
    each=EVERY_K,
    on=rounds.on_the_relaxed_set,
    faults={"a margin of 0.001": {"margin": 0.001}},
)
def optimal_on_the_relaxed_set(k: Any, margin: Any = 0) -> Result:
    """Each step on the relaxed set meets its first-order condition."""
    by, step = Argument(relaxed_set(k)), {"theta": theta(k), "p": p_next}
    kkt = by.use(b4.stationarity(k).at(lam=lam_t, **step)), by.fact(slackness(k)[1])
    by.start(optimal(k).lhs)
    by.at_most(
        -margin,
        "The formula makes the new weights stationary, so the KKT conditions hold.",
        by.use(optimality.first_order(k).at(**b4.multipliers(lam_t, k), **step), *kkt),
    )
    return by.result()
