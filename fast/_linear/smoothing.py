"""The smooth problem that one round of the proximal method of multipliers minimises.

The fit is a saddle point in the model, the weights p and the slopes theta. Charging p and theta
for their distance from a centre makes their maximum a smooth function of the model. Moving the
centre to that maximiser, round after round, removes the bias.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fast._checks import Vector
from fast._linear.losses import Expansion, Loss
from fast._linear.problem import Matrix, Problem
from fast._twins import scaled_mirror_step


class Point(NamedTuple):
    """A model with the maximising weights and slopes. `scale` is below 1 if the ball binds."""

    model: Matrix
    residuals: Matrix
    rows: Expansion
    weights: Vector
    scale: float


class Sensitivity(NamedTuple):
    """The derivative of the weights in the losses: diag(stiffness) - ties' ties."""

    stiffness: Vector
    ties: Matrix


@dataclass(frozen=True, eq=False)
class Smoothing:
    """The centre, and the price of leaving it: `mu` for the slopes and `nu` for the weights."""

    problem: Problem
    loss: Loss
    weights: Vector
    slopes: Matrix
    mu: float
    nu: float

    def at(self, model: Matrix, residuals: Matrix) -> Point:
        problem = self.problem
        rows = self.loss.smoothed(residuals, self.slopes, self.mu)
        if problem.rho == 0:
            return Point(model, residuals, rows, problem.uniform, 0.0)
        weights, scale = scaled_mirror_step(
            self.weights,
            rows.values * (float(self.weights.size) ** (1 - problem.k) / self.nu),
            rho=problem.rho,
            k=problem.k,
            sample_weight=problem.sample_weight,
        )
        return Point(model, residuals, rows, weights, scale)

    def sensitivity(self, point: Point) -> Sensitivity:
        """Each weight follows its own loss, less what keeps the sum and the divergence fixed."""
        k, uniform = self.problem.k, self.problem.uniform
        ratios = point.weights / uniform
        support = ratios > 1e-25
        ratios = np.where(support, ratios, 1.0)
        stiffness = (point.scale / self.nu) * uniform * support * ratios ** (2 - k)
        constraints = [np.ones(ratios.size)]
        if point.scale < 1:
            constraints.append(divergence_slope(ratios, k))
        return Sensitivity(stiffness, _ties(stiffness, constraints))


def divergence_slope(ratios: Vector, k: float) -> Vector:
    """f_k'(q)."""
    if k == 2:
        return ratios - 1
    return np.log(ratios) if k == 1 else np.expm1((k - 1) * np.log(ratios)) / (k - 1)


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
