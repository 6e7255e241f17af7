"""Every engine draws index i with probability p_i / S.

A sampler turns uniform random numbers into an index, so an index's probability is the area of the
numbers that lead to it. Here those numbers are the points of a Fibonacci lattice, which measures
areas to about 1e-4 with no randomness. This is about the code; for Algorithm 2 see algorithm2.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

import fast
from fast.internal import Ball
from fast.internal.lazy import chi_square, series
from proofs_check import Cases, Claim, Run, close
from proofs_check.claims._adversaries import ADVERSARY, SETTINGS, updates

claim = Claim(r"\mathbb{P}(I = i) = p_i \, / \sum_j p_j")

N = 7
FIBONACCI = 28_657, 17_711  # the number of points, and their stride
LATTICE = (np.arange(FIBONACCI[0])[:, None] * [1, FIBONACCI[1]] + 0.5) / FIBONACCI[0] % 1
# The lattice miscounts a rectangle by a few points. Rejecting 2% of the draws of every other index
# would move a probability by 1.4e-3 or more.
TOLERANCE = 6e-4

REJECTED = {"odd indices rejected 2% of the time": {"kept": np.where(np.arange(N) % 2, 0.98, 1)}}


class LatticeGenerator(np.random.Generator):
    """Its random numbers are the lattice's coordinates in turn. Then it raises StopIteration."""

    def __init__(self) -> None:
        super().__init__(np.random.PCG64(0))
        self._coins = iter(LATTICE.ravel().tolist())

    def random(self, size: tuple[int, int] | None = None) -> Any:  # type: ignore[override]
        """One number, or a block that holds just one pair, so that none is left unused."""
        coins = self._coins
        return next(coins) if size is None else np.array([[next(coins), next(coins)]])


def uneven_weights(run: Run, k: float) -> Iterator[tuple[int, float]]:
    """Updates that make two weights large and one small, and then move the shared scale."""
    unit = N ** (1 - k)
    first, second, third = run.rng.permutation(N)[:3].tolist()
    yield from ((first, 3 * unit), (second, 3 * unit), (first, unit), (third, -3 * unit))
    yield from updates(run, N, k, 0.03, 12)


@claim.step(r"I = \mathrm{sample}()", role="result", by=ADVERSARY, faults=REJECTED)
def public(run: Run, kept: Any = 1) -> Cases:
    """`Adversary.sample` does, after updates that leave the weights uneven."""
    for engine, k, delta in SETTINGS:
        rho = run.rng.uniform(1, 3)
        generator = LatticeGenerator()
        adversary = fast.Adversary(N, rho=rho, k=k, delta=delta, engine=engine, seed=generator)
        for i, gain in uneven_weights(run, k):
            adversary.update(i, gain)
        drawn: list[int] = []
        with suppress(StopIteration):
            for _ in LATTICE.flat:
                drawn.append(adversary.sample())
        counts, p = kept * np.bincount(drawn, minlength=N), adversary.weights()
        yield close(counts / counts.sum(), p / p.sum(), TOLERANCE, engine=engine, k=k, delta=delta)


@claim.step(
    r"(I, n p_I) = \mathrm{draw}(u_1, u_2)", role="result", by="the lazy engine", faults=REJECTED
)
def compiled(run: Run, kept: Any = 1) -> Cases:
    """So does the kernel that the estimators' compiled loop calls, and it returns the weight."""
    for kernels, k, delta in ((series, 1.0, None), (chi_square, 2.0, 0.01), (series, 3.0, 0.01)):
        engine = kernels.Engine(N, Ball(run.rng.uniform(1, 3), k, delta))
        for i, gain in uneven_weights(run, k):
            engine.update(i, gain)
        parts, p = engine.parts, engine.weights()
        drawn, weights = np.array(
            [kernels.try_draw(*parts, *point) for point in LATTICE.tolist()]
        ).T
        accepted = drawn[drawn >= 0].astype(int)
        counts = kept * np.bincount(accepted, minlength=N)
        yield close(counts / counts.sum(), p / p.sum(), TOLERANCE, k=k, delta=delta)
        ratios = weights[drawn >= 0] / p[accepted]
        yield close(ratios.max() / ratios.min(), 1, 1e-12, k=k, delta=delta)
