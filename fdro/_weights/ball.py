"""The paper's set: the probability vectors within an f-divergence rho of uniform."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fast import divergence, worst_case
from fast.internal import Vector, box_cox, scaled_mirror_step, worst_cases
from fdro._core.arrays import Matrix
from fdro._weights.base import Proximal, WorstCases
from fdro._weights.divergence import DivergenceSet
from fdro._weights.euclidean_projection import nearest_in_ball
from fdro._weights.means import weighted_means


class DivergenceBall(DivergenceSet):
    """D_k(p) <= rho."""

    def __init__(self, rows: int, counts: Vector | None, *, rho: float, k: float) -> None:
        super().__init__(rows, counts, k)
        self.rho = rho

    @property
    def radius(self) -> float:
        """rho / n, where n is the sum of the counts."""
        return self.rho / (self.rows if self.counts is None else float(self.counts.sum()))

    @property
    def is_point(self) -> bool:
        return self.rho == 0

    def definition(self) -> dict[str, Any]:
        return {"rho": self.rho, "k": self.k, "sample_weight": self.counts}

    def worst_case(self, losses: Vector) -> Vector:
        return worst_case(losses, rho=self.rho, k=self.k, sample_weight=self.counts)

    def risks(self, losses: Matrix) -> WorstCases:
        if self.counts is not None:
            return super().risks(losses)
        weights = worst_cases(losses, self.rho, self.k)
        return WorstCases(weighted_means(losses, weights), weights)

    def feasible(self, weights: Vector) -> Vector:
        weights = weights / float(weights.sum())
        distance = divergence(weights, k=self.k, sample_weight=self.counts)
        if distance <= self.rho:
            return weights
        # The divergence is convex and zero at uniform, so it shrinks at least in proportion.
        kept = self.rho / distance
        return kept * weights + (1 - kept) * self.uniform

    def _mirror_step(self, centre: Vector, losses: Vector, nu: float) -> Proximal:
        gains = losses / nu
        gains *= float(self.rows) ** (1 - self.k)
        weights, scale = scaled_mirror_step(
            centre, gains, rho=self._unit_rho, k=self.k, sample_weight=self._unit_counts
        )
        return Proximal(weights, weights, 1 / scale - 1 if scale > 0 else math.inf)

    def _euclidean_step(self, target: Vector, nu: float, guess: float) -> Proximal:
        radius = self._unit_rho / self.rows
        ratios, multiplier = nearest_in_ball(target, self.uniform, radius, self.k, guess)
        weights = self.uniform * ratios
        return Proximal(weights, weights, multiplier)

    def _binding_normals(
        self, step: Proximal, ratios: Vector, support: NDArray[np.bool_]
    ) -> list[Vector]:
        # For k <= 0, a vanishing weight takes up any change of divergence by itself.
        if step.multiplier > 0 and (self.k > 0 or support.all()):
            return [ratios if self.k == 2 else box_cox(np.log(ratios), self.k - 1)]
        return []

    @cached_property
    def _unit_rho(self) -> float:
        """The rho of the same ball when the counts average 1."""
        return self.rho if self.counts is None else self.rho / float(self.counts.mean())
