"""A saddle problem that Algorithm 1 cannot solve without its adversary.

Loss i is the distance from x in [-1/2, 1/2] to a point c_i. Eight points lie at the left end and
two at the right, so the plain minimiser is the left end. The ball lets the two take half of the
weight, which moves the robust minimiser to the middle.
"""

from functools import partial
from itertools import product
from math import sqrt
from typing import Any

import numpy as np

import fast
from fast.internal import Vector
from proofs_check import Cases, Claim, Run, mean_at_most

POINTS = np.repeat([-0.5, 0.5], [8, 2])
N, RHO, START = POINTS.size, 6.0, 0.25
# (k, delta, shift, V), with Reg <= sqrt(2 rho V T) and S <= V by Theorems 2 to 4.
BALLS = ((1.0, None, 1.0, 1.0), (2.0, 0.5, 0.0, 1 + sqrt(2 * RHO / N)))


def losses(x: float) -> Vector:
    return np.asarray(np.abs(x - POINTS))


def averages(
    options: dict[str, Any], sign: int, weighted: bool, rng: np.random.Generator
) -> Vector:
    """(xbar, pbar) from one run of `fast.bandit_mirror_descent`."""
    chances = np.full(N, 1 / N)

    def watch(done: int, x: Vector, adversary: fast.Adversary) -> None:
        chances[:] = adversary.weights() / adversary.total()

    def oracle(i: int, x: Vector) -> tuple[float, list[float]]:
        loss = abs(x[0] - POINTS[i])
        if not weighted:  # this cancels the loop's division by the chance
            loss = options["shift"] + (loss - options["shift"]) * chances[i]
        return loss, [-sign * np.sign(POINTS[i])]

    callback = None if weighted else watch
    mean = fast.bandit_mirror_descent(
        oracle, [START], N, average_weights=True, callback=callback, seed=rng, **options
    )
    assert mean.weights is not None
    return np.concatenate([mean.x, mean.weights])


def add_saddle_problem(claim: Claim) -> None:
    """Add the check of Lemma 1 on `fast.bandit_mirror_descent`."""

    @claim.step(
        r"T \, \mathbb{E} [p \cdot \ell(\bar x) - \bar p \cdot \ell(x)] \leq "
        r"\frac{(x - x_1)^2}{2 a_x} + \frac{a_x T V^2}{2} + \sqrt{2 \rho V T}",
        role="result",
        by="fast.bandit_mirror_descent",
        cross_check=True,
        faults={
            "the adversary frozen": {"speed": 0},
            "no importance weight": {"weighted": False},
            "the subgradient's sign flipped": {"sign": -1},
        },
    )
    def real_saddle_problem(
        run: Run, speed: int = 1, weighted: bool = True, sign: int = 1
    ) -> Cases:
        """Algorithm 1 meets the bound on a problem whose answer needs the adversary.

        The loss is the distance to one of ten points, two of which lie far from the rest.
        """
        T = run.effort(500, 20_000)
        for k, delta, shift, V in BALLS:
            ball: dict[str, Any] = {"rho": RHO, "k": k, "delta": delta}
            a_x, a_p = 0.75 / (V * sqrt(T)), N**-k * sqrt(2 * RHO / (V * T))
            options = ball | {"steps": T, "max_norm": 0.5, "shift": shift}
            options |= {"loss_bound": 1.0, "step_x": a_x, "step_p": speed * a_p}
            runs = run.repeat(partial(averages, options, sign, weighted), 20)
            for x, feared in product((-0.5, 0.0, 0.5), (-0.5, 0.5)):
                p = fast.worst_case(losses(feared), **ball)
                gaps = [T * (p @ losses(mean[0]) - mean[1:] @ losses(x)) for mean in runs]
                bound = (x - START) ** 2 / (2 * a_x) + a_x * T * V**2 / 2 + sqrt(2 * RHO * V * T)
                yield mean_at_most(gaps, bound, x=x, p=p, T=T, **ball)
