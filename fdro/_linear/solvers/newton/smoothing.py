"""The smooth problem that one round of the proximal method of multipliers minimises.

The fit is a saddle point in the model, the weights p and the slopes theta. Charging p and theta
for their distance from a centre makes their maximum a smooth function of the model. Moving the
centre to that maximiser, round after round, removes the bias.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fast.internal import Vector, box_cox, scaled_mirror_step
from fdro._linear.losses import Expansion, Loss
from fdro._linear.problem import Matrix, Problem
from fdro._linear.solvers.newton.nearest import nearest_in_ball

STIFFEST = 100.0  # how much more abruptly than at k = 2 a weight may follow its loss


class Point(NamedTuple):
    """A model with the maximising weights and slopes, and the ball's multiplier over nu."""

    model: Matrix
    residuals: Matrix
    rows: Expansion
    weights: Vector
    lam: float


class Sensitivity(NamedTuple):
    """The derivative of the weights in the losses: diag(stiffness) - ties' ties."""

    stiffness: Vector
    ties: Matrix


@dataclass(frozen=True, eq=False)
class Smoothing:
    """The centre, and the price of leaving it: `mu` for the slopes and `nu` for the weights.

    The weights' distance is the Bregman divergence of f_k, which makes their maximiser one mirror
    step. Where f_k is too flat to smooth anything, the slower `euclidean` distance takes over.
    """

    problem: Problem
    loss: Loss
    weights: Vector
    slopes: Matrix
    mu: float
    nu: float
    euclidean: bool = False

    def at(self, model: Matrix, residuals: Matrix, guess: float = 0.0) -> Point:
        """The point at this model. A `guess` at its `lam` only saves time."""
        rows = self.loss.smoothed(residuals, self.slopes, self.mu)
        return Point(model, residuals, rows, *self._maximiser(rows.values / self.nu, guess))

    def _maximiser(self, gains: Vector, guess: float) -> tuple[Vector, float]:
        rho, k, uniform = self.problem.rho, self.problem.k, self.problem.uniform
        if self.euclidean:
            ratios, lam = nearest_in_ball(
                self.weights / uniform + gains, uniform, rho / gains.size, k, guess
            )
            return uniform * ratios, lam
        gains *= float(gains.size) ** (1 - k)
        weights, scale = scaled_mirror_step(
            self.weights, gains, rho=rho, k=k, sample_weight=self.problem.sample_weight
        )
        return weights, 1 / scale - 1 if scale > 0 else math.inf

    def too_flat(self, point: Point) -> bool:
        """Whether some weight follows its loss so abruptly that Newton's method sees a kink."""
        k = self.problem.k
        if self.euclidean or 0 < k <= 2:
            return False
        ratios = point.weights / self.problem.uniform
        extreme = ratios.max() if k <= 0 else ratios[ratios > 0].min()
        return (2 - k) * math.log(extreme) > math.log(STIFFEST * (1 + point.lam))

    def sensitivity(self, point: Point) -> Sensitivity:
        """Each weight follows its own loss, less what keeps the sum and the divergence fixed."""
        k, uniform = self.problem.k, self.problem.uniform
        ratios = point.weights / uniform
        support = ratios > 1e-25
        ratios = np.where(support, ratios, 1.0)
        bend = ratios ** (k - 2)  # f_k''
        resistance = (1.0 if self.euclidean else bend) + point.lam * bend
        stiffness = uniform * support / (self.nu * resistance)
        constraints = [np.ones(ratios.size)]
        # For k <= 0, a vanishing weight takes up any change of divergence by itself.
        if point.lam > 0 and (k > 0 or support.all()):
            constraints.append(ratios if k == 2 else box_cox(np.log(ratios), k - 1))
        return Sensitivity(stiffness, _ties(stiffness, constraints))


def _ties(stiffness: Vector, constraints: list[Vector]) -> Matrix:
    """Gram-Schmidt on the constraints' gradients, in the inner product that stiffness defines."""
    basis: list[Vector] = []
    for normal in constraints:
        before = (stiffness * normal) @ normal
        for earlier in basis * 2:  # a second pass removes what rounding left of the first
            normal = normal - earlier * ((stiffness * earlier) @ normal)
        after = (stiffness * normal) @ normal
        if after > 1e-26 * before:
            basis.append(normal / np.sqrt(after))
    return np.reshape(basis, (len(basis), stiffness.size)) * stiffness
