"""Lemma 2: the regret of the estimated losses, on every path.

Let p_(t+1) = mirror_step(p_t, a lhat_t), for any vectors lhat_t. Then for every p of the set

    a sum_t lhat_t . (p - p_t) <= B(p, p_1) + sum_t B*(grad psi(p_t) + a lhat_t, grad psi(p_t)).

The conjugate is taken over p >= 0. As printed it is not, and the lemma fails: see e2.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from mpmath import mp, mpf
from sympy import Symbol, symbols

import fast
from fast.internal import Vector
from proofs_check import Cases, Claim, Run, at_most, identity
from proofs_check.claims._games import (
    ALL_PATHS,
)
from proofs_check.claims._mirror import KS, bregman, conjugate, grad_psi, step_cost, total_bregman
from proofs_check.regret import Player, Round, all_paths

claim = Claim(
    r"\sum_t \hat\ell_t \cdot (p - p_t) \leq \frac{B(p, p_1)}{a} + \frac{1}{a} \sum_t "
    r"B^*(\nabla\psi(p_t) + a\hat\ell_t, \nabla\psi(p_t))"
)

ANY_K = (Symbol("k", real=True), 0, 1)
p, p_t, w = symbols("p p_t w", positive=True)


@claim.step(
    r"a\hat\ell_t \cdot (p - p_t) = B(p, p_t) + B(p_t, w) - B(p, w)",
    faults={"the last sign flipped": {"sign": 1}},
)
def three_points(run: Run, sign: int = -1) -> Cases:
    """The three-point identity (13), where grad psi(w) = grad psi(p_t) + a lhat."""
    for k in ANY_K:
        gain = grad_psi(w, k) - grad_psi(p_t, k)
        right = bregman(p, p_t, k) + bregman(p_t, w, k) + sign * bregman(p, w, k)
        yield identity(gain * (p - p_t), right)


@claim.step(
    r"B(p, p_{t+1}) + B(p_{t+1}, w) \leq B(p, w)",
    faults={"a Euclidean projection at every k": {"projection_k": 2.0}},
)
def pythagoras(run: Run, projection_k: float | None = None) -> Cases:
    """The projection p_(t+1) of w is nearer than w to every p of the set."""
    for k, delta, _ in product(KS, (None, 0.3), range(run.effort(4, 200))):
        ball: dict[str, Any] = {"rho": run.rng.uniform(0.01, 0.5), "k": k, "delta": delta}
        outside = run.rng.uniform(0.02, 1, 3)
        nearest = fast.project(outside, **ball | {"k": projection_k or k})
        member = fast.worst_case(outside + run.rng.normal(0, 0.3, 3), **ball)
        left = total_bregman(member, nearest, k) + total_bregman(nearest, outside, k)
        yield at_most(float(left), total_bregman(member, outside, k), w=outside, p=member, **ball)


@claim.step(
    r"B(p_t, w) = B^*(\nabla\psi(w), \nabla\psi(p_t))",
    faults={"B with its arguments exchanged": {"order": -1}},
)
def duality(run: Run, order: int = 1) -> Cases:
    """The cost of a step is a Bregman divergence of the conjugate."""
    for k in ANY_K:
        u, v = grad_psi(w, k), grad_psi(p_t, k)
        first, second = (p_t, w)[::order]
        dual = conjugate(u, k) - conjugate(v, k) - p_t * (u - v)
        yield identity(bregman(first, second, k), dual)


def players(run: Run) -> Iterator[tuple[Player, Vector]]:
    """Players with random losses. Some take steps long enough to leave the conjugate's support."""
    for k, delta, _ in product(KS, (None, 0.3), range(run.effort(1, 40))):
        n = int(run.rng.integers(2, 4))
        a = n ** (1 - k) * 10 ** run.rng.uniform(-1.5, 0.5)
        shift = 0.0 if k >= 2 else 1.0
        yield (
            Player(n, k, 10 ** run.rng.uniform(-1.5, 0.5), a, shift, delta),
            run.rng.random((3, n)),
        )


def gained_and_cost(player: Player, now: Round, member: Vector) -> tuple[float, Any]:
    """a lhat . (p - p_t), and B*(grad psi(p_t) + a lhat, grad psi(p_t))."""
    gain = now.gain
    cost = step_cost(mpf(now.p[now.drawn[0]]), mpf(gain[now.drawn[0]]), mpf(player.k))
    return float(gain @ (member - now.p)), cost


@claim.step(
    r"a\hat\ell_t \cdot (p - p_t) + B(p, p_{t+1}) \leq B(p, p_t) + B^*(\ldots)",
    by=ALL_PATHS,
    faults={"the cost of the step dropped": {"share": 0.0}},
)
def one_step(run: Run, share: float = 1.0) -> Cases:
    """Together they bound one step, in a form that telescopes."""
    for player, rows in players(run):
        for _, (now,) in all_paths(player, rows, 1):
            member = fast.worst_case(run.rng.normal(size=player.n), **player.ball)
            gained, cost = gained_and_cost(player, now, member)
            before, after = (total_bregman(member, x, player.k) for x in (now.p, now.next_p))
            inputs = {"losses": now.losses, "I": now.drawn, "p": member, **player.inputs}
            yield at_most(float(gained + after), before + share * cost, **inputs)


@claim.step(role="result", by=ALL_PATHS, faults={"the bound 0.1% too small": {"factor": 0.999}})
def lemma(run: Run, factor: float = 1.0) -> Cases:
    """The sum over t, against the worst p for each path and against the last iterate.

    It is an equality for one step that the projection leaves alone, with p = p_2.
    """
    unprojected = [(Player(2, k, 9.0, 0.05, 1.0, 0.01), np.array([[0.0, 0.5]])) for k in KS]
    for player, rows in [*unprojected, *players(run)]:
        for _, path in all_paths(player, rows, min(len(rows), 5 - player.n)):
            hindsight = fast.worst_case(np.sum([r.gain for r in path], axis=0), **player.ball)
            for member in (hindsight, path[-1].next_p):
                gained, cost = zip(*(gained_and_cost(player, r, member) for r in path), strict=True)
                bound = factor * (total_bregman(member, path[0].p, player.k) + mp.fsum(cost))
                inputs = {"losses": rows, "draws": [r.drawn for r in path], "p": member}
                yield at_most(sum(gained) / player.a, bound / player.a, **inputs, **player.inputs)
