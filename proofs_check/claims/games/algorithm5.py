"""Sampling the compiled Algorithm 5: its floor."""

from collections.abc import Callable

import numpy as np

import fast
from fast.internal import Vector
from fast.internal.trees import (
    Tree,
    algorithm_3_update,
    algorithm_4_shrink,
    algorithm_5_floor,
    build,
)
from proofs_check import Cases, Claim, Run, close
from proofs_check.claims.games.against_reference import REFERENCE, agrees
from proofs_check.claims.games.trees import REAL_TREE, held

# (tree, the scale before shrinking, the scale after, delta, i)
Floor = Callable[[Tree, float, float, float, int], None]


def corrected(tree: Tree, before: float, after: float, delta: float, i: int) -> None:
    algorithm_5_floor(tree, after, delta, i)


def tested_before(tree: Tree, before: float, after: float, delta: float, i: int) -> None:
    if held(tree, before)[i] < delta:
        algorithm_3_update(tree, after, i, delta - 1)


def skipped(tree: Tree, before: float, after: float, delta: float, i: int) -> None:
    """The floor is never applied."""


def project(
    tree: Tree, scale: float, i: int, q_i: float, rho: float, delta: float, floor: Floor
) -> float:
    """Algorithms 3, 4 and 5. Returns the new scale."""
    algorithm_3_update(tree, scale, i, q_i - 1)
    shrunk = scale * algorithm_4_shrink(tree, scale, rho, delta)
    floor(tree, scale, shrunk, delta, i)
    return shrunk


def add_checks(claim: Claim) -> None:
    @claim.step(
        r"p_I = \max(\delta / n, \, (1 - \alpha) w_I + \alpha / n)",
        role="program",
        by=f"{REAL_TREE}, {REFERENCE}",
        faults={"the test before shrinking, as printed": {"floor": tested_before}},
    )
    def lifted_by_shrinking(run: Run, floor: Floor = corrected) -> Cases:
        """$w = (0.2, 0.5)$ starts under the floor 0.25, and yet projects to $(0.4, 0.5)$."""
        tree = build(np.zeros(2))
        p = held(tree, project(tree, 1.0, 0, 0.4, 0.02, 0.5, floor)) / 2
        yield close(p, [0.4, 0.5], 1e-12, w=[0.2, 0.5], rho=0.02, delta=0.5)
        yield from agrees(list(p), [0.2, 0.5], rho=0.02, k=2.0, delta=0.5)

    @claim.step(
        r"p = \mathrm{argmin}_p \, B(p, w)",
        role="program",
        by=REAL_TREE,
        faults={"no floor": {"floor": skipped}},
    )
    def many_steps(run: Run, floor: Floor = corrected) -> Cases:
        """Step after step, Algorithms 3 to 5 give the O(n) projection."""
        for n, rho, delta in ((2, 0.5, 0.5), (7, 0.3, 0.8), (30, 5.0, 0.1)):
            tree, scale = build(np.zeros(n)), 1.0
            for _ in range(run.effort(100, 400)):
                q: Vector = held(tree, scale)
                i = int(run.rng.integers(n))
                q[i] += run.rng.normal(0, 0.7)
                scale = project(tree, scale, i, float(q[i]), rho, delta, floor)
                dense = n * fast.project(q / n, rho=rho, delta=delta)
                yield close(held(tree, scale), dense, 1e-9, w=q / n, rho=rho, delta=delta)

    @claim.step(
        r"w_I < \delta / n \; \Rightarrow \; p_I = \delta / n",
        role="misprint",
        by=REAL_TREE,
        covers="Algorithm 5",
    )
    def printed(run: Run) -> Cases:
        """With the test before the shrinking, $w = (0.2, 0.5)$ projects to $(0.4, 0.5)$."""
        yield next(lifted_by_shrinking(run, tested_before))
