"""What a set of weights must offer, so that risks, fits and certificates work with it."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fast.internal import Vector
from fdro._core.arrays import Matrix
from fdro._weights.means import weighted_mean

# A constraint whose normal keeps less than this share of its squared length after Gram-Schmidt
# depends on the earlier ones: what is left is within 500 ulps of zero.
DEPENDENT = 1e-26


class WorstCase(NamedTuple):
    """The robust risk of some losses, and the weights that attain it, which are its gradient."""

    risk: float
    weights: Vector


class WorstCases(NamedTuple):
    """A `WorstCase` for each row of a matrix of losses."""

    risks: Vector
    weights: Matrix


class Proximal(NamedTuple):
    """The result of `WeightSet.proximal_step`."""

    weights: Vector  # of the rows
    masses: Vector  # of what the set reweights: the rows again, or their groups
    multiplier: (
        float  # the Lagrange multiplier of the set's own constraint, or the temperature, over nu
    )


class Jacobian(NamedTuple):
    """The derivative of a proximal step's weights in the losses.

    It is diag(diagonal) + pooling' pooling - normals' normals. The first two terms are how each
    row, or each group of rows, would follow its own loss. The last, of rank two at most, takes
    away what would break the constraints that bind.
    """

    diagonal: Vector
    normals: Matrix
    pooling: Any = None  # a CSR matrix with a row for each group, if there are groups

    @classmethod
    def constrained(cls, diagonal: Vector, constraints: list[Vector]) -> "Jacobian":
        """diag(diagonal), projected so that no change has a part along these normals."""
        basis: list[Vector] = []  # Gram-Schmidt, in the inner product that the diagonal defines
        for normal in constraints:
            before = (diagonal * normal) @ normal
            for earlier in basis * 2:  # a second pass removes what rounding left of the first
                normal = normal - earlier * ((diagonal * earlier) @ normal)
            after = (diagonal * normal) @ normal
            if after > DEPENDENT * before:
                basis.append(normal / np.sqrt(after))
        return cls(diagonal, np.reshape(basis, (len(basis), diagonal.size)) * diagonal)

    def times(self, losses: Vector) -> Vector:
        """The change of the weights, to first order, with this change of the losses."""
        change: Vector = self.diagonal * losses - (self.normals @ losses) @ self.normals
        if self.pooling is not None:
            change += self.pooling.T @ (self.pooling @ losses)
        return change

    def own_terms(self) -> Vector:
        """The diagonal of the Jacobian without its normals."""
        if self.pooling is None:
            return self.diagonal
        squares = np.bincount(self.pooling.indices, self.pooling.data**2, self.diagonal.size)
        return self.diagonal + squares


class WeightSet(ABC):
    """A closed, convex set of probability vectors over `rows` rows that holds `uniform`.

    The robust risk is the greatest weights @ losses - charge(weights) over its members.
    `counts` are positive sample weights, or None if every row counts once.
    """

    def __init__(self, rows: int, counts: Vector | None) -> None:
        self.rows, self.counts = rows, counts

    @cached_property
    def uniform(self) -> Vector:
        """The empirical distribution: each row's share of the sample."""
        counts = np.ones(self.rows) if self.counts is None else self.counts
        return counts / float(counts.sum())

    @property
    @abstractmethod
    def is_point(self) -> bool:
        """Whether `uniform` is the only member, so that the robust risk is the mean."""

    @property
    def milder(self) -> str:
        """The setting to advise when the worst case is too harsh."""
        return "a smaller rho or radius"

    @abstractmethod
    def definition(self) -> dict[str, Any]:
        """The keyword arguments that describe this set to `reference`."""

    @abstractmethod
    def worst_case(self, losses: Vector) -> Vector:
        """The member that attains the robust risk. Equal losses are treated alike."""

    def charge(self, weights: Vector) -> float:
        """What the worst case pays for choosing this member. It is 0 without a temperature."""
        return 0.0

    def risk(self, losses: Vector) -> WorstCase:
        weights = self.worst_case(losses)
        return WorstCase(weighted_mean(losses, weights), weights)

    def risks(self, losses: Matrix) -> WorstCases:
        """`risk` for each row of a matrix. A set may do that faster than one by one."""
        found = WorstCases(np.empty(len(losses)), np.empty(losses.shape))
        for index, each in enumerate(losses):
            found.risks[index], found.weights[index] = self.risk(each)
        return found

    @abstractmethod
    def feasible(self, weights: Vector) -> Vector:
        """A member near these non-negative weights. The proof of every gap rests on it."""

    @abstractmethod
    def proximal_step(self, centre: Vector, losses: Vector, nu: float, guess: float) -> Proximal:
        """The member that maximises weights @ losses - charge - nu distance(weights, centre).

        The set chooses the distance, which is about mean (q - q_centre)^2 / 2 for the ratios
        q = weights / uniform. A `guess` at the multiplier only saves time.
        """

    @abstractmethod
    def jacobian(self, step: Proximal, nu: float) -> Jacobian:
        """The derivative of `proximal_step` in the losses, or one side of it at a kink."""

    def with_distance_for(self, step: Proximal) -> "WeightSet":
        """The same set, with another distance if the present one smooths too little here."""
        return self

    def safe_centre(self, weights: Vector, caution: float) -> Vector:
        """The next centre: these weights, moved up to `caution` of the way to `uniform`."""
        return weights
