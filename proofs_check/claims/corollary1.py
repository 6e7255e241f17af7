"""Corollary 1: a square-root rate for k < 1.

Under the hypotheses of Theorem 1, and at the step that minimises each bound,

    0 < k < 1:  Reg <= sqrt(2 rho T)
    k < 0:      Reg <= sqrt(2 rho C^(1-k) T),  with C = (1 - k)(1 - k rho) / (-k).

The second stays true with the smaller C^-k for C^(1-k), which the appendix does not say.
"""

from math import sqrt
from typing import Any

from sympy import Symbol, symbols
from sympy import sqrt as root

from proofs_check import Cases, Claim, Run, at_most
from proofs_check.claims._games import (
    ALL_PATHS,
    INDUCTION,
    SMALL_RHO,
    tuned,
)
from proofs_check.claims._mirror import f
from proofs_check.claims._regret_steps import best_step, exact_bound
from proofs_check.regret import adaptive

claim = Claim(
    r"0 < k < 1: \quad \mathrm{Reg} \leq \sqrt{2 \rho T}",
    r"k < 0: \quad \mathrm{Reg} \leq \sqrt{2 \rho C^{1-k} T}, \quad "
    r"C = \frac{(1 - k)(1 - k \rho)}{-k}",
)


def ceiling(k: Any, rho: Any) -> Any:
    return (1 - k) * (1 - k * rho) / -k


@claim.step(r"k < 0: \quad n p_i \leq C", faults={"C 0.1% too small": {"factor": 0.999}})
def weights_are_bounded(run: Run, factor: float = 1.0) -> Cases:
    """For k < 0 no weight exceeds C / n, even if it alone uses all of rho."""
    yield from run.search(
        lambda k, q: (q, factor * ceiling(k, f(q, k))), k=(-10, -0.01), q=(1e-2, 1e4)
    )


@claim.step(
    r"k < 0: \quad \sum_i p_i^{1-k} \leq n^k C^{-k} \leq n^k C^{1-k}",
    faults={"C^(-k-1)": {"less": 1}},
)
def power_sum_below_zero(run: Run, less: int = 0) -> Cases:
    """The sum is a p-average of p_i^-k, so the largest weight bounds it."""

    def sides(k: Any, x: Any, y: Any) -> tuple[Any, Any]:
        p = [weight / (1 + x + y) for weight in (1, x, y)]
        return sum(weight ** (1 - k) for weight in p), 3**k * (3 * max(p)) ** (-k - less)

    yield from run.search(sides, k=(-10, -0.01), x=(1e-2, 1), y=(1e-2, 1))


@claim.step(r"0 < k < 1: \quad \sum_i p_i^{1-k} \leq n^k", faults={"0.999 n^k": {"factor": 0.999}})
def hoelder(run: Run, factor: float = 1.0) -> Cases:
    """Hoelder's inequality, which is an equality at uniform weights."""

    def sides(k: Any, x: Any, y: Any) -> tuple[Any, Any]:
        return sum((weight / (1 + x + y)) ** (1 - k) for weight in (1, x, y)), factor * 3**k

    yield from run.search(sides, k=(0.01, 0.99), x=(1e-3, 1), y=(1e-3, 1))


@claim.step(
    r"\min_a \left( \frac{n^{-k} \rho}{a} + \frac{a}{2} n^k V T \right) = \sqrt{2 \rho V T}",
    faults={"a step without its 2": {"two": 1}},
)
def tuning(run: Run, two: int = 2) -> Cases:
    """Theorem 1's bound is least at a = n^-k sqrt(2 rho / (V T)), with V = 1 or a power of C."""
    k, (n, rho, V, T) = Symbol("k", real=True), symbols("n rho V T", positive=True)
    a = n**-k * root(two * rho / (V * T))
    yield from best_step(n**-k * rho, n**k * V * T / 2, a, root(2 * rho * V * T))


@claim.step(role="result", by=ALL_PATHS)
def corollary_exactly(run: Run) -> Cases:
    """The bound for 0 < k < 1, for small n and T."""
    for k in (0.25, 0.75):
        yield from exact_bound(run, k, games=3)


def against_adaptive_losses(run: Run, k: float, variance: float, factor: float) -> Cases:
    steps = run.effort(300, 5000)
    player = tuned(2, k, SMALL_RHO, steps, variance)
    bound = factor * sqrt(2 * SMALL_RHO * variance * steps)
    yield at_most(adaptive(player, steps)[0], bound, T=steps, **player.inputs)


@claim.step(role="result", by=INDUCTION, plot="k", faults={"0.7 of the bound": {"factor": 0.7}})
def corollary_adaptively(run: Run, factor: float = 1.0) -> Cases:
    """Both bounds, against the worst adaptive losses at n = 2."""
    for k in (0.75, 0.5, 0.25, -0.25, -0.5, -1.0, -2.0, -3.0):
        variance = 1.0 if k > 0 else ceiling(k, SMALL_RHO) ** (1 - k)
        yield from against_adaptive_losses(run, k, variance, factor)


@claim.step(
    r"k < 0: \quad \mathrm{Reg} \leq \sqrt{2 \rho C^{-k} T}",
    by=INDUCTION,
    faults={"half the bound": {"factor": 0.5}},
)
def sharpened(run: Run, factor: float = 1.0) -> Cases:
    """The bound for k < 0 with the smaller constant."""
    for k in (-0.25, -1.0, -3.0):
        yield from against_adaptive_losses(run, k, ceiling(k, SMALL_RHO) ** -k, factor)
