"""What the ball and the temperature share: proximal steps that are shaped by f_k."""

import math
from abc import abstractmethod
from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fast.internal import Vector
from fdro._weights.base import Jacobian, Proximal, WeightSet

# A weight that follows its loss this many times more abruptly than it would at k = 2 is a kink,
# for all that Newton's method can tell.
STIFFEST = 100.0
# A weight below this multiple of uniform counts as zero. Its power k - 2 >= -12 cannot overflow.
VANISHED = 1e-25


class DivergenceSet(WeightSet):
    """Weights that are limited by their divergence D_k, or charged for it.

    The distance is at first the Bregman divergence of f_k, as in the mirror step. The Euclidean
    one is dearer, but smooths all weights alike.
    """

    def __init__(self, rows: int, counts: Vector | None, k: float) -> None:
        super().__init__(rows, counts)
        self.k = k
        self.euclidean = False

    def proximal_step(self, centre: Vector, losses: Vector, nu: float, guess: float) -> Proximal:
        if self.euclidean:
            return self._euclidean_step(centre / self.uniform + losses / nu, nu, guess)
        return self._mirror_step(centre, losses, nu)

    def jacobian(self, step: Proximal, nu: float) -> Jacobian:
        ratios = step.masses / self.uniform
        support = ratios > VANISHED
        ratios = np.where(support, ratios, 1.0)
        f_curvature = ratios ** (self.k - 2)
        curvature = (1.0 if self.euclidean else f_curvature) + step.multiplier * f_curvature
        constraints = [np.ones(self.rows), *self._binding_normals(step, ratios, support)]
        return Jacobian.constrained(self.uniform * support / (nu * curvature), constraints)

    def with_distance_for(self, step: Proximal) -> WeightSet:
        """f_k is nearly flat at large weights for k <= 0, and at small ones for k > 2."""
        if self.euclidean or 0 < self.k <= 2:
            return self
        ratios = step.masses / self.uniform
        extreme = ratios.max() if self.k <= 0 else ratios[ratios > 0].min()
        if (2 - self.k) * math.log(extreme) <= math.log(STIFFEST * (1 + step.multiplier)):
            return self
        other = copy(self)
        other.euclidean = True
        return other

    def safe_centre(self, weights: Vector, caution: float) -> Vector:
        # Below k = 2 a mirror step changes small weights slowly, so a row whose weight had fallen
        # far would be forgotten, however its loss grew.
        return weights + caution * (self.uniform - weights) if self.k < 2 else weights

    @abstractmethod
    def _mirror_step(self, centre: Vector, losses: Vector, nu: float) -> Proximal:
        """`proximal_step` with the Bregman divergence as the distance."""

    @abstractmethod
    def _euclidean_step(self, target: Vector, nu: float, guess: float) -> Proximal:
        """`proximal_step` as a projection of the ratios `target`."""

    def _binding_normals(
        self, step: Proximal, ratios: Vector, support: NDArray[np.bool_]
    ) -> list[Vector]:
        """The normals of the constraints that bind at this step, other than sum p = 1."""
        return []

    @cached_property
    def _unit_counts(self) -> Vector | None:
        """The counts, scaled to average 1, so that n = rows."""
        return None if self.counts is None else self.counts / float(self.counts.mean())
