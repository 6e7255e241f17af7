"""Sampling the compiled Algorithm 4: its projections."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from mpmath import mpf

from fast.internal import Vector
from fast.internal.trees import Tree, algorithm_4_shrink, build
from proofs_check import Cases, Claim, Run, at_most, close
from proofs_check.claims.games.against_reference import REFERENCE, agrees
from proofs_check.claims.games.precise import f, sign_change
from proofs_check.claims.games.trees import REAL_TREE, grown

Shrink = Callable[[Tree, float, float, float], float]


def floor_ignored(tree: Tree, scale: float, rho: float, delta: float) -> float:
    return algorithm_4_shrink(tree, scale, rho, -1e9)


IGNORED = {"the floor ignored": {"shrink": floor_ignored}}


def problems(run: Run, count: int) -> Iterator[tuple[Vector, float, float]]:
    """(n w, rho, delta). Many weights lie under the floor, and every fourth ball is slack."""
    yield np.linspace(-2, 3, 11), 1.0, 0.9  # on every seed, one on which the floor matters
    for case in range(run.effort(count, 30 * count)):
        n, delta = int(run.rng.integers(6, 40)), run.rng.uniform(0.01, 0.95)
        q = run.rng.permutation(np.linspace(-2, 3, n) + run.rng.normal(0, 0.1, n)).round(1)
        yield q, n * (3.0 if case % 4 == 3 else 10 ** run.rng.uniform(-2, -0.3)), delta


def excess(q: Vector, rho: float, delta: float, alpha: Any) -> Any:
    """D - rho, at alpha."""
    return sum(f(max(mpf(delta), 1 + (1 - alpha) * (x - 1)), 2) for x in q.tolist()) - rho


def add_checks(claim: Claim) -> None:
    @claim.step(
        r"\alpha = \min \{ \beta \geq 0 : D(p(\beta)) \leq \rho \}",
        role="program",
        by=REAL_TREE,
        faults=IGNORED,
    )
    def descent(run: Run, shrink: Shrink = algorithm_4_shrink) -> Cases:
        r"""The descent finds the $\alpha$ that bisection finds, under any shared scale."""
        for q, rho, delta in problems(run, 24):
            scale = float(10 ** run.rng.uniform(-6, 0))
            alpha = 1 - shrink(grown(run, q, scale), scale, rho, delta)
            exact = sign_change(partial(excess, q, rho, delta), 0, 1)
            yield close(alpha, exact, 1e-12, q=q, rho=rho, delta=delta, scale=scale)

    @claim.step(
        r"p(\alpha) = \mathrm{argmin}_p \, B(p, w)",
        role="program",
        by=f"{REAL_TREE}, {REFERENCE}",
        faults=IGNORED,
    )
    def projection(run: Run, shrink: Shrink = algorithm_4_shrink) -> Cases:
        r"""That $\alpha$ gives the projection."""
        for q, rho, delta in problems(run, 8):
            projected = np.maximum(delta, 1 + shrink(build(q - 1), 1.0, rho, delta) * (q - 1))
            yield from agrees(
                list(projected / q.size), list(q / q.size), rho=rho, k=2.0, delta=delta
            )

    @claim.step(r"(\delta - n w) / (1 - n w) \leq 1", role="misprint")
    def printed(run: Run) -> Cases:
        """Line 4 gives a breakpoint at every node."""
        weight, floor = Fraction(2), Fraction(1, 2)
        yield at_most((floor - weight) / (1 - weight), 1, nw=weight, delta=floor)
