"""The set behind the conditional value at risk (Rockafellar and Uryasev, 2000)."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from fast.internal import Vector
from fdro._weights.base import Jacobian, Proximal, WeightSet
from fdro._weights.roots import rising_root


class WorstShare(WeightSet):
    """0 <= p <= uniform / share. The robust risk is the mean of the worst `share` of the sample.

    A share of 0 stands for the whole simplex, which is the ball of infinite radius: its risk is
    the greatest loss. The distance is Euclidean.
    """

    def __init__(self, rows: int, counts: Vector | None, *, share: float) -> None:
        super().__init__(rows, counts)
        self.share = share

    @property
    def is_point(self) -> bool:
        return self.share == 1

    @property
    def milder(self) -> str:
        return "a larger share" if self.share else super().milder

    def definition(self) -> dict[str, Any]:
        size = {"share": self.share} if self.share else {"rho": math.inf}
        return {**size, "sample_weight": self.counts}

    def worst_case(self, losses: Vector) -> Vector:
        threshold = self._value_at_risk(losses)
        tail = np.flatnonzero(losses >= threshold)
        counts = np.ones(tail.size) if self.counts is None else self.counts[tail]
        total = self.rows if self.counts is None else float(self.counts.sum())
        tied = losses[tail] == threshold
        masses = np.divide(counts / total, self.share, out=np.zeros(tail.size), where=~tied)
        masses[tied] = counts[tied] / counts[tied].sum() * max(0.0, 1 - float(masses.sum()))
        weights = np.zeros(self.rows)
        weights[tail] = masses
        return weights

    def feasible(self, weights: Vector) -> Vector:
        caps = np.minimum(self.uniform * self._greatest_ratio, 1.0)
        weights = np.minimum(weights / float(weights.sum()), caps)
        missing, room = 1 - float(weights.sum()), caps - weights
        if missing <= 0:
            return weights
        return weights + room * (missing / max(float(room.sum()), missing))

    def proximal_step(self, centre: Vector, losses: Vector, nu: float, guess: float) -> Proximal:
        """The ratios are clip(target - eta, 0, 1 / share), for the eta that makes their mean 1."""
        uniform = self.uniform
        target = centre / uniform + losses / nu
        cap = self._greatest_ratio
        # eta is at most the value at risk of the targets, and at least that less the cap. Measured
        # from there, the targets that matter are small, and keep their digits.
        target -= self._value_at_risk(target)
        ratios = np.empty(self.rows)

        def deficit(eta: float) -> tuple[float, float]:
            np.clip(np.subtract(target, eta, out=ratios), 0.0, cap, out=ratios)
            return 1 - float(uniform @ ratios), float(uniform @ ((ratios > 0) & (ratios < cap)))

        eta = rising_root(deficit, -(guess or 1.0), -2 * cap, 0.0)  # the root may be -cap itself
        weights = uniform * ratios
        return Proximal(weights, weights, -eta)

    def jacobian(self, step: Proximal, nu: float) -> Jacobian:
        inside = (step.masses > 0) & (step.masses < self.uniform * self._greatest_ratio)
        return Jacobian.constrained(self.uniform * inside / nu, [np.ones(self.rows)])

    @cached_property
    def _greatest_ratio(self) -> float:
        """1 / share, unless that is far more than any row can reach."""
        return 1 / max(self.share, float(self.uniform.min()) / 2)

    def _value_at_risk(self, losses: Vector) -> float:
        """The greatest loss that, with those above it, makes up the share. O(n), with no sort."""
        if self.share == 0:
            return float(losses.max())
        if self.counts is None:
            place = self.rows - math.ceil(self.share * self.rows)
            return float(np.partition(losses, place)[place])
        # Selection by halving: each round keeps the side of the median that holds the answer.
        counts, wanted = self.counts, self.share * float(self.counts.sum())
        while True:
            median = float(np.partition(losses, losses.size // 2)[losses.size // 2])
            above, below = losses > median, losses < median
            reached = float(counts @ ~below)
            if above.any() and counts @ above >= wanted:
                kept = np.flatnonzero(above)
            elif below.any() and reached < wanted:
                kept, wanted = np.flatnonzero(below), wanted - reached
            else:
                return median
            losses, counts = losses[kept], counts[kept]
