"""Two sources of right answers: `FAST` screens every input, and `EXACT` confirms a failure."""

import math
from collections.abc import Callable
from typing import NamedTuple

import mpmath as mp
import numpy as np

import fast
from fdro._risk.risk import robust_weights
from fdro._weights.size import NO_BALL
from fdro.testing._check.case import Case
from fdro.testing._exact import Vector, exact, exact_share, f


class Oracle(NamedTuple):
    """The weights of a case, and D for a vector q = n p and a k."""

    weights: Callable[[Case], Vector]
    divergence: Callable[[Vector, float], float]

    def risk(self, case: Case, weights: Vector) -> float:
        """What these weights attain: weights @ losses, less the charge of a temperature.

        On the simplex set the losses are measured from the least. Then an offset cannot magnify
        an error in the sum of the weights.
        """
        origin = float(case.losses.min()) if case.task.delta is None else 0.0
        excess = float(weights @ (case.losses - origin))
        if case.temperature:
            q = case.n * np.clip(weights, 0, 1)
            excess -= case.temperature * self.divergence(q, case.task.k) / case.n
        return origin + excess


def _fast_weights(case: Case) -> Vector:
    operation, _, k, delta = case.task
    if case.share:
        return robust_weights(case.losses, share=case.share)
    vectors = case.vectors
    if case.temperature:
        gain = (case.losses - case.losses.max()) / case.temperature * float(case.n) ** (1 - k)
        operation, vectors = "mirror_step", (np.full(case.n, 1 / case.n), gain)
    twin = getattr(fast, "worst_case" if operation == "risk" else operation)
    return np.asarray(twin(*vectors, rho=min(case.rho, NO_BALL), k=k, delta=delta))


def _exact_weights(case: Case) -> Vector:
    """Equal rows are solved once, which makes a shrunken input cheap whatever its n."""
    if case.share:
        return exact_share(case.losses, case.share)
    operation, _, k, delta = case.task
    rows, row_of, counts = np.unique(
        np.column_stack(case.vectors), axis=0, return_inverse=True, return_counts=True
    )
    if not case.task.takes_losses:
        rows[:, 0] *= counts
    totals = exact(
        "worst_case" if operation == "risk" else operation,
        list(rows.T),
        rho=case.rho,
        k=k,
        delta=delta,
        sample_weight=counts.astype(float),
        temperature=case.temperature,
    )
    return np.asarray((totals / counts)[row_of.ravel()])


def _exact_divergence(q: Vector, k: float) -> float:
    with mp.workdps(60):
        at_zero = 1 / k if k > 0 else math.inf
        return float(mp.fsum(f(mp.mpf(x), mp.mpf(k)) if x else at_zero for x in q.tolist()))


FAST = Oracle(_fast_weights, lambda q, k: fast.divergence(q / q.size, k=k))
EXACT = Oracle(_exact_weights, _exact_divergence)
