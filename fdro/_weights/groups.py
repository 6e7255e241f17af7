"""Weights that move whole groups, as in group DRO (Sagawa, Koh, Hashimoto and Liang, 2020)."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from fast.internal import Vector
from fdro._core.arrays import Indices
from fdro._weights.base import Jacobian, Proximal, WeightSet, WorstCase


class Grouped(WeightSet):
    """Each group's mass lies in the set `between`, and is spread over its rows as in the sample.

    `groups` numbers each row's group from 0. `between` has a row for each group, whose count is
    the group's size, and sees each group's mean loss.
    """

    def __init__(self, groups: Indices, counts: Vector | None, between: WeightSet) -> None:
        super().__init__(groups.size, counts)
        self.groups, self.between = groups, between
        sizes = np.bincount(groups, counts)
        self._within = (1.0 if counts is None else counts) / sizes[groups]

    @property
    def is_point(self) -> bool:
        return self.between.is_point or self.between.rows == 1

    @property
    def milder(self) -> str:
        return self.between.milder

    def definition(self) -> dict[str, Any]:
        rows = {"sample_weight": self.counts, "sample_group": self.groups}
        return self.between.definition() | rows

    def worst_case(self, losses: Vector) -> Vector:
        return self._spread(self.between.worst_case(self._accurate_means(losses)))

    def charge(self, weights: Vector) -> float:
        return self.between.charge(self._masses(weights))

    def risk(self, losses: Vector) -> WorstCase:
        risk, masses = self.between.risk(self._accurate_means(losses))
        return WorstCase(risk, self._spread(masses))

    def feasible(self, weights: Vector) -> Vector:
        return self._spread(self.between.feasible(self._masses(weights)))

    def proximal_step(self, centre: Vector, losses: Vector, nu: float, guess: float) -> Proximal:
        step = self.between.proximal_step(self._masses(centre), self.averaging @ losses, nu, guess)
        return step._replace(weights=self._spread(step.masses))

    def jacobian(self, step: Proximal, nu: float) -> Jacobian:
        diagonal, normals, _ = self.between.jacobian(step, nu)
        moving = np.flatnonzero(diagonal)
        pooling = self.averaging[moving]
        pooling.data *= np.repeat(np.sqrt(diagonal[moving]), np.diff(pooling.indptr))
        return Jacobian(np.zeros(self.rows), self._spread(normals), pooling)

    def with_distance_for(self, step: Proximal) -> WeightSet:
        between = self.between.with_distance_for(step)
        return self if between is self.between else Grouped(self.groups, self.counts, between)

    def safe_centre(self, weights: Vector, caution: float) -> Vector:
        return self._spread(self.between.safe_centre(self._masses(weights), caution))

    def _masses(self, weights: Vector) -> Vector:
        return np.asarray(np.bincount(self.groups, weights), float)

    def _spread(self, masses: Vector) -> Vector:
        return np.asarray(masses.take(self.groups, axis=-1) * self._within)

    def _accurate_means(self, losses: Vector) -> Vector:
        """Corrected once, so that groups of equal losses tie exactly whatever their sizes."""
        halves = 0.5 * losses  # so that no difference overflows
        means = self._masses(self._within * halves)
        return 2 * (means + self._masses(self._within * (halves - means[self.groups])))

    @cached_property
    def averaging(self) -> sparse.csr_array:
        """The matrix that takes the rows' losses to the groups' means."""
        index = np.int32 if self.rows < 2**31 else np.int64  # SciPy would widen X's to match
        places = (self.groups.astype(index), np.arange(self.rows, dtype=index))
        return sparse.csr_array((self._within, places))
