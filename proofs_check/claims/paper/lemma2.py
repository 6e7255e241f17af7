r"""Lemma 2: the regret of the estimated losses, on every path.

It holds on both sets, for any estimates $\hat\ell_t$. The appendix argues through a point $w$ with
$\nabla\psi(w) = \nabla\psi(p_t) + a \hat\ell_t$, which need not exist for $k > 1$: see E2. The
Fenchel-Young inequality needs no such point, and allows weights of 0. The conjugate is taken over
$p \geq 0$. For $k < 1$ its argument must be negative, or it may be infinite.
"""

from typing import Any

from sympy import Eq

from proofs_check import Claim, Proof, proof, prove
from proofs_check.claims.games import rounds
from proofs_check.claims.mathematics import bregman as facts
from proofs_check.claims.paper import weights
from proofs_check.notation import (
    EVERY_K,
    a,
    bregman,
    comparator,
    conjugate_range,
    estimate,
    g,
    grad_psi,
    index_range,
    iterate_range,
    p,
    p_first,
    p_last,
    p_next,
    p_t,
    r,
    step_cost,
    u,
    w,
    weight_range,
)
from proofs_check.sums import Argument, Result, Setting, T, Term, sum_i, sum_t

claim = Claim(section="A.2", errata=("e2",))

GAINED = sum_t(sum_i(estimate * (comparator - p_t)))
TOO_SMALL = {"the bound 0.1% too small": {"factor": 0.999}}


@proof(claim, each=EVERY_K, covers="(13)", faults={"the last sign flipped": {"sign": 1}})
def three_points(k: Any, sign: Any = -1) -> Proof:
    """The three-point identity (13) holds where $w$ exists.

    The proof below does without it.
    """
    right = bregman(u, p, k) + bregman(p, w, k) + sign * bregman(u, w, k)
    goal = Eq((grad_psi(w, k) - grad_psi(p, k)) * (u - p), right)
    return prove(goal, given=[*index_range(k), u > 0, p > 0, w > 0])


@proof(
    claim,
    each=EVERY_K,
    covers="A.2 optimality",
    faults={"grad psi(u) for grad psi(r), as the scan reads": {"at": u}},
)
def pythagoras(k: Any, at: Term = r) -> Proof:
    """Where $w$ exists, Pythagoras's inequality is the optimality condition of the next point."""
    left = bregman(u, r, k) + bregman(r, w, k) - bregman(u, w, k)
    goal = Eq(left, (grad_psi(w, k) - grad_psi(at, k)) * (u - r))
    return prove(goal, given=[*index_range(k), u > 0, r > 0, w > 0])


@proof(claim, each=EVERY_K, faults={"0.99 of the cost": {"share": 0.99}})
def one_step(k: Any, share: Any = 1) -> Proof:
    r"""What a step from $p$ to $r$ with the gain $g$ loses to $u$ is bounded, in each coordinate.

    Write out each $B$. What is left is the Fenchel-Young inequality for $r$, at $s = \nabla\psi(p)
    + g$.
    """
    moved, ranges = grad_psi(p, k) + g, [*iterate_range(p, k), *iterate_range(r, k)]
    nearer, ascent = bregman(u, p, k) - bregman(u, r, k), (moved - grad_psi(r, k)) * (u - r)
    return prove(
        g * (u - p) <= nearer + share * step_cost(p, g, k) + ascent,
        given=[*index_range(k), *weight_range(u, k), *ranges, *conjugate_range(moved, k)],
        using=[
            facts.fenchel_young(k).at(s=moved, p=r),
            -1 * facts.fenchel_equality(k),
            g * facts.slopes_are_inverse(k),
        ],
    )


def finite_costs(k: Any) -> Setting:
    return Setting(conjugate_range(weights.theta(k), k))


def costs(k: Any) -> Term:
    return sum_t(sum_i(step_cost(p_t, a * estimate, k)))


def bound(k: Any) -> Term:
    return (sum_i(bregman(comparator, p_first, k)) + costs(k)) / a


@proof(claim, each=EVERY_K, on=rounds.on_both_sets, covers="A.2 telescoping", faults=TOO_SMALL)
def telescoping(k: Any, factor: Any = 1) -> Result:
    """The lemma holds for any steps that meet their first-order conditions."""
    now, following = iterate_range(p_t, k), iterate_range(p_next, k)
    ranges = [*index_range(k), a > 0, *weight_range(comparator, k), *now, *following]
    by = Argument(Setting(ranges, where=[weights.optimal(k)]) | finite_costs(k))
    for first, last in zip(now, following, strict=True):
        by.give(by.in_round(1, by.fact(first)))
        by.give(by.in_round(T, by.fact(last)))
    distance, left = (sum_i(bregman(comparator, x, k)) for x in (p_t, p_last))
    nearer = distance - sum_i(bregman(comparator, p_next, k))
    step = by.use(one_step(k).at(u=comparator, p=p_t, r=p_next, g=a * estimate))
    by.start(GAINED)
    by.at_most(
        (sum_t(nearer) + costs(k)) / a,
        r"Sum the bound for one step. By the first-order condition, its terms in $u - r$ "
        "add up to at most 0.",
        sum_t(sum_i(step)) / a,
        sum_t(by.fact(weights.optimal(k))) / a,
    )
    by.equals(bound(k) - left / a, "The sum of differences telescopes.", by.telescope(distance) / a)
    by.at_most(
        factor * bound(k),
        "The last divergence is at least 0.",
        sum_i(by.use(facts.nonnegative(k).at(u=comparator, p=p_last))) / a,
    )
    return by.result()


def on_a_set(k: Any, steps: Setting, optimal: Result, factor: Any) -> Result:
    by = Argument(steps | finite_costs(k))
    by.start(GAINED)
    because = "Algorithm 1's steps meet their first-order conditions."
    by.at_most(factor * bound(k), because, by.use(telescoping(k), by.use(optimal)))
    return by.result()


@proof(claim, role="result", each=EVERY_K, on=rounds.on_the_simplex_set, faults=TOO_SMALL)
def on_the_simplex_set(k: Any, factor: Any = 1) -> Result:
    """The lemma holds on the simplex set."""
    return on_a_set(k, weights.simplex_set(k), weights.optimal_on_the_simplex_set(k), factor)


@proof(claim, role="result", each=EVERY_K, on=rounds.on_the_relaxed_set, faults=TOO_SMALL)
def on_the_relaxed_set(k: Any, factor: Any = 1) -> Result:
    """The lemma holds on the relaxed set."""
    return on_a_set(k, weights.relaxed_set(k), weights.optimal_on_the_relaxed_set(k), factor)


rounds.add_path_by_path(claim, telescoping)
