"""The penalised form of the risk. At k = 1 it is the tilted or entropic risk."""

from typing import Any

import numpy as np

from fast import divergence, mirror_step
from fast.internal import Vector, box_cox
from fdro._weights.base import Proximal, WorstCase, weighted_mean
from fdro._weights.divergence import DivergenceSet
from fdro._weights.euclidean_projection import nearest_with_charge

# A loss further than this many temperatures below the largest has no weight to speak of at any k.
# It is raised to that level, so that nothing overflows.
DEEPEST = 1e190
NO_BALL = 1e300  # a rho that such losses cannot reach


class Penalised(DivergenceSet):
    """Any probability vector p, at a charge of temperature D_k(p) / n."""

    def __init__(self, rows: int, counts: Vector | None, *, temperature: float, k: float) -> None:
        super().__init__(rows, counts, k)
        self.temperature = temperature

    @property
    def is_point(self) -> bool:
        return False

    @property
    def milder(self) -> str:
        return "a higher temperature"

    def definition(self) -> dict[str, Any]:
        return {"temperature": self.temperature, "k": self.k, "sample_weight": self.counts}

    def worst_case(self, losses: Vector) -> Vector:
        return self._tilted(losses, self.temperature)

    def charge(self, weights: Vector) -> float:
        spent = divergence(weights, k=self.k, sample_weight=self._unit_counts)
        return self.temperature * (spent / self.rows)

    def risk(self, losses: Vector) -> WorstCase:
        weights = self.worst_case(losses)
        risk = weighted_mean(losses, weights) - self.charge(weights)
        # Uniform weights cost nothing, while a huge temperature charges even for rounding.
        return WorstCase(max(risk, weighted_mean(losses, self.uniform)), weights)

    def feasible(self, weights: Vector) -> Vector:
        return weights / float(weights.sum())

    def _tilted(self, losses: Vector, temperature: float) -> Vector:
        """The worst case at this temperature, which is a mirror step from uniform."""
        with np.errstate(over="ignore"):
            gains = np.maximum((losses / 2 - losses.max() / 2) / temperature * 2, -DEEPEST)
        gains *= float(self.rows) ** (1 - self.k)
        counts = self._unit_counts
        return mirror_step(self.uniform, gains, rho=NO_BALL, k=self.k, sample_weight=counts)

    def _mirror_step(self, centre: Vector, losses: Vector, nu: float) -> Proximal:
        """The distance from the centre is the divergence less a linear term, so it adds to both."""
        with np.errstate(divide="ignore", over="ignore"):
            pull = np.maximum(box_cox(np.log(centre / self.uniform), self.k - 1), -DEEPEST)
        weights = self._tilted(losses + nu * pull, self.temperature + nu)
        return Proximal(weights, weights, self.temperature / nu)

    def _euclidean_step(self, target: Vector, nu: float, guess: float) -> Proximal:
        price = self.temperature / nu
        weights = self.uniform * nearest_with_charge(target, self.uniform, price, self.k)
        return Proximal(weights, weights, price)
