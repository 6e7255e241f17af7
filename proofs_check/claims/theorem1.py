"""Theorem 1: regret on the simplex set, for every k.

Let losses lie in [0, 1] and lhat = (l_I - 1) / p_I at the drawn coordinate I. For a fixed p of
the set, Reg = sum_t E l_t . (p - p_t) satisfies

    Reg <= n^-k rho / a + max(1, k/2) (a / 2) sum_t E sum over p_ti > 0 of p_ti^(1-k).

For k < 2 this is the appendix's bound. For k >= 2 the appendix uses no shift and no factor k/2,
and its bound fails: see e1. This is the repair.
"""

from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sympy import Symbol, symbols

from proofs_check import Cases, Claim, Run, at_most, identity
from proofs_check.claims._games import (
    ALL_PATHS,
    INDUCTION,
    SMALL_RHO,
    Unweighted,
    small_games,
    total_spread,
    tuned,
)
from proofs_check.claims._mirror import KS, step_cost
from proofs_check.claims._regret_steps import distance_from_start
from proofs_check.regret import Player, adaptive, all_paths

claim = Claim(
    r"\mathrm{Reg} \leq \frac{n^{-k} \rho}{a} + \max(1, k/2) \, \frac{a}{2} "
    r"\sum_t \mathbb{E} \sum_{i : p_{t,i} > 0} p_{t,i}^{1-k}"
)


@claim.step(
    r"\ell_t \cdot (p - p_t) \leq \mathbb{E} \, \hat\ell_t \cdot (p - p_t)",
    faults={
        "no shift, so that a zero weight hides a positive loss": {"shift": 0.0},
        "no importance weight": {"kind": Unweighted},
    },
)
def estimate_is_optimistic(run: Run, kind: Any = Player, **fault: Any) -> Cases:
    """(15): the shift cancels, and a weight of 0, never drawn, only raises the estimate.

    It is an equality while every weight is positive. Both sides have 2 added.
    """
    player = kind(4, 2.0, 1.0, 1.0, **fault)
    for zeros, _ in product((0, 1, 2), range(run.effort(20, 2000))):
        losses, p = run.rng.random(4), run.rng.dirichlet(np.ones(4))
        p_t = np.append(np.zeros(zeros), run.rng.dirichlet(np.ones(4 - zeros)))
        drawable = np.flatnonzero(p_t)
        mean = sum(p_t[i] * player.estimate(losses[i], p_t[i]) * (p - p_t)[i] for i in drawable)
        yield at_most(2 + losses @ (p - p_t), 2 + mean, losses=losses, p=p, p_t=p_t)


@claim.step(r"B(p, p_1) = n^{-k} D(p) \leq n^{-k} \rho", faults={"n^(1-k)": {"more": 1}})
def first_term(run: Run, more: int = 0) -> Cases:
    """Lemma 2's first term is the divergence, rescaled."""
    k = Symbol("k", real=True)
    yield from distance_from_start(k, more - k)


@claim.step(
    r"B^*(\nabla\psi(p) + g, \nabla\psi(p)) \leq \frac{1}{2} p^{2-k} g^2",
    faults={"0.499 for 1/2": {"half": 0.499}, "a gain of the other sign": {"sign": -1}},
)
def cost_towards_flatter(run: Run, half: float = 0.5, sign: int = 1) -> Cases:
    """(14): Lemma 3's curvature is largest at p, if g <= 0 for k <= 2, or g >= 0 for k >= 2."""

    def sides(k: Any, p: Any, size: Any) -> tuple[Any, Any]:
        gain = sign * (1 if k > 2 else -1) * size * p ** (k - 1)
        return step_cost(p, gain, k), half * p ** (2 - k) * gain**2

    for k_range in ((2.01, 10), (1.01, 2), (0.01, 0.99), (-10, -0.01)):
        yield from run.search(sides, k=k_range, p=(1e-3, 1), size=(1e-6, 1e3))


@claim.step(
    r"B^*(\nabla\psi(p) + g, \nabla\psi(p)) \leq \frac{k}{2} \cdot \frac{1}{2} p^{2-k} g^2",
    faults={"0.495 k for k/2": {"half": 0.495}},
)
def cost_towards_zero(run: Run, half: float = 0.5) -> Cases:
    """For k >= 2 a negative gain costs at most k/2 times as much, at g = -2 p^(k-1) / k."""

    def sides(k: Any, p: Any, size: Any) -> tuple[Any, Any]:
        gain = -size * p ** (k - 1)
        return step_cost(p, gain, k), half * k * p ** (2 - k) * gain**2 / 2

    yield from run.search(sides, k=(2, 10), p=(1e-3, 1), size=(1e-2, 10))


@claim.step(
    r"\mathbb{E} \, p_I^{2-k} \hat\ell_I^2 = \sum_{i : p_i > 0} p_i^{1-k} (\ell_i - 1)^2",
    faults={"no importance weight": {"power": 0}},
)
def mean_cost(run: Run, power: int = 1) -> Cases:
    """Coordinate i is drawn with probability p_i, and (l_i - 1)^2 <= 1."""
    k, (p, loss) = Symbol("k", real=True), symbols("p l", positive=True)
    yield identity(p * p ** (2 - k) * ((loss - 1) / p**power) ** 2, p ** (1 - k) * (loss - 1) ** 2)


@claim.step(role="result", by=ALL_PATHS)
def theorem_exactly(run: Run) -> Cases:
    """The theorem for small n and T, with balls large enough for weights to reach 0."""
    for k in KS:
        for n, rho, steps, rows in small_games(run, 3):
            player = tuned(n, k, rho, steps, variance=10 ** run.rng.uniform(-2, 1))
            paths = all_paths(player, rows, steps)
            spread = total_spread(paths, k)
            bound = n**-k * rho / player.a + max(1, k / 2) * player.a / 2 * spread
            yield at_most(paths.regret(), bound, T=steps, losses=rows, **player.inputs)


@claim.step(
    role="result",
    by=INDUCTION,
    plot="k",
    faults={"the bound halved": {"factor": 0.5}, "a descent in p": {"sign": -1}},
)
def theorem_adaptively(run: Run, factor: float = 1.0, sign: int = 1) -> Cases:
    """The theorem against the worst adaptive losses at n = 2, with both terms alike."""

    def allowance(k: float, a: float, p: Any) -> Any:
        return factor * max(1, k / 2) * a / 2 * np.sum(p ** (1 - k), axis=0)

    steps = run.effort(200, 3000)
    for k in (-3.0, -2.0, *KS, 4.0, 6.0):
        player = tuned(2, k, SMALL_RHO, steps, variance=max(1, k / 2))
        played = replace(player, a=sign * player.a)
        left, second = adaptive(played, steps, partial(allowance, k, player.a))
        first = factor * 2**-k * SMALL_RHO / player.a
        yield at_most(left, first + second, T=steps, **player.inputs)
