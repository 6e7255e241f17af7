"""The penalised form of the risk. At k = 1 it is the tilted or entropic risk."""

import sys
from functools import partial
from typing import Any

import numpy as np

from fast import mirror_step
from fast.internal import Vector, box_cox, f_of_log
from fdro._core.arrays import Matrix
from fdro._weights.base import Proximal, WorstCase, WorstCases
from fdro._weights.divergence import DivergenceSet
from fdro._weights.euclidean_projection import nearest_with_charge
from fdro._weights.means import weighted_means
from fdro._weights.size import NO_BALL

# A loss further than this many temperatures below the largest has no weight to speak of at any k.
# It is raised to that level, so that nothing overflows and D stays below NO_BALL.
DEEPEST = 1e190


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
        return float(self._charges(weights))

    def risk(self, losses: Vector) -> WorstCase:
        risks, weights = self.risks(losses[None])
        return WorstCase(float(risks[0]), weights[0])

    def risks(self, losses: Matrix) -> WorstCases:
        weights = self._tilted(losses, self.temperature)
        risks = weighted_means(losses, weights) - self._charges(weights)
        # Uniform weights cost nothing, while a huge temperature charges even for rounding.
        means = weighted_means(losses, np.tile(self.uniform, (len(losses), 1)))
        return WorstCases(np.maximum(risks, means), weights)

    def feasible(self, weights: Vector) -> Vector:
        return weights / float(weights.sum())

    def _charges(self, weights: Matrix) -> Vector:
        ratios = weights / self.uniform
        with np.errstate(all="ignore"):
            spent = (ratios - 1) ** 2 / 2 if self.k == 2 else f_of_log(np.log(ratios), self.k)
            return np.asarray(self.temperature * np.sum(spent * self.uniform, axis=-1))

    def _tilted(self, losses: Matrix, temperature: float) -> Matrix:
        """The worst case at this temperature along the last axis: a mirror step from uniform."""
        with np.errstate(over="ignore"):
            gains = (losses / 2 - losses.max(axis=-1, keepdims=True) / 2) / temperature * 2
        if self.k == 1:
            tilts = np.exp(gains) * self.uniform
            tilts /= tilts.sum(axis=-1, keepdims=True)
            return np.asarray(np.maximum(tilts, sys.float_info.min))  # as `mirror_step` does
        gains = np.maximum(gains, -DEEPEST) * float(self.rows) ** (1 - self.k)
        step = partial(mirror_step, rho=NO_BALL, k=self.k, sample_weight=self._unit_counts)
        steps = [step(self.uniform, each) for each in gains.reshape(-1, self.rows)]
        return np.reshape(steps, gains.shape)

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
