"""The set behind the conditional value at risk (Rockafellar and Uryasev, 2000)."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from fast.internal import Vector
from fdro._core.arrays import Matrix
from fdro._weights.base import Jacobian, Proximal, WeightSet, WorstCases
from fdro._weights.means import weighted_means
from fdro._weights.roots import rising_root
from fdro._weights.tail import SHORT, fill_tail, short_tails, value_at_risk

LIGHTEST = 1e-3  # of the mean count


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
        weights, threshold = np.empty(self.rows), value_at_risk(losses, self.counts, self.share)
        fill_tail(losses, self.counts, self.share, threshold, weights)
        return weights

    def risks(self, losses: Matrix) -> WorstCases:
        if self.counts is not None or self.rows > SHORT:
            return super().risks(losses)
        weights = short_tails(losses, self.share)
        return WorstCases(weighted_means(losses, weights), weights)

    def feasible(self, weights: Vector) -> Vector:
        caps = np.minimum(self.uniform * self._greatest_ratio, 1.0)
        weights = np.minimum(weights / float(weights.sum()), caps)
        missing, room = 1 - float(weights.sum()), caps - weights
        if missing <= 0:
            return weights
        return weights + room * (missing / max(float(room.sum()), missing))

    def proximal_step(self, centre: Vector, losses: Vector, nu: float, guess: float) -> Proximal:
        """The ratios are clip(target - eta, 0, 1 / share), for the eta that makes their mean 1."""
        if self._evener is not None:
            return self._evener.proximal_step(centre, losses, nu, guess)
        uniform = self.uniform
        target = centre / uniform + losses / nu
        cap = self._greatest_ratio
        # eta is at most the value at risk of the targets, and at least that less the cap. Measured
        # from there, the targets that matter are small, and keep their digits.
        target -= value_at_risk(target, self.counts, self.share)
        ratios = np.empty(self.rows)

        def deficit(eta: float) -> tuple[float, float]:
            np.clip(np.subtract(target, eta, out=ratios), 0.0, cap, out=ratios)
            return 1 - float(uniform @ ratios), float(uniform @ ((ratios > 0) & (ratios < cap)))

        eta = rising_root(deficit, -(guess or 1.0), -2 * cap, 0.0)  # the root may be -cap itself
        weights = uniform * ratios
        return Proximal(weights, weights, -eta)

    def jacobian(self, step: Proximal, nu: float) -> Jacobian:
        if self._evener is not None:
            return self._evener.jacobian(step, nu)
        inside = (step.masses > 0) & (step.masses < self.uniform * self._greatest_ratio)
        return Jacobian.constrained(self.uniform * inside / nu, [np.ones(self.rows)])

    @cached_property
    def _evener(self) -> "WorstShare | None":
        """The whole simplex is the same for any counts, and weight is slow to reach a tiny one."""
        if self.share or self.counts is None or self.uniform.min() * self.rows >= LIGHTEST:
            return None
        return WorstShare(self.rows, None, share=0.0)

    @cached_property
    def _greatest_ratio(self) -> float:
        """1 / share, unless that is far more than any row can reach."""
        return 1 / max(self.share, float(self.uniform.min()) / 2)
