"""Lemma 2: the regret of the estimated losses, on every path.

Let p_(t+1) = mirror_step(p_t, g_t), for any gains g_t = a lhat_t. Then for every u of the set

    sum_t g_t . (u - p_t) <= B(u, p_1) + sum_t B*(grad psi(p_t) + g_t, grad psi(p_t)).

The appendix argues through a point w with grad psi(w) = grad psi(p_t) + g_t, which need not exist
for k > 1: see e2. The Fenchel-Young inequality needs no such point, and allows weights of 0. The
conjugate is taken over p >= 0. For k < 1 its argument must be negative, or it may be infinite.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from sympy import Eq

import fast
from proofs_check import Cases, Claim, Run, prove
from proofs_check._prover.numerical import Model
from proofs_check._prover.prove import Proof
from proofs_check._prover.steps import proof
from proofs_check._prover.sums import Argument, Result, Setting, sum_i, sum_t
from proofs_check.claims._games import ALL_PATHS
from proofs_check.claims._models import each_path, indices, play
from proofs_check.claims._notation import (
    COORDINATE,
    EVERY_K,
    ROUND,
    Statement,
    Term,
    bregman,
    comparator,
    conjugate,
    conjugate_range,
    g,
    gain,
    grad_conjugate,
    grad_psi,
    index_range,
    iterate_range,
    p,
    p_first,
    p_last,
    p_next,
    p_t,
    psi,
    r,
    s,
    step_cost,
    u,
    w,
    weight_range,
)
from proofs_check.regret import Player

claim = Claim(
    r"\sum_t a \hat\ell_t \cdot (u - p_t) \leq B(u, p_1) + \sum_t "
    r"B^*(\nabla\psi(p_t) + a\hat\ell_t, \nabla\psi(p_t))",
    section="A.2",
    errata=("e2",),
)


@proof(claim, r"B(p, w) \geq 0", each=EVERY_K, faults={"a tangent 1% too steep": {"slope": 1.01}})
def convexity(k: Any, slope: Any = 1) -> Proof:
    """The mirror map lies above its tangents."""
    tangent = psi(w, k) + slope * grad_psi(w, k) * (p - w)
    return prove(tangent <= psi(p, k), given=[*index_range(k), p > 0, w > 0], taylor=(p, w, 2))


@proof(
    claim,
    r"s p - \psi(p) \leq \psi^*(s)",
    each=EVERY_K,
    covers="A.3 conjugate",
    faults={"the conjugate 0.001 too small": {"error": 0.001}},
)
def fenchel_young(k: Any, error: Any = 0) -> Proof:
    """The formula for the conjugate bounds s p - psi(p), also where it is clipped to 0."""
    return prove(
        s * p - psi(p, k) <= conjugate(s, k) - error,
        given=[*index_range(k), *weight_range(p, k), *conjugate_range(s, k)],
        cases=[p > 0, (k - 1) * s > 0] if k.is_Symbol else [p > 0],
        using=[convexity(k).at(w=grad_conjugate(s, k))],
    )


@proof(
    claim,
    r"\psi^*(\nabla\psi(p)) = p \, \nabla\psi(p) - \psi(p)",
    each=EVERY_K,
    covers="A.3 conjugate",
    faults={"a flipped sign": {"sign": 1}},
)
def fenchel_equality(k: Any, sign: Any = -1) -> Proof:
    """The bound is attained, so the formula is the conjugate."""
    goal = Eq(conjugate(grad_psi(p, k), k), p * grad_psi(p, k) + sign * psi(p, k))
    return prove(goal, given=[*index_range(k), *iterate_range(p, k)], cases=[p > 0])


@proof(claim, r"B(u, p) \geq 0", each=EVERY_K, faults={"B >= 0.001": {"least": 0.001}})
def divergence_is_nonnegative(k: Any, least: Any = 0) -> Proof:
    """So B is at least 0, even at weights of 0."""
    return prove(
        bregman(u, p, k) >= least,
        given=[*index_range(k), *weight_range(u, k), *iterate_range(p, k)],
        cases=[p > 0],
        using=[fenchel_young(k).at(s=grad_psi(p, k), p=u), fenchel_equality(k)],
    )


def ascent(u: Term, p: Term, r: Term, g: Term, k: Any) -> Term:
    """The slope of the step's objective g r - B(r, p), at r and towards u."""
    return (g + grad_psi(p, k) - grad_psi(r, k)) * (u - r)


@proof(
    claim,
    r"g (u - p) = B(u, p) + B(p, w) - B(u, w)",
    each=EVERY_K,
    covers="(13)",
    faults={"the last sign flipped": {"sign": 1}},
)
def three_points(k: Any, sign: Any = -1) -> Proof:
    """The three-point identity (13), where w exists. The proof below does without it."""
    right = bregman(u, p, k) + bregman(p, w, k) + sign * bregman(u, w, k)
    goal = Eq((grad_psi(w, k) - grad_psi(p, k)) * (u - p), right)
    return prove(goal, given=[*index_range(k), u > 0, p > 0, w > 0])


