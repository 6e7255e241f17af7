"""The paper's set: the probability vectors within an f-divergence rho of uniform."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from fast import divergence, worst_case
from fast.internal import Vector, box_cox, scaled_mirror_step
from fdro._weights.base import Jacobian, Proximal, WeightSet
from fdro._weights.euclidean_projection import nearest_in_ball

# A weight that follows its loss this many times more abruptly than it would at k = 2 is a kink,
# for all that Newton's method can tell.
STIFFEST = 100.0
# A weight below this multiple of uniform counts as zero. Its power k - 2 >= -12 cannot overflow.
VANISHED = 1e-25


class DivergenceBall(WeightSet):
    """D_k(p) <= rho. The distance is the Bregman divergence of f_k, as in the mirror step."""

    def __init__(self, rows: int, counts: Vector | None, *, rho: float, k: float) -> None:
        super().__init__(rows, counts)
        self.rho, self.k = rho, k

    @property
    def is_point(self) -> bool:
        return self.rho == 0

    def definition(self) -> dict[str, Any]:
        return {"rho": self.rho, "k": self.k, "sample_weight": self.counts}

    def worst_case(self, losses: Vector) -> Vector:
        return worst_case(losses, rho=self.rho, k=self.k, sample_weight=self.counts)

    def feasible(self, weights: Vector) -> Vector:
        weights = weights / float(weights.sum())
        distance = divergence(weights, k=self.k, sample_weight=self.counts)
        if distance <= self.rho:
            return weights
        # The divergence is convex and zero at uniform, so it shrinks at least in proportion.
        kept = self.rho / distance
        return kept * weights + (1 - kept) * self.uniform

    def proximal_step(self, centre: Vector, losses: Vector, nu: float, guess: float) -> Proximal:
        rho, counts = self._rescaled
        gains = losses / nu
        gains *= float(self.rows) ** (1 - self.k)
        weights, scale = scaled_mirror_step(centre, gains, rho=rho, k=self.k, sample_weight=counts)
        return Proximal(weights, weights, 1 / scale - 1 if scale > 0 else math.inf)

    def jacobian(self, step: Proximal, nu: float) -> Jacobian:
        k, ratios = self.k, step.masses / self.uniform
        support = ratios > VANISHED
        ratios = np.where(support, ratios, 1.0)
        f_curvature = ratios ** (k - 2)
        curvature = self._distance_curvature(f_curvature) + step.multiplier * f_curvature
        constraints = [np.ones(self.rows)]
        # For k <= 0, a vanishing weight takes up any change of divergence by itself.
        if step.multiplier > 0 and (k > 0 or support.all()):
            constraints.append(ratios if k == 2 else box_cox(np.log(ratios), k - 1))
        return Jacobian.constrained(self.uniform * support / (nu * curvature), constraints)

    def with_distance_for(self, step: Proximal) -> WeightSet:
        """f_k is nearly flat at large weights for k <= 0, and at small ones for k > 2."""
        if 0 < self.k <= 2:
            return self
        ratios = step.masses / self.uniform
        extreme = ratios.max() if self.k <= 0 else ratios[ratios > 0].min()
        if (2 - self.k) * math.log(extreme) <= math.log(STIFFEST * (1 + step.multiplier)):
            return self
        return _WithEuclideanDistance(self.rows, self.counts, rho=self.rho, k=self.k)

    def safe_centre(self, weights: Vector, caution: float) -> Vector:
        # Below k = 2 a mirror step changes small weights slowly, so a row whose weight had fallen
        # far would be forgotten, however its loss grew.
        return weights + caution * (self.uniform - weights) if self.k < 2 else weights

    def _distance_curvature(self, f_curvature: Vector) -> Vector | float:
        return f_curvature

    @cached_property
    def _rescaled(self) -> tuple[float, Vector | None]:
        """rho and the counts of the same ball with counts that average 1, so that n = rows."""
        if self.counts is None:
            return self.rho, None
        mean = float(self.counts.mean())
        return self.rho / mean, self.counts / mean


class _WithEuclideanDistance(DivergenceBall):
    """The same ball. Its proximal step is dearer, but smooths all weights alike."""

    def proximal_step(self, centre: Vector, losses: Vector, nu: float, guess: float) -> Proximal:
        uniform, radius = self.uniform, self._rescaled[0] / self.rows
        target = centre / uniform + losses / nu
        ratios, multiplier = nearest_in_ball(target, uniform, radius, self.k, guess)
        weights = uniform * ratios
        return Proximal(weights, weights, multiplier)

    def with_distance_for(self, step: Proximal) -> WeightSet:
        return self

    def _distance_curvature(self, f_curvature: Vector) -> Vector | float:
        return 1.0