@proof(
    claim,
    r"B(u, r) + B(r, w) - B(u, w) = (\nabla\psi(w) - \nabla\psi(r)) (u - r)",
    each=EVERY_K,
    covers="A.2 optimality",
    faults={"grad psi(u) for grad psi(r), as the scan reads": {"at": u}},
)
def pythagoras(k: Any, at: Term = r) -> Proof:
    """Where w exists, Pythagoras's inequality is the optimality condition of the next point r."""
    left = bregman(u, r, k) + bregman(r, w, k) - bregman(u, w, k)
    goal = Eq(left, (grad_psi(w, k) - grad_psi(at, k)) * (u - r))
    return prove(goal, given=[*index_range(k), u > 0, r > 0, w > 0])


@proof(
    claim,
    r"g (u - p) + B(u, r) \leq B(u, p) + B^*(\nabla\psi(p) + g, \nabla\psi(p)) "
    r"+ (g + \nabla\psi(p) - \nabla\psi(r)) (u - r)",
    each=EVERY_K,
    faults={"0.99 of the cost": {"share": 0.99}},
)
def one_step(k: Any, share: Any = 1) -> Proof:
    """One coordinate of a step from p to r, without w."""
    cost, moved = share * step_cost(p, g, k), grad_psi(p, k) + g
    ranges = [*weight_range(u, k), *iterate_range(p, k), *iterate_range(r, k)]
    return prove(
        g * (u - p) + bregman(u, r, k) <= bregman(u, p, k) + cost + ascent(u, p, r, g, k),
        given=[*index_range(k), *ranges, *conjugate_range(moved, k)],
        using=[fenchel_young(k).at(s=moved, p=r), -1 * fenchel_equality(k).at()],
    )


def optimality(k: Any) -> Statement:
    return sum_i(ascent(comparator, p_t, p_next, gain, k)) <= 0


def mirror_steps(k: Any) -> Setting:
    """The weights, and that each step maximises g . r - B(r, p) over a convex set that holds u."""
    iterates = [x for p in (p_t, p_next, p_first, p_last) for x in iterate_range(p, k)]
    return Setting(
        [*index_range(k), *weight_range(comparator, k), *iterates],
        {"first-order optimality of each mirror step": [optimality(k)]},
    )


def bound(k: Any, factor: Any = 1) -> Statement:
    costs = sum_i(bregman(comparator, p_first, k)) + sum_t(sum_i(step_cost(p_t, gain, k)))
    return sum_t(sum_i(gain * (comparator - p_t))) <= factor * costs


def games(run: Run, k: Any) -> Iterator[Model]:
    """Games on both sets. Some steps are long enough to leave the conjugate's support."""
    for index, delta, _ in product(indices(k), (None, 0.3), range(run.effort(1, 40))):
        n = int(run.rng.integers(2, 4))
        step, rho = (
            n ** (1 - index) * 10 ** run.rng.uniform(-1.5, 0.5),
            10 ** run.rng.uniform(-1, 1),
        )
        player = Player(
            n, index, rho, step, shift=float(run.rng.integers(index < 2, 2)), delta=delta
        )
        yield play(player, run.rng.random((3, n)), 5 - n)


@proof(
    claim,
    r"\sum_t g_t \cdot (u - p_t) \leq B(u, p_1) + \sum_t B^*(\ldots)",
    role="result",
    each=EVERY_K,
    on=games,
    covers="A.2 telescoping",
    faults={"the bound 0.1% too small": {"factor": 0.999}},
)
def lemma(k: Any, factor: Any = 1) -> Result:
    """Summed over coordinates the last term is at most 0, and over rounds B telescopes."""
    by = Argument(mirror_steps(k) | Setting(conjugate_range(grad_psi(p_t, k) + gain, k)))
    step = by.use(one_step(k).at(u=comparator, p=p_t, r=p_next, g=gain))
    end = by.use(divergence_is_nonnegative(k).at(u=comparator, p=p_last))
    return by.result(
        bound(k, factor),
        by.summed(step, COORDINATE, ROUND),
        by.summed(optimality(k), ROUND),
        by.telescope(sum_i(bregman(comparator, p_t, k))),
        by.summed(end, COORDINATE),
    )


@claim.step(
    r"\sum_t g_t \cdot (u - p_t) \leq B(u, p_1) + \sum_t B^*(\ldots)",
    role="result",
    by=ALL_PATHS,
    cross_check=True,
    faults={"the bound 0.1% too small": {"factor": 0.999}},
)
def on_every_path(run: Run, factor: float = 1.0) -> Cases:
    """The lemma on paths of `fast`, against the best u in hindsight and against the last iterate.

    It is an equality for one step that the projection leaves alone, with u = p_2.
    """
    for k in EVERY_K:
        statement = bound(k, factor)
        free = [play(Player(2, x, 9.0, 0.05, delta=0.01), [0.0, 0.5], 1) for x in indices(k)]
        for path in (path for game in (*free, *games(run, k)) for path in each_path(game)):
            ball: dict[str, Any] = {name: path.inputs.get(name) for name in ("rho", "k", "delta")}
            hindsight = fast.worst_case(np.sum(path.values[gain], axis=0), **ball)
            for member in (hindsight, path.values[p_t][-1]):
                yield path.with_values({comparator: member}).compare(statement)
